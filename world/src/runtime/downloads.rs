//! Fetching a part of a world ahead.

use farfield_loader::Download;

use super::Runtime;
use crate::error::Error;
use crate::format::{MAP_KIND, MAP_LIST_KIND};
use crate::handle::WorldId;
use crate::residency::loads_kind;
use crate::world::Region;

impl Runtime {
    /// Starts to fetch a region of a world to the [disk cache](farfield_loader::DiskCache),
    /// so that the world opens and streams there offline. Its stand-ins, the always-loaded levels
    /// and the templates come with it, and only [the kinds](super::RuntimeBuilder::only_kinds) that
    /// this runtime loads.
    ///
    /// It needs no frames, takes nothing under the memory cap, and gives way to streaming. It fails
    /// here if there is no such world or level, or the place is not finite; the download itself
    /// fails if it cannot fit in the cache. Of a local archive there is nothing to fetch.
    pub fn download(&self, world: WorldId, region: Region) -> Result<Download, Error> {
        let requests = self.world(world)?.requests_for(region)?;
        let kinds = self.residency.kinds().map(Vec::from);
        Ok(self.loader().download_only(requests, move |entry| {
            [MAP_LIST_KIND, MAP_KIND].contains(&entry.kind())
                || loads_kind(kinds.as_deref(), entry.kind())
        }))
    }
}
