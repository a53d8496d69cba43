//! The `farfield` program.

fn main() {}
