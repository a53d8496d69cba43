//! What runs on farfield's workers: payloads become Bevy's own types.

use std::sync::Arc;

use bevy_asset::RenderAssetUsages;
use bevy_mesh::{Indices, Mesh, PrimitiveTopology, VertexAttributeValues};
use farfield::content::{self, Attribute, Semantic, Topology};
use farfield::loader::{BoxError, Bytes, Package};
use farfield::{Kind, RuntimeBuilder};

const MESH: Kind = Kind::new(content::MESH_KIND);
pub(crate) const BUFFER: Kind = Kind::new(content::BUFFER_KIND);
const MODEL: Kind = Kind::new(content::MODEL_KIND);

/// A mesh, and the bytes of its vertices and indices.
pub(crate) struct PreparedMesh(pub(crate) Mesh, pub(crate) u64);

/// A mesh, or the payload of one that must wait for the buffers that it shares.
pub(crate) struct MeshOrPayload(pub(crate) Result<PreparedMesh, Bytes>);

/// The names of each part's mesh and material.
pub(crate) struct PreparedModel(pub(crate) Vec<(Box<str>, Option<Arc<str>>)>);

pub(crate) fn builder() -> RuntimeBuilder {
    let builder = farfield::World::builder().only_kinds([BUFFER, MESH, MODEL]);
    builder.preparer(MESH, mesh).preparer(MODEL, model)
}

fn model(package: &Package) -> Result<PreparedModel, BoxError> {
    let parts = content::Model::parse(package.bytes())?.parts();
    let parts = parts.map(|part| (part.mesh().into(), part.material().map(Arc::from)));
    Ok(PreparedModel(parts.collect()))
}

fn mesh(package: &Package) -> Result<MeshOrPayload, BoxError> {
    Ok(MeshOrPayload(match content::Mesh::buffers(package.bytes())?.next() {
        Some(_) => Err(package.bytes().clone()),
        None => Ok(build(content::Mesh::parse(package.bytes())?)?),
    }))
}

pub(crate) fn build(source: content::Mesh<'_>) -> Result<PreparedMesh, content::Error> {
    // Bevy's materials light a mesh only by its normals.
    let mesh = if source.is_flat() {
        convert(content::Mesh::parse(&source.with_flat_normals()?)?)
    } else {
        convert(source)
    };
    let bytes =
        mesh.get_vertex_buffer_size() + mesh.get_index_buffer_bytes().map_or(0, <[u8]>::len);
    Ok(PreparedMesh(mesh, bytes as u64))
}

fn convert(source: content::Mesh<'_>) -> Mesh {
    let topology = match source.topology() {
        Topology::Points => PrimitiveTopology::PointList,
        Topology::Lines => PrimitiveTopology::LineList,
        Topology::Triangles => PrimitiveTopology::TriangleList,
    };
    let mut mesh = Mesh::new(topology, RenderAssetUsages::default());
    for stream in source.attributes() {
        let (attribute, values): (_, VertexAttributeValues) = match stream.semantic() {
            Semantic::Position => (Mesh::ATTRIBUTE_POSITION, floats::<3>(stream).into()),
            Semantic::Normal => (Mesh::ATTRIBUTE_NORMAL, floats::<3>(stream).into()),
            Semantic::Tangent => (Mesh::ATTRIBUTE_TANGENT, floats::<4>(stream).into()),
            Semantic::Uv(0) => (Mesh::ATTRIBUTE_UV_0, floats::<2>(stream).into()),
            Semantic::Uv(1) => (Mesh::ATTRIBUTE_UV_1, floats::<2>(stream).into()),
            Semantic::Color(0) => {
                let colors =
                    (0..source.vertex_count()).map(|at| stream.get(at).unwrap_or_default());
                (Mesh::ATTRIBUTE_COLOR, colors.collect::<Vec<_>>().into())
            }
            // Bevy has no attribute for the other sets.
            _ => continue,
        };
        mesh.insert_attribute(attribute, values);
    }
    if let Some(indices) = source.indices() {
        mesh.insert_indices(match indices.size() {
            2 => Indices::U16(words(indices.bytes(), u16::from_le_bytes)),
            _ => Indices::U32(words(indices.bytes(), u32::from_le_bytes)),
        });
    }
    mesh
}

fn floats<const N: usize>(stream: Attribute<'_>) -> Vec<[f32; N]> {
    let vertices = stream.bytes().as_chunks::<4>().0.as_chunks::<N>().0;
    vertices.iter().map(|vertex| vertex.map(f32::from_le_bytes)).collect()
}

fn words<T, const N: usize>(bytes: &[u8], read: impl Fn([u8; N]) -> T) -> Vec<T> {
    bytes.as_chunks().0.iter().copied().map(read).collect()
}
