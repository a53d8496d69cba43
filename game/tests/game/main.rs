//! The game layer on the real loader and worlds, in virtual time.

mod contexts;
mod crossings;
mod frames;
mod login;
mod matches;
mod modes;
mod scripts;
mod seamless;
mod state;
mod support;
mod travel;
mod urls;
