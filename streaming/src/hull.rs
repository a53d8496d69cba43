//! Convex hulls, by quickhull on exact predicates, so that coplanar and repeated points are safe.

use robust::{Coord3D, orient3d};
use rustc_hash::FxHashMap;

use crate::vector::{self, Vec3};

#[derive(Debug, PartialEq)]
pub(crate) struct Hull {
    points: Vec<Vec3>,
    /// A power of two that brings the points near the unit cube, where products cannot overflow.
    scale: f64,
    faces: Vec<[Vec3; 3]>,
}

/// Positive if `point` is on the outer side of `face`, and exactly zero in its plane.
fn height(face: [Vec3; 3], point: Vec3) -> f64 {
    let coord = |[x, y, z]: Vec3| Coord3D { x, y, z };
    orient3d(coord(face[0]), coord(face[1]), coord(face[2]), coord(point))
}

impl Hull {
    /// The hull of finite points, unless they all lie in one plane.
    pub(crate) fn new(points: &[Vec3]) -> Option<Hull> {
        let largest = points.iter().flatten().fold(0.0, |most, c| c.abs().max(most));
        let scale = 2f64.powi(-(largest.log2().clamp(-1000.0, 1000.0) as i32));
        let scaled: Vec<Vec3> = points.iter().map(|&point| snap(point, scale)).collect();
        let [a, b, c, d] = tetrahedron(&scaled)?;

        let mut mesh = Mesh { points: &scaled, faces: Vec::new(), edges: FxHashMap::default() };
        mesh.add_faces(&[[a, b, c], [b, a, d], [c, b, d], [a, c, d]], 0..points.len());
        let mut next = 0;
        while next < mesh.faces.len() {
            mesh.raise(next);
            next += 1;
        }
        let faces =
            mesh.faces.iter().filter(|face| face.alive).map(|face| mesh.corners(face)).collect();
        Some(Hull { points: points.to_vec(), scale, faces })
    }

    pub(crate) fn points(&self) -> &[Vec3] {
        &self.points
    }

    /// Counter-clockwise from outside.
    pub(crate) fn faces(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.faces.iter().map(|&[a, b, c]| [a, c, b].map(|it| vector::scale(it, 1.0 / self.scale)))
    }

    /// Whether a point within the hull's bounding box is in the hull.
    pub(crate) fn contains(&self, point: Vec3) -> bool {
        let point = snap(point, self.scale);
        self.faces.iter().all(|&face| height(face, point) <= 0.0)
    }

    /// Whether one face has all of these points, which are within the bounding box, outside it.
    pub(crate) fn excludes(&self, points: [Vec3; 8]) -> bool {
        let points = points.map(|point| snap(point, self.scale));
        self.faces.iter().any(|&face| points.iter().all(|&point| height(face, point) > 0.0))
    }
}

/// Scales a point, and zeroes coordinates so small that the predicates would underflow on them.
fn snap(point: Vec3, scale: f64) -> Vec3 {
    vector::scale(point, scale).map(|c| if c.abs() < 1e-60 { 0.0 } else { c })
}

/// Four points far apart, with the last on the inner side of the first three.
fn tetrahedron(points: &[Vec3]) -> Option<[usize; 4]> {
    let best = |score: &dyn Fn(Vec3) -> f64| {
        (0..points.len()).max_by(|&i, &j| score(points[i]).total_cmp(&score(points[j])))
    };
    let a = best(&|p| p[0])?;
    let from_a = |p| vector::sub(p, points[a]);
    let b = best(&|p| vector::length(from_a(p)))?;
    let c = best(&|p| vector::length(vector::cross(from_a(p), from_a(points[b]))))?;
    let base = [points[a], points[b], points[c]];
    let d = best(&|p| height(base, p).abs())?;
    let side = height(base, points[d]);
    (side != 0.0).then_some(if side < 0.0 { [a, b, c, d] } else { [b, a, c, d] })
}

struct Face {
    corners: [usize; 3],
    /// The points that this face is the first to see.
    outside: Vec<usize>,
    alive: bool,
}

struct Mesh<'a> {
    points: &'a [Vec3],
    faces: Vec<Face>,
    /// The face that each directed edge belongs to.
    edges: FxHashMap<(usize, usize), usize>,
}

impl Mesh<'_> {
    fn corners(&self, face: &Face) -> [Vec3; 3] {
        face.corners.map(|corner| self.points[corner])
    }

    fn height(&self, face: usize, point: usize) -> f64 {
        height(self.corners(&self.faces[face]), self.points[point])
    }

    /// Adds faces, and hands each of `points` to one that sees it. The rest are inside.
    fn add_faces(&mut self, faces: &[[usize; 3]], points: impl IntoIterator<Item = usize>) {
        let first = self.faces.len();
        for &[a, b, c] in faces {
            self.edges.extend([(a, b), (b, c), (c, a)].map(|edge| (edge, self.faces.len())));
            self.faces.push(Face { corners: [a, b, c], outside: Vec::new(), alive: true });
        }
        for point in points {
            if let Some(face) =
                (first..self.faces.len()).find(|&face| self.height(face, point) > 0.0)
            {
                self.faces[face].outside.push(point);
            }
        }
    }

    /// Extends the hull to the furthest point outside `face`, replacing every face that sees it.
    fn raise(&mut self, face: usize) {
        let higher = |&i: &usize, &j: &usize| self.height(face, i).total_cmp(&self.height(face, j));
        let Some(apex) = self.faces[face].outside.iter().copied().max_by(higher) else { return };
        let (mut seen, mut cone, mut orphans) = (vec![face], Vec::new(), Vec::new());
        self.faces[face].alive = false;
        while let Some(face) = seen.pop() {
            orphans.extend(std::mem::take(&mut self.faces[face].outside));
            let [a, b, c] = self.faces[face].corners;
            for (from, to) in [(a, b), (b, c), (c, a)] {
                let neighbour = self.edges[&(to, from)];
                if !self.faces[neighbour].alive {
                    continue;
                }
                if self.height(neighbour, apex) > 0.0 {
                    self.faces[neighbour].alive = false;
                    seen.push(neighbour);
                } else {
                    cone.push([from, to, apex]);
                }
            }
        }
        self.add_faces(&cone, orphans);
    }
}
