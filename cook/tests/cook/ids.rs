use std::collections::BTreeMap;

use farfield_cook::{Cooker, TextureCompression};
use farfield_world::ActorId;
use serde_json::{Value, json};

use crate::support::*;

/// Each actor's id, by its place along X in whole metres and its name.
fn by_place(cooked: &Cooked) -> BTreeMap<(i64, String), ActorId> {
    let x = |actor: &Actor| {
        actor.bounds.map_or(actor.world.translation(), |bounds| bounds.max())[0].round() as i64
    };
    let ids: BTreeMap<_, _> =
        cooked.actors.iter().map(|actor| ((x(actor), actor.name.clone()), actor.id)).collect();
    assert_eq!(ids.len(), cooked.actors.len());
    ids
}

/// Deletes each of ten things in turn, reverses the rest and changes the cell size.
fn assert_the_others_keep_their_ids(scene: impl Fn(&[f32]) -> Gltf) {
    let places: Vec<f32> = (1..=10u8).map(|at| f32::from(at) * 90.0).collect();
    let before = by_place(&scene(&places).cook());
    for gone in [0, 4, 9] {
        let rest: Vec<f32> = places.iter().rev().copied().filter(|x| *x != places[gone]).collect();
        let after =
            by_place(&Project::with(Cooker::new().cell_size(37.0)).cook(&scene(&rest)).unwrap());
        assert_eq!(after.len(), before.len() / 10 * 9);
        assert!(after.iter().all(|(key, id)| before[key] == *id), "{before:?} became {after:?}");
    }
}

#[test]
fn deleting_one_of_ten_namesakes_and_changing_the_cell_size_keeps_the_other_ids() {
    assert_the_others_keep_their_ids(|places| {
        let mut gltf = Gltf::of(json!([]));
        let mut children = Vec::new();
        for x in places {
            let lid = gltf.add("nodes", json!({"name": "lid", "mesh": 0}));
            children.push(gltf.add(
                "nodes",
                json!({"name": "crate", "mesh": 0, "translation": [x, 0, 0], "children": [lid]}),
            ));
        }
        gltf.add("nodes", json!({"name": "root", "children": children}));
        gltf
    });
}

#[test]
fn unnamed_nodes_and_instances_keep_their_ids_likewise() {
    assert_the_others_keep_their_ids(|places| {
        Gltf::of(places.iter().map(|x| json!({"mesh": 0, "translation": [x, 0, 0]})).collect())
    });
    assert_the_others_keep_their_ids(|places| {
        let mut gltf = Gltf::of(json!([{"name": "tree", "mesh": 0}]));
        let at =
            gltf.floats("VEC3", &places.iter().flat_map(|x| [*x, 0.0, 0.0]).collect::<Vec<_>>());
        gltf.json["nodes"][0]["extensions"] =
            json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": at}}});
        gltf
    });
}

#[test]
fn namesakes_with_their_places_baked_into_their_meshes_keep_their_ids_likewise() {
    assert_the_others_keep_their_ids(|places| {
        let mut gltf = Gltf::new();
        for x in places {
            let mesh = gltf.mesh(&TRIANGLE.map(|value| value + x));
            gltf.add("nodes", json!({"name": "rock", "mesh": mesh}));
        }
        gltf
    });
}

fn at(name: Option<&str>, x: f64) -> Value {
    json!({"name": name, "mesh": 0, "translation": [x, 0, 0]})
}

#[test]
fn a_unique_name_or_an_explicit_id_is_all_that_counts() {
    let cooked = Gltf::of(json!([
        {"name": "house", "mesh": 0, "children": [1, 2], "translation": [4, 5, 6]},
        {"name": "door", "mesh": 0},
        {"name": "safe", "children": [3], "extras": {"id": "vault"}},
        {"name": "dial"},
        {"name": "numbered", "extras": {"id": 7}},
        {"children": [0, 4]},
    ]))
    .cook();
    assert_eq!(cooked.actor("door").id, ActorId::from_name("house").child("door"));
    assert_eq!(cooked.actor("dial").id, ActorId::from_key("vault").child("dial"));
    assert_eq!(cooked.actor("numbered").id, ActorId::from_key("7"));
}

#[test]
fn namesakes_survive_an_exporters_noise_and_edits_to_their_mesh_and_properties() {
    let before = Gltf::of(json!([at(Some("a"), 0.1), at(Some("a"), 12.0625)]));
    let mut after = Gltf::of(json!([at(Some("a"), 0.100_000_001_5), at(Some("a"), 12.062_499)]));
    after.json["nodes"][0]["mesh"] = after.mesh(&TRIANGLE.map(|value| value * 2.0)).into();
    after.json["nodes"][1]["extras"] = json!({"gold": 5});
    assert_eq!(before.cook().ids(), after.cook().ids());
}

