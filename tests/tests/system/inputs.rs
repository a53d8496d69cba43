//! Preparers that read an asset's dependencies.

use std::sync::{Arc, Mutex};

use farfield::loader::Package;
use farfield::{Kind, RuntimeBuilder};
use farfield_tests::{BLOB, Blueprint, Rig, tile};

use crate::NOWHERE;

const BUFFER: Kind = Kind::new(*b"BUFR");
const IMAGE: Kind = Kind::new(*b"TXTR");
const BUFFER_BYTES: usize = 1 << 20;

/// For each call of the preparer, the names and sizes of the dependencies that it saw.
type Calls = Arc<Mutex<Vec<Vec<(String, usize)>>>>;

/// Two tiles, far apart, whose meshes share a buffer and an image.
fn rig(set_up: impl FnOnce(RuntimeBuilder) -> RuntimeBuilder) -> (Rig, Calls) {
    let archive = Blueprint::new()
        .level(tile("near", 0.0))
        .level(tile("far", 5000.0))
        .asset("near.mesh", 100, &["buffer", "image"])
        .asset("far.mesh", 200, &["buffer", "image"])
        .asset_of(BUFFER, "buffer", BUFFER_BYTES, &[])
        .asset_of(IMAGE, "image", 300, &[]);
    let calls = Calls::default();
    let sink = calls.clone();
    let prepare = move |package: &Package| {
        let seen = package.dependencies().iter().map(|it| (it.name().into(), it.bytes().len()));
        sink.lock().unwrap().push(seen.collect());
        Ok(())
    };
    let rig = Rig::with(archive.build(), 1, |builder| {
        set_up(builder.preparer(BLOB, prepare).preparer_inputs(BLOB, [BUFFER]))
    });
    // Only what is held can then be had without a read.
    rig.world.runtime().loader().set_cache_bytes(0);
    (rig, calls)
}

#[test]
fn an_input_is_read_once_and_fits_under_a_cap_with_room_for_one_copy() {
    let (mut rig, calls) = rig(|builder| builder.memory_cap(BUFFER_BYTES as u64 * 3 / 2));
    let first = rig.viewer(0.0);
    rig.settle();
    let second = rig.viewer(5000.0);
    rig.settle();
    assert_eq!(rig.visible().len(), 2);
    let seen = vec![("buffer".to_owned(), BUFFER_BYTES)];
    assert_eq!(*calls.lock().unwrap(), [seen.clone(), seen]);
    assert_eq!((rig.reads_of("buffer"), rig.reads_of("image")), (1, 1));

    let held = |rig: &Rig| rig.world.runtime().loader().ledger().held_bytes();
    assert!(held(&rig) >= BUFFER_BYTES as u64);
    rig.move_to(first, NOWHERE);
    rig.visit(second, NOWHERE);
    assert!(held(&rig) < BUFFER_BYTES as u64 / 2);
}

#[test]
fn the_engines_copy_of_an_input_counts_beside_the_runtimes() {
    let live_bytes = |copy_bytes: u64| {
        let (mut rig, _) = rig(|builder| builder);
        rig.viewer(0.0);
        rig.settle();
        let runtime = rig.world.runtime_mut();
        let buffer = runtime.asset("buffer").unwrap().handle();
        assert!(runtime.set_asset_bytes(buffer, copy_bytes));
        rig.settle();
        rig.world.stats().memory.live_bytes
    };
    assert!(live_bytes(0) >= BUFFER_BYTES as u64);
    assert_eq!(live_bytes(5000) - live_bytes(0), 5000);
}

#[test]
fn a_kind_that_is_not_loaded_is_no_input() {
    let (mut rig, calls) = rig(|builder| builder.only_kinds([BLOB]));
    // The rig's own would expect the dependencies.
    rig.engine.checker = Default::default();
    rig.viewer(0.0);
    rig.settle();
    assert_eq!(*calls.lock().unwrap(), [[]]);
    assert_eq!(rig.reads_of("buffer"), 0);
}
