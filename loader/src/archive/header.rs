//! The first 512 bytes of an archive.

use std::ops::Range;

use super::pages::{BODY_BYTES, PAGE_BYTES, SEAL_BYTES};
use super::patch::Link;
use super::{field, u32_at, u64_at};
use crate::codec::hash64;
use crate::{Error, ErrorKind, Limits};

pub(crate) const HEADER_BYTES: usize = 512;
const MAGIC: [u8; 8] = *b"\x89FFPAK\r\n";
const VERSION: u32 = 1;
const OPENING_AT: usize = 56;
const SECTIONS_AT: usize = 64;
const SECTION_BYTES: usize = 32;
const LINK_AT: usize = 480;
const CHECKSUM_AT: usize = HEADER_BYTES - 8;
const REQUIRED: u32 = 1;
const DATA: [u8; 4] = *b"DATA";
const INDEX: [u8; 4] = *b"INDX";

#[derive(Clone)]
pub(crate) struct Header {
    pub file_bytes: u64,
    pub packages: u64,
    pub slots: u64,
    pub content_id: u128,
    pub data: Range<u64>,
    pub index: Range<u64>,
    pub opening: Opening,
    /// For a patch, what it is mounted over.
    pub link: Option<Link>,
    /// Optional sections that this version does not know, with their checksums.
    pub unknown: Vec<(Range<u64>, u64)>,
}

/// How much of the ends of the payloads and of the index stream a reader wants first. It is a hint.
#[derive(Clone, Copy, Default)]
pub(crate) struct Opening {
    pub data_bytes: u32,
    pub index_bytes: u32,
}

impl Header {
    pub fn encode(&self) -> [u8; HEADER_BYTES] {
        let mut out = Vec::with_capacity(HEADER_BYTES);
        out.extend(MAGIC);
        out.extend([VERSION, 2].into_iter().flat_map(u32::to_le_bytes));
        out.extend(
            [self.file_bytes, self.packages, self.slots].into_iter().flat_map(u64::to_le_bytes),
        );
        out.extend(self.content_id.to_le_bytes());
        out.extend(self.opening.data_bytes.to_le_bytes());
        out.extend(self.opening.index_bytes.to_le_bytes());
        for (tag, range) in [(DATA, &self.data), (INDEX, &self.index)] {
            out.extend(tag);
            out.extend(REQUIRED.to_le_bytes());
            out.extend(
                [range.start, range.end - range.start, 0].into_iter().flat_map(u64::to_le_bytes),
            );
        }
        out.resize(LINK_AT, 0);
        let Link { base, result } = self.link.unwrap_or_default();
        out.extend([base, result].into_iter().flat_map(u64::to_le_bytes));
        out.resize(CHECKSUM_AT, 0);
        out.extend(hash64(&out).to_le_bytes());
        field(&out, 0)
    }

