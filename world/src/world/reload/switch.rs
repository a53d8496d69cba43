//! Puts the new map, play and levels in place. The engine hears nothing of it yet.

use std::sync::Arc;

use farfield_streaming::{LevelId, Target, Volume};

use super::draft::{Edits, Redrawn, Step};
use super::staging::Staged;
use crate::map::Cooked;
use crate::residency::{Residency, Status};
use crate::world::errands::lock;
use crate::world::{LevelState, WorldState};

impl WorldState {
    /// The world must be [ready](super::Progress::Ready), and its edition the current one by now.
    /// It costs the loaded levels, their guests, and the levels whose bounds or rules differ.
    pub(crate) fn switch_edition(&mut self, residency: &mut Residency) {
        let Some(mut staging) = self.reload.staging.take() else { return };
        (self.reload.edition, self.reload.behind, self.reload.misfit) =
            (residency.edition(), false, false);
        self.reload.renewal.begin(self.guests.take_claims());
        let redrawn = match staging.draft.step {
            Step::Done(Some(new)) => {
                self.switch_map(*new, residency);
                true
            }
            _ => false,
        };

        let loaded = self.levels.iter().filter(|(_, level)| level.state.is_loaded());
        for id in loaded.map(|(id, _)| id).collect::<Vec<_>>() {
            if redrawn && self.levels[id].state.is_shown() {
                self.reload.renewal.linger(id);
            }
            self.switch_level(id, staging.levels.remove(&id).unwrap_or_default(), residency);
            self.invite_guests(id);
        }
        // An instance that is loading was measured by its old source.
        let unloaded = self.levels.iter().filter(|(_, level)| !level.state.is_loaded());
        for id in unloaded.map(|(id, _)| id).collect::<Vec<_>>() {
            self.levels[id].made_bytes = 0;
        }
        self.retry_failed();
        self.touch_all_and_requested();
        self.tick();
    }

    fn switch_level(&mut self, id: LevelId, staged: Staged, residency: &mut Residency) {
        let level = &mut self.levels[id];
        let (old, old_body) = level.claim.zip(level.body.clone()).expect("it is loaded");
        let is_ready = |claim| residency.status(claim) == Status::Ready;
        let (Some(new), Some(body)) =
            (staged.claim.filter(|&new| is_ready(new) && is_ready(old)), staged.body.clone())
        else {
            (level.cursor, level.made_bytes) = (old_body.data.len(), 0);
            self.reload.renewal.outdate(id);
            return staged.give_up(residency);
        };
        level.claim = Some(new);
        let spare_bytes = residency.extra_bytes(old).saturating_sub(staged.extra_bytes);
        residency.set_extra_bytes(old, spare_bytes);
        residency.set_extra_bytes(new, staged.extra_bytes);
        residency.set_leaving(old, false);
        if Arc::ptr_eq(&body, &old_body) {
            body.set_edition(self.reload.edition);
            return self.reload.renewal.spend(old);
        }
        (level.body, level.cursor) = (Some(body.clone()), 0);
        match level.state {
            LevelState::LoadedNotVisible => self.reload.renewal.spend(old),
            _ => self.reload.renewal.keep(id, old_body, old),
        }
        self.follow_source(id, &body);
    }

    fn switch_map(&mut self, new: Redrawn, residency: &Residency) {
        let Redrawn { mut cooked, edits, directory, rebased, .. } = new;
        let mut rebased = std::mem::take(&mut *lock(&rebased));
        let whole = rebased.catch_up(&self.play, &cooked, &directory);
        self.reload.misfit = !whole && cooked.hash != self.cooked.hash;
        self.hosting.start_over(rebased.unplaced);
        let old_play = std::mem::replace(&mut self.play, rebased.play);

        self.edit_streamer(edits, &mut cooked);
        let old_cooked = std::mem::replace(&mut self.cooked, Arc::new(cooked));
        residency.io.loader().discard((old_play, old_cooked, directory));
        self.remeasure_instances();

        // A level may have a stand-in that nothing has had reason to look at.
        let stand_ins = self.levels.iter().filter_map(|(id, _)| self.stand_in_of(id));
        let stand_ins: Vec<_> = stand_ins.collect();
        self.levels.incoming.extend(stand_ins);
        self.wake_detail();
        self.bodies.on_ground_changed(None);
    }

    fn edit_streamer(&mut self, edits: Edits, cooked: &mut Cooked) {
        const CHECKED: &str = "the new map's own streamer has taken it";
        let range = cooked.map.settings().default_range();
        if range != self.settings().default_range() {
            self.rules_mut().set_default_range(range).expect(CHECKED);
        }
        for (layer, state) in edits.layers {
            if !self.reload.set_layers.contains(&layer) {
                self.rules_mut().set_layer(layer, state);
            }
        }
        for (id, bounds, rule) in edits.levels {
            self.rules_mut().set_level(id, bounds, rule).expect(CHECKED);
        }
        for id in edits.gone_levels {
            self.rules_mut().remove_level(id);
            self.requests.forget(id);
            if self.current_level == id {
                self.current_level = Self::PERSISTENT;
            }
        }

        // Game code may have removed a volume, or a level that it serves.
        edits.gone_volumes.into_iter().for_each(|id| _ = self.rules_mut().remove_volume(id));
        let mut volumes = Vec::with_capacity(edits.volumes.len());
        for (name, id, volume) in edits.volumes {
            let levels = volume.levels().iter().copied();
            let levels =
                levels.filter(|&id| self.streamer.target(id) != Target::UnloadedAndRemoved);
            let mut volume = levels.fold(volume.without_levels(), Volume::with_level);
            let old = id.and_then(|id| self.streamer.volume(id));
            if let Some(old) =
                old.filter(|_| id.is_some_and(|id| self.reload.set_volumes.contains(&id)))
            {
                volume = volume.with_enabled(old.is_enabled());
            }
            let id = match id {
                Some(id) if old.is_none_or(|old| *old == volume) => id,
                Some(id) => self.rules_mut().set_volume(id, volume).map(|()| id).expect(CHECKED),
                None => self.rules_mut().add_volume(volume).expect(CHECKED),
            };
            volumes.push((name, id));
        }
        cooked.map.set_volumes(volumes);
    }

    fn remeasure_instances(&mut self) {
        let measured = self.added.iter().filter_map(|(id, level)| {
            let bounds = self.check_added(level).ok()?;
            (bounds != self.streamer.bounds(id)).then(|| (id, bounds, level.rule.clone()))
        });
        for (id, bounds, rule) in measured.collect::<Vec<_>>() {
            self.rules_mut().set_level(id, bounds, rule).expect("it has been checked");
        }
    }
}
