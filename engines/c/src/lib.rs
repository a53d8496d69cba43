//! The C interface of farfield. `include/farfield.h` is generated from this crate, and opens with
//! the rules that every function follows.
//!
//! # Safety
//!
//! Every pointer is null, or points to what its type says for the length of the call. A struct has
//! as many bytes as its `size` states, an array as many items as its count, and text ends with a
//! NUL. Every `MaybeUninit` is initialised: it marks a `bool` or an enum in which C may have put
//! any number. A callback returns, and does not unwind or jump out.

#![expect(non_camel_case_types, reason = "the names are those of the header")]
#![expect(clippy::missing_safety_doc, reason = "one contract, above, covers every function")]
#![expect(unsafe_op_in_unsafe_fn, reason = "an unsafe function here only passes that contract on")]

mod abi;
mod build;
mod content;
mod defs;
mod game;
mod library;
mod limits;
mod loader;
mod log;
mod runtime;
mod world;

pub use abi::*;
pub use build::*;
pub use content::*;
pub use defs::*;
pub use game::*;
pub use library::*;
pub use limits::*;
pub use loader::*;
pub use log::*;
pub use runtime::*;
pub use world::*;
