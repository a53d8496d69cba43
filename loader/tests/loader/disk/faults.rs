//! Damage, and disks that cannot be written.

use std::fs;

use farfield_loader::{Codec, ErrorKind};
use tempfile::tempdir;

use super::host::Host;
use super::{ROOMY, cache, entries, load, names, occupied, stats, walk};
use crate::support::{BLOCK, LONG, numbered};

#[test]
fn any_damage_to_any_file_is_a_miss_that_heals() {
    let sizes = [40, 5000, BLOCK + 9];
    let (host, folder) = (Host::new(numbered(Codec::Lz4, sizes)), tempdir().unwrap());
    load(&host.run(folder.path(), ROOMY), &names(0..3));
    let damages: [fn(&mut Vec<u8>); 4] = [
        |bytes| bytes.iter_mut().rev().take(1).for_each(|byte| *byte ^= 1),
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.push(0),
        |bytes| bytes.clear(),
    ];
    let whole = entries(folder.path());
    assert_eq!(whole.len(), 6, "a header, a page and four blocks");
    for file in walk(folder.path()).into_iter().filter(|path| path.is_file()) {
        let sound = fs::read(&file).unwrap();
        for damage in damages.map(Some).into_iter().chain([None]) {
            let mut bytes = sound.clone();
            match damage.inspect(|damage| damage(&mut bytes)) {
                Some(_) => fs::write(&file, bytes).unwrap(),
                None => fs::remove_file(&file).unwrap(),
            }
            let loader = host.run(folder.path(), ROOMY);
            load(&loader, &names(0..3));
            assert!(cache(&loader).warning().is_none());
            if whole.contains(&file) {
                assert_eq!(stats(&loader).damaged(), u64::from(damage.is_some()));
                assert!(fs::read(&file).unwrap() == sound);
            }
        }
    }
}

#[test]
fn what_fails_its_check_is_not_kept() {
    let sound = numbered(Codec::None, [5000]);
    // In the header, the payload and the index, each of which is read only after the last.
    for (at, kept) in [(20, 0), (sound.len() - 30, 1), (600, 2)] {
        let (host, folder) = (Host::new(sound.clone()), tempdir().unwrap());
        host.state().archive[at] ^= 1;
        let loader = host.run(folder.path(), ROOMY);
        assert_eq!(loader.load("0").wait(LONG).unwrap_err().kind(), ErrorKind::Corrupt);
        assert_eq!(loader.download(["0"]).wait(LONG).unwrap_err().kind(), ErrorKind::Corrupt);
        assert!(cache(&loader).flush(LONG));
        assert_eq!(entries(folder.path()).len(), kept);
    }
}

#[test]
fn the_folder_may_be_deleted_while_it_is_in_use() {
    let (host, folder) = (Host::new(numbered(Codec::None, [5000; 40])), tempdir().unwrap());
    let loader = host.run(folder.path(), ROOMY);
    load(&loader, &names(0..20));
    fs::remove_dir_all(folder.path()).unwrap();
    load(&loader, &names(20..40));
    assert!(cache(&loader).warning().is_none());
    assert_eq!(entries(folder.path()).len(), 20);
    assert!(occupied(folder.path()) <= stats(&loader).used_bytes());

    // The index is in memory, and a download must put it on the disk again.
    loader.download(["3"]).wait(LONG).unwrap();
    host.set_online(false);
    load(&host.run(folder.path(), ROOMY), &["3"]);
}

#[test]
fn a_folder_that_cannot_be_made_leaves_a_warning_and_loads_go_on() {
    let (host, folder) = (Host::new(numbered(Codec::None, [5000; 9])), tempdir().unwrap());
    fs::write(folder.path().join("file"), "mine").unwrap();
    let loader = host.run(&folder.path().join("file/cache"), ROOMY);
    load(&loader, &names(0..9));
    let warning = cache(&loader).warning().unwrap().to_string();
    assert!(warning.contains("file/cache: cannot write to the disk cache"), "{warning}");
    assert_eq!(loader.download(["0"]).wait(LONG).unwrap_err().to_string(), warning);
}

#[cfg(unix)]
#[test]
fn a_disk_that_fills_up_still_serves_what_it_has() {
    let test = "disk::faults::a_disk_that_fills_up_still_serves_what_it_has";
    if !crate::support::is_child(test, "trap '' XFSZ; ulimit -f 64") {
        return;
    }
    let (host, folder) =
        (Host::new(numbered(Codec::None, [900, 200_000, 900])), tempdir().unwrap());
    let loader = host.run(folder.path(), ROOMY);
    load(&loader, &["0"]);
    assert!(cache(&loader).warning().is_none());
    load(&loader, &["1"]);
    assert!(cache(&loader).warning().is_some());
    load(&loader, &["2"]);
    assert!(occupied(folder.path()) < 60_000, "no part of the large one is left");

    host.set_online(false);
    load(&host.run(folder.path(), ROOMY), &["0"]);
}
