//! Memory: the cap holds, and the runtime's books agree with the engine's and the loader's.

use farfield_world::{Area, AssetHandle, Runtime};
use rustc_hash::FxHashMap;

use crate::coverage::{Count, Coverage};
use crate::error::{Checked, ensure};

#[derive(Default)]
pub(crate) struct Ledger {
    /// What the total may pass the cap by, for the scratch memory of a map being read.
    pub slack_bytes: u64,
    /// Whether the cap may have taken a level away.
    pub was_ever_tight: bool,
    /// What the total may be while it comes down to a lower cap, or from a corrected size.
    grace_bytes: u64,
    /// The size of each of the engine's copies, and whether its upload is deferred.
    copies: FxHashMap<AssetHandle, (u64, bool)>,
    copied_bytes: u64,
    deferred: usize,
}

impl Ledger {
    pub(super) fn on_upload(&mut self, asset: AssetHandle, bytes: u64) {
        self.copies.insert(asset, (bytes, false));
        self.copied_bytes += bytes;
    }

    pub(super) fn on_release(&mut self, asset: AssetHandle) {
        self.set_deferred(asset, false);
        self.copied_bytes -= self.copies.remove(&asset).map_or(0, |(bytes, _)| bytes);
    }

    /// Returns whether it was deferred before.
    pub fn set_deferred(&mut self, asset: AssetHandle, deferred: bool) -> bool {
        let Some((_, flag)) = self.copies.get_mut(&asset) else { return false };
        let was = std::mem::replace(flag, deferred);
        self.deferred = self.deferred + usize::from(deferred) - usize::from(was);
        was
    }

    /// The cap is about to be changed.
    pub fn before_cap_change(&mut self, runtime: &Runtime) {
        self.grace_bytes = self.grace_bytes.max(runtime.stats().memory.cap_bytes);
    }

    /// The engine's copy of an asset is about to be given another size.
    pub fn before_resize(&mut self, asset: AssetHandle, bytes: u64, runtime: &Runtime) {
        let Some((size, _)) = self.copies.get_mut(&asset) else { return };
        let old = std::mem::replace(size, bytes);
        self.copied_bytes = self.copied_bytes - old + bytes;
        self.before_cap_change(runtime);
        self.grace_bytes += bytes.saturating_sub(old);
    }

    /// With the world at rest, there is no more excuse.
    pub fn end_grace(&mut self) {
        self.grace_bytes = 0;
    }

    /// Holds at any moment, also while the workers run.
    pub fn check_cap(&self, runtime: &Runtime) -> Checked {
        let memory = runtime.stats().memory;
        let allowed = memory.cap_bytes.max(self.grace_bytes).saturating_add(self.slack_bytes);
        ensure!(
            memory.total_bytes <= allowed,
            "memory is over the cap: {memory:?}, {:?}",
            runtime.loader().ledger()
        );
        Ok(())
    }

    pub(super) fn check_frame(&mut self, runtime: &Runtime, seen: &Coverage) -> Checked {
        let stats = runtime.stats();
        let memory = stats.memory;
        let theirs = [stats.uploads, stats.releases, stats.actors_spawned, stats.actors_despawned];
        let ours =
            [Count::Upload, Count::Release, Count::Spawn, Count::Despawn].map(|of| seen.of(of));
        ensure!(
            theirs == ours,
            "uploads, releases, spawns and despawns are {theirs:?} by the statistics and {ours:?} \
             by the stream"
        );
        ensure!(
            stats.uploads_outstanding == self.deferred,
            "{} uploads are awaited, and the engine has deferred {}",
            stats.uploads_outstanding,
            self.deferred
        );
        ensure!(
            self.copied_bytes <= memory.live_bytes + memory.garbage_bytes,
            "the engine has {} bytes, more than is counted: {memory:?}",
            self.copied_bytes
        );
        if self.grace_bytes > 0
            && memory.total_bytes <= memory.cap_bytes
            && stats.jobs_outstanding == 0
// Reads that began under the old cap and were cancelled are still to be counted as spare.
&& runtime.loader().ledger().in_flight_bytes() == 0
&& runtime.loader().counters().open_requests() == 0
            && runtime.worlds().all(|world| !world.readiness(Area::All).is_pending())
        {
            self.end_grace();
        }
        self.check_cap(runtime)
    }

    pub(super) fn check_closed(&self, runtime: &Runtime) -> Checked {
        let (stats, loader) = (runtime.stats(), runtime.loader());
        let (memory, ledger) = (stats.memory, loader.ledger());
        let counters = [
            ("live bytes", memory.live_bytes),
            ("garbage bytes", memory.garbage_bytes),
            ("bytes of shortfall", memory.shortfall_bytes),
            ("jobs", stats.jobs_outstanding as u64),
            ("deferred uploads", stats.uploads_outstanding as u64),
            ("unreleased assets", stats.uploads.abs_diff(stats.releases)),
            ("loaded levels", stats.levels_loaded.abs_diff(stats.levels_unloaded)),
            ("requests in the loader", loader.counters().open_requests()),
            ("bytes in flight", ledger.in_flight_bytes()),
            ("bytes being decoded", ledger.decoding_bytes()),
            ("bytes held in the loader", ledger.held_bytes()),
            ("bytes of staging", ledger.staging_bytes()),
            ("cached bytes", ledger.cached_bytes()),
            ("bytes waiting to be freed", ledger.releasing_bytes()),
        ];
        for (what, left) in counters {
            ensure!(left == 0, "closing leaves {left} {what}");
        }
        Ok(())
    }
}
