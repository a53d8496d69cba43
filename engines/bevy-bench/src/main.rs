//! Streams a city in Bevy with farfield and with glTF scenes, and prints the tables as Markdown.

mod census;
mod export;
mod flight;
mod glb;
mod ours;
mod scenes;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use farfield_benches::report::{Bound, Report};
use farfield_benches::runs::{Runs, print_figures, run_cases};
use farfield_benches::session::{self, CHILD_FLAG, Session};
use farfield_benches::{Result, city};

use crate::flight::{Contender, FLIGHT_FIGURES, LOADING_FIGURES};
use crate::ours::Farfield;
use crate::scenes::Scenes;

const BUDGET: Duration = Duration::from_millis(2);
/// Behind a loading screen, streaming has the whole frame.
const LOADING_BUDGET: Duration = Duration::from_millis(16);
/// A first view takes under a second, so it is loaded this many times for each flight.
const LOADS_PER_FLIGHT: usize = 5;

const FARFIELD: &str = "farfield";
const SCENES: &str = "glTF scenes";
const KIT: &str = "with a shared kit";
const KIT_AND_BUDGET: &str = "with a kit and a budget";

const USAGE: &str = "\
usage: farfield-bevy-bench [--runs N] [--only TEXT] [--data FOLDER]

  --runs N       flights of each contender (default 3), which take 22 s each
  --only TEXT    only the table whose title contains TEXT: `first view` or `flight`
  --data FOLDER  keep the city's 2.3 GB there for the next time (default: a temporary folder)";

fn child(mode: &str, label: &str, folder: &Path) -> Result<Vec<f64>> {
    let is_flight = mode == "fly";
    let contender: &dyn Contender = match label {
        FARFIELD => &Farfield { budget: if is_flight { BUDGET } else { LOADING_BUDGET } },
        SCENES => &Scenes { kit: false, budget: None },
        KIT => &Scenes { kit: true, budget: None },
        KIT_AND_BUDGET => &Scenes { kit: true, budget: Some(BUDGET) },
        _ => return Err(format!("there is no contender {label:?}").into()),
    };
    if is_flight { flight::fly(contender, folder) } else { flight::load(contender, folder) }
}

/// Prints one table, and fails unless every run did the same work.
fn measure<const N: usize>(
    session: &Session,
    title: &str,
    (mode, rounds, figures): (&str, usize, &[&str]),
    labels: [&str; N],
) -> Result<[Runs; N]> {
    let folder = session.folder.display().to_string();
    let cases = labels.map(|label| (label, [mode, label, &folder].map(str::to_owned).to_vec()));
    let cases = run_cases(session, rounds, cases)?;
    let title = format!("{title}, in {}", city::origin());
    print_figures(&title, &[figures, &census::FIGURES].concat(), &cases);
    census::check(&cases, figures.len())?;
    Ok(cases)
}

fn compare(session: &Session) -> Result<()> {
    export::write_all(&city::scene(session, 6.3)?, &session.folder)?;
    let mut report = Report::default();
    let mut judge = |what: &str, least: f64, cases: &[Runs]| {
        for peer in &cases[1..] {
            let gain = peer.median(0) / cases[0].median(0);
            report.target("B11", &format!("{what}: {}", peer.label), gain, Bound::AtLeast(least));
        }
    };
    let title = "The first view behind a loading screen";
    if session.wants(title) {
        let runs = ("load", session.runs * LOADS_PER_FLIGHT, &LOADING_FIGURES[..]);
        judge("first view, sooner", 5.0, &measure(session, title, runs, [FARFIELD, SCENES, KIT])?);
    }
    let title = "The flight at 60 Hz";
    if session.wants(title) {
        let runs = ("fly", session.runs, &FLIGHT_FIGURES[..]);
        let labels = [FARFIELD, SCENES, KIT, KIT_AND_BUDGET];
        judge("worst frame, shorter", 10.0, &measure(session, title, runs, labels)?);
    }
    report.print_targets();
    Ok(())
}

fn run(arguments: &[String]) -> Result<()> {
    if let [flag, _section, mode, label, folder] = arguments
        && flag == CHILD_FLAG
    {
        child(mode, label, Path::new(folder))?.iter().for_each(|value| println!("{value}"));
        return Ok(());
    }
    let (mut runs, mut only, mut data) = (3, String::new(), None);
    for pair in arguments.chunks(2) {
        let [option, value] = pair else { return Err(USAGE.into()) };
        match option.as_str() {
            "--runs" => runs = value.parse::<NonZeroUsize>()?.get(),
            "--only" => only = value.clone(),
            "--data" => data = Some(PathBuf::from(value)),
            _ => return Err(USAGE.into()),
        }
    }
    let temporary = tempfile::tempdir()?;
    let folder = std::path::absolute(data.as_deref().unwrap_or(temporary.path()))?
        .join(format!("{}-scenes", city::maker()));
    std::fs::create_dir_all(&folder)?;
    compare(&Session { section: "bevy", runs, only, folder })
}

fn main() -> ExitCode {
    session::main(run)
}
