//! Requests by name, volumes and data layers.

use farfield::LevelState::*;
use farfield::build::VolumeDef;
use farfield::{Area, ErrorKind, Flushed, LayerState, LevelRequest, Shape, Target, UnloadRequest};
use farfield_tests::{Blueprint, Rig, tile};

use crate::{NOWHERE, package};

fn manual(names: &[&str]) -> Rig {
    Rig::new(
        Blueprint::new()
            .map(|map| map.levels(names.iter().map(|name| tile(name, 0.0).manual())))
            .build(),
    )
}

#[test]
fn a_name_ignores_case_and_may_leave_out_the_folder() {
    let rig = manual(&["town/Inn", "town/Shop", "port/shop", "cave", "hills/cave"]);
    let found = |name| rig.world.level_name(rig.world.level(name).unwrap()).unwrap();
    assert_eq!(["INN", "Port/Shop", "cave"].map(found), ["town/Inn", "port/shop", "cave"]);
    let error = rig.world.level("shop").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Ambiguous);
    assert!(error.to_string().contains("town/Shop, port/shop"), "{error}");
    assert_eq!(rig.world.level("nn").unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn a_request_can_be_awaited_and_repeats_are_joined() {
    let mut rig = manual(&["a"]);
    let first = rig.world.load_level("a", LevelRequest::visible()).unwrap();
    rig.frame();
    let second = rig.world.load_level("A", LevelRequest::visible()).unwrap();
    let waiter = std::thread::spawn(move || futures::executor::block_on(first));
    assert!(second.result().is_none());
    rig.run_until(|_| second.result().is_some());
    assert_eq!((waiter.join().unwrap(), second.result()), (Ok(()), Some(Ok(()))));
    assert_eq!((rig.state("a"), rig.reads_of(&package("a"))), (LoadedVisible, 1));

    let again = rig.world.load_level("a", LevelRequest::visible()).unwrap();
    rig.frame();
    assert_eq!(again.result(), Some(Ok(())));
    let gone = rig.world.unload_level("a").unwrap();
    rig.run_until(|_| gone.result().is_some());
    assert_eq!((gone.result(), rig.state("a")), (Some(Ok(())), Unloaded));
}

#[test]
fn a_request_that_cannot_be_met_says_why() {
    let blueprint = Blueprint::new().map(|map| map.layer("off", LayerState::Unloaded)).asset(
        "huge.mesh",
        900_000,
        &[],
    );
    let levels = ["broken", "huge", "changed"].map(|name| tile(name, 0.0).manual());
    let archive = blueprint
        .map(|map| map.levels(levels))
        .level(tile("layered", 0.0).manual().layer("off"))
        .build();
    let mut rig = Rig::with(archive, 1, |builder| builder.memory_cap(100_000));
    rig.disk.corrupt("broken.mesh");
    let promises = ["broken", "huge", "changed", "layered"]
        .map(|name| rig.world.load_level(name, LevelRequest::visible()).unwrap());
    let hidden = rig.world.load_level("changed", LevelRequest::hidden()).unwrap();
    rig.settle();
    let kinds = promises.map(|promise| promise.result().unwrap().unwrap_err().kind());
    assert_eq!(
        kinds,
        [ErrorKind::Load, ErrorKind::DoesNotFit, ErrorKind::Superseded, ErrorKind::Invalid]
    );
    assert_eq!((hidden.result(), rig.state("changed")), (Some(Ok(())), LoadedNotVisible));
}

#[test]
fn blocking_requests_make_a_flush_due_both_ways() {
    let mut rig = manual(&["a"]);
    (rig.budget, rig.engine.actor_cost) = Default::default();
    rig.world.load_level("a", LevelRequest::visible().blocking(true)).unwrap();
    for end in [LoadedVisible, Unloaded] {
        rig.frame();
        assert!(rig.world.is_flush_due());
        assert_eq!(
            (rig.flush(Area::Blocking), rig.state("a"), rig.world.is_flush_due()),
            (Flushed::Ready, end, false)
        );
        rig.world.unload_level_with("a", UnloadRequest::default().blocking(true)).unwrap();
    }
}

#[test]
fn unloading_by_name_leaves_a_level_that_a_viewer_wants() {
    let mut rig = Rig::new(Blueprint::strip(1, 100).build());
    rig.viewer(0.0);
    rig.settle();
    let promise = rig.world.unload_level("t0").unwrap();
    rig.frame();
    assert_eq!((promise.result(), rig.state("t0")), (Some(Ok(())), LoadedVisible));
}

#[test]
fn an_interior_loads_in_the_porch_shows_inside_and_leaves_after_the_cool_down() {
    let sphere = |radius| Shape::sphere([0.0; 3], radius).unwrap();
    let porch =
        VolumeDef::new("porch", sphere(30.0)).level("room").target(Target::LoadedNotVisible);
    let inside = VolumeDef::new("Inside", sphere(10.0)).level("room");
    let mut rig = Rig::new(
        Blueprint::new()
            .level(tile("room", 0.0).manual())
            .map(|map| map.volume(porch).volume(inside))
            .build(),
    );
    let viewer = rig.viewer(NOWHERE);
    for (x, state) in [(40.0, Unloaded), (20.0, LoadedNotVisible), (5.0, LoadedVisible)] {
        rig.visit(viewer, x);
        assert_eq!(rig.state("room"), state);
    }
    rig.move_to(viewer, NOWHERE);
    rig.run(110);
    assert_eq!(rig.state("room"), LoadedVisible);
    rig.run(20);
    assert_eq!(rig.state("room"), Unloaded);

    let inside = rig.world.volume("inside").unwrap();
    rig.world.set_volume_enabled(inside, false).unwrap();
    rig.visit(viewer, 5.0);
    assert_eq!(rig.state("room"), LoadedNotVisible);
}

#[test]
fn a_data_layer_caps_its_levels() {
    let blueprint = Blueprint::new()
        .map(|map| map.layer("day", LayerState::Active).layer("night", LayerState::Unloaded));
    let mut rig = Rig::new(
        blueprint
            .level(tile("market", 0.0).layer("day"))
            .level(tile("lamps", 0.0).layer("night"))
            .build(),
    );
    rig.viewer(0.0);
    for (state, lamps) in [
        (LayerState::Unloaded, Unloaded),
        (LayerState::Loaded, LoadedNotVisible),
        (LayerState::Active, LoadedVisible),
    ] {
        rig.world.set_layer("Night", state).unwrap();
        assert!(rig.wait(Area::All).is_ready());
        assert_eq!((rig.state("lamps"), rig.state("market")), (lamps, LoadedVisible));
    }
    let error = rig.world.set_layer("dusk", LayerState::Active).unwrap_err();
    assert!(error.to_string().contains("[\"day\", \"night\"]"), "{error}");
}

#[test]
fn a_level_returns_if_its_layer_is_switched_off_and_on_within_one_frame() {
    use farfield::{Change, LevelState};

    let blueprint = Blueprint::new()
        .map(|map| map.layer("night", LayerState::Active))
        .level(tile("lamps", 0.0).layer("night"));
    let mut rig = Rig::new(blueprint.build());
    let mut switches = vec![
        (LevelState::LoadedNotVisible, LayerState::Active),
        (LevelState::MakingVisible, LayerState::Unloaded),
    ];
    rig.engine.hook = Some(Box::new(move |change, frame, _| {
        if let Change::Level(level) = change
            && level.name() == "lamps"
            && let Some((_, layer)) = switches.pop_if(|(state, _)| *state == level.state())
        {
            frame.world_mut(level.world()).unwrap().set_layer("night", layer).unwrap();
        }
    }));
    rig.viewer(0.0);
    rig.settle();
    assert_eq!(rig.visible(), ["lamps"]);
}
