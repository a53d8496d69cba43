//! Play keeps copies of the actors that it spawned from templates, and of an instance's mobile
//! actors. After a reload these follow what they were copied from.

use std::collections::BTreeMap;
use std::iter::successors;
use std::sync::Arc;

use farfield_streaming::LevelId;

use crate::actors::Body;
use crate::data::{ActorId, AddedContent};
use crate::play::{Expansion, Loose, Record};
use crate::world::WorldState;

impl WorldState {
    /// Whether the template that was put below the actor is to be read again, or is being.
    fn is_expanding_again(&self, loose: &Loose) -> bool {
        let is_behind = |expansion: &Arc<Expansion>| expansion.edition != self.reload.edition;
        loose.expansion.as_ref().is_some_and(|it| loose.template.is_some() || is_behind(it))
    }

    /// The actor above a guest whose template it must wait for.
    pub(in crate::world) fn awaited_template(&self, loose: &Loose) -> Option<ActorId> {
        let loose_of = |id| self.play.loose(id).map(|(_, loose)| loose);
        let first = loose.parent.filter(|_| self.reload.edition != 0);
        let mut above = successors(first, |&id| loose_of(id)?.parent);
        above.find(|&id| loose_of(id).is_some_and(|it| self.is_expanding_again(it)))
    }

    /// Has a guest's template read again, if that is due. Returns whether its record has changed.
    pub(in crate::world) fn reopen_template(&mut self, id: ActorId) -> bool {
        let Some((record, loose)) = self.play.loose(id) else { return false };
        if loose.template.is_some() || !self.is_expanding_again(loose) {
            return false;
        }
        let name = loose.expansion.as_ref().map_or("", |expansion| &expansion.template);
        match self.cooked.catalog.template(name) {
            Some((name, _)) => {
                let loose = Some(Loose { template: Some(name.into()), ..loose.clone() });
                self.set_record(id, Some(Record { loose, ..record.clone() }));
            }
            None => self.close_template(id, None),
        }
        true
    }

    /// Notes that a guest's template has been put below it. With no `parts`, those that it has are
    /// to do.
    fn close_template(&mut self, root: ActorId, parts: Option<BTreeMap<ActorId, ActorId>>) {
        let mut record = Record::clone(self.play.get(root).expect("it is being synced"));
        let loose = record.loose.as_mut().expect("it is a guest");
        let old = loose.expansion.take();
        let template = loose.template.take().or_else(|| Some(old.as_ref()?.template.clone()));
        loose.expansion = template.map(|template| {
            let parts = parts.or_else(|| Some(old?.parts.clone())).unwrap_or_default();
            Arc::new(Expansion { template, edition: self.reload.edition, parts })
        });
        self.set_record(root, Some(record));
        self.play.subtree(root).into_iter().for_each(|id| self.guests.wake(id));
    }

    /// Puts a template's actors below `root`, parents first, in place of those that an earlier
    /// version of it put there. What play did to those is kept.
    pub(in crate::world) fn put_parts(&mut self, root: ActorId, parts: Vec<(ActorId, Loose)>) {
        let old = self.play.loose(root).and_then(|(_, loose)| loose.expansion.clone());
        let was_under = |id| old.as_ref()?.parts.get(&id).copied();
        let mut listed = BTreeMap::new();
        for (id, mut loose) in parts {
            let parent = loose.parent.unwrap_or(root);
            listed.insert(id, parent);
            let place = self.play.get(parent).map(|parent| parent.place.clone());
            let known = self.play.loose(id).map(|(record, loose)| (record.clone(), loose.parent));
            match (known, place) {
                (Some((known, under)), _) if under != was_under(id) => {
                    loose.parent = under;
                    self.refit_copy(id, Some(Record { loose: Some(loose), ..known }));
                }
                (Some((known, _)), Some(place)) => {
                    self.refit_copy(id, Some(Record { loose: Some(loose), place, ..known }));
                    self.play.break_cycle(id);
                }
                (None, Some(place)) if was_under(id).is_none() => {
                    self.set_record(id, Some(Record::spawned(&place, loose)));
                }
                // Play has destroyed it, or what it now hangs from.
                _ => _ = listed.insert(id, id),
            }
        }
        let dropped = old.iter().flat_map(|old| old.parts.keys());
        for &part in dropped.filter(|&id| listed.get(id).is_none_or(|parent| parent == id)) {
            for id in self.play.subtree(part) {
                self.refit_copy(id, self.play.get(id).and_then(|record| record.remains()));
            }
        }
        self.close_template(root, Some(listed));
    }

    /// A stale actor is compared with its record in its turn. Any other is spawned again.
    fn refit_copy(&mut self, id: ActorId, record: Option<Record>) {
        if record.as_ref() != self.play.get(id).map(|known| &**known) {
            self.set_record(id, record);
            if let Some(slot) = self.store.alive(id).filter(|&slot| !self.is_actor_stale(slot)) {
                self.doom(slot);
            }
        }
    }

    /// Brings the loose actors that came from an instance up to date with its new `body`.
    pub(in crate::world) fn follow_source(&mut self, level: LevelId, body: &Body) {
        let content = self.added.get(level).map(|added| &added.content);
        if self.reload.edition == 0 || !matches!(content, Some(AddedContent::Instance { .. })) {
            return;
        }
        let (data, home) = (&body.data, &body.place);
        let ids: Vec<_> = self.play.natives(home).chain(self.play.guests(home)).collect();
        for &id in &ids {
            let known = self.play.loose(id).filter(|(it, _)| it.home.as_ref() == Some(home));
            let Some((record, old)) = known else { continue };
            let travels = |&index: &u32| {
                let top = successors(Some(index), |&it| data.actor(it).parent()).last();
                !old.adopted || top.is_some_and(|top| data.actor(top).flags().is_mobile())
            };
            let record = match data.find(id).filter(travels) {
                Some(index) => {
                    let new = Loose::copy(data.actor(index).to_def()).expect("its level is valid");
                    let parent = if old.adopted { new.parent } else { old.parent };
                    let loose = Some(Loose { parent, adopted: old.adopted, ..new });
                    Some(Record { loose, ..record.clone() })
                }
                None => Some(Record { loose: None, place: home.clone(), ..record.clone() })
                    .filter(|record| record.touched),
            };
            self.refit_copy(id, record);
        }
        ids.into_iter().for_each(|id| self.play.break_cycle(id));
        for root in data.mobile_roots() {
            let id = data.actor(root).id();
            if let Some(place) = self.play.loose(id).map(|(record, _)| record.place.clone()) {
                self.adopt(body, root);
                self.rehome(id, &place);
            }
        }
    }
}
