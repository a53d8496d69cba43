//! Levels by name, and game code's requests for them.

use std::collections::{BTreeMap, BTreeSet};

use farfield_streaming::{LevelId, Request, Target};

use super::{LevelState, Outcome, WorldState};
use crate::error::{Error, ErrorKind};
use crate::format::names;
use crate::promise::{Keeper, Promise};

/// How a level is asked for by name. By default it is made visible, and play goes on meanwhile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct LevelRequest {
    hidden: bool,
    blocking: bool,
}

impl LevelRequest {
    /// Load it and spawn its actors.
    pub fn visible() -> Self {
        Self::default()
    }

    /// Load it, and spawn nothing unless a rule asks for that.
    pub fn hidden() -> Self {
        Self { hidden: true, blocking: false }
    }

    /// Until it is there, a [flush is due](WorldState::is_flush_due).
    pub fn blocking(self, blocking: bool) -> Self {
        Self { blocking, ..self }
    }
}

/// How the request for a level is withdrawn. By default play goes on meanwhile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct UnloadRequest {
    blocking: bool,
}

impl UnloadRequest {
    /// Until it is gone, a [flush is due](WorldState::is_flush_due).
    pub fn blocking(mut self, blocking: bool) -> Self {
        self.blocking = blocking;
        self
    }
}

struct Waiter {
    target: Target,
    blocking: bool,
    keeper: Keeper,
}

#[derive(Default)]
pub(super) struct Requests {
    waiters: BTreeMap<LevelId, Waiter>,
    /// Those that no tick has seen yet, so that their levels' targets say nothing of them.
    unarmed: BTreeSet<LevelId>,
    /// Those whose levels did not fit when last looked at, which may yet change.
    short: BTreeSet<LevelId>,
}

impl Requests {
    /// Levels that play waits to see gone.
    pub(super) fn blocking_unloads(&self) -> impl Iterator<Item = LevelId> {
        self.waiters
            .iter()
            .filter(|(_, waiter)| waiter.blocking && waiter.target == Target::Unloaded)
            .map(|(&id, _)| id)
    }

    /// Ends the request for a level that is no more.
    pub(super) fn forget(&mut self, id: LevelId) {
        let gone =
            || Error::new(ErrorKind::NotFound, "a reload has taken the level out of the map");
        if let Some(Waiter { target, keeper, .. }) = self.waiters.remove(&id) {
            keeper.keep((target == Target::Unloaded).then_some(()).ok_or_else(gone));
        }
    }

    pub(super) fn is_unloading(&self, id: LevelId) -> bool {
        self.waiters.get(&id).is_some_and(|waiter| waiter.target == Target::Unloaded)
    }
}

impl WorldState {
    /// The level of that name. Case is ignored and leading folders may be left out; a full name
    /// wins. If several match, the error lists them.
    pub fn level(&self, name: &str) -> Result<LevelId, Error> {
        let matches = self.levels_matching(name);
        let named = |id: &LevelId| self.level_name(*id).unwrap_or_default();
        let whole = || matches.iter().find(|id| names::folded(named(id)) == names::folded(name));
        match matches[..] {
            [] => Err(Error::new(
                ErrorKind::NotFound,
                format_args!("the map {:?} has no level {name:?}", self.map_name()),
            )),
            [only] => Ok(only),
            _ => whole().copied().ok_or_else(|| {
                let names: Vec<_> = matches.iter().take(20).map(named).collect();
                let count = matches.len();
                Error::new(
                    ErrorKind::Ambiguous,
                    format_args!("{name:?} matches {count} levels: {}", names.join(", ")),
                )
            }),
        }
    }

    pub(super) fn levels_matching(&self, name: &str) -> Vec<LevelId> {
        let mut matches =
            self.map().find_level(name).map_or_else(|several| several, |one| vec![one]);
        matches.extend(self.added.matching(name));
        matches
    }

    /// A level's full name, unless there is no such level.
    pub fn level_name(&self, id: LevelId) -> Option<&str> {
        match self.added.get(id) {
            Some(added) => Some(&added.name),
            None if self.is_of_map(id) => Some(self.map().level_name(id)),
            // A reload has dropped it, and it is still leaving.
            None => Some(self.levels.get(id)?.place.name()),
        }
    }

    /// How far a level has come. The change stream may not have told the engine yet.
    pub fn level_state(&self, id: LevelId) -> LevelState {
        match self.levels.get(id) {
            Some(level) => level.state,
            None if self.level_name(id).is_some() => LevelState::Unloaded,
            None => LevelState::Removed,
        }
    }

