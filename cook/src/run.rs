//! One cook from start to end, with or without a cache.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use farfield_loader::{Archive, ArchiveWriter, BoxError};
use farfield_world::build::{AssetDef, WorldWriter};
use rayon::prelude::*;

use crate::cache::{Cache, Fault, Log};
use crate::error::{CookError, CookErrorKind, Result};
use crate::files::folder_of;
use crate::job::Job;
use crate::plan::Cooked;
use crate::previous::Roster;
use crate::report::Work;
use crate::sources::Sources;
use crate::survey::{WARNINGS_KIND, WARNINGS_PACKAGE};
use crate::{CookReport, Cooker, Stage};

struct Run<'a> {
    options: &'a Cooker,
    input: &'a Path,
    output: &'a Path,
    sources: &'a Sources,
    cache_problem: Option<String>,
}

impl Cooker {
    pub(crate) fn run(&self, input: &Path, output: &Path, sources: &Sources) -> Result<CookReport> {
        self.check(output)?;
        let options = &Self { reporter: self.reporter.apart(), ..self.clone() };
        let run = Run { options, input, output, sources, cache_problem: None };
        if self.threads == 0 {
            return run.report();
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads).build();
        let failed = |error| {
            let threads = self.threads;
            CookError::new(CookErrorKind::Io, format!("cannot start {threads} threads: {error}"))
        };
        pool.map_err(failed)?.install(|| run.report())
    }
}

impl Run<'_> {
    fn report(mut self) -> Result<CookReport> {
        let Self { options, output, .. } = self;
        let roster = options.previous.as_ref().map(|path| Roster::read(options, path, output));
        let mut roster = roster.transpose()?;
        let work = self.with_cache().unwrap_or_else(|| self.without_cache())?;

        let archive = Archive::open_with_limits(output, options.limits.for_archive())
            .map_err(CookError::archive)?;
        let summary = options.survey(&archive, |actor| {
            roster.iter_mut().for_each(|roster| roster.seen(&actor));
            Ok(())
        })?;
        let (cache_problem, vanished) = (self.cache_problem, roster.map(Roster::unseen));
        Ok(CookReport { summary, work, cache_problem, vanished })
    }

    /// `None` if there is no cache, or the cache is what failed.
    fn with_cache(&mut self) -> Option<Result<Work>> {
        let folder = self.options.cache.folder(self.output)?;
        let problem = |what: &str, why: &dyn Display| {
            Some(format!("{}: the cache was {what}: {why}", folder.display()))
        };
        let cache = Cache::open(&folder, self.options);
        let cache = cache.map_err(|error| self.cache_problem = problem("not used", &error)).ok()?;
        let mut outcome = self.attempt(cache.log.clone());
        // Payloads are checked only as they are used, which spares every recook a reading of all.
        if matches!(cache.log.fault(), Some(Fault::Damaged)) && cache.log.clear().is_ok() {
            self.cache_problem = problem("made again", &Fault::Damaged);
            outcome = self.attempt(cache.log.clone());
        }
        if let Some(fault) = cache.log.fault() {
            self.cache_problem = problem("not used", &fault);
            _ = cache.log.clear();
            _ = cache.close(false);
            return None;
        }
        if let Err(error) = cache.close(outcome.is_ok()) {
            self.cache_problem = problem("not trimmed", &error);
        }
        Some(outcome)
    }

    /// The file has no name, so that no crash leaves litter.
    fn without_cache(&self) -> Result<Work> {
        let log = tempfile::tempfile_in(folder_of(self.output)).and_then(|file| Log::open(file, 0));
        let failed = |error| {
            CookError::new(CookErrorKind::Io, format_args!("cannot write in its folder: {error}"))
        };
        self.attempt(Arc::new(log.map_err(|error| failed(error).in_file(self.output))?))
    }

    fn attempt(&self, log: Arc<Log>) -> Result<Work> {
        let Self { options, input, output, sources, .. } = *self;
        let mut job = Job::new(options, input, output, log, sources);
        job.source(input)?;
        let plan = crate::input::plan(&mut job, input)?;
        let cooked = plan.cook(&mut job).map_err(|error| error.in_file(input))?;
        if options.strict {
            job.warnings.refuse_losses().map_err(|error| error.in_file(input))?;
        }
        if !options.textures.self_contained_meshes {
            crate::share::buffers(&mut job.store).map_err(|error| error.in_file(input))?;
        }
        write(&job, cooked, output).map_err(|error| CookError::archive(error).in_file(input))?;
        Ok(job.store.work())
    }
}

fn write(job: &Job, cooked: Cooked, output: &Path) -> Result<(), BoxError> {
    let options = job.options;
    let mut archive = ArchiveWriter::create(output)?;
    archive.set_codec(options.codec);
    archive.set_limits(options.limits.for_archive());
    let mut writer = WorldWriter::new(archive);
    writer.set_limits(options.limits.for_world());
    writer.set_executor(|count, task| (0..count).into_par_iter().for_each(task));
    let reporter = options.reporter.clone();
    writer.on_progress(move |done, total| reporter.report(Stage::Writing, done, total));

    let mut assets = |name: &str| -> Result<AssetDef, BoxError> {
        let asset = job.store.get(name).ok_or("no such asset was cooked")?;
        let def = AssetDef::encoded(asset.kind, job.store.encoded(asset.blob)?);
        Ok(asset.dependencies.iter().fold(def, |def, dependency| def.dependency(&dependency.name)))
    };
    for map in cooked.maps {
        writer.add_map(map, &mut assets)?;
    }
    for template in cooked.templates {
        writer.add_template(template, &mut assets)?;
    }
    for name in &cooked.assets {
        writer.require_asset(name, &mut assets)?;
    }
    let warnings = job.warnings.lines().join("\n");
    if !warnings.is_empty() {
        writer.add_asset(WARNINGS_PACKAGE, AssetDef::new(WARNINGS_KIND, warnings.into_bytes()))?;
    }
    job.store.check()?;
    writer.finish()?;
    Ok(())
}
