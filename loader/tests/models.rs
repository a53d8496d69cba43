//! The real loader under shuttle, which tries many interleavings of its threads. No timeout ever
//! fires there, so a lost wake-up is reported as a deadlock. `docs/loader.md` has the command.
#![cfg(farfield_shuttle)]

use std::sync::LazyLock;
use std::time::Duration;

use farfield_loader::{
    ArchiveWriter, Codec, ErrorKind, Kind, Ledger, Loader, LoaderBuilder, MemorySource,
};
use farfield_loader::{Package, Priority, Read, Source};
use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::thread;

const FOREVER: Duration = Duration::MAX;
const SCHEDULES: usize = 2000;

static ARCHIVE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut writer = ArchiveWriter::in_memory();
    writer.set_codec(Codec::Lz4);
    writer.add("a", Kind::FILE, &[b'a'; 160], &["b"]).unwrap();
    writer.add("b", Kind::FILE, &[b'b'; 320], &[""; 0]).unwrap();
    writer.finish().unwrap().into_bytes().unwrap()
});

/// Completes each read on a thread of its own.
struct Remote;

impl Source for Remote {
    fn name(&self) -> String {
        "remote".to_owned()
    }

    fn submit(&self, read: Read) {
        thread::spawn(move || MemorySource::new("remote", &*ARCHIVE).submit(read));
    }
}

/// Runs a model on a local source and on one that completes later.
fn explore(builder: fn() -> LoaderBuilder, model: fn(Loader)) {
    for remote in [false, true] {
        let run = move || {
            let loader = builder().build().unwrap();
            if remote {
                loader.mount_source(Remote)
            } else {
                loader.mount_source(MemorySource::new("local", &*ARCHIVE))
            }
            .unwrap();
            model(loader);
        };
        let mut config = shuttle::Config::new();
        config.stack_size = 1 << 20;
        shuttle::Runner::new(RandomScheduler::new_from_seed(1, SCHEDULES), config.clone()).run(run);
        shuttle::Runner::new(PctScheduler::new_from_seed(1, 4, SCHEDULES), config).run(run);
    }
}

fn assert_intact(package: &Package) {
    assert!(package.bytes().iter().all(|byte| *byte == package.name().as_bytes()[0]));
    package.dependencies().iter().for_each(assert_intact);
}

/// The workers must free everything with no further call to wake them, or this runs out of steps.
fn assert_drains(loader: &Loader) {
    while loader.ledger() != Ledger::default() || loader.counters().open_requests() > 0 {
        thread::yield_now();
    }
}

#[test]
fn a_cancel_against_a_completion_delivers_at_most_once_and_never_afterwards() {
    explore(
        || Loader::builder().workers(2).cache_bytes(0),
        |loader| {
            let (queue, mut out) = (loader.queue(), Vec::new());
            let pending = queue.load(0, "a");
            // Waiting for the dependency brings the cancel close to the completion.
            assert_intact(&loader.load("b").wait(FOREVER).unwrap());
            pending.set_priority(Priority::HIGH);
            drop(pending);
            assert!(queue.poll(&mut out, 9) <= 1);
            out.drain(..)
                .for_each(|it| assert_intact(&it.into_result().unwrap().into_package().unwrap()));
            assert_drains(&loader);
            assert_eq!((queue.poll(&mut out, 9), loader.counters().requests()), (0, 2));
        },
    );
}

#[test]
fn the_last_release_against_a_new_request_gives_the_bytes_and_counts_them_once() {
    explore(
        || Loader::builder().workers(2).cache_bytes(0),
        |loader| {
            let first = loader.load("b").wait(FOREVER).unwrap();
            let again = loader.load("b");
            let releaser = thread::spawn(move || drop(first));
            let second = again.wait(FOREVER).unwrap();
            releaser.join().unwrap();
            assert_intact(&second);
            assert_eq!(loader.ledger().held_bytes(), 320);
            drop((again, second));
            assert_drains(&loader);
        },
    );
}

#[test]
fn shutdown_against_submit_ends_every_request_once_and_delivers_nothing_later() {
    explore(
        || Loader::builder().workers(1),
        |loader| {
            let (early, late, mut out) = (loader.queue(), loader.queue(), Vec::new());
            let _pending = early.load(0, "a");
            let submitter = thread::spawn(move || {
                let (_pending, mut out) = ([late.load(0, "a"), late.load(1, "b")], Vec::new());
                while out.len() < 2 && late.wait(FOREVER) {
                    late.poll(&mut out, 9);
                }
                out
            });
            drop(loader);
            assert_eq!(early.poll(&mut out, 9), 1);
            out.extend(submitter.join().unwrap());
            assert_eq!((early.poll(&mut out, 9), out.len()), (0, 3));
            for completion in out {
                match completion.into_result() {
                    Ok(output) => assert_intact(&output.into_package().unwrap()),
                    Err(error) => assert_eq!(error.kind(), ErrorKind::Cancelled),
                }
            }
        },
    );
}

#[test]
fn a_lower_spare_limit_against_a_release_empties_the_cache() {
    explore(
        || Loader::builder().workers(1),
        |loader| {
            let package = loader.load("a").wait(FOREVER).unwrap();
            let releaser = thread::spawn(move || drop(package));
            loader.set_spare_limit(0);
            releaser.join().unwrap();
            assert_drains(&loader);
        },
    );
}

#[test]
fn waiters_with_no_workers_run_the_jobs_and_miss_no_wake_up() {
    explore(
        || Loader::builder().workers(0).decoder(Kind::FILE, |_| Ok(())),
        |loader| {
            let other = loader.clone();
            let second = thread::spawn(move || other.load("b").wait(FOREVER).unwrap());
            assert_intact(&loader.load("a").wait(FOREVER).unwrap());
            assert_intact(&second.join().unwrap());
        },
    );
}
