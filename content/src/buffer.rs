//! Vertex streams and indices that several meshes share.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::container::{Layout, Name};
use crate::{Error, mesh};

const LAYOUT: Layout<1> = Layout { name: "buffer", magic: *b"FFBF", tags: [*b"DATA"] };

pub(crate) const LINK_TAG: [u8; 4] = *b"LINK";
pub(crate) const NAME_TAG: [u8; 4] = *b"NAME";
/// Stands where a link would have a semantic.
pub(crate) const INDICES: [u8; 2] = [0, 0];
/// Bounded, so that a mesh can borrow its buffers without allocating.
const MAX_LINKS: usize = 8;

/// One vertex stream, or one list of indices, that is stored once for all the meshes that have it.
///
/// Keep its payload while it is uploaded, and hand it to
/// [`Mesh::parse_with`](crate::Mesh::parse_with).
#[derive(Clone, Copy, Debug)]
pub struct Buffer<'a>(&'a [u8]);

impl<'a> Buffer<'a> {
    /// Validates a payload and borrows it.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        LAYOUT.split(bytes).map(|[data]| Self(data))
    }

    /// Writes a payload.
    pub fn write(data: &[u8]) -> Vec<u8> {
        LAYOUT.join([&[data]])
    }

    /// The stream or the indices. They start at a multiple of 16 bytes into the payload.
    pub fn data(&self) -> &'a [u8] {
        self.0
    }
}

#[derive(Debug, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(crate) struct Link {
    what: [u8; 2],
    reserved: [u8; 2],
    buffer: Name,
}

/// Which parts of a mesh lie in which buffers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Links<'a> {
    rows: &'a [Link],
    names: &'a str,
    data: [&'a [u8]; MAX_LINKS],
}

impl<'a> Links<'a> {
    pub fn parse(rows: &'a [u8], names: &'a [u8]) -> Result<Self, Error> {
        let (rows, names): (&[Link], _) = (mesh::LAYOUT.table(rows)?, mesh::LAYOUT.names(names)?);
        if rows.len() > MAX_LINKS || !rows.is_sorted_by(|a, b| a.what < b.what) {
            return Err(mesh::LAYOUT.error("its buffers are too many, repeated or out of order"));
        }
        if rows.iter().any(|row| row.buffer.get(names).is_none_or(str::is_empty)) {
            return Err(mesh::LAYOUT.error("a buffer has a bad name"));
        }
        Ok(Self { rows, names, data: [&[]; MAX_LINKS] })
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let names = self.names;
        self.rows.iter().filter_map(move |row| row.buffer.get(names))
    }

    pub fn resolve(
        mut self,
        mut payload_of: impl FnMut(&str) -> Option<&'a [u8]>,
    ) -> Result<Self, Error> {
        for (index, name) in self.names().enumerate() {
            let payload = payload_of(name).ok_or_else(|| {
                mesh::LAYOUT.error(format_args!(
                    "it shares the buffer {name:?}; load that, and hand it to Mesh::parse_with"
                ))
            })?;
            self.data[index] = Buffer::parse(payload)?.data();
        }
        Ok(self)
    }

    /// The name and the data of the buffer for a semantic, or for the indices.
    pub fn get(&self, what: [u8; 2]) -> Option<(Option<&'a str>, &'a [u8])> {
        let index = self.rows.iter().position(|row| row.what == what)?;
        Some((self.rows[index].buffer.get(self.names), self.data[index]))
    }
}

#[derive(Default)]
pub(crate) struct LinkWriter {
    pub rows: Vec<Link>,
    pub names: String,
}

impl LinkWriter {
    pub fn is_full(&self) -> bool {
        self.rows.len() == MAX_LINKS
    }

    pub fn add(&mut self, what: [u8; 2], name: &str) -> Result<(), Error> {
        let buffer = Name::append(&mut self.names, name).filter(|_| !name.is_empty());
        let buffer = buffer.ok_or_else(|| mesh::LAYOUT.error("a name is empty or too long"))?;
        self.rows.push(Link { what, reserved: [0; 2], buffer });
        Ok(())
    }
}
