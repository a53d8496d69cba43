//! An engine's settings.

use std::path::Path;

use farfield_world::{ActorDef, RuntimeBuilder};

use super::Engine;
use super::registry::Registry;
use crate::{Error, GameInstance, GameMode, LevelScript};

/// Sets up an [`Engine`]. Names ignore case, and a later one replaces an earlier.
#[derive(Default)]
#[must_use]
pub struct EngineBuilder {
    runtime: RuntimeBuilder,
    registry: Registry,
    instance: Option<Box<dyn GameInstance>>,
    transition_map: Option<String>,
}

impl EngineBuilder {
    /// Sets the runtime's loader, memory cap, preparers and so on.
    pub fn runtime(self, runtime: RuntimeBuilder) -> Self {
        Self { runtime, ..self }
    }

    /// Registers a mode, for `game=` and for maps' settings. `base` and `match` are there already.
    pub fn mode<M: GameMode>(
        mut self,
        name: &str,
        make: impl Fn() -> M + Send + Sync + 'static,
    ) -> Self {
        self.registry.modes.insert(name, Box::new(move || Box::new(make())));
        self
    }

    /// Names the mode for when neither the URL nor the map does: `base` by default.
    pub fn default_mode(mut self, name: &str) -> Self {
        self.registry.default_mode = name.into();
        self
    }

    /// Registers a level script.
    pub fn script<S: LevelScript>(
        mut self,
        class: &str,
        make: impl Fn() -> S + Send + Sync + 'static,
    ) -> Self {
        self.registry.scripts.insert(class, Box::new(move || Box::new(make())));
        self
    }

    /// Registers a class that [rules](crate::Rules::class) may name. `dress` adds assets,
    /// properties or physics to each actor of it, and may return it as it is.
    pub fn class(
        mut self,
        class: &str,
        dress: impl Fn(ActorDef) -> ActorDef + Send + Sync + 'static,
    ) -> Self {
        self.registry.classes.insert(class, Box::new(dress));
        self
    }

    /// Sets the game instance.
    pub fn instance(self, instance: impl GameInstance) -> Self {
        Self { instance: Some(Box::new(instance)), ..self }
    }

    /// Names the map that seamless travels pass through, in place of an empty one. It is in
    /// memory beside the map before it, and then beside the one after, so keep it small.
    pub fn transition_map(self, name: &str) -> Self {
        Self { transition_map: Some(name.into()), ..self }
    }

    /// An engine with no context yet. Fails if the default mode is unknown.
    pub fn build(self) -> Result<Engine, Error> {
        self.registry.check_mode(&self.registry.default_mode)?;
        let runtime = self.runtime.build()?;
        runtime.empty_map("")?;
        Ok(Engine::new(runtime, self.registry, self.instance, self.transition_map))
    }

    /// Builds it, and mounts an archive. An error names the file.
    pub fn open(self, path: impl AsRef<Path>) -> Result<Engine, Error> {
        let engine = self.build()?;
        engine.runtime().loader().mount(path.as_ref())?;
        Ok(engine)
    }
}

impl std::fmt::Debug for EngineBuilder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("EngineBuilder").field("runtime", &self.runtime).finish_non_exhaustive()
    }
}
