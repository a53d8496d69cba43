use std::fmt;
use std::io::{self, Read};
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::encoded::{Blocks, Encoded};
use super::header::{HEADER_BYTES, Header, Opening};
use super::index::{POSITION_BITS, home};
use super::output::{Output, Sink};
use super::pages::{BODY_BYTES, seal};
use super::patch::Link;
use super::{Replacement, record};
use crate::codec::{BLOCK_BYTES, Hasher128, hash128};
use crate::entry::{Dependency, Payload, Record};
use crate::memory::ALIGN;
use crate::name::{self, Name};
use crate::{Codec, Error, ErrorKind, Kind, Limits};

/// Writes an archive. The same calls give the same bytes.
///
/// Payloads stream to the file in the order added, and equal ones are stored once. Only the index
/// stays in memory. A refused package leaves the writer usable; after a failed write, every call
/// returns that failure.
pub struct ArchiveWriter {
    name: String,
    output: Output,
    len: u64,
    broken: Option<Error>,
    codec: Codec,
    limits: Limits,
    records: Vec<Record>,
    by_name: FxHashMap<Name, usize>,
    by_hash: FxHashMap<[u8; 16], usize>,
    external: FxHashSet<Name>,
    /// The first record of the opening, and where its payload starts.
    opening: Option<(usize, u64)>,
    pub(super) link: Option<Link>,
}

/// What [`ArchiveWriter::finish`] wrote.
pub struct Written {
    header: Header,
    stored_bytes: u64,
    decoded_bytes: u64,
    bytes: Option<Vec<u8>>,
}

impl ArchiveWriter {
    /// Starts a temporary file beside `path`. Until [`finish`](Self::finish) succeeds, a file at
    /// `path` is untouched, and dropping the writer leaves nothing behind.
    pub fn create(path: impl AsRef<Path>) -> Result<ArchiveWriter, Error> {
        let name = path.as_ref().display().to_string();
        let file = Replacement::create(path.as_ref())
            .map_err(|cause| Error::io("create it", cause).in_file(&name))?;
        Ok(ArchiveWriter::new(name, Output::File(file)))
    }

    /// Starts an archive in memory, which [`Written::into_bytes`] returns.
    pub fn in_memory() -> ArchiveWriter {
        ArchiveWriter::new("(memory)".to_owned(), Output::Memory(Vec::new()))
    }

    /// Starts an archive in storage of your own, which errors call `name`. It opens no file and
    /// starts no thread.
    pub fn to_sink(name: impl Into<String>, sink: impl Sink + 'static) -> ArchiveWriter {
        ArchiveWriter::new(name.into(), Output::Sink(Box::new(sink)))
    }

    fn new(name: String, output: Output) -> ArchiveWriter {
        let mut writer = ArchiveWriter {
            name,
            output,
            len: 0,
            broken: None,
            codec: Codec::None,
            limits: Limits::default(),
            records: Vec::new(),
            by_name: FxHashMap::default(),
            by_hash: FxHashMap::default(),
            external: FxHashSet::default(),
            opening: None,
            link: None,
        };
        // A failure is kept, and the next call returns it.
        _ = writer.write(&[0; HEADER_BYTES]);
        writer
    }

    /// Sets the codec of later packages; at first it is none. A block that does not shrink is
    /// stored as it is.
    pub fn set_codec(&mut self, codec: Codec) {
        self.codec = codec;
    }

    /// The codec of later packages.
    pub fn codec(&self) -> Codec {
        self.codec
    }

    /// Sets the limits of later packages. Readers need limits as high.
    pub fn set_limits(&mut self, limits: Limits) {
        self.limits = limits;
    }

