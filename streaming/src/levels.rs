//! The table of levels: their bounds and rules, who asks for them, and the targets that follow.

use std::collections::{BTreeMap, BTreeSet};
use std::hint::black_box;
use std::mem;

use crate::demand::{Ask, Demand, Source};
use crate::id::Row;
use crate::paged::Paged;
use crate::rule_table::RuleTable;
use crate::tree::Boxes;
use crate::{
    Aabb, Error, ErrorKind, InterestChange, LayerId, LayerState, LevelId, Rule, Target,
    TargetChange, ViewerId,
};

/// The link is the slot of a demand; otherwise it is that of a rule.
const DEMANDED: u32 = 1 << 31;
const REMOVED: u32 = 1 << 30;
/// The row is free, or will be after the next tick.
const FORGOTTEN: u32 = 1 << 29;
const SLOT: u32 = FORGOTTEN - 1;

const NO_BOUNDS: Aabb = Aabb::point([f64::NAN; 3]);

/// All that an unwanted level costs outside the index: 52 bytes.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Record {
    bounds: Aabb,
    link: u32,
}

#[derive(Default)]
pub(crate) struct Levels {
    records: Paged<Record>,
    free_ids: Paged<u32>,
    /// Of the rows that have been reused, so that a map's own levels pay nothing for it.
    generations: BTreeMap<u32, u32>,
    rules: RuleTable,
    layers: Vec<LayerState>,
    demands: Paged<Demand>,
    free_demands: Vec<u32>,
    /// Claims that are not yet committed. Empty between calls of the streamer.
    claims: Vec<(Row, ViewerId, Source, Option<Ask>)>,
    /// The demands that changed since the last tick.
    dirty: Vec<u32>,
    /// Always-loaded and requested levels.
    pinned: BTreeSet<Row>,
    blocking: BTreeSet<Row>,
    /// Entries and exits since the last tick, if they are tracked.
    interest: Option<Vec<InterestChange>>,
}

impl Boxes for Levels {
    #[inline]
    fn bounds_of(&self, item: u32) -> Aabb {
        self.records[item].bounds
    }
}

impl Levels {
    pub(crate) fn len(&self) -> u32 {
        self.records.len()
    }

    /// The level that has the row, or had it last.
    #[inline]
    pub(crate) fn id(&self, Row(index): Row) -> LevelId {
        LevelId { index, generation: self.generations.get(&index).copied().unwrap_or(0) }
    }

    /// The level's row or, if another has taken that, one that is never given out.
    #[inline]
    pub(crate) fn row(&self, level: LevelId) -> Row {
        Row(if self.id(Row(level.index)) == level { level.index } else { u32::MAX })
    }

    /// A row that was never given out reads as a forgotten one.
    #[inline]
    fn link(&self, level: Row) -> u32 {
        self.records.get(level.index()).map_or(REMOVED | FORGOTTEN, |record| record.link)
    }

    pub(crate) fn is_live(&self, level: Row) -> bool {
        self.link(level) & REMOVED == 0
    }

    pub(crate) fn bounds(&self, level: Row) -> Option<Aabb> {
        Some(self.records.get(level.index())?.bounds).filter(|bounds| !bounds.min()[0].is_nan())
    }

    #[inline]
    pub(crate) fn rule(&self, level: Row) -> &Rule {
        static NO_RULE: Rule = Rule::manual();
        match self.link(level) {
            link if link & FORGOTTEN != 0 => &NO_RULE,
            link if link & DEMANDED != 0 => self.rules.get(self.demands[link & SLOT].rule),
            link => self.rules.get(link & SLOT),
        }
    }

    #[inline]
    pub(crate) fn demand(&self, level: Row) -> Option<&Demand> {
        let link = self.link(level);
        (link & DEMANDED != 0).then(|| &self.demands[link & SLOT])
    }

    pub(crate) fn target(&self, level: Row) -> Target {
        match self.demand(level) {
            Some(demand) => demand.target,
            None if self.is_live(level) => Target::Unloaded,
            None => Target::UnloadedAndRemoved,
        }
    }

    pub(crate) fn pinned(&self) -> impl Iterator<Item = LevelId> {
        self.pinned.iter().map(|&row| self.id(row))
    }

    pub(crate) fn blocking(&self) -> impl Iterator<Item = LevelId> {
        self.blocking.iter().map(|&row| self.id(row))
    }

