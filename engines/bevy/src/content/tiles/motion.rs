//! What moves in a tile map: animated tiles, parallax, and images that repeat around the viewer.

use bevy_asset::Assets;
use bevy_camera::primitives::Aabb;
use bevy_ecs::prelude::*;
use bevy_math::{DVec2, DVec3, Vec2, Vec3, Vec3Swizzles};
use bevy_mesh::Mesh;
use bevy_time::Time;
use bevy_transform::components::Transform;
use farfield::Actor;

use super::Style;
use crate::StreamingViewer;
use crate::content::dress::list;
use crate::content::store::Content;

/// Beyond these, chunks take turns, and show their frames late.
const CHUNKS_PER_FRAME: usize = 4096;
const MESHES_PER_FRAME: usize = 256;

pub(in crate::content) fn animate(
    content: ResMut<Content>,
    time: Option<Res<Time>>,
    meshes: Option<ResMut<Assets<Mesh>>>,
) {
    let (Content { animated, chunks, .. }, Some(time), Some(mut meshes)) =
        (content.into_inner(), time, meshes)
    else {
        return;
    };
    let (now, mut written) = (time.elapsed().as_millis() as u64, 0);
    for _ in 0..animated.len().min(CHUNKS_PER_FRAME) {
        let Some(key) = animated.pop_front_if(|_| written < MESHES_PER_FRAME) else { break };
        let Some(chunk) = chunks.get_mut(&key) else { continue };
        animated.push_back(key);
        for (draw, animation) in &mut chunk.animations {
            if animation.seek(now)
                && let Some(mut mesh) = meshes.get_mut(&chunk.draws[*draw].mesh)
            {
                animation.write(&mut mesh);
                written += 1;
            }
        }
    }
}

/// On a mesh that moves with the viewer. Its actor stays, so that saves see no move.
#[derive(Component)]
pub(in crate::content) struct Drift {
    /// The part of the viewer's movement that it follows.
    follows: Vec2,
    /// From the origin of the parallax to the actor.
    anchor: Vec2,
    /// The size of the image along each axis that it repeats on, else 0.
    period: Vec2,
    /// The middle of the middle copy, and the translation that has it there.
    center: Vec2,
    rest: Vec3,
}

impl Drift {
    /// Stretches `place` over all the copies, if the image repeats.
    pub(super) fn of(
        actor: &Actor,
        style: Style,
        bounds: Aabb,
        place: &mut Transform,
    ) -> Option<Self> {
        let pair = |key| list(actor, key, |it| it.as_f64()).map(DVec2::from_array);
        let follows = 1.0 - pair("tiled.parallax").unwrap_or(DVec2::ONE).as_vec2();
        let copies = Vec2::from(style.copies());
        if follows == Vec2::ZERO && copies == Vec2::ONE {
            return None;
        }
        let position = DVec3::from(actor.world_transform().translation()).xz();
        let anchor = (position - pair("tiled.parallax_origin").unwrap_or_default()).as_vec2();
        let (center, size) = (bounds.center.xz(), bounds.half_extents.xz() * 2.0);
        place.scale = Vec3::new(copies.x, 1.0, copies.y);
        place.translation += on_ground(center * (1.0 - copies));
        let period = Vec2::select(copies.cmpgt(Vec2::ONE), size, Vec2::ZERO);
        Some(Self { follows, anchor, period, center, rest: place.translation })
    }
}

fn on_ground(point: Vec2) -> Vec3 {
    Vec3::new(point.x, 0.0, point.y)
}

type Placed<'a> = (&'a Transform, Option<&'a ChildOf>);

/// With several viewers, it goes by one of them.
pub(in crate::content) fn drift(
    mut meshes: Query<(&Drift, &ChildOf, &mut Transform)>,
    viewers: Query<Entity, With<StreamingViewer>>,
    others: Query<Placed<'_>, Without<Drift>>,
) {
    // A `GlobalTransform` would be a frame old, and the layers would lag.
    let in_world = |entity| {
        let above = |(_, parent): &Placed<'_>| others.get(parent.as_ref()?.parent()).ok();
        let chain = std::iter::successors(others.get(entity).ok(), above);
        chain.map(|(place, _)| *place).reduce(|below, above| above * below)
    };
    let Some(viewer) = viewers.iter().min_by_key(|it| it.index_u32()).and_then(in_world) else {
        return;
    };
    for (drift, child_of, mut place) in &mut meshes {
        let Some(actor) = in_world(child_of.parent()) else { continue };
        let local = |way: Vec2| (actor.rotation.inverse() * on_ground(way) / actor.scale).xz();
        let view = (viewer.translation - actor.translation).xz();
        let shift = local((view + drift.anchor) * drift.follows);
        let steps = ((local(view) - shift - drift.center) / drift.period).round();
        let repeats = drift.period.cmpgt(Vec2::ZERO);
        let offset = shift + Vec2::select(repeats, steps * drift.period, Vec2::ZERO);
        if offset.is_finite() {
            let translation = drift.rest + on_ground(offset);
            place.set_if_neq(Transform { translation, ..*place });
        }
    }
}
