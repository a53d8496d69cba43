//! Keeps farfield's viewers where their entities are.

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_reflect::prelude::*;
use bevy_transform::components::Transform;
use bevy_transform::helper::TransformHelper;
use farfield::{Error, Viewer, ViewerId};

use crate::origin::OriginAnchor;
use crate::streaming::Streaming;

/// Streams the world around this entity, usually the camera. The viewer within gives the range,
/// priority and so on. Its position is the entity's, as is its direction unless it states one.
///
/// Reflection does not see the viewer within, so one that a scene makes has the default.
#[derive(Component, Reflect, Clone, Debug)]
#[reflect(Component, Clone, Debug, Default, no_auto_register)]
#[require(Transform)]
pub struct StreamingViewer(#[reflect(ignore, default = "usual")] pub Viewer);

fn usual() -> Viewer {
    Viewer::at([0.0; 3])
}

impl Default for StreamingViewer {
    fn default() -> Self {
        Self(usual())
    }
}

#[derive(Default)]
struct Tracked {
    /// `None` until farfield has accepted the viewer.
    id: Option<ViewerId>,
    /// It was refused in the last frame, which has been reported.
    refused: bool,
}

/// What the current world has been told.
#[derive(Default)]
pub(crate) struct Viewers {
    tracked: EntityHashMap<Tracked>,
    /// The viewer that the origin follows, and the bits of how far it may stray.
    anchor: Option<(ViewerId, u64)>,
    /// The world has said that it has none, and the game has yet to hear.
    pub(crate) are_missed: bool,
}

impl Viewers {
    pub(crate) fn ids(&self) -> impl Iterator<Item = ViewerId> {
        self.tracked.values().filter_map(|tracked| tracked.id)
    }
}

impl Streaming {
    /// farfield's id for an entity with a [`StreamingViewer`], from the end of the frame that gave
    /// it one. Each map gives it a new one.
    pub fn viewer(&self, entity: Entity) -> Option<ViewerId> {
        self.viewers.tracked.get(&entity)?.id
    }
}

pub(crate) fn sync(
    streaming: ResMut<Streaming>,
    entities: Query<(Entity, &StreamingViewer, Option<&OriginAnchor>)>,
    // A `GlobalTransform` would be a frame old, and at the origin for a viewer that is new.
    transforms: TransformHelper,
) -> Vec<Error> {
    let streaming = streaming.into_inner();
    let mut viewers = std::mem::take(&mut streaming.viewers);
    viewers.tracked.retain(|&entity, tracked| {
        let stays = entities.contains(entity);
        if let (false, Some(id)) = (stays, tracked.id) {
            // The game is free to have removed it by its id.
            _ = streaming.remove_viewer(id);
        }
        stays
    });

    let (mut errors, mut anchor) = (Vec::new(), None);
    for (entity, StreamingViewer(settings), anchors) in &entities {
        // Like Bevy, it leaves in place an entity whose parent has no transform.
        let Ok(place) = transforms.compute_global_transform(entity) else { continue };
        let forward = place.affine().transform_vector3(Vec3::NEG_Z).as_dvec3();
        let viewer = settings.clone().with_position(streaming.to_world(place.translation()).into());
        let viewer = viewer.with_direction(settings.direction().unwrap_or(forward.into()));
        let tracked = viewers.tracked.entry(entity).or_default();
        let result = match tracked.id {
            Some(id) => streaming.set_viewer(id, viewer),
            None => streaming.add_viewer(viewer).map(|id| tracked.id = Some(id)),
        };
        if !std::mem::replace(&mut tracked.refused, result.is_err()) {
            errors.extend(result.err());
        }
        anchor = anchor.or(tracked.id.zip(anchors.map(|anchor| anchor.metres.to_bits())));
    }

    if std::mem::replace(&mut viewers.anchor, anchor) != anchor {
        streaming.stop_following_with_origin();
        if let Some((id, metres)) = anchor {
            errors.extend(streaming.follow_with_origin(id, f64::from_bits(metres)).err());
        }
    }
    streaming.viewers = viewers;
    errors
}
