//! The engine's say about assets: deferring uploads, correcting sizes, and holds.

use farfield::{Asset, AssetHandle, HoldId, Runtime};

use super::{Salt, farfield_runtime};
use crate::abi::*;
use crate::library::farfield_bytes;
use crate::world::progress_of;

/// An asset, from its upload to its release. Each upload gets a new one.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_asset_handle {
    /// What to key the engine's copy by. Zero is no asset. Its low 32 bits are a small number that
    /// no other uploaded asset of the runtime has.
    pub id: u64,
}

/// An asset that the engine has. Later versions may add fields at the end.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_asset {
    /// Its handle.
    pub handle: farfield_asset_handle,
    /// What other assets call it. Around a reload, several that are uploaded have the same.
    pub name: *const c_char,
    /// The kind of its package.
    pub kind: farfield_kind,
}

/// An asset that game code keeps uploaded.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_hold {
    /// Opaque. Zero is no hold.
    pub id: u64,
}

impl farfield_runtime {
    pub(crate) fn asset(self, asset: &Asset) -> farfield_asset_handle {
        farfield_asset_handle { id: Salt::of(self.id).add(asset.handle().to_bits()) }
    }

    /// Runs a call that says whether the asset was in a state to take it.
    fn tell(
        self,
        asset: farfield_asset_handle,
        refusal: &str,
        call: impl FnOnce(&mut Runtime, AssetHandle) -> bool,
    ) -> Result<(), Failure> {
        self.with_core(|runtime| {
            let handle = AssetHandle::from_bits(Salt::of(self.id).remove(asset.id, "asset")?);
            call(runtime, handle).then_some(()).ok_or_else(|| Failure::stale(refusal))
        })
    }

    fn hold(self, hold: farfield_hold) -> Result<HoldId, Failure> {
        Salt::of(self.id).remove(hold.id, "hold").map(HoldId::from_bits)
    }
}

const NOT_AWAITED: &str = "the asset has been released, or its upload is not deferred";

/// Says that the upload just taken will finish later. Actors that need it, and readiness, wait
/// until it is acknowledged or failed. Its bytes still go with the change, unless you keep them.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_upload_defer(runtime: farfield_runtime) -> farfield_status {
    guard(|| {
        runtime.with(|running| {
            running.engine.runtime_mut().defer(running.lender.upload()?)?;
            Ok(())
        })
    })
}

/// Keeps the bytes of the upload just taken where they are, until you release them. They may
/// outlive the asset and the runtime.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_upload_keep(
    runtime: farfield_runtime,
    out_bytes: *mut farfield_bytes,
) -> farfield_status {
    guard(|| {
        let out = output(out_bytes, "out_bytes")?;
        let bytes = runtime.with(|running| Ok(running.lender.upload()?.bytes().cloned()))?;
        let why = || Failure::invalid("the upload has a prepared value, and no bytes");
        *out = farfield_bytes::keep(bytes.ok_or_else(why)?)?;
        Ok(())
    })
}

/// Ends a deferred upload. One may be released before it ends; this is then `FARFIELD_ERROR_STALE`,
/// and does no harm.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_upload_acknowledge(
    runtime: farfield_runtime,
    asset: farfield_asset_handle,
) -> farfield_status {
    guard(|| runtime.tell(asset, NOT_AWAITED, Runtime::acknowledge))
}

/// Fails the upload just taken or a deferred one, and with it the levels that need it. The asset
/// is still released.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_upload_fail(
    runtime: farfield_runtime,
    asset: farfield_asset_handle,
    message: *const c_char,
) -> farfield_status {
    guard(|| {
        let why = lossy_text(message);
        runtime.tell(asset, NOT_AWAITED, |runtime, asset| runtime.fail_upload(asset, why))
    })
}

/// Corrects what the engine's copy of an asset counts toward the cap, which is at first the size
/// of its package.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_asset_set_bytes(
    runtime: farfield_runtime,
    asset: farfield_asset_handle,
    bytes: u64,
) -> farfield_status {
    let set = |runtime: &mut Runtime, asset| runtime.set_asset_bytes(asset, bytes);
    guard(|| runtime.tell(asset, "the asset has been released", set))
}

/// An uploaded asset by name, such as one that is held. A reload gives the name to another.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_asset_find(
    runtime: farfield_runtime,
    name: *const c_char,
    out_asset: *mut farfield_asset_handle,
) -> farfield_status {
    guard(|| {
        let (out, name) = (output(out_asset, "out_asset")?, text(name, "name")?);
        let why = || Failure::not_found(format_args!("no asset {name:?} is uploaded"));
        *out = runtime.asset(&runtime.with_core(|runtime| runtime.asset(name).ok_or_else(why))?);
        Ok(())
    })
}

/// Has an asset and its dependencies uploaded, under the cap, and kept until you release the hold
/// or close the runtime.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_hold_add(
    runtime: farfield_runtime,
    name: *const c_char,
    out_hold: *mut farfield_hold,
) -> farfield_status {
    guard(|| {
        let (out, name) = (output(out_hold, "out_hold")?, text(name, "name")?);
        let hold = runtime.with_core(|runtime| Ok(runtime.hold(name)))?;
        out.id = Salt::of(runtime.id).add(hold.to_bits());
        Ok(())
    })
}

/// How far a held asset has come, from 0 to exactly 1 once it is uploaded. It fails if the asset
/// did, or does not fit.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_hold_readiness(
    runtime: farfield_runtime,
    hold: farfield_hold,
    out_progress: *mut f32,
) -> farfield_status {
    guard(|| {
        let out = output(out_progress, "out_progress")?;
        *out =
            progress_of(runtime.with_core(|core| Ok(core.hold_readiness(runtime.hold(hold)?)))?)?;
        Ok(())
    })
}

/// Ends a hold.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_hold_release(
    runtime: farfield_runtime,
    hold: farfield_hold,
) -> farfield_status {
    guard(|| {
        let released = runtime.with_core(|core| Ok(core.release_hold(runtime.hold(hold)?)))?;
        released.then_some(()).ok_or_else(|| Failure::stale("the hold has ended"))
    })
}
