//! One writer's turn at a cache: it makes room before each entry, so the bound always holds.

use std::collections::BinaryHeap;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::files::Files;
use super::key::{Key, SHARDS};
use super::tally::Tally;
use crate::platform;

/// How many of the oldest entries one survey remembers.
const MOST_VICTIMS: usize = 1 << 16;
/// The units that a folder may grow by for one more name.
const GROWTH_UNITS: u64 = 3;
/// The cache's own folder and the tally, with the user's folder.
const FIXED_UNITS: u64 = 3;
/// What a name takes in a folder that is half full.
const NAME_BYTES: u64 = 96;
/// An entry from further in the future was stamped by a wrong clock, and counts as the oldest.
const CLOCK_SLACK: Duration = Duration::from_secs(24 * 60 * 60);

/// The least recently used entries at the last survey, the oldest last. Whatever has been used or
/// written since is newer than them all, so the list stays right from turn to turn.
pub(super) type Victims = Vec<(SystemTime, Key)>;

pub(super) struct Turn<'a> {
    files: &'a Files,
    max_bytes: u64,
    victims: &'a mut Victims,
    is_spared: &'a dyn Fn(Key) -> bool,
    tally: Tally,
    pub unit_bytes: u64,
    entry_bytes: u64,
    shard_bytes: [u64; SHARDS],
    pub evictions: u64,
}

/// What an entry occupies.
pub(super) fn cost(len: u64, unit_bytes: u64) -> u64 {
    len.max(1).next_multiple_of(unit_bytes)
}

/// The bound that a cache needs in order to hold `count` entries that cost `bytes` in all.
pub(super) fn bound_for(count: u64, bytes: u64, unit_bytes: u64) -> u64 {
    let units = count.min(SHARDS as u64) + FIXED_UNITS + GROWTH_UNITS;
    bytes + count * NAME_BYTES + units * unit_bytes
}

fn is_gone(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::NotFound
}

fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| if is_gone(&error) { Ok(()) } else { Err(error) })
}

fn last_use(file: &Metadata) -> SystemTime {
    let believable = |time: &SystemTime| *time <= SystemTime::now() + CLOCK_SLACK;
    file.modified().ok().filter(believable).unwrap_or(SystemTime::UNIX_EPOCH)
}

impl<'a> Turn<'a> {
    /// Waits for the lock, and mends what a killed writer left. A turn that is dropped without
    /// [`end`](Self::end) is mended likewise.
    pub fn begin(
        files: &'a Files,
        max_bytes: u64,
        victims: &'a mut Victims,
        is_spared: &'a dyn Fn(Key) -> bool,
    ) -> io::Result<Turn<'a>> {
        let mut tally = Tally::lock(&files.root)?;
        let counted = tally.begin()?;
        let mut turn = Turn {
            files,
            max_bytes,
            victims,
            is_spared,
            unit_bytes: tally.unit_bytes()?,
            tally,
            entry_bytes: counted.unwrap_or(0),
            shard_bytes: [0; SHARDS],
            evictions: 0,
        };
        remove(&files.incoming())?;
        match counted {
            Some(_) => (0..SHARDS).for_each(|shard| turn.measure(shard)),
            None => turn.survey()?,
        }
        // The bound may be lower than the last writer's.
        turn.make_room(0)?;
        Ok(turn)
    }

    pub fn used_bytes(&self) -> u64 {
        let folders = self.shard_bytes.iter().sum::<u64>() + FIXED_UNITS * self.unit_bytes;
        self.entry_bytes.saturating_add(folders)
    }

    pub fn end(mut self) -> io::Result<()> {
        self.tally.end(self.entry_bytes)
    }

    /// Returns false if there can be no room for it.
    pub fn write(&mut self, key: Key, bytes: &[u8]) -> io::Result<bool> {
        let (len, path) = (bytes.len() as u64, self.files.entry(key));
        let added = cost(len, self.unit_bytes);
        if bound_for(1, added, self.unit_bytes) > self.max_bytes
            || !self.make_room(added + GROWTH_UNITS * self.unit_bytes)?
        {
            return Ok(false);
        }
        let replaced = match fs::symlink_metadata(&path) {
            Ok(old) if old.is_file() => cost(old.len(), self.unit_bytes),
            // It is not ours to replace.
            Ok(_) => return Ok(false),
            Err(_) => 0,
        };
        if self.shard_bytes[key.shard()] == 0 {
            fs::create_dir_all(self.files.shard(key.shard()))?;
        }
        let incoming = self.files.incoming();
        // It is not synced: what a power cut damages fails its check, and is fetched again.
        let written = File::create_new(&incoming).and_then(|mut file| {
            file.write_all(bytes)?;
            file.set_modified(SystemTime::now())
        });
        let named = written.and_then(|()| fs::rename(&incoming, &path));
        self.measure(key.shard());
        named.inspect_err(|_| _ = remove(&incoming))?;
        self.entry_bytes = (self.entry_bytes + added).saturating_sub(replaced);
        Ok(true)
    }

    fn make_room(&mut self, bytes: u64) -> io::Result<bool> {
        let mut evictions_at_survey = None;
        while self.used_bytes().saturating_add(bytes) > self.max_bytes {
            match self.victims.pop() {
                Some((seen, key)) => self.evict(key, seen),
                None if evictions_at_survey == Some(self.evictions) => return Ok(false),
                None => {
                    evictions_at_survey = Some(self.evictions);
                    self.survey()?;
                }
            }
        }
        Ok(true)
    }

    /// Removes an entry, unless it has been used since it was `seen`.
    fn evict(&mut self, key: Key, seen: SystemTime) {
        let path = self.files.entry(key);
        let Ok(file) = fs::symlink_metadata(&path) else { return };
        if (self.is_spared)(key) {
            self.files.touch(key);
        } else if file.is_file() && last_use(&file) == seen && fs::remove_file(&path).is_ok() {
            self.entry_bytes = self.entry_bytes.saturating_sub(cost(file.len(), self.unit_bytes));
            self.evictions += 1;
        }
    }

    fn measure(&mut self, shard: usize) {
        self.shard_bytes[shard] = fs::metadata(self.files.shard(shard))
            .map_or(0, |folder| cost(platform::occupied_bytes(&folder), self.unit_bytes));
    }

    /// Counts every entry, and finds the oldest. Files of other names are neither counted nor listed.
    fn survey(&mut self) -> io::Result<()> {
        let mut oldest = BinaryHeap::new();
        self.entry_bytes = 0;
        for shard in 0..SHARDS {
            let folder = self.files.shard(shard);
            // Only an empty folder can be removed, and nothing else shrinks one that was once full.
            _ = fs::remove_dir(&folder);
            self.measure(shard);
            let listing = match fs::read_dir(&folder) {
                Err(error) if is_gone(&error) => continue,
                listing => listing?,
            };
            for entry in listing {
                let entry = entry?;
                let key = entry.file_name().to_str().and_then(Key::parse);
                let key = key.filter(|key| key.shard() == shard);
                let Some((key, file)) = key.zip(entry.metadata().ok().filter(Metadata::is_file))
                else {
                    continue;
                };
                self.entry_bytes += cost(file.len(), self.unit_bytes);
                oldest.push((last_use(&file), key));
                if oldest.len() > MOST_VICTIMS {
                    oldest.pop();
                }
            }
        }
        *self.victims = oldest.into_sorted_vec();
        self.victims.reverse();
        Ok(())
    }
}
