//! The buffers of a mesh.

use crate::container::coded;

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
        /// Four `u16`, as whole numbers.
        Uint16x4 = 6,
    }
}

impl VertexFormat {
    /// The bytes of one vertex, which is also the stride.
    pub fn size(self) -> usize {
        match self {
            Self::Unorm8x4 => 4,
            Self::Float32x2 | Self::Unorm16x4 | Self::Uint16x4 => 8,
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
    /// A numbered set of four joints of the actor's [`Skin`](crate::Skin), as `Uint16x4`. Ignore
    /// it for an actor that has none.
    Joints(u8),
    /// How far the joints of the same set move the vertex, as `Float32x4`. All sets add up to 1.
    Weights(u8),
}

impl Semantic {
    pub(crate) fn code(self) -> [u8; 2] {
        match self {
            Self::Position => [1, 0],
            Self::Normal => [2, 0],
            Self::Tangent => [3, 0],
            Self::Uv(set) => [4, set],
            Self::Color(set) => [5, set],
            Self::Joints(set) => [6, set],
            Self::Weights(set) => [7, set],
        }
    }

    pub(crate) fn from_code(code: [u8; 2]) -> Option<Self> {
        let sets = [Self::Uv, Self::Color, Self::Joints, Self::Weights].map(|of| of(code[1]));
        [Self::Position, Self::Normal, Self::Tangent]
            .into_iter()
            .chain(sets)
            .find(|semantic| semantic.code() == code)
    }

    pub(crate) fn allows(self, format: VertexFormat) -> bool {
        use VertexFormat::*;
        match self {
            Self::Position | Self::Normal => format == Float32x3,
            Self::Tangent | Self::Weights(_) => format == Float32x4,
            Self::Joints(_) => format == Uint16x4,
            Self::Uv(_) => format == Float32x2,
            Self::Color(_) => matches!(format, Float32x4 | Unorm8x4 | Unorm16x4),
        }
    }
}

/// One vertex stream of a [`Mesh`](crate::Mesh).
#[derive(Clone, Copy, Debug)]
pub struct Attribute<'a> {
    pub(crate) semantic: Semantic,
    pub(crate) format: VertexFormat,
    pub(crate) bytes: &'a [u8],
    pub(crate) buffer: Option<&'a str>,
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

    /// The package name of the [`Buffer`](crate::Buffer) that holds it, if it is shared.
    pub fn buffer(&self) -> Option<&'a str> {
        self.buffer
    }

    /// The value at one vertex, with absent components 0; `None` past the last vertex.
    pub fn get(&self, vertex: u32) -> Option<[f32; 4]> {
        let bytes = self.bytes.chunks_exact(self.format.size()).nth(vertex as usize)?;
        Some(std::array::from_fn(|at| match self.format {
            VertexFormat::Unorm8x4 => f32::from(bytes[at]) / 255.0,
            VertexFormat::Unorm16x4 => {
                f32::from(u16::from_le_bytes(bytes.as_chunks().0[at])) / 65_535.0
            }
            VertexFormat::Uint16x4 => u16::from_le_bytes(bytes.as_chunks().0[at]).into(),
            _ => bytes.as_chunks().0.get(at).map_or(0.0, |word| f32::from_le_bytes(*word)),
        }))
    }
}

/// The index buffer of a [`Mesh`](crate::Mesh).
#[derive(Clone, Copy, Debug)]
pub struct Indices<'a> {
    pub(crate) size: usize,
    pub(crate) bytes: &'a [u8],
    pub(crate) buffer: Option<&'a str>,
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

    /// The package name of the [`Buffer`](crate::Buffer) that holds them, if they are shared.
    pub fn buffer(&self) -> Option<&'a str> {
        self.buffer
    }

    #[inline]
    pub(crate) fn get(&self, at: usize) -> u32 {
        match self.size {
            2 => u16::from_le_bytes(self.bytes.as_chunks().0[at]).into(),
            _ => u32::from_le_bytes(self.bytes.as_chunks().0[at]),
        }
    }

    pub(crate) fn highest(&self) -> u32 {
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
