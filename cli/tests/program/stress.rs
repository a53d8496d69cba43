use farfield_world::build::MapDef;

use crate::support::{Desk, road};

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write_maps([road("short", 3, 150.0), road("long", 12, 80.0), MapDef::new("empty")]);
    desk
}

#[test]
fn stress_survives_faults_on_an_archive_that_it_leaves_as_it_was() {
    let desk = desk();
    let before = desk.read("world.pack");
    let result = desk.json("stress world.pack --seed 3 --seconds 1.5 --faults");
    assert_eq!((&result["seed"], &result["violations"]), (&3.into(), &0.into()));
    for figure in [&result["frames"], &result["frame_ms"]["max"], &result["resident"]["peak_bytes"]]
    {
        assert!(figure.as_f64().unwrap() > 0.0, "{result}");
    }
    assert!(result["faults"].is_u64() && result["latency_ms"]["p99"].is_f64());
    assert!(desk.read("world.pack") == before && desk.listing(".") == ["world.pack"]);
}

#[test]
fn stress_injects_no_fault_unless_asked_and_keeps_under_a_tiny_cap() {
    let desk = desk();
    let ran = desk.run("stress world.pack --seconds 0.3 --memory 150kB").succeeded();
    ran.printed(&["Stressed world.pack", "no violation", "--faults injects them", "throughput"]);
}

#[test]
fn simulated_seeds_repeat_exactly() {
    let desk = desk();
    for pack in ["", "world.pack"] {
        let run = |seed| desk.json(&format!("stress {pack} --simulate --seed {seed} --seeds 2"));
        let [first, again, other] = [5, 5, 6].map(run);
        assert_eq!((&first["seeds"], &first["violations"]), (&2.into(), &0.into()));
        for key in ["digest", "frames", "faults", "coverage"] {
            assert_eq!(first[key], again[key]);
        }
        assert_ne!(first["digest"], other["digest"]);
    }
    desk.run("stress --simulate --seconds 0").succeeded().printed(&["Simulated 1 seed from 0"]);
}

#[test]
fn a_bad_archive_is_an_error_and_no_violation() {
    let desk = desk();
    desk.write("notes/a.txt", "text");
    desk.run("pack notes -o notes.pack").succeeded();
    desk.corrupt("paint");
    for mode in ["--seconds 0", "--simulate --seeds 8"] {
        desk.run(&format!("stress missing.pack {mode}")).failed(1, &["missing.pack"]);
        desk.run(&format!("stress notes.pack {mode}")).failed(1, &["notes.pack", "holds no map"]);
    }
    let ran =
        desk.run("stress world.pack --simulate --seeds 8").failed(1, &["world.pack", "paint"]);
    assert!(!ran.stderr.contains("violation"));
}

#[test]
fn wrong_usage_of_stress_is_refused() {
    let desk = Desk::new();
    for (flags, said) in [
        ("--seeds 5", "--simulate"),
        ("--simulate --seeds 0", "--seeds"),
        ("--seconds -1", "seconds"),
        ("--simulate --memory 1GiB", "--memory"),
        ("--simulate --seed 18446744073709551615 --seeds 2", "last seed"),
    ] {
        desk.run(&format!("stress {flags}")).failed(2, &[said]);
    }
}
