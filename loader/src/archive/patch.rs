//! Archives of what differs between two others, and what they may be mounted over.

use super::header::Header;
use super::{Archive, ArchiveWriter, Written};
use crate::{Entry, Error, ErrorKind};

/// What a patch changes, and into what: the low halves of two content ids.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Link {
    pub base: u64,
    pub result: u64,
}

/// What [`ArchiveWriter::write_patch`] wrote.
#[derive(Debug)]
pub struct Patch {
    added: u64,
    changed: u64,
    removed: u64,
    written: Written,
}

impl Patch {
    /// The packages that only the new archive has.
    pub fn added(&self) -> u64 {
        self.added
    }

    /// The packages whose bytes, kind or dependencies differ.
    pub fn changed(&self) -> u64 {
        self.changed
    }

    /// The packages that only the old archive has, each of which is now a tombstone.
    pub fn removed(&self) -> u64 {
        self.removed
    }

    /// The archive that holds them.
    pub fn into_written(self) -> Written {
        self.written
    }
}

impl ArchiveWriter {
    /// Writes all that differs from `old` to `new`, and finishes. With the result mounted over
    /// `old`, every name gives what it gives in `new`.
    ///
    /// Packages are compared by their hashes, and copied as they are stored. The patch remembers
    /// `old`, and is refused over anything else. Neither archive may be a patch, or have one.
    pub fn write_patch(mut self, old: &Archive, new: &Archive) -> Result<Patch, Error> {
        if let Some(patch) = [old, new].iter().find(|it| it.is_patch() || !it.patches.is_empty()) {
            let why = "a patch is made from two whole archives, and this is or has a patch";
            return Err(Error::new(ErrorKind::Unsupported, why).in_file(patch.name()));
        }
        let (mut added, mut changed, mut removed) = (0, 0, 0);
        let opening = new.header.data.end.saturating_sub(new.header.opening.data_bytes.into());
        for entry in new.entries() {
            let entry = entry?;
            if new.header.opening.index_bytes > 0 && entry.0.payload.offset >= opening {
                self.begin_opening();
            }
            let earlier = old.own_entry(entry.name())?;
            if earlier.as_ref().is_some_and(|earlier| same(earlier, &entry)) {
                continue;
            }
            if entry.is_tombstone() {
                removed += 1;
                self.add_tombstone(entry.name())?;
                continue;
            }
            match earlier {
                Some(earlier) if !earlier.is_tombstone() => changed += 1,
                _ => added += 1,
            }
            let dependencies: Vec<&str> = entry.dependencies().collect();
            dependencies.iter().for_each(|name| self.allow_external(name));
            self.add_encoded(entry.name(), entry.kind(), &new.encoded(&entry)?, &dependencies)?;
        }
        for entry in old.entries() {
            let entry = entry?;
            if !entry.is_tombstone() && new.own_entry(entry.name())?.is_none() {
                removed += 1;
                self.add_tombstone(entry.name())?;
            }
        }
        self.link = Some(Link { base: old.content_id() as u64, result: new.content_id() as u64 });
        Ok(Patch { added, changed, removed, written: self.finish()? })
    }
}

fn same(a: &Entry, b: &Entry) -> bool {
    let facts = |entry: &Entry| (entry.kind(), entry.hash(), entry.is_tombstone());
    facts(a) == facts(b) && a.dependencies().eq(b.dependencies())
}

/// Fails if `patch` was made for something other than what the archives `below` it, lowest first,
/// now add up to.
pub(crate) fn check_base<'a>(
    patch: &Header,
    below: impl IntoIterator<Item = &'a Header>,
) -> Result<(), Error> {
    let Some(Link { base, .. }) = patch.link else { return Ok(()) };
    let mut present = Vec::new();
    for header in below {
        present.retain(|id| header.link.is_none_or(|link| link.base != *id));
        present.push(header.link.map_or(header.content_id as u64, |link| link.result));
    }
    if present.contains(&base) {
        return Ok(());
    }
    let why = format!(
        "it is a patch for the archive whose content id ends in {base:016x}; mount that first, \
         with no other patch over it"
    );
    Err(Error::new(ErrorKind::WrongBase, why))
}
