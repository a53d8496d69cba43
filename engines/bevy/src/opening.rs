//! Opening and closing archives, and travel between their maps. None of it blocks.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use farfield::Error;
use farfield::game::{Phase, Travel, Url};
use farfield::loader::{Loader, MountId, is_address};

use crate::messages::StreamingError;
use crate::status::Status;
use crate::streaming::Streaming;
use crate::task::Task;

/// Enough for a local archive. A slower one is left to the frames that follow.
const NAPS_PER_OPENING: u8 = 40;

/// What to open: an archive, any patches over it, and the map to start in.
#[derive(Clone)]
#[must_use]
pub struct Archive {
    /// The archive, and then its patches.
    locations: Vec<PathBuf>,
    map: String,
}

impl Archive {
    /// A path of the file system, not of Bevy's asset folder. With the `remote` feature it may be
    /// an `https://`, `http://` or `s3://` address.
    pub fn new(location: impl AsRef<Path>) -> Self {
        Self { locations: vec![location.as_ref().into()], map: String::new() }
    }

    /// Whatever you have mounted on the loader yourself, such as a source of your own.
    pub fn mounted() -> Self {
        Self { locations: Vec::new(), map: String::new() }
    }

    /// Mounts a patch over it, after any added earlier.
    pub fn patch(mut self, location: impl AsRef<Path>) -> Self {
        self.locations.push(location.as_ref().into());
        self
    }

    /// Starts in this map, and not in the archive's first. For options or a portal, call
    /// [`travel`](Streaming::travel) right after opening.
    pub fn map(mut self, name: impl Into<String>) -> Self {
        self.map = name.into();
        self
    }

    /// Mounts all or nothing. It reads each local file's header.
    fn mount(&self, loader: &Loader) -> Result<Mounted, Error> {
        let travel = Url::default().with_map(&self.map)?.into();
        let mut mounts = Vec::new();
        for location in &self.locations {
            match loader.mount(location) {
                Ok(mount) => mounts.push(mount),
                Err(error) => {
                    unmount(loader, &mounts);
                    return Err(error.into());
                }
            }
        }
        Ok((mounts, travel))
    }
}

impl<P: AsRef<Path>> From<P> for Archive {
    fn from(location: P) -> Self {
        Self::new(location)
    }
}

impl fmt::Debug for Archive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // An address may hold a secret.
        f.debug_struct("Archive").field("map", &self.map).finish_non_exhaustive()
    }
}

fn unmount(loader: &Loader, mounts: &[MountId]) {
    mounts.iter().rev().for_each(|&mount| _ = loader.unmount(mount));
}

type Mounted = (Vec<MountId>, Travel);

#[derive(Default)]
enum Stage {
    #[default]
    Empty,
    Mounting(Task<Result<Mounted, Error>>),
    Open(Vec<MountId>),
    /// Assets go by name, so all of one archive's must have left before another is mounted.
    Closing(Vec<MountId>),
}

#[derive(Default)]
pub(crate) struct Opening {
    stage: Stage,
    /// What is open, or being mounted, is no longer wanted.
    is_outdated: bool,
    next: Option<Archive>,
    /// It was asked for before the archive was mounted, and replaces the travel to its map.
    travel: Option<Travel>,
    /// Why none can ever be opened.
    refusal: Option<StreamingError>,
    /// How often frames may still wait for this archive's first map.
    naps_left: u8,
}

impl Opening {
    pub(crate) fn is_open(&self) -> bool {
        matches!(self.stage, Stage::Open(_)) && !self.is_outdated
    }

    pub(crate) fn is_closing(&self) -> bool {
        matches!(self.stage, Stage::Closing(_))
    }

    fn is_under_way(&self) -> bool {
        self.next.is_some() || (matches!(self.stage, Stage::Mounting(_)) && !self.is_outdated)
    }
}

