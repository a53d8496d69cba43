//! Benchmarks and their workloads.

pub mod grid;
