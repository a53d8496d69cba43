//! Tests of the loader through its public API.

mod archive;
mod damage;
mod decoders;
mod dependencies;
mod faults;
mod hosting;
mod memory;
mod mounts;
mod results;
mod scheduling;
mod support;
