//! Finding and reading source files, as they are named on any platform.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::error::{CookError, Result, ensure};
use crate::sources::Sources;
use crate::text::{composed, folded};

/// Where a texture is looked for when it is not where its reference says.
const TEXTURE_FOLDERS: [&str; 7] =
    ["textures", "texture", "tex", "images", "img", "maps", "materials"];

/// Finds files. It lists each folder at most once.
#[derive(Default)]
pub(crate) struct Finder {
    listings: FxHashMap<PathBuf, FxHashMap<String, Vec<PathBuf>>>,
    /// All that was looked for, found or not.
    pub sources: Sources,
}

impl Finder {
    /// A finder for another thread.
    pub fn fork(&self) -> Self {
        Self { sources: self.sources.clone(), ..Self::default() }
    }

    /// What `reference` names, seen from `folder`. Either slash separates, and case matters only
    /// where two entries differ in nothing else.
    pub fn find(&mut self, folder: &Path, reference: &str) -> Result<Option<PathBuf>> {
        let reference = reference.replace('\\', "/");
        // On Windows, merely looking for a network path would contact its host.
        if reference.starts_with("//") {
            return Ok(None);
        }
        let exact = folder.join(&reference);
        self.sources.note(&exact);
        if exact.exists() {
            return Ok(Some(exact));
        }
        let mut path = folder.to_owned();
        for part in simplified(Path::new(&reference)).components() {
            let next = path.join(part);
            if next.exists() {
                path = next;
                continue;
            }
            self.sources.note(&next);
            match self
                .listing(&path)
                .get(&folded(&part.as_os_str().to_string_lossy()))
                .map(Vec::as_slice)
            {
                Some([only]) => path = only.clone(),
                Some([a, b, ..]) => return Err(ambiguous(&reference, a, b)),
                _ => return Ok(self.back_through_links(&exact)),
            }
        }
        Ok(Some(path))
    }

    /// Tiled, URIs and Windows cancel `..` against the name before it. Unix follows a linked folder
    /// first, and so comes out somewhere else.
    fn back_through_links(&self, path: &Path) -> Option<PathBuf> {
        let plain = simplified(path);
        self.sources.note(&plain);
        plain.exists().then_some(plain)
    }

    /// An image with the file name of `reference`: in `folder`, or in a folder of textures inside
    /// or beside it.
    pub fn find_moved(&mut self, folder: &Path, reference: &str) -> Result<Option<PathBuf>> {
        let mut parts = reference.rsplit(['/', '\\']);
        let (name, last_folder) =
            (parts.next().unwrap_or_default(), parts.next().filter(|part| *part != ".."));
        let mut found = Vec::from_iter(self.find(folder, name)?);
        for base in [".", ".."] {
            if !found.is_empty() {
                break;
            }
            for textures in last_folder.into_iter().chain(TEXTURE_FOLDERS) {
                found.extend(self.find(folder, &format!("{base}/{textures}/{name}"))?);
            }
        }
        found.retain(|path| path.is_file());
        match found.iter().find(|other| other.canonicalize().ok() != found[0].canonicalize().ok()) {
            Some(other) => Err(ambiguous(reference, &found[0], other)),
            None => Ok(found.into_iter().next()),
        }
    }

    fn listing(&mut self, folder: &Path) -> &FxHashMap<String, Vec<PathBuf>> {
        self.listings.entry(folder.to_owned()).or_insert_with(|| {
            let mut listing = FxHashMap::<_, Vec<_>>::default();
            for name in exact_names_in(folder).unwrap_or_default() {
                listing.entry(folded(&name.to_string_lossy())).or_default().push(folder.join(name));
            }
            listing
        })
    }
}

fn ambiguous(reference: &str, a: &Path, b: &Path) -> CookError {
    CookError::invalid(format_args!(
        "`{reference}` could be {} or {}; give its exact path",
        a.display(),
        b.display()
    ))
}