    /// Whether a package or tombstone of this name has been added.
    pub fn contains(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    /// Lets packages depend on `name` although another mount supplies it, as in a patch or a mod.
    pub fn allow_external(&mut self, name: &str) {
        self.external.insert(name.into());
    }

    /// Says that the packages added from now on are those that a reader wants first, as a world
    /// wants its map. Over a network they are then fetched at once, with their entries, and not a
    /// round trip at a time. Only the first call counts.
    pub fn begin_opening(&mut self) {
        self.opening.get_or_insert((self.records.len(), self.len));
    }

    /// Adds a package. Its dependencies may be added later; a repeated one counts once.
    ///
    /// A name is parts joined by `/`, none of them empty, `.` or `..`, with no `\` or control
    /// character. With no dependencies, pass `&[""; 0]`.
    pub fn add(
        &mut self,
        name: &str,
        kind: Kind,
        bytes: &[u8],
        dependencies: &[impl AsRef<str>],
    ) -> Result<(), Error> {
        self.add_with(name, kind, dependencies, |writer| {
            writer.limits.check_package(bytes.len() as u64)?;
            let hash = hash128(bytes);
            if let Some(payload) = writer.stored_already(&hash.to_le_bytes()) {
                return Ok(payload);
            }
            let (mut blocks, mut stored) = (Blocks::default(), Vec::new());
            for block in bytes.chunks(BLOCK_BYTES) {
                writer.write_block(&mut blocks, block, &mut stored)?;
            }
            Ok(blocks.finish(writer.codec, hash))
        })
    }

    /// Adds a package from a reader, a block at a time.
    pub fn add_reader(
        &mut self,
        name: &str,
        kind: Kind,
        mut reader: impl Read,
        dependencies: &[impl AsRef<str>],
    ) -> Result<(), Error> {
        self.add_with(name, kind, dependencies, |writer| {
            let (mut blocks, mut hasher) = (Blocks::default(), Hasher128::new());
            let (mut block, mut stored) = (Vec::with_capacity(BLOCK_BYTES), Vec::new());
            loop {
                block.clear();
                let read = reader.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut block);
                if read.map_err(|cause| Error::io("read its input", cause))? > 0 {
                    writer.limits.check_package(blocks.decoded + block.len() as u64)?;
                    hasher.write(&block);
                    writer.write_block(&mut blocks, &block, &mut stored)?;
                }
                if block.len() < BLOCK_BYTES {
                    let payload = blocks.finish(writer.codec, hasher.finish_128());
                    return Ok(writer.stored_already(&payload.hash).unwrap_or(payload));
                }
            }
        })
    }

    /// Adds a package that was compressed ahead. It keeps its own codec.
    pub fn add_encoded(
        &mut self,
        name: &str,
        kind: Kind,
        encoded: &Encoded,
        dependencies: &[impl AsRef<str>],
    ) -> Result<(), Error> {
        self.add_with(name, kind, dependencies, |writer| {
            writer.limits.check_package(encoded.payload.decoded)?;
            match writer.stored_already(&encoded.payload.hash) {
                Some(payload) => Ok(payload),
                None => writer.write(&encoded.stored).map(|()| encoded.payload.clone()),
            }
        })
    }

    /// Adds an entry that hides the package of this name in earlier mounts.
    pub fn add_tombstone(&mut self, name: &str) -> Result<(), Error> {
        self.add(name, Kind::FILE, &[], &[""; 0])?;
        self.records.last_mut().expect("it was just added").tombstone = true;
        Ok(())
    }

    /// `store` writes the payload and returns it with no offset, or returns an earlier one.
    fn add_with(
        &mut self,
        name: &str,
        kind: Kind,
        dependencies: &[impl AsRef<str>],
        store: impl FnOnce(&mut ArchiveWriter) -> Result<Payload, Error>,
    ) -> Result<(), Error> {
        if let Some(error) = &self.broken {
            return Err(error.clone());
        }
        let start = self.len;
        let described = self.check(name, dependencies).and_then(|dependencies| {
            let record = Record {
                name: name.into(),
                kind,
                tombstone: false,
                payload: store(self)?,
                dependencies,
            };
            self.limits.check_entry(record::encoded_bytes(&record)).map(|()| record)
        });
        let is_new = described.as_ref().is_ok_and(|record| record.payload.offset == 0);
        if is_new {
            self.write(
                &[0; ALIGN][..(self.len.next_multiple_of(ALIGN as u64) - self.len) as usize],
            )?;
        } else if self.len > start && self.broken.is_none() {
            self.len = start;
            self.output.truncate(start).map_err(|cause| self.fail(cause))?;
        }
        let mut record = described.map_err(|error| error.in_package(name).in_file(&self.name))?;
        if is_new {
            record.payload.offset = start;
            self.by_hash.insert(record.payload.hash, self.records.len());
        }
        self.by_name.insert(record.name.clone(), self.records.len());
        self.records.push(record);
        Ok(())
    }

