use farfield_loader::Kind;
use zerocopy::little_endian::{F32, U32};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::Error;
use crate::container::Layout;

const LAYOUT: Layout<3> =
    Layout { name: "collision", magic: *b"FFCO", tags: [*b"HEAD", *b"PNTS", *b"TRIS"] };

/// The package kind of a [`Collision`]. It depends on no other package, so a server can load it
/// alone.
pub const COLLISION_KIND: Kind = Kind::new(*b"COLL");

const TRIGGER: u8 = 1;

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Head {
    shape: u8,
    flags: u8,
    reserved: [u8; 2],
    numbers: [F32; 8],
}

/// The shape that an actor has for physics, in the actor's own space.
///
/// ```
/// use farfield_content::{Collision, CollisionShape};
///
/// let ball = CollisionShape::Sphere { center: [0.0, 0.5, 0.0], radius: 0.5 };
/// let payload = Collision::new(ball).write()?;
/// assert_eq!(Collision::parse(&payload)?.bounds(), [[-0.5, 0.0, -0.5], [0.5, 1.0, 0.5]]);
/// # Ok::<(), farfield_content::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Collision<'a> {
    shape: CollisionShape<'a>,
    is_trigger: bool,
}

/// The geometry of a [`Collision`]. Every number is finite, and no size or radius is negative.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum CollisionShape<'a> {
    /// A box along the axes.
    Box {
        /// Its middle.
        center: [f32; 3],
        /// From its middle to its faces.
        half_size: [f32; 3],
    },
    /// A ball.
    Sphere {
        /// Its middle.
        center: [f32; 3],
        /// Its radius.
        radius: f32,
    },
    /// The hull of two balls.
    Capsule {
        /// Their middles.
        ends: [[f32; 3]; 2],
        /// Their radii, which differ if it tapers.
        radii: [f32; 2],
    },
    /// The hull of two discs that face each other.
    Cylinder {
        /// Their middles.
        ends: [[f32; 3]; 2],
        /// Their radii, which differ if it tapers.
        radii: [f32; 2],
    },
    /// A convex solid: its corners, and its faces, counter-clockwise from outside.
    Hull(Surface<'a>),
    /// Any triangles. They have no inside.
    Mesh(Surface<'a>),
}

/// At least one triangle, and the points that they share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Surface<'a> {
    points: &'a [[F32; 3]],
    triangles: &'a [[U32; 3]],
}

impl<'a> Surface<'a> {
    /// The points.
    pub fn points(&self) -> impl ExactSizeIterator<Item = [f32; 3]> + use<'a> {
        self.points.iter().map(|point| point.map(F32::get))
    }

    /// The triangles, as positions in [`points`](Self::points).
    pub fn triangles(&self) -> impl ExactSizeIterator<Item = [u32; 3]> + use<'a> {
        self.triangles.iter().map(|corners| corners.map(U32::get))
    }

    /// The points as little-endian `f32`s, 12 bytes each.
    pub fn point_bytes(&self) -> &'a [u8] {
        self.points.as_bytes()
    }

    /// The triangles as little-endian `u32`s, 12 bytes each.
    pub fn triangle_bytes(&self) -> &'a [u8] {
        self.triangles.as_bytes()
    }
}

/// Owns the points and triangles of a [`Surface`] that is to be written.
#[derive(Clone, Debug)]
pub struct SurfaceBuffer {
    points: Vec<[F32; 3]>,
    triangles: Vec<[U32; 3]>,
}

impl SurfaceBuffer {
    /// Copies them. They are checked when written.
    pub fn new(points: &[[f32; 3]], triangles: &[[u32; 3]]) -> Self {
        Self {
            points: points.iter().map(|point| point.map(F32::new)).collect(),
            triangles: triangles.iter().map(|corners| corners.map(U32::new)).collect(),
        }
    }

    /// Borrows it.
    pub fn surface(&self) -> Surface<'_> {
        Surface { points: &self.points, triangles: &self.triangles }
    }
}

impl<'a> Collision<'a> {
    /// A solid shape, to be written.
    pub fn new(shape: CollisionShape<'a>) -> Self {
        Self { shape, is_trigger: false }
    }

    /// Whether it only detects what enters it, and stops nothing.
    pub fn with_trigger(mut self, is_trigger: bool) -> Self {
        self.is_trigger = is_trigger;
        self
    }

