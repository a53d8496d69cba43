//! Tests of the loader through its public API.

mod archive;
mod damage;
mod decoders;
mod dependencies;
mod disk;
mod extracting;
mod faults;
mod hosting;
mod memory;
mod mounts;
mod patches;
mod results;
mod scheduling;
mod support;
