//! A runtime's settings.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use farfield_loader::{BoxError, Kind, Loader, LoaderBuilder, Package};
use farfield_streaming::Config;

use super::Runtime;
use crate::error::{Error, ErrorKind};
use crate::format::{LEVEL_KIND, LevelData, WorldLimits};
use crate::io::{Io, boxed};
use crate::residency::{Policy, Residency};
use crate::single::{Opening, World};

/// Sets up a [`Runtime`], or a [`World`] by [`open`](Self::open).
#[must_use]
pub struct RuntimeBuilder {
    loader: Option<Loader>,
    /// Once they have been changed.
    loader_settings: Option<LoaderBuilder>,
    policy: Policy,
    config: Config,
    limits: WorldLimits,
    upload_bytes_per_frame: u64,
    map: Option<String>,
    patches: Vec<PathBuf>,
    #[cfg(feature = "watch")]
    watch: bool,
    #[cfg(feature = "watch")]
    settle_time: Duration,
}

impl Default for RuntimeBuilder {
    fn default() -> Self {
        Self {
            loader: None,
            loader_settings: None,
            policy: Policy {
                cap_bytes: 2 << 30,
                dwell: Duration::from_secs(1),
                garbage_delay: Duration::from_secs(5),
                kinds: None,
                preparers: Vec::new(),
                inputs: Vec::new(),
            },
            config: Config::default(),
            limits: WorldLimits::default(),
            upload_bytes_per_frame: 64 << 20,
            map: None,
            patches: Vec::new(),
            #[cfg(feature = "watch")]
            watch: false,
            #[cfg(feature = "watch")]
            settle_time: super::watch::SETTLE_TIME,
        }
    }
}

impl RuntimeBuilder {
    /// Changes the settings of the loader that the runtime starts, such as its workers, its disk
    /// cache and how it reaches addresses. Calls add up.
    ///
    /// ```
    /// let builder = farfield_world::World::builder().configure_loader(|loader| loader.workers(2));
    /// ```
    pub fn configure_loader(
        mut self,
        configure: impl FnOnce(LoaderBuilder) -> LoaderBuilder,
    ) -> Self {
        self.loader_settings = Some(configure(self.loader_settings.unwrap_or_default()));
        self
    }

    /// Uses a loader that is running already, with its settings and mounts, in place of all that
    /// was [configured](Self::configure_loader) so far. To configure it afterwards is an error. The
    /// runtime sets its [spare limit](Loader::set_spare_limit), so give each runtime its own.
    pub fn loader(self, loader: Loader) -> Self {
        Self { loader: Some(loader), loader_settings: None, ..self }
    }

    /// The most that levels and assets may take, in flight, live, cached and as garbage: 2 GiB by
    /// default. When the wanted levels do not fit, the least urgent give way.
    pub fn memory_cap(mut self, bytes: u64) -> Self {
        self.policy.cap_bytes = bytes;
        self
    }

    /// How long a level that has been given memory is safe from being displaced: 1 s by default.
    pub fn dwell(mut self, dwell: Duration) -> Self {
        self.policy.dwell = dwell;
        self
    }

    /// How long what is no longer needed stays, unless its memory is: 5 s by default.
    pub fn garbage_delay(mut self, delay: Duration) -> Self {
        self.policy.garbage_delay = delay;
        self
    }

    /// A frame starts no more uploads once they add up to this, and leaves the rest to the next:
    /// 64 MiB by default. It always allows one. A flush has no limit.
    pub fn upload_bytes_per_frame(mut self, bytes: u64) -> Self {
        self.upload_bytes_per_frame = bytes;
        self
    }

    /// Loads only assets of these kinds, as a server does. Others are never read, and actors come
    /// without them.
    pub fn only_kinds(mut self, kinds: impl IntoIterator<Item = Kind>) -> Self {
        self.policy.kinds = Some(kinds.into_iter().collect());
        self
    }

