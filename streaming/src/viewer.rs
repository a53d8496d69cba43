//! A place that the world streams around.

use crate::error::{check_amount, check_vector};
use crate::{Error, Target};

/// A place that the world streams around: a camera, a player, or the far end of a teleport.
#[derive(Clone, Debug, PartialEq)]
pub struct Viewer {
    pub(crate) position: [f64; 3],
    velocity: Option<[f64; 3]>,
    direction: Option<[f64; 3]>,
    range_scale: f64,
    inner_radius: f64,
    priority: i16,
    limit: Target,
}

impl Viewer {
    /// A viewer at `position` that makes levels visible at their own ranges.
    pub fn at(position: [f64; 3]) -> Self {
        Self {
            position,
            velocity: None,
            direction: None,
            range_scale: 1.0,
            inner_radius: 0.0,
            priority: 0,
            limit: Target::LoadedVisible,
        }
    }

    /// Puts the viewer somewhere else, with its other settings as they are.
    #[must_use]
    pub fn with_position(mut self, position: [f64; 3]) -> Self {
        self.position = position;
        self
    }

    /// States the velocity in metres a second. Otherwise it is estimated from moves between ticks.
    #[must_use]
    pub fn with_velocity(mut self, velocity: [f64; 3]) -> Self {
        self.velocity = Some(velocity);
        self
    }

    /// Makes levels in `direction` more urgent than those behind. It changes no target. The
    /// direction may have any length; zero means none.
    #[must_use]
    pub fn with_direction(mut self, direction: [f64; 3]) -> Self {
        self.direction = Some(direction);
        self
    }

    /// Multiplies every level's range, for this viewer.
    #[must_use]
    pub fn with_range_scale(mut self, scale: f64) -> Self {
        self.range_scale = scale;
        self
    }

    /// Weights the viewer's needs against others': 1 makes them twice as urgent, 2 three times,
    /// -1 half, -2 a third. The default is zero.
    #[must_use]
    pub fn with_priority(mut self, priority: i16) -> Self {
        self.priority = priority;
        self
    }

    /// Sets the highest target that the viewer asks for. `LoadedNotVisible` preloads a place, and
    /// `Unloaded` switches the viewer off.
    #[must_use]
    pub fn with_limit(mut self, limit: Target) -> Self {
        self.limit = limit;
        self
    }

    /// Marks the levels within `metres` of the viewer as essential. It changes no target. Zero,
    /// the default, marks none.
    #[must_use]
    pub fn with_inner_radius(mut self, metres: f64) -> Self {
        self.inner_radius = metres;
        self
    }

    /// Where the viewer is.
    pub fn position(&self) -> [f64; 3] {
        self.position
    }

    /// The stated velocity.
    pub fn velocity(&self) -> Option<[f64; 3]> {
        self.velocity
    }

    /// The direction given to [`with_direction`](Self::with_direction).
    pub fn direction(&self) -> Option<[f64; 3]> {
        self.direction
    }

    /// The factor on every level's range.
    pub fn range_scale(&self) -> f64 {
        self.range_scale
    }

    /// The viewer's priority.
    pub fn priority(&self) -> i16 {
        self.priority
    }

    /// The highest target that the viewer asks for.
    pub fn limit(&self) -> Target {
        self.limit
    }

    /// The radius within which levels are essential.
    pub fn inner_radius(&self) -> f64 {
        self.inner_radius
    }

    /// Refuses what adding the viewer would: a NaN, an infinity, a negative scale or radius, or a
    /// limit of `UnloadedAndRemoved`.
    pub fn check(&self) -> Result<(), Error> {
        check_vector("a viewer's position", self.position)?;
        check_vector("a viewer's velocity", self.velocity.unwrap_or_default())?;
        check_vector("a viewer's direction", self.direction.unwrap_or_default())?;
        check_amount("a viewer's range scale", self.range_scale)?;
        check_amount("a viewer's inner radius", self.inner_radius)?;
        if self.limit == Target::UnloadedAndRemoved {
            return Err(Error::invalid(
                "a viewer's limit cannot be UnloadedAndRemoved; Unloaded switches it off",
            ));
        }
        Ok(())
    }
}
