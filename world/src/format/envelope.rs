//! The frame around whatever is stored or sent outside an archive. `docs/save-format.md` specifies
//! it.

use xxhash_rust::xxh3::xxh3_128;

use super::wire::{Reader, Writer};
use super::{FormatError, require};

/// One sort of message: a magic, a version, a length and a checksum, then its body.
pub struct Envelope {
    /// Its first bytes.
    pub magic: [u8; 4],
    /// The version that is written, and the newest that is read.
    pub version: u32,
    /// What errors call it, such as "save".
    pub noun: &'static str,
}

impl Envelope {
    /// The bytes before the body.
    pub(crate) const HEADER_BYTES: u64 = 32;

    /// The whole message.
    pub fn seal(&self, body: &[u8]) -> Result<Vec<u8>, FormatError> {
        let mut out = Writer::new();
        out.header(self.magic, self.version);
        out.u64(body.len() as u64);
        out.raw(&xxh3_128(body).to_le_bytes());
        out.raw(body);
        out.finish()
    }

    /// The body of a whole message, checked.
    pub fn unseal<'a>(&self, bytes: &'a [u8]) -> Result<&'a [u8], FormatError> {
        let mut reader = Reader::new(bytes);
        let length = usize::try_from(self.body_length(&mut reader)?).unwrap_or(usize::MAX);
        let (checksum, body) = (u128::from_le_bytes(reader.array()?), reader.raw(length)?);
        reader.finish()?;
        require(xxh3_128(body) == checksum, "its checksum does not match")?;
        Ok(body)
    }

    /// How many bytes follow a header.
    pub(crate) fn body_length(&self, header: &mut Reader) -> Result<u64, FormatError> {
        header.header(self.magic, self.version, self.noun)?;
        header.u64()
    }
}
