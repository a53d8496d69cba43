//! Keeps farfield's viewers where their entities are.

use bevy_ecs::prelude::*;
use bevy_math::{DVec3, Vec3};
use bevy_transform::components::Transform;
use bevy_transform::helper::TransformHelper;
use farfield::{Error, Viewer, ViewerId};

use crate::messages;
use crate::streaming::Streaming;

/// Streams the world around this entity, usually the camera. The viewer within gives the range,
/// priority and so on. Its position is the entity's, as is its direction unless it states one.
#[derive(Component, Clone, Debug)]
#[require(Transform)]
pub struct StreamingViewer(pub Viewer);

impl Default for StreamingViewer {
    fn default() -> Self {
        Self(Viewer::at([0.0; 3]))
    }
}

#[derive(Debug, Default)]
pub(crate) struct Tracked {
    /// `None` until farfield has accepted the viewer.
    pub(crate) id: Option<ViewerId>,
    /// It was refused in the last frame, which has been reported.
    refused: bool,
}

pub(crate) fn sync(world: &mut World) {
    let errors: Vec<Error> = world.run_system_cached(place).expect("an archive is open");
    errors.into_iter().for_each(|error| messages::report(world, error));
}

fn place(
    streaming: ResMut<Streaming>,
    entities: Query<(Entity, &StreamingViewer)>,
    // A `GlobalTransform` would be a frame old, and at the origin for a viewer that is new.
    transforms: TransformHelper,
) -> Vec<Error> {
    let Streaming { world, viewers, .. } = streaming.into_inner();
    let mut errors = Vec::new();
    viewers.retain(|&entity, tracked| {
        let stays = entities.contains(entity);
        if let (false, Some(id)) = (stays, tracked.id) {
            errors.extend(world.remove_viewer(id).err());
        }
        stays
    });
    for (entity, StreamingViewer(settings)) in &entities {
        // Like Bevy, it leaves in place an entity whose parent has no transform.
        let Ok(place) = transforms.compute_global_transform(entity) else { continue };
        let position = DVec3::from(world.origin()) + place.translation().as_dvec3();
        let forward = place.affine().transform_vector3(Vec3::NEG_Z).as_dvec3();
        let viewer = settings.clone().with_position(position.into());
        let viewer = viewer.facing(settings.direction().unwrap_or(forward.into()));
        let tracked = viewers.entry(entity).or_default();
        let result = match tracked.id {
            Some(id) => world.set_viewer(id, viewer),
            None => world.add_viewer(viewer).map(|id| tracked.id = Some(id)),
        };
        if !std::mem::replace(&mut tracked.refused, result.is_err()) {
            errors.extend(result.err());
        }
    }
    errors
}
