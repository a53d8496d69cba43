use farfield_cook::Cooker;
use farfield_streaming::LayerState;
use farfield_world::Value as Property;

use super::*;

#[test]
fn range_layer_and_level_pass_down_until_a_node_says_otherwise() {
    let cooked = cook([
        group("street", &[1, 2, 3], json!({"range": "80 m", "layer": "Day; dusk"})),
        thing("stall", 0.0, 4.0, json!({})),
        thing("flag", 0.0, 4.0, json!({"range": 900})),
        thing("drunk", 0.0, 4.0, json!({"layer": "night", "layer_state": "Unloaded"})),
    ]);
    let map = cooked.map();
    let layers: Vec<_> = map.layers().collect();
    let active = LayerState::Active;
    assert_eq!(layers, [("Day", active), ("dusk", active), ("night", LayerState::Unloaded)]);
    for (name, range, layers) in [("stall", 80.0, 2), ("flag", 900.0, 2), ("drunk", 80.0, 1)] {
        let level = map.find_level(&cooked.actor(name).level).ok().unwrap();
        assert_eq!((level.range(), level.rule().layers().len()), (Some(range), layers), "{name}");
    }
    assert_eq!(cooked.summary.warnings(), [""; 0]);
}

#[test]
fn a_named_level_gets_the_rule_that_its_nodes_ask_for() {
    let cooked = cook([
        thing("a", 0.0, 4.0, json!({"level": "Mill", "range": 50})),
        thing("b", 900.0, 4.0, json!({"level": "mill", "range": 70})),
        thing("c", 0.0, 4.0, json!({"level": "quest", "load": "manual"})),
        thing("d", 0.0, 4.0, json!({"level": "sky", "always_loaded": 1})),
        thing("e", 0.0, 4.0, json!({"level": true})),
    ]);
    let rule = |name| cooked.map().find_level(name).ok().unwrap().rule().clone();
    assert_eq!((&*cooked.actor("b").level, range_of(&cooked, "a")), ("Mill", Some(70.0)));
    assert!(rule("quest").is_manual() && rule("sky").is_always());
    assert_eq!((&*cooked.actor("e").level, range_of(&cooked, "e")), ("e", Some(500.0)));
}

#[test]
fn a_collection_at_the_origin_does_not_stretch_a_level_that_is_far_away() {
    for (extras, sibling) in [
        (json!({}), 5002.0),
        (json!({"keep_together": true}), 5050.0),
        (json!({"level": true}), 5002.0),
        (json!({"level": true, "owner": "me"}), 5050.0),
    ] {
        let cooked = cook([
            group("rooms", &[1, 2, 3], extras.clone()),
            thing("table", 5000.0, 4.0, json!({})),
            thing("bed", sibling, 4.0, json!({})),
            group("props", &[4], json!({})),
            thing("crate", 5001.0, 1.0, json!({"mobile": true})),
        ]);
        assert!(cooked.actors.iter().all(|actor| actor.bounds.is_some() == actor.model.is_some()));
        for level in cooked.map().levels().filter(|level| level.detail() == 0) {
            assert!(
                level.bounds().is_none_or(|it| it.min()[0] >= 5000.0),
                "{extras}: {}",
                level.name()
            );
        }
    }
}

#[test]
fn each_copy_of_a_house_has_its_own_inside_and_its_own_volume() {
    let mut nodes = Vec::new();
    for (house, x) in [("east", 100.0), ("west", -100.0)] {
        let at = nodes.len();
        let mut root = group(house, &[at + 1, at + 4], json!({}));
        root["translation"] = json!([x, 0, 0]);
        nodes.extend([
            root,
            group("inside", &[at + 2, at + 3], json!({"level": true})),
            thing(&format!("{house} bed"), 0.0, 2.0, json!({})),
            thing(&format!("{house} ghost"), 0.0, 2.0, json!({"layer": "night", "layer_state": "unloaded"})),
            json!({"name": "door", "scale": [5, 5, 5], "extras": {"volume": "inside", "volume_shape": "sphere"}}),
        ]);
    }
    let project = Project::new();
    assert_eq!(project.cook(&Gltf::of(nodes.into())).unwrap().map().volumes().len(), 2);
    let mut walker = Walker::new(&project, [104.0, 0.0, 0.0]);
    let seen = |walker: &Walker| {
        ["east bed", "east ghost", "west bed", "west ghost"].map(|it| walker.sees(it))
    };
    assert_eq!(seen(&walker), [true, false, false, false]);
    walker.world.set_layer("night", LayerState::Active).unwrap();
    walker.go([-100.0, 4.0, 0.0]);
    assert_eq!(seen(&walker), [false, false, true, true]);
    walker.go([-104.0, 4.0, 0.0]);
    assert_eq!(seen(&walker), [false; 4]);
}

