//! Drives the built program.

mod cook;
mod demo;
mod events;
mod fly;
mod inspect;
mod pack;
mod real_scenes;
mod support;
