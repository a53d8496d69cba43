//! Everything that asks for one level. Only a level that something asks for has a `Demand`.

use crate::id::Row;
use crate::{Rule, Target, ViewerId};

/// Why a viewer asks for a level.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Source {
    Distance,
    /// The volume in this slot.
    Volume(u32),
}

/// What a viewer asks of a level.
#[derive(Clone, Copy)]
pub(crate) struct Ask {
    pub(crate) visible: bool,
    /// The level is in the viewer's interest, and not merely ahead of it.
    pub(crate) interested: bool,
    /// The viewer is really there, so a blocking rule applies.
    pub(crate) present: bool,
    /// It comes from a blocking volume.
    pub(crate) blocks: bool,
}

pub(crate) struct Claim {
    pub(crate) viewer: ViewerId,
    pub(crate) source: Source,
    pub(crate) ask: Ask,
}

pub(crate) struct Demand {
    pub(crate) level: Row,
    /// The rule's slot. The level's record points here instead.
    pub(crate) rule: u32,
    /// The target and whether it blocks, as of the last tick.
    pub(crate) target: Target,
    pub(crate) blocks: bool,
    /// The level is queued for the next tick.
    pub(crate) dirty: bool,
    /// Game code's target, and whether it blocks.
    pub(crate) request: Option<(Target, bool)>,
    /// Sorted by viewer and source.
    claims: Vec<Claim>,
    /// How many claims are visible, present and blocking.
    counts: [u32; 3],
}

impl Demand {
    pub(crate) fn new(level: Row, rule: u32) -> Self {
        Self {
            level,
            rule,
            target: Target::Unloaded,
            blocks: false,
            dirty: false,
            request: None,
            claims: Vec::new(),
            counts: [0; 3],
        }
    }

    /// Makes a spent demand new, and keeps its allocation.
    pub(crate) fn reuse(&mut self, level: Row, rule: u32) {
        debug_assert!(self.claims.is_empty());
        *self = Self { claims: std::mem::take(&mut self.claims), ..Self::new(level, rule) };
    }

    pub(crate) fn claims(&self) -> &[Claim] {
        &self.claims
    }

    pub(crate) fn interests(&self, viewer: ViewerId) -> bool {
        let from = self.claims.partition_point(|claim| claim.viewer < viewer);
        self.claims[from..]
            .iter()
            .take_while(|claim| claim.viewer == viewer)
            .any(|claim| claim.ask.interested)
    }

    /// Makes, replaces or withdraws a claim.
    pub(crate) fn set_claim(&mut self, viewer: ViewerId, source: Source, ask: Option<Ask>) {
        let found = self
            .claims
            .binary_search_by_key(&(viewer, source), |claim| (claim.viewer, claim.source));
        let old = found.ok().map(|at| self.claims[at].ask);
        match (found, ask) {
            (Ok(at), Some(ask)) => self.claims[at].ask = ask,
            (Ok(at), None) => drop(self.claims.remove(at)),
            (Err(at), Some(ask)) => self.claims.insert(at, Claim { viewer, source, ask }),
            (Err(_), None) => {}
        }
        let tally = |ask: Option<Ask>| {
            ask.map_or([0; 3], |a| [a.visible, a.present, a.blocks].map(u32::from))
        };
        let (old, new) = (tally(old), tally(ask));
        self.counts = std::array::from_fn(|i| self.counts[i] + new[i] - old[i]);
    }

    /// The highest target asked for, before data layers cap it, and whether play should wait.
    pub(crate) fn asked(&self, rule: &Rule) -> (Target, bool) {
        let [visible, present, blocking] = self.counts.map(|count| count > 0);
        let claimed = if visible || rule.is_always() {
            Target::LoadedVisible
        } else if self.claims.is_empty() {
            Target::Unloaded
        } else {
            Target::LoadedNotVisible
        };
        let (requested, request_blocks) = self.request.unwrap_or((Target::Unloaded, false));
        let needed = present || rule.is_always() || self.request.is_some();
        (claimed.max(requested), blocking || request_blocks || (rule.blocks() && needed))
    }
}