    /// Refuses `count` more levels if their ids would not fit.
    pub(crate) fn check_room(&self, count: usize) -> Result<(), Error> {
        if count <= (SLOT - self.len()) as usize {
            return Ok(());
        }
        let message = format!("{count} more levels do not fit: a streamer holds {SLOT} at most");
        Err(Error::new(ErrorKind::Full, message))
    }

    /// Stores a level, in a forgotten row if `reuse` allows it. Nothing asks for it yet.
    pub(crate) fn add(
        &mut self,
        bounds: Option<Aabb>,
        rule: Rule,
        reuse: bool,
    ) -> Result<Row, Error> {
        rule.check()?;
        bounds.map_or(Ok(()), |bounds| bounds.check("a level's bounds"))?;
        let free = if reuse { self.free_ids.pop() } else { None };
        if free.is_none() {
            self.check_room(1)?;
        }
        let record = Record { bounds: bounds.unwrap_or(NO_BOUNDS), link: self.rules.acquire(rule) };
        Ok(Row(match free {
            Some(index) => {
                self.records[index] = record;
                *self.generations.entry(index).or_default() += 1;
                index
            }
            None => self.records.push(record),
        }))
    }

    /// Gives a live level other bounds and another rule, which have been checked.
    pub(crate) fn restate(&mut self, level: Row, bounds: Option<Aabb>, rule: Rule) {
        self.commit();
        let rule = self.rules.acquire(rule);
        let demand = self.touch(level);
        let (old, request) = (mem::replace(&mut demand.rule, rule), demand.request);
        self.rules.release(old);
        self.records[level.index()].bounds = bounds.unwrap_or(NO_BOUNDS);
        self.request(level, request);
    }

    /// Takes back the last calls of `add`.
    pub(crate) fn truncate(&mut self, len: u32) {
        for _ in len..self.len() {
            let record = self.records.pop().expect("the table is longer than `len`");
            self.rules.release(record.link);
        }
    }

    /// Starts asking for an always-loaded level.
    pub(crate) fn pin(&mut self, level: Row) {
        self.touch(level);
        self.pinned.insert(level);
    }

    pub(crate) fn request(&mut self, level: Row, request: Option<(Target, bool)>) {
        self.touch(level).request = request;
        if request.is_some() || self.rule(level).is_always() {
            self.pinned.insert(level);
        } else {
            self.pinned.remove(&level);
        }
    }

    /// Marks a level as removed. Nothing may claim it afterwards.
    pub(crate) fn remove(&mut self, level: Row) {
        self.commit();
        while let Some(claim) = self.demand(level).and_then(|demand| demand.claims().last()) {
            self.apply(level, claim.viewer, claim.source, None);
        }
        self.touch(level).request = None;
        self.pinned.remove(&level);
        self.records[level.index()].link |= REMOVED;
    }

    /// Frees the row of a removed level, but not before a tick has reported the removal.
    pub(crate) fn forget(&mut self, level: Row) {
        let link = self.link(level);
        if link & FORGOTTEN == 0 {
            self.records[level.index()] = Record { bounds: NO_BOUNDS, link: link | FORGOTTEN };
            if link & DEMANDED == 0 {
                self.free(level, link & SLOT);
            }
        }
    }

    fn free(&mut self, level: Row, rule: u32) {
        self.rules.release(rule);
        // A row that has used up its generations is retired.
        if self.id(level).generation < u32::MAX {
            self.free_ids.push(level.index());
        }
    }

    /// The level's demand, made if need be, and queued for the next tick.
    fn touch(&mut self, level: Row) -> &mut Demand {
        let record = &mut self.records[level.index()];
        if record.link & DEMANDED == 0 {
            let rule = record.link & SLOT;
            let slot =
                self.free_demands.pop().inspect(|&slot| self.demands[slot].reuse(level, rule));
            record.link =
                DEMANDED | slot.unwrap_or_else(|| self.demands.push(Demand::new(level, rule)));
        }
        let slot = record.link & SLOT;
        let demand = &mut self.demands[slot];
        if !mem::replace(&mut demand.dirty, true) {
            self.dirty.push(slot);
        }
        demand
    }

    /// Makes, replaces or withdraws one of a viewer's claims on a level, as of the next `commit`.
    #[inline]
    pub(crate) fn claim(&mut self, level: Row, viewer: ViewerId, source: Source, ask: Option<Ask>) {
        self.claims.push((level, viewer, source, ask));
    }

