//! How much faster a cook is after one edit than from nothing.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::time::Instant;

use farfield_cook::{Cooker, TextureCompression};
use farfield_loader::Replacement;

use super::{MIB, print_figures, run_cases, textured};
use crate::Result;
use crate::report::Bound::AtLeast;
use crate::report::Report;
use crate::session::{Session, progress};

const FIGURES: [&str; 5] = [
    "clean cook, ms",
    "after one texture is edited, ms",
    "after one node is moved, ms",
    "only writing and syncing the archive, ms",
    "archive, MiB",
];
const CLEAN: usize = 0;

pub fn compare(session: &Session, report: &mut Report) -> Result<()> {
    let (textures, pixels) = (textured::MODELS * 2, textured::PIXELS);
    let title = format!("Recooking a town of 2 km with {textures} textures of {pixels} pixels");
    if !session.wants(&title) {
        return Ok(());
    }
    progress("writing the town");
    textured::write(&session.folder)?;
    let case = |mode: &'static str| (mode, super::arguments(mode, &session.folder));
    let cases = run_cases(session, session.runs, [case("default"), case("BC1")])?;
    print_figures(&title, &FIGURES, &cases);
    for case in &cases {
        for (figure, what) in [(1, "texture"), (2, "node")] {
            let measure = format!("recooking, {}: faster after one {what}", case.label);
            report.target("C6", &measure, case.median(CLEAN) / case.median(figure), AtLeast(5.0));
        }
    }
    Ok(())
}

/// The arguments are how to store textures, and the town's folder. Every timed cook replaces an
/// archive, and runs until the new one is synced and surveyed.
pub fn child(arguments: &[String]) -> Result<Vec<f64>> {
    let [mode, folder] = arguments else { return Err("expected a mode and a folder".into()) };
    let folder = Path::new(folder);
    let (input, output) = (folder.join("town.gltf"), folder.join("town.pack"));
    let cooker = match mode.as_str() {
        "BC1" => Cooker::new().texture_compression(TextureCompression::Bc1),
        _ => Cooker::new(),
    };
    let cook = || timed(|| Ok(cooker.cook(&input, &output).map(drop)?));
    textured::write_image(folder, 0, 0)?;
    textured::write_scene(folder, 0)?;
    cook()?;
    fs::remove_dir_all(folder.join(".town.pack.cache"))?;

    let clean = cook()?;
    textured::write_image(folder, 0, 1)?;
    let texture = cook()?;
    textured::write_scene(folder, 1)?;
    let node = cook()?;

    let bytes = fs::read(&output)?;
    let floor = timed(|| {
        let mut file = Replacement::create(&output)?;
        bytes.chunks(4 << 20).try_for_each(|piece| file.write_all(piece))?;
        Ok(file.commit()?)
    })?;
    cooker.clone().no_cache().cook(&input, &output)?;
    if fs::read(&output)? != bytes {
        return Err("the recook differs from a clean cook".into());
    }
    Ok(vec![clean, texture, node, floor, bytes.len() as f64 / MIB])
}

fn timed(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64() * 1e3)
}