    /// Has the workers turn each asset of a kind into the engine's own type, which its upload then
    /// [hands over](crate::Upload::take_prepared) in place of bytes. An error or a panic fails the
    /// levels that need that asset.
    pub fn preparer<T: Send + 'static>(
        mut self,
        kind: Kind,
        prepare: impl Fn(&Package) -> Result<T, BoxError> + Send + Sync + 'static,
    ) -> Self {
        self.policy.preparers.retain(|(other, _)| *other != kind);
        self.policy.preparers.push((kind, Arc::new(move |package| prepare(package).map(boxed))));
        self
    }

    /// Lets a kind's [preparer](Self::preparer) read the dependencies that are of these kinds, in
    /// [`Package::dependencies`], as a mesh needs the buffers that it shares.
    ///
    /// Such inputs are uploaded and released like any asset, but the runtime keeps their bytes
    /// meanwhile, so each is read once. Those count toward the cap, and a copy that the engine
    /// [reports](Runtime::set_asset_bytes) is added. A kind that is
    /// [not loaded](Self::only_kinds) is no input.
    pub fn preparer_inputs(mut self, kind: Kind, inputs: impl IntoIterator<Item = Kind>) -> Self {
        self.policy.inputs.retain(|(other, _)| *other != kind);
        self.policy.inputs.push((kind, inputs.into_iter().collect()));
        self
    }

    /// Hysteresis, look-ahead and cool-down, for every world. The default range is each map's own.
    pub fn streaming(mut self, config: Config) -> Self {
        self.config = config;
        self
    }

    /// Raises or lowers the limits on maps and levels.
    pub fn limits(mut self, limits: WorldLimits) -> Self {
        self.limits = limits;
        self
    }

    /// The map that [`open`](Self::open) runs, if not the archive's first.
    pub fn map(mut self, name: impl Into<String>) -> Self {
        self.map = Some(name.into());
        self
    }

    /// Adds a patch that [`open`](Self::open) mounts over its archive, after any added earlier.
    /// Without `open`, mount patches on the [loader](Runtime::loader), or in play by
    /// [`mount_patch`](Runtime::mount_patch).
    pub fn patch(mut self, path: impl Into<PathBuf>) -> Self {
        self.patches.push(path.into());
        self
    }

    /// Watches the files and folders that are mounted by path, now or later, and
    /// [reloads](Runtime::reload) when one is saved. Off by default.
    #[cfg(feature = "watch")]
    pub fn watch(mut self, watch: bool) -> Self {
        self.watch = watch;
        self
    }

    /// How long watched files must be still before a save counts as finished: 200 ms by default.
    #[cfg(feature = "watch")]
    pub fn settle_time(mut self, time: Duration) -> Self {
        self.settle_time = time;
        self
    }

    /// A runtime with no world yet. Fails if its loader's threads cannot be started.
    pub fn build(mut self) -> Result<Runtime, Error> {
        let loader = match (self.loader.take(), self.loader_settings.take()) {
            (None, settings) => settings.unwrap_or_default().build()?,
            (Some(loader), None) => loader,
            (Some(_), Some(_)) => {
                let why = "`configure_loader` cannot change a loader that is running already";
                return Err(Error::new(ErrorKind::Invalid, why));
            }
        };
        #[cfg(feature = "watch")]
        let watch = self.watch.then(|| super::watch::Watch::new(self.settle_time));
        let limits = self.limits.clone();
        let parse = move |package: &Package| {
            Ok(Arc::new(LevelData::parse(package.bytes().clone(), &limits)?))
        };
        let Self { policy, config, limits, upload_bytes_per_frame, .. } =
            self.preparer(LEVEL_KIND, parse);
        Ok(Runtime {
            residency: Residency::new(Io::new(loader), policy),
            worlds: Default::default(),
            holds: Default::default(),
            hold_retries: Default::default(),
            saves: Default::default(),
            reloads: Default::default(),
            #[cfg(feature = "watch")]
            watch,
            pace: Default::default(),
            allowance: None,
            flush: None,
            tally: Default::default(),
            config,
            limits,
            now: Duration::ZERO,
            upload_bytes_per_frame,
            closing: false,
        })
    }

    /// Mounts an archive and runs its map. It blocks until the map is read, but loads no level.
    pub fn open(self, path: impl AsRef<Path>) -> Result<World, Error> {
        let (path, name) = (path.as_ref(), self.map.clone());
        World::run(self.mount(path)?, name.as_deref()).map_err(|error| error.in_file(path))
    }

    /// Like [`open`](Self::open), but the map is read on the workers while your frames go on. For an
    /// address it does no I/O at all; of a file it reads the header.
    pub fn begin_open(self, path: impl AsRef<Path>) -> Result<Opening, Error> {
        let (path, name) = (path.as_ref(), self.map.clone());
        Ok(Opening::new(self.mount(path)?, name.as_deref(), path))
    }

    fn mount(self, path: &Path) -> Result<Runtime, Error> {
        let patches = self.patches.clone();
        let runtime = self.build()?;
        runtime.loader().mount(path)?;
        patches.iter().try_for_each(|patch| runtime.loader().mount(patch).map(drop))?;
        Ok(runtime)
    }

    /// Like [`open`](Self::open), for what the [loader](Self::loader) has mounted already.
    pub fn open_mounted(self) -> Result<World, Error> {
        let name = self.map.clone();
        World::run(self.build()?, name.as_deref())
    }
}

impl std::fmt::Debug for RuntimeBuilder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RuntimeBuilder")
            .field("memory_cap", &self.policy.cap_bytes)
            .finish_non_exhaustive()
    }
}
