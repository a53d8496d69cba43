//! Saves to and from readers, writers and files.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use farfield_loader::Replacement;

use super::{LevelChanges, Save, format};
use crate::error::{Error, ErrorKind};
use crate::format::{Envelope, FormatError};

fn failed(cause: impl Display) -> Error {
    Error::new(ErrorKind::Save, cause)
}

fn refused(cause: FormatError) -> Error {
    Error::unreadable(ErrorKind::Save, cause)
}

impl Save {
    /// Encodes it and writes it. It blocks; the same state gives the same bytes.
    pub fn write_to(&self, mut writer: impl Write) -> Result<(), Error> {
        let bytes = format::encode_save(self.snapshot()).map_err(failed)?;
        let written = writer.write_all(&bytes).and_then(|()| writer.flush());
        written.map_err(|error| failed(format_args!("cannot write the save: {error}")))
    }

    /// Writes it beside `path`, syncs it and renames it, so that a crash or a full disk leaves the
    /// earlier file whole. It blocks.
    pub fn write_file(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let bytes =
            format::encode_save(self.snapshot()).map_err(|error| failed(error).in_file(path))?;
        Replacement::create(path)
            .and_then(|mut file| file.write_all(&bytes).and_then(|()| file.commit()))
            .map_err(|error| failed(format_args!("cannot write the save: {error}")).in_file(path))
    }

    /// Reads one save, and no byte beyond it. It blocks. Memory grows only with the bytes that
    /// really arrive.
    pub fn read_from(mut reader: impl Read) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        let mut read = |bytes: &mut Vec<u8>, count| {
            let result = reader.by_ref().take(count).read_to_end(bytes);
            result.map_err(|error| failed(format_args!("cannot read the save: {error}")))
        };
        read(&mut bytes, Envelope::HEADER_BYTES)?;
        let length = format::save_length(&bytes).map_err(refused)?;
        read(&mut bytes, length)?;
        format::decode_save(&bytes).map(Self::new).map_err(refused)
    }

    /// Reads a save from a file. It blocks. An error names the file. Its kind is
    /// [`NotFound`](ErrorKind::NotFound) if there is none, and
    /// [`Unsupported`](ErrorKind::Unsupported) if a later release wrote it.
    pub fn read_file(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let file = File::open(path).map_err(|error| {
            let absent = error.kind() == io::ErrorKind::NotFound;
            let kind = if absent { ErrorKind::NotFound } else { ErrorKind::Save };
            Error::new(kind, format_args!("cannot open the save: {error}"))
        });
        file.and_then(Self::read_from).map_err(|error| error.in_file(path))
    }
}

impl LevelChanges {
    /// Its bytes, to send. They are versioned and checksummed as a save's are.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        format::encode_changes(self).map_err(failed)
    }

    /// What [`to_bytes`](Self::to_bytes) gave. Any other bytes are an error.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        format::decode_changes(bytes).map_err(refused)
    }
}
