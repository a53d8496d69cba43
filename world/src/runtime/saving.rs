//! Writes saves on the workers, one at a time and in order.

use std::collections::VecDeque;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use farfield_loader::Priority;

use super::Runtime;
use crate::error::Error;
use crate::io::Route;
use crate::promise::{Keeper, Promise};
use crate::save::Save;

type Job = Box<dyn FnOnce() + Send>;

/// Whichever worker has the turn writes the oldest, so an earlier save never replaces a later one.
#[derive(Clone, Default)]
pub(super) struct Saves {
    queue: Arc<Mutex<VecDeque<Job>>>,
    turn: Arc<Mutex<()>>,
}

impl Runtime {
    /// Has a worker encode a save and [put it in a file](Save::write_file), atomically.
    /// [Closing](Self::close) waits for it; dropping the runtime may abandon it.
    pub fn write_save(&mut self, save: Save, path: impl Into<PathBuf>) -> Promise {
        let path = path.into();
        self.write_in_turn(move || save.write_file(path))
    }

    /// Like [`write_save`](Self::write_save), to any writer.
    pub fn write_save_to(&mut self, save: Save, writer: impl Write + Send + 'static) -> Promise {
        self.write_in_turn(move || save.write_to(writer))
    }

    fn write_in_turn(
        &mut self,
        write: impl FnOnce() -> Result<(), Error> + Send + 'static,
    ) -> Promise {
        let (keeper, saves) = (Keeper::new(), self.saves.clone());
        let promise = keeper.promise();
        saves
            .queue
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push_back(Box::new(|| keeper.keep(write())));
        self.residency.io.run(Route::Caller, Priority::URGENT, move || {
            let _turn = saves.turn.lock().unwrap_or_else(PoisonError::into_inner);
            let job = saves.queue.lock().unwrap_or_else(PoisonError::into_inner).pop_front();
            job.into_iter().for_each(|job| job());
            Ok(())
        });
        promise
    }
}
