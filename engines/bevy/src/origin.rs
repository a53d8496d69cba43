//! World positions are `f64`, and transforms are `f32` from an origin that can move.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_math::{DVec3, Vec3};
use bevy_reflect::prelude::*;
use bevy_transform::components::Transform;

use crate::actors::StreamedActor;
use crate::frame::run;
use crate::messages::{self, OriginShifted};
use crate::moves::Placed;
use crate::streaming::Streaming;
use crate::viewers::StreamingViewer;

/// Has the origin jump to this viewer whenever it strays too far, so that transforms near it stay
/// precise. Give it to one viewer only.
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(Component, Clone, Debug, Default, PartialEq, no_auto_register)]
#[require(StreamingViewer)]
#[non_exhaustive]
pub struct OriginAnchor {
    /// How far it may stray: 4,096 by default, where an `f32` is good to half a millimetre.
    pub metres: f64,
}

impl OriginAnchor {
    /// One that may stray so far.
    pub fn within(metres: f64) -> Self {
        Self { metres }
    }
}

impl Default for OriginAnchor {
    fn default() -> Self {
        Self::within(4096.0)
    }
}

/// Keeps a root entity's `Transform` as it is when the origin shifts, as for a sky or a HUD.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component, Clone, Debug, Default, no_auto_register)]
pub struct Unshifted;

impl Streaming {
    /// Where a world position is in Bevy.
    pub fn to_local(&self, position: DVec3) -> Vec3 {
        (position - self.zero).as_vec3()
    }

    /// The world position of a place in Bevy. All that farfield takes is a world position.
    pub fn to_world(&self, translation: Vec3) -> DVec3 {
        self.zero + translation.as_dvec3()
    }
}

pub(crate) fn shift(world: &mut World, origin: DVec3) {
    let offset = std::mem::replace(&mut world.resource_mut::<Streaming>().zero, origin) - origin;
    if offset != DVec3::ZERO {
        run(world.run_system_cached_with(move_roots, offset));
        messages::announce(world, OriginShifted { origin, offset });
    }
}

type Root<'a> = (&'a mut Transform, Option<(&'a StreamedActor, &'a mut Placed)>);
type Shifts = (Without<ChildOf>, Without<Unshifted>, Allow<Disabled>);

fn move_roots(In(offset): In<DVec3>, streaming: Res<Streaming>, roots: Query<Root<'_>, Shifts>) {
    let shifted = |translation: Vec3| (translation.as_dvec3() + offset).as_vec3();
    for (mut transform, actor) in roots {
        let Some((actor, mut placed)) = actor else {
            transform.translation = shifted(transform.translation);
            continue;
        };
        // Adding offsets would keep the rounding of every origin that was far from it.
        let exact = streaming.world_of(actor).and_then(|world| world.world_transform(actor.id()));
        let known = placed.transform.translation;
        placed.transform.translation =
            exact.map_or(shifted(known), |exact| streaming.to_local(exact.translation().into()));
        transform.translation = if transform.translation == known {
            placed.transform.translation
        } else {
            shifted(transform.translation)
        };
    }
}
