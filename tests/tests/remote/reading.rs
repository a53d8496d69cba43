//! What is requested of a server that behaves.

use farfield::loader::{Archive, Limits, Loader, Priority, Request, Ticket};
use farfield_test_server::{Fault, Server, eventually};

use crate::support::*;

/// A loader whose jobs run on the test's thread, with one request at a time and the index read.
fn single_file(pack: &Pack, server: &Server) -> Loader {
    let loader = Loader::builder().workers(0).remote(options().connections(1)).build().unwrap();
    loader.mount(server.url(PATH)).unwrap();
    pack.load(&loader, 0).unwrap();
    server.take_requests();
    loader
}

/// Starts a load, and has the source hear of it.
fn ask(loader: &Loader, n: usize, priority: Priority) -> Ticket {
    let ticket = loader.load(Request::new(format!("p{n}")).priority(priority));
    while loader.run_job() {}
    ticket
}

#[test]
fn mounting_makes_no_request_and_one_load_reads_a_sliver_of_a_large_index() {
    let pack = Pack::new(1, 30_000, 16);
    let server = pack.serve();
    let loader = mount(&server.url(PATH), options());
    assert_eq!(server.connections(), 0);
    pack.load(&loader, 12_345).unwrap();
    assert!(
        pack.bytes.len() > 2_500_000 && server.bytes_sent() < 32_000,
        "{}",
        server.bytes_sent()
    );
    assert!(server.requests().len() <= 4, "{:#?}", server.requests());
}

#[test]
fn packages_of_every_size_arrive_whole() {
    for size in [0, 1, 4097, 256 << 10, 3_000_001] {
        let pack = Pack::new(1, if size < 2 { 1 } else { 3 }, size);
        let (_server, loader) = opened(&pack, options());
        pack.load(&loader, if size < 2 { 0 } else { 2 }).unwrap();
    }
}

#[test]
fn neighbours_share_a_request_across_priorities_and_small_gaps() {
    let pack = Pack::new(1, 40, 3001);
    let server = pack.serve();
    let loader = single_file(&pack, &server);
    let gate = Gate::before(&server, |request| request.number == 0);
    let mut tickets = vec![(39, ask(&loader, 39, Priority::LOW))];
    eventually(|| server.requests().len() == 1);
    let wanted = (2..30).filter(|n| n % 4 != 0);
    tickets.extend(wanted.map(|n| (n, ask(&loader, n, Priority::new(n as u32 * 7 % 10)))));
    gate.open();
    for (n, ticket) in tickets {
        assert!(ticket.wait(LONG).unwrap().bytes()[..] == *pack.package(n));
    }
    let ranges: Vec<_> = server.requests().into_iter().filter_map(|r| r.range).collect();
    assert_eq!(ranges, [pack.range(39), pack.range(2).start..pack.range(29).end]);
}

#[test]
fn with_no_gaps_allowed_only_what_is_wanted_is_fetched() {
    let pack = Pack::new(1, 40, 3008);
    let (server, loader) = opened(&pack, options().max_gap_bytes(0));
    let batch = loader.load_batch((2..40).step_by(2).map(|n| format!("p{n}")));
    assert!(batch.wait(LONG));
    let mut ranges: Vec<_> = server.requests().into_iter().filter_map(|r| r.range).collect();
    ranges.sort_by_key(|range| range.start);
    assert_eq!(ranges, (2..40).step_by(2).map(|n| pack.range(n)).collect::<Vec<_>>());
}

#[test]
fn far_apart_reads_run_at_once() {
    let pack = Pack::new(1, 17, 100_000);
    let (server, loader) = opened(&pack, options());
    let gate = Gate::before(&server, |_| true);
    let batch = loader.load_batch((1..=8).map(|n| format!("p{}", 2 * n)));
    eventually(|| server.requests().len() == 8);
    gate.open();
    assert!(batch.wait(LONG) && batch.into_results().iter().all(Result::is_ok));
}

