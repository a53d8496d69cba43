//! Mounting archives and folders.

use std::sync::PoisonError;

use farfield::loader::{Error, Loader, MappedSource, MountId};

use super::{farfield_loader, farfield_source_desc};
use crate::abi::*;

/// An archive or a folder on one loader.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_mount {
    /// Opaque. Zero is no mount.
    pub id: u64,
}

impl farfield_loader {
    fn mount(
        self,
        out: Optional<'_, farfield_mount>,
        mount: impl FnOnce(&Loader) -> Result<MountId, Error>,
    ) -> Result<(), Failure> {
        self.with(|hosted| {
            let mount = mount(&hosted.loader)?;
            out.set(|| {
                let id = new_id();
                hosted.mounts.lock().unwrap_or_else(PoisonError::into_inner).insert(id, mount);
                farfield_mount { id }
            });
            Ok(())
        })
    }
}

/// Mounts an archive, a patch, a folder or an address. A later mount overrides earlier ones by
/// name. It reads a file's header, and no more; for an address it does no I/O at all. `out_mount`
/// may be null.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_loader_mount(
    loader: farfield_loader,
    path: *const c_char,
    out_mount: *mut farfield_mount,
) -> farfield_status {
    guard(|| {
        let (out, path) = (optional_output(out_mount, "out_mount")?, text(path, "path")?);
        loader.mount(out, |loader| loader.mount(path))
    })
}

/// Mounts an archive by mapping it into memory, so that uncompressed packages are never copied. No
/// process may cut the file or write to it while it is in use; replacing it by renaming is safe.
/// `out_mount` may be null.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_loader_mount_mapped(
    loader: farfield_loader,
    path: *const c_char,
    out_mount: *mut farfield_mount,
) -> farfield_status {
    guard(|| {
        let (out, path) = (optional_output(out_mount, "out_mount")?, text(path, "path")?);
        loader.mount(out, |loader| loader.mount_source(MappedSource::open(path)?))
    })
}

/// Mounts an archive that is in your memory or behind your I/O. It never blocks. One in memory is
/// checked here; any other is first read, and may fail, when a load looks in it. `out_mount` may
/// be null.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_loader_mount_source(
    loader: farfield_loader,
    desc: *const farfield_source_desc,
    out_mount: *mut farfield_mount,
) -> farfield_status {
    guard(|| {
        let out = optional_output(out_mount, "out_mount")?;
        let (source, owned) = descriptor(desc)?.source()?;
        loader.mount(out, |loader| loader.mount_source(source)).map(|()| owned.adopt())
    })
}

/// Takes a mount out of later look-ups. Its loaded packages stay valid, and loads that were
/// already looked up go on.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_loader_unmount(
    loader: farfield_loader,
    mount: farfield_mount,
) -> farfield_status {
    guard(|| {
        loader.with(|hosted| {
            let id = hosted.mounts.lock().unwrap_or_else(PoisonError::into_inner).remove(&mount.id);
            let unmounted = id.is_some_and(|id| hosted.loader.unmount(id));
            unmounted.then_some(()).ok_or_else(|| stale("mount", mount.id))
        })
    })
}
