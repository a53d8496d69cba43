//! `farfield budget`.

mod page;
mod summary;

use std::path::PathBuf;

use farfield_streaming::LevelId;
use farfield_world::budget::Budgeter;
use farfield_world::inspect::MapInfo;

use self::summary::BudgetSummary;
use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::output::Console;
use crate::progress::Bar;
use crate::report::{BUDGET, Report};
use crate::units::{parse_size, parse_speed, some_of};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,

    /// Count a level everywhere, as when game code asks for it; repeat it for several
    #[arg(long = "load", value_name = "LEVEL")]
    requests: Vec<String>,

    /// Fail if any place needs more than this
    #[arg(long, value_name = "SIZE", value_parser = parse_size, allow_hyphen_values = true)]
    memory: Option<u64>,

    /// The travel speed to find the disk's speed for, in metres a second
    #[arg(long, value_name = "M/S", default_value = "100", value_parser = parse_speed)]
    #[arg(allow_hyphen_values = true)]
    speed: f64,

    /// Write a page with a heat map and the largest assets
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

pub fn run(args: &Args, mut console: Console) -> Result {
    let input = &args.input;
    let report = args.report.as_ref().map(|path| Report::create(&mut console, input, path));
    let (report, bar) = (report.transpose()?, Bar::spinner("reading"));
    let opened = input.open()?;
    let mut budgeter = Budgeter::new(&opened.archive, &opened.map);
    for (name, state) in &opened.layers {
        budgeter = budgeter.layer(name, *state);
    }
    for name in &args.requests {
        let level = find_level(&opened.map, name).map_err(|why| Failure::at(input.name(), why))?;
        budgeter = budgeter.request(level);
    }
    let budget = budgeter.measure()?;

    bar.set_label("searching".into());
    let peak = budget.peak();
    let needs = budget.at(peak.at);
    let mut summary = BudgetSummary::new(args, &opened.map, &budget, peak, &needs);
    if let Some(report) = report {
        bar.set_label("drawing".into());
        let details = page::Details::new(&opened, &budget, &needs);
        summary.report = Some(report.write(&BUDGET, &summary, &details)?);
    }
    drop(bar);
    console.show(&summary)?;
    summary.verdict().map_err(|why| Failure::at(input.name(), why))
}

fn find_level(map: &MapInfo, name: &str) -> Result<LevelId, String> {
    map.find_level(name).map(|level| level.id()).map_err(|matches| {
        let matches: Vec<_> = matches.iter().map(|level| level.name().to_owned()).collect();
        match matches.len() {
            0 => format!("the map {:?} has no level {name:?}", map.name()),
            _ => format!("{name:?} could be {}", some_of(&matches)),
        }
    })
}
