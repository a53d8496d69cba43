//! The resource: farfield's world, and what in Bevy stands for each of its handles.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use farfield::{ActorHandle, AssetHandle, ViewerId};

use crate::assets::Uploaded;
use crate::viewers::Tracked;

/// The world that is streaming. It dereferences to a [`farfield::World`], for readiness, requests,
/// layers, actors and statistics. Hooks and observers can use it while entities come and go.
///
/// The plugin opens its frames: use [`flush`](crate::flush) and [`close`](crate::close) in place of
/// the world's own, whose changes would not reach Bevy.
#[derive(Resource, Debug)]
pub struct Streaming {
    pub(crate) world: farfield::World,
    pub(crate) budget: Duration,
    /// A frame's changes are being carried out.
    pub(crate) draining: bool,
    pub(crate) assets: HashMap<AssetHandle, Uploaded>,
    pub(crate) entities: HashMap<ActorHandle, Entity>,
    pub(crate) viewers: EntityHashMap<Tracked>,
}

impl Streaming {
    pub(crate) fn new(world: farfield::World, budget: Duration) -> Self {
        let (assets, entities, viewers) = Default::default();
        Self { world, budget, draining: false, assets, entities, viewers }
    }

    /// The entity of a spawned actor.
    pub fn entity(&self, actor: ActorHandle) -> Option<Entity> {
        self.entities.get(&actor).copied()
    }

    /// farfield's id for an entity with a [`StreamingViewer`](crate::StreamingViewer), from the end
    /// of the frame that gave it one.
    pub fn viewer(&self, entity: Entity) -> Option<ViewerId> {
        self.viewers.get(&entity)?.id
    }

    /// Changes the [budget](crate::FarfieldPlugin::budget), as behind a loading screen.
    pub fn set_budget(&mut self, budget: Duration) {
        self.budget = budget;
    }
}

impl Deref for Streaming {
    type Target = farfield::World;

    fn deref(&self) -> &farfield::World {
        &self.world
    }
}

impl DerefMut for Streaming {
    fn deref_mut(&mut self) -> &mut farfield::World {
        &mut self.world
    }
}
