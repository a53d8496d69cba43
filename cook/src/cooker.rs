use std::io;
use std::path::{Path, PathBuf};

use farfield_loader::{Archive, Codec};

use crate::cache::Place;
use crate::error::{CookError, Result, ensure};
use crate::options::{DetailOptions, SceneOptions, TextureOptions, TileOptions};
use crate::progress::Reporter;
use crate::sources::Sources;
use crate::{ActorFacts, CookLimits, CookReport, Progress, Summary, survey};

const MAX_THREADS: usize = 1024;

/// Turns a glTF or GLB scene, a folder of them, a Tiled map or world, a manifest of actors or a
/// `world.toml` into an archive.
#[derive(Clone, Debug)]
#[must_use]
pub struct Cooker {
    pub(crate) cell_size: Option<f64>,
    pub(crate) range: Option<f64>,
    pub(crate) codec: Codec,
    pub(crate) strict: bool,
    pub(crate) threads: usize,
    pub(crate) cache: Place,
    pub(crate) previous: Option<PathBuf>,
    pub(crate) limits: CookLimits,
    pub(crate) reporter: Reporter,
    pub(crate) scene: SceneOptions,
    pub(crate) textures: TextureOptions,
    pub(crate) detail: DetailOptions,
    pub(crate) tiles: TileOptions,
}

impl Default for Cooker {
    fn default() -> Self {
        Self::new()
    }
}

impl Cooker {
    /// With cells of 128 m, a range of 500 m and LZ4.
    pub fn new() -> Self {
        Self {
            cell_size: None,
            range: None,
            codec: Codec::Lz4,
            strict: false,
            threads: 0,
            cache: Place::default(),
            previous: None,
            limits: CookLimits::default(),
            reporter: Reporter::default(),
            scene: SceneOptions::default(),
            textures: TextureOptions::default(),
            detail: DetailOptions::default(),
            tiles: TileOptions::default(),
        }
    }

    /// The width in metres of the smallest cells, for maps that state none.
    pub fn cell_size(mut self, metres: f64) -> Self {
        self.cell_size = Some(metres);
        self
    }

    /// The default range of levels in metres, for maps that state none.
    pub fn range(mut self, metres: f64) -> Self {
        self.range = Some(metres);
        self
    }

    /// How packages are compressed.
    pub fn codec(mut self, codec: Codec) -> Self {
        self.codec = codec;
        self
    }

    /// Whether to fail, rather than warn, if anything in the source would be left out.
    pub fn strict(mut self, strict: bool) -> Self {
        self.strict = strict;
        self
    }

    /// Cooks on this many threads of its own. With 0, the default, it uses the current rayon pool,
    /// which has a thread for each core. The archive is the same for any number.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = threads;
        self
    }

    /// Keeps the cache in `folder`, and not in `.NAME.cache` beside the output. A cache holds one
    /// world, so give each world its own.
    pub fn cache(mut self, folder: impl Into<PathBuf>) -> Self {
        self.cache = Place::Folder(folder.into());
        self
    }

    /// Neither reads nor leaves a cache. Assets wait in a temporary file beside the output.
    pub fn no_cache(mut self) -> Self {
        self.cache = Place::Nowhere;
        self
    }

    /// Compares each cook with an earlier archive, to [report](CookReport::vanished) the actors that
    /// are gone. It is read first, so it may be the output, which then need not exist yet.
    pub fn previous(mut self, archive: impl Into<PathBuf>) -> Self {
        self.previous = Some(archive.into());
        self
    }

    /// Replaces the default limits.
    pub fn limits(mut self, limits: CookLimits) -> Self {
        self.limits = limits;
        self
    }

    /// Calls `progress` as the cook goes on: often, from any thread, but never from two at once.
    pub fn on_progress(mut self, progress: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.reporter = Reporter::new(progress);
        self
    }

    /// Cooks `input`, and replaces `output` once the new archive is whole; on an error it is left
    /// as it was.
    ///
    /// It blocks. What an earlier cook of this output left in the cache is not made again; the same
    /// input gives the same bytes either way.
    pub fn cook(&self, input: &Path, output: &Path) -> Result<Summary, CookError> {
        self.cook_with_report(input, output).map(|report| report.summary)
    }

    /// As [`cook`](Self::cook), and tells what was done.
    pub fn cook_with_report(&self, input: &Path, output: &Path) -> Result<CookReport, CookError> {
        self.run(input, output, &Sources::default())
    }

    pub(crate) fn check(&self, output: &Path) -> Result<()> {
        for (what, metres) in [("cell size", self.cell_size), ("range", self.range)] {
            let metres = metres.unwrap_or(1.0);
            ensure!(
                metres.is_finite() && metres > 0.0,
                "the {what} must be a number of metres above 0, not {metres}"
            );
        }
        self.scene.check()?;
        self.detail.check()?;
        self.tiles.check()?;
        if output.is_dir() {
            return Err(CookError::invalid("the output is a folder; name a file").in_file(output));
        }
        ensure!(
            self.threads <= MAX_THREADS,
            "{} threads is over the limit of {MAX_THREADS}",
            self.threads
        );
        Ok(())
    }

    /// Sums up any archive, within this cooker's limits: cooked, built by hand, or of plain files.
    /// It blocks, and reads a few levels at a time on the current rayon pool. Of a patch on its
    /// own, it counts only packages and bytes.
    ///
    /// `each_actor` is called in the order of the file. An error from it ends the survey.
    pub fn survey(
        &self,
        archive: &Archive,
        each_actor: impl FnMut(ActorFacts<'_>) -> io::Result<()>,
    ) -> Result<Summary, CookError> {
        survey::within(archive, self.limits.for_world(), each_actor)
    }
}
