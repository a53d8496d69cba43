//! `farfield patch`.

use std::fmt;
use std::path::PathBuf;

use farfield_loader::ArchiveWriter;
use serde::Serialize;

use crate::failure::Result;
use crate::limits;
use crate::output::{Console, refuse_foreign_file, refuse_same_file};
use crate::progress::Bar;
use crate::summary::row;
use crate::units::{counted, size};

#[derive(clap::Args)]
pub struct Args {
    /// The archive that players have
    old: PathBuf,

    /// The archive that they should see
    new: PathBuf,

    /// The patch to write, which mounts over OLD alone
    #[arg(short, long, value_name = "PATCH")]
    output: PathBuf,
}

#[derive(Serialize)]
struct PatchSummary {
    #[serde(skip)]
    title: String,
    added: u64,
    changed: u64,
    removed: u64,
    file_bytes: u64,
    new_file_bytes: u64,
}

pub fn run(args: &Args, console: Console) -> Result {
    refuse_same_file(&args.old, &args.output)?;
    refuse_same_file(&args.new, &args.output)?;
    refuse_foreign_file(&args.output)?;
    let (old, new) = (limits::open(&args.old)?, limits::open(&args.new)?);
    let bar = Bar::spinner("comparing");
    let mut writer = ArchiveWriter::create(&args.output)?;
    writer.set_limits(limits::archive());
    let patch = writer.write_patch(&old, &new)?;
    drop(bar);
    console.show(&PatchSummary {
        title: format!("Wrote {}, to mount over {}", args.output.display(), args.old.display()),
        added: patch.added(),
        changed: patch.changed(),
        removed: patch.removed(),
        file_bytes: patch.into_written().file_bytes(),
        new_file_bytes: new.file_bytes(),
    })
}

impl fmt::Display for PatchSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.title)?;
        for (label, count) in
            [("added", self.added), ("changed", self.changed), ("removed", self.removed)]
        {
            row(f, label, counted(count, "package"))?;
        }
        let (own, whole) = (size(self.file_bytes), size(self.new_file_bytes));
        row(f, "size", format_args!("{own}, against {whole} for the whole archive"))
    }
}
