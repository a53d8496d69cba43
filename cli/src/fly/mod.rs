//! `farfield fly`.

mod disk;
mod events;
mod flight;
mod gates;
mod logs;
mod pacing;
mod recording;
mod route;
mod samples;
mod stats;
mod trace;

use std::path::PathBuf;
use std::time::Duration;

use farfield_world::World;

use self::disk::Disk;
use self::flight::Flight;
use self::gates::Gates;
use self::logs::Logs;
pub use self::logs::Outputs;
use self::pacing::Pacer;
use self::route::{Place, Route};
pub use self::stats::FlightSummary;
use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::output::Console;
use crate::units::{parse_place, parse_size, parse_speed, parse_time};

/// A longer route is taken for a slip of the finger.
const LONGEST_FLIGHT_HOURS: f64 = 24.0;
/// How much of a tour is flown and not jumped: little in real time, and much in virtual.
const TOUR_SECONDS: f64 = 3.0;
const SIMULATED_TOUR_SECONDS: f64 = 600.0;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,

    #[command(flatten)]
    options: Options,

    /// Write a page with a map, a time slider and charts
    #[arg(long, value_name = "FILE.html", help_heading = "Output")]
    report: Option<PathBuf>,

    /// Write a Chrome trace, for Perfetto or chrome://tracing
    #[arg(long, value_name = "FILE.json", help_heading = "Output")]
    trace: Option<PathBuf>,

    /// Write a JSON object for each change, one a line; `-` is standard output
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    events: Option<PathBuf>,
}

/// How to fly, whatever the map.
#[derive(clap::Args)]
pub struct Options {
    /// A place to pass, in metres; repeat it for a route [default: a tour of the map]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_place, allow_hyphen_values = true)]
    at: Vec<Place>,

    /// How fast to move, in metres a second
    #[arg(long, value_name = "M/S", default_value = "100", value_parser = parse_speed)]
    #[arg(allow_hyphen_values = true)]
    speed: f64,

    /// Jump to each place and wait there, instead of moving
    #[arg(long)]
    teleport: bool,

    /// The memory cap
    #[arg(long, value_name = "SIZE", default_value = "2GiB", value_parser = parse_size)]
    #[arg(allow_hyphen_values = true)]
    memory: u64,

    /// The time that a frame may spend streaming
    #[arg(long, value_name = "TIME", default_value = "2ms", value_parser = parse_time)]
    #[arg(allow_hyphen_values = true)]
    frame_budget: Duration,

    /// Spin this long for each actor spawned, standing in for an engine
    #[arg(long, value_name = "TIME", default_value = "0", value_parser = parse_time)]
    #[arg(allow_hyphen_values = true)]
    spawn_cost: Duration,

    /// Rehearse a slower disk: hdd (120 MB/s and 10 ms a seek), ssd (500 and 0.1), or your own
    #[arg(long, value_name = "hdd|ssd|MB/S,MS", allow_hyphen_values = true)]
    disk: Option<Disk>,

    /// Run in virtual time: at once, and the same on every run and machine [default disk: ssd]
    #[arg(long)]
    simulate: bool,

    #[command(flatten)]
    gates: Gates,
}

pub fn run(args: &Args, mut console: Console) -> Result {
    args.options.check()?;
    if args.options.disk().is_some() && args.input.files().any(farfield_loader::is_address) {
        return Err(Failure::usage(
            "--disk and --simulate rehearse a disk, so they take no address",
        ));
    }
    let [report, trace, events] = [&args.report, &args.trace, &args.events].map(Option::as_deref);
    let outputs = Outputs::create(&mut console, &args.input, report, trace, events)?;
    let summary = fly(&args.input, &args.options, TOUR_SECONDS, outputs)?;
    console.show(&summary)?;
    summary.verdict(&args.options)
}

/// Flies behind a progress bar. A level that fails is in the summary, and no error. A tour moves
/// for `tour_seconds` of real time.
pub fn fly(
    input: &Input,
    options: &Options,
    tour_seconds: f64,
    outputs: Outputs,
) -> Result<FlightSummary> {
    let opened = input.open()?;
    let seconds = if options.simulate { SIMULATED_TOUR_SECONDS } else { tour_seconds };
    let route = options.route();
    let route = route.unwrap_or_else(|| Route::tour(&opened.map, options.speed(), seconds));
    let mut pacer = Pacer::new(input, options.disk(), options.simulate)?;
    let builder = World::builder().loader(pacer.loader().clone()).memory_cap(options.memory);
    let mut world = builder.limits(crate::limits::world()).map(opened.map.name()).open_mounted()?;
    opened.layers.iter().try_for_each(|(name, state)| world.set_layer(name, *state))?;
    let logs = Logs::start(outputs, &opened)?;
    // A large map's second copy would otherwise count in the process's memory.
    drop(opened);
    pacer.start();
    Flight::new(world, options, pacer, logs, &route)?.run(input.name(), &route)
}

impl Options {
    pub fn check(&self) -> Result {
        let hours = self.route().map_or(0.0, |route| route.seconds() / 3600.0);
        if hours > LONGEST_FLIGHT_HOURS {
            return Err(Failure::usage(format_args!(
                "this route would take {hours:.0} hours; raise --speed, or use --teleport"
            )));
        }
        Ok(())
    }

    fn speed(&self) -> Option<f64> {
        (!self.teleport).then_some(self.speed)
    }

    fn disk(&self) -> Option<Disk> {
        self.disk.or(self.simulate.then_some(Disk::SSD))
    }

    fn route(&self) -> Option<Route> {
        (!self.at.is_empty()).then(|| Route::through(&self.at, self.speed()))
    }
}
