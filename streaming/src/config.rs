//! Settings shared by all of a streamer's levels and viewers.

use std::time::Duration;

use crate::Error;
use crate::error::check_amount;

/// The settings of a [`Streamer`](crate::Streamer), checked when it is made.
#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub(crate) default_range: f64,
    pub(crate) hysteresis: f64,
    pub(crate) look_ahead: Duration,
    pub(crate) cool_down: Duration,
    pub(crate) view_bias: f64,
    pub(crate) teleport_speed: f64,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            default_range: 500.0,
            hysteresis: 0.1,
            look_ahead: Duration::from_secs(2),
            cool_down: Duration::from_secs(2),
            view_bias: 1.0,
            teleport_speed: 1000.0,
        }
    }
}

impl Config {
    /// The range of [`Rule::distance`](crate::Rule::distance). The default is 500 m.
    #[must_use]
    pub fn default_range(mut self, metres: f64) -> Self {
        self.default_range = metres;
        self
    }

    /// How far past its range a level stays, as a fraction of that range. The default is 0.1.
    #[must_use]
    pub fn hysteresis(mut self, fraction: f64) -> Self {
        self.hysteresis = fraction;
        self
    }

    /// Loads, hidden, the levels that a moving viewer will have in range within this time. It looks
    /// no further ahead than a level's range. The default is 2 s; zero turns it off.
    #[must_use]
    pub fn look_ahead(mut self, time: Duration) -> Self {
        self.look_ahead = time;
        self
    }

    /// How long a volume's levels stay after a viewer has left it. The default is 2 s.
    #[must_use]
    pub fn cool_down(mut self, time: Duration) -> Self {
        self.cool_down = time;
        self
    }

    /// A level straight behind a viewer that faces somewhere counts as `1 + bias` times as far in
    /// time as one straight ahead. The default is 1; zero turns it off.
    #[must_use]
    pub fn view_bias(mut self, bias: f64) -> Self {
        self.view_bias = bias;
        self
    }

    /// A viewer with no stated velocity that moves faster than this between two ticks has
    /// teleported, and is taken to be at rest. The default is 1,000 m/s.
    #[must_use]
    pub fn teleport_speed(mut self, metres_per_second: f64) -> Self {
        self.teleport_speed = metres_per_second;
        self
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        check_amount("the default range", self.default_range)?;
        check_amount("the hysteresis", self.hysteresis)?;
        check_amount("the view bias", self.view_bias)?;
        check_amount("the teleport speed", self.teleport_speed)
    }
}
