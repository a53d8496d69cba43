//! Sources that fail, and requests that are cancelled, at every step.

use std::time::Duration;

use farfield_loader::sim::SimSource;
use farfield_loader::{Codec, ErrorKind, Kind, Loader};

use crate::support::*;

const LEVEL: &[(&str, usize, &[&str])] = &[
    ("level", 500, &["mesh", "sound", "empty"]),
    ("mesh", 3000, &["texture"]),
    ("sound", 700, NONE),
    ("empty", 0, NONE),
    ("texture", BLOCK + 40, NONE),
];

/// Rigs for each way in which bytes can travel.
fn variants() -> impl Iterator<Item = impl Fn() -> Rig> {
    [(Codec::None, 0), (Codec::None, 1 << 20), (Codec::Lz4, 0), (Codec::Lz4, 1 << 20)]
        .into_iter()
        .map(|(codec, joined)| {
            let archive = pack(codec, LEVEL);
            move || {
                let builder = if joined == 0 {
                    Loader::builder().decoder(Kind::FILE, |_| Ok(()))
                } else {
                    Loader::builder()
                };
                Rig::with(archive.clone(), 3, builder, |source| {
                    source.set_latency(Duration::ZERO, Duration::from_millis(4));
                    source.set_max_joined_bytes(joined);
                })
            }
        })
}

#[test]
fn failing_shortening_or_corrupting_any_read_gives_the_right_bytes_or_an_error_and_leaves_nothing()
{
    let faults = [
        (SimSource::fail_read as fn(&SimSource, u64), Some(ErrorKind::Io)),
        (SimSource::shorten_read, Some(ErrorKind::Truncated)),
        (SimSource::corrupt_read, Some(ErrorKind::Corrupt)),
        (SimSource::fail_read_for_now, None),
    ];
    for make in variants() {
        let clean = make();
        clean.load("level").unwrap();
        for (fault, kind) in faults {
            let mut failures = 0;
            for number in 0..clean.source.reads_submitted() {
                let rig = make();
                fault(&rig.source, number);
                match rig.load("level") {
                    Ok(package) => assert_intact(&package),
                    Err(error) => {
                        assert_eq!(
                            (Some(error.kind()), error.file()),
                            (kind, Some("sim.pack")),
                            "{error}"
                        );
                        assert!(chain(&error).starts_with("level"), "{error}");
                        failures += 1;
                    }
                }
                rig.assert_nothing_left();
                assert_intact(&rig.load("level").unwrap());
            }
            // A joined read that fails is done again a package at a time, and so may succeed.
            assert!(kind.is_none() || failures + 1 >= clean.source.reads_submitted());
        }
    }
}

#[test]
fn cancelling_or_closing_at_any_step_leaves_nothing() {
    for (make, close) in
        variants().map(|make| (make, false)).chain(variants().map(|make| (make, true)))
    {
        for steps in 0.. {
            let rig = make();
            rig.source.fail_read_for_now(3);
            let ticket = rig.loader.load("level");
            for _ in 0..steps {
                if !rig.loader.run_job() {
                    rig.clock.advance(Duration::from_millis(5));
                }
            }
            let ended = ticket.poll().is_some();
            if close {
                drop(rig.loader);
                assert_eq!(
                    (ticket.poll().unwrap().is_ok(), rig.source.reads_in_flight()),
                    (ended, 0)
                );
            } else {
                drop(ticket);
                rig.assert_nothing_left();
            }
            if ended {
                break;
            }
        }
    }
}

#[test]
fn passing_errors_are_retried_with_back_off_and_lasting_ones_are_not() {
    let second = Duration::from_secs(1);
    let rig =
        Rig::with(numbered(Codec::None, [10; 3]), 1, Loader::builder().retries(3, second), |_| {});
    rig.load("0").unwrap();
    rig.source.set_offline(true);
    let error = rig.load("1").unwrap_err();
    assert!(error.is_passing() && error.to_string().contains("a simulated outage"));
    assert!((second * 7..second * 9).contains(&rig.loader.now()));
    assert_eq!(rig.loader.counters().retries(), 3);

    let ticket = rig.loader.load("1");
    rig.settle();
    assert!(rig.loader.next_retry() >= Some(rig.loader.now() + second));
    rig.source.set_offline(false);
    assert_intact(&ticket.wait(LONG).unwrap());

    rig.source.fail_read(rig.source.reads_submitted());
    assert!(!rig.load("2").unwrap_err().is_passing());
    assert_eq!(rig.loader.counters().retries(), 4);
}

#[test]
fn a_seed_replays_exactly() {
    let run = |seed| {
        let rig = Rig::with(numbered(Codec::None, [10; 60]), seed, Loader::builder(), |source| {
            source.set_latency(Duration::ZERO, Duration::from_millis(30));
        });
        let (queue, mut out) = (rig.loader.queue(), Vec::new());
        let _pending = queue.load_all((0..60).map(|tag| (tag, tag.to_string())));
        while out.len() < 60 && queue.wait(LONG) {
            queue.poll(&mut out, 60);
        }
        (
            out.iter().map(|completion| completion.tag()).collect::<Vec<_>>(),
            rig.loader.now(),
            rig.loader.counters(),
        )
    };
    assert_eq!(run(1), run(1));
    assert_ne!(run(1).0, run(2).0);
}
