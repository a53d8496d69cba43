//! Servers that fail, and what is then retried.

use std::time::Duration;

use farfield::loader::ErrorKind;
use farfield_test_server::{Fault, Server};

use crate::support::*;

fn pack() -> Pack {
    Pack::new(1, 5, 100_000)
}

/// R2
#[test]
fn a_server_that_misbehaves_gives_an_error_that_names_what_it_does() {
    let pack = pack();
    for (fault, kind, words) in [
        (Fault::Compress, ErrorKind::Network, "compresses the archive (Content-Encoding: gzip)"),
        (Fault::IgnoreRange, ErrorKind::Network, "ignores Range"),
        (Fault::WrongRange, ErrorKind::Network, "sends the wrong range"),
        (Fault::CutBody(100), ErrorKind::Network, "cut the body short"),
        (Fault::HangUp, ErrorKind::Network, "gave no answer"),
        (Fault::status(206), ErrorKind::Network, "no Content-Range"),
        (Fault::redirect(format!("/{PATH}")), ErrorKind::Network, "redirects more than 10 times"),
        (Fault::redirect("file:///game.pack"), ErrorKind::Network, "no web address"),
        (Fault::status(403), ErrorKind::Denied, "403 Forbidden"),
    ] {
        // Both as it opens, and in the middle of play.
        let (server, opened) = opened(&pack, options());
        server.misbehave(move |_| fault.clone());
        for loader in [mount(&server.url(PATH), options()), opened.clone()] {
            let error = pack.load(&loader, 2).unwrap_err();
            assert_says(&error, words);
            assert_eq!((error.kind(), error.file()), (kind, Some(&*server.url(PATH))));
        }
        assert!(pack.load(&opened, 2).unwrap_err().is_passing());
        server.behave();
        pack.load(&opened, 2).unwrap();
    }
}

/// R2
#[test]
fn a_slip_is_retried_and_gives_the_right_bytes() {
    let pack = pack();
    for fault in [Fault::CutBody(40_000), Fault::HangUp, Fault::Garble, Fault::status(429)] {
        let (server, loader) = opened(&pack, options());
        fail_first(&server, 1, fault);
        pack.load(&loader, 2).unwrap();
        assert_eq!(server.requests().iter().filter(|r| r.touches(&pack.range(2))).count(), 2);
    }
}

#[test]
fn a_range_that_comes_in_parts_is_put_together_unless_they_are_crumbs() {
    let pack = pack();
    let server = pack.serve();
    server.misbehave(|_| Fault::ShortRange(30_000));
    let loader = mount(&server.url(PATH), options().retries(0, Duration::ZERO));
    pack.load(&loader, 2).unwrap();
    server.misbehave(|_| Fault::ShortRange(1));
    assert_says(&pack.load(&mount(&server.url(PATH), options()), 0).unwrap_err(), "over 16 parts");
}

#[test]
fn an_archive_that_goes_missing_in_play_may_return_unless_it_is_gone_for_good() {
    let pack = pack();
    for (status, expected) in
        [(404, (ErrorKind::Network, true)), (410, (ErrorKind::NotFound, false))]
    {
        let (server, loader) = opened(&pack, options());
        server.misbehave(move |_| Fault::status(status));
        let error = pack.load(&loader, 2).unwrap_err();
        assert_eq!((error.kind(), error.is_passing()), expected, "{error}");
        assert_eq!(server.requests().iter().filter(|r| r.touches(&pack.range(2))).count(), 1);
    }
}

#[test]
fn an_answer_in_chunks_with_a_malformed_date_is_taken() {
    let pack = pack();
    let server = pack.serve();
    server.misbehave(|_| Fault::Sloppy);
    pack.load(&mount(&server.url(PATH), options()), 2).unwrap();
}

/// R3
#[test]
fn a_busy_server_is_retried_with_growing_delays() {
    let (pack, first) = (pack(), Duration::from_millis(20));
    let (server, loader) = opened(&pack, options().retries(4, first));
    fail_first(&server, 4, Fault::status(503));
    pack.load(&loader, 2).unwrap();
    let requests = server.requests();
    assert_eq!(requests.len(), 5);
    for (n, pair) in requests.windows(2).enumerate() {
        assert!(pair[1].time - pair[0].time >= first * (1 << n) / 2);
    }
}

#[test]
fn retries_run_out_once_and_the_error_may_pass() {
    let pack = pack();
    let (server, loader) = opened(&pack, options());
    server.misbehave(|_| Fault::status(503));
    let error = pack.load(&loader, 2).unwrap_err();
    assert_says(&error, "503 Service Unavailable (tried 4 times)");
    assert_eq!((error.is_passing(), server.requests().len()), (true, 4));
}

