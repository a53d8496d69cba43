//! Drives the built program.

mod cook;
mod inspect;
mod pack;
mod support;
