//! Questions about levels. None changes anything.

use std::cmp::Reverse;

use super::{Streamer, viewers};
use crate::demand::{Demand, Source};
use crate::error::check_vector;
use crate::id::Row;
use crate::neighbourhood::scaled;
use crate::tracker::Tracker;
use crate::tree::Boxes;
use crate::{Aabb, Asker, Error, LevelId, Target, Urgency, Viewer, ViewerId, VolumeId, vector};

fn check_sphere(center: [f64; 3], radius: f64) -> Result<(), Error> {
    check_vector("an area's centre", center)?;
    if radius.is_nan() || radius < 0.0 {
        return Err(Error::invalid(format!("an area's radius must be zero or more, not {radius}")));
    }
    Ok(())
}

impl Streamer {
    /// The level's target as of the last tick.
    pub fn target(&self, level: LevelId) -> Target {
        self.levels.target(self.levels.row(level))
    }

    /// Whether, as of the last tick, play should wait for the level: a blocking request or volume
    /// wants it, or it has a blocking rule and is needed.
    ///
    /// Look-ahead, a cool-down and a viewer that only preloads never block.
    pub fn blocks(&self, level: LevelId) -> bool {
        self.levels.demand(self.levels.row(level)).is_some_and(|demand| demand.blocks)
    }

    /// The levels that [block](Self::blocks), in the order of their ids.
    pub fn blocking_levels(&self) -> impl Iterator<Item = LevelId> {
        self.levels.blocking()
    }

    /// The viewers that have the level in their [interest](Self::interest_changes), in order.
    pub fn viewers_of(&self, level: LevelId) -> impl Iterator<Item = ViewerId> {
        (self.levels.demand(self.levels.row(level)).map_or(&[][..], Demand::claims))
            .chunk_by(|a, b| a.viewer == b.viewer)
            .filter(|claims| claims.iter().any(|claim| claim.ask.interested))
            .map(|claims| claims[0].viewer)
    }

    /// Every way in which a viewer asked for the level in the last tick, by viewer.
    pub fn askers(&self, level: LevelId) -> impl Iterator<Item = Asker> {
        self.levels.demand(self.levels.row(level)).map_or(&[][..], Demand::claims).iter().map(
            |claim| Asker {
                viewer: claim.viewer,
                volume: match claim.source {
                    Source::Distance => None,
                    Source::Volume(slot) => {
                        Some(VolumeId { slot, generation: self.volumes.volumes.generation(slot) })
                    }
                },
                target: match claim.ask.visible {
                    true => Target::LoadedVisible,
                    false => Target::LoadedNotVisible,
                },
                ahead: !claim.ask.interested,
            },
        )
    }

    /// From a place to the level's bounds, as its rule measures. `None` if it has no bounds.
    pub fn distance(&self, level: LevelId, from: [f64; 3]) -> Option<f64> {
        let flat = self.rule(level).ignores_height();
        Some(vector::length(self.bounds(level)?.offset_within(from, flat)))
    }

    /// How soon the level is needed, by the viewer that needs it soonest.
    ///
    /// It costs, and considers, the viewers that want the level. If none does it considers them
    /// all, and with no viewer or no bounds the time is infinite.
    pub fn urgency(&self, level: LevelId) -> Urgency {
        let row = self.levels.row(level);
        let (rule, bounds) = (self.levels.rule(row), self.levels.bounds(row));
        let (mut seconds, mut resting_seconds, mut essential) =
            (f32::INFINITY, f32::INFINITY, false);
        let mut consider = |tracker: &Tracker, bounds: Aabb| {
            let offset = bounds.offset_within(tracker.viewer.position, rule.ignores_height());
            let (distance, inner) = (vector::length(offset), tracker.viewer.inner_radius());
            let time = tracker.seconds_to(offset, distance, self.config.view_bias);
            seconds = seconds.min((time as f32).min(f32::MAX));
            resting_seconds =
                resting_seconds.min((tracker.resting_seconds_to(distance) as f32).min(f32::MAX));
            essential |= inner > 0.0 && distance <= inner;
        };
        let claims = self.levels.demand(row).map_or(&[][..], Demand::claims);
        for claim in claims {
            // A level with no bounds is where its volume is.
            let place = bounds.or_else(|| match claim.source {
                Source::Volume(slot) => Some(self.volumes.volumes.bounds_of(slot)),
                Source::Distance => None,
            });
            place.into_iter().for_each(|place| consider(&self.trackers[claim.viewer.slot], place));
        }
        if let Some(bounds) = bounds.filter(|_| claims.is_empty()) {
            self.trackers
                .iter()
                .filter(|tracker| tracker.is_on())
                .for_each(|tracker| consider(tracker, bounds));
        }
        if self.levels.is_live(row) && (rule.is_always() || self.requested(level).is_some()) {
            (seconds, resting_seconds) = (0.0, 0.0);
        }
        Urgency { seconds, resting_seconds, priority: rule.priority(), essential }
    }

