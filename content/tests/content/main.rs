//! Payloads through the public API.

mod animation;
mod collision;
mod damage;
mod round_trips;
mod tiles;
