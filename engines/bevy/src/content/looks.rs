//! Bevy's materials, of whatever types the hooks make. A *look* is one of them.

use std::sync::Arc;

use bevy_asset::{Asset, Assets, Handle};
use bevy_ecs::bundle::NoBundleEffect;
use bevy_ecs::prelude::*;
use farfield::AssetHandle;
use farfield::content::{Material, Slot};

use super::api::CookedMaterial;
use super::dress::{Drawn, Seat, remove};
use super::store::{self, Content, content};
use super::{texture, tiles};

/// What a look is made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Paint {
    Default,
    Material(AssetHandle),
    /// A texture, as a layer draws it.
    Tiles(AssetHandle, tiles::Style),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct LookKey {
    pub(super) paint: Paint,
    pub(super) mirrored: bool,
}

impl Paint {
    pub(super) fn is_tiles(self) -> bool {
        matches!(self, Self::Tiles(..))
    }
}

pub(super) type Look = Arc<dyn Wear>;

/// A material, which can put itself on an entity.
pub(super) trait Wear: Send + Sync {
    /// Does so along with all else, so that the entity moves to no other table.
    fn put_on(&self, world: &mut World, entity: Entity, seat: Seat, drawn: Drawn);
    /// Asks its hook again, and keeps its handle.
    fn remake(&self, _: &mut World, _: &CookedMaterial<'_>) {}
    fn free(&self, _: &mut World) {}
}

/// For a mesh that no hook gave a material.
struct Bare;

impl Wear for Bare {
    fn put_on(&self, world: &mut World, entity: Entity, seat: Seat, drawn: Drawn) {
        seat.fill(world, entity, drawn);
    }
}

type Make<M> = dyn Fn(&CookedMaterial<'_>, &World) -> Option<M> + Send + Sync;

pub(super) struct Substitute<M: Asset, C> {
    pub(super) wear: fn(Handle<M>) -> C,
    pub(super) make: Box<Make<M>>,
}

pub(super) trait Hook: Send + Sync {
    fn can_make(&self, world: &World) -> bool;
    fn take_off(&self, world: &mut World, entity: Entity);
    fn look(self: Arc<Self>, world: &mut World, cooked: &CookedMaterial<'_>) -> Option<Look>;
}

impl<M: Asset, C: Bundle<Effect: NoBundleEffect>> Hook for Substitute<M, C> {
    fn can_make(&self, world: &World) -> bool {
        world.contains_resource::<Assets<M>>()
    }

    fn take_off(&self, world: &mut World, entity: Entity) {
        remove::<C>(world, entity);
    }

    fn look(self: Arc<Self>, world: &mut World, cooked: &CookedMaterial<'_>) -> Option<Look> {
        let material = self.can_make(world).then(|| (self.make)(cooked, world))??;
        Some(Arc::new(Made { handle: store::add(world, material), hook: self }))
    }
}

struct Made<M: Asset, C> {
    handle: Handle<M>,
    hook: Arc<Substitute<M, C>>,
}

impl<M: Asset, C: Bundle<Effect: NoBundleEffect>> Wear for Made<M, C> {
    fn put_on(&self, world: &mut World, entity: Entity, seat: Seat, drawn: Drawn) {
        seat.fill(world, entity, (drawn, (self.hook.wear)(self.handle.clone())));
    }

    fn remake(&self, world: &mut World, cooked: &CookedMaterial<'_>) {
        if let Some(material) = (self.hook.make)(cooked, world) {
            store::replace(world, &self.handle, material);
        }
    }

    fn free(&self, world: &mut World) {
        // It is small, and must let go of its images before they are released.
        drop(store::take(world, &self.handle));
    }
}

/// The look for a key, which is made at its first use.
pub(super) fn wear(world: &mut World, key: LookKey) -> Look {
    if let Some(look) = world.resource::<Content>().looks.get(&key) {
        return look.clone();
    }
    let hooks = content(world).settings.hooks.clone();
    let look = with_cooked(world, key, |world, cooked| {
        hooks.into_iter().rev().find_map(|hook| hook.look(world, cooked))
    });
    content(world).looks.entry(key).or_insert(look.unwrap_or_else(|| Arc::new(Bare))).clone()
}

/// Makes a look again, if it is still in use, since it has another image.
pub(super) fn refresh(world: &mut World, key: LookKey) {
    if let Some(look) = content(world).looks.get(&key).cloned() {
        with_cooked(world, key, |world, cooked| look.remake(world, cooked));
    }
}

pub(super) fn forget(world: &mut World, paint: Paint) {
    for mirrored in [false, true] {
        if let Some(look) = content(world).looks.remove(&LookKey { paint, mirrored }) {
            look.free(world);
        }
    }
}

fn with_cooked<T>(
    world: &mut World,
    key: LookKey,
    then: impl FnOnce(&mut World, &CookedMaterial<'_>) -> T,
) -> T {
    let (material, texture);
    let (name, values, textures) = match key.paint {
        Paint::Material(handle) if let Some(filed) = content(world).materials.get(&handle) => {
            material = filed.clone();
            (Some(material.asset.name()), material.values(), material.textures.clone())
        }
        Paint::Tiles(handle, style)
            if let Some(filed) = content(world).textures.get_mut(&handle) =>
        {
            filed.tile_paints.push(key.paint);
            texture = filed.asset.clone();
            (Some(texture.name()), style.material(texture.name()), vec![(Slot::BaseColor, handle)])
        }
        _ => (None, Material::default(), Vec::new()),
    };
    let images = textures.into_iter().filter_map(|(slot, handle)| {
        Some((slot, texture::image(world, handle, values.texture(slot)?.sampler, Some(key))?))
    });
    let cooked = CookedMaterial { key, name, values, images: images.collect() };
    then(world, &cooked)
}
