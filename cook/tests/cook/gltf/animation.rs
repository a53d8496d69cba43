use farfield_content::*;
use farfield_world::Value;
use serde_json::json;

use super::skins::{targets, top};
use super::*;

/// Adds an animation that gives each of the nodes' paths the same keys.
pub fn animate(
    gltf: &mut Gltf,
    name: &str,
    paths: &[(usize, &str)],
    times: &[f32],
    values: &[f32],
) {
    let input = gltf.accessor("SCALAR", 5126, times.len(), &float_bytes(times));
    let output = match paths[0].1 {
        "weights" => gltf.accessor("SCALAR", 5126, values.len(), &float_bytes(values)),
        "rotation" => gltf.floats("VEC4", values),
        _ => gltf.floats("VEC3", values),
    };
    let channels = paths
        .iter()
        .map(|(node, path)| json!({"sampler": 0, "target": {"node": node, "path": path}}));
    let samplers = json!([{"input": input, "output": output}]);
    gltf.add(
        "animations",
        json!({"name": name, "channels": Vec::from_iter(channels), "samplers": samplers}),
    );
}

/// The times and values of the first clip's channel for an actor.
fn keys(cooked: &Cooked, actor: &str) -> (Vec<f32>, Vec<f32>) {
    let actor = cooked.actor(actor);
    let payload =
        cooked.archive.read(&assets(cooked, top(cooked, actor).id, CLIP_KIND)[0]).unwrap();
    let targets = targets(cooked, actor);
    let mut channels = Clip::parse(&payload).unwrap().channels();
    let channel = channels.find(|it| targets[&it.target()].id == actor.id).unwrap();
    (channel.times().collect(), channel.values().collect())
}

#[test]
fn a_clip_moves_a_node_as_the_file_does_once_it_is_cut_loose_from_its_group() {
    let mut gltf = Gltf::of(json!([
        {"name": "town", "children": [1, 2], "translation": [0, 0, 9000], "rotation": [0, 1, 0, 0]},
        {"name": "lift", "mesh": 0, "children": [3], "translation": [3000, 0, 0]},
        {"name": "house", "mesh": 0},
        {"name": "cable", "mesh": 0, "translation": [0, 400, 0], "extras": {"mobile": true}},
    ]));
    animate(
        &mut gltf,
        "up",
        &[(1, "translation")],
        &[0.0, 2.0],
        &[3000.0, 0.0, 0.0, 3001.0, 50.0, 0.0],
    );
    let cooked = gltf.cook();
    let (lift, (times, values)) = (cooked.actor("lift"), keys(&cooked, "lift"));
    let parent = top(&cooked, lift);
    assert_eq!((times, lift.parent, parent.parent), (vec![0.0, 2.0], Some(parent.id), None));
    let end = parent.world.transform_point([3, 4, 5].map(|at| values[at].into()));
    assert_near(end, [-3001.0, 50.0, 9000.0], 1e-3);
    assert_near(lift.world.translation(), [-3000.0, 0.0, 9000.0], 1e-3);
    assert_eq!(cooked.actor("cable").parent, Some(lift.id));
    assert_ne!(cooked.actor("house").level, lift.level);
}

fn mills(apart: f64, scale: f64) -> Cooked {
    let mut gltf = Gltf::of(json!([
        {"name": "east", "children": [2], "mesh": 0}, {"name": "west", "children": [3], "mesh": 0, "translation": [apart, 0, 0]},
        {"name": "sails", "mesh": 0}, {"name": "sails", "mesh": 0},
    ]));
    let turn = [0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 1.0, 0.0];
    animate(&mut gltf, "turn", &[(2, "rotation"), (3, "rotation")], &[0.0, 1.0], &turn);
    Project::with(farfield_cook::Cooker::new().scale(scale)).cook(&gltf).unwrap()
}

#[test]
fn one_animation_is_one_rig_for_an_object_and_is_cut_for_things_far_apart() {
    let tops = |cooked: &Cooked| {
        let tops = cooked.actors.iter().filter(|it| it.properties.contains_key(RIG_PROPERTY));
        Vec::from_iter(tops.map(|it| (it.level.clone(), assets(cooked, it.id, CLIP_KIND))))
    };
    assert_eq!(tops(&mills(3.0, 1.0)).len(), 1);
    assert_eq!(tops(&mills(300.0, 0.01)).len(), 1);
    let far = tops(&mills(3000.0, 1.0));
    assert!(far.len() == 2 && far[0].0 != far[1].0);
    assert!(
        far.iter().all(|(_, clips)| *clips == ["clips/scene/turn"]),
        "alike, they share: {far:?}"
    );
}

