use farfield_streaming::{LayerState, Shape};
use farfield_world::build::{LevelDef, MapDef, VolumeDef};
use farfield_world::{ActorDef, ActorId};

use crate::events::Flown;
use crate::support::{Desk, Ran, road};

fn with_road(stops: u32, spacing: f64) -> Desk {
    let desk = Desk::new();
    desk.write_maps([road("road", stops, spacing)]);
    desk
}

#[test]
fn one_place_is_one_wait_for_what_is_in_range() {
    let flown = Flown::new(&with_road(4, 80.0), "world.pack", "--at -5,0,-3");
    assert_eq!((flown.stops.len(), flown.seen_at(0)), (1, vec!["stop0", "stop1"]));
    assert_eq!(flown.number("levels_loaded"), 3);
    assert_eq!([flown.number("late_frames"), flown.number("shortfall_bytes")], [0, 0]);
    assert!(flown.number("bytes_read") >= 400_000 && flown.number("peak_bytes") >= 400_000);
    let times = ["p50", "p99", "max"].map(|key| flown.summary["frame_ms"][key].as_f64().unwrap());
    assert!(times.is_sorted(), "{times:?}");
}

#[test]
fn a_route_waits_only_at_its_ends() {
    let flags = "--at 0,0,0 --at 500,0,0 --at 1000,0,0 --speed 5000";
    let flown = Flown::new(&with_road(3, 500.0), "world.pack", flags);
    assert_eq!((flown.stops.len(), flown.seen_at(0)), (2, vec!["stop0"]));
    assert!(flown.seen_at(1).contains(&"stop2") && flown.number("moving_frames") > 0);
}

#[test]
fn teleporting_waits_at_every_place_and_is_never_late() {
    let flags = "--at 0,0,0 --at 2e6,0,0 --at 0,0,0 --teleport";
    let flown = Flown::new(&with_road(3, 1e6), "world.pack", flags);
    for (stop, level) in ["stop0", "stop2", "stop0"].iter().enumerate() {
        assert!(flown.seen_at(stop).contains(level));
    }
    assert_eq!([flown.count("level", "stop1"), flown.stops.len()], [0, 3]);
    assert_eq!([flown.number("moving_frames"), flown.number("late_frames")], [0, 0]);
}

#[test]
fn outrunning_the_stream_counts_as_late() {
    // One frame covers the whole way, and with no budget it cannot also load the far end.
    let flags = "--at 0,0,0 --at 1000,0,0 --speed 1e12 --frame-budget 0";
    let flown = Flown::new(&with_road(2, 1000.0), "world.pack", flags);
    assert_eq!([flown.number("moving_frames"), flown.number("late_frames")], [1, 1]);
    assert!(flown.seen_at(1).contains(&"stop1"));
}

#[test]
fn the_tour_shows_every_level_in_range_or_behind_a_volume() {
    let barrel = ActorDef::new(ActorId::from_key("barrel"), "barrel");
    let hatch = VolumeDef::new("hatch", Shape::sphere([0.0, -900.0, 0.0], 1.0).unwrap());
    let map = road("road", 6, 1e5)
        .level(LevelDef::new("cellar").manual().actor(barrel))
        .volume(hatch.level("cellar"))
        .layer("off", LayerState::Unloaded)
        .level(LevelDef::new("hidden").always_loaded().layer("off"));
    let desk = Desk::new();
    desk.write_maps([map]);
    let flown = Flown::new(&desk, "world.pack", "--speed 1e7");
    let seen: std::collections::BTreeSet<_> = flown.stops.iter().flatten().collect();
    assert_eq!(seen.len(), 8, "{seen:?}");
    assert!(flown.number("moving_frames") > 0);
}

#[test]
fn the_spawn_cost_is_paid_for_every_actor_and_spread_over_frames() {
    let crowd = (0..40).map(|n| ActorDef::new(ActorId::from_bits(n), "extra"));
    let desk = Desk::new();
    desk.write_maps([MapDef::new("square").level(LevelDef::new("crowd").actors(crowd))]);
    let flown = Flown::new(&desk, "world.pack", "--at 0,0,0 --spawn-cost 1ms --frame-budget 2ms");
    let spawns = flown.events.iter().filter(|event| event["kind"] == "spawn");
    let mut frames: Vec<_> = spawns.map(|event| &event["frame"]).collect();
    frames.dedup();
    assert!(frames.len() >= 10, "{frames:?}");
}

