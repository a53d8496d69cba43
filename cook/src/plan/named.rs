//! The levels, data layers and volumes that scenes name.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use farfield_streaming::LayerState;
use farfield_world::build::{LevelDef, MapDef, VolumeDef};
use rustc_hash::FxHashSet;

use super::MapPlan;
use crate::error::{CookError, Result};
use crate::files::extension_of;
use crate::scene::{Load, Placed};
use crate::text::{folded, suggestion};

/// The levels that some volume asks for.
pub(super) struct Served(FxHashSet<String>);

impl Served {
    pub fn has(&self, level: &str) -> bool {
        self.0.contains(&folded(level))
    }
}

/// A level that only scenes name.
#[derive(Default)]
struct Named {
    /// The least of its spellings.
    name: String,
    load: Option<Load>,
    range: Option<f64>,
    /// A level is in one set of layers, so each set among its objects makes a part of its own.
    layer_sets: BTreeSet<Vec<String>>,
}

impl Named {
    fn part(&self, layers: &[String]) -> String {
        if self.layer_sets.len() == 1 || layers.is_empty() {
            return self.name.clone();
        }
        format!("{}+{}", self.name, layers.join("+"))
    }

    fn parts(&self) -> impl Iterator<Item = String> {
        self.layer_sets.iter().map(|layers| self.part(layers))
    }

    fn def(&self, layers: &[String], is_served: bool) -> LevelDef {
        let def = layers.iter().fold(LevelDef::new(self.part(layers)), LevelDef::layer);
        match (self.load, self.range) {
            (Some(Load::Always), _) => def.always_loaded(),
            (Some(Load::Manual), _) => def.manual(),
            (_, Some(range)) => def.range(range),
            (None, None) if is_served => def.manual(),
            (_, None) => def,
        }
    }
}

/// Adds the scenes' layers and volumes to `plan`, and gives the levels to add.
pub(super) fn levels(plan: &mut MapPlan, placed: &mut Placed) -> Result<(Vec<LevelDef>, Served)> {
    declare_layers(plan, placed);
    let named = gather(placed);
    let mut served = Served(FxHashSet::default());
    for (name, error) in &plan.served {
        let level = named.get(&folded(name)).ok_or_else(|| error.clone())?;
        if level.layer_sets.len() > 1 {
            let why = "is in several data layers, so only a volume in its scene can serve it";
            return Err(CookError::invalid(format_args!("level `{name}` {why}")));
        }
        served.0.insert(folded(name));
    }

    for volume in std::mem::take(&mut placed.volumes) {
        let mut def = volume.def;
        for name in &volume.levels {
            if let Some(level) = named.get(&folded(name)) {
                def = level.parts().fold(def, VolumeDef::level);
            } else if placed.is_given(name) {
                def = def.level(name);
            } else {
                let given = plan.levels.iter().map(|level| level.def.name());
                let mut hint = suggestion(name, named.values().map(|it| &*it.name).chain(given));
                if named.is_empty() && matches!(&*extension_of(&volume.path), "gltf" | "glb") {
                    hint += ". A collection makes one by its property `level`, which Blender \
                             exports only with Full Collection Hierarchy";
                }
                let message = format_args!("{}: no level is called `{name}`{hint}", volume.place);
                return Err(CookError::invalid(message).in_file(&volume.path));
            }
            served.0.insert(folded(name));
        }
        plan.def = std::mem::replace(&mut plan.def, MapDef::new("")).volume(def);
    }

    for object in &mut placed.objects {
        let level = object.home.level().filter(|level| !level.is_given);
        let Some(level) = level.map(|level| &named[&folded(&level.name)]) else { continue };
        if level.layer_sets.len() > 1 {
            let home = Rc::make_mut(&mut object.home);
            home.level.iter_mut().for_each(|own| own.name = level.part(&home.layers));
        }
    }
    let defs = named.values().flat_map(|level| {
        level.layer_sets.iter().map(|layers| level.def(layers, served.has(&level.name)))
    });
    Ok((defs.collect(), served))
}

/// By their folded names.
fn gather(placed: &Placed) -> BTreeMap<String, Named> {
    let mut all = BTreeMap::<String, Named>::new();
    for home in placed.objects.iter().map(|object| &object.home) {
        let Some(level) = home.level().filter(|level| !level.is_given) else { continue };
        let named = all.entry(folded(&level.name)).or_default();
        if named.name.is_empty() || level.name < named.name {
            named.name.clone_from(&level.name);
        }
        named.load = named.load.max(level.load);
        named.range = named.range.into_iter().chain(home.range).reduce(f64::max);
        if !named.layer_sets.contains(&home.layers) {
            named.layer_sets.insert(home.layers.clone());
        }
    }
    all
}

/// A layer starts as the plan says, else in the least state that a scene gives it, else active.
fn declare_layers(plan: &mut MapPlan, placed: &mut Placed) {
    for (name, _) in &plan.layers {
        placed.layers.remove(&folded(name));
    }
    let layers = std::mem::take(&mut placed.layers).into_values();
    plan.layers.extend(layers.map(|(name, state)| (name, state.unwrap_or(LayerState::Active))));
}
