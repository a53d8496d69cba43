//! The checker itself can fail: a true stream with any one change lost or doubled does not pass.

use std::time::Duration;

use farfield::check::Checker;
use farfield::{Area, Change, LevelState};
use farfield_tests::{Blueprint, Rig, actor, id, tile};

fn judge<'a>(stream: impl IntoIterator<Item = &'a Change>) -> bool {
    let mut checker = Checker::new();
    checker.expect_dependency("a.mesh", "paint");
    checker.expect_actors("a", [id("a.floor"), id("child")]);
    stream.into_iter().all(|change| checker.observe(change).is_ok())
        && checker.check_closed().is_ok()
}

fn true_stream() -> Vec<Change> {
    let level = tile("a", 0.0).actor(actor("child", 0.0).parent(id("a.floor")));
    let mut rig = Rig::new(Blueprint::new().level(level).asset("a.mesh", 10, &["paint"]).build());
    rig.viewer(0.0);
    let mut stream = Vec::new();
    for closing in [false, true] {
        let mut frame =
            if closing { rig.world.close() } else { rig.world.flush(Area::All, Duration::MAX) };
        stream.extend(std::iter::from_fn(|| frame.next()));
    }
    stream.retain(|change| !matches!(change, Change::Notice(..)));
    stream
}

#[test]
fn a_lost_or_doubled_change_is_caught() {
    let stream = true_stream();
    assert!(judge(&stream));
    for at in 0..stream.len() {
        // A level may turn back before it is visible, so that one loss cannot be seen.
        let optional = matches!(&stream[at], Change::Level(level) if level.state() == LevelState::LoadedVisible);
        assert!(
            optional || !judge(stream[..at].iter().chain(&stream[at + 1..])),
            "{:?} was lost",
            stream[at]
        );
        assert!(!judge(stream[..=at].iter().chain(&stream[at..])), "{:?} was doubled", stream[at]);
    }
}

#[test]
fn assets_or_actors_out_of_order_are_caught() {
    let stream = true_stream();
    let is_work = |at: &usize| !matches!(stream[*at], Change::Level(_));
    let work: Vec<_> = (0..stream.len()).filter(is_work).collect();
    assert_eq!(work.len(), 8);
    for pair in work.windows(2) {
        let mut swapped: Vec<_> = stream.iter().collect();
        swapped.swap(pair[0], pair[1]);
        assert!(!judge(swapped), "{:?} came after {:?}", stream[pair[0]], stream[pair[1]]);
    }
}
