//! What game code and the engine do to actors. An edit may be refused, as when its actor has gone.

use farfield_world::{ActorDef, ActorId, LevelState, Runtime, Transform};

use super::Player;
use crate::coverage::Count;
use crate::error::{Checked, ensure};
use crate::rig::{Dice, Rig};

const MOST_KNOWN: usize = 48;

impl Player {
    /// One that was spawned lately, or one that it has edited before and may be far away by now.
    fn some_actor(&mut self, rig: &mut Rig, runtime: &Runtime) -> Checked<Option<ActorId>> {
        let recent = &rig.judge.stage(runtime, self.world)?.recent;
        if recent.is_empty() || rig.rng.one_in(3) {
            return Ok(rig.rng.choice(&self.known).copied());
        }
        let actor = rig.rng.pick(recent);
        if self.known.len() == MOST_KNOWN {
            self.known.swap_remove(rig.rng.usize(..MOST_KNOWN));
        }
        self.known.push(actor);
        Ok(Some(actor))
    }

    pub(super) fn edit_an_actor(&mut self, rig: &mut Rig, runtime: &mut Runtime) -> Checked {
        let (Some(actor), other) = (self.some_actor(rig, runtime)?, self.some_actor(rig, runtime)?)
        else {
            return Ok(());
        };
        rig.judge.coverage.note(Count::Edit);
        let choice = rig.rng.u8(..14);
        rig.log(format_args!("edit {choice} of {actor}, with {other:?}"));
        let (rng, catalog) = (&mut rig.rng, &rig.catalog);
        let stage = rig.judge.stage(runtime, self.world)?;
        let world = runtime.world_mut(self.world)?;
        let transform = Transform::from_translation(self.somewhere(rng).0);
        let def = ActorDef::new(ActorId::from_bits(rng.u64(1..)), "made")
            .transform(transform)
            .mobile(rng.bool())
            .physics(rng.bool());
        let handle = world.resolve(actor);
        if choice < 9 {
            stage.excuse(actor);
        }
        match (choice, handle) {
            (0, _) => {
                // A restore that is under way undoes it.
                if world.destroy(actor).is_ok() && !self.is_restoring() {
                    stage.on_destroyed(actor);
                }
            }
            (1, Some(handle)) => {
                if world.report().destroyed(handle).is_ok() {
                    rig.judge.on_removed(self.world, handle);
                }
            }
            (2 | 3, _) => _ = world.reparent(actor, other.filter(|_| rng.bool()).map(Into::into)),
            (4 | 5, Some(handle)) => _ = world.report().transforms([(handle, transform)]),
            (0..9, _) => _ = world.set_transform(actor, transform),
            (9, _) => _ = world.spawn(def.parent(actor)),
            (10, _) => {
                let asset = rng.choice(&catalog.assets).map(|entry| entry.name());
                _ = world.spawn(asset.into_iter().fold(def, ActorDef::asset));
            }
            (11, _) => _ = rng.choice(&catalog.templates).map(|name| world.spawn_from(name, def)),
            (12, _) => _ = world.set_state(actor, &rng.u64(..).to_le_bytes()),
            _ => _ = world.set_property(actor, "mark", rng.i64(..)),
        }
        Ok(())
    }

    /// At rest, with room for all, no actor that it has edited waits in a visible level.
    pub(super) fn check_edits(&self, runtime: &Runtime) -> Checked {
        let world = runtime.world(self.world)?;
        let fits = runtime.stats().memory.shortfall_bytes == 0;
        let actors = self.known.iter().filter_map(|&id| world.actor(id));
        for actor in actors.filter(|actor| fits && !actor.is_spawned()) {
            let level = world.level(actor.level_name()).map(|level| world.level_state(level));
            let has_parent = actor.parent_id().is_none_or(|parent| world.resolve(parent).is_some());
            ensure!(
                level != Ok(LevelState::LoadedVisible) || !has_parent,
                "{actor:?} waits in a visible level"
            );
        }
        Ok(())
    }
}
