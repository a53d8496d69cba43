//! What is allocated, counted on the test's own thread.

use std::time::Duration;

use allocation_counter::measure;
use farfield_streaming::*;

use crate::{FRAME, Rig, tiles};

#[test]
fn an_idle_tick_allocates_nothing() {
    let mut rig = Rig::new();
    rig.add_levels(tiles(30)).unwrap();
    rig.track_interest(true);
    let viewer = rig.join(Viewer::at([0.0; 3]));
    (0..200).for_each(|x| _ = rig.go(viewer, f64::from(x)));
    rig.wait(Duration::from_secs(1));
    let counted = measure(|| {
        for _ in 0..1000 {
            assert_eq!(rig.go(viewer, 199.0), []);
            assert!(!rig.moved());
        }
    });
    assert_eq!(counted.count_total, 0);
}

#[test]
fn a_million_levels_take_under_62_bytes_each_and_no_edit_is_large() {
    let mut rig = Rig::new();
    let counted = measure(|| {
        rig.add_levels(tiles(1000)).unwrap();
        rig.join(Viewer::at([64_000.0, 0.0, 64_000.0]));
        assert!(rig.step().len() > 50);
    });
    println!("{counted:?}");
    assert!(counted.bytes_current <= 62_000_000);

    for (bounds, rule) in tiles(50) {
        let counted = measure(|| {
            let level = rig.add_level(bounds, rule).unwrap();
            let viewer = rig.join(Viewer::at(bounds.unwrap().center()));
            rig.step();
            rig.remove_viewer(viewer).unwrap();
            rig.remove_level(LevelId::from_index(level.index() / 2));
        });
        assert!(counted.bytes_total < 200_000, "{counted:?}");
    }
}

#[test]
fn levels_added_one_by_one_take_under_62_bytes_each() {
    let mut rig = Rig::new();
    let counted =
        measure(|| tiles(256).for_each(|(bounds, rule)| _ = rig.add_level(bounds, rule).unwrap()));
    println!("{counted:?}");
    assert!(counted.bytes_current <= 62 * 256 * 256);
}

#[test]
fn an_endless_world_levels_off() {
    let mut rig = Rig::new();
    let viewer = rig.join(Viewer::at([0.0; 3]));
    let mut window = std::collections::VecDeque::new();
    let mut walk = |steps: std::ops::Range<u32>| {
        for x in steps.map(|step| f64::from(step) * 10.0) {
            // Every level has a rule of its own.
            window.push_back(rig.level(x + 1000.0, Rule::within(300.0 + x * 1e-6)));
            if window.len() > 200 {
                rig.forget_level(window.pop_front().unwrap());
            }
            rig.move_viewer(viewer, [x, 0.0, 0.0]).unwrap();
            rig.wait(FRAME);
        }
    };
    walk(0..2000);
    let counted = measure(|| walk(2000..12_000));
    assert!(counted.bytes_current < 4096, "{counted:?}");
    assert!(rig.level_count() <= 202);
}
