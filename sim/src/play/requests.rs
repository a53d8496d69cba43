//! What game code asks of levels, layers, volumes, holds, the cap and saves. A call may be refused,
//! as when its level has gone; what matters is that the stream holds.

use farfield_streaming::{Aabb, LayerState, LevelId, Target, Volume};
use farfield_world::build::LevelDef;
use farfield_world::{ActorDef, ActorId, AddedLevel, LevelRequest, Runtime, Save, Transform};
use farfield_world::{Generating, Readiness, UnloadRequest, WhenBehind, WorldState};

use super::Player;
use crate::coverage::Count;
use crate::error::{Checked, ensure};
use crate::generate::shape;
use crate::rig::{Dice, Rig};

/// The most that it keeps of requests, holds, volumes, added levels and saves, each.
const MOST: usize = 4;
const GENERATOR: &str = "farfield-sim";

impl Player {
    pub(super) fn set_up_requests(&self, rig: &mut Rig, world: &mut WorldState) {
        let asset = rig.rng.choice(&rig.catalog.assets).map(|entry| entry.name().to_owned());
        world.set_generator(GENERATOR, move |asked: &Generating| {
            let (level, bounds) = (asked.name(), asked.bounds());
            let floor = ActorDef::new(ActorId::from_key(level), level)
                .transform(Transform::from_translation(bounds.center()));
            Ok(LevelDef::new(level).actor(asset.iter().fold(floor, ActorDef::asset)))
        });
        let policies = [WhenBehind::CarryOn, WhenBehind::Report, WhenBehind::Block];
        world.set_when_behind(rig.rng.pick(&policies));
    }

    pub(super) fn request_something(&mut self, rig: &mut Rig, runtime: &mut Runtime) -> Checked {
        rig.judge.coverage.note(Count::Request);
        let world = runtime.world_mut(self.world)?;
        match rig.rng.u8(..32) {
            0..8 => self.request_a_level(rig, world),
            8..11 => self.change_volumes(rig, world)?,
            11..16 => self.add_or_remove_a_level(rig, world),
            16 => world.set_origin(self.somewhere(&mut rig.rng).0)?,
            17 => world.retry_failed(),
            18 => runtime.collect_garbage(),
            19..22 => self.change_holds(rig, runtime)?,
            22..26 if !self.spares_the_cap => {
                let memory = runtime.stats().memory;
                let wanted = memory.live_bytes + memory.shortfall_bytes;
                let changed = rig.set_cap_near(runtime, wanted);
                rig.judge.coverage.add(Count::CapChange, changed.into());
            }
            26 | 27 => self.save(world)?,
            // These hide levels outright, after which swaps cannot be judged; so they are rarer
            // where swaps can be.
            _ if self.spares_the_cap && !rig.rng.one_in(8) => {}
            _ => self.upset(rig, runtime)?,
        }
        Ok(())
    }

    fn some_level(&self, rig: &mut Rig) -> LevelId {
        LevelId::from_index(rig.rng.u32(..self.facts.levels.len() as u32))
    }

    fn request_a_level(&mut self, rig: &mut Rig, world: &mut WorldState) {
        let withdraws = rig.rng.usize(..MOST) < self.requests.len();
        let level = if withdraws { rig.rng.pick(&self.requests).0 } else { self.some_level(rig) };
        let (name, blocks) = (&self.facts.levels[level.index() as usize].name, rig.rng.one_in(4));
        let (target, request) = rig.rng.pick(&[
            (Target::LoadedVisible, LevelRequest::visible()),
            (Target::LoadedNotVisible, LevelRequest::hidden()),
        ]);
        let promise = match withdraws {
            true => world.unload_level_with(name, UnloadRequest::default().blocking(blocks)),
            false => world.load_level(name, request.blocking(blocks)),
        };
        rig.log(format_args!("request {name}: {:?}", (!withdraws).then_some(target)));
        self.requests.retain(|(other, _)| *other != level);
        self.requests.extend((!withdraws && promise.is_ok()).then_some((level, target)));
        self.promises.retain(|(_, promise)| promise.result().is_none());
        self.promises.extend(promise.map(|promise| (level, promise)));
    }

    fn change_volumes(&mut self, rig: &mut Rig, world: &mut WorldState) -> Checked {
        if let Some(name) = rig.rng.choice(&self.facts.volumes).filter(|_| rig.rng.bool()) {
            return Ok(world.set_volume_enabled(world.volume(name)?, rig.rng.bool())?);
        }
        if rig.rng.usize(..MOST) < self.volumes.len() {
            return Ok(world.remove_volume(self.volumes.remove(0))?);
        }
        let volume = Volume::new(shape(self.somewhere(&mut rig.rng).0, &mut rig.rng));
        self.volumes.extend(world.add_volume(volume.with_level(self.some_level(rig))));
        Ok(())
    }

