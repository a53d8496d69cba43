use std::fmt;

use zerocopy::little_endian::{F32, U32};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::chunk::corners_of;
use super::property::PropertyRow;
use super::{End, TileValue, are_finite};
use crate::Error;
use crate::container::{Layout, Name, coded};

pub(super) const LAYOUT: Layout<8> = Layout {
    name: "tileset",
    magic: *b"FFTS",
    tags: [*b"HEAD", *b"TILE", *b"FRAM", *b"SHAP", *b"PNTS", *b"PROP", *b"SPRP", *b"NAME"],
};

#[derive(Debug, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(super) struct Head {
    pub name: Name,
    pub class: Name,
    /// The tileset's own, which come before those of its tiles.
    pub properties: End,
}

#[derive(Debug, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(super) struct ImageRow {
    pub texture: Name,
    pub region: [F32; 4],
}

#[derive(Debug, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(super) struct TileRow {
    pub id: U32,
    pub image: ImageRow,
    pub class: Name,
    pub frames: End,
    pub shapes: End,
    pub properties: End,
}

#[derive(Debug, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(super) struct FrameRow {
    pub tile: U32,
    pub image: ImageRow,
    pub milliseconds: U32,
}

#[derive(Debug, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(super) struct ShapeRow {
    pub name: Name,
    pub class: Name,
    pub points: End,
    pub properties: End,
    pub kind: u8,
    pub reserved: [u8; 3],
}

coded! {
    /// How the points of a [`TileShape`] are read.
    #[non_exhaustive]
    TileShapeKind {
        /// Four corners, in order around it.
        Rectangle = 1,
        /// The four corners of the box that it fills.
        Ellipse = 2,
        /// The four corners of the box that it fills.
        Capsule = 3,
        /// One point.
        Point = 4,
        /// A closed outline, which may be concave.
        Polygon = 5,
        /// An open line.
        Polyline = 6,
    }
}

/// The tiles of one texture: where each is, and its animation, collision shapes and properties.
#[derive(Clone, Copy, Debug)]
pub struct Tileset<'a> {
    head: &'a Head,
    tiles: &'a [TileRow],
    frames: &'a [FrameRow],
    shapes: &'a [ShapeRow],
    points: &'a [[F32; 2]],
    properties: &'a [PropertyRow],
    shape_properties: &'a [PropertyRow],
    texts: &'a str,
}

/// One tile of a [`Tileset`].
#[derive(Clone, Copy)]
pub struct Tile<'a> {
    set: Tileset<'a>,
    index: usize,
}

/// A collision shape of a [`Tile`].
#[derive(Clone, Copy)]
pub struct TileShape<'a> {
    set: Tileset<'a>,
    index: usize,
}

/// A part of a texture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TileImage<'a> {
    pub(super) texture: &'a str,
    pub(super) region: [F32; 4],
}

/// One step of a tile's animation. Its image is stretched over the tile's quad.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TileFrame<'a> {
    tile: u32,
    image: TileImage<'a>,
    milliseconds: u32,
}

