//! Small meshes from flat faces.

use std::f32::consts::TAU;

pub type Vec3 = [f32; 3];

/// It has texture coordinates or colours, not both.
#[derive(Default)]
pub struct Shape {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub uvs: Vec<[f32; 2]>,
    pub colors: Vec<Vec3>,
    pub indices: Vec<u16>,
}

pub fn unit(vector: Vec3) -> Vec3 {
    let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
    vector.map(|value| value / length)
}

/// A rectangle about the Y axis, counter-clockwise from above.
pub fn ring([x, z]: [f32; 2], y: f32) -> [Vec3; 4] {
    [[-x, y, z], [x, y, z], [x, y, -z], [-x, y, -z]]
}

impl Shape {
    /// A convex face, counter-clockwise from the front.
    fn face(&mut self, corners: &[Vec3]) {
        let [u, v] =
            [1, 2].map(|corner| [0, 1, 2].map(|axis| corners[corner][axis] - corners[0][axis]));
        let normal =
            unit([u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]]);
        let first = self.positions.len() as u16;
        self.indices.extend(
            (2..corners.len() as u16)
                .flat_map(|corner| [first, first + corner - 1, first + corner]),
        );
        self.positions.extend(corners);
        self.normals.resize(self.positions.len(), normal);
    }

    pub fn painted(&mut self, corners: &[Vec3], color: Vec3) {
        self.face(corners);
        self.colors.resize(self.positions.len(), color);
    }

    /// A quad from its bottom left, with the texture repeated `across` and `up` times.
    pub fn textured(&mut self, corners: [Vec3; 4], across: f32, up: f32) {
        self.face(&corners);
        self.uvs.extend([[0.0, up], [across, up], [across, 0.0], [0.0, 0.0]]);
    }

    /// The faces between two rings.
    pub fn band(&mut self, low: &[Vec3], high: &[Vec3], color: Vec3) {
        for (this, next) in (0..low.len()).zip((1..low.len()).chain([0])) {
            self.painted(&[low[this], low[next], high[next], high[this]], color);
        }
    }

    /// A box standing on `base`, with no underside.
    pub fn block(&mut self, base: Vec3, [width, height, depth]: Vec3, color: Vec3) {
        let ring_at = |y| {
            ring([width / 2.0, depth / 2.0], base[1] + y)
                .map(|[x, y, z]| [base[0] + x, y, base[2] + z])
        };
        self.band(&ring_at(0.0), &ring_at(height), color);
        self.painted(&ring_at(height), color);
    }

    /// A closed solid turned about the Y axis, from (radius, height) pairs, the lowest first.
    pub fn turned(&mut self, profile: &[[f32; 2]], sides: u16, color: Vec3) {
        let circle = |&[radius, y]: &[f32; 2]| -> Vec<Vec3> {
            let angles = (0..sides).map(|side| TAU * f32::from(side) / f32::from(sides));
            angles.map(|angle| [radius * angle.sin(), y, radius * angle.cos()]).collect()
        };
        let mut circles: Vec<_> = profile.iter().map(circle).collect();
        circles.windows(2).for_each(|pair| self.band(&pair[0], &pair[1], color));
        self.painted(&circles[circles.len() - 1], color);
        circles[0].reverse();
        self.painted(&circles[0], color);
    }
}
