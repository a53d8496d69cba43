use std::io;
use std::path::Path;
use std::sync::Arc;

use farfield_loader::{Archive, ArchiveWriter, BoxError, Codec, Kind};
use farfield_world::build::{AssetDef, WorldWriter};

use crate::error::{CookError, Result, ensure};
use crate::job::Job;
use crate::options::{DetailOptions, SceneOptions, TextureOptions, TileOptions};
use crate::plan::Cooked;
use crate::progress::Reporter;
use crate::survey::{self, WARNINGS_KIND, WARNINGS_PACKAGE};
use crate::{ActorFacts, CookLimits, Progress, Stage, Summary};

/// Turns a glTF or GLB scene, or a `world.toml`, into an archive.
#[derive(Clone, Debug)]
#[must_use]
pub struct Cooker {
    pub(crate) cell_size: Option<f64>,
    pub(crate) range: Option<f64>,
    codec: Codec,
    strict: bool,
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

    /// Replaces the default limits.
    pub fn limits(mut self, limits: CookLimits) -> Self {
        self.limits = limits;
        self
    }

    /// Calls `progress` as the cook goes on: often, from any thread, but never from two at once.
    pub fn on_progress(mut self, progress: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.reporter = Reporter(Some(Arc::new(progress)));
        self
    }

    /// Cooks `input`, and replaces `output` once the new archive is whole; on an error it is left
    /// as it was.
    ///
    /// It blocks, and works on the current rayon pool. The same input gives the same bytes for any
    /// number of threads. Assets wait in a temporary file in the output's folder, which needs room
    /// for them uncompressed.
    pub fn cook(&self, input: &Path, output: &Path) -> Result<Summary, CookError> {
        for (what, metres) in [("cell size", self.cell_size), ("range", self.range)] {
            let metres = metres.unwrap_or(1.0);
            ensure!(
                metres.is_finite() && metres > 0.0,
                "the {what} must be a number of metres above 0, not {metres}"
            );
        }
        self.scene.check()?;
        self.textures.check()?;
        self.detail.check()?;
        self.tiles.check()?;
        if output.is_dir() {
            return Err(CookError::invalid("the output is a folder; name a file").in_file(output));
        }
        let mut job = Job::new(self, input, output)?;
        job.source(input)?;
        let plan = crate::input::plan(&mut job, input)?;
        let cooked = plan.cook(&mut job).map_err(|error| error.in_file(input))?;
        if self.strict {
            job.warnings.refuse_losses().map_err(|error| error.in_file(input))?;
        }
        self.write(job, cooked, output)
            .map_err(|error| CookError::archive(error).in_file(input))?;

        let archive = Archive::open_with_limits(output, self.limits.for_archive())
            .map_err(CookError::archive)?;
        self.survey(&archive, |_| Ok(()))
    }

    /// As [`survey`](crate::survey()), but within this cooker's limits.
    pub fn survey(
        &self,
        archive: &Archive,
        each_actor: impl FnMut(ActorFacts<'_>) -> io::Result<()>,
    ) -> Result<Summary, CookError> {
        survey::within(archive, self.limits.for_world(), each_actor)
    }

    fn write(&self, job: Job, cooked: Cooked, output: &Path) -> Result<(), BoxError> {
        let mut archive = ArchiveWriter::create(output)?;
        archive.set_codec(self.codec);
        archive.set_limits(self.limits.for_archive());
        let mut writer = WorldWriter::new(archive);
        writer.set_limits(self.limits.for_world());
        let reporter = self.reporter.clone();
        writer.on_progress(move |done, total| reporter.report(Stage::Writing, done, total));

        let mut assets = |name: &str| -> Result<AssetDef, BoxError> {
            let asset = job.store.get(name).ok_or("no such asset was cooked")?;
            let def = AssetDef::new(Kind::new(asset.kind), job.store.read(asset.blob)?);
            Ok(asset
                .dependencies
                .iter()
                .fold(def, |def, dependency| def.dependency(&dependency.name)))
        };
        for map in cooked.maps {
            writer.add_map(map, &mut assets)?;
        }
        for template in cooked.templates {
            writer.add_template(template, &mut assets)?;
        }
        let warnings = job.warnings.lines().join("\n");
        if !warnings.is_empty() {
            writer
                .add_asset(WARNINGS_PACKAGE, AssetDef::new(WARNINGS_KIND, warnings.into_bytes()))?;
        }
        writer.finish()?;
        Ok(())
    }
}
