//! The user's own sources, job systems and threads.

use std::io;
use std::sync::{Arc, Barrier, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use farfield_loader::sim::{SimSource, VirtualClock};
use farfield_loader::{Codec, ErrorKind, Loader, MemorySource, Priority, Read, Request, Source};

use crate::support::*;

struct Submit<F>(F);

impl<F: Fn(Read) + Send + Sync + 'static> Source for Submit<F> {
    fn name(&self) -> String {
        "mine".to_owned()
    }

    fn submit(&self, read: Read) {
        self.0(read);
    }
}

/// A blocking source that calls back before each read of a payload.
struct Gated<F>(Vec<u8>, F);

impl<F: Fn() + Send + Sync + 'static> Source for Gated<F> {
    fn name(&self) -> String {
        "gated".to_owned()
    }

    fn submit(&self, _: Read) {
        unreachable!("it reads in place");
    }

    fn read_now(&self, offset: u64, out: &mut [u8]) -> Option<io::Result<()>> {
        if out.len() > 10_000 {
            self.1();
        }
        out.copy_from_slice(&self.0[offset as usize..][..out.len()]);
        Some(Ok(()))
    }
}

#[test]
fn a_source_may_complete_reads_on_its_own_thread_and_ask_for_retries() {
    let (sender, reads) = mpsc::channel::<Read>();
    let archive = MemorySource::new("inner", numbered(Codec::Lz4, [70_000; 20]));
    let server = thread::spawn(move || {
        for (number, read) in reads.into_iter().enumerate() {
            if number % 4 == 0 { read.fail_for_now("busy") } else { archive.submit(read) }
        }
    });
    let loader = Loader::builder().retries(30, Duration::from_micros(1)).build().unwrap();
    loader.mount_source(Submit(move |read| _ = sender.send(read))).unwrap();
    let batch = loader.load_batch((0..20).map(|name| name.to_string()));
    assert!(batch.wait(LONG));
    batch.into_results().into_iter().for_each(|result| assert_intact(&result.unwrap()));
    assert!(loader.counters().retries() > 0);
    drop(loader);
    server.join().unwrap();
}

#[test]
fn a_source_that_panics_or_drops_a_read_fails_that_load() {
    let faults: [(fn(Read), _); 2] =
        [(drop, ErrorKind::Io), (|_| panic!("no disk"), ErrorKind::Panicked)];
    for (fault, kind) in faults {
        let loader = Loader::builder().workers(1).build().unwrap();
        loader.mount_source(Submit(fault)).unwrap();
        for _ in 0..2 {
            let error = loader.load("a").wait(LONG).unwrap_err();
            assert_eq!((error.kind(), error.file()), (kind, Some("mine")));
        }
    }
}

#[test]
fn a_job_system_that_runs_only_when_signalled_finishes_every_load() {
    let (signal, signals) = mpsc::channel();
    let (stop, signals) = (signal.clone(), Mutex::new(signals));
    let builder = Loader::builder().workers(0).on_work(move || _ = signal.send(true));
    let loader = in_memory(builder, numbered(Codec::Lz4, [3000; 400]));
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                while signals.lock().map(|signals| signals.recv().unwrap()).unwrap() {
                    while loader.run_job() {}
                }
            });
        }
        for round in 0..100 {
            // Awaiting, unlike waiting, runs no job on this thread.
            let results = futures::executor::block_on(
                loader.load_batch((0..4).map(|it| (round * 4 + it).to_string())),
            );
            results.into_iter().for_each(|result| assert_intact(&result.unwrap()));
        }
        (0..3).for_each(|_| stop.send(false).unwrap());
    });
}

#[test]
fn one_large_package_is_read_and_decoded_on_all_workers() {
    // No block gets past the barrier until four workers each have one.
    let barrier = Barrier::new(4);
    let loader = Loader::builder().workers(4).build().unwrap();
    loader
        .mount_source(Gated(numbered(Codec::Lz4, [8 * BLOCK]), move || _ = barrier.wait()))
        .unwrap();
    assert_intact(&loader.load("0").wait(LONG).unwrap());
}

