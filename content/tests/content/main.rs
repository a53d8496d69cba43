//! Payloads through the public API.

mod animation;
mod collision;
mod damage;
mod readers;
mod round_trips;
mod tiles;
