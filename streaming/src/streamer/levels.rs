//! Adding, removing and requesting levels; data layers and the default range.

use std::collections::BTreeMap;

use super::Streamer;
use crate::error::check_amount;
use crate::forest::Class;
use crate::id::Row;
use crate::neighbourhood::scaled;
use crate::{Aabb, Error, LayerId, LayerState, LevelId, Request, Rule, Target};

impl Streamer {
    /// Adds levels, with indices that continue from [`level_count`](Self::level_count). This is faster
    /// than adding them one by one, and packs the index tighter. If one is refused, none is added.
    pub fn add_levels(
        &mut self,
        levels: impl ExactSizeIterator<Item = (Option<Aabb>, Rule)>,
    ) -> Result<(), Error> {
        self.levels.check_room(levels.len())?;
        let first = self.levels.len();
        for (row, (bounds, rule)) in levels.enumerate() {
            if let Err(error) = self.levels.add(bounds, rule, false) {
                self.levels.truncate(first);
                return Err(Error::new(
                    error.kind(),
                    format!("level {}: {error}", first as usize + row),
                ));
            }
        }
        let mut batches: BTreeMap<(bool, usize), Vec<u32>> = BTreeMap::new();
        for index in first..self.levels.len() {
            if let Some(place) = self.enrol(Row(index)) {
                batches.entry(place).or_default().push(index);
            }
        }
        for ((ranged, stand), batch) in batches {
            if !ranged {
                self.unranged.tree_mut(stand).extend(batch, &self.levels);
                continue;
            }
            self.ranged.tree_mut(stand).extend(batch, &self.levels);
            for tracker in self.trackers.iter_mut() {
                if let Some(neighbourhood) = tracker.neighbourhoods.get_mut(stand) {
                    let stand = &self.ranged.stands()[stand];
                    neighbourhood.offer_from(first, stand, &self.levels, self.config.default_range);
                    neighbourhood.widen(stand.range);
                }
                tracker.enqueue(&mut self.queue);
            }
        }
        Ok(())
    }

    /// Adds a level, with the index of a [forgotten](Self::forget_level) one if it can. It costs one
    /// path of the tree and one test for each viewer.
    ///
    /// The bounds must be [valid](Aabb::is_valid), and a range finite and not negative. A level
    /// with no bounds is never in range.
    pub fn add_level(&mut self, bounds: Option<Aabb>, rule: Rule) -> Result<LevelId, Error> {
        let level = self.levels.add(bounds, rule, true)?;
        self.index(level);
        Ok(self.levels.id(level))
    }

    /// Gives a level other bounds and another rule, under the same terms and at the same cost as
    /// adding it. Its request and its volumes stay. It does nothing for a removed level.
    pub fn set_level(
        &mut self,
        level: LevelId,
        bounds: Option<Aabb>,
        rule: Rule,
    ) -> Result<(), Error> {
        rule.check()?;
        bounds.map_or(Ok(()), |bounds| bounds.check("a level's bounds"))?;
        let level = self.levels.row(level);
        if self.levels.is_live(level) {
            self.unindex(level);
            self.levels.restate(level, bounds, rule);
            self.index(level);
        }
        Ok(())
    }

    fn index(&mut self, level: Row) {
        match self.enrol(level) {
            None => {}
            Some((false, stand)) => {
                self.unranged.tree_mut(stand).insert(level.index(), &self.levels)
            }
            Some((true, stand)) => {
                self.ranged.tree_mut(stand).insert(level.index(), &self.levels);
                let range = self.levels.rule(level).range();
                for tracker in self.trackers.iter_mut() {
                    let affected =
                        tracker.neighbourhoods.get_mut(stand).is_none_or(|neighbourhood| {
                            neighbourhood.widen(range)
                                | neighbourhood.offer(
                                    level,
                                    &self.levels,
                                    self.config.default_range,
                                )
                        });
                    if affected {
                        tracker.enqueue(&mut self.queue);
                    }
                }
            }
        }
    }

    /// Puts a new level's rule into force. If it has bounds, says whether it belongs among the
    /// ranged levels, and in which stand.
    fn enrol(&mut self, level: Row) -> Option<(bool, usize)> {
        self.stale = true;
        if self.levels.rule(level).is_always() {
            self.levels.pin(level);
        }
        let (bounds, rule) = (self.levels.bounds(level)?, self.levels.rule(level));
        let forest = if rule.is_ranged() { &mut self.ranged } else { &mut self.unranged };
        Some((rule.is_ranged(), forest.prepare(Class::of_level(&bounds, rule), rule.range())))
    }

