//! The memory cap, and statistics.

use super::farfield_runtime;
use crate::abi::*;

/// What a runtime has done since it was made, and what it has now.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_stats {
    /// Set it to `sizeof(farfield_stats)`.
    pub size: usize,
    /// Frames opened, flushes too.
    pub frames: u64,
    /// How long the last frame was open, the engine's work on its changes included.
    pub frame_seconds: f64,
    /// Times that a level finished loading.
    pub levels_loaded: u64,
    /// Times that a loaded level was unloaded.
    pub levels_unloaded: u64,
    /// Times that a level failed to load.
    pub levels_failed: u64,
    /// Actors sent to be spawned.
    pub actors_spawned: u64,
    /// Actors sent to be despawned.
    pub actors_despawned: u64,
    /// Uploads sent.
    pub uploads: u64,
    /// Releases sent.
    pub releases: u64,
    /// Bytes that the loader has read.
    pub bytes_read: u64,
    /// The decoded bytes of the uploads sent.
    pub bytes_uploaded: u64,
    /// Levels that are not yet as they are asked to be. Those that failed or do not fit count.
    pub levels_pending: u64,
    /// Levels, holds and actors that have not yet been given memory.
    pub waiting_for_room: u64,
    /// Reads, look-ups and jobs that the loader has yet to finish.
    pub jobs_outstanding: u64,
    /// Deferred uploads that the engine has yet to end.
    pub uploads_outstanding: u64,
    /// The memory cap.
    pub cap_bytes: u64,
    /// All that counts toward it: live, garbage and spare.
    pub total_bytes: u64,
    /// What wanted levels and holds have in flight, in memory or with the engine.
    pub live_bytes: u64,
    /// What nothing needs, and has not yet been collected.
    pub garbage_bytes: u64,
    /// The loader's cache and its buffers for reading.
    pub spare_bytes: u64,
    /// The highest total at the end of any frame.
    pub peak_bytes: u64,
    /// How much higher the cap would have to be for all that is wanted to fit.
    pub shortfall_bytes: u64,
}

sized!(farfield_stats, shortfall_bytes);

/// Its counts and sizes. Cheap enough for every frame.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_runtime_get_stats(
    runtime: farfield_runtime,
    out_stats: *mut farfield_stats,
) -> farfield_status {
    guard(|| {
        let out = sized_output(out_stats, "out_stats")?;
        let stats = runtime.with_core(|runtime| Ok(runtime.stats()))?;
        out.fill(farfield_stats {
            size: 0,
            frames: stats.frames,
            frame_seconds: stats.frame_time.as_secs_f64(),
            levels_loaded: stats.levels_loaded,
            levels_unloaded: stats.levels_unloaded,
            levels_failed: stats.levels_failed,
            actors_spawned: stats.actors_spawned,
            actors_despawned: stats.actors_despawned,
            uploads: stats.uploads,
            releases: stats.releases,
            bytes_read: stats.bytes_read,
            bytes_uploaded: stats.bytes_uploaded,
            levels_pending: stats.levels_pending as u64,
            waiting_for_room: stats.waiting_for_room as u64,
            jobs_outstanding: stats.jobs_outstanding as u64,
            uploads_outstanding: stats.uploads_outstanding as u64,
            cap_bytes: stats.memory.cap_bytes,
            total_bytes: stats.memory.total_bytes,
            live_bytes: stats.memory.live_bytes,
            garbage_bytes: stats.memory.garbage_bytes,
            spare_bytes: stats.memory.spare_bytes,
            peak_bytes: stats.memory.peak_bytes,
            shortfall_bytes: stats.memory.shortfall_bytes,
        });
        Ok(())
    })
}

/// Changes the memory cap. A lower one is met over the coming frames. It fails, and changes
/// nothing, if the persistent levels and what lies within viewers' inner radii would not fit.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_runtime_set_memory_cap(
    runtime: farfield_runtime,
    bytes: u64,
) -> farfield_status {
    guard(|| runtime.with_core(|runtime| Ok(runtime.set_memory_cap(bytes)?)))
}

/// Has the coming frames collect all present garbage, without waiting out its delay.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_runtime_collect_garbage(runtime: farfield_runtime) -> farfield_status {
    guard(|| {
        runtime.with_core(|runtime| {
            runtime.collect_garbage();
            Ok(())
        })
    })
}
