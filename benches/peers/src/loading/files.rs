//! Loose files, read with no asset library.

use std::path::PathBuf;
use std::time::Instant;

use super::THREADS;
use super::workload::{Case, in_parallel, milliseconds};
use crate::Result;

fn paths(case: &Case) -> Result<Vec<PathBuf>> {
    let folder = case.input("loose")?;
    Ok(case.names.iter().map(|name| folder.join(name)).collect())
}

pub fn std(case: &Case) -> Result<Vec<f64>> {
    let paths = paths(case)?;
    let start = Instant::now();
    let held = in_parallel(paths.len(), |(), position| Ok(std::fs::read(&paths[position])?))?;
    case.verdict(milliseconds(start), held)
}

pub fn tokio(case: &Case) -> Result<Vec<f64>> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(THREADS)
        .max_blocking_threads(THREADS)
        .build()?;
    let paths = paths(case)?;
    let start = Instant::now();
    let held: Result<Vec<_>> = runtime.block_on(async {
        let tasks: Vec<_> =
            paths.into_iter().map(|path| tokio::spawn(tokio::fs::read(path))).collect();
        let mut held = Vec::with_capacity(tasks.len());
        for task in tasks {
            held.push(task.await??);
        }
        Ok(held)
    });
    case.verdict(milliseconds(start), held?.into_iter().enumerate())
}
