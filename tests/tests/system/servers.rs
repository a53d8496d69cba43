//! What a dedicated server needs.

use farfield::{Kind, LevelChanges, Notice, ValueRef};
use farfield_tests::Event::*;
use farfield_tests::{Blueprint, Rig, actor, at, id, tile};

use crate::NOWHERE;

/// W12
#[test]
fn two_distant_viewers_both_get_their_areas_and_having_none_is_diagnosed() {
    let mut rig =
        Rig::new(Blueprint::new().level(tile("north", 0.0)).level(tile("south", 50_000.0)).build());
    let viewers = [rig.viewer(0.0), rig.viewer(50_000.0)];
    rig.settle();
    assert_eq!((rig.visible(), rig.engine.notices().count()), (vec!["north", "south"], 0));
    viewers.into_iter().for_each(|viewer| rig.world.remove_viewer(viewer).unwrap());
    rig.settle();
    assert_eq!(
        (rig.visible().len(), rig.engine.notices().collect::<Vec<_>>()),
        (0, vec![&Notice::NoViewers])
    );
}

#[test]
fn a_server_never_reads_a_texture() {
    let (hull, texture) = (Kind::new(*b"HULL"), Kind::new(*b"TEXR"));
    let level = tile("a", 0.0).actor(actor("rock", 0.0).asset("rock.texture").asset("rock.hull"));
    let blueprint = Blueprint::new().level(level).asset_of(hull, "rock.hull", 100, &[]).asset_of(
        texture,
        "rock.texture",
        5_000_000,
        &[],
    );
    let mut rig =
        Rig::with(blueprint.build(), 1, |builder| builder.only_kinds([hull]).memory_cap(100_000));
    rig.viewer(0.0);
    rig.settle();
    let rock = &rig.engine.actor(id("rock")).unwrap().actor;
    assert_eq!(rock.assets().map(|asset| asset.name()).collect::<Vec<_>>(), ["rock.hull"]);
    assert_eq!((rig.reads_of("rock.texture"), rig.world.stats().uploads), (0, 1));
}

#[test]
fn each_viewer_hears_of_the_levels_that_enter_and_leave_its_range() {
    let mut rig = Rig::new(Blueprint::strip(1, 10).build());
    rig.world.track_interest(true);
    let level = rig.world.level("t0").unwrap();
    let (first, second) = (rig.viewer(0.0), rig.viewer(NOWHERE));
    rig.settle();
    rig.visit(second, 0.0);
    assert_eq!(rig.world.viewers_of(level).collect::<Vec<_>>(), [first, second]);
    rig.visit(first, NOWHERE);
    let heard = rig.engine.log.iter().filter_map(|event| {
        if let Interest(it) = event { Some((it.viewer(), it.level(), it.entered())) } else { None }
    });
    assert_eq!(
        heard.collect::<Vec<_>>(),
        [(first, level, true), (second, level, true), (first, level, false)]
    );
}

fn arena() -> Rig {
    let names = ["door", "coin", "statue"];
    let level = tile("a", 0.0)
        .actors(names.map(|name| actor(name, 5.0)))
        .actor(actor("knob", 1.0).parent(id("door")));
    let level =
        level.actor(actor("car", 9.0).mobile(true)).actor(actor("wheel", 1.0).parent(id("car")));
    let mut rig = Rig::new(Blueprint::new().level(level).level(tile("b", 100.0)).build());
    rig.viewer(0.0);
    rig.settle();
    rig
}

fn send(server: &Rig, client: &mut Rig, level: &str) {
    let bytes =
        server.world.export_level(server.world.level(level).unwrap()).unwrap().to_bytes().unwrap();
    client.world.apply_level(&LevelChanges::from_bytes(&bytes).unwrap()).unwrap();
    client.settle();
}

