//! Corners of the specification and its extensions that few exporters reach.

use farfield_content::{COLLISION_KIND, MODEL_KIND};
use farfield_cook::Cooker;
use serde_json::json;

use super::*;

#[test]
fn of_two_equal_keys_the_later_is_meant() {
    let project = Project::new();
    let gltf = Gltf::of(json!([{"name": "it", "mesh": 0}]));
    project.write("a.bin", &gltf.bin);
    let text = gltf.text(Some("a.bin")).replace(r#""name":"#, r#""name": "earlier", "name":"#);
    assert_eq!(project.cook_file(&project.write("a.gltf", &text)).unwrap().actors[0].name, "it");
    let wrong = project.write("a.gltf", text.replace(r#""mesh": 0"#, r#""mesh": true"#));
    refused(project.cook_file(&wrong), &["nodes[0].mesh"]);
}

#[test]
fn blanks_around_a_uri_and_line_breaks_in_it_are_dropped() {
    let (project, gltf) = (Project::new(), Gltf::textured(&["\ta b.png "]));
    project.write("a b.png", png(1, &[[9; 4]]));
    project.write("data.bin", &gltf.bin);
    let file = project.write("a.gltf", gltf.text(Some(" da\r\nta.bin\n")));
    assert_eq!(project.cook_file(&file).unwrap().summary.triangles(), 1);
}

fn lit(nodes: serde_json::Value) -> Gltf {
    let mut gltf = Gltf::of(nodes);
    gltf.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [{"type": "point"}]}});
    gltf
}

#[test]
fn a_hidden_node_and_all_below_it_draw_and_light_nothing_but_still_collide() {
    let visible = |visible: bool| json!({"KHR_node_visibility": {"visible": visible}});
    let mut gltf = lit(json!([
        {"name": "secret", "children": [1, 2, 3], "extensions": visible(false)},
        {"name": "wall", "mesh": 0, "extras": {"collision": "mesh"}},
        {"name": "vase", "mesh": 0, "extensions": visible(true)},
        {"name": "lamp", "extensions": {"KHR_lights_punctual": {"light": 0}}},
        {"name": "seen", "mesh": 0, "extensions": visible(true)},
    ]));
    gltf.json["extensionsRequired"] = json!(["KHR_node_visibility"]);
    let cooked = gltf.cook();
    let having = |kind| {
        let has = |it: &&Actor| !assets(&cooked, it.id, kind).is_empty();
        Vec::from_iter(cooked.actors.iter().filter(has).map(|it| &*it.name))
    };
    assert_eq!((having(MODEL_KIND), having(COLLISION_KIND)), (vec!["seen"], vec!["wall"]));
    assert_eq!(cooked.summary.triangles(), 1);
    assert!(cooked.actors.iter().all(|it| !it.properties.contains_key("light.type")));
    refused(Project::with(Cooker::new().strict(true)).cook(&gltf), &["hidden nodes", "wall"]);
}

#[test]
fn instancing_repeats_a_nodes_mesh_and_not_its_light() {
    let mut gltf = lit(json!([{"name": "posts", "mesh": 0, "translation": [0, 7, 0]}]));
    let places = gltf.floats("VEC3", &[1.0, 0.0, 0.0, 9.0, 0.0, 0.0]);
    gltf.json["nodes"][0]["extensions"] = json!({
        "EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places}},
        "KHR_lights_punctual": {"light": 0},
    });
    let cooked = gltf.cook();
    let is_lit = |it: &&Actor| it.class == "light" || it.properties.contains_key("light.type");
    let lights = cooked.actors.iter().filter(is_lit);
    let lights =
        lights.map(|it| (&*it.class, &it.properties["light.type"], it.world.translation()));
    assert_eq!(Vec::from_iter(lights), [("light", &"point".into(), [0.0, 7.0, 0.0])]);
    assert_eq!(cooked.summary.triangles(), 2);
}
