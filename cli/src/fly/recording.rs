//! What a flight's report shows: each level's history with its reasons, and the charts' samples.

use std::collections::BTreeMap;
use std::mem::{Discriminant, discriminant};

use farfield_streaming::LevelId;
use farfield_world::LevelState;
use farfield_world::why::{Timings, Wait, Why};
use serde::Serialize;

use super::FlightSummary;
use super::logs::{Kept, Moment};
use super::samples::{Sample, Samples};
use crate::failure::Result;
use crate::input::Opened;
use crate::report::{FLIGHT, Report, Scene, Table};

/// Keeps the page under some 100 MB. It says where its map stops.
const MOST_EVENTS: usize = 2_000_000;
/// How many of the levels that wait are asked what for, after each frame.
const MOST_ASKED: usize = 256;

/// How a level is drawn. The page's `LOOKS` are in this order.
#[derive(Clone, Copy, PartialEq)]
enum Look {
    Unloaded,
    Queued,
    Loading,
    Hidden,
    Spawning,
    Visible,
    Leaving,
    NoRoom,
    Failed,
}

impl Look {
    fn of(state: LevelState, wait: Option<&Wait>) -> Self {
        match (state, wait) {
            (LevelState::Loading, Some(Wait::Room)) => Self::Queued,
            (LevelState::Loading, Some(Wait::DoesNotFit { .. })) => Self::NoRoom,
            (LevelState::Loading, _) => Self::Loading,
            (LevelState::FailedToLoad, _) => Self::Failed,
            (LevelState::LoadedNotVisible, _) => Self::Hidden,
            (LevelState::MakingVisible, _) => Self::Spawning,
            (LevelState::LoadedVisible, _) => Self::Visible,
            (LevelState::MakingInvisible, _) => Self::Leaving,
            _ => Self::Unloaded,
        }
    }
}

/// `Why` in words.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct Note {
    reasons: Vec<String>,
    caps: Vec<String>,
    wait: Option<String>,
    error: Option<String>,
}

/// What must change for a level to get a new event: its look, its wait, and whether it is late.
type Standing = (Look, Option<Discriminant<Wait>>, bool);

/// A level that is in play.
struct Open {
    load: usize,
    standing: Option<Standing>,
}

#[derive(Serialize)]
pub struct Recording {
    scene: Scene,
    samples: Samples,
    /// Time, level, look, whether late, and note.
    events: Vec<[u64; 5]>,
    /// For each time that a level began to load: the level, when, and its four timings.
    loads: Vec<[u64; 6]>,
    notes: Table<Note>,
    /// When the events ran out of room.
    cut_at: Option<u64>,
    #[serde(skip)]
    open: BTreeMap<LevelId, Open>,
    /// Those that can change with no word in the change stream, and when each was last asked.
    #[serde(skip)]
    waiting: BTreeMap<LevelId, u64>,
}

impl Recording {
    pub fn new(opened: &Opened) -> Self {
        let (samples, events, loads, notes, open, waiting) = Default::default();
        Self {
            scene: Scene::of(opened),
            samples,
            events,
            loads,
            notes,
            cut_at: None,
            open,
            waiting,
        }
    }

    pub fn frame(&mut self, moment: &Moment) {
        let Some(position) = moment.position else { return };
        self.samples.push(Sample::of(moment, position));
        if self.events.len() > MOST_EVENTS {
            self.cut_at.get_or_insert(moment.time.start.as_micros() as u64);
            return;
        }
        for (_, change) in moment.changes {
            if let Kept::State(change) = change {
                self.look_at(change.level(), Some(change.state()), moment);
            }
        }
        for &level in moment.late.unwrap_or_default() {
            self.waiting.entry(level).or_default();
        }
        let mut due: Vec<_> = self.waiting.iter().map(|(&level, &asked)| (asked, level)).collect();
        if due.len() > MOST_ASKED {
            due.select_nth_unstable(MOST_ASKED);
            due.truncate(MOST_ASKED);
            due.sort_unstable();
        }
        due.into_iter().for_each(|(_, level)| self.look_at(level, None, moment));
    }

    /// A state that the level `passed` through in this frame may not be the one that it has now.
    fn look_at(&mut self, level: LevelId, passed: Option<LevelState>, moment: &Moment) {
        let Ok(mut why) = moment.world.why(level) else { return };
        let (time, index) = (moment.time.end.as_micros() as u64, u64::from(level.index()));
        let state = passed.unwrap_or(why.state);
        let open = self.open.entry(level).or_insert_with(|| {
            self.loads.push([index, time, 0, 0, 0, 0]);
            Open { load: self.loads.len() - 1, standing: None }
        });
        if state != why.state {
            why.wait = None;
        } else if state > LevelState::Unloaded {
            let Timings { queued, reading, uploading, spawning, .. } = why.timings;
            let micros = [queued, reading, uploading, spawning].map(|time| time.as_micros() as u64);
            self.loads[open.load][2..].copy_from_slice(&micros);
        }

        let look = Look::of(state, why.wait.as_ref());
        let late = moment.late.is_some_and(|late| late.binary_search(&level).is_ok());
        let standing = Some((look, why.wait.as_ref().map(discriminant), late));
        if std::mem::replace(&mut open.standing, standing) != standing {
            let note = self.notes.number(note(&why));
            self.events.push([time, index, look as u64, late.into(), note.into()]);
        }
        if why.wait.is_some() || matches!(look, Look::Failed) || late {
            self.waiting.insert(level, moment.frame);
        } else {
            self.waiting.remove(&level);
        }
        if look == Look::Unloaded {
            self.open.remove(&level);
        }
    }

    pub fn write(self, report: Report, summary: &FlightSummary) -> Result<String> {
        report.write(&FLIGHT, summary, &self)
    }
}

fn note(why: &Why) -> Note {
    Note {
        reasons: why.reasons.iter().map(ToString::to_string).collect(),
        caps: why.caps.iter().map(ToString::to_string).collect(),
        wait: why.wait.as_ref().map(ToString::to_string),
        error: why.error.as_ref().map(ToString::to_string),
    }
}
