//! The files that a flight writes. They are fed after each frame, so that writing is not timed.

use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use farfield_streaming::LevelId;
use farfield_world::{Actors, Asset, Change, LevelChange, Stats, World};

use super::FlightSummary;
use super::events::Events;
use super::recording::Recording;
use super::route::Place;
use super::trace::Trace;
use crate::failure::{Failure, Result};
use crate::input::{Input, Opened};
use crate::output::{Console, Lines};
use crate::report::Report;

/// A change that a log may tell of.
pub enum Kept {
    /// Without its bytes, which would count toward the cap.
    Upload(Asset),
    Release(Asset),
    Spawn(Actors),
    Despawn(Actors),
    State(LevelChange),
}

impl Kept {
    pub fn of(change: Change) -> Option<Self> {
        Some(match change {
            Change::Upload(upload) => Self::Upload(upload.asset().clone()),
            Change::Release(asset) => Self::Release(asset),
            Change::Spawn(actors) => Self::Spawn(actors),
            Change::Despawn(actors) => Self::Despawn(actors),
            Change::Level(level) => Self::State(level),
            _ => return None,
        })
    }
}

/// A frame that has just ended.
pub struct Moment<'a> {
    pub frame: u64,
    pub time: Range<Duration>,
    /// `None` while the world closes.
    pub position: Option<Place>,
    /// In order. `None` in a wait, where nothing counts as late.
    pub late: Option<&'a [LevelId]>,
    /// Each with the time at which the engine took it.
    pub changes: &'a [(Duration, Kept)],
    pub stats: &'a Stats,
    pub world: &'a World,
}

/// Started before any work, so that a path that cannot be written wastes none.
pub struct Outputs {
    report: Option<Report>,
    trace: Option<Lines>,
    events: Option<Lines>,
}

impl Outputs {
    pub fn create(
        console: &mut Console,
        input: &Input,
        report: Option<&Path>,
        trace: Option<&Path>,
        events: Option<&Path>,
    ) -> Result<Self> {
        let paths: Vec<_> = [report, trace, events].into_iter().flatten().map(resolved).collect();
        if let Some((_, twice)) = paths.iter().enumerate().find(|(at, p)| paths[..*at].contains(p))
        {
            let file = twice.file_name().unwrap_or_default().display();
            return Err(Failure::usage(format_args!("two outputs are both called {file}")));
        }
        let mut lines = |flag, path: Option<&Path>| {
            path.map(|path| input.output(console, flag, path)).transpose()
        };
        Ok(Self {
            trace: lines("--trace", trace)?,
            events: lines("--events", events)?,
            report: report.map(|path| Report::create(console, input, path)).transpose()?,
        })
    }
}

/// The same for every path to a file, whether or not that exists yet.
fn resolved(path: &Path) -> std::path::PathBuf {
    let in_folder = || {
        let path = std::path::absolute(path).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.into())
}

pub struct Logs {
    report: Option<(Report, Recording)>,
    trace: Option<Trace>,
    events: Option<Events>,
    has_stream: bool,
}

impl Logs {
    pub fn start(Outputs { report, trace, events }: Outputs, opened: &Opened) -> Result<Self> {
        Ok(Self {
            has_stream: trace.iter().chain(&events).any(Lines::is_stream),
            report: report.map(|report| (report, Recording::new(opened))),
            trace: trace.map(Trace::start).transpose()?,
            events: events.map(Events),
        })
    }

    pub fn is_on(&self) -> bool {
        self.report.is_some() || self.trace.is_some() || self.events.is_some()
    }

    /// Whether one may be going to the terminal during the flight.
    pub fn has_stream(&self) -> bool {
        self.has_stream
    }

    pub fn frame(&mut self, moment: &Moment) -> Result {
        self.report.iter_mut().for_each(|(_, recording)| recording.frame(moment));
        self.trace.iter_mut().try_for_each(|trace| trace.frame(moment))?;
        self.events.iter_mut().try_for_each(|events| events.frame(moment))
    }

    /// A wait has ended with this frame.
    pub fn ready(&mut self, frame: u64, wait: Range<Duration>, at: Place) -> Result {
        self.trace.iter_mut().try_for_each(|trace| trace.wait(&wait, at))?;
        self.events.iter_mut().try_for_each(|events| events.ready(frame, at))
    }

    /// Returns the name of the report's file.
    pub fn finish(self, summary: &FlightSummary) -> Result<Option<String>> {
        self.events.map(|events| events.0.finish()).transpose()?;
        self.trace.map(Trace::finish).transpose()?;
        self.report.map(|(report, recording)| recording.write(report, summary)).transpose()
    }
}
