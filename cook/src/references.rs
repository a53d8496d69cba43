//! What a reference in a source file means, however its author's tools spelled it.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::error::{CookError, CookErrorKind, Result, ensure};
use crate::files::{self, Finder, folder_of};
use crate::job::Job;
use crate::warnings::Warnings;

/// Decides where a file is looked for when it is not where its reference says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wanted {
    /// Beside the file that refers to it, and in folders of textures nearby.
    Image,
    /// Beside it, and only if the path is an absolute one from another machine.
    Other,
}

/// A regular file that a reference names.
pub(crate) struct Found {
    pub path: PathBuf,
    pub canonical: PathBuf,
}

impl Job<'_> {
    /// The file that `reference`, written in the file `from`, means; `None` if it is missing.
    pub fn locate(
        &mut self,
        from: &Path,
        reference: &str,
        wanted: Wanted,
    ) -> Result<Option<Found>> {
        let (mut finder, mut warnings) = (self.finder.fork(), Warnings::default());
        std::mem::swap(&mut finder, &mut self.finder);
        let found = locate(self, &mut finder, &mut warnings, from, reference, wanted);
        self.finder = finder;
        self.warnings.absorb(warnings);
        found
    }
}

/// As [`Job::locate`], for a thread with a finder and warnings of its own.
pub(crate) fn locate(
    job: &Job,
    finder: &mut Finder,
    warnings: &mut Warnings,
    from: &Path,
    reference: &str,
    wanted: Wanted,
) -> Result<Option<Found>> {
    // Some exporters do not escape names, so one with a literal `%20` is tried as it is, too.
    let local = without_scheme(reference)?;
    let spellings = [percent_decode_str(local).decode_utf8_lossy(), Cow::Borrowed(local)];
    let mut first = |find: fn(&mut Finder, &Path, &str) -> Result<Option<PathBuf>>| {
        let mut tries = spellings.iter().map(|spelling| find(finder, folder_of(from), spelling));
        tries.find_map(Result::transpose).transpose()
    };
    let path = if let Some(path) = first(Finder::find)? {
        path
    } else {
        let (moved, guess) = match wanted {
            Wanted::Image => (
                first(Finder::find_moved)?,
                "a texture is not where the model says; one of its name nearby was taken",
            ),
            Wanted::Other => (
                first(beside)?,
                "an absolute path leads nowhere; the file of its name in the same folder was taken",
            ),
        };
        let Some(moved) = moved else { return Ok(None) };
        let [from, taken] = [from, &moved].map(|file| files::label(&job.root, file));
        warnings.note(guess, format_args!("{from}: {taken}"));
        moved
    };
    let canonical = job.source(&path)?;
    ensure!(canonical.is_file(), "{reference} is a folder, a device or a pipe, not a file");
    Ok(Some(Found { path, canonical }))
}

fn without_scheme(reference: &str) -> Result<&str> {
    match reference.split_once("://") {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file") => {
            let path = rest.strip_prefix("localhost").filter(|path| path.starts_with('/'));
            let path = path.unwrap_or(rest);
            // The slash before a drive belongs to the URI.
            Ok(if matches!(path.as_bytes(), [b'/', _, b':', ..]) { &path[1..] } else { path })
        }
        Some((scheme, _)) if scheme.len() > 1 => Err(CookError::unsupported(format_args!(
            "{reference} is a URL, and nothing is fetched; put the file beside this one"
        ))),
        _ => Ok(reference),
    }
}

fn beside(finder: &mut Finder, folder: &Path, reference: &str) -> Result<Option<PathBuf>> {
    let is_absolute = matches!(reference.as_bytes(), [b'/' | b'\\', ..] | [_, b':', ..]);
    match reference.rsplit_once(['/', '\\']) {
        Some((_, name)) if is_absolute && !name.is_empty() => finder.find(folder, name),
        _ => Ok(None),
    }
}

/// An error that lists them all, if there are any.
pub(crate) fn missing(names: &[String]) -> Result<()> {
    let message = match names {
        [] => return Ok(()),
        [only] => format!("a file that it refers to is missing: {only}"),
        all => {
            format!("{} files that it refers to are missing:\n  {}", all.len(), all.join("\n  "))
        }
    };
    Err(CookError::new(CookErrorKind::Missing, message))
}
