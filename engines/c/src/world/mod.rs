//! Worlds, and all that game code does to them.

mod actors;
mod added;
mod area;
mod downloads;
mod edits;
mod info;
mod layers;
mod levels;
mod opening;
mod origin;
mod promise;
mod report;
mod saves;
mod viewers;
mod volumes;

use std::collections::BTreeMap;

use farfield::{Interest, LevelId, Runtime, ViewerId, WorldId, WorldState};

pub use self::actors::*;
pub use self::added::*;
pub use self::area::*;
pub use self::downloads::*;
pub use self::edits::*;
pub use self::info::*;
pub use self::layers::*;
pub use self::levels::*;
pub use self::opening::*;
pub use self::origin::*;
pub use self::promise::*;
pub use self::report::*;
pub use self::saves::*;
pub use self::viewers::*;
pub use self::volumes::*;
use crate::abi::*;
use crate::runtime::{Salt, farfield_runtime};

/// A running map. It belongs to its runtime, and calls on all the worlds of one take turns.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct farfield_world {
    /// Opaque. Zero is no world.
    pub id: u64,
}

/// Each world's runtime.
static WORLDS: Registry<farfield_runtime> = Registry::new("world");

impl farfield_world {
    pub(crate) fn runtime(self) -> Result<farfield_runtime, Failure> {
        WORLDS.get(self.id).map(|runtime| *runtime)
    }

    pub(crate) fn with<T>(
        self,
        body: impl FnOnce(&mut WorldState) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        self.runtime()?.with(|running| {
            let id = running.worlds.id_of(self)?;
            body(running.engine.runtime_mut().world_mut(id)?)
        })
    }

    /// For a call that cannot fail.
    fn apply(self, body: impl FnOnce(&mut WorldState)) -> Result<(), Failure> {
        self.with(|world| {
            body(world);
            Ok(())
        })
    }

    fn salt(self) -> Salt {
        Salt::of(self.id)
    }
}

/// How far a world has come.
enum Stage {
    /// Its ticket is among the openings.
    Opening,
    Failed(Failure),
    Open(WorldId),
}

/// The worlds of one runtime that C has been told of.
#[derive(Default)]
pub(crate) struct Worlds {
    stages: BTreeMap<farfield_world, Stage>,
    handles: BTreeMap<WorldId, farfield_world>,
    /// The host's own, which it has yet to close. The others are contexts'.
    own: std::collections::BTreeSet<farfield_world>,
    openings: Vec<(farfield_world, farfield::MapTicket)>,
    /// Those that the host has closed, to remove once it has had their last change.
    leaving: Vec<WorldId>,
    /// Those whose last change it has had.
    closed: Vec<WorldId>,
    /// The levels that it was told are in range. One may be gone by the time that it leaves.
    in_range: BTreeMap<(WorldId, ViewerId, LevelId), farfield_level>,
}

impl Worlds {
    fn add(&mut self, stage: Stage, runtime: farfield_runtime) -> farfield_world {
        let handle = farfield_world { id: WORLDS.insert(runtime) };
        self.set(handle, stage);
        handle
    }

    fn set(&mut self, handle: farfield_world, stage: Stage) {
        if let Stage::Open(id) = stage {
            self.handles.insert(id, handle);
        }
        self.stages.insert(handle, stage);
    }

    fn forget(&mut self, handle: farfield_world) {
        if let Some(Stage::Open(id)) = self.stages.remove(&handle) {
            self.handles.remove(&id);
            self.in_range.retain(|(world, ..), _| *world != id);
        }
        _ = WORLDS.remove(handle.id);
    }

    /// A travel makes worlds of its own accord, and each gets its handle when it is first named.
    pub(crate) fn handle_of(&mut self, id: WorldId, runtime: farfield_runtime) -> farfield_world {
        self.handles.get(&id).copied().unwrap_or_else(|| self.add(Stage::Open(id), runtime))
    }

    pub(crate) fn id_of(&self, handle: farfield_world) -> Result<WorldId, Failure> {
        match self.stages.get(&handle).ok_or_else(|| stale("world", handle.id))? {
            Stage::Opening => Err(Failure::pending("the world's map is still being read")),
            Stage::Failed(why) => Err(why.clone()),
            Stage::Open(id) => Ok(*id),
        }
    }

    pub(crate) fn level_of_interest(
        &mut self,
        interest: &Interest,
        core: &Runtime,
    ) -> farfield_level {
        let (world, id) = (interest.world(), interest.level());
        let key = (world, interest.viewer(), id);
        let name = core.world(world).ok().and_then(|world| world.level_name(id));
        let level = named_level(id, name.unwrap_or_default());
        if !interest.entered() {
            return self.in_range.remove(&key).unwrap_or(level);
        }
        self.in_range.insert(key, level);
        level
    }

    pub(crate) fn note_closed(&mut self, id: WorldId) {
        self.closed.push(id);
    }
}

impl Drop for Worlds {
    fn drop(&mut self) {
        self.stages.keys().for_each(|handle| _ = WORLDS.remove(handle.id));
    }
}