impl<'a> Tileset<'a> {
    /// Validates a payload and borrows it.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let [head, tiles, frames, shapes, points, properties, shape_properties, texts] =
            LAYOUT.split(bytes)?;
        let set = Self {
            head: LAYOUT.record(head)?,
            tiles: LAYOUT.table(tiles)?,
            frames: LAYOUT.table(frames)?,
            shapes: LAYOUT.table(shapes)?,
            points: LAYOUT.table(points)?,
            properties: LAYOUT.table(properties)?,
            shape_properties: LAYOUT.table(shape_properties)?,
            texts: LAYOUT.names(texts)?,
        };
        if !set.properties.iter().chain(set.shape_properties).all(PropertyRow::is_known) {
            return Err(LAYOUT.newer("a property"));
        }
        if set.shapes.iter().any(|row| TileShapeKind::from_code(row.kind).is_none()) {
            return Err(LAYOUT.newer("a shape"));
        }
        set.check().map_err(|cause| LAYOUT.error(cause))?;
        Ok(set)
    }

    fn check(&self) -> Result<(), &'static str> {
        let require = |holds: bool, cause| if holds { Ok(()) } else { Err(cause) };
        let (tiles, shapes) = (self.tiles, self.shapes);
        let of_tiles = self.properties.len().checked_sub(self.head.properties.get());
        let is_shared_out = End::divide(tiles, |row| row.frames, self.frames.len())
            && End::divide(tiles, |row| row.shapes, shapes.len())
            && of_tiles.is_some_and(|rows| End::divide(tiles, |row| row.properties, rows))
            && End::divide(shapes, |row| row.points, self.points.len())
            && End::divide(shapes, |row| row.properties, self.shape_properties.len());
        require(is_shared_out, "its tiles do not share out its tables")?;
        require(tiles.is_sorted_by(|a, b| a.id.get() < b.id.get()), "its ids do not rise")?;

        let mut names = [self.head.name, self.head.class]
            .into_iter()
            .chain(tiles.iter().map(|row| row.class))
            .chain(shapes.iter().flat_map(|row| [row.name, row.class]));
        require(names.all(|name| name.get(self.texts).is_some()), "it has a bad name")?;
        let mut images =
            tiles.iter().map(|row| &row.image).chain(self.frames.iter().map(|row| &row.image));
        let is_sound =
            |row: &ImageRow| !self.text(row.texture).is_empty() && are_finite(&row.region);
        require(images.all(is_sound), "it has a bad image")?;
        let mut properties = self.properties.iter().chain(self.shape_properties);
        require(properties.all(|row| row.get(self.texts).is_some()), "it has a bad property")?;

        require(are_finite(self.points.as_flattened()), "a point is not finite")?;
        for (index, row) in shapes.iter().enumerate() {
            let points = End::range(shapes, |row| row.points, index).len();
            let fits = match TileShapeKind::from_code(row.kind) {
                Some(TileShapeKind::Point) => points == 1,
                Some(TileShapeKind::Polygon | TileShapeKind::Polyline) => points >= 1,
                _ => points == 4,
            };
            require(fits, "a shape has the wrong number of points")?;
        }
        Ok(())
    }

    /// What the editor calls it. An image collection may be several tilesets of one name.
    pub fn name(&self) -> &'a str {
        self.text(self.head.name)
    }

    /// Its class, which may be empty.
    pub fn class(&self) -> &'a str {
        self.text(self.head.class)
    }

    /// Its own properties, with keys as in [`Tile::properties`].
    pub fn properties(&self) -> impl Iterator<Item = (&'a str, TileValue<'a>)> + use<'a> {
        self.read(&self.properties[..self.head.properties.get()])
    }

    /// Its tiles, by rising id.
    pub fn tiles(&self) -> impl ExactSizeIterator<Item = Tile<'a>> + use<'a> {
        let set = *self;
        (0..set.tiles.len()).map(move |index| Tile { set, index })
    }

    /// The tile with this id, by binary search.
    pub fn tile(&self, id: u32) -> Option<Tile<'a>> {
        let index = self.tiles.binary_search_by_key(&id, |row| row.id.get()).ok()?;
        Some(Tile { set: *self, index })
    }

    fn text(&self, name: Name) -> &'a str {
        name.get(self.texts).unwrap_or_default()
    }

    fn image(&self, row: &ImageRow) -> TileImage<'a> {
        TileImage { texture: self.text(row.texture), region: row.region }
    }

    fn read(
        &self,
        rows: &'a [PropertyRow],
    ) -> impl Iterator<Item = (&'a str, TileValue<'a>)> + use<'a> {
        let texts = self.texts;
        rows.iter().filter_map(move |row| row.get(texts))
    }
}

impl<'a> Tile<'a> {
    /// Its id, as the editor shows it.
    pub fn id(&self) -> u32 {
        self.set.tiles[self.index].id.get()
    }