#[test]
fn dropping_the_loader_does_not_wait_for_a_worker_stuck_in_a_read() {
    let barrier = Arc::new(Barrier::new(2));
    let (gate, (alive, source_dropped)) = (barrier.clone(), mpsc::channel::<()>());
    let loader = Loader::builder().workers(1).build().unwrap();
    let stall = move || _ = (gate.wait(), gate.wait(), &alive);
    loader.mount_source(Gated(numbered(Codec::None, [50_000]), stall)).unwrap();
    let (queue, mut out) = (loader.queue(), Vec::new());
    let _pending = queue.load(0, "0");
    barrier.wait();
    drop(loader);
    assert_eq!(queue.poll(&mut out, 9), 1);
    assert_eq!(out.remove(0).into_result().unwrap_err().kind(), ErrorKind::Cancelled);
    barrier.wait();
    assert_eq!(source_dropped.recv_timeout(LONG), Err(mpsc::RecvTimeoutError::Disconnected));
    assert_eq!(queue.poll(&mut out, 9), 0);
}

#[test]
fn requests_made_at_once_can_be_cancelled_or_closed_while_they_are_looked_up() {
    for close in [false, true] {
        let mut packages: Vec<_> = (0..512).map(|name| (name.to_string(), NONE)).collect();
        packages[300].1 = &["0"];
        let archive = pack(
            Codec::None,
            &packages.iter().map(|(name, needs)| (name.as_str(), 8, *needs)).collect::<Vec<_>>(),
        );
        let (loader, barrier) =
            (in_memory(Loader::builder().workers(1), archive), Arc::new(Barrier::new(2)));
        let (queue, mut out) = (loader.queue(), Vec::new());
        let mut pending = queue.load_all((0..512).map(|tag| {
            let gate = barrier.clone();
            (
                tag,
                Request::new(tag.to_string())
                    .filter_dependencies(move |_| (gate.wait(), gate.wait(), true).2),
            )
        }));
        barrier.wait();
        drop(pending.remove(301));
        let loader = (!close).then_some(loader);
        barrier.wait();
        while out.len() < 511 && queue.wait(LONG) {
            queue.poll(&mut out, usize::MAX);
        }
        assert!(out.len() == 511 && out.iter().all(|completion| completion.tag() != 301));
        assert!(loader.is_none_or(|loader| (
            loader.counters().cancelled(),
            loader.counters().open_requests()
        ) == (1, 0)));
    }
}

#[test]
fn a_header_or_page_that_arrives_while_another_lookup_misses_it_is_read_once() {
    let archive = MemorySource::new("inner", numbered(Codec::None, [8; 2]));
    for earlier_reads in [0, 1] {
        let (loader, (sender, reads)) =
            (Loader::builder().workers(0).build().unwrap(), mpsc::channel::<Read>());
        loader.mount_source(Submit(move |read| _ = sender.send(read))).unwrap();
        let over = pack(Codec::None, &[("gate", 8, &["key"]), ("key", 8, NONE)]);
        loader.mount_source(MemorySource::new("over", over)).unwrap();
        let mut starts = Vec::new();
        let mut serve = |count| {
            let settle = || while loader.run_job() {};
            settle();
            for read in reads.try_iter().take(count) {
                starts.push(read.range().start);
                archive.submit(read);
                settle();
            }
        };
        let first = loader.load("0");
        serve(earlier_reads);

        // One job misses the part for this request, and is then held up by the next.
        let (second, barrier) = (loader.load("1"), Arc::new(Barrier::new(2)));
        let gate = barrier.clone();
        let _held = loader.load(
            Request::new("gate").filter_dependencies(move |_| (gate.wait(), gate.wait(), true).2),
        );
        thread::scope(|scope| {
            scope.spawn(|| loader.run_job());
            barrier.wait();
            serve(1);
            barrier.wait();
        });
        serve(usize::MAX);
        [first, second].iter().for_each(|ticket| assert_intact(&ticket.poll().unwrap().unwrap()));
        starts.retain(|start| !(512..544).contains(start));
        assert_eq!(starts.len(), 2, "the index was read at {starts:?}");
    }
}