impl Streaming {
    /// Opens an archive, once any that is open has [closed](Self::close). The
    /// [status](Self::status) says how far that has come, or why it failed.
    pub fn open(&mut self, archive: impl Into<Archive>) {
        self.close();
        if let Some(error) = &self.opening.refusal {
            self.status = Status::Failed(error.clone());
            return;
        }
        let archive = archive.into();
        let is_remote = archive.locations.iter().any(is_address);
        self.opening.naps_left = if is_remote { 0 } else { NAPS_PER_OPENING };
        self.opening.next = Some(archive);
        self.status = Status::Loading(0.0);
        if matches!(self.opening.stage, Stage::Empty) {
            self.leave_empty();
        }
    }

    /// Has the coming frames, within their budgets, end play, despawn every actor and release every
    /// asset. What play has changed is lost, unless a [save](Self::save) has been asked for.
    pub fn close(&mut self) {
        let opening = &mut self.opening;
        opening.is_outdated = !matches!(opening.stage, Stage::Empty);
        (opening.next, opening.travel) = (None, None);
        self.status = if opening.is_outdated { Status::Closing } else { Status::Closed };
        self.saves.cancel_restore();
    }

    /// Asks for a hard travel to a map of the archive, or to any [URL](Url).
    pub fn open_level(&mut self, url: &str) -> Result<(), Error> {
        self.travel(Travel::to(url)?)
    }

    /// Asks for a [travel](farfield::game::Game::travel). The status is [`Loading`](Status::Loading) until it
    /// has ended. While an archive is being opened, this takes the place of its first map.
    pub fn travel(&mut self, travel: Travel) -> Result<(), Error> {
        if self.opening.is_under_way() {
            self.opening.travel = Some(travel);
            return Ok(());
        }
        self.game()?.travel(travel)?;
        if self.opening.is_open() {
            self.status = Status::Loading(0.0);
        }
        Ok(())
    }

    /// Whether a frame may wait a moment for the first map: there is no world to play meanwhile.
    pub(crate) fn take_nap(&mut self) -> bool {
        let may = self.opening.naps_left > 0
            && self.status.is_loading()
            && self.context().is_some_and(|context| context.phase() == Phase::Empty);
        self.opening.naps_left -= u8::from(may);
        may
    }

    pub(crate) fn refuse_archives(&mut self, error: StreamingError) {
        self.status = Status::Failed(error.clone());
        self.opening.refusal = Some(error);
    }

    /// Moves on as far as it can. `patience` is how long it may wait for an archive to be mounted.
    pub(crate) fn advance_opening(&mut self, patience: Duration) -> Result<(), StreamingError> {
        let mut result = Ok(());
        if let Stage::Mounting(task) = &mut self.opening.stage
            && let Some(mounted) = task.wait(patience)
        {
            self.opening.stage = Stage::Empty;
            result = self.set_out(mounted).map_err(StreamingError::Open);
        }
        match std::mem::take(&mut self.opening.stage) {
            Stage::Open(mounts) if self.opening.is_outdated => {
                self.engine.begin_close();
                self.opening.stage = Stage::Closing(mounts);
            }
            Stage::Closing(mounts) if self.engine.is_closed() => {
                unmount(self.runtime().loader(), &mounts);
                self.context = self.engine.add_context(self.kind).id();
                self.leave_empty();
            }
            Stage::Empty => self.leave_empty(),
            other => self.opening.stage = other,
        }
        result.inspect_err(|error| self.status = Status::Failed(error.clone()))
    }

    fn leave_empty(&mut self) {
        self.opening.is_outdated = false;
        if let Some(archive) = self.opening.next.take() {
            let loader = self.runtime().loader().clone();
            self.opening.stage = Stage::Mounting(Task::start(move || archive.mount(&loader)));
        } else if self.status == Status::Closing {
            self.status = Status::Closed;
        }
    }

    fn set_out(&mut self, mounted: Result<Mounted, Error>) -> Result<(), Error> {
        if self.opening.is_outdated {
            mounted.iter().for_each(|(mounts, _)| unmount(self.runtime().loader(), mounts));
            return Ok(());
        }
        let (mounts, travel) = mounted?;
        self.opening.stage = Stage::Open(mounts);
        let travel = self.opening.travel.take().unwrap_or(travel);
        self.game()?.travel(travel)
    }
}
