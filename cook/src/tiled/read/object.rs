//! Objects, and the templates that they borrow from.

use std::path::Path;
use std::sync::Arc;

use farfield_world::Value;

use super::Reader;
use super::element::{Element, brief, number};
use crate::error::Result;
use crate::references::Wanted;
use crate::tiled::model::{Flips, Object, Shape, Tilesets};
use crate::tiled::properties::{Properties, Property};

impl Reader<'_, '_> {
    /// Only an object of a map `may_borrow` in full. A template's own could refer to itself.
    pub(super) fn object(
        &mut self,
        path: &Path,
        element: &Element,
        tilesets: &Tilesets,
        may_borrow: bool,
    ) -> Result<Object> {
        let mut object = match element.filled("template") {
            Some(source) if may_borrow => (*self.template(path, element, source)?).clone(),
            Some(_) => return Err(element.error("only an object of a map may have a template")),
            None => Object::default(),
        };
        object.borrowed = object.properties;
        object.properties = self.properties(path, element, None)?.into();
        object.name = element.filled("name").map_or(object.name, str::to_owned);
        object.class = element.class_or_type().or(object.class);
        object.position = element.pair(["x", "y"], 0.0)?;
        // Only a whole size replaces a template's.
        let size = element.pair(["width", "height"], 0.0)?;
        if element.filled("template").is_none() || size.iter().all(|side| *side > 0.0) {
            object.size = size;
        }
        object.rotation = element.number("rotation")?.unwrap_or(object.rotation);
        object.hidden = element.flag("visible")?.map_or(object.hidden, |visible| !visible);
        object.opacity = element.number("opacity")?.or(object.opacity);
        for child in &element.children {
            object.shape = match child.tag.as_str() {
                "ellipse" => Shape::Ellipse,
                "capsule" => Shape::Capsule,
                "point" => Shape::Point,
                "polygon" => Shape::Polygon(points(child)?.into()),
                "polyline" => Shape::Polyline(points(child)?.into()),
                "text" => Shape::Text(text(child)?.into()),
                _ => continue,
            };
        }
        if let Some((gid, flips)) = element.whole("gid")?.map(Flips::split).filter(|it| it.0 != 0) {
            let found = tilesets.find(gid);
            let (index, id) =
                found.ok_or_else(|| element.error(format!("no tileset has tile {gid}")))?;
            object.shape = Shape::Tile(tilesets.0[index].1.clone(), id, flips);
        }
        Ok(object)
    }

    fn template(&mut self, from: &Path, element: &Element, source: &str) -> Result<Arc<Object>> {
        let Some(found) = self.locate(from, element, source, Wanted::Other)? else {
            return Ok(Arc::default());
        };
        if let Some(template) = self.templates.get(&found.canonical) {
            return Ok(template.clone());
        }
        let root = self.parse(&found.path, &["template"])?;
        let template = self.tilesets(&found.path, &root).and_then(|tilesets| {
            let object = root.child("object").ok_or_else(|| root.error("it holds no object"))?;
            self.object(&found.path, object, &tilesets, false)
        });
        let template = Arc::new(template.map_err(|error| error.in_file(&found.path))?);
        self.templates.insert(found.canonical, template.clone());
        Ok(template)
    }
}

fn points(element: &Element) -> Result<Vec<[f64; 2]>> {
    let point = |pair: &str| {
        let point = pair.split_once(',').and_then(|(x, y)| Some([number(x)?, number(y)?]));
        point.ok_or_else(|| element.error(format_args!("`{}` is no point", brief(pair))))
    };
    let points = element.get("points").unwrap_or_default().split_whitespace().map(point);
    let points: Vec<_> = points.collect::<Result<_>>()?;
    Ok(if points.is_empty() { vec![[0.0; 2]] } else { points })
}

/// With every default filled in, under Tiled's names.
fn text(element: &Element) -> Result<Properties> {
    let [red, green, blue, alpha] = element.color("color")?.unwrap_or([0, 0, 0, 255]);
    let mut values: Vec<(&str, Value)> = vec![
        ("text", element.text.as_str().into()),
        ("pixelsize", element.whole("pixelsize")?.unwrap_or(16).into()),
        ("color", format!("#{alpha:02x}{red:02x}{green:02x}{blue:02x}").into()),
    ];
    for (key, default) in [("fontfamily", "sans-serif"), ("halign", "left"), ("valign", "top")] {
        values.push((key, element.filled(key).unwrap_or(default).into()));
    }
    for key in ["wrap", "bold", "italic", "underline", "strikeout", "kerning"] {
        values.push((key, element.flag(key)?.unwrap_or(key == "kerning").into()));
    }
    Ok(values.into_iter().map(|(key, value)| (key.to_owned(), Property::Plain(value))).collect())
}