#[test]
fn a_worker_may_drop_the_last_handle_to_its_loader() {
    let loader = Loader::builder().workers(1).build().unwrap();
    let (queue, (sender, handle)) = (loader.queue(), mpsc::channel());
    let _pending = queue.run(0, Priority::NORMAL, move || {
        drop::<Loader>(handle.recv()?);
        Ok(Box::new(()))
    });
    sender.send(loader).unwrap();
    assert!(queue.wait(LONG));
}

#[test]
fn worker_threads_keep_to_a_virtual_clock() {
    let (clock, hour) = (VirtualClock::new(), Duration::from_secs(3600));
    let source = SimSource::new(numbered(Codec::Lz4, [2 * BLOCK]), &clock, 1);
    source.set_latency(hour, hour);
    source.fail_read_for_now(1);
    let loader = Loader::builder().workers(2).clock(Arc::new(clock)).build().unwrap();
    loader.mount_source(source).unwrap();
    assert_intact(&loader.load("0").wait(hour * 5).unwrap());
    assert_eq!(loader.now().as_secs(), 4 * 3600);
}

#[test]
fn many_threads_load_cancel_and_evict_at_once() {
    let folder = tempfile::tempdir().unwrap();
    let sizes = (0..60).map(|index| [90, 5000, 700, 40_000, 3000, BLOCK + 9][index % 6]);
    let expected: Vec<_> =
        sizes.clone().enumerate().map(|(name, size)| content(&name.to_string(), size)).collect();
    for codec in [Codec::None, Codec::Lz4] {
        let path = folder.path().join(codec.to_string());
        std::fs::write(&path, numbered(codec, sizes.clone())).unwrap();
        let loader = Loader::builder().workers(3).cache_bytes(400_000).build().unwrap();
        loader.mount(&path).unwrap();
        let play = |seed| {
            let mut random = Random(seed);
            for _ in 0..400 {
                let (first, priority) = (random.below(56), Priority::new(random.below(3) as u32));
                let tickets = [0, 1, 2, 3].map(|it| {
                    loader.load(Request::new((first + it).to_string()).priority(priority))
                });
                loader.set_spare_limit([0, 200_000, u64::MAX][random.below(3)]);
                tickets[random.below(4)].set_priority(Priority::LOW);
                let kept = random.below(4);
                assert!(**tickets[kept].wait(LONG).unwrap().bytes() == expected[first + kept]);
            }
        };
        thread::scope(|scope| (0..4).for_each(|seed| _ = scope.spawn(move || play(seed))));
    }
}

#[test]
fn shutting_down_waits_for_a_running_decoder_though_a_clone_lives() {
    let (entered, inside) = mpsc::channel();
    let has_left = Arc::new(Mutex::new(false));
    let leaving = has_left.clone();
    let builder = Loader::builder().workers(1).decoder(farfield_loader::Kind::FILE, move |input| {
        entered.send(())?;
        while input.load("absent").wait(LONG).is_err_and(|it| it.kind() != ErrorKind::Cancelled) {}
        thread::sleep(Duration::from_millis(20));
        *leaving.lock().unwrap() = true;
        Ok(())
    });
    let loader = in_memory(builder, numbered(Codec::None, [10]));
    let (clone, _ticket) = (loader.clone(), loader.load("0"));
    inside.recv().unwrap();
    loader.shut_down();
    assert!(*has_left.lock().unwrap());
    assert_eq!(clone.load("0").wait(LONG).unwrap_err().kind(), ErrorKind::Cancelled);
}

#[cfg(target_os = "linux")]
#[test]
fn workers_that_give_way_have_a_lower_priority_and_the_caller_keeps_its_own() {
    fn niceness() -> i32 {
        let stat = std::fs::read_to_string("/proc/thread-self/stat").unwrap();
        stat.rsplit(") ").next().unwrap().split(' ').nth(16).unwrap().parse().unwrap()
    }
    let own = niceness();
    for (give_way, expected) in [(false, own), (true, (own + 10).min(19))] {
        let builder = Loader::builder().workers(1).workers_give_way(give_way);
        let builder = builder.decoder(farfield_loader::Kind::FILE, |_| Ok(niceness()));
        let loader = in_memory(builder, numbered(Codec::None, [10]));
        assert_eq!(loader.load("0").wait(LONG).unwrap().decoded(), Some(&expected));
        assert_eq!(niceness(), own);
    }
}
