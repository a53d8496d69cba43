//! Cooked content in a Bevy app with no GPU.

mod lights;
mod materials;
mod meshes;
mod reloads;
mod rigs;
mod servers;
mod stage;
mod textures;
mod tiles;
