//! The lines of `--events`.

use farfield_world::{Actor, ActorId, Actors, Asset, Change, LevelChange, LevelState};
use serde::Serialize;

use super::route::Place;
use crate::failure::Result;
use crate::output::Lines;
use crate::records::Text;

/// Keeps a frame's changes, and writes them once it is over, so that writing is not timed.
pub struct Events {
    lines: Lines,
    kept: Vec<Kept>,
}

enum Kept {
    /// Without its bytes, which would count toward the cap.
    Upload(Asset),
    Release(Asset),
    Spawn(Actors),
    Despawn(Actors),
    State(LevelChange),
}

#[derive(Serialize)]
struct Line<'a> {
    frame: u64,
    #[serde(flatten)]
    event: Event<'a>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Event<'a> {
    Upload {
        asset: &'a str,
    },
    Release {
        asset: &'a str,
    },
    Spawn {
        id: Text<ActorId>,
        level: &'a str,
        assets: Vec<&'a str>,
        parent: Option<Text<ActorId>>,
    },
    Despawn {
        id: Text<ActorId>,
    },
    State {
        level: &'a str,
        state: Text<LevelState>,
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<Text<&'a farfield_world::Error>>,
    },
    Ready {
        at: Place,
    },
}

impl Events {
    pub fn new(lines: Lines) -> Self {
        Self { lines, kept: Vec::with_capacity(1024) }
    }

    pub fn is_stream(&self) -> bool {
        self.lines.is_stream()
    }

    pub fn keep(&mut self, change: Change) {
        self.kept.push(match change {
            Change::Upload(upload) => Kept::Upload(upload.asset().clone()),
            Change::Release(asset) => Kept::Release(asset),
            Change::Spawn(actors) => Kept::Spawn(actors),
            Change::Despawn(actors) => Kept::Despawn(actors),
            Change::Level(level) => Kept::State(level),
            _ => return,
        });
    }

    pub fn write_kept(&mut self, frame: u64) -> Result {
        let mut write = |event: Event| self.lines.write(&Line { frame, event });
        self.kept.drain(..).try_for_each(|kept| match &kept {
            Kept::Upload(asset) => write(Event::Upload { asset: asset.name() }),
            Kept::Release(asset) => write(Event::Release { asset: asset.name() }),
            Kept::Spawn(actors) => actors.iter().try_for_each(|actor| write(spawn(actor))),
            Kept::Despawn(actors) => {
                actors.iter().try_for_each(|actor| write(Event::Despawn { id: Text(actor.id()) }))
            }
            Kept::State(level) => write(Event::State {
                level: level.name(),
                state: Text(level.state()),
                error: level.error().map(Text),
            }),
        })
    }

    pub fn ready(&mut self, frame: u64, at: Place) -> Result {
        self.lines.write(&Line { frame, event: Event::Ready { at } })
    }

    pub fn finish(self) -> Result {
        self.lines.finish()
    }
}

fn spawn(actor: &Actor) -> Event<'_> {
    Event::Spawn {
        id: Text(actor.id()),
        level: actor.level_name(),
        assets: actor.assets().map(Asset::name).collect(),
        parent: actor.parent_id().map(Text),
    }
}
