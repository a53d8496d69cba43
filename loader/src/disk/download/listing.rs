//! What a download needs on the disk: its blocks, and every index page that finding them reads.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::fetcher::Fetcher;
use crate::archive::header::HEADER_BYTES;
use crate::archive::pages::{PAGE_BYTES, PageSet};
use crate::disk::Cached;
use crate::disk::cached::len;
use crate::disk::key::Key;
use crate::disk::turn::{bound_for, cost};
use crate::jobs::{Answer, Closure, Lookups, Need, Query};
use crate::mount::{Access, IndexPart, Mount, Mounts};
use crate::name::Name;
use crate::scheduler::AskId;
use crate::{Entry, Error, ErrorKind, MountId, Request};

/// Requests that are looked up together, and so share their round trips.
const BATCH: usize = 512;

/// What is needed of one archive.
pub(super) struct Shelf {
    pub mount: Arc<Mount>,
    pub cached: Arc<Cached>,
    pages: BTreeSet<u64>,
    /// By where they start.
    blocks: BTreeMap<u64, (Entry, usize)>,
}

impl Shelf {
    /// In file order.
    pub fn blocks(&self) -> impl Iterator<Item = (&Entry, usize)> {
        self.blocks.values().map(|(entry, block)| (entry, *block))
    }

    pub fn payload_bytes(&self) -> u64 {
        self.blocks().map(|(entry, block)| len(&entry.0.payload.stored_range(block)) as u64).sum()
    }

    /// Every entry of the cache, with its place in the archive.
    pub fn entries(&self) -> impl Iterator<Item = (Key, Range<u64>)> {
        let header = self.mount.header.get().expect("it was read first");
        let pages = self.pages.iter().map(|&page| {
            (Key::page(header.content_id, page), header.page_range(&(page..page + 1)))
        });
        let blocks = self.blocks().map(|(entry, block)| {
            (Key::block(&entry.0.payload, block), entry.0.payload.stored_range(block))
        });
        pages.chain(blocks).chain([(self.cached.header_key, 0..HEADER_BYTES as u64)])
    }
}

pub(super) struct Listing<'a> {
    mounts: &'a Mounts,
    /// The same mounts with none of their pages in memory, so that each that is needed is asked for.
    fresh: Mounts,
    keep: &'a dyn Fn(&Entry) -> bool,
    shelves: Vec<Shelf>,
    seen: FxHashSet<Name>,
    /// The size of each entry.
    sizes: FxHashMap<Key, u64>,
    queries: Vec<Query>,
}

