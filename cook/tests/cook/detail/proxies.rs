//! What proxies look like.

use farfield_content::{MATERIAL_KIND, Material};
use farfield_cook::{Cooker, TextureCompression};
use serde_json::json;

use super::*;

const RED: [f32; 3] = [0.8, 0.1, 0.1];
const GREEN: [f32; 3] = [0.1, 0.6, 0.1];
const BLUE: [f32; 3] = [0.1, 0.1, 0.8];

fn cook(gltf: &Gltf, horizon: f64) -> Cooked {
    Project::with(Cooker::new().horizon(horizon)).cook(gltf).unwrap()
}

#[track_caller]
fn assert_color(found: [f32; 3], expected: [f32; 3]) {
    let is_near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.12);
    assert!(is_near, "{found:?} is not {expected:?}");
}

/// The ends of the edges that no face shares, to the centimetre.
fn open_edges(faces: &[Face]) -> Vec<[i64; 3]> {
    let mut edges = BTreeMap::new();
    for face in faces {
        let [a, b, c] = face.corners.map(|at| at.map(|value| (value * 100.0).round() as i64));
        for (from, to) in [(a, b), (b, c), (c, a)] {
            // Heights may round either way, and the place on the ground tells a point.
            let [from, to] = [from, to].map(|[x, _, z]| [x, 0, z]);
            *edges.entry([from.min(to), from.max(to)]).or_insert(0) +=
                if from < to { 1 } else { -1 };
        }
    }
    edges.into_iter().filter(|(_, balance)| *balance != 0).flat_map(|(ends, _)| ends).collect()
}

#[test]
fn ground_has_no_gap_whichever_tiers_meet() {
    let cooked = cook(&terrain(json!([{"name": "land", "mesh": 0}])), 4000.0);
    assert_eq!(top_tier(&cooked), 3);
    let map = cooked.map();
    for corner in map.levels().filter(|level| level.name().starts_with('c')) {
        // Full detail in one cell, and the coarsest that goes with that everywhere else.
        let above = std::iter::successors(corner.stand_in(), |&id| map.level(id)?.stand_in());
        let opened: Vec<_> = above.collect();
        let shown = cooked.actors.iter().filter(|actor| {
            let level = map.find_level(&actor.level).unwrap();
            !opened.contains(&level.id()) && level.stand_in().is_none_or(|it| opened.contains(&it))
        });
        let faces = faces(&cooked, shown);
        assert!(faces.len() < 2000, "{}", faces.len());
        let is_outer = |at: &[i64; 3]| [at[0], at[2]].iter().any(|side| [0, 64_000].contains(side));
        assert!(open_edges(&faces).iter().all(is_outer), "around {}", corner.name());
    }
}

#[test]
fn hills_keep_their_shape_with_fewer_triangles_in_each_tier() {
    let cooked = cook(&terrain(json!([{"name": "land", "mesh": 0}])), 4000.0);
    let mut finer = 3200;
    for (number, error) in [(1, 1.5), (2, 3.0), (3, 6.0)] {
        let faces = faces(&cooked, tier(&cooked, number));
        assert!(faces.len() < finer, "tier {number} has {}", faces.len());
        finer = faces.len();
        let strays = (0..400).map(|at| {
            let [x, z] = [at % 20, at / 20].map(|step| f64::from(step) * 32.0 + 16.0);
            (seen_from_above(&faces, x, z).unwrap().0 - f64::from(hills(x as f32, z as f32))).abs()
        });
        assert!(strays.sum::<f64>() / 400.0 < error, "tier {number}");
    }
}

