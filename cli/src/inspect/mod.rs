//! `farfield inspect`.

mod packages;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::{fmt, io};

use farfield_cook::{Cooker, Summary};
use farfield_loader::Archive;
use farfield_world::inspect::Inspector;
use serde::Serialize;

use self::packages::{Catalogue, Package, Relations, kind_of};
use crate::failure::{Failure, Result};
use crate::limits;
use crate::output::{Console, Lines, refuse_same_file};
use crate::patches::Patches;
use crate::progress::Bar;
use crate::records::{ActorRecord, LevelRecord};
use crate::remote::Remote;
use crate::summary::{ArchiveSummary, row};
use crate::units::{counted, size, some_of};

#[derive(clap::Args)]
pub struct Args {
    /// An archive from `cook`, from `pack` or from the library: a file, or an https://, http://
    /// or s3:// address
    pack: PathBuf,

    #[command(flatten)]
    patches: Patches,

    /// Check every byte of the file
    #[arg(long)]
    verify: bool,

    /// Write a JSON record for each actor, one a line; `-` is standard output
    #[arg(long, value_name = "FILE")]
    actors: Option<PathBuf>,

    /// Write a JSON record for each level, with what loads it, one a line; `-` is standard output
    #[arg(long, value_name = "FILE")]
    levels: Option<PathBuf>,

    /// List every package
    #[arg(long)]
    list: bool,

    /// Show all that this package needs, and all that needs it; repeat it for several
    #[arg(long, value_name = "NAME")]
    package: Vec<String>,

    /// Write the packages that --package names, or else all, as files in this folder
    #[arg(long, value_name = "DIR")]
    extract: Option<PathBuf>,

    #[command(flatten)]
    remote: Remote,
}

#[derive(Serialize)]
struct Inspection {
    #[serde(flatten)]
    summary: ArchiveSummary,
    maps: Vec<String>,
    templates: Vec<String>,
    kinds: BTreeMap<String, KindTotals>,
    file_bytes: u64,
    content_id: String,
    is_patch: bool,
    verified: bool,
    #[serde(flatten)]
    details: Details,
}

/// What is only there when asked for.
#[derive(Default, Serialize)]
struct Details {
    #[serde(skip_serializing_if = "Option::is_none")]
    list: Option<Vec<Package>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    selected: Vec<Relations>,
    /// Each package's path in the folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    extracted: Option<BTreeMap<String, String>>,
}

#[derive(Default, Serialize)]
struct KindTotals {
    packages: u64,
    stored_bytes: u64,
    decoded_bytes: u64,
}

pub fn run(args: &Args, mut console: Console) -> Result {
    if args.actors.is_some() && args.actors == args.levels {
        return Err(Failure::usage("give --actors and --levels a file each"));
    }
    let mut start = |flag, path: &PathBuf| {
        args.patches.files.iter().try_for_each(|patch| refuse_same_file(patch, path))?;
        console.lines(flag, path, &args.pack)
    };
    let records = args.actors.as_ref().map(|path| start("--actors", path)).transpose()?;
    let levels = args.levels.as_ref().map(|path| start("--levels", path)).transpose()?;
    let archive = match args.patches.files.is_empty() {
        true => args.remote.open(&args.pack)?,
        false => args.patches.open(&args.pack, &args.remote)?,
    };
    if args.verify {
        let bar = Bar::bytes("verifying");
        archive.verify(|done| bar.set(done, archive.file_bytes()))?;
    }
    let inspector = limits::inspector(&archive);
    let (maps, templates) = match archive.is_patch() {
        true => Default::default(),
        false => (inspector.maps()?, inspector.templates()?),
    };
    if args.verify {
        parse_the_rest(&inspector, &maps, &templates)?;
    }
    let inspection = Inspection {
        kinds: kinds(&archive)?,
        summary: ArchiveSummary::new("Archive", &args.pack, &survey(&archive, records)?),
        maps,
        templates,
        file_bytes: archive.file_bytes(),
        content_id: format!("{:032x}", archive.content_id()),
        is_patch: archive.is_patch(),
        verified: args.verify,
        details: details(args, &archive)?,
    };
    if let Some(mut lines) = levels {
        for name in &inspection.maps {
            LevelRecord::all_of(&inspector.map(name)?).try_for_each(|level| lines.write(&level))?;
        }
        lines.finish()?;
    }
    inspection.summary.warn();
    console.show(&inspection)
}

