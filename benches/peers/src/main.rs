//! Compares farfield with its peers, and prints the tables as Markdown.
//!
//! A section is a module with two functions: `compare` fills a [`Report`], and `child` does one run
//! in a process of its own, on behalf of [`Session::measure`]. To add one, list it in [`SECTIONS`].

mod chart;
mod loading;
mod streaming;
mod tick;
mod worlds;

use std::path::PathBuf;
use std::process::ExitCode;

use farfield_benches::Result;
use farfield_benches::report::{self, Report};
use farfield_benches::session::{self, Session};

struct Section {
    name: &'static str,
    compare: fn(&Session, &mut Report) -> Result<()>,
    /// Takes a contender's arguments, and returns what it measured.
    child: fn(&[String]) -> Result<Vec<f64>>,
}

const SECTIONS: &[Section] = &[
    Section { name: "loading", compare: loading::compare, child: loading::child },
    Section { name: "streaming", compare: streaming::compare, child: streaming::child },
    Section { name: "flight", compare: worlds::flight::compare, child: worlds::flight::child },
    Section { name: "idle", compare: worlds::idle::compare, child: worlds::idle::child },
    Section { name: "memory", compare: worlds::memory::compare, child: worlds::memory::child },
    Section { name: "cooking", compare: worlds::cooking::compare, child: worlds::cooking::child },
    Section {
        name: "recooking",
        compare: worlds::recooking::compare,
        child: worlds::recooking::child,
    },
];

const USAGE: &str = "\
usage: farfield-peers [SECTION]... [--runs N] [--only TEXT] [--data FOLDER] [--svg FILE]

  --runs N       runs of each contender (default 7)
  --only TEXT    only the tables whose title contains TEXT
  --data FOLDER  keep generated workloads there for the next time (default: a temporary folder)
  --svg FILE     also write the chart";

fn run(arguments: &[String]) -> Result<()> {
    let section = |name: &str| {
        let names = SECTIONS.iter().map(|section| section.name).collect::<Vec<_>>().join(", ");
        SECTIONS
            .iter()
            .find(|section| section.name == name)
            .ok_or(format!("{USAGE}\n\nsections: {names}"))
    };
    if let [flag, name, rest @ ..] = arguments
        && flag == session::CHILD_FLAG
    {
        (section(name)?.child)(rest)?.iter().for_each(|value| println!("{value}"));
        return Ok(());
    }
    let (mut chosen, mut runs, mut only, mut data, mut svg) =
        (Vec::new(), 7, String::new(), None, None);
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        let mut value = || arguments.next().ok_or(USAGE);
        match argument.as_str() {
            "--runs" => runs = value()?.parse::<std::num::NonZeroUsize>()?.get(),
            "--only" => only = value()?.clone(),
            "--data" => data = Some(PathBuf::from(value()?)),
            "--svg" => svg = Some(PathBuf::from(value()?)),
            name => chosen.push(section(name)?),
        }
    }
    if chosen.is_empty() {
        chosen.extend(SECTIONS);
    }
    // Beside the program, since a temporary folder may be in memory and could never be cold.
    let program = std::env::current_exe()?;
    let temporary = tempfile::tempdir_in(program.parent().ok_or("the program has no folder")?)?;
    let mut report = Report::default();
    for section in chosen {
        let folder =
            std::path::absolute(data.as_deref().unwrap_or(temporary.path()))?.join(section.name);
        std::fs::create_dir_all(&folder)?;
        (section.compare)(
            &Session { section: section.name, runs, only: only.clone(), folder },
            &mut report,
        )?;
    }
    report.print_targets();
    if let Some(path) = svg {
        std::fs::write(&path, chart::draw(report.charted()))
            .map_err(|error| format!("{}: {error}", path.display()))?;
    }
    Ok(())
}

fn main() -> ExitCode {
    session::main(run)
}
