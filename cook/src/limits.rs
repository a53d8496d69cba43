use farfield_loader::Limits;
use farfield_world::WorldLimits;

use crate::error::{CookError, CookErrorKind, Result};

/// The largest input that is cooked. Each is checked before memory is allocated for it.
///
/// A world cooked under raised limits needs the loader's and the world's own limits raised to run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct CookLimits {
    pub(crate) package_bytes: u64,
    pub(crate) image_side: u32,
    pub(crate) depth: u32,
    actors: u32,
    levels: u32,
    tiles: u64,
    archive: Limits,
}

impl Default for CookLimits {
    fn default() -> Self {
        Self {
            package_bytes: 2 << 30,
            image_side: 16_384,
            depth: 10_000,
            actors: 4_000_000,
            levels: 4_000_000,
            tiles: 1 << 26,
            archive: Limits::default(),
        }
    }
}

impl CookLimits {
    /// The most decoded bytes in one mesh, texture or level. The default is 2 GiB.
    pub fn max_package_bytes(mut self, bytes: u64) -> Self {
        self.package_bytes = bytes;
        self
    }

    /// The most pixels along a side of an image. The default is 16,384.
    pub fn max_image_side(mut self, pixels: u32) -> Self {
        self.image_side = pixels;
        self
    }

    /// The most nodes on a path from a root to a leaf. The default is 10,000.
    pub fn max_depth(mut self, depth: u32) -> Self {
        self.depth = depth;
        self
    }

    /// The most actors in a level, and the most GPU instances in a file. The default is 4 million.
    pub fn max_actors(mut self, actors: u32) -> Self {
        self.actors = actors;
        self
    }

    /// The most levels in a map. The default is 4 million.
    pub fn max_levels(mut self, levels: u32) -> Self {
        self.levels = levels;
        self
    }

    /// The most cells in all the layers of a Tiled map, counted in whole chunks of 16 by 16. A
    /// tileset may have a 64th as many tiles. The default is 67 million: four layers of 4096 by 4096.
    pub fn max_tiles(mut self, cells: u64) -> Self {
        self.tiles = cells;
        self
    }

    /// The archive's limits on its packages, names and entries. A package's size is still up to
    /// [`max_package_bytes`](Self::max_package_bytes).
    pub fn archive(mut self, limits: Limits) -> Self {
        self.archive = limits;
        self
    }

    pub(crate) fn check_tiles(&self, cells: u64) -> Result<()> {
        within(cells, self.tiles, "cells in a map", "max_tiles")
    }

    pub(crate) fn check_tileset(&self, tiles: u64) -> Result<()> {
        within(tiles, (self.tiles / 64).min(1 << 28), "tiles in a tileset", "max_tiles")
    }

    pub(crate) fn check_properties(&self, bytes: u64) -> Result<()> {
        within(bytes, self.package_bytes, "bytes of properties", "max_package_bytes")
    }

    pub(crate) fn check_package(&self, bytes: u64) -> Result<()> {
        within(bytes, self.package_bytes, "bytes in a package", "max_package_bytes")
    }

    pub(crate) fn check_image(&self, side: u32) -> Result<()> {
        within(side.into(), self.image_side.into(), "pixels along a side", "max_image_side")
    }

    pub(crate) fn check_depth(&self, depth: u64) -> Result<()> {
        within(depth, self.depth.into(), "nodes deep", "max_depth")
    }

    pub(crate) fn check_instances(&self, instances: u64) -> Result<()> {
        within(instances, self.actors.into(), "instances", "max_actors")
    }

    pub(crate) fn for_world(&self) -> WorldLimits {
        WorldLimits::default().max_levels(self.levels).max_actors(self.actors).max_depth(self.depth)
    }

    pub(crate) fn for_archive(&self) -> Limits {
        self.archive.clone().max_package_bytes(self.package_bytes)
    }
}

fn within(found: u64, limit: u64, what: &str, setting: &str) -> Result<()> {
    if found <= limit {
        return Ok(());
    }
    let message =
        format_args!("{found} {what} is over the limit of {limit}; raise CookLimits::{setting}");
    Err(CookError::new(CookErrorKind::Limit, message))
}
