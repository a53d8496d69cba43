//! Assets for loose actors. Each has a claim of its own while its level is loaded, so it can move
//! to another level, or outlast the one that it was cooked in, without being spawned again.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use farfield_streaming::LevelId;

use super::WorldState;
use super::added::copy_actors;
use crate::actors::Body;
use crate::change::Notice;
use crate::collections::WorkList;
use crate::data::ActorId;
use crate::error::{Error, ErrorKind};
use crate::format::{LevelData, template_package};
use crate::play::{Loose, Place, Record};
use crate::rank::Ranks;
use crate::residency::{ClaimKey, Need, Owner, Residency, Status};

struct Guest {
    claim: ClaimKey,
    /// What the claim was made for.
    loose: Loose,
}

impl Guest {
    fn is_for(&self, loose: &Loose) -> bool {
        Arc::ptr_eq(&self.loose.data, &loose.data) && self.loose.template == loose.template
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Wait {
    /// Its level is not visible without it.
    Coming,
    /// It does not fit. Its level goes on without it, but is not ready.
    Short,
}

#[derive(Default)]
pub(super) struct Guests {
    claims: BTreeMap<ActorId, Guest>,
    /// Actors whose claims may not match their records or their levels' states.
    unsynced: WorkList<ActorId>,
    /// Guests whose assets are not there yet, by level.
    awaited: BTreeMap<(LevelId, ActorId), Wait>,
    /// Those that have been reported as failed, and are left alone until retried or unloaded.
    failed: BTreeSet<ActorId>,
}

impl Guests {
    pub(super) fn wake(&mut self, id: ActorId) {
        self.unsynced.push(id);
    }

    pub(super) fn wake_if_known(&mut self, id: ActorId) {
        if self.claims.contains_key(&id) {
            self.wake(id);
        }
    }

    pub(super) fn is_synced(&self) -> bool {
        self.unsynced.is_empty()
    }

    fn awaited_by(&self, level: LevelId) -> impl Iterator<Item = (ActorId, Wait)> {
        let ids = (level, ActorId::from_bits(0))..=(level, ActorId::from_bits(u64::MAX));
        self.awaited.range(ids).map(|(&(_, id), &wait)| (id, wait))
    }

    pub(super) fn is_awaiting(&self, level: LevelId) -> bool {
        self.awaited_by(level).any(|(_, wait)| wait == Wait::Coming)
    }

    pub(super) fn is_coming(&self, level: LevelId, id: ActorId) -> bool {
        self.awaited.get(&(level, id)) == Some(&Wait::Coming)
    }

    pub(super) fn has_short(&self, level: LevelId) -> bool {
        self.awaited_by(level).any(|(_, wait)| wait == Wait::Short)
    }

    /// Gives the guests that a level waits for its new ranks.
    pub(super) fn rerank(&self, level: LevelId, ranks: Ranks, residency: &mut Residency) {
        let guests = self.awaited_by(level).filter_map(|(id, _)| self.claims.get(&id));
        guests.for_each(|guest| residency.set_ranks(guest.claim, ranks));
    }

    fn expect(&mut self, id: ActorId, host: Option<LevelId>) {
        self.awaited.extend(host.map(|host| ((host, id), Wait::Coming)));
        self.failed.remove(&id);
        self.wake(id);
    }

    fn drop_claim(&mut self, id: ActorId, residency: &mut Residency) {
        if let Some(guest) = self.claims.remove(&id) {
            residency.give_up(guest.claim);
        }
    }

    pub(super) fn is_ready(&self, id: ActorId, loose: &Loose, residency: &Residency) -> bool {
        let guest = self.claims.get(&id).filter(|guest| guest.is_for(loose));
        loose.template.is_none()
            && guest.is_some_and(|guest| {
                residency.is_current(guest.claim) && residency.status(guest.claim) == Status::Ready
            })
    }

    /// Starts over for a new edition, and gives the claims that hold the old one's assets.
    pub(super) fn take_claims(&mut self) -> BTreeMap<ActorId, ClaimKey> {
        self.reset();
        std::mem::take(&mut self.claims).into_iter().map(|(id, guest)| (id, guest.claim)).collect()
    }

    /// Has every claim looked at again, as the records have all been replaced.
    pub(super) fn reset(&mut self) {
        self.awaited.clear();
        self.failed.clear();
        self.unsynced.extend(self.claims.keys().copied());
    }
}

impl WorldState {
    /// The loaded level that a loose actor belongs to.
    fn loaded_host(&self, record: &Record) -> Option<LevelId> {
        record.loose.as_ref()?;
        self.levels.holder(&record.place).filter(|&host| self.levels[host].state.is_loaded())
    }

    /// The one way to change where an actor belongs, its parent, or whether it exists.
    pub(super) fn set_record(&mut self, id: ActorId, record: Option<Record>) {
        let host = record.as_ref().and_then(|record| self.loaded_host(record));
        let old = self.play.put(id, record.map(Arc::new));
        if let Some(left) = old.and_then(|old| self.loaded_host(&old)) {
            self.stop_awaiting(left, id);
        }
        self.guests.expect(id, host);
    }

    /// Takes a level's mobile actor, and all below it, into the world's own keeping.
    pub(super) fn adopt(&mut self, body: &Body, root: u32) {
        // A copy, so that the level's bytes can go when the level does.
        let defs: Vec<_> = (root..body.data.actor(root).subtree_end())
            .map(|index| body.data.actor(index).to_def())
            .collect();
        let data =
            Arc::new(Loose::level_of(&defs).expect("these actors were read from a valid level"));
        for (id, adopted) in Record::adopt(&data, 0, &body.place) {
            let record = match self.play.get(id) {
                Some(known) if known.destroyed || known.loose.is_some() => continue,
                Some(known) => Record { loose: adopted.loose, ..Record::clone(known) },
                None => adopted,
            };
            self.set_record(id, Some(record));
        }
    }

    pub(super) fn invite_guests(&mut self, level: LevelId) {
        for id in self.play.guests(&self.levels[level].place) {
            self.guests.expect(id, Some(level));
        }
    }

    pub(super) fn dismiss_guests(&mut self, level: LevelId) {
        for id in self.play.guests(&self.levels[level].place) {
            self.guests.awaited.remove(&(level, id));
            self.guests.failed.remove(&id);
            self.guests.wake_if_known(id);
        }
    }

    /// Brings up to `most` guests' claims into line. Returns whether there were any.
    pub(super) fn sync_guests(&mut self, most: usize, residency: &mut Residency) -> bool {
        let worked = !self.guests.is_synced();
        for _ in 0..most {
            let Some(id) = self.guests.unsynced.pop() else { break };
            self.sync_guest(id, residency);
        }
        worked
    }

    fn sync_guest(&mut self, id: ActorId, residency: &mut Residency) {
        // One that a reload has made stale needs its assets anew, like one that is not spawned.
        let stale = self.store.spawned(id).is_some_and(|slot| self.is_actor_stale(slot));
        let spawned = self.store.spawned(id).filter(|_| !stale);
        let record = self.play.get(id).cloned();
        let host = record.as_ref().and_then(|record| self.loaded_host(record));
        if let Some(slot) = spawned {
            // Whatever has become of its record, the engine's actor needs the assets that it has.
            let live = &self.store[slot];
            if !self.guests.claims.contains_key(&id) && live.body.is_loose {
                let loose = Loose {
                    data: live.body.data.clone(),
                    index: live.index,
                    parent: None,
                    template: None,
                    adopted: false,
                    expansion: None,
                };
                self.claim_for(id, loose, live.level, residency);
            }
            // If it is to be despawned, its new level waits until it is back.
            if let Some(host) = host.filter(|_| self.store.alive(id).is_some()) {
                self.stop_awaiting(host, id);
            }
            return;
        }
        let (Some(host), Some(loose)) =
            (host, record.as_ref().and_then(|record| record.loose.as_ref()))
        else {
            return self.guests.drop_claim(id, residency);
        };
        if self.guests.failed.contains(&id) {
            return self.stop_awaiting(host, id);
        }
        if self.reopen_template(id) {
            return;
        }
        if let Some(root) = self.awaited_template(loose) {
            return match self.guests.awaited.get(&(host, root)) {
                _ if self.guests.failed.contains(&root) => self.stop_awaiting(host, id),
                wait => self.keep_awaiting(host, id, wait.copied().unwrap_or(Wait::Coming)),
            };
        }
        if stale && self.store.alive(id).is_none() {
            return self.keep_awaiting(host, id, Wait::Coming);
        }
        if !self.guests.claims.get(&id).is_some_and(|guest| guest.is_for(loose)) {
            self.claim_for(id, loose.clone(), host, residency);
        }

        let claim = self.guests.claims[&id].claim;
        residency.set_ranks(claim, self.levels[host].ranks);
        if loose.template.is_some() && loose.expansion.is_some() {
            // Its parts fare as it does.
            self.play.subtree(id)[1..].iter().for_each(|&part| self.guests.wake(part));
        }
        let outcome = match (residency.status(claim), &loose.template) {
            (Status::Pending(_), _) => return self.keep_awaiting(host, id, Wait::Coming),
            (Status::Short, _) => return self.keep_awaiting(host, id, Wait::Short),
            (Status::Failed(error), _) => Err(error),
            (Status::Ready, Some(template)) => {
                match self.expand_template(id, template, residency) {
                    Ok(()) => return,
                    failed => failed,
                }
            }
            (Status::Ready, None) if self.levels[host].state.is_shown() => {
                self.levels[host].arrivals.push_back(id);
                self.levels.queue_spawning(host);
                Ok(())
            }

            _ => Ok(()),
        };
        if let Err(error) = outcome {
            self.guests.drop_claim(id, residency);
            self.guests.failed.insert(id);
            if error.is_passing() {
                self.plan_retry(host);
            }
            self.notify(Notice::ActorFailed { actor: id, error });
        }
        self.stop_awaiting(host, id);
    }

    /// Gives every guest its level's ranks. Otherwise only those that are awaited need them.
    pub(super) fn rerank_guests(&self, residency: &mut Residency) {
        for (&id, guest) in &self.guests.claims {
            if let Some(host) = self.play.get(id).and_then(|record| self.loaded_host(record)) {
                residency.set_ranks(guest.claim, self.levels[host].ranks);
            }
        }
    }

    /// Tries again the guests that failed, in one level or in all.
    pub(super) fn retry_guests(&mut self, level: Option<LevelId>) {
        for id in self.guests.failed.clone() {
            let host = self.play.get(id).and_then(|record| self.loaded_host(record));
            if level.is_none() || level == host {
                self.guests.expect(id, host);
            }
        }
    }

    fn keep_awaiting(&mut self, host: LevelId, id: ActorId, wait: Wait) {
        if self.guests.awaited.insert((host, id), wait) == Some(wait) {
            return;
        }
        self.levels.touch(host);
        if wait == Wait::Short {
            let error =
                Error::new(ErrorKind::DoesNotFit, "its assets do not fit under the cap yet");
            self.notify(Notice::ActorFailed { actor: id, error });
        }
    }

    /// Forgets the mobile actors of a removed level that play never touched. If it is added again,
    /// they are where it then puts them.
    pub(super) fn forget_untouched(&mut self, place: &Place) {
        let untouched = |id| self.play.get(id).is_some_and(|record| !record.touched);
        let roots = self.play.guests(place).filter(|&id| self.parent_of(id).is_none());
        let trees = roots
            .map(|root| self.play.subtree(root))
            .filter(|tree| tree.iter().copied().all(untouched));
        for id in trees.flatten().collect::<Vec<_>>() {
            self.set_record(id, None);
        }
    }

    fn stop_awaiting(&mut self, host: LevelId, id: ActorId) {
        if self.guests.awaited.remove(&(host, id)).is_some() {
            self.levels.touch(host);
        }
    }

    /// Makes the new claim before giving up the old, so that what they share stays.
    fn claim_for(&mut self, id: ActorId, loose: Loose, host: LevelId, residency: &mut Residency) {
        let need = Need {
            owner: Owner::Guest(self.id, id),
            ranks: self.levels[host].ranks,
            extra_bytes: 0,
        };
        let template = loose.template.as_deref().map(template_package);
        let claim = residency.claim(need, loose.asset_names().chain(template.as_deref()));
        if let Some(old) = self.guests.claims.insert(id, Guest { claim, loose }) {
            residency.give_up(old.claim);
        }
    }

    /// Puts a template's actors below the one that was spawned from it.
    fn expand_template(
        &mut self,
        root: ActorId,
        template: &str,
        residency: &Residency,
    ) -> Result<(), Error> {
        let data: Arc<LevelData> = residency.level_data(&template_package(template))?;
        let mut parts = Vec::new();
        for mut def in copy_actors(&data, |id| id.in_spawn(root)) {
            def.parent = def.parent.or(Some(root));
            def.bounds = None;
            let id = def.id;
            parts.push((id, Loose::copy(def).map_err(|error| Error::new(ErrorKind::Load, error))?));
        }
        self.put_parts(root, parts);
        Ok(())
    }
}

impl ActorId {
    /// The id that this actor of a template has below `root`, which was
    /// [spawned from it](WorldState::spawn_from).
    #[must_use]
    pub fn in_spawn(self, root: ActorId) -> Self {
        self.distinguished(&root.to_bits().to_le_bytes())
    }
}
