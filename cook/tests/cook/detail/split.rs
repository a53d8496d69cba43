use std::collections::BTreeSet;

use farfield_cook::Cooker;
use farfield_world::ActorId;
use serde_json::json;

use super::*;

fn cook(cooker: Cooker, gltf: &Gltf) -> Cooked {
    Project::with(cooker.proxies(false)).cook(gltf).unwrap()
}

fn pieces(cooked: &Cooked) -> Vec<&Actor> {
    cooked.actors.iter().filter(|actor| actor.model.is_some()).collect()
}

/// Cooks it cut, having checked that it draws just what it does whole.
#[track_caller]
fn cut(gltf: &Gltf) -> Cooked {
    let [whole, cut] = [false, true].map(|split| cook(Cooker::new().split_meshes(split), gltf));
    let [before, after] = [&whole, &cut].map(|cooked| {
        let mut faces = faces(cooked, &cooked.actors);
        let key = |face: &Face| (face.vertices.clone(), (face.corners[0][0] / 1e4).round() as i64);
        faces.sort_by_cached_key(key);
        faces
    });
    assert_eq!(before.len(), after.len());
    for (before, after) in before.iter().zip(&after) {
        assert_eq!((&before.vertices, &before.material), (&after.vertices, &after.material));
        let pairs = before.corners.as_flattened().iter().zip(after.corners.as_flattened());
        assert!(pairs.into_iter().all(|(a, b)| (a - b).abs() < 1e-3), "{before:?} {after:?}");
    }
    let bounds = whole.summary.bounds().unwrap();
    assert_eq!(cut.summary.triangles(), whole.summary.triangles());
    assert_box(cut.summary.bounds(), bounds.min(), bounds.max());
    cut
}

#[test]
fn a_terrain_gets_a_piece_in_each_cell_with_every_attribute_and_material() {
    let mut gltf = terrain(json!([{"name": "land", "mesh": 0}]));
    let mut lake = ground(&mut gltf, 200.0, 10, |_, _| 1.0);
    let colors: Vec<u8> = (0..121 * 4).map(|at| at as u8).collect();
    let colors = gltf.accessor("VEC4", 5121, 121, &colors);
    gltf.json["accessors"][colors]["normalized"] = true.into();
    lake["attributes"]["COLOR_0"] = colors.into();
    lake["attributes"]["NORMAL"] = gltf.floats("VEC3", &[0.0, 1.0, 0.0].repeat(121)).into();
    lake["material"] = gltf.add("materials", json!({"name": "water", "doubleSided": true})).into();
    gltf.json["meshes"][0]["primitives"].as_array_mut().unwrap().push(lake);

    let cooked = cut(&gltf);
    let levels: Vec<_> = pieces(&cooked).iter().map(|piece| piece.level.clone()).collect();
    let cells = (0..25).map(|at| format!("c{}_{}", at % 5, at / 5));
    assert_eq!((levels.len(), BTreeSet::from_iter(levels)), (25, cells.collect()));
}

#[test]
fn pieces_follow_the_worlds_grid_however_the_node_is_turned_scaled_or_mirrored() {
    let (sin, cos) = 0.3_f64.sin_cos();
    let cooked = cut(&terrain(json!([
        {"translation": [-70, 5, 31], "rotation": [0, sin, 0, cos], "children": [1]},
        {"name": "land", "mesh": 0, "scale": [-1.5, 2, 0.75]},
    ])));
    let pieces = pieces(&cooked);
    assert!(pieces.len() > 30, "{}", pieces.len());
    for piece in pieces {
        let (x, z) = piece.level[1..].split_once('_').unwrap();
        let bounds = piece.bounds.unwrap();
        for (axis, cell) in [(0, x), (2, z)] {
            let start = cell.parse::<f64>().unwrap() * 128.0;
            assert!(bounds.min()[axis] > start - 16.0 && bounds.max()[axis] < start + 144.0);
        }
        let corners = faces(&cooked, [piece]).into_iter().flat_map(|face| face.corners);
        let exact = corners.map(farfield_streaming::Aabb::point).reduce(|a, b| a.union(b)).unwrap();
        assert_box(piece.bounds, exact.min(), exact.max());
    }
}

