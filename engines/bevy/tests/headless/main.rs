//! The plugin in a Bevy app with no window and no renderer.

mod edits;
mod errors;
mod rig;
mod streaming;
