//! The bound in bytes, and what gives way.

use std::fs;

use farfield_loader::{Codec, Priority, Request};
use tempfile::tempdir;

use super::host::Host;
use super::{ROOMY, entries, load, names, occupied, stats};
use crate::support::{LONG, NONE, numbered, pack};

const MIB: u64 = 1 << 20;

#[test]
fn twenty_thousand_tiny_packages_keep_to_the_bound_in_real_disk_use() {
    let (host, folder) = (Host::new(numbered(Codec::None, [24; 20_000])), tempdir().unwrap());
    let loader = host.run(folder.path(), 32 * MIB);
    for start in (0..20_000).step_by(5000) {
        load(&loader, &names(start..start + 5000));
        assert!(occupied(folder.path()) <= stats(&loader).used_bytes());
        assert!(stats(&loader).used_bytes() <= 32 * MIB);
    }
    assert!(entries(folder.path()).len() > 7500, "the room is used");
    host.set_online(false);
    load(&host.run(folder.path(), 32 * MIB), &names(15_000..20_000));

    // Folders that were full do not shrink by themselves.
    drop(loader);
    let loader = host.run(folder.path(), MIB / 8);
    assert!(super::cache(&loader).flush(LONG));
    assert!(occupied(folder.path()) <= MIB / 8);
}

#[test]
fn the_least_recently_used_goes_first_across_runs() {
    let (host, folder) = (Host::new(numbered(Codec::None, [200_000; 6])), tempdir().unwrap());
    // There is room for four.
    let visit = |name: &str| {
        load(&host.run(folder.path(), 950_000), &[name]);
        host.take_payload_bytes() > 0
    };
    assert_eq!(["0", "1", "2", "3", "0", "4"].map(visit), [true, true, true, true, false, true]);
    assert_eq!(["0", "2", "3", "4", "1"].map(visit), [false, false, false, false, true]);
}

#[test]
fn a_long_run_keeps_what_it_holds_in_memory_and_would_need_to_start_again() {
    let levels = names(0..30);
    let mut packages = vec![("map", 20_000, NONE), ("kit", 100_000, NONE)];
    packages.extend(levels.iter().map(|name| (name.as_str(), 100_000, &["kit"][..])));
    let (host, folder) = (Host::new(pack(Codec::None, &packages)), tempdir().unwrap());
    let loader = host.run(folder.path(), MIB);
    loader.load(Request::new("map").priority(Priority::URGENT)).wait(LONG).unwrap();
    let _kit = loader.load("kit").wait(LONG).unwrap();
    levels.iter().for_each(|level| load(&loader, &[level]));
    assert!(stats(&loader).evictions() > 15);

    host.set_online(false);
    load(&host.run(folder.path(), MIB), &["map", "29"]);
}

#[test]
fn a_package_larger_than_the_cache_loads_and_pushes_nothing_out() {
    let (host, folder) = (Host::new(numbered(Codec::None, [900, 250_000])), tempdir().unwrap());
    let loader = host.run(folder.path(), 200_000);
    load(&loader, &["0"]);
    load(&loader, &["1"]);
    assert_eq!((stats(&loader).evictions(), entries(folder.path()).len()), (0, 3));
}

#[test]
fn only_its_own_files_are_deleted() {
    let (host, folder) = (Host::new(numbered(Codec::None, [9000; 100])), tempdir().unwrap());
    load(&host.run(folder.path(), ROOMY), &names(0..100));
    let entry = entries(folder.path()).remove(0);
    let (shard, name) = (entry.parent().unwrap(), entry.file_name().unwrap());
    let mine = [
        folder.path().join(name),
        folder.path().join("incoming"),
        shard.with_file_name("notes.txt"),
        shard.join("save.ffc"),
        entry.with_extension("bak"),
    ];
    mine.iter().for_each(|path| fs::write(path, "mine").unwrap());

    load(&host.run(folder.path(), 0), &names(0..100));
    assert!(mine.iter().all(|path| fs::read(path).unwrap() == b"mine"));
    assert_eq!(entries(folder.path()).len(), 2, "both are the user's");
}