    /// The levels that are wanted or in memory, in order of id.
    pub fn active_levels(&self) -> impl Iterator<Item = (LevelId, LevelState)> {
        self.levels
            .iter()
            .map(|(id, level)| (id, level.state))
            .filter(|(_, state)| *state > LevelState::Unloaded)
    }

    /// 0 for a level in full detail, and one more for each step of standing in for others.
    pub fn level_detail(&self, id: LevelId) -> u8 {
        self.detail_of(id)
    }

    /// Asks for a [level](Self::level) until it is [unloaded](Self::unload_level), whatever the
    /// viewers do. The promise ends once it is there, has failed or does not fit.
    ///
    /// Asking the same again joins the earlier request; asking otherwise supersedes it.
    pub fn load_level(&mut self, name: &str, request: LevelRequest) -> Result<Promise, Error> {
        let target = if request.hidden { Target::LoadedNotVisible } else { Target::LoadedVisible };
        self.request(name, target, request.blocking)
    }

    /// Withdraws the request for a [level](Self::level). The promise ends once it is unloaded, or
    /// is what its rule and volumes still ask for.
    pub fn unload_level(&mut self, name: &str) -> Result<Promise, Error> {
        self.unload_level_with(name, UnloadRequest::default())
    }

    /// Like [`unload_level`](Self::unload_level), on other terms.
    pub fn unload_level_with(
        &mut self,
        name: &str,
        request: UnloadRequest,
    ) -> Result<Promise, Error> {
        self.request(name, Target::Unloaded, request.blocking)
    }

    fn request(&mut self, name: &str, target: Target, blocking: bool) -> Result<Promise, Error> {
        let id = self.level(name)?;
        self.check_level(id)?;
        self.check_open()?;
        let joined = self.requests.waiters.remove(&id).filter(|waiter| waiter.target == target);
        let mut waiter =
            joined.unwrap_or_else(|| Waiter { target, blocking, keeper: Keeper::new() });
        waiter.blocking |= blocking;
        self.rules_mut().request(id, Request::new(target).blocking(waiter.blocking));
        if target > Target::Unloaded {
            self.retry(id);
        }
        let promise = waiter.keeper.promise();
        self.requests.waiters.insert(id, waiter);
        self.requests.unarmed.insert(id);
        Ok(promise)
    }

    /// Has every level looked at again, also those that only a request's promise waits on.
    pub(super) fn touch_all_and_requested(&mut self) {
        self.levels.touch_all();
        self.levels.incoming.extend(self.requests.waiters.keys().copied());
    }

    pub(super) fn arm_requests(&mut self) {
        while let Some(id) = self.requests.unarmed.pop_first() {
            self.levels.incoming.push(id);
        }
    }

    /// Ends the request for a level, if there is one and the level has come as far as it will.
    pub(super) fn check_request(&mut self, id: LevelId) {
        let Some(waiter) =
            self.requests.waiters.get(&id).filter(|_| !self.requests.unarmed.contains(&id))
        else {
            return;
        };
        let Some(level) = self.levels.get(id) else { return };
        let name = level.place.name();
        let result = if waiter.target == Target::Unloaded {
            let most = match level.asked {
                Target::LoadedVisible => LevelState::LoadedVisible,
                Target::LoadedNotVisible => LevelState::LoadedNotVisible,
                _ => LevelState::Unloaded,
            };
            if level.state > most {
                return;
            }
            Ok(())
        } else if level.asked < waiter.target && !self.shows_nothing() {
            Err(self.held_back(id))
        } else {
            match self.outcome(id, waiter.target) {
                Outcome::Ready => Ok(()),
                Outcome::Failed(error) => Err(error),
                Outcome::Short if self.is_memory_settled() => Err(Error::new(
                    ErrorKind::DoesNotFit,
                    format_args!(
                        "level {name:?} does not fit: the memory cap is {} bytes short",
                        self.pressure.shortfall_bytes
                    ),
                )),
                Outcome::Short => return self.requests.short.extend([id]),
                Outcome::Pending(_) | Outcome::Unasked => return,
            }
        };
        self.requests.waiters.remove(&id).expect("it was just there").keeper.keep(result);
    }

    pub(super) fn recheck_short_requests(&mut self) {
        if !self.requests.short.is_empty() && self.is_memory_settled() {
            std::mem::take(&mut self.requests.short)
                .into_iter()
                .for_each(|id| self.check_request(id));
        }
    }
}