    /// Parses the start of a file, whose size is checked if it is known.
    pub fn parse(bytes: &[u8], size: Option<u64>, limits: &Limits) -> Result<Header, Error> {
        if bytes.is_empty() {
            return Err(Error::new(
                ErrorKind::NotAnArchive,
                "not a farfield archive: the file is empty",
            ));
        }
        if !bytes.iter().zip(MAGIC).all(|(&byte, magic)| byte == magic) {
            return Err(Error::new(ErrorKind::NotAnArchive, "not a farfield archive"));
        }
        if bytes.len() < HEADER_BYTES {
            return Err(Error::new(
                ErrorKind::Truncated,
                "the archive is cut short, inside its header",
            ));
        }
        if hash64(&bytes[..CHECKSUM_AT]) != u64_at(bytes, CHECKSUM_AT) {
            return Err(Error::corrupt("the header fails its checksum"));
        }
        let version = u32_at(bytes, 8);
        if version > VERSION {
            return Err(Error::newer(format_args!("format version {version} of the archive")));
        }
        if version == 0 {
            return Err(Error::corrupt("its format version is 0"));
        }
        let link = Link { base: u64_at(bytes, LINK_AT), result: u64_at(bytes, LINK_AT + 8) };
        let mut header = Header {
            file_bytes: u64_at(bytes, 16),
            packages: u64_at(bytes, 24),
            slots: u64_at(bytes, 32),
            content_id: u128::from_le_bytes(field(bytes, 40)),
            data: 0..0,
            index: 0..0,
            opening: Opening {
                data_bytes: u32_at(bytes, OPENING_AT),
                index_bytes: u32_at(bytes, OPENING_AT + 4),
            },
            link: (link != Link::default()).then_some(link),
            unknown: Vec::new(),
        };
        match size {
            Some(size) if size < header.file_bytes => {
                let message = format!(
                    "the archive is cut short: it has {size} of its {} bytes",
                    header.file_bytes
                );
                return Err(Error::new(ErrorKind::Truncated, message));
            }
            Some(size) if size > header.file_bytes => {
                return Err(Error::corrupt(format!(
                    "{} bytes follow its end",
                    size - header.file_bytes
                )));
            }
            _ => {}
        }
        limits.check_packages(header.packages)?;
        header.parse_sections(bytes)?;
        let last_page = (header.index.end - header.index.start) % PAGE_BYTES as u64;
        let whole = last_page == 0 || last_page > SEAL_BYTES as u64;
        if !whole || header.slots <= header.packages || header.slots > header.stream_bytes() / 8 {
            return Err(Error::corrupt("the index has an impossible size"));
        }
        Ok(header)
    }

    fn parse_sections(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let table = bytes[SECTIONS_AT..LINK_AT].chunks_exact(SECTION_BYTES);
        let count = u32_at(bytes, 12) as usize;
        let bad = || Error::corrupt("the table of sections is wrong");
        if count > table.len() {
            return Err(bad());
        }
        let (mut data, mut index, mut end) = (None, None, HEADER_BYTES as u64);
        for section in table.take(count) {
            let start = u64_at(section, 8);
            if start != end {
                return Err(bad());
            }
            end = start.checked_add(u64_at(section, 16)).ok_or_else(bad)?;
            match field(section, 0) {
                DATA if data.is_none() => data = Some(start..end),
                INDEX if index.is_none() => index = Some(start..end),
                DATA | INDEX => return Err(bad()),
                tag if u32_at(section, 4) & REQUIRED != 0 => {
                    let tag = tag.escape_ascii();
                    return Err(Error::newer(format_args!("section {tag} of the archive")));
                }
                _ => self.unknown.push((start..end, u64_at(section, 24))),
            }
        }
        (self.data, self.index) = data
            .zip(index)
            .filter(|_| end == self.file_bytes && end <= i64::MAX as u64)
            .ok_or_else(bad)?;
        Ok(())
    }

    pub fn page_count(&self) -> u64 {
        (self.index.end - self.index.start).div_ceil(PAGE_BYTES as u64)
    }

    /// The length of the index without its seals.
    pub fn stream_bytes(&self) -> u64 {
        self.index.end - self.index.start - self.page_count() * (PAGE_BYTES - BODY_BYTES) as u64
    }

    /// Where the pages that hold these positions of the index stream lie in the file.
    #[cfg(feature = "remote")]
    pub fn pages_holding(&self, positions: Range<u64>) -> Range<u64> {
        let body = BODY_BYTES as u64;
        self.page_range(&(positions.start / body..positions.end.div_ceil(body)))
    }

    /// The number of the index page at this offset in the file.
    #[cfg(feature = "remote")]
    pub fn page_at(&self, offset: u64) -> u64 {
        (offset - self.index.start) / PAGE_BYTES as u64
    }

    /// Where some index pages lie in the file.
    pub fn page_range(&self, pages: &Range<u64>) -> Range<u64> {
        let at = |page: u64| (self.index.start + page * PAGE_BYTES as u64).min(self.index.end);
        at(pages.start)..at(pages.end)
    }
}
