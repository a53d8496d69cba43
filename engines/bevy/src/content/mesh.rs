//! Meshes, with their shared buffers and their morph targets.

use bevy_asset::{Handle, RenderAssetUsages};
use bevy_camera::primitives::Aabb;
use bevy_ecs::prelude::*;
use bevy_math::{Mat4, Vec3};
use bevy_mesh::skinning::SkinnedMeshInverseBindposes;
use bevy_mesh::{
    Indices, Mesh, MeshVertexAttribute, PrimitiveTopology, VertexAttributeValues as Values,
};
use farfield::content::{self, Attribute, Morph, Semantic, Topology, VertexFormat};
use farfield::loader::{BoxError, Package, vec_to_fill};
use farfield::{Asset, AssetHandle};

use super::morph;
use super::remake::{Job, Origin};
use super::store::{self, Content, content};

/// What an entity that draws a mesh must have beside it. Bevy's renderer fails if that is missing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Needs {
    pub(super) joints: usize,
    pub(super) morph_weights: usize,
}

pub(super) struct Prepared {
    pub(super) mesh: Mesh,
    pub(super) bounds: Aabb,
    pub(super) needs: Needs,
    origin: Origin,
}

/// A mesh as an entity gets it.
#[derive(Clone)]
pub(super) struct Shape {
    pub(super) handle: Handle<Mesh>,
    pub(super) bounds: Aabb,
    pub(super) needs: Needs,
    /// For a mesh with joints: a skin that leaves it as it is.
    pub(super) rigid: Option<Handle<SkinnedMeshInverseBindposes>>,
}

pub(super) struct Filed {
    pub(super) shape: Shape,
    /// Where to read it again, while it has no tangents and could have them.
    without_tangents: Option<(Asset, Origin)>,
}

pub(super) fn prepare(package: &Package, usage: RenderAssetUsages) -> Result<Prepared, BoxError> {
    let input = |name: &str| {
        package.dependencies().iter().find(|it| it.name() == name).map(|it| &it.bytes()[..])
    };
    let source = content::Mesh::parse_with(package.bytes(), input)?;
    // Bevy's materials light a mesh only by its normals, so each flat face needs its own vertices.
    let corners: Option<Vec<u32>> = source.is_flat().then(|| source.elements().collect());
    let vertices = Vertices(corners.as_deref());
    let [min, max] = source.bounds().map(Vec3::from);
    let mut prepared = Prepared {
        mesh: convert(source, vertices, usage),
        bounds: Aabb::from_min_max(min, max),
        needs: Needs::default(),
        origin: Origin::of(package),
    };
    add_influences(&mut prepared, source, vertices)?;
    if let Some(morph) = source.morph().and_then(input) {
        morph::add(&mut prepared, Morph::parse(morph)?, source, vertices, package.name())?;
    }
    Ok(prepared)
}

pub(super) fn prepare_with_tangents(
    package: &Package,
    usage: RenderAssetUsages,
) -> Result<Mesh, BoxError> {
    Ok(prepare(package, usage)?.mesh.with_generated_tangents()?)
}

/// The cooked vertex that each of Bevy's comes from, unless they are the same.
#[derive(Clone, Copy)]
pub(super) struct Vertices<'a>(Option<&'a [u32]>);

impl Vertices<'_> {
    fn pick<S, T>(self, cooked: &[S], read: impl Fn(&S) -> T) -> Vec<T> {
        match self.0 {
            Some(corners) => gather(corners.iter().map(|&at| read(&cooked[at as usize]))),
            None => gather(cooked.iter().map(read)),
        }
    }

    pub(super) fn floats<const N: usize>(self, stream: Attribute<'_>) -> Vec<[f32; N]> {
        self.pick(stream.bytes().as_chunks().0.as_chunks().0, |it| it.map(f32::from_le_bytes))
    }

    fn shorts(self, stream: Attribute<'_>) -> Vec<[u16; 4]> {
        self.pick(stream.bytes().as_chunks().0.as_chunks().0, |it| it.map(u16::from_le_bytes))
    }
}

