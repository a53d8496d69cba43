//! Runs simulator seeds without building the whole program:
//! `cargo run --release -p farfield-sim --example seeds -- FROM TO`. A single seed is logged.

use std::error::Error;
use std::process::ExitCode;

use farfield_sim::Simulation;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let bounds: Vec<u64> = std::env::args().skip(1).map(|n| n.parse()).collect::<Result<_, _>>()?;
    let [from, to] = bounds[..] else { return Err("expected two seeds: FROM TO".into()) };
    let mut simulation = Simulation::new(from..to);
    if to.checked_sub(from) == Some(1) {
        simulation = simulation.log(|line| println!("{line}"));
    }
    let mut report = simulation.run(|_| {})?;
    let failures = std::mem::take(&mut report.failures);
    println!("{report:?}");
    failures.iter().for_each(|failure| println!("{failure}"));
    Ok(if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