impl Listing<'_> {
    /// Reads the index, and no payload. Fails if the cache is too small for what it finds.
    pub fn make(
        fetcher: &mut Fetcher<'_>,
        mounts: &Mounts,
        requests: &[Request],
        keep: &dyn Fn(&Entry) -> bool,
    ) -> Result<Vec<Shelf>, Error> {
        let fresh = mounts.iter().map(|mount| reopen(fetcher, mount)).collect::<Result<_, _>>()?;
        let shelves = mounts.iter().filter_map(|mount| {
            let (cached, (pages, blocks)) = (mount.disk.clone()?, Default::default());
            Some(Shelf { mount: mount.clone(), cached, pages, blocks })
        });
        let (shelves, (seen, sizes, queries)) = (shelves.collect(), Default::default());
        let mut listing = Listing { mounts, fresh, keep, shelves, seen, sizes, queries };
        for shelf in &listing.shelves {
            listing.sizes.insert(shelf.cached.header_key, HEADER_BYTES as u64);
        }
        for batch in requests.chunks(BATCH) {
            listing.queries.extend(batch.iter().cloned().map(|mut request| {
                request.hooks.iter_mut().for_each(|hooks| hooks.edition = None);
                Query::describe(request)
            }));
            while !listing.queries.is_empty() {
                fetcher.check()?;
                listing.look_up(fetcher)?;
            }
            // A list is taken further to say how much room it needs, but not without end.
            listing.check_room(true)?;
        }
        listing.check_room(false)?;
        Ok(listing.shelves)
    }

    /// Takes every query as far as it goes, and then reads the pages that they lack.
    fn look_up(&mut self, fetcher: &mut Fetcher<'_>) -> Result<(), Error> {
        let queries = self.queries.drain(..).map(|query| (AskId::default(), query)).collect();
        let mut parked: Vec<(Query, Vec<Need>)> = Vec::new();
        for (_, query, answer) in Lookups::run(queries, self.fresh.clone()).answers {
            match answer {
                Answer::Found(closure) => self.add(&closure),
                Answer::Needs(needs) => parked.push((query, needs)),
                Answer::Failed(error) => return Err(error),
            }
        }
        let mut read: FxHashMap<(MountId, IndexPart), PageSet> = FxHashMap::default();
        for (mount, fresh) in self.mounts.iter().zip(self.fresh.iter()) {
            let needs = parked.iter().flat_map(|(_, needs)| needs);
            let parts: BTreeSet<_> =
                needs.filter(|need| need.0.id == mount.id).map(|need| need.1).collect();
            fetcher.index(mount, parts, |part, bytes| {
                read.insert((mount.id, part), fresh.accept(part, bytes)?);
                Ok(())
            })?;
        }
        for (&(mount, _), pages) in &read {
            let Some(shelf) = self.shelves.iter_mut().find(|shelf| shelf.mount.id == mount) else {
                continue;
            };
            let id = shelf.mount.header.get().expect("it was read first").content_id;
            shelf.pages.extend(pages.keys());
            self.sizes.extend(pages.keys().map(|&page| (Key::page(id, page), PAGE_BYTES as u64)));
        }
        for (mut query, needs) in parked {
            needs
                .iter()
                .for_each(|(mount, part)| query.supply(mount.id, &read[&(mount.id, *part)]));
            self.queries.push(query);
        }
        Ok(())
    }

    fn add(&mut self, closure: &Closure) {
        for member in &closure.members {
            let (entry, payload) = (&member.entry, &member.entry.0.payload);
            if !self.seen.insert(entry.0.name.clone()) || !(self.keep)(entry) {
                continue;
            }
            // A dependency was found by its position. Loading it by name reads other pages.
            self.queries.push(Query::describe(Request::new(entry.name()).without_dependencies()));
            let Some(shelf) = self.shelves.iter_mut().find(|shelf| shelf.mount.id == member.mount)
            else {
                continue;
            };
            for block in (0..payload.block_count()).filter(|_| payload.stored > 0) {
                let range = payload.stored_range(block);
                self.sizes.insert(Key::block(payload, block), len(&range) as u64);
                shelf.blocks.insert(range.start, (entry.clone(), block));
            }
        }
    }

    /// While the list is `unfinished`, it fails only once it has more entries than could ever fit.
    fn check_room(&self, unfinished: bool) -> Result<(), Error> {
        let Some(store) = self.shelves.first().map(|shelf| &shelf.cached.store) else {
            return Ok(());
        };
        let (count, unit) = (self.sizes.len() as u64, store.unit_bytes());
        if unfinished && count * unit <= store.max_bytes.max(1 << 30) {
            return Ok(());
        }
        let needed = bound_for(count, self.sizes.values().map(|&len| cost(len, unit)).sum(), unit);
        if needed <= store.max_bytes {
            return Ok(());
        }
        let message = format!(
            "the download needs {}{needed} bytes of the disk, and the disk cache may take {}; \
             raise the cache's size, or download less",
            if unfinished { "over " } else { "" },
            store.max_bytes,
        );
        Err(Error::new(ErrorKind::CacheFull, message).in_file(store.folder.display()))
    }
}

/// A mount with its header and none of its pages, if it is behind a source.
fn reopen(fetcher: &mut Fetcher<'_>, mount: &Arc<Mount>) -> Result<Arc<Mount>, Error> {
    let Access::Submit(source) = &mount.access else { return Ok(mount.clone()) };
    if mount.disk.is_none() && source.address().is_some() {
        let message = "there is nowhere to download it to: the loader has no disk cache";
        return Err(Error::new(ErrorKind::Unsupported, message).in_file(&mount.name));
    }
    let unread = mount.header.get().is_none().then_some(IndexPart::Header);
    fetcher.index(mount, unread, |part, bytes| mount.accept(part, bytes).map(drop))?;
    let mut fresh =
        Mount::archive(mount.id, source.clone(), mount.header.get().cloned(), &mount.limits)?;
    fresh.disk = mount.disk.clone();
    Ok(Arc::new(fresh))
}
