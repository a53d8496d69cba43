//! The simulator and the stress run, through their public API.

use std::ops::Range;
use std::time::Duration;

use allocation_counter::measure;
use farfield_sim::{Report, Simulation, Stress};

#[track_caller]
fn assert_clean(report: &Report) {
    let failures: Vec<_> = report.failures.iter().map(ToString::to_string).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn simulate(seeds: Range<u64>, threads: usize) -> Report {
    Simulation::new(seeds).threads(threads).run(|_| {}).unwrap()
}

#[test]
fn three_hundred_seeds_keep_every_promise_and_leave_nothing_untried() {
    let report = Simulation::new(0..300).run(|_| {}).unwrap();
    assert_clean(&report);
    assert_eq!(report.runs, 300);
    for (name, count) in report.coverage.iter() {
        assert!(count >= 3, "{name} happened {count} times");
    }
}

#[test]
fn seeds_that_reach_rare_corners_keep_every_promise() {
    for seed in [7_166, 37_959, 54_975, 71_438, 72_828, 75_789] {
        assert_clean(&simulate(seed..seed + 1, 1));
    }
}

#[test]
fn a_seed_replays_exactly_alone_or_among_others_on_any_thread() {
    let facts = |report: &Report| (report.digest, report.frames, report.coverage.clone());
    let together = simulate(4..8, 3);
    assert_eq!(facts(&together), facts(&simulate(4..8, 1)));
    let mut alone: Vec<_> =
        (4..8).map(|seed| simulate(seed..seed + 1, 1).digest.unwrap()).collect();
    assert_eq!(alone.iter().copied().reduce(u64::wrapping_add), together.digest);
    alone.dedup();
    assert_eq!(alone.len(), 4);
}

#[test]
fn seeds_leave_nothing_on_the_heap() {
    // The first run sets up what lasts as long as the thread.
    let [_, second] = [0..8, 8..20].map(|seeds| measure(|| assert_clean(&simulate(seeds, 1))));
    assert!(second.count_total > 10_000);
    assert_eq!(second.bytes_current, 0);
}

#[test]
fn real_threads_keep_every_promise_under_faults() {
    let mut calls = 0;
    let report = Stress::new(Duration::from_secs(2)).faults(true).run(|_| calls += 1).unwrap();
    assert_clean(&report);
    assert!(calls > 0 && report.levels_loaded > 0 && report.coverage.get("play.rests") > Some(0));
    assert!(report.latency.unwrap().max > Duration::ZERO && report.digest.is_none());
}
