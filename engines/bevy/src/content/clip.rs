//! Clips. A target's id comes from its number in the rig, so one clip moves every copy of a rig.

use std::sync::Arc;

use bevy_animation::animation_curves::{
    AnimatableCurve, AnimatableProperty, AnimatedField, AnimationCompatibleCurve, WeightsCurve,
};
use bevy_animation::gltf_curves::{
    CubicKeyframeCurve, CubicRotationCurve, SteppedKeyframeCurve, WideLinearKeyframeCurve,
    WideSteppedKeyframeCurve,
};
use bevy_animation::{AnimationClip, AnimationTargetId, VariableCurve, animated_field};
use bevy_asset::Handle;
use bevy_asset::uuid::Uuid;
use bevy_ecs::prelude::*;
use bevy_math::curve::cores::{ChunkedUnevenCore, InterpolationDatum};
use bevy_math::curve::iterable::IterableCurve;
use bevy_math::curve::{ConstantCurve, Interval, UnevenSampleAutoCurve};
use bevy_math::{Quat, Vec3, Vec4};
use bevy_mesh::morph::MAX_MORPH_WEIGHTS;
use bevy_reflect::Reflect;
use bevy_transform::components::Transform;
use farfield::content::{Animated, Channel, Clip, Interpolation};
use farfield::loader::{BoxError, Package};
use farfield::{Asset, AssetHandle};

use super::store::{self, content};

pub(super) struct Prepared(Arc<str>, AnimationClip);

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Filed {
    pub(super) name: Arc<str>,
    pub(super) handle: Handle<AnimationClip>,
}

pub(super) fn target_id(target: u32) -> AnimationTargetId {
    // Bevy takes an id's bits for its hash, so they are spread.
    let spread = u64::from(target).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    AnimationTargetId(Uuid::from_u64_pair(u64::from_be_bytes(*b"farfield"), spread))
}

pub(super) fn prepare(package: &Package) -> Result<Prepared, BoxError> {
    let source = Clip::parse(package.bytes())?;
    let mut clip = AnimationClip::default();
    for channel in source.channels() {
        let curve = match channel.animated() {
            Animated::Translation => vectors(animated_field!(Transform::translation), channel)?,
            Animated::Scale => vectors(animated_field!(Transform::scale), channel)?,
            Animated::Rotation => rotations(channel)?,
            // With more, the mesh is not morphed.
            Animated::Weights if channel.width() <= MAX_MORPH_WEIGHTS => weights(channel)?,
            _ => continue,
        };
        clip.add_variable_curve_to_target(target_id(channel.target()), curve);
    }
    clip.set_duration(source.duration());
    Ok(Prepared(source.name().into(), clip))
}

fn values<T, const N: usize>(channel: Channel<'_>, make: fn([f32; N]) -> T) -> Vec<T> {
    channel.values().collect::<Vec<_>>().as_chunks().0.iter().copied().map(make).collect()
}

/// Bevy's curves need two keys. If a channel has one, this is where its value is among its three
/// or its one.
fn only_value(channel: Channel<'_>) -> Option<usize> {
    (channel.times().len() == 1).then(|| channel.interpolation().values_per_key() / 2)
}

fn drive<P: AnimatableProperty + Clone>(
    property: P,
    curve: impl AnimationCompatibleCurve<P::Property>,
) -> VariableCurve {
    VariableCurve::new(AnimatableCurve::new(property, curve))
}

