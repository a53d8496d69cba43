use farfield_streaming::{LayerState, Shape, Target, Volume};

use super::LevelDef;
use crate::data::Settings;

/// The description of a map: a persistent level, streaming levels, data layers and volumes.
///
/// They refer to each other by name, in any order. Nothing is checked until it is written.
#[derive(Clone, Debug)]
#[must_use]
pub struct MapDef {
    pub(super) name: String,
    /// The persistent level first.
    pub(super) levels: Vec<LevelDef>,
    pub(super) layers: Vec<(String, LayerState)>,
    pub(super) volumes: Vec<VolumeDef>,
}

impl MapDef {
    /// A map with only an empty persistent level, called `persistent`.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            levels: vec![LevelDef::new("persistent").always_loaded()],
            layers: Vec::new(),
            volumes: Vec::new(),
        }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its levels so far, the persistent one first. After partitioning, they tell what to make
    /// stand-ins for.
    pub fn level_defs(&self) -> &[LevelDef] {
        &self.levels
    }

    /// Replaces the persistent level, keeping the map's settings unless `level` has its own.
    ///
    /// It is always loaded, whatever its rule, and can take no part in layers or stand-ins.
    pub fn persistent(mut self, mut level: LevelDef) -> Self {
        level.settings = level.settings.or(self.levels[0].settings.take());
        self.levels[0] = level.always_loaded();
        self
    }

    /// Sets the world's settings, which are those of the persistent level.
    pub fn settings(mut self, settings: Settings) -> Self {
        self.levels[0].settings = Some(Box::new(settings));
        self
    }

    /// Adds a streaming level. Levels lie in the file in the order added.
    pub fn level(mut self, level: LevelDef) -> Self {
        self.levels.push(level);
        self
    }

    /// Adds streaming levels.
    pub fn levels(mut self, levels: impl IntoIterator<Item = LevelDef>) -> Self {
        self.levels.extend(levels);
        self
    }

    /// Declares a data layer, with the state that it starts in.
    pub fn layer(mut self, name: impl Into<String>, state: LayerState) -> Self {
        self.layers.push((name.into(), state));
        self
    }

    /// Adds a volume.
    pub fn volume(mut self, volume: VolumeDef) -> Self {
        self.volumes.push(volume);
        self
    }
}

/// The description of a region that asks for levels while a viewer is inside it.
#[derive(Clone, Debug)]
#[must_use]
pub struct VolumeDef {
    pub(super) name: String,
    /// Without its levels, which are known by name until the map is written.
    pub(super) volume: Volume,
    pub(super) levels: Vec<String>,
}

impl VolumeDef {
    /// An enabled volume that makes its levels visible, and does not block. It serves none yet.
    pub fn new(name: impl Into<String>, shape: Shape) -> Self {
        Self { name: name.into(), volume: Volume::new(shape), levels: Vec::new() }
    }

    /// Adds a level to those that it asks for, by its full name in any case.
    pub fn level(mut self, level: impl Into<String>) -> Self {
        self.levels.push(level.into());
        self
    }

    /// Sets what it asks for: `LoadedVisible` or `LoadedNotVisible`.
    pub fn target(mut self, target: Target) -> Self {
        self.volume = self.volume.with_target(target);
        self
    }

    /// Says that play should wait for its levels while a viewer is inside.
    pub fn blocking(mut self, blocking: bool) -> Self {
        self.volume = self.volume.with_blocking(blocking);
        self
    }

    /// Whether it starts switched on.
    pub fn enabled(mut self, enabled: bool) -> Self {
        self.volume = self.volume.with_enabled(enabled);
        self
    }
}
