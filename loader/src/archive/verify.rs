//! The check of every byte of an archive.

use std::hash::Hasher;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Archive;
use super::header::HEADER_BYTES;
use super::pages::PageSet;
use crate::codec::{BLOCK_BYTES, Hasher128};
use crate::entry::{Payload, Record};
use crate::memory::ALIGN;
use crate::{Error, Limits, name};

struct Verifier<'a, F> {
    archive: &'a Archive,
    progress: F,
    done: u64,
    stored: Vec<u8>,
    decoded: Vec<u8>,
}

impl Archive {
    /// Checks every byte: the index against the content id, each block and package against its
    /// hash, and the padding. `progress` is told the bytes done, up to
    /// [`file_bytes`](Self::file_bytes).
    pub fn verify(&self, mut progress: impl FnMut(u64)) -> Result<(), Error> {
        let mut before = 0;
        for layer in self.layers() {
            layer.verify_file(|done| progress(before + done))?;
            before += layer.header.file_bytes;
        }
        Ok(())
    }

    fn verify_file(&self, progress: impl FnMut(u64)) -> Result<(), Error> {
        let mut verifier =
            Verifier { archive: self, progress, done: 0, stored: Vec::new(), decoded: Vec::new() };
        verifier.advance(HEADER_BYTES as u64);
        let result = verifier
            .index()
            .and_then(|()| verifier.packages())
            .and_then(|()| verifier.unknown_sections());
        result.map_err(|error| self.blame(error))
    }
}

fn pieces(range: Range<u64>, size: u64) -> impl Iterator<Item = Range<u64>> {
    range.clone().step_by(size as usize).map(move |start| start..(start + size).min(range.end))
}

impl<F: FnMut(u64)> Verifier<'_, F> {
    fn advance(&mut self, bytes: u64) {
        self.done += bytes;
        (self.progress)(self.done);
    }

    fn read(&mut self, range: Range<u64>) -> Result<(), Error> {
        self.archive.read_range(range, &mut self.stored)?;
        self.advance(self.stored.len() as u64);
        Ok(())
    }

    fn index(&mut self) -> Result<(), Error> {
        let header = &self.archive.header;
        let mut hasher = Hasher128::new();
        for numbers in pieces(0..header.page_count(), 64) {
            let mut pages = PageSet::default();
            self.archive.read_pages(numbers.clone(), &mut pages)?;
            let range = header.page_range(&numbers);
            numbers.for_each(|number| hasher.write(&pages[&number]));
            self.advance(range.end - range.start);
        }
        if hasher.finish_128() != header.content_id {
            return Err(Error::corrupt("the index does not match the content id"));
        }
        Ok(())
    }

    fn packages(&mut self) -> Result<(), Error> {
        let header = &self.archive.header;
        let (mut position, mut end) = (header.slots * 8, header.data.start);
        let mut checked = FxHashMap::default();
        for _ in 0..header.packages {
            let (record, next) = self.archive.look_up(|index| index.record_at(position))?;
            let payload = &record.payload;
            let mut check = || {
                self.links(&record, next)?;
                let digest = digest(payload);
                match checked.insert(payload.hash, digest) {
                    Some(earlier) if earlier == digest => Ok(()),
                    None if payload.offset == end => self.payload(payload).map(|next| end = next),
                    _ => Err(Error::corrupt("its payload is out of place")),
                }
            };
            check().map_err(|error| error.in_package(&record.name))?;
            position = next;
        }
        if position != header.stream_bytes() || end != header.data.end {
            return Err(Error::corrupt("it has bytes that belong to no package"));
        }
        Ok(())
    }

    /// Checks that the record's name leads to it, and that its dependencies lie where it says. It
    /// is told from a namesake by where it ends.
    fn links(&self, record: &Record, end: u64) -> Result<(), Error> {
        name::check(&record.name, &Limits::default().max_name_bytes(u16::MAX))?;
        let found = self.archive.look_up(|index| index.find_near(&record.name, None))?;
        if found.is_none_or(|(_, found_end)| found_end != end) {
            return Err(Error::corrupt("the table of names does not lead to it"));
        }
        for dependency in record.dependencies.iter().filter(|dependency| dependency.position != 0) {
            self.archive.look_up(|index| index.named_at(dependency.position, &dependency.name))?;
        }
        Ok(())
    }

    /// Returns where the next payload starts.
    fn payload(&mut self, payload: &Payload) -> Result<u64, Error> {
        let mut hasher = Hasher128::new();
        for block in 0..payload.block_count() {
            self.read(payload.stored_range(block))?;
            self.decoded.resize(payload.decoded_range(block).len(), 0);
            payload.unpack(block, &self.stored, &mut self.decoded)?;
            hasher.write(&self.decoded);
        }
        if hasher.finish_128().to_le_bytes() != payload.hash {
            return Err(Error::corrupt("its bytes do not match its hash"));
        }
        let end = payload.offset + payload.stored;
        let next = end.next_multiple_of(ALIGN as u64);
        self.read(end..next.min(self.archive.header.data.end))?;
        if self.stored.iter().any(|&byte| byte != 0) {
            return Err(Error::corrupt("the padding after it is not zero"));
        }
        Ok(next)
    }

    fn unknown_sections(&mut self) -> Result<(), Error> {
        for (range, checksum) in &self.archive.header.unknown {
            let mut hasher = twox_hash::XxHash3_64::new();
            for piece in pieces(range.clone(), BLOCK_BYTES as u64) {
                self.read(piece)?;
                hasher.write(&self.stored);
            }
            if hasher.finish() != *checksum {
                return Err(Error::corrupt("an optional section fails its checksum"));
            }
        }
        Ok(())
    }
}

/// Equal for two entries that describe one payload in the same way.
fn digest(payload: &Payload) -> u64 {
    let mut hasher = rustc_hash::FxHasher::default();
    let blocks = payload.blocks.iter().flat_map(|block| [block.end, block.checksum]);
    let fixed = [payload.codec as u64, payload.offset, payload.stored, payload.decoded];
    fixed.into_iter().chain(blocks).for_each(|number| hasher.write_u64(number));
    hasher.finish()
}
