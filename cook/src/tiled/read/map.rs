use std::collections::BTreeMap;
use std::path::Path;

use super::element::Element;
use super::{Reader, cells};
use crate::error::Result;
use crate::files::relative;
use crate::tiled::grid::{Grid, Orientation, add};
use crate::tiled::model::{Content, Id, Layer, Map, Style};

const LAYER_TAGS: [&str; 4] = ["layer", "objectgroup", "imagelayer", "group"];

/// Gives out the ids of a map's layers, or of its objects.
struct Ids {
    /// How often each has been.
    taken: BTreeMap<u32, u32>,
    next: u32,
}

impl Ids {
    fn of(map: &Element, tags: &[&str], next: &str) -> Result<Self> {
        let (mut next, mut waiting) = (map.whole(next)?.unwrap_or(1).max(1), vec![map]);
        while let Some(element) = waiting.pop() {
            if tags.contains(&element.tag.as_str()) {
                next = next.max(element.whole("id")?.unwrap_or(0).saturating_add(1));
            }
            waiting.extend(element.children.iter().filter(|child| child.tag != "tileset"));
        }
        Ok(Self { taken: BTreeMap::new(), next })
    }

    /// Old files have no ids. They get those that Tiled will give them when it saves.
    fn take(&mut self, element: &Element, repeated: impl FnOnce()) -> Result<Id> {
        let number = match element.whole("id")?.filter(|id| *id != 0) {
            Some(number) => number,
            None => {
                let next = self.next.checked_add(1);
                let next = next.ok_or_else(|| element.error("no id is left for it"))?;
                std::mem::replace(&mut self.next, next)
            }
        };
        let repeat = *self.taken.entry(number).and_modify(|count| *count += 1).or_default();
        if repeat > 0 {
            repeated();
        }
        Ok(Id { number, repeat })
    }
}

/// The state of reading one map's layers.
struct Walk<'a> {
    path: &'a Path,
    map: Map,
    size: [u32; 2],
    cells: u64,
    layer_ids: Ids,
    object_ids: Ids,
}

impl Reader<'_, '_> {
    pub(super) fn map(&mut self, path: &Path, root: &Element) -> Result<Map> {
        let size = [root.required("width")?, root.required("height")?];
        let class = root.filled("class").map(str::to_owned);
        let map = Map {
            grid: grid(root, size)?,
            size: (root.flag("infinite")? != Some(true)).then_some(size),
            properties: self.properties(path, root, None)?,
            class,
            background: root.color("backgroundcolor")?,
            parallax_origin: root.pair(["parallaxoriginx", "parallaxoriginy"], 0.0)?,
            tilesets: self.tilesets(path, root)?,
            layers: Vec::new(),
        };
        let mut walk = Walk {
            path,
            map,
            size,
            cells: 0,
            layer_ids: Ids::of(root, &LAYER_TAGS, "nextlayerid")?,
            object_ids: Ids::of(root, &["object"], "nextobjectid")?,
        };
        self.layers(&mut walk, root, None)?;
        Ok(walk.map)
    }

    fn layers(&mut self, walk: &mut Walk, parent: &Element, group: Option<usize>) -> Result<()> {
        let above = group.map(|group| walk.map.layers[group].style.clone()).unwrap_or_default();
        for element in parent.children.iter().filter(|it| LAYER_TAGS.contains(&it.tag.as_str())) {
            let layer = Layer {
                id: walk.layer_ids.take(element, || self.warn_of_repeat(walk.path, element))?,
                name: element.string("name"),
                class: element.filled("class").map(str::to_owned),
                properties: self.properties(walk.path, element, None)?,
                group,
                style: style(element, &above)?,
                content: self.content(walk, element)?,
            };
            walk.map.layers.push(layer);
            if element.tag == "group" {
                self.layers(walk, element, Some(walk.map.layers.len() - 1))?;
            }
        }
        Ok(())
    }

    fn content(&mut self, walk: &mut Walk, layer: &Element) -> Result<Content> {
        Ok(match layer.tag.as_str() {
            "layer" => {
                let limits = &self.job.options.limits;
                Content::Tiles(cells::read(layer, walk.size, &mut walk.cells, limits)?)
            }
            "objectgroup" => {
                let mut objects = Vec::new();
                for element in layer.all("object") {
                    let mut object = self.object(walk.path, element, &walk.map.tilesets, true)?;
                    let repeated = || self.warn_of_repeat(walk.path, element);
                    object.id = walk.object_ids.take(element, repeated)?;
                    objects.push(object);
                }
                let top_down = layer.choice("draworder", &[("topdown", true), ("index", false)])?;
                Content::Objects { objects, top_down }
            }
            "group" => Content::Group,
            _ => {
                let repeat = [layer.flag("repeatx")?, layer.flag("repeaty")?];
                let repeat = repeat.map(|flag| flag == Some(true));
                let image = self.image(walk.path, layer)?;
                image.map_or(Content::Nothing, |image| Content::Image { image, repeat })
            }
        })
    }

    fn warn_of_repeat(&mut self, path: &Path, element: &Element) {
        let what =
            "a layer or an object repeats the id of another, so only their order tells them apart";
        // Warnings are kept in the archive, which is the same from XML and from JSON.
        let map = relative(&self.job.root, &path.with_extension(""));
        let (tag, id) = (&element.tag, element.string("id"));
        self.job.warnings.note(what, format_args!("{map}: {tag} {id}"));
    }
}

fn grid(map: &Element, [_, rows]: [u32; 2]) -> Result<Grid> {
    let orders = [
        ("right-down", [false, false]),
        ("right-up", [false, true]),
        ("left-down", [true, false]),
        ("left-up", [true, true]),
    ];
    let axis = map.choice("staggeraxis", &[("y", 1), ("x", 0)])?;
    let shifts_even = map.choice("staggerindex", &[("odd", false), ("even", true)])?;
    let side = Some(map.whole("hexsidelength")?.unwrap_or(0));
    let orientations = [
        ("orthogonal", Orientation::Orthogonal { backward: map.choice("renderorder", &orders)? }),
        ("isometric", Orientation::Isometric { rows }),
        ("staggered", Orientation::Staggered { axis, shifts_even, side: None }),
        ("hexagonal", Orientation::Staggered { axis, shifts_even, side }),
    ];
    Ok(Grid {
        cell: [map.positive("tilewidth")?, map.positive("tileheight")?],
        orientation: map.choice("orientation", &orientations)?,
    })
}

fn style(layer: &Element, above: &Style) -> Result<Style> {
    let mut offset = layer.pair(["offsetx", "offsety"], 0.0)?;
    // Before Tiled 0.15 an image layer had a position instead.
    if layer.tag == "imagelayer" && layer.get("offsetx").is_none() {
        offset = add(offset, layer.pair(["x", "y"], 0.0)?);
    }
    let parallax = layer.pair(["parallaxx", "parallaxy"], 1.0)?;
    let mut color =
        layer.color("tintcolor")?.map_or([1.0; 4], |it| it.map(|it| f64::from(it) / 255.0));
    color[3] *= layer.number("opacity")?.unwrap_or(1.0).clamp(0.0, 1.0);
    Ok(Style {
        offset: add(offset, above.offset),
        parallax: [0, 1].map(|axis| parallax[axis] * above.parallax[axis]),
        color: [0, 1, 2, 3].map(|channel| color[channel] * above.color[channel]),
        visible: above.visible && layer.flag("visible")? != Some(false),
        blend: layer.filled("mode").filter(|mode| *mode != "normal").map(str::to_owned),
    })
}
