//! What is fetched once is not fetched again.

use farfield_loader::{Archive, ArchiveWriter, Codec, DiskCache, Kind, Loader, MemorySource};
use tempfile::tempdir;

use super::host::Host;
use super::{ROOMY, entries, load, names, stats};
use crate::support::{BLOCK, CODECS, LONG, NONE, finish, noise, numbered, pack};

#[test]
fn a_second_run_fetches_the_header_alone() {
    for &codec in CODECS {
        let sizes = [0, 1, 100, 5000, 40_000, BLOCK, BLOCK + 1, 3 * BLOCK, 17, 0, 300];
        let archive = numbered(codec, sizes);
        let listed = Archive::from_bytes("it", archive.clone()).unwrap();
        let stored: u64 = listed.entries().map(|entry| entry.unwrap().stored_bytes()).sum();
        let (host, folder) = (Host::new(archive), tempdir().unwrap());
        let first = host.run(folder.path(), ROOMY);
        load(&first, &names(0..sizes.len()));
        assert_eq!((stats(&first).fetched_bytes(), stats(&first).hits()), (stored, 0));
        drop(first);

        host.take_payload_bytes();
        host.state().index_bytes = 0;
        let second = host.run(folder.path(), ROOMY);
        load(&second, &names(0..sizes.len()));
        assert_eq!((host.take_payload_bytes(), host.state().index_bytes), (0, 512));
        let stats = stats(&second);
        assert_eq!(
            (stats.hit_bytes(), stats.fetched_bytes(), stats.written_bytes()),
            (stored, 0, 0)
        );
    }
}

#[test]
fn packages_are_found_however_their_reads_were_joined() {
    let (mut host, folder) = (Host::new(numbered(Codec::Lz4, [900; 200])), tempdir().unwrap());
    load(&host.run(folder.path(), ROOMY), &names(0..200));
    assert!(host.state().served.len() < 100);
    host.take_payload_bytes();
    host.joined_bytes = 0;
    load(&host.run(folder.path(), ROOMY), &names(0..200));
    assert_eq!(host.take_payload_bytes(), 0);
}

#[test]
fn a_joined_read_fetches_only_its_missing_parts() {
    let (host, folder) = (Host::new(numbered(Codec::None, [1024; 8])), tempdir().unwrap());
    load(&host.run(folder.path(), ROOMY), &["0", "3", "4", "6"]);
    host.take_payload_bytes();

    let loader = host.run_with(Loader::builder().workers(0), folder.path(), ROOMY);
    load(&loader, &["0"]);
    let reads = loader.counters().reads();
    // Retries ask for the same part, and not for the whole read.
    host.state().outage = 2;
    load(&loader, &names(1..8));
    assert_eq!(loader.counters().reads(), reads + 1);
    let served: Vec<_> = host.state().served.iter().map(|(range, _)| range.clone()).collect();
    let at = |package: u64| 512 + package * 1024;
    assert_eq!(served, [at(1)..at(3), at(5)..at(6), at(7)..at(8)]);
}

#[test]
fn a_new_version_fetches_only_what_changed_though_all_has_moved() {
    let old = [("a", 4096, NONE), ("b", 4096, NONE), ("c", 4096, NONE), ("d", 2 * BLOCK, NONE)];
    let new = [("new", 512, NONE), old[3], old[2], ("b", 2048, NONE), old[0]];
    let (host, folder) = (Host::new(pack(Codec::None, &old)), tempdir().unwrap());
    load(&host.run(folder.path(), ROOMY), &["a", "b", "c", "d"]);
    host.take_payload_bytes();

    host.state().archive = pack(Codec::None, &new);
    let loader = host.run(folder.path(), ROOMY);
    load(&loader, &["new", "a", "b", "c", "d"]);
    assert_eq!(host.take_payload_bytes(), 512 + 2048);
    assert_eq!(loader.load("b").wait(LONG).unwrap().bytes().len(), 2048);
}

#[test]
fn of_a_large_package_only_the_changed_block_is_fetched() {
    let mut bytes = noise("terrain", 4 * BLOCK);
    let (host, folder) = (Host::new(Vec::new()), tempdir().unwrap());
    for expected in [4 * BLOCK, BLOCK] {
        bytes[2 * BLOCK + 5] ^= 1;
        let mut writer = ArchiveWriter::in_memory();
        writer.add("terrain", Kind::FILE, &bytes, NONE).unwrap();
        host.state().archive = finish(writer);
        let loader = host.run(folder.path(), ROOMY);
        assert!(**loader.load("terrain").wait(LONG).unwrap().bytes() == bytes);
        assert!(super::cache(&loader).flush(LONG));
        assert_eq!(host.take_payload_bytes(), expected as u64);
    }
}

#[test]
fn another_address_shares_payloads_and_not_the_header() {
    let (mut host, folder) = (Host::new(numbered(Codec::None, [5000])), tempdir().unwrap());
    load(&host.run(folder.path(), ROOMY), &["0"]);
    host.take_payload_bytes();
    host.address = "test://mirror/game.pack".into();
    host.set_online(false);
    assert!(host.run(folder.path(), ROOMY).load("0").wait(LONG).unwrap_err().is_passing());
    host.set_online(true);
    load(&host.run(folder.path(), ROOMY), &["0"]);
    assert_eq!(host.take_payload_bytes(), 0);
}

#[test]
fn a_local_archive_is_not_cached() {
    let folder = tempdir().unwrap();
    let loader =
        Loader::builder().disk_cache(DiskCache::new(folder.path(), ROOMY)).build().unwrap();
    loader.mount_source(MemorySource::new("local", numbered(Codec::None, [5000]))).unwrap();
    load(&loader, &["0"]);
    loader.download(["0"]).wait(LONG).unwrap();
    assert_eq!((entries(folder.path()).len(), stats(&loader)), (0, Default::default()));
}
