//! Opening, closing, travel, and what a loading screen sees of them.

use std::time::Duration;

use bevy_app::Update;
use bevy_ecs::prelude::*;
use bevy_farfield::flush;
use bevy_farfield::prelude::*;
use bevy_time::{Time, Virtual};
use farfield::build::MapDef;
use farfield::game::Event as Happening;
use farfield::loader::ArchiveWriter;
use farfield::{Area, Notice, Settings};

use crate::rig::{PATIENCE, Rig, minimal_app};
use crate::worlds::*;

#[test]
fn the_fraction_rises_until_the_view_is_whole_and_walking_is_not_loading() {
    let pack = Pack::of([crowd(2000)]);
    let mut rig = Rig::new(&pack);
    let clock = rig.clock.clone();
    rig.app.add_observer(move |_: On<Add, StreamedActor>| clock.advance(Duration::from_millis(1)));
    rig.world().resource_mut::<Time<Virtual>>().pause();
    let viewer = rig.viewer(VILLAGE);
    let mut fractions = Vec::new();
    rig.run_until(|rig| {
        let Status::Loading(fraction) = rig.status() else { return true };
        fractions.push(fraction);
        false
    });
    assert_eq!((rig.status(), rig.actors().len()), (Status::Ready, 2000));
    fractions.dedup();
    assert!(fractions.is_sorted() && fractions.len() > 50, "{fractions:?}");
    assert!(fractions[0] == 0.0 && (0.99..1.0).contains(fractions.last().unwrap()));

    rig.world().resource_mut::<Time<Virtual>>().unpause();
    rig.visit(viewer, NOWHERE);
    rig.put(viewer, VILLAGE);
    for _ in 0..20 {
        rig.frame();
        assert_eq!(rig.status(), Status::Ready);
    }
    assert!((1..2000).contains(&rig.actors().len()));
}

#[test]
fn run_conditions_follow_the_world() {
    #[derive(Resource, Default)]
    struct Ran(Vec<&'static str>);
    let note = |name| move |mut ran: ResMut<Ran>| ran.0.push(name);
    let take = |rig: &mut Rig| {
        rig.world().resource_mut::<Ran>().0.clear();
        rig.frame();
        std::mem::take(&mut rig.world().resource_mut::<Ran>().0)
    };

    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    let around_tower = Area::around(TOWER.as_dvec3().into(), 10.0);
    let systems = (
        note("loading").run_if(world_loading),
        note("ready").run_if(world_ready),
        note("village").run_if(level_visible("village")),
        note("tower").run_if(area_ready(around_tower)),
    );
    rig.app.init_resource::<Ran>().add_systems(Update, systems.chain());
    assert_eq!(take(&mut rig), ["loading"]);
    let viewer = rig.enter(VILLAGE);
    assert_eq!(take(&mut rig), ["ready", "village"]);
    rig.visit(viewer, TOWER);
    assert_eq!(take(&mut rig), ["ready", "tower"]);
}

#[test]
fn the_first_viewer_and_a_blocking_request_each_bring_the_loading_screen_back() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    rig.settle();
    rig.viewer(TOWER);
    for actors in [&["tower"][..], &["barrel", "tower"]] {
        assert_eq!(rig.status(), Status::Ready);
        rig.frame();
        assert!(rig.status().is_loading());
        rig.run_until(|rig| rig.status().is_ready());
        assert_eq!(rig.actors(), actors);
        rig.world().spawn(RequestedLevel::visible("cellar").blocking(true));
    }
}

#[test]
fn a_viewer_that_is_placed_on_arrival_is_waited_for() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    rig.viewer(NOWHERE);
    let place = |mut events: MessageReader<GameEvent>,
                 mut viewer: Single<
        &mut bevy_transform::prelude::Transform,
        With<StreamingViewer>,
    >| {
        if events.read().any(|it| matches!(it.event, Happening::Arrived { .. })) {
            viewer.translation = TOWER;
        }
    };
    rig.app.add_systems(Update, place);
    rig.run_until(|rig| rig.status().is_ready());
    assert_eq!(rig.actors(), ["tower"]);
}

#[test]
fn archives_open_and_close_after_start_up() {
    let (first, second) = (Pack::of([land()]), Pack::of([crowd(1), sea()]));
    let mut rig = Rig::with(FarfieldPlugin::default());
    rig.enter(VILLAGE);
    assert_eq!(rig.status(), Status::Closed);
    let before = rig.entity_count();

    rig.streaming().open(first.path());
    rig.settle();
    assert_eq!(rig.actors(), VILLAGERS);
    rig.streaming().open(Archive::new(second.path()).map("sea"));
    rig.run_until(|rig| {
        assert!(rig.actors().len() == 1 || !rig.actors().contains(&"boat".into()));
        rig.status().is_ready()
    });
    assert_eq!(rig.actors(), ["boat"]);

    rig.streaming().close();
    assert_eq!(rig.status(), Status::Closing);
    rig.settle();
    assert_eq!((rig.status(), rig.entity_count()), (Status::Closed, before));
    assert_eq!(rig.errors(), []);
}

