//! Data layers.

use super::farfield_world;
use crate::abi::*;
use crate::defs::farfield_layer_state;

/// Switches a data layer. Its levels are never more than its state allows, whoever asks.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_layer_set(
    world: farfield_world,
    name: *const c_char,
    state: MaybeUninit<farfield_layer_state>,
) -> farfield_status {
    guard(|| {
        let (name, state) = (text(name, "name")?, choice(state, "state")?);
        world.with(|world| Ok(world.set_layer(name, state.into())?))
    })
}

/// The state of the data layer of that name, ignoring case.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_layer_get(
    world: farfield_world,
    name: *const c_char,
    out_state: *mut farfield_layer_state,
) -> farfield_status {
    guard(|| {
        let (out, name) = (output(out_state, "out_state")?, text(name, "name")?);
        *out = world.with(|world| Ok(world.streamer().layer(world.layer(name)?)))?.into();
        Ok(())
    })
}

/// The names of the map's data layers. The answer is lent.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_layer_list(
    world: farfield_world,
    out_names: *mut *const *const c_char,
    out_count: *mut usize,
) -> farfield_status {
    guard(|| {
        array_output(out_names, out_count, "out_names")?.answer("farfield_layer_list", |arena| {
            world.with(|world| Ok(arena.array(world.layers().map(|(name, _)| arena.text(name)))))
        })
    })
}
