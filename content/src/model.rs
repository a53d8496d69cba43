use zerocopy::little_endian::U32;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::Error;
use crate::container::{Layout, Name};

const LAYOUT: Layout<2> = Layout { name: "model", magic: *b"FFMD", tags: [*b"PART", *b"NAME"] };

#[derive(Debug, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Row {
    mesh: Name,
    material: Name,
    triangles: U32,
}

/// What an actor draws: meshes, each with its material, all in the actor's own space.
#[derive(Clone, Copy, Debug)]
pub struct Model<'a> {
    rows: &'a [Row],
    names: &'a str,
}

/// One draw call of a [`Model`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part<'a> {
    mesh: &'a str,
    material: Option<&'a str>,
    triangles: u32,
}

impl<'a> Model<'a> {
    /// Validates a payload and borrows it.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let [rows, names] = LAYOUT.split(bytes)?;
        let model = Self { rows: LAYOUT.table(rows)?, names: LAYOUT.names(names)? };
        for (index, row) in model.rows.iter().enumerate() {
            if row.mesh.get(model.names).is_none_or(str::is_empty)
                || row.material.get(model.names).is_none()
            {
                return Err(LAYOUT.error(format_args!("part {index} has a bad name")));
            }
        }
        Ok(model)
    }

    /// Writes a payload. Its package should depend on every mesh and material that it names.
    pub fn write(parts: &[Part<'_>]) -> Result<Vec<u8>, Error> {
        let mut names = String::new();
        let row = |part: &Part<'_>| {
            let mesh = Name::append(&mut names, part.mesh).filter(|_| !part.mesh.is_empty())?;
            let material = Name::append(&mut names, part.material.unwrap_or_default())?;
            Some(Row { mesh, material, triangles: part.triangles.into() })
        };
        let rows: Option<Vec<Row>> = parts.iter().map(row).collect();
        let rows = rows.ok_or_else(|| LAYOUT.error("a name is empty or too long"))?;
        Ok(LAYOUT.join([&[rows.as_bytes()], &[names.as_bytes()]]))
    }

    /// The parts, in the order written.
    pub fn parts(&self) -> impl ExactSizeIterator<Item = Part<'a>> + use<'a> {
        let names = self.names;
        self.rows.iter().map(move |row| Part {
            mesh: row.mesh.get(names).unwrap_or_default(),
            material: row.material.get(names).filter(|name| !name.is_empty()),
            triangles: row.triangles.get(),
        })
    }

    /// The triangles of all parts, known without reading a mesh.
    pub fn triangle_count(&self) -> u64 {
        self.rows.iter().map(|row| u64::from(row.triangles.get())).sum()
    }
}

impl<'a> Part<'a> {
    /// A part that draws the mesh package `mesh`, which has `triangle_count` triangles.
    pub fn new(mesh: &'a str, material: Option<&'a str>, triangle_count: u32) -> Self {
        Self { mesh, material, triangles: triangle_count }
    }

    /// The package name of its [`Mesh`](crate::Mesh).
    pub fn mesh(&self) -> &'a str {
        self.mesh
    }

    /// The package name of its [`Material`](crate::Material). With none, draw with
    /// `Material::default()`.
    pub fn material(&self) -> Option<&'a str> {
        self.material
    }

    /// The triangles of its mesh.
    pub fn triangle_count(&self) -> u32 {
        self.triangles
    }
}