#[test]
fn a_clip_gives_the_rotation_or_scale_that_a_matrix_cannot_tell() {
    use Animated::{Rotation, Scale};
    let turn = [0.0, 1.0, 0.0, 0.0];
    let channels = |scale: [f32; 3], path, values: &[f32]| {
        let mut gltf = Gltf::of(json!([{"mesh": 0, "scale": scale, "rotation": turn}]));
        animate(&mut gltf, "play", &[(0, path)], &[1.0], values);
        let payload = gltf.cook().archive.read("clips/scene/play").unwrap();
        let channels = Clip::parse(&payload).unwrap().channels();
        Vec::from_iter(channels.map(|it| (it.animated(), Vec::from_iter(it.values()))))
    };
    let (turned, mirror) = ((Rotation, turn.to_vec()), [1.0, -1.0, 1.0]);
    assert_eq!(channels(mirror, "rotation", &turn), [turned.clone(), (Scale, mirror.to_vec())]);
    assert_eq!(channels([0.0; 3], "scale", &[2.0; 3]), [(Scale, vec![2.0; 3]), turned.clone()]);
    assert_eq!(channels([3.0; 3], "rotation", &turn), [turned]);
}

#[test]
fn namesakes_are_different_targets() {
    let mut gltf = Gltf::of(json!([{"name": "arm", "mesh": 0}, {"name": "arm", "mesh": 0}]));
    animate(&mut gltf, "grow", &[(0, "scale"), (1, "scale")], &[0.0], &[2.0; 3]);
    let cooked = gltf.cook();
    assert_eq!(targets(&cooked, &cooked.actors[0]).len(), 2);
}

#[test]
fn instances_stay_with_their_animated_node_and_each_has_morph_weights() {
    let mut gltf = face();
    let places = gltf.floats("VEC3", &[0.0, 0.0, 0.0, 900.0, 0.0, 0.0]);
    gltf.json["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places}}});
    animate(&mut gltf, "grow", &[(0, "scale")], &[0.0], &[2.0; 3]);
    let cooked = gltf.cook();
    let instances =
        Vec::from_iter(cooked.actors.iter().filter(|it| it.model.is_some() && it.name == "0"));
    assert_eq!(instances.len(), 2);
    for instance in instances {
        assert!(targets(&cooked, instance).values().map(|it| it.id).eq(instance.parent));
        assert!(instance.properties.contains_key(MORPH_WEIGHTS_PROPERTY));
    }
}

#[test]
fn an_animated_sun_is_still_always_loaded() {
    let mut gltf = Gltf::of(json!([
        {"name": "sun", "extensions": {"KHR_lights_punctual": {"light": 0}}},
        {"name": "vane", "mesh": 0},
    ]));
    gltf.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [{"type": "directional"}]}});
    animate(&mut gltf, "day", &[(0, "rotation"), (1, "rotation")], &[0.0], &[0.0, 0.0, 0.0, 1.0]);
    let cooked = gltf.cook();
    assert_eq!(cooked.actor("sun").level, "persistent");
    assert_ne!(cooked.actor("vane").level, "persistent");
}

#[test]
fn a_spline_keeps_its_tangents() {
    let mut gltf = Gltf::of(json!([{"name": "it", "mesh": 0, "translation": [10, 0, 0]}]));
    animate(
        &mut gltf,
        "",
        &[(0, "translation")],
        &[0.0],
        &[1.0, 2.0, 3.0, 14.0, 5.0, 6.0, 7.0, 8.0, 9.0],
    );
    gltf.json["animations"][0]["samplers"][0]["interpolation"] = "CUBICSPLINE".into();
    assert_eq!(keys(&gltf.cook(), "it").1, [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0]);
}

#[test]
fn times_are_made_to_rise_from_zero_and_rotations_to_be_unit() {
    let mut gltf = Gltf::of(json!([{"name": "it", "mesh": 0}]));
    animate(&mut gltf, "", &[(0, "rotation")], &[-1.0, 1.0, 1.0], &[0.0, 3.0, 0.0, 4.0].repeat(3));
    let cooked = gltf.cook();
    assert_eq!(
        keys(&cooked, "it"),
        (vec![0.0, 2.0, 2f32.next_up()], [0.0, 0.6, 0.0, 0.8].repeat(3))
    );
    assert!(cooked.summary.warnings()[0].contains("before 0 seconds"));
}

