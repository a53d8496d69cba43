//! Loose files as packages. A file is open only while a block of it is read.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use crate::codec::hash128;
use crate::entry::{Payload, Record};
use crate::{Error, ErrorKind, Kind, Limits, name, platform};

#[derive(PartialEq)]
pub(crate) struct Folder {
    /// Canonical.
    root: PathBuf,
}

impl Folder {
    pub fn open(path: &Path) -> Result<Folder, Error> {
        let root = fs::canonicalize(path)
            .map_err(|cause| Error::io("open it", cause).in_file(path.display()))?;
        Ok(Folder { root })
    }

    /// A name that no folder may hold is not found, so that an earlier archive can still supply it.
    pub fn find(&self, name: &str, limits: &Limits) -> Result<Option<Record>, Error> {
        use io::ErrorKind::{InvalidFilename, NotADirectory, NotFound};
        if name::check_for_folder(name, limits).is_err() {
            return Ok(None);
        }
        let metadata = match self.inspect(name) {
            Ok(Found::Inside(metadata)) if metadata.is_file() => metadata,
            Ok(Found::Inside(_) | Found::OtherCase) => return Ok(None),
            Ok(Found::Outside) => return Err(name::refuse(name, "a link leads out of the folder")),
            Err(cause) if matches!(cause.kind(), NotFound | NotADirectory | InvalidFilename) => {
                return Ok(None);
            }
            Err(cause) => return Err(Error::io("look for it", cause)),
        };
        let size = metadata.len();
        limits.check_package(size)?;
        let payload = Payload {
            stored: size,
            decoded: size,
            hash: self.version(name, &metadata),
            ..Payload::default()
        };
        Ok(Some(Record {
            name: name.into(),
            kind: Kind::FILE,
            tombstone: false,
            payload,
            dependencies: Box::default(),
        }))
    }

    fn inspect(&self, name: &str) -> io::Result<Found> {
        let mut path = self.root.clone();
        let (mut linked, mut last) = (false, None);
        for part in name.split('/') {
            path.push(part);
            linked |= last.insert(fs::symlink_metadata(&path)?).is_symlink();
        }
        match last {
            Some(metadata) if !linked && !platform::MAY_IGNORE_CASE => Ok(Found::Inside(metadata)),
            _ => match fs::canonicalize(&path)? {
                real if !real.starts_with(&self.root) => Ok(Found::Outside),
                real if !linked && real != path => Ok(Found::OtherCase),
                real => fs::metadata(real).map(Found::Inside),
            },
        }
    }

    /// Stands in for the hash of the contents.
    fn version(&self, name: &str, metadata: &Metadata) -> [u8; 16] {
        let numbers = platform::file_version(metadata).map(u64::to_le_bytes);
        let parts = [
            numbers.as_flattened(),
            self.root.as_os_str().as_encoded_bytes(),
            b"/",
            name.as_bytes(),
        ];
        hash128(&parts.concat()).to_le_bytes()
    }

    /// Fails unless the file is still the one that was looked up, so two versions never mix.
    pub fn read(&self, record: &Record, offset: u64, out: &mut [u8]) -> Result<(), Error> {
        let path = record.name.split('/').fold(self.root.clone(), |path, part| path.join(part));
        let file = File::open(path).map_err(|cause| Error::io("open it", cause))?;
        let read = platform::read_exact_at(&file, out, offset);
        let metadata = file.metadata().map_err(|cause| Error::io("read it", cause))?;
        if self.version(&record.name, &metadata) != record.payload.hash {
            return Err(Error::new(
                ErrorKind::Corrupt,
                "the file changed while it was being loaded",
            )
            .passing(true));
        }
        read.map_err(|cause| Error::io("read it", cause))
    }
}

enum Found {
    Inside(Metadata),
    OtherCase,
    Outside,
}
