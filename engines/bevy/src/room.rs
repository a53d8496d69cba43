//! Keeps the growth of Bevy's tables out of play.
//!
//! A full table doubles, and copies all its rows within one spawn: for a few thousand entities that
//! takes a whole budget. So one that is filling up is given its room while it is still small. Rows
//! that are never used take address space alone.

use bevy_ecs::bundle::NoBundleEffect;
use bevy_ecs::prelude::*;

/// A table that fills this many rows is likely to fill many more.
pub(crate) const TELLING_ROWS: usize = 256;
pub(crate) const ROOMY_ROWS: usize = 16_384;

/// Call it after spawning `entity` with a `B`.
pub(crate) fn keep_room<B: Bundle<Effect: NoBundleEffect>>(world: &mut World, entity: Entity) {
    let Ok(entity) = world.get_entity(entity) else { return };
    let table = &world.storages().tables[entity.location().table_id];
    let rows = table.entity_count() as usize;
    if rows == table.capacity() && (TELLING_ROWS..ROOMY_ROWS / 2).contains(&rows) {
        // Bevy reserves only for a batch, and takes an id for each entity that it might have. To
        // give those back is slow, and garbles its list of free ids. So they come from a spare
        // allocator, and the batch, which is empty and owns nothing, is never ended.
        let ids = std::mem::take(world.entity_allocator_mut());
        std::mem::forget(world.spawn_batch((rows..ROOMY_ROWS).filter_map(|_| None::<B>)));
        *world.entity_allocator_mut() = ids;
    }
}
