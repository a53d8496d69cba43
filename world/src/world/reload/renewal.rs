//! After the switch: keeps the old edition's actors and assets until the new are there, and then
//! lets them go.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use farfield_streaming::LevelId;

use crate::actors::Body;
use crate::collections::WorkList;
use crate::data::ActorId;
use crate::handle::ActorSlot;
use crate::residency::{ClaimKey, Residency, Status};
use crate::world::{LevelState, Outcome, WorldState};

/// Actors looked at, and claims given up, in one slice.
const ACTORS: u32 = 256;
const CLAIMS: usize = 16;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Idle,
    /// What the new map asks for is not known yet.
    Stirring,
    /// Levels are loading and spawning that may take actors over.
    Awaiting,
    Sweeping,
}

/// A level as it was, with the claim on its assets.
struct Remnant {
    body: Arc<Body>,
    claim: ClaimKey,
    /// The next of its actors to look for.
    cursor: u32,
    /// Those that the engine has yet to despawn.
    leaving: Vec<ActorSlot>,
}

/// An actor that cannot be put in its place before another, or its own old self, has moved on.
pub(super) struct Stall {
    pub(super) level: LevelId,
    pub(super) actor: ActorId,
    /// `None` if it waits for actors that a recook has taken out from below it.
    pub(super) blocker: Option<ActorId>,
}

/// How long a tree waits for such actors to be given their new places.
#[derive(Clone, Copy, Default)]
pub(super) enum Patience {
    /// Their levels may still be loading.
    #[default]
    UntilLoaded,
    /// So many trees waited in the last round.
    WhileFewer(usize),
    /// Those that are left wait for each other.
    Spent,
}

#[derive(Default)]
pub(in crate::world) struct Renewal {
    stage: Stage,
    awaited: Vec<LevelId>,
    /// Levels that stay shown for now, whatever the new map says.
    lingering: BTreeSet<LevelId>,
    /// Loaded levels with no new self: they have left the map, or there was no room for both.
    outdated: BTreeSet<LevelId>,
    remnants: BTreeMap<LevelId, Remnant>,
    /// Remnants whose claims may have been evicted, and those that have or whose level has gone.
    stirred: WorkList<LevelId>,
    urgent: BTreeSet<LevelId>,
    guests: BTreeMap<ActorId, ClaimKey>,
    /// The same, for those that are being despawned.
    leaving_guests: Vec<(ActorSlot, ClaimKey)>,
    /// Claims that no actor needs.
    spent: Vec<ClaimKey>,
    pub(super) stalls: Vec<Stall>,
    pub(super) patience: Patience,
    /// The actors that the last batch despawned in order to spawn them again, parents first.
    pub(super) comeback: Vec<(LevelId, ActorId)>,
}

impl Renewal {
    pub(super) fn begin(&mut self, guests: BTreeMap<ActorId, ClaimKey>) {
        (self.stage, self.guests, self.patience) = (Stage::Stirring, guests, Patience::default());
    }

    pub(super) fn linger(&mut self, level: LevelId) {
        self.lingering.insert(level);
    }

    pub(super) fn outdate(&mut self, level: LevelId) {
        self.outdated.insert(level);
    }

    pub(super) fn spend(&mut self, claim: ClaimKey) {
        self.spent.push(claim);
    }

    pub(super) fn keep(&mut self, level: LevelId, body: Arc<Body>, claim: ClaimKey) {
        self.remnants.insert(level, Remnant { body, claim, cursor: 0, leaving: Vec::new() });
    }

    /// Takes over what an outdated level had, as it unloads: an actor of it may have moved away.
    pub(in crate::world) fn inherit(&mut self, level: LevelId, body: Arc<Body>, claim: ClaimKey) {
        self.outdated.remove(&level);
        self.keep(level, body, claim);
        self.urgent.insert(level);
    }

    pub(super) fn stir(&mut self, level: LevelId) {
        if self.remnants.contains_key(&level) {
            self.stirred.push(level);
        }
    }