#[test]
fn a_volume_that_cannot_work_is_an_error_that_names_it() {
    let inside = thing("bed", 0.0, 2.0, json!({"level": "inside"}));
    for (volume, words) in [
        (json!({"name": "v", "extras": {"volume": "insde"}}), ["`insde`", "did you mean `inside`"]),
        (json!({"name": "v", "extras": {"volume": true}}), ["in no level", "`volume`"]),
        (thing("v", 0.0, 1.0, json!({"volume": "inside"})), ["cannot be a volume", "plane"]),
    ] {
        let result = Project::new().cook(&Gltf::of(json!([inside, volume])));
        refused(result, &[words[0], words[1], "scene.gltf", "node \"v\""]);
    }
}

#[test]
fn a_world_toml_and_its_scenes_can_serve_each_others_levels() {
    let project = Project::new();
    let door = json!({"name": "door", "extras": {"volume": "cellar, attic"}});
    let house = Gltf::of(json!([thing("box", 0.0, 2.0, json!({"level": "attic"})), door]));
    project.write("house.glb", house.glb());
    project.write("cellar.glb", Gltf::of(json!([thing("wine", 0.0, 2.0, json!({}))])).glb());
    let world = "[[maps]]\nname = 'm'\nscript = 'Intro'\n\
        [[maps.scenes]]\nname = 'inn'\nfile = 'house.glb'\n\
        [[maps.levels]]\nfile = 'cellar.glb'\nscript = 'Rats'\n\
        [[maps.volumes]]\nname = 'ladder'\nsphere = { center = [50, 0, 0], radius = 2 }\nlevels = ['inn/attic']\n";
    let cooked = project.cook_file(&project.write("world.toml", world)).unwrap();
    let scripts = cooked.actors.iter().filter(|actor| actor.class == "LevelScript");
    let scripts: Vec<_> = scripts.map(|it| (&*it.level, it.properties["script"].clone())).collect();
    assert_eq!(scripts, [("persistent", "Intro".into()), ("cellar", "Rats".into())]);

    let mut walker = Walker::new(&project, [0.0; 3]);
    for (x, seen) in [(0.0, [true, true]), (50.0, [true, false]), (20.0, [false, false])] {
        walker.go([x, 0.0, 0.0]);
        assert_eq!([walker.sees("box"), walker.sees("wine")], seen, "at {x}");
    }
}

#[test]
fn a_player_start_is_always_there_and_a_script_stays_with_its_level() {
    let mut ship = group("ship", &[1, 2], json!({"level": "sea", "mobile": true}));
    ship["translation"] = json!([3000, 0, 0]);
    let cooked = cook([
        ship,
        json!({"name": "bow", "translation": [5, 0, 0], "extras": {"player_start": 1, "tags": "north"}}),
        thing("hull", 0.0, 9.0, json!({})),
        json!({"name": "storm", "extras": {"level_script": "Storm", "level": "sea"}}),
    ]);
    let (start, script) = (cooked.actor("bow"), cooked.actor("storm"));
    assert_eq!((&*start.class, &*start.level, start.parent), ("PlayerStart", "persistent", None));
    assert_eq!((start.world.translation(), start.flags.len()), ([3005.0, 0.0, 0.0], 0));
    assert_eq!(
        (&*script.class, &*script.level, &script.flags[..]),
        ("LevelScript", "sea", &["manager"][..])
    );
    assert_eq!(script.properties["script"], Property::from("Storm"));
}

#[test]
fn a_misspelt_key_is_named_and_an_innocent_one_is_not() {
    for (key, meant) in [
        ("Always Loaded", "always_loaded"),
        ("keep_togther", "keep_together"),
        ("rnage", "range"),
        ("Layer", "layer"),
        ("data_layer", "layer"),
        ("colision", "collision"),
        ("range.001", "range"),
        ("farfield_levle", "farfield_level"),
    ] {
        let cooked = cook([thing("it", 0.0, 1.0, json!({key: 1}))]);
        assert_warns(&cooked, &[&format!("`{key}`"), &format!("did you mean `{meant}`"), "\"it\""]);
    }
    let innocent =
        json!({"player": 1, "lever": 1, "label": 1, "glass": 1, "road": 1, "volume": 0.5});
    assert_eq!(cook([thing("it", 0.0, 1.0, innocent)]).summary.warnings(), [""; 0]);
}

#[test]
fn a_prefixed_key_leaves_the_plain_one_to_the_game() {
    let cooked = cook([
        thing("turret", 0.0, 4.0, json!({"range": 12, "farfield_range": 300})),
        thing(
            "archer",
            0.0,
            4.0,
            json!({"range": 30, "farfield_range": "", "level": 3, "farfield_level": ""}),
        ),
    ]);
    assert_eq!(
        [range_of(&cooked, "turret"), range_of(&cooked, "archer")],
        [Some(300.0), Some(500.0)]
    );
    assert_eq!(cooked.actor("turret").properties["range"], Property::Int(12));
    assert_eq!(cooked.summary.warnings(), [""; 0]);
}

