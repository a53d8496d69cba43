//! Benchmarks and their workloads.

pub mod grid;
pub mod packages;
pub mod tiles;
