use zerocopy::little_endian::{F32, U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::Error;
use crate::container::{Layout, aligned_slice, coded};

pub(crate) const LAYOUT: Layout<4> =
    Layout { name: "mesh", magic: *b"FFMS", tags: [*b"HEAD", *b"ATTR", *b"VERT", *b"INDX"] };

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(crate) struct Head {
    pub topology: u8,
    pub index_size: u8,
    pub reserved: [u8; 2],
    pub vertices: U32,
    pub min: [F32; 3],
    pub max: [F32; 3],
}

#[derive(Debug, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(crate) struct Row {
    pub semantic: [u8; 2],
    pub format: u8,
    pub reserved: [u8; 5],
    pub offset: U64,
}

coded! {
    /// What a mesh's elements draw. There are lists only: no strips, fans or restarts.
    Topology {
        /// A point for each element.
        Points = 1,
        /// A line for every two.
        Lines = 2,
        /// A triangle for every three, counter-clockwise from the front.
        Triangles = 3,
    }
}

coded! {
    /// How one vertex of an attribute is stored, little-endian.
    #[non_exhaustive]
    VertexFormat {
        /// Two `f32`.
        Float32x2 = 1,
        /// Three `f32`.
        Float32x3 = 2,
        /// Four `f32`.
        Float32x4 = 3,
        /// Four `u8`, where 255 is 1.
        Unorm8x4 = 4,
        /// Four `u16`, where 65,535 is 1.
        Unorm16x4 = 5,
    }
}

impl VertexFormat {
    /// The bytes of one vertex, which is also the stride.
    pub fn size(self) -> usize {
        match self {
            Self::Unorm8x4 => 4,
            Self::Float32x2 | Self::Unorm16x4 => 8,
            Self::Float32x3 => 12,
            Self::Float32x4 => 16,
        }
    }
}

/// What an attribute means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Semantic {
    /// Always there, as `Float32x3`.
    Position,
    /// A unit vector, as `Float32x3`.
    Normal,
    /// A unit vector and the sign of the bitangent, as `Float32x4`.
    Tangent,
    /// A numbered set of texture coordinates, as `Float32x2`. The top left of an image is (0, 0).
    Uv(u8),
    /// A numbered set of linear RGBA colours, as `Float32x4`, `Unorm8x4` or `Unorm16x4`.
    Color(u8),
}

impl Semantic {
    pub(crate) fn code(self) -> [u8; 2] {
        match self {
            Self::Position => [1, 0],
            Self::Normal => [2, 0],
            Self::Tangent => [3, 0],
            Self::Uv(set) => [4, set],
            Self::Color(set) => [5, set],
        }
    }

    fn from_code(code: [u8; 2]) -> Option<Self> {
        let known =
            [Self::Position, Self::Normal, Self::Tangent, Self::Uv(code[1]), Self::Color(code[1])];
        known.into_iter().find(|semantic| semantic.code() == code)
    }

    pub(crate) fn allows(self, format: VertexFormat) -> bool {
        use VertexFormat::*;
        match self {
            Self::Position | Self::Normal => format == Float32x3,
            Self::Tangent => format == Float32x4,
            Self::Uv(_) => format == Float32x2,
            Self::Color(_) => matches!(format, Float32x4 | Unorm8x4 | Unorm16x4),
        }
    }
}

/// The geometry of one draw call: a tightly packed stream for each attribute, and perhaps indices.
#[derive(Clone, Copy, Debug)]
pub struct Mesh<'a> {
    topology: Topology,
    vertices: u32,
    bounds: [[f32; 3]; 2],
    rows: &'a [Row],
    streams: &'a [u8],
    positions: &'a [u8],
    indices: Option<Indices<'a>>,
}

impl<'a> Mesh<'a> {
    /// Validates a payload and borrows it. It reads every index, so that none can point past the
    /// vertices.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let [head, rows, streams, indices] = LAYOUT.split(bytes)?;
        let head: &Head = LAYOUT.record(head)?;
        let indices = match usize::from(head.index_size) {
            0 if indices.is_empty() => None,
            size @ (2 | 4)
                if indices.len().is_multiple_of(size)
                    && u32::try_from(indices.len() / size).is_ok() =>
            {
                Some(Indices { size, bytes: indices })
            }
            size => {
                return Err(LAYOUT
                    .error(format_args!("{} bytes are no indices of size {size}", indices.len())));
            }
        };
        let mut mesh = Self {
            topology: Topology::from_code(head.topology)
                .ok_or_else(|| LAYOUT.error("its topology is unknown"))?,
            vertices: head.vertices.get(),
            bounds: [head.min.map(F32::get), head.max.map(F32::get)],
            rows: LAYOUT.table(rows)?,
            streams,
            positions: &[],
            indices,
        };
        if !mesh.rows.is_sorted_by(|a, b| a.semantic < b.semantic) {
            return Err(LAYOUT.error("its attributes are repeated or out of order"));
        }
        for row in mesh.rows {
            if let Some(semantic) =
                Semantic::from_code(row.semantic).filter(|_| mesh.read(row).is_none())
            {
                return Err(
                    LAYOUT.error(format_args!("attribute {semantic:?} has a bad format or place"))
                );
            }
        }
        mesh.positions = mesh
            .attribute(Semantic::Position)
            .ok_or_else(|| LAYOUT.error("it has no positions"))?
            .bytes;

