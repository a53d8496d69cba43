//! What worlds share: the loader, the memory cap, the uploads and the change stream.

mod assets;
mod change;
mod frame;
mod lending;
mod reload;
mod salt;
mod settings;
mod stats;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use farfield::Runtime;
use farfield::game::Engine;

pub use self::assets::*;
pub use self::change::*;
pub use self::frame::*;
use self::lending::Lender;
pub use self::reload::*;
pub(crate) use self::salt::Salt;
pub use self::settings::*;
pub use self::stats::*;
use crate::abi::*;
use crate::game::Contexts;
use crate::loader::{Hosted, Waits, farfield_loader};
use crate::world::{Furnishings, Worlds, farfield_world};

/// Any number of worlds over one loader, one memory cap and one change stream.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_runtime {
    /// Opaque. Zero is no runtime.
    pub id: u64,
}

/// A runtime's hold on its loader, which no other may have meanwhile.
struct Lease(Arc<Hosted>);

impl Lease {
    fn new(hosted: &Arc<Hosted>) -> Result<Self, Failure> {
        if hosted.in_runtime.swap(true, Ordering::AcqRel) {
            return Err(Failure::invalid("the loader has a runtime already: give each its own"));
        }
        Ok(Self(hosted.clone()))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.loader.set_spare_limit(u64::MAX);
        self.0.in_runtime.store(false, Ordering::Release);
    }
}

/// What a runtime's handle names.
pub(crate) struct Running {
    pub(crate) engine: Engine,
    pub(crate) worlds: Worlds,
    pub(crate) contexts: Contexts,
    pub(crate) furnishings: Furnishings,
    /// How attempts to open worlds have ended, since the host last heard.
    pub(crate) opened: VecDeque<(farfield_world, Result<(), Failure>)>,
    /// What errors call its archive.
    pub(crate) archive: Option<String>,
    lender: Lender,
    /// Last, so that the workers end after all else has been handed to them.
    lease: Lease,
}

impl Running {
    pub(crate) fn waits(&self) -> Waits {
        self.lease.0.waits.clone()
    }
}

static RUNTIMES: Table<Running> = Table::new("runtime");

impl farfield_runtime {
    pub(crate) fn with<T>(
        self,
        body: impl FnOnce(&mut Running) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        // Even an idle one is refused, so that a mistake shows every time.
        outside_callbacks("using a runtime or its worlds")?;
        RUNTIMES.with(self.id, body)
    }

    pub(crate) fn with_core<T>(
        self,
        body: impl FnOnce(&mut Runtime) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        self.with(|running| body(running.engine.runtime_mut()))
    }
}

/// Makes a runtime with no world yet. It reads the header of each file that `desc` names, and
/// waits for nothing else. Destroy it when you are done.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_runtime_create(
    desc: *const farfield_runtime_desc,
    out_runtime: *mut farfield_runtime,
) -> farfield_status {
    guard(|| {
        let out = output(out_runtime, "out_runtime")?;
        outside_callbacks("making a runtime")?;
        out.id = RUNTIMES.insert(descriptor(desc)?.start()?);
        Ok(())
    })
}

/// Frees a runtime with its worlds and contexts, and lets go of its loader. It sends no more
/// changes: to be told to despawn and release everything, and to finish writing saves, call
/// `farfield_begin_close` first.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_runtime_destroy(runtime: farfield_runtime) -> farfield_status {
    guard(|| {
        outside_callbacks("destroying a runtime")?;
        RUNTIMES.remove(runtime.id).map(drop)
    })
}

/// Gives a new handle to a runtime's loader. Destroy it when you are done.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_runtime_loader(
    runtime: farfield_runtime,
    out_loader: *mut farfield_loader,
) -> farfield_status {
    guard(|| {
        let out = output(out_loader, "out_loader")?;
        *out = runtime.with(|running| Ok(farfield_loader::to(running.lease.0.clone())))?;
        Ok(())
    })
}
