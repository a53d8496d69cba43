//! Values by key, in one file that only grows until it is compacted.
//!
//! The file is a stamp, then records: a key, a length, a checksum of those two, and the value. A
//! later record hides an earlier one of its key. Values check themselves.

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use farfield_loader::Replacement;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

const STAMP_BYTES: u64 = 16;
const HEAD_BYTES: u64 = 32;

pub(crate) struct Log(Mutex<State>);

struct State {
    file: File,
    end: u64,
    slots: FxHashMap<u128, Slot>,
    fault: Option<Fault>,
}

#[derive(Clone, Copy)]
struct Slot {
    /// Of the value.
    offset: u64,
    length: u64,
    used: bool,
}

/// Why a cook that used the log cannot be trusted to finish.
#[derive(Clone)]
pub(crate) enum Fault {
    Damaged,
    Unwritable(String),
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Damaged => f.write_str("it was damaged"),
            Self::Unwritable(cause) => f.write_str(cause),
        }
    }
}

fn head(key: u128, length: u64) -> Vec<u8> {
    let mut head = [&key.to_le_bytes()[..], &length.to_le_bytes()].concat();
    head.extend(xxh3_64(&head).to_le_bytes());
    head
}

impl State {
    fn append(&mut self, key: u128, value: &[u8]) -> io::Result<()> {
        let Self { file, end, slots, fault } = self;
        let length = value.len() as u64;
        file.seek(SeekFrom::Start(*end))
            .and_then(|_| file.write_all(&head(key, length)))
            .and_then(|()| file.write_all(value))
            .inspect_err(|error| *fault = Some(Fault::Unwritable(error.to_string())))?;
        slots.insert(key, Slot { offset: *end + HEAD_BYTES, length, used: true });
        *end += HEAD_BYTES + length;
        Ok(())
    }
}

impl Log {
    /// Keeps the whole records of `file` if it bears `stamp`, and else starts it afresh.
    pub fn open(mut file: File, stamp: u128) -> io::Result<Self> {
        let (size, mut slots, mut end) =
            (file.metadata()?.len(), FxHashMap::default(), STAMP_BYTES);
        let mut reader = BufReader::new(&file);
        if size >= STAMP_BYTES && u128::from_le_bytes(take(&mut reader)?) == stamp {
            while size - end >= HEAD_BYTES {
                let key = u128::from_le_bytes(take(&mut reader)?);
                let length = u64::from_le_bytes(take(&mut reader)?);
                let offset = end + HEAD_BYTES;
                if !head(key, length).ends_with(&take::<8>(&mut reader)?) || length > size - offset
                {
                    break;
                }
                slots.insert(key, Slot { offset, length, used: false });
                reader.seek_relative(length as i64)?;
                end = offset + length;
            }
            if end < size {
                file.set_len(end)?;
            }
        } else {
            // Some file systems flush a file that was cut to nothing, when it is closed.
            file.set_len(STAMP_BYTES)?;
            file.rewind()?;
            file.write_all(&stamp.to_le_bytes())?;
        }
        Ok(Self(Mutex::new(State { file, end, slots, fault: None })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether it has a value for `key`, which then counts as used.
    pub fn keep(&self, key: u128) -> bool {
        self.state().slots.get_mut(&key).map(|slot| slot.used = true).is_some()
    }

    pub fn read(&self, key: u128) -> io::Result<Vec<u8>> {
        let State { file, slots, .. } = &mut *self.state();
        let slot = slots.get(&key).ok_or(io::ErrorKind::NotFound)?;
        let mut value = Vec::new();
        value.try_reserve_exact(slot.length as usize)?;
        file.seek(SeekFrom::Start(slot.offset))?;
        file.take(slot.length).read_to_end(&mut value)?;
        Ok(value)
    }

    /// Gives `key` this value, in place of any that it has.
    pub fn append(&self, key: u128, value: &[u8]) -> io::Result<()> {
        self.state().append(key, value)
    }

    /// Gives `key` this value unless it has one, and tells whether it did.
    pub fn append_new(&self, key: u128, value: &[u8]) -> io::Result<bool> {
        let mut state = self.state();
        if state.slots.contains_key(&key) {
            return Ok(false);
        }
        state.append(key, value).map(|()| true)
    }

    pub fn report_damage(&self) {
        self.state().fault.get_or_insert(Fault::Damaged);
    }

    pub fn fault(&self) -> Option<Fault> {
        self.state().fault.clone()
    }

    pub fn is_empty(&self) -> bool {
        self.state().slots.is_empty()
    }

    pub fn clear(&self) -> io::Result<()> {
        let state = &mut *self.state();
        (state.end, state.slots, state.fault) = (STAMP_BYTES, FxHashMap::default(), None);
        state.file.set_len(STAMP_BYTES)
    }

    /// Replaces the file, which is at `path`, by the records that were used. As that copies them,
    /// it waits until the others are a fifth of the file.
    pub fn compact(self, path: &Path) -> io::Result<()> {
        let State { mut file, end, slots, .. } =
            self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        let records = slots.values().filter(|slot| slot.used);
        let mut kept: Vec<_> = records
            .map(|slot| (slot.offset - HEAD_BYTES, slot.length + HEAD_BYTES))
            .chain([(0, STAMP_BYTES)])
            .collect();
        if kept.iter().map(|(_, length)| length).sum::<u64>() > end / 5 * 4 {
            return Ok(());
        }
        kept.sort_unstable();
        let mut smaller = Replacement::create(path)?;
        for (start, length) in kept {
            file.seek(SeekFrom::Start(start))?;
            io::copy(&mut (&file).take(length), &mut smaller)?;
        }
        drop(file);
        smaller.commit()
    }
}

fn take<const N: usize>(reader: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    reader.read_exact(&mut bytes).map(|()| bytes)
}
