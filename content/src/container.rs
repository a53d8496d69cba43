//! The frame that all payloads share: a magic, a version and a table of tagged sections.

use std::fmt::Display;

use zerocopy::little_endian::{U16, U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::Error;

pub(crate) const ALIGN: usize = 16;
const VERSION: u16 = 1;
const REQUIRED: u32 = 1;

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Header {
    magic: [u8; 4],
    version: U16,
    sections: U16,
    length: U64,
}

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Section {
    tag: [u8; 4],
    flags: U32,
    offset: U64,
    length: U64,
}

type Bodies<'a, const N: usize> = [&'a [u8]; N];

/// One kind of payload, and the `N` sections that this version reads and writes.
pub(crate) struct Layout<const N: usize> {
    pub name: &'static str,
    pub magic: [u8; 4],
    pub tags: [[u8; 4]; N],
}

impl<const N: usize> Layout<N> {
    pub fn error(&self, cause: impl Display) -> Error {
        Error::new(self.name, cause)
    }

    /// For a code or a section that this version does not know, and cannot do without.
    pub fn newer(&self, what: impl Display) -> Error {
        Error::newer(self.name, format_args!("{what} needs a newer farfield"))
    }

    /// The sections, in the order of `tags`.
    pub fn split<'a>(&self, bytes: &'a [u8]) -> Result<[&'a [u8]; N], Error> {
        self.split_with(bytes, []).map(|(sections, [])| sections)
    }

    /// As `split`, and also the sections that only some payloads have; empty where absent.
    pub fn split_with<'a, const M: usize>(
        &self,
        bytes: &'a [u8],
        extra_tags: [[u8; 4]; M],
    ) -> Result<(Bodies<'a, N>, Bodies<'a, M>), Error> {
        let (header, rest) = Header::ref_from_prefix(bytes)
            .map_err(|_| self.error("it is shorter than its header"))?;
        if header.magic != self.magic {
            let (found, wanted) = (header.magic.escape_ascii(), self.magic.escape_ascii());
            return Err(self.error(format_args!("it starts with \"{found}\", not \"{wanted}\"")));
        }
        match header.version.get() {
            VERSION => {}
            0 => return Err(self.error("there is no version 0")),
            found => {
                let why = format!(
                    "version {found} needs a newer farfield; this one reads version {VERSION}"
                );
                return Err(Error::newer(self.name, why));
            }
        }
        if header.length != bytes.len() as u64 {
            return Err(self.error(format_args!(
                "it has {} bytes of a stated {}",
                bytes.len(),
                header.length
            )));
        }
        let (table, bodies) =
            <[Section]>::ref_from_prefix_with_elems(rest, header.sections.get().into())
                .map_err(|_| self.error("its table of sections is cut short"))?;

        let table_end = (bytes.len() - bodies.len()) as u64;

        let (mut found, mut extras) = ([None; N], [None; M]);
        for section in table {
            let problem =
                |what| self.error(format_args!("section {} {what}", section.tag.escape_ascii()));
            let body = aligned_slice(bytes, section.offset.get(), section.length.get())
                .filter(|body| body.is_empty() || section.offset.get() >= table_end)
                .ok_or_else(|| problem("is out of place"))?;
            let mut known =
                self.tags.iter().zip(&mut found).chain(extra_tags.iter().zip(&mut extras));
            match known.find(|(tag, _)| **tag == section.tag) {
                Some((_, Some(_))) => return Err(problem("is there twice")),
                Some((_, place)) => *place = Some(body),
                None if section.flags.get() & REQUIRED != 0 => {
                    return Err(self.newer(format_args!("section {}", section.tag.escape_ascii())));
                }
                None => {}
            }
        }
        match found.iter().position(Option::is_none) {
            Some(index) => {
                Err(self
                    .error(format_args!("section {} is missing", self.tags[index].escape_ascii())))
            }
            None => {
                Ok((found.map(Option::unwrap_or_default), extras.map(Option::unwrap_or_default)))
            }
        }
    }

    /// Writes a payload. Each section is given as pieces, and every piece starts on a multiple of
    /// [`ALIGN`].
    pub fn join(&self, sections: [&[&[u8]]; N]) -> Vec<u8> {
        self.join_with(sections, &[])
    }

    pub fn join_with(&self, sections: [&[&[u8]]; N], extras: &[Extra<'_>]) -> Vec<u8> {
        let extras = extras.iter().filter(|extra| !extra.body.is_empty());
        let sections: Vec<_> = (self.tags.iter().zip(sections))
            .map(|(tag, pieces)| (*tag, true, pieces))
            .chain(
                extras.map(|extra| (extra.tag, extra.required, std::slice::from_ref(&extra.body))),
            )
            .collect();
        let mut end = size_of::<Header>() + sections.len() * size_of::<Section>();
        let mut table = Vec::new();
        for &(tag, required, pieces) in &sections {
            let start = end.next_multiple_of(ALIGN);
            end = pieces.iter().fold(start, |at, piece| at.next_multiple_of(ALIGN) + piece.len());
            table.push(Section {
                tag,
                flags: if required { REQUIRED } else { 0 }.into(),
                offset: (start as u64).into(),
                length: ((end - start) as u64).into(),
            });
        }
        let (version, length) = (VERSION.into(), (end as u64).into());
        let mut out = Vec::with_capacity(end);
        out.extend_from_slice(
            Header { magic: self.magic, version, sections: (table.len() as u16).into(), length }
                .as_bytes(),
        );
        out.extend_from_slice(table.as_bytes());
        for piece in sections.into_iter().flat_map(|(.., pieces)| pieces) {
            out.resize(out.len().next_multiple_of(ALIGN), 0);
            out.extend_from_slice(piece);
        }
        out.resize(end, 0);
        out
    }

    pub fn record<'a, T: FromBytes + Immutable + KnownLayout>(
        &self,
        section: &'a [u8],
    ) -> Result<&'a T, Error> {
        T::ref_from_bytes(section).map_err(|_| self.error("section HEAD has the wrong size"))
    }

    pub fn table<'a, T: FromBytes + Immutable>(&self, section: &'a [u8]) -> Result<&'a [T], Error> {
        <[T]>::ref_from_bytes(section)
            .map_err(|_| self.error("a table ends in the middle of a row"))
    }

    pub fn names<'a>(&self, section: &'a [u8]) -> Result<&'a str, Error> {
        str::from_utf8(section).map_err(|_| self.error("its names are not UTF-8"))
    }
}

