//! `farfield inspect`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{fmt, io};

use farfield_cook::Summary;
use farfield_loader::Archive;
use farfield_world::inspect::Inspector;
use serde::Serialize;

use crate::failure::Result;
use crate::output::{Console, Lines};
use crate::progress::Bar;
use crate::records::ActorRecord;
use crate::summary::{ArchiveSummary, row};
use crate::units::{counted, size, some_of};

#[derive(clap::Args)]
pub struct Args {
    /// An archive from `cook`, from `pack` or from the library
    pack: PathBuf,

    /// Check every byte of the file
    #[arg(long)]
    verify: bool,

    /// Write a JSON record for each actor, one a line; `-` is standard output
    #[arg(long, value_name = "FILE")]
    actors: Option<PathBuf>,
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
    verified: bool,
}

#[derive(Default, Serialize)]
struct KindTotals {
    packages: u64,
    stored_bytes: u64,
    decoded_bytes: u64,
}

pub fn run(args: &Args, mut console: Console) -> Result {
    let records = args.actors.as_ref().map(|path| console.lines("--actors", path, &args.pack));
    let records = records.transpose()?;
    let archive = Archive::open(&args.pack)?;
    if args.verify {
        let bar = Bar::bytes("verifying");
        archive.verify(|done| bar.set(done, archive.file_bytes()))?;
    }
    let inspector = Inspector::new(&archive);
    let (maps, templates) = (inspector.maps()?, inspector.templates()?);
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
        verified: args.verify,
    };
    inspection.summary.warn();
    console.show(&inspection)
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
    let summary = farfield_cook::survey(archive, |actor| {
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
        let totals = kinds.entry((!entry.is_tombstone()).then(|| entry.kind())).or_default();
        totals.packages += 1;
        totals.stored_bytes = totals.stored_bytes.saturating_add(entry.stored_bytes());
        totals.decoded_bytes = totals.decoded_bytes.saturating_add(entry.decoded_bytes());
    }
    let named = kinds.into_iter().map(|(kind, totals)| match kind {
        Some(kind) => (kind.to_string(), totals),
        None => ("deleted".into(), totals),
    });
    Ok(named.collect())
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
        if self.verified {
            row(f, "verified", format_args!("all {} of the file", size(self.file_bytes)))?;
        }
        Ok(())
    }
}
