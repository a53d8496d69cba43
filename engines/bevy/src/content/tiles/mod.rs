//! Tile maps. Each run of a chunk is a blended mesh, lifted by its depth, so that Bevy's sorting
//! draws them in order for a camera that looks straight down.

mod motion;
mod sheet;
mod style;

use std::sync::Arc;

use bevy_asset::{Handle, RenderAssetUsages};
use bevy_camera::primitives::Aabb;
use bevy_camera::visibility::{NoAutoAabb, Visibility};
use bevy_ecs::prelude::*;
use bevy_light::NotShadowCaster;
use bevy_mesh::{Mesh, Mesh3d};
use bevy_transform::components::Transform;
use farfield::content::{Tile, TileChunk, TileQuad, Tileset};
use farfield::loader::{BoxError, Bytes, Package};
use farfield::{Actor, Asset, AssetHandle};

pub(super) use self::motion::{Drift, animate, drift};
use self::sheet::{Animation, Sheet};
pub(super) use self::style::Style;
use super::api::MaterialName;
use super::dress::{Seat, insert, new_piece, remove};
use super::looks::{self, LookKey, Paint};
use super::store::{self, content};
use super::{TEXTURE, mesh, texture};

const CHECKED: &str = "a worker has checked it";

/// On an actor that is a chunk of a tile map, an image or a tile object: its tiles, for game logic.
/// A server has it too. What is drawn are the actor's children.
#[derive(Component, Clone, Debug)]
#[component(immutable)]
pub struct StreamedTiles(Arc<Payloads>);

#[derive(Debug)]
struct Payloads {
    chunk: Bytes,
    tilesets: Vec<(Box<str>, Bytes)>,
}

impl StreamedTiles {
    /// The cooked chunk. Each call checks it again.
    pub fn chunk(&self) -> TileChunk<'_> {
        TileChunk::parse(&self.0.chunk).expect(CHECKED)
    }

    /// Each tile as it is placed, with what its tileset says of it: its class, properties and
    /// collision shapes. [`TileQuad::place`] gives a shape's X and Z in the actor's space.
    ///
    /// It takes a pass over the tilesets, so call it when the component is inserted.
    pub fn tiles(&self) -> Vec<(TileQuad, Tile<'_>)> {
        let tilesets = self.tilesets().expect(CHECKED);
        let mut tiles = Vec::new();
        for run in self.chunk().runs() {
            if let Some(set) = tilesets.get(run.tileset()) {
                tiles.extend(run.quads().filter_map(|it| Some((it, set.tile(it.tile())?))));
            }
        }
        tiles
    }

    fn tilesets(&self) -> Result<Tilesets<'_>, BoxError> {
        let mut tilesets = Vec::new();
        for (name, bytes) in &self.0.tilesets {
            let set = Tileset::parse(bytes).map_err(|cause| format!("in {name:?}: {cause}"))?;
            tilesets.push((&**name, set));
        }
        Ok(Tilesets(tilesets))
    }
}

struct Tilesets<'a>(Vec<(&'a str, Tileset<'a>)>);

impl<'a> Tilesets<'a> {
    fn get(&self, name: Option<&str>) -> Option<Tileset<'a>> {
        self.0.iter().find(|(other, _)| Some(*other) == name).map(|(_, set)| *set)
    }
}

pub(super) struct Prepared(StreamedTiles, Vec<Sheet>);

pub(super) struct Filed {
    tiles: StreamedTiles,
    draws: Vec<Draw>,
    /// Each with the index of its draw.
    animations: Vec<(usize, Animation)>,
}

#[derive(Clone)]
struct Draw {
    mesh: Handle<Mesh>,
    bounds: Aabb,
    depth: f64,
    texture: Option<AssetHandle>,
    name: MaterialName,
}

/// Marks an actor that is hidden by its properties, not by the game.
#[derive(Component)]
struct Concealed;

