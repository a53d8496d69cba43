//! Lookups in the index. They do no I/O: one that lacks a page says which, and is tried again.

use std::borrow::Cow;
use std::ops::Range;

use super::header::Header;
use super::pages::{BODY_BYTES, PageSet};
use super::{record, u32_at, u64_at};
use crate::codec::hash64;
use crate::entry::Record;
use crate::{Error, Limits};

/// A slot holds a record's position in its low bits, and part of the name's hash above them.
pub(super) const POSITION_BITS: u32 = 40;

pub(crate) enum Miss {
    /// These pages are needed.
    Pages(Range<u64>),
    Failed(Error),
}

impl From<Error> for Miss {
    fn from(error: Error) -> Miss {
        Miss::Failed(error)
    }
}

/// The slot where the search for a name starts, and the mark that its slot carries.
pub(super) fn home(name: &str, slots: u64) -> (u64, u64) {
    let hash = hash64(name.as_bytes());
    (((u128::from(hash) * u128::from(slots)) >> 64) as u64, hash << POSITION_BITS)
}

/// The part of an index that is in memory.
pub(crate) struct Index<'a> {
    pub header: &'a Header,
    pub limits: &'a Limits,
    pub cached: &'a PageSet,
    /// The pages read for this lookup. It keeps them, so that eviction cannot starve it.
    pub fresh: &'a PageSet,
}

impl<'a> Index<'a> {
    pub fn find(&self, name: &str) -> Result<Option<Record>, Miss> {
        Ok(self.find_near(name, None)?.map(|(record, _)| record))
    }

    /// Looks first at `guess`, if its page is at hand, and also returns the position of the next
    /// record. Packages are often asked for in the order written, and the table misses the cache.
    pub fn find_near(&self, name: &str, guess: Option<u64>) -> Result<Option<(Record, u64)>, Miss> {
        let rest =
            |at: u64| self.page(at / BODY_BYTES as u64)?.get((at % BODY_BYTES as u64) as usize..);
        if let Some(position) =
            guess.filter(|&at| rest(at).is_some_and(|bytes| record::has_name(bytes, name)))
        {
            return self.record_at(position).map(Some);
        }
        let slots = self.header.slots;
        let (start, mark) = home(name, slots);
        for slot in (start..slots).chain(0..start) {
            let value = u64_at(&self.bytes(slot * 8, 8)?, 0);
            if value == 0 {
                return Ok(None);
            }
            if value >> POSITION_BITS == mark >> POSITION_BITS {
                let (record, next) = self.record_at(value ^ mark)?;
                if record.name == name {
                    return Ok(Some((record, next)));
                }
            }
        }
        Err(Error::corrupt("the table of names has no empty slot").into())
    }

    /// The record that a dependency points at.
    pub fn named_at(&self, position: u64, name: &str) -> Result<Record, Miss> {
        let (record, _) = self.record_at(position)?;
        if record.name == name {
            Ok(record)
        } else {
            Err(Error::corrupt("a dependency is misplaced").into())
        }
    }

    /// The record at `position`, and the position of the next.
    pub fn record_at(&self, position: u64) -> Result<(Record, u64), Miss> {
        let len = u32_at(&self.bytes(position, 4)?, 0);
        self.limits.check_entry(len.into())?;
        let record =
            record::parse(&self.bytes(position, len as usize)?, &self.header.data, self.limits)?;
        Ok((record, position + u64::from(len)))
    }

    #[inline]
    fn page(&self, number: u64) -> Option<&'a [u8]> {
        self.cached.get(&number).or_else(|| self.fresh.get(&number)).map(|body| &**body)
    }

    #[inline]
    fn bytes(&self, position: u64, len: usize) -> Result<Cow<'a, [u8]>, Miss> {
        let (first, skip) = (position / BODY_BYTES as u64, (position % BODY_BYTES as u64) as usize);
        match self.page(first).and_then(|page| page.get(skip..skip.checked_add(len)?)) {
            Some(bytes) => Ok(Cow::Borrowed(bytes)),
            None => self.joined(position, len).map(Cow::Owned),
        }
    }

    #[cold]
    fn joined(&self, position: u64, len: usize) -> Result<Vec<u8>, Miss> {
        let end = position.checked_add(len as u64).filter(|&end| end <= self.header.stream_bytes());
        let end = end.ok_or_else(|| Error::corrupt("an entry lies outside the index"))?;
        let pages = position / BODY_BYTES as u64..end.div_ceil(BODY_BYTES as u64);
        if let Some(missing) = pages.clone().find(|&number| self.page(number).is_none()) {
            return Err(Miss::Pages(missing..pages.end));
        }
        let mut out = Vec::with_capacity(len);
        let mut skip = (position % BODY_BYTES as u64) as usize;
        for page in pages.filter_map(|number| self.page(number)) {
            let rest = &page[std::mem::take(&mut skip)..];
            out.extend_from_slice(&rest[..rest.len().min(len - out.len())]);
        }
        Ok(out)
    }
}
