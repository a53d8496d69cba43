//! The ways in which results reach the caller.

use std::sync::Arc;
use std::time::Duration;

use farfield_loader::{Codec, ErrorKind, Kind, Loader, Output, Priority, Request};
use futures::StreamExt;
use futures::executor::block_on;

use crate::support::*;

#[test]
fn missing_corrupt_and_wrongly_typed_packages_each_fail_once_with_name_and_cause() {
    let rig = Rig::new(pack(Codec::None, &[("bad", 100, NONE), ("text", 100, NONE)]));
    rig.source.corrupt("bad");
    let queue = rig.loader.queue();
    let requests =
        [Request::new("gone"), Request::new("bad"), Request::new("text").kind(Kind::new(*b"MESH"))];
    let _pending = queue.load_all((0..).zip(requests));
    rig.settle();
    let mut out = Vec::new();
    queue.poll(&mut out, usize::MAX);
    out.sort_by_key(|completion| completion.tag());
    let errors: Vec<_> = out
        .into_iter()
        .map(|completion| format!("{:?}", completion.into_result().unwrap_err()))
        .collect();
    assert_eq!(
        errors,
        [
            r#"NotFound: sim.pack: package "gone": there is no such package"#,
            r#"Corrupt: sim.pack: package "bad": the archive is corrupt, or changed while open: block 0 fails its checksum"#,
            r#"WrongKind: sim.pack: package "text": it is of kind FILE, not MESH"#,
        ]
    );
    assert!(!queue.wait(LONG));
    assert_eq!(rig.source.packages_read(), ["bad"]);
    rig.assert_nothing_left();
}

#[test]
fn a_wait_times_out_and_the_load_goes_on() {
    let rig = Rig::new(numbered(Codec::None, [10]));
    rig.source.set_latency(Duration::from_secs(1), Duration::from_secs(1));
    let ticket = rig.loader.load("0");
    assert_eq!(ticket.wait(Duration::from_millis(1500)).unwrap_err().kind(), ErrorKind::TimedOut);
    assert_eq!(rig.loader.now(), Duration::from_millis(1500));
    assert!(ticket.poll().is_none());
    assert_intact(&ticket.wait(Duration::MAX).unwrap());
    assert_intact(&ticket.poll().unwrap().unwrap());
}

#[test]
fn a_queue_hands_over_no_more_than_is_asked_for() {
    let rig = Rig::new(numbered(Codec::None, [10; 5]));
    let queue = rig.loader.queue();
    let _pending = queue.load_all((0..5).map(|tag| (tag, tag.to_string())));
    rig.settle();
    let mut out = Vec::new();
    assert_eq!([2, 0, 9, 9].map(|max| queue.poll(&mut out, max)), [2, 0, 3, 0]);
    for completion in out {
        let tag = completion.tag();
        assert_eq!(
            completion.into_result().unwrap().into_package().unwrap().name(),
            tag.to_string()
        );
    }
}

async fn use_every_future(loader: Loader) {
    assert_intact(&loader.load("0").await.unwrap());
    assert_eq!(loader.load("gone").await.unwrap_err().kind(), ErrorKind::NotFound);
    let results = loader.load_batch((1..40).map(|index| index.to_string())).await;
    assert!(
        results
            .iter()
            .map(|result| result.as_ref().unwrap().name().parse::<u32>().unwrap())
            .eq(1..40)
    );
    let queue = loader.queue();
    let _pending = queue.load_all((40..80).map(|tag| (tag, tag.to_string())));
    let mut tags: Vec<_> = queue.take(40).map(|completion| completion.tag()).collect().await;
    tags.sort();
    assert!(tags.into_iter().eq(40..80));
}

#[test]
fn tickets_batches_and_queues_are_awaited_on_the_futures_executor() {
    block_on(use_every_future(in_memory(Loader::builder(), numbered(Codec::Lz4, [5000; 80]))));
}

