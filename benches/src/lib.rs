//! Benchmarks and their workloads.
