use std::ops::Mul;

use farfield_streaming::Aabb;
use glam::{DAffine3, DMat3, DQuat, DVec3};

/// An affine transform in `f64`: metres, right-handed, Y up. It may shear and mirror.
///
/// `parent * child` applies `child` first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform(DAffine3);

impl Transform {
    /// Leaves every point where it is.
    pub const IDENTITY: Self = Self(DAffine3::IDENTITY);

    /// A move with no rotation or scale.
    pub fn from_translation(translation: [f64; 3]) -> Self {
        Self(DAffine3::from_translation(translation.into()))
    }

    /// Scales, then rotates, then moves. The quaternion (x, y, z, w) is normalised; one of zero
    /// length counts as no rotation.
    pub fn from_trs(translation: [f64; 3], rotation: [f64; 4], scale: [f64; 3]) -> Self {
        let rotation = DQuat::from_array(rotation);
        let length = rotation.length();
        let rotation = if length == 0.0 { DQuat::IDENTITY } else { rotation / length };
        let linear = DMat3::from_quat(rotation) * DMat3::from_diagonal(scale.into());
        Self(DAffine3::from_mat3_translation(linear, translation.into()))
    }

    /// From the images of the X, Y and Z axes, and the translation.
    pub fn from_cols(cols: [[f64; 3]; 4]) -> Self {
        Self(DAffine3::from_cols_array_2d(&cols))
    }

    /// The images of the X, Y and Z axes, and the translation.
    pub fn cols(&self) -> [[f64; 3]; 4] {
        self.0.to_cols_array_2d()
    }

    /// Where the origin goes.
    pub fn translation(&self) -> [f64; 3] {
        self.0.translation.into()
    }

    /// The same rotation, scale and shear at another place.
    #[must_use]
    pub fn with_translation(mut self, translation: [f64; 3]) -> Self {
        self.0.translation = translation.into();
        self
    }

    /// The transform that undoes this one; `None` if this one flattens space or is not finite.
    pub fn inverse(&self) -> Option<Self> {
        let determinant = self.0.matrix3.determinant();
        (determinant != 0.0 && determinant.is_finite())
            .then(|| Self(self.0.inverse()))
            .filter(Self::is_finite)
    }

    /// Where `point` goes.
    pub fn transform_point(&self, point: [f64; 3]) -> [f64; 3] {
        self.0.transform_point3(point.into()).into()
    }

    /// The smallest axis-aligned box that holds the transformed `bounds`.
    pub fn transform_bounds(&self, bounds: &Aabb) -> Aabb {
        let (mut min, mut max) = (self.0.translation, self.0.translation);
        for axis in 0..3 {
            let column = self.0.matrix3.col(axis);
            let (a, b) = (column * bounds.min()[axis], column * bounds.max()[axis]);
            min += a.min(b);
            max += a.max(b);
        }
        Aabb::new(min.into(), max.into())
    }

    /// Whether no part is infinite or NaN.
    pub fn is_finite(&self) -> bool {
        self.0.is_finite()
    }

    /// Translation, unit quaternion (x, y, z, w) and scale. Shear is lost, and a mirror becomes a
    /// negative X scale. An axis scaled to nothing still gives a valid rotation.
    pub fn to_trs(&self) -> ([f64; 3], [f64; 4], [f64; 3]) {
        let linear = self.0.matrix3;
        let mut scale = [0, 1, 2].map(|axis| linear.col(axis).length());
        if linear.determinant() < 0.0 {
            scale[0] = -scale[0];
        }
        let axes = [0, 1, 2].map(|axis| (linear.col(axis) / scale[axis]).try_normalize());
        let rotation = DQuat::from_mat3(&orthonormal(axes)).normalize();
        (self.translation(), rotation.to_array(), scale)
    }

    /// A column-major 4×4 matrix for a renderer. `origin` is subtracted from the translation
    /// before rounding, so places near it stay precise.
    pub fn to_matrix_f32(&self, origin: [f64; 3]) -> [f32; 16] {
        let moved = self.with_translation((self.0.translation - DVec3::from(origin)).into());
        let mut matrix = [0.0; 16];
        for (out, column) in matrix.chunks_exact_mut(4).zip(moved.cols()) {
            out[..3].copy_from_slice(&column.map(|value| value as f32));
        }
        matrix[15] = 1.0;
        matrix
    }
}

/// A right-handed basis that follows the given unit axes as far as they allow.
fn orthonormal(axes: [Option<DVec3>; 3]) -> DMat3 {
    let Some((first, a)) = axes.iter().enumerate().find_map(|(at, axis)| Some((at, (*axis)?)))
    else {
        return DMat3::IDENTITY;
    };
    let (second, third) = ((first + 1) % 3, (first + 2) % 3);
    let usable = |v: DVec3| (v.length_squared() > 1e-20).then(|| v.normalize());
    let b = axes[second]
        .and_then(|b| usable(b - a * a.dot(b)))
        .or_else(|| usable(axes[third]?.cross(a)))
        .unwrap_or_else(|| a.any_orthonormal_vector());
    let mut basis = [a; 3];
    basis[second] = b;
    basis[third] = a.cross(b);
    DMat3::from_cols(basis[0], basis[1], basis[2])
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl Mul for Transform {
    type Output = Self;

    fn mul(self, child: Self) -> Self {
        Self(self.0 * child.0)
    }
}
