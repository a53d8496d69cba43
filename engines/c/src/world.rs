//! Opening and destroying worlds, and the table that makes a stale handle an error.

use std::collections::BTreeMap;
use std::ffi::c_char;
use std::mem::{MaybeUninit, offset_of};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use farfield::World;

use crate::arguments::{Descriptor, descriptor, output, text};
use crate::lending::Lender;
use crate::status::farfield_status::{self, FARFIELD_ERROR_PANIC, FARFIELD_ERROR_STALE};
use crate::status::{Failure, guard};

/// A running map, with its loader and workers. No id is used twice in a process.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_world {
    /// Opaque. Zero is no world.
    pub id: u64,
}

/// What to open, and how.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_world_desc {
    /// `sizeof(farfield_world_desc)`.
    pub size: usize,
    /// The archive. Required.
    pub path: *const c_char,
    /// The map to run; by default the archive's first.
    pub map: *const c_char,
    /// The most that levels and assets may take; by default 2 GiB.
    pub memory_cap_bytes: u64,
    /// A frame starts no more uploads once they add up to this; by default 64 MiB.
    pub upload_bytes_per_frame: u64,
}

// SAFETY: it is `repr(C)`, starts with its size, and has only numbers and raw pointers.
unsafe impl Descriptor for farfield_world_desc {
    const NAME: &str = "farfield_world_desc";
    const FIRST_SIZE: usize = offset_of!(Self, upload_bytes_per_frame) + size_of::<u64>();
}

/// What a handle names.
pub(crate) struct Opened {
    pub(crate) world: World,
    pub(crate) lender: Lender,
}

static WORLDS: RwLock<BTreeMap<u64, Arc<Mutex<Opened>>>> = RwLock::new(BTreeMap::new());
static NEXT_ID: AtomicU64 = AtomicU64::new(1);

impl farfield_world {
    fn stale(self) -> Failure {
        let why = format!("world {} was destroyed, or never opened", self.id);
        Failure::new(FARFIELD_ERROR_STALE, why)
    }

    /// Runs `body` with the world locked. The table is not, so a flush holds up no other world.
    pub(crate) fn with<T>(
        self,
        body: impl FnOnce(&mut Opened) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let found = WORLDS.read().unwrap_or_else(PoisonError::into_inner).get(&self.id).cloned();
        let found = found.ok_or_else(|| self.stale())?;
        let mut opened = found.lock().map_err(|_| {
            Failure::new(FARFIELD_ERROR_PANIC, "an earlier call on this world panicked")
        })?;
        body(&mut opened)
    }
}

/// Opens an archive, starts its workers and runs a map. It blocks until the map is read, but loads
/// no level. End the world with `farfield_world_destroy`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_world_open(
    desc: *const farfield_world_desc,
    out_world: Option<&mut MaybeUninit<farfield_world>>,
) -> farfield_status {
    guard(|| {
        let out = output(out_world, farfield_world { id: 0 }, "out_world")?;
        // SAFETY: the crate's contract covers the descriptor and the text that it points to.
        let (desc, path, map) = unsafe {
            let desc = descriptor(desc)?;
            (desc, text(desc.path, "path")?, text(desc.map, "map")?)
        };
        let path =
            path.ok_or_else(|| Failure::invalid("a world needs the `path` of an archive"))?;
        let mut builder = World::builder();
        if let Some(map) = map {
            builder = builder.map(map);
        }
        if desc.memory_cap_bytes != 0 {
            builder = builder.memory_cap(desc.memory_cap_bytes);
        }
        if desc.upload_bytes_per_frame != 0 {
            builder = builder.upload_bytes_per_frame(desc.upload_bytes_per_frame);
        }
        let opened = Opened { world: builder.open(path)?, lender: Lender::default() };
        out.id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let mut worlds = WORLDS.write().unwrap_or_else(PoisonError::into_inner);
        worlds.insert(out.id, Arc::new(Mutex::new(opened)));
        Ok(())
    })
}

/// Frees a world and stops its workers. It sends no more changes: to be told to despawn and
/// release everything, call `farfield_begin_close` first.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_world_destroy(world: farfield_world) -> farfield_status {
    guard(|| {
        let removed = WORLDS.write().unwrap_or_else(PoisonError::into_inner).remove(&world.id);
        removed.map(drop).ok_or_else(|| world.stale())
    })
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use farfield::build::{MapDef, NoAssets, WorldWriter};
    use farfield::loader::ArchiveWriter;

    use super::*;
    use crate::{farfield_begin_frame, farfield_error_message};

    #[test]
    fn a_panic_is_a_status_and_leaves_its_world_only_to_destroy() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("empty.pack");
        let mut writer = WorldWriter::new(ArchiveWriter::create(&path).unwrap());
        writer.add_map(MapDef::new("empty"), &mut NoAssets).unwrap();
        writer.finish().unwrap();
        let opened = Opened { world: World::open(path).unwrap(), lender: Lender::default() };
        let world = farfield_world { id: NEXT_ID.fetch_add(1, Ordering::Relaxed) };
        WORLDS.write().unwrap().insert(world.id, Arc::new(Mutex::new(opened)));

        assert_eq!(guard(|| world.with(|_| panic!("a bug"))), FARFIELD_ERROR_PANIC);
        // SAFETY: the message is never null, and no call fails while it is read.
        let message = unsafe { CStr::from_ptr(farfield_error_message()) };
        assert_eq!(message, c"farfield panicked: a bug");
        assert_eq!(farfield_begin_frame(world, 0.0, 0.0), FARFIELD_ERROR_PANIC);
        assert_eq!(farfield_world_destroy(world), farfield_status::FARFIELD_OK);
    }
}
