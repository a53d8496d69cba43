//! Cooked content as Bevy's own. Workers build the assets; the game thread only files them, and
//! puts their handles on entities.
//!
//! A reload may leave two versions of a name uploaded, so all is filed by handle, and the names in
//! a payload are resolved during its upload.

mod clip;
mod collision;
mod dress;
mod lights;
mod looks;
mod material;
mod mesh;
mod model;
mod morph;
mod remake;
mod rig;
mod settings;
mod store;
mod texels;
mod texture;
mod tiles;

use bevy_animation::AnimationClip;
use bevy_animation::graph::AnimationGraph;
use bevy_app::{App, PostUpdate};
use bevy_asset::{AssetApp, AssetEventSystems, AssetServer, Assets};
use bevy_ecs::prelude::*;
use bevy_image::{CompressedImageFormatSupport, Image};
use bevy_mesh::Mesh;
use bevy_mesh::skinning::SkinnedMeshInverseBindposes;
use bevy_transform::TransformSystems;
use farfield::{Asset, Kind, RuntimeBuilder, Upload, content};

pub(crate) use self::dress::{dress, redress};
use self::store::Content;
use crate::{Streaming, StreamingSystems};

/// What the crate publishes of this module.
pub(crate) mod api {
    pub use super::collision::{CollisionShape, StreamedCollision};
    pub use super::lights::StreamedCamera;
    pub use super::material::{CookedMaterial, MaterialName};
    pub use super::rig::Clips;
    pub use super::settings::ContentSettings;
    pub use super::tiles::StreamedTiles;
}

const BUFFER: Kind = content::BUFFER_KIND;
const CHUNK: Kind = content::TILE_CHUNK_KIND;
const CLIP: Kind = content::CLIP_KIND;
const COLLISION: Kind = content::COLLISION_KIND;
const MATERIAL: Kind = content::MATERIAL_KIND;
const MESH: Kind = content::MESH_KIND;
const MODEL: Kind = content::MODEL_KIND;
const MORPH: Kind = content::MORPH_KIND;
const SKIN: Kind = content::SKIN_KIND;
const TEXTURE: Kind = content::TEXTURE_KIND;
const TILESET: Kind = content::TILESET_KIND;

const MESH_INPUTS: [Kind; 2] = [BUFFER, MORPH];

pub(crate) fn register(app: &mut App, settings: api::ContentSettings) {
    if app.world().contains_resource::<AssetServer>() {
        app.init_asset::<api::CollisionShape>();
    }
    app.insert_resource(Content::new(settings));
    // A system that runs costs a task on another thread, even with nothing to do.
    let systems = (
        tiles::animate.run_if(|content: Res<Content>| !content.animated.is_empty()),
        tiles::drift.run_if(any_with_component::<tiles::Drift>),
        morph::keep_changed.run_if(any_match_filter::<morph::Morphed>),
    );
    app.add_systems(
        PostUpdate,
        systems
            .after(StreamingSystems)
            .before(TransformSystems::Propagate)
            .before(AssetEventSystems),
    );
}

/// The kinds that this app can use, with the plugins that it has so far.
pub(crate) fn kinds(world: &World) -> Vec<Kind> {
    let settings = &world.resource::<Content>().settings;
    let draws = settings.draws
        && world.contains_resource::<Assets<Mesh>>()
        && world.contains_resource::<Assets<SkinnedMeshInverseBindposes>>();
    let paints = draws && settings.hooks.iter().any(|hook| hook.can_make(world));
    let animates = world.contains_resource::<Assets<AnimationClip>>()
        && world.contains_resource::<Assets<AnimationGraph>>();
    let kinds: [(bool, &[Kind]); 6] = [
        (true, &[COLLISION, CHUNK, TILESET]),
        (draws, &[MODEL, MESH, BUFFER, MORPH, SKIN]),
        (paints, &[MATERIAL]),
        (paints && world.contains_resource::<Assets<Image>>(), &[TEXTURE]),
        (animates, &[CLIP]),
        (true, &settings.other_kinds),
    ];
    kinds.into_iter().filter(|(loads, _)| *loads).flat_map(|(_, kinds)| kinds).copied().collect()
}

/// Has a runtime load those kinds, and prepare each.
pub(crate) fn configure(world: &World, builder: RuntimeBuilder) -> RuntimeBuilder {
    let (content, kinds) = (world.resource::<Content>(), kinds(world));
    let (usage, textures) = (content.settings.mesh_usage, content.textures_for.clone());
    let draws = kinds.contains(&MESH);
    builder
        .only_kinds(kinds)
        .preparer(MESH, move |package| mesh::prepare(package, usage))
        .preparer_inputs(MESH, MESH_INPUTS)
        .preparer(CHUNK, move |package| tiles::prepare(package, draws.then_some(usage)))
        .preparer_inputs(CHUNK, [TILESET])
        .preparer(TEXTURE, move |package| texture::prepare(package, &textures))
        .preparer(MODEL, model::prepare)
        .preparer(MATERIAL, material::prepare)
        .preparer(SKIN, rig::prepare_skin)
        .preparer(CLIP, clip::prepare)
        .preparer(COLLISION, collision::prepare)
}

pub(crate) fn begin_frame(world: &mut World) {
    // The renderer tells of its GPU only once all plugins are built.
    if let Some(support) = world.get_resource::<CompressedImageFormatSupport>() {
        world.resource::<Content>().textures_for.formats.get_or_init(|| support.0);
    }
    remake::advance(world);
}

/// Returns false for an upload that is the game's.
pub(crate) fn upload(world: &mut World, upload: &mut Upload) -> bool {
    let asset = upload.asset().clone();
    let filed = match asset.kind() {
        // The runtime keeps these for the preparers.
        BUFFER | MORPH | TILESET => Some(()),
        MESH => upload.take_prepared().map(|it| mesh::upload(world, &asset, it)),
        MODEL => upload.take_prepared().map(|it| model::upload(world, &asset, it)),
        TEXTURE => upload.take_prepared().map(|it| texture::upload(world, &asset, it)),
        MATERIAL => upload.take_prepared().map(|it| material::upload(world, &asset, it)),
        SKIN => upload.take_prepared().map(|it| rig::upload_skin(world, &asset, it)),
        CLIP => upload.take_prepared().map(|it| clip::upload(world, &asset, it)),
        COLLISION => upload.take_prepared().map(|it| collision::upload(world, &asset, it)),
        CHUNK => upload.take_prepared().map(|it| tiles::upload(world, &asset, it)),
        _ => None,
    };
    filed.is_some()
}

/// Returns false for an asset that is the game's.
pub(crate) fn release(world: &mut World, asset: &Asset) -> bool {
    let handle = asset.handle();
    let freed = match asset.kind() {
        BUFFER | MORPH | TILESET => Some(()),
        MESH => mesh::release(world, handle),
        MODEL => model::release(world, handle),
        TEXTURE => texture::release(world, handle),
        MATERIAL => material::release(world, handle),
        SKIN => rig::release_skin(world, handle),
        CLIP => clip::release(world, handle),
        COLLISION => collision::release(world, handle),
        CHUNK => tiles::release(world, handle),
        _ => None,
    };
    freed.is_some()
}

fn runtime(world: &World) -> &farfield::Runtime {
    world.resource::<Streaming>().runtime()
}

fn runtime_mut(world: &mut World) -> &mut farfield::Runtime {
    world.resource_mut::<Streaming>().into_inner().runtime_mut()
}
