//! The table of assets, and the byte counts that follow from it.

use std::any::Any;
use std::sync::Arc;

use farfield_loader::{Bytes, Entry};

use super::{ClaimKey, EditionId, Residency};
use crate::change::Asset;
use crate::error::{Error, ErrorKind};
use crate::format::LevelData;
use crate::handle::{AssetHandle, UploadKey};
use crate::io::{Exclusive, JobKey};
use crate::rank::Rank;

slotmap::new_key_type! {
    pub(crate) struct AssetKey;
}

/// Sizes come from files and engines. Holding each to this keeps their sums from overflowing, and
/// is still far above any cap.
const LARGEST_BYTES: u64 = 1 << 40;

pub(super) enum State {
    /// Of a kind that this runtime does not load.
    Skipped,
    Absent,
    Loading(JobKey, Rank),
    Arrived(Bytes),
    Prepared(Exclusive<Box<dyn Any + Send>>),
    /// Handed to the engine, which will say later how it went.
    Deferred,
    /// The engine has it, and we keep no bytes.
    Uploaded,
    /// A level, which is ours to read and is never uploaded.
    Level(Arc<LevelData>),
    /// A map's directory of actors, likewise.
    Directory(Bytes),
    Failed(Error),
}

pub(super) struct Slot {
    pub(super) entry: Entry,
    pub(super) name: Arc<str>,
    /// A hash of its name, its `identity` and its dependencies' versions.
    pub(super) version: u64,
    /// The hash of the entry that it was first listed by.
    pub(super) identity: u128,
    /// For a loose file that has been read, the hash of its bytes.
    pub(super) content: Option<u128>,
    /// The edition that it is being read from, unless another has been tried already.
    pub(super) first_read_in: Option<EditionId>,
    pub(super) state: State,
    pub(super) size_bytes: u64,
    /// The bytes of a preparer's input. While they are held, the loader reads them for no one again.
    pub(super) input: Option<Bytes>,
    /// Listed claims that need it.
    pub(super) wanted: u32,
    /// Admitted claims that need it.
    pub(super) reserved: u32,
    /// Set from its upload to its release, whether or not the upload worked.
    pub(super) upload: Option<UploadKey>,
    /// Its place among the garbage.
    pub(super) stamp: Option<u64>,
    /// Claims that can go no further until its state changes.
    pub(super) waiters: Vec<ClaimKey>,
    pub(super) seen: u64,
    /// Meaningful while `seen` is the current epoch: the claims that would still need it.
    pub(super) remaining: u32,
}

impl Slot {
    pub(super) fn takes_memory(&self) -> bool {
        self.upload.is_some()
            || !matches!(self.state, State::Skipped | State::Absent | State::Failed(_))
    }

    pub(super) fn is_usable(&self) -> bool {
        matches!(
            self.state,
            State::Skipped | State::Uploaded | State::Level(_) | State::Directory(_)
        )
    }

    /// Its share of the wanted, reserved, garbage, used and asked bytes.
    fn shares(&self) -> [u64; 5] {
        let asked = matches!(self.state, State::Loading(..));
        [self.wanted > 0, self.reserved > 0, self.stamp.is_some(), self.takes_memory(), asked]
            .map(|counts| if counts { self.size_bytes } else { 0 })
    }
}

impl Residency {
    /// The one way to change an asset's counts, size or state: it keeps the totals true, and
    /// forgets an asset that is neither wanted nor in memory.
    pub(super) fn edit<T>(&mut self, key: AssetKey, change: impl FnOnce(&mut Slot) -> T) -> T {
        let slot = &mut self.assets[key];
        let (before, was_deferred) = (slot.shares(), matches!(slot.state, State::Deferred));
        let result = change(slot);
        slot.size_bytes = slot.size_bytes.min(LARGEST_BYTES);
        let bytes = &mut self.bytes;
        let totals = [
            &mut bytes.wanted,
            &mut bytes.reserved,
            &mut bytes.garbage,
            &mut bytes.used,
            &mut bytes.asked,
        ];
        for ((total, before), after) in totals.into_iter().zip(before).zip(slot.shares()) {
            *total = *total - before + after;
        }
        self.unacknowledged += usize::from(matches!(slot.state, State::Deferred));
        self.unacknowledged -= usize::from(was_deferred);
        if slot.wanted == 0 && !slot.takes_memory() {
            self.editions.forget(&slot.name, slot.version, key);
            self.assets.remove(key);
        }
        result
    }

