//! A tileset to packages: one for each of its textures, with the tiles that lie in that texture.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use farfield_content::{
    TILESET_KIND, TileFrame, TileImage, TileQuad, TileShapeKind, TileValue, TilesetWriter,
};
use farfield_world::Value;

use super::grid::{self, Grid, Orientation, Point};
use super::images::{self, Patch, Textures};
use super::model::{Image, Object, Shape, Tile, Tileset};
use super::properties::{self, Classes, Properties, Weight};
use crate::error::{CookError, Result, ensure};
use crate::job::Job;
use crate::store::{Asset, Draft};

pub(super) struct CookedTileset {
    textures: Textures,
    /// The package of each texture's tiles.
    packages: Vec<Arc<Asset>>,
    tiles: BTreeMap<u32, Sprite>,
}

/// How a tile is drawn.
#[derive(Clone, Copy)]
pub(super) struct Sprite {
    id: u32,
    own: Patch,
    /// Its first frame, or itself.
    shown: Patch,
    is_animated: bool,
    /// Whether an engine must change the texture to animate it.
    changes_texture: bool,
}

/// What the quads of one run share.
#[derive(Clone, Copy)]
pub(super) struct Paint<'a> {
    pub texture: &'a Arc<Asset>,
    pub tileset: Option<&'a Arc<Asset>>,
    /// The tile, if it needs a run to itself.
    pub alone: Option<u32>,
}

impl Paint<'_> {
    pub fn key(&self) -> (&str, Option<&str>, Option<u32>) {
        (&self.texture.name, self.tileset.map(|tileset| &*tileset.name), self.alone)
    }
}

impl Sprite {
    pub fn size(&self) -> Point {
        self.own.size.map(f64::from)
    }
}

impl CookedTileset {
    pub fn of(job: &mut Job, classes: &Classes, source: &Tileset) -> Result<Self> {
        let (textures, patches) = match &source.sheet {
            Some(image) => sheet(job, source, image)?,
            None => collection(job, source)?,
        };
        let mut cooked = Self { textures, packages: Vec::new(), tiles: BTreeMap::new() };
        let (limits, mut weight) = (&job.options.limits, Weight::default());
        // A tileset belongs to no map, so a reference to an object stays a number.
        let mut describe = |writer: &mut _, class: Option<&str>, properties: &Properties| {
            let mut properties = properties.clone();
            classes.complete(class, &mut properties);
            let values = properties::values(&properties, &mut Value::from);
            values.iter().for_each(|(key, value)| write_value(writer, key, value));
            weight.add(&values, limits)
        };
        let mut writers = Vec::new();
        for _ in &cooked.textures {
            let mut writer = TilesetWriter::new(&source.name, &source.class);
            describe(&mut writer, Some(&source.class), &source.properties)?;
            writers.push(writer);
        }
        let mut needs: Vec<_> = (0..writers.len()).map(|own| BTreeSet::from([own])).collect();
        let plain = Tile::default();
        for (&id, &own) in &patches {
            let (tile, writer) =
                (source.tiles.get(&id).unwrap_or(&plain), &mut writers[own.texture]);
            let mut frames = Vec::new();
            writer.tile(id, cooked.image(own), tile.class.as_deref().unwrap_or_default());
            describe(writer, tile.class.as_deref(), &tile.properties)?;
            for &(shown, milliseconds) in &tile.frames {
                let Some(&patch) = patches.get(&shown) else {
                    let place = format_args!("{}: tile {id}", source.label);
                    job.warnings.left_out("frames whose tile is not in the tileset", place);
                    continue;
                };
                writer.frame(TileFrame::new(shown, cooked.image(patch), milliseconds));
                needs[own.texture].insert(patch.texture);
                frames.push(patch);
            }
            for shape in &tile.shapes {
                write_shape(writer, source, own.size.map(f64::from), shape);
                describe(writer, shape.class.as_deref(), &shape.properties)?;
            }
            let shown = frames.first().copied().unwrap_or(own);
            let changes_texture = frames.iter().any(|frame| frame.texture != own.texture);
            let is_animated = !frames.is_empty();
            cooked.tiles.insert(id, Sprite { id, own, shown, is_animated, changes_texture });
        }

        let mut drafts = Vec::new();
        for (index, (writer, needs)) in writers.into_iter().zip(&needs).enumerate() {
            drafts.push(Draft {
                folder: "tilesets".to_owned(),
                name: Some(images::numbered(&source.label, index, cooked.textures.len())),
                blob: job.store.put(&writer.finish().map_err(CookError::invalid)?)?,
                dependencies: needs.iter().map(|at| cooked.textures[*at].0.clone()).collect(),
            });
        }
        cooked.packages = job.store.name(TILESET_KIND, &drafts);
        Ok(cooked)
    }

    pub fn sprite(&self, id: u32) -> Option<&Sprite> {
        self.tiles.get(&id)
    }

