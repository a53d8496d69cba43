//! What each reader must do with any bytes: refuse them, or give something that keeps its promises.
//!
//! A module has the `seeds` to start from, and a `read` that panics at a fault and says whether the
//! bytes were accepted. libFuzzer and the seeded tests call the same functions.

#![forbid(unsafe_code)]

pub mod archive;
pub mod content;
mod cooking;
pub mod gltf;
pub mod level;
#[cfg(feature = "libfuzzer")]
pub mod libfuzzer;
pub mod map;
mod mutate;
mod play;
mod sample;
pub mod save;
pub mod sources;

pub use mutate::{mutate, mutate_text};

/// One reader.
pub struct Target {
    /// Its name for `cargo fuzz`.
    pub name: &'static str,
    /// Inputs that it accepts.
    pub seeds: fn() -> Vec<Vec<u8>>,
    /// Panics at a fault, and says whether the input was accepted.
    pub read: fn(&[u8]) -> bool,
}

/// Every reader.
pub const TARGETS: [Target; 7] = [
    Target { name: "archive", seeds: archive::seeds, read: archive::read },
    Target { name: "level", seeds: level::seeds, read: level::read },
    Target { name: "map", seeds: map::seeds, read: map::read },
    Target { name: "save", seeds: save::seeds, read: save::read },
    Target { name: "content", seeds: content::seeds, read: content::read },
    Target { name: "gltf", seeds: gltf::seeds, read: gltf::read },
    Target { name: "sources", seeds: sources::seeds, read: sources::read },
];
