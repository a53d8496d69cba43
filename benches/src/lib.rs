//! The benchmarks' workloads, and the harness that the comparisons with peers share.

pub mod city;
pub mod grid;
pub mod packages;
pub mod report;
pub mod runs;
pub mod session;
pub mod tiles;

/// What a benchmark's steps return.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
