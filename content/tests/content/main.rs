//! Payloads through the public API.

mod collision;
mod damage;
mod round_trips;
mod tiles;