#[test]
fn an_unknown_node_extension_reaches_the_engine_with_the_list_that_it_refers_to() {
    let mut gltf = Gltf::of(json!([{"name": "radio", "extensions": {"X_audio": {"emitter": 0}}}]));
    gltf.json["extensionsUsed"] = json!(["X_audio"]);
    gltf.json["extensions"] = json!({"X_audio": {"emitters": ["hiss"]}});
    let cooked = Project::with(Cooker::new().strict(true)).cook(&gltf).unwrap();
    let map = |key: &str, value| Property::Map([(key.to_owned(), value)].into());
    assert_eq!(cooked.actor("radio").properties["X_audio"], map("emitter", Property::Int(0)));
    let list = Property::List(vec!["hiss".into()]);
    assert_eq!(cooked.actor("scene").properties["X_audio"], map("emitters", list));
}

#[test]
fn small_scenery_gets_a_shorter_range() {
    let nodes = json!([
        thing("tower", 0.0, 30.0, json!({})),
        thing("pebble", 9.0, 0.3, json!({})),
        thing("beacon", 9.0, 0.3, json!({"range": "full"})),
        thing("ball", 9.0, 0.3, json!({"mobile": true})),
        thing("bench", 300.0, 2.0, json!({})),
        thing("cup", 300.0, 0.1, json!({})),
    ]);
    let ranges = |cooker| {
        let cooked = Project::with(cooker).cook(&Gltf::of(nodes.clone())).unwrap();
        ["tower", "pebble", "beacon", "ball", "bench", "cup"]
            .map(|it| range_of(&cooked, it).unwrap())
    };
    assert_eq!(ranges(Cooker::new()), [500.0, 125.0, 500.0, 500.0, 250.0, 250.0]);
    assert_eq!(ranges(Cooker::new().range(160.0)), [160.0, 100.0, 160.0, 160.0, 160.0, 100.0]);
    assert_eq!(ranges(Cooker::new().short_ranges(false)), [500.0; 6]);
}

#[test]
fn short_ranges_make_no_level_for_a_few_objects_nor_in_a_miniature() {
    let houses = (0..9).map(|n| thing(&format!("house {n}"), f64::from(n), 8.0, json!({})));
    let cooked = cook(houses.chain([thing("pebble", 9.0, 0.3, json!({}))]));
    assert_eq!(cooked.actor("pebble").level, cooked.actor("house 0").level);
    assert_eq!(range_of(&cook([thing("toy", 0.0, 0.3, json!({}))]), "toy"), Some(500.0));
}

#[test]
fn the_shortest_range_leaves_a_quarter_second_to_load_at_100_metres_a_second() {
    let place = |n: u32| f64::from(n) * 130.0;
    let pebbles = (1..9).map(|n| thing(&n.to_string(), place(n), 0.1, json!({})));
    let nodes = pebbles.chain([thing("tower", 0.0, 30.0, json!({}))]).collect();
    let project = Project::with(Cooker::new().range(200.0));
    assert_eq!(range_of(&project.cook(&Gltf::of(nodes)).unwrap(), "8"), Some(100.0));
    let mut walker = Walker::new(&project, [0.0; 3]);
    for x in (1..50).map(|step| f64::from(step) * 25.0) {
        // Only what the step before asked for has had time to load.
        let mut near = (1..9).filter(|&n| (place(n) - x).abs() <= 50.0);
        assert!(near.all(|n| walker.sees(&n.to_string())), "late at {x}");
        walker.step([x, 0.0, 0.0]);
    }
}

#[test]
fn instances_that_blender_exported_hollow_are_told_from_markers() {
    let warnings = |root| {
        let cooked = cook([
            group(root, &[1, 3, 4, 5], json!({})),
            group("Pine", &[2], json!({})),
            thing("Trunk", 0.0, 4.0, json!({})),
            json!({"name": "Pine.001"}),
            json!({"name": "Pine.002"}),
            group("Waypoint", &[6, 7], json!({})),
            json!({"name": "Waypoint.001"}),
            json!({"name": "Spawn.001"}),
        ]);
        cooked.summary.warnings().to_vec()
    };
    let [warning] = &warnings("Scene Collection")[..] else { panic!("one warning is due") };
    assert!(warning.contains("child collection"), "{warning}");
    assert!(warning.ends_with("\"Pine.001\", and 1 more)"), "{warning}");
    assert_eq!(warnings("Forest"), [""; 0]);
}

#[test]
fn a_volume_in_a_scene_with_no_levels_is_told_how_a_collection_makes_one() {
    let door = json!([{"name": "door", "extras": {"volume": "Interior"}}]);
    let cooked = Project::new().cook(&Gltf::of(door));
    refused(cooked, &["`Interior`", "Full Collection Hierarchy"]);
}
