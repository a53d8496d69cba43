//! The ledger, the cache and the spare limit.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use farfield_loader::{
    Allocation, Allocator, Archive, Codec, ErrorKind, Loader, Priority, Request,
};

use crate::support::*;

/// Counts what is really allocated, apart from the ledger. It rounds up, as allocators do.
struct Counting(Arc<AtomicU64>);

struct Counted {
    bytes: Vec<u8>,
    total: Arc<AtomicU64>,
}

impl Allocator for Counting {
    fn allocate(&self, bytes: usize) -> Option<Allocation> {
        let len = bytes.next_multiple_of(64);
        self.0.fetch_add(len as u64, Ordering::Relaxed);
        Some(Box::new(Counted { bytes: vec![0; len + 16], total: self.0.clone() }))
    }
}

impl AsMut<[u8]> for Counted {
    fn as_mut(&mut self) -> &mut [u8] {
        let (skip, len) = (self.bytes.as_ptr().align_offset(16), self.bytes.len() - 16);
        &mut self.bytes[skip..skip + len]
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.total.fetch_sub(self.bytes.len() as u64 - 16, Ordering::Relaxed);
    }
}

fn varied(codec: Codec) -> Vec<u8> {
    numbered(
        codec,
        (0..40)
            .map(|index| [0, 70, 3000, 900, 20_000, 50_000, 12, BLOCK + 99][index % 8] + index / 8),
    )
}

#[test]
fn the_ledger_equals_what_is_allocated_through_random_loads_drops_and_evictions() {
    let archives = [varied(Codec::None), varied(Codec::Lz4)];
    for seed in 0..16 {
        let (allocated, mut random) = (Arc::new(AtomicU64::new(0)), Random(seed));
        let builder = Loader::builder().allocator(Counting(allocated.clone())).cache_bytes(300_000);
        let rig = Rig::with(archives[seed as usize % 2].clone(), seed, builder, |source| {
            source.set_latency(Duration::ZERO, Duration::from_millis(9));
            source.set_max_joined_bytes(BLOCK as u64);
        });
        let mut tickets = Vec::new();
        for _ in 0..600 {
            match random.below(8) {
                0 => {
                    let (first, own) = (random.below(36), random.below(3) == 0);
                    let requests = (first..first + 4).map(|name| Request::new(name.to_string()));
                    tickets.extend(
                        requests.map(|it| rig.loader.load(if own { it.own_buffer() } else { it })),
                    );
                }
                1..=3 if !tickets.is_empty() => {
                    let ticket = tickets.swap_remove(random.below(tickets.len()));
                    ticket.poll().inspect(|result| assert_intact(result.as_ref().unwrap()));
                }
                4 if !tickets.is_empty() => {
                    tickets[random.below(tickets.len())]
                        .set_priority(Priority::new(random.below(3) as u32));
                }
                5 => rig.loader.set_spare_limit([0, 60_000, u64::MAX][random.below(3)]),
                _ => rig.clock.advance(Duration::from_millis(2)),
            }
            (0..random.below(4)).for_each(|_| _ = rig.loader.run_job());
            let ledger = rig.loader.ledger();
            assert_eq!(
                ledger.total_bytes() + ledger.releasing_bytes(),
                allocated.load(Ordering::Relaxed)
            );
        }
        tickets.drain(..).for_each(|ticket| assert_intact(&ticket.wait(LONG).unwrap()));
        rig.assert_nothing_left();
        assert_eq!(allocated.load(Ordering::Relaxed), 0);
    }
}

#[test]
fn wanted_footprints_and_the_spare_limit_bound_the_total() {
    let archive = varied(Codec::Lz4);
    let entries: Vec<_> =
        Archive::from_bytes("test", archive.clone()).unwrap().entries().flatten().collect();
    let limit = entries.iter().map(|entry| entry.staging_bytes()).max().unwrap();
    for seed in 0..8 {
        let rig = Rig::with(archive.clone(), seed, Loader::builder(), |source| {
            source.set_latency(Duration::ZERO, Duration::from_millis(9));
            source.set_max_joined_bytes(BLOCK as u64);
        });
        rig.loader.set_spare_limit(limit);
        let (mut random, mut wanted) = (Random(seed), BTreeMap::new());
        for _ in 0..500 {
            let index = random.below(entries.len());
            if wanted.remove(&index).is_none() {
                wanted.insert(index, rig.loader.load(Request::new(index.to_string()).own_buffer()));
            }
            rig.clock.advance(Duration::from_millis(3));
            rig.settle();
            let (ledger, footprints) =
                (rig.loader.ledger(), wanted.keys().map(|&index| entries[index].footprint_bytes()));
            assert!(ledger.spare_bytes() <= limit && ledger.releasing_bytes() == 0, "{ledger:?}");
            assert!(ledger.total_bytes() - ledger.spare_bytes() <= footprints.sum(), "{ledger:?}");
        }
        wanted.values().for_each(|ticket| assert_intact(&ticket.wait(LONG).unwrap()));
    }
}

