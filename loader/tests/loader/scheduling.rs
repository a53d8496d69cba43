//! Priorities, shared loads, cancelling and joined reads.

use farfield_loader::{Codec, ErrorKind, Kind, Loader, Priority, Request};

use crate::support::*;

fn one_read_at_a_time(archive: Vec<u8>) -> Rig {
    Rig::with(archive, 1, Loader::builder(), |source| source.set_max_reads(1))
}

fn at(priority: u32, name: impl ToString) -> Request {
    Request::new(name.to_string()).priority(Priority::new(priority))
}

#[test]
fn reads_follow_priorities_as_they_change() {
    let rig = one_read_at_a_time(numbered(Codec::None, [10; 5]));
    rig.source.hold_payloads();
    let tickets = [9, 1, 2, 3, 4]
        .into_iter()
        .zip(0..)
        .map(|(priority, name)| rig.loader.load(at(priority, name)));
    let tickets: Vec<_> = tickets.collect();
    rig.settle();
    tickets[1].set_priority(Priority::new(8));
    tickets[4].set_priority(Priority::new(0));
    rig.source.release_all();
    rig.settle();
    assert_eq!(rig.source.packages_read(), ["0", "1", "3", "2", "4"]);
}

#[test]
fn a_shared_load_and_its_dependencies_have_the_highest_priority_that_still_wants_them() {
    let packages =
        [("first", 10, NONE), ("other", 10, NONE), ("part", 10, NONE), ("whole", 10, &["part"])];
    for (keep, expected) in [(true, "first part whole other"), (false, "first other part")] {
        let rig = one_read_at_a_time(pack(Codec::None, &packages));
        rig.source.hold("first");
        let _tickets =
            [at(9, "first"), at(5, "other"), at(1, "part")].map(|request| rig.loader.load(request));
        let whole = rig.loader.load(at(7, "whole"));
        rig.settle();
        let _whole = keep.then_some(whole);
        rig.source.release_all();
        rig.settle();
        assert_eq!(rig.source.packages_read().join(" "), expected);
    }
}

#[test]
fn the_last_few_of_many_loads_keep_their_turn_and_can_be_cancelled() {
    for count in [257, 515] {
        for cancel in [false, true] {
            let loader =
                in_memory(Loader::builder().workers(0), numbered(Codec::None, vec![10; count]));
            let (queue, mut arrived) = (loader.queue(), Vec::new());
            let mut pending = queue.load_all((0..count as u64).map(|tag| (tag, tag.to_string())));
            pending.truncate(count - usize::from(cancel));
            while loader.run_job() {}
            queue.poll(&mut arrived, usize::MAX);
            assert!(arrived.iter().map(|each| each.tag()).eq(0..pending.len() as u64));
            assert_eq!(loader.counters().open_requests(), 0);
        }
    }
}

#[test]
fn cancelled_loads_are_never_read_and_their_reads_are_withdrawn() {
    let rig = one_read_at_a_time(numbered(Codec::None, [10; 201]));
    rig.source.hold("0");
    let queued = rig.loader.load_batch((0..200).map(|index| index.to_string()));
    rig.settle();
    drop(queued);
    rig.load("200").unwrap();
    assert_eq!(rig.source.packages_read(), ["0", "200"]);
    assert_eq!(rig.loader.counters().cancelled(), 200);
    rig.assert_nothing_left();
}

#[test]
fn a_large_package_holds_up_an_urgent_one_by_one_block() {
    let rig = one_read_at_a_time(numbered(Codec::Lz4, [8 * BLOCK, 10]));
    let large = rig.loader.load("0");
    while large.progress().done_bytes() < 2 * BLOCK as u64 {
        rig.loader.run_job();
    }
    rig.loader.run_job();
    rig.load(Request::new("1").priority(Priority::URGENT)).unwrap();
    assert_eq!(large.progress().done_bytes(), 3 * BLOCK as u64);
    assert_intact(&large.wait(LONG).unwrap());
}

#[test]
fn a_low_priority_finishes_once_the_pressure_stops() {
    let rig = one_read_at_a_time(numbered(Codec::None, [10; 50]));
    let low = rig.loader.load(at(0, 0));
    let mut pressure: Vec<_> = (1..4).map(|name| rig.loader.load(at(9, name))).collect();
    for name in 4..50 {
        pressure.push(rig.loader.load(at(9, name)));
        pressure[name - 4].wait(LONG).unwrap();
        assert!(low.poll().is_none());
    }
    assert_intact(&low.wait(LONG).unwrap());
}

