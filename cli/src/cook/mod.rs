//! `farfield cook`.

mod detail;
mod outcome;
mod scene;
mod textures;
mod tiles;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use farfield_cook::{CookError, CookReport, Cooker};

use self::outcome::Outcome;
use crate::failure::Result;
use crate::output::{Console, note, refuse_foreign_file, refuse_same_file};
use crate::progress::Bar;
use crate::summary::ArchiveSummary;
use crate::units::{CodecName, parse_metres};

#[derive(clap::Args)]
pub struct Args {
    /// A glTF or GLB scene, a folder of them, a Tiled map or world, a manifest (.jsonl) or a world.toml
    input: PathBuf,

    /// The archive to write; an earlier one stays until the new one is whole
    #[arg(short, long, value_name = "PACK")]
    output: PathBuf,

    /// The width of the smallest cells, in metres [default: 128; for Tiled, 16 tiles]
    #[arg(long, value_name = "M", value_parser = parse_metres, allow_negative_numbers = true)]
    cell_size: Option<f64>,

    /// How near a viewer must be for a level to load, in metres [default: 500; for Tiled, 32 tiles]
    #[arg(long, value_name = "M", value_parser = parse_metres, allow_negative_numbers = true)]
    range: Option<f64>,

    /// How to compress packages [default: lz4]
    #[arg(long)]
    codec: Option<CodecName>,

    /// Fail, instead of warning, if anything would be left out
    #[arg(long)]
    strict: bool,

    /// List the actors of this earlier archive whose ids are gone; it may be the output
    #[arg(long, value_name = "OLD")]
    previous: Option<PathBuf>,

    /// Keep going, and cook again whenever a source changes
    #[arg(long)]
    watch: bool,

    /// How many threads to use [default: one for each core]
    #[arg(short = 'j', long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    #[arg(allow_negative_numbers = true)]
    threads: Option<u16>,

    /// Where to keep what speeds up the next cook [default: .PACK.cache, beside the output]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,

    /// Neither read nor leave a cache
    #[arg(long, conflicts_with = "cache")]
    no_cache: bool,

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
    refuse_foreign_file(&args.output)?;
    let mut cooker = Cooker::new().strict(args.strict).threads(args.threads.map_or(0, usize::from));
    cooker = cooker.limits(crate::limits::cook());
    if let Some(metres) = args.cell_size {
        cooker = cooker.cell_size(metres);
    }
    if let Some(metres) = args.range {
        cooker = cooker.range(metres);
    }
    if let Some(codec) = args.codec {
        cooker = cooker.codec(codec.into());
    }
    if let Some(archive) = &args.previous {
        cooker = cooker.previous(archive);
    }
    if let Some(folder) = &args.cache {
        cooker = cooker.cache(folder);
    }
    if args.no_cache {
        cooker = cooker.no_cache();
    }
    cooker = args.scene.apply(cooker);
    cooker = args.textures.apply(cooker);
    cooker = args.detail.apply(cooker);
    cooker = args.tiles.apply(cooker);

    let (Args { input, output, .. }, gauge) = (args, Gauge::default());
    let cooker = gauge.follow(cooker);
    if !args.watch {
        return console.show(&gauge.run(output, || cooker.cook_with_report(input, output))?);
    }
    let mut watch = cooker.watch(input, output)?;
    loop {
        match gauge.run(output, || watch.cook()) {
            Ok(outcome) => console.show(&outcome)?,
            Err(failure) => _ = failure.report(),
        }
        note("watching", &format!("{} and what it refers to; Ctrl-C stops", input.display()));
        watch.wait(Duration::MAX);
    }
}

/// Cooks once, with no cache, behind a progress bar, and prints the warnings.
pub fn cook(cooker: Cooker, input: &Path, output: &Path) -> Result<ArchiveSummary> {
    let gauge = Gauge::default();
    let cooker = gauge.follow(cooker.no_cache().limits(crate::limits::cook()));
    Ok(gauge.run(output, || cooker.cook_with_report(input, output))?.summary)
}

/// The progress bar of the cook that is under way, if one is.
#[derive(Clone, Default)]
struct Gauge(Arc<Mutex<Option<Bar>>>);

impl Gauge {
    fn follow(&self, cooker: Cooker) -> Cooker {
        let gauge = self.clone();
        cooker.on_progress(move |progress| {
            if let Some(bar) = &*gauge.0.lock().unwrap_or_else(PoisonError::into_inner) {
                bar.set_label(progress.stage().to_string());
                bar.set(progress.done(), progress.total());
            }
        })
    }

    /// Shows a bar while `cook` runs, and then prints the warnings.
    fn run(
        &self,
        output: &Path,
        cook: impl FnOnce() -> Result<CookReport, CookError>,
    ) -> Result<Outcome> {
        let show = |bar| *self.0.lock().unwrap_or_else(PoisonError::into_inner) = bar;
        show(Some(Bar::items("reading")));
        let report = cook();
        show(None);
        let report = report?;
        let outcome = Outcome::new(output, &report);
        outcome.summary.warn();
        report.cache_problem().inspect(|problem| note("note", problem));
        Ok(outcome)
    }
}
