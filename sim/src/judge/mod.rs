//! Holds a runtime to its promises, change by change and frame by frame. It knows the archive, the
//! stream and what play tells it.

mod ledger;
mod pace;
mod stage;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use farfield_loader::Kind;
use farfield_world::check::Checker;
use farfield_world::{ActorHandle, Change, Notice, Runtime, Upload, WorldId};
use rustc_hash::FxHasher;
use xxhash_rust::xxh3::xxh3_128;

pub(crate) use self::ledger::Ledger;
pub(crate) use self::pace::Pace;
pub(crate) use self::stage::Stage;
use crate::catalog::Catalog;
use crate::coverage::{Count, Coverage};
use crate::error::{Checked, Violation, ensure};
use crate::report::Times;

/// What a preparer makes of an asset: the hash of the bytes that it was given.
pub(crate) struct Prepared(pub u128);

pub(crate) struct Judge {
    pub checker: Checker,
    pub ledger: Ledger,
    pub pace: Pace,
    pub coverage: Coverage,
    /// How long levels took to load, if that is being measured.
    pub latency: Option<Times>,
    /// Changes seen.
    pub told: u64,
    catalog: Arc<Catalog>,
    kinds: Option<Vec<Kind>>,
    stages: BTreeMap<WorldId, Stage>,
    digest: FxHasher,
}

impl Judge {
    /// `kinds` are those that the runtime loads, if not all.
    pub fn new(catalog: Arc<Catalog>, kinds: Option<Vec<Kind>>) -> Self {
        let loads = |name: &&str| {
            let kind = catalog.asset(name).map(|entry| entry.kind());
            kind.is_some_and(|kind| kinds.as_ref().is_none_or(|kinds| kinds.contains(&kind)))
        };
        let mut checker = Checker::new();
        for entry in &catalog.assets {
            let dependencies = entry.dependencies().filter(loads);
            dependencies.for_each(|dependency| checker.expect_dependency(entry.name(), dependency));
        }
        Self {
            checker,
            ledger: Ledger::default(),
            pace: Pace::default(),
            coverage: Coverage::default(),
            latency: None,
            told: 0,
            catalog,
            kinds,
            stages: BTreeMap::new(),
            digest: FxHasher::default(),
        }
    }

    pub fn digest(&self) -> u64 {
        self.digest.finish()
    }

    pub fn loads(&self, kind: Kind) -> bool {
        self.kinds.as_ref().is_none_or(|kinds| kinds.contains(&kind))
    }

    /// What is known of one world, and the place to say what play does to it.
    pub fn stage(&mut self, runtime: &Runtime, world: WorldId) -> Checked<&mut Stage> {
        if !self.stages.contains_key(&world) {
            let name = runtime.world(world)?.map_name();
            let facts = self.catalog.map(name);
            let facts =
                facts.ok_or_else(|| Violation(format!("the archive has no map {name:?}")))?;
            self.stages.insert(world, Stage::new(world, facts.clone()));
        }
        Ok(self.stages.get_mut(&world).expect("it has just been made"))
    }

    fn note_viewers(&mut self, runtime: &Runtime) -> Checked {
        for world in runtime.worlds() {
            self.stage(runtime, world.id())?.note_viewers(world);
        }
        Ok(())
    }

    /// The engine has removed an actor itself, with all below it.
    pub fn on_removed(&mut self, world: WorldId, actor: ActorHandle) {
        self.checker.on_removed(world, actor);
    }

    /// A frame has been opened, and none of its changes taken.
    pub fn on_opened(&mut self, runtime: &Runtime) {
        let gone = self.stages.extract_if(.., |&world, _| runtime.world(world).is_err());
        gone.for_each(|(world, _)| self.checker.forget_world(world));
        let trusted = !self.pace.was_cut_short();
        for world in runtime.worlds() {
            self.stages.entry(world.id()).and_modify(|stage| stage.on_opened(world, trusted));
        }
    }

