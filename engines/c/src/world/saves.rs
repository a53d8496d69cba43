//! Saves, and one level's changes for a client.

use farfield::{LevelChanges, Save};

use super::{farfield_level, farfield_promise, farfield_world, level_in};
use crate::abi::*;
use crate::library::farfield_bytes;
use crate::runtime::farfield_runtime;

/// All that play had changed in a world at one moment. It outlives the world.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_save {
    /// Opaque. Zero is no save.
    pub id: u64,
}

static SAVES: Registry<Save> = Registry::new("save");

impl farfield_save {
    pub(crate) fn get(self) -> Result<Save, Failure> {
        SAVES.get(self.id).map(|save| Save::clone(&save))
    }
}

/// Takes a cheap snapshot of actors, data layers and added levels. It has what farfield was told,
/// so report where live actors are, and store their state, first. Destroy it when you are done.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_save_take(
    world: farfield_world,
    out_save: *mut farfield_save,
) -> farfield_status {
    guard(|| {
        let out = output(out_save, "out_save")?;
        out.id = SAVES.insert(world.with(|world| Ok(world.save()))?);
        Ok(())
    })
}

/// Replaces all that play has changed with what a save holds. Every actor is despawned and spawned
/// again, within the frames' budgets. The promise is yours to release; `out_promise` may be null.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_save_restore(
    world: farfield_world,
    save: farfield_save,
    out_promise: *mut farfield_promise,
) -> farfield_status {
    guard(|| {
        let (out, save) = (optional_output(out_promise, "out_promise")?, save.get()?);
        let promise = world.with(|world| Ok(world.restore(&save)?))?;
        out.set(|| promise.into());
        Ok(())
    })
}

/// Encodes a save on this thread, versioned and checksummed. The bytes are yours to release.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_save_encode(
    save: farfield_save,
    out_bytes: *mut farfield_bytes,
) -> farfield_status {
    guard(|| {
        let (out, mut bytes) = (output(out_bytes, "out_bytes")?, Vec::new());
        save.get()?.write_to(&mut bytes)?;
        *out = farfield_bytes::keep(bytes)?;
        Ok(())
    })
}

/// Reads a save from bytes; any are safe to give it. Destroy it when you are done.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_save_decode(
    data: *const c_void,
    byte_count: usize,
    out_save: *mut farfield_save,
) -> farfield_status {
    guard(|| {
        let out = output(out_save, "out_save")?;
        out.id = SAVES.insert(Save::read_from(bytes(data, byte_count, "data")?)?);
        Ok(())
    })
}

/// Has a job encode a save and put it in a file, so that a crash leaves the earlier file whole.
/// You may destroy the save at once. The promise is yours to release; `out_promise` may be null.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_save_write_file(
    runtime: farfield_runtime,
    save: farfield_save,
    path: *const c_char,
    out_promise: *mut farfield_promise,
) -> farfield_status {
    guard(|| {
        let out = optional_output(out_promise, "out_promise")?;
        let (save, path) = (save.get()?, text(path, "path")?);
        let promise = runtime.with_core(|runtime| Ok(runtime.write_save(save, path)))?;
        out.set(|| promise.into());
        Ok(())
    })
}

/// Reads a save from a file, on this thread. Destroy it when you are done.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_save_read_file(
    path: *const c_char,
    out_save: *mut farfield_save,
) -> farfield_status {
    guard(|| {
        let out = output(out_save, "out_save")?;
        out.id = SAVES.insert(Save::read_file(text(path, "path")?)?);
        Ok(())
    })
}

/// The name of the map that it is a save of. The answer is lent.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_save_map(
    save: farfield_save,
    out_name: *mut *const c_char,
) -> farfield_status {
    guard(|| {
        let out = output(out_name, "out_name")?;
        *out = answer("farfield_save_map", |arena| Ok(arena.text(save.get()?.map_name())))?;
        Ok(())
    })
}

/// Frees a save.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_save_destroy(save: farfield_save) -> farfield_status {
    guard(|| SAVES.remove(save.id).map(drop))
}

/// Encodes what play has changed in one level, for a server to send to a client. The bytes are
/// yours to release.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_level_export(
    world: farfield_world,
    level: farfield_level,
    out_bytes: *mut farfield_bytes,
) -> farfield_status {
    guard(|| {
        let out = output(out_bytes, "out_bytes")?;
        let changes = world.with(|world| Ok(world.export_level(level_in(world, level)?)?))?;
        *out = farfield_bytes::keep(changes.to_bytes()?)?;
        Ok(())
    })
}

/// Makes a level as it is in the world that exported it, which runs the same cook of the map. Any
/// bytes are safe to give it.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_level_apply(
    world: farfield_world,
    data: *const c_void,
    byte_count: usize,
) -> farfield_status {
    guard(|| {
        let changes = LevelChanges::from_bytes(bytes(data, byte_count, "data")?)?;
        world.with(|world| Ok(world.apply_level(&changes)?))
    })
}