#[test]
fn exact_twins_get_distinct_ids_that_other_deletions_leave_alone() {
    let twins = [at(Some("a"), 1.0), at(Some("a"), 1.0), at(Some("a"), 1.0), at(Some("a"), 2.0)];
    let all = Gltf::of(json!(twins)).cook().ids();
    assert_eq!(all.len(), 4);
    assert!(Gltf::of(json!(twins[..3])).cook().ids().is_subset(&all));
    assert!(Gltf::of(json!(twins[1..])).cook().ids().is_subset(&all));
}

#[test]
fn the_last_namesake_never_takes_the_id_of_a_deleted_one() {
    let pair = |name| Gltf::of(json!([at(name, 1.0), at(name, 5.0)])).cook();
    let last = |name| Gltf::of(json!([at(name, 5.0)])).cook();
    assert!(last(Some("crate")).ids().is_disjoint(&pair(Some("crate")).ids()));
    assert_eq!(last(None).actors[0].id, by_place(&pair(None))[&(6, String::new())]);
}

#[test]
fn editing_one_of_two_stacked_groups_keeps_the_ids_below_them() {
    let scene = |first: &[u32]| {
        let groups = [
            json!({"name": "Group", "children": first}),
            json!({"name": "Group", "children": [2]}),
        ];
        Gltf::of(json!([
            at(Some("a"), 0.0),
            at(Some("b"), 900.0),
            at(Some("c"), 0.0),
            groups[0],
            groups[1]
        ]))
        .cook()
    };
    assert_eq!(scene(&[0, 1]).actor("a").id, scene(&[0]).actor("a").id);
}

#[test]
fn a_repeated_explicit_id_names_both_nodes() {
    let gltf = Gltf::of(
        json!([{"name": "left", "extras": {"id": "door"}}, {"name": "right", "extras": {"id": "door"}}]),
    );
    refused(Project::new().cook(&gltf), &["scene.gltf", "`door`", "left", "right"]);
}

/// Saves made with any earlier release hold these.
#[test]
fn fingerprinted_ids_never_change() {
    let mut nodes = [at(Some("a"), 1.0), at(Some("a"), 2.0), at(Some("a"), 2.0), at(None, 3.0)];
    nodes[1]["extras"] = json!({"gold": 5, "loot": ["axe", true]});
    let ids: Vec<String> =
        Gltf::of(json!(nodes)).cook().ids().iter().map(ActorId::to_string).collect();
    assert_eq!(
        ids,
        ["5b3fce764824f84c", "624d058f40fb4e9d", "a9703edc345f7344", "e79814c7c9a9286c"]
    );
}

#[test]
fn the_form_of_an_accent_changes_no_id() {
    let ids = |name| Gltf::of(json!([at(Some(name), 0.0)])).cook().ids();
    assert_eq!(ids("caf\u{e9}"), ids("cafe\u{301}"));
}

#[test]
fn stacked_namesakes_keep_their_ids_whatever_their_packages_are_called() {
    let mut gltf = Gltf::textured(&["moss.png", "bark.png"]);
    gltf.json["nodes"] = json!([{"mesh": 0}, {"mesh": 1}]);
    gltf.json["materials"][1]["name"] = "bark".into();
    let moss = gltf.view(&png(64, &[[9, 99, 9, 255]; 64 * 64]));
    gltf.json["images"][0] = json!({"bufferView": moss});
    let ids = |name, compression| {
        let project = Project::with(Cooker::new().texture_compression(compression));
        project.write("bark.png", png(1, &[[99, 50, 9, 255]]));
        project.cook_file(&project.write(name, gltf.glb())).unwrap().ids()
    };
    let first = ids("wood.glb", TextureCompression::None);
    assert_eq!(first.len(), 2);
    assert_eq!(ids("wood.glb", TextureCompression::Bc1), first);
    assert_eq!(ids("wood, final.glb", TextureCompression::None), first);
}

#[test]
fn an_explicit_id_is_the_same_however_its_accents_are_stored() {
    let cooked = Gltf::of(json!([{"name": "inn", "extras": {"id": "cafe\u{301}"}}])).cook();
    assert_eq!(cooked.actor("inn").id, ActorId::from_key("caf\u{e9}"));
}
