//! Tile layers, image layers and tile objects to chunks of quads.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use farfield_content::{TILE_CHUNK_KIND, TileChunkWriter, TileQuad};
use rustc_hash::FxHashMap;

use super::grid::{Grid, Orientation, Point, Rect, add, corners, sub};
use super::images::{self, Patch};
use super::model::{CHUNK, Cells, Flips, Image, Map, Object, Shape, Tileset};
use super::properties::Classes;
use super::tileset::{CookedTileset, Paint, Sprite};
use crate::Stage;
use crate::error::{CookError, Result};
use crate::job::Job;
use crate::store::{Asset, Draft};

/// A part of a layer that is one actor.
pub(super) struct Chunk {
    /// Its column and row among the layer's chunks.
    pub place: [i64; 2],
    /// In the layer's pixels, as is `drawn`.
    pub origin: Point,
    pub drawn: Rect,
    /// Within the layer, from 0 to below 1.
    pub depth: f64,
    pub asset: Arc<Asset>,
}

/// Makes chunks, and each tileset once something draws from it.
pub(super) struct Painter<'a, 'b> {
    pub job: &'a mut Job<'b>,
    pub classes: &'a Classes,
    pub tilesets: &'a mut BTreeMap<usize, Arc<CookedTileset>>,
    pub pixels_per_metre: f64,
}

/// A global id, as it is drawn from the corner of its cell.
struct Stamp {
    tileset: Arc<CookedTileset>,
    sprite: Sprite,
    corners: [Point; 4],
}

/// Quads that are drawn in one call.
struct Run<'a> {
    paint: Paint<'a>,
    depth: f64,
    quads: Vec<TileQuad>,
}

impl Painter<'_, '_> {
    /// `label` names the layer in packages and warnings.
    pub fn tile_layer(&mut self, map: &Map, cells: &Cells, label: &str) -> Result<Vec<Chunk>> {
        let (grid, stamps) = (map.grid, self.stamps(map, cells, label)?);
        let cell = Rect { min: [0.0; 2], max: grid.cell_size() };
        let stays_in_cell = |stamp: &Stamp| {
            let is_within = |at: f64, axis: usize| (-1e-6..cell.max[axis] + 1e-6).contains(&at);
            stamp.corners.iter().all(|&[x, y]| is_within(x, 0) && is_within(y, 1))
        };
        let is_flat = matches!(grid.orientation, Orientation::Orthogonal { .. })
            && stamps.values().all(stays_in_cell);
        let order = (!is_flat).then(|| Order::of(&grid, cells));

        let chunks: Vec<_> = cells.iter().collect();
        let made = self.job.options.reporter.map(Stage::Meshes, &chunks, |&(&place, gids)| {
            let first = place.map(|at| at * CHUNK);
            let (origin, mut tiles, mut drawn) = (grid.corner(first), Vec::new(), None::<Rect>);
            for (within, gid) in cells_of_a_chunk().zip(gids.iter()) {
                let Some(stamp) = stamps.get(gid) else { continue };
                let cell = [first[0] + within[0], first[1] + within[1]];
                let corners = stamp.corners.map(|corner| add(corner, grid.corner(cell)));
                drawn = drawn.into_iter().chain(Rect::around(corners)).reduce(Rect::union);
                let quad = stamp.tileset.quad(&stamp.sprite, self.in_metres(corners, origin));
                let quad = quad.with_cell(within.map(|at| at as u8));
                tiles.push((grid.turn(cell), stamp.tileset.paint(&stamp.sprite), quad));
            }
            let Some(drawn) = drawn else { return Ok(None) };
            let runs = runs_of(tiles, order.as_ref());
            let name = format!("{label}/{}_{}", place[0], place[1]);
            Ok(Some(((place, origin, drawn, runs[0].depth), self.draft(name, &runs)?)))
        })?;
        Ok(self.chunks(made.into_iter().flatten().collect()))
    }

