use zerocopy::little_endian::F32;
use zerocopy::{FromZeros, IntoBytes};

use super::property::PropertyRow;
use super::set::{FrameRow, Head, ImageRow, LAYOUT, ShapeRow, TileRow};
use super::{End, Texts, TileFrame, TileImage, TileShapeKind, TileValue, Tileset};
use crate::Error;

/// Writes a [`Tileset`], in the order of an outline: the tileset's properties; then each tile, by
/// rising id, with its properties, frames and shapes; and after each shape, its properties.
///
/// Its package should depend on every texture that it names.
#[derive(Debug)]
pub struct TilesetWriter {
    head: Head,
    tiles: Vec<TileRow>,
    frames: Vec<FrameRow>,
    shapes: Vec<ShapeRow>,
    points: Vec<[F32; 2]>,
    properties: Vec<PropertyRow>,
    shape_properties: Vec<PropertyRow>,
    texts: Texts,
    /// Whether a shape has been added since the last tile.
    in_shape: bool,
}

impl TilesetWriter {
    /// With no tiles.
    pub fn new(name: &str, class: &str) -> Self {
        let mut texts = Texts::default();
        Self {
            head: Head {
                name: texts.add(name),
                class: texts.add(class),
                properties: End::new_zeroed(),
            },
            tiles: Vec::new(),
            frames: Vec::new(),
            shapes: Vec::new(),
            points: Vec::new(),
            properties: Vec::new(),
            shape_properties: Vec::new(),
            texts,
            in_shape: false,
        }
    }

    /// Starts a tile.
    pub fn tile(&mut self, id: u32, image: TileImage<'_>, class: &str) -> &mut Self {
        let row = TileRow {
            id: id.into(),
            image: self.image(image),
            class: self.texts.add(class),
            ..TileRow::new_zeroed()
        };
        self.tiles.push(row);
        self.in_shape = false;
        self.close()
    }

    /// Adds a frame to the last tile.
    pub fn frame(&mut self, frame: TileFrame<'_>) -> &mut Self {
        let image = self.image(frame.image());
        let (tile, milliseconds) = (frame.tile().into(), frame.milliseconds().into());
        self.frames.push(FrameRow { tile, image, milliseconds });
        self.close()
    }

    /// Adds a shape to the last tile.
    pub fn shape(
        &mut self,
        kind: TileShapeKind,
        name: &str,
        class: &str,
        points: impl IntoIterator<Item = [f32; 2]>,
    ) -> &mut Self {
        self.points.extend(points.into_iter().map(|point| point.map(F32::new)));
        self.shapes.push(ShapeRow {
            name: self.texts.add(name),
            class: self.texts.add(class),
            points: End::of(&self.points),
            kind: kind as u8,
            ..ShapeRow::new_zeroed()
        });
        self.in_shape = true;
        self.close()
    }

    /// Adds a property to the shape or tile that was last started; before any, to the tileset.
    pub fn property(&mut self, key: &str, value: TileValue<'_>) -> &mut Self {
        let table = if self.in_shape { &mut self.shape_properties } else { &mut self.properties };
        table.push(PropertyRow::new(&mut self.texts, key, value));
        self.close()
    }

    /// The payload, unless [`Tileset::parse`] would refuse it.
    pub fn finish(self) -> Result<Vec<u8>, Error> {
        if self.texts.overflowed {
            return Err(LAYOUT.error("its names are too long"));
        }
        let payload = LAYOUT.join([
            &[self.head.as_bytes()],
            &[self.tiles.as_bytes()],
            &[self.frames.as_bytes()],
            &[self.shapes.as_bytes()],
            &[self.points.as_bytes()],
            &[self.properties.as_bytes()],
            &[self.shape_properties.as_bytes()],
            &[self.texts.all.as_bytes()],
        ]);
        Tileset::parse(&payload)?;
        Ok(payload)
    }

    fn image(&mut self, image: TileImage<'_>) -> ImageRow {
        ImageRow { texture: self.texts.add(image.texture), region: image.region }
    }

    /// Gives all rows so far to their last owners.
    fn close(&mut self) -> &mut Self {
        match self.tiles.last_mut() {
            None => self.head.properties = End::of(&self.properties),
            Some(tile) => {
                tile.frames = End::of(&self.frames);
                tile.shapes = End::of(&self.shapes);
                tile.properties = End::of(&self.properties[self.head.properties.get()..]);
            }
        }
        if let Some(shape) = self.shapes.last_mut() {
            shape.properties = End::of(&self.shape_properties);
        }
        self
    }
}
