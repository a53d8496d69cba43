use std::collections::BTreeSet;

use farfield_cook::{CookErrorKind, Cooker};
use farfield_world::{ActorId, Value};
use serde_json::json;

use crate::support::*;

#[test]
fn a_group_frees_its_children_and_a_car_keeps_its_wheels() {
    let gltf = Gltf::of(json!([
        {"name": "root", "children": [1, 5], "translation": [0, 7, 0]},
        {"name": "car", "children": [2, 3, 4], "translation": [127, 0, 0]},
        {"name": "body", "mesh": 0},
        {"name": "front", "mesh": 0, "translation": [2, 0, 0]},
        {"name": "rear", "mesh": 0, "translation": [-2, 0, 0]},
        {"name": "tower", "mesh": 0, "translation": [5000, 0, 0]},
    ]));
    for cell_size in [1.0, 128.0] {
        let cooked = Project::with(Cooker::new().cell_size(cell_size)).cook(&gltf).unwrap();
        let (car, tower) = (cooked.actor("car"), cooked.actor("tower"));
        for part in ["body", "front", "rear"].map(|name| cooked.actor(name)) {
            assert_eq!((&part.level, part.parent), (&car.level, Some(car.id)));
        }
        assert_ne!(car.level, tower.level);
        assert_eq!(
            (cooked.actors.len(), tower.parent, tower.world.translation()),
            (5, None, [5000.0, 7.0, 0.0])
        );
    }
}

#[test]
fn keep_together_overrides_the_rule_both_ways() {
    let levels = |parent: serde_json::Value| {
        let far = |x| json!({"mesh": 0, "translation": [x, 0, 0]});
        let cooked = Gltf::of(json!([parent, far(-3000), far(3000)])).cook();
        cooked.actors.iter().map(|actor| actor.level.clone()).collect::<BTreeSet<_>>().len()
    };
    assert_eq!(levels(json!({"children": [1, 2], "extras": {"keep_together": true}})), 1);
    assert_eq!(levels(json!({"children": [1, 2], "mesh": 0})), 1);
    assert_eq!(levels(json!({"children": [1, 2], "mesh": 0, "extras": {"keep_together": 0}})), 3);
}

#[test]
fn a_bridge_across_five_cells_is_in_range_from_either_end() {
    let gltf = Gltf::of(json!([{"name": "bridge", "mesh": 0, "scale": [640, 1, 4]}]));
    let cooked = Project::with(Cooker::new().range(20.0)).cook(&gltf).unwrap();
    let map = cooked.map();
    let level = map.find_level(&cooked.actor("bridge").level).ok().unwrap();
    assert_eq!(level.range(), Some(20.0));
    assert_box(level.bounds(), [0.0; 3], [640.0, 1.0, 4.0]);
}