    /// Finds or adds the asset, and counts one more claim that wants it.
    pub(super) fn want(&mut self, edition: EditionId, entry: Entry) -> AssetKey {
        let key = self.editions.find(edition, entry.name()).unwrap_or_else(|| {
            let key = self.find_or_add(self.version_of(edition, &entry), entry);
            self.editions.name(edition, self.assets[key].name.clone(), key);
            key
        });
        self.edit(key, |slot| slot.wanted += 1);
        key
    }

    fn find_or_add(&mut self, version: u64, entry: Entry) -> AssetKey {
        if let Some(&key) = self.editions.versions.get(&version) {
            // Another archive may have stored it otherwise.
            self.assets[key].entry = entry;
            return key;
        }
        let loads = self.policy.loads(entry.kind());
        let key = self.assets.insert(Slot {
            name: entry.name().into(),
            version,
            identity: self.identity_of(&entry),
            content: None,
            first_read_in: None,
            state: if loads { State::Absent } else { State::Skipped },
            size_bytes: if loads { entry.footprint_bytes() } else { 0 },
            input: None,
            entry,
            wanted: 0,
            reserved: 0,
            upload: None,
            stamp: None,
            waiters: Vec::new(),
            seen: 0,
            remaining: 0,
        });
        self.editions.versions.insert(version, key);
        key
    }

    pub(super) fn slot(&self, edition: EditionId, name: &str) -> Option<&Slot> {
        self.editions.find(edition, name).map(|key| &self.assets[key])
    }

    /// What the engine knows the asset as, while it is uploaded. An upload that the engine has in
    /// hand finds those of its own edition.
    pub(crate) fn asset(&self, name: &str) -> Option<Asset> {
        let uploading =
            self.last_upload.and_then(|_| self.slot(self.uploading_in, name)?.as_asset());
        uploading.or_else(|| self.slot(self.edition(), name)?.as_asset())
    }

    /// An asset that a ready claim's actors name. `None` if its kind is not loaded here.
    pub(crate) fn actors_asset(
        &self,
        edition: EditionId,
        name: &str,
    ) -> Result<Option<Asset>, Error> {
        match self.slot(edition, name) {
            Some(slot) if slot.is_usable() && slot.reserved > 0 => Ok(slot.as_asset()),
            _ => Err(Error::new(
                ErrorKind::Load,
                format_args!("it uses the asset {name:?}, which its entry does not list"),
            )),
        }
    }

    /// A directory that a ready claim named.
    pub(crate) fn directory(&self, name: &str) -> Result<Bytes, Error> {
        match self.slot(self.edition(), name).map(|slot| &slot.state) {
            Some(State::Directory(bytes)) => Ok(bytes.clone()),
            _ => Err(Error::new(
                ErrorKind::Load,
                format_args!("the package {name:?} is no directory"),
            )),
        }
    }

    /// A level package that a ready claim named.
    pub(crate) fn level_data(&self, name: &str) -> Result<Arc<LevelData>, Error> {
        self.level_data_in(self.edition(), name)
    }

    pub(crate) fn level_data_in(
        &self,
        edition: EditionId,
        name: &str,
    ) -> Result<Arc<LevelData>, Error> {
        match self.slot(edition, name).map(|slot| &slot.state) {
            Some(State::Level(data)) => Ok(data.clone()),
            _ => Err(Error::new(ErrorKind::Load, format_args!("the package {name:?} is no level"))),
        }
    }
}

impl Slot {
    pub(super) fn as_asset(&self) -> Option<Asset> {
        Some(Asset::new(
            AssetHandle(self.upload?),
            self.name.clone(),
            self.entry.kind(),
            self.version,
        ))
    }
}
