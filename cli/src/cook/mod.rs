//! `farfield cook`.

mod detail;
mod scene;
mod textures;
mod tiles;

use std::path::{Path, PathBuf};

use farfield_cook::Cooker;
use farfield_loader::{Archive, ErrorKind};

use crate::failure::{Failure, Result};
use crate::output::{Console, refuse_same_file};
use crate::progress::Bar;
use crate::summary::ArchiveSummary;
use crate::units::{CodecName, parse_metres};

/// What a scene is made of, and an archive never should replace.
const SOURCE_EXTENSIONS: [&str; 8] = ["gltf", "glb", "bin", "png", "jpg", "jpeg", "webp", "toml"];

#[derive(clap::Args)]
pub struct Args {
    /// A glTF or GLB scene, or a world.toml
    input: PathBuf,

    /// The archive to write; an earlier one stays until the new one is whole
    #[arg(short, long, value_name = "PACK")]
    output: PathBuf,

    /// The width of the smallest cells, in metres [default: 128]
    #[arg(long, value_name = "M", value_parser = parse_metres, allow_negative_numbers = true)]
    cell_size: Option<f64>,

    /// How near a viewer must be for a level to load, in metres [default: 500]
    #[arg(long, value_name = "M", value_parser = parse_metres, allow_negative_numbers = true)]
    range: Option<f64>,

    /// How to compress packages [default: lz4]
    #[arg(long)]
    codec: Option<CodecName>,

    /// Fail, instead of warning, if anything would be left out
    #[arg(long)]
    strict: bool,

    #[command(flatten)]
    scene: scene::SceneFlags,

    #[command(flatten)]
    textures: textures::TextureFlags,

    #[command(flatten)]
    detail: detail::DetailFlags,

    #[command(flatten)]
    tiles: tiles::TileFlags,
}

pub fn run(args: &Args, console: Console) -> Result {
    refuse_same_file(&args.input, &args.output)?;
    refuse_source_file(&args.output)?;
    let mut cooker = Cooker::new().strict(args.strict);
    if let Some(metres) = args.cell_size {
        cooker = cooker.cell_size(metres);
    }
    if let Some(metres) = args.range {
        cooker = cooker.range(metres);
    }
    if let Some(codec) = args.codec {
        cooker = cooker.codec(codec.into());
    }
    cooker = args.scene.apply(cooker);
    cooker = args.textures.apply(cooker);
    cooker = args.detail.apply(cooker);
    cooker = args.tiles.apply(cooker);
    console.show(&cook(cooker, &args.input, &args.output)?)
}

/// Cooks behind a progress bar, and prints the warnings.
pub fn cook(cooker: Cooker, input: &Path, output: &Path) -> Result<ArchiveSummary> {
    let bar = Bar::items("reading");
    let cooker = cooker.on_progress(move |progress| {
        bar.set_label(progress.stage().to_string());
        bar.set(progress.done(), progress.total());
    });
    let cooked = cooker.cook(input, output);
    drop(cooker);
    let summary = ArchiveSummary::new("Cooked", output, &cooked?);
    summary.warn();
    Ok(summary)
}

fn refuse_source_file(output: &Path) -> Result {
    let extension = output.extension().unwrap_or_default();
    if SOURCE_EXTENSIONS.iter().any(|source| extension.eq_ignore_ascii_case(source))
        && output.metadata().is_ok_and(|found| found.is_file() && found.len() > 0)
        && Archive::open(output).is_err_and(|error| error.kind() == ErrorKind::NotAnArchive)
    {
        let why = "this looks like part of a scene, not an archive; give the output another name";
        return Err(Failure::at(output, why));
    }
    Ok(())
}