    fn check(
        &self,
        name: &str,
        dependencies: &[impl AsRef<str>],
    ) -> Result<Box<[Dependency]>, Error> {
        name::check(name, &self.limits)?;
        self.limits.check_packages(self.records.len() as u64 + 1)?;
        if self.contains(name) {
            return Err(Error::new(
                ErrorKind::Duplicate,
                "the archive already has a package of this name",
            ));
        }
        let mut seen = FxHashSet::default();
        let distinct =
            dependencies.iter().map(AsRef::as_ref).filter(|dependency| seen.insert(*dependency));
        distinct
            .map(|dependency| {
                name::check(dependency, &self.limits).map_err(|error| error.needed_by(name))?;
                // Sharing a known name keeps long lists of long names small.
                let known = self.by_name.get_key_value(dependency).map(|(name, _)| name.clone());
                Ok(Dependency { name: known.unwrap_or_else(|| dependency.into()), position: 0 })
            })
            .collect()
    }

    fn stored_already(&self, hash: &[u8; 16]) -> Option<Payload> {
        self.by_hash.get(hash).map(|&index| self.records[index].payload.clone())
    }

    fn write_block(
        &mut self,
        blocks: &mut Blocks,
        block: &[u8],
        scratch: &mut Vec<u8>,
    ) -> Result<(), Error> {
        scratch.clear();
        blocks.push(self.codec, block, scratch)?;
        self.write(scratch)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let end = self.len;
        self.len += bytes.len() as u64;
        self.output.append(end, bytes).map_err(|cause| self.fail(cause))
    }

    fn fail(&mut self, cause: io::Error) -> Error {
        self.broken.insert(Error::io("write it", cause).in_file(&self.name)).clone()
    }

    /// Writes the index, syncs the file and renames it into place.
    ///
    /// Fails on a dependency that is missing, unless it was
    /// [allowed to be](Self::allow_external), and on a cycle of dependencies.
    pub fn finish(mut self) -> Result<Written, Error> {
        if let Some(error) = self.broken.take() {
            return Err(error);
        }
        self.check_dependencies().map_err(|error| error.in_file(&self.name))?;
        let packages = self.records.len() as u64;
        let slots = packages + packages / 2 + 1;
        let stream = self.index_stream(slots).map_err(|error| error.in_file(&self.name))?;
        let (content_id, data) = (hash128(&stream), HEADER_BYTES as u64..self.len);
        for (page, body) in (0..).zip(stream.chunks(BODY_BYTES)) {
            self.write(body)?;
            self.write(&seal(body, page, content_id).to_le_bytes())?;
        }
        let index = data.end..self.len;
        let opening = self.opening.map_or_else(Opening::default, |(first, offset)| {
            let index_bytes = self.records[first..].iter().map(record::encoded_bytes).sum();
            let [data_bytes, index_bytes] = [data.end - offset, index_bytes]
                .map(|bytes: u64| u32::try_from(bytes).unwrap_or(u32::MAX));
            Opening { data_bytes, index_bytes }
        });
        let header = Header {
            file_bytes: self.len,
            packages,
            slots,
            content_id,
            data,
            index,
            opening,
            link: self.link,
            unknown: Vec::new(),
        };
        let bytes = self.output.commit(&header.encode());
        Ok(Written {
            bytes: bytes.map_err(|cause| Error::io("write it", cause).in_file(&self.name))?,
            stored_bytes: self.records.iter().map(|record| record.payload.stored).sum(),
            decoded_bytes: self.records.iter().map(|record| record.payload.decoded).sum(),
            header,
        })
    }

