use super::{ActorDef, ActorFlags, ActorId, Value};

/// What holds for a whole world. They live in the persistent level; a streaming level's are kept
/// with it and ignored.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    gravity: [f64; 3],
    kill_height: Option<f64>,
    metres_per_unit: f64,
    game_mode: Option<String>,
    default_range: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            gravity: [0.0, -9.81, 0.0],
            kill_height: None,
            metres_per_unit: 1.0,
            game_mode: None,
            default_range: 500.0,
        }
    }
}

impl Settings {
    /// The class, and the name, of the actor that carries a level's settings as properties.
    pub const ACTOR_CLASS: &str = "WorldSettings";

    /// In metres per second squared, for the engine's physics. The default is 9.81 downward.
    pub fn gravity(&self) -> [f64; 3] {
        self.gravity
    }

    /// The height below which an actor is reported as fallen. By default there is none.
    pub fn kill_height(&self) -> Option<f64> {
        self.kill_height
    }

    /// The size of the engine's unit, for its own use: farfield always works in metres.
    pub fn metres_per_unit(&self) -> f64 {
        self.metres_per_unit
    }

    /// The name of the game mode that the map asks for.
    pub fn game_mode(&self) -> Option<&str> {
        self.game_mode.as_deref()
    }

    /// The range, in metres, of levels that state none. The default is 500.
    pub fn default_range(&self) -> f64 {
        self.default_range
    }

    /// Sets [`gravity`](Self::gravity). It must be finite.
    #[must_use]
    pub fn with_gravity(mut self, gravity: [f64; 3]) -> Self {
        self.gravity = gravity;
        self
    }

    /// Sets [`kill_height`](Self::kill_height). It must be finite.
    #[must_use]
    pub fn with_kill_height(mut self, height: f64) -> Self {
        self.kill_height = Some(height);
        self
    }

    /// Sets [`metres_per_unit`](Self::metres_per_unit). It must be finite and above zero.
    #[must_use]
    pub fn with_metres_per_unit(mut self, metres: f64) -> Self {
        self.metres_per_unit = metres;
        self
    }

    /// Sets [`game_mode`](Self::game_mode).
    #[must_use]
    pub fn with_game_mode(mut self, name: impl Into<String>) -> Self {
        self.game_mode = Some(name.into());
        self
    }

    /// Sets [`default_range`](Self::default_range). It must be finite and above zero.
    #[must_use]
    pub fn with_default_range(mut self, metres: f64) -> Self {
        self.default_range = metres;
        self
    }

    pub(crate) fn check(&self) -> Result<(), &'static str> {
        let positive = |value: f64| value.is_finite() && value > 0.0;
        if !self.gravity.iter().all(|value| value.is_finite()) {
            Err("the gravity is not finite")
        } else if self.kill_height.is_some_and(|height| !height.is_finite()) {
            Err("the kill height is not finite")
        } else if !positive(self.metres_per_unit) {
            Err("the metres per unit are not a finite number above zero")
        } else if !positive(self.default_range) {
            Err("the default range is not a finite number above zero")
        } else {
            Ok(())
        }
    }

    /// The settings actor of the level called `level`.
    pub(crate) fn to_actor(&self, level: &str) -> ActorDef {
        let mut actor = ActorDef::new(ActorId::of_settings(level), Self::ACTOR_CLASS)
            .class(Self::ACTOR_CLASS)
            .manager(true)
            .property("gravity", self.gravity)
            .property("kill_height", Value::from(self.kill_height))
            .property("metres_per_unit", self.metres_per_unit)
            .property("game_mode", Value::from(self.game_mode()))
            .property("default_range", self.default_range);
        actor.flags = actor.flags.with(ActorFlags::SETTINGS, true);
        actor
    }
}
