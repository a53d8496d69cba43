//! Regions that are fetched ahead, and then played with the host gone. These run in real time.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use farfield::build::{LevelDef, VolumeDef};
use farfield::loader::{DiskCache, Loader, MemorySource, Read, Source};
use farfield::{
    Aabb, Area, Change, ErrorKind, Kind, LayerState, LevelId, Readiness, Region, RuntimeBuilder,
    Shape, Viewer, World,
};
use farfield_tests::{BLOB, Blueprint, actor, tile};
use tempfile::{TempDir, tempdir};

const LONG: Duration = Duration::from_secs(120);
const TEXTURE: Kind = Kind::new(*b"TEXR");

#[derive(Clone)]
struct Host {
    archive: Arc<MemorySource>,
    gone: Arc<AtomicBool>,
    folder: Arc<TempDir>,
}

impl Source for Host {
    fn name(&self) -> String {
        "host".into()
    }

    fn address(&self) -> Option<String> {
        Some("test://host/map.pack".into())
    }

    fn submit(&self, read: Read) {
        match self.gone.load(Ordering::SeqCst) {
            true => read.fail_for_now("no route to the host"),
            false => self.archive.submit(read),
        }
    }
}

impl Host {
    fn new(blueprint: Blueprint) -> Host {
        let archive = Arc::new(MemorySource::new("map.pack", blueprint.build()));
        Host { archive, gone: Arc::default(), folder: Arc::new(tempdir().unwrap()) }
    }

    fn set_gone(&self, gone: bool) {
        self.gone.store(gone, Ordering::SeqCst);
    }

    fn open_in(&self, folder: &Path, builder: RuntimeBuilder) -> World {
        let loader = Loader::builder().retries(0, Duration::ZERO);
        let loader = loader.disk_cache(DiskCache::new(folder, 1 << 30)).build().unwrap();
        loader.mount_source(self.clone()).unwrap();
        builder.loader(loader).open_mounted().unwrap()
    }

    fn open(&self) -> World {
        self.open_in(self.folder.path(), World::builder())
    }

    /// Downloads in one run, and starts another with the host gone.
    fn prepare(&self, builder: fn() -> RuntimeBuilder, region: impl Fn(&World) -> Region) -> World {
        let world = self.open_in(self.folder.path(), builder());
        // What opening has left on the disk must not be what makes it work.
        assert!(world.runtime().loader().disk_cache().unwrap().flush(LONG));
        std::fs::remove_dir_all(self.folder.path()).unwrap();
        let before = world.stats().bytes_read;
        world.download(region(&world)).unwrap().wait(LONG).unwrap();
        assert_eq!((world.stats().bytes_read, world.stats().memory.live_bytes), (before, 0));
        self.set_gone(true);
        self.open_in(self.folder.path(), builder())
    }
}

/// Stands at a place until nothing is pending. Returns how it is there, and what was uploaded.
fn visit(world: &mut World, x: f64) -> (Readiness, Vec<String>) {
    let viewer = world.add_viewer(Viewer::at([x, 0.0, 0.0])).unwrap();
    let (mut frame, mut uploads) = (world.flush(Area::All, LONG), Vec::new());
    while let Some(change) = frame.next() {
        if let Change::Upload(upload) = change {
            uploads.push(upload.asset().name().to_owned());
        }
    }
    drop(frame);
    let readiness = world.readiness(Area::All);
    world.remove_viewer(viewer).unwrap();
    assert!(world.runtime().loader().disk_cache().unwrap().flush(LONG));
    (readiness, uploads)
}

#[track_caller]
fn assert_unreachable(readiness: Readiness) {
    assert!(matches!(&readiness, Readiness::Failed(error) if error.is_passing()), "{readiness:?}");
}

/// A strip of 4 km, with a stand-in for each kilometre, that is seen from 1.2 km.
fn strip() -> Blueprint {
    let sky = LevelDef::new("sky").always_loaded().actor(actor("sun", 0.0).asset("sun.mesh"));
    (0..4).fold(Blueprint::strip(40, 2000).level(sky), |blueprint, n| {
        let (name, x) = (format!("far{n}"), f64::from(n) * 1000.0);
        let level = LevelDef::new(&name).range(1200.0);
        let level = level.bounds(Aabb::new([x, -1.0, -50.0], [x + 1000.0, 0.0, 50.0]));
        let level = level.actor(actor(&name, x).asset(format!("{name}.mesh")));
        blueprint.level((0..10).fold(level, |far, t| far.stands_in_for(format!("t{}", n * 10 + t))))
    })
}

#[test]
fn a_downloaded_sphere_plays_offline_to_its_edge_with_its_stand_ins() {
    let host = Host::new(strip());
    let mut world = host.prepare(World::builder, |_| Region::around([500.0, 0.0, 0.0], 350.0));
    let mut uploads = Vec::new();
    for x in [150.0, 500.0, 850.0] {
        let (readiness, more) = visit(&mut world, x);
        assert_eq!(readiness, Readiness::Ready);
        uploads.extend(more);
    }
    for name in ["sun.mesh", "t0.mesh", "t19.mesh", "far2.mesh"] {
        assert!(uploads.iter().any(|upload| upload == name), "{name}");
    }
    let disk = world.stats().disk_cache;
    assert_eq!((disk.offline_opens(), disk.fetched_bytes()), (1, 0));
    assert!(disk.hit_bytes() > 20 * 2000);
    assert_unreachable(visit(&mut world, 3500.0).0);
}

