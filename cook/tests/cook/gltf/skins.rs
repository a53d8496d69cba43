use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use farfield_content::*;
use farfield_cook::Cooker;
use farfield_loader::Kind;
use farfield_streaming::Viewer;
use farfield_world::{Area, Change, Transform, Value, World};
use serde_json::json;

use super::*;
use crate::samples::data;

/// A triangle that is bound to `hip` at the origin and `knee` a metre above. Now the hip stands at
/// x = 1000, and the knee has slid 2 m along z. The skinned node's own place means nothing.
fn leg() -> Gltf {
    let mut gltf = Gltf::of(json!([
        {"name": "skin", "mesh": 0, "skin": 0, "translation": [-500, 7, 0], "scale": [9, 9, 9]},
        {"name": "hip", "children": [2], "translation": [1000, 0, 0]},
        {"name": "knee", "translation": [0, 1, 2]},
    ]));
    let joints = gltf.accessor("VEC4", 5121, 3, &[0, 255, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0]);
    let weights = [[1.0, 0.0, 0.0, 0.0], [2.0, 2.0, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0]];
    let weights = gltf.floats("VEC4", weights.as_flattened());
    let attributes = &mut gltf.json["meshes"][0]["primitives"][0]["attributes"];
    (attributes["JOINTS_0"], attributes["WEIGHTS_0"]) = (joints.into(), weights.into());
    let inverse = |y: f64| Transform::from_translation([0.0, -y, 0.0]).to_matrix_f32([0.0; 3]);
    let matrices =
        gltf.accessor("MAT4", 5126, 2, &float_bytes(&[inverse(0.0), inverse(1.0)].concat()));
    gltf.add("skins", json!({"name": "leg", "joints": [1, 2], "inverseBindMatrices": matrices}));
    gltf
}

const POSED: [[f64; 3]; 3] = [[1000.0, 0.0, 0.0], [1001.0, 0.0, 1.0], [1000.0, 1.0, 3.0]];

pub fn top<'a>(cooked: &'a Cooked, actor: &'a Actor) -> &'a Actor {
    if actor.properties.contains_key(RIG_PROPERTY) {
        return actor;
    }
    top(cooked, cooked.actors.iter().find(|it| Some(it.id) == actor.parent).unwrap())
}

/// The targets of an actor's rig, found as an engine finds them.
pub fn targets<'a>(cooked: &'a Cooked, actor: &Actor) -> BTreeMap<u32, &'a Actor> {
    let own = top(cooked, actor);
    let target = |it: &'a Actor| match it.properties.get(RIG_TARGET_PROPERTY)? {
        Value::Int(target) => (top(cooked, it).id == own.id).then_some((*target as u32, it)),
        other => panic!("{other:?} is no target"),
    };
    let targets: BTreeMap<_, _> = cooked.actors.iter().filter_map(target).collect();
    assert_eq!(own.properties[RIG_PROPERTY], Value::Int(targets.len() as i64));
    assert!(targets.values().all(|it| it.level == own.level));
    targets
}

/// Each vertex of an actor's first mesh in the world, skinned as a GPU would.
fn skinned(cooked: &Cooked, actor: &Actor) -> Vec<[f64; 3]> {
    let skin = cooked.archive.read(&assets(cooked, actor.id, SKIN_KIND)[0]).unwrap();
    let targets = targets(cooked, actor);
    let matrix = |joint: Joint| {
        let all = joint.inverse_bind().map(f64::from);
        let columns = [0, 4, 8, 12].map(|at| [all[at], all[at + 1], all[at + 2]]);
        targets[&joint.target()].world * Transform::from_cols(columns)
    };
    let matrices = Vec::from_iter(Skin::parse(&skin).unwrap().joints().map(matrix));
    let payload = meshes(cooked, actor).remove(0);
    let mesh = Mesh::parse(&payload).unwrap();
    let skin_one = |(vertex, point): (u32, [f32; 3])| {
        let [joints, weights] = [Semantic::Joints(0), Semantic::Weights(0)]
            .map(|semantic| mesh.attribute(semantic).unwrap().get(vertex).unwrap());
        let moved = joints.map(|it| matrices[it as usize].transform_point(point.map(f64::from)));
        [0, 1, 2].map(|axis| (0..4).map(|at| moved[at][axis] * f64::from(weights[at])).sum())
    };
    (0..).zip(mesh.positions()).map(skin_one).collect()
}

