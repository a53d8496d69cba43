//! What a restore reads. Each package is claimed, so that it is under the cap like any other, and
//! is then handed to a worker.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use farfield_loader::Priority;

use super::WorldState;
use crate::data::ActorId;
use crate::error::{Error, ErrorKind};
use crate::format::{Directory, FormatError};
use crate::io::{JobKey, Route};
use crate::play::{Play, Rebased, rebase, refresh};
use crate::rank::{Rank, Ranks};
use crate::residency::{ClaimKey, Need, Owner, Residency, Status};

pub(super) enum Task {
    /// Fits the save to the map, by its directory.
    Fit,
    /// Brings these actors up to date with their level.
    Refresh(Vec<ActorId>, Arc<Mutex<Rebased>>),
}

pub(super) fn lock(rebased: &Mutex<Rebased>) -> MutexGuard<'_, Rebased> {
    rebased.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Errand {
    package: String,
    claim: ClaimKey,
    /// Until the package is there; from then on it has a job.
    task: Option<Task>,
    job: Option<JobKey>,
}

#[derive(Default)]
pub(super) struct Errands(Vec<Errand>);

impl Errands {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn add(&mut self, package: String, task: Task, residency: &mut Residency) {
        let need = Need { owner: Owner::Restore, ranks: Ranks::both(Rank::FIRST), extra_bytes: 0 };
        let claim = residency.claim(need, std::iter::once(package.as_str()));
        self.0.push(Errand { package, claim, task: Some(task), job: None });
    }

    /// Starts the jobs whose packages have come, and returns whether there were any.
    pub(super) fn start_ready(
        &mut self,
        world: &WorldState,
        residency: &mut Residency,
    ) -> Result<bool, Error> {
        let (mut started, mut short) = (false, 0);
        for errand in &mut self.0 {
            match residency.status(errand.claim) {
                Status::Ready if errand.job.is_none() => {
                    errand.job = Some(errand.start(world, residency)?);
                    started = true;
                }
                Status::Failed(error) => return Err(error),
                Status::Short => short += 1,
                _ => {}
            }
        }
        // One may only be waiting for the room that another has.
        match self.0.first().filter(|_| short == self.0.len() && !residency.is_judging()) {
            Some(Errand { package, .. }) => Err(Error::new(
                ErrorKind::DoesNotFit,
                format_args!(
                    "restoring reads {package:?}, which does not fit under the memory cap"
                ),
            )),
            None => Ok(started),
        }
    }

    pub(super) fn finish(&mut self, claim: ClaimKey, residency: &mut Residency) {
        self.0.retain(|errand| errand.claim != claim);
        residency.give_up(claim);
    }

    pub(super) fn cancel(&mut self, residency: &mut Residency) {
        for errand in self.0.drain(..) {
            errand.job.into_iter().for_each(|job| residency.io.cancel(job));
            residency.give_up(errand.claim);
        }
    }
}

impl Errand {
    fn start(&mut self, world: &WorldState, residency: &mut Residency) -> Result<JobKey, Error> {
        let (route, package) = (Route::Restore(world.id, self.claim), self.package.clone());
        let named = move |error: FormatError| error.in_package(&package);
        let Some(Task::Refresh(ids, rebased)) = self.task.take() else {
            let bytes = residency.directory(&self.package)?;
            let (cooked, save) = (world.cooked.clone(), world.save());
            return Ok(residency.io.run(route, Priority::URGENT, move || {
                let directory = Directory::parse(&bytes).map_err(&named)?;
                if directory.level_count() != cooked.map.level_count() {
                    return Err(
                        named(FormatError::new("it is the directory of another map")).into()
                    );
                }
                let (snapshot, play) =
                    (save.snapshot(), Play::new(&cooked.map, cooked.mobiles.as_ref()));
                let recooked = snapshot.map_hash != cooked.hash;
                Ok(rebase(play, snapshot.entries(), &cooked.map, &directory, recooked))
            }));
        };
        let data = residency.level_data(&self.package)?;
        Ok(residency.io.run(route, Priority::URGENT, move || {
            let play = &mut lock(&rebased).play;
            Ok(ids.iter().try_for_each(|&id| refresh(play, id, &data)).map_err(named)?)
        }))
    }
}
