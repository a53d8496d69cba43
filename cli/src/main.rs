//! The `farfield` program.

#![forbid(unsafe_code)]

mod budget;
mod cache;
mod cook;
mod demo;
mod download;
mod failure;
mod fly;
mod input;
mod inspect;
mod limits;
mod output;
mod pack;
mod patch;
mod patches;
mod progress;
mod records;
mod remote;
mod report;
mod stress;
mod summary;
mod units;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::output::Console;

/// Cooks scenes into archives that stream, shows what is in them, and flies through them.
#[derive(Parser)]
#[command(name = "farfield", version, max_term_width = 100, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Print one JSON object instead of the summary
    #[arg(long, global = true, display_order = 100)]
    json: bool,

    /// Raise or lower a limit on input: package-bytes, packages, name-bytes, entry-bytes, levels,
    /// actors, depth, image-side or tiles; repeat it for several
    #[arg(long, global = true, display_order = 101, value_name = "NAME=VALUE")]
    #[arg(value_parser = limits::parse)]
    limit: Vec<limits::Setting>,
}

const AFTER_HELP: &str = "\
Examples:
  farfield demo
  farfield cook city.gltf -o city.pack
  farfield inspect city.pack --verify
  farfield fly city.pack --at -900,2,0 --at 900,2,0 --memory 256MiB
  farfield fly https://cdn.example.com/city.pack
  farfield budget city.pack --memory 256MiB --report budget.html
  farfield stress city.pack --faults

Exit status: 0 done, 1 failed, 2 wrong usage.";

#[derive(Subcommand)]
enum Command {
    /// Generate a city, cook it, fly through it and write a report
    Demo(demo::Args),
    /// Cook scenes into an archive of streaming levels
    Cook(cook::Args),
    /// Pack a folder of any files into an archive, for the loader alone
    Pack(pack::Args),
    /// Write what differs between two archives, to mount over the older
    Patch(patch::Args),
    /// Show what is in an archive, and check it
    Inspect(inspect::Args),
    /// Stream a map with no engine, and measure it
    Fly(fly::Args),
    /// Find where a map needs the most memory, with no flight
    Budget(budget::Args),
    /// Fetch a map, or a part of it, to a disk cache, so that it works offline
    Download(download::Args),
    /// Check every promise under random play and faults; fails if one breaks
    Stress(stress::Args),
}

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => {
            // It may quote a signed address.
            let text = error.to_string();
            let shown = output::discreet(&text);
            if shown == text {
                error.exit();
            }
            output::note("error", shown.trim_start_matches("error: ").trim_end());
            return ExitCode::from(2);
        }
    };
    limits::choose(&cli.limit);
    let console = Console::new(cli.json);
    let outcome = match cli.command {
        Command::Demo(args) => demo::run(&args, console),
        Command::Cook(args) => cook::run(&args, console),
        Command::Pack(args) => pack::run(&args, console),
        Command::Patch(args) => patch::run(&args, console),
        Command::Inspect(args) => inspect::run(&args, console),
        Command::Fly(args) => fly::run(&args, console),
        Command::Budget(args) => budget::run(&args, console),
        Command::Download(args) => download::run(&args, console),
        Command::Stress(args) => stress::run(&args, console),
    };
    cache::finish();
    outcome.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
