//! What worlds share: the loader, the memory cap, what is uploaded, and the frame.

mod assets;
mod builder;
mod downloads;
mod flush;
mod frame;
mod holds;
mod pace;
mod reload;
mod saving;
mod stats;
mod step;
mod trials;
#[cfg(feature = "watch")]
mod watch;

use std::collections::VecDeque;
use std::time::Duration;

use farfield_loader::Loader;
use farfield_streaming::{Config, LevelId};
use slotmap::SlotMap;

pub use self::builder::RuntimeBuilder;
pub use self::flush::Flushed;
pub use self::frame::Frame;
use crate::error::{Error, ErrorKind};
use crate::format::WorldLimits;
use crate::handle::{HoldId, HoldKey, WorldId, WorldKey};
use crate::map::{Map, MapTicket};
use crate::residency::Residency;
use crate::stats::Stats;
use crate::why::Why;
use crate::world::WorldState;

/// Any number of worlds over one loader, one memory cap and one change stream. An asset that two
/// of them use is read and uploaded once. For a single world, [`World`](crate::World) is shorter.
///
/// It belongs to the game thread, and never calls into the engine there. Only a flush and
/// [`MapTicket::wait`] wait for I/O.
pub struct Runtime {
    residency: Residency,
    worlds: SlotMap<WorldKey, Box<WorldState>>,
    holds: SlotMap<HoldKey, holds::Hold>,
    hold_retries: VecDeque<(Duration, HoldId)>,
    saves: saving::Saves,
    reloads: reload::Reloads,
    #[cfg(feature = "watch")]
    watch: Option<watch::Watch>,
    pace: pace::Pace,
    /// Set while a frame is open.
    allowance: Option<frame::Allowance>,
    /// Set if the latest frame is a flush.
    flush: Option<flush::Flush>,
    /// The running counts. What is read off other parts is filled in when asked for.
    tally: Stats,
    config: Config,
    limits: WorldLimits,
    /// The sum of every frame's `dt`.
    now: Duration,
    upload_bytes_per_frame: u64,
    closing: bool,
}

fn no_such_world() -> Error {
    Error::new(ErrorKind::Stale, "the world has been removed")
}

impl Runtime {
    /// Starts from the defaults.
    pub fn builder() -> RuntimeBuilder {
        RuntimeBuilder::default()
    }

    /// Its loader, to mount archives on and, with no workers, to run the jobs of.
    pub fn loader(&self) -> &Loader {
        self.residency.io.loader()
    }

    /// Starts to read a map from what is mounted: the one named, or else the first.
    pub fn load_map(&self, name: Option<&str>) -> MapTicket {
        let (loader, edition) = (self.loader(), self.residency.edition());
        let (config, limits) = (self.config.clone(), self.limits.clone());
        MapTicket::new(loader.clone(), loader.edition(), edition, name, config, limits)
    }

    /// A map that is in no archive, and needs no I/O: one empty level, and no templates. Actors
    /// can be spawned in it, and generated levels added, but no save restored. Fails only if the
    /// runtime's streaming settings or limits allow no map at all.
    pub fn empty_map(&self, name: &str) -> Result<Map, Error> {
        Map::empty(name, self.config.clone(), self.limits.clone())
    }

    /// Runs a map. Its persistent level starts to load in the next frame. A runtime that was closed
    /// is open again. A map that was read before the last [reload](Self::reload) is read again first.
    pub fn add_world(&mut self, map: Map) -> WorldId {
        let (now, edition) = (self.now, self.residency.edition());
        let behind = map.edition.is_some_and(|its| its != edition);
        self.closing = false;
        let key =
            self.worlds.insert_with_key(|key| Box::new(WorldState::new(WorldId(key), map, now)));
        self.worlds[key].join_edition(edition, behind);
        if behind {
            self.hint_reload(true);
        }
        WorldId(key)
    }

    /// One of its worlds.
    pub fn world(&self, id: WorldId) -> Result<&WorldState, Error> {
        self.worlds.get(id.0).map(|world| &**world).ok_or_else(no_such_world)
    }

    /// One of its worlds, to change.
    pub fn world_mut(&mut self, id: WorldId) -> Result<&mut WorldState, Error> {
        self.worlds.get_mut(id.0).map(|world| &mut **world).ok_or_else(no_such_world)
    }

    /// What asks for a level, what caps it, what it waits for and where its time went. It costs
    /// the viewers that ask, and allocates. Fails if there is no such world or level.
    pub fn why(&self, world: WorldId, level: LevelId) -> Result<Why, Error> {
        self.world(world)?.explain(level, &self.residency)
    }

    /// Its worlds, closed ones too.
    pub fn worlds(&self) -> impl Iterator<Item = &WorldState> {
        self.worlds.values().map(|world| &**world)
    }

    /// Has the coming frames despawn all of a world, ending with
    /// [`Notice::Closed`](crate::Notice::Closed). Its assets become garbage, so a world that
    /// follows it finds those that they share still uploaded.
    pub fn close_world(&mut self, id: WorldId) -> Result<(), Error> {
        self.worlds.get_mut(id.0).ok_or_else(no_such_world)?.close(&mut self.residency);
        Ok(())
    }

    /// Frees a world that is [closed](WorldState::is_closed), on a worker. Until then it can still
    /// be saved, with the state that its actors were despawned with.
    pub fn remove_world(&mut self, id: WorldId) -> Result<(), Error> {
        if !self.world(id)?.is_closed() {
            return Err(Error::new(
                ErrorKind::Invalid,
                "a world must have closed before it is removed",
            ));
        }
        let world = self.worlds.remove(id.0);
        self.loader().discard(world);
        Ok(())
    }

    /// Has the coming frames, within their budgets, close every world, end every hold and release
    /// every asset. [`close`](Self::close) does it all at once.
    pub fn begin_close(&mut self) {
        self.closing = true;
        self.cancel_reloads();
        #[cfg(feature = "watch")]
        self.stop_watch();
        self.worlds.values_mut().for_each(|world| world.close(&mut self.residency));
        self.holds.drain().for_each(|(_, hold)| self.residency.give_up(hold.claim));
    }

    /// Whether closing has ended: the engine has nothing left, and every save is written.
    pub fn is_closed(&self) -> bool {
        self.closing
            && self.worlds().all(|world| world.is_closed() && !world.has_announcements())
            && self.residency.is_empty()
    }
}

impl std::fmt::Debug for Runtime {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Runtime").field("stats", &self.stats()).finish_non_exhaustive()
    }
}
