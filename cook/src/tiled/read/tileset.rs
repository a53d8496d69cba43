//! Tilesets, and the images that they and image layers name.

use std::path::Path;
use std::sync::Arc;

use super::element::Element;
use super::{Reader, cells};
use crate::error::Result;
use crate::files;
use crate::references::Wanted;
use crate::tiled::model::{Image, ImageSource, Tile, Tileset, Tilesets};
use crate::tiled::properties::inherit;

const ALIGNMENTS: [(&str, Option<[f64; 2]>); 10] = [
    ("unspecified", None),
    ("topleft", Some([0.0, 0.0])),
    ("top", Some([0.5, 0.0])),
    ("topright", Some([1.0, 0.0])),
    ("left", Some([0.0, 0.5])),
    ("center", Some([0.5, 0.5])),
    ("right", Some([1.0, 0.5])),
    ("bottomleft", Some([0.0, 1.0])),
    ("bottom", Some([0.5, 1.0])),
    ("bottomright", Some([1.0, 1.0])),
];

impl Reader<'_, '_> {
    /// Those of a map or a template.
    pub(super) fn tilesets(&mut self, path: &Path, owner: &Element) -> Result<Tilesets> {
        let mut tilesets = Vec::new();
        for element in owner.all("tileset") {
            let tileset = match element.filled("source") {
                Some(source) => self.tileset_file(path, element, source)?,
                None => Arc::new(self.tileset(path, element, true)?),
            };
            tilesets.push((element.positive("firstgid")?, tileset));
        }
        tilesets.sort_by_key(|(first, _)| *first);
        Ok(Tilesets(tilesets))
    }

    fn tileset_file(
        &mut self,
        from: &Path,
        element: &Element,
        source: &str,
    ) -> Result<Arc<Tileset>> {
        let Some(found) = self.locate(from, element, source, Wanted::Other)? else {
            return Ok(Arc::default());
        };
        if let Some(tileset) = self.tilesets.get(&found.canonical) {
            return Ok(tileset.clone());
        }
        let root = self.parse(&found.path, &["tileset"])?;
        let tileset = self.tileset(&found.path, &root, false);
        let tileset = Arc::new(tileset.map_err(|error| error.in_file(&found.path))?);
        self.tilesets.insert(found.canonical, tileset.clone());
        Ok(tileset)
    }

    fn tileset(&mut self, path: &Path, element: &Element, is_embedded: bool) -> Result<Tileset> {
        let (name, sheet) = (element.string("name"), self.image(path, element)?);
        let label = files::label(&self.job.root, &path.with_extension(""));
        let side = |name| match sheet {
            Some(_) => element.positive(name),
            None => Ok(element.whole(name)?.unwrap_or(0)),
        };
        let grid =
            element.child("grid").filter(|grid| grid.get("orientation") == Some("isometric"));
        let offset = element.child("tileoffset").map(|offset| offset.pair(["x", "y"], 0.0));
        self.tileset_count += 1;
        let mut tileset = Tileset {
            number: self.tileset_count,
            label: if is_embedded { format!("{label}/{name}") } else { label },
            name,
            class: element.string("class"),
            properties: self.properties(path, element, None)?,
            tile_size: [side("tilewidth")?, side("tileheight")?],
            margin: element.whole("margin")?.unwrap_or(0),
            spacing: element.whole("spacing")?.unwrap_or(0),
            columns: element.whole("columns")?,
            offset: offset.transpose()?.unwrap_or_default(),
            alignment: element.choice("objectalignment", &ALIGNMENTS)?,
            fills_cell: element.choice("tilerendersize", &[("tile", false), ("grid", true)])?,
            keeps_aspect: element
                .choice("fillmode", &[("stretch", false), ("preserve-aspect-fit", true)])?,
            isometric_cell: match grid {
                Some(grid) => Some([grid.positive("width")?, grid.positive("height")?]),
                None => None,
            },
            sheet,
            ..Tileset::default()
        };
        for tile in element.all("tile") {
            tileset.tiles.insert(tile.required("id")?, self.tile(path, tile)?);
        }
        Ok(tileset)
    }

    fn tile(&mut self, path: &Path, element: &Element) -> Result<Tile> {
        let frames = element.all("animation").flat_map(|animation| animation.all("frame"));
        let frames =
            frames.map(|frame| Ok((frame.required("tileid")?, frame.required("duration")?)));
        let mut tile = Tile {
            class: element.class_or_type(),
            properties: self.properties(path, element, None)?,
            image: self.image(path, element)?,
            frames: frames.collect::<Result<_>>()?,
            ..Tile::default()
        };
        if let (Some(width), Some(height)) = (element.whole("width")?, element.whole("height")?) {
            let [x, y] = [element.whole("x")?, element.whole("y")?].map(|at| at.unwrap_or(0));
            tile.part = Some([x, y, width, height]);
        }
        for group in element.all("objectgroup") {
            // Before Tiled 1.1 the group had properties of its own, which are now the tile's.
            inherit(&mut tile.properties, &self.properties(path, group, None)?);
            for shape in group.all("object") {
                tile.shapes.push(self.object(path, shape, &Tilesets::default(), false)?);
            }
        }
        Ok(tile)
    }

    /// `None` if `owner` has none, or if its file is missing.
    pub(super) fn image(&mut self, path: &Path, owner: &Element) -> Result<Option<Image>> {
        let Some(image) = owner.child("image") else { return Ok(None) };
        let inline = image.filled("source").and_then(|source| source.strip_prefix("data:"));
        let source = match (inline, image.filled("source"), image.child("data")) {
            (Some(uri), ..) => {
                let text = uri.split_once(',').map_or(uri, |(_, text)| text);
                ImageSource::Embedded(cells::base64(image, text)?.into())
            }
            (_, Some(source), _) => match self.locate(path, image, source, Wanted::Image)? {
                Some(found) => ImageSource::File(found.path),
                None => return Ok(None),
            },
            (.., Some(data)) => ImageSource::Embedded(cells::base64(data, &data.text)?.into()),
            _ => return Ok(None),
        };
        Ok(Some(Image { source, key: image.color("trans")? }))
    }
}
