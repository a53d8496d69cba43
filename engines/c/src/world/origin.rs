//! Origin shifting.

use super::{farfield_viewer, farfield_world};
use crate::abi::*;

/// The world position that is the engine's zero, as of the last shift that it took. Only an actor's
/// matrices are relative to it.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_origin_get(
    world: farfield_world,
    out_origin: *mut farfield_point,
) -> farfield_status {
    guard(|| {
        let out = output(out_origin, "out_origin")?;
        let [x, y, z] = world.with(|world| Ok(world.origin()))?;
        *out = farfield_point { x, y, z };
        Ok(())
    })
}

/// Queues a `FARFIELD_CHANGE_ORIGIN_SHIFT`. Nothing is loaded or spawned again.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_origin_set(
    world: farfield_world,
    x: f64,
    y: f64,
    z: f64,
) -> farfield_status {
    guard(|| world.with(|world| Ok(world.set_origin([x, y, z])?)))
}

/// Shifts the origin to a viewer whenever that is more than `metres` from it. At 4,096 m a `float`
/// is good to half a millimetre.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_origin_follow(
    world: farfield_world,
    viewer: farfield_viewer,
    metres: f64,
) -> farfield_status {
    guard(|| world.with(|state| Ok(state.follow_with_origin(world.viewer_id(viewer)?, metres)?)))
}

/// Leaves the origin where it is from now on.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_origin_stop_following(world: farfield_world) -> farfield_status {
    guard(|| world.apply(|world| world.stop_following_with_origin()))
}
