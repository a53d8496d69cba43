//! Arithmetic on plain arrays.

pub(crate) type Vec3 = [f64; 3];

#[inline]
pub(crate) fn add(a: Vec3, b: Vec3) -> Vec3 {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

#[inline]
pub(crate) fn sub(a: Vec3, b: Vec3) -> Vec3 {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

#[inline]
pub(crate) fn scale(a: Vec3, by: f64) -> Vec3 {
    [a[0] * by, a[1] * by, a[2] * by]
}

#[inline]
pub(crate) fn dot(a: Vec3, b: Vec3) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub(crate) fn cross(a: Vec3, b: Vec3) -> Vec3 {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// The length of `a`, even where its square overflows.
#[inline]
pub(crate) fn length(a: Vec3) -> f64 {
    #[cold]
    fn without_squares(a: Vec3) -> f64 {
        a[0].hypot(a[1]).hypot(a[2])
    }
    let squared = dot(a, a);
    if squared < f64::INFINITY { squared.sqrt() } else { without_squares(a) }
}

/// `a`, with no height if `flat`.
#[inline]
pub(crate) fn flatten(a: Vec3, flat: bool) -> Vec3 {
    [a[0], if flat { 0.0 } else { a[1] }, a[2]]
}

/// `a` at unit length, if it has a direction.
pub(crate) fn direction(a: Vec3) -> Option<Vec3> {
    let length = length(a);
    (length > 0.0 && length.is_finite()).then(|| a.map(|c| c / length))
}

#[inline]
pub(crate) fn is_finite(a: Vec3) -> bool {
    a[0].is_finite() & a[1].is_finite() & a[2].is_finite()
}

/// The larger of two numbers, in one instruction. If either is NaN, it is `b`.
#[inline]
pub(crate) fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The smaller of two numbers, in one instruction. If either is NaN, it is `b`.
#[inline]
pub(crate) fn smaller(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}