#[test]
fn the_whole_map_plays_offline() {
    let host = Host::new(strip());
    let mut world = host.prepare(World::builder, |_| Region::All);
    for x in [0.0, 2000.0, 4000.0] {
        assert_eq!(visit(&mut world, x).0, Readiness::Ready);
    }
}

#[test]
fn a_sphere_has_the_levels_of_its_volumes_and_of_layers_that_are_off() {
    let door = Shape::sphere([80.0, 0.0, 0.0], 5.0).unwrap();
    let blueprint = Blueprint::new()
        .level(tile("cellar", 90_000.0).manual())
        .level(tile("fair", 0.0).layer("festival"))
        .level(tile("shop", 0.0).manual())
        .level(tile("castle", 300.0).manual())
        .template(LevelDef::new("cart").actor(actor("cart", 0.0).asset("cart.mesh")))
        .map(|map| map.layer("festival", LayerState::Unloaded))
        .map(|map| map.volume(VolumeDef::new("door", door).level("cellar")));
    let world = Host::new(blueprint).prepare(World::builder, |_| Region::around([0.0; 3], 100.0));
    let loads = |name: &str| world.runtime().loader().load(name).wait(LONG).is_ok();
    let levels = ["cellar", "fair", "shop", "castle"];
    assert_eq!(levels.map(|level| loads(&crate::package(level))), [true, true, true, false]);
    assert!(loads("@template/cart"));
}

#[test]
fn a_downloaded_level_comes_with_what_a_restore_reads_and_no_other_level() {
    let host = Host::new(Blueprint::new().level(tile("here", 0.0)).level(tile("there", 5000.0)));
    let mut world =
        host.prepare(World::builder, |world| Region::Level(world.level("here").unwrap()));
    assert_eq!(visit(&mut world, 0.0).0, Readiness::Ready);
    assert!(world.runtime().loader().load("@directory/map").wait(LONG).is_ok());
    assert_unreachable(visit(&mut world, 5000.0).0);
}

#[test]
fn a_server_downloads_only_its_kinds() {
    let blueprint = Blueprint::strip(1, 2000)
        .asset("t0.mesh", 2000, &["paint"])
        .asset_of(TEXTURE, "paint", 500_000, &["hull"])
        .asset("hull", 2000, &[]);
    let host = Host::new(blueprint);
    let mut world = host.prepare(|| World::builder().only_kinds([BLOB]), |_| Region::All);
    assert_eq!(visit(&mut world, 0.0), (Readiness::Ready, vec!["hull".into(), "t0.mesh".into()]));
    assert_unreachable(visit(&mut host.open(), 0.0).0);
}

#[test]
fn a_visited_place_opens_offline_and_another_loads_when_the_host_returns() {
    let host = Host::new(strip());
    let first = visit(&mut host.open(), 200.0);
    host.set_gone(true);
    let mut world = host.open();
    let (readiness, uploads) = visit(&mut world, 200.0);
    assert_eq!((readiness, uploads.len()), (Readiness::Ready, first.1.len()));
    assert_unreachable(visit(&mut world, 3800.0).0);

    host.set_gone(false);
    world.add_viewer(Viewer::at([3800.0, 0.0, 0.0])).unwrap();
    let mut frame = world.frame(Duration::from_secs(60), LONG);
    while frame.next().is_some() {}
    drop(frame);
    assert_eq!(visit(&mut world, 3800.0).0, Readiness::Ready);
}

#[test]
fn loader_settings_add_up_and_a_running_loader_takes_none() {
    let workers =
        |builder: farfield::RuntimeBuilder| builder.build().map(|it| it.loader().workers());
    let three = || World::builder().configure_loader(|it| it.workers(3));
    let running = || Loader::builder().workers(0).build().unwrap();
    assert_eq!(workers(three().configure_loader(|it| it.cache_bytes(0))), Ok(3));
    assert_eq!(workers(three().loader(running())), Ok(0));

    let error =
        workers(three().loader(running()).configure_loader(|it| it.workers(1))).unwrap_err();
    assert!(error.kind() == ErrorKind::Invalid && error.to_string().contains("running already"));
}

#[test]
fn a_region_that_makes_no_sense_is_refused() {
    let host = Host::new(strip());
    let world = host.open();
    let kind = |region| world.download(region).unwrap_err().kind();
    assert_eq!(kind(Region::around([f64::NAN; 3], 1.0)), ErrorKind::Invalid);
    assert_eq!(kind(Region::around([0.0; 3], -1.0)), ErrorKind::Invalid);
    assert_eq!(kind(Region::Level(LevelId::from_index(999))), ErrorKind::Stale);
    world.download(Region::around([0.0; 3], f64::INFINITY)).unwrap().wait(LONG).unwrap();
}