#[test]
fn a_failed_level_is_named_and_the_flight_goes_on() {
    let desk = with_road(3, 1000.0);
    desk.corrupt("house1");
    let flown = Flown::new(&desk, "world.pack", "--teleport");
    assert_eq!(flown.number("levels_failed"), 1);
    assert!(flown.seen_at(2).contains(&"stop2"));
    flown.ran.failed(1, &["world.pack", "stop1", "house1", "corrupt"]);
}

#[test]
fn a_failed_level_nearby_makes_frames_late() {
    let desk = with_road(1, 0.0);
    desk.corrupt("house0");
    let flown = Flown::new(&desk, "world.pack", "--at 0,0,0 --at 5,0,0");
    assert_eq!(flown.number("late_frames"), flown.number("moving_frames"));
}

#[test]
fn a_tight_cap_keeps_the_nearest_and_is_no_failure() {
    let flown = Flown::new(&with_road(20, 5.0), "world.pack", "--at 0,0,0 --memory 1MB");
    assert!(flown.seen_at(0).contains(&"stop0") && !flown.seen_at(0).contains(&"stop19"));
    assert!(
        flown.number("peak_total_bytes") <= 1_000_000
            && flown.number("shortfall_bytes") > 1_000_000
    );
}

#[test]
fn a_cap_that_fits_nothing_ends() {
    let desk = with_road(2, 1000.0);
    for flags in ["--memory 0 --teleport", "--memory 1KiB --speed 1e5"] {
        let flown = Flown::new(&desk, "world.pack", flags);
        assert!(flown.count("kind", "spawn") == 0 && flown.number("shortfall_bytes") > 290_000);
    }
    desk.run("fly world.pack --memory 1 --at 0,0,0").succeeded().printed(&["raise --memory"]);
}

#[test]
fn an_empty_map_or_an_empty_place_ends() {
    let desk = Desk::new();
    desk.write_maps([MapDef::new("void"), road("road", 1, 0.0)]);
    for flags in ["", "--map road --at 1e9,0,0"] {
        let flown = Flown::new(&desk, "world.pack", flags);
        assert_eq!((flown.stops.len(), flown.count("kind", "spawn")), (1, 0));
    }
}

#[test]
fn a_map_is_chosen_by_name() {
    let desk = Desk::new();
    desk.write_maps([road("short", 1, 1.0), road("long", 3, 1.0)]);
    assert_eq!(Flown::new(&desk, "world.pack", "--teleport").summary["map"], "short");
    assert_eq!(Flown::new(&desk, "world.pack", "--teleport --map long").seen_at(0).len(), 3);
    desk.run("fly world.pack --map lung").failed(1, &["world.pack", "\"lung\"", "short, long"]);
}

#[test]
fn a_file_that_cannot_be_flown_is_named_and_earlier_events_stay() {
    let desk = with_road(1, 0.0);
    desk.write("cut.pack", &desk.read("world.pack")[..5000]);
    desk.write("files/notes.txt", "some words ".repeat(100));
    desk.write("events.jsonl", "earlier");
    desk.run("pack files -o files.pack").succeeded();
    for input in ["missing.pack", "cut.pack", "files/notes.txt", "files", "files.pack"] {
        desk.run(&format!("fly {input} --events events.jsonl")).failed(1, &[input]);
    }
    assert_eq!(desk.read("events.jsonl"), b"earlier");
    desk.run("fly files.pack").failed(1, &["no map", "farfield cook"]);
    desk.run("fly world.pack --events world.pack").failed(1, &["is the input"]);
}

#[test]
fn events_can_go_to_standard_output_until_it_closes() {
    let desk = with_road(1, 0.0);
    let ran = desk.run("fly world.pack --events -").succeeded();
    assert!(ran.stdout.lines().all(|line| line.starts_with("{\"frame\":")));
    assert!(ran.stdout.contains("\"ready\"") && ran.stderr.contains("Flew road"));
    let (_, closed) = std::io::pipe().unwrap();
    let ran = desk.command("fly world.pack --events -").stdout(closed).output().unwrap();
    Ran::from(ran).failed(1, &["standard output"]);
}

#[test]
fn absurd_values_are_wrong_usage() {
    let desk = with_road(1, 0.0);
    let absurd = [
        "--at 1,2",
        "--at nan,0,0",
        "--speed 0",
        "--speed -3",
        "--memory lots",
        "--memory -1MiB",
        "--frame-budget 2",
        "--frame-budget -2ms",
        "--spawn-cost 9999s",
    ];
    for flags in absurd {
        desk.run(&format!("fly world.pack {flags}")).failed(2, &[flags.split(' ').next().unwrap()]);
    }
    desk.run("fly world.pack --at 0,0,0 --at 1e9,0,0").failed(2, &["2778 hours", "--teleport"]);
}