#[test]
fn a_picture_on_two_triangles_becomes_vertex_colours_and_needs_no_texture() {
    let project = Project::with(Cooker::new().horizon(2000.0));
    let halves: Vec<_> = (0..64 * 64)
        .map(|at| if at % 64 < 32 { [255, 0, 0, 255] } else { [0, 0, 188, 255] })
        .collect();
    project.write("model/map.png", png(64, &halves));
    let mut gltf = Gltf::textured(&["map.png"]);
    let mut primitive = ground(&mut gltf, 120.0, 1, |_, _| 0.0);
    primitive["material"] = 0.into();
    gltf.json["meshes"][0]["primitives"][0] = primitive;
    gltf.json["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"] = json!([0.5, 1, 1, 1]);
    let cooked = project.cook(&gltf).unwrap();

    for number in [1, 2] {
        let faces = faces(&cooked, tier(&cooked, number));
        for z in [15.0, 60.0, 105.0] {
            assert_color(seen_from_above(&faces, 30.0, z).unwrap().1, [0.5, 0.0, 0.0]);
            assert_color(seen_from_above(&faces, 90.0, z).unwrap().1, [0.0, 0.0, 0.5]);
        }
        let name = faces[0].material.as_ref().unwrap();
        assert_eq!(
            Material::parse(&cooked.archive.read(name).unwrap()).unwrap().textures().count(),
            0
        );
    }
    assert_eq!(cooked.packages(MATERIAL_KIND).len(), 2);
}

#[test]
fn emission_brightens_a_proxy_unless_the_material_is_unlit() {
    for (extensions, blue) in [(json!({}), 0.5), (json!({"KHR_materials_unlit": {}}), 0.0)] {
        let red = json!({"baseColorFactor": [1, 0, 0, 1]});
        let mut gltf = Gltf::painted(
            json!({"pbrMetallicRoughness": red, "emissiveFactor": [0, 0, 0.5], "extensions": extensions}),
        );
        let mut primitive = ground(&mut gltf, 120.0, 1, |_, _| 0.0);
        primitive["material"] = 0.into();
        gltf.json["meshes"][0]["primitives"][0] = primitive;
        let cooked = cook(&gltf, 2000.0);
        let faces = faces(&cooked, tier(&cooked, 1));
        assert_color(seen_from_above(&faces, 30.0, 60.0).unwrap().1, [1.0, 0.0, blue]);
    }
}

/// As mesh 0, a tower 16 m wide and 40 m high: blue planks, a red roof and green floors inside.
fn towers(nodes: Value) -> Gltf {
    let mut gltf = Gltf::new();
    let mut parts = vec![cuboid(&mut gltf, [0.0, 39.8, 0.0], [16.0, 40.0, 16.0], RED)];
    for low in (0..20).map(|storey| storey as f32 * 1.99) {
        let high = low + 1.95;
        parts.push(cuboid(&mut gltf, [1.0, low, 1.0], [15.0, low + 0.2, 15.0], GREEN));
        for at in [0.0, 15.8] {
            parts.push(cuboid(&mut gltf, [at, low, 0.0], [at + 0.2, high, 16.0], BLUE));
            parts.push(cuboid(&mut gltf, [0.0, low, at], [16.0, high, at + 0.2], BLUE));
        }
    }
    gltf.add("meshes", json!({"primitives": parts}));
    gltf.json["nodes"] = nodes;
    gltf
}

#[test]
fn a_tower_of_planks_keeps_its_outline_and_its_outer_colours_even_mirrored() {
    let nodes = json!([{"mesh": 0}, {"mesh": 0, "translation": [66, 0, 0], "scale": [-1, 1, 1]}]);
    let cooked = cook(&towers(nodes), 8000.0);
    for number in 1..=4 {
        let faces = faces(&cooked, tier(&cooked, number));
        assert!(faces.len() < 2 * 1212 / 20, "tier {number} has {}", faces.len());
        // Turned so that up is +Z, to look at the walls.
        let turn = |face: &Face| Face {
            corners: face.corners.map(|[x, y, z]| [x, z, -y]),
            ..face.clone()
        };
        let turned: Vec<_> = faces.iter().map(turn).collect();
        for x in [2.0, 14.0, 52.0, 64.0] {
            let (height, color) = seen_from_above(&faces, x, 8.0).unwrap();
            assert!((height - 40.0).abs() < 1.5, "tier {number} is {height} high");
            assert_color(color, RED);
            for y in [2.0, 20.0, 36.0] {
                let (depth, color) = seen_from_above(&turned, x, -y).unwrap();
                assert!((depth - 16.0).abs() < 1.5, "tier {number} is {depth} deep");
                assert_color(color, BLUE);
            }
        }
        assert!(seen_from_above(&turned, 33.0, -20.0).is_none());
    }
}

