//! Levels added at run time: instances of cooked ones, and those that a generator makes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use farfield_loader::BoxError;
use farfield_streaming::{Aabb, LevelId};

use super::WorldState;
use crate::build::LevelDef;
use crate::data::{ActorDef, ActorId, AddedContent, AddedLevel, Value};
use crate::error::{Error, ErrorKind};
use crate::format::{LevelData, LevelEncoder, names, template_package};
use crate::io::Route;
use crate::map::Cooked;
use crate::residency::Residency;

/// The level that a [`Generator`] is asked to fill.
#[derive(Clone, Copy, Debug)]
pub struct Generating<'a> {
    name: &'a str,
    bounds: Aabb,
}

impl<'a> Generating<'a> {
    /// A level to try a generator on, outside any world.
    pub fn new(name: &'a str, bounds: Aabb) -> Self {
        Self { name, bounds }
    }

    /// The name that it was [added](AddedLevel::generated) under.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The bounds that it was added with.
    pub fn bounds(&self) -> Aabb {
        self.bounds
    }
}

/// Makes levels' actors on the workers. A closure that takes a [`&Generating`](Generating) is one.
///
/// It is asked each time a level loads, and must give the same actors with the same ids, since
/// play's changes are kept by id. An error or a panic fails that level alone.
pub trait Generator: Send + Sync + 'static {
    /// The actors of one level, in world coordinates. The result's own rule is ignored.
    fn generate(&self, level: &Generating<'_>) -> Result<LevelDef, BoxError>;
}

