use std::collections::BTreeMap;

use farfield_world::ActorId;
use serde_json::json;

use super::*;

fn objects(body: &str) -> String {
    format!("<objectgroup>{body}</objectgroup>")
}

fn object(attributes: &str, entries: &[(&str, &str)]) -> String {
    format!("<object {attributes}>{}</object>", properties(entries))
}

fn map<const N: usize>(entries: [(&str, Value); N]) -> Value {
    BTreeMap::from(entries.map(|(key, value)| (key.to_owned(), value))).into()
}

#[test]
fn each_shape_is_an_actor_with_its_points_in_metres() {
    let cooked = cook(
        "",
        &objects(
            r#"<object name="rectangle" type="Wall" x="2" y="4" width="6" height="2" rotation="90"/>
            <object name="ellipse" class="Pond" width="2" height="4"><ellipse/></object>
            <object name="capsule" width="2" height="4"><capsule/></object>
            <object name="point" x="-2" y="8"><point/></object>
            <object name="polygon"><polygon points="0,0 4,-2 2,2"/></object>
            <object name="polyline" visible="0"><polyline points="0,0 4,-2"/></object>
            <object name="text" width="2" height="4"><text bold="1">a &amp; b
 c</text></object>
            <object name="tile" gid="2" x="20" y="2" opacity="0.5"/>"#,
        ),
    );
    let tall = vec![0.0, 0.0, 1.0, 0.0, 1.0, 2.0, 0.0, 2.0];
    for (shape, points) in [
        ("ellipse", tall.clone()),
        ("capsule", tall.clone()),
        ("text", tall),
        ("point", vec![0.0, 0.0]),
        ("polygon", vec![0.0, 0.0, 2.0, -1.0, 1.0, 1.0]),
        ("polyline", vec![0.0, 0.0, 2.0, -1.0]),
        ("tile", vec![0.0, -1.0, 1.0, -1.0, 1.0, 0.0, 0.0, 0.0]),
    ] {
        let properties = &cooked.actor(shape).properties;
        assert_eq!(
            (&properties["tiled.shape"], numbers(&properties["tiled.points"])),
            (&shape.into(), points)
        );
    }
    let wall = cooked.actor("rectangle");
    assert_eq!([&wall.class, &cooked.actor("ellipse").class], ["Wall", "Pond"]);
    assert_eq!(wall.world.transform_point([3.0, 0.0, 0.0]), [1.0, 0.0, 5.0]);
    assert_box(wall.bounds, [0.0, 0.0, 2.0], [1.0, 0.0, 5.0]);
    assert_eq!(cooked.actor("polyline").properties["tiled.hidden"], true.into());
    assert_eq!(numbers(&cooked.actor("tile").properties["tiled.color"])[3], 0.5);
    let Value::Map(text) = &cooked.actor("text").properties["tiled.text"] else { panic!() };
    assert_eq!(
        [&text["text"], &text["bold"], &text["pixelsize"]],
        [&"a & b\n c".into(), &true.into(), &16.into()]
    );
}

