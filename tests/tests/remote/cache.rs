//! The disk cache before a real connection.

use std::fs;
use std::path::Path;
use std::time::Duration;

use farfield::loader::{Archive, DiskCache, ErrorKind, Limits, Loader, RemoteOptions};
use farfield::{Area, Readiness, Region, Viewer, World};
use farfield_test_server::{Fault, Server};
use farfield_tests::Blueprint;
use tempfile::tempdir;

use crate::support::{Gate, LONG, PATH, Pack, options};

fn run(address: &str, folder: &Path, options: RemoteOptions) -> Loader {
    let builder = Loader::builder().remote(options).disk_cache(DiskCache::new(folder, 1 << 30));
    let loader = builder.build().unwrap();
    loader.mount(address).unwrap();
    loader
}

/// Loads the first package in a run of its own.
fn visit(pack: &Pack, address: &str, folder: &Path) {
    let loader = run(address, folder, options());
    pack.load(&loader, 0).unwrap();
    assert!(loader.disk_cache().unwrap().flush(LONG));
}

fn open(address: &str, folder: &Path) -> World {
    let cache = DiskCache::new(folder, 1 << 30);
    World::builder()
        .configure_loader(|it| it.remote(options()).disk_cache(cache))
        .open(address)
        .unwrap()
}

fn stand(world: &mut World, x: f64) -> Readiness {
    world.add_viewer(Viewer::at([x, 0.0, 0.0])).unwrap();
    let mut frame = world.flush(Area::All, LONG);
    while frame.next().is_some() {}
    drop(frame);
    assert!(world.runtime().loader().disk_cache().unwrap().flush(LONG));
    world.readiness(Area::All)
}

#[test]
fn a_signed_query_is_in_no_key_and_no_file() {
    fn assert_clean(path: &Path) {
        let bytes = fs::read(path).unwrap_or_default();
        let text = format!("{}{}", path.display(), String::from_utf8_lossy(&bytes));
        assert!(!text.contains("s3cret") && !text.contains(PATH), "{path:?}");
        fs::read_dir(path).into_iter().flatten().for_each(|it| assert_clean(&it.unwrap().path()));
    }
    let (pack, folder) = (Pack::new(1, 4, 5000), tempdir().unwrap());
    let server = pack.serve();
    visit(&pack, &format!("{}?signature=s3cret", server.url(PATH)), folder.path());
    assert_clean(folder.path());
    server.set_down(true);
    visit(&pack, &format!("{}?signature=another", server.url(PATH)), folder.path());
}

#[test]
fn a_failing_host_is_offline_and_a_refusing_one_is_not() {
    let (pack, folder) = (Pack::new(1, 4, 5000), tempdir().unwrap());
    let server = pack.serve();
    visit(&pack, &server.url(PATH), folder.path());
    for (status, kind) in
        [(503, None), (403, Some(ErrorKind::Denied)), (404, Some(ErrorKind::NotFound))]
    {
        server.misbehave(move |_| Fault::status(status));
        let loaded = pack.load(&run(&server.url(PATH), folder.path(), options()), 0);
        assert_eq!(loaded.err().map(|error| error.kind()), kind);
    }
}

#[test]
fn opening_does_not_sit_out_the_retries_of_a_silent_or_busy_host() {
    let (pack, folder) = (Pack::new(1, 4, 5000), tempdir().unwrap());
    let server = pack.serve();
    visit(&pack, &server.url(PATH), folder.path());
    let dogged = || options().retries(u32::MAX, Duration::from_millis(100));

    server.misbehave(|_| Fault::with_header(503, "Retry-After", "20"));
    server.take_requests();
    pack.load(&run(&server.url(PATH), folder.path(), dogged()), 0).unwrap();
    assert_eq!(server.requests().len(), 1);

    let gate = Gate::before(&server, |_| true);
    let silent = dogged().stall_timeout(Duration::from_millis(300));
    pack.load(&run(&server.url(PATH), folder.path(), silent), 0).unwrap();
    gate.open();
}

#[test]
fn a_version_that_was_replaced_while_offline_is_reported_when_the_host_returns() {
    let (old, new, folder) = (Pack::new(1, 4, 5000), Pack::new(2, 4, 5000), tempdir().unwrap());
    let server = old.serve();
    visit(&old, &server.url(PATH), folder.path());
    server.set_down(true);
    let loader = run(&server.url(PATH), folder.path(), options());
    old.load(&loader, 0).unwrap();
    server.put(PATH, new.bytes.clone());
    server.set_down(false);
    assert_eq!(old.load(&loader, 3).unwrap_err().kind(), ErrorKind::Replaced);
    visit(&new, &server.url(PATH), folder.path());
}

#[test]
fn a_new_version_of_a_world_fetches_what_changed_and_not_what_lies_between() {
    let (server, folder) = (Server::start(), tempdir().unwrap());
    let address = server.put(PATH, Blueprint::strip(8, 4000).build());
    assert_eq!(stand(&mut open(&address, folder.path()), 400.0), Readiness::Ready);

    let changed = Blueprint::strip(8, 4000).asset("t2.mesh", 4800, &[]).asset("t4.mesh", 6400, &[]);
    let changed = changed.build();
    let data = 512..512 + u64::from_le_bytes(changed[80..88].try_into().unwrap());
    server.put(PATH, changed);
    server.take_requests();
    let mut world = open(&address, folder.path());
    assert_eq!(stand(&mut world, 400.0), Readiness::Ready);
    let ranges = server.requests().into_iter().filter_map(|request| request.range);
    let sent: u64 = ranges.map(|it| it.end.min(data.end).saturating_sub(it.start.max(512))).sum();
    assert_eq!((world.stats().disk_cache.fetched_bytes(), sent), (4800 + 6400, 4800 + 6400));
}

#[test]
fn a_downloaded_area_plays_with_the_server_gone() {
    let (server, folder) = (Server::start(), tempdir().unwrap());
    let address = server.put(PATH, Blueprint::strip(60, 40_000).build());
    let world = open(&address, folder.path());
    world.download(Region::around([3000.0, 0.0, 0.0], 1000.0)).unwrap().wait(LONG).unwrap();
    assert!(server.requests().len() < 30, "neighbours are joined: {}", server.requests().len());
    drop(world);
    server.set_down(true);

    let mut world = open(&address, folder.path());
    for x in [2000.0, 3000.0, 4000.0] {
        assert_eq!(stand(&mut world, x), Readiness::Ready);
    }
    assert!(stand(&mut world, 0.0).error().is_some_and(|error| error.is_passing()));
}

#[test]
fn a_portal_that_answers_in_the_hosts_place_is_being_offline() {
    let (pack, folder) = (Pack::new(1, 4, 5000), tempdir().unwrap());
    let server = pack.serve();
    let address = server.url(PATH);
    visit(&pack, &address, folder.path());
    for page in ["Sign in".repeat(1000), "Sign in".into()] {
        server.misbehave(move |_| Fault::Reply(200, Vec::new(), page.clone()));
        let loader = run(&address, folder.path(), options());
        pack.load(&loader, 0).unwrap();
        assert!(pack.load(&loader, 3).unwrap_err().is_passing());
        let cache = loader.disk_cache().unwrap();
        Archive::open_cached(&address, &options(), cache, Limits::default()).unwrap();
        assert_eq!(cache.stats().offline_opens(), 2);
    }
}
