//! Judges a change stream by its promises, as an engine sees it. It trusts nothing of the runtime
//! but the stream itself, so one checker serves tests, stress runs and an engine's own adapter.

use std::collections::{BTreeMap, BTreeSet};

use farfield_streaming::LevelId;

use crate::{
    Actor, ActorHandle, ActorId, Asset, AssetHandle, Change, LevelChange, LevelState, Upload,
    WorldId,
};

/// A broken promise.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Violation(String);

macro_rules! promise {
    ($holds:expr, $($why:tt)*) => {
        if !$holds {
            return Err(Violation(format!($($why)*)));
        }
    };
}

struct Uploaded {
    name: String,
    dependencies: Vec<AssetHandle>,
    dependents: usize,
    users: usize,
    deferred: bool,
}

struct Spawned {
    id: ActorId,
    level: LevelId,
    parent: Option<ActorHandle>,
    children: BTreeSet<ActorHandle>,
    assets: Vec<AssetHandle>,
    active: bool,
}

#[derive(Default)]
struct Stage {
    actors: BTreeMap<ActorHandle, Spawned>,
    ids: BTreeSet<ActorId>,
    /// Actors that were despawned as replaced, until the next spawn.
    replaced: BTreeSet<ActorId>,
    states: BTreeMap<LevelId, LevelState>,
    population: BTreeMap<LevelId, usize>,
}

/// Shown every [`Change`] in order, it finds the first that breaks promise 1, 2, 3 or 6, or that
/// takes a level through a step that its states do not have. Urgency and time it cannot see.
#[derive(Default)]
pub struct Checker {
    assets: BTreeMap<AssetHandle, Uploaded>,
    versions: BTreeSet<(String, u64)>,
    worlds: BTreeMap<WorldId, Stage>,
    dependencies: BTreeMap<String, Vec<String>>,
    rosters: BTreeMap<String, Vec<ActorId>>,
    excused: BTreeSet<ActorId>,
}

impl Checker {
    /// A checker that has seen nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says that one asset must be uploaded before another, and released after it.
    pub fn expect_dependency(&mut self, asset: &str, dependency: &str) {
        self.dependencies.entry(asset.into()).or_default().push(dependency.into());
    }

    /// Says which actors must be spawned before a level of this name is visible.
    pub fn expect_actors(&mut self, level: &str, actors: impl IntoIterator<Item = ActorId>) {
        self.rosters.entry(level.into()).or_default().extend(actors);
    }

    /// Forgets the dependencies and actors that it has been told to expect, as before a reload.
    pub fn forget_expectations(&mut self) {
        self.dependencies.clear();
        self.rosters.clear();
    }

    /// Takes an actor off every level's list, as play has destroyed or moved it.
    pub fn excuse(&mut self, actor: ActorId) {
        self.excused.insert(actor);
    }

    /// Says whether an upload is deferred and not yet acknowledged.
    pub fn set_deferred(&mut self, upload: AssetHandle, deferred: bool) {
        self.assets.entry(upload).and_modify(|asset| asset.deferred = deferred);
    }

    /// Says that the engine removed an actor itself, with all below it.
    pub fn on_removed(&mut self, world: WorldId, actor: ActorHandle) {
        let mut line = vec![actor];
        while let Some(&handle) = line.last() {
            let Some(spawned) = self.worlds.entry(world).or_default().actors.get(&handle) else {
                return;
            };
            match spawned.children.first() {
                Some(&child) => line.push(child),
                None => self.forget(world, line.pop().expect("it has a last")),
            }
        }
    }

    /// Says that the engine gave an actor a new parent itself.
    pub fn on_reparented(
        &mut self,
        world: WorldId,
        actor: ActorHandle,
        parent: Option<ActorHandle>,
    ) {
        let actors = &mut self.worlds.entry(world).or_default().actors;
        let Some(old) =
            actors.get_mut(&actor).map(|spawned| std::mem::replace(&mut spawned.parent, parent))
        else {
            return;
        };
        old.and_then(|old| actors.get_mut(&old)).map(|old| old.children.remove(&actor));
        parent.and_then(|new| actors.get_mut(&new)).map(|new| new.children.insert(actor));
    }

