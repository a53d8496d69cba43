//! Addresses, certificates and credentials.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use farfield::loader::{Credentials, ErrorKind, Loader, RemoteOptions};
use farfield_test_server::{Certificate, Fault, Request, Server};

use crate::support::*;

fn pack() -> Pack {
    Pack::new(1, 9, 100_000)
}

fn admit(server: &Server, allowed: impl Fn(&Request) -> bool + Send + Sync + 'static) {
    server
        .misbehave(move |request| if allowed(request) { Fault::None } else { Fault::status(403) });
}

fn s3(server: &Server) -> RemoteOptions {
    options().s3_endpoint(server.origin()).s3_region("local-1").s3_keys("dummy", "dummy", None)
}

#[test]
fn a_signed_address_reaches_the_server_byte_for_byte() {
    let (pack, server) = (pack(), Server::start());
    let path = "a%2Fb//c%20d+e%7e/%zz,=.pack";
    let target = format!("/{path}?Sig=a%2Bb%2f+c~%3D%3d==&empty=&flag&b=1&a=2&b=%zz");
    server.put(path, pack.bytes.clone());
    pack.load(&mount(&format!("{}{target}#part", server.origin()), options()), 2).unwrap();
    assert!(server.requests().iter().all(|request| request.target == target));
}

#[test]
fn https_needs_a_certificate_that_is_trusted() {
    let (pack, certificate) = (pack(), Certificate::for_loopback());
    let server = Server::start_tls(&certificate);
    let address = server.put(PATH, pack.bytes.clone());
    let trusting = |pem: &str| mount(&address, options().root_certificates(pem));
    let error = pack.load(&trusting(Certificate::for_loopback().root_pem()), 2).unwrap_err();
    assert_says(&error, "certificate");
    assert!(!error.is_passing() && server.requests().is_empty());
    let loader = trusting(certificate.root_pem());
    pack.load(&loader, 2).unwrap();

    let plain = pack.serve();
    let to = plain.url(PATH);
    server.misbehave(move |_| Fault::redirect(&to));
    assert_says(&pack.load(&loader, 4).unwrap_err(), "redirects from https to http");
    assert_eq!(plain.connections(), 0);
}

#[test]
fn a_redirect_is_remembered_until_it_runs_out() {
    let pack = pack();
    let (front, edge, valid) = (Server::start(), pack.serve(), Arc::new(AtomicUsize::new(1)));
    let (to, signer, checker) = (edge.url(PATH), valid.clone(), valid.clone());
    front.misbehave(move |_| Fault::redirect(format!("{to}?n={}", signer.load(Ordering::SeqCst))));
    admit(&edge, move |r| r.target.ends_with(&format!("={}", checker.load(Ordering::SeqCst))));
    let loader = mount(&front.url(PATH), options());
    pack.load(&loader, 2).unwrap();
    assert_eq!(front.requests().len(), 1);
    valid.store(2, Ordering::SeqCst);
    pack.load(&loader, 4).unwrap();
    assert_eq!(front.requests().len(), 2);
}

#[test]
fn headers_and_signed_addresses_can_change_while_running() {
    let (pack, credentials) = (pack(), Credentials::default());
    let server = pack.serve();
    let options = options().header("Authorization", "one").credentials(credentials.clone());
    let loader = mount(&server.url("game.pack?sig=one"), options);
    let demand = |token: &'static str| {
        admit(&server, move |r| {
            r.header("authorization") == Some(token) && r.target.ends_with(token)
        });
    };
    demand("one");
    pack.load(&loader, 0).unwrap();
    demand("two");
    let error = pack.load(&loader, 2).unwrap_err();
    assert_eq!((error.kind(), error.is_passing()), (ErrorKind::Denied, true));
    credentials.set_header("Authorization", "two").unwrap();
    credentials.renew_address(&server.url("game.pack?sig=two")).unwrap();
    pack.load(&loader, 2).unwrap();
}