    /// Judges the next change, which the engine asked for at the time `asked`.
    pub fn observe(&mut self, change: &mut Change, asked: Duration, runtime: &Runtime) -> Checked {
        self.told += 1;
        self.note_viewers(runtime)?;
        self.checker.observe(change)?;
        self.pace.observe(change, asked)?;
        (std::mem::discriminant(change), asked).hash(&mut self.digest);
        let (batch, count) = match &*change {
            Change::Spawn(batch) => (batch, Count::Spawn),
            Change::Despawn(batch) => (batch, Count::Despawn),
            Change::Update(batch) | Change::Reparent(batch) => (batch, Count::Update),
            Change::Transfer(batch) => (batch, Count::Transfer),
            Change::Activate(batch) | Change::Deactivate(batch) => (batch, Count::Activation),
            _ => return self.observe_other(change, asked, runtime),
        };
        self.coverage.add(count, batch.len());
        batch.iter().for_each(|actor| (actor.id(), actor.handle()).hash(&mut self.digest));
        if count == Count::Spawn {
            self.stage(runtime, batch.world())?;
            let stage = self.stages.get_mut(&batch.world()).expect("it has just been made");
            stage.on_spawned(batch, runtime.world(batch.world())?, &self.checker)?;
        }
        Ok(())
    }

    fn observe_other(&mut self, change: &mut Change, now: Duration, runtime: &Runtime) -> Checked {
        match change {
            Change::Upload(upload) => {
                upload.asset().name().hash(&mut self.digest);
                self.coverage.note(Count::Upload);
                self.ledger.on_upload(upload.asset().handle(), upload.decoded_bytes());
                self.check_content(upload)?;
            }
            Change::Release(asset) => {
                asset.name().hash(&mut self.digest);
                self.coverage.note(Count::Release);
                self.ledger.on_release(asset.handle());
            }
            Change::Level(level) => {
                (level.level(), level.state()).hash(&mut self.digest);
                self.stage(runtime, level.world())?;
                let stage = self.stages.get_mut(&level.world()).expect("it has just been made");
                let world = runtime.world(level.world())?;
                if self.ledger.was_ever_tight {
                    stage.on_upset();
                }
                stage.check_level(level, world, &self.checker)?;
                let waited = stage.note_level(level, world, now, &mut self.coverage);
                self.latency.iter_mut().zip(waited).for_each(|(times, time)| times.record(time));
            }
            Change::Notice(_, Notice::DoesNotFit { .. }) => self.coverage.note(Count::Refusal),
            _ => {}
        }
        Ok(())
    }

    /// However reads were spoilt, the engine gets the archive's own bytes or nothing.
    fn check_content(&self, upload: &mut Upload) -> Checked {
        let prepared = upload.take_prepared::<Prepared>().map(|prepared| prepared.0);
        let hash = upload.bytes().map(|bytes| xxh3_128(bytes)).or(prepared);
        let (name, kind) = (upload.asset().name(), upload.asset().kind());
        ensure!(self.loads(kind), "{name:?} is uploaded, though its kind is not asked for");
        let expected = self.catalog.asset(name).map(|entry| entry.hash());
        ensure!(hash == expected, "{name:?} is uploaded with bytes that are not the archive's");
        Ok(())
    }

    /// Judges how things stand between two frames.
    pub fn check_frame(&mut self, runtime: &Runtime) -> Checked {
        self.note_viewers(runtime)?;
        for world in runtime.worlds() {
            let (theirs, ours) = (world.actor_count(), self.checker.actor_count(world.id()));
            ensure!(theirs == ours, "the world counts {theirs} actors, and the engine has {ours}");
        }
        self.ledger.check_frame(runtime, &self.coverage)
    }

    /// Judges the end: nothing is left with the engine, in the runtime or in the loader.
    pub fn check_closed(&self, runtime: &Runtime) -> Checked {
        self.checker.check_closed()?;
        self.ledger.check_closed(runtime)
    }
}