    /// Whether the engine should have this actor now.
    pub fn is_spawned(&self, world: WorldId, actor: ActorHandle) -> bool {
        self.worlds.get(&world).is_some_and(|stage| stage.actors.contains_key(&actor))
    }

    /// The level in which the engine should have this actor now, if it should have it.
    pub fn level_of(&self, world: WorldId, actor: ActorHandle) -> Option<LevelId> {
        Some(self.worlds.get(&world)?.actors.get(&actor)?.level)
    }

    /// Whether the engine should have an actor of this id now.
    pub fn has_actor(&self, world: WorldId, actor: ActorId) -> bool {
        self.worlds.get(&world).is_some_and(|stage| stage.ids.contains(&actor))
    }

    /// How many of a world's actors the engine should have now.
    pub fn actor_count(&self, world: WorldId) -> usize {
        self.worlds.get(&world).map_or(0, |stage| stage.actors.len())
    }

    /// Frees what is kept for a world that has been removed, unless it has left something behind
    /// for [`check_closed`](Self::check_closed) to find.
    pub fn forget_world(&mut self, world: WorldId) {
        self.worlds.retain(|&id, stage| {
            id != world || !stage.actors.is_empty() || !stage.states.is_empty()
        });
    }

    /// Judges the next change.
    pub fn observe(&mut self, change: &Change) -> Result<(), Violation> {
        let (batch, each): (_, fn(&mut Self, WorldId, &Actor) -> _) = match change {
            Change::Upload(upload) => return self.upload(upload),
            Change::Release(asset) => return self.release(asset),
            Change::Level(change) => return self.level(change),
            Change::Interest(_) | Change::OriginShift(_) | Change::Notice(..) => return Ok(()),
            Change::Spawn(batch) => (batch, Self::spawn),
            Change::Despawn(batch) => (batch, Self::despawn),
            Change::Reparent(batch) => (batch, Self::reparent),
            Change::Transfer(batch) => (batch, Self::transfer),
            Change::Update(batch) => {
                (batch, |checker, world, actor| checker.spawned(world, actor).map(drop))
            }
            Change::Activate(batch) => {
                (batch, |checker, world, actor| checker.switch(world, actor, true))
            }
            Change::Deactivate(batch) => {
                (batch, |checker, world, actor| checker.switch(world, actor, false))
            }
        };
        promise!(!batch.is_empty(), "a batch is empty");
        batch.iter().try_for_each(|actor| each(self, batch.world(), actor))
    }

    /// Judges the end of a frame that was taken to its last change: every actor that it despawned as
    /// [replaced](Actor::is_replaced) must be back. Game code that destroys one between the two
    /// must [excuse](Self::excuse) it.
    pub fn check_frame(&mut self) -> Result<(), Violation> {
        for stage in self.worlds.values_mut() {
            let missing = std::mem::take(&mut stage.replaced);
            let missing = missing.difference(&self.excused).next();
            promise!(missing.is_none(), "{missing:?} is replaced, and the frame ends without it");
        }
        Ok(())
    }

    /// Judges the end, after closing: the engine must have nothing left.
    pub fn check_closed(&self) -> Result<(), Violation> {
        let actors: usize = self.worlds.values().map(|stage| stage.actors.len()).sum();
        promise!(actors == 0, "{actors} actors were never despawned");
        let names: Vec<_> = self.versions.iter().map(|(name, _)| name).collect();
        promise!(names.is_empty(), "these assets were never released: {names:?}");
        let mut states = self.worlds.values().flat_map(|stage| &stage.states);
        let left = states.find(|(_, state)| **state > LevelState::Unloaded);
        promise!(left.is_none(), "a level was never unloaded: {left:?}");
        Ok(())
    }

