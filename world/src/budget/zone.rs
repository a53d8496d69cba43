//! The regions of space in which levels are wanted, and how they lie to a box.

use std::array::from_fn;

use farfield_streaming::{Aabb, Form, LevelId, Shape};

use super::costs::Costs;
use crate::inspect::MapInfo;

/// Widens every reach by far more than the streamer's rounding could.
const SLACK: f64 = 1.0 + 1e-9;

/// All within `reach` of `core`, or else a shape.
pub(super) struct Zone<'a> {
    /// Of endless height for a level that ignores height. For a shape, its bounds.
    pub(super) core: Aabb,
    /// How far away a resting viewer may still hold the levels.
    pub(super) reach: f64,
    source: Source<'a>,
}

enum Source<'a> {
    Range {
        level: LevelId,
        range: f64,
    },
    /// The shape is kept only if the core and reach do not describe it.
    Volume {
        levels: &'a [LevelId],
        shape: Option<&'a Shape>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Overlap {
    None,
    /// Or so nearly none that it cannot be told yet.
    Some,
    Whole,
}

impl<'a> Zone<'a> {
    pub(super) fn all_of(map: &'a MapInfo, costs: &Costs) -> Vec<Self> {
        let ranged = map.levels().filter(|level| costs.allows(level.id())).filter_map(|level| {
            let (mut min, mut max) = level.bounds().map(|bounds| (bounds.min(), bounds.max()))?;
            if level.rule().ignores_height() {
                (min[1], max[1]) = (f64::MIN, f64::MAX);
            }
            let source = Source::Range { level: level.id(), range: level.range()? };
            Some(Self { core: Aabb::new(min, max), reach: level.leaving_range()? * SLACK, source })
        });
        let volumes = map.volumes().filter(|(_, volume)| volume.is_enabled()).map(|(_, volume)| {
            let (core, reach, shape) = match volume.shape().form() {
                Form::Aabb(bounds) => (bounds, 0.0, None),
                Form::Sphere { center, radius } => (Aabb::point(center), radius * SLACK, None),
                _ => (volume.shape().bounds(), 0.0, Some(volume.shape())),
            };
            Self { core, reach, source: Source::Volume { levels: volume.levels(), shape } }
        });
        ranged.chain(volumes).collect()
    }

    pub(super) fn levels(&self) -> &[LevelId] {
        match &self.source {
            Source::Range { level, .. } => std::slice::from_ref(level),
            Source::Volume { levels, .. } => levels,
        }
    }

    /// How near a viewer must come for the level to load. `None` for a volume.
    pub(super) fn range(&self) -> Option<f64> {
        if let Source::Range { range, .. } = self.source { Some(range) } else { None }
    }

    fn shape(&self) -> Option<&Shape> {
        if let Source::Volume { shape, .. } = self.source { shape } else { None }
    }

    pub(super) fn contains(&self, place: [f64; 3]) -> bool {
        self.overlap(&Aabb::point(place)) == Overlap::Whole
    }

    /// Whether a viewer that starts at a place in the zone wants its levels.
    pub(super) fn takes_in(&self, place: [f64; 3]) -> bool {
        self.range().is_none_or(|range| self.core.distance_to(place) <= range)
    }

    /// Along one axis, the squares of the least and the greatest distance from `region` to the core.
    fn gaps(&self, region: &Aabb, axis: usize) -> (f64, f64) {
        let (low, high) = (self.core.min()[axis], self.core.max()[axis]);
        let (from, to) = (region.min()[axis], region.max()[axis]);
        let (near, far) =
            ((low - to).max(from - high).max(0.0), (low - from).max(to - high).max(0.0));
        (near * near, far * far)
    }

