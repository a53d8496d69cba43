//! The glTF city that is cooked and flown over.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Result;
use crate::grid::FRAME;
use crate::session::{Session, progress};

/// The route of a flight over 6.3 km of it. The viewer teleports between the legs.
pub const LEGS: [Leg; 2] = [
    Leg { start: [-2400.0, 30.0, -2000.0], velocity: [80.0, 0.0, 60.0] },
    Leg { start: [2200.0, 30.0, 1500.0], velocity: [-100.0, 0.0, 0.0] },
];
const FRAMES_PER_LEG: u32 = 600;

/// Ten seconds in a straight line.
#[derive(Clone, Copy, Debug)]
pub struct Leg {
    /// Where it begins.
    pub start: [f64; 3],
    /// In metres a second.
    pub velocity: [f64; 3],
}

impl Leg {
    /// Where the viewer is in each frame.
    pub fn positions(self) -> impl Iterator<Item = [f64; 3]> {
        (0..FRAMES_PER_LEG).map(move |frame| {
            let seconds = (FRAME * frame).as_secs_f64();
            std::array::from_fn(|axis| self.start[axis] + self.velocity[axis] * seconds)
        })
    }
}

/// The folder of real test data, beside which `tools/make_city.py` lies.
const DATA_VARIABLE: &str = "FARFIELD_DATA";

fn script() -> Option<PathBuf> {
    std::env::var_os(DATA_VARIABLE).map(|data| Path::new(&data).join("../tools/make_city.py"))
}

/// Which city is used, for a title.
pub fn origin() -> &'static str {
    if script().is_some() { "the city of `make_city.py`" } else { "the city of `farfield demo`" }
}

/// Which city is used, for the name of a folder.
pub fn maker() -> &'static str {
    if script().is_some() { "kit" } else { "demo" }
}

/// The glTF file of a city, which is written unless some section has done so.
pub fn scene(session: &Session, kilometres: f64) -> Result<PathBuf> {
    let folder = session.folder.with_file_name(format!("{}-city-{kilometres}", maker()));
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