    pub(super) fn claim_of(&self, level: LevelId) -> Option<ClaimKey> {
        self.remnants.get(&level).map(|remnant| remnant.claim)
    }

    pub(in crate::world) fn is_under_way(&self) -> bool {
        self.stage != Stage::Idle
    }

    pub(in crate::world) fn lingers(&self, level: LevelId) -> bool {
        self.lingering.contains(&level)
    }

    pub(in crate::world) fn is_outdated(&self, level: LevelId) -> bool {
        self.outdated.contains(&level)
    }

    /// Whether the level lacks actors that its cursor has passed.
    pub(in crate::world) fn holds_up(&self, level: LevelId) -> bool {
        self.is_outdated(level) || self.stalls.iter().any(|stall| stall.level == level)
    }
}

impl WorldState {
    pub(crate) fn is_renewing(&self) -> bool {
        self.reload.renewal.is_under_way()
    }

    /// Does a slice. Returns whether there was any.
    pub(in crate::world) fn advance_renewal(&mut self, residency: &mut Residency) -> bool {
        if !self.is_renewing() {
            return false;
        }
        let mut worked = self.lift_stalls();
        let renewal = &mut self.reload.renewal;
        for claim in std::iter::from_fn(|| renewal.spent.pop()).take(CLAIMS) {
            residency.give_up(claim);
            worked = true;
        }
        while let Some(id) = renewal.stirred.pop() {
            let evicted =
                renewal.claim_of(id).map(|it| residency.status(it)) == Some(Status::Evicted);
            renewal.urgent.extend(evicted.then_some(id));
        }
        // The cap does not wait for the new.
        if let Some(&id) = renewal.urgent.first() {
            worked |= self.sweep_level(id);
        }
        while self.reload.renewal.stage != Stage::Stirring
            && let Some(&id) = self.reload.renewal.awaited.last()
        {
            let outcome = self.levels.get(id).map(|level| self.outcome(id, level.asked));
            if matches!(outcome, Some(Outcome::Pending(_))) {
                return worked;
            }
            self.reload.renewal.awaited.pop();
        }

        let renewal = &mut self.reload.renewal;
        renewal.stage = match renewal.stage {
            Stage::Stirring if self.levels.is_stirring() || !self.hosting.moved.is_empty() => {
                return worked;
            }
            Stage::Stirring => {
                renewal.awaited.extend(&self.levels.pending);
                Stage::Awaiting
            }
            _ if !renewal.stalls.is_empty() => return worked,
            Stage::Awaiting => {
                self.levels.incoming.extend(std::mem::take(&mut renewal.lingering));
                Stage::Sweeping
            }
            _ if renewal.is_swept() => Stage::Idle,
            _ => {
                if let Some((&id, _)) = renewal.remnants.first_key_value() {
                    worked |= self.sweep_level(id);
                }
                return self.sweep_guests() || worked;
            }
        };
        true
    }

    /// Sends the levels back over the actors that need wait no longer.
    fn lift_stalls(&mut self) -> bool {
        let renewal = &self.reload.renewal;
        let is_loading = |&id: &LevelId| {
            self.levels.get(id).is_some_and(|it| it.state == LevelState::Loading && !it.short)
        };
        let still = !renewal.stalls.is_empty()
            && renewal.stage != Stage::Stirring
            && renewal.stalls.iter().all(|stall| stall.blocker.is_none())
            && !self.levels.is_stirring()
            && self.levels.next_to_spawn().is_none()
            && !renewal.awaited.iter().any(is_loading);
        let renewal = &mut self.reload.renewal;
        renewal.patience = match renewal.patience {
            patience if !still => patience,
            Patience::UntilLoaded => Patience::WhileFewer(usize::MAX),
            Patience::WhileFewer(before) if renewal.stalls.len() < before => {
                Patience::WhileFewer(renewal.stalls.len())
            }
            _ => Patience::Spent,
        };
        let stalls = std::mem::take(&mut renewal.stalls).into_iter();
        let waits = |stall: &Stall| stall.blocker.map_or(!still, |id| self.blocks(id));
        let (stalls, lifted): (Vec<_>, Vec<_>) = stalls.partition(waits);
        self.reload.renewal.stalls = stalls;
        for &Stall { level, actor, .. } in &lifted {
            if self.levels.get(level).is_some_and(|level| level.state.is_shown()) {
                let own = &mut self.levels[level];
                let index = own.body.as_ref().and_then(|body| body.data.find(actor));
                own.cursor = own.cursor.min(index.unwrap_or(u32::MAX));
                own.arrivals.push_back(actor);
                self.levels.queue_spawning(level);
                self.reload.renewal.awaited.push(level);
            }
            self.levels.touch(level);
        }
        !lifted.is_empty()
    }

