//! A loader's mounts as they were at one moment, and the way from one such list to the next.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::mount::{Access, Mount, Mounts};
use crate::{Entry, Error, Loader, MountId, audit, platform};

/// A list of mounts that no later mounting changes. A request made
/// [within](crate::Request::within) one sees only its archives, so two versions of a file can be
/// read side by side. Loose files have no versions: they are read as they are now.
///
/// Cheap to clone. Two are equal if they are the very same list.
///
/// For farfield's own crates: any release may change it.
#[doc(hidden)]
#[derive(Clone)]
pub struct Edition(pub(crate) Mounts);

impl Edition {
    /// The absolute paths of the files and folders that were mounted from this machine's disks.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().filter_map(|mount| mount.origin.path.as_deref())
    }

    /// Whether a folder of loose files is among them.
    pub fn has_folders(&self) -> bool {
        self.0.iter().any(|mount| mount.is_folder())
    }
}

impl PartialEq for Edition {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Edition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|mount| &mount.name)).finish()
    }
}

/// Where a mount came from, so that it can be opened again.
#[derive(Clone, Default)]
pub(crate) struct Origin {
    /// What the user calls it, if it has replaced another mount.
    pub known_as: Option<MountId>,
    path: Option<PathBuf>,
    /// The version of an archive's file.
    stamp: Option<[u64; 4]>,
}

impl Origin {
    /// To be taken before the path is opened, so that no change falls between the two.
    pub fn of(path: &Path) -> Origin {
        let file = path.metadata().ok().filter(|metadata| metadata.is_file());
        Origin {
            known_as: None,
            path: std::path::absolute(path).ok(),
            stamp: file.as_ref().map(platform::file_version),
        }
    }
}

/// A loader's mounts, opened again and checked. From [`Loader::revise`].
///
/// For farfield's own crates: any release may change it.
#[doc(hidden)]
#[derive(Debug)]
pub struct Revision {
    before: Edition,
    edition: Edition,
    files: Vec<String>,
    has_new_archives: bool,
    changed: Vec<Entry>,
}

impl Revision {
    /// The mounts as they would be once it is [adopted](Loader::adopt).
    pub fn edition(&self) -> &Edition {
        &self.edition
    }

    /// What errors call the mounts that may have changed.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(String::as_str)
    }

    /// Whether an archive is new or has new content, or has not been read and so may.
    pub fn has_new_archives(&self) -> bool {
        self.has_new_archives
    }

    /// The packages of local archives that are new or differ, and those of the entries given to
    /// [`revise`](Loader::revise) that a loose file now answers for with another version.
    pub fn changed(&self) -> &[Entry] {
        &self.changed
    }
}

impl Loader {
    /// Its mounts as they are now.
    ///
    /// For farfield's own crates: any release may change it.
    #[doc(hidden)]
    pub fn edition(&self) -> Edition {
        Edition(self.mounts().lock().clone())
    }

    /// Opens every mount again, with `patches` over them, and changes nothing. A source takes part
    /// if it can [reopen](crate::Source::reopen). Loose files are not listed: only those that
    /// answer for an entry of `in_use` are looked at.
    ///
    /// It blocks while it reads the whole of each local archive that has changed, or until
    /// `is_cancelled` says so. It fails if one is missing, cut or corrupt, is a patch for another
    /// base, or leaves a package without a dependency; or if a loose file of `in_use` has gone.
    ///
    /// For farfield's own crates: any release may change it.
    #[doc(hidden)]
    pub fn revise(
        &self,
        patches: &[PathBuf],
        in_use: &[Entry],
        is_cancelled: impl Fn() -> bool,
    ) -> Result<Revision, Error> {
        let before = self.edition();
        let (mut mounts, mut has_new_archives) = (Vec::new(), !patches.is_empty());
        for old in before.0.iter() {
            let Some(mut new) = self.reopen(old)? else {
                mounts.push(old.clone());
                continue;
            };
            has_new_archives |= content_id(&new).is_none_or(|id| Some(id) != content_id(old));
            new.origin.known_as = Some(old.known_as());
            mounts.push(Arc::new(new));
        }
        for patch in patches {
            mounts.push(Arc::new(self.open(patch)?));
        }
        let is_new = |mount: &Mount| before.0.iter().all(|old| old.id != mount.id);
        let files = mounts.iter().filter(|mount| is_new(mount) || mount.is_folder());
        let files = files.map(|mount| mount.name.clone()).collect();

        let mut changed = Vec::new();
        let edition = if mounts.iter().any(|mount| is_new(mount)) {
            changed = audit::archives(&before.0, &mounts, &is_cancelled)?;
            Edition(mounts.into())
        } else {
            before.clone()
        };
        for entry in in_use {
            match audit::loose_file(&edition.0, entry) {
                Ok(audit::Loose::Same) => {}
                Ok(audit::Loose::Changed(entry)) => changed.push(entry),
                Ok(audit::Loose::Unknown) => has_new_archives = true,
                // What needed it may have gone with it.
                Err(_) if has_new_archives => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Revision { before, edition, files, has_new_archives, changed })
    }

    /// Has later lookups use a revision's mounts, under the ids of those that they replace. Returns
    /// false, and does nothing, if the mounts have changed since it was made.
    ///
    /// For farfield's own crates: any release may change it.
    #[doc(hidden)]
    pub fn adopt(&self, revision: &Revision) -> bool {
        let mut mounts = self.mounts().lock();
        let follows = Arc::ptr_eq(&mounts, &revision.before.0);
        if follows {
            *mounts = revision.edition.0.clone();
        }
        follows
    }

    /// `None` if it is as it was, or cannot be opened again.
    fn reopen(&self, old: &Mount) -> Result<Option<Mount>, Error> {
        if let Some(path) = &old.origin.path {
            let new = self.open(path)?;
            let same = match (&old.access, &new.access) {
                (Access::Folder(old), Access::Folder(new)) => old == new,
                _ => old.origin.stamp == new.origin.stamp && content_id(old) == content_id(&new),
            };
            return Ok((!same).then_some(new));
        }
        let source = match &old.access {
            Access::Submit(source) | Access::Blocking(source) => source.reopen(),
            Access::Mapped(mapping) => mapping.source().reopen(),
            Access::Folder(_) => None,
        };
        source.map(|source| self.open_source(source.into())).transpose()
    }
}

fn content_id(mount: &Mount) -> Option<u128> {
    mount.header.get().map(|header| header.content_id)
}
