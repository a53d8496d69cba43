//! The actors that an earlier archive had, and a new one lacks.

use std::collections::BTreeMap;
use std::path::Path;

use farfield_loader::Archive;
use farfield_world::ActorId;
use rustc_hash::FxHashMap;

use crate::error::{CookError, Result};
use crate::{ActorFacts, Cooker};

/// An actor whose id is no longer in its map. A save's entry for it will match nothing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Vanished {
    map: String,
    name: String,
    id: ActorId,
    level: String,
}

impl Vanished {
    /// The name of its map.
    pub fn map(&self) -> &str {
        &self.map
    }

    /// The name that it had, which may be empty.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The id that it had.
    pub fn id(&self) -> ActorId {
        self.id
    }

    /// The name of the level that it was in.
    pub fn level(&self) -> &str {
        &self.level
    }
}

/// For each map, the actors that have not been seen again, with their names and levels.
#[derive(Default)]
pub(crate) struct Roster(BTreeMap<String, FxHashMap<ActorId, [Box<str>; 2]>>);

/// Saves keep nothing of stand-ins, and no author made a map's settings actor.
fn counts(actor: &ActorFacts) -> bool {
    actor.detail() == 0 && !actor.info().is_settings()
}

impl Roster {
    pub fn read(cooker: &Cooker, previous: &Path, output: &Path) -> Result<Self> {
        let mut roster = Self::default();
        // So that one command serves for the first cook too.
        let absolute = |path| std::path::absolute(path).ok();
        if !previous.exists() && absolute(previous) == absolute(output) {
            return Ok(roster);
        }
        let archive = Archive::open_with_limits(previous, cooker.limits.for_archive())
            .map_err(CookError::archive)?;
        let summary = cooker.survey(&archive, |actor| {
            if counts(&actor) {
                let map = roster.0.entry(actor.map().to_owned()).or_default();
                map.insert(actor.id(), [actor.name(), actor.level()].map(Box::from));
            }
            Ok(())
        })?;
        if summary.levels() == 0 {
            let why = "it holds no whole map to compare with; name an archive from an earlier cook";
            return Err(CookError::invalid(why).in_file(previous));
        }
        Ok(roster)
    }

    pub fn seen(&mut self, actor: &ActorFacts) {
        if let Some(map) = self.0.get_mut(actor.map()).filter(|_| counts(actor)) {
            map.remove(&actor.id());
        }
    }

    pub fn unseen(self) -> Vec<Vanished> {
        let mut all = Vec::new();
        for (map, actors) in self.0 {
            all.extend(actors.into_iter().map(|(id, [name, level])| Vanished {
                map: map.clone(),
                name: name.into(),
                id,
                level: level.into(),
            }));
        }
        all.sort_unstable();
        all
    }
}
