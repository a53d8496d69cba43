//! `fly` with a slower disk, in virtual time, under limits, and traced.

use std::collections::BTreeMap;

use farfield_streaming::Aabb;
use farfield_world::build::LevelDef;
use farfield_world::{ActorDef, ActorId};
use serde_json::Value;

use crate::events::Flown;
use crate::support::{Desk, road};

const DRIVE: &str = "fly world.pack --simulate --at 0,0,0 --at 1000,0,0";

fn with_road() -> Desk {
    let desk = Desk::new();
    desk.write_maps([road("road", 21, 50.0)]);
    desk
}

#[test]
fn a_simulated_flight_gives_the_same_bytes_on_every_run() {
    let desk = with_road();
    let flags =
        "--disk 0.3,9 --memory 700KB --spawn-cost 1ms --events e --trace t --report r --json";
    let runs = [(); 3].map(|()| {
        let ran = desk.run(&format!("{DRIVE} {flags}")).succeeded();
        (ran.stdout, ["e", "t", "r"].map(|file| desk.read(file)))
    });
    assert!(runs[0] == runs[1] && runs[0] == runs[2]);
}

#[test]
fn a_simulated_tour_flies_all_the_way_and_keeps_the_promises() {
    let flown = Flown::new(&with_road(), "world.pack", "--simulate --speed 50 --frame-budget 0");
    assert_eq!(
        (flown.summary["simulated"].as_bool(), flown.number("late_frames")),
        (Some(true), 0)
    );
    assert!(flown.number("moving_frames") >= 1200 && flown.number("levels_loaded") >= 22);
}

#[test]
fn a_wait_takes_at_least_what_the_disk_does_in_either_time() {
    let desk = with_road();
    let first_view = |flags: &str| {
        let flown = desk.json(&format!("fly world.pack --at 0,0,0 {flags}"));
        (flown["first_ready_ms"].as_f64().unwrap(), flown["bytes_read"].as_f64().unwrap())
    };
    let (real, bytes) = first_view("--disk 4,0");
    assert!(real >= 500_000.0 / 4e3 && bytes >= 500_000.0);
    // Slower than the minute after which a silent wait has failed.
    let (simulated, bytes) = first_view("--disk 0.003,0 --simulate");
    assert!((500_000.0 / 3.0..bytes / 2.5).contains(&simulated), "{simulated} ms for {bytes}");
    let [ssd, hdd] = ["ssd", "hdd"].map(|disk| first_view(&format!("--disk {disk} --simulate")).0);
    assert!(ssd + 10.0 < hdd, "{ssd} and {hdd}");
}

#[test]
fn a_distant_swap_of_detail_does_not_make_the_stand_ins_above_it_late() {
    let stand_in = |name: &str, x: f64, range| {
        let id = ActorId::from_name(name);
        let parts = (0..20).map(|n| ActorDef::new(id.child(&n.to_string()), "part"));
        LevelDef::new(name).bounds(Aabb::point([x, 0.0, 0.0])).range(range).actors(parts)
    };
    let map = road("road", 1, 0.0)
        .level(stand_in("near", 0.0, 200.0).stands_in_for("stop0"))
        .level(stand_in("far", 0.0, 5000.0).stands_in_for("near"));
    let desk = Desk::new();
    desk.write_maps([map]);
    let flags = "--simulate --spawn-cost 1ms --at 0,0,0 --at 190,0,0 --speed 50";
    let flown = Flown::new(&desk, "world.pack", flags);
    assert_eq!((flown.seen_at(1), flown.number("late_frames")), (vec!["near"], 0));
}

#[test]
fn each_limit_fails_only_a_flight_that_passes_it() {
    let desk = with_road();
    let limits = "--max-late 0 --max-shortfall 0 --max-wait 1s";
    desk.run(&format!("{DRIVE} {limits}")).succeeded();
    let slow = desk.run(&format!("{DRIVE} {limits} --disk 0.05,1 --json"));
    let slow =
        slow.failed(1, &["world.pack", "--max-late is 0", "stop", "--max-wait is 1s"]).json();
    desk.run(&format!("{DRIVE} --disk 0.05,1 --max-late {}", slow["late_frames"])).succeeded();
    desk.run(&format!("{DRIVE} {limits} --memory 800KB")).failed(1, &["--max-shortfall is 0 B"]);
    for flags in ["--disk tape", "--disk -1,1", "--max-late -1", "--max-wait 5"] {
        desk.run(&format!("{DRIVE} {flags}")).failed(2, &[flags.split(' ').next().unwrap()]);
    }
    desk.run(&format!("{DRIVE} --trace out --events ./out")).failed(2, &["both called out"]);
}

#[test]
fn a_trace_has_every_frame_with_its_work_inside_and_closes_every_level() {
    let desk = with_road();
    let summary = desk.json(&format!("{DRIVE} --spawn-cost 100us --trace trace.json"));
    let trace: Value = serde_json::from_slice(&desk.read("trace.json")).unwrap();
    let (mut frames, mut actors, mut frame, mut open) = (0, 0, 0.0..=0.0, BTreeMap::new());
    for event in trace["traceEvents"].as_array().unwrap() {
        let [start, length] = ["ts", "dur"].map(|key| event[key].as_f64().unwrap_or(0.0));
        let name = event["name"].as_str().unwrap();
        let stack: &mut Vec<_> = open.entry(event["id"].as_u64()).or_default();
        match (event["ph"].as_str().unwrap(), name) {
            ("X", "frame") => (frames, frame) = (frames + 1, start..=start + length + 1e-3),
            ("X", "spawn") => {
                assert!(
                    frame.contains(&start) && frame.contains(&(start + length)) && length >= 100.0
                );
                actors += event["args"]["actors"].as_u64().unwrap();
            }
            ("b", _) => stack.push(name),
            ("e", _) => assert_eq!(stack.pop(), Some(name)),
            _ => {}
        }
    }
    assert!(open.len() == 23 && open.values().all(Vec::is_empty));
    assert_eq!([&summary["frames"], &summary["actors_spawned"]], [frames, actors]);
}
