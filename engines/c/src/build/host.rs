//! What the host does for a writer: storage, assets and threads.

use std::ffi::CString;
use std::io;

use farfield::Kind;
use farfield::build::{AssetDef, AssetProvider, NoAssets};
use farfield::loader::{BoxError, Sink};

use super::*;

/// Storage of your own for an archive. It starts empty. Its first bytes are zeros until the last
/// write, so an unfinished archive never opens.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_sink_desc {
    /// `sizeof(farfield_sink_desc)`.
    pub size: usize,
    /// What errors call it.
    pub name: *const c_char,
    /// Passed to its functions.
    pub user: *mut c_void,
    /// Stores all the bytes at `offset`. Every write appends but the last, which is at 0. Required.
    pub write: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            offset: u64,
            bytes: *const c_void,
            byte_count: usize,
        ) -> MaybeUninit<farfield_status>,
    >,
    /// Drops all past this many bytes, after a package was refused. Required.
    pub truncate: Option<
        unsafe extern "C" fn(user: *mut c_void, byte_count: u64) -> MaybeUninit<farfield_status>,
    >,
}

sized!(farfield_sink_desc, truncate);

type Returned = MaybeUninit<farfield_status>;

pub(super) struct HostSink {
    user: User,
    write: unsafe extern "C" fn(*mut c_void, u64, *const c_void, usize) -> Returned,
    truncate: unsafe extern "C" fn(*mut c_void, u64) -> Returned,
}

impl HostSink {
    pub(super) fn new(desc: &farfield_sink_desc) -> Result<Self, Failure> {
        let both = desc.write.zip(desc.truncate);
        let (write, truncate) =
            both.ok_or_else(|| Failure::invalid("a sink needs `write` and `truncate`"))?;
        Ok(Self { user: User(desc.user), write, truncate })
    }
}

impl Sink for HostSink {
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        // SAFETY: the host gave this function for this `user`, and the bytes outlive the call.
        let write =
            || unsafe { (self.write)(self.user.get(), offset, bytes.as_ptr().cast(), bytes.len()) };
        call_fallible("`write`", write).map_err(io::Error::other)
    }

    fn truncate(&mut self, len: u64) -> io::Result<()> {
        // SAFETY: the host gave this function for this `user`.
        let truncate = || unsafe { (self.truncate)(self.user.get(), len) };
        call_fallible("`truncate`", truncate).map_err(io::Error::other)
    }
}

/// Bytes that farfield does not look into, and the assets that they need.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_asset_desc {
    /// `sizeof(farfield_asset_desc)`.
    pub size: usize,
    /// What they hold; by default `FILE`. `LEVL` is reserved.
    pub kind: farfield_kind,
    /// The asset.
    pub bytes: *const c_void,
    /// How many bytes it has.
    pub byte_count: usize,
    /// The names of the assets that are loaded and uploaded before it.
    pub dependencies: *const *const c_char,
    /// How many it needs.
    pub dependency_count: usize,
}

sized!(farfield_asset_desc, dependency_count);

impl farfield_asset_desc {
    pub(super) unsafe fn def(&self) -> Result<AssetDef, Failure> {
        let kind = non_zero(self.kind).map_or(Kind::FILE, kind_from);
        let def = AssetDef::new(kind, bytes(self.bytes, self.byte_count, "bytes")?.to_vec());
        let needs = texts(self.dependencies, self.dependency_count, "dependencies")?;
        Ok(needs.into_iter().fold(def, AssetDef::dependency))
    }
}

/// Describes the asset called `name`, in a descriptor that is zeroed but for its `size`. What that
/// points to must last until the writer next calls you or returns.
pub type farfield_provide_asset = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        name: *const c_char,
        out_asset: *mut farfield_asset_desc,
    ) -> MaybeUninit<farfield_status>,
>;

/// Asks the host for assets.
pub(super) struct Provider {
    user: User,
    provide: farfield_provide_asset,
    /// How the host last failed, which a `BuildError` does not keep.
    refusal: Option<farfield_status>,
}

impl Provider {
    pub(super) fn new(user: User, provide: farfield_provide_asset) -> Self {
        Self { user, provide, refusal: None }
    }

    pub(super) fn explain(&mut self, error: BuildError) -> Failure {
        let mut failure = Failure::from(error);
        failure.status = self.refusal.take().unwrap_or(failure.status);
        failure
    }
}

impl AssetProvider for Provider {
    fn asset(&mut self, name: &str) -> Result<AssetDef, BoxError> {
        let Some(provide) = self.provide else { return NoAssets.asset(name) };
        let name = CString::new(name)?;
        // SAFETY: the host gave this function for this `user`, and vouches for the pointers that it
        // fills in.
        let asset = unsafe {
            let ask = |out| {
                call_fallible("`provide_asset`", || provide(self.user.get(), name.as_ptr(), out))
            };
            asked_descriptor::<farfield_asset_desc>(ask).and_then(|desc| desc.def())
        };
        Ok(asset.inspect_err(|why| self.refusal = Some(why.status))?)
    }
}

/// One of the tasks given to a `farfield_run_tasks`.
pub type farfield_task =
    Option<unsafe extern "C" fn(context: *mut c_void, index: usize) -> farfield_status>;

/// Calls `task(context, index)` for each index below `count`, in any order and on any threads, and
/// returns once all have ended.
pub type farfield_run_tasks = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        task: farfield_task,
        context: *mut c_void,
        count: usize,
    ),
>;

struct Tasks<'a> {
    count: usize,
    task: &'a (dyn Fn(usize) + Sync),
}

unsafe extern "C" fn run_task(context: *mut c_void, index: usize) -> farfield_status {
    guard(|| {
        let Tasks { count, task } = one(context.cast::<Tasks<'_>>(), "context")?;
        if index >= *count {
            return Err(Failure::invalid(format_args!("there is no task {index} of {count}")));
        }
        task(index);
        Ok(())
    })
}

/// Hands a writer's tasks to the host.
pub(super) fn executor(
    user: User,
    run_tasks: unsafe extern "C" fn(*mut c_void, farfield_task, *mut c_void, usize),
) -> impl Fn(usize, &(dyn Fn(usize) + Sync)) + Send {
    move |count, task| {
        let tasks = Tasks { count, task };
        let context = std::ptr::from_ref(&tasks).cast_mut().cast();
        // SAFETY: the host gave this function for this `user`, and ends every task before it
        // returns.
        call_host(|| unsafe { run_tasks(user.get(), Some(run_task), context, count) });
    }
}
