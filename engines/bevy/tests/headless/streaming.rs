//! What arrives, when, and that it all leaves.

use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_farfield::prelude::*;
use bevy_transform::prelude::*;
use farfield::build::{AssetDef, MapDef};
use farfield::game::Event as Happening;
use farfield::{Aabb, AddedLevel, Area, Change, Generating, Kind, LayerState, LevelState, Viewer};

use crate::rig::Rig;
use crate::worlds::*;

#[test]
fn actors_arrive_with_their_names_parents_and_places() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    let viewer = rig.enter(VILLAGE);

    assert_eq!(rig.actors(), VILLAGERS);
    rig.assert_at("door", [11.0, 2.0, 23.0]);
    let house = rig.named("house");
    assert_eq!(rig.get("door"), Some(ChildOf(house)));
    let actor: StreamedActor = rig.get("house").unwrap();
    assert_eq!((actor.id(), actor.detail()), (id("house"), 0));
    assert_eq!(rig.streaming().entity(actor.id()), Some(house));
    assert_eq!(rig.streaming().entity(actor.handle()), Some(house));
    assert_eq!(rig.streaming().actor_of(&actor).unwrap().class(), "Building");

    rig.visit(viewer, TOWER);
    assert_eq!(rig.actors(), ["tower"]);
    assert_eq!(rig.streaming().entity(actor.id()), None);
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_viewer_streams_where_its_parent_puts_it_until_it_is_removed() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    let vehicle = rig.world().spawn(Transform::from_translation(TOWER)).id();
    let camera = rig.world().spawn((StreamingViewer::default(), ChildOf(vehicle))).id();
    rig.settle();
    assert_eq!(rig.actors(), ["tower"]);
    assert_eq!(rig.streaming().stats().actors_despawned, 0);

    let far_sighted = StreamingViewer(Viewer::at([0.0; 3]).with_range_scale(20.0));
    rig.world().entity_mut(camera).insert(far_sighted);
    rig.settle();
    let viewer = rig.streaming().viewer(camera).unwrap();
    assert!(rig.streaming().readiness(Area::Viewer(viewer)).is_ready());
    assert_eq!(rig.actors().len(), 5);

    rig.world().entity_mut(camera).remove::<StreamingViewer>();
    rig.settle();
    assert_eq!((rig.streaming().viewer(camera), rig.actors().len()), (None, 0));
}

#[test]
fn a_crowd_gets_its_room_early_and_takes_no_more_ids_than_it_has_entities() {
    let pack = Pack::of([crowd(600)]);
    let mut rig = Rig::new(&pack);
    let freed: Vec<_> = (0..1000).map(|_| rig.world().spawn_empty().id()).collect();
    freed.iter().for_each(|&entity| _ = rig.world().despawn(entity));
    rig.enter(VILLAGE);

    let table = rig.edit("post").location().table_id;
    assert!(rig.world().storages().tables[table].capacity() >= 16_384);
    let later = (0..2000).map(|_| rig.world().spawn_empty().id().index_u32()).max().unwrap();
    assert!(later < rig.entity_count() + 500, "{later}");
    assert_eq!(rig.actors().len(), 600);
}

#[test]
fn the_work_of_observers_counts_toward_the_budget_which_is_larger_while_loading() {
    const COST: Duration = Duration::from_micros(100);
    let pack = Pack::of([crowd(2000)]);
    let mut rig = Rig::new(&pack);
    let clock = rig.clock.clone();
    rig.app.add_observer(move |_: On<Add, StreamedActor>| clock.advance(COST));
    let clock = rig.clock.clone();
    rig.app.add_observer(move |_: On<Remove, StreamedActor>| clock.advance(COST));
    let viewer = rig.enter(NOWHERE);

    // 2 ms are 20 actors and 16 ms are 160, and a frame may overrun by an eighth.
    for (at, is_loading, count, most) in [
        (VILLAGE, false, 2000, 20..=23),
        (NOWHERE, false, 0, 20..=23),
        (VILLAGE, true, 2000, 160..=180),
    ] {
        rig.put(viewer, at);
        if is_loading {
            rig.streaming().begin_loading();
        }
        let mut worst = 0;
        for _ in 0..300 {
            let before = rig.streaming().actor_count();
            rig.frame();
            let done = rig.streaming().actor_count().abs_diff(before);
            assert_eq!(rig.streaming().frame_time(), COST * done as u32);
            worst = worst.max(done);
        }
        assert!(most.contains(&worst), "{worst} actors in one frame");
        assert_eq!(rig.actors().len(), count);
    }
}

