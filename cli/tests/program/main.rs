//! Drives the built program.

mod budget;
mod cache;
#[cfg(unix)]
mod chromium;
mod cook;
mod demo;
mod events;
mod fly;
mod inspect;
#[cfg(unix)]
mod limits;
mod manual;
mod pack;
mod packages;
mod patch;
mod real_scenes;
mod real_servers;
mod recook;
mod rehearsal;
mod remote;
#[cfg(unix)]
mod reports;
mod stress;
mod support;
mod tiled;
