//! Installs the package, builds every C and C++ program in this folder against it in each way that
//! a user can, and runs them under sanitizers. `FARFIELD_PROGRAM=name` runs one program alone.
#![cfg(target_os = "linux")]

mod built;
mod package;
mod payloads;
mod programs;
mod town;
mod viewer;

use std::path::{Path, PathBuf};
use std::process::Command;

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The tool that an environment variable names, or its usual one.
fn tool(variable: &str, usual: &str) -> Command {
    Command::new(std::env::var_os(variable).unwrap_or(usual.into()))
}

/// What a command printed, or all that is known of its failure.
fn attempt(command: &mut Command) -> Result<String, String> {
    // Cargo's search path leads to its own libraries, and not the installed ones.
    command.env_remove("LD_LIBRARY_PATH");
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    let [printed, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    if !output.status.success() {
        return Err(format!("{command:?}: {}\n{printed}{errors}", output.status));
    }
    Ok(printed.into_owned())
}

#[track_caller]
fn run(command: &mut Command) -> String {
    attempt(command).unwrap_or_else(|why| panic!("{why}"))
}
