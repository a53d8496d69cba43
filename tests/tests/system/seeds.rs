use farfield_tests::random::play;

/// `FARFIELD_SEEDS=FROM..TO` plays others.
#[test]
fn random_play_keeps_every_promise_and_comes_to_rest_where_a_scan_says() {
    let seeds = std::env::var("FARFIELD_SEEDS").unwrap_or("0..100".into());
    let (from, to) = seeds.split_once("..").expect("FROM..TO");
    let fails = |&seed: &u64| {
        let run = std::thread::Builder::new().name(format!("seed {seed}"));
        run.spawn(move || play(seed, 400)).unwrap().join().is_err()
    };
    let failed: Vec<u64> = (from.parse().unwrap()..to.parse().unwrap()).filter(fails).collect();
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

/// These reach rare orders of events: uncancellable reads under a tight cap, and the engine
/// destroying a parent before it has heard of a transfer.
#[test]
fn rare_orders_of_events_keep_every_promise() {
    for seed in [144, 263, 407, 1053] {
        assert!(!play(seed, 400).is_empty());
    }
}

#[test]
fn a_seed_replays_exactly() {
    let log = play(7, 300);
    assert!(log.len() > 100);
    assert_eq!(log, play(7, 300));
    assert_ne!(log, play(8, 300));
}
