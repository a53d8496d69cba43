//! Tilesets.

use farfield::ValueRef;
use farfield::content::{Tile, TileImage, TileShape, TileShapeKind, TileValue, Tileset};

use self::farfield_tile_shape_kind::*;
use super::*;

/// A part of a texture. This struct never grows.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_tile_image {
    /// The name of the texture.
    pub texture: *const c_char,
    /// The left, top, right and bottom, from 0 to 1.
    pub region: [f32; 4],
}

/// One step of a tile's animation. This struct never grows.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_tile_frame {
    /// What it shows, stretched over the tile's quad.
    pub image: farfield_tile_image,
    /// The id of the tile whose image that is.
    pub tile: u32,
    /// How long it lasts; 0 ends the animation there.
    pub milliseconds: u32,
}

/// How the points of a tile's shape are read. Later versions may add more.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum farfield_tile_shape_kind {
    /// Four corners, in order around it.
    FARFIELD_TILE_SHAPE_RECTANGLE = 1,
    /// The four corners of the box that it fills.
    FARFIELD_TILE_SHAPE_ELLIPSE = 2,
    /// The four corners of the box that it fills.
    FARFIELD_TILE_SHAPE_CAPSULE = 3,
    /// One point.
    FARFIELD_TILE_SHAPE_POINT = 4,
    /// A closed outline, which may be concave.
    FARFIELD_TILE_SHAPE_POLYGON = 5,
    /// An open line.
    FARFIELD_TILE_SHAPE_POLYLINE = 6,
}

/// A collision shape of a tile.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_tile_shape {
    /// How its points are read.
    pub kind: farfield_tile_shape_kind,
    /// Perhaps empty.
    pub name: *const c_char,
    /// Perhaps empty.
    pub class_name: *const c_char,
    /// Two numbers for each point. On a quad, (0, 0) is at `corners[0]`, (1, 0) at `corners[1]`
    /// and (0, 1) at `corners[3]`.
    pub points: *const f32,
    /// How many points it has.
    pub point_count: usize,
    /// With keys as for a tile.
    pub properties: *const farfield_value,
    /// How many properties it has.
    pub property_count: usize,
}

/// One tile of a tileset.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_tile {
    /// As the editor shows it.
    pub id: u32,
    /// Its own picture. If it has frames, they are drawn instead.
    pub image: farfield_tile_image,
    /// Perhaps empty.
    pub class_name: *const c_char,
    /// Its animation, which loops.
    pub frames: *const farfield_tile_frame,
    /// How many frames it has.
    pub frame_count: usize,
    /// Its collision shapes.
    pub shapes: *const *const farfield_tile_shape,
    /// How many shapes it has.
    pub shape_count: usize,
    /// A member of a class or a list has a key such as `door.key` or `loot.0`.
    pub properties: *const farfield_value,
    /// How many properties it has.
    pub property_count: usize,
}

/// The tiles of one texture: where each is, and its animation, collision shapes and properties.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_tileset {
    /// What the editor calls it.
    pub name: *const c_char,
    /// Perhaps empty.
    pub class_name: *const c_char,
    /// By rising id.
    pub tiles: *const *const farfield_tile,
    /// How many tiles it has.
    pub tile_count: usize,
    /// With keys as for a tile.
    pub properties: *const farfield_value,
    /// How many properties it has.
    pub property_count: usize,
}

/// Checks and reads a tileset.
///
/// The result is lent until this function next succeeds on this thread, and points into `bytes`.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_tileset_read(
    bytes: *const c_void,
    byte_count: usize,
    out_tileset: *mut *const farfield_tileset,
) -> farfield_status {
    let names = ["farfield_tileset_read", "out_tileset"];
    read(names, (bytes, byte_count), out_tileset, |bytes, tables| {
        let set = Tileset::parse(bytes)?;
        let (tiles, tile_count) = tables.pointers(set.tiles(), |it| tile(it, tables))?;
        let (properties, property_count) = values(set.properties(), tables)?;
        let (name, class_name) = (tables.text(set.name())?, tables.text(set.class())?);
        Ok(farfield_tileset { name, class_name, tiles, tile_count, properties, property_count })
    })
}

fn tile(tile: Tile<'_>, tables: &Tables<'_>) -> Result<farfield_tile, Failure> {
    let (frames, frame_count) = tables.array(tile.frames(), |frame| {
        let image = image(frame.image(), tables)?;
        Ok(farfield_tile_frame { image, tile: frame.tile(), milliseconds: frame.milliseconds() })
    })?;
    let (shapes, shape_count) = tables.pointers(tile.shapes(), |it| shape(it, tables))?;
    let (properties, property_count) = values(tile.properties(), tables)?;
    Ok(farfield_tile {
        id: tile.id(),
        image: image(tile.image(), tables)?,
        class_name: tables.text(tile.class())?,
        frames,
        frame_count,
        shapes,
        shape_count,
        properties,
        property_count,
    })
}

fn image(image: TileImage<'_>, tables: &Tables<'_>) -> Result<farfield_tile_image, Failure> {
    let [[left, top], _, [right, bottom], _] = image.uvs();
    let texture = tables.text(image.texture())?;
    Ok(farfield_tile_image { texture, region: [left, top, right, bottom] })
}

fn shape(shape: TileShape<'_>, tables: &Tables<'_>) -> Result<farfield_tile_shape, Failure> {
    let (properties, property_count) = values(shape.properties(), tables)?;
    Ok(farfield_tile_shape {
        kind: match shape.kind() {
            TileShapeKind::Rectangle => FARFIELD_TILE_SHAPE_RECTANGLE,
            TileShapeKind::Ellipse => FARFIELD_TILE_SHAPE_ELLIPSE,
            TileShapeKind::Capsule => FARFIELD_TILE_SHAPE_CAPSULE,
            TileShapeKind::Point => FARFIELD_TILE_SHAPE_POINT,
            TileShapeKind::Polygon => FARFIELD_TILE_SHAPE_POLYGON,
            TileShapeKind::Polyline => FARFIELD_TILE_SHAPE_POLYLINE,
            other => return Err(unsupported(other)),
        },
        name: tables.text(shape.name())?,
        class_name: tables.text(shape.class())?,
        points: shape.point_bytes().as_ptr().cast(),
        point_count: shape.points().len(),
        properties,
        property_count,
    })
}

fn values<'a>(
    properties: impl Iterator<Item = (&'a str, TileValue<'a>)>,
    tables: &Tables<'_>,
) -> Result<(*const farfield_value, usize), Failure> {
    tables.array(properties, |(key, value)| {
        let value = match value {
            TileValue::Null => ValueRef::Null,
            TileValue::Bool(it) => ValueRef::Bool(it),
            TileValue::Int(it) => ValueRef::Int(it),
            TileValue::Float(it) => ValueRef::Float(it),
            TileValue::Text(it) => tables.charge(it).map(|()| ValueRef::Text(it))?,
            other => return Err(unsupported(other)),
        };
        Ok(farfield_value { key: tables.text(key)?, ..tables.arena.value(value) })
    })
}