/// As [`exact_names_in`], as text. One that is no Unicode is changed, and will not open.
pub(crate) fn names_in(folder: &Path) -> Result<Vec<String>> {
    Ok(exact_names_in(folder)?.iter().map(|name| name.to_string_lossy().into_owned()).collect())
}

/// The names in a folder, sorted.
pub(crate) fn exact_names_in(folder: &Path) -> Result<Vec<OsString>> {
    let names = fs::read_dir(folder).and_then(|entries| {
        entries.map(|entry| Ok(entry?.file_name())).collect::<Result<Vec<_>, _>>()
    });
    let mut names = names.map_err(|error| CookError::io(folder, error))?;
    names.sort();
    Ok(names)
}

/// The folder that holds a file; never the empty path.
pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(crate) fn extension_of(file: &Path) -> String {
    file.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

pub(crate) fn stem_of(file: &Path) -> String {
    composed(&file.file_stem().unwrap_or_default().to_string_lossy())
}

/// Without `.`, and with each `..` cancelled against the folder before it.
pub(crate) fn simplified(path: &Path) -> PathBuf {
    let mut out = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if out.file_name().is_some() => drop(out.pop()),
            part => out.push(part),
        }
    }
    out
}

/// The way from a folder to a file, with forward slashes, however the two are spelled.
pub(crate) fn relative(folder: &Path, file: &Path) -> String {
    let [folder, file] = [folder, file].map(|path| {
        simplified(&std::path::absolute(Path::new(".").join(path)).unwrap_or_default())
    });
    let shared = folder.iter().zip(&file).take_while(|(a, b)| a == b).count();
    let up = folder.iter().skip(shared).map(|_| "..".into());
    let parts: Vec<_> = up.chain(file.iter().skip(shared).map(|it| it.to_string_lossy())).collect();
    if parts.is_empty() { ".".to_owned() } else { composed(&parts.join("/")) }
}

/// As [`relative`], for a file that is in or below the folder.
pub(crate) fn below(folder: &Path, file: &Path) -> Option<String> {
    Some(relative(folder, file)).filter(|way| !way.starts_with("../"))
}

/// A file's name for use in packages: its path below `root`, else only its name. It tells nothing
/// of where the project lies.
pub(crate) fn label(root: &Path, file: &Path) -> String {
    below(root, file).unwrap_or_else(|| relative(folder_of(file), file)).replace('\\', "/")
}

/// Reads at most `limit` bytes of a regular file, once `accept` has passed its first bytes.
pub(crate) fn read(
    path: &Path,
    limit: u64,
    accept: impl FnOnce(&[u8]) -> Result<()>,
) -> Result<Vec<u8>> {
    const HEAD: u64 = 256;
    let io = |error| CookError::io(path, error);
    let attempt = || {
        // Checked before opening, which would block on a pipe.
        let metadata = fs::metadata(path).map_err(io)?;
        ensure!(!metadata.is_dir(), "it is a folder, not a file");
        ensure!(metadata.is_file(), "it is a device or a pipe, not a file");
        let mut file = File::open(path).map_err(io)?;
        let mut bytes = Vec::new();
        (&mut file).take(HEAD).read_to_end(&mut bytes).map_err(io)?;
        ensure!(
            !bytes.starts_with(b"version https://git-lfs"),
            "it is a Git LFS pointer; run `git lfs pull`"
        );
        accept(&bytes)?;

        let rest = metadata.len().min(limit).saturating_sub(bytes.len() as u64);
        let reserved =
            usize::try_from(rest).is_ok_and(|rest| bytes.try_reserve_exact(rest).is_ok());
        if !reserved {
            return Err(io(std::io::ErrorKind::OutOfMemory.into()));
        }
        file.take(rest).read_to_end(&mut bytes).map_err(io)?;
        bytes.truncate(usize::try_from(limit).unwrap_or(usize::MAX));
        Ok(bytes)
    };
    attempt().map_err(|error| error.in_file(path))
}