    /// Has a slice of the actors despawned that are still as a level used to be.
    fn sweep_level(&mut self, id: LevelId) -> bool {
        let level = self.levels.get(id).filter(|level| level.state.is_shown());
        if level.is_some_and(|it| it.body.as_ref().is_some_and(|body| it.cursor < body.data.len()))
        {
            return false;
        }
        let mut remnant = self.reload.renewal.remnants.remove(&id).expect("it has one");
        let rows = remnant.cursor..remnant.body.data.len().min(remnant.cursor + ACTORS);
        remnant.cursor = rows.end;
        for index in rows.clone() {
            let slot = self.store.spawned(remnant.body.data.actor(index).id());
            if let Some(slot) = slot.filter(|&slot| self.is_left_over(slot)) {
                self.doom(slot);
                remnant.leaving.push(slot);
            }
        }
        while remnant.leaving.pop_if(|slot| !self.store.is_with_engine(*slot)).is_some() {}
        let renewal = &mut self.reload.renewal;
        if rows.is_empty() && remnant.leaving.is_empty() {
            renewal.urgent.remove(&id);
            renewal.spent.push(remnant.claim);
            return true;
        }
        renewal.remnants.insert(id, remnant);
        !rows.is_empty()
    }

    /// A guest that was one before the switch has a claim of its own, and its own turn.
    fn is_left_over(&self, slot: ActorSlot) -> bool {
        self.is_actor_stale(slot) && !self.reload.renewal.guests.contains_key(&self.store[slot].id)
    }

    fn sweep_guests(&mut self) -> bool {
        let mut worked = false;
        for _ in 0..ACTORS {
            let Some((&id, &claim)) = self.reload.renewal.guests.last_key_value() else { break };
            match self.store.spawned(id).filter(|&slot| self.is_actor_stale(slot)) {
                Some(_) if self.is_arriving(id) => break,
                Some(slot) => {
                    self.doom(slot);
                    self.reload.renewal.leaving_guests.push((slot, claim));
                }
                None => self.reload.renewal.spent.push(claim),
            }
            self.reload.renewal.guests.pop_last();
            worked = true;
        }
        let Renewal { leaving_guests, spent, .. } = &mut self.reload.renewal;
        while let Some((_, claim)) = leaving_guests.pop_if(|it| !self.store.is_with_engine(it.0)) {
            spent.push(claim);
            worked = true;
        }
        worked
    }

    /// Whether a guest's turn in a level that is shown may be still to come.
    fn is_arriving(&self, id: ActorId) -> bool {
        let host = self.play.loose(id).and_then(|(record, _)| self.levels.shown(&record.place));
        host.is_some_and(|host| {
            self.guests.is_coming(host, id) || self.levels[host].has_spawning_left()
        })
    }
}

impl Renewal {
    fn is_swept(&self) -> bool {
        self.outdated.is_empty()
            && self.remnants.is_empty()
            && self.guests.is_empty()
            && self.leaving_guests.is_empty()
            && self.spent.is_empty()
    }
}
