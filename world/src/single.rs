//! The shorthand for a runtime with one world.

use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::time::Duration;

use farfield_loader::Download;
use farfield_streaming::LevelId;

use crate::error::Error;
use crate::handle::WorldId;
use crate::map::MapTicket;
use crate::promise::Promise;
use crate::runtime::{Frame, Runtime, RuntimeBuilder};
use crate::stats::Stats;
use crate::why::Why;
use crate::world::{Area, Region, WorldState};

/// A running map, with a [`Runtime`] of its own. It dereferences to its [`WorldState`], which has
/// the viewers, levels and actors.
#[derive(Debug)]
pub struct World {
    runtime: Runtime,
    id: WorldId,
}

impl World {
    /// Runs an archive's first map, with the defaults. It blocks until the map is read, but loads
    /// no level. An error names the file.
    ///
    /// With the feature `remote`, `path` may be an `https://`, `http://` or `s3://` address.
    /// [`RuntimeBuilder::begin_open`] does not block.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::builder().open(path)
    }

    /// For other settings: end with [`RuntimeBuilder::open`].
    pub fn builder() -> RuntimeBuilder {
        Runtime::builder()
    }

    pub(crate) fn run(mut runtime: Runtime, map: Option<&str>) -> Result<Self, Error> {
        let map = runtime.load_map(map).wait(Duration::MAX)?;
        Ok(Self { id: runtime.add_world(map), runtime })
    }

    /// Opens a frame. See [`Runtime::frame`].
    pub fn frame(&mut self, dt: Duration, budget: Duration) -> Frame<'_> {
        self.runtime.frame(dt, budget)
    }

    /// Opens a frame that blocks until the area is there. See [`Runtime::flush`].
    pub fn flush(&mut self, area: Area, timeout: Duration) -> Frame<'_> {
        self.runtime.flush(self.id, area, timeout)
    }

    /// Opens a frame that despawns and releases everything. See [`Runtime::close`].
    pub fn close(&mut self) -> Frame<'_> {
        self.runtime.close()
    }

    /// Starts to fetch a region to the disk cache. See [`Runtime::download`].
    pub fn download(&self, region: Region) -> Result<Download, Error> {
        self.runtime.download(self.id, region)
    }

    /// Has the coming frames replace what has changed in its files. See [`Runtime::reload`].
    pub fn reload(&mut self) -> Promise {
        self.runtime.reload()
    }

    /// Its runtime's counts and sizes.
    pub fn stats(&self) -> Stats {
        self.runtime.stats()
    }

    /// Why a level is as it is. See [`Runtime::why`].
    pub fn why(&self, level: LevelId) -> Result<Why, Error> {
        self.runtime.why(self.id, level)
    }

    /// Its runtime.
    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    /// Its runtime, for the memory cap, holds, acknowledgements and saves. If this world is removed
    /// from it, any later use of `self` as a world panics.
    pub fn runtime_mut(&mut self) -> &mut Runtime {
        &mut self.runtime
    }
}

/// A [`World`] whose map is on its way, from [`RuntimeBuilder::begin_open`]. Dropping it cancels.
#[derive(Debug)]
pub struct Opening {
    ticket: MapTicket,
    /// `None` once the world has been taken.
    runtime: Option<Runtime>,
    /// With no secrets.
    name: PathBuf,
}

impl Opening {
    pub(crate) fn new(runtime: Runtime, map: Option<&str>, path: &Path) -> Self {
        let name = farfield_loader::display_name(path).into();
        Self { ticket: runtime.load_map(map), runtime: Some(runtime), name }
    }

    /// The world or the error, once, as soon as there is one. It never blocks.
    ///
    /// An error that [may pass](Error::is_passing) is not the end: show it and go on polling, and
    /// the world comes when the network returns.
    pub fn poll(&mut self) -> Option<Result<World, Error>> {
        match self.ticket.poll()? {
            Ok(map) => self
                .runtime
                .take()
                .map(|mut runtime| Ok(World { id: runtime.add_world(map), runtime })),
            Err(error) => Some(Err(error.in_file(&self.name))),
        }
    }
}

const REMOVED: &str = "this world was removed from its own runtime";

impl Deref for World {
    type Target = WorldState;

    fn deref(&self) -> &WorldState {
        self.runtime.world(self.id).expect(REMOVED)
    }
}

impl DerefMut for World {
    fn deref_mut(&mut self) -> &mut WorldState {
        self.runtime.world_mut(self.id).expect(REMOVED)
    }
}
