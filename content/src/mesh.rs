use zerocopy::little_endian::{F32, U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::buffer::{INDICES, LINK_TAG, Links, NAME_TAG};
use crate::container::{Layout, aligned_slice, coded};
use crate::{Attribute, Error, Indices, Semantic, VertexFormat};

pub(crate) const MORPH_TAG: [u8; 4] = *b"MORF";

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
    #[non_exhaustive]
    Topology {
        /// A point for each element.
        Points = 1,
        /// A line for every two.
        Lines = 2,
        /// A triangle for every three, counter-clockwise from the front.
        Triangles = 3,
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
    links: Links<'a>,
    morph: &'a str,
}

impl<'a> Mesh<'a> {
    /// Validates a payload and borrows it. It reads every index, so that none can point past the
    /// vertices.
    ///
    /// It fails for a mesh that has [`buffers`](Self::buffers); use
    /// [`parse_with`](Self::parse_with).
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::parse_with(bytes, |_| None)
    }

    /// The package names of the [`Buffer`](crate::Buffer)s that a payload shares with other
    /// meshes. Its package depends on them. Most meshes have none.
    pub fn buffers(bytes: &'a [u8]) -> Result<impl Iterator<Item = &'a str> + use<'a>, Error> {
        let (_, [links, names]) = LAYOUT.split_with(bytes, [LINK_TAG, NAME_TAG])?;
        Ok(Links::parse(links, names)?.names())
    }

    /// As [`parse`](Self::parse), with `buffer` giving the payload of each of its
    /// [`buffers`](Self::buffers).
    pub fn parse_with(
        bytes: &'a [u8],
        buffer: impl FnMut(&str) -> Option<&'a [u8]>,
    ) -> Result<Self, Error> {
        let ([head, rows, streams, indices], [links, names, morph]) =
            LAYOUT.split_with(bytes, [LINK_TAG, NAME_TAG, MORPH_TAG])?;
        let head: &Head = LAYOUT.record(head)?;
        let links = Links::parse(links, names)?.resolve(buffer)?;
        let (buffer, indices) = links.get(INDICES).unwrap_or((None, indices));
        let indices = match usize::from(head.index_size) {
            0 if indices.is_empty() => None,
            size @ (2 | 4)
                if indices.len().is_multiple_of(size)
                    && u32::try_from(indices.len() / size).is_ok() =>
            {
                Some(Indices { size, bytes: indices, buffer })
            }
            size => {
                return Err(LAYOUT
                    .error(format_args!("{} bytes are no indices of size {size}", indices.len())));
            }
        };
        let mut mesh = Self {
            topology: Topology::from_code(head.topology)
                .ok_or_else(|| LAYOUT.newer(format_args!("topology {}", head.topology)))?,
            vertices: head.vertices.get(),
            bounds: [head.min.map(F32::get), head.max.map(F32::get)],
            rows: LAYOUT.table(rows)?,
            streams,
            positions: &[],
            indices,
            links,
            morph: LAYOUT.names(morph)?,
        };
        if !mesh.rows.is_sorted_by(|a, b| a.semantic < b.semantic) {
            return Err(LAYOUT.error("its attributes are repeated or out of order"));
        }
        for row in mesh.rows {
            let Some(semantic) = Semantic::from_code(row.semantic) else { continue };
            if !VertexFormat::from_code(row.format).is_some_and(|it| semantic.allows(it)) {
                return Err(LAYOUT.newer(format_args!("format {} of {semantic:?}", row.format)));
            }
            if mesh.read(row).is_none() {
                return Err(LAYOUT.error(format_args!("attribute {semantic:?} is out of place")));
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
        let (buffer, streams) = self.links.get(row.semantic).unwrap_or((None, self.streams));
        let bytes = aligned_slice(
            streams,
            row.offset.get(),
            u64::from(self.vertices) * format.size() as u64,
        )?;
        Some(Attribute { semantic, format, bytes, buffer })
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

    /// The lowest and the highest corner of the box around the vertices that are drawn.
    pub fn bounds(&self) -> [[f32; 3]; 2] {
        self.bounds
    }

    /// Whether these are triangles with no normals, to be lit by the normal of each face. Derive it
    /// in the fragment shader, or call [`write_with_flat_normals`](Self::write_with_flat_normals).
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

    /// The positions that an element uses, each once. A mesh that shares its vertices with others
    /// may not use them all.
    pub fn drawn_positions(&self) -> Vec<[f32; 3]> {
        let mut drawn = vec![false; self.vertices as usize];
        self.elements().for_each(|vertex| drawn[vertex as usize] = true);
        self.positions().zip(drawn).filter_map(|(point, drawn)| drawn.then_some(point)).collect()
    }

    /// The package name of its [`Morph`](crate::Morph), if it has morph targets.
    pub fn morph(&self) -> Option<&'a str> {
        Some(self.morph).filter(|name| !name.is_empty())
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