/// With no `usage`, it makes no meshes.
pub(super) fn prepare(
    package: &Package,
    usage: Option<RenderAssetUsages>,
) -> Result<Prepared, BoxError> {
    let chunk = TileChunk::parse(package.bytes())?;
    let tilesets = package.dependencies().iter().map(|it| (it.name().into(), it.bytes().clone()));
    let payloads = Payloads { chunk: package.bytes().clone(), tilesets: tilesets.collect() };
    let tiles = StreamedTiles(Arc::new(payloads));
    let (tilesets, mut sheets) = (tiles.tilesets()?, Vec::new());
    if let Some(usage) = usage {
        for run in chunk.runs() {
            sheets.extend(sheet::build(run, tilesets.get(run.tileset()), usage));
        }
    }
    Ok(Prepared(tiles, sheets))
}

pub(super) fn upload(world: &mut World, asset: &Asset, Prepared(tiles, sheets): Prepared) {
    let key = asset.handle();
    let mut bytes = tiles.0.chunk.len() as u64;
    let mut filed = Filed { tiles, draws: Vec::new(), animations: Vec::new() };
    for Sheet { texture, depth, mesh, bounds, animation } in sheets {
        bytes += mesh::size_bytes(world, &mesh);
        let name = MaterialName(Some(texture.clone()));
        let texture = store::find(world, &texture, TEXTURE);
        // The image reaches the GPU at the pace of uploads, not with the first actor.
        drop(texture.and_then(|texture| texture::image(world, texture, Style::sampler(), None)));
        filed.animations.extend(animation.map(|animation| (filed.draws.len(), animation)));
        let mesh = store::add(world, mesh);
        filed.draws.push(Draw { mesh, bounds, depth, texture, name });
    }
    if !filed.animations.is_empty() {
        content(world).animated.push_back(key);
    }
    content(world).chunks.insert(key, filed);
    store::report_size(world, key, bytes);
}

pub(super) fn release(world: &mut World, chunk: AssetHandle) -> Option<()> {
    let filed = content(world).chunks.remove(&chunk)?;
    let meshes: Vec<_> = filed.draws.iter().filter_map(|it| store::take(world, &it.mesh)).collect();
    store::discard(world, Some((meshes, filed.animations)));
    Some(())
}

pub(super) fn dress(world: &mut World, entity: Entity, actor: &Actor, chunk: AssetHandle) {
    let content = content(world);
    let Some(filed) = content.chunks.get(&chunk) else { return };
    let (tiles, draws) = (filed.tiles.clone(), filed.draws.clone());
    let layer_height = f64::from(content.settings.tile_layer_height);
    let actor_depth = actor.property("tiled.depth").and_then(|it| it.as_f64()).unwrap_or(0.0);
    let style = Style::of(actor);
    if actor.property("tiled.hidden").and_then(|it| it.as_bool()) == Some(true) {
        insert(world, entity, (Visibility::Hidden, Concealed));
    } else if world.get::<Concealed>(entity).is_some() {
        remove::<Concealed>(world, entity);
        insert(world, entity, Visibility::Inherited);
    }
    for Draw { mesh, bounds, depth, texture, name } in draws {
        let Some(piece) = new_piece(world, entity) else { return };
        let mut place =
            Transform::from_xyz(0.0, ((actor_depth + depth) * layer_height) as f32, 0.0);
        let drift = Drift::of(actor, style, bounds, &mut place);
        let paint = texture.map(|texture| Paint::Tiles(texture, style));
        let (seat, drawn) = (Seat::Piece(entity, place), (Mesh3d(mesh), bounds, NoAutoAabb, name));
        match paint.map(|paint| looks::wear(world, LookKey { paint, mirrored: false })) {
            Some(wear) => wear.put_on(world, piece, seat, drawn),
            None => seat.fill(world, piece, drawn),
        }
        match drift {
            Some(drift) => insert(world, piece, (NotShadowCaster, drift)),
            None => insert(world, piece, NotShadowCaster),
        }
    }
    if world.get::<StreamedTiles>(entity).is_none() {
        insert(world, entity, tiles);
    }
}
