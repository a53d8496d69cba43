//! Deferred collection: an asset that nothing needs waits a while, in case it is needed again.

use super::asset::State;
use super::{AssetKey, Residency};
use crate::change::Asset;

impl Residency {
    pub(super) fn make_garbage(&mut self, key: AssetKey) {
        let stamp = self.next_stamp;
        self.next_stamp += 1;
        self.garbage.insert(stamp, (key, self.now));
        let failed = self.edit(key, |slot| {
            slot.stamp = Some(stamp);
            matches!(slot.state, State::Failed(_))
        });
        // A failed upload must be released before it can be tried again, and what depends on it
        // must be released before that.
        if failed {
            self.hurry_garbage();
        }
    }

    /// Makes all that is garbage now due for collection.
    pub(crate) fn hurry_garbage(&mut self) {
        self.overdue_before = self.next_stamp;
    }

    /// Whether garbage lies in room that is reserved for something else.
    pub(crate) fn is_under_pressure(&self) -> bool {
        let bytes = self.bytes;
        !self.garbage.is_empty()
            && bytes.reserved + bytes.garbage + bytes.staging > self.policy.cap_bytes
    }

    pub(crate) fn has_garbage_due(&self) -> bool {
        // Until those are out of the line, its first may not be garbage.
        let first = self.garbage.first_key_value().filter(|_| self.backlog.reclaimed.is_empty());
        first.is_some_and(|(&stamp, &(_, since))| {
            let old = self.now.saturating_sub(since) >= self.policy.garbage_delay;
            stamp < self.overdue_before || (old && !self.keeps_garbage) || self.is_under_pressure()
        })
    }

    /// Frees the oldest garbage, and returns it if the engine must release it too.
    pub(crate) fn collect_one(&mut self) -> Option<Asset> {
        let (_, (key, _)) = self.garbage.pop_first()?;
        let (asset, state) = self.edit(key, |slot| {
            let asset = slot.as_asset();
            (slot.stamp, slot.upload, slot.input) = (None, None, None);
            // However small the engine's copy was, reading the asset again takes its whole size.
            slot.size_bytes = slot.size_bytes.max(slot.entry.footprint_bytes());
            (asset, std::mem::replace(&mut slot.state, State::Absent))
        });
        match state {
            State::Prepared(value) => self.io.loader().discard(value),
            State::Failed(_) => self.pass.retry_if_stalled(),
            _ => {}
        }
        asset.inspect(|asset| {
            self.uploads.remove(asset.handle().0);
        })
    }
}
