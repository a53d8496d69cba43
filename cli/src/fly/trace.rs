//! `--trace`: a flight in Chrome's trace event format, written as it goes.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use farfield_streaming::LevelId;
use farfield_world::{Actors, LevelChange, LevelState};
use serde_json::{Value, json};

use super::logs::{Kept, Moment};
use super::route::Place;
use crate::failure::Result;
use crate::output::Lines;

const FRAMES: u32 = 1;
const WAITS: u32 = 2;

pub struct Trace {
    lines: Lines,
    /// The state whose slice each level in play has open.
    states: BTreeMap<LevelId, LevelState>,
    /// What each counter last showed.
    counters: [Value; 3],
}

fn micros(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e3
}

fn slice(track: u32, name: &str, time: &Range<Duration>, args: Value) -> Value {
    let (ts, dur) = (micros(time.start), micros(time.end - time.start));
    json!({"ph": "X", "pid": 1, "tid": track, "name": name, "ts": ts, "dur": dur, "args": args})
}

fn batch(actors: &Actors) -> Value {
    let level = actors.iter().next().map(|actor| actor.level_name());
    json!({"actors": actors.len(), "level": level})
}

impl Trace {
    pub fn start(mut lines: Lines) -> Result<Self> {
        let name = |of, track, name| json!({"ph": "M", "pid": 1, "tid": track, "name": of, "args": {"name": name}});
        lines.text("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n")?;
        lines.write(&name("process_name", FRAMES, "farfield"))?;
        let mut trace = Self { lines, states: BTreeMap::new(), counters: Default::default() };
        trace.write(name("thread_name", FRAMES, "frames"))?;
        trace.write(name("thread_name", WAITS, "waits"))?;
        Ok(trace)
    }

    fn write(&mut self, event: Value) -> Result {
        self.lines.text(",")?;
        self.lines.write(&event)
    }

    pub fn frame(&mut self, moment: &Moment) -> Result {
        let args = json!({"frame": moment.frame, "late_levels": moment.late.map(<[_]>::len)});
        self.write(slice(FRAMES, "frame", &moment.time, args))?;
        let ends = moment.changes.iter().skip(1).map(|(taken, _)| *taken).chain([moment.time.end]);
        for ((taken, change), end) in moment.changes.iter().zip(ends) {
            let (name, args) = match change {
                Kept::Upload(asset) => ("upload", json!({"asset": asset.name()})),
                Kept::Release(asset) => ("release", json!({"asset": asset.name()})),
                Kept::Spawn(actors) => ("spawn", batch(actors)),
                Kept::Despawn(actors) => ("despawn", batch(actors)),
                Kept::State(level) => {
                    self.level(level, *taken, moment)?;
                    continue;
                }
            };
            self.write(slice(FRAMES, name, &(*taken..end), args))?;
        }
        self.count(moment)
    }

    /// A level has a track of its own: a slice for as long as it is in play, and its states in that.
    fn level(&mut self, change: &LevelChange, at: Duration, moment: &Moment) -> Result {
        let (level, state) = (change.level(), change.state());
        let mark = |phase: &str, name: &str, args: Value| {
            let (id, ts) = (level.index(), micros(at));
            json!({"ph": phase, "cat": "level", "id": id, "pid": 1, "tid": FRAMES, "name": name,
                   "ts": ts, "args": args})
        };
        match self.states.remove(&level) {
            Some(old) => self.write(mark("e", &old.to_string(), json!({})))?,
            None => self.write(mark("b", change.name(), json!({})))?,
        }
        if state <= LevelState::Unloaded {
            return self.write(mark("e", change.name(), json!({})));
        }
        self.states.insert(level, state);
        let why = moment.world.why(level).ok().map(|why| why.to_string());
        self.write(mark("b", &state.to_string(), json!({"at the frame's end": why})))
    }

    fn count(&mut self, Moment { stats, time, .. }: &Moment) -> Result {
        let memory = stats.memory;
        let counters = [
            (
                "memory",
                json!({"live": memory.live_bytes, "garbage": memory.garbage_bytes,
                              "spare": memory.spare_bytes}),
            ),
            ("queue", json!({"levels": stats.levels_pending, "jobs": stats.jobs_outstanding})),
            ("read", json!({"bytes": stats.bytes_read})),
        ];
        for (at, (name, args)) in counters.into_iter().enumerate() {
            if std::mem::replace(&mut self.counters[at], args.clone()) != args {
                let ts = micros(time.end);
                self.write(json!({"ph": "C", "pid": 1, "name": name, "ts": ts, "args": args}))?;
            }
        }
        Ok(())
    }

    pub fn wait(&mut self, time: &Range<Duration>, at: Place) -> Result {
        self.write(slice(WAITS, "wait", time, json!({"at": at})))
    }

    pub fn finish(mut self) -> Result {
        self.lines.text("]}\n")?;
        self.lines.finish()
    }
}
