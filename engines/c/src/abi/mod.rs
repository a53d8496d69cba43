//! The conventions that every exported function follows. No other module reads or writes through
//! the caller's pointers.

mod arena;
mod callback;
mod geometry;
mod input;
mod output;
mod sizes;
mod status;
mod table;
mod value;

pub(crate) use std::ffi::{c_char, c_void};
pub(crate) use std::mem::MaybeUninit;

pub(crate) use self::arena::*;
pub(crate) use self::callback::*;
pub use self::geometry::*;
pub use self::input::*;
pub use self::output::*;
pub(crate) use self::sizes::*;
pub(crate) use self::status::farfield_status::*;
pub use self::status::*;
pub(crate) use self::table::*;
pub use self::value::*;
