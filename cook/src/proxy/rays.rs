//! Carries colours over to a simplified shape, by looking at the original through it.

use glam::Vec3;

use super::shape::{Color, Shape};

const LEAF_FACES: usize = 4;
/// The most rays through one face.
const MOST_RAYS: f32 = 24.0;

/// Gives each face of `coarse` the mean colour of what is seen of `fine` from in front of it. So
/// rooms and undersides, which may be most of a model's area, do not tint its outside.
pub(super) fn paint(coarse: &mut Shape, fine: &Shape, error: f32) {
    if let Some(color) = fine.only_color().or(coarse.is_empty().then_some([0.0; 3])) {
        coarse.colors = vec![color; coarse.faces.len()];
        return;
    }
    let (tree, reach, fallback) = (Tree::new(fine), 2.0 * error, mean_color(fine));
    let color = |face| {
        let area = coarse.area(face);
        let normal = area.normalize_or(Vec3::Y);
        let rays = (2.0 * area.length() / (error * error)).clamp(3.0, MOST_RAYS) as u32;
        let hits = spread(coarse.corners(face), rays)
            .filter_map(|point| tree.first_hit(point + normal * reach, -normal, 3.0 * reach));
        let (sum, count) =
            hits.fold((Vec3::ZERO, 0), |(sum, n), hit| (sum + Vec3::from(fine.colors[hit]), n + 1));
        if count == 0 { fallback } else { (sum / count as f32).into() }
    };
    coarse.colors = (0..coarse.faces.len()).map(color).collect();
}

/// Points that lie evenly over a triangle, however many are asked for.
pub(super) fn spread([a, b, c]: [Vec3; 3], count: u32) -> impl Iterator<Item = Vec3> {
    (0..count).map(move |number| {
        let along = ((number as f32 + 0.5) / count as f32).sqrt();
        let across = (0.5 + number as f32 * 0.618_034).fract();
        a.lerp(b.lerp(c, across), along)
    })
}

fn mean_color(shape: &Shape) -> Color {
    let weighted = (0..shape.faces.len())
        .map(|face| Vec3::from(shape.colors[face]).extend(1.0) * shape.area(face).length());
    let sum: glam::Vec4 = weighted.sum();
    (sum.truncate() / sum.w.max(f32::MIN_POSITIVE)).into()
}

/// Nested boxes. Node `n` has the children `2n + 1` and `2n + 2`, which halve its faces.
pub(super) struct Tree<'a> {
    shape: &'a Shape,
    faces: Vec<(u32, Vec3)>,
    boxes: Vec<(Vec3, Vec3)>,
}

impl<'a> Tree<'a> {
    pub fn new(shape: &'a Shape) -> Self {
        let count = shape.faces.len();
        let faces = (0..count).map(|face| (face as u32, shape.corners(face).into_iter().sum()));
        let nodes = 2 * count.div_ceil(LEAF_FACES).next_power_of_two();
        let mut tree =
            Self { shape, faces: faces.collect(), boxes: vec![Default::default(); nodes] };
        tree.build(0, 0, count);
        tree
    }

    fn build(&mut self, node: usize, start: usize, end: usize) {
        let enclose = |(min, max): (Vec3, Vec3), at: Vec3| (min.min(at), max.max(at));
        let nothing = (Vec3::INFINITY, Vec3::NEG_INFINITY);
        let faces = &mut self.faces[start..end];
        if faces.len() <= LEAF_FACES {
            let corners = faces.iter().flat_map(|face| self.shape.corners(face.0 as usize));
            self.boxes[node] = corners.fold(nothing, enclose);
            return;
        }
        let (min, max) = faces.iter().map(|face| face.1).fold(nothing, enclose);
        let (axis, half) = ((max - min).max_position(), faces.len() / 2);
        faces.select_nth_unstable_by(half, |a, b| a.1[axis].total_cmp(&b.1[axis]));
        self.build(2 * node + 1, start, start + half);
        self.build(2 * node + 2, start + half, end);
        let [first, (min, max)] = [1, 2].map(|child| self.boxes[2 * node + child]);
        self.boxes[node] = enclose(enclose(first, min), max);
    }

    /// The nearest face that looks toward `from`, within `length`.
    pub fn first_hit(&self, from: Vec3, toward: Vec3, length: f32) -> Option<usize> {
        // No component is zero, so that a ray along a box's side gives no NaN.
        let inverse = Vec3::select(toward.cmpeq(Vec3::ZERO), Vec3::splat(1e-20), toward).recip();
        let mut ray = Ray { from, toward, inverse, length, hit: None };
        self.visit(&mut ray, 0, 0, self.faces.len());
        ray.hit
    }

    fn visit(&self, ray: &mut Ray, node: usize, start: usize, end: usize) {
        let (min, max) = self.boxes[node];
        let (a, b) = ((min - ray.from) * ray.inverse, (max - ray.from) * ray.inverse);
        if a.min(b).max_element().max(0.0) > a.max(b).min_element().min(ray.length) * 1.0001 {
            return;
        }
        if end - start > LEAF_FACES {
            let middle = start + (end - start) / 2;
            self.visit(ray, 2 * node + 1, start, middle);
            return self.visit(ray, 2 * node + 2, middle, end);
        }
        for &(face, _) in &self.faces[start..end] {
            ray.test(self.shape, face as usize);
        }
    }
}

struct Ray {
    from: Vec3,
    toward: Vec3,
    inverse: Vec3,
    /// To the nearest hit so far.
    length: f32,
    hit: Option<usize>,
}

impl Ray {
    fn test(&mut self, shape: &Shape, face: usize) {
        let [a, b, c] = shape.corners(face);
        let (first, second, offset) = (b - a, c - a, self.from - a);
        let (across, up) = (self.toward.cross(second), offset.cross(first));
        let facing = first.dot(across);
        let [u, v, distance] =
            [offset.dot(across), self.toward.dot(up), second.dot(up)].map(|value| value / facing);
        let is_inside = u >= 0.0 && v >= 0.0 && u + v <= 1.0;
        if is_inside && (facing > 0.0 || shape.two_sided) && (0.0..self.length).contains(&distance)
        {
            (self.length, self.hit) = (distance, Some(face));
        }
    }
}
