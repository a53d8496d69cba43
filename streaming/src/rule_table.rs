//! One shared copy of each distinct rule.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::Rule;
use crate::paged::Slab;

#[derive(Default)]
pub(crate) struct RuleTable {
    /// Each rule, and how many levels have it.
    rules: Slab<(Rule, u32)>,
    /// Hashes and slots. A hash table would have to stop and rehash as it grew.
    by_hash: BTreeSet<(u64, u32)>,
    /// The slot last asked for: levels mostly come in runs with one rule.
    recent: Option<u32>,
}

impl RuleTable {
    #[inline]
    pub(crate) fn get(&self, slot: u32) -> &Rule {
        &self.rules[slot].0
    }

    /// The slot of `rule`, which has one more user.
    pub(crate) fn acquire(&mut self, rule: Rule) -> u32 {
        let slot = self.recent.filter(|&slot| *self.get(slot) == rule).unwrap_or_else(|| {
            let hash = FxBuildHasher.hash_one(&rule);
            let mut alike = self.by_hash.range((hash, 0)..=(hash, u32::MAX)).map(|found| found.1);
            alike.find(|&slot| *self.get(slot) == rule).unwrap_or_else(|| {
                let (slot, _) = self.rules.insert(|_, _| (rule, 0));
                self.by_hash.insert((hash, slot));
                slot
            })
        });
        self.rules[slot].1 += 1;
        self.recent = Some(slot);
        slot
    }

    pub(crate) fn release(&mut self, slot: u32) {
        self.rules[slot].1 -= 1;
        if self.rules[slot].1 == 0 {
            let (rule, _) = self.rules.remove(slot);
            self.by_hash.remove(&(FxBuildHasher.hash_one(&rule), slot));
            self.recent = None;
        }
    }
}
