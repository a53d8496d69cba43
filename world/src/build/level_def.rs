use farfield_streaming::{Aabb, Cell, Rule};

use crate::data::{ActorDef, Settings};
use crate::format::{FormatError, LevelData, LevelEncoder, WorldLimits};

/// The description of a level: its actors, and when it is wanted.
///
/// At first it streams by distance, at the map's default range. Volumes and requests can ask for
/// it under any rule. Nothing is checked until it is written.
#[derive(Clone, Debug)]
#[must_use]
pub struct LevelDef {
    pub(crate) name: String,
    pub(crate) actors: Vec<ActorDef>,
    /// Boxed, as few levels have them and a map may have millions.
    pub(crate) settings: Option<Box<Settings>>,
    pub(crate) bounds: Option<Aabb>,
    /// Without its layers, which are known by name until the map is written.
    pub(crate) rule: Rule,
    /// Sorted, each once.
    pub(crate) layers: Vec<String>,
    pub(crate) stands_for: Vec<String>,
    pub(crate) cell: Option<Cell>,
}

impl LevelDef {
    /// An empty level. The name may have folders, separated by `/`, and must differ from those of
    /// the map's other levels in more than case.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            actors: Vec::new(),
            settings: None,
            bounds: None,
            rule: Rule::distance(),
            layers: Vec::new(),
            stands_for: Vec::new(),
            cell: None,
        }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its actors so far.
    pub fn actor_defs(&self) -> &[ActorDef] {
        &self.actors
    }

    /// The cell that the [`Partitioner`](super::Partitioner) made it for; `None` for other levels.
    pub fn cell(&self) -> Option<Cell> {
        self.cell
    }

    /// Its range in metres, if it has one of its own.
    pub fn own_range(&self) -> Option<f64> {
        self.rule.range()
    }

    /// Its data layers, sorted.
    pub fn layer_names(&self) -> &[String] {
        &self.layers
    }

    /// Adds an actor. Roots, and siblings, spawn in the order added.
    pub fn actor(mut self, actor: ActorDef) -> Self {
        self.actors.push(actor);
        self
    }

    /// Adds actors.
    pub fn actors(mut self, actors: impl IntoIterator<Item = ActorDef>) -> Self {
        self.actors.extend(actors);
        self
    }

    /// Gives it a settings actor, which comes first. Only the persistent level's take effect.
    pub fn settings(mut self, settings: Settings) -> Self {
        self.settings = Some(Box::new(settings));
        self
    }

    /// Sets the bounds that streaming measures to, instead of those of its content.
    pub fn bounds(mut self, bounds: Aabb) -> Self {
        self.bounds = Some(bounds);
        self
    }

    /// Keeps it loaded wherever the viewers are.
    pub fn always_loaded(self) -> Self {
        self.when(Rule::always())
    }

    /// Streams it by distance, within this many metres of a viewer.
    pub fn range(self, metres: f64) -> Self {
        self.when(Rule::within(metres))
    }

    /// Loads it only for volumes and requests.
    pub fn manual(self) -> Self {
        self.when(Rule::manual())
    }

    /// Measures its distance on the ground plane alone.
    pub fn ignore_height(mut self, ignore: bool) -> Self {
        self.rule = self.rule.with_ignore_height(ignore);
        self
    }

    /// Higher is sooner; the default is zero.
    pub fn priority(mut self, priority: i16) -> Self {
        self.rule = self.rule.with_priority(priority);
        self
    }

    /// Says that play should wait for it whenever it is needed.
    pub fn blocking(mut self, blocking: bool) -> Self {
        self.rule = self.rule.with_blocking(blocking);
        self
    }

    /// Adds it to a data layer of the map. The most active of its layers caps its state.
    pub fn layer(mut self, name: impl Into<String>) -> Self {
        let name = name.into();
        if let Err(at) = self.layers.binary_search(&name) {
            self.layers.insert(at, name);
        }
        self
    }

    /// Makes it a reduced version of another level, shown while that one is not. It may stand in
    /// for many, and have a stand-in itself; no level has two.
    pub fn stands_in_for(mut self, level: impl Into<String>) -> Self {
        self.stands_for.push(level.into());
        self
    }

    fn when(mut self, rule: Rule) -> Self {
        self.rule = rule
            .with_ignore_height(self.rule.ignores_height())
            .with_priority(self.rule.priority())
            .with_blocking(self.rule.blocks());
        self
    }

    /// Its package, with the settings actor and the bounds. Errors name the actor, not the level.
    pub(crate) fn into_data(mut self, limits: &WorldLimits) -> Result<LevelData, FormatError> {
        if self.bounds.is_some_and(|bounds| !bounds.is_valid()) {
            return Err(FormatError::new("its bounds are not finite, or are inside out"));
        }
        if let Some(settings) = &self.settings {
            settings.check().map_err(|why| FormatError::new(format!("in its settings, {why}")))?;
            self.actors.insert(0, settings.to_actor(&self.name));
        }
        LevelEncoder::new(limits).bounds(self.bounds).encode(&self.actors)
    }
}