    fn add_or_remove_a_level(&mut self, rig: &mut Rig, world: &mut WorldState) {
        let name = format!("{GENERATOR}-{}", rig.rng.usize(..MOST));
        if let Ok(level) = world.level(&name) {
            rig.log(format_args!("remove {name}"));
            _ = world.remove_level(level);
            if rig.rng.bool() {
                return;
            }
        }
        let (position, _) = self.somewhere(&mut rig.rng);
        let level = match rig.rng.choice(&rig.catalog.templates) {
            Some(template) if rig.rng.bool() => {
                AddedLevel::instance(&name, template, Transform::from_translation(position))
            }
            _ if rig.rng.bool() => AddedLevel::generated(&name, GENERATOR, Aabb::point(position)),
            _ => {
                let source = &self.facts.levels[self.some_level(rig).index() as usize].name;
                AddedLevel::instance(&name, source, Transform::from_translation([7.0, 0.0, 7.0]))
            }
        };
        rig.log(format_args!("add {level:?}"));
        _ = world.add_level(level);
    }

    fn change_holds(&mut self, rig: &mut Rig, runtime: &mut Runtime) -> Checked {
        if rig.rng.usize(..MOST) < self.holds.len() {
            let (hold, name) = self.holds.remove(0);
            rig.log(format_args!("end the hold on {name}"));
            ensure!(runtime.release_hold(hold), "the hold on {name:?} has ended by itself");
        } else if let Some(entry) = rig.rng.choice(&rig.catalog.assets) {
            rig.log(format_args!("hold {}", entry.name()));
            self.holds.push((runtime.hold(entry.name()), entry.name().into()));
        }
        Ok(())
    }

    fn save(&mut self, world: &WorldState) -> Checked {
        let mut bytes = Vec::new();
        world.save().write_to(&mut bytes)?;
        self.saves.truncate(MOST - 1);
        self.saves.push(Save::read_from(&bytes[..])?);
        Ok(())
    }

    fn upset(&mut self, rig: &mut Rig, runtime: &mut Runtime) -> Checked {
        let removed = rig.rng.one_in(12).then(|| self.some_level(rig));
        let stage = rig.judge.stage(runtime, self.world)?;
        let world = runtime.world_mut(self.world)?;
        stage.on_upset();
        if let Some(level) = removed {
            rig.log(format_args!("remove {:?}", world.level_name(level)));
            _ = world.remove_level(level);
            self.requests.retain(|(other, _)| *other != level);
        } else if let Some(save) = self.saves.pop_if(|_| rig.rng.bool()) {
            stage.on_restore();
            rig.judge.coverage.note(Count::Restore);
            rig.log(format_args!("restore a save"));
            self.restore = Some(world.restore(&save)?);
        } else if let Some(layer) = rig.rng.choice(&self.facts.layers) {
            let states = [LayerState::Unloaded, LayerState::Loaded, LayerState::Active];
            let state = rig.rng.pick(&states);
            rig.log(format_args!("layer {layer} is {state:?}"));
            world.set_layer(layer, state)?;
        }
        Ok(())
    }

    /// At rest, every promise has ended and every request is in force.
    pub(super) fn check_requests(&self, rig: &Rig, runtime: &Runtime) -> Checked {
        let world = runtime.world(self.world)?;
        ensure!(!self.is_restoring(), "a restore never ends");
        for (level, promise) in &self.promises {
            let name = world.level_name(*level).unwrap_or_default();
            ensure!(promise.result().is_some(), "the request for level {name:?} never ends");
        }
        for &(level, target) in &self.requests {
            let kept = world.streamer().requested(level);
            let removed = world.streamer().target(level) == Target::UnloadedAndRemoved;
            ensure!(
                kept == Some(target) || removed,
                "the request for {level:?} has become {kept:?}"
            );
        }
        for (hold, name) in &self.holds {
            let loads = rig.catalog.asset(name).is_some_and(|entry| rig.judge.loads(entry.kind()));
            let readiness = runtime.hold_readiness(*hold);
            let kept = match readiness {
                Readiness::Ready => runtime.asset(name).is_some() == loads,
                Readiness::Failed(_) => rig.machine.has_faults,
                _ => !readiness.is_pending() && runtime.stats().memory.shortfall_bytes > 0,
            };
            ensure!(kept, "the hold on {name:?} rests as {readiness:?}");
        }
        Ok(())
    }
}

impl Rig {
    /// Sets a cap from a third of `bytes` to a half more.
    fn set_cap_near(&mut self, runtime: &mut Runtime, bytes: u64) -> bool {
        let bytes = bytes.max(self.catalog.total_bytes.min(self.ceiling_bytes) / 50);
        let cap = bytes as f64 * self.rng.between(0.33, 1.5);
        self.set_cap(runtime, cap as u64)
    }
}
