//! Runs that each return several figures.

use crate::Result;
use crate::report::{Role, Row, figure};
use crate::session::{Session, progress};

/// What the runs of one case returned: the same figures, in the same order, from each.
pub struct Runs {
    /// The case's name.
    pub label: String,
    /// For each run, its figures.
    pub values: Vec<Vec<f64>>,
}

impl Runs {
    /// With no runs yet.
    pub fn new(label: &str) -> Runs {
        Runs { label: label.to_owned(), values: Vec::new() }
    }

    fn quantile(&self, figure: usize, quantile: f64) -> f64 {
        let samples = self.values.iter().map(|run| run[figure]).collect();
        Row::new(&self.label, Role::Farfield, samples).quantile(quantile)
    }

    /// Of one figure, over the runs.
    pub fn median(&self, figure: usize) -> f64 {
        self.quantile(figure, 0.5)
    }

    /// The highest value of one figure.
    pub fn most(&self, figure: usize) -> f64 {
        self.quantile(figure, 1.0)
    }
}

/// Runs each case, given as its label and its child's arguments, in turn and in fresh processes.
pub fn run_cases<const N: usize>(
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
pub fn print_figures(title: &str, figures: &[&str], cases: &[Runs]) {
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