impl<F: Fn(&Generating<'_>) -> Result<LevelDef, BoxError> + Send + Sync + 'static> Generator for F {
    fn generate(&self, level: &Generating<'_>) -> Result<LevelDef, BoxError> {
        self(level)
    }
}

/// A level's actors under new ids, with their parents and references to each other following.
pub(super) fn copy_actors(data: &LevelData, new_id: impl Fn(ActorId) -> ActorId) -> Vec<ActorDef> {
    let copy = |index| {
        let mut def = data.actor(index).to_def();
        (def.id, def.parent) = (new_id(def.id), def.parent.map(&new_id));
        let mut values: Vec<_> = def.properties.values_mut().collect();
        while let Some(value) = values.pop() {
            match value {
                Value::Actor(id) if data.find(*id).is_some() => *id = new_id(*id),
                Value::List(items) => values.extend(items),
                Value::Map(entries) => values.extend(entries.values_mut()),
                _ => {}
            }
        }
        def
    };
    (0..data.len()).map(copy).collect()
}

#[derive(Default)]
pub(super) struct Added {
    /// Also those that have been removed and are still leaving.
    levels: BTreeMap<LevelId, Arc<AddedLevel>>,
    /// Those that are in the world, by the last part of their names, without case.
    by_leaf: BTreeSet<(String, LevelId)>,
    generators: BTreeMap<String, Arc<dyn Generator>>,
}

fn leaf(name: &str) -> String {
    names::folded(name.rsplit('/').next().unwrap_or(name))
}

impl Added {
    pub(super) fn get(&self, id: LevelId) -> Option<&Arc<AddedLevel>> {
        self.levels.get(&id)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (LevelId, &Arc<AddedLevel>)> {
        self.by_leaf.iter().map(|(_, id)| (*id, &self.levels[id]))
    }

    /// Those whose names end in `name`, ignoring case.
    pub(super) fn matching(&self, name: &str) -> impl Iterator<Item = LevelId> + use<'_> {
        let (leaf, tail) = (leaf(name), format!("/{}", names::folded(name)));
        let same_leaf =
            (leaf.clone(), LevelId::from_index(0))..=(leaf, LevelId::from_index(u32::MAX));
        let ids = self.by_leaf.range(same_leaf).map(|(_, id)| *id);
        ids.filter(move |id| format!("/{}", names::folded(&self.levels[id].name)).ends_with(&tail))
    }

    pub(super) fn named(&self, name: &str) -> Option<LevelId> {
        self.matching(name).find(|id| &*self.levels[id].name == name)
    }

    pub(super) fn has_generator(&self, name: &str) -> bool {
        self.generators.contains_key(name)
    }
}

impl WorldState {
    /// Registers a generator, or replaces it for the levels that load from now on. A save names
    /// its levels' generators, so register them before restoring it.
    pub fn set_generator(&mut self, name: &str, generator: impl Generator) {
        self.added.generators.insert(name.into(), Arc::new(generator));
    }

    /// Adds a level, which then streams like any other. What play changed in an earlier level of
    /// this name applies to it.
    ///
    /// Fails if the name is in use, the source or generator is unknown, or a number is not finite.
    pub fn add_level(&mut self, level: AddedLevel) -> Result<LevelId, Error> {
        let bounds = self.check_added(&level)?;
        let folded = names::folded(&level.name);
        if self
            .levels_matching(&level.name)
            .iter()
            .any(|&id| self.level_name(id).is_some_and(|name| names::folded(name) == folded))
        {
            return Err(Error::new(
                ErrorKind::Duplicate,
                format_args!("there is a level {:?} already", level.name),
            ));
        }
        let id = self.rules_mut().add_level(bounds, level.rule.clone())?;
        self.added.by_leaf.insert((leaf(&level.name), id));
        self.added.levels.insert(id, Arc::new(level));
        self.bodies.on_ground_changed(bounds);
        self.hosting.on_level_changed();
        Ok(id)
    }

    /// The bounds that the level would have, or why it cannot be added.
    pub(super) fn check_added(&self, level: &AddedLevel) -> Result<Option<Aabb>, Error> {
        let refuse =
            |kind, why: &str| Error::new(kind, format_args!("level {:?}: {why}", level.name));
        if level.name.is_empty() || level.name.len() > 1024 {
            return Err(refuse(ErrorKind::Invalid, "a name has from 1 to 1,024 bytes"));
        }
        if level
            .rule
            .layers()
            .iter()
            .any(|layer| usize::from(layer.index()) >= self.map().layers().len())
        {
            return Err(refuse(
                ErrorKind::NotFound,
                "its rule has a data layer that the map lacks",
            ));
        }
        let bounds = match &level.content {
            AddedContent::Generated { generator, .. } if !self.added.has_generator(generator) => {
                return Err(refuse(
                    ErrorKind::NotFound,
                    &format!("there is no generator {generator:?}"),
                ));
            }
            AddedContent::Generated { bounds, .. } => *bounds,
            AddedContent::Instance { source, transform } => {
                let of_map = || Some(self.streamer.bounds(self.map().find_level(source).ok()?));
                let bounds = self
                    .cooked
                    .catalog
                    .template(source)
                    .map(|(_, bounds)| bounds)
                    .or_else(of_map)
                    .ok_or_else(|| {
                        refuse(
                            ErrorKind::NotFound,
                            &format!("there is no template or level {source:?}"),
                        )
                    })?;
                transform.transform_bounds(&bounds.unwrap_or(Aabb::point([0.0; 3])))
            }
        };
        if !bounds.is_valid() {
            return Err(refuse(ErrorKind::Invalid, "its bounds or its transform are not finite"));
        }
        level.rule.check().map_err(|error| refuse(ErrorKind::Invalid, &error.to_string()))?;
        Ok(Some(bounds))
    }

    /// Takes a level out of the world, whatever asks for it. What play changed in it is kept. Its
    /// id is stale from then on, also for a later level of the same name.
    ///
    /// For a level of the map this lasts as long as the world, and is not part of a save.
    ///
    /// Fails for the persistent level, and for one that is not in the world.
    pub fn remove_level(&mut self, id: LevelId) -> Result<(), Error> {
        if id == Self::PERSISTENT {
            return Err(Error::new(ErrorKind::Invalid, "the persistent level cannot be removed"));
        }
        self.check_level(id)?;
        if let Some(level) = self.added.levels.get(&id) {
            self.added.by_leaf.remove(&(leaf(&level.name), id));
        }
        if self.current_level == id {
            self.current_level = Self::PERSISTENT;
        }
        self.rules_mut().remove_level(id);
        Ok(())
    }

    pub(super) fn check_level(&self, id: LevelId) -> Result<(), Error> {
        let present = match self.added.levels.get(&id) {
            Some(level) => self.added.by_leaf.contains(&(leaf(&level.name), id)),
            None => {
                self.is_of_map(id)
                    && self.streamer.target(id) != farfield_streaming::Target::UnloadedAndRemoved
            }
        };
        let gone = || {
            Error::new(ErrorKind::Stale, format_args!("level {} is not in the world", id.index()))
        };
        present.then_some(()).ok_or_else(gone)
    }

    /// Drops all trace of a level that has left and is not of the map, and lets one that waits for
    /// its name go on. The id of one that a recook dropped is never given to another.
    pub(super) fn forget_level(&mut self, id: LevelId) {
        if self.added.get(id).is_none() {
            let place = self.levels[id].place.clone();
            self.levels.remove(id);
            return self.levels.incoming.extend(self.level_at(&place));
        }
        let place = self.levels[id].place.clone();
        if self.levels.holder(&place).is_none_or(|holder| holder == id) {
            self.forget_untouched(&place);
        }
        self.levels.remove(id);
        self.streamer.forget_level(id);
        let name = self.added.levels.remove(&id).expect("it was added").name.clone();
        self.levels.incoming.extend(self.added.named(&name));
    }

    /// Has a worker make an added level's actors. An instance needs its `source`.
    pub(super) fn start_making(
        &mut self,
        id: LevelId,
        source: Option<Arc<LevelData>>,
        residency: &mut Residency,
    ) {
        let (priority, job) = (self.levels[id].ranks.work.priority(), self.maker(id, source));
        self.levels[id].job = Some(residency.io.run(Route::Level(self.id, id), priority, job));
    }

    pub(super) fn maker(
        &self,
        id: LevelId,
        source: Option<Arc<LevelData>>,
    ) -> impl FnOnce() -> Result<LevelData, BoxError> + use<> {
        let level = self.added.levels[&id].clone();
        let generator = match &level.content {
            AddedContent::Generated { generator, .. } => {
                self.added.generators.get(generator).cloned()
            }
            AddedContent::Instance { .. } => None,
        };
        let limits = self.cooked.limits.clone();
        move || {
            let actors = match (&level.content, source, generator) {
                (AddedContent::Generated { bounds, .. }, _, Some(generator)) => {
                    let made = generator.generate(&Generating::new(&level.name, *bounds))?;
                    return Ok(made.into_data(&limits)?);
                }
                (AddedContent::Instance { transform, .. }, Some(source), _) => {
                    let mut actors = copy_actors(&source, |id| id.in_instance(&level.name));
                    for actor in &mut actors {
                        actor.bounds =
                            actor.bounds.map(|bounds| transform.transform_bounds(&bounds));
                        if actor.parent.is_none() {
                            actor.transform = *transform * actor.transform;
                        }
                    }
                    actors
                }
                _ => unreachable!("a level is added only with its generator or its source"),
            };
            Ok(LevelEncoder::new(&limits).encode(&actors)?)
        }
    }
}

impl Cooked {
    /// The package of an instance's source, unless a recook has dropped it.
    pub(super) fn source_package(&self, source: &str) -> Option<String> {
        match self.catalog.template(source) {
            Some((template, _)) => Some(template_package(template)),
            None => Some(self.map.level_package(self.map.find_level(source).ok()?)),
        }
    }
}