    fn upload(&mut self, upload: &Upload) -> Result<(), Violation> {
        let (asset, name) = (upload.asset(), upload.asset().name());
        let is_new = self.versions.insert((name.into(), asset.version()));
        promise!(is_new, "{name:?} is uploaded twice in a row");
        let mut expected = self.dependencies.get(name).into_iter().flatten();
        let missing = expected.find(|other| upload.dependency(other).is_none());
        promise!(missing.is_none(), "{name:?} is uploaded before {missing:?}, which it depends on");
        for other in upload.dependencies() {
            let uploaded = self.assets.get_mut(&other.handle());
            let other = other.name();
            promise!(
                uploaded.is_some(),
                "{name:?} is uploaded before {other:?}, which it depends on"
            );
            uploaded.into_iter().for_each(|uploaded| uploaded.dependents += 1);
        }
        let dependencies = upload.dependencies().iter().map(Asset::handle).collect();
        let uploaded =
            Uploaded { name: name.into(), dependencies, dependents: 0, users: 0, deferred: false };
        promise!(
            self.assets.insert(asset.handle(), uploaded).is_none(),
            "{name:?} has another asset's handle"
        );
        Ok(())
    }

    fn release(&mut self, asset: &Asset) -> Result<(), Violation> {
        let (name, handle) = (asset.name(), asset.handle());
        let uploaded = self.assets.remove(&handle).filter(|uploaded| uploaded.name == name);
        let uploaded = uploaded
            .ok_or_else(|| Violation(format!("{name:?} is released, and is not uploaded")))?;
        promise!(uploaded.users == 0, "{name:?} is released while actors use it");
        promise!(
            uploaded.dependents == 0,
            "{name:?} is released before {:?}, which depends on it",
            self.assets.values().find(|it| it.dependencies.contains(&handle)).map(|it| &it.name)
        );
        for other in uploaded.dependencies {
            self.assets.entry(other).and_modify(|other| other.dependents -= 1);
        }
        self.versions.remove(&(name.into(), asset.version()));
        Ok(())
    }

    fn spawn(&mut self, world: WorldId, actor: &Actor) -> Result<(), Violation> {
        for asset in actor.assets() {
            let uploaded =
                self.assets.get_mut(&asset.handle()).filter(|uploaded| !uploaded.deferred);
            promise!(uploaded.is_some(), "{actor:?} spawns before {:?} is uploaded", asset.name());
            uploaded.into_iter().for_each(|uploaded| uploaded.users += 1);
        }
        let stage = self.worlds.entry(world).or_default();
        promise!(stage.ids.insert(actor.id()), "{actor:?} spawns twice in a row");
        stage.replaced.remove(&actor.id());
        let state = stage.states.get(&actor.level());
        promise!(
            state.is_some_and(|state| state.is_shown()),
            "{actor:?} spawns into a level that is {state:?}"
        );
        if let Some(parent) = actor.parent() {
            let parent =
                stage.actors.get_mut(&parent).filter(|parent| parent.level == actor.level());
            promise!(parent.is_some(), "{actor:?} spawns without its parent in its level");
            parent.map(|parent| parent.children.insert(actor.handle()));
        }
        *stage.population.entry(actor.level()).or_default() += 1;
        let spawned = Spawned {
            id: actor.id(),
            level: actor.level(),
            parent: actor.parent(),
            children: BTreeSet::new(),
            assets: actor.assets().map(Asset::handle).collect(),
            active: false,
        };
        promise!(
            stage.actors.insert(actor.handle(), spawned).is_none(),
            "{actor:?} has another actor's handle"
        );
        Ok(())
    }

    fn spawned(&mut self, world: WorldId, actor: &Actor) -> Result<&mut Spawned, Violation> {
        let spawned = self.worlds.entry(world).or_default().actors.get_mut(&actor.handle());
        let spawned = spawned.filter(|spawned| spawned.id == actor.id());
        spawned.ok_or_else(|| Violation(format!("{actor:?} is in a batch, and is not spawned")))
    }

