//! Assets of two editions of the mounts at once.
//!
//! Each edition has its own table of names, and both lead into one table of assets, kept by
//! version. So what a reload leaves unchanged is the very same asset, and is not uploaded again.

use std::sync::Arc;

use farfield_loader::{Edition, Entry, Request};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::claim::Stage;
use super::{AssetKey, ClaimKey, Need, Residency};
use crate::format::LEVEL_KIND;

/// Numbers the editions of one runtime.
pub(crate) type EditionId = u32;

type Names = FxHashMap<Arc<str>, AssetKey>;

struct Next {
    id: EditionId,
    mounts: Edition,
    names: Names,
}

#[derive(Default)]
pub(super) struct Editions {
    /// That of the loader's own mounts.
    current: EditionId,
    names: Names,
    /// The one that a reload is getting ready.
    next: Option<Next>,
    last_id: EditionId,
    pub(super) versions: FxHashMap<u64, AssetKey>,
}

impl Editions {
    fn next_if(&self, edition: EditionId) -> Option<&Next> {
        self.next.as_ref().filter(|next| next.id == edition)
    }

    pub(super) fn find(&self, edition: EditionId, name: &str) -> Option<AssetKey> {
        self.next_if(edition).map_or(&self.names, |next| &next.names).get(name).copied()
    }

    pub(super) fn name(&mut self, edition: EditionId, name: Arc<str>, key: AssetKey) {
        let next = self.next.as_mut().filter(|next| next.id == edition);
        next.map_or(&mut self.names, |next| &mut next.names).insert(name, key);
    }

    pub(super) fn forget(&mut self, name: &str, version: u64, key: AssetKey) {
        self.versions.remove(&version);
        let next = self.next.as_mut().map(|next| &mut next.names);
        for names in next.into_iter().chain([&mut self.names]) {
            if names.get(name) == Some(&key) {
                names.remove(name);
            }
        }
    }

    /// The editions in which a name leads to this asset, the current one first.
    pub(super) fn having(&self, name: &str, key: AssetKey) -> impl Iterator<Item = EditionId> {
        let all = [Some(self.current), self.next.as_ref().map(|next| next.id)];
        all.into_iter().flatten().filter(move |&edition| self.find(edition, name) == Some(key))
    }

    pub(super) fn request(&self, edition: EditionId, name: &str) -> Request {
        match self.next_if(edition) {
            Some(next) => Request::new(name).within(&next.mounts),
            None => Request::new(name),
        }
    }
}

impl Residency {
    pub(crate) fn edition(&self) -> EditionId {
        self.editions.current
    }

    /// The edition that is being got ready, or else the current one.
    pub(crate) fn next_edition(&self) -> EditionId {
        self.editions.next.as_ref().map_or(self.edition(), |next| next.id)
    }

    /// A request that is looked up in the next edition.
    pub(crate) fn request_next(&self, name: &str) -> Request {
        self.editions.request(self.next_edition(), name)
    }

    pub(crate) fn begin_edition(&mut self, mounts: Edition) {
        let editions = &mut self.editions;
        editions.last_id += 1;
        editions.next = Some(Next { id: editions.last_id, mounts, names: Names::default() });
    }

    /// Its claims must have been given up.
    pub(crate) fn abandon_edition(&mut self) {
        if let Some(next) = self.editions.next.take() {
            self.io.loader().discard(next);
        }
    }

    /// Makes the next edition the current one. Claims of the old that are ready keep their assets.
    /// Those still on their way could never be whole, so they read as evicted.
    pub(crate) fn adopt_edition(&mut self) {
        let Some(mut next) = self.editions.next.take() else { return };
        self.editions.current = next.id;
        std::mem::swap(&mut self.editions.names, &mut next.names);
        let unfinished = self.claims.iter().filter(|(_, claim)| {
            claim.edition != next.id && !matches!(claim.stage, Stage::Ready | Stage::Failed(_))
        });
        for key in unfinished.map(|(key, _)| key).collect::<Vec<_>>() {
            self.empty(key);
            self.claims[key].evicted = true;
            self.set_stage(key, Stage::Waiting { short: false });
        }
        self.io.loader().discard(next);
    }

    /// Like [`claim`](Self::claim), in the next edition.
    pub(crate) fn claim_next<'a>(
        &mut self,
        need: Need,
        names: impl Iterator<Item = &'a str>,
    ) -> ClaimKey {
        self.claim_in(self.next_edition(), need, names)
    }

    pub(crate) fn is_current(&self, claim: ClaimKey) -> bool {
        self.claims[claim].edition == self.edition()
    }

    /// Whether a name leads to another asset in the next edition than now.
    pub(crate) fn is_changing(&self, name: &str) -> bool {
        self.editions.find(self.edition(), name) != self.editions.find(self.next_edition(), name)
    }

    pub(crate) fn entries_in_use(&self) -> Vec<Entry> {
        let slots = self.editions.names.values().map(|&key| &self.assets[key]);
        slots.filter(|slot| slot.wanted > 0).map(|slot| slot.entry.clone()).collect()
    }

    /// Has garbage looked up again before it returns, as its file may have changed.
    pub(crate) fn doubt_garbage(&mut self) {
        let assets = &self.assets;
        self.editions.names.retain(|_, key| assets[*key].wanted > 0);
    }

    /// Lets the asset that we have go by a loose file's new entry, if its content is that. Returns
    /// whether it is.
    pub(crate) fn recognise(&mut self, entry: &Entry, content: u128) -> bool {
        let key = self.editions.find(self.edition(), entry.name());
        let slot = key.map(|key| &mut self.assets[key]);
        let same = slot.filter(|slot| slot.content == Some(content));
        same.map(|slot| slot.entry = entry.clone()).is_some()
    }

    /// What stands for an entry's own bytes: its hash, unless it was [recognised](Self::recognise).
    pub(super) fn identity_of(&self, entry: &Entry) -> u128 {
        let known = self.editions.find(self.edition(), entry.name()).map(|key| &self.assets[key]);
        known
            .filter(|slot| slot.entry.hash() == entry.hash())
            .map_or(entry.hash(), |it| it.identity)
    }

    /// The engine's copy of an asset may hold on to its dependencies, so it changes with them.
    /// Those are in the edition's table already. A level is ours, and holds on to nothing.
    pub(super) fn version_of(&self, edition: EditionId, entry: &Entry) -> u64 {
        let (kind, identity) = (entry.kind(), self.identity_of(entry).to_le_bytes());
        let own = xxh3_64_with_seed(&identity, u32::from_le_bytes(kind.to_bytes()).into());
        entry.dependencies().fold(xxh3_64_with_seed(entry.name().as_bytes(), own), |sum, name| {
            match (kind != LEVEL_KIND).then(|| self.editions.find(edition, name)).flatten() {
                Some(key) => xxh3_64_with_seed(&self.assets[key].version.to_le_bytes(), sum),
                None => xxh3_64_with_seed(name.as_bytes(), sum),
            }
        })
    }
}