    /// One that repeats stays whole, so that an engine has one quad to repeat.
    pub fn image_layer(&mut self, image: &Image, repeats: bool, label: &str) -> Result<Vec<Chunk>> {
        let (textures, patches) = if repeats {
            let textures = images::whole(self.job, image, label)?;
            let patch = Patch { texture: 0, corner: [0; 2], size: textures[0].1 };
            (textures, vec![patch])
        } else {
            images::pieces(self.job, image, label)?
        };
        let mut made = Vec::new();
        for patch in patches {
            let (origin, size) = (patch.corner.map(f64::from), patch.size.map(f64::from));
            let quad = TileQuad::new(self.in_metres(corners(size), [0.0; 2]), [0.0, 0.0, 1.0, 1.0]);
            let paint = Paint { texture: &textures[patch.texture].0, tileset: None, alone: None };
            let place = patch.corner.map(|at| i64::from(at / images::PAGE));
            let name = format!("{label}/{}_{}", place[0], place[1]);
            let draft = self.draft(name, &[Run { paint, depth: 0.0, quads: vec![quad] }])?;
            made.push(((place, origin, Rect { min: origin, max: add(origin, size) }, 0.0), draft));
        }
        Ok(self.chunks(made))
    }

    /// What a tile object draws, and its corners from its position and before its rotation. An
    /// object with no size gets its tile's.
    pub fn tile_object(
        &mut self,
        grid: &Grid,
        object: &mut Object,
        label: &str,
    ) -> Result<Option<(Arc<Asset>, [Point; 4])>> {
        let Shape::Tile(source, id, flips) = &object.shape else { return Ok(None) };
        let Some((tileset, sprite)) = self.sprite(source, *id, label)? else { return Ok(None) };
        for (side, own) in object.size.iter_mut().zip(sprite.size()) {
            *side = if *side == 0.0 { own } else { *side };
        }
        let corners =
            grid.quad(source, sprite.size(), *flips, grid.outline(object)[3], object.size);
        let quads = vec![tileset.quad(&sprite, self.in_metres(corners, [0.0; 2]))];
        let run = Run { paint: tileset.paint(&sprite), depth: 0.0, quads };
        let mut draft = self.draft(String::new(), &[run])?;
        // Which size or flip of a tile comes first must not decide who gets a plain name.
        (draft.folder, draft.name) = (format!("tiles/{}/{id}", source.label), None);
        Ok(self.job.store.name(TILE_CHUNK_KIND, &[draft]).pop().map(|asset| (asset, corners)))
    }

    fn stamps(&mut self, map: &Map, cells: &Cells, label: &str) -> Result<FxHashMap<u32, Stamp>> {
        let mut gids = BTreeSet::new();
        for chunk in cells.values() {
            gids.extend(chunk.chunk_by(u32::eq).map(|same| same[0]));
        }
        let (grid, mut stamps) = (&map.grid, FxHashMap::default());
        for gid in gids.into_iter().filter(|gid| Flips::split(*gid).0 != 0) {
            let (plain, flips) = Flips::split(gid);
            let lost = || CookError::invalid(format_args!("{label}: no tileset has tile {plain}"));
            let (index, id) = map.tilesets.find(plain).ok_or_else(lost)?;
            let source = &map.tilesets.0[index].1;
            let Some((tileset, sprite)) = self.sprite(source, id, label)? else { continue };
            let size = if source.fills_cell { grid.cell.map(f64::from) } else { sprite.size() };
            let corners = grid.quad(source, sprite.size(), flips, [0.0, grid.cell_size()[1]], size);
            stamps.insert(gid, Stamp { tileset, sprite, corners });
        }
        Ok(stamps)
    }