        let [min, max] = mesh.bounds;
        if !(0..3)
            .all(|axis| min[axis].is_finite() && max[axis].is_finite() && min[axis] <= max[axis])
        {
            return Err(LAYOUT.error("its bounds are no box"));
        }
        check_elements(
            mesh.topology,
            mesh.element_count(),
            indices.map(|indices| indices.highest()),
            mesh.vertices,
        )?;
        Ok(mesh)
    }

    fn read(&self, row: &Row) -> Option<Attribute<'a>> {
        let semantic = Semantic::from_code(row.semantic)?;
        let format =
            VertexFormat::from_code(row.format).filter(|format| semantic.allows(*format))?;
        let bytes = aligned_slice(
            self.streams,
            row.offset.get(),
            u64::from(self.vertices) * format.size() as u64,
        )?;
        Some(Attribute { semantic, format, bytes })
    }

    /// What the elements draw.
    pub fn topology(&self) -> Topology {
        self.topology
    }

    /// The vertices in each stream; never 0.
    pub fn vertex_count(&self) -> u32 {
        self.vertices
    }

    /// What to pass to a draw call: the number of indices, or with none, of vertices.
    pub fn element_count(&self) -> u32 {
        self.indices.map_or(self.vertices, |indices| (indices.bytes.len() / indices.size) as u32)
    }

    /// The triangles drawn; 0 for points and lines.
    pub fn triangle_count(&self) -> u32 {
        if self.topology == Topology::Triangles { self.element_count() / 3 } else { 0 }
    }

    /// The lowest and the highest corner of the box around the positions.
    pub fn bounds(&self) -> [[f32; 3]; 2] {
        self.bounds
    }

    /// Whether these are triangles with no normals, to be lit by the normal of each face. Derive it
    /// in the fragment shader, or call [`with_flat_normals`](Self::with_flat_normals).
    pub fn is_flat(&self) -> bool {
        self.topology == Topology::Triangles && self.attribute(Semantic::Normal).is_none()
    }

    /// The attributes, in the order of [`Semantic`]. Those that this version does not know are
    /// skipped.
    pub fn attributes(&self) -> impl Iterator<Item = Attribute<'a>> + use<'a> {
        let mesh = *self;
        self.rows.iter().filter_map(move |row| mesh.read(row))
    }

    /// One attribute, if the mesh has it.
    pub fn attribute(&self, semantic: Semantic) -> Option<Attribute<'a>> {
        self.read(self.rows.iter().find(|row| row.semantic == semantic.code())?)
    }

    /// The positions, decoded.
    pub fn positions(&self) -> impl ExactSizeIterator<Item = [f32; 3]> + use<'a> {
        self.positions
            .as_chunks::<4>()
            .0
            .as_chunks::<3>()
            .0
            .iter()
            .map(|point| point.map(f32::from_le_bytes))
    }

    /// The index buffer. With none, the vertices are drawn in order.
    pub fn indices(&self) -> Option<Indices<'a>> {
        self.indices
    }

    /// The vertex of each element, whether or not there are indices.
    pub fn elements(&self) -> impl ExactSizeIterator<Item = u32> + use<'a> {
        let indices = self.indices;
        (0..self.element_count())
            .map(move |at| indices.map_or(at, |indices| indices.get(at as usize)))
    }
}

pub(crate) fn check_elements(
    topology: Topology,
    count: u32,
    highest: Option<u32>,
    vertices: u32,
) -> Result<(), Error> {
    if count == 0 || !count.is_multiple_of(topology as u32) {
        return Err(LAYOUT.error(format_args!("{count} elements make no list of {topology:?}")));
    }
    match highest {
        Some(index) if index >= vertices => {
            Err(LAYOUT.error(format_args!("index {index} is past its {vertices} vertices")))
        }
        _ => Ok(()),
    }
}

/// One vertex stream of a [`Mesh`].
#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    semantic: Semantic,
    format: VertexFormat,
    bytes: &'a [u8],
}

impl<'a> Attribute<'a> {
    /// What it means.
    pub fn semantic(&self) -> Semantic {
        self.semantic
    }

    /// How it is stored.
    pub fn format(&self) -> VertexFormat {
        self.format
    }

    /// The vertex buffer. It starts at a multiple of 16 bytes into the payload.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The value at one vertex, with absent components 0; `None` past the last vertex.
    pub fn get(&self, vertex: u32) -> Option<[f32; 4]> {
        let bytes = self.bytes.chunks_exact(self.format.size()).nth(vertex as usize)?;
        Some(std::array::from_fn(|at| match self.format {
            VertexFormat::Unorm8x4 => f32::from(bytes[at]) / 255.0,
            VertexFormat::Unorm16x4 => {
                f32::from(u16::from_le_bytes(bytes.as_chunks().0[at])) / 65_535.0
            }
            _ => bytes.as_chunks().0.get(at).map_or(0.0, |word| f32::from_le_bytes(*word)),
        }))
    }
}

/// The index buffer of a [`Mesh`].
#[derive(Clone, Copy, Debug)]
pub struct Indices<'a> {
    size: usize,
    bytes: &'a [u8],
}

impl<'a> Indices<'a> {
    /// The bytes of one index: 2 or 4.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The little-endian indices. They start at a multiple of 16 bytes into the payload.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    fn get(&self, at: usize) -> u32 {
        match self.size {
            2 => u16::from_le_bytes(self.bytes.as_chunks().0[at]).into(),
            _ => u32::from_le_bytes(self.bytes.as_chunks().0[at]),
        }
    }

    fn highest(&self) -> u32 {
        match self.size {
            2 => self
                .bytes
                .as_chunks()
                .0
                .iter()
                .map(|index| u16::from_le_bytes(*index))
                .fold(0, u16::max)
                .into(),
            _ => self
                .bytes
                .as_chunks()
                .0
                .iter()
                .map(|index| u32::from_le_bytes(*index))
                .fold(0, u32::max),
        }
    }
}