#[test]
fn a_shared_buffer_counts_whole_while_any_of_its_packages_is_held() {
    let rig = Rig::with(numbered(Codec::None, [160; 10]), 1, Loader::builder(), |source| {
        source.set_max_joined_bytes(4096)
    });
    let batch = rig.loader.load_batch((0..10).map(|name| name.to_string()));
    batch.wait(LONG);
    let kept = batch.into_results().remove(3).unwrap().bytes().clone();
    let counted = || (rig.loader.ledger().held_bytes(), rig.loader.ledger().cached_bytes());
    assert_eq!(counted(), (1600, 0));
    drop(kept);
    assert_eq!(counted(), (0, 1600));
    let _own = rig.load(Request::new("3").own_buffer()).unwrap();
    assert_eq!(counted(), (160, 1600));
}

#[test]
fn the_least_recently_held_is_evicted_and_what_is_held_never_is() {
    let rig =
        Rig::with(numbered(Codec::None, [1600; 4]), 1, Loader::builder().cache_bytes(3200), |_| {});
    let _held = rig.load("3").unwrap();
    for name in ["0", "1", "0", "2", "0", "3", "1"] {
        rig.load(name).unwrap();
    }
    assert_eq!(rig.source.packages_read(), ["3", "0", "1", "2", "1"]);
    rig.loader.set_cache_bytes(0);
    rig.settle();
    assert_eq!((rig.loader.ledger().total_bytes(), rig.loader.counters().evictions()), (1600, 4));
}

#[test]
fn the_cache_gives_way_at_once_and_a_job_frees_it() {
    let rig = Rig::new(numbered(Codec::None, [BLOCK; 3]));
    ["0", "1", "2"].into_iter().for_each(|name| drop(rig.load(name).unwrap()));
    rig.settle();
    rig.loader.set_spare_limit(BLOCK as u64);
    let counted = || (rig.loader.ledger().spare_bytes(), rig.loader.ledger().releasing_bytes());
    assert_eq!(counted(), (BLOCK as u64, 2 * BLOCK as u64));
    rig.settle();
    assert_eq!(counted(), (BLOCK as u64, 0));
}

#[test]
fn with_no_spare_memory_blocks_are_read_one_at_a_time_until_the_limit_rises() {
    let rig = Rig::new(numbered(Codec::Lz4, [4 * BLOCK]));
    rig.loader.set_spare_limit(0);
    rig.source.hold("0");
    let ticket = rig.loader.load("0");
    rig.settle();
    assert_eq!(rig.source.reads_in_flight(), 1);
    rig.loader.set_spare_limit(u64::MAX);
    rig.settle();
    assert_eq!(rig.source.reads_in_flight(), 4);
    rig.source.release("0");
    assert_intact(&ticket.wait(LONG).unwrap());
}

#[test]
fn an_allocator_that_refuses_misbehaves_or_panics_fails_that_load() {
    struct Unreliable;
    impl Allocator for Unreliable {
        fn allocate(&self, bytes: usize) -> Option<Allocation> {
            match bytes {
                16 => None,
                32 => Some(Box::new([0; 8])),
                _ => panic!("no heap"),
            }
        }
    }
    let rig = Rig::with(
        numbered(Codec::None, [16, 32, 48]),
        1,
        Loader::builder().allocator(Unreliable),
        |_| {},
    );
    let kinds = ["0", "1", "2"].map(|name| rig.load(name).unwrap_err().kind());
    assert_eq!(kinds, [ErrorKind::OutOfMemory, ErrorKind::OutOfMemory, ErrorKind::Panicked]);
    rig.assert_nothing_left();
}

/// Runs alone in a process, since it measures that process.
#[cfg(target_os = "linux")]
#[test]
fn resident_memory_follows_the_ledger_up_and_down() {
    if !is_child("memory::resident_memory_follows_the_ledger_up_and_down", "true") {
        return;
    }
    let resident = || {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let line = status.lines().find(|line| line.starts_with("RssAnon")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() << 10
    };
    let folder = tempfile::tempdir().unwrap();
    (0..200).for_each(|index| {
        std::fs::write(folder.path().join(index.to_string()), vec![1; 40_000 + index * 3001])
            .unwrap()
    });
    let loader = Loader::builder().workers(0).build().unwrap();
    loader.mount(folder.path()).unwrap();
    let (idle, mut random, mut held) = (resident(), Random(1), BTreeMap::new());
    for round in 0..12 {
        loader.set_spare_limit([u64::MAX, 0, 5 << 20][round % 3]);
        let batch = loader
            .load_batch((0..200).filter(|_| random.below(2) == 0).map(|name| name.to_string()));
        batch.wait(LONG);
        held.extend(
            batch
                .into_results()
                .into_iter()
                .flatten()
                .map(|package| (package.name().to_owned(), package)),
        );
        held.retain(|_, _| random.below(3) == 0);
        while loader.run_job() {}
        let (counted, real) = (loader.ledger().total_bytes(), resident().saturating_sub(idle));
        assert!(
            counted > 5 << 20 && counted.abs_diff(real) < 3 << 20,
            "{counted} counted, {real} resident"
        );
    }
    drop((held, loader));
    assert!(resident() < idle + (2 << 20));
}