fn vectors<P>(property: P, channel: Channel<'_>) -> Result<VariableCurve, BoxError>
where
    P: AnimatableProperty<Property = Vec3> + Clone,
{
    let (times, values) = (channel.times(), values(channel, Vec3::from_array));
    Ok(match (only_value(channel), channel.interpolation()) {
        (Some(at), _) => drive(property, ConstantCurve::new(Interval::EVERYWHERE, values[at])),
        (_, Interpolation::Step) => drive(property, SteppedKeyframeCurve::new(times.zip(values))?),
        (_, Interpolation::Linear) => {
            drive(property, UnevenSampleAutoCurve::new(times.zip(values))?)
        }
        (_, Interpolation::Cubic) => drive(property, CubicKeyframeCurve::new(times, values)?),
        (_, other) => return Err(format!("Bevy has no curve for {other:?} interpolation").into()),
    })
}

fn rotations(channel: Channel<'_>) -> Result<VariableCurve, BoxError> {
    let property = animated_field!(Transform::rotation);
    let (times, values) = (channel.times(), values(channel, Quat::from_array));
    Ok(match (only_value(channel), channel.interpolation()) {
        (Some(at), _) => drive(property, ConstantCurve::new(Interval::EVERYWHERE, values[at])),
        (_, Interpolation::Step) => drive(property, SteppedKeyframeCurve::new(times.zip(values))?),
        (_, Interpolation::Linear) => {
            drive(property, UnevenSampleAutoCurve::new(times.zip(values))?)
        }
        (_, Interpolation::Cubic) => {
            drive(property, CubicRotationCurve::new(times, values.into_iter().map(Vec4::from))?)
        }
        (_, other) => return Err(format!("Bevy has no curve for {other:?} interpolation").into()),
    })
}

fn weights(channel: Channel<'_>) -> Result<VariableCurve, BoxError> {
    let (times, values) = (channel.times(), channel.values());
    Ok(match (only_value(channel), channel.interpolation()) {
        (Some(at), _) => {
            let value: Vec<f32> = values.skip(at * channel.width()).take(channel.width()).collect();
            VariableCurve::new(WeightsCurve(ConstantCurve::new(Interval::EVERYWHERE, value)))
        }
        (_, Interpolation::Step) => {
            VariableCurve::new(WeightsCurve(WideSteppedKeyframeCurve::new(times, values)?))
        }
        (_, Interpolation::Linear) => {
            VariableCurve::new(WeightsCurve(WideLinearKeyframeCurve::new(times, values)?))
        }
        (_, Interpolation::Cubic) => {
            let keys = ChunkedUnevenCore::new(times, values, channel.width() * 3)?;
            VariableCurve::new(WeightsCurve(Spline(keys)))
        }
        (_, other) => return Err(format!("Bevy has no curve for {other:?} interpolation").into()),
    })
}

/// Weights along a spline. Bevy's `WideCubicKeyframeCurve` takes a tangent for the next value, and
/// panics on a key.
#[derive(Clone, Debug, Reflect)]
#[reflect(no_auto_register)]
struct Spline(ChunkedUnevenCore<f32>);

impl IterableCurve<f32> for Spline {
    fn domain(&self) -> Interval {
        self.0.domain()
    }

    fn sample_iter_unchecked(&self, time: f32) -> impl Iterator<Item = f32> {
        use InterpolationDatum::{Between, Exact, LeftTail, RightTail};
        let ((start, from), (end, to), part) = match self.0.sample_interp_timed(time) {
            Between(from, to, part) => (from, to, part),
            Exact(key) | LeftTail(key) | RightTail(key) => (key, key, 0.0),
        };
        // A key has all its tangents in, then its values, then its tangents out.
        let (width, rest) = (from.len() / 3, 1.0 - part);
        (0..width).map(move |at| {
            let bend = (from[2 * width + at] * rest - to[at] * part) * part * rest * (end - start);
            let eased = part * part * (3.0 - 2.0 * part);
            from[width + at] * (1.0 - eased) + to[width + at] * eased + bend
        })
    }
}

pub(super) fn upload(world: &mut World, asset: &Asset, Prepared(name, clip): Prepared) {
    let handle = store::add(world, clip);
    content(world).clips.insert(asset.handle(), Filed { name, handle });
}

pub(super) fn release(world: &mut World, clip: AssetHandle) -> Option<()> {
    let filed = content(world).clips.remove(&clip)?;
    store::free(world, filed.handle);
    Some(())
}
