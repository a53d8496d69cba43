//! Where a writer's bytes go: memory, or a file that replaces the old one when whole.

use std::io::{self, Write};

use super::Replacement;

pub(super) enum Output {
    Memory(Vec<u8>),
    File(Replacement),
}

impl Output {
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Output::Memory(memory) => memory.write_all(bytes),
            Output::File(file) => file.write_all(bytes),
        }
    }

    pub fn truncate(&mut self, len: u64) -> io::Result<()> {
        match self {
            Output::Memory(memory) => memory.truncate(len as usize),
            Output::File(file) => file.truncate(len)?,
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
        }
    }
}
