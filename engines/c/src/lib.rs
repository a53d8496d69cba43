//! The C interface of farfield. `include/farfield.h` is generated from this crate, and opens with
//! the rules that every function follows.
//!
//! # Safety
//!
//! Every pointer is null, or points to what its type says for the length of the call. A descriptor
//! has as many bytes as its `size` states, and text ends with a NUL.

#![expect(non_camel_case_types, reason = "the names are those of the header")]
#![expect(clippy::missing_safety_doc, reason = "one contract, above, covers every function")]

mod area;
mod arguments;
mod change;
mod frame;
mod lending;
mod status;
mod viewer;
mod world;

pub use area::*;
pub use change::*;
pub use frame::*;
pub use status::*;
pub use viewer::*;
pub use world::*;
