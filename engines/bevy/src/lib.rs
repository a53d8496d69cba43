//! Streams a farfield world into Bevy: meshes become assets, and actors become entities.
//!
//! ```no_run
//! use bevy_app::App;
//! use bevy_farfield::{FarfieldPlugin, StreamingViewer};
//! use bevy_transform::components::Transform;
//!
//! let mut app = App::new();
//! // Add `DefaultPlugins` here, or the time, transform, asset and mesh plugins.
//! app.add_plugins(FarfieldPlugin::open("city.pack"));
//! app.world_mut().spawn((StreamingViewer::default(), Transform::from_xyz(0.0, 2.0, 0.0)));
//! app.run();
//! ```

#![forbid(unsafe_code)]

mod actors;
mod assets;
mod frame;
mod messages;
mod plugin;
mod prepare;
mod streaming;
mod viewers;

pub use actors::{Activated, MaterialName, StreamedActor};
pub use farfield;
pub use frame::{close, flush};
pub use messages::{StreamingChange, StreamingError};
pub use plugin::{FarfieldPlugin, StreamingSystems};
pub use streaming::Streaming;
pub use viewers::StreamingViewer;
