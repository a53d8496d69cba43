//! Which objects are drawn one by one, which only as part of a mass, and which not at all.

use glam::{I64Vec3, Vec3};
use rustc_hash::FxHashMap;

use super::sets::Sets;

// Lengths are in errors.
/// An object under this is merged with those that it touches, if they make a crowd.
pub(super) const SMALL: f32 = 3.0;
/// What touches over this length is a crowd.
const CROWD: f32 = 8.0;
/// An object under this is not drawn alone.
pub(super) const UNSEEN: f32 = 1.5;

pub(super) enum Fate {
    Alone,
    Crowded,
    Unseen,
}

/// What becomes of objects with these bounds.
pub(super) fn fates(bounds: &[(Vec3, Vec3)], error: f32) -> Vec<Fate> {
    let size = |(min, max): (Vec3, Vec3)| (max - min).max_element() / error;
    let (mut sets, mut voxels) = (Sets::new(bounds.to_vec()), FxHashMap::default());
    for (index, &(min, max)) in (0..).zip(bounds).filter(|(_, bounds)| size(**bounds) < SMALL) {
        let [low, high] = [min / error - 0.1, max / error + 0.1].map(|at| at.floor().as_i64vec3());
        // Far from the origin, rounding could make this any size.
        let high = high.min(low.saturating_add(I64Vec3::splat(SMALL as i64 + 1)));
        for x in low.x..=high.x {
            for y in low.y..=high.y {
                for z in low.z..=high.z {
                    sets.join(index, *voxels.entry([x, y, z]).or_insert(index));
                }
            }
        }
    }
    let fate = |(index, &bounds)| match size(bounds) {
        size if size < SMALL && sets.size(index) >= CROWD * error => Fate::Crowded,
        size if size < UNSEEN => Fate::Unseen,
        _ => Fate::Alone,
    };
    (0..).zip(bounds).map(fate).collect()
}
