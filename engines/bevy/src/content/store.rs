//! What stands in Bevy for each uploaded asset, and the ways that all kinds share.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use bevy_asset::{Asset, Assets, Handle, RenderAssetUsages};
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use farfield::{AssetHandle, Kind};

use super::api::{ContentSettings, StreamedCollision};
use super::looks::{Look, LookKey};
use super::{clip, material, mesh, model, remake, rig, runtime, runtime_mut, texture, tiles};

type Table<T> = HashMap<AssetHandle, T>;

#[derive(Resource)]
pub(super) struct Content {
    pub(super) settings: ContentSettings,
    pub(super) textures_for: Arc<texture::Target>,

    pub(super) meshes: Table<mesh::Filed>,
    pub(super) models: Table<Box<[model::Part]>>,
    pub(super) textures: Table<texture::Filed>,
    pub(super) materials: Table<material::Filed>,
    pub(super) skins: Table<rig::Skin>,
    pub(super) clips: Table<clip::Filed>,
    pub(super) collisions: Table<StreamedCollision>,
    pub(super) chunks: Table<tiles::Filed>,

    pub(super) looks: HashMap<LookKey, Look>,
    /// The default material lasts as long as any part of a model has it.
    pub(super) unpainted_parts: usize,
    /// Chunks with animated tiles, the next to be looked at first. Some may have been released.
    pub(super) animated: VecDeque<AssetHandle>,
    pub(super) remakes: remake::Remakes,
}

impl Content {
    pub(super) fn new(settings: ContentSettings) -> Self {
        let target = texture::Target { usage: settings.texture_usage, formats: OnceLock::new() };
        let (meshes, models, textures, materials, skins, clips, collisions, chunks) =
            Default::default();
        let (looks, unpainted_parts, animated, remakes) = Default::default();
        Self {
            settings,
            textures_for: Arc::new(target),
            meshes,
            models,
            textures,
            materials,
            skins,
            clips,
            collisions,
            chunks,
            looks,
            unpainted_parts,
            animated,
            remakes,
        }
    }

    /// How many times an asset is in memory: an app with a GPU may keep it on both sides.
    pub(super) fn copies(&self, usage: RenderAssetUsages) -> u64 {
        1 + u64::from(self.textures_for.formats.get().is_some() && usage.is_all())
    }
}

pub(super) fn content(world: &mut World) -> &mut Content {
    world.resource_mut::<Content>().into_inner()
}

/// An asset that the one being uploaded names.
pub(super) fn find(world: &World, name: &str, kind: Kind) -> Option<AssetHandle> {
    runtime(world).asset(name).filter(|asset| asset.kind() == kind).map(|asset| asset.handle())
}

pub(super) fn report_size(world: &mut World, asset: AssetHandle, bytes: u64) {
    runtime_mut(world).set_asset_bytes(asset, bytes);
}

pub(super) fn add<A: Asset>(world: &mut World, asset: A) -> Handle<A> {
    world.resource_mut::<Assets<A>>().add(asset)
}

/// Puts an asset in the place of an older one, which a worker frees.
pub(super) fn replace<A: Asset>(world: &mut World, handle: &Handle<A>, asset: A) {
    let mut assets = world.resource_mut::<Assets<A>>();
    let old = assets.get_mut(handle).map(|mut old| std::mem::replace(&mut *old, asset));
    discard(world, old);
}

/// Takes an asset out, unless the game still has a handle to it. Bevy would free it in the next
/// frame, on one of its own threads.
pub(super) fn take<A: Asset>(world: &mut World, handle: &Handle<A>) -> Option<A> {
    match handle {
        Handle::Strong(holders) if Arc::strong_count(holders) == 1 => {
            world.resource_mut::<Assets<A>>().remove(handle)
        }
        _ => None,
    }
}

/// Has a worker free an asset, unless the game still has a handle to it.
pub(super) fn free<A: Asset>(world: &mut World, handle: Handle<A>) {
    let asset = take(world, &handle);
    discard(world, asset);
}

pub(super) fn discard(world: &World, value: Option<impl Send + 'static>) {
    if let Some(value) = value {
        runtime(world).loader().discard(value);
    }
}