    /// Puts the claims made so far into force, in order.
    pub(crate) fn commit(&mut self) {
        let mut claims = mem::take(&mut self.claims);
        for batch in claims.chunks(64) {
            // On a large map each of these reads misses the cache. Made together, they overlap.
            black_box(batch.iter().fold(0, |all, claim| all | self.link(claim.0)));
            let demands = batch.iter().filter_map(|claim| self.demand(claim.0));
            black_box(
                demands
                    .filter_map(|demand| demand.claims().first())
                    .fold(0, |all, c| all | c.viewer.slot),
            );
            batch
                .iter()
                .for_each(|&(level, viewer, source, ask)| self.apply(level, viewer, source, ask));
        }
        claims.clear();
        self.claims = claims;
    }

    fn apply(&mut self, level: Row, viewer: ViewerId, source: Source, ask: Option<Ask>) {
        let tracked = self.interest.is_some();
        let demand = self.touch(level);
        let before = tracked && demand.interests(viewer);
        demand.set_claim(viewer, source, ask);
        let entered = tracked && demand.interests(viewer);
        if entered != before {
            let change = InterestChange { viewer, level: self.id(level), entered };
            self.interest.get_or_insert_default().push(change);
        }
    }

    pub(crate) fn track_interest(&mut self, track: bool) {
        self.interest = track.then(|| self.interest.take().unwrap_or_default());
    }

    pub(crate) fn layer(&self, layer: LayerId) -> LayerState {
        self.layers.get(usize::from(layer.index())).copied().unwrap_or_default()
    }

    pub(crate) fn set_layer(&mut self, layer: LayerId, state: LayerState) {
        let index = usize::from(layer.index());
        self.layers.resize(self.layers.len().max(index + 1), LayerState::Active);
        self.layers[index] = state;
        for slot in 0..self.demands.len() {
            let level = self.demands[slot].level;
            if self.link(level) == DEMANDED | slot && self.rule(level).layers().contains(&layer) {
                self.touch(level);
            }
        }
    }

    /// The highest target that a rule's data layers allow.
    pub(crate) fn cap(&self, rule: &Rule) -> Target {
        rule.layers().iter().map(|&layer| self.layer(layer)).max().unwrap_or_default().cap()
    }

    /// Works out the targets of the levels whose demand changed, and reports those that differ.
    pub(crate) fn settle(&mut self, changes: &mut Vec<TargetChange>) {
        while let Some(slot) = self.dirty.pop() {
            let demand = &self.demands[slot];
            let (level, rule_slot) = (demand.level, demand.rule);
            let flags = self.link(level) & (REMOVED | FORGOTTEN);
            let rule = self.rules.get(rule_slot);
            let (asked, blocks) =
                if flags == 0 { demand.asked(rule) } else { (Target::UnloadedAndRemoved, false) };
            let target = asked.min(self.cap(rule));
            let blocks = blocks && target > Target::Unloaded;

            let demand = &mut self.demands[slot];
            demand.dirty = false;
            let blocked = mem::replace(&mut demand.blocks, blocks);
            if mem::replace(&mut demand.target, target) != target {
                changes.push(TargetChange { level: self.id(level), target });
            }
            match (blocked, blocks) {
                (false, true) => _ = self.blocking.insert(level),
                (true, false) => _ = self.blocking.remove(&level),
                _ => {}
            }
            if asked <= Target::Unloaded {
                self.records[level.index()].link = flags | rule_slot;
                self.free_demands.push(slot);
                if flags & FORGOTTEN != 0 {
                    self.free(level, rule_slot);
                }
            }
        }
        changes.sort_unstable_by_key(|change| change.level.index);
    }

    /// Reports entries and exits since the last tick, less those that cancel out.
    pub(crate) fn settle_interest(&mut self, changes: &mut Vec<InterestChange>) {
        let Some(pending) = &mut self.interest else { return };
        let pair = |change: &InterestChange| (change.viewer, change.level);
        pending.sort_unstable_by_key(|change| (pair(change), change.entered));
        // A pair's entries and exits alternate, so in an odd run the middle one is the majority.
        let runs = pending.chunk_by(|a, b| pair(a) == pair(b));
        changes.extend(runs.filter(|run| run.len() % 2 == 1).map(|run| run[run.len() / 2]));
        pending.clear();
    }
}