#[test]
fn paving_stays_whole_when_each_slab_is_too_small_to_see_and_a_lone_one_goes() {
    let mut gltf = Gltf::new();
    let slab = cuboid(&mut gltf, [0.0; 3], [16.0, 0.5, 16.0], RED);
    gltf.add("meshes", json!({"primitives": [slab]}));
    let places =
        (0..256).map(|at| [at % 16 * 16 - 128, 0, at / 16 * 16 - 128]).chain([[400, 0, 400]]);
    gltf.json["nodes"] = places.map(|place| json!({"mesh": 0, "translation": place})).collect();
    let cooked = cook(&gltf, 16_000.0);
    assert_eq!(top_tier(&cooked), 5);
    for number in 1..=5 {
        let faces = faces(&cooked, tier(&cooked, number));
        // The paving is in four blocks of every tier, which meet at zero.
        for at in [-100.0, -50.0, -0.5, 0.5, 50.0, 100.0] {
            for across in [-90.0, -40.0, 40.0, 90.0] {
                for (x, z) in [(at, across), (across, at)] {
                    let seen = seen_from_above(&faces, x, z);
                    assert_color(seen.unwrap_or_else(|| panic!("tier {number}: {x}, {z}")).1, RED);
                }
            }
        }
        assert_eq!(seen_from_above(&faces, 408.0, 409.0).is_some(), number < 4);
        assert!(number < 4 || faces.len() < 200, "{}", faces.len());
    }
}

#[test]
fn two_sided_ground_that_faces_down_is_seen_from_above_and_clear_glass_is_not() {
    for (material, is_seen) in [
        (json!({"doubleSided": true}), true),
        (
            json!({"doubleSided": true, "alphaMode": "BLEND", "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0.1]}}),
            false,
        ),
    ] {
        let mut gltf = terrain(json!([{"mesh": 0, "rotation": [1, 0, 0, 0]}]));
        gltf.json["meshes"][0]["primitives"][0]["material"] =
            gltf.add("materials", material).into();
        let cooked = cook(&gltf, 2000.0);
        let faces = faces(&cooked, tier(&cooked, 2));
        assert_eq!(seen_from_above(&faces, 300.0, -300.0).is_some(), is_seen);
    }
}

#[test]
fn extreme_and_degenerate_geometry_cooks() {
    for size in [1e-30, 1e-6, 1.0, 1e7, 1e30] {
        for scale in [[0.0; 3], [1.0, 0.0, 1.0], [1.0; 3], [f64::from(30.0 / size); 3]] {
            let mut gltf = Gltf::new();
            let parts = [
                cuboid(&mut gltf, [0.0; 3], [size; 3], RED),
                cuboid(&mut gltf, [size; 3], [size; 3], BLUE),
            ];
            gltf.add("meshes", json!({"primitives": parts}));
            let node = |x: f64| json!({"mesh": 0, "scale": scale, "translation": [x, 0, 0]});
            gltf.json["nodes"] = json!([node(0.0), node(1.0), node(1e12)]);
            assert_eq!(gltf.cook().summary.triangles(), 72);
        }
    }
}

#[test]
fn a_compressed_texture_gives_its_colour_and_one_that_cannot_be_decoded_a_warning() {
    let cooker = Cooker::new().horizon(1000.0).texture_compression(TextureCompression::Bc1);
    let project = Project::with(cooker);
    project.write("model/red.png", png(8, &[[255, 0, 0, 255]; 64]));
    project.write("model/any.ktx2", include_bytes!("../gltf/data/etc1s.ktx2"));
    for (file, color, warnings) in [("red.png", [1.0, 0.0, 0.0], 0), ("any.ktx2", [0.25; 3], 1)] {
        let mut gltf = Gltf::textured(&[file]);
        let mut primitive = ground(&mut gltf, 30.0, 1, |_, _| 0.0);
        primitive["material"] = 0.into();
        gltf.json["meshes"][0]["primitives"][0] = primitive;
        // The second cook is from the cache.
        for cooked in [(); 2].map(|()| project.cook(&gltf).unwrap()) {
            assert_color(faces(&cooked, tier(&cooked, 1))[0].color, color);
            let lines = cooked.summary.warnings();
            assert_eq!(lines.iter().filter(|line| line.contains("grey")).count(), warnings);
        }
    }
}