#[test]
fn level_states_reach_readers_and_observers() {
    #[derive(Resource, Default)]
    struct ActorsWhenVisible(usize);

    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    rig.watch(|LevelChanged(level): &LevelChanged| {
        assert_ne!(level.name(), "");
        (level.name() == "village").then_some(level.state())
    });
    rig.app.init_resource::<ActorsWhenVisible>().add_observer(
        |changed: On<LevelChanged>,
         actors: Query<(), With<StreamedActor>>,
         mut count: ResMut<ActorsWhenVisible>| {
            let level = &changed.event().0;
            if (level.name(), level.state()) == ("village", LevelState::LoadedVisible) {
                count.0 = actors.count();
            }
        },
    );
    let viewer = rig.enter(VILLAGE);
    let spawned = rig.streaming().actor_count();
    assert_eq!(rig.world().resource::<ActorsWhenVisible>().0, spawned);
    rig.visit(viewer, NOWHERE);

    use LevelState::*;
    let rise = [Loading, LoadedNotVisible, MakingVisible, LoadedVisible];
    let fall = [MakingInvisible, LoadedNotVisible, Unloaded];
    assert_eq!(rig.seen::<LevelState>(), [&rise[..], &fall].concat());
}

#[test]
fn a_kind_of_asset_that_the_game_asks_for_is_passed_on() {
    const SOUND: Kind = Kind::new(*b"SOND");
    let bell = actor("bell", [0.0; 3]).asset("ring");
    let map = MapDef::new("map").level(level("church", VILLAGE, [bell]));
    let pack = Pack::with_assets([map], [("ring", AssetDef::new(SOUND, b"dong".to_vec()))]);
    let mut rig =
        Rig::with(FarfieldPlugin::open(pack.path()).configure(|it| it.only_kinds([SOUND])));
    rig.watch(|StreamingChange(change): &StreamingChange| match change {
        Change::Upload(upload) => Some(upload.bytes().unwrap().to_vec()),
        Change::Release(asset) => Some(asset.name().into()),
        _ => None,
    });
    let viewer = rig.enter(VILLAGE);
    rig.visit(viewer, NOWHERE);
    assert_eq!(rig.seen::<Vec<u8>>(), [b"dong", b"ring"]);
}

#[test]
fn a_level_is_there_while_any_entity_asks_for_it() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    let [first, second, hidden] = [
        RequestedLevel::visible("cellar"),
        RequestedLevel::visible("CELLAR"),
        RequestedLevel::hidden("cellar"),
    ]
    .map(|request| rig.world().spawn(request).id());
    rig.enter(NOWHERE);
    let cellar = rig.streaming().level("cellar").unwrap();

    use LevelState::*;
    for (entity, state) in [(first, LoadedVisible), (second, LoadedNotVisible), (hidden, Unloaded)]
    {
        rig.world().despawn(entity);
        rig.settle();
        assert_eq!(rig.streaming().level_state(cellar), state);
        assert_eq!(rig.actors().len(), usize::from(state == LoadedVisible));
    }
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_request_finds_a_level_that_is_added_after_it() {
    fn plant(streaming: &mut Streaming) {
        let bounds = Aabb::new([0.0; 3], [1.0; 3]);
        streaming.set_generator("trees", |it: &Generating| {
            Ok(level(it.name(), VILLAGE, [actor("oak", [0.0; 3])]))
        });
        streaming.add_level(AddedLevel::generated("wood", "trees", bounds)).unwrap();
    }

    let pack = Pack::of([sea()]);
    let mut rig = Rig::new(&pack);
    rig.app.add_observer(|news: On<GameEvent>, mut streaming: ResMut<Streaming>| {
        if matches!(news.event, Happening::WorldChanged { .. }) {
            plant(&mut streaming);
        }
    });
    rig.world().spawn(RequestedLevel::visible("wood"));
    rig.enter(NOWHERE);
    assert_eq!((rig.actors(), rig.errors()), (vec!["oak".into()], &[][..]));

    let wood = rig.streaming().level("wood").unwrap();
    rig.streaming().remove_level(wood).unwrap();
    rig.settle();
    rig.assert_one_error("wood");
    assert!(rig.actors().is_empty());
    plant(&mut rig.streaming());
    rig.settle();
    assert_eq!(rig.actors(), ["oak"]);
}

