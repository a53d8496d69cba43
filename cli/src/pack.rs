//! `farfield pack`.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use farfield_loader::{ArchiveWriter, Kind};
use walkdir::WalkDir;

use crate::failure::{Failure, Result};
use crate::limits;
use crate::output::{Console, refuse_foreign_file};
use crate::progress::Bar;
use crate::summary::ArchiveSummary;
use crate::units::CodecName;

#[derive(clap::Args)]
pub struct Args {
    /// The folder; each file's path in it becomes the name of a package
    dir: PathBuf,

    /// The archive to write, outside DIR; an earlier one stays until the new one is whole
    #[arg(short, long, value_name = "PACK")]
    output: PathBuf,

    /// How to compress packages
    #[arg(long, default_value = "none")]
    codec: CodecName,
}

pub fn run(args: &Args, console: Console) -> Result {
    let listing = Listing::read(&args.dir, &args.output)?;
    refuse_foreign_file(&args.output)?;
    let mut writer = ArchiveWriter::create(&args.output)?;
    writer.set_codec(args.codec.into());
    writer.set_limits(limits::archive());
    let bar = Bar::bytes("packing");
    bar.set(0, listing.bytes);
    for (name, path) in &listing.files {
        let file = File::open(path).map_err(|error| cannot_read(path, &error))?;
        writer.add_reader(name, Kind::FILE, Counted { file, bar: &bar }, &[""; 0])?;
    }
    let written = writer.finish()?;
    drop(bar);

    let summary = ArchiveSummary {
        title: format!("Packed {}", args.output.display()),
        packages: written.packages(),
        stored_bytes: written.stored_bytes(),
        decoded_bytes: written.decoded_bytes(),
        warnings: listing.warnings,
        ..ArchiveSummary::default()
    };
    summary.warn();
    console.show(&summary)
}

/// The files under a folder, in an order that does not depend on the file system.
#[derive(Default)]
struct Listing {
    files: Vec<(String, PathBuf)>,
    bytes: u64,
    warnings: Vec<String>,
}

impl Listing {
    fn read(root: &Path, output: &Path) -> Result<Self> {
        if !fs::metadata(root).map_err(|error| cannot_read(root, &error))?.is_dir() {
            return Err(Failure::at(root, "this is a file, and `pack` takes a folder"));
        }
        let _bar = Bar::spinner("listing");
        let target = real_path(output);
        let mut listing = Self::default();
        for entry in WalkDir::new(root).follow_links(true).sort_by_file_name() {
            let entry = entry.map_err(|error| walk_failure(root, &error))?;
            let path = entry.path();
            if (entry.depth() == 0 || entry.path_is_symlink())
                && target.as_ref().zip(real_path(path)).is_some_and(|(out, at)| out.starts_with(at))
            {
                let why = format!("this is inside {}, which is being packed", root.display());
                return Err(Failure::at(output, why + "; write it elsewhere"));
            }
            if entry.file_type().is_file() {
                let bytes = entry.metadata().map_err(|error| walk_failure(root, &error))?.len();
                limits::archive().check_package(bytes).map_err(|why| Failure::at(path, why))?;
                listing.bytes += bytes;
                listing.files.push((package_name(root, path)?, entry.into_path()));
            } else if !entry.file_type().is_dir() {
                listing.warnings.push(format!("{}: left out, as it is no file", path.display()));
            }
        }
        if listing.files.is_empty() {
            listing.warnings.push(format!("{}: the folder has no files", root.display()));
        }
        Ok(listing)
    }
}

/// With links resolved, for a file that need not exist in a folder that does.
fn real_path(path: &Path) -> Option<PathBuf> {
    fs::canonicalize(path).ok().or_else(|| {
        let path = std::path::absolute(path).ok()?;
        Some(fs::canonicalize(path.parent()?).ok()?.join(path.file_name()?))
    })
}

fn package_name(root: &Path, path: &Path) -> Result<String> {
    let parts = path.strip_prefix(root).unwrap_or(path).iter().map(|part| part.to_str());
    let parts = parts.collect::<Option<Vec<_>>>();
    Ok(parts.ok_or_else(|| Failure::at(path, "its name is not valid Unicode"))?.join("/"))
}

fn cannot_read(path: &Path, error: &io::Error) -> Failure {
    Failure::at(path, format_args!("cannot read: {error}"))
}

fn walk_failure(root: &Path, error: &walkdir::Error) -> Failure {
    let path = error.path().unwrap_or(root);
    match error.io_error() {
        Some(cause) => cannot_read(path, cause),
        None => Failure::at(path, "this links to a folder that contains it"),
    }
}

struct Counted<'a> {
    file: File,
    bar: &'a Bar,
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer).inspect(|&read| self.bar.advance(read as u64))
    }
}
