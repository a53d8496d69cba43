//! Options for giant meshes and distant detail.

use crate::Cooker;
use crate::error::{Result, ensure};

/// What the cooker, or one map, asks for. `None` leaves it open.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct DetailOptions {
    pub keep_whole: bool,
    pub proxies: Option<bool>,
    pub proxy_error: Option<f64>,
    pub horizon: Option<f64>,
}

impl DetailOptions {
    pub fn check(&self) -> Result<()> {
        if let Some(error) = self.proxy_error {
            ensure!(
                (0.1..=100.0).contains(&error),
                "the proxy error must be from 0.1 to 100 metres per kilometre, not {error}"
            );
        }
        if let Some(horizon) = self.horizon {
            ensure!(
                horizon.is_finite() && horizon > 0.0,
                "the horizon must be a number of metres above 0, not {horizon}"
            );
        }
        Ok(())
    }

    /// These, with what they leave open taken from `others`.
    pub fn or(self, others: Self) -> Self {
        Self {
            keep_whole: self.keep_whole || others.keep_whole,
            proxies: self.proxies.or(others.proxies),
            proxy_error: self.proxy_error.or(others.proxy_error),
            horizon: self.horizon.or(others.horizon),
        }
    }
}

impl Cooker {
    /// Whether meshes over two cells long are cut along the grid. They are by default.
    pub fn split_meshes(mut self, split: bool) -> Self {
        self.detail.keep_whole = !split;
        self
    }

    /// Whether cells get simplified proxies, in tiers, that are shown beyond their range. They do
    /// by default, in maps that do not say.
    pub fn proxies(mut self, proxies: bool) -> Self {
        self.detail.proxies = Some(proxies);
        self
    }

    /// How far a proxy may stray from what it stands for, in metres per kilometre of the least
    /// distance that it is seen from: from 0.1 to 100. The default is 3, which is about three pixels
    /// of a 1080-line picture that spans 60°. For maps that state none.
    pub fn proxy_error(mut self, metres_per_kilometre: f64) -> Self {
        self.detail.proxy_error = Some(metres_per_kilometre);
        self
    }

    /// The range of the coarsest proxies in metres, for maps that state none. By default it reaches
    /// across the whole map.
    pub fn horizon(mut self, metres: f64) -> Self {
        self.detail.horizon = Some(metres);
        self
    }
}
