//! `farfield download`.

use std::fmt;
use std::time::Duration;

use farfield_loader::{ErrorKind, Loader, is_address};
use farfield_world::{Region, World};
use serde::Serialize;

use crate::cache::CacheSummary;
use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::limits;
use crate::output::Console;
use crate::progress::Bar;
use crate::summary::row;
use crate::units::{parse_place, parse_within, size};

const REDRAW: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
#[command(mut_arg("cache", |cache| cache.required(true)))]
#[command(mut_arg("layers", |layers| layers.hide(true)))]
pub struct Args {
    #[command(flatten)]
    input: Input,

    /// Fetch only what a viewer needs near this place [default: the whole map]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_place, allow_hyphen_values = true)]
    at: Option<[f64; 3]>,

    /// How far from --at the viewer may go, in metres
    #[arg(
        long,
        value_name = "M",
        default_value = "0",
        requires = "at",
        allow_hyphen_values = true
    )]
    #[arg(value_parser = |text: &str| parse_within(text, "metres", 0.0, 1e12))]
    radius: f64,

    /// Fetch only this level
    #[arg(long, value_name = "LEVEL", conflicts_with = "at")]
    level: Option<String>,
}

#[derive(Serialize)]
struct DownloadSummary {
    #[serde(skip)]
    region: String,
    map: String,
    /// Of its payloads, whether they were fetched or found.
    stored_bytes: u64,
    cache: Option<CacheSummary>,
}

pub fn run(args: &Args, console: Console) -> Result {
    let input = &args.input;
    if !input.files().any(is_address) {
        return Err(Failure::usage("there is nothing to download of a file; give an address"));
    }
    let bar = Bar::bytes("fetching");
    let map = input.open()?.map.name().to_owned();
    let loader = input.loader(Loader::builder())?;
    input.mount(&loader)?;
    let world = World::builder().loader(loader).limits(limits::world()).map(&map).open_mounted()?;
    let (region, words) = match (args.at, &args.level) {
        (Some(at), _) => (Region::around(at, args.radius), "an area".into()),
        (_, Some(name)) => {
            let level = world.level(name).map_err(|why| Failure::at(input.name(), why))?;
            (Region::Level(level), format!("level {name}"))
        }
        _ => (Region::All, "all".into()),
    };
    let download = world.download(region)?;
    while let Err(error) = download.wait(REDRAW) {
        if error.kind() != ErrorKind::TimedOut {
            let text = error.to_string().replace("the cache's size", "--cache-size");
            return Err(Failure::new(text));
        }
        let progress = download.progress();
        bar.set(progress.done_bytes(), progress.total_bytes().unwrap_or(0));
    }
    drop(bar);
    let (stored_bytes, cache) = (download.progress().done_bytes(), CacheSummary::now());
    console.show(&DownloadSummary { region: words, map, stored_bytes, cache })
}

impl fmt::Display for DownloadSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Downloaded {} of {}", self.region, self.map)?;
        row(f, "size", size(self.stored_bytes))?;
        self.cache.iter().try_for_each(|cache| row(f, "disk cache", cache))
    }
}
