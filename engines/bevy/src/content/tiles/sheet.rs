//! The meshes of a run, and the frames of their animated tiles.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bevy_asset::RenderAssetUsages;
use bevy_camera::primitives::Aabb;
use bevy_math::{Vec2, Vec3};
use bevy_mesh::{Indices, Mesh, PrimitiveTopology, VertexAttributeValues};
use farfield::content::{Tile, TileQuad, TileRun, Tileset};

type Corners = [[f32; 3]; 4];
type Uvs = [[f32; 2]; 4];

/// Those quads of a run that ever show one texture. Most runs are one sheet.
pub(super) struct Sheet {
    pub(super) texture: Arc<str>,
    pub(super) depth: f64,
    pub(super) mesh: Mesh,
    pub(super) bounds: Aabb,
    pub(super) animation: Option<Animation>,
}

pub(super) struct Animation(Vec<Film>);

/// An animated tile, and the quads that show it.
struct Film {
    /// When each frame ends, in milliseconds, and what it shows if that is in this texture.
    frames: Vec<(u64, Option<Uvs>)>,
    shown: usize,
    quads: Vec<(usize, Corners)>,
}

pub(super) fn build(
    run: TileRun<'_>,
    tileset: Option<Tileset<'_>>,
    usage: RenderAssetUsages,
) -> Vec<Sheet> {
    let animated = |quad: TileQuad| {
        let tile = tileset.filter(|_| quad.is_animated())?.tile(quad.tile());
        tile.filter(|tile| tile.frames().len() > 0)
    };
    let tiles: BTreeMap<u32, Tile<'_>> =
        run.quads().filter_map(animated).map(|tile| (tile.id(), tile)).collect();
    let frames = tiles.values().flat_map(Tile::frames);
    let textures: BTreeSet<&str> =
        frames.map(|frame| frame.image().texture()).chain([run.texture()]).collect();
    textures.into_iter().filter_map(|texture| sheet(run, &tiles, texture, usage)).collect()
}

fn sheet(
    run: TileRun<'_>,
    animated: &BTreeMap<u32, Tile<'_>>,
    texture: &str,
    usage: RenderAssetUsages,
) -> Option<Sheet> {
    let films = animated.iter().filter_map(|(id, tile)| Some((*id, Film::of(*tile, texture)?)));
    let mut films: BTreeMap<u32, Film> = films.collect();
    let (mut positions, mut uvs) = (Vec::<Corners>::new(), Vec::<Uvs>::new());
    for quad in run.quads() {
        let corners = quad.corners().map(|[x, z]| [x, 0.0, z]);
        if quad.is_animated() && animated.contains_key(&quad.tile()) {
            let Some(film) = films.get_mut(&quad.tile()) else { continue };
            film.quads.push((positions.len(), corners));
        } else if texture != run.texture() {
            continue;
        }
        positions.push(corners);
        uvs.push(inset(quad.uvs()));
    }
    let bounds = Aabb::enclosing(positions.as_flattened().iter().copied().map(Vec3::from))?;
    // They widen when they must.
    let mut indices = Indices::U16(Vec::new());
    (0..positions.len() as u32)
        .for_each(|at| indices.extend([0, 2, 1, 0, 3, 2].map(|it| at * 4 + it)));

    let animation = (!films.is_empty()).then(|| Animation(films.into_values().collect()));
    let usage = if animation.is_some() { usage | RenderAssetUsages::MAIN_WORLD } else { usage };
    let mut mesh = Mesh::new(PrimitiveTopology::TriangleList, usage)
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, vec![[0.0, 1.0, 0.0]; positions.len() * 4])
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions.into_flattened())
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs.into_flattened())
        .with_inserted_indices(indices);
    animation.iter().for_each(|animation| animation.write(&mut mesh));
    Some(Sheet { texture: texture.into(), depth: run.depth(), mesh, bounds, animation })
}

/// Moves the edges in by a small part of a texel. On the very edge, a GPU's rounding would read the
/// next tile, and show a seam.
fn inset(uvs: Uvs) -> Uvs {
    let (from, to) = (Vec2::from(uvs[0]), Vec2::from(uvs[2]));
    let step =
        ((to - from) / 2048.0).clamp(Vec2::splat(-1.0 / 32_768.0), Vec2::splat(1.0 / 32_768.0));
    let (from, to) = (from + step, to - step);
    [[from.x, from.y], [to.x, from.y], [to.x, to.y], [from.x, to.y]]
}

impl Film {
    /// `None` if no frame is in this texture.
    fn of(tile: Tile<'_>, texture: &str) -> Option<Self> {
        let (mut frames, mut end) = (Vec::new(), 0);
        for frame in tile.frames() {
            // A frame of no duration lasts for ever.
            end = if frame.milliseconds() == 0 {
                u64::MAX
            } else {
                end + u64::from(frame.milliseconds())
            };
            let image = Some(frame.image()).filter(|image| image.texture() == texture);
            frames.push((end, image.map(|image| inset(image.uvs()))));
            if end == u64::MAX {
                break;
            }
        }
        let is_seen = frames.iter().any(|(_, uvs)| uvs.is_some());
        is_seen.then_some(Self { frames, shown: 0, quads: Vec::new() })
    }
}

impl Animation {
    /// Returns whether any tile is now at another frame.
    pub(super) fn seek(&mut self, milliseconds: u64) -> bool {
        let mut has_changed = false;
        for Film { frames, shown, .. } in &mut self.0 {
            let time = milliseconds % frames.last().map_or(1, |(end, _)| *end);
            let frame = frames.partition_point(|(end, _)| *end <= time);
            has_changed |= std::mem::replace(shown, frame) != frame;
        }
        has_changed
    }

    /// A quad whose frame is in another texture shrinks to a point.
    pub(super) fn write(&self, mesh: &mut Mesh) {
        let Ok(attributes) = mesh.try_attributes_mut() else { return };
        let quads = || {
            let with_frames = self.0.iter().map(|film| (&film.quads, film.frames[film.shown].1));
            with_frames.flat_map(|(quads, uvs)| quads.iter().map(move |(at, it)| (*at, *it, uvs)))
        };
        for (attribute, values) in attributes {
            match values {
                VertexAttributeValues::Float32x3(values)
                    if *attribute == Mesh::ATTRIBUTE_POSITION =>
                {
                    for (at, corners, uvs) in quads() {
                        set(values, at, if uvs.is_some() { corners } else { [corners[0]; 4] });
                    }
                }
                VertexAttributeValues::Float32x2(values) if *attribute == Mesh::ATTRIBUTE_UV_0 => {
                    quads().for_each(|(at, _, uvs)| set(values, at, uvs.unwrap_or_default()));
                }
                _ => {}
            }
        }
    }
}

/// The game may have changed the mesh.
fn set<T>(values: &mut [T], quad: usize, corners: [T; 4]) {
    if let Some(old) = values.as_chunks_mut().0.get_mut(quad) {
        *old = corners;
    }
}
