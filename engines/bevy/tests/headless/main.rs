//! The plugin in a Bevy app with no window and no renderer.

mod city;
mod components;
mod errors;
mod game;
mod loading;
mod moves;
mod overlay;
mod pinned;
mod reload;
mod remote;
mod rig;
mod saves;
mod streaming;
mod worlds;