    /// Walks depth first with a stack of its own, since chains may be long.
    fn check_dependencies(&self) -> Result<(), Error> {
        #[derive(Clone, Copy, PartialEq)]
        enum Visit {
            New,
            Open,
            Done,
        }
        let mut visits = vec![Visit::New; self.records.len()];
        let mut path = Vec::new();
        for root in 0..self.records.len() {
            if visits[root] == Visit::New {
                visits[root] = Visit::Open;
                path.push((root, self.records[root].dependencies.iter()));
            }
            while let Some((index, rest)) = path.last_mut() {
                let Some(Dependency { name, .. }) = rest.next() else {
                    visits[*index] = Visit::Done;
                    path.pop();
                    continue;
                };
                let error =
                    match self.by_name.get(name).filter(|&&next| !self.records[next].tombstone) {
                        None if self.external.contains(name) => continue,
                        None => {
                            Error::new(ErrorKind::NotFound, "it was never added to the archive")
                        }
                        Some(&next) if visits[next] == Visit::Open => Error::cycle(),
                        Some(&next) if visits[next] == Visit::Done => continue,
                        Some(&next) => {
                            visits[next] = Visit::Open;
                            path.push((next, self.records[next].dependencies.iter()));
                            continue;
                        }
                    };
                let chain = path.iter().rev().map(|(index, _)| &self.records[*index].name);
                return Err(chain.fold(error.in_package(name), |error, name| error.needed_by(name)));
            }
        }
        Ok(())
    }

    /// The table of names, then the records.
    fn index_stream(&mut self, slots: u64) -> Result<Vec<u8>, Error> {
        let mut end = slots * 8;
        let mut positions = Vec::with_capacity(self.records.len());
        for record in &self.records {
            positions.push(end);
            end += record::encoded_bytes(record);
        }
        if end >> POSITION_BITS != 0 {
            return Err(Error::new(
                ErrorKind::Limit,
                "the index is over the format's limit of 1 TiB",
            ));
        }
        let mut stream = Vec::with_capacity(end as usize);
        stream.resize(slots as usize * 8, 0);
        for (record, position) in self.records.iter_mut().zip(&positions) {
            let (start, mark) = home(&record.name, slots);
            let mut offsets = (start..slots).chain(0..start).map(|slot| slot as usize * 8);
            let at = offsets
                .find(|&at| stream[at..at + 8] == [0; 8])
                .expect("there are more slots than names");
            stream[at..at + 8].copy_from_slice(&(mark | position).to_le_bytes());
            for dependency in &mut record.dependencies {
                dependency.position =
                    self.by_name.get(&dependency.name).map_or(0, |&index| positions[index]);
            }
            record::encode(record, &mut stream);
        }
        Ok(stream)
    }
}

impl Written {
    /// The number of entries, tombstones included.
    pub fn packages(&self) -> u64 {
        self.header.packages
    }

    /// The sum of every entry's stored size. Equal payloads count each time.
    pub fn stored_bytes(&self) -> u64 {
        self.stored_bytes
    }

    /// The sum of every entry's decoded size. Equal payloads count each time.
    pub fn decoded_bytes(&self) -> u64 {
        self.decoded_bytes
    }

    /// The size of the whole archive.
    pub fn file_bytes(&self) -> u64 {
        self.header.file_bytes
    }

    /// The hash that identifies the archive's contents.
    pub fn content_id(&self) -> u128 {
        self.header.content_id
    }

    /// The archive, if it was written [in memory](ArchiveWriter::in_memory).
    pub fn into_bytes(self) -> Option<Vec<u8>> {
        self.bytes
    }
}

impl fmt::Debug for ArchiveWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ArchiveWriter").field("name", &self.name).finish_non_exhaustive()
    }
}

impl fmt::Debug for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Written").field("packages", &self.packages()).finish_non_exhaustive()
    }
}
