//! Runs contenders in turn, each run in a fresh process.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};

use crate::Result;
use crate::report::{Role, Row, Table};

/// The first argument of a child. The section's name and the run's own arguments follow.
pub const CHILD_FLAG: &str = "--child";

/// How one section is to be run.
pub struct Session {
    /// Its name.
    pub section: &'static str,
    /// Of each contender.
    pub runs: usize,
    /// Only tables whose title contains this are wanted.
    pub only: String,
    /// The section's own, for its workloads. It may hold them from an earlier time.
    pub folder: PathBuf,
}

/// One row of a table, and how to run it.
pub struct Contender {
    /// The row's name.
    pub label: String,
    /// Whose it is.
    pub role: Role,
    /// For the section's `child`.
    pub arguments: Vec<String>,
}

impl Session {
    /// Whether the table of this title was asked for.
    pub fn wants(&self, title: &str) -> bool {
        title.contains(&self.only)
    }

    /// Makes a table whose samples are all the values that each contender's runs return.
    ///
    /// The runs are interleaved, and each round starts one contender later, so that drift and a
    /// predecessor's traces fall on all alike. A first round warms up and is not counted.
    pub fn measure(
        &self,
        title: &str,
        unit: &'static str,
        contenders: &[Contender],
    ) -> Result<Table> {
        let mut rows: Vec<_> =
            contenders.iter().map(|each| Row::new(&each.label, each.role, Vec::new())).collect();
        for round in 0..=self.runs {
            for index in (0..contenders.len()).map(|step| (step + round) % contenders.len()) {
                progress(&format!(
                    "{title}: round {round} of {}, {}",
                    self.runs, contenders[index].label
                ));
                let values = self.run_child(&contenders[index].arguments)?;
                rows[index].samples.extend(values.into_iter().filter(|_| round > 0));
            }
        }
        progress("");
        Ok(Table::new(title, unit, rows))
    }

    /// One run of the section's `child`.
    pub fn run_child(&self, arguments: &[String]) -> Result<Vec<f64>> {
        let mut command = Command::new(std::env::current_exe()?);
        let output = command
            .args([CHILD_FLAG, self.section])
            .args(arguments)
            .stderr(Stdio::inherit())
            .output()?;
        if !output.status.success() {
            return Err(format!("the run of {arguments:?} failed: {}", output.status).into());
        }
        String::from_utf8(output.stdout)?.lines().map(|line| Ok(line.parse()?)).collect()
    }
}

/// The whole of a comparison's `main`: gives `run` the program's arguments, and prints its error.
pub fn main(run: fn(&[String]) -> Result<()>) -> ExitCode {
    match run(&std::env::args().skip(1).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

/// Replaces the line of progress, on a terminal.
pub fn progress(text: &str) {
    if std::io::stderr().is_terminal() {
        eprint!("\r\x1b[K{text}");
    }
}
