//! The cooker through its public API, on files that each test writes.

mod authoring;
mod bad_input;
mod demo;
mod detail;
mod files;
mod geometry;
mod gltf;
mod ids;
mod materials;
mod placing;
mod previous;
mod recook;
mod samples;
mod support;
mod tiled;
mod watch;
mod world_toml;
