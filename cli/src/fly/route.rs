//! Where a flight goes.

use farfield_streaming::{Aabb, Form, Shape};
use farfield_world::inspect::MapInfo;

/// A tour stays short by skipping stops beyond this many.
const MOST_STOPS: usize = 160;
/// Bounds the time that choosing the stops takes.
const MOST_LEVELS_CONSIDERED: usize = 8192;

pub type Place = [f64; 3];

/// Each leg ends with a wait, and the first is a jump.
#[derive(Debug, PartialEq)]
pub struct Route(Vec<Leg>);

#[derive(Debug, PartialEq)]
pub enum Leg {
    Jump(Place),
    Fly(Path),
}

/// Straight lines through some places, at a steady speed.
#[derive(Debug, PartialEq)]
pub struct Path {
    /// Each place, with the second at which it is reached.
    marks: Vec<(f64, Place)>,
}

impl Route {
    /// Through `places`, of which there is at least one. With no speed it jumps to each.
    pub fn through(places: &[Place], speed: Option<f64>) -> Self {
        Self(match speed {
            Some(speed) if places.len() > 1 => {
                vec![Leg::Jump(places[0]), Leg::Fly(Path::new(places, speed))]
            }
            _ => places.iter().copied().map(Leg::Jump).collect(),
        })
    }

    /// Stops at places that between them have every level in range and enter every volume. It sets
    /// off across the map, and jumps once it has moved for `seconds`. A very large map is sampled.
    pub fn tour(map: &MapInfo, speed: Option<f64>, mut seconds: f64) -> Self {
        // A stand-in is loaded wherever the levels under it are, and its centre may be empty.
        let fine = map.levels().filter(|level| {
            level.stands_for().iter().all(|&id| map.level(id).is_some_and(|l| l.range().is_none()))
        });
        let ranged: Vec<_> = fine.filter_map(|level| level.bounds().zip(level.range())).collect();
        let ranged = sample(ranged, MOST_LEVELS_CONSIDERED);
        let mut stops = cover(&ranged);
        let volumes = map.volumes().map(|(_, volume)| volume).filter(|volume| volume.is_enabled());
        stops.extend(volumes.map(|volume| inside(volume.shape())));
        let mut stops = sample(stops, MOST_STOPS);

        let start = stops.first().copied().or(map.bounds().map(|all| all.center()));
        let mut here = start.unwrap_or_default();
        let mut legs = vec![Leg::Jump(here)];
        stops.retain(|&stop| stop != here);
        let centers = ranged.iter().map(|(bounds, _)| bounds.center());
        let furthest = centers.max_by(|&a, &b| distance(here, a).total_cmp(&distance(here, b)));
        if let Some((toward, speed)) = furthest.filter(|&place| place != here).zip(speed) {
            let end = between(here, toward, (seconds * speed / distance(here, toward)).min(1.0));
            legs.push(Leg::Fly(Path::new(&[here, end], speed)));
            (here, seconds) = (end, seconds - legs[1].seconds());
        }
        while let Some(nearest) = (0..stops.len())
            .min_by(|&a, &b| distance(here, stops[a]).total_cmp(&distance(here, stops[b])))
        {
            let stop = stops.remove(nearest);
            let path = speed.map(|speed| Path::new(&[here, stop], speed));
            let leg =
                path.filter(|path| path.seconds() < seconds).map_or(Leg::Jump(stop), Leg::Fly);
            (here, seconds) = (stop, seconds - leg.seconds());
            legs.push(leg);
        }
        Self(legs)
    }

    pub fn legs(&self) -> &[Leg] {
        &self.0
    }

    /// The time spent moving.
    pub fn seconds(&self) -> f64 {
        self.0.iter().map(Leg::seconds).sum()
    }
}

impl Leg {
    /// The time spent moving.
    pub fn seconds(&self) -> f64 {
        if let Self::Fly(path) = self { path.seconds() } else { 0.0 }
    }

    pub fn end(&self) -> Place {
        match self {
            Self::Jump(place) => *place,
            Self::Fly(path) => path.at(f64::INFINITY),
        }
    }
}

impl Path {
    fn new(places: &[Place], speed: f64) -> Self {
        let marks = places.iter().scan((0.0, places[0]), |last, &place| {
            *last = (last.0 + distance(last.1, place) / speed, place);
            Some(*last)
        });
        Self { marks: marks.collect() }
    }

    pub fn seconds(&self) -> f64 {
        self.marks[self.marks.len() - 1].0
    }

    /// Where the viewer is this long after the start.
    pub fn at(&self, seconds: f64) -> Place {
        let next = self.marks.partition_point(|mark| mark.0 <= seconds).max(1);
        let (left, from) = self.marks[next - 1];
        self.marks
            .get(next)
            .map_or(from, |&(reached, to)| between(from, to, (seconds - left) / (reached - left)))
    }
}

/// Places that between them are within range of every level.
fn cover(levels: &[(Aabb, f64)]) -> Vec<Place> {
    let mut stops: Vec<Place> = Vec::new();
    for (bounds, range) in levels {
        // Neighbours are listed together, so the latest stops are the likeliest.
        if !stops.iter().rev().any(|&stop| bounds.distance_to(stop) <= *range) {
            stops.push(bounds.center());
        }
    }
    stops
}

fn inside(shape: &Shape) -> Place {
    match shape.form() {
        Form::Convex(points) => {
            [0, 1, 2].map(|axis| points.iter().map(|point| point[axis] / points.len() as f64).sum())
        }
        _ => shape.bounds().center(),
    }
}

/// At most `most` of the items, evenly spread.
fn sample<T: Copy>(items: Vec<T>, most: usize) -> Vec<T> {
    if items.len() <= most {
        return items;
    }
    (0..most as u64).map(|at| items[(at * items.len() as u64 / most as u64) as usize]).collect()
}

fn distance(a: Place, b: Place) -> f64 {
    Aabb::point(a).distance_to(b)
}

fn between(from: Place, to: Place, fraction: f64) -> Place {
    [0, 1, 2].map(|axis| from[axis] * (1.0 - fraction) + to[axis] * fraction)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_turns_its_corners_at_a_steady_speed_and_stops_at_its_end() {
        let corner = [100.0, 0.0, 0.0];
        let path = Path::new(&[[0.0; 3], corner, corner, [100.0, 0.0, -50.0]], 50.0);
        assert_eq!(path.seconds(), 3.0);
        let places = [0.0, 1.0, 2.0, 2.5, 9.0].map(|seconds| path.at(seconds));
        let ground = [[0.0, 0.0], [50.0, 0.0], [100.0, 0.0], [100.0, -25.0], [100.0, -50.0]];
        assert_eq!(places, ground.map(|[x, z]| [x, 0.0, z]));
    }

    #[test]
    fn a_path_that_goes_nowhere_takes_no_time() {
        let path = Path::new(&[[1.0; 3], [1.0; 3]], 10.0);
        assert_eq!((path.seconds(), path.at(0.0)), (0.0, [1.0; 3]));
    }
}
