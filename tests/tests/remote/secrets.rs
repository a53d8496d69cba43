//! Where secrets must not go.

use std::fmt::Debug;

use farfield::World;
use farfield::loader::{Archive, Credentials, Limits, Loader, RemoteOptions, display_name};
use farfield_test_server::logs::{self, SECRET};
use farfield_test_server::{Fault, Server};

use crate::support::*;

fn signed(server: &Server) -> String {
    server.url("game.pack?sig=SECRET#SECRET").replace("//", "//SECRET:SECRET@")
}

fn secretive(server: &Server) -> RemoteOptions {
    let credentials = Credentials::default();
    credentials.set_header("Cookie", SECRET).unwrap();
    let options = options().header("X-Api-Key", SECRET).credentials(credentials);
    options.s3_endpoint(server.origin()).s3_region("local").s3_keys(SECRET, SECRET, Some(SECRET))
}

#[track_caller]
fn assert_discreet(value: &impl Debug) {
    assert!(!format!("{value:?} {value:#?}").contains(SECRET), "{value:?}");
}

#[track_caller]
fn assert_error_discreet(error: farfield::loader::Error) {
    let cause = error.cause().map(|cause| cause as &dyn std::error::Error);
    let causes = std::iter::successors(cause, |cause| cause.source());
    let texts: Vec<_> = causes.map(|cause| format!("{cause} {cause:?}")).collect();
    assert_discreet(&(error.to_string(), &error, texts));
}

#[test]
fn no_failure_shows_a_secret_in_an_error_or_a_log() {
    logs::listen();
    let pack = Pack::new(1, 3, 1000);
    let echo = format!("<Code>{SECRET}=1</Code> you sent {SECRET}");
    let server = pack.serve();
    server.put("worlds/game.pack", pack.bytes.clone());
    for fault in [
        Fault::Reply(403, Vec::new(), echo.clone()),
        Fault::Reply(500, Vec::new(), echo),
        Fault::with_header(206, "Content-Encoding", "SECRET=1"),
        Fault::with_header(206, "Content-Range", SECRET),
        Fault::status(404),
        Fault::redirect("/again?sig=SECRET"),
        Fault::redirect("nowhere://SECRET"),
        Fault::HangUp,
        Fault::CutBody(9),
        Fault::IgnoreRange,
        Fault::Garble,
    ] {
        server.misbehave(move |_| fault.clone());
        for address in [&*signed(&server), "s3://worlds/game.pack"] {
            let options = secretive(&server);
            assert_error_discreet(pack.load(&mount(address, options.clone()), 0).unwrap_err());
            let archive = Archive::open_remote(address, &options, Limits::default());
            assert_error_discreet(archive.unwrap_err());
            assert_discreet(
                &World::builder()
                    .configure_loader(|it| it.remote(options))
                    .open(address)
                    .unwrap_err(),
            );
        }
    }
    server.behave();
    let (address, options) = (signed(&server), secretive(&server));
    assert_discreet(&(&options, mount(&address, options.clone())));
    assert_discreet(&Archive::open_remote(&address, &options, Limits::default()).unwrap());
    let builder = World::builder().configure_loader(|it| it.remote(options)).patch(&address);
    assert_discreet(&builder);
    assert_discreet(&builder.begin_open(&address).unwrap());

    let heard = logs::listen();
    assert_eq!(heard.leaks, [""; 0]);
    for name in ["farfield_loader", "hyper_util", "reqwest"] {
        assert!(heard.crates.iter().any(|other| other == name), "{heard:?}");
    }
}

#[test]
fn a_malformed_address_or_header_is_not_quoted() {
    let (server, loader) = (Server::start(), Loader::builder().build().unwrap());
    for address in [
        "http://user:SECRET/SECRET@127.0.0.1/a",
        "http://user:SECRET?SECRET@127.0.0.1/a",
        "http://127.0.0.1:port/a?SECRET",
        "http://127.0.0.1:port/a?user=me@here&sig=SECRET",
        "s3://SECRET:SECRET/SECRET@bucket/key",
        "ftp://SECRET@127.0.0.1/a?SECRET",
    ] {
        assert_error_discreet(loader.mount_remote(address, &secretive(&server)).unwrap_err());
    }
    let credentials = Credentials::default();
    assert_error_discreet(credentials.set_header("Bearer SECRET", "").unwrap_err());
    assert_error_discreet(credentials.set_header("Cookie", "SECRET\n").unwrap_err());
    assert_eq!(display_name("https://a:b@[::1]:8/c@2x.pack?d#e"), "https://[::1]:8/c@2x.pack");
    assert_eq!(display_name("worlds/a?b#c@d.pack"), "worlds/a?b#c@d.pack");
}

#[test]
fn secrets_follow_a_redirect_only_within_their_origin() {
    let pack = Pack::new(1, 3, 1000);
    let (home, other) = (Server::start(), pack.serve());
    let (inner, outer) = (home.url("inner"), other.url(PATH));
    home.misbehave(move |r| Fault::redirect(if r.path() == "inner" { &outer } else { &inner }));
    for address in [&*signed(&home), "s3://worlds/game.pack"] {
        pack.load(&mount(address, secretive(&home)), 2).unwrap();
        for request in home.take_requests() {
            assert_eq!([request.header("x-api-key"), request.header("cookie")], [Some(SECRET); 2]);
            let login = request.header("authorization").unwrap();
            assert!(login == "Basic U0VDUkVUOlNFQ1JFVA==" || login.starts_with("AWS4"), "{login}");
        }
        for request in other.take_requests() {
            assert_discreet(&request);
            assert_eq!([request.header("authorization"), request.header("referer")], [None; 2]);
        }
    }
}
