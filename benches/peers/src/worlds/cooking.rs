//! How the cooker's time and memory grow, from a city of 2 km to one of ten times the area.

use std::path::Path;
use std::time::Instant;

use farfield_cook::Cooker;

use super::{MIB, city, print_figures, process, run_cases};
use crate::Result;
use crate::report::Bound::AtMost;
use crate::report::Report;
use crate::session::Session;

const FIGURES: [&str; 5] =
    ["time, ms", "peak RSS over the idle process, MiB", "actors", "levels", "archive, MiB"];
const TIME: usize = 0;
const MEMORY: usize = 1;

pub fn compare(session: &Session, report: &mut Report) -> Result<()> {
    let title = format!("Cooking {}", city::origin());
    if !session.wants(&title) {
        return Ok(());
    }
    let output = session.folder.join("city.pack");
    let case = |kilometres| -> Result<_> {
        let paths = [&city::scene(session, kilometres)?, &output];
        Ok(paths.map(|path| path.display().to_string()).to_vec())
    };
    let cases = run_cases(session, session.runs, [("2 km", case(2.0)?), ("6.3 km", case(6.3)?)])?;
    print_figures(&title, &FIGURES, &cases);
    for (figure, what) in [(TIME, "time"), (MEMORY, "peak memory")] {
        let growth = cases[1].median(figure) / cases[0].median(figure);
        report.target("B10", &format!("cooking: {what}, 6.3 km over 2 km"), growth, AtMost(12.0));
    }
    Ok(())
}

/// The arguments are a scene and an archive. The clock runs until the archive is synced and surveyed.
pub fn child(arguments: &[String]) -> Result<Vec<f64>> {
    let [input, output] = arguments else { return Err("expected two files".into()) };
    // An empty cache is filled, as in a first cook.
    let cache = tempfile::tempdir_in(Path::new(output).parent().ok_or("expected a folder")?)?;
    let (idle, start) = (process::resident_bytes()?, Instant::now());
    let summary = Cooker::new().cache(cache.path()).cook(Path::new(input), Path::new(output))?;
    let millis = start.elapsed().as_secs_f64() * 1e3;
    let peak = process::peak_resident_bytes()? - idle;
    let size = std::fs::metadata(output)?.len() as f64;
    // Or the next run would pay for freeing it.
    std::fs::remove_file(output)?;
    Ok(vec![millis, peak / MIB, summary.actors() as f64, summary.levels() as f64, size / MIB])
}