#[test]
fn places_keep_their_millimetres_a_thousand_kilometres_out() {
    let x = 1_000_000.123;
    let cooked = Gltf::of(json!([
        {"name": "moved", "mesh": 0, "translation": [x, 0, 0]},
        {"name": "matrix", "mesh": 0, "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, -x, 0, 0, 1]},
    ]))
    .cook();
    assert!((cooked.actor("moved").world.translation()[0] - x).abs() < 1e-4);
    assert_box(cooked.summary.bounds(), [-x, 0.0, 0.0], [x + 1.0, 1.0, 1.0]);
}

#[test]
fn each_instance_is_an_actor_in_its_own_cell() {
    let mut gltf = Gltf::of(
        json!([{"name": "tree", "mesh": 0, "translation": [0, 5, 0], "extras": {"class": "plant"}}]),
    );
    let translation = gltf.floats("VEC3", &[0.0, 0.0, 0.0, 2000.0, 0.0, 0.0]);
    let scale = gltf.floats("VEC3", &[1.0, 1.0, 1.0, 3.0, 3.0, 3.0]);
    gltf.json["nodes"][0]["extensions"] = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": translation, "SCALE": scale}}});
    let cooked = gltf.cook();
    assert_eq!(
        (cooked.summary.triangles(), cooked.summary.levels(), cooked.actors.len()),
        (2, 3, 2)
    );
    assert!(cooked.actors.iter().all(|actor| actor.name == "tree" && actor.class == "plant"));
    assert_box(cooked.summary.bounds(), [0.0, 5.0, 0.0], [2003.0, 8.0, 3.0]);
}

#[test]
fn extras_become_typed_properties() {
    let extras = json!({"fuel": 40, "mass": 1.5, "locked": true, "loot": ["axe", null], "ai": {"mood": "calm"}});
    let mut gltf = Gltf::of(
        json!([{"name": "it", "mesh": 0, "extras": extras}, {"name": "odd", "extras": "note"}]),
    );
    gltf.json["meshes"][0]["extras"] = json!({"fuel": 0, "surface": "wood", "id": "shared"});
    gltf.json["scenes"] = json!([{"name": "Main", "nodes": [0, 1], "extras": {"fog": 0.5}}]);
    let cooked = gltf.cook();
    let expected = [
        ("ai", Value::Map([("mood".to_owned(), "calm".into())].into())),
        ("fuel", Value::Int(40)),
        ("locked", Value::Bool(true)),
        ("loot", Value::List(vec!["axe".into(), Value::Null])),
        ("mass", Value::Float(1.5)),
        ("surface", "wood".into()),
    ];
    assert_eq!(
        cooked.actor("it").properties,
        expected.map(|(key, value)| (key.to_owned(), value)).into()
    );
    assert_eq!(cooked.actor("odd").properties["extras"], "note".into());
    let scene = cooked.actor("Main");
    assert_eq!(
        (&*scene.class, &*scene.level, &scene.properties["fog"]),
        ("scene", "persistent", &Value::Float(0.5))
    );
}

#[test]
fn documented_extras_set_class_tags_and_flags() {
    let cooked = Gltf::of(json!([
        {"name": "garage", "mesh": 0, "children": [1, 3], "translation": [50, 0, 0], "extras": {"tags": ["a", "b"]}},
        {"name": "car", "children": [2], "extras": {"class": "Car", "tags": "a, b", "mobile": 1, "physics": "True", "replicates": true}},
        {"name": "wheel", "mesh": 0, "extras": {"mobile": true}},
        {"name": "rules", "extras": {"manager": true}},
        {"name": "sky", "children": [5, 6], "extras": {"always_loaded": true}},
        {"name": "moon", "mesh": 0, "translation": [0, 9000, 0]},
        {"name": "cloud", "mesh": 0, "extras": {"physics": {"mass": 3}}},
    ]))
    .cook();
    let (car, rules) = (cooked.actor("car"), cooked.actor("rules"));
    assert_eq!((&*car.class, &car.flags[..]), ("Car", &["mobile", "physics", "replicates"][..]));
    assert_eq!((car.parent, car.world.translation()), (None, [50.0, 0.0, 0.0]));
    assert!([car, cooked.actor("garage")].iter().all(|actor| actor.tags == ["a", "b"]));
    assert_eq!(cooked.actor("wheel").parent, Some(car.id));
    assert_eq!((&*rules.level, &rules.flags[..]), ("persistent", &["manager"][..]));
    assert_eq!(
        (&*cooked.actor("moon").level, &cooked.actor("cloud").flags[..]),
        ("persistent", &[][..])
    );
    let warning = "`physics` is not true or false, so it is kept as a plain property (scene.gltf: node 6 \"cloud\")";
    assert_eq!(cooked.summary.warnings(), [warning]);
}

#[test]
fn lights_and_cameras_are_actors_with_a_class() {
    let light = |light| json!({"KHR_lights_punctual": {"light": light}});
    let mut gltf = Gltf::of(
        json!([{"name": "sun", "extensions": light(0)}, {"extensions": light(1)}, {"name": "eye", "camera": 0}]),
    );
    let spot = json!({"name": "torch", "type": "spot", "color": [1, 0, 0], "range": 9, "spot": {"outerConeAngle": 0.5}});
    gltf.json["extensions"] =
        json!({"KHR_lights_punctual": {"lights": [{"type": "directional"}, spot]}});
    gltf.add("cameras", json!({"type": "perspective", "perspective": {"yfov": 0.7, "znear": 0.1}}));
    let cooked = gltf.cook();
    let (sun, torch, eye) = (cooked.actor("sun"), cooked.actor("torch"), cooked.actor("eye"));
    assert_eq!(
        (&*sun.level, &*sun.class, &*torch.class, &*eye.class),
        ("persistent", "light", "light", "camera")
    );
    assert_ne!(torch.level, "persistent");
    assert_eq!(torch.properties["light.color"], [1.0, 0.0, 0.0].into());
    for (key, value) in
        [("intensity", 1.0), ("range", 9.0), ("inner_cone_angle", 0.0), ("outer_cone_angle", 0.5)]
    {
        assert_eq!(torch.properties[&format!("light.{key}")], Value::Float(value));
    }
    assert!(eye.properties.keys().eq(["camera.type", "camera.yfov", "camera.znear"]));
    assert_eq!((eye.id, cooked.summary.bounds()), (ActorId::from_name("eye"), None));
}

#[test]
fn what_is_left_out_gets_one_warning_a_kind_or_fails_a_strict_cook() {
    let mut gltf = Gltf::of(json!([{"mesh": 0, "skin": 0}, {"mesh": 0}]));
    let channels = json!([{"sampler": 0, "target": {"path": "pointer"}}]);
    gltf.json["animations"] = vec![json!({"name": "walk", "channels": channels}); 3].into();
    gltf.json["skins"] = json!([{}]);
    gltf.json["scenes"] = json!([{"nodes": [0]}, {"nodes": [1]}]);
    gltf.json["extensionsUsed"] = json!(["KHR_materials_sheen", "KHR_materials_unlit"]);
    gltf.json["meshes"][0]["primitives"][0] =
        json!({"attributes": {"POSITION": 0, "JOINTS_0": 0, "_HEAT": 0}, "targets": [{}]});
    let cooked = gltf.cook();
    let kinds: Vec<_> =
        cooked.summary.warnings().iter().map(|line| &line[10..line.find(" (").unwrap()]).collect();
    let others = "scenes other than the default one";
    let sheen = "the extension KHR_materials_sheen";
    let (animation, skins) = (
        "animation of other than transforms and morph weights",
        "skins of meshes with no joints and weights",
    );
    let unpaired = "unpaired joints and weights";
    assert_eq!(kinds, [animation, "custom vertex attributes", others, skins, sheen, unpaired]);
    assert_eq!(
        cooked.summary.warnings()[0],
        format!("left out: {animation} (scene.gltf: animation 0 \"walk\", channel 0, and 2 more)")
    );

    let strict = Project::with(Cooker::new().strict(true));
    assert_eq!(refused(strict.cook(&gltf), &kinds).kind(), CookErrorKind::Strict);
    assert!(!strict.path("out.pack").exists());
    assert_eq!(strict.cook(&Gltf::of(json!([{"mesh": 0}]))).unwrap().summary.triangles(), 1);
}
