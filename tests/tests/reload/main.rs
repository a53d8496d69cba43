//! Hot reload through the public API, in virtual time unless a test says otherwise.

mod actors;
mod assets;
mod broken;
mod game;
mod maps;
mod meeting;
mod pacing;
mod random;
mod support;
mod watching;
