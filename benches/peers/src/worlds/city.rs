//! The glTF city that is cooked and flown over.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Result;
use crate::session::{Session, progress};

/// The folder of real test data, beside which `tools/make_city.py` lies.
const DATA_VARIABLE: &str = "FARFIELD_DATA";

fn script() -> Option<PathBuf> {
    std::env::var_os(DATA_VARIABLE).map(|data| Path::new(&data).join("../tools/make_city.py"))
}

/// Which city is used, for a title.
pub fn origin() -> &'static str {
    if script().is_some() { "the city of `make_city.py`" } else { "the city of `farfield demo`" }
}

/// The glTF file of a city, which is written unless some section has done so.
pub fn scene(session: &Session, kilometres: f64) -> Result<PathBuf> {
    let maker = if script().is_some() { "kit" } else { "demo" };
    let folder = session.folder.with_file_name(format!("{maker}-city-{kilometres}"));
    if !folder.exists() {
        progress(&format!("writing {}", folder.display()));
        let partial = session.folder.join("partial-city");
        match script() {
            Some(script) => run_script(&script, &partial, kilometres)?,
            None => _ = farfield_cook::demo::write_city(&partial, kilometres)?,
        }
        fs::rename(partial, &folder)?;
    }
    Ok(folder.join("city.gltf"))
}

fn run_script(script: &Path, folder: &Path, kilometres: f64) -> Result<()> {
    let mut python = Command::new("python3");
    python.arg(script).arg(folder).arg(kilometres.to_string()).stdout(Stdio::null());
    let status = python.status().map_err(|error| format!("cannot run python3: {error}"))?;
    if !status.success() {
        let script = script.display();
        return Err(format!("{script} failed; unset {DATA_VARIABLE} to use the demo city").into());
    }
    Ok(())
}
