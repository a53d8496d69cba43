//! farfield, with its defaults: every byte is checked as it is loaded.

use std::time::{Duration, Instant};

use farfield_loader::{Completion, Loader, MappedSource, Package, Priority, Request};

use super::THREADS;
use super::workload::{Case, milliseconds};
use crate::Result;

const PATIENCE: Duration = Duration::from_secs(600);

pub enum Source {
    File,
    Mapped,
    Lz4,
    Folder,
}

fn package(completion: Completion) -> Result<Package> {
    Ok(completion.into_result()?.into_package().ok_or("it was not a load")?)
}

pub fn hold(case: &Case, source: Source, own_buffers: bool) -> Result<Vec<f64>> {
    let loader = Loader::builder().workers(THREADS).build()?;
    let path = case.input(match source {
        Source::File | Source::Mapped => "none.pack",
        Source::Lz4 => "lz4.pack",
        Source::Folder => "loose",
    })?;
    let start = Instant::now();
    match source {
        // SAFETY: nothing changes a workload once it is written.
        Source::Mapped => loader.mount_source(unsafe { MappedSource::open(&path) }?)?,
        _ => loader.mount(&path)?,
    };
    let batch = match own_buffers {
        true => loader.load_batch(case.names.iter().map(|name| Request::new(name).own_buffer())),
        false => loader.load_batch(&case.names),
    };
    batch.wait(PATIENCE);
    let results = batch.into_results();
    let time = milliseconds(start);
    let packages = results.into_iter().collect::<std::result::Result<Vec<_>, _>>()?;
    case.verdict(time, packages.iter().map(Package::bytes).enumerate())
}

/// The bytes are gone when the clock stops, so a second, untimed pass checks them.
pub fn drop_each(case: &Case, cache: bool) -> Result<Vec<f64>> {
    let path = case.input("none.pack")?;
    let pass = |check: bool| {
        let builder = Loader::builder().workers(THREADS);
        let loader = if cache { builder } else { builder.cache_bytes(0) }.build()?;
        let start = Instant::now();
        loader.mount(&path)?;
        let (queue, mut arrived, mut left) = (loader.queue(), Vec::new(), case.names.len());
        let _pending = queue.load_all((0..).zip(&case.names));
        while left > 0 && queue.wait(PATIENCE) {
            left -= queue.poll(&mut arrived, usize::MAX);
            for completion in arrived.drain(..) {
                let (position, package) = (completion.tag() as usize, package(completion)?);
                if check {
                    case.check(position, package.bytes())?;
                }
            }
        }
        if left == 0 { Ok(vec![milliseconds(start)]) } else { Result::Err("it timed out".into()) }
    };
    let time = pass(false)?;
    pass(true).map(|_| time)
}

/// Asks for all but one package, and then for that one. Each trial has a new loader and another package.
pub fn urgent(case: &Case) -> Result<Vec<f64>> {
    const TRIALS: usize = 30;
    let (path, count) = (case.input("none.pack")?, case.names.len());
    let trial = |last: usize| {
        let loader = Loader::builder().workers(THREADS).build()?;
        loader.mount(&path)?;
        let others = case.names.iter().enumerate().filter(|(position, _)| *position != last);
        let _queue = loader.load_batch(others.map(|(_, name)| name));
        let start = Instant::now();
        let package = loader
            .load(Request::new(&case.names[last]).priority(Priority::URGENT))
            .wait(PATIENCE)?;
        let time = milliseconds(start);
        case.check(last, package.bytes()).map(|()| time)
    };
    (0..TRIALS).map(|number| trial((std::process::id() as usize + number * 7919) % count)).collect()
}

/// Each trial has a new loader and another package.
pub fn open_and_load_one(case: &Case) -> Result<Vec<f64>> {
    const TRIALS: usize = 25;
    let path = case.input("none.pack")?;
    let trial = |position: usize| {
        let loader = Loader::builder().workers(THREADS).build()?;
        let start = Instant::now();
        loader.mount(&path)?;
        let package = loader.load(&case.names[position]).wait(PATIENCE)?;
        let time = milliseconds(start);
        case.check(position, package.bytes()).map(|()| time)
    };
    (0..TRIALS)
        .map(|number| trial((std::process::id() as usize + number * 104_729) % case.names.len()))
        .collect()
}
