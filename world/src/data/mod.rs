//! The plain values that building, the formats and the runtime share.

mod actor;
mod added;
mod id;
mod settings;
mod transform;
mod value;

pub use actor::ActorDef;
pub(crate) use actor::{ActorFlags, Placement};
pub(crate) use added::AddedContent;
pub use added::AddedLevel;
pub use id::{ActorId, ParseActorIdError};
pub use settings::Settings;
pub use transform::Transform;
pub use value::{ListRef, MapRef, Value, ValueRef};
