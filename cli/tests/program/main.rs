//! Drives the built program.

mod cook;
mod demo;
mod events;
mod fly;
mod inspect;
mod pack;
mod packages;
mod patch;
mod real_scenes;
mod recook;
mod support;
