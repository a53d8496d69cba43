//! Building worlds with the public writer, and reading them back.

mod assets;
mod damage;
mod data;
mod errors;
mod levels;
mod maps;
mod partition;
mod support;
