//! Whole worlds at addresses.

use std::time::Duration;

use farfield::check::Checker;
use farfield::game::{ContextKind, Engine, Event, Output};
use farfield::loader::{Archive, ArchiveWriter};
use farfield::{Area, ErrorKind, Flushed, Opening, Viewer, World};
use farfield_test_server::{Server, eventually};
use farfield_tests::Blueprint;

use crate::support::*;

fn serve(blueprint: Blueprint) -> (Server, String) {
    let server = Server::start();
    let address = server.put(PATH, blueprint.build());
    (server, address)
}

fn flush(world: &mut World, checker: &mut Checker) -> Flushed {
    let mut frame = world.flush(Area::All, LONG);
    while let Some(change) = frame.next() {
        checker.observe(&change).unwrap();
    }
    frame.flushed().unwrap()
}

fn next(opening: &mut Opening) -> Result<World, farfield::Error> {
    let mut result = None;
    eventually(|| {
        result = opening.poll();
        result.is_some()
    });
    result.unwrap()
}

#[test]
fn a_map_opens_in_two_rounds_of_requests() {
    let (server, address) = serve(Blueprint::strip(2000, 200));
    let gate = Gate::before(&server, |request| request.number > 0);
    let mut opening =
        World::builder().configure_loader(|it| it.remote(options())).begin_open(address).unwrap();
    // The header, and then the map with the table of names, and the map's entries.
    eventually(|| opening.poll().is_none() && server.requests().len() == 3);
    gate.open();
    next(&mut opening).unwrap();
    assert_eq!(server.requests().len(), 3);
}

#[test]
fn opening_goes_on_through_an_outage() {
    let (server, address) = serve(Blueprint::strip(3, 100));
    server.set_down(true);
    assert!(
        World::builder()
            .configure_loader(|it| it.remote(options()))
            .open(&address)
            .unwrap_err()
            .is_passing()
    );
    let mut opening =
        World::builder().configure_loader(|it| it.remote(options())).begin_open(&address).unwrap();
    let error = next(&mut opening).unwrap_err();
    assert_eq!((error.kind(), error.is_passing()), (ErrorKind::Network, true));
    server.set_down(false);
    assert_eq!(next(&mut opening).unwrap().map_name(), "map");
    assert!(opening.poll().is_none());
}

#[test]
fn a_missing_archive_is_not_taken_for_one_with_no_map() {
    let server = Server::start();
    let error = World::open(server.url(PATH)).unwrap_err();
    let cause = "cannot read it: the server answers 404 Not Found";
    assert_eq!(error.to_string(), format!("{}: {cause}", server.url(PATH)));
    assert_eq!(error.kind(), ErrorKind::NotFound);
    assert_says(&World::open(server.put(PATH, Pack::new(1, 1, 9).bytes)).unwrap_err(), "no map");
}

#[test]
fn levels_that_failed_in_an_outage_load_when_it_ends() {
    let (server, address) = serve(Blueprint::strip(200, 20_000));
    let (mut world, mut checker) = (
        World::builder().configure_loader(|it| it.remote(options())).open(address).unwrap(),
        Checker::new(),
    );
    let viewer = world.add_viewer(Viewer::at([50.0, 0.0, 0.0])).unwrap();
    assert_eq!((flush(&mut world, &mut checker), world.actor_count()), (Flushed::Ready, 6));
    server.set_down(true);
    world.move_viewer(viewer, [10_050.0, 0.0, 0.0]).unwrap();
    assert!(matches!(flush(&mut world, &mut checker), Flushed::Failed(e) if e.is_passing()));
    server.set_down(false);
    eventually(|| {
        let mut frame = world.frame(Duration::from_millis(100), Duration::from_millis(2));
        while let Some(change) = frame.next() {
            checker.observe(&change).unwrap();
        }
        drop(frame);
        world.readiness(Area::All).is_ready()
    });
    assert_eq!(world.actor_count(), 11);
}

#[test]
fn a_level_of_a_replaced_archive_says_so() {
    let (server, address) = serve(Blueprint::strip(200, 20_000));
    let mut world =
        World::builder().configure_loader(|it| it.remote(options())).open(address).unwrap();
    server.put(PATH, Blueprint::strip(200, 20_016).build());
    world.add_viewer(Viewer::at([10_050.0, 0.0, 0.0])).unwrap();
    let flushed = flush(&mut world, &mut Checker::new());
    assert!(
        matches!(&flushed, Flushed::Failed(e) if e.kind() == ErrorKind::Replaced),
        "{flushed:?}"
    );
}

#[test]
fn a_remote_patch_goes_over_a_remote_base_or_a_local_one() {
    let [old, new] = [3, 5].map(|tiles| Blueprint::strip(tiles, 100).build());
    let [from, to] = [&old, &new].map(|bytes| Archive::from_bytes("", bytes.clone()).unwrap());
    let patch = ArchiveWriter::in_memory().write_patch(&from, &to).unwrap().into_written();
    let (server, file) = (Server::start(), tempfile::NamedTempFile::new().unwrap());
    let patch = server.put("1.patch", patch.into_bytes().unwrap());
    std::fs::write(&file, &old).unwrap();
    for base in [server.put(PATH, old), file.path().display().to_string()] {
        let mut world = World::builder()
            .configure_loader(|it| it.remote(options()))
            .patch(&patch)
            .open(base)
            .unwrap();
        world.add_viewer(Viewer::at([50.0, 0.0, 0.0])).unwrap();
        assert_eq!(
            (flush(&mut world, &mut Checker::new()), world.actor_count()),
            (Flushed::Ready, 5)
        );
    }
}

#[test]
fn a_travel_waits_out_an_outage_in_frames_and_fails_in_a_flush() {
    let (server, address) = serve(Blueprint::strip(3, 100));
    server.set_down(true);
    let runtime = World::builder().configure_loader(|it| it.remote(options()));
    let mut engine = Engine::builder().runtime(runtime).open(address).unwrap();
    let context = engine.add_context(ContextKind::Game).id();
    engine.game(context).unwrap().open_level("map").unwrap();
    let mut flush = engine.flush(LONG);
    while flush.next().is_some() {}
    assert!(flush.finish().unwrap_err().is_passing());

    engine.game(context).unwrap().open_level("map").unwrap();
    let mut run_until = |is_it: fn(&Event) -> bool| {
        eventually(|| {
            let mut frame = engine.frame(Duration::from_millis(16), Duration::from_millis(2));
            let events = std::iter::from_fn(|| frame.next()).filter_map(|output| match output {
                Output::Event(_, Event::TravelFailed { error, .. }) => panic!("{error}"),
                Output::Event(_, event) => Some(event),
                _ => None,
            });
            events.filter(is_it).count() > 0
        });
    };
    run_until(|event| matches!(event, Event::Error(error) if error.is_passing()));
    server.set_down(false);
    run_until(|event| matches!(event, Event::Arrived { .. }));
}
