//! One running map. Game code's calls only record what it wants; the runtime's frames carry it
//! out, a slice at a time.

mod added;
mod carrying;
mod detail;
mod downloads;
mod drive;
mod edits;
mod errands;
mod explain;
mod guests;
mod hidden;
mod hosting;
mod level;
mod loading;
mod origin;
mod persistence;
mod physics;
mod queries;
mod readiness;
mod reload;
mod replication;
mod report;
mod requests;
mod rules;
mod spawning;
mod tick;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use farfield_streaming::{LevelId, Streamer};

pub use self::added::{Generating, Generator};
pub use self::carrying::ActorTree;
pub use self::downloads::Region;
pub(crate) use self::readiness::Outcome;
pub use self::readiness::{Area, Readiness, WhenBehind};
pub(crate) use self::reload::Progress;
pub use self::report::Report;
pub use self::requests::{LevelRequest, UnloadRequest};
use crate::actors::Store;
use crate::change::{Change, Interest, Notice};
use crate::collections::WorkList;
use crate::data::{ActorId, Settings};
use crate::format::MapData;
use crate::handle::{ActorSlot, WorldId};
use crate::map::{Cooked, Map};
use crate::play::Play;
use crate::save::Save;
use crate::states::LevelState;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Open,
    Closing,
    Closed,
}

/// What the runtime last found about memory, which bears on readiness.
#[derive(Clone, Copy, Default)]
struct Pressure {
    shortfall_bytes: u64,
    /// A level that did not fit may be about to.
    judging: bool,
}

/// The state of one world: its viewers, levels and actors, and all that game code does to them.
///
/// A [`World`](crate::World) dereferences to it; a [`Runtime`](crate::Runtime) or an open
/// [`Frame`](crate::Frame) lends it by [`WorldId`]. No call blocks or reads a file. What a call
/// asks for reaches the engine through the change stream.
pub struct WorldState {
    id: WorldId,
    cooked: Arc<Cooked>,
    streamer: Streamer,
    phase: Phase,
    hidden: bool,
    now: Duration,
    pressure: Pressure,
    upset: tick::Upset,
    /// Changes that need no work but telling, in order. They go before any other.
    outbox: VecDeque<Change>,
    /// These bear on no other change, so they take their turn.
    interests: VecDeque<Interest>,
    told_no_viewers: bool,
    when_behind: WhenBehind,
    behind: bool,

    levels: level::Levels,
    added: added::Added,
    requests: requests::Requests,
    origin: origin::Origin,

    store: Store,
    play: Play,
    guests: guests::Guests,
    hosting: hosting::Hosting,
    bodies: physics::Bodies,
    restore: Option<persistence::Restore>,
    /// The save that a restore has yet to put in place, even if closing has cancelled that.
    incoming_save: Option<Save>,
    reload: reload::Reload,
    /// The roots of subtrees to despawn while their levels stay.
    doomed: VecDeque<ActorSlot>,
    /// Actors that game code has changed, and the engine has not heard.
    updated: WorkList<ActorSlot>,
    touch_up_turn: u8,
    current_level: LevelId,
    ids_made: u64,
}

impl WorldState {
    /// The level that holds the map's settings and is always loaded.
    pub const PERSISTENT: LevelId = LevelId::from_index(0);

    pub(crate) fn new(id: WorldId, map: Map, now: Duration) -> Self {
        Self {
            id,
            cooked: map.cooked,
            streamer: map.streamer,
            phase: Phase::Open,
            hidden: false,
            now,
            pressure: Pressure::default(),
            upset: tick::Upset::Unticked,
            outbox: VecDeque::new(),
            interests: VecDeque::new(),
            told_no_viewers: false,
            when_behind: WhenBehind::default(),
            behind: false,
            levels: level::Levels::default(),
            added: added::Added::default(),
            requests: requests::Requests::default(),
            origin: origin::Origin::default(),
            store: Store::default(),
            play: map.play,
            guests: guests::Guests::default(),
            hosting: hosting::Hosting::default(),
            bodies: physics::Bodies::default(),
            restore: None,
            incoming_save: None,
            reload: reload::Reload::default(),
            doomed: VecDeque::new(),
            updated: WorkList::default(),
            touch_up_turn: 0,
            current_level: Self::PERSISTENT,
            ids_made: 0,
        }
    }

    /// Which world of its runtime this is.
    pub fn id(&self) -> WorldId {
        self.id
    }

    /// The name of its map.
    pub fn map_name(&self) -> &str {
        self.map().name()
    }

    /// The persistent level's settings. Those of any other level are ignored.
    pub fn settings(&self) -> &Settings {
        self.map().settings()
    }

    /// The levels' bounds, rules and targets, and the viewers, to read.
    pub fn streamer(&self) -> &Streamer {
        &self.streamer
    }

    /// Whether it has been closed and has despawned everything.
    pub fn is_closed(&self) -> bool {
        self.phase == Phase::Closed
    }

    fn map(&self) -> &MapData {
        &self.cooked.map
    }

    /// The streamer, for any change but a viewer's small step.
    fn rules_mut(&mut self) -> &mut Streamer {
        self.upset = tick::Upset::Unticked;
        &mut self.streamer
    }

    fn notify(&mut self, notice: Notice) {
        self.outbox.push_back(Change::Notice(self.id, notice));
    }

    /// An id that no actor of this world has had, also across saves. Every world gives the same
    /// sequence, so of worlds that [exchange levels](Self::export_level) only one should use it.
    pub fn new_actor_id(&mut self) -> ActorId {
        self.ids_made = self.ids_made.wrapping_add(1);
        ActorId::from_key("@spawned").distinguished(&self.ids_made.to_le_bytes())
    }
}

impl std::fmt::Debug for WorldState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("WorldState").field("map", &self.map_name()).finish_non_exhaustive()
    }
}
