//! The engine's say about assets and memory: acknowledgements, sizes and the cap.

use super::Runtime;
use crate::change::{Asset, Upload};
use crate::error::{Error, ErrorKind};
use crate::handle::AssetHandle;

impl Runtime {
    /// An uploaded asset by name, as when a mesh names its material. An asset's dependencies are
    /// uploaded before it.
    pub fn asset(&self, name: &str) -> Option<Asset> {
        self.residency.asset(name)
    }

    /// Says that the upload just taken will finish later. Actors that need it, and readiness, wait
    /// until its handle is [acknowledged](Self::acknowledge) or [failed](Self::fail_upload).
    ///
    /// Fails if another change has been taken since.
    pub fn defer(&mut self, upload: &Upload) -> Result<AssetHandle, Error> {
        let handle = upload.asset().handle();
        self.residency.defer(handle).map(|()| handle)
    }

    /// Ends a deferred upload. Returns false, and does nothing, if the asset has been released
    /// since, even if it has been uploaded again.
    pub fn acknowledge(&mut self, upload: AssetHandle) -> bool {
        self.residency.acknowledge(upload, None)
    }

    /// Fails the upload just taken or a deferred one, and with it the levels that need it. The asset
    /// is still released. Returns false, and does nothing, for any other.
    pub fn fail_upload(&mut self, upload: AssetHandle, cause: impl std::fmt::Display) -> bool {
        self.residency.acknowledge(upload, Some(cause.to_string()))
    }

    /// Corrects what the engine's copy of an asset counts toward the cap. If that is then passed,
    /// the least urgent levels are unloaded. Returns false if the asset has been released.
    pub fn set_asset_bytes(&mut self, asset: AssetHandle, bytes: u64) -> bool {
        self.residency.set_size(asset, bytes)
    }

    /// Changes the memory cap. Under a lower one, the coming frames free the cache, then garbage,
    /// then the least urgent levels.
    ///
    /// Fails, and changes nothing, if the persistent levels and what is loaded within viewers'
    /// inner radii would not fit.
    pub fn set_memory_cap(&mut self, bytes: u64) -> Result<(), Error> {
        if bytes < self.residency.bytes().reserved.saturating_add(self.residency.bytes().staging) {
            self.worlds.values_mut().for_each(|world| world.rerank_all(&mut self.residency));
        }
        let least = self.residency.essential_bytes();
        if bytes < least {
            let why = format!(
                "a memory cap of {bytes} bytes is below the {least} that the cap never takes"
            );
            return Err(Error::new(ErrorKind::DoesNotFit, why));
        }
        self.residency.set_cap_bytes(bytes);
        self.worlds.values_mut().for_each(|world| world.set_pressure(&self.residency));
        Ok(())
    }

    /// While this is on, garbage stays past its delay, unless its memory is needed. So what one
    /// world leaves is still uploaded for the next, however long that takes to load.
    pub fn keep_garbage(&mut self, keep: bool) {
        self.residency.keeps_garbage = keep;
    }

    /// Has the coming frames collect all present garbage, without waiting out its delay.
    pub fn collect_garbage(&mut self) {
        self.residency.hurry_garbage();
    }
}
