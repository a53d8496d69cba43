//! What game code does to actors. Each edit comes back in the change stream.

use farfield::{ActorTree, WorldState};

use super::{farfield_actor_key, farfield_world};
use crate::abi::*;
use crate::defs::farfield_actor_desc;

unsafe fn spawn(
    world: &mut WorldState,
    mut desc: farfield_actor_desc,
    template: Option<&str>,
) -> Result<u64, Failure> {
    if desc.id == 0 {
        desc.id = world.new_actor_id().to_bits();
    }
    let id = match template {
        Some(template) => world.spawn_from(template, desc.def()?)?,
        None => world.spawn(desc.def()?)?,
    };
    Ok(id.to_bits())
}

/// Adds an actor to its parent's level, or else the current one; a mobile actor goes to the level
/// where it stands. It is spawned once that level is visible and its assets are uploaded. If one
/// is missing, `FARFIELD_NOTICE_ACTOR_FAILED` says so. `out_id` may be null.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_actor_spawn(
    world: farfield_world,
    desc: *const farfield_actor_desc,
    out_id: *mut u64,
) -> farfield_status {
    guard(|| {
        let (out, desc) = (optional_output(out_id, "out_id")?, descriptor(desc)?);
        world.with(|world| spawn(world, desc, None)).map(|id| out.set(|| id))
    })
}

/// The same, with a copy of a cooked template's actors below it.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_actor_spawn_from(
    world: farfield_world,
    template_name: *const c_char,
    root: *const farfield_actor_desc,
    out_id: *mut u64,
) -> farfield_status {
    guard(|| {
        let (out, root) = (optional_output(out_id, "out_id")?, descriptor(root)?);
        let template = text(template_name, "template_name")?;
        world.with(|world| spawn(world, root, Some(template))).map(|id| out.set(|| id))
    })
}

/// Moves an actor: `transform` is to its parent, or for a root to the world.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_actor_set_transform(
    world: farfield_world,
    actor: farfield_actor_key,
    transform: *const farfield_transform,
) -> farfield_status {
    guard(|| {
        let transform = one(transform, "transform")?.transform("transform")?;
        world.with(|state| Ok(state.set_transform(world.key(actor)?, transform)?))
    })
}

/// Sets the property that has the value's `key`.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_actor_set_property(
    world: farfield_world,
    actor: farfield_actor_key,
    property: *const farfield_value,
) -> farfield_status {
    guard(|| {
        let property = one(property, "property")?;
        let (key, value) = (text(property.key, "key")?, property.read()?);
        world.with(|state| Ok(state.set_property(world.key(actor)?, key, value)?))
    })
}

/// Removes a property, even a cooked one.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_actor_remove_property(
    world: farfield_world,
    actor: farfield_actor_key,
    key: *const c_char,
) -> farfield_status {
    guard(|| world.with(|state| Ok(state.remove_property(world.key(actor)?, text(key, "key")?)?)))
}

/// Stores a copy of your own bytes with an actor, which come back as its `state` at every later
/// spawn, and are in saves. By handle it still works as the actor despawns. No change follows.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_actor_set_state(
    world: farfield_world,
    actor: farfield_actor_key,
    state: *const c_void,
    byte_count: usize,
) -> farfield_status {
    guard(|| {
        let state = bytes(state, byte_count, "state")?;
        world.with(|it| Ok(it.set_state(world.key(actor)?, state)?))
    })
}

/// Gives an actor a new parent where it stands, or none if `parent` is all zeros. It moves to that
/// parent's level with all below it.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_actor_reparent(
    world: farfield_world,
    actor: farfield_actor_key,
    parent: farfield_actor_key,
) -> farfield_status {
    guard(|| world.with(|state| Ok(state.reparent(world.key(actor)?, world.key(parent).ok())?)))
}

/// Destroys an actor and all below it, for good.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_actor_destroy(
    world: farfield_world,
    actor: farfield_actor_key,
) -> farfield_status {
    guard(|| world.with(|state| Ok(state.destroy(world.key(actor)?)?)))
}

/// A copy of an actor and all below it, to take to another world.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_tree {
    /// Opaque. Zero is no tree.
    pub id: u64,
}

static TREES: Registry<ActorTree> = Registry::new("tree");

/// Copies an actor and all below it, with their ids, properties and state. Destroy the copy when
/// you are done.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_tree_copy(
    world: farfield_world,
    root: farfield_actor_key,
    out_tree: *mut farfield_tree,
) -> farfield_status {
    guard(|| {
        let out = output(out_tree, "out_tree")?;
        out.id = TREES.insert(world.with(|state| Ok(state.copy_tree(world.key(root)?)?))?);
        Ok(())
    })
}

/// Spawns a copy in any world with the same archives, where it stood. It fails, and changes
/// nothing, if one of its ids is in use.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_tree_spawn(
    world: farfield_world,
    tree: farfield_tree,
) -> farfield_status {
    guard(|| world.with(|world| Ok(world.spawn_tree(&*TREES.get(tree.id)?).map(drop)?)))
}

/// Frees a copy.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_tree_destroy(tree: farfield_tree) -> farfield_status {
    guard(|| TREES.remove(tree.id).map(drop))
}
