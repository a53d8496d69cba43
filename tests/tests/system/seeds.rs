use farfield_tests::random::play;

/// `FARFIELD_SEEDS=FROM..TO` plays others.
#[test]
fn random_play_keeps_every_promise_and_comes_to_rest_where_a_scan_says() {
    let seeds = std::env::var("FARFIELD_SEEDS").unwrap_or("0..60".into());
    let (from, to) = seeds.split_once("..").expect("FROM..TO");
    for seed in from.parse::<u64>().unwrap()..to.parse().unwrap() {
        assert!(std::panic::catch_unwind(|| play(seed, 400)).is_ok(), "seed {seed} failed");
    }
}

#[test]
fn a_seed_replays_exactly() {
    let log = play(7, 300);
    assert!(log.len() > 100);
    assert_eq!(log, play(7, 300));
    assert_ne!(log, play(8, 300));
}