#[test]
fn the_last_archive_to_be_asked_for_is_the_only_one_mounted() {
    let (first, second) = (Pack::of([land()]), Pack::of([sea()]));
    let mut rig = Rig::new(&first);
    rig.streaming().open(first.beside("absent.pack"));
    rig.streaming().open(second.path());
    rig.enter(VILLAGE);
    assert_eq!((rig.actors(), rig.errors()), (vec!["boat".into()], &[][..]));
    rig.streaming().open_level("land").unwrap();
    rig.settle();
    rig.assert_one_error("land");
}

#[test]
fn a_patch_lies_over_its_archive() {
    let (old, new) = (Pack::of([crowd(1)]), Pack::of([crowd(3)]));
    let [base, next] = [&old, &new].map(|it| farfield::loader::Archive::open(it.path()).unwrap());
    let patch = old.beside("patch.pack");
    ArchiveWriter::create(&patch).unwrap().write_patch(&base, &next).unwrap();
    let mut rig = Rig::with(FarfieldPlugin::open(Archive::new(old.path()).patch(patch)));
    rig.enter(VILLAGE);
    assert_eq!(rig.actors().len(), 3);
}

#[test]
fn what_the_game_has_mounted_can_be_opened() {
    let pack = Pack::of([sea()]);
    let mut rig = Rig::with(FarfieldPlugin::default());
    rig.streaming().runtime().loader().mount(pack.path()).unwrap();
    rig.streaming().open(Archive::mounted());
    rig.enter(VILLAGE);
    assert_eq!(rig.actors(), ["boat"]);
}

#[test]
fn travel_takes_the_viewers_and_the_origin_along() {
    let pack = Pack::of([land(), sea()]);
    let mut rig = Rig::new(&pack);
    rig.watch(|it: &GameEvent| match &it.event {
        Happening::Arrived { url, .. } => Some(url.map().to_owned()),
        _ => None,
    });
    rig.watch(|shifted: &OriginShifted| Some(shifted.origin));
    rig.enter(VILLAGE);
    rig.streaming().set_origin([1000.0, 0.0, 0.0]).unwrap();
    rig.settle();

    rig.streaming().open_level("sea").unwrap();
    assert_eq!(rig.status(), Status::Loading(0.0));
    rig.run_until(|rig| rig.status().is_ready());
    assert_eq!(rig.actors(), ["boat"]);
    rig.assert_at("boat", [-993.0, 0.0, 0.0]);
    assert_eq!(rig.seen::<String>(), ["land", "sea"]);
    assert_eq!(rig.seen::<bevy_math::DVec3>().len(), 1);
}

#[test]
fn a_travel_that_is_asked_for_while_opening_replaces_the_first_map() {
    let pack = Pack::of([land(), sea()]);
    let mut rig = Rig::new(&pack);
    rig.streaming().open_level("sea").unwrap();
    rig.enter(VILLAGE);
    assert_eq!(rig.actors(), ["boat"]);
    assert_eq!(rig.streaming().stats().actors_despawned, 0);
}

#[test]
fn a_game_that_wants_no_mode_gets_none_whatever_the_map_names() {
    let map = MapDef::new("arena").settings(Settings::default().with_game_mode("unheard of"));
    let script = farfield::game::script_actor("pit", "Unknown");
    let pack = Pack::of([map.level(level("pit", VILLAGE, [script]))]);
    let mut rig = Rig::new(&pack);
    rig.enter(VILLAGE);
    assert_eq!((rig.status(), rig.actors().len(), rig.errors()), (Status::Ready, 1, &[][..]));
}

#[test]
fn with_real_workers_a_flush_opens_and_closes() {
    let (first, second) = (Pack::of([land()]), Pack::of([sea()]));
    let mut rig = Rig::threaded(minimal_app(), FarfieldPlugin::open(first.path()));
    rig.viewer(VILLAGE);
    assert_eq!(flush(rig.world(), PATIENCE), Status::Ready);
    assert_eq!(rig.actors(), VILLAGERS);

    rig.streaming().open(second.path());
    assert_eq!(flush(rig.world(), Duration::MAX), Status::Ready);
    assert_eq!(rig.actors(), ["boat"]);

    rig.streaming().close();
    assert_eq!((flush(rig.world(), PATIENCE), rig.actors().len()), (Status::Closed, 0));
}

#[test]
fn an_observer_cannot_open_a_frame_within_a_frame() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    rig.app.add_observer(|_: On<Add, StreamedActor>, mut commands: Commands| {
        commands.queue(|world: &mut World| assert!(flush(world, PATIENCE).is_loading()));
    });
    rig.enter(VILLAGE);
    assert_eq!(rig.actors(), VILLAGERS);
}

#[test]
fn a_lack_of_viewers_is_noticed_only_once_the_game_could_have_added_one() {
    let pack = Pack::of([land()]);
    for adds_one in [false, true] {
        let mut rig = Rig::new(&pack);
        rig.watch(|notice: &StreamingNotice| Some(notice.0.clone()));
        rig.app.add_systems(
            Update,
            move |mut events: MessageReader<GameEvent>, mut commands: Commands| {
                if adds_one && events.read().any(|it| matches!(it.event, Happening::Arrived { .. }))
                {
                    commands.spawn(StreamingViewer::default());
                }
            },
        );
        rig.settle();
        let expected = if adds_one { vec![] } else { vec![Notice::NoViewers] };
        assert_eq!(rig.seen::<Notice>(), expected);
    }
}
