//! Fetching ahead.

use std::time::Duration;

use farfield_loader::{ArchiveWriter, Codec, ErrorKind, Kind, Loader, MemorySource, Priority};
use tempfile::tempdir;

use super::host::Host;
use super::{ROOMY, load, names, occupied};
use crate::support::{BLOCK, CODECS, LONG, NONE, content, finish, numbered, pack};

#[test]
fn a_download_and_each_of_its_dependencies_load_offline() {
    for &codec in CODECS {
        // The rest spread the table of names over many pages.
        let rest = names(0..3000);
        let mut packages = vec![("bark", 3 * BLOCK, NONE), ("nothing", 0, NONE)];
        packages.extend([("tree", 900, &["bark"][..]), ("forest", 40, &["tree", "nothing", "7"])]);
        packages.extend(rest.iter().map(|name| (name.as_str(), 20, NONE)));
        let (host, folder) = (Host::new(pack(codec, &packages)), tempdir().unwrap());
        // It needs no worker, and no memory of the loader's.
        let loader = host.run_with(Loader::builder().workers(0), folder.path(), ROOMY);
        let download = loader.download(["forest"]);
        download.wait(LONG).unwrap();
        assert_eq!((loader.ledger(), loader.counters()), Default::default());
        assert!(host.state().served.iter().all(|(_, priority)| *priority == Priority::new(0)));

        host.set_online(false);
        let loader = host.run(folder.path(), ROOMY);
        let mut stored = 0;
        for name in ["7", "nothing", "bark", "tree", "forest"] {
            load(&loader, &[name]);
            stored += loader.load(name).wait(LONG).unwrap().entry().stored_bytes();
        }
        let progress = download.progress();
        assert_eq!((progress.done_bytes(), progress.total_bytes()), (stored, Some(stored)));
        assert_eq!(progress.fraction(), 1.0);
        assert!(loader.load("8").wait(LONG).unwrap_err().is_passing());
        futures::executor::block_on(loader.download(["forest"])).unwrap();
    }
}

#[test]
fn a_download_fetches_only_what_is_missing_or_damaged() {
    let (host, folder) = (Host::new(numbered(Codec::None, [1024; 9])), tempdir().unwrap());
    let loader = host.run(folder.path(), ROOMY);
    load(&loader, &["1", "4", "5"]);
    let mut entries = super::entries(folder.path()).into_iter();
    let block = entries.find(|path| path.metadata().unwrap().len() == 1024).unwrap();
    std::fs::write(block, [0; 1024]).unwrap();
    host.take_payload_bytes();
    host.state().outage = 2;
    loader.download(names(0..9)).wait(LONG).unwrap();
    assert_eq!(host.take_payload_bytes(), 7 * 1024);
}

#[test]
fn one_that_cannot_fit_says_how_much_it_needs_and_that_is_enough() {
    let (host, folder) = (Host::new(numbered(Codec::None, [5000; 400])), tempdir().unwrap());
    let error = host.run(folder.path(), 1 << 20).download(names(0..300)).wait(LONG).unwrap_err();
    assert_eq!((error.kind(), host.take_payload_bytes()), (ErrorKind::CacheFull, 0));
    let text = error.to_string();
    assert!(text.contains("1048576") && text.contains(folder.path().to_str().unwrap()), "{text}");
    let needed = text.split_once("needs ").unwrap().1.split_once(' ').unwrap().0.parse().unwrap();

    let loader = host.run(folder.path(), needed);
    load(&loader, &names(280..400));
    loader.download(names(0..300)).wait(LONG).unwrap();
    assert!(occupied(folder.path()) <= needed);
    host.set_online(false);
    load(&host.run(folder.path(), needed), &names(0..300));
}

#[test]
fn it_holds_back_while_a_load_waits_for_the_host() {
    let (host, folder) = (Host::new(numbered(Codec::None, [5000; 2])), tempdir().unwrap());
    let loader = host.run(folder.path(), ROOMY);
    host.state().holds = true;
    let ticket = loader.load("0");
    host.wait_until(|state| state.held.len() == 1);
    host.state().holds = false;
    let download = loader.download(["1"]);
    assert_eq!(download.wait(Duration::from_millis(100)).unwrap_err().kind(), ErrorKind::TimedOut);
    assert_eq!(host.take_payload_bytes(), 0);
    host.release();
    ticket.wait(LONG).unwrap();
    download.wait(LONG).unwrap();
}

#[test]
fn dropping_it_or_its_loader_cancels_its_reads() {
    let (host, folder) = (Host::new(numbered(Codec::None, [BLOCK; 20])), tempdir().unwrap());
    let loader = host.run(folder.path(), ROOMY);
    host.state().holds = true;
    let download = loader.download(names(0..20));
    host.wait_until(|state| state.held.len() == 8);
    let progress = download.progress();
    assert_eq!((progress.done_bytes(), progress.total_bytes()), (0, Some(20 * BLOCK as u64)));
    drop(download);
    host.wait_until(|state| state.held.is_empty());

    let download = loader.download(names(0..20));
    host.wait_until(|state| state.held.len() == 8);
    drop(loader);
    assert_eq!(download.wait(LONG).unwrap_err().kind(), ErrorKind::Cancelled);
    assert!(host.state().held.is_empty());
}

#[test]
fn a_failed_download_names_its_cause() {
    let (host, folder) = (Host::new(numbered(Codec::None, [5000])), tempdir().unwrap());
    let loader = host.run(folder.path(), ROOMY);
    let error = loader.download(["1"]).wait(LONG).unwrap_err();
    assert_eq!((error.kind(), error.package()), (ErrorKind::NotFound, Some("1")));
    host.set_online(false);
    let error = loader.download(["0"]).wait(LONG).unwrap_err();
    assert_eq!((error.is_passing(), error.file()), (true, Some(&*host.address)));

    let without = Loader::builder().build().unwrap();
    without.mount_source(host).unwrap();
    let error = without.download(["0"]).wait(LONG).unwrap_err();
    assert!(error.to_string().contains("no disk cache"), "{error}");
}

#[test]
fn it_follows_a_local_patch_into_its_base_and_skips_what_is_not_kept() {
    let base = [("bark", 1024, NONE), ("leaf", 2048, &["bark"][..]), ("tree", 4096, NONE)];
    let (host, folder) = (Host::new(pack(Codec::None, &base)), tempdir().unwrap());
    let mut patch = ArchiveWriter::in_memory();
    patch.allow_external("leaf");
    patch.add("tree", Kind::FILE, &content("tree", 64), &["leaf"]).unwrap();
    let loader = host.run(folder.path(), ROOMY);
    loader.mount_source(MemorySource::new("patch", finish(patch))).unwrap();
    loader.download_only(["tree"], |entry| entry.name() != "leaf").wait(LONG).unwrap();
    assert_eq!(host.take_payload_bytes(), 1024);
}