#[test]
fn dropping_and_asking_again_at_any_stage_ends_loaded_with_one_copy() {
    for (stage, apart) in (0..24).flat_map(|stage| (0..4).map(move |apart| (stage, apart))) {
        let archive = pack(Codec::Lz4, &[("a", BLOCK + 4096, &["b"]), ("b", 1600, NONE)]);
        let rig = Rig::with(archive, 1, Loader::builder().decoder(Kind::FILE, |_| Ok(())), |_| {});
        let first = rig.loader.load("a");
        (0..stage).for_each(|_| _ = rig.loader.run_job());
        assert!(stage < 23 || first.poll().is_some(), "the stages do not reach the end");
        drop(first);
        (0..apart).for_each(|_| _ = rig.loader.run_job());
        let package = rig.load("a").unwrap();
        assert_intact(&package);
        rig.settle();
        let ledger = rig.loader.ledger();
        assert_eq!(
            ledger.total_bytes() - ledger.pooled_bytes(),
            package.entry().footprint_bytes() + 1600
        );
        drop(package);
        rig.assert_nothing_left();
    }
}

#[test]
fn the_third_owner_gets_the_package_when_two_drop_during_the_read() {
    let rig = Rig::new(numbered(Codec::None, [100]));
    rig.source.hold("0");
    let [first, second, third] = [(); 3].map(|()| rig.loader.load("0"));
    rig.settle();
    drop((first, second));
    rig.settle();
    rig.source.release("0");
    assert_intact(&third.wait(LONG).unwrap());
    assert_eq!((rig.source.packages_read().len(), rig.loader.counters().shared_loads()), (1, 2));
    drop(third);
    rig.assert_nothing_left();
}

#[test]
fn neighbours_are_read_together_in_whatever_order_they_were_asked_for() {
    for (&codec, own) in CODECS.iter().flat_map(|codec| [(codec, false), (codec, true)]) {
        let archive = numbered(codec, (0..300).map(|index| 1000 + index));
        let rig = Rig::with(archive, 1, Loader::builder(), |source| {
            source.set_max_joined_bytes(BLOCK as u64)
        });
        let requests = (0..300).map(|index| Request::new((index * 7 % 300).to_string()));
        rig.load("0").unwrap();
        let batch = rig
            .loader
            .load_batch(requests.map(|request| if own { request.own_buffer() } else { request }));
        assert!(batch.wait(LONG));
        batch.into_results().iter().for_each(|result| assert_intact(result.as_ref().unwrap()));
        assert!(rig.loader.counters().reads() < 10, "{:?}", rig.loader.counters());
        rig.assert_nothing_left();
    }
}

#[test]
fn a_fault_in_a_joined_read_fails_only_the_package_at_fault() {
    let rig = Rig::with(numbered(Codec::None, [100; 3]), 1, Loader::builder(), |source| {
        source.set_max_joined_bytes(4096)
    });
    rig.source.corrupt("1");
    let outcomes = || {
        let batch = rig.loader.load_batch(["0", "1", "2"]);
        assert!(batch.wait(LONG));
        batch.into_results().iter().map(Result::is_ok).collect::<Vec<_>>()
    };
    assert_eq!((outcomes(), rig.loader.counters().reads()), (vec![true, false, true], 1));
    rig.assert_nothing_left();
    rig.source.heal();
    // The joined read fails, and then the last of the three that replace it.
    [0, 3]
        .into_iter()
        .for_each(|offset| rig.source.fail_read(rig.source.reads_submitted() + offset));
    assert_eq!(outcomes(), [true, true, false]);
    rig.assert_nothing_left();
}

#[test]
fn one_of_many_requests_made_at_once_can_be_raised_cancelled_or_closed_at_any_step() {
    let archive = numbered(Codec::None, vec![2000; 900]);
    for (steps, close) in (0..32).flat_map(|steps| [(steps, false), (steps, true)]) {
        let loader = in_memory(Loader::builder().workers(0), archive.clone());
        let (queue, mut out) = (loader.queue(), Vec::new());
        let mut pending = queue.load_all((0..900).map(|tag| (tag, tag.to_string())));
        (0..steps).for_each(|_| _ = loader.run_job());
        if close {
            drop(loader);
            assert_eq!(queue.poll(&mut out, usize::MAX), 900);
            assert!(
                out.into_iter()
                    .filter_map(|it| it.into_result().err())
                    .all(|it| it.kind() == ErrorKind::Cancelled)
            );
            continue;
        }
        let before = queue.poll(&mut out, usize::MAX);
        pending[899].set_priority(Priority::URGENT);
        drop(pending.remove(898));
        while loader.run_job() {}
        queue.poll(&mut out, usize::MAX);
        if before < 898 {
            assert_eq!(
                (out[before].tag(), out.len(), loader.counters().cancelled()),
                (899, 899, 1)
            );
        }
        assert_eq!(loader.counters().open_requests(), 0);
    }
}
