//! What frames do to the heap. This is a program of its own, as it replaces the allocator.

use std::time::Duration;

use allocation_counter::measure;
use farfield::check::Checker;
use farfield::loader::{Loader, MemorySource};
use farfield::{Area, Readiness, Viewer, ViewerId, WhenBehind, World};
use farfield_tests::{Blueprint, FRAME, Rig};

const MESH_BYTES: usize = 100_000;

/// Walks a viewer to `x`, so that levels have come and gone, and lets the world come to rest.
fn arrive(rig: &mut Rig, x: f64) -> (ViewerId, f64) {
    let viewer = rig.viewer(x - 600.0);
    for metres_left in (0..600).step_by(5).rev() {
        rig.move_to(viewer, x - f64::from(metres_left));
        rig.frame();
    }
    rig.settle();
    (viewer, x)
}

/// Runs a minute of frames, putting each viewer where it already is, as a game would.
#[track_caller]
fn assert_idle(rig: &mut Rig, viewers: &[(ViewerId, f64)]) {
    assert!(!rig.visible().is_empty() && rig.world.stats().levels_unloaded > 0);
    let counted = measure(|| {
        for _ in 0..3600 {
            viewers.iter().for_each(|&(viewer, x)| rig.move_to(viewer, x));
            assert!(rig.world.frame(FRAME, rig.budget).next().is_none());
            assert!(!rig.world.runtime().loader().run_job(), "a worker would have woken");
        }
    });
    assert_eq!(counted.count_total, 0);
}

#[test]
fn an_idle_frame_allocates_nothing() {
    let mut rig = Rig::new(Blueprint::strip(30, MESH_BYTES).build());
    let viewer = arrive(&mut rig, 1500.0);
    assert_eq!(rig.world.readiness(Area::All), Readiness::Ready);
    assert_idle(&mut rig, &[viewer]);
}

#[test]
fn an_idle_frame_allocates_nothing_while_the_view_overflows_the_cap() {
    let archive = Blueprint::strip(30, MESH_BYTES).build();
    let mut rig = Rig::with(archive, 1, |builder| builder.memory_cap(4 * MESH_BYTES as u64));
    rig.world.set_when_behind(WhenBehind::Report);
    let viewer = arrive(&mut rig, 1500.0);
    assert!(matches!(rig.world.readiness(Area::All), Readiness::DoesNotFit { .. }));
    assert_idle(&mut rig, &[viewer]);
}

#[test]
fn a_servers_idle_frame_allocates_nothing() {
    let mut rig = Rig::new(Blueprint::strip(60, MESH_BYTES).build());
    rig.world.track_interest(true);
    let viewers = [1000.0, 1300.0, 4000.0].map(|x| arrive(&mut rig, x));
    assert_idle(&mut rig, &viewers);
}

#[test]
fn an_idle_frame_allocates_nothing_while_files_are_watched_and_after_a_reload() {
    let folder = tempfile::tempdir().unwrap();
    let (path, archive) = (folder.path().join("strip.pack"), Blueprint::strip(30, 1000).build());
    std::fs::write(&path, &archive).unwrap();
    let watching = |builder: farfield::RuntimeBuilder| builder.watch(true);
    let mut rig = Rig::mounting(archive, 1, watching, |loader, _| _ = loader.mount(&path).unwrap());
    let reloaded = rig.world.reload();
    let viewer = arrive(&mut rig, 1500.0);
    assert_eq!(reloaded.result(), Some(Ok(())));
    assert_idle(&mut rig, &[viewer]);
}

/// W6. It runs without the rig, whose logs would grow.
#[test]
fn the_heap_levels_off_over_ten_thousand_levels() {
    let loader = Loader::builder().workers(0).cache_bytes(0).build().unwrap();
    loader.mount_source(MemorySource::new("strip", Blueprint::strip(10_000, 500).build())).unwrap();
    let (mut world, mut checker) =
        (World::builder().loader(loader).open_mounted().unwrap(), Checker::new());
    let viewer = world.add_viewer(Viewer::at([0.0; 3])).unwrap();
    let mut cross = || {
        for x in (0..1_000_000).step_by(500) {
            world.move_viewer(viewer, [f64::from(x), 0.0, 0.0]).unwrap();
            for flush in [false, true] {
                let second = Duration::from_secs(1);
                let mut frame = if flush {
                    world.flush(Area::All, Duration::MAX)
                } else {
                    world.frame(second, second)
                };
                while let Some(change) = frame.next() {
                    checker.observe(&change).unwrap();
                }
                frame.finish().unwrap();
            }
        }
    };
    // The first crossing fills the loader's cache of index pages, which has a bound of its own.
    let [first, second] = [(); 2].map(|()| measure(&mut cross).bytes_current);
    assert!(
        first < 4 << 20 && second < 10_000,
        "the heap grew by {first} and then by {second} bytes"
    );
    assert!(world.stats().levels_loaded > 19_900);
}