#[track_caller]
fn assert_posed(cooked: &Cooked, actor: &Actor, place: Transform) {
    for (found, expected) in skinned(cooked, actor).into_iter().zip(POSED) {
        assert_near(found, place.transform_point(expected), 1e-3);
    }
}

#[test]
fn a_skin_finds_its_joints_and_its_bounds_are_those_of_the_pose() {
    let cooked = Project::with(Cooker::new().strict(true)).cook(&leg()).unwrap();
    let skin = cooked.actor("skin");
    assert_posed(&cooked, skin, Transform::IDENTITY);
    assert_box(skin.bounds, [1000.0, 0.0, 0.0], [1001.0, 1.0, 3.0]);
    assert_eq!(cooked.packages(SKIN_KIND), ["skins/scene/leg"]);
    assert_eq!(skin.world, Transform::from_translation([1000.0, 0.0, 0.0]), "drawn with no skin");
}

#[test]
fn a_primitive_with_no_joints_stays_where_its_skinned_node_is() {
    let mut gltf = leg();
    let primitives = gltf.json["meshes"][0]["primitives"].as_array_mut().unwrap();
    primitives.push(json!({"attributes": {"POSITION": 0}}));
    let cooked = gltf.cook();
    let skin = cooked.actor("skin");
    assert_near(skin.world.transform_point([1.0, 0.0, 0.0]), [-491.0, 7.0, 0.0], 1e-3);
    assert_posed(&cooked, skin, Transform::IDENTITY);
}

#[test]
fn the_added_top_changes_no_id() {
    let mut unskinned = leg();
    unskinned.json["nodes"][0]["skin"].take();
    assert_eq!(leg().cook().ids().difference(&unskinned.cook().ids()).count(), 1);
    assert!(leg().cook().ids().is_superset(&unskinned.cook().ids()));
}

#[test]
fn an_armature_is_the_top_unless_it_holds_more() {
    let mut gltf = leg();
    gltf.add("nodes", json!({"name": "armature", "children": [0, 1]}));
    let cooked = gltf.cook();
    assert_eq!((&*top(&cooked, cooked.actor("knee")).name, cooked.actors.len()), ("armature", 4));

    let tower = gltf.add("nodes", json!({"name": "tower", "mesh": 0, "translation": [400, 0, 0]}));
    gltf.json["nodes"][3]["children"] = json!([0, tower, 1]);
    let cooked = gltf.cook();
    assert_posed(&cooked, cooked.actor("skin"), Transform::IDENTITY);
    assert_ne!(cooked.actor("tower").level, cooked.actor("skin").level);
}

#[test]
fn what_the_skinned_mesh_says_of_streaming_applies_to_its_rig() {
    let mut gltf = leg();
    gltf.json["nodes"][0]["extras"] = json!({"mobile": true, "always_loaded": true});
    gltf.json["nodes"][2]["extras"] = json!({"range": 20});
    let cooked = gltf.cook();
    let own = top(&cooked, cooked.actor("skin"));
    assert_eq!((&own.flags[..], &*own.level), (&["mobile"][..], "persistent"));
    assert_near(own.world.translation(), [1000.0, 0.0, 0.0], 0.0);
    assert_posed(&cooked, cooked.actor("skin"), Transform::IDENTITY);
}

#[test]
fn a_scene_that_is_placed_twice_shares_its_skin_and_keeps_its_skeletons_apart() {
    let project = Project::new();
    project.write("leg.glb", leg().glb());
    let world = "[[maps]]\nname = 'm'\n\
        [[maps.levels]]\nname = 'a'\nfile = 'leg.glb'\n\
        [[maps.levels]]\nname = 'b'\nfile = 'leg.glb'\ntranslation = [0, 0, 5000]\nscale = 2\n";
    let cooked = project.cook_file(&project.write("world.toml", world)).unwrap();
    assert_eq!(cooked.packages(SKIN_KIND).len(), 1);
    let moved = Transform::from_trs([0.0, 0.0, 5000.0], [0.0, 0.0, 0.0, 1.0], [2.0; 3]);
    for (level, place) in [("a", Transform::IDENTITY), ("b", moved)] {
        let actor = cooked.actors.iter().find(|it| it.name == "skin" && it.level == level);
        assert_posed(&cooked, actor.unwrap(), place);
    }
}