    /// Its own picture. If it has frames, they are drawn instead.
    pub fn image(&self) -> TileImage<'a> {
        self.set.image(&self.set.tiles[self.index].image)
    }

    /// Its class, which may be empty.
    pub fn class(&self) -> &'a str {
        self.set.text(self.set.tiles[self.index].class)
    }

    /// Its animation, which loops; empty if it has none.
    pub fn frames(&self) -> impl ExactSizeIterator<Item = TileFrame<'a>> + use<'a> {
        let set = self.set;
        set.frames[End::range(set.tiles, |row| row.frames, self.index)].iter().map(move |row| {
            TileFrame::new(row.tile.get(), set.image(&row.image), row.milliseconds.get())
        })
    }

    /// What it shows this long after its animation began. A frame of no duration ends the
    /// animation there.
    pub fn image_at(&self, milliseconds: u64) -> TileImage<'a> {
        let loops = self.frames().all(|frame| frame.milliseconds > 0);
        let period: u64 = self.frames().map(|frame| u64::from(frame.milliseconds)).sum();
        let mut left = if loops { milliseconds % period.max(1) } else { milliseconds };
        for frame in self.frames() {
            match left.checked_sub(frame.milliseconds.into()) {
                Some(rest) if frame.milliseconds > 0 => left = rest,
                _ => return frame.image,
            }
        }
        self.image()
    }

    /// Its collision shapes.
    pub fn shapes(&self) -> impl ExactSizeIterator<Item = TileShape<'a>> + use<'a> {
        let set = self.set;
        End::range(set.tiles, |row| row.shapes, self.index)
            .map(move |index| TileShape { set, index })
    }

    /// Its properties. A member of a class or a list has a key such as `door.key` or `loot.0`.
    pub fn properties(&self) -> impl Iterator<Item = (&'a str, TileValue<'a>)> + use<'a> {
        let of_tiles = &self.set.properties[self.set.head.properties.get()..];
        self.set.read(&of_tiles[End::range(self.set.tiles, |row| row.properties, self.index)])
    }

    /// The value of one property. It visits those before it.
    pub fn property(&self, key: &str) -> Option<TileValue<'a>> {
        self.properties().find(|(other, _)| *other == key).map(|(_, value)| value)
    }
}

impl<'a> TileShape<'a> {
    /// How its points are read.
    pub fn kind(&self) -> TileShapeKind {
        TileShapeKind::from_code(self.set.shapes[self.index].kind).unwrap_or(TileShapeKind::Polygon)
    }

    /// Its name, which may be empty.
    pub fn name(&self) -> &'a str {
        self.set.text(self.set.shapes[self.index].name)
    }

    /// Its class, which may be empty.
    pub fn class(&self) -> &'a str {
        self.set.text(self.set.shapes[self.index].class)
    }

    /// Its points, where the tile's image spans (0, 0) to (1, 1).
    /// [`TileQuad::place`](crate::TileQuad::place) puts them on a placed tile.
    pub fn points(&self) -> impl ExactSizeIterator<Item = [f32; 2]> + use<'a> {
        let rows = &self.set.points[End::range(self.set.shapes, |row| row.points, self.index)];
        rows.iter().map(|point| point.map(F32::get))
    }

    /// The points as little-endian `f32`s, 8 bytes each.
    pub fn point_bytes(&self) -> &'a [u8] {
        self.set.points[End::range(self.set.shapes, |row| row.points, self.index)].as_bytes()
    }

    /// Its properties, with keys as in [`Tile::properties`].
    pub fn properties(&self) -> impl Iterator<Item = (&'a str, TileValue<'a>)> + use<'a> {
        let rows = End::range(self.set.shapes, |row| row.properties, self.index);
        self.set.read(&self.set.shape_properties[rows])
    }
}

impl fmt::Debug for Tile<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tile").field("id", &self.id()).finish_non_exhaustive()
    }
}

impl fmt::Debug for TileShape<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TileShape").field("kind", &self.kind()).finish_non_exhaustive()
    }
}

impl<'a> TileImage<'a> {
    /// `region` is the left, top, right and bottom, from 0 to 1.
    pub fn new(texture: &'a str, region: [f32; 4]) -> Self {
        Self { texture, region: region.map(F32::new) }
    }

    /// The package name of its [`Texture`](crate::Texture).
    pub fn texture(&self) -> &'a str {
        self.texture
    }

    /// The texture coordinates for the [corners](crate::TileQuad::corners) of a quad.
    pub fn uvs(&self) -> [[f32; 2]; 4] {
        corners_of(self.region)
    }
}

impl<'a> TileFrame<'a> {
    /// Shows `image`, which is that of the tile `tile`, for this long.
    pub fn new(tile: u32, image: TileImage<'a>, milliseconds: u32) -> Self {
        Self { tile, image, milliseconds }
    }

    /// The id of the tile whose image it shows.
    pub fn tile(&self) -> u32 {
        self.tile
    }

    /// What it shows. If that lies in another texture, the cooker gives the tile runs of its own.
    pub fn image(&self) -> TileImage<'a> {
        self.image
    }

    /// How long it lasts.
    pub fn milliseconds(&self) -> u32 {
        self.milliseconds
    }
}
