//! Checks a map as a whole, and turns the names in it into ids, before any of it is written.

use std::collections::BTreeMap;

use farfield_streaming::{LayerId, LevelId, Rule, Target, Volume};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{BuildError, LevelDef, MapDef, VolumeDef};
use crate::data::{ActorId, Settings};
use crate::format::{
    FormatError, LevelRow, MapData, MapParts, StandInFault, StandIns, WorldLimits, names,
};

/// The map, but for what only encoding its levels tells: their bounds, counts and mobile actors.
pub(super) fn resolve(map: &MapDef, limits: &WorldLimits) -> Result<MapParts, BuildError> {
    limits.check_levels(map.levels.len())?;
    let levels = Levels::new(&map.levels)?;
    let layers = layer_ids(map)?;
    if !map.levels[0].layers.is_empty() {
        let error = BuildError::invalid("the persistent level cannot be in a data layer");
        return Err(error.within("level", &map.levels[0].name));
    }
    let rows = map.levels.iter().map(|level| {
        let rule = rule(level, &layers).map_err(|error| error.within("level", &level.name))?;
        Ok(LevelRow { name: level.name.clone(), rule, bounds: None, actors: 0 })
    });
    Ok(MapParts {
        digest: 0,
        name: map.name.clone(),
        settings: map.levels[0].settings.as_deref().cloned().unwrap_or_default(),
        layers: map.layers.clone(),
        levels: rows.collect::<Result<_, BuildError>>()?,
        stand_ins: stand_ins(&levels)?,
        volumes: volumes(&map.volumes, &levels)?,
        search_order: levels.order,
        mobile_homes: Vec::new(),
    })
}

/// Every actor of the map with its level, sorted by id.
pub(super) fn directory(levels: &[LevelDef]) -> Result<Vec<(ActorId, u32)>, BuildError> {
    let mut all = Vec::with_capacity(levels.iter().map(|level| level.actors.len()).sum());
    for (level, index) in levels.iter().zip(0..) {
        all.extend(level.settings.iter().map(|_| (ActorId::of_settings(&level.name), index)));
        all.extend(level.actors.iter().map(|actor| (actor.id, index)));
    }
    all.sort_unstable();
    let Some(&[(id, first), (_, second)]) = all.array_windows().find(|[a, b]| a.0 == b.0) else {
        return Ok(all);
    };
    let (first, second) = (&levels[first as usize], &levels[second as usize]);
    let earlier = first.actors.iter().find(|actor| actor.id == id);
    let later = second.actors.iter().rfind(|actor| actor.id == id);
    let [earlier, later] =
        [earlier, later].map(|actor| actor.map_or(Settings::ACTOR_CLASS, |actor| &actor.name));
    let error = BuildError::invalid(format_args!(
        "actor {later:?} ({id}): its id is repeated: actor {earlier:?} of level {:?} has it too",
        first.name
    ));
    Err(error.within("level", &second.name))
}

struct Levels<'a> {
    defs: &'a [LevelDef],
    order: Vec<u32>,
}

impl<'a> Levels<'a> {
    fn new(defs: &'a [LevelDef]) -> Result<Self, BuildError> {
        if defs.iter().any(|level| level.name.is_empty()) {
            return Err(BuildError::invalid("a level has an empty name"));
        }
        let name = |level: u32| defs[level as usize].name.as_str();
        let order = names::search_order(defs.len() as u32, name).map_err(|pair| {
            BuildError::invalid(match pair.map(name) {
                [a, b] if a == b => format!("two levels are called {a:?}"),
                [a, b] => format!("the names of levels {a:?} and {b:?} differ only in case"),
            })
        })?;
        Ok(Self { defs, order })
    }

    fn name(&self, level: LevelId) -> &'a str {
        &self.defs[level.index() as usize].name
    }

    fn find(&self, name: &str) -> Option<LevelId> {
        let compare = |&level: &u32| names::compare(&self.defs[level as usize].name, name);
        self.order.binary_search_by(compare).ok().map(|at| LevelId::from_index(self.order[at]))
    }
}

fn layer_ids(map: &MapDef) -> Result<FxHashMap<String, LayerId>, FormatError> {
    if map.layers.len() > MapData::MAX_LAYERS {
        return Err(FormatError::new(format!("it has over {} data layers", MapData::MAX_LAYERS)));
    }
    let mut ids = FxHashMap::default();
    for (index, (name, _)) in map.layers.iter().enumerate() {
        if ids.insert(names::folded(name), LayerId::from_index(index as u16)).is_some() {
            return Err(FormatError::new(format!(
                "two data layers are called {name:?}, case aside"
            )));
        }
    }
    Ok(ids)
}

fn rule(level: &LevelDef, layers: &FxHashMap<String, LayerId>) -> Result<Rule, BuildError> {
    level.rule.check().map_err(BuildError::invalid)?;
    level.layers.iter().try_fold(level.rule.clone(), |rule, name| {
        match layers.get(&names::folded(name)) {
            Some(&layer) => Ok(rule.with_layer(layer)),
            None => {
                let error = format!("it is in data layer {name:?}, which the map does not declare");
                // The partitioner names its own levels, so an actor says more about where to look.
                let example =
                    level.actors.first().map(|actor| format!(" (see actor {:?})", actor.name));
                Err(BuildError::invalid(error + &example.unwrap_or_default()))
            }
        }
    })
}

fn stand_ins(levels: &Levels) -> Result<StandIns, BuildError> {
    let fail = |level, why: &str| BuildError::invalid(why).within("level", levels.name(level));
    let mut pairs = BTreeMap::new();
    for (def, stand_in) in levels.defs.iter().zip((0..).map(LevelId::from_index)) {
        for name in &def.stands_for {
            let level = levels.find(name).ok_or_else(|| {
                fail(stand_in, &format!("it stands in for {name:?}, which is no level of the map"))
            })?;
            if level.index() == 0 || stand_in.index() == 0 {
                return Err(fail(stand_in, "the persistent level cannot have, or be, a stand-in"));
            }
            if let Some(other) = pairs.insert(level, stand_in).filter(|&other| other != stand_in) {
                let both = format!("{:?} and {:?}", levels.name(other), def.name);
                return Err(fail(level, &format!("it has two stand-ins, {both}")));
            }
        }
    }
    StandIns::new(pairs.into_iter().collect()).map_err(|fault| match fault {
        StandInFault::Cycle(level) => fail(level, "it stands in for itself, through a cycle"),
        StandInFault::TooDeep(level) => fail(level, "it tops more than 255 tiers of stand-ins"),
    })
}

fn volumes(defs: &[VolumeDef], levels: &Levels) -> Result<Vec<(String, Volume)>, BuildError> {
    let mut taken = FxHashSet::default();
    let resolve = |def: &VolumeDef| {
        let fail = |why: &str| BuildError::invalid(why).within("volume", &def.name);
        if !taken.insert(names::folded(&def.name)) {
            return Err(fail("another volume has that name, case aside"));
        }
        if def.volume.target() < Target::LoadedNotVisible {
            return Err(fail("its target must be LoadedVisible or LoadedNotVisible"));
        }
        let mut volume = def.volume.clone();
        for name in &def.levels {
            let unknown = || fail(&format!("it serves {name:?}, which is no level of the map"));
            volume = volume.with_level(levels.find(name).ok_or_else(unknown)?);
        }
        Ok((def.name.clone(), volume))
    };
    defs.iter().map(resolve).collect()
}
