//! Tests of the loader through its public API.

mod archive;
mod support;
