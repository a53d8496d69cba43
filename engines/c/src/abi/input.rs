//! Checks and converts what C passes in. `what` is the argument's name in the header.

use std::borrow::Cow;
use std::ffi::CStr;
use std::path::Path;
use std::time::Duration;

use super::*;

/// Fails unless `count` items, each `stride` bytes long, could lie at `at`.
pub(super) fn check_span<T>(
    at: *const T,
    count: usize,
    stride: usize,
    what: &str,
) -> Result<(), Failure> {
    let fault = match count.checked_mul(stride) {
        _ if at.is_null() => "is null",
        _ if !at.is_aligned() => "is not aligned",
        Some(bytes) if bytes <= isize::MAX as usize => return Ok(()),
        _ => "has a count that no memory could hold",
    };
    Err(Failure::invalid(format_args!("`{what}` {fault}")))
}

pub(crate) unsafe fn one<'a, T>(from: *const T, what: &str) -> Result<&'a T, Failure> {
    check_span(from, 1, size_of::<T>(), what).map(|()| &*from)
}

/// It may be null if it is empty.
pub(crate) unsafe fn array<'a, T>(
    from: *const T,
    count: usize,
    what: &str,
) -> Result<&'a [T], Failure> {
    if count == 0 {
        return Ok(&[]);
    }
    check_span(from, count, size_of::<T>(), what).map(|()| std::slice::from_raw_parts(from, count))
}

pub(crate) unsafe fn bytes<'a>(
    from: *const c_void,
    count: usize,
    what: &str,
) -> Result<&'a [u8], Failure> {
    array(from.cast(), count, what)
}

pub(crate) unsafe fn text<'a>(from: *const c_char, what: &str) -> Result<&'a str, Failure> {
    check_span(from, 1, 1, what)?;
    let text = CStr::from_ptr(from).to_str();
    text.map_err(|_| Failure::invalid(format_args!("`{what}` is not UTF-8")))
}

pub(crate) unsafe fn optional_text<'a>(
    from: *const c_char,
    what: &str,
) -> Result<Option<&'a str>, Failure> {
    (!from.is_null()).then(|| text(from, what)).transpose()
}

/// The reason for a failure, which is better garbled than lost.
pub(crate) unsafe fn lossy_text<'a>(from: *const c_char) -> Cow<'a, str> {
    if from.is_null() { "no reason given".into() } else { CStr::from_ptr(from).to_string_lossy() }
}

pub(crate) unsafe fn texts<'a>(
    from: *const *const c_char,
    count: usize,
    what: &str,
) -> Result<Vec<&'a str>, Failure> {
    let items = array(from, count, what)?.iter().enumerate();
    let named = |at, item| text(item, &format!("{what}[{at}]"));
    items.map(|(at, &item)| text(item, what).or_else(|_| named(at, item))).collect()
}

pub(crate) unsafe fn path<'a>(from: *const c_char, what: &str) -> Result<&'a Path, Failure> {
    text(from, what).map(Path::new)
}

/// A `repr(u32)` enum that C passes in.
pub(crate) trait Choice: Copy + 'static {
    const NAME: &str;
    const ALL: &[Self];

    fn number(self) -> u32;
}

/// Implements [`Choice`], given every value.
macro_rules! choices {
    ($name:ident: $($value:ident),+ $(,)?) => {
        const _: () = assert!(size_of::<$name>() == size_of::<u32>());

        impl $crate::abi::Choice for $name {
            const NAME: &str = stringify!($name);
            const ALL: &[Self] = &[$(Self::$value),+];

            fn number(self) -> u32 {
                match self {
                    $(Self::$value)|+ => self as u32,
                }
            }
        }
    };
}
pub(crate) use choices;

/// C may put any number in an enum, so one is never taken as Rust's own until this has seen it.
pub(crate) unsafe fn choice<T: Choice>(raw: MaybeUninit<T>, what: &str) -> Result<T, Failure> {
    let number = raw.as_ptr().cast::<u32>().read();
    T::ALL.iter().copied().find(|value| value.number() == number).ok_or_else(|| {
        Failure::invalid(format_args!("`{what}` is {number}, which is no {}", T::NAME))
    })
}

/// Any byte but zero is true.
pub(crate) unsafe fn flag(raw: MaybeUninit<bool>) -> bool {
    raw.as_ptr().cast::<u8>().read() != 0
}

/// `None` for the zero that means a default.
pub(crate) fn non_zero<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}

pub(crate) fn finite(value: f64, what: &str) -> Result<f64, Failure> {
    if !value.is_finite() {
        return Err(Failure::invalid(format_args!("`{what}` must be finite, not {value}")));
    }
    Ok(value)
}

pub(crate) fn point<const N: usize>(value: [f64; N], what: &str) -> Result<[f64; N], Failure> {
    value.iter().try_for_each(|&part| finite(part, what).map(drop)).map(|()| value)
}

pub(crate) fn priority(value: i32, what: &str) -> Result<i16, Failure> {
    let why = |_| Failure::invalid(format_args!("`{what}` is from -32768 to 32767, not {value}"));
    value.try_into().map_err(why)
}

/// A time that has passed, which is finite.
pub(crate) fn elapsed(seconds: f64, what: &str) -> Result<Duration, Failure> {
    Duration::try_from_secs_f64(seconds).map_err(|_| {
        Failure::invalid(format_args!("`{what}` must be a time of 0 or more, not {seconds}"))
    })
}

/// A time that may be spent. Infinity is no limit.
pub(crate) fn limit(seconds: f64, what: &str) -> Result<Duration, Failure> {
    if seconds >= Duration::MAX.as_secs_f64() { Ok(Duration::MAX) } else { elapsed(seconds, what) }
}

/// For a setting whose zero means its default: asks for a true zero.
pub const FARFIELD_NONE: i32 = -1;

/// A setting of 0 or more; `None` for its default.
pub(crate) fn setting(value: f64, what: &str) -> Result<Option<f64>, Failure> {
    match finite(value, what)? {
        none if none == f64::from(FARFIELD_NONE) => Ok(Some(0.0)),
        ..0.0 => Err(Failure::invalid(format_args!("`{what}` cannot be {value}"))),
        _ => Ok(non_zero(value)),
    }
}

/// The same, for a time.
pub(crate) fn time_setting(seconds: f64, what: &str) -> Result<Option<Duration>, Failure> {
    setting(seconds, what)?.map(|seconds| elapsed(seconds, what)).transpose()
}

/// The same, for a count.
pub(crate) fn count_setting<T: TryFrom<i64>>(count: i64, what: &str) -> Result<Option<T>, Failure> {
    let meant =
        non_zero(count).map(|count| if count == i64::from(FARFIELD_NONE) { 0 } else { count });
    let why = |_| Failure::invalid(format_args!("`{what}` cannot be {count}"));
    meant.map(|count| T::try_from(count).map_err(why)).transpose()
}

/// A callback that must be there.
pub(crate) fn required<F>(callback: Option<F>, what: &str) -> Result<F, Failure> {
    callback.ok_or_else(|| Failure::invalid(format_args!("`{what}` is null")))
}

/// Lets a builder take the settings that were given, in one chain.
pub(crate) trait Given: Sized {
    fn given<T>(self, value: Option<T>, set: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => set(self, value),
            None => self,
        }
    }

    fn when(self, wanted: bool, set: impl FnOnce(Self) -> Self) -> Self {
        if wanted { set(self) } else { self }
    }
}

impl<T> Given for T {}