#[test]
fn tickets_batches_and_queues_are_awaited_on_tokio() {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).build().unwrap();
    let task = runtime
        .spawn(use_every_future(in_memory(Loader::builder(), numbered(Codec::Lz4, [5000; 80]))));
    runtime.block_on(task).unwrap();
}

#[test]
fn a_batch_keeps_its_order_and_ends_with_its_last_load() {
    let rig = Rig::new(numbered(Codec::None, [10, 20, 30]));
    rig.source.hold("0");
    let batch = rig.loader.load_batch(["0", "gone", "2"]);
    assert!(!batch.wait(LONG) && !batch.is_done());
    assert_eq!((batch.progress().done_bytes(), batch.progress().total_bytes()), (30, Some(40)));
    rig.source.release("0");
    assert!(batch.wait(LONG));
    let sizes = |results: Vec<Result<farfield_loader::Package, farfield_loader::Error>>| {
        results
            .iter()
            .map(|result| result.as_ref().map(|it| it.bytes().len()).map_err(|it| it.kind()))
            .collect::<Vec<_>>()
    };
    assert_eq!(sizes(batch.into_results()), [Ok(10), Err(ErrorKind::NotFound), Ok(30)]);
    assert_eq!(sizes(rig.loader.load_batch(["1"]).into_results()), [Err(ErrorKind::Cancelled)]);
    assert!(block_on(rig.loader.load_batch([""; 0])).is_empty());
    rig.assert_nothing_left();
}

#[test]
fn jobs_run_by_priority_and_a_panic_is_an_error() {
    let rig = Rig::new(numbered(Codec::None, []));
    let queue = rig.loader.queue();
    let _low = queue.run(0, Priority::LOW, || Ok(Box::new(7u8)));
    let _high = queue.run(1, Priority::HIGH, || panic!("no map"));
    let raised = queue.run(2, Priority::LOW, || Err("no seed".into()));
    drop(queue.run(3, Priority::URGENT, || unreachable!()));
    raised.set_priority(Priority::NORMAL);
    rig.settle();
    let mut out = Vec::new();
    queue.poll(&mut out, 9);
    let shown = out.into_iter().map(|completion| match completion.into_result() {
        Ok(Output::Ran(value)) => value.downcast::<u8>().unwrap().to_string(),
        other => other.unwrap_err().to_string(),
    });
    assert!(shown.eq(["the job panicked: no map", "the job failed: no seed", "7"]));
    assert_eq!(rig.loader.counters().tasks(), 3);
}

#[test]
fn dropping_the_loader_with_a_read_stalled_ends_every_request_and_delivers_nothing_later() {
    let Rig { loader, source, .. } = Rig::new(numbered(Codec::None, [10, 20]));
    source.hold_payloads();
    let (queue, ticket) = (loader.queue(), loader.load("0"));
    let _pending = queue.load(1, "1");
    while loader.run_job() {}
    assert_eq!(source.reads_in_flight(), 2);
    drop(loader);
    assert_eq!(source.reads_in_flight(), 0);
    assert_eq!(block_on(ticket).unwrap_err().kind(), ErrorKind::Cancelled);
    let _late = queue.load(2, "1");
    source.release_all();
    let mut out = Vec::new();
    assert_eq!(queue.poll(&mut out, 9), 2);
    assert!(
        out.into_iter()
            .all(|completion| completion.into_result().unwrap_err().kind() == ErrorKind::Cancelled)
    );
}

#[test]
fn a_package_outlives_its_loader() {
    let rig = Rig::new(pack(Codec::Lz4, &[("a", 3 * BLOCK, &["b"]), ("b", 10, NONE)]));
    let package = rig.load("a").unwrap();
    drop(rig);
    assert_intact(&package);
}

#[test]
fn a_discarded_value_is_dropped_by_a_job() {
    let (rig, value) = (Rig::new(numbered(Codec::None, [])), Arc::new(()));
    rig.loader.discard(value.clone());
    assert_eq!(Arc::strong_count(&value), 2);
    rig.settle();
    assert_eq!(Arc::strong_count(&value), 1);
}
