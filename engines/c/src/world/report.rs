//! What the engine has done to its own actors. It is kept like game code's edits, but never comes
//! back in the change stream.

use super::{farfield_actor_handle, farfield_level, farfield_world, level_in};
use crate::abi::*;

/// Says where actors are now: each transform is to the parent, or for a root to the world. Report
/// those that moved, every frame or few; it is how a mobile actor changes level. All that can be
/// are applied, and the error is that of one that could not. No change is sent back.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_report_transforms(
    world: farfield_world,
    actors: *const farfield_actor_handle,
    transforms: *const farfield_transform,
    count: usize,
) -> farfield_status {
    guard(|| {
        let moves =
            array(actors, count, "actors")?.iter().zip(array(transforms, count, "transforms")?);
        let mut refused = None;
        let moves = moves.filter_map(|(&actor, transform)| {
            let read = || Ok((world.handle(actor)?, transform.transform("transforms")?));
            read().map_err(|why: Failure| _ = refused.get_or_insert(why)).ok()
        });
        world.with(|state| Ok(state.report().transforms(moves)?))?;
        refused.map_or(Ok(()), Err)
    })
}

/// Says that the property with the value's `key` has a new value. No change is sent back.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_report_property(
    world: farfield_world,
    actor: farfield_actor_handle,
    property: *const farfield_value,
) -> farfield_status {
    guard(|| {
        let property = one(property, "property")?;
        let (key, value) = (text(property.key, "key")?, property.read()?);
        world.with(|state| Ok(state.report().property(world.handle(actor)?, key, value)?))
    })
}

/// Says that an actor has a new parent, or none if that is zero, and has not moved in the world.
/// No change is sent back.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_report_parent(
    world: farfield_world,
    actor: farfield_actor_handle,
    parent: farfield_actor_handle,
) -> farfield_status {
    let parent = world.handle(parent).ok();
    guard(|| world.with(|state| Ok(state.report().parent(world.handle(actor)?, parent)?)))
}

/// Says that an actor is gone for good, with all below it. No despawn is sent for them.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_report_destroyed(
    world: farfield_world,
    actor: farfield_actor_handle,
) -> farfield_status {
    guard(|| world.with(|state| Ok(state.report().destroyed(world.handle(actor)?)?)))
}

/// Says that the engine has dropped all of a level's actors. None is destroyed: if the level is
/// still wanted, they are spawned again.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_report_level_cleared(
    world: farfield_world,
    level: farfield_level,
) -> farfield_status {
    guard(|| {
        world.with(|world| level_in(world, level).map(|level| world.report().level_cleared(level)))
    })
}
