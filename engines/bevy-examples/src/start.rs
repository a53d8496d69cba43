//! Where to begin in a map that the program knows nothing of.

use bevy::math::DVec3;
use farfield::{Aabb, WorldState};

/// The bounds of the levels in full detail. It looks at them all, so call it once.
fn levels(world: &WorldState) -> impl Iterator<Item = Aabb> {
    let rules = world.streamer();
    let ids = rules.level_ids();
    ids.filter(|&id| world.level_detail(id) == 0).filter_map(|id| rules.bounds(id))
}

/// The box around the map, less any level as vast as a sea or a sky, unless there is no other.
fn bounds(world: &WorldState) -> Aabb {
    let range = world.streamer().default_range();
    let modest = levels(world).filter(|level| DVec3::from(level.size()).max_element() < range);
    let union = |all: Aabb, level| all.union(level);
    modest.reduce(union).or_else(|| levels(world).reduce(union)).unwrap_or(Aabb::point([0.0; 3]))
}

/// The middle of the map or, if nothing is there, of the level nearest to it.
pub fn middle(world: &WorldState) -> DVec3 {
    let centre = bounds(world).center();
    let distance = |level: &Aabb| level.distance_to(centre);
    let nearest = levels(world).min_by(|a, b| distance(a).total_cmp(&distance(b)));
    let too_far = world.streamer().default_range() / 4.0;
    nearest.filter(|level| distance(level) > too_far).map_or(centre, |level| level.center()).into()
}

/// A place from which to see all of a small map, or the middle of a large one.
pub fn overlook(world: &WorldState, target: DVec3) -> DVec3 {
    let width = DVec3::from(bounds(world).size()).length();
    let distance = width.max(0.1).min(0.6 * world.streamer().default_range());
    let mut eye = target + distance * DVec3::new(0.5, 0.3, 0.8);
    // A tower or a hill may stand there.
    for level in levels(world) {
        if level.contains(eye.into()) {
            eye.y = (level.max()[1] + 2.0).min(target.y + distance);
        }
    }
    eye
}

/// Reads numbers between commas, for an option such as `--at 10,2,-40`.
pub fn numbers<const N: usize>(text: &str) -> Result<[f64; N], String> {
    let parse = |part: &str| part.trim().parse().ok().filter(|number: &f64| number.is_finite());
    let numbers: Option<Vec<_>> = text.split(',').map(parse).collect();
    numbers.and_then(|all| all.try_into().ok()).ok_or(format!("expected {N} numbers with commas"))
}
