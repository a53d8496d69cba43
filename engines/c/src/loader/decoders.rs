//! The host's code that runs on each package of a kind: decoders and preparers.

use farfield::RuntimeBuilder;
use farfield::loader::{Decoding, LoaderBuilder, Package};

use super::farfield_package;
use crate::abi::*;

type Discard = unsafe extern "C" fn(*mut c_void, *mut c_void);

/// Something that the host has made, which goes back to it unless it is handed over.
pub(crate) struct Made {
    value: User,
    user: User,
    discard: Option<Discard>,
}

impl Made {
    pub(crate) fn hand_over(mut self) -> *mut c_void {
        self.discard = None;
        self.value.get()
    }
}

impl Drop for Made {
    fn drop(&mut self) {
        if let Some(discard) = self.discard {
            // SAFETY: the host gave all three, and has the value back only once.
            call_host(|| unsafe { discard(self.user.get(), self.value.get()) });
        }
    }
}

pub(super) struct Decoded {
    made: Made,
    byte_count: u64,
}

impl Decoded {
    pub(super) fn value(&self) -> *mut c_void {
        self.made.value.get()
    }
}

/// Decodes each package of one kind in a job, once however many ask for it. The value is cached
/// with the bytes. Each callback is called on any thread, also on several at once.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_decoder_desc {
    /// `sizeof(farfield_decoder_desc)`.
    pub size: usize,
    /// The kind. Required.
    pub kind: farfield_kind,
    /// Handed back to each callback, until the loader has ended and its tickets are released.
    pub user: *mut c_void,
    /// Makes the value, and may say how many bytes that counts in the cache. `package` is valid
    /// during the call. An error fails that load alone. Required.
    pub decode: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            package: *const farfield_package,
            out_value: *mut *mut c_void,
            out_byte_count: *mut u64,
        ) -> MaybeUninit<farfield_status>,
    >,
    /// Frees a value that has left the cache.
    pub discard: Option<unsafe extern "C" fn(user: *mut c_void, value: *mut c_void)>,
}

sized!(farfield_decoder_desc, discard);

fn required_kind(kind: farfield_kind) -> Result<farfield::Kind, Failure> {
    non_zero(kind).map(kind_from).ok_or_else(|| Failure::invalid("`kind` is zero"))
}

impl farfield_decoder_desc {
    pub(super) unsafe fn add_to(self, builder: LoaderBuilder) -> Result<LoaderBuilder, Failure> {
        let (decode, user, discard) =
            (required(self.decode, "decode")?, User(self.user), self.discard);
        let decode = move |input: &Decoding<'_>| {
            let arena = Arena::default();
            let package = arena.entry(input.entry(), input.bytes());
            let (mut value, mut byte_count) = (std::ptr::null_mut(), 0);
            call_fallible("`decode`", || {
                decode(user.get(), &package, &mut value, &mut byte_count)
            })?;
            Ok(Decoded { made: Made { value: User(value), user, discard }, byte_count })
        };
        // The loader adds these up, so a number that was never set must not overflow the sum.
        let weigh = |decoded: &Decoded| decoded.byte_count.min(1 << 40);
        Ok(builder.weighed_decoder(required_kind(self.kind)?, decode, weigh))
    }
}

/// Turns each asset of one kind into the engine's own type in a job. Its upload then hands that
/// over in place of bytes. Each callback is called on any thread, also on several at once.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_preparer_desc {
    /// `sizeof(farfield_preparer_desc)`.
    pub size: usize,
    /// The kind. Required.
    pub kind: farfield_kind,
    /// Handed back to each callback, until the loader ends, which may be after the runtime.
    pub user: *mut c_void,
    /// Makes the value. `package` is valid during the call. An error fails the levels that need
    /// the asset. Required.
    pub prepare: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            package: *const farfield_package,
            out_value: *mut *mut c_void,
        ) -> MaybeUninit<farfield_status>,
    >,
    /// Frees a value that no upload has handed over, as when its level was no longer wanted.
    pub discard: Option<unsafe extern "C" fn(user: *mut c_void, value: *mut c_void)>,
    /// The kinds of the direct dependencies that `prepare` sees; by default none. Their bytes stay
    /// in memory while they are uploaded.
    pub inputs: *const farfield_kind,
    /// How many kinds those are.
    pub input_count: usize,
}

sized!(farfield_preparer_desc, input_count);

impl farfield_preparer_desc {
    pub(crate) unsafe fn add_to(self, builder: RuntimeBuilder) -> Result<RuntimeBuilder, Failure> {
        let (prepare, user, discard) =
            (required(self.prepare, "prepare")?, User(self.user), self.discard);
        let prepare = move |package: &Package| {
            let (arena, mut value) = (Arena::default(), std::ptr::null_mut());
            let package = arena.package(package);
            call_fallible("`prepare`", || prepare(user.get(), package, &mut value))?;
            Ok(Made { value: User(value), user, discard })
        };
        let kind = required_kind(self.kind)?;
        let inputs = array(self.inputs, self.input_count, "inputs")?;
        let inputs = (!inputs.is_empty()).then(|| inputs.iter().copied().map(kind_from));
        let builder = builder.preparer(kind, prepare);
        Ok(builder.given(inputs, |builder, inputs| builder.preparer_inputs(kind, inputs)))
    }
}
