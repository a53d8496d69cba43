//! Giant meshes and proxies, judged by the triangles that they draw.

mod proxies;
mod split;
mod tiers;

use std::collections::BTreeMap;

use farfield_content::{Mesh, Model, Semantic};
use serde_json::{Value, json};

use crate::support::*;

type Point = [f64; 3];

fn hills(x: f32, z: f32) -> f32 {
    12.0 * (x / 70.0).sin() * (z / 90.0).cos()
}

/// Adds a square of `side` metres in `quads` by `quads`, with UVs from 0 to 1. Gives its primitive.
fn ground(gltf: &mut Gltf, side: f32, quads: u32, height: fn(f32, f32) -> f32) -> Value {
    let (mut positions, mut uvs, mut indices) = (Vec::new(), Vec::new(), Vec::new());
    let row = quads + 1;
    for at in 0..row * row {
        let [u, v] = [at % row, at / row].map(|step| step as f32 / quads as f32);
        positions.extend([u * side, height(u * side, v * side), v * side]);
        uvs.extend([u, v]);
        if u < 1.0 && v < 1.0 {
            indices.extend([at, at + row, at + 1, at + 1, at + row, at + row + 1]);
        }
    }
    let attributes = json!({"POSITION": gltf.floats("VEC3", &positions), "TEXCOORD_0": gltf.floats("VEC2", &uvs)});
    json!({"attributes": attributes, "indices": gltf.indices(&indices)})
}

/// These nodes, and as mesh 0 hills of 640 m in 3,200 triangles.
fn terrain(nodes: Value) -> Gltf {
    let mut gltf = Gltf::new();
    let primitive = ground(&mut gltf, 640.0, 40, hills);
    gltf.add("meshes", json!({"primitives": [primitive]}));
    gltf.json["nodes"] = nodes;
    gltf
}

/// Adds a flat-shaded box of one colour, and gives its primitive.
fn cuboid(gltf: &mut Gltf, min: [f32; 3], max: [f32; 3], [r, g, b]: [f32; 3]) -> Value {
    let sides =
        [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let corners = sides.into_iter().flat_map(|[a, b, c, d]| [a, b, c, a, c, d]);
    let place = |corner: usize| [0, 1, 2].map(|axis| [min, max][corner >> axis & 1][axis]);
    let position = gltf.floats("VEC3", &corners.flat_map(place).collect::<Vec<_>>());
    let material = json!({"pbrMetallicRoughness": {"baseColorFactor": [r, g, b, 1]}});
    json!({"attributes": {"POSITION": position}, "material": gltf.add("materials", material)})
}

/// A triangle in the world.
#[derive(Clone, Debug)]
struct Face {
    corners: [Point; 3],
    /// The bits of every attribute at each corner.
    vertices: [Vec<[u32; 4]>; 3],
    /// The mean of its vertex colours.
    color: [f32; 3],
    material: Option<String>,
}

fn faces<'a>(cooked: &Cooked, actors: impl IntoIterator<Item = &'a Actor>) -> Vec<Face> {
    let mut faces = Vec::new();
    for actor in actors {
        let Some(model) = &actor.model else { continue };
        for part in Model::parse(&cooked.archive.read(model).unwrap()).unwrap().parts() {
            let payload = cooked.archive.read(part.mesh()).unwrap();
            let read = |name| (name, cooked.archive.read(name).unwrap());
            let buffers: BTreeMap<_, _> = Mesh::buffers(&payload).unwrap().map(read).collect();
            let mesh = Mesh::parse_with(&payload, |name| Some(&buffers.get(name)?[..])).unwrap();
            assert_eq!(mesh.triangle_count(), part.triangle_count());
            let points: Vec<_> =
                mesh.positions().map(|at| actor.world.transform_point(at.map(f64::from))).collect();
            let bits =
                |at| mesh.attributes().map(|it| it.get(at).unwrap().map(f32::to_bits)).collect();
            let color =
                |at| mesh.attribute(Semantic::Color(0)).map_or([1.0; 4], |it| it.get(at).unwrap());
            for face in mesh.elements().collect::<Vec<_>>().as_chunks::<3>().0 {
                faces.push(Face {
                    corners: face.map(|at| points[at as usize]),
                    vertices: face.map(bits),
                    color: [0, 1, 2].map(|band| face.iter().map(|&at| color(at)[band] / 3.0).sum()),
                    material: part.material().map(str::to_owned),
                });
            }
        }
    }
    faces
}

/// The actors of one tier. Tier 0 is full detail.
fn tier(cooked: &Cooked, tier: u8) -> Vec<&Actor> {
    let map = cooked.map();
    let details: BTreeMap<_, _> =
        map.levels().map(|level| (level.name(), level.detail())).collect();
    cooked.actors.iter().filter(|actor| details[&*actor.level] == tier).collect()
}

fn top_tier(cooked: &Cooked) -> u8 {
    cooked.map().levels().map(|level| level.detail()).max().unwrap()
}

/// The height and the colour of the highest face over a spot that faces up.
fn seen_from_above(faces: &[Face], x: f64, z: f64) -> Option<(f64, [f32; 3])> {
    let hit = |face: &Face| {
        let [a, b, c] = face.corners;
        let side = |p: Point, q: Point| (p[2] - z) * (q[0] - x) - (p[0] - x) * (q[2] - z);
        let shares = [side(b, c), side(c, a), side(a, b)];
        let total: f64 = shares.iter().sum();
        let height = (shares[0] * a[1] + shares[1] * b[1] + shares[2] * c[1]) / total;
        (total > 1e-9 && shares.iter().all(|share| *share >= -1e-9)).then_some((height, face.color))
    };
    faces.iter().filter_map(hit).max_by(|a, b| a.0.total_cmp(&b.0))
}