#[test]
fn waiting_reads_leave_by_their_latest_priority_and_cancelled_ones_never() {
    let pack = Pack::new(1, 13, 100_000);
    let server = pack.serve();
    let loader = single_file(&pack, &server);
    let gate = Gate::before(&server, |request| request.number == 0);
    let first = ask(&loader, 2, Priority::NORMAL);
    eventually(|| server.requests().len() == 1);
    let [low, raised, high, cancelled] =
        [(4, Priority::LOW), (6, Priority::LOW), (8, Priority::HIGH), (10, Priority::URGENT)]
            .map(|(n, priority)| ask(&loader, n, priority));
    raised.set_priority(Priority::URGENT);
    drop(cancelled);
    while loader.run_job() {}
    gate.open();
    [first, low, raised, high].iter().for_each(|ticket| drop(ticket.wait(LONG).unwrap()));
    let ranges: Vec<_> = server.requests().into_iter().filter_map(|r| r.range).collect();
    assert_eq!(ranges, [2, 6, 8, 4].map(|n| pack.range(n)));
}

#[test]
fn an_urgent_read_passes_a_large_download_that_fills_the_line() {
    let pack = Pack::new(1, 1, 20 << 20);
    let mut writer = farfield::loader::ArchiveWriter::in_memory();
    writer.add("large", farfield::Kind::FILE, pack.package(0), &[""; 0]).unwrap();
    writer.add("small", farfield::Kind::FILE, b"now", &[""; 0]).unwrap();
    let (server, large) = (Server::start(), pack.range(0));
    let address = server.put(PATH, writer.finish().unwrap().into_bytes().unwrap());
    let loader = mount(&address, options());
    let held = large.clone();
    server.misbehave(move |r| if r.touches(&held) { Fault::Stall } else { Fault::None });
    let _large = loader.load(Request::new("large").priority(Priority::LOW));
    let asked = || {
        let ranges = server.requests().into_iter().filter(|r| r.touches(&large));
        ranges.filter_map(|r| r.range).map(|range| range.end - range.start).sum::<u64>()
    };
    eventually(|| asked() >= 5 << 20);
    assert_eq!(&loader.load("small").wait(LONG).unwrap().bytes()[..], b"now");
    assert!(asked() <= 9 << 20, "{}", asked());
}

#[test]
fn cancelling_ends_a_request_on_the_wire_and_frees_its_memory() {
    let pack = Pack::new(1, 3, 200_000);
    let (server, loader) = opened(&pack, options());
    loader.set_cache_bytes(0);
    server.misbehave(|_| Fault::StallBody(1000));
    let ticket = loader.load("p2");
    eventually(|| server.requests().len() == 1);
    drop(ticket);
    eventually(|| server.open_connections() <= 2 && loader.ledger().in_flight_bytes() == 0);
    eventually(|| loader.ledger().staging_bytes() == 0);
    server.behave();
    pack.load(&loader, 2).unwrap();
    let [cancelled, again] = &server.requests()[..] else { panic!("{:#?}", server.requests()) };
    assert_ne!(cancelled.connection, again.connection);
}

#[test]
fn dropping_the_loader_closes_its_connections_while_a_read_stalls() {
    let pack = Pack::new(1, 3, 200_000);
    let (server, loader) = opened(&pack, options());
    server.misbehave(|_| Fault::Stall);
    let ticket = loader.load("p2");
    eventually(|| server.requests().len() == 1);
    drop(loader);
    assert!(ticket.wait(LONG).is_err());
    eventually(|| server.abandoned() == 1 && server.open_connections() == 0);
}

#[test]
fn a_tool_verifies_a_whole_archive_in_few_requests() {
    let pack = Pack::new(1, 2000, 4000);
    let server = pack.serve();
    let archive = Archive::open_remote(&server.url(PATH), &options(), Limits::default()).unwrap();
    archive.verify(|_| {}).unwrap();
    assert!(archive.read("p77").unwrap()[..] == *pack.package(77));
    assert!(server.requests().len() < 20, "{:#?}", server.requests());
    assert!(server.bytes_sent() < pack.bytes.len() as u64 * 11 / 10);
}
