//! Payloads through the public API.

mod damage;
mod round_trips;
mod tiles;