#[test]
fn one_level_of_a_client_becomes_what_it_is_on_the_server() {
    let (mut server, mut client) = (arena(), arena());
    server.world.destroy(id("coin")).unwrap();
    server.world.set_property(id("door"), "open", true).unwrap();
    server.world.spawn(actor("flag", 2.0).parent(id("statue"))).unwrap();
    server.world.set_transform(id("car"), at(150.0)).unwrap();
    server.world.set_property(id("b.floor"), "wet", true).unwrap();
    server.settle();
    client.world.destroy(id("statue")).unwrap();
    send(&server, &mut client, "a");

    let seen = |name| client.engine.actor(id(name)).unwrap();
    assert_eq!(
        (seen("door").actor.property("open"), seen("flag").position),
        (Some(ValueRef::Bool(true)), [7.0, 0.0, 0.0])
    );
    assert_eq!(
        (seen("wheel").actor.level_name(), seen("wheel").position),
        ("b", [151.0, 0.0, 0.0])
    );
    assert!(
        !client.engine.has("coin")
            && client.engine.has("knob")
            && seen("b.floor").actor.property("wet").is_none()
    );
    assert_eq!(
        client.engine.count(&Spawn("a.floor".into())),
        1,
        "what did not differ is left alone"
    );

    let told = client.engine.log.len();
    send(&server, &mut client, "a");
    assert_eq!(client.engine.log.len(), told, "the same changes again do nothing");

    server.world.destroy(id("flag")).unwrap();
    send(&server, &mut client, "a");
    assert!(!client.engine.has("flag") && client.engine.has("statue"));
}

#[test]
fn changes_from_another_cook_or_damaged_ones_are_refused() {
    let server = arena();
    let changes = server.world.export_level(server.world.level("b").unwrap()).unwrap();
    let mut other = Rig::new(Blueprint::new().level(tile("b", 100.0)).build());
    assert!(other.world.apply_level(&changes).unwrap_err().to_string().contains("another cook"));
    let bytes = changes.to_bytes().unwrap();
    assert!((0..bytes.len()).all(|length| LevelChanges::from_bytes(&bytes[..length]).is_err()));
}

#[test]
fn changes_of_a_newer_version_are_refused_as_newer() {
    let server = arena();
    let changes = server.world.export_level(server.world.level("b").unwrap()).unwrap();
    let mut bytes = changes.to_bytes().unwrap();
    bytes[4] = 2;
    let error = LevelChanges::from_bytes(&bytes).unwrap_err().to_string();
    assert!(error.contains("version 2, which is newer"), "{error}");
}

#[test]
fn an_actor_that_has_only_changed_is_updated_and_one_with_another_body_is_replaced() {
    let (mut server, mut client) = (arena(), arena());
    server.world.set_property(id("a.floor"), "wet", true).unwrap();
    for (rig, name) in [(&mut server, "chest"), (&mut client, "spark")] {
        rig.world.spawn(farfield::ActorDef::new(id("same"), name).parent(id("statue"))).unwrap();
        rig.settle();
    }
    let level = server.world.level("a").unwrap();
    client.world.apply_level(&server.world.export_level(level).unwrap()).unwrap();
    assert_eq!(client.flush(farfield::Area::Level(level)), farfield::Flushed::Ready);
    assert!(client.engine.has("chest") && !client.engine.has("spark"));
    assert_eq!(
        [Update("a.floor".into()), Despawn("a.floor".into())]
            .map(|event| client.engine.count(&event)),
        [1, 0]
    );
}

#[test]
fn a_car_that_has_moved_on_does_not_reappear_at_home() {
    let (mut server, mut client) = (arena(), arena());
    for (x, level) in [(150.0, "a"), (NOWHERE, "b")] {
        server.world.set_transform(id("car"), at(x)).unwrap();
        server.settle();
        send(&server, &mut client, level);
    }
    assert!(!client.engine.has("car") && !client.engine.has("wheel"));
    send(&server, &mut client, "persistent");
    assert_eq!(client.world.actor(id("wheel")).unwrap().world_transform(), at(NOWHERE + 1.0));
}

#[test]
fn a_cook_that_differs_in_one_name_is_another_cook() {
    let cook =
        |name| Rig::new(Blueprint::new().level(tile("a", 0.0).actor(actor(name, 5.0))).build());
    let (server, mut client) = (cook("aa"), cook("bb"));
    let changes = server.world.export_level(server.world.level("a").unwrap()).unwrap();
    assert!(client.world.apply_level(&changes).is_err());
}
