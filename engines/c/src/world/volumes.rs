//! Volumes.

use farfield::{Volume, VolumeId};

use super::{farfield_level, farfield_world, level_in};
use crate::abi::*;
use crate::defs::{farfield_shape_desc, farfield_target};

/// A region of one world that asks for levels while a viewer is inside, and for a while after.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_volume {
    /// Opaque. Zero is no volume.
    pub id: u64,
}

impl farfield_world {
    fn volume_id(self, volume: farfield_volume) -> Result<VolumeId, Failure> {
        self.salt().remove(volume.id, "volume").map(VolumeId::from_bits)
    }
}

/// A volume to add to a running world.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_volume_desc {
    /// `sizeof(farfield_volume_desc)`.
    pub size: usize,
    /// The region. Required.
    pub shape: *const farfield_shape_desc,
    /// The levels that it asks for.
    pub levels: *const farfield_level,
    /// How many those are.
    pub level_count: usize,
    /// What it asks of them.
    pub target: MaybeUninit<farfield_target>,
    /// A flush is due while a viewer is inside and they are not there.
    pub blocking: MaybeUninit<bool>,
    /// It starts switched off.
    pub disabled: MaybeUninit<bool>,
}

sized!(farfield_volume_desc, disabled);

/// Adds a volume beside the map's. It lasts until you remove it or the world ends. `out_volume`
/// may be null.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_volume_add(
    world: farfield_world,
    desc: *const farfield_volume_desc,
    out_volume: *mut farfield_volume,
) -> farfield_status {
    guard(|| {
        let (out, desc) = (optional_output(out_volume, "out_volume")?, descriptor(desc)?);
        if desc.shape.is_null() {
            return Err(Failure::invalid("`shape` is null"));
        }
        let mut volume = Volume::new(descriptor(desc.shape)?.shape()?)
            .with_target(choice(desc.target, "target")?.into())
            .with_blocking(flag(desc.blocking))
            .with_enabled(!flag(desc.disabled));
        let id = world.with(|world| {
            for &level in array(desc.levels, desc.level_count, "levels")? {
                volume = volume.with_level(level_in(world, level)?);
            }
            Ok(world.add_volume(volume)?)
        })?;
        out.set(|| farfield_volume { id: world.salt().add(id.to_bits()) });
        Ok(())
    })
}

/// The map's volume of that name, ignoring case.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_volume_find(
    world: farfield_world,
    name: *const c_char,
    out_volume: *mut farfield_volume,
) -> farfield_status {
    guard(|| {
        let (out, name) = (output(out_volume, "out_volume")?, text(name, "name")?);
        out.id = world.salt().add(world.with(|world| Ok(world.volume(name)?))?.to_bits());
        Ok(())
    })
}

/// Switches a volume on or off. Switching it off is like leaving it.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_volume_set_enabled(
    world: farfield_world,
    volume: farfield_volume,
    enabled: MaybeUninit<bool>,
) -> farfield_status {
    guard(|| {
        world.with(|state| Ok(state.set_volume_enabled(world.volume_id(volume)?, flag(enabled))?))
    })
}

/// Removes a volume.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_volume_remove(
    world: farfield_world,
    volume: farfield_volume,
) -> farfield_status {
    guard(|| world.with(|state| Ok(state.remove_volume(world.volume_id(volume)?)?)))
}