fn gather<T>(items: impl ExactSizeIterator<Item = T>) -> Vec<T> {
    let mut all = vec_to_fill(items.len());
    all.extend(items);
    all
}

fn convert(source: content::Mesh<'_>, vertices: Vertices<'_>, usage: RenderAssetUsages) -> Mesh {
    let topology = match source.topology() {
        Topology::Points => PrimitiveTopology::PointList,
        Topology::Lines => PrimitiveTopology::LineList,
        _ => PrimitiveTopology::TriangleList,
    };
    let mut mesh = Mesh::new(topology, usage);
    for stream in source.attributes() {
        let (attribute, values): (_, Values) = match stream.semantic() {
            Semantic::Position => {
                let positions = vertices.floats::<3>(stream);
                if source.attribute(Semantic::Normal).is_none() {
                    mesh.insert_attribute(Mesh::ATTRIBUTE_NORMAL, normals(source, &positions));
                }
                (Mesh::ATTRIBUTE_POSITION, positions.into())
            }
            Semantic::Normal => (Mesh::ATTRIBUTE_NORMAL, vertices.floats::<3>(stream).into()),
            Semantic::Tangent if !source.is_flat() => {
                (Mesh::ATTRIBUTE_TANGENT, vertices.floats::<4>(stream).into())
            }
            Semantic::Uv(0) => (Mesh::ATTRIBUTE_UV_0, vertices.floats::<2>(stream).into()),
            Semantic::Uv(1) => (Mesh::ATTRIBUTE_UV_1, vertices.floats::<2>(stream).into()),
            // They stay as small as they were cooked: a horizon of proxies is mostly these.
            Semantic::Color(0) => {
                let values = match stream.format() {
                    VertexFormat::Unorm8x4 => {
                        Values::Unorm8x4(vertices.pick(stream.bytes().as_chunks().0, |it| *it))
                    }
                    VertexFormat::Unorm16x4 => Values::Unorm16x4(vertices.shorts(stream)),
                    _ => vertices.floats::<4>(stream).into(),
                };
                (MeshVertexAttribute { format: (&values).into(), ..Mesh::ATTRIBUTE_COLOR }, values)
            }
            // Bevy has no attribute for the other sets.
            _ => continue,
        };
        mesh.insert_attribute(attribute, values);
    }
    if let (Some(indices), None) = (source.indices(), vertices.0) {
        let (all, bytes) = (Vertices(None), indices.bytes());
        mesh.insert_indices(match indices.size() {
            2 => Indices::U16(all.pick(bytes.as_chunks().0, |it| u16::from_le_bytes(*it))),
            _ => Indices::U32(all.pick(bytes.as_chunks().0, |it| u32::from_le_bytes(*it))),
        });
    }
    mesh
}

/// Those of the faces. Points and lines have none, and are lit as the ground is.
fn normals(source: content::Mesh<'_>, positions: &[[f32; 3]]) -> Vec<[f32; 3]> {
    if !source.is_flat() {
        return vec![Vec3::Y.to_array(); positions.len()];
    }
    let of_face = |face: &[[f32; 3]; 3]| {
        let [a, b, c] = face.map(Vec3::from);
        [(b - a).cross(c - a).normalize_or(Vec3::Y).to_array(); 3]
    };
    gather(positions.as_chunks().0.iter().map(of_face)).into_flattened()
}

