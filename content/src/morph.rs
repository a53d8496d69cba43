use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::container::{ALIGN, Layout, Name, aligned_slice, float_bytes};
use crate::{Attribute, Error, Semantic, VertexFormat};

const LAYOUT: Layout<4> =
    Layout { name: "morph", magic: *b"FFMR", tags: [*b"HEAD", *b"TRGT", *b"VERT", *b"NAME"] };
const SEMANTICS: [Semantic; 3] = [Semantic::Position, Semantic::Normal, Semantic::Tangent];
const ABSENT: u64 = u64::MAX;

#[derive(Debug, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Row {
    name: Name,
    /// In the order of [`SEMANTICS`].
    offsets: [U64; 3],
}

/// The morph targets of one [`Mesh`](crate::Mesh), which names it.
///
/// Each target's displacements, times its weight, are added to the vertices before any skinning.
/// All the meshes of a model have the same number of targets, and share the actor's
/// [weights](crate::MORPH_WEIGHTS_PROPERTY).
#[derive(Clone, Copy, Debug)]
pub struct Morph<'a> {
    vertices: u32,
    rows: &'a [Row],
    streams: &'a [u8],
    names: &'a str,
}

/// One shape of a [`Morph`].
#[derive(Clone, Copy, Debug)]
pub struct MorphTarget<'a> {
    name: &'a str,
    streams: [Option<&'a [u8]>; 3],
}

impl<'a> Morph<'a> {
    /// Validates a payload and borrows it.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let [head, rows, streams, names] = LAYOUT.split(bytes)?;
        let vertices = LAYOUT.record::<U32>(head)?.get();
        let morph =
            Self { vertices, rows: LAYOUT.table(rows)?, streams, names: LAYOUT.names(names)? };
        if vertices == 0 || morph.rows.is_empty() {
            return Err(LAYOUT.error("it has no vertices or no targets"));
        }
        for (index, row) in morph.rows.iter().enumerate() {
            let is_astray = |offset: &U64| *offset != ABSENT && morph.stream(*offset).is_none();
            if row.name.get(morph.names).is_none() || row.offsets.iter().any(is_astray) {
                return Err(LAYOUT.error(format_args!("target {index} has a bad name or place")));
            }
        }
        Ok(morph)
    }

    fn stream(&self, offset: U64) -> Option<&'a [u8]> {
        aligned_slice(self.streams, offset.get(), u64::from(self.vertices) * 12)
    }

    /// The vertices in each stream. Check it against the mesh's.
    pub fn vertex_count(&self) -> u32 {
        self.vertices
    }

    /// The targets, in the order of their weights; at least one.
    pub fn targets(&self) -> impl ExactSizeIterator<Item = MorphTarget<'a>> + use<'a> {
        let morph = *self;
        self.rows.iter().map(move |row| MorphTarget {
            name: row.name.get(morph.names).unwrap_or_default(),
            streams: row.offsets.map(|offset| morph.stream(offset)),
        })
    }
}

impl<'a> MorphTarget<'a> {
    /// What the artist called it; perhaps empty.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// What it adds to the positions, the normals or the tangents, as `Float32x3`; `None` if it
    /// leaves them alone.
    pub fn displacements(&self, semantic: Semantic) -> Option<Attribute<'a>> {
        let bytes = self.streams[SEMANTICS.iter().position(|known| *known == semantic)?]?;
        Some(Attribute { semantic, format: VertexFormat::Float32x3, bytes, buffer: None })
    }
}

/// Writes the payload of a [`Morph`].
#[derive(Debug)]
pub struct MorphWriter {
    vertices: u32,
    rows: Vec<Row>,
    streams: Vec<u8>,
    names: String,
}

impl MorphWriter {
    /// For a mesh of this many vertices.
    pub fn new(vertex_count: u32) -> Self {
        Self { vertices: vertex_count, rows: Vec::new(), streams: Vec::new(), names: String::new() }
    }

    /// Adds a target, with its displacements of positions, normals or tangents: a finite one for
    /// each vertex.
    pub fn target(&mut self, name: &str, streams: &[(Semantic, &[[f32; 3]])]) -> Result<(), Error> {
        let mut offsets = [U64::new(ABSENT); 3];
        for (semantic, values) in streams {
            let is_sound = values.len() == self.vertices as usize
                && values.as_flattened().iter().all(|value| value.is_finite());
            let slot = SEMANTICS.iter().position(|known| known == semantic).filter(|_| is_sound);
            let slot = slot.ok_or_else(|| {
                LAYOUT.error(format_args!(
                    "a target's {semantic:?} is no finite step for each vertex"
                ))
            })?;
            self.streams.resize(self.streams.len().next_multiple_of(ALIGN), 0);
            offsets[slot] = (self.streams.len() as u64).into();
            self.streams.extend(float_bytes(values.as_flattened()));
        }
        let name = Name::append(&mut self.names, name);
        self.rows
            .push(Row { name: name.ok_or_else(|| LAYOUT.error("a name is too long"))?, offsets });
        Ok(())
    }

    /// The payload. It fails if there are no vertices or no targets.
    pub fn finish(self) -> Result<Vec<u8>, Error> {
        let (head, names) = (self.vertices.to_le_bytes(), self.names.as_bytes());
        let payload = LAYOUT.join([&[&head], &[self.rows.as_bytes()], &[&self.streams], &[names]]);
        Morph::parse(&payload)?;
        Ok(payload)
    }
}
