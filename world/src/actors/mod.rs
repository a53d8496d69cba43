//! The actors that the engine has: where they are kept, and how they are shown to it.

mod store;
mod view;

pub(crate) use self::store::{ACTOR_OVERHEAD_BYTES, Body, Fate, Label, Store};
pub use self::view::{Actor, ActorKey, Actors};