/// R3
#[test]
fn a_missing_archive_fails_once() {
    let server = Server::start();
    let error = pack().load(&mount(&server.url(PATH), options()), 0).unwrap_err();
    assert_says(&error, "the server answers 404 Not Found");
    assert_eq!((error.kind(), error.is_passing()), (ErrorKind::NotFound, false));
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn retry_after_is_obeyed_in_seconds_and_as_a_date_on_the_servers_clock() {
    let dated = vec![
        ("Date", "Sun, 06 Nov 1994 08:49:37 GMT".into()),
        ("Retry-After", "Sun, 06 Nov 1994 08:49:38 GMT".into()),
    ];
    for fault in [Fault::with_header(429, "Retry-After", "1"), Fault::Reply(503, dated, "".into())]
    {
        let pack = pack();
        let (server, loader) = opened(&pack, options());
        fail_first(&server, 1, fault);
        pack.load(&loader, 2).unwrap();
        let requests = server.requests();
        assert!(requests[1].time - requests[0].time >= Duration::from_secs(1));
    }
}

#[test]
fn a_long_retry_after_fails_loads_at_once_and_leaves_the_server_alone() {
    let pack = pack();
    let (server, loader) = opened(&pack, options());
    fail_first(&server, 1, Fault::with_header(503, "Retry-After", u64::MAX.to_string()));
    for n in [2, 4] {
        assert!(pack.load(&loader, n).unwrap_err().is_passing());
    }
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_stall_times_out_before_the_answer_and_inside_it() {
    let pack = pack();
    for fault in [Fault::Stall, Fault::StallBody(100)] {
        let server = pack.serve();
        server.misbehave(move |_| fault.clone());
        let options =
            options().stall_timeout(Duration::from_millis(100)).retries(1, Duration::ZERO);
        let error = pack.load(&mount(&server.url(PATH), options), 0).unwrap_err();
        assert!(error.is_passing() && error.kind() == ErrorKind::Network, "{error}");
        assert_says(&error, "(tried 2 times)");
    }
}

#[test]
fn a_body_that_is_only_slow_outlasts_the_timeout() {
    let pack = pack();
    let (server, loader) = opened(&pack, options().stall_timeout(Duration::from_secs(3)));
    // Every answer takes over 4 s. A machine that stalls in earnest costs a retry, which is as slow.
    server.misbehave(|_| Fault::Trickle(1000, Duration::from_millis(40)));
    pack.load(&loader, 2).unwrap();
    assert!(server.requests().iter().all(|request| request.range == Some(pack.range(2))));
}

#[test]
fn an_outage_fails_a_long_queue_without_trying_each_read() {
    let pack = Pack::new(1, 60, 70_000);
    let (server, loader) = opened(&pack, options().connections(1).retries(3, Duration::ZERO));
    let gate = Gate::before(&server, |_| true);
    let reads = loader.counters().reads();
    let batch = loader.load_batch((1..30).map(|n| format!("p{}", 2 * n)));
    farfield_test_server::eventually(|| loader.counters().reads() == reads + 29);
    server.misbehave(|_| Fault::status(503));
    gate.open();
    assert!(batch.wait(LONG));
    assert!(server.requests().len() < 29, "{}", server.requests().len());
}

#[test]
fn what_is_no_whole_archive_is_named_for_what_it_is() {
    let (pack, server) = (pack(), Server::start());
    for (bytes, kind) in [
        (Vec::new(), ErrorKind::NotAnArchive),
        (b"<html>Sign in</html>".to_vec(), ErrorKind::NotAnArchive),
        (pack.bytes[..100].to_vec(), ErrorKind::Truncated),
        (pack.bytes[..300_000].to_vec(), ErrorKind::Truncated),
    ] {
        let error = pack.load(&mount(&server.put(PATH, bytes), options()), 0).unwrap_err();
        assert_eq!((error.kind(), error.is_passing()), (kind, false), "{error}");
    }
}

#[test]
fn connections_that_have_died_in_silence_do_not_use_up_the_retries() {
    let pack = Pack::new(1, 20, 100_000);
    let (server, loader) = opened(&pack, options().stall_timeout(Duration::from_secs(3)));
    let gate = Gate::before(&server, |_| true);
    let batch = loader.load_batch((1..=8).map(|n| format!("p{}", 2 * n)));
    farfield_test_server::eventually(|| server.requests().len() >= 8);
    gate.open();
    assert!(batch.wait(LONG));
    let old = server.connections();
    server.misbehave(move |r| if r.connection < old { Fault::Stall } else { Fault::None });
    pack.load(&loader, 19).unwrap();
}
