//! Whole worlds, held against their own targets: the frame, memory and the cooker.
//!
//! These sections read `/proc` and use seccomp, so they need Linux.

mod city;
pub mod cooking;
pub mod flight;
mod heap;
pub mod idle;
pub mod memory;
mod process;
pub mod recooking;
mod system_calls;
mod textured;

use std::path::{Path, PathBuf};
use std::time::Duration;

use farfield_benches::tiles::Tiles;

use crate::Result;
use crate::report::{Role, Row, figure};
use crate::session::{Session, progress};

const BUDGET: Duration = Duration::from_millis(2);
const MIB: f64 = (1 << 20) as f64;

/// What the runs of one case returned: the same figures, in the same order, from each.
struct Runs {
    label: String,
    values: Vec<Vec<f64>>,
}

impl Runs {
    fn new(label: &str) -> Runs {
        Runs { label: label.to_owned(), values: Vec::new() }
    }

    fn quantile(&self, figure: usize, quantile: f64) -> f64 {
        let samples = self.values.iter().map(|run| run[figure]).collect();
        Row::new(&self.label, Role::Farfield, samples).quantile(quantile)
    }

    fn median(&self, figure: usize) -> f64 {
        self.quantile(figure, 0.5)
    }

    fn most(&self, figure: usize) -> f64 {
        self.quantile(figure, 1.0)
    }
}

/// Runs each case, given as its label and its child's arguments, in turn and in fresh processes.
fn run_cases<const N: usize>(
    session: &Session,
    rounds: usize,
    cases: [(&str, Vec<String>); N],
) -> Result<[Runs; N]> {
    let mut all = cases.each_ref().map(|(label, _)| Runs::new(label));
    for round in 1..=rounds {
        for ((label, arguments), runs) in cases.iter().zip(&mut all) {
            progress(&format!("{}: round {round} of {rounds}, {label}", session.section));
            runs.values.push(session.run_child(arguments)?);
        }
    }
    progress("");
    Ok(all)
}

/// Prints a column for each case and a row for each figure: its median, and its least to most.
fn print_figures(title: &str, figures: &[&str], cases: &[Runs]) {
    let number = |value: f64| if value.fract() == 0.0 { format!("{value}") } else { figure(value) };
    println!("### {title}\n");
    print!("| median (least to most) |");
    cases.iter().for_each(|case| print!(" {} (n = {}) |", case.label, case.values.len()));
    println!("\n|---|{}", "--:|".repeat(cases.len()));
    for (index, name) in figures.iter().enumerate() {
        print!("| {name} |");
        for case in cases {
            let [median, least, most] = [0.5, 0.0, 1.0].map(|at| number(case.quantile(index, at)));
            if least == most {
                print!(" {median} |");
            } else {
                print!(" {median} ({least} to {most}) |");
            }
        }
        println!();
    }
    println!();
}

/// A child's arguments: what to do, and with which file.
fn arguments(mode: &str, path: &Path) -> Vec<String> {
    vec![mode.to_owned(), path.display().to_string()]
}

/// Writes a world into the section's folder unless it is there. An archive only appears whole.
fn archive_of(session: &Session, name: &str, tiles: Tiles) -> Result<PathBuf> {
    let path = session.folder.join(name).with_extension("pack");
    if !path.exists() {
        progress(&format!("writing {}", path.display()));
        tiles.write(&path)?;
    }
    Ok(path)
}