    /// Visits, once each, the levels that a viewer asks for where it stands, by range and by volume.
    ///
    /// Hysteresis, look-ahead and cool-downs play no part, so it is right even before the next
    /// tick. Targets are capped by the viewer's limit and by data layers, and never `Unloaded`.
    pub fn needed_by(&self, id: ViewerId, each: impl FnMut(LevelId, Target)) -> Result<(), Error> {
        self.needed(self.viewer(id).ok_or_else(|| viewers::unknown(id))?, f64::INFINITY, each);
        Ok(())
    }

    /// Like [`needed_by`](Self::needed_by) for a default viewer at `center`, but of the levels in
    /// range it visits only those within `radius`, which may be infinite. The levels of a volume
    /// that holds `center` are visited wherever they lie.
    pub fn needed_at(
        &self,
        center: [f64; 3],
        radius: f64,
        each: impl FnMut(LevelId, Target),
    ) -> Result<(), Error> {
        check_sphere(center, radius)?;
        self.needed(&Viewer::at(center), radius, each);
        Ok(())
    }

    fn needed(&self, viewer: &Viewer, radius: f64, mut each: impl FnMut(LevelId, Target)) {
        let mut report = |level, target: Target| {
            let target = target.min(viewer.limit()).min(self.levels.cap(self.rule(level)));
            if target > Target::Unloaded {
                each(level, target);
            }
        };
        let mut served = Vec::new();
        self.volumes.holding(viewer.position, |_, volume| {
            served.extend(volume.levels.iter().map(|&level| (level, volume.target())));
        });
        served.sort_unstable_by_key(|&(level, target)| (level, Reverse(target)));
        served.dedup_by_key(|&mut (level, _)| level);

        let reach = |range: Option<f64>| {
            scaled(range.unwrap_or(self.config.default_range), viewer.range_scale()).min(radius)
        };
        for stand in self.ranged.stands() {
            let distance =
                |bounds: &Aabb| vector::length(bounds.offset_within(viewer.position, stand.flat));
            let furthest = reach(stand.range);
            stand.tree.visit(&|bounds| distance(bounds) <= furthest, &mut |items| {
                for &item in items {
                    let (level, distance) =
                        (self.levels.id(Row(item)), distance(&self.levels.bounds_of(item)));
                    if distance <= furthest
                        && distance <= reach(self.levels.rule(Row(item)).range())
                    {
                        match served.binary_search_by_key(&level, |&(level, _)| level) {
                            Ok(at) => served[at].1 = Target::LoadedVisible,
                            Err(_) => report(level, Target::LoadedVisible),
                        }
                    }
                }
            });
        }
        served.into_iter().for_each(|(level, target)| report(level, target));
    }

    /// Visits every level that a default viewer could come to need within `radius` of `center`,
    /// whatever the layers and the volumes' switches: those in range of any place there, those of
    /// the volumes there, those that lie there, and the always-loaded and requested ones. It may
    /// visit a level twice, and the levels of a volume that is only close.
    ///
    /// For farfield's own crates: any release may change it.
    #[doc(hidden)]
    pub fn reachable_from(
        &self,
        center: [f64; 3],
        radius: f64,
        mut each: impl FnMut(LevelId),
    ) -> Result<(), Error> {
        check_sphere(center, radius)?;
        let reach = |range: Option<f64>| range.unwrap_or(self.config.default_range) + radius;
        for stand in self.ranged.stands() {
            let distance = |bounds: &Aabb| vector::length(bounds.offset_within(center, stand.flat));
            stand.tree.visit(&|bounds| distance(bounds) <= reach(stand.range), &mut |items| {
                for &item in items {
                    let level = self.levels.id(Row(item));
                    let range = self.levels.rule(Row(item)).range();
                    if distance(&self.levels.bounds_of(item)) <= reach(range) {
                        each(level);
                    }
                }
            });
        }
        let cube = Aabb::new(center.map(|at| at - radius), center.map(|at| at + radius));
        self.unranged.touching(&cube, &self.levels, |item| {
            let level = self.levels.id(Row(item));
            if self.distance(level, center).is_some_and(|distance| distance <= radius) {
                each(level);
            }
        });
        self.volumes.near(&cube, |volume| volume.levels.iter().copied().for_each(&mut each));
        self.levels.pinned().for_each(each);
        Ok(())
    }

    /// Visits the always-loaded and the requested levels, in order. Targets are capped by data
    /// layers, and never `Unloaded`. It is right even before the next tick.
    pub fn needed_always(&self, mut each: impl FnMut(LevelId, Target)) {
        for level in self.levels.pinned() {
            let rule = self.rule(level);
            let asked = self
                .requested(level)
                .filter(|_| !rule.is_always())
                .unwrap_or(Target::LoadedVisible);
            let target = asked.min(self.levels.cap(rule));
            if target > Target::Unloaded {
                each(level, target);
            }
        }
    }

    /// Visits, once each, the levels whose bounds touch `region`, whatever their rules and layers.
    /// Removed levels are left out. The region may be infinite; with a NaN it touches nothing.
    pub fn levels_touching(&self, region: &Aabb, mut each: impl FnMut(LevelId)) {
        for forest in [&self.ranged, &self.unranged] {
            forest.touching(region, &self.levels, |item| each(self.levels.id(Row(item))));
        }
    }
}
