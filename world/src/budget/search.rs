//! Finds the place that needs the most, by branch and bound.
//!
//! No place in a box needs more than all the zones that touch the box do together. The box with the
//! highest such bound is halved again and again, until a place is found that needs as much. Whenever
//! the search stops, the highest bound that is left holds for all of space.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::rc::Rc;

use farfield_streaming::Aabb;

use super::holding::Holding;
use super::zone::{Overlap, Zone, narrow};

/// Zones that come this close count as meeting.
const SMALLEST_METRES: f64 = 1e-4;
/// Bounds the search's memory to some 150 MB.
const MOST_BOXES: usize = 2_000_000;
/// What testing one zone costs, in a holding's steps of under a nanosecond.
const TEST_WORK: u64 = 8;
/// A search that has done a tenth of this will take a bound 10% above what it found, and so on.
/// Halving that gap takes four times the boxes, all over a map that costs the same everywhere.
const WORK_PER_TOLERANCE: f64 = 30e9;
const GRID_WORK: u64 = 600_000_000;

#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// Halvings of a box before the highest is chosen again. Staying near is cheaper.
    stride: u32,
    /// After this much work, a bound within the tolerance of what was found will do.
    exact_work: u64,
    tolerance: f64,
    most_work: u64,
}

impl Effort {
    pub(super) const PEAK: Self =
        Self { stride: 4, exact_work: 20_000_000, tolerance: 0.01, most_work: 12_000_000_000 };
}

#[derive(Clone, Copy)]
pub(super) struct Found {
    pub(super) bound: u64,
    /// What the best place so far needs.
    bytes: u64,
    pub(super) at: [f64; 3],
}

/// A box that may hold a worse place than any found.
struct Open {
    /// Its bound, then its number, so that among equals the search goes deep and not wide.
    rank: (u64, u64),
    region: Aabb,
    /// Those that touch a box around it.
    zones: Rc<[u32]>,
}

pub(super) struct Search<'a> {
    zones: &'a [Zone<'a>],
    holding: Holding<'a>,
    /// The zones that the holding has, between one box and the next.
    held: Rc<[u32]>,
    open: BinaryHeap<Open>,
    opened: u64,
    found: Found,
}

const NOTHING: Found = Found { bound: 0, bytes: 0, at: [0.0; 3] };

fn is_tiny(region: &Aabb) -> bool {
    (0..3).all(|axis| !can_halve(region, axis))
}

fn can_halve(region: &Aabb, axis: usize) -> bool {
    let (low, middle, high) = (region.min()[axis], region.center()[axis], region.max()[axis]);
    high - low > SMALLEST_METRES && low < middle && middle < high
}

