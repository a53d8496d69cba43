//! Checks mounts that were opened again, and finds what differs, with blocking reads.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::archive::index::{Index, Miss};
use crate::archive::pages::PageSet;
use crate::archive::patch::check_base;
use crate::entry::Record;
use crate::mount::{Access, IndexPart, Mount};
use crate::{Entry, Error, ErrorKind};

enum Lookup<'a> {
    Found(Record, &'a Mount),
    Missing,
    /// A mount that cannot be read in place has the next word.
    Unknown,
}

/// Checks every block of the local archives that are in `after` and not in `before`, and that no
/// package has lost a dependency. Gives the packages that are new or differ.
pub(crate) fn archives(
    before: &[Arc<Mount>],
    after: &[Arc<Mount>],
    is_cancelled: &dyn Fn() -> bool,
) -> Result<Vec<Entry>, Error> {
    let mut audit = Audit { before, after, changed: Vec::new(), present: FxHashSet::default() };
    let (mut below, mut all_read) = (Vec::new(), true);
    for mount in after.iter().filter(|mount| !mount.is_folder()) {
        let named = |error: Error| error.in_file(&mount.name);
        if mount.is_local() && mount.header.get().is_none() {
            read_part(mount, IndexPart::Header).map_err(named)?;
        }
        all_read &= mount.header.get().is_some();
        let Some(header) = mount.header.get() else { continue };
        if all_read {
            check_base(header, below.iter().copied()).map_err(named)?;
        }
        below.push(header);
        if !mount.is_local() {
            continue;
        }
        let is_new = before.iter().all(|old| old.id != mount.id);
        let (mut position, mut checked, mut block) =
            (header.slots * 8, FxHashSet::default(), Vec::new());
        for _ in 0..header.packages {
            if is_cancelled() {
                return Err(Error::new(ErrorKind::Cancelled, "the check was cancelled"));
            }
            let record;
            (record, position) = look_up(mount, |index| index.record_at(position))?;
            if record.tombstone {
                continue;
            }
            if is_new && checked.insert(record.payload.hash) {
                check_blocks(mount, &record, &mut block)
                    .map_err(|error| named(error.in_package(&record.name)))?;
            }
            audit.compare(record, mount, is_new)?;
        }
    }
    Ok(audit.changed)
}

struct Audit<'a> {
    before: &'a [Arc<Mount>],
    after: &'a [Arc<Mount>],
    changed: Vec<Entry>,
    /// The dependencies that have been found.
    present: FxHashSet<crate::name::Name>,
}

impl Audit<'_> {
    fn compare(&mut self, record: Record, mount: &Mount, is_new: bool) -> Result<(), Error> {
        let above = self.after.rsplit(|other| other.id == mount.id).next().unwrap_or_default();
        if is_mentioned(above, &record.name)? {
            return Ok(());
        }
        // A file that was overwritten in place can no longer say what it had.
        let old = match find(self.before, &record.name) {
            Ok(Lookup::Found(old, _)) => Some(old),
            _ => None,
        };
        for name in record.dependencies.iter().map(|dependency| &dependency.name) {
            if self.present.contains(name) {
                continue;
            }
            if !matches!(find(self.after, name)?, Lookup::Missing) {
                self.present.insert(name.clone());
                continue;
            }
            // One that it has always lacked is no fault of this version.
            let needed = old.iter().flat_map(|old| &old.dependencies).any(|old| old.name == *name);
            if !(needed && matches!(find(self.before, name), Ok(Lookup::Missing))) {
                return Err(gone(name).needed_by(&record.name).in_file(&mount.name));
            }
        }
        let content = |record: &Record| (record.kind, record.payload.hash);
        if is_new && old.is_none_or(|old| content(&old) != content(&record)) {
            self.changed.push(Entry(Arc::new(record)));
        }
        Ok(())
    }
}

pub(crate) enum Loose {
    Same,
    Changed(Entry),
    /// The file has gone, and an archive that cannot be read in place may have the package.
    Unknown,
}

/// Whether a loose file has changed, come or gone under an entry's name.
pub(crate) fn loose_file(mounts: &[Arc<Mount>], entry: &Entry) -> Result<Loose, Error> {
    Ok(match find(mounts, entry.name())? {
        Lookup::Found(record, _) if record.payload.hash == entry.0.payload.hash => Loose::Same,
        Lookup::Found(record, mount) if mount.is_folder() || entry.is_loose() => {
            Loose::Changed(Entry(Arc::new(record)))
        }
        Lookup::Unknown if entry.is_loose() => Loose::Unknown,
        Lookup::Missing if entry.is_loose() => {
            let folders = mounts.iter().filter(|mount| mount.is_folder());
            let folders: Vec<_> = folders.map(|mount| mount.name.as_str()).collect();
            return Err(gone(entry.name()).in_file(folders.join(", ")));
        }
        _ => Loose::Same,
    })
}

fn gone(name: &str) -> Error {
    Error::new(ErrorKind::NotFound, "there is no such package").in_package(name)
}

fn check_blocks(mount: &Mount, record: &Record, stored: &mut Vec<u8>) -> Result<(), Error> {
    (0..record.payload.block_count()).try_for_each(|block| {
        let range = record.payload.stored_range(block);
        stored.resize((range.end - range.start) as usize, 0);
        mount.read_now(None, range.start, stored)?;
        record.payload.check(block, stored)
    })
}

/// Whether one of the mounts has the package, or a tombstone for it.
fn is_mentioned(mounts: &[Arc<Mount>], name: &str) -> Result<bool, Error> {
    for mount in mounts.iter().filter(|mount| mount.is_local()) {
        if find_in(mount, name)?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

fn find<'a>(mounts: &'a [Arc<Mount>], name: &str) -> Result<Lookup<'a>, Error> {
    for mount in mounts.iter().rev() {
        if !mount.is_local() {
            return Ok(Lookup::Unknown);
        }
        match find_in(mount, name)? {
            Some(record) if record.tombstone => break,
            Some(record) => return Ok(Lookup::Found(record, mount)),
            None => {}
        }
    }
    Ok(Lookup::Missing)
}

fn find_in(mount: &Mount, name: &str) -> Result<Option<Record>, Error> {
    let found = match &mount.access {
        Access::Folder(folder) => folder.find(name, &mount.limits),
        _ => look_up(mount, |index| index.find(name)),
    };
    found.map_err(|error| error.in_package(name).in_file(&mount.name))
}

fn look_up<T>(mount: &Mount, query: impl Fn(&Index<'_>) -> Result<T, Miss>) -> Result<T, Error> {
    let mut fresh = PageSet::default();
    loop {
        let ask = |header| {
            let cache = mount.cache();
            query(&Index { header, limits: &mount.limits, cached: cache.pages(), fresh: &fresh })
        };
        let read = match mount.header.get().map(ask) {
            Some(Ok(found)) => return Ok(found),
            Some(Err(Miss::Failed(error))) => Err(error),
            Some(Err(Miss::Pages(pages))) => {
                read_part(mount, IndexPart::Pages { start: pages.start, end: pages.end })
            }
            None => read_part(mount, IndexPart::Header),
        };
        fresh.extend(read.map_err(|error| error.in_file(&mount.name))?);
    }
}

fn read_part(mount: &Mount, part: IndexPart) -> Result<PageSet, Error> {
    let range = mount.range_of(part);
    let mut bytes = vec![0; (range.end - range.start) as usize];
    mount.read_now(None, range.start, &mut bytes)?;
    mount.accept(part, &bytes)
}
