use farfield_streaming::LayerState;
use farfield_world::build::LevelDef;
use farfield_world::{ActorDef, ActorId};
use serde_json::Value;

use crate::support::{Desk, road};

fn number(summary: &Value, key: &str) -> u64 {
    summary[key].as_u64().unwrap()
}

fn worst_place(budget: &Value) -> String {
    let at = &budget["peak_at"];
    format!("{},{},{}", at[0], at[1], at[2])
}

#[test]
fn the_peak_covers_every_resting_flight_and_is_a_cap_under_which_all_fits() {
    let desk = Desk::new();
    desk.write_maps([road("road", 12, 45.0)]);
    let budget = desk.json("budget world.pack");
    let peak = number(&budget, "peak_bytes");
    // Five houses are within 110 m, beside the door and the paint.
    assert_eq!((number(&budget, "levels"), peak / 100_000), (6, 7));
    let there = desk.json(&format!("fly world.pack --at {}", worst_place(&budget)));
    assert_eq!(there["peak_bytes"], budget["fresh_bytes"]);
    for x in (-100..600).step_by(77) {
        let flown = desk.json(&format!("fly world.pack --at {x},1,0 --memory {peak}"));
        assert!(number(&flown, "peak_total_bytes") <= peak && flown["shortfall_bytes"] == 0);
    }
    let parts = budget["parts"].as_array().unwrap().iter().map(|part| number(part, "bytes"));
    assert_eq!(parts.sum::<u64>(), peak);
}

#[test]
fn a_map_fails_if_it_needs_a_byte_more_than_the_memory_given() {
    let desk = Desk::new();
    desk.write_maps([road("road", 3, 1000.0)]);
    let peak = number(&desk.json("budget world.pack"), "peak_bytes");
    let fits = desk.run(&format!("budget world.pack --memory {peak}")).succeeded();
    fits.printed(&["worst place", "0 B to spare", "BLOB", "paint", "MB/s"]);
    let over = desk.run(&format!("budget world.pack --memory {} --json", peak - 1));
    assert_eq!(
        over.failed(1, &["world.pack", "road needs", "1 B over"]).json()["peak_bytes"],
        peak
    );
}

#[test]
fn a_disk_of_the_stated_speed_is_never_late_and_a_far_slower_one_is() {
    let desk = Desk::new();
    desk.write_maps([road("road", 30, 60.0)]);
    for speed in [20, 400] {
        let budget = desk.json(&format!("budget world.pack --speed {speed}"));
        let late = [1.0, 0.25].map(|part| {
            let rate = number(&budget, "disk_bytes_per_second") as f64 / 1e6 * part;
            let route = format!("--at 0,0,0 --at 1200,0,0 --speed {speed}");
            number(
                &desk.json(&format!("fly world.pack --simulate {route} --disk {rate},0")),
                "late_frames",
            )
        });
        assert!(late[0] == 0 && late[1] > 0, "{late:?} at {speed} m/s");
    }
}

#[test]
fn what_only_game_code_turns_on_is_named_and_can_be_counted() {
    let with = |name: &str| {
        LevelDef::new(name).actor(ActorDef::new(ActorId::from_name(name), name).asset(name))
    };
    let map = road("road", 1, 0.0).layer("Summer", LayerState::Unloaded);
    let desk = Desk::new();
    desk.write_maps([map
        .level(with("fair").always_loaded().layer("Summer"))
        .level(with("vault").manual())]);
    desk.run("budget world.pack").succeeded().printed(&["left out", "fair", "vault", "Summer"]);
    let peaks = ["", "--layer summer", "--layer Summer=loaded --load vault"]
        .map(|flags| number(&desk.json(&format!("budget world.pack {flags}")), "peak_bytes"));
    assert_eq!(peaks.map(|peak| peak / 100_000), [3, 4, 5]);
    assert_eq!(desk.json("fly world.pack --at 0,0,0 --layer summer")["peak_bytes"], peaks[1]);

    desk.run("budget world.pack --layer winter").failed(1, &["world.pack", "\"winter\"", "Summer"]);
    desk.run("budget world.pack --load attic").failed(1, &["world.pack", "\"attic\""]);
    for flags in ["--layer Summer=warm", "--speed 0", "--memory -1"] {
        desk.run(&format!("budget world.pack {flags}"))
            .failed(2, &[flags.split(' ').next().unwrap()]);
    }
    desk.run("budget missing.pack").failed(1, &["missing.pack"]);
}
