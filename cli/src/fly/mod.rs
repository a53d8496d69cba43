//! `farfield fly`.

mod events;
mod flight;
mod pacing;
mod route;
mod stats;

use std::path::{Path, PathBuf};
use std::time::Duration;

use farfield_loader::Archive;
use farfield_world::World;
use farfield_world::inspect::Inspector;

use self::events::Events;
use self::flight::Flight;
use self::route::{Place, Route};
pub use self::stats::FlightSummary;
use crate::failure::{Failure, Result};
use crate::output::Console;
use crate::units::{parse_place, parse_size, parse_speed, parse_time, some_of};

/// A longer route is taken for a slip of the finger.
const LONGEST_FLIGHT_HOURS: f64 = 24.0;

#[derive(clap::Args)]
pub struct Args {
    /// An archive from `cook`, or from the library
    pack: PathBuf,

    /// The map to fly [default: the archive's first]
    #[arg(long, value_name = "NAME")]
    map: Option<String>,

    #[command(flatten)]
    options: Options,

    /// Write a JSON object for each change, one a line; `-` is standard output
    #[arg(long, value_name = "FILE")]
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
}

pub fn run(args: &Args, mut console: Console) -> Result {
    args.options.check()?;
    let events = args.events.as_ref().map(|path| console.lines("--events", path, &args.pack));
    let events = events.transpose()?.map(Events::new);
    let summary = fly(&args.pack, args.map.as_deref(), &args.options, events)?;
    console.show(&summary)?;
    summary.verdict()
}

/// Flies behind a progress bar. A level that fails is in the summary, and no error.
pub fn fly(
    pack: &Path,
    map: Option<&str>,
    options: &Options,
    events: Option<Events>,
) -> Result<FlightSummary> {
    let archive = Archive::open(pack)?;
    let inspector = Inspector::new(&archive);
    let map = choose_map(&inspector.maps()?, map).map_err(|why| Failure::at(pack, why))?;
    let route = match options.route() {
        Some(route) => route,
        None => Route::tour(&inspector.map(&map)?, options.speed()),
    };
    let world = World::builder().memory_cap(options.memory).map(&map).open(pack)?;
    Flight::new(world, options, events, &route)?.run(pack, map, &route)
}

fn choose_map(maps: &[String], wanted: Option<&str>) -> Result<String, String> {
    let first =
        maps.first().ok_or("it holds no map; `farfield cook` makes an archive that does")?;
    let found = wanted.map_or(Ok(first), |wanted| {
        maps.iter()
            .find(|map| *map == wanted)
            .ok_or_else(|| format!("it holds no map {wanted:?}, only {}", some_of(maps)))
    });
    found.cloned()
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

    fn route(&self) -> Option<Route> {
        (!self.at.is_empty()).then(|| Route::through(&self.at, self.speed()))
    }
}
