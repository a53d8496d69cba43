//! The whole system through its public API, in virtual time unless a test says otherwise.

mod actors;
mod added_levels;
mod assets;
mod budget;
mod checker;
mod detail;
mod downloads;
mod files;
mod handover;
mod horizon;
mod inputs;
mod memory;
mod mobility;
mod ordering;
mod pinned;
mod rules;
mod saves;
mod servers;
mod streaming;
mod waiting;
mod why;

/// The package of a level of the test map.
fn package(level: &str) -> String {
    format!("@level/map/{level}")
}

/// Far from every level of every test.
const NOWHERE: f64 = -1e6;
