//! Packages to loose files, whatever their names hold.

use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Archive;
use crate::{Error, Limits, name};

/// Leaves room for a suffix within the 255 bytes that file systems allow.
const PART_BYTES: usize = 230;

impl Archive {
    /// Writes packages, decoded, as files in `folder`, which is made if need be. Returns each one's
    /// path inside it, with `/`, in the order of `names`.
    ///
    /// A path is the package's name wherever every system allows that. A character that one forbids
    /// becomes `%XX`. A file whose name is taken, by a folder or by a name that differs only in
    /// case, gets `~2`, `~3`... No file is overwritten and no link inside `folder` is followed: if
    /// one is in the way, it fails before it writes anything.
    pub fn extract(
        &self,
        names: &[impl AsRef<str>],
        folder: impl AsRef<Path>,
    ) -> Result<Vec<String>, Error> {
        let (folder, paths) = (folder.as_ref(), paths_for(names));
        let failed = |path: &Path, cause| Error::io("write it", cause).in_file(path.display());
        for (name, path) in names.iter().zip(&paths) {
            self.find(name.as_ref())?;
            if let Some(path) = obstacle(folder, path) {
                return Err(failed(&path, io::Error::other("something of that name is there")));
            }
        }
        fs::create_dir_all(folder).map_err(|cause| failed(folder, cause))?;
        for (name, path) in names.iter().zip(&paths) {
            let (bytes, path) = (self.read(name.as_ref())?, folder.join(path));
            write_new(&path, &bytes).map_err(|cause| failed(&path, cause))?;
        }
        Ok(paths)
    }
}

fn write_new(path: &Path, bytes: &[u8]) -> io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    let written = File::create_new(path)?.write_all(bytes);
    written.inspect_err(|_| _ = fs::remove_file(path))
}

/// The first thing along `path` that is no plain folder, or anything at its end.
fn obstacle(folder: &Path, path: &str) -> Option<PathBuf> {
    let (mut at, mut parts) = (folder.to_owned(), path.split('/').peekable());
    while let Some(part) = parts.next() {
        at.push(part);
        if !fs::symlink_metadata(&at).ok()?.is_dir() || parts.peek().is_none() {
            break;
        }
    }
    Some(at)
}

fn paths_for(names: &[impl AsRef<str>]) -> Vec<String> {
    let path = |name: &str| name.split('/').map(portable).collect::<Vec<_>>().join("/");
    let mut paths: Vec<String> = names.iter().map(|name| path(name.as_ref())).collect();
    let mut taken = FxHashSet::default();
    for path in paths.iter().map(|path| folded(path)) {
        taken.extend(path.match_indices('/').map(|(end, _)| path[..end].to_owned()));
    }
    // Every name that is free is given out before any is numbered.
    let mut clashing: Vec<&mut String> = paths.iter_mut().collect();
    clashing.retain(|path| !taken.insert(folded(path)));
    let mut numbers = FxHashMap::default();
    for path in clashing {
        let number = numbers.entry(folded(path)).or_insert(2u64);
        while !taken.insert(folded(&format!("{path}~{number}"))) {
            *number += 1;
        }
        _ = write!(path, "~{number}");
    }
    paths
}

/// By way of upper case, which has one form of each letter that has two in lower case.
fn folded(path: &str) -> String {
    path.to_uppercase().chars().flat_map(char::to_lowercase).collect()
}

/// One part of a name, as a file name that every system takes for just that.
fn portable(part: &str) -> String {
    let allowed = |part: &str| name::check_for_folder(part, &Limits::default()).is_ok();
    let escaped = |keep: fn(char) -> bool| {
        let mut out = String::new();
        for letter in part.chars() {
            if letter.is_ascii() && !keep(letter) {
                _ = write!(out, "%{:02X}", letter as u8);
            } else {
                out.push(letter);
            }
        }
        out.truncate(out.floor_char_boundary(PART_BYTES));
        out
    };
    let light = escaped(|letter| !letter.is_control() && !r#"\:*?"<>|"#.contains(letter));
    // What is left is dots or spaces at the end, the name of a device, or nothing at all.
    let thorough = escaped(|letter| letter.is_ascii_alphanumeric());
    [light, thorough.clone()].into_iter().find(|part| allowed(part)).unwrap_or(thorough + "_")
}