    /// Removes a level for good: the next tick makes its target `UnloadedAndRemoved`. Its id, bounds
    /// and rule stay until it is [forgotten](Self::forget_level).
    pub fn remove_level(&mut self, level: LevelId) {
        let row = self.levels.row(level);
        if !self.levels.is_live(row) {
            return;
        }
        self.unindex(row);
        self.volumes.withdraw(level);
        self.levels.remove(row);
    }

    fn unindex(&mut self, level: Row) {
        self.stale = true;
        if let Some(bounds) = self.levels.bounds(level) {
            let rule = self.levels.rule(level);
            let class = Class::of_level(&bounds, rule);
            if rule.is_ranged() {
                let stand = self.ranged.remove(class, level.index(), &self.levels);
                for tracker in self.trackers.iter_mut() {
                    if let Some(neighbourhood) = tracker.neighbourhoods.get_mut(stand) {
                        neighbourhood.withdraw(level, tracker.id, &mut self.levels);
                    }
                }
            } else {
                self.unranged.remove(class, level.index(), &self.levels);
            }
        }
    }

    /// Removes a level if that is still to do, and lets [`add_level`](Self::add_level) reuse its
    /// index once a tick has reported the removal.
    pub fn forget_level(&mut self, level: LevelId) {
        self.remove_level(level);
        self.levels.forget(self.levels.row(level));
    }

    /// One more than the highest index given out. Removed levels count.
    pub fn level_count(&self) -> u32 {
        self.levels.len()
    }

    /// The level that has this index, or had it last.
    pub fn level_at(&self, index: u32) -> Option<LevelId> {
        (index < self.level_count()).then(|| self.levels.id(Row(index)))
    }

    /// The level [at](Self::level_at) each index, in order. Removed ones are among them.
    pub fn level_ids(&self) -> impl ExactSizeIterator<Item = LevelId> {
        (0..self.level_count()).map(|index| self.levels.id(Row(index)))
    }

    /// The level's bounds.
    pub fn bounds(&self, level: LevelId) -> Option<Aabb> {
        self.levels.bounds(self.levels.row(level))
    }

    /// The level's rule.
    pub fn rule(&self, level: LevelId) -> &Rule {
        self.levels.rule(self.levels.row(level))
    }

    /// The level's own range or else the default, before any viewer's scale. `None` unless it has a
    /// distance rule.
    pub fn range(&self, level: LevelId) -> Option<f64> {
        let rule = self.rule(level);
        rule.is_ranged().then(|| rule.range().unwrap_or(self.config.default_range))
    }

    /// The [range](Self::range) with the hysteresis: how far a viewer can go before the level leaves.
    pub fn leaving_range(&self, level: LevelId) -> Option<f64> {
        self.range(level).map(|range| scaled(range, 1.0 + self.config.hysteresis))
    }

    /// Asks for a level on behalf of game code, in place of any earlier request for it.
    ///
    /// `Unloaded` withdraws the request, and leaves the level to its rule and volumes.
    /// `UnloadedAndRemoved` is the same as [`remove_level`](Self::remove_level).
    pub fn request(&mut self, level: LevelId, request: impl Into<Request>) {
        let Request { target, blocking } = request.into();
        let request = (target > Target::Unloaded).then_some((target, blocking));
        let row = self.levels.row(level);
        if target == Target::UnloadedAndRemoved {
            self.remove_level(level);
        } else if self.levels.is_live(row)
            && request != self.levels.demand(row).and_then(|d| d.request)
        {
            self.levels.request(row, request);
            self.stale = true;
        }
    }

    /// The target that game code has asked for, if any.
    pub fn requested(&self, level: LevelId) -> Option<Target> {
        Some(self.levels.demand(self.levels.row(level))?.request?.0)
    }

    /// Switches a data layer. It costs the levels that are wanted, not those of the layer.
    pub fn set_layer(&mut self, layer: LayerId, state: LayerState) {
        if self.levels.layer(layer) != state {
            self.levels.set_layer(layer, state);
            self.stale = true;
        }
    }

    /// A data layer's state: `Active` until it is set.
    pub fn layer(&self, layer: LayerId) -> LayerState {
        self.levels.layer(layer)
    }

    /// Changes the range of [`Rule::distance`], which must be finite and not negative.
    pub fn set_default_range(&mut self, metres: f64) -> Result<(), Error> {
        check_amount("the default range", metres)?;
        if metres != self.config.default_range {
            self.config.default_range = metres;
            self.stale = true;
            for tracker in self.trackers.iter_mut() {
                tracker.reset = true;
                tracker.enqueue(&mut self.queue);
            }
        }
        Ok(())
    }

    /// The range of [`Rule::distance`].
    pub fn default_range(&self) -> f64 {
        self.config.default_range
    }
}