#[test]
fn a_giant_that_is_placed_many_times_is_stored_once() {
    let copies = (0..4).map(|copy| {
        let (sin, cos) = f64::from(copy).sin_cos();
        json!({"name": copy.to_string(), "mesh": 0, "translation": [copy * 10_000, 0, 0], "rotation": [0, sin, 0, cos]})
    });
    let cooked = cut(&terrain(copies.collect()));
    assert_eq!(pieces(&cooked).len(), 100);
    assert_eq!(cooked.packages(farfield_content::MESH_KIND).len(), 25);
    assert!(pieces(&cooked).iter().all(|piece| !piece.level.contains('t')));
}

#[test]
fn the_node_keeps_its_id_and_properties_and_pieces_keep_theirs_through_edits() {
    let extras = json!({"id": "land", "biome": "moor"});
    let before =
        cook(Cooker::new(), &terrain(json!([{"name": "land", "mesh": 0, "extras": extras}])));
    let node = before.actors.iter().find(|actor| actor.id == ActorId::from_key("land")).unwrap();
    assert_eq!((&node.model, &node.properties["biome"]), (&None, &"moor".into()));

    let mut edited = Gltf::new();
    let primitive = ground(&mut edited, 768.0, 64, |x, z| hills(z, x));
    edited.add("meshes", json!({"primitives": [primitive]}));
    edited.add("nodes", json!({"name": "renamed", "mesh": 0, "extras": extras}));
    let after = cook(Cooker::new(), &edited);
    for piece in pieces(&before) {
        assert!(after.actors.iter().any(|it| (it.id, &it.level) == (piece.id, &piece.level)));
    }

    // A save about one piece must not be applied to other ground.
    let finer = cook(Cooker::new().cell_size(64.0), &edited);
    assert_eq!(after.ids().intersection(&finer.ids()).collect::<Vec<_>>(), [&node.id]);
}

#[test]
fn what_moves_or_is_asked_to_stay_whole_is_not_cut() {
    for key in ["mobile", "keep_together", "always_loaded"] {
        for nodes in [
            json!([{"name": "ship", "mesh": 0, "extras": {key: true}}]),
            json!([{"name": "fleet", "children": [1], "extras": {key: true}}, {"name": "ship", "mesh": 0}]),
        ] {
            assert_eq!(pieces(&cook(Cooker::new(), &terrain(nodes))).len(), 1, "{key}");
        }
    }
}

#[test]
fn a_mesh_of_few_or_of_huge_triangles_is_not_cut_to_crumbs() {
    for (quads, expected) in [(8, 1), (32, 64)] {
        let mut gltf = Gltf::new();
        let primitive = ground(&mut gltf, 4096.0, quads, |_, _| 0.0);
        gltf.place(primitive);
        assert_eq!(pieces(&cut(&gltf)).len(), expected);
    }
}

#[test]
fn lines_are_dealt_out_like_triangles() {
    let mut gltf = Gltf::new();
    let wire: Vec<f32> = (0..=640).flat_map(|x| [x as f32, 9.0, 1.0]).collect();
    let position = gltf.floats("VEC3", &wire);
    gltf.place(json!({"attributes": {"POSITION": position}, "mode": 3}));
    let cooked = cook(Cooker::new(), &gltf);
    let meshes = cooked.packages(farfield_content::MESH_KIND);
    let count =
        |name: &String| Mesh::parse(&cooked.archive.read(name).unwrap()).unwrap().element_count();
    assert_eq!(meshes.iter().map(count).collect::<Vec<_>>(), [256; 5]);
    assert_eq!(cooked.summary.triangles(), 0);
}
