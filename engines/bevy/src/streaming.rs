//! The resource: farfield's engine, and what in Bevy stands for each of its parts.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_math::DVec3;
use farfield::game::{Context, ContextId, ContextKind, Engine, Game, Phase};
use farfield::why::Why;
use farfield::{Error, LevelId, Runtime, Stats, WorldId, WorldState};

use crate::actors::Spawned;
use crate::opening::Opening;
use crate::reload::Waiting;
use crate::requests::Requests;
use crate::saves::Saves;
use crate::status::Status;
use crate::viewers::Viewers;

const REMOVED: &str = "the plugin's world was removed from its runtime";

/// The way to all that streams. It dereferences to the current [`WorldState`], for readiness,
/// levels, volumes, actors and their properties. That is an empty world until a map is open.
///
/// Hooks and observers can use it while entities come and go.
#[derive(Resource)]
pub struct Streaming {
    pub(crate) engine: Engine,
    pub(crate) kind: ContextKind,
    pub(crate) context: ContextId,
    /// A closed world, to dereference to between the contexts of two archives.
    void: WorldId,
    /// The world that has the viewers, the requests and the origin.
    pub(crate) attached: WorldId,
    /// The world position that is Bevy's zero. It lasts from map to map.
    pub(crate) zero: DVec3,

    pub(crate) status: Status,
    pub(crate) has_just_arrived: bool,
    pub(crate) had_viewers: bool,
    pub(crate) budget: Duration,
    pub(crate) loading_budget: Duration,
    pub(crate) frame_time: Duration,
    pub(crate) in_frame: bool,

    pub(crate) opening: Opening,
    pub(crate) spawned: Spawned,
    pub(crate) waiting: Waiting,
    pub(crate) viewers: Viewers,
    pub(crate) requests: Requests,
    pub(crate) saves: Saves,
}

impl Streaming {
    pub(crate) fn new(mut engine: Engine, kind: ContextKind) -> Result<Self, Error> {
        let runtime = engine.runtime_mut();
        let void = runtime.add_world(runtime.empty_map("")?);
        runtime.close_world(void)?;
        Ok(Self {
            context: engine.add_context(kind).id(),
            engine,
            kind,
            void,
            attached: void,
            zero: DVec3::ZERO,
            status: Status::Closed,
            has_just_arrived: false,
            had_viewers: false,
            budget: Duration::ZERO,
            loading_budget: Duration::ZERO,
            frame_time: Duration::ZERO,
            in_frame: false,
            opening: Opening::default(),
            spawned: Spawned::default(),
            waiting: Waiting::default(),
            viewers: Viewers::default(),
            requests: Requests::default(),
            saves: Saves::default(),
        })
    }

    /// Changes the [budget](crate::FarfieldPlugin::budget).
    pub fn set_budget(&mut self, budget: Duration) {
        self.budget = budget;
    }

    /// Changes the [budget while loading](crate::FarfieldPlugin::loading_budget).
    pub fn set_loading_budget(&mut self, budget: Duration) {
        self.loading_budget = budget;
    }

    /// Counts and sizes. Cheap enough for every frame.
    pub fn stats(&self) -> Stats {
        self.runtime().stats()
    }

    /// All that the plugin took of the last frame, with the hooks and observers that it set off.
    pub fn frame_time(&self) -> Duration {
        self.frame_time
    }

    /// What asks for a level, what it waits for and where its time went.
    pub fn why(&self, level: LevelId) -> Result<Why, Error> {
        self.runtime().why(self.world_id(), level)
    }

    /// The runtime, and through it the loader.
    pub fn runtime(&self) -> &Runtime {
        self.engine.runtime()
    }

    /// The runtime, for the memory cap, holds and garbage. Leave its frames, and closing and
    /// removing its worlds, to the plugin.
    pub fn runtime_mut(&mut self) -> &mut Runtime {
        self.engine.runtime_mut()
    }

    /// The game layer, to read the game instance.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// The players, the mode and the game state. There may be none while an archive closes.
    pub fn context(&self) -> Option<&Context> {
        self.engine.contexts().find(|context| context.id() == self.context)
    }

    /// The way to log players in, start a match and so on. It may fail while an archive closes.
    pub fn game(&mut self) -> Result<Game<'_>, Error> {
        self.engine.game(self.context)
    }

    /// Whether the current world is a map of the archive, and not one that fills a gap.
    pub fn has_map(&self) -> bool {
        let phase = self.context().map(Context::phase);
        matches!(phase, Some(Phase::Entering | Phase::Playing))
    }

    pub(crate) fn world_id(&self) -> WorldId {
        self.context().map_or(self.void, Context::world_id)
    }

    pub(crate) fn now(&self) -> Duration {
        self.runtime().loader().now()
    }
}

impl Deref for Streaming {
    type Target = WorldState;

    fn deref(&self) -> &WorldState {
        self.runtime().world(self.world_id()).expect(REMOVED)
    }
}

impl DerefMut for Streaming {
    fn deref_mut(&mut self) -> &mut WorldState {
        let world = self.world_id();
        self.runtime_mut().world_mut(world).expect(REMOVED)
    }
}

impl fmt::Debug for Streaming {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Streaming");
        fields.field("status", &self.status).field("map", &self.map_name()).finish_non_exhaustive()
    }
}
