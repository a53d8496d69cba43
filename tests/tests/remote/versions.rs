//! An archive that changes on its server.

use farfield::loader::{Archive, ArchiveWriter, ErrorKind, Limits};
use farfield_test_server::{ETags, Fault, Server};

use crate::support::*;

/// R1
#[test]
fn a_replaced_archive_is_detected_whatever_the_etags_do() {
    let old = Pack::new(1, 3000, 600);
    // Of the same size and layout, longer, and too short to have the bytes at all.
    for new in [Pack::new(2, 3000, 600), Pack::new(2, 3001, 700), Pack::new(2, 1, 10)] {
        for etags in ETags::ALL {
            let server = old.serve();
            server.set_etags(etags);
            let loader = mount(&server.url(PATH), options());
            let archive = Archive::open_remote(&server.url(PATH), &options(), Limits::default());
            old.load(&loader, 0).unwrap();
            old.load(&loader, 1).unwrap();
            server.put(PATH, new.bytes.clone());
            // The first has its entry in a page that has been read, and the second has not.
            let errors = [2, 2000].map(|n| old.load(&loader, n).unwrap_err());
            for error in errors.into_iter().chain([archive.unwrap().read("p9").unwrap_err()]) {
                assert_eq!((error.kind(), error.is_passing()), (ErrorKind::Replaced, false));
                assert_says(&error, "the archive was replaced");
            }
            loader.mount(server.url(PATH)).unwrap();
            new.load(&loader, 0).unwrap();
        }
    }
}

#[test]
fn edges_with_different_versions_never_mix_them() {
    let (old, new) = (Pack::new(1, 60, 70_000), Pack::new(2, 60, 70_000));
    let (server, loader) = opened(&old, options());
    server.set_etags(ETags::Constant);
    server.put("new", new.bytes);
    server.misbehave(|r| if r.number % 3 == 1 { Fault::From("new".into()) } else { Fault::None });
    let loaded = (1..60).filter(|&n| old.load(&loader, n).is_ok()).count();
    assert_eq!(loaded, 59);
}

#[test]
fn damage_is_not_taken_for_a_new_version() {
    let mut pack = Pack::new(1, 5, 100_000);
    let (server, loader) = opened(&pack, options());
    let at = pack.range(2).start as usize;
    pack.bytes[at] ^= 1;
    server.put(PATH, pack.bytes.clone());
    let error = pack.load(&loader, 2).unwrap_err();
    assert_eq!((error.kind(), error.package()), (ErrorKind::Corrupt, Some("p2")));
    pack.load(&loader, 3).unwrap();
}

#[test]
fn a_redirect_that_moves_on_leaves_an_open_archive_on_its_version() {
    let (old, new) = (Pack::new(1, 5, 100_000), Pack::new(2, 5, 100_000));
    let server = old.serve();
    let lead = |to: &'static str| {
        server.misbehave(
            move |r| if r.path() == "latest" { Fault::redirect(to) } else { Fault::None },
        );
    };
    lead("/game.pack");
    let loader = mount(&server.url("latest"), options());
    old.load(&loader, 0).unwrap();
    server.put("new.pack", new.bytes);
    lead("/new.pack");
    old.load(&loader, 2).unwrap();
    server.remove(PATH);
    assert_eq!(old.load(&loader, 4).unwrap_err().kind(), ErrorKind::Replaced);
}

#[test]
fn a_remote_patch_is_refused_over_the_wrong_base() {
    let [old, new, other] = [1, 2, 3].map(|version| Pack::new(version, 3, 1000));
    let [from, to] = [&old, &new].map(|pack| Archive::from_bytes("", pack.bytes.clone()).unwrap());
    let patch = ArchiveWriter::in_memory().write_patch(&from, &to).unwrap();
    let server = old.serve();
    let patch = server.put("1.patch", patch.into_written().into_bytes().unwrap());
    let [right, wrong] = [server.url(PATH), server.put("other", other.bytes)].map(|base| {
        let loader = mount(&base, options());
        loader.mount(&patch).unwrap();
        new.load(&loader, 1)
    });
    right.unwrap();
    let error = wrong.unwrap_err();
    assert_eq!((error.kind(), error.file()), (ErrorKind::WrongBase, Some(&*patch)));
}

#[test]
fn a_slip_after_a_redirect_has_moved_on_does_not_lose_the_open_version() {
    let (old, new) = (Pack::new(1, 5, 100_000), Pack::new(2, 5, 100_000));
    let (front, server) = (Server::start(), old.serve());
    let lead = |to: String| front.misbehave(move |_| Fault::redirect(&to));
    lead(server.url(PATH));
    let loader = mount(&front.url("latest"), options());
    old.load(&loader, 0).unwrap();
    lead(server.put("new.pack", new.bytes));
    server.take_requests();
    fail_first(&server, 1, Fault::status(503));
    old.load(&loader, 2).unwrap();

    // A mirror of the same version takes over from one that stays down.
    let mirror = old.serve();
    lead(mirror.url(PATH));
    server.set_down(true);
    old.load(&loader, 4).unwrap();
}

#[test]
fn an_upload_of_the_same_version_is_not_taken_for_a_new_one() {
    let pack = Pack::new(1, 5, 100_000);
    for sent in [0, 100, 150_000] {
        let (server, loader) = opened(&pack, options());
        server.put(PATH, pack.bytes[..sent].to_vec());
        let error = pack.load(&loader, 2).unwrap_err();
        assert_eq!((error.kind(), error.is_passing()), (ErrorKind::Network, true), "{error}");
        assert_says(&error, "has no whole archive now");
        server.put(PATH, pack.bytes.clone());
        pack.load(&loader, 2).unwrap();
    }
}
