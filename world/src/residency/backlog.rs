//! Work on long lists of assets, done a slice at a time so that no step of a frame costs a whole one.

use std::collections::{BTreeMap, VecDeque};

use farfield_loader::Entry;

use super::claim::Stage;
use super::{AssetKey, ClaimKey, Residency};

/// A list of up to this many assets is dealt with at once.
pub(super) const SLICE: usize = 128;

#[derive(Default)]
pub(super) struct Backlog {
    /// Entries from the index that are still to be put in the table.
    pub(super) listed: VecDeque<(ClaimKey, std::vec::IntoIter<Entry>)>,
    /// The assets of claims that were given up, and whether they were admitted. Until it is done,
    /// one that was counts as leaving.
    pub(super) dropped: VecDeque<(Vec<AssetKey>, bool)>,
    /// Places in the line of garbage whose assets have been claimed again.
    pub(super) reclaimed: Vec<u64>,
    /// Claims whose reads, from this asset on, are still to be told of a new rank.
    pub(super) reranked: BTreeMap<ClaimKey, usize>,
}

impl Residency {
    /// Does a slice of each kind. Returns whether there was any.
    pub(crate) fn work_off_backlog(&mut self) -> bool {
        let Backlog { listed, dropped, reclaimed, reranked } = &self.backlog;
        if listed.is_empty() && dropped.is_empty() && reclaimed.is_empty() && reranked.is_empty() {
            return false;
        }
        self.unfile_reclaimed();
        if let Some((key, entries)) = self.backlog.listed.pop_front() {
            if self.claims.get(key).is_some_and(|claim| matches!(claim.stage, Stage::Listing(..))) {
                self.list_slice(key, entries);
            } else {
                self.io.loader().discard(entries);
            }
        }
        if let Some((assets, admitted)) = self.backlog.dropped.pop_front() {
            self.leaving -= usize::from(admitted);
            self.drop_slice(assets, admitted);
        }
        if let Some((key, from)) = self.backlog.reranked.pop_first() {
            self.rerank_reads(key, from);
        }
        true
    }

    pub(super) fn unfile_reclaimed(&mut self) {
        let stamps = &mut self.backlog.reclaimed;
        for stamp in stamps.drain(stamps.len().saturating_sub(SLICE)..) {
            self.garbage.remove(&stamp);
        }
    }

    /// Adds a slice of entries to a claim's list, and leaves the rest for later.
    pub(super) fn list_slice(&mut self, key: ClaimKey, mut entries: std::vec::IntoIter<Entry>) {
        for entry in entries.by_ref().take(SLICE) {
            let asset = self.want(self.claims[key].edition, entry);
            self.claims[key].assets.push(asset);
        }
        if entries.len() > 0 {
            self.backlog.listed.push_back((key, entries));
        } else if let Stage::Listing(_, left) = &mut self.claims[key].stage {
            *left -= 1;
            if *left == 0 {
                self.finish_listing(key);
            }
        }
    }

    /// Lets go of a slice of a claim's assets, and leaves the rest for later.
    pub(super) fn drop_slice(&mut self, mut assets: Vec<AssetKey>, admitted: bool) {
        // Backwards, so that an asset becomes garbage before those that it depends on.
        for asset in std::iter::from_fn(|| assets.pop()).take(SLICE) {
            if admitted {
                self.unreserve(asset);
            }
            self.edit(asset, |slot| slot.wanted -= 1);
        }
        if assets.is_empty() {
            self.pass.restart();
        } else {
            self.leaving += usize::from(admitted);
            self.backlog.dropped.push_back((assets, admitted));
        }
    }
}