#[test]
fn many_denied_requests_refresh_a_token_once() {
    let (pack, calls) = (pack(), Arc::new(AtomicUsize::new(0)));
    let counted = calls.clone();
    let refresh = move |credentials: &Credentials| {
        counted.fetch_add(1, Ordering::SeqCst);
        credentials.set_header("X-Token", "new").unwrap();
    };
    let (server, loader) = opened(&pack, options().on_denied(refresh));
    admit(&server, |request| request.header("x-token") == Some("new"));
    let batch = loader.load_batch(["p2", "p4", "p6", "p8"]);
    assert!(batch.wait(LONG) && batch.into_results().iter().all(Result::is_ok));
    assert_eq!(calls.load(Ordering::SeqCst), 1);
}

#[test]
fn s3_requests_are_signed_unless_the_bucket_is_public() {
    let (pack, server, credentials) = (pack(), Server::start(), Credentials::default());
    server.put("worlds/v%201/game.pack", pack.bytes.clone());
    let address = "s3://worlds/v 1/game.pack";
    let signatures = || -> Vec<_> {
        let requests = server.take_requests().into_iter();
        requests.map(|r| r.header("authorization").unwrap_or_default().to_owned()).collect()
    };
    let loader = mount(address, s3(&server).credentials(credentials.clone()));
    pack.load(&loader, 2).unwrap();
    assert!(
        signatures().iter().all(|s| s.contains("Credential=dummy/") && s.contains("/local-1/"))
    );
    credentials.set_s3_keys("fresh", "dummy", Some("token"));
    pack.load(&loader, 4).unwrap();
    assert_eq!(server.requests()[0].header("x-amz-security-token"), Some("token"));
    assert!(signatures()[0].contains("Credential=fresh/"));
    pack.load(&mount(address, s3(&server).s3_anonymous()), 2).unwrap();
    assert!(signatures().iter().all(String::is_empty));
}

#[test]
fn a_bucket_is_followed_to_its_region_and_a_refusal_gives_its_code() {
    let (pack, server) = (pack(), Server::start());
    server.put("worlds/game.pack", pack.bytes.clone());
    server.misbehave(|request| {
        match request.header("authorization").unwrap().contains("/local-2/") {
            true => Fault::None,
            false => Fault::with_header(301, "x-amz-bucket-region", "local-2"),
        }
    });
    let loader = mount("s3://worlds/game.pack", s3(&server));
    pack.load(&loader, 2).unwrap();
    let body = "<Error><Code>ExpiredToken</Code></Error>";
    server.misbehave(|_| Fault::Reply(400, Vec::new(), body.into()));
    let error = pack.load(&loader, 4).unwrap_err();
    assert_says(&error, "400 Bad Request (ExpiredToken)");
    assert_eq!((error.kind(), error.file()), (ErrorKind::Denied, Some("s3://worlds/game.pack")));
}

#[test]
fn a_bad_address_or_option_fails_the_mount() {
    let (server, loader) = (Server::start(), Loader::builder().build().unwrap());
    let good = server.url(PATH);
    for (address, options, words) in [
        (&*good.replace("http", "ftp"), options(), "starts with https://"),
        ("http://", options(), "malformed"),
        ("http://127.0.0.1:99999/a", options(), "malformed"),
        ("s3://bucket", s3(&server), "s3://BUCKET/KEY"),
        ("s3://bucket/key?a=1", s3(&server), "only a bucket and a key"),
        ("s3://bucket/key", s3(&server).s3_endpoint("127.0.0.1"), "endpoint"),
        ("s3://bucket/key", s3(&server).s3_region("a/b"), "region"),
        (&good, options().header("a b", "c"), "header's name"),
        (&good, options().header("a", "b\r\nc: d"), "value of the header `a`"),
        (&good, options().header("Range", "bytes=0-"), "the loader's to set"),
        (&good, options().root_certificates("text"), "not PEM"),
        (&good, options().stall_timeout(std::time::Duration::ZERO), "longer than zero"),
    ] {
        let error = loader.mount_remote(address, &options).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidAddress, "{error}");
        assert_says(&error, words);
    }
    assert_eq!(server.connections(), 0);
}
