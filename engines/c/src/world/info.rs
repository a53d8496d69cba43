//! What holds for a whole world.

use farfield::Aabb;

use super::{farfield_level, farfield_world, level_of};
use crate::abi::*;

/// A world's map and its settings. Later versions may add fields at the end.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_world_info {
    /// The name of its map.
    pub map: *const c_char,
    /// The game mode that the map asks for, or null.
    pub game_mode: *const c_char,
    /// In metres per second squared, for the engine's physics.
    pub gravity: [f64; 3],
    /// An actor below this is reported as fallen; `-INFINITY` if there is none.
    pub kill_height: f64,
    /// The size of the engine's unit. farfield always works in metres.
    pub metres_per_unit: f64,
    /// The range, in metres, of levels that have none of their own.
    pub default_range: f64,
    /// How many actors the engine has.
    pub actor_count: usize,
    /// The level that new actors go into.
    pub current_level: farfield_level,
    /// The low 32 bits of every level are below this.
    pub level_count: u32,
    /// It loads, and spawns nothing.
    pub is_hidden: bool,
    /// It has been closed, and has despawned everything.
    pub is_closed: bool,
}

/// Describes a world. The answer is lent.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_world_describe(
    world: farfield_world,
    out_info: *mut *const farfield_world_info,
) -> farfield_status {
    guard(|| {
        let out = output(out_info, "out_info")?;
        *out = answer("farfield_world_describe", |arena| {
            world.with(|world| {
                let settings = world.settings();
                Ok(arena.one(farfield_world_info {
                    map: arena.text(world.map_name()),
                    game_mode: arena.optional_text(settings.game_mode()),
                    gravity: settings.gravity(),
                    kill_height: settings.kill_height().unwrap_or(f64::NEG_INFINITY),
                    metres_per_unit: settings.metres_per_unit(),
                    default_range: world.streamer().default_range(),
                    actor_count: world.actor_count(),
                    level_count: world.streamer().level_count(),
                    current_level: level_of(world, world.current_level()),
                    is_hidden: world.is_hidden(),
                    is_closed: world.is_closed(),
                }))
            })
        })?;
        Ok(())
    })
}

/// The box around all of a world's levels, or `FARFIELD_ERROR_NOT_FOUND` if none has bounds. It
/// visits every level.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_world_bounds(
    world: farfield_world,
    out_bounds: *mut farfield_box,
) -> farfield_status {
    guard(|| {
        let out = output(out_bounds, "out_bounds")?;
        let bounds = world.with(|world| {
            let levels = world.streamer().level_ids();
            let levels = levels.filter(|&level| world.level_name(level).is_some());
            let bounds = levels.filter_map(|level| world.streamer().bounds(level));
            Ok(bounds.reduce(|all: Aabb, next| all.union(next)))
        })?;
        *out = bounds.ok_or_else(|| Failure::not_found("no level of the world has bounds"))?.into();
        Ok(())
    })
}

/// Keeps every level from being shown, or lets them be again. A hidden world loads as usual, and
/// an area of it is ready once it is loaded.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_world_set_hidden(
    world: farfield_world,
    hidden: MaybeUninit<bool>,
) -> farfield_status {
    guard(|| world.apply(|world| world.set_hidden(flag(hidden))))
}

/// Changes the range, in metres, of the levels that have none of their own.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_world_set_default_range(
    world: farfield_world,
    metres: f64,
) -> farfield_status {
    guard(|| world.with(|world| Ok(world.set_default_range(metres)?)))
}

/// Tries again every level, and every single actor, that has failed and is still wanted.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_world_retry_failed(world: farfield_world) -> farfield_status {
    guard(|| world.apply(|world| world.retry_failed()))
}
