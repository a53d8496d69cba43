//! `farfield stress`.

mod summary;

use std::path::PathBuf;
use std::time::Duration;

use farfield_sim::{Report, Simulation, Stress};

use self::summary::StressSummary;
use crate::failure::{Failure, Result};
use crate::output::{Console, note};
use crate::progress::Bar;
use crate::units::{counted, parse_size, parse_within, size};

const DEFAULT_SECONDS: f64 = 10.0;

#[derive(clap::Args)]
pub struct Args {
    /// An archive to play, which is only read [default: a generated one]
    pack: Option<PathBuf>,

    /// The seed; with --simulate, the first
    #[arg(long, value_name = "N", default_value_t = 0, allow_negative_numbers = true)]
    seed: u64,

    /// How long to run [default: 10; with --seeds, until they are done]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    #[arg(value_parser = |text: &str| parse_within(text, "seconds", 0.0, 1e9))]
    seconds: Option<f64>,

    /// Make reads fail, end short, come corrupt, stall and overtake each other. The simulator's
    /// seeds pick their own faults
    #[arg(long)]
    faults: bool,

    /// The highest memory cap; play often sets lower ones [default: 2GiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size, conflicts_with = "simulate")]
    #[arg(allow_hyphen_values = true)]
    memory: Option<u64>,

    /// Run simulator seeds instead: in virtual time, on all cores, and exactly repeatable
    #[arg(long)]
    simulate: bool,

    /// How many seeds to simulate [default: as many as fit in --seconds]
    #[arg(long, value_name = "N", requires = "simulate", allow_negative_numbers = true)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    seeds: Option<u64>,

    /// Print each change and each call of play to standard error; needs --seeds 1
    #[arg(long, requires = "seeds")]
    log: bool,
}

pub fn run(args: &Args, console: Console) -> Result {
    if let Some(address) = args.pack.as_ref().filter(|pack| farfield_loader::is_address(pack)) {
        return Err(Failure::at(address, "the stress test takes a file; download it first"));
    }
    let report = if args.simulate { simulate(args)? } else { stress(args)? };
    let summary = StressSummary::new(args.pack.as_deref(), args.seed, args.simulate, &report);
    console.show(&summary)?;
    summary.verdict()
}

fn simulate(args: &Args) -> Result<Report> {
    let end = args.seeds.map_or(Some(u64::MAX), |count| args.seed.checked_add(count));
    let Some(end) = end.filter(|&end| end > args.seed) else {
        return Err(Failure::usage(format_args!("the last seed must be below {}", u64::MAX)));
    };
    let seconds = args.seconds.or(args.seeds.is_none().then_some(DEFAULT_SECONDS));
    let limit = seconds.map_or(Duration::MAX, Duration::from_secs_f64);
    let mut simulation = Simulation::new(args.seed..end).time_limit(limit);
    if let Some(pack) = &args.pack {
        simulation = simulation.archive(pack);
    }
    if args.log {
        if args.seeds != Some(1) {
            return Err(Failure::usage("--log follows one seed; give --seeds 1"));
        }
        simulation = simulation.log(|line| note("frame", &line.to_string()));
    }
    let bar = if args.log { Bar::hidden() } else { Bar::percent("simulating") };
    let progress = |report: &Report| {
        let done = report.runs as f64 / (end - args.seed) as f64;
        let seeds = counted(report.runs, "seed");
        show(&bar, done.max(report.elapsed.div_duration_f64(limit)), &seeds, report);
    };
    simulation.run(progress).map_err(Failure::new)
}

fn stress(args: &Args) -> Result<Report> {
    let duration = Duration::from_secs_f64(args.seconds.unwrap_or(DEFAULT_SECONDS));
    let mut stress = Stress::new(duration).seed(args.seed).faults(args.faults);
    if let Some(pack) = &args.pack {
        stress = stress.archive(pack);
    }
    if let Some(bytes) = args.memory {
        stress = stress.memory_cap(bytes);
    }
    let bar = Bar::percent(if args.pack.is_some() { "reading" } else { "generating" });
    let progress = |report: &Report| {
        bar.set_label("stressing".into());
        let loads = counted(report.levels_loaded, "load");
        show(&bar, report.elapsed.div_duration_f64(duration), &loads, report);
    };
    stress.run(progress).map_err(Failure::new)
}

fn show(bar: &Bar, fraction: f64, work: &str, report: &Report) {
    bar.set((fraction.min(1.0) * 1e3) as u64, 1000);
    let mut message = format!("{work}, {}", counted(report.coverage.faults(), "fault"));
    if !report.failures.is_empty() {
        message += &format!(", {}", counted(report.failures.len() as u64, "violation"));
    }
    if let Some(resident) = report.resident {
        message += &format!(", {}", size(resident.peak_bytes()));
    }
    bar.set_message(message);
}
