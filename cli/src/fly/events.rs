//! The lines of `--events`.

use farfield_world::{Actor, ActorId, Asset, LevelState};
use serde::Serialize;

use super::logs::{Kept, Moment};
use super::route::Place;
use crate::failure::Result;
use crate::output::Lines;
use crate::records::Text;

pub struct Events(pub Lines);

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
    pub fn frame(&mut self, moment: &Moment) -> Result {
        let mut write = |event: Event| self.0.write(&Line { frame: moment.frame, event });
        moment.changes.iter().try_for_each(|(_, kept)| match kept {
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
        self.0.write(&Line { frame, event: Event::Ready { at } })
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
