//! Builds an archive of hills, with crates and balls in the air above them.

use std::collections::BTreeMap;
use std::path::Path;

use bevy::mesh::MeshVertexAttribute;
use bevy::prelude::{Cuboid, Mesh, Meshable, Plane3d, Sphere, Vec3};
use farfield::build::{AssetDef, MapDef, Partitioner, WorldWriter};
use farfield::content::{
    self, Collision, CollisionShape, Material, MeshWriter, Model, Part, SurfaceBuffer, Topology,
};
use farfield::loader::{ArchiveWriter, BoxError};
use farfield::{Aabb, ActorDef, ActorId, Settings, Transform};

/// The side of a tile of ground, and of a cell, in metres.
pub const TILE: f32 = 32.0;
/// Half the side of a crate, and the radius of a ball.
pub const RADIUS: f32 = 1.0;

type Assets = BTreeMap<String, AssetDef>;

/// Of the ground.
pub fn height(x: f32, z: f32) -> f32 {
    2.5 * (x / 17.0).cos() * (z / 21.0).cos()
}

/// Writes a map of so many tiles along +X and +Z, each with a number of bodies, seen from `range`.
pub fn write(path: &Path, tiles: [u32; 2], bodies: u32, range: f64) -> Result<(), BoxError> {
    let (mut assets, mut actors) = (Assets::new(), Vec::new());
    let cube = CollisionShape::Box { center: [0.0; 3], half_size: [RADIUS; 3] };
    let mesh = Cuboid::from_length(2.0 * RADIUS).into();
    add_thing(&mut assets, "crate", &mesh, [0.7, 0.3, 0.07], Some(cube))?;
    let ball = CollisionShape::Sphere { center: [0.0; 3], radius: RADIUS };
    add_thing(&mut assets, "ball", &Sphere::new(RADIUS).into(), [0.7, 0.04, 0.05], Some(ball))?;

    for (column, row) in (0..tiles[0]).flat_map(|x| (0..tiles[1]).map(move |z| (x, z))) {
        let name = format!("ground {column} {row}");
        let centre = Vec3::new(column as f32 + 0.5, 0.0, row as f32 + 0.5) * TILE;
        let green = if (column + row) % 2 == 0 { [0.13, 0.3, 0.07] } else { [0.17, 0.35, 0.08] };
        add_thing(&mut assets, &name, &ground(centre), green, None)?;
        actors.push(actor(&name, &name, centre, Vec3::new(TILE / 2.0, 2.5, TILE / 2.0)));
        // Piles lie across the edge between two tiles, where one may go before the other.
        let pile = if column + 1 < tiles[0] { centre + Vec3::X * TILE / 2.0 } else { centre };
        for body in 0..bodies {
            let angle = (2.4 * body as f32) + (column * 3 + row) as f32;
            let at = pile + Vec3::new(angle.cos(), 0.0, angle.sin()) * 1.2 * body as f32;
            let at = at.with_y(height(at.x, at.z) + 2.0 + 2.1 * (body % 3) as f32);
            let thing = if body % 3 == 2 { "ball" } else { "crate" };
            let body =
                actor(&format!("{thing} {column} {row} {body}"), thing, at, Vec3::splat(RADIUS));
            actors.push(body.mobile(true).physics(true));
        }
    }
    let map = MapDef::new("hills").settings(Settings::default().with_default_range(range));
    let map = Partitioner::new().cell_size(TILE.into()).partition(map, actors)?;
    let mut writer = WorldWriter::new(ArchiveWriter::create(path)?);
    writer.add_map(map, &mut assets)?;
    writer.finish()?;
    Ok(())
}

fn ground(centre: Vec3) -> Mesh {
    let mut mesh = Mesh::from(Plane3d::default().mesh().size(TILE, TILE).subdivisions(11));
    let lift = |&[x, _, z]: &[f32; 3]| [x, height(centre.x + x, centre.z + z), z];
    let points: Vec<_> = stream(&mesh, Mesh::ATTRIBUTE_POSITION).iter().map(lift).collect();
    mesh.insert_attribute(Mesh::ATTRIBUTE_POSITION, points);
    mesh.with_computed_normals()
}

fn stream(mesh: &Mesh, attribute: MeshVertexAttribute) -> &[[f32; 3]] {
    mesh.attribute(attribute).and_then(|values| values.as_float3()).unwrap_or_default()
}

fn actor(name: &str, thing: &str, at: Vec3, half_size: Vec3) -> ActorDef {
    let [at, min, max] = [at, at - half_size, at + half_size].map(|point| point.as_dvec3().into());
    ActorDef::new(ActorId::from_key(name), name)
        .transform(Transform::from_translation(at))
        .bounds(Aabb::new(min, max))
        .asset(format!("{thing}.model"))
        .asset(format!("{thing}.collision"))
}

/// Adds a model of one colour, and its collision: the shape, or else its own triangles.
fn add_thing(
    assets: &mut Assets,
    name: &str,
    mesh: &Mesh,
    [red, green, blue]: [f32; 3],
    shape: Option<CollisionShape<'_>>,
) -> Result<(), BoxError> {
    let points = stream(mesh, Mesh::ATTRIBUTE_POSITION);
    let indices: Vec<_> = mesh.indices().ok_or("no indices")?.iter().map(|at| at as u32).collect();
    let triangles = indices.as_chunks().0;
    let surface = SurfaceBuffer::new(points, triangles);
    let collision =
        Collision::new(shape.unwrap_or(CollisionShape::Mesh(surface.surface()))).write()?;
    let normals = stream(mesh, Mesh::ATTRIBUTE_NORMAL);
    let geometry = MeshWriter::new(Topology::Triangles, points).normals(normals).indices(&indices);
    let mut material = Material::default();
    (material.base_color, material.metallic) = ([red, green, blue, 1.0], 0.0);

    let [mesh, paint] = ["mesh", "material"].map(|kind| format!("{name}.{kind}"));
    let model = Model::write(&[Part::new(&mesh, Some(&paint), triangles.len() as u32)])?;
    assets.extend([
        (
            format!("{name}.model"),
            AssetDef::new(content::MODEL_KIND, model).dependency(&mesh).dependency(&paint),
        ),
        (format!("{name}.collision"), AssetDef::new(content::COLLISION_KIND, collision)),
        (mesh, AssetDef::new(content::MESH_KIND, geometry.finish()?)),
        (paint, AssetDef::new(content::MATERIAL_KIND, material.write()?)),
    ]);
    Ok(())
}