#[test]
fn a_faulty_skin_is_refused() {
    type Spoil = fn(&mut Gltf);
    let faults: [(Spoil, &[&str]); 6] = [
        (|it| it.json["nodes"][0]["skin"] = 5.into(), &["node 0", "no skin 5"]),
        (|it| it.json["skins"][0]["joints"][1] = 9.into(), &["skin 0 \"leg\"", "no node 9"]),
        (|it| it.json["skins"][0]["joints"] = json!([1]), &["node 0", "joint 1", "has 1"]),
        (|it| it.json["accessors"][3]["count"] = 1.into(), &["skin 0", "fewer inverse bind"]),
        (|it| it.bin[96..100].fill(255), &["skin 0", "joint 0 is not finite"]),
        (|it| it.bin[48..52].fill(255), &["mesh 0", "weight of NaN"]),
    ];
    for (spoil, words) in faults {
        let mut gltf = leg();
        spoil(&mut gltf);
        refused(Project::new().cook(&gltf), words);
    }
}

#[test]
fn an_engine_that_leaves_the_kinds_out_reads_none_of_them() {
    let (project, mut gltf) = (Project::new(), leg());
    gltf.json["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": 0}]);
    super::animation::animate(&mut gltf, "kick", &[(2, "scale")], &[0.0], &[2.0; 3]);
    let cooked = project.cook(&gltf).unwrap();
    let uploads = |kinds: &[Kind]| {
        let builder = World::builder().only_kinds(kinds.iter().copied());
        let mut world = builder.open(project.path("out.pack")).unwrap();
        world.add_viewer(Viewer::at([1000.0, 0.0, 0.0])).unwrap();
        let (mut flush, mut seen) =
            (world.flush(Area::All, Duration::from_secs(60)), BTreeSet::new());
        while let Some(change) = flush.next() {
            if let Change::Upload(upload) = change {
                seen.insert(upload.asset().kind());
            }
        }
        flush.finish().map(|()| seen)
    };
    let all = [MODEL_KIND, MESH_KIND, SKIN_KIND, MORPH_KIND, CLIP_KIND];
    assert_eq!(uploads(&all).unwrap(), all.into());

    // With their bytes spoiled, any read of them would fail.
    let mut spoiled = cooked.bytes.clone();
    for magic in [b"FFSK", b"FFMR", b"FFCL"] {
        let at = spoiled.windows(4).position(|bytes| bytes == magic).unwrap();
        spoiled[at] = 0;
    }
    project.write("out.pack", spoiled);
    assert!(uploads(&all).is_err());
    assert_eq!(uploads(&all[..2]).unwrap(), [MODEL_KIND, MESH_KIND].into());
}

#[test]
#[ignore = "needs FARFIELD_DATA and gltfpack"]
fn the_fox_stands_in_its_bounds_with_or_without_its_skin_even_when_quantised() {
    let (project, fox) =
        (Project::with(Cooker::new().strict(true)), data().join("gltf/Fox-Binary/Fox.glb"));
    convert("gltfpack", &fox, &project.path("packed.glb"), "-cc");
    for file in [fox, project.path("packed.glb")] {
        let cooked = project.cook_file(&file).unwrap();
        let actor = cooked.actors.iter().find(|it| it.bounds.is_some()).unwrap();
        let payload = meshes(&cooked, actor).remove(0);
        let bounds = actor.bounds.unwrap();
        for (skinned, still) in
            skinned(&cooked, actor).into_iter().zip(Mesh::parse(&payload).unwrap().positions())
        {
            assert_near(skinned, actor.world.transform_point(still.map(f64::from)), 0.05);
            assert!(bounds.distance_to(skinned) < 0.01);
        }
        let (targets, mut names) = (targets(&cooked, actor), Vec::new());
        for name in assets(&cooked, top(&cooked, actor).id, CLIP_KIND) {
            let payload = cooked.archive.read(&name).unwrap();
            let clip = Clip::parse(&payload).unwrap();
            assert!(clip.channels().all(|channel| targets.contains_key(&channel.target())));
            names.push(clip.name().to_owned());
        }
        assert_eq!(names, ["Survey", "Walk", "Run"]);
    }
}