    pub fn paint(&self, sprite: &Sprite) -> Paint<'_> {
        Paint {
            texture: &self.textures[sprite.shown.texture].0,
            tileset: Some(&self.packages[sprite.own.texture]),
            alone: sprite.changes_texture.then_some(sprite.id),
        }
    }

    pub fn quad(&self, sprite: &Sprite, corners: [[f32; 2]; 4]) -> TileQuad {
        TileQuad::new(corners, self.region(sprite.shown))
            .with_tile(sprite.id)
            .with_animated(sprite.is_animated)
    }

    fn image(&self, patch: Patch) -> TileImage<'_> {
        TileImage::new(&self.textures[patch.texture].0.name, self.region(patch))
    }

    fn region(&self, Patch { texture, corner: [x, y], size }: Patch) -> [f32; 4] {
        let [width, height] = self.textures[texture].1.map(|side| side as f32);
        let [left, top, right, bottom] = [x, y, x + size[0], y + size[1]].map(|at| at as f32);
        [left / width, top / height, right / width, bottom / height]
    }
}

type Patches = BTreeMap<u32, Patch>;

/// As in Tiled, the image as it is now decides how many columns there are.
fn sheet(job: &mut Job, source: &Tileset, image: &Image) -> Result<(Textures, Patches)> {
    let textures = images::whole(job, image, &source.label)?;
    let (sides, size) = (textures[0].1, source.tile_size);
    let step = size.map(|side| side.saturating_add(source.spacing));
    let [columns, rows] = [0, 1].map(|axis| {
        let spare = sides[axis].checked_sub(source.margin.saturating_add(size[axis]));
        spare.map_or(0, |spare| spare / step[axis] + 1)
    });
    if source.columns.is_some_and(|saved| saved != 0 && saved != columns) {
        let what = "a tileset's image is not as wide as when it was saved, so tiles may be wrong";
        job.warnings.note(what, &source.label);
    }
    job.options.limits.check_tileset(u64::from(columns) * u64::from(rows))?;
    let patch = |id: u32| {
        let corner = [id % columns * step[0], id / columns * step[1]].map(|at| at + source.margin);
        (id, Patch { texture: 0, corner, size })
    };
    Ok((textures, (0..columns * rows).map(patch).collect()))
}

fn collection(job: &mut Job, source: &Tileset) -> Result<(Textures, Patches)> {
    let (mut images, mut positions, mut uses) = (Vec::new(), BTreeMap::new(), Vec::new());
    for (&id, tile) in &source.tiles {
        let Some(image) = &tile.image else { continue };
        let position = *positions.entry(image).or_insert_with(|| {
            images.push(image);
            images.len() - 1
        });
        uses.push((id, position, tile.part));
    }
    let (textures, placed) = images::packed(job, &images, &source.label)?;
    let mut patches = Patches::new();
    for (id, position, part) in uses {
        let mut patch = placed[position];
        if let Some([x, y, width, height]) = part.filter(|part| part[2] > 0 && part[3] > 0) {
            let ends = [x.saturating_add(width), y.saturating_add(height)];
            ensure!(
                ends[0] <= patch.size[0] && ends[1] <= patch.size[1],
                "the rectangle of tile {id} is not within its image"
            );
            patch.corner = [patch.corner[0] + x, patch.corner[1] + y];
            patch.size = [width, height];
        }
        patches.insert(id, patch);
    }
    Ok((textures, patches))
}

fn write_shape(writer: &mut TilesetWriter, source: &Tileset, tile: Point, shape: &Object) {
    let (grid, drop) = match source.isometric_cell {
        Some(cell) => (
            Grid { cell, orientation: Orientation::Isometric { rows: 1 } },
            tile[1] - f64::from(cell[1]),
        ),
        None => (
            Grid { cell: [1; 2], orientation: Orientation::Orthogonal { backward: [false; 2] } },
            0.0,
        ),
    };
    let origin = grid::add(grid.project(shape.position), [0.0, drop]);
    let points = grid.outline(shape).into_iter().map(|point| {
        let point = grid::add(origin, grid::turned(point, shape.rotation));
        [0, 1].map(|axis| (point[axis] / tile[axis]) as f32)
    });
    let kind = match shape.shape {
        Shape::Rectangle | Shape::Text(_) | Shape::Tile(..) => TileShapeKind::Rectangle,
        Shape::Ellipse => TileShapeKind::Ellipse,
        Shape::Capsule => TileShapeKind::Capsule,
        Shape::Point => TileShapeKind::Point,
        Shape::Polygon(_) => TileShapeKind::Polygon,
        Shape::Polyline(_) => TileShapeKind::Polyline,
    };
    writer.shape(kind, &shape.name, shape.class.as_deref().unwrap_or_default(), points);
}

fn write_value(writer: &mut TilesetWriter, key: &str, value: &Value) {
    let mut inner = |name: &dyn ToString, value| {
        write_value(writer, &format!("{key}.{}", name.to_string()), value);
    };
    let plain = match value {
        Value::Map(members) if !members.is_empty() => {
            return members.iter().for_each(|(name, value)| inner(name, value));
        }
        Value::List(items) if !items.is_empty() => {
            return items.iter().enumerate().for_each(|(index, value)| inner(&index, value));
        }
        Value::Bool(flag) => TileValue::Bool(*flag),
        Value::Int(whole) => TileValue::Int(*whole),
        Value::Float(number) => TileValue::Float(*number),
        Value::Text(text) => TileValue::Text(text),
        _ => TileValue::Null,
    };
    writer.property(key, plain);
}
