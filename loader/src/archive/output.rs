//! Where a writer's bytes go: memory, a file that replaces the old one when whole, or a sink.

use std::io::{self, Write};

use super::Replacement;

/// Storage of your own for [`ArchiveWriter::to_sink`](super::ArchiveWriter::to_sink). It starts
/// empty. Its first bytes are zeros until the last write, so an unfinished archive never opens.
pub trait Sink: Send + Sync {
    /// Stores all of `bytes` at `offset`, which is never past the end. Every write appends but the
    /// last, which is the header at 0.
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()>;

    /// Drops all past `len` bytes: a package that was refused, or found to be there already.
    fn truncate(&mut self, len: u64) -> io::Result<()>;
}

pub(super) enum Output {
    Memory(Vec<u8>),
    File(Replacement),
    Sink(Box<dyn Sink>),
}

impl Output {
    pub fn append(&mut self, end: u64, bytes: &[u8]) -> io::Result<()> {
        match self {
            Output::Memory(memory) => memory.write_all(bytes),
            Output::File(file) => file.write_all(bytes),
            Output::Sink(_) if bytes.is_empty() => Ok(()),
            Output::Sink(sink) => sink.write_at(end, bytes),
        }
    }

    pub fn truncate(&mut self, len: u64) -> io::Result<()> {
        match self {
            Output::Memory(memory) => memory.truncate(len as usize),
            Output::File(file) => file.truncate(len)?,
            Output::Sink(sink) => sink.truncate(len)?,
        }
        Ok(())
    }

    /// Writes the header over the start, and puts the file in place.
    pub fn commit(self, header: &[u8]) -> io::Result<Option<Vec<u8>>> {
        match self {
            Output::Memory(mut memory) => {
                memory[..header.len()].copy_from_slice(header);
                Ok(Some(memory))
            }
            Output::File(mut file) => {
                file.rewind()?;
                file.write_all(header)?;
                file.commit().map(|()| None)
            }
            Output::Sink(mut sink) => sink.write_at(0, header).map(|()| None),
        }
    }
}
