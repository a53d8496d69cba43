//! How many bytes a metre of travel brings into range.
//!
//! A level can be read from when it comes into range until the viewer is within half of that, so its
//! new bytes are spread over half its range. A disk that keeps up with the sum of those slopes, and
//! reads the most urgent first, is never late.

use std::f64::consts::FRAC_1_SQRT_2;

use farfield_streaming::Aabb;

use super::Intake;
use super::holding::Holding;
use super::zone::Zone;

/// Lines are thinned out until they cross no more zones than this in one direction.
const MOST_CROSSINGS: usize = 400_000;
/// So that a range of zero does not ask for an infinite disk.
const LEAST_WARNING_METRES: f64 = 1.0;
/// Keeps a line along a map with no width from being rounded off it.
const EDGE_METRES: f64 = 0.01;

/// On the ground plane, as X and Z.
type Flat = [f64; 2];

#[derive(Clone, Copy)]
struct Line {
    heading: Flat,
    /// How far it passes to the side of the origin.
    offset: f64,
}

/// Counts only what comes into range of a place within `area`, as seen from above.
pub(super) fn steepest(zones: &[Zone], area: Aabb, mut holding: Holding) -> Intake {
    let ranged: Vec<_> = zones.iter().filter_map(|zone| Some((zone, zone.range()?))).collect();
    let mut ranges: Vec<_> = ranged.iter().map(|&(_, range)| range).collect();
    ranges.sort_unstable_by(f64::total_cmp);
    let spacing = ranges.get(ranges.len() / 4).map_or(0.0, |range| range / 2.0);
    let mut steepest = Intake::default();
    let slant = FRAC_1_SQRT_2;
    for heading in [[1.0, 0.0], [0.0, 1.0], [slant, slant], [slant, -slant]] {
        for (line, crossed) in lines(&ranged, heading, spacing) {
            for line in [line, Line { heading: heading.map(|c| 0.0 - c), offset: -line.offset }] {
                let intake = line.follow(&crossed, &area, &mut holding);
                if intake.bytes_per_metre > steepest.bytes_per_metre {
                    steepest = intake;
                }
            }
        }
    }
    steepest
}

type Ranged<'a> = (&'a Zone<'a>, f64);

/// Parallel lines through the zones' centres, about `spacing` apart, with the zones that each crosses.
fn lines<'a>(zones: &[Ranged<'a>], heading: Flat, spacing: f64) -> Vec<(Line, Vec<Ranged<'a>>)> {
    let side = |zone: &Zone| {
        let center = zone.core.center();
        Line { heading, offset: 0.0 }.locate([center[0], center[2]])[1]
    };
    let mut offsets: Vec<_> = zones.iter().map(|(zone, _)| side(zone)).collect();
    offsets.sort_unstable_by(f64::total_cmp);
    offsets.dedup_by(|next, kept| *next - *kept <= spacing);
    let crossers = |offsets: &[f64], &(zone, range): &Ranged| {
        let size = zone.core.size();
        let width = range + (size[0] * heading[1]).abs() / 2.0 + (size[2] * heading[0]).abs() / 2.0;
        offsets.partition_point(|&offset| offset < side(zone) - width)
            ..offsets.partition_point(|&offset| offset <= side(zone) + width)
    };
    let crossings: usize = zones.iter().map(|zone| crossers(&offsets, zone).len()).sum();
    let offsets: Vec<_> = offsets.into_iter().step_by(1 + crossings / MOST_CROSSINGS).collect();
    let mut lines: Vec<_> =
        offsets.iter().map(|&offset| (Line { heading, offset }, Vec::new())).collect();
    for zone in zones {
        crossers(&offsets, zone).for_each(|line| lines[line].1.push(*zone));
    }
    lines
}

impl Line {
    /// How far along the line a point is, and how far to its side.
    fn locate(&self, [x, z]: Flat) -> Flat {
        let [along_x, along_z] = self.heading;
        [x * along_x + z * along_z, z * along_x - x * along_z - self.offset]
    }

    fn point(&self, along: f64) -> Flat {
        let [x, z] = self.heading;
        [along * x - self.offset * z, along * z + self.offset * x]
    }

    /// Where the line first and last is within `radius` of a zone's core, seen from above. That is
    /// at a rounded corner, or on a side moved out by the radius.
    fn span(&self, zone: &Zone, radius: f64) -> Option<(f64, f64)> {
        let ([left, _, top], [right, _, bottom]) = (zone.core.min(), zone.core.max());
        let (mut first, mut last) = (f64::INFINITY, f64::NEG_INFINITY);
        let mut meet = |along: f64| (first, last) = (first.min(along), last.max(along));
        for corner in [[left, top], [right, top], [left, bottom], [right, bottom]] {
            let [along, aside] = self.locate(corner);
            // It is NaN where the line misses, and `min` and `max` pass over that.
            let half = (radius * radius - aside * aside).sqrt();
            meet(along - half);
            meet(along + half);
        }
        let sides = [
            [[left - radius, top], [left - radius, bottom]],
            [[right + radius, top], [right + radius, bottom]],
            [[left, top - radius], [right, top - radius]],
            [[left, bottom + radius], [right, bottom + radius]],
        ];
        for [from, to] in sides.map(|ends| ends.map(|end| self.locate(end))) {
            if from[1] * to[1] < 0.0 {
                meet(from[0] + (to[0] - from[0]) * from[1] / (from[1] - to[1]));
            }
        }
        (first.is_finite() && last.is_finite()).then_some((first, last))
    }

    /// The steepest intake from one end to the other. It leaves the holding as it was.
    fn follow(&self, zones: &[Ranged], area: &Aabb, holding: &mut Holding) -> Intake {
        let mut crossings = Vec::with_capacity(zones.len() * 2);
        for &(zone, range) in zones {
            if let Some((near, far)) = self.span(zone, range).zip(self.span(zone, zone.reach)) {
                crossings.extend([(near.0, zone, Some(range)), (far.1.max(near.0), zone, None)]);
            }
        }
        // Stable, so that a zone that is only grazed is entered before it is left.
        crossings.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut bends = Vec::with_capacity(crossings.len());
        for (along, zone, range) in crossings {
            let Some(range) = range else {
                holding.leave(zone);
                continue;
            };
            let (before, warning) = (holding.bytes(), (range / 2.0).max(LEAST_WARNING_METRES));
            holding.enter(zone);
            let slope = (holding.bytes() - before) as f64 / warning;
            let [x, z] = self.point(along);
            if area.distance_to([x, area.center()[1], z]) <= EDGE_METRES {
                bends.extend([(along, slope, zone), (along + warning, -slope, zone)]);
            }
        }
        bends.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut steepest, mut bytes_per_metre) = (Intake::default(), 0.0);
        for (along, slope, zone) in bends {
            bytes_per_metre += slope;
            if bytes_per_metre > steepest.bytes_per_metre {
                let [x, z] = self.point(along);
                let heading = [self.heading[0], 0.0, self.heading[1]];
                steepest = Intake { bytes_per_metre, at: [x, zone.core.center()[1], z], heading };
            }
        }
        steepest
    }
}
