use std::collections::BTreeMap;

use zerocopy::IntoBytes;

use crate::buffer::{INDICES, LINK_TAG, LinkWriter, NAME_TAG};
use crate::container::{ALIGN, Extra, float_bytes};
use crate::mesh::{Head, LAYOUT, MORPH_TAG, Row, check_elements};
use crate::{Error, Mesh, Semantic, Topology, VertexFormat};

/// Writes the payload of a [`Mesh`]. Giving an attribute twice replaces it; all checks are made in
/// `finish`.
#[derive(Clone, Debug)]
#[must_use]
pub struct MeshWriter<'a> {
    topology: Topology,
    streams: BTreeMap<Semantic, (VertexFormat, Vec<u8>)>,
    indices: Option<&'a [u32]>,
    morph: &'a str,
}

impl<'a> MeshWriter<'a> {
    /// Starts a mesh from its positions.
    pub fn new(topology: Topology, positions: &[[f32; 3]]) -> Self {
        let empty = Self { topology, streams: BTreeMap::new(), indices: None, morph: "" };
        empty.floats(Semantic::Position, VertexFormat::Float32x3, positions.as_flattened())
    }

    fn floats(self, semantic: Semantic, format: VertexFormat, values: &[f32]) -> Self {
        self.attribute(semantic, format, float_bytes(values))
    }

    /// Adds unit normals.
    pub fn normals(self, normals: &[[f32; 3]]) -> Self {
        self.floats(Semantic::Normal, VertexFormat::Float32x3, normals.as_flattened())
    }

    /// Adds unit tangents, each with the sign of its bitangent.
    pub fn tangents(self, tangents: &[[f32; 4]]) -> Self {
        self.floats(Semantic::Tangent, VertexFormat::Float32x4, tangents.as_flattened())
    }

    /// Adds a set of texture coordinates.
    pub fn uvs(self, set: u8, uvs: &[[f32; 2]]) -> Self {
        self.floats(Semantic::Uv(set), VertexFormat::Float32x2, uvs.as_flattened())
    }

    /// Adds a set of linear RGBA colours.
    pub fn colors(self, set: u8, colors: &[[f32; 4]]) -> Self {
        self.floats(Semantic::Color(set), VertexFormat::Float32x4, colors.as_flattened())
    }

    /// Adds a set of four joints for each vertex, with their weights.
    pub fn influences(self, set: u8, joints: &[[u16; 4]], weights: &[[f32; 4]]) -> Self {
        let joints = joints.as_flattened().iter().flat_map(|joint| joint.to_le_bytes());
        self.attribute(Semantic::Joints(set), VertexFormat::Uint16x4, joints.collect()).floats(
            Semantic::Weights(set),
            VertexFormat::Float32x4,
            weights.as_flattened(),
        )
    }

    /// Names the [`Morph`](crate::Morph) that holds its morph targets. The mesh's package should
    /// depend on it.
    pub fn morph(mut self, package: &'a str) -> Self {
        self.morph = package;
        self
    }

    /// Adds a stream that is already encoded, in a format that its [`Semantic`] allows.
    pub fn attribute(mut self, semantic: Semantic, format: VertexFormat, bytes: Vec<u8>) -> Self {
        self.streams.insert(semantic, (format, bytes));
        self
    }

    /// Adds indices. They are stored in 16 bits if there are at most 65,535 vertices.
    pub fn indices(mut self, indices: &'a [u32]) -> Self {
        self.indices = Some(indices);
        self
    }

    /// The payload. It fails if the streams differ in length, a position is not finite, an index is
    /// out of range, or the elements are no whole, non-empty list.
    pub fn finish(self) -> Result<Vec<u8>, Error> {
        let count = |length: usize| {
            u32::try_from(length).map_err(|_| LAYOUT.error("it has over 2^32 elements"))
        };
        let positions = self.streams[&Semantic::Position].1.as_chunks::<4>().0.as_chunks::<3>().0;
        let vertices = count(positions.len())?;
        let highest = self.indices.and_then(|indices| indices.iter().copied().max());
        check_elements(
            self.topology,
            count(self.indices.map_or(positions.len(), <[u32]>::len))?,
            highest,
            vertices,
        )?;

        let (mut min, mut max) = ([f32::MAX; 3], [f32::MIN; 3]);
        let mut drawn = vec![self.indices.is_none(); positions.len()];
        self.indices.unwrap_or_default().iter().for_each(|&vertex| drawn[vertex as usize] = true);
        for (point, drawn) in positions.iter().zip(drawn) {
            for (axis, value) in point.map(f32::from_le_bytes).into_iter().enumerate() {
                if !value.is_finite() {
                    return Err(LAYOUT.error(format_args!("a position is {value}")));
                }
                if drawn {
                    (min[axis], max[axis]) = (min[axis].min(value), max[axis].max(value));
                }
            }
        }

        for (semantic, (format, bytes)) in &self.streams {
            if !semantic.allows(*format) || bytes.len() != positions.len() * format.size() {
                let length = bytes.len();
                let cause = format_args!(
                    "{length} bytes of {format:?} are no {semantic:?} for {vertices} vertices"
                );
                return Err(LAYOUT.error(cause));
            }
        }

        // Index 65,535 is never written in 16 bits, since some graphics APIs always take it for a
        // restart.
        let (index_size, indices): (u8, Vec<u8>) = match self.indices {
            None => (0, Vec::new()),
            Some(list) if vertices <= 0xffff => {
                (2, list.iter().flat_map(|&at| (at as u16).to_le_bytes()).collect())
            }
            Some(list) => (4, list.iter().flat_map(|at| at.to_le_bytes()).collect()),
        };
        let head = Head::new(self.topology, index_size, vertices, [min, max]);
        let streams =
            self.streams.iter().map(|(semantic, (format, bytes))| (*semantic, *format, &**bytes));
        join(&head, streams, &indices, self.morph, |_| None)
    }
}