    /// Validates a payload and borrows it. It does not test that a hull is convex.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let [head, points, triangles] = LAYOUT.split(bytes)?;
        let head: &Head = LAYOUT.record(head)?;
        let surface =
            Surface { points: LAYOUT.table(points)?, triangles: LAYOUT.table(triangles)? };
        let [a, b, c, d, e, f, g, h] = head.numbers.map(F32::get);
        let (center, ends, radii) = ([a, b, c], [[a, b, c], [d, e, f]], [g, h]);
        let shape = match head.shape {
            0 => CollisionShape::Box { center, half_size: ends[1] },
            1 => CollisionShape::Sphere { center, radius: g },
            2 => CollisionShape::Capsule { ends, radii },
            3 => CollisionShape::Cylinder { ends, radii },
            4 => CollisionShape::Hull(surface),
            5 => CollisionShape::Mesh(surface),
            code => return Err(LAYOUT.newer(format_args!("shape {code}"))),
        };
        if head.flags & !TRIGGER != 0 {
            return Err(LAYOUT.newer("a flag"));
        }
        shape.check()?;
        Ok(Self { shape, is_trigger: head.flags & TRIGGER != 0 })
    }

    /// Writes a payload.
    pub fn write(&self) -> Result<Vec<u8>, Error> {
        self.shape.check()?;
        let (shape, numbers) = self.shape.encoded();
        let flags = if self.is_trigger { TRIGGER } else { 0 };
        let head = Head { shape, flags, reserved: [0; 2], numbers: numbers.map(F32::new) };
        let surface = self.shape.surface().unwrap_or(Surface { points: &[], triangles: &[] });
        Ok(LAYOUT.join([&[head.as_bytes()], &[surface.point_bytes()], &[surface.triangle_bytes()]]))
    }

    /// Its geometry.
    pub fn shape(&self) -> CollisionShape<'a> {
        self.shape
    }

    /// Whether it only detects what enters it, and stops nothing.
    pub fn is_trigger(&self) -> bool {
        self.is_trigger
    }

    /// The least and the greatest corner of the box around it. It visits every point.
    pub fn bounds(&self) -> [[f32; 3]; 2] {
        let mut bounds = [[f32::INFINITY; 3], [f32::NEG_INFINITY; 3]];
        let mut add = |center: [f32; 3], reach: [f32; 3]| {
            for axis in 0..3 {
                bounds[0][axis] = bounds[0][axis].min(center[axis] - reach[axis]);
                bounds[1][axis] = bounds[1][axis].max(center[axis] + reach[axis]);
            }
        };
        match self.shape {
            CollisionShape::Box { center, half_size } => add(center, half_size),
            CollisionShape::Sphere { center, radius } => add(center, [radius; 3]),
            CollisionShape::Capsule { ends, radii } => {
                (0..2).for_each(|end| add(ends[end], [radii[end]; 3]));
            }
            CollisionShape::Cylinder { ends, radii } => {
                let squares = [0, 1, 2].map(|axis| (ends[1][axis] - ends[0][axis]).powi(2));
                let sum = squares.iter().sum::<f32>().max(f32::MIN_POSITIVE);
                let across = squares.map(|square| (1.0 - square / sum).max(0.0).sqrt());
                (0..2).for_each(|end| add(ends[end], across.map(|share| share * radii[end])));
            }
            CollisionShape::Hull(surface) | CollisionShape::Mesh(surface) => {
                surface.points().for_each(|point| add(point, [0.0; 3]));
            }
        }
        bounds
    }
}

impl<'a> CollisionShape<'a> {
    fn surface(&self) -> Option<Surface<'a>> {
        if let Self::Hull(surface) | Self::Mesh(surface) = *self { Some(surface) } else { None }
    }

    fn encoded(&self) -> (u8, [f32; 8]) {
        let (code, [[a, b, c], [d, e, f]], [g, h]) = match *self {
            Self::Box { center, half_size } => (0, [center, half_size], [0.0; 2]),
            Self::Sphere { center, radius } => (1, [center, [0.0; 3]], [radius, 0.0]),
            Self::Capsule { ends, radii } => (2, ends, radii),
            Self::Cylinder { ends, radii } => (3, ends, radii),
            Self::Hull(_) => (4, [[0.0; 3]; 2], [0.0; 2]),
            Self::Mesh(_) => (5, [[0.0; 3]; 2], [0.0; 2]),
        };
        (code, [a, b, c, d, e, f, g, h])
    }

    fn check(&self) -> Result<(), Error> {
        let (_, numbers) = self.encoded();
        let points = self.surface().into_iter().flat_map(|surface| surface.points().flatten());
        if !numbers.into_iter().chain(points).all(f32::is_finite) {
            return Err(LAYOUT.error("a number is not finite"));
        }
        let sizes = if matches!(self, Self::Box { .. }) { &numbers[3..] } else { &numbers[6..] };
        if sizes.iter().any(|size| *size < 0.0) {
            return Err(LAYOUT.error("a size or a radius is negative"));
        }
        let Some(surface) = self.surface() else { return Ok(()) };
        let count = surface.points.len();
        match surface.triangles().flatten().max() {
            None => Err(LAYOUT.error("it has no triangle")),
            Some(index) if index as usize >= count => {
                Err(LAYOUT.error(format_args!("index {index} is past its {count} points")))
            }
            Some(_) => Ok(()),
        }
    }
}