/// A section that only some payloads have. It is left out if it is empty.
pub(crate) struct Extra<'a> {
    pub tag: [u8; 4],
    /// Whether a reader that does not know it must refuse the payload.
    pub required: bool,
    pub body: &'a [u8],
}

pub(crate) fn float_bytes(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

pub(crate) fn aligned_slice(bytes: &[u8], offset: u64, length: u64) -> Option<&[u8]> {
    let start = usize::try_from(offset).ok().filter(|start| start.is_multiple_of(ALIGN))?;
    bytes.get(start..)?.get(..usize::try_from(length).ok()?)
}

/// A package name, as a range of the `NAME` section.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(crate) struct Name {
    offset: U32,
    length: U32,
}

impl Name {
    /// `None` if the section would pass 4 GiB.
    pub fn append(names: &mut String, name: &str) -> Option<Self> {
        let (start, end) =
            (u32::try_from(names.len()).ok()?, u32::try_from(names.len() + name.len()).ok()?);
        names.push_str(name);
        Some(Self { offset: start.into(), length: (end - start).into() })
    }

    pub fn get(self, names: &str) -> Option<&str> {
        names.get(self.offset.get() as usize..)?.get(..self.length.get() as usize)
    }
}

/// Declares an enum that is stored as one byte.
macro_rules! coded {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $code:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name { $($(#[$doc])* $variant = $code,)+ }

        impl $name {
            pub(crate) fn from_code(code: u8) -> Option<Self> {
                match code {
                    $($code => Some(Self::$variant),)+
                    _ => None,
                }
            }
        }
    };
}
pub(crate) use coded;
