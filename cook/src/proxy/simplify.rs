//! The two ways to simplify. Each `error` is in the shape's own units.

use glam::{BVec3, Vec3, Vec4};
use meshopt::{RemeshOptions, SimplifyOptions, SimplifyVertex};

use super::rays;
use super::shape::{Color, Point, Shape};

/// How much a change of colour over an area counts against a move by that area's width.
const COLOR_WEIGHT: f32 = 1.0;
/// The most voxels along a side.
pub(super) const MOST_VOXELS: f32 = 254.0;

const OPTIONS: SimplifyOptions = SimplifyOptions::ErrorAbsolute
    .union(SimplifyOptions::Permissive)
    .union(SimplifyOptions::PreserveFolds);

/// For what meets its neighbours edge to edge. Open rims stay exactly as they are, so no gap opens
/// toward a neighbour in any tier.
pub(super) fn land(fine: &Shape, error: f32) -> Shape {
    if fine.is_empty() {
        return Shape::default();
    }
    let (weights, colors) = match fine.only_color() {
        Some(_) => (Vec::new(), Vec::new()),
        None => (vec![COLOR_WEIGHT; 3], point_colors(fine)),
    };
    let mut on_rim = vec![false; fine.points.len()];
    rim(fine).as_flattened().iter().for_each(|&point| on_rim[point as usize] = true);
    let faces = meshopt::simplify_with_attributes_and_locks_decoder(
        fine.faces.as_flattened(),
        &fine.points,
        colors.as_flattened(),
        &weights,
        size_of_val(weights.as_slice()),
        &on_rim,
        3 * least_faces(fine, error).min(fine.faces.len() / 2),
        error,
        OPTIONS,
        None,
    );
    let faces = faces.as_chunks().0.to_vec();
    let mut coarse = Shape { points: fine.points.clone(), faces, ..Shape::default() };
    coarse.two_sided = fine.two_sided;
    coarse.compact();
    rays::paint(&mut coarse, fine, error);
    coarse
}

/// For what stands free. It is first wrapped in one closed skin, on a grid of voxels. That joins
/// planks, leaves and wall panels, which would each be simplified away, and drops what is inside.
pub(super) fn solid(fine: &Shape, voxel: f32, error: f32) -> Shape {
    if fine.is_empty() {
        return Shape::default();
    }
    let voxels = (fine.size() / voxel).clamp(2.0, MOST_VOXELS).ceil();
    let voxel = fine.size() / voxels;
    let points = meshopt::remesh_decoder(
        fine.faces.as_flattened(),
        &fine.points,
        voxels as u32 + 2,
        RemeshOptions::Solve,
    );
    let faces = (0..points.len() as u32 / 3).map(|face| [0, 1, 2].map(|at| 3 * face + at));
    let mut coarse = Shape { faces: faces.collect(), points, ..Shape::default() };
    coarse.weld(voxel / 1024.0);
    let pinned = pin_corners(&mut coarse, fine, voxel);
    // meshoptimizer aborts if it is asked for more faces than it is given.
    let least = least_faces(fine, error).min(coarse.faces.len());
    let indices = coarse.faces.as_flattened_mut();
    let kept = meshopt::simplify_with_update(
        indices,
        &mut coarse.points,
        &mut [],
        &[],
        0,
        Some(&pinned),
        3 * least,
        error,
        OPTIONS | SimplifyOptions::Prune,
        None,
    );
    coarse.faces.truncate(kept / 3);
    coarse.compact();
    square_up(&mut coarse, fine.bounds(), voxel / 2.0);
    rays::paint(&mut coarse, fine, error.max(voxel));
    coarse
}

/// A long thing may keep faces that the error alone would not ask for. They are few for its size,
/// and without them a road or a wall dwindles to slivers.
pub(super) fn least_faces(shape: &Shape, error: f32) -> usize {
    (3.0 * (shape.size() / error - 10.0).min(MOST_VOXELS)) as usize
}

/// Where the original reaches a corner of its bounds, as slabs, walls and plinths do, puts a point
/// of its skin back there, to stay.
fn pin_corners(skin: &mut Shape, fine: &Shape, voxel: f32) -> Vec<SimplifyVertex> {
    let nearest = |points: &[Point], to: Vec3, within: f32| {
        let distances = points.iter().map(|&at| to.distance_squared(at.into())).enumerate();
        let close = distances.filter(|&(_, distance)| distance < within * within);
        close.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
    };
    let ((min, max), mut pinned) = (fine.bounds(), vec![SimplifyVertex::None; skin.points.len()]);
    // The top comes last, so that it wins where a slab's two sides share their points.
    for corner in 0..8 {
        let corner = Vec3::select(BVec3::from([1, 4, 2].map(|bit| corner & bit != 0)), max, min);
        let Some(original) = nearest(&fine.points, corner, voxel / 2.0) else { continue };
        if let Some(index) = nearest(&skin.points, corner, 2.0 * voxel) {
            (skin.points[index], pinned[index]) = (fine.points[original], SimplifyVertex::Lock);
        }
    }
    pinned
}

/// Moves points that are within `most` of a side of `bounds`, or beyond it, onto it. Simplifying
/// rounds corners off, which would open gaps between slabs and walls that touch.
fn square_up(shape: &mut Shape, (min, max): (Vec3, Vec3), most: f32) {
    let most = ((max - min) / 4.0).min(Vec3::splat(most));
    for point in &mut shape.points {
        let at = Vec3::from(*point);
        let at = Vec3::select(at.cmplt(min + most), min, at);
        *point = Vec3::select(at.cmpgt(max - most), max, at).into();
    }
}

/// The edges that only one face has.
fn rim(shape: &Shape) -> Vec<[u32; 2]> {
    let edges = shape.faces.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let mut edges: Vec<u64> =
        edges.map(|[a, b]| u64::from(a.min(b)) << 32 | u64::from(a.max(b))).collect();
    edges.sort_unstable();
    let open = edges.chunk_by(u64::eq).filter(|same| same.len() == 1);
    open.map(|edge| [(edge[0] >> 32) as u32, edge[0] as u32]).collect()
}

pub(super) fn rim_length(shape: &Shape) -> f32 {
    let ends =
        rim(shape).into_iter().map(|edge| edge.map(|at| Vec3::from(shape.points[at as usize])));
    ends.map(|[from, to]| from.distance(to)).sum()
}

/// The mean colour around each point, on a scale on which equal steps look about equal.
fn point_colors(shape: &Shape) -> Vec<Color> {
    let mut sums = vec![Vec4::ZERO; shape.points.len()];
    for (face, color) in shape.faces.iter().zip(&shape.colors) {
        face.iter().for_each(|&at| sums[at as usize] += Vec3::from(*color).extend(1.0));
    }
    sums.into_iter()
        .map(|sum| (sum.truncate() / sum.w.max(1.0)).to_array().map(f32::sqrt))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_things_far_apart_keep_a_skin_of_fewer_faces_than_their_span_allows() {
        let sheet = |x: f32| [[x, 0.0, 0.0], [x, 0.0, 2.0], [x + 2.0, 0.0, 0.0]];
        let fine = Shape {
            points: [sheet(0.0), sheet(200.0)].concat(),
            faces: vec![[0, 1, 2], [3, 4, 5]],
            colors: vec![Color::default(); 2],
            ..Shape::default()
        };
        let coarse = solid(&fine, 1.0, 0.5);
        assert!((2..least_faces(&fine, 0.5)).contains(&coarse.faces.len()));
        assert!((coarse.size() - fine.size()).abs() < 1.0);
    }
}