fn add_influences(
    prepared: &mut Prepared,
    source: content::Mesh<'_>,
    vertices: Vertices<'_>,
) -> Result<(), BoxError> {
    let mut sets = (0..=u8::MAX).map_while(|set| {
        let joints = vertices.shorts(source.attribute(Semantic::Joints(set))?);
        Some((joints, vertices.floats::<4>(source.attribute(Semantic::Weights(set))?)))
    });
    let Some((mut joints, mut weights)) = sets.next() else { return Ok(()) };
    // Bevy takes four joints for a vertex, so the strongest stay.
    for (more_joints, more_weights) in sets {
        for (vertex, (joints, weights)) in joints.iter_mut().zip(&mut weights).enumerate() {
            for (joint, weight) in more_joints[vertex].into_iter().zip(more_weights[vertex]) {
                let weakest = (0..4).min_by(|&a, &b| weights[a].total_cmp(&weights[b]));
                if let Some(at) = weakest.filter(|&at| weights[at] < weight) {
                    (joints[at], weights[at]) = (joint, weight);
                }
            }
        }
    }
    for (joints, weights) in joints.iter_mut().zip(&mut weights) {
        let sum: f32 = weights.iter().sum();
        *weights = if sum > 0.0 { weights.map(|it| it / sum) } else { [1.0, 0.0, 0.0, 0.0] };
        // A joint with no weight may be any number.
        *joints = std::array::from_fn(|at| if weights[at] > 0.0 { joints[at] } else { 0 });
    }
    prepared.needs.joints = joints.as_flattened().iter().max().map_or(0, |&it| usize::from(it) + 1);
    prepared.mesh.insert_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, Values::Uint16x4(joints));
    prepared.mesh.insert_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, weights);
    Ok(prepared.mesh.generate_skinned_mesh_bounds()?)
}

/// The memory that it takes once Bevy has it.
pub(super) fn size_bytes(world: &World, mesh: &Mesh) -> u64 {
    let indices = mesh.get_index_buffer_bytes().map_or(0, <[u8]>::len);
    let morph = mesh.get_morph_targets().map_or(0, size_of_val);
    let bytes = (mesh.get_vertex_buffer_size() + indices + morph) as u64;
    bytes * world.resource::<Content>().copies(mesh.asset_usage)
}

pub(super) fn upload(world: &mut World, asset: &Asset, prepared: Prepared) {
    let Prepared { mesh, bounds, needs, origin } = prepared;
    store::report_size(world, asset.handle(), size_bytes(world, &mesh));
    let lacks_tangents = mesh.primitive_topology() == PrimitiveTopology::TriangleList
        && mesh.contains_attribute(Mesh::ATTRIBUTE_UV_0)
        && !mesh.contains_attribute(Mesh::ATTRIBUTE_TANGENT);
    let without_tangents = lacks_tangents.then(|| (asset.clone(), origin));
    let unmoved = || SkinnedMeshInverseBindposes::from(vec![Mat4::IDENTITY; needs.joints]);
    let rigid = (needs.joints > 0).then(|| store::add(world, unmoved()));
    let shape = Shape { handle: store::add(world, mesh), bounds, needs, rigid };
    content(world).meshes.insert(asset.handle(), Filed { shape, without_tangents });
}

/// Bevy ignores a normal map on a mesh with no tangents. They take too long to make for all meshes.
pub(super) fn want_tangents(world: &mut World, mesh: AssetHandle) {
    let content = content(world);
    let filed = content.meshes.get_mut(&mesh);
    if let Some((asset, origin)) = filed.and_then(|filed| filed.without_tangents.take()) {
        content.remakes.add(asset, origin, Job::Tangents);
    }
}

pub(super) fn give_tangents(world: &mut World, key: AssetHandle, mesh: Mesh) {
    if let Some(handle) = content(world).meshes.get(&key).map(|filed| filed.shape.handle.clone()) {
        store::report_size(world, key, size_bytes(world, &mesh));
        store::replace(world, &handle, mesh);
    }
}

pub(super) fn release(world: &mut World, mesh: AssetHandle) -> Option<()> {
    let shape = content(world).meshes.remove(&mesh)?.shape;
    content(world).remakes.cancel(mesh);
    store::free(world, shape.handle);
    Some(())
}