    pub(super) fn overlap(&self, region: &Aabb) -> Overlap {
        if let Some(shape) = self.shape() {
            return match shape.may_touch(region) {
                false => Overlap::None,
                true if region.corners().into_iter().all(|at| shape.contains(at)) => Overlap::Whole,
                true => Overlap::Some,
            };
        }
        let (x, y, z) = (self.gaps(region, 0), self.gaps(region, 1), self.gaps(region, 2));
        let most = self.reach * self.reach;
        if x.0 + y.0 + z.0 > most {
            Overlap::None
        } else if x.1 + y.1 + z.1 <= most {
            Overlap::Whole
        } else {
            Overlap::Some
        }
    }

    /// How much of the doubt about `region` each axis is to blame for. They add up to 1.
    pub(super) fn blame(&self, region: &Aabb) -> [f64; 3] {
        let doubts: [f64; 3] = match self.shape() {
            Some(_) => region.size(),
            None => from_fn(|axis| self.gaps(region, axis)).map(|(near, far)| far - near),
        };
        let total = doubts[0] + doubts[1] + doubts[2];
        if total.is_normal() { doubts.map(|doubt| doubt / total) } else { [0.0; 3] }
    }

    /// 0 in the middle of the zone, 1 at its edge, and infinite outside.
    fn shallowness(&self, place: [f64; 3]) -> f64 {
        if !self.contains(place) {
            f64::INFINITY
        } else if self.reach > 0.0 {
            self.core.distance_to(place) / self.reach
        } else {
            let (center, size) = (self.core.center(), self.core.size());
            (0..3).map(|i| 2.0 * (place[i] - center[i]).abs() / size[i]).fold(0.0, f64::max)
        }
    }
}

/// A part of `region` that has, for each of its places, one that is in all the same zones.
///
/// Along an axis, moving toward the stretch between the lowest end and the highest start of their
/// cores takes a viewer further from none. So a flat map's search is over a plane.
pub(super) fn narrow<'a>(region: Aabb, zones: impl Iterator<Item = &'a Zone<'a>>) -> Aabb {
    let (mut low, mut high) = ([f64::MAX; 3], [f64::MIN; 3]);
    for zone in zones {
        let (min, max) = (zone.core.min(), zone.core.max());
        // Within a tilted shape's bounds, any move may leave it.
        let (end, start) = if zone.shape().is_some() { (min, max) } else { (max, min) };
        for axis in 0..3 {
            (low[axis], high[axis]) = (low[axis].min(end[axis]), high[axis].max(start[axis]));
        }
    }
    let corner = |ends: [f64; 3]| {
        from_fn(|i| {
            let end = if low[i] < high[i] { ends[i] } else { low[i] * 0.5 + high[i] * 0.5 };
            end.clamp(region.min()[i], region.max()[i])
        })
    };
    Aabb::new(corner(low), corner(high))
}

/// A place well inside all these zones, which hold `start`, and in round numbers if it can be. A
/// flight that starts there then loads as many of their levels as it can.
pub(super) fn deepest(zones: &[&Zone], start: [f64; 3]) -> [f64; 3] {
    let score = |place| zones.iter().map(|zone| zone.shallowness(place)).fold(0.0, f64::max);
    let widths = zones.iter().map(|zone| zone.reach + zone.core.size()[0] + zone.core.size()[2]);
    let mut step = widths.fold(1e12, f64::min) / 2.0;
    let (mut best, mut place) = (score(start), start);
    for _ in 0..64 {
        let from = place;
        for way in 0..27 {
            let signs = [way % 3, way / 3 % 3, way / 9].map(|digit| f64::from(digit - 1));
            let other = from_fn(|i| from[i] + signs[i] * step);
            if zones.iter().all(|zone| zone.shallowness(other) < best) && best > 0.0 {
                (best, place) = (score(other), other);
            }
        }
        step *= if place == from { 0.5 } else { 1.0 };
    }
    let rounded = [1.0, 10.0, 100.0, 1e3].map(|by| place.map(|at| (at * by).round() / by + 0.0));
    rounded.into_iter().find(|&other| score(other) <= best + 0.01).unwrap_or(place)
}
