//! `farfield demo`.

use std::fmt;
use std::path::{Path, PathBuf};

use farfield_cook::Cooker;
use serde::Serialize;

use crate::failure::{Failure, Result};
use crate::fly::{self, FlightSummary, Outputs};
use crate::input::Input;
use crate::output::Console;
use crate::progress::Bar;
use crate::summary::ArchiveSummary;
use crate::units::parse_within;

#[derive(clap::Args)]
pub struct Args {
    /// Keep the scene and the archive in this folder, which must be new, empty or an earlier demo's
    /// [default: a temporary one]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,

    /// The width of the city, in kilometres
    #[arg(long, value_name = "KM", default_value = "2", allow_negative_numbers = true)]
    #[arg(value_parser = |text: &str| parse_within(text, "kilometres", 0.1, 20.0))]
    size: f64,

    /// Where to write the report [default: report.html in --output, or else farfield-demo.html]
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,

    #[command(flatten, next_help_heading = "Flight")]
    flight: fly::Options,
}

/// Marks a folder as one whose files a later demo may replace.
const MARK: &str = ".farfield-demo";
/// Long enough to see the city stream by in the report.
const TOUR_SECONDS: f64 = 8.0;

#[derive(Serialize)]
struct Demo {
    #[serde(flatten)]
    cooked: ArchiveSummary,
    #[serde(flatten)]
    flown: FlightSummary,
    #[serde(skip)]
    kept: Option<PathBuf>,
}

pub fn run(args: &Args, mut console: Console) -> Result {
    args.flight.check()?;
    let temporary;
    let folder = match &args.output {
        Some(folder) => claim(folder).map(|()| folder.as_path())?,
        None => {
            let made = tempfile::Builder::new().prefix("farfield-demo-").tempdir();
            temporary = made.map_err(|error| {
                Failure::new(format_args!("cannot make a temporary folder: {error}; use --output"))
            })?;
            temporary.path()
        }
    };

    let pack = folder.join("city.pack");
    let input = Input::of(&pack);
    let beside = args.output.as_ref().map(|folder| folder.join("report.html"));
    let report = args.report.clone().or(beside).unwrap_or("farfield-demo.html".into());
    let outputs = Outputs::create(&mut console, &input, Some(&report), None, None)?;

    let bar = Bar::spinner("generating");
    let scene = farfield_cook::demo::write_city(folder, args.size)?;
    drop(bar);
    let mut cooked = crate::cook::cook(Cooker::new(), &scene, &pack)?;
    cooked.title = format!("Generated and cooked a city {} km wide", args.size);
    let flown = fly::fly(&input, &args.flight, TOUR_SECONDS, outputs)?;
    let demo = Demo { cooked, flown, kept: args.output.is_some().then_some(pack) };
    console.show(&demo)?;
    demo.flown.verdict(&args.flight)
}

/// The city's files have common names, so they are never written among the user's own.
fn claim(folder: &Path) -> Result {
    let cannot = |error| Failure::at(folder, format_args!("cannot write there: {error}"));
    std::fs::create_dir_all(folder).map_err(cannot)?;
    if !folder.join(MARK).exists() && folder.read_dir().map_err(cannot)?.next().is_some() {
        return Err(Failure::at(folder, "the folder has other files in it; name a new one"));
    }
    std::fs::write(folder.join(MARK), "").map_err(cannot)
}

impl fmt::Display for Demo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n{}", self.cooked, self.flown)?;
        match &self.kept {
            Some(pack) => writeln!(f, "Next: farfield inspect {}", pack.display()),
            None => writeln!(f, "To keep the scene and the archive: farfield demo -o city"),
        }
    }
}