#[test]
fn an_isometric_maps_shapes_are_projected() {
    let body = objects(r#"<object name="it" x="4" width="4" height="4"/>"#);
    let cooked = cook(r#"orientation="isometric" tilewidth="8" tileheight="4""#, &body);
    assert_box(cooked.actor("it").bounds, [1.0, 0.0, 0.25], [2.0, 0.0, 0.75]);
}

#[test]
fn tile_objects_are_scaled_flipped_and_stacked_in_their_layers_order() {
    let body = format!(
        r#"<object gid="{}" y="3" width="4" height="2"/><object gid="2" x="1" y="2"/>"#,
        1 | VERTICAL
    );
    assert_eq!(letters(&cook("", &objects(&body)), [0, 0], [4, 3]), [".ef.", "ccdd", "aabb"]);
    let by_index = format!(r#"<objectgroup draworder="index">{body}</objectgroup>"#);
    assert_eq!(letters(&cook("", &by_index), [0, 0], [4, 3]), [".ef.", "cghd", "aabb"]);
}

#[test]
fn properties_keep_their_types_and_references_become_ids() {
    let nested = format!(
        r#"<property name="lock" type="class" propertytype="Lock">{}</property>
        <property name="loot" type="list"><item type="int" value="1"/><item type="object" value="9"/></property>
        <property name="note">two
lines</property></properties>"#,
        properties(&[("key:object", "9")])
    );
    let plain = [
        ("open:bool", "true"),
        ("hits:int", "-3"),
        ("mass:float", "2"),
        ("glow:color", "#80ff0000"),
        ("sound:file", r"..\sounds/../audio/creak.ogg"),
        ("none:object", "0"),
        ("gone:object", "77"),
    ];
    let door = object(r#"id="1" name="door""#, &plain).replace("</properties>", &nested);
    let cooked = cook("", &objects(&format!(r#"{door}<object id="9" name="key" x="9000"/>"#)));
    let (door, key) = (cooked.actor("door"), cooked.actor("key"));
    let mut found = door.properties.clone();
    found.retain(|key, _| !key.starts_with("tiled."));
    let expected = map([
        ("open", true.into()),
        ("hits", (-3).into()),
        ("mass", 2.0.into()),
        ("glow", "#80ff0000".into()),
        ("sound", "../audio/creak.ogg".into()),
        ("none", Value::Null),
        ("gone", Value::Null),
        ("lock", map([("key", key.id.into()), ("tiled.class", "Lock".into())])),
        ("loot", vec![1.into(), Value::Actor(key.id)].into()),
        ("note", "two\nlines".into()),
    ]);
    assert_eq!(Value::Map(found), expected);
    assert_ne!(door.level, key.level);
    assert_eq!(
        cooked.summary.warnings(),
        ["left out: references to objects that are gone (map: object 77)"]
    );
}

#[test]
fn an_object_borrows_from_its_template_its_tile_and_its_class_in_that_order() {
    let project = project();
    let from = |whom| ["a", "b", "c", "id"].map(|key| (key, whom));
    let tile =
        format!(r#"<tile id="1" type="Chest">{}</tile></tileset>"#, properties(&from("tile")));
    project.write("letters.tsx", TILESET.replace("</tileset>", &tile));
    let entries = [("a", "template"), ("b", "template"), ("icon:file", "icon.png")];
    let template = object(r#"name="chest" gid="6" width="4" height="2""#, &entries);
    project.write(
        "kit/chest.tx",
        format!(
            r#"<template><tileset firstgid="5" source="../letters.tsx"/>{template}</template>"#
        ),
    );
    let members = ["c", "d"].map(|name| json!({"name": name, "type": "string", "value": "class"}));
    let classes =
        json!({"propertyTypes": [{"name": "Chest", "type": "class", "members": members}]});
    project.write("game.tiled-project", classes.to_string());

    let first = object(r#"template="kit/chest.tx" y="2" width="0" height="0""#, &[("a", "own")]);
    let second =
        r#"<object template="kit/chest.tx" name="small" x="4" y="2" width="2" height="2"/>"#;
    let cooked = try_cook(&project, "", &objects(&format!("{first}{second}"))).unwrap();
    let chest = cooked.actor("chest");
    let found = ["a", "b", "c", "d", "icon", "id"].map(|key| chest.properties[key].clone());
    assert_eq!(
        found,
        ["own", "template", "tile", "class", "kit/icon.png", "tile"].map(Value::from)
    );
    assert_eq!([&chest.class, &cooked.actor("small").class], ["Chest"; 2]);
    assert_eq!(letters(&cooked, [0, 0], [6, 2]), ["eeffef", "gghhgh"]);
}

#[test]
fn a_project_gives_nested_classes_their_defaults_and_json_its_types() {
    let project = project();
    let member = |name, kind, value| json!({"name": name, "type": kind, "value": value});
    let lock = [
        member("key", "object", json!(0)),
        member("time", "float", json!(1)),
        member("pins", "int", json!(4)),
    ];
    let door =
        [json!({"name": "lock", "type": "class", "propertyType": "Lock", "value": {"pins": 6}})];
    let classes = [("Door", &door[..]), ("Lock", &lock)]
        .map(|(name, members)| json!({"name": name, "type": "class", "members": members}));
    project.write("game.tiled-project", json!({"propertyTypes": classes}).to_string());
    let property = json!({"name": "door", "type": "class", "propertytype": "Door", "value": {"lock": {"key": 1, "time": 2}}});
    let layer = json!({"type": "objectgroup", "objects": [{"id": 1, "name": "it", "properties": [property]}]});
    let text = json!({"width": 1, "height": 1, "tilewidth": 2, "tileheight": 2, "layers": [layer]});
    let cooked = project.cook_file(&project.write("maps/inner/map.tmj", text.to_string())).unwrap();
    let it = cooked.actor("it");
    let lock = map([("key", it.id.into()), ("time", 2.0.into()), ("pins", 6.into())]);
    assert_eq!(it.properties["door"], map([("lock", lock), ("tiled.class", "Door".into())]));
}

#[test]
fn ids_outlast_renaming_moving_another_layer_and_another_file_name() {
    let project = project();
    let ids = |file: &str, body: String| {
        let cooked =
            project.cook_file(&project.write(file, tmx("", &format!("{TILESET}{body}")))).unwrap();
        let object =
            of_kind(&cooked, "object").into_iter().find(|it| it.properties["tiled.id"] == 7.into());
        (object.unwrap().id, of_kind(&cooked, "tiles")[0].id)
    };
    let before =
        ids("a.tmx", layer(r#"id="3""#, &[1; 4]) + &objects(r#"<object id="7" name="a"/>"#));
    let moved = r#"<group><objectgroup><object id="2"/><object id="7" name="b" x="900"/></objectgroup></group>"#;
    assert_eq!(ids("b.tmx", format!("{moved}{}", layer(r#"id="3" name="new""#, &[2; 4]))), before);
    let named = layer(r#"id="3""#, &[1; 4]) + &objects(&object(r#"id="7""#, &[("id", "boss")]));
    assert_eq!(ids("a.tmx", named).0, ActorId::from_key("boss"));
}

#[test]
fn objects_that_a_merge_left_with_one_id_both_stay_and_keep_their_ids() {
    let twins = r#"<object id="1" name="a"/><object id="1" name="b"/>"#;
    let before = cook("", &objects(twins));
    assert!(before.summary.warnings()[0].contains("repeats the id"));
    let newer = object(r#"id="2" name="c""#, &[("to:object", "1")]);
    let after = cook("", &objects(&format!("{twins}{newer}")));
    assert_ne!(before.actor("a").id, before.actor("b").id);
    assert_eq!(after.actor("b").id, before.actor("b").id);
    assert_eq!(after.actor("c").properties["to"], before.actor("a").id.into());
}

#[test]
fn streaming_properties_pass_from_maps_and_layers_to_what_is_in_them() {
    let cellar = [
        properties(&[("level:bool", "true"), ("load", "manual"), ("mobile:bool", "true")]),
        layer(r#"name="floor""#, &[1; 4]),
        objects(&object(r#"name="rat""#, &[("range:int", "3")])),
    ];
    let outside = [
        object(r#"name="start" x="4""#, &[("player_start:bool", "true"), ("tags", "north")]),
        object(r#"name="stairs" width="8" height="2" rotation="45""#, &[("volume", "cellar")]),
        object(r#"name="archer""#, &[("range:int", "3")]),
    ];
    let body = [
        properties(&[
            ("farfield_range", ""),
            ("tags", "town"),
            ("id:int", "1"),
            ("volume", "loud"),
        ]),
        format!(r#"<group name="cellar">{}</group>"#, cellar.concat()),
        objects(&outside.concat()),
    ];
    let cooked = cook(r#"class="Town""#, &body.concat());
    let [floor, rat, start, archer, town] =
        ["floor", "rat", "start", "archer", "map"].map(|it| cooked.actor(it));
    assert_eq!([&floor.level, &rat.level, &archer.level], ["cellar", "cellar", "c0_0"]);
    assert_eq!((floor.flags.len(), &rat.flags[..]), (0, &["mobile"][..]));
    assert_eq!(
        [&start.class, &start.level, &start.tags[0]],
        ["PlayerStart", "persistent", "north"]
    );
    assert_eq!([&town.class, &archer.tags[0]], ["Town", "town"]);
    assert_eq!(
        [archer.properties.get("range"), archer.properties.get("tags")],
        [Some(&3.into()), None]
    );
    assert!(cooked.summary.warnings().is_empty(), "{:?}", cooked.summary.warnings());

    let map = cooked.map();
    let (_, stairs) = map.volumes().next().unwrap();
    let holds = |point| stairs.shape().contains(point);
    assert!(holds([1.0, 0.0, 1.5]) && holds([1.0, 50.0, 1.5]) && !holds([2.5, 0.0, 0.5]));
}