    fn sprite(
        &mut self,
        source: &Tileset,
        id: u32,
        label: &str,
    ) -> Result<Option<(Arc<CookedTileset>, Sprite)>> {
        let tileset = match self.tilesets.entry(source.number) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let cooked = CookedTileset::of(self.job, self.classes, source);
                let part = format_args!("the tileset {}", source.label);
                new.insert(Arc::new(cooked.map_err(|error| error.in_part(part))?))
            }
        };
        let sprite = tileset.sprite(id);
        if sprite.is_none() {
            let place = format_args!("{label}: tile {id} of {}", source.label);
            self.job.warnings.left_out("tiles that their tileset no longer has", place);
        }
        Ok(sprite.map(|sprite| (tileset.clone(), *sprite)))
    }

    fn in_metres(&self, corners: [Point; 4], origin: Point) -> [[f32; 2]; 4] {
        corners.map(|corner| sub(corner, origin).map(|at| (at / self.pixels_per_metre) as f32))
    }

    /// Depths count from the first run's, so that equal chunks in different places are one package.
    fn draft(&self, name: String, runs: &[Run]) -> Result<Draft> {
        let (mut writer, mut needs) = (TileChunkWriter::new(), BTreeMap::new());
        for Run { paint, depth, quads } in runs {
            let (texture, tileset, _) = paint.key();
            writer.run(texture, tileset, depth - runs[0].depth, quads.iter().copied());
            needs.extend(paint.tileset.into_iter().chain([paint.texture]).map(|it| (&it.name, it)));
        }
        Ok(Draft {
            folder: "tiles".to_owned(),
            name: Some(name),
            blob: self.job.store.put(&writer.finish().map_err(CookError::invalid)?)?,
            dependencies: needs.into_values().cloned().collect(),
        })
    }

    fn chunks(&mut self, made: Vec<(Facts, Draft)>) -> Vec<Chunk> {
        let (facts, drafts): (Vec<_>, Vec<_>) = made.into_iter().unzip();
        let assets = self.job.store.name(TILE_CHUNK_KIND, &drafts);
        let chunk =
            |((place, origin, drawn, depth), asset)| Chunk { place, origin, drawn, depth, asset };
        facts.into_iter().zip(assets).map(chunk).collect()
    }
}

/// A [`Chunk`] without its asset.
type Facts = ([i64; 2], Point, Rect, f64);

fn cells_of_a_chunk() -> impl Iterator<Item = [i64; 2]> {
    (0..CHUNK * CHUNK).map(|index| [index % CHUNK, index / CHUNK])
}

/// With no `order` no tile covers another, and a run is all that share a texture. Otherwise no order
/// of whole chunks is right, as Tiled draws each row across all of them; so a run ends with its row.
fn runs_of<'a>(
    mut tiles: Vec<([i64; 2], Paint<'a>, TileQuad)>,
    order: Option<&Order>,
) -> Vec<Run<'a>> {
    match order {
        Some(_) => tiles.sort_by_key(|(turn, ..)| *turn),
        None => tiles.sort_by(|a, b| a.1.key().cmp(&b.1.key())),
    }
    let runs =
        tiles.chunk_by(|a, b| a.1.key() == b.1.key() && (order.is_none() || a.0[0] == b.0[0]));
    runs.map(|run| Run {
        paint: run[0].1,
        depth: order.map_or(0.0, |order| order.depth(run[0].0)),
        quads: run.iter().map(|(.., quad)| *quad).collect(),
    })
    .collect()
}

/// The rows and columns of [turns](Grid::turn) that a layer's chunks cover. Empty land between
/// them takes up no depth.
struct Order([Vec<i64>; 2]);

impl Order {
    fn of(grid: &Grid, cells: &Cells) -> Self {
        let mut used = [BTreeSet::new(), BTreeSet::new()];
        let reaches_all = |&[x, y]: &[i64; 2]| y == 0 || x < 2 || x == CHUNK - 1;
        for place in cells.keys() {
            for [x, y] in cells_of_a_chunk().filter(reaches_all) {
                let [row, column] = grid.turn([place[0] * CHUNK + x, place[1] * CHUNK + y]);
                used[0].insert(row);
                used[1].insert(column);
            }
        }
        Self(used.map(Vec::from_iter))
    }

    fn depth(&self, turn: [i64; 2]) -> f64 {
        let [row, column] = [0, 1].map(|axis| self.0[axis].partition_point(|it| *it < turn[axis]));
        fraction(row, self.0[0].len())
            + fraction(column, self.0[1].len()) * fraction(1, self.0[0].len())
    }
}

/// Below 1 for a rank below `count`. A power of two divides exactly, and seldom changes in an edit.
pub(super) fn fraction(rank: usize, count: usize) -> f64 {
    rank as f64 / count.next_power_of_two() as f64
}