impl Head {
    fn new(topology: Topology, index_size: u8, vertices: u32, [min, max]: [[f32; 3]; 2]) -> Self {
        Self {
            topology: topology as u8,
            index_size,
            reserved: [0; 2],
            vertices: vertices.into(),
            min: min.map(Into::into),
            max: max.map(Into::into),
        }
    }
}

fn join<'a, 'n>(
    head: &Head,
    attributes: impl Iterator<Item = (Semantic, VertexFormat, &'a [u8])>,
    indices: &[u8],
    morph: &str,
    mut buffer_of: impl FnMut(&[u8]) -> Option<&'n str>,
) -> Result<Vec<u8>, Error> {
    let mut links = LinkWriter::default();
    let mut is_shared = |what, bytes: &[u8]| {
        let name = if links.is_full() || bytes.is_empty() { None } else { buffer_of(bytes) };
        name.map_or(Ok(false), |name| links.add(what, name).map(|()| true))
    };
    let indices = if is_shared(INDICES, indices)? { &[] } else { indices };
    let (mut rows, mut streams, mut end) = (Vec::new(), Vec::new(), 0);
    for (semantic, format, bytes) in attributes {
        let (semantic, mut offset) = (semantic.code(), 0);
        if !is_shared(semantic, bytes)? {
            streams.push(bytes);
            (offset, end) = (end, end + bytes.len().next_multiple_of(ALIGN) as u64);
        }
        rows.push(Row { semantic, format: format as u8, reserved: [0; 5], offset: offset.into() });
    }
    let extras = [
        Extra { tag: LINK_TAG, required: true, body: links.rows.as_bytes() },
        Extra { tag: NAME_TAG, required: true, body: links.names.as_bytes() },
        Extra { tag: MORPH_TAG, required: false, body: morph.as_bytes() },
    ];
    Ok(LAYOUT.join_with([&[head.as_bytes()], &[rows.as_bytes()], &streams, &[indices]], &extras))
}

impl Mesh<'_> {
    /// The payload of a self-contained copy that names `package` as its [`Morph`](crate::Morph).
    pub fn write_with_morph(&self, package: &str) -> Result<Vec<u8>, Error> {
        self.write(package, |_| None)
    }

    /// The payload of a copy that leaves its indices or streams to [`Buffer`](crate::Buffer)s.
    /// `buffer_of` is given the bytes of each, until it has named 8, and may name the package that
    /// holds them. If it names none, the copy is self-contained.
    pub fn write_sharing<'n>(
        &self,
        buffer_of: impl FnMut(&[u8]) -> Option<&'n str>,
    ) -> Result<Vec<u8>, Error> {
        self.write(self.morph().unwrap_or_default(), buffer_of)
    }

    fn write<'n>(
        &self,
        morph: &str,
        buffer_of: impl FnMut(&[u8]) -> Option<&'n str>,
    ) -> Result<Vec<u8>, Error> {
        let (size, indices) = self.indices().map_or((0, &[][..]), |it| (it.size, it.bytes));
        let head = Head::new(self.topology(), size as u8, self.vertex_count(), self.bounds());
        let streams = self.attributes().map(|it| (it.semantic, it.format, it.bytes));
        join(&head, streams, indices, morph, buffer_of)
    }

    /// The payload of a copy in which each triangle has three vertices of its own, with the normal
    /// of its face: for engines that cannot draw a mesh that [`is_flat`](Self::is_flat). Tangents
    /// are dropped, and so are morph targets: expand those by [`elements`](Self::elements). It is
    /// several times larger, so call it on a worker. It fails for points and lines.
    pub fn write_with_flat_normals(&self) -> Result<Vec<u8>, Error> {
        if self.topology() != Topology::Triangles {
            return Err(LAYOUT.error("only triangles have faces"));
        }
        let shared: Vec<[f32; 3]> = self.positions().collect();
        let corners: Vec<[f32; 3]> =
            self.elements().map(|vertex| shared[vertex as usize]).collect();
        let normals: Vec<[f32; 3]> =
            corners.as_chunks().0.iter().flat_map(|face| [face_normal(face); 3]).collect();
        let mut writer = MeshWriter::new(Topology::Triangles, &corners).normals(&normals);
        for attribute in
            self.attributes().filter(|attribute| attribute.semantic() > Semantic::Tangent)
        {
            let size = attribute.format().size();
            let bytes = self
                .elements()
                .flat_map(|vertex| &attribute.bytes()[vertex as usize * size..][..size]);
            writer = writer.attribute(
                attribute.semantic(),
                attribute.format(),
                bytes.copied().collect(),
            );
        }
        writer.finish()
    }
}

fn face_normal([a, b, c]: &[[f32; 3]; 3]) -> [f32; 3] {
    let [u, v] =
        [b, c].map(|corner| [0, 1, 2].map(|axis| f64::from(corner[axis]) - f64::from(a[axis])));
    let normal = [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]];
    let length = normal.iter().map(|value| value * value).sum::<f64>().sqrt();
    if length > 0.0 { normal.map(|value| (value / length) as f32) } else { [0.0, 1.0, 0.0] }
}
