use serde_json::json;

use super::*;

fn write_map(project: &Project, name: &str, gid: u32) {
    let body = layer("", &[gid, 0, 0, gid]) + r#"<objectgroup><object id="1"/></objectgroup>"#;
    project.write(name, tmx("", &format!("{TILESET}{body}")));
}

fn cook_world(project: &Project, world: serde_json::Value) -> Result<Cooked, CookError> {
    project.cook_file(&project.write("land.world", world.to_string()))
}

#[test]
fn maps_side_by_side_share_depths_and_one_that_covers_another_lies_above_it() {
    let project = project();
    (1..4).for_each(|gid| write_map(&project, &format!("{gid}.tmx"), gid));
    let at = |name, x, y| json!({"fileName": name, "x": x, "y": y});
    let maps = [at("1.tmx", -4, 0), at("2.tmx", 0, 0), at("3.tmx", 1, 1), at("1.tmx", 900, 0)];
    let cooked = cook_world(&project, json!({"maps": maps})).unwrap();
    assert_eq!(
        letters(&cooked, [-4, 0], [9, 4]),
        ["ab..ef...", "cd..gij..", "..ab.klf.", "..cd..gij"]
    );
    let mut depths: Vec<_> = of_kind(&cooked, "tiles")
        .iter()
        .map(|it| (it.world.translation()[0], numbers(&it.properties["tiled.depth"])[0]))
        .collect();
    depths.sort_by(|a, b| a.0.total_cmp(&b.0));
    assert_eq!(depths, [(-2.0, 0.0), (0.0, 0.0), (0.5, 2.0), (450.0, 0.0)]);
    assert_eq!(of_kind(&cooked, "object").len(), 4);
}

#[test]
fn a_maps_ids_do_not_depend_on_its_place_or_on_the_other_maps() {
    let project = project();
    ["a.tmx", "b.tmx"].into_iter().for_each(|name| write_map(&project, name, 1));
    let ids = |maps| cook_world(&project, json!({"maps": maps})).unwrap().ids();
    let both = ids(json!([{"fileName": "b.tmx"}, {"fileName": "a.tmx", "x": 64}]));
    assert!(ids(json!([{"fileName": "a.tmx"}])).is_subset(&both));
}

#[test]
fn maps_of_one_name_in_folders_beside_the_worlds_are_told_apart() {
    let project = project();
    ["a/m.tmx", "b/m.tmx"].into_iter().for_each(|name| drop(project.write(name, tmx("", ""))));
    let world = json!({"maps": [{"fileName": "../a/m.tmx"}, {"fileName": "../b/m.tmx"}]});
    let cooked = project.cook_file(&project.write("worlds/land.world", world.to_string())).unwrap();
    assert_ne!(cooked.actor("../a/m").id, cooked.actor("../b/m").id);
}

#[test]
fn a_pattern_places_the_maps_that_fit_it_and_no_backups() {
    let project = project();
    for (name, gid) in
        [("m_-1_0.tmx", 1), ("m_00_1.tmx", 2), ("m_1_1.tmx.bak", 3), ("other.tmx", 4)]
    {
        write_map(&project, name, gid);
    }
    project.write("m_2_2.tmx/notes.txt", "");
    let world = |regexp| {
        let pattern = json!({"regexp": regexp, "multiplierX": 4, "multiplierY": 2, "offsetX": 4});
        cook_world(&project, json!({"patterns": [pattern], "type": "world"}))
    };
    let cooked = world(r"m_(-?\d+)_(-?\d+)\.tmx").unwrap();
    assert_eq!(
        letters(&cooked, [0, 0], [10, 4]),
        ["ab........", "cd........", "..abef....", "..cdgh...."]
    );
    refused(world(r"m_(\d+)"), &["land.world:1", "must capture two numbers"]);
    refused(world(r"m_((\d+)"), &["land.world:1", "is wrong"]);
    refused(world(r"(o)(t)her"), &["other.tmx", "`o` is no whole number"]);
    refused(world(r"x(\d)(\d)"), &["no maps"]);
}

#[test]
fn a_world_toml_places_tiled_maps_like_any_scene() {
    let project = project();
    write_map(&project, "inn.tmx", 2);
    let toml = "[[maps]]\nname = 'town'\n[[maps.levels]]\nname = 'inn'\nfile = 'inn.tmx'\ntranslation = [10, 0, 0]";
    let cooked = project.cook_file(&project.write("world.toml", toml)).unwrap();
    assert_eq!(of_kind(&cooked, "tiles")[0].level, "inn");
    assert_eq!(letters(&cooked, [20, 0], [2, 2]), ["ef", "gh"]);
}

#[test]
fn a_worlds_own_properties_are_not_dropped_in_silence() {
    let project = project();
    write_map(&project, "a.tmx", 1);
    let properties = json!([{"name": "music", "type": "string", "value": "calm"}]);
    let world = json!({"maps": [{"fileName": "a.tmx"}], "properties": properties});
    let cooked = cook_world(&project, world).unwrap();
    assert_eq!(
        cooked.summary.warnings(),
        ["left out: the properties of a Tiled world (land.world:1)"]
    );
}

#[test]
fn the_bounds_of_what_has_parallax_follow_the_range_and_the_scale() {
    let mut project = project();
    let hills = scattered(r#"name="hills" parallaxx="0.5""#, &[([200, 3], 1)]);
    let map =
        project.write("map.tmx", tmx(r#"width="1000" height="10""#, &format!("{TILESET}{hills}")));
    let toml = "[[maps]]\nname = 'town'\n[maps.settings]\ndefault_range = 100\n[[maps.scenes]]\nfile = 'map.tmx'";
    let cooked = project.cook_file(&project.write("world.toml", toml)).unwrap();
    assert_box(cooked.actor("hills").bounds, [300.0, 0.0, 3.0], [502.0, 0.0, 4.0]);

    project.cooker = farfield_cook::Cooker::new().range(100.0).scale(0.5);
    let cooked = project.cook_file(&map).unwrap();
    assert_box(cooked.actor("hills").bounds, [100.0, 0.0, 1.5], [301.0, 0.0, 2.0]);
}

#[test]
fn a_file_of_an_unknown_type_is_refused_by_that_type() {
    let world = json!({"maps": [], "type": "World"});
    refused(cook_world(&project(), world), &["land.world", "calls itself `World`"]);
}
