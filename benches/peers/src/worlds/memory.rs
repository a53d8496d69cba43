//! Memory as the kernel sees it: a 4 GiB world under a cap, and a map of a million levels.
//!
//! The idle process is the same one just before it opens the world, so the workers' stacks, the
//! map and the engine's tables all count against farfield.
//!
//! The target is judged with an engine that keeps the shared bytes. Two that copy are reported
//! beside it: what separates them is the holes that the engine's own allocator leaves.

use std::collections::HashMap;
use std::ops::Deref;
use std::thread::sleep;
use std::time::Duration;

use farfield_benches::grid::{FRAME, RANGE};
use farfield_benches::tiles::Tiles;
use farfield_loader::Bytes;
use farfield_streaming::Viewer;
use farfield_world::{Area, Change, World};
use memmap2::MmapMut;

use super::{BUDGET, MIB, archive_of, arguments, heap, print_figures, process, run_cases};
use crate::Result;
use crate::report::Bound::{AtLeast, AtMost};
use crate::report::{Report, Role, Row};
use crate::session::Session;

const CAP_BYTES: u64 = 256 << 20;
/// The viewer crosses the map this many times, side by side, and teleports back after each.
const LANES: u32 = 4;
const METRES_PER_SECOND: f64 = 100.0;
/// The real time between frames. Game time runs faster, so that the whole world passes through.
const PAUSE: Duration = Duration::from_millis(1);
const MOST_RUNS: usize = 3;

const CAPPED_FIGURES: [&str; 8] = [
    "peak RSS over the idle process, MiB",
    "the same, over the cap",
    "assets with the engine in the median frame, MiB",
    "the most assets with the engine, MiB",
    "the peak by farfield's own count, MiB",
    "frames whose view overflows the cap, %",
    "uploaded in all, MiB",
    "the archive, MiB",
];
const MAP_FIGURES: [&str; 3] = ["RSS, bytes", "heap, bytes", "peak RSS while opening, bytes"];
const RSS: usize = 0;
const HELD: usize = 2;

pub fn compare(session: &Session, report: &mut Report) -> Result<()> {
    let rounds = session.runs.min(MOST_RUNS);
    let title = "Memory: a world of 4 GiB under a cap of 256 MiB";
    if session.wants(title) {
        let archive = archive_of(session, "heavy", Tiles::HEAVY)?;
        let cases = [
            ("the engine keeps the shared bytes", arguments("share", &archive)),
            ("it copies into pages of its own", arguments("pages", &archive)),
            ("it copies onto the heap", arguments("heap", &archive)),
        ];
        let cases = run_cases(session, rounds, cases)?;
        print_figures(title, &CAPPED_FIGURES, &cases);
        let cap = CAP_BYTES as f64 / MIB;
        report.target("B9", "peak RSS over the cap", cases[0].most(RSS) / cap, AtMost(1.15));
        let filled = cases[0].median(HELD) / cap;
        report.target("B9", "assets with the engine, of the cap", filled, AtLeast(0.9));
    }
    let title = "Memory: each level of a map of a million";
    if session.wants(title) {
        let archive = archive_of(session, "million", Tiles::MILLION)?;
        let cases = run_cases(session, rounds, [("one view loaded", arguments("map", &archive))])?;
        print_figures(title, &MAP_FIGURES, &cases);
        let share = cases[0].most(RSS) / 100.0;
        report.target("B9", "RSS for an unloaded level, over 100 bytes", share, AtMost(1.0));
    }
    Ok(())
}

/// The arguments are `share`, `pages`, `heap` or `map`, and an archive.
pub fn child(arguments: &[String]) -> Result<Vec<f64>> {
    let [mode, archive] = arguments else { return Err("expected a mode and a file".into()) };
    match mode.as_str() {
        "share" => cross_world(archive, |bytes| Ok(bytes.clone())),
        "heap" => cross_world(archive, |bytes| Ok(bytes.to_vec())),
        "pages" => cross_world(archive, |bytes| {
            let mut pages = MmapMut::map_anon(bytes.len())?;
            pages.copy_from_slice(bytes);
            Ok(pages)
        }),
        _ => open_map(archive),
    }
}

fn route() -> impl Iterator<Item = [f64; 3]> {
    let length = Tiles::HEAVY.metres() - 2.0 * RANGE;
    let step = METRES_PER_SECOND * FRAME.as_secs_f64();
    (0..LANES).flat_map(move |lane| {
        let z = RANGE + length * f64::from(lane) / f64::from(LANES - 1);
        (0..(length / step) as u32).map(move |frame| [RANGE + f64::from(frame) * step, 0.0, z])
    })
}

/// The engine holds what `keep` makes of each asset until it is released.
fn cross_world<T: Deref<Target = [u8]>>(
    archive: &str,
    keep: fn(&Bytes) -> Result<T>,
) -> Result<Vec<f64>> {
    let idle = process::resident_bytes()?;
    let mut world = World::builder().memory_cap(CAP_BYTES).open(archive)?;
    let viewer = world.add_viewer(Viewer::at([RANGE, 0.0, RANGE]))?;
    let (mut assets, mut held_bytes, mut uploaded_bytes) = (HashMap::new(), 0, 0);
    let (mut held, mut overflowing) = (Row::new("", Role::Farfield, Vec::new()), 0.0);
    for position in route() {
        world.move_viewer(viewer, position)?;
        let mut frame = world.frame(FRAME, BUDGET);
        while let Some(change) = frame.next() {
            match change {
                Change::Upload(upload) => {
                    let kept = keep(upload.bytes().ok_or("an upload has no bytes")?)?;
                    held_bytes += kept.len();
                    uploaded_bytes += kept.len();
                    assets.insert(upload.asset().handle(), kept);
                }
                Change::Release(asset) => {
                    let kept = assets.remove(&asset.handle()).ok_or("a release has no upload")?;
                    held_bytes -= kept.len();
                }
                _ => {}
            }
        }
        held.samples.push(held_bytes as f64 / MIB);
        overflowing += f64::from(frame.stats().memory.shortfall_bytes > 0);
        drop(frame);
        sleep(PAUSE);
    }
    let (peak, stats) = (process::peak_resident_bytes()? - idle, world.stats());
    if stats.levels_failed > 0 {
        return Err(format!("{archive}: {} levels failed", stats.levels_failed).into());
    }
    Ok(vec![
        peak / MIB,
        peak / CAP_BYTES as f64,
        held.quantile(0.5),
        held.quantile(1.0),
        stats.memory.peak_bytes as f64 / MIB,
        100.0 * overflowing / held.samples.len() as f64,
        uploaded_bytes as f64 / MIB,
        std::fs::metadata(archive)?.len() as f64 / MIB,
    ])
}

fn open_map(archive: &str) -> Result<Vec<f64>> {
    let idle = process::resident_bytes()?;
    heap::start_counting();
    let mut world = World::open(archive)?;
    world.add_viewer(Viewer::at(Tiles::MILLION.centre()))?;
    let mut flush = world.flush(Area::All, Duration::from_secs(60));
    while flush.next().is_some() {}
    flush.finish()?;
    // Large frees happen on a worker.
    sleep(Duration::from_millis(200));
    let levels = f64::from(world.streamer().level_count());
    let (resident, peak) = (process::resident_bytes()?, process::peak_resident_bytes()?);
    Ok([resident - idle, heap::bytes() as f64, peak - idle].map(|bytes| bytes / levels).to_vec())
}
