//! Boxes and transforms.

use farfield::{Aabb, Transform};

use super::*;

/// A place, in metres.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_point {
    /// Along X.
    pub x: f64,
    /// Along Y.
    pub y: f64,
    /// Along Z.
    pub z: f64,
}

/// An axis-aligned box, in metres.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct farfield_box {
    /// The lowest corner.
    pub min: [f64; 3],
    /// The highest corner.
    pub max: [f64; 3],
}

impl farfield_box {
    pub(crate) fn aabb(self, what: &str) -> Result<Aabb, Failure> {
        let (min, max) = (point(self.min, what)?, point(self.max, what)?);
        if (0..3).any(|axis| min[axis] > max[axis]) {
            return Err(Failure::invalid(format_args!("`{what}` has a `min` above its `max`")));
        }
        Ok(Aabb::new(min, max))
    }
}

impl From<Aabb> for farfield_box {
    fn from(bounds: Aabb) -> Self {
        Self { min: bounds.min(), max: bounds.max() }
    }
}

impl Arena {
    pub(crate) fn optional_box(&self, bounds: Option<Aabb>) -> *const farfield_box {
        bounds.map_or(std::ptr::null(), |bounds| self.one(bounds.into()))
    }
}

/// An affine transform, which may shear and mirror. All zeros leaves every point where it is.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct farfield_transform {
    /// Where the origin goes.
    pub translation: [f64; 3],
    /// Where the X, Y and Z axes go. If all are zero, there is no rotation or scale.
    pub axes: [[f64; 3]; 3],
}

impl farfield_transform {
    pub(crate) fn transform(self, what: &str) -> Result<Transform, Failure> {
        let translation = point(self.translation, what)?;
        let Some([x, y, z]) = non_zero(self.axes) else {
            return Ok(Transform::from_translation(translation));
        };
        Ok(Transform::from_cols([point(x, what)?, point(y, what)?, point(z, what)?, translation]))
    }
}

impl From<Transform> for farfield_transform {
    fn from(transform: Transform) -> Self {
        let [x, y, z, translation] = transform.cols();
        // All zeros would read as the identity, so a scale of nothing is given as the least there is.
        let least = [[f64::MIN_POSITIVE, 0.0, 0.0], y, z];
        Self { translation, axes: non_zero([x, y, z]).unwrap_or(least) }
    }
}

/// A transform that scales, then rotates, then moves.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_trs {
    /// The move.
    pub translation: [f64; 3],
    /// A quaternion (x, y, z, w) of any length. All zeros is no rotation.
    pub rotation: [f64; 4],
    /// Along each axis. All zeros is no scaling.
    pub scale: [f64; 3],
}

/// Makes a transform of a move, a rotation and a scale.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_transform_from_trs(
    trs: *const farfield_trs,
    out_transform: *mut farfield_transform,
) -> farfield_status {
    guard(|| {
        let (out, trs) = (output(out_transform, "out_transform")?, one(trs, "trs")?);
        let translation = point(trs.translation, "translation")?;
        let scale = non_zero(point(trs.scale, "scale")?).unwrap_or([1.0; 3]);
        *out = Transform::from_trs(translation, point(trs.rotation, "rotation")?, scale).into();
        Ok(())
    })
}

/// Takes a transform apart. Shear is lost, and a mirror becomes a negative X scale.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_transform_to_trs(
    transform: *const farfield_transform,
    out_trs: *mut farfield_trs,
) -> farfield_status {
    guard(|| {
        let out = output(out_trs, "out_trs")?;
        let whole = one(transform, "transform")?.transform("transform")?;
        let (translation, rotation, scale) = whole.to_trs();
        *out = farfield_trs { translation, rotation, scale };
        Ok(())
    })
}
