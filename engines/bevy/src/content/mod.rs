//! Cooked content as Bevy's own.

use bevy_app::App;
use bevy_ecs::prelude::*;
use farfield::{Actor, Asset, RuntimeBuilder, Upload};

use crate::actors::Base;

pub(crate) mod api {
    /// How cooked content becomes Bevy's.
    #[derive(Clone, Debug, Default)]
    #[non_exhaustive]
    pub struct ContentSettings {}
}

pub(crate) fn register(_: &mut App, _: api::ContentSettings) {}

pub(crate) fn configure(_: &World, builder: RuntimeBuilder) -> RuntimeBuilder {
    builder.only_kinds([])
}

pub(crate) fn begin_frame(_: &mut World) {}

pub(crate) fn upload(_: &mut World, _: &mut Upload) -> bool {
    false
}

pub(crate) fn release(_: &mut World, _: &Asset) -> bool {
    false
}

pub(crate) fn dress(
    world: &mut World,
    entity: Entity,
    _: &Actor,
    base: Base,
    parent: Option<Entity>,
) {
    match parent {
        Some(parent) => crate::hierarchy::spawn_under(world, entity, parent, base),
        None => _ = world.spawn_at(entity, base).expect("it is allocated, and not yet spawned"),
    }
}

pub(crate) fn redress(_: &mut World, _: Entity, _: &Actor) {}
