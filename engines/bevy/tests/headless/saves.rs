//! Saves and restores, with what only the entities know.

use bevy_app::{AppExit, Last};
use bevy_ecs::prelude::*;
use bevy_farfield::prelude::*;
use bevy_farfield::{flush, snapshot};
use serde::{Deserialize, Serialize};

use crate::components::{Health, Locked, with_doors};
use crate::rig::{PATIENCE, Rig, minimal_app};
use crate::worlds::*;

fn play(rig: &mut Rig) {
    rig.edit("door").remove::<Locked>().insert(Health(12));
    rig.place("house", [30.0, 0.0, 0.0]);
    rig.place("cart", [-4.0, 0.0, 0.0]);
    rig.edit("well").despawn();
}

#[track_caller]
fn assert_played(rig: &mut Rig) {
    assert_eq!(rig.actors(), ["cart", "door", "house"]);
    assert_eq!((rig.get("door"), rig.get::<Locked>("door")), (Some(Health(12)), None));
    rig.assert_at("door", [31.0, 2.0, 3.0]);
    rig.assert_at("cart", [-4.0, 0.0, 0.0]);
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_restore_undoes_all_that_followed_a_save_of_spawned_entities() {
    let pack = Pack::of([land()]);
    let mut rig = with_doors(Rig::new(&pack));
    let viewer = rig.enter(VILLAGE);
    let untouched = snapshot(rig.world()).unwrap();
    play(&mut rig);
    let played = snapshot(rig.world()).unwrap();

    rig.edit("door").insert((Health(1), Locked));
    rig.place("house", [9.0; 3]);
    rig.edit("cart").despawn();
    rig.streaming().restore(&played);
    assert!(rig.status().is_loading());
    rig.run_until(|rig| rig.status().is_ready());
    assert_played(&mut rig);

    rig.streaming().restore(&untouched);
    rig.settle();
    rig.leave_and_return(viewer);
    assert_eq!(rig.actors(), VILLAGERS);
    assert_eq!((rig.get("door"), rig.get("door")), (Some(Health(30)), Some(Locked)));
    rig.assert_at("door", [11.0, 2.0, 23.0]);
}

#[test]
fn a_file_of_one_run_takes_the_next_to_its_map() {
    let pack = Pack::of([sea(), land()]);
    let mut rig =
        with_doors(Rig::with(FarfieldPlugin::open(Archive::new(pack.path()).map("land"))));
    rig.watch(|saved: &Saved| Some((saved.path.clone(), saved.result.is_ok())));
    rig.enter(VILLAGE);
    play(&mut rig);
    rig.streaming().save(pack.beside("slot"));
    rig.settle();
    assert_eq!(rig.seen::<(std::path::PathBuf, bool)>(), [(pack.beside("slot"), true)]);

    for is_open in [false, true] {
        let mut rig = with_doors(Rig::new(&pack));
        rig.viewer(VILLAGE);
        if is_open {
            rig.settle();
        }
        rig.streaming().restore_file(pack.beside("slot"));
        rig.run_until(|rig| rig.status().is_ready());
        assert_played(&mut rig);
    }
}

#[test]
fn a_save_and_a_restore_in_one_frame_keep_their_order() {
    let pack = Pack::of([land()]);
    let mut rig = with_doors(Rig::threaded(minimal_app(), FarfieldPlugin::open(pack.path())));
    rig.viewer(VILLAGE);
    flush(rig.world(), PATIENCE);
    let untouched = snapshot(rig.world()).unwrap();
    play(&mut rig);
    rig.streaming().save(pack.beside("before loading"));
    rig.streaming().restore(&untouched);
    flush(rig.world(), PATIENCE);
    assert_eq!(rig.actors(), VILLAGERS);

    rig.streaming().restore_file(pack.beside("before loading"));
    flush(rig.world(), PATIENCE);
    rig.streaming().save(pack.beside("quick"));
    rig.streaming().restore_file(pack.beside("quick"));
    assert_eq!(flush(rig.world(), PATIENCE), Status::Ready);
    rig.frame();
    assert_played(&mut rig);
}

#[test]
fn an_app_that_exits_writes_its_last_save_and_despawns_everything() {
    let pack = Pack::of([land()]);
    let mut rig = with_doors(Rig::threaded(minimal_app(), FarfieldPlugin::open(pack.path())));
    rig.enter(VILLAGE);
    play(&mut rig);
    let path = pack.beside("last");
    rig.app.add_systems(
        Last,
        move |mut streaming: ResMut<Streaming>, mut exit: MessageWriter<AppExit>| {
            streaming.save(&path);
            exit.write(AppExit::Success);
        },
    );
    rig.app.update();
    assert_eq!((rig.status(), rig.actors().len()), (Status::Closed, 0));
    let save = farfield::Save::read_file(pack.beside("last")).unwrap();

    let mut rig = with_doors(Rig::new(&pack));
    rig.streaming().restore(&save);
    rig.enter(VILLAGE);
    assert_played(&mut rig);
}

#[test]
fn a_save_with_no_map_overwrites_nothing() {
    let pack = Pack::of([land()]);
    std::fs::write(pack.beside("slot"), "precious").unwrap();
    let mut rig = Rig::with(FarfieldPlugin::default());
    rig.streaming().save(pack.beside("slot"));
    rig.settle();
    assert_eq!(rig.errors(), [StreamingError::NoMap]);
    assert_eq!(std::fs::read(pack.beside("slot")).unwrap(), b"precious");
}

#[test]
fn a_file_that_is_no_save_is_named_and_play_goes_on() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    rig.enter(VILLAGE);
    let house = rig.named("house");
    std::fs::write(pack.beside("torn.save"), "junk").unwrap();
    rig.streaming().restore_file(pack.beside("torn.save"));
    rig.settle();
    rig.assert_one_error("torn.save");
    assert_eq!((rig.status(), rig.named("house")), (Status::Ready, house));
}

#[test]
fn what_another_version_of_the_game_cannot_read_is_reported_and_kept() {
    #[derive(Component, Serialize, Deserialize)]
    struct Words(String);
    #[derive(Component, Serialize, Deserialize)]
    struct Painted;

    let pack = Pack::of([land()]);
    let mut rig = with_doors(Rig::new(&pack));
    rig.enter(VILLAGE);
    play(&mut rig);
    let save = snapshot(rig.world()).unwrap();

    let mut other = Rig::new(&pack);
    other.app.persist::<Words>("health").persist::<Painted>("painted");
    other.streaming().restore(&save);
    other.enter(VILLAGE);
    other.assert_one_error("\"health\" of actor \"door\"");
    other.edit("door").insert(Painted);

    rig.streaming().restore(&snapshot(other.world()).unwrap());
    rig.settle();
    assert_played(&mut rig);
}
