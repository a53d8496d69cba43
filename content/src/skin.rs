use zerocopy::little_endian::{F32, U32};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::Error;
use crate::container::Layout;

const LAYOUT: Layout<1> = Layout { name: "skin", magic: *b"FFSK", tags: [*b"JOIN"] };
const MAX_JOINTS: usize = 1 << 16;

#[derive(Debug, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Row {
    target: U32,
    inverse_bind: [[F32; 3]; 4],
}

/// The joints that move the meshes of an actor in a [rig](crate::RIG_PROPERTY).
///
/// A vertex is taken to the world by the weighted sum of its joints' world transforms, each times
/// its inverse bind matrix. The skinned actor's own transform plays no part.
#[derive(Clone, Copy, Debug)]
pub struct Skin<'a>(&'a [Row]);

/// One joint of a [`Skin`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Joint {
    target: u32,
    inverse_bind: [[f32; 3]; 4],
}

impl<'a> Skin<'a> {
    /// Validates a payload and borrows it.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let [rows] = LAYOUT.split(bytes)?;
        Self::checked(LAYOUT.table(rows)?)
    }

    fn checked(rows: &'a [Row]) -> Result<Self, Error> {
        if !(1..=MAX_JOINTS).contains(&rows.len()) {
            let count = rows.len();
            return Err(LAYOUT.error(format_args!("it has {count} joints, not 1 to {MAX_JOINTS}")));
        }
        let is_finite = |joint: Joint| joint.inverse_bind().iter().all(|value| value.is_finite());
        match Self(rows).joints().position(|joint| !is_finite(joint)) {
            Some(at) => Err(LAYOUT.error(format_args!("the matrix of joint {at} is not finite"))),
            None => Ok(Self(rows)),
        }
    }

    /// Writes a payload, of 1 to 65,536 joints with finite matrices.
    pub fn write(joints: &[Joint]) -> Result<Vec<u8>, Error> {
        let row = |joint: &Joint| Row {
            target: joint.target.into(),
            inverse_bind: joint.inverse_bind.map(|column| column.map(F32::new)),
        };
        let rows: Vec<Row> = joints.iter().map(row).collect();
        Skin::checked(&rows)?;
        Ok(LAYOUT.join([&[rows.as_bytes()]]))
    }

    /// The joints, as [`Semantic::Joints`](crate::Semantic::Joints) numbers them.
    pub fn joints(&self) -> impl ExactSizeIterator<Item = Joint> + use<'a> {
        self.0.iter().map(|row| Joint {
            target: row.target.get(),
            inverse_bind: row.inverse_bind.map(|column| column.map(F32::get)),
        })
    }
}

impl Joint {
    /// `inverse_bind` is the X, Y and Z axes and then the translation.
    pub fn new(target: u32, inverse_bind: [[f32; 3]; 4]) -> Self {
        Self { target, inverse_bind }
    }

    /// Which actor of the rig it is: the one with this
    /// [`RIG_TARGET_PROPERTY`](crate::RIG_TARGET_PROPERTY).
    pub fn target(&self) -> u32 {
        self.target
    }

    /// From the mesh's space to the joint's, as a 4 by 4 matrix, column by column.
    pub fn inverse_bind(&self) -> [f32; 16] {
        std::array::from_fn(|at| match self.inverse_bind[at / 4].get(at % 4) {
            Some(value) => *value,
            None => f32::from(at == 15),
        })
    }
}
