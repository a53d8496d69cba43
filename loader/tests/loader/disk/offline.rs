//! Opening and loading while the host cannot be reached.

use farfield_loader::{Codec, Loader};
use tempfile::tempdir;

use super::host::Host;
use super::{ROOMY, load, names, stats};
use crate::support::{LONG, numbered};

#[test]
fn what_was_loaded_loads_offline_and_the_rest_when_the_host_returns() {
    let (host, folder) = (Host::new(numbered(Codec::Lz4, [700; 3000])), tempdir().unwrap());
    // In file order, a lookup could find each record by the one before, and skip the table.
    load(&host.run_with(Loader::builder().workers(0), folder.path(), ROOMY), &names(0..12));

    host.set_online(false);
    let loader = host.run(folder.path(), ROOMY);
    names(0..12).iter().rev().for_each(|name| load(&loader, &[name]));
    assert_eq!(stats(&loader).offline_opens(), 1);
    for unvisited in ["12", "2999"] {
        let error = loader.load(unvisited).wait(LONG).unwrap_err();
        assert!(error.is_passing() && error.to_string().contains("no route"), "{error}");
    }
    host.set_online(true);
    load(&loader, &["12", "2999"]);
}

#[test]
fn an_archive_that_was_never_opened_fails_for_a_passing_reason() {
    let (host, folder) = (Host::new(numbered(Codec::None, [700])), tempdir().unwrap());
    host.set_online(false);
    let loader = host.run(folder.path(), ROOMY);
    assert!(loader.load("0").wait(LONG).unwrap_err().is_passing());
    host.set_online(true);
    load(&loader, &["0"]);
}

#[test]
fn a_start_sees_the_newest_version_in_spite_of_a_hiccup_and_keeps_to_it_offline() {
    let (host, folder) = (Host::new(numbered(Codec::None, [700])), tempdir().unwrap());
    load(&host.run(folder.path(), ROOMY), &["0"]);
    host.state().archive = numbered(Codec::None, [900]);
    for (outage, offline_opens) in [(1, 0), (usize::MAX, 1)] {
        host.state().outage = outage;
        let loader = host.run(folder.path(), ROOMY);
        load(&loader, &["0"]);
        assert_eq!(loader.load("0").wait(LONG).unwrap().bytes().len(), 900);
        assert_eq!(stats(&loader).offline_opens(), offline_opens);
    }
}

#[test]
fn a_refusal_is_not_taken_for_being_offline() {
    let (host, folder) = (Host::new(numbered(Codec::None, [700])), tempdir().unwrap());
    load(&host.run(folder.path(), ROOMY), &["0"]);
    host.state().forbidden = true;
    let error = host.run(folder.path(), ROOMY).load("0").wait(LONG).unwrap_err();
    assert!(!error.is_passing() && error.to_string().contains("403"), "{error}");
}

#[test]
fn a_version_opened_offline_never_mixes_with_the_one_that_the_host_returns_with() {
    let (host, folder) = (Host::new(numbered(Codec::None, [700, 700])), tempdir().unwrap());
    load(&host.run(folder.path(), ROOMY), &["0"]);
    host.set_online(false);
    let loader = host.run(folder.path(), ROOMY);
    load(&loader, &["0"]);
    host.state().archive = numbered(Codec::None, [1500, 900]);
    host.set_online(true);
    let error = loader.load("1").wait(LONG).unwrap_err();
    assert!(error.to_string().contains("changed while open"), "{error}");
    load(&loader, &["0"]);
    load(&host.run(folder.path(), ROOMY), &["0", "1"]);
}