    fn despawn(&mut self, world: WorldId, actor: &Actor) -> Result<(), Violation> {
        promise!(
            self.spawned(world, actor)?.children.is_empty(),
            "{actor:?} despawns before its children"
        );
        self.forget(world, actor.handle());
        let replaced = &mut self.worlds.entry(world).or_default().replaced;
        replaced.extend(actor.is_replaced().then(|| actor.id()));
        Ok(())
    }

    fn forget(&mut self, world: WorldId, handle: ActorHandle) {
        self.on_reparented(world, handle, None);
        let stage = self.worlds.entry(world).or_default();
        let spawned = stage.actors.remove(&handle).expect("it was found");
        stage.ids.remove(&spawned.id);
        stage.population.entry(spawned.level).and_modify(|count| *count -= 1);
        for asset in spawned.assets {
            self.assets.entry(asset).and_modify(|asset| asset.users -= 1);
        }
    }

    fn reparent(&mut self, world: WorldId, actor: &Actor) -> Result<(), Violation> {
        self.spawned(world, actor)?;
        let actors = &self.worlds[&world].actors;
        promise!(
            actor.parent().is_none_or(|parent| actors.contains_key(&parent)),
            "{actor:?} gets a parent that is not spawned"
        );
        let mut above = std::iter::successors(actor.parent(), |parent| actors[parent].parent);
        promise!(above.all(|above| above != actor.handle()), "{actor:?} is put below itself");
        self.on_reparented(world, actor.handle(), actor.parent());
        Ok(())
    }

    fn transfer(&mut self, world: WorldId, actor: &Actor) -> Result<(), Violation> {
        let left = std::mem::replace(&mut self.spawned(world, actor)?.level, actor.level());
        let stage = self.worlds.entry(world).or_default();
        let state = stage.states.get(&actor.level());
        promise!(
            state > Some(&LevelState::LoadedNotVisible),
            "{actor:?} moves to a level that is {state:?}"
        );
        stage.population.entry(left).and_modify(|count| *count -= 1);
        *stage.population.entry(actor.level()).or_default() += 1;
        Ok(())
    }

    fn switch(&mut self, world: WorldId, actor: &Actor, active: bool) -> Result<(), Violation> {
        let was = std::mem::replace(&mut self.spawned(world, actor)?.active, active);
        promise!(
            was != active && actor.has_physics(),
            "{actor:?} is switched to active = {active} for nothing"
        );
        Ok(())
    }

    fn level(&mut self, change: &LevelChange) -> Result<(), Violation> {
        use LevelState::*;

        let (name, to) = (change.name(), change.state());
        let stage = self.worlds.entry(change.world()).or_default();
        let from = stage.states.insert(change.level(), to).unwrap_or(Unloaded);
        let allowed = matches!(
            (from, to),
            (Unloaded, Loading | Removed)
                | (Loading, Unloaded | FailedToLoad | LoadedNotVisible)
                | (FailedToLoad, Unloaded)
                | (LoadedNotVisible, Unloaded | MakingVisible)
                | (MakingVisible, LoadedVisible | MakingInvisible)
                | (LoadedVisible, MakingInvisible)
                | (MakingInvisible, MakingVisible | LoadedNotVisible)
        );
        promise!(allowed, "level {name:?} goes from {from} to {to}");
        promise!(
            change.error().is_some() == (to == FailedToLoad),
            "level {name:?} is {to}, with the error {:?}",
            change.error()
        );
        let population = stage.population.get(&change.level()).copied().unwrap_or(0);
        promise!(
            to > LoadedNotVisible || population == 0,
            "level {name:?} is {to} with {population} actors spawned"
        );
        if to == LoadedVisible {
            let mut roster = self.rosters.get(name).into_iter().flatten();
            let missing = roster.find(|id| !stage.ids.contains(id) && !self.excused.contains(id));
            promise!(missing.is_none(), "level {name:?} is visible without {missing:?}");
        } else if to <= Unloaded {
            stage.states.remove(&change.level());
            stage.population.remove(&change.level());
        }
        Ok(())
    }
}

impl std::fmt::Debug for Checker {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Checker").field("assets", &self.assets.len()).finish_non_exhaustive()
    }
}
