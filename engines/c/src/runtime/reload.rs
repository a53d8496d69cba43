//! Replacing what has changed on disk, while playing.

use farfield::RuntimeBuilder;

use super::{farfield_runtime, farfield_runtime_desc};
use crate::abi::*;
use crate::library::{FARFIELD_FEATURE_WATCH, require_feature};
use crate::world::farfield_promise;

impl farfield_runtime_desc {
    pub(super) unsafe fn add_watching(
        &self,
        builder: RuntimeBuilder,
    ) -> Result<RuntimeBuilder, Failure> {
        let settle_time = time_setting(self.settle_seconds, "settle_seconds")?;
        if flag(self.watch) || settle_time.is_some() {
            require_feature(FARFIELD_FEATURE_WATCH)?;
        }
        #[cfg(feature = "watch")]
        let builder =
            builder.watch(flag(self.watch)).given(settle_time, RuntimeBuilder::settle_time);
        Ok(builder)
    }
}

/// Opens every mount again, and has the coming frames replace what has changed. Play's changes,
/// viewers and ids are kept. If the new version is broken, the old one goes on and the promise says
/// why. It is yours to release; `out_promise` may be null.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_runtime_reload(
    runtime: farfield_runtime,
    out_promise: *mut farfield_promise,
) -> farfield_status {
    guard(|| {
        let out = optional_output(out_promise, "out_promise")?;
        let promise = runtime.with_core(|runtime| Ok(runtime.reload()))?;
        out.set(|| promise.into());
        Ok(())
    })
}

/// Mounts a patch or a folder over the rest, as part of a reload; if that fails, it is not
/// mounted. The promise is yours to release; `out_promise` may be null.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_runtime_mount_patch(
    runtime: farfield_runtime,
    path: *const c_char,
    out_promise: *mut farfield_promise,
) -> farfield_status {
    guard(|| {
        let (out, path) = (optional_output(out_promise, "out_promise")?, text(path, "path")?);
        let promise = runtime.with_core(|runtime| Ok(runtime.mount_patch(path)))?;
        out.set(|| promise.into());
        Ok(())
    })
}

/// `FARFIELD_PENDING` during a reload. After one that failed, and until the next good one, it is
/// why that did.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_runtime_reload_status(runtime: farfield_runtime) -> farfield_status {
    guard(|| {
        runtime.with_core(|runtime| match runtime.reload_error() {
            _ if runtime.is_reloading() => Err(Failure::pending("a reload is under way")),
            Some(error) => Err(error.clone().into()),
            None => Ok(()),
        })
    })
}
