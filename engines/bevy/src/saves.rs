//! Saving and restoring, with what only the entities know.

use std::path::PathBuf;
use std::time::Duration;

use bevy_ecs::prelude::*;
use farfield::game::{Context, Travel, Url};
use farfield::{Error, Promise, Restored, Save};

use crate::messages::{self, Saved, StreamingError};
use crate::streaming::Streaming;
use crate::task::{self, Task};
use crate::{actors, moves, persist};

enum Reading {
    /// Until what is being written has been, since it may be this file.
    Waiting(PathBuf),
    Started(Task<Result<Save, Error>>),
    /// Until the saves that were asked for before it have been taken.
    Done(Save),
}

#[derive(Default)]
pub(crate) struct Saves {
    asked: Vec<PathBuf>,
    writing: Vec<(PathBuf, Promise)>,
    reading: Option<Reading>,
    restoring: Option<Promise<Restored>>,
}

impl Saves {
    pub(crate) fn is_reading(&self) -> bool {
        self.reading.is_some()
    }

    fn take_read(&mut self, patience: Duration) -> Option<Result<Save, Error>> {
        let mut task = match self.reading.take()? {
            Reading::Done(save) => return Some(Ok(save)),
            Reading::Started(task) => task,
            Reading::Waiting(path) if self.writing.is_empty() => {
                Task::start(|| Save::read_file(path))
            }
            waiting => {
                self.reading = Some(waiting);
                return None;
            }
        };
        let save = task.wait(patience);
        self.reading = save.is_none().then_some(Reading::Started(task));
        save
    }

    pub(crate) fn cancel_restore(&mut self) {
        (self.reading, self.restoring) = (None, None);
    }
}

impl Streaming {
    /// Saves the world as it is at the end of this frame. A worker writes the file, atomically, and
    /// a [`Saved`] message follows. An app that exits waits for it.
    ///
    /// For a save to keep in some other way, see [`snapshot`].
    pub fn save(&mut self, path: impl Into<PathBuf>) {
        let path = path.into();
        if !self.saves.asked.contains(&path) {
            self.saves.asked.push(path);
        }
    }

    /// Reads a save on another thread, and [restores](Self::restore) it.
    pub fn restore_file(&mut self, path: impl Into<PathBuf>) {
        self.saves.reading = Some(Reading::Waiting(path.into()));
        self.begin_loading();
    }

    /// Replaces all that play has changed with what a save holds. Every actor gets a new entity,
    /// and the status is [`Loading`](crate::Status::Loading) meanwhile. If the save is of another
    /// map than the current one, or none is open yet, it travels there. If it fails, there is a
    /// [`StreamingError`] and play goes on.
    pub fn restore(&mut self, save: &Save) {
        self.saves.reading = Some(Reading::Done(save.clone()));
        self.begin_loading();
    }

    fn start_restore(&mut self, save: Save) -> Result<(), StreamingError> {
        self.saves.restoring = None;
        let stays =
            self.opening.is_open() && self.context().and_then(Context::pending_travel).is_none();
        if stays && self.has_map() && self.map_name() == save.map_name() {
            self.saves.restoring = Some((**self).restore(&save)?);
            self.begin_loading();
            return Ok(());
        }
        let url = Url::default().with_map(save.map_name()).map_err(StreamingError::Open)?;
        self.travel(Travel::from(url).restore(save)).map_err(StreamingError::Open)
    }
}

/// Tells farfield all that the game has done to entities. [`snapshot`] and [`Streaming::save`] do
/// so themselves; call it before [`export_level`](farfield::WorldState::export_level).
pub fn report_changes(world: &mut World) {
    actors::report_edits(world);
    moves::report_all(world);
    persist::store_all(world);
}

/// All that play has changed, with the entities' transforms and persisted components as they are
/// now. It fails if no map is open. Call it from an exclusive system or a command.
pub fn snapshot(world: &mut World) -> Result<Save, StreamingError> {
    report_changes(world);
    let streaming = world.resource::<Streaming>();
    streaming.has_map().then(|| (**streaming).save()).ok_or(StreamingError::NoMap)
}

/// Starts the saves that were asked for.
pub(crate) fn start(world: &mut World) {
    for path in std::mem::take(&mut world.resource_mut::<Streaming>().saves.asked) {
        match snapshot(world) {
            Ok(save) => {
                let mut streaming = world.resource_mut::<Streaming>();
                let written = streaming.runtime_mut().write_save(save, &path);
                streaming.saves.writing.push((path, written));
            }
            Err(error) => tell(world, path, Err(error)),
        }
    }
}

fn tell(world: &mut World, path: PathBuf, result: Result<(), StreamingError>) {
    messages::report_all(world, result.clone().err());
    world.write_message(Saved { path, result });
}

/// Acts on what has ended. `patience` is how long it may wait for each file.
pub(crate) fn poll(world: &mut World, patience: Duration) {
    let streaming = world.resource_mut::<Streaming>().into_inner();
    // With no workers, nothing would be written meanwhile.
    let write_patience = patience * u32::from(streaming.runtime().loader().workers() > 0);
    let saves = &mut streaming.saves;
    let (mut written, mut errors) = (Vec::new(), Vec::new());
    saves.writing.retain_mut(|(path, promise)| {
        let result = task::wait(promise, write_patience);
        result.map(|result| written.push((path.clone(), result))).is_none()
    });
    if let Some(restored) = saves.restoring.as_ref().and_then(Promise::result) {
        saves.restoring = None;
        match restored.map(|restored| restored.orphans().len()) {
            Ok(0) => {}
            Ok(count) => tracing::warn!("the map lacks {count} actors that the save has changed"),
            Err(error) => errors.push(error.into()),
        }
    }
    if let Some(save) = saves.take_read(patience) {
        errors.extend(save.map_err(Into::into).and_then(|it| streaming.start_restore(it)).err());
    }
    written.into_iter().for_each(|(path, result)| tell(world, path, result.map_err(Into::into)));
    messages::report_all::<StreamingError>(world, errors);
}