/// A triangle of vertices 1 to 3, with a target that lifts them by their own number.
fn face() -> Gltf {
    let mut gltf = Gltf::new();
    let position = gltf.floats("VEC3", &[&[9.0; 3][..], &TRIANGLE].concat());
    let lift = gltf.floats("VEC3", &[0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 2.0, 0.0, 0.0, 3.0, 0.0]);
    let indices = gltf.indices(&[1, 2, 3]);
    gltf.place(json!({"attributes": {"POSITION": position}, "indices": indices, "targets": [{}, {"POSITION": lift}]}));
    gltf.json["meshes"][0]["extras"] = json!({"targetNames": ["still", "smile"]});
    gltf.json["meshes"][0]["weights"] = json!([0, 1]);
    gltf
}

#[test]
fn morph_targets_follow_their_vertices_and_the_bounds_follow_their_weights() {
    let mut gltf = face();
    gltf.add("nodes", json!({"name": "other", "mesh": 0, "weights": [0, -0.5]}));
    animate(&mut gltf, "talk", &[(1, "weights")], &[0.0, 1.0], &[0.0, 0.25, 0.5, 0.75]);
    let cooked = gltf.cook();
    assert_box(cooked.actor("0").bounds, [0.0, 1.0, 0.0], [1.0, 4.0, 1.0]);
    assert_box(cooked.actor("other").bounds, [0.0, -1.0, 0.0], [1.0, -0.5, 1.0]);
    let weights = &cooked.actor("other").properties[MORPH_WEIGHTS_PROPERTY];
    assert_eq!(*weights, Value::List(vec![0.0.into(), (-0.5).into()]));
    assert_eq!(keys(&cooked, "other").1, [0.0, 0.25, 0.5, 0.75]);

    let mesh = cooked.mesh("0");
    let payload = cooked.archive.read(Mesh::parse(&mesh).unwrap().morph().unwrap()).unwrap();
    let [still, smile] = Vec::from_iter(Morph::parse(&payload).unwrap().targets())[..] else {
        panic!()
    };
    assert_eq!([still.name(), smile.name()], ["still", "smile"]);
    assert!(still.displacements(Semantic::Position).is_none());
    let steps = smile.displacements(Semantic::Position).unwrap();
    assert_eq!(Vec::from_iter((0..).map_while(|at| Some(steps.get(at)?[1]))), [1.0, 2.0, 3.0]);
}

#[test]
fn a_faulty_animation_or_morph_target_is_refused() {
    type Spoil = fn(&mut serde_json::Value);
    let faults: [(Spoil, &[&str]); 8] = [
        (
            |it| it["animations"][0]["channels"][0]["sampler"] = 4.into(),
            &["\"talk\", channel 0", "no sampler 4"],
        ),
        (
            |it| it["animations"][0]["channels"][0]["target"]["node"] = 4.into(),
            &["channel 0", "no node 4"],
        ),
        (|it| it["animations"][0]["samplers"][0]["interpolation"] = "SMOOTH".into(), &["`SMOOTH`"]),
        (|it| it["accessors"][4]["count"] = 3.into(), &["3 values", "2 keys need 4"]),
        (|it| it["accessors"][3]["bufferView"] = 4.into(), &["channel 0", "key 1 is earlier"]),
        (|it| it["accessors"][1]["count"] = 3.into(), &["mesh 0", "morph target 1", "3 elements"]),
        (|it| it["meshes"][0]["weights"] = json!([1]), &["node 0", "1 weights for 2"]),
        (
            |it| {
                (3..5).for_each(|at| it["accessors"][at] = json!({"componentType": 5126, "type": "SCALAR", "count": 1u64 << (37 + at)}))
            },
            &["animation 0", "max_package_bytes"],
        ),
    ];
    for (spoil, words) in faults {
        let mut gltf = face();
        animate(&mut gltf, "talk", &[(0, "weights")], &[0.0, 1.0], &[1.0, 0.0, 0.0, 1.0]);
        spoil(&mut gltf.json);
        refused(Project::new().cook(&gltf), words);
    }
}

#[test]
fn an_unreal_collider_follows_an_animated_door_unless_it_is_animated_itself() {
    let cook = |paths: &[(usize, &str)]| {
        let mut gltf = Gltf::of(json!([
            {"name": "door", "mesh": 0, "translation": [10, 0, 0]},
            {"name": "UCX_door_01", "mesh": 0, "translation": [11, 0, 0]},
        ]));
        animate(&mut gltf, "open", paths, &[0.0], &[0.0, 1.0, 0.0, 0.0]);
        gltf.cook()
    };
    let cooked = cook(&[(0, "rotation")]);
    assert_eq!(cooked.actor("UCX_door_01").parent, Some(cooked.actor("door").id));
    assert_near(cooked.actor("UCX_door_01").world.translation(), [11.0, 0.0, 0.0], 1e-6);
    let both = cook(&[(0, "rotation"), (1, "rotation")]);
    assert_eq!(both.actor("UCX_door_01").parent, both.actor("door").parent);
}
