use farfield_cook::{CookErrorKind, Cooker};
use farfield_world::{ActorId, Value as Property};

use super::*;

fn ids(cooked: &Cooked, names: &[&str]) -> Property {
    Property::List(names.iter().map(|name| cooked.actor(name).id.into()).collect())
}

#[test]
fn actors_that_refer_to_each_other_load_together_and_have_each_others_ids() {
    let project = Project::new();
    let nodes = json!([
        thing("switch", 0.0, 0.2, json!({"references": "gate", "range": 20})),
        thing("Gate.004", 2000.0, 5.0, json!({"references": ["7"]})),
        thing("bell", 4000.0, 5.0, json!({"id": 7})),
        thing("tree", 4000.0, 5.0, json!({})),
    ]);
    let cooked = project.cook(&Gltf::of(nodes)).unwrap();
    assert_eq!(cooked.actor("switch").properties["references"], ids(&cooked, &["Gate.004"]));
    assert_eq!(cooked.actor("Gate.004").properties["references"], ids(&cooked, &["bell"]));

    let mut walker = Walker::new(&project, [-300.0, 0.0, 0.0]);
    let seen =
        |walker: &Walker| ["switch", "Gate.004", "bell", "tree"].map(|name| walker.sees(name));
    assert_eq!(seen(&walker), [true, true, true, false]);
    walker.go([-3000.0, 0.0, 0.0]);
    assert_eq!(seen(&walker), [false; 4]);
}

#[test]
fn of_namesakes_the_nearest_relative_is_meant() {
    let pointer = json!({"opens": {"name": "door", "type": "Object"}});
    let cooked = cook([
        group("east", &[1, 2], json!({})),
        thing("east key", 0.0, 1.0, pointer.clone()),
        thing("door", 0.0, 1.0, json!({})),
        group("west", &[4, 5], json!({})),
        thing("west key", 900.0, 1.0, pointer.clone()),
        thing("door", 900.0, 1.0, json!({})),
        thing("lost key", 0.0, 1.0, pointer),
    ]);
    for side in ["east", "west"] {
        let door = cooked.actor(side).id.child("door");
        assert_eq!(cooked.actor(&format!("{side} key")).properties["opens"], door.into());
    }
    assert_eq!(cooked.actor("lost key").properties["opens"], Property::Null);
    assert_warns(&cooked, &["several nodes", "`door`", "lost key"]);
}

#[test]
fn what_is_always_loaded_keeps_what_it_needs_but_a_manager_does_not() {
    let cooked = cook([
        thing("sun dial", 0.0, 5.0, json!({"always_loaded": true, "references": "gnomon"})),
        thing("gnomon", 900.0, 5.0, json!({"references": "shadow"})),
        thing("shadow", 1800.0, 5.0, json!({})),
        thing("visitor", 2700.0, 5.0, json!({"references": "sun dial"})),
        json!({"name": "rules", "extras": {"manager": true, "references": "visitor"}}),
    ]);
    let always = ["gnomon", "shadow", "visitor"].map(|it| cooked.actor(it).level == "persistent");
    assert_eq!(always, [true, true, false]);
    assert_eq!(cooked.actor("rules").properties["references"], ids(&cooked, &["visitor"]));
    assert_eq!(cooked.summary.warnings(), [""; 0]);
}

#[test]
fn a_reference_joins_a_level_but_never_two_levels_or_layers() {
    let cooked = cook([
        thing("a", 0.0, 5.0, json!({"level": "inn", "references": "b, c"})),
        thing("b", 900.0, 5.0, json!({})),
        thing("c", 0.0, 5.0, json!({"level": "mill", "references": "d"})),
        thing("d", 0.0, 5.0, json!({"layer": "night"})),
    ]);
    assert_eq!(
        ["a", "b", "c", "d"].map(|it| &*cooked.actor(it).level),
        ["inn", "inn", "mill", "c0_0.1"]
    );
    assert_eq!(cooked.actor("a").properties["references"], ids(&cooked, &["b", "c"]));
    assert_warns(&cooked, &["do not load together", "node \"a\"", "1 more"]);
}

#[test]
fn a_reference_finds_an_id_in_another_file_and_one_to_nothing_is_a_loss() {
    let project = Project::with(Cooker::new().strict(true));
    let switch = Gltf::of(json!([thing("switch", 0.0, 5.0, json!({"references": "gate"}))]));
    project.write("town/a.glb", switch.glb());
    let error =
        refused(project.cook_file(&project.path("town")), &["to nothing", "`gate`", "a.glb"]);
    assert_eq!(error.kind(), CookErrorKind::Strict);

    project.write(
        "town/b.glb",
        Gltf::of(json!([thing("it", 900.0, 5.0, json!({"id": "gate"}))])).glb(),
    );
    let cooked = project.cook_file(&project.path("town")).unwrap();
    let gate = Property::List(vec![ActorId::from_key("gate").into()]);
    assert_eq!(cooked.actor("switch").properties["references"], gate);
    assert_eq!(cooked.actor("switch").level, cooked.actor("it").level);
}

#[test]
fn a_node_can_stand_in_for_a_collection() {
    let project = Project::new();
    let nodes = json!([
        group("castle", &[1, 2], json!({})),
        thing("keep", 0.0, 30.0, json!({})),
        thing("wall", 200.0, 30.0, json!({})),
        thing("outline", 0.0, 230.0, json!({"stands_in_for": "castle", "range": 3000})),
    ]);
    assert_eq!(project.cook(&Gltf::of(nodes)).unwrap().summary.triangles(), 2);
    let mut walker = Walker::new(&project, [0.0; 3]);
    for (x, seen) in
        [(2500.0, [false, false, true]), (0.0, [true, true, false]), (9000.0, [false; 3])]
    {
        walker.go([x, 0.0, 0.0]);
        assert_eq!(["keep", "wall", "outline"].map(|name| walker.sees(name)), seen, "at {x}");
    }
}