impl<'a> Search<'a> {
    pub(super) fn new(zones: &'a [Zone<'a>], holding: Holding<'a>) -> Self {
        Self {
            zones,
            holding,
            held: Rc::new([]),
            open: BinaryHeap::new(),
            opened: 0,
            found: NOTHING,
        }
    }

    /// `zones` has at least those that touch `region`.
    pub(super) fn most_in(&mut self, region: Aabb, zones: Rc<[u32]>, effort: Effort) -> Found {
        let region = narrow(region, self.each(&zones));
        self.found = Found { at: region.center(), ..NOTHING };
        self.open.clear();
        self.open.push(Open { rank: (u64::MAX, 0), region, zones });
        let began = self.holding.work;
        while let Some(Open { rank: (bound, number), region, zones }) = self.open.pop() {
            let (work, bytes) = (self.holding.work - began, self.found.bytes);
            let tolerance = effort.tolerance.max(work as f64 / WORK_PER_TOLERANCE);
            let will_do =
                work > effort.exact_work && bound as f64 <= bytes as f64 * (1.0 + tolerance);
            let spent = work > effort.most_work || self.open.len() > MOST_BOXES;
            if bound <= bytes || will_do || spent {
                return Found { bound: bound.max(bytes), ..self.found };
            }
            self.hold(&zones, &region);
            let held = self.held.clone();
            self.divide(Aabb::point(region.center()), &held, 0);
            if is_tiny(&region) && number > 0 {
                return Found { bound, ..self.found };
            }
            self.divide(region, &held, effort.stride);
        }
        Found { bound: self.found.bytes, ..self.found }
    }

    fn each<'b>(&self, zones: &'b [u32]) -> impl Iterator<Item = &'a Zone<'a>> + use<'a, 'b> {
        let all = self.zones;
        zones.iter().map(move |&zone| &all[zone as usize])
    }

    fn touching(&mut self, zones: &[u32], region: &Aabb) -> Rc<[u32]> {
        self.holding.work += zones.len() as u64 * TEST_WORK;
        let touches = |zone: &u32| self.zones[*zone as usize].overlap(region) != Overlap::None;
        zones.iter().copied().filter(touches).collect()
    }

    fn hold(&mut self, zones: &[u32], region: &Aabb) {
        let new = self.touching(zones, region);
        // Entering first leaves what both have untouched.
        self.each(&new).for_each(|zone| self.holding.enter(zone));
        let old = std::mem::replace(&mut self.held, new);
        self.each(&old).for_each(|zone| self.holding.leave(zone));
    }

    /// The holding has every zone that touches `region`. Any that may not cover it is `doubtful`.
    fn divide(&mut self, region: Aabb, doubtful: &[u32], halvings: u32) {
        let (mut outside, mut crossing) = (Vec::new(), Vec::with_capacity(doubtful.len()));
        for (&index, zone) in doubtful.iter().zip(self.each(doubtful)) {
            match zone.overlap(&region) {
                Overlap::None => outside.push(zone),
                Overlap::Some => crossing.push(index),
                Overlap::Whole => {}
            }
        }
        self.holding.work += (doubtful.len() as u64 + 8) * 2 * TEST_WORK;
        outside.iter().for_each(|zone| self.holding.leave(zone));
        let bytes = self.holding.bytes();
        if bytes > self.found.bytes && crossing.is_empty() {
            self.found = Found { bytes, at: region.center(), ..self.found };
        } else if bytes > self.found.bytes {
            let region = narrow(region, self.each(&crossing));
            match self.halves(&region, &crossing).filter(|_| halvings > 0) {
                Some(halves) => {
                    halves.into_iter().for_each(|half| self.divide(half, &crossing, halvings - 1));
                }
                None => self.put_off(region, &crossing, bytes),
            }
        }
        outside.iter().for_each(|zone| self.holding.enter(zone));
    }

    fn put_off(&mut self, region: Aabb, crossing: &[u32], bound: u64) {
        // Narrowing may have left a point, or a box that some zones no longer touch.
        let is_settled = |zone: &Zone| zone.overlap(&region) != Overlap::Some;
        if is_tiny(&region) && self.each(crossing).any(is_settled) {
            return self.divide(region, crossing, 0);
        }
        self.opened += 1;
        self.open.push(Open { rank: (bound, self.opened), region, zones: self.held.clone() });
    }

    /// Cuts across the axis that most of the doubt comes from.
    fn halves(&self, region: &Aabb, crossing: &[u32]) -> Option<[Aabb; 2]> {
        let mut blame = [0.0; 3];
        for shares in self.each(crossing).take(8).map(|zone| zone.blame(region)) {
            (0..3).for_each(|axis| blame[axis] += shares[axis]);
        }
        let axes = (0..3).filter(|&axis| can_halve(region, axis));
        let axis = axes.max_by(|&a, &b| {
            blame[a].total_cmp(&blame[b]).then(region.size()[a].total_cmp(&region.size()[b]))
        })?;
        let (mut top, mut bottom) = (region.max(), region.min());
        (top[axis], bottom[axis]) = (region.center()[axis], region.center()[axis]);
        Some([Aabb::new(region.min(), top), Aabb::new(bottom, region.max())])
    }

    /// The most that is found in each cell of a grid on the ground plane, row by row.
    pub(super) fn grid(&mut self, area: Aabb, counts: [usize; 2]) -> Vec<u64> {
        let mut cells = vec![0; counts[0] * counts[1]];
        if cells.is_empty() || !area.is_valid() {
            return cells;
        }
        let most_work = GRID_WORK / cells.len() as u64;
        let effort = Effort { stride: 2, exact_work: 0, tolerance: 0.03, most_work };
        let edge = |side: usize, at: usize| {
            let part = at as f64 / counts[side] as f64;
            area.min()[side * 2] * (1.0 - part) + area.max()[side * 2] * part
        };
        let all: Rc<[u32]> = (0..self.zones.len() as u32).collect();
        let mut blocks: Vec<([Range<usize>; 2], _)> = vec![(counts.map(|count| 0..count), all)];
        while let Some(([xs, zs], around)) = blocks.pop() {
            let low = Aabb::point([edge(0, xs.start), f64::MIN, edge(1, zs.start)]);
            let region = low.union(Aabb::point([edge(0, xs.end), f64::MAX, edge(1, zs.end)]));
            let zones = self.touching(&around, &region);
            let halves = |of: &Range<usize>| {
                [of.start..of.start.midpoint(of.end), of.start.midpoint(of.end)..of.end]
            };
            if xs.len() > zs.len() {
                blocks.extend(halves(&xs).map(|xs| ([xs, zs.clone()], zones.clone())));
            } else if zs.len() > 1 {
                blocks.extend(halves(&zs).map(|zs| ([xs.clone(), zs], zones.clone())));
            } else {
                cells[zs.start * counts[0] + xs.start] = self.most_in(region, zones, effort).bytes;
            }
        }
        cells
    }
}

impl Ord for Open {
    fn cmp(&self, other: &Self) -> Ordering {
        self.rank.cmp(&other.rank)
    }
}

impl PartialOrd for Open {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Open {
    fn eq(&self, other: &Self) -> bool {
        self.rank == other.rank
    }
}

impl Eq for Open {}
