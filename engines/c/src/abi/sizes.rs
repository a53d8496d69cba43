//! Structs that carry their size, so that the header and the library may be of different versions.
//!
//! A later version only ever adds fields at the end, beyond the earlier `sizeof`, and leaves no
//! padding among them: an earlier library must be able to tell that they are all zero.

use super::*;

/// No struct will grow past this, so a larger `size` is one that was never set.
const MOST_BYTES: usize = 4096;

/// A struct that later versions may lengthen.
///
/// # Safety
///
/// It is `repr(C)`, starts with its size as a `usize`, and any bytes are a value of it.
pub(crate) unsafe trait Growing: Copy {
    /// Its name in the header.
    const NAME: &str;
    /// Where its last field ended in the first version that had it.
    const FIRST_SIZE: usize;
}

/// Implements [`Growing`], given the last field of the struct's first version. That never changes.
/// If C fills the struct in, each `bool` or enum in it must be a `MaybeUninit`.
macro_rules! sized {
    ($name:ident, $last:ident) => {
        const _: () = assert!(std::mem::offset_of!($name, size) == 0);

        // SAFETY: as the macro asks of its callers.
        unsafe impl $crate::abi::Growing for $name {
            const NAME: &str = stringify!($name);
            const FIRST_SIZE: usize = std::mem::offset_of!($name, $last)
                + $crate::abi::size_of_field(|it: &$name| &it.$last);
        }
    };
}
pub(crate) use sized;

pub(crate) const fn size_of_field<T, F>(_: fn(&T) -> &F) -> usize {
    size_of::<F>()
}

unsafe fn stated_size<T: Growing>(at: *const T) -> Result<usize, Failure> {
    let (name, size) = (T::NAME, *one(at.cast::<usize>(), T::NAME)?);
    if !(T::FIRST_SIZE..=MOST_BYTES).contains(&size) {
        let why = format_args!("the size of a {name} cannot be {size}: set it to sizeof({name})");
        return Err(Failure::invalid(why));
    }
    Ok(size)
}

/// Copies a descriptor. Fields that the caller's version lacks are zero, as are all for null.
pub(crate) unsafe fn descriptor<T: Growing>(from: *const T) -> Result<T, Failure> {
    let mut copy = MaybeUninit::<T>::zeroed();
    if !from.is_null() {
        let (size, from) = (stated_size(from)?, from.cast::<u8>());
        let known = size.min(size_of::<T>());
        from.copy_to_nonoverlapping(copy.as_mut_ptr().cast(), known);
        if array(from.add(known), size - known, T::NAME)?.iter().any(|&byte| byte != 0) {
            let why =
                format!("the {} sets a field that needs a later version of farfield", T::NAME);
            return Err(Failure::new(FARFIELD_ERROR_UNSUPPORTED, why));
        }
    }
    Ok(copy.assume_init())
}

/// Has the host fill in a descriptor, in room enough for that of any later header.
pub(crate) unsafe fn asked_descriptor<T: Growing>(
    ask: impl FnOnce(*mut T) -> Result<(), Failure>,
) -> Result<T, Failure> {
    let mut room = [0_u64; MOST_BYTES / size_of::<u64>()];
    let at = room.as_mut_ptr().cast::<T>();
    at.cast::<usize>().write(size_of::<T>());
    ask(at)?;
    at.cast::<usize>().write(MOST_BYTES);
    descriptor(at)
}

/// Copies an array of descriptors, which lie as far apart as their size says.
pub(crate) unsafe fn descriptors<T: Growing>(
    from: *const T,
    count: usize,
    what: &str,
) -> Result<Vec<T>, Failure> {
    if count == 0 {
        return Ok(Vec::new());
    }
    check_span(from, count, MOST_BYTES, what)?;
    let stride = stated_size(from)?;
    let read = |index: usize| {
        let at = from.byte_add(index * stride);
        if stated_size(at)? != stride {
            return Err(Failure::invalid("its size is not that of the first"));
        }
        descriptor(at)
    };
    (0..count).map(|at| read(at).map_err(|why| why.about(format_args!("`{what}[{at}]`")))).collect()
}

/// The caller's struct, zeroed but for its size.
pub(crate) struct SizedOutput<T> {
    at: *mut T,
    size: usize,
}

/// Checks and zeroes a struct that farfield fills in.
pub(crate) unsafe fn sized_output<T: Growing>(
    at: *mut T,
    what: &str,
) -> Result<SizedOutput<T>, Failure> {
    check_span(at, 1, 1, what)?;
    let size = stated_size(at)?;
    at.cast::<u8>().write_bytes(0, size);
    at.cast::<usize>().write(size);
    Ok(SizedOutput { at, size })
}

impl<T: Growing> SizedOutput<T> {
    /// Writes the fields that the caller's version has. Its `size` stays as it was.
    pub(crate) fn fill(self, value: T) {
        let (from, known) = (std::ptr::from_ref(&value), self.size.min(size_of::<T>()));
        // SAFETY: `sized_output` was promised `size` bytes, which start with a `usize`.
        unsafe {
            self.at.cast::<u8>().copy_from_nonoverlapping(from.cast(), known);
            self.at.cast::<usize>().write(self.size);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A struct in its second version.
    #[repr(C)]
    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Grown {
        size: usize,
        first: usize,
        later: usize,
    }
    sized!(Grown, first);

    const OLD: usize = 2 * size_of::<usize>();

    #[test]
    fn an_older_descriptor_has_the_defaults_of_later_fields() {
        let old = [OLD, 1, OLD, 2];
        // SAFETY: it holds two of the size that they state.
        let read = unsafe { descriptors(old.as_ptr().cast::<Grown>(), 2, "old") }.unwrap();
        assert_eq!(read, [1, 2].map(|first| Grown { size: OLD, first, later: 0 }));
    }

    #[test]
    fn an_older_output_is_not_written_past_its_end() {
        let mut old = [OLD, 0, 99];
        // SAFETY: it has the size that it states.
        let out = unsafe { sized_output(old.as_mut_ptr().cast::<Grown>(), "old") }.unwrap();
        out.fill(Grown { size: 0, first: 1, later: 2 });
        assert_eq!(old, [OLD, 1, 99]);
    }
}