#[test]
fn a_layer_can_be_set_before_its_map_is_open() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    rig.streaming().set_layer("night", LayerState::Active).unwrap();
    rig.enter(VILLAGE);
    assert_eq!(rig.actors(), ["cart", "door", "house", "lamp", "well"]);

    rig.streaming().set_layer("night", LayerState::Unloaded).unwrap();
    rig.settle();
    assert_eq!(rig.actors(), VILLAGERS);
    assert!(rig.streaming().set_layer("noon", LayerState::Active).is_err());
}

#[test]
fn a_stand_in_is_marked_and_swaps_with_no_hole() {
    let far = level("far", VILLAGE, [actor("blur", [0.0; 3])]).range(8000.0);
    let near = level("near", VILLAGE, [actor("house", [0.0; 3])]);
    let pack = Pack::of([MapDef::new("map").level(near).level(far.stands_in_for("near"))]);
    let mut rig = Rig::new(&pack);
    let viewer = rig.enter(TOWER);
    assert_eq!(rig.get::<StreamedActor>("blur").unwrap().detail(), 1);

    for (at, name) in [(VILLAGE, "house"), (TOWER, "blur")] {
        rig.put(viewer, at);
        for _ in 0..50 {
            rig.frame();
            assert!(!rig.actors().is_empty());
        }
        assert_eq!(rig.actors(), [name]);
    }
}

#[test]
fn an_actor_with_physics_is_activated_only_over_ground() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    rig.enter(VILLAGE);
    let mut activated = rig.world().query_filtered::<Entity, With<Activated>>();
    assert_eq!(activated.single(rig.world()).unwrap(), rig.named("cart"));

    // Beside the tower, whose level has not arrived.
    rig.place("cart", [5001.0, 1.0, 0.0]);
    rig.settle();
    assert_eq!(activated.iter(rig.world()).count(), 0);
}

#[test]
fn an_entity_that_the_game_despawns_stays_gone_with_its_children() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    let viewer = rig.enter(VILLAGE);
    rig.edit("house").despawn();
    assert_eq!(rig.streaming().entity(id("door")), None);
    rig.leave_and_return(viewer);
    assert_eq!(rig.actors(), ["cart", "well"]);
    assert_eq!(rig.errors(), []);
}

#[test]
fn a_root_that_is_despawned_while_its_level_spawns_leaves_no_orphan() {
    #[derive(Resource)]
    struct Fuse(u32);

    let posts = (0..200).map(|n| actor(&format!("post {n}"), [0.0; 3]).parent(id("root")));
    let actors = [actor("root", [0.0; 3]), actor("well", [0.0; 3])].into_iter().chain(posts);
    let pack = Pack::of([MapDef::new("map").level(level("square", VILLAGE, actors))]);
    for spawns in [2, 3, 4, 17, 30, 199] {
        let mut rig = Rig::new(&pack);
        let viewer = rig.enter(NOWHERE);
        let clock = rig.clock.clone();
        rig.app.insert_resource(Fuse(spawns)).add_observer(
            move |_: On<Add, StreamedActor>,
                  streaming: Res<Streaming>,
                  mut fuse: ResMut<Fuse>,
                  mut commands: Commands| {
                clock.advance(Duration::from_micros(50));
                fuse.0 = fuse.0.wrapping_sub(1);
                if fuse.0 == 0 {
                    commands.entity(streaming.entity(id("root")).unwrap()).despawn();
                }
            },
        );
        let before = rig.entity_count();
        rig.visit(viewer, VILLAGE);
        assert_eq!((rig.actors(), rig.entity_count()), (vec!["well".into()], before + 1));
        rig.visit(viewer, NOWHERE);
        assert_eq!((rig.entity_count(), rig.errors()), (before, &[][..]));
    }
}

#[test]
fn an_actor_that_is_despawned_as_it_spawns_is_not_among_its_parents_children() {
    let pack = Pack::of([land()]);
    let mut rig = Rig::new(&pack);
    rig.app.add_observer(
        |added: On<Add, StreamedActor>, actors: Query<&StreamedActor>, mut commands: Commands| {
            if actors.get(added.entity).unwrap().id() == id("door") {
                commands.entity(added.entity).despawn();
            }
        },
    );
    rig.enter(VILLAGE);
    assert_eq!(rig.actors(), ["cart", "house", "well"]);
    assert!(!rig.edit("house").contains::<Children>());
}
