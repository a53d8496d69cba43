//! What it takes to go from one world to the next: hiding, copying actors and an empty map.

use farfield::build::LevelDef;
use farfield::{ActorDef, Area, ErrorKind, LevelRequest, LevelState, Readiness, Value, ValueRef};
use farfield_tests::{Blueprint, Event, Rig, actor, at, id};

fn yard() -> Rig {
    let cart = [actor("cart", 10.0), actor("wheel", 1.0).parent(id("cart")).asset("wheel.mesh")];
    let shed = LevelDef::new("shed").manual().actor(actor("rake", 0.0));
    let blueprint = Blueprint::strip(2, 100).level(shed);
    Rig::new(blueprint.map(|map| map.persistent(LevelDef::new("yard").actors(cart))).build())
}

#[test]
fn a_hidden_world_is_ready_once_loaded_and_is_shown_with_no_reading() {
    let mut rig = yard();
    rig.world.set_hidden(true);
    let viewer = rig.viewer(0.0);
    let shed = rig.world.load_level("shed", LevelRequest::visible()).unwrap();
    rig.settle();
    assert_eq!(rig.world.readiness(Area::Viewer(viewer)), Readiness::Ready);
    assert_eq!((rig.world.actor_count(), rig.state("t1")), (0, LevelState::LoadedNotVisible));
    assert_eq!(shed.result(), None);
    let wheel = rig.world.cooked_actor(rig.world.level("yard").unwrap(), 1).unwrap();
    assert_eq!((wheel.name(), wheel.world_transform()), ("wheel", at(11.0)));

    let reads = rig.disk.reads_submitted();
    rig.world.set_hidden(false);
    assert!(rig.world.readiness(Area::Viewer(viewer)).is_pending());
    rig.settle();
    assert_eq!((rig.visible(), shed.result()), (vec!["t0", "t1", "shed"], Some(Ok(()))));
    assert_eq!(rig.disk.reads_submitted(), reads);
}

#[test]
fn a_copied_tree_spawns_in_an_empty_world_and_never_twice() {
    let mut rig = yard();
    rig.settle();
    rig.world.set_state(id("wheel"), b"bent").unwrap();
    rig.world.spawn(ActorDef::new(id("mud"), "mud").parent(id("wheel"))).unwrap();
    let tree = rig.world.copy_tree(id("cart")).unwrap();
    assert_eq!(Vec::from_iter(tree.ids()), ["cart", "wheel", "mud"].map(id));
    assert_eq!(rig.world.spawn_tree(&tree).unwrap_err().kind(), ErrorKind::Duplicate);

    let runtime = rig.world.runtime_mut();
    let void = runtime.add_world(runtime.empty_map("void").unwrap());
    runtime.world_mut(void).unwrap().spawn_tree(&tree).unwrap();
    rig.run(10);
    let void = rig.world.runtime().world(void).unwrap();
    assert_eq!((void.actor_count(), void.world_transform(id("mud"))), (3, Some(at(11.0))));
    assert_eq!(void.actor(id("wheel")).unwrap().state(), Some(&b"bent"[..]));
    assert_eq!(rig.engine.count(&Event::Upload("wheel.mesh".into())), 1);
}

#[test]
fn kept_garbage_outlasts_its_delay() {
    let mut rig = yard();
    let viewer = rig.viewer(0.0);
    rig.settle();
    for keep in [true, false] {
        rig.world.runtime_mut().keep_garbage(keep);
        rig.visit(viewer, 9000.0);
        assert_eq!(rig.world.runtime().asset("t0.mesh").is_some(), keep);
    }
}

#[test]
fn a_value_is_read_back_from_exactly_its_bytes() {
    let value = Value::List(vec!["text".into(), [1.0, 2.0].into(), id("cart").into()]);
    let bytes = value.to_bytes().unwrap();
    assert_eq!(ValueRef::from_bytes(&bytes), Ok(value.as_ref()));
    assert!(ValueRef::from_bytes(&[&bytes[..], &[0]].concat()).is_err());
    assert!(Value::Float(f64::INFINITY).to_bytes().is_err());
}