fn details(args: &Args, archive: &Archive) -> Result<Details> {
    if !args.list && args.package.is_empty() && args.extract.is_none() {
        return Ok(Details::default());
    }
    let catalogue = Catalogue::read(archive)?;
    let mut seen = BTreeSet::new();
    let named: Vec<_> =
        args.package.iter().map(String::as_str).filter(|n| seen.insert(*n)).collect();
    let selected = catalogue.relations(archive, &named)?;
    let extract = |folder| -> Result<_> {
        let _bar = Bar::spinner("extracting");
        let names = if named.is_empty() { catalogue.names() } else { named };
        let paths = archive.extract(&names, folder)?;
        Ok(names.into_iter().map(String::from).zip(paths).collect())
    };
    let extracted = args.extract.as_ref().map(extract).transpose()?;
    Ok(Details { list: args.list.then(|| catalogue.packages()), selected, extracted })
}

/// Validates the world's packages that a survey has no reason to read.
fn parse_the_rest(inspector: &Inspector, maps: &[String], templates: &[String]) -> Result {
    for name in maps {
        let map = inspector.map(name)?;
        inspector.directory(&map)?;
        inspector.mobiles(&map)?;
    }
    Ok(templates.iter().try_for_each(|name| inspector.template(name).map(drop))?)
}

fn survey(archive: &Archive, mut records: Option<Lines>) -> Result<Summary> {
    let _bar = (!records.as_ref().is_some_and(Lines::is_stream)).then(|| Bar::spinner("reading"));
    let mut failure = None;
    let summary = Cooker::new().limits(limits::cook()).survey(archive, |actor| {
        let Some(records) = &mut records else { return Ok(()) };
        records.write(&ActorRecord::new(&actor)).map_err(|error| {
            failure = Some(error);
            io::ErrorKind::Other.into()
        })
    });
    let summary = failure.map_or_else(|| Ok(summary?), Err)?;
    records.map(Lines::finish).transpose()?;
    Ok(summary)
}

fn kinds(archive: &Archive) -> Result<BTreeMap<String, KindTotals>> {
    let mut kinds = BTreeMap::<_, KindTotals>::new();
    for entry in archive.entries() {
        let entry = entry?;
        let totals = kinds.entry(kind_of(&entry)).or_default();
        totals.packages += 1;
        totals.stored_bytes = totals.stored_bytes.saturating_add(entry.stored_bytes());
        totals.decoded_bytes = totals.decoded_bytes.saturating_add(entry.decoded_bytes());
    }
    Ok(kinds)
}

impl fmt::Display for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.summary.fmt(f)?;
        for (kind, totals) in &self.kinds {
            let (stored, packages) =
                (size(totals.stored_bytes), counted(totals.packages, "package"));
            row(f, &format!("  {kind}"), format_args!("{stored} in {packages}"))?;
        }
        for (label, names) in [("maps", &self.maps), ("templates", &self.templates)] {
            if !names.is_empty() {
                row(f, label, some_of(names))?;
            }
        }
        row(f, "content id", &self.content_id)?;
        if self.is_patch {
            row(f, "patch", "give it with --patch to see it over its base")?;
        }
        if self.verified {
            row(f, "verified", format_args!("all {} of the file", size(self.file_bytes)))?;
        }
        self.details.fmt(f)
    }
}

impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(files) = &self.extracted {
            row(f, "extracted", counted(files.len() as u64, "file"))?;
            for (name, path) in files.iter().filter(|(name, path)| name != path) {
                row(f, "  renamed", format_args!("{name} to {path}"))?;
            }
        }
        if let Some(list) = &self.list {
            writeln!(f, "Packages\n{}", Package::HEADING)?;
            list.iter().try_for_each(|package| package.fmt(f))?;
        }
        self.selected.iter().try_for_each(|package| package.fmt(f))
    }
}
