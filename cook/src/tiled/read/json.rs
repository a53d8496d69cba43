//! Tiled's JSON, rewritten in the shape of its XML so that one reader serves both.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::element::{Element, Lines, check_depth};
use crate::error::{CookError, Result};

type Fields<'a> = BTreeMap<String, &'a RawValue>;

/// Marks a member of a class, whose type JSON does not state.
pub(super) const GUESSED: &str = "guessed";

/// Keys that hold a list of objects, and the tag of each.
const LISTS: [(&str, &str); 5] = [
    ("tilesets", "tileset"),
    ("objects", "object"),
    ("maps", "entry"),
    ("patterns", "pattern"),
    ("propertyTypes", "propertytype"),
];

/// The root's tag is its `type` or, in files too old for one, told by its keys.
pub(super) fn parse(text: &str) -> Result<Element> {
    let root: &RawValue = serde_json::from_str(text).map_err(|why| {
        CookError::invalid(format_args!("the JSON is malformed: {why}")).at_line(why.line().max(1))
    })?;
    let json = Json { text, lines: Lines::of(text) };
    let fields: Fields = json.read(root, "an object")?;
    let has = |key| fields.contains_key(key);
    let tag = match json.scalar(fields.get("type"))? {
        Some(tag) => tag,
        None if has("layers") && has("tilewidth") => "map".to_owned(),
        None if has("tilewidth") => "tileset".to_owned(),
        None if has("maps") || has("patterns") => "world".to_owned(),
        None => String::new(),
    };
    let mut element = json.element(&tag, root, 0)?;
    // Here `type` is no class.
    element.attributes.retain(|(key, _)| key != "type");
    Ok(element)
}

struct Json<'a> {
    text: &'a str,
    lines: Lines,
}

impl<'a> Json<'a> {
    fn line(&self, raw: &RawValue) -> usize {
        self.lines.at(raw.get().as_ptr().addr() - self.text.as_ptr().addr())
    }

    fn read<T: Deserialize<'a>>(&self, raw: &'a RawValue, expected: &str) -> Result<T> {
        serde_json::from_str(raw.get()).map_err(|_| {
            let found = super::element::brief(raw.get());
            CookError::invalid(format_args!("expected {expected}, not `{found}`"))
                .at_line(self.line(raw))
        })
    }

    fn list(&self, raw: &'a RawValue) -> Result<Vec<&'a RawValue>> {
        self.read(raw, "a list")
    }

    /// A list or an object comes as its source, for the reader to refuse by name if it looks.
    fn scalar(&self, raw: Option<&&'a RawValue>) -> Result<Option<String>> {
        let Some(raw) = raw.filter(|raw| raw.get() != "null") else { return Ok(None) };
        match raw.get().starts_with('"') {
            true => self.read(raw, "text").map(Some),
            false => Ok(Some(raw.get().to_owned())),
        }
    }

    /// An element with those of `fields` that `names` lists, each under a new name.
    fn part(
        &self,
        tag: &str,
        line: usize,
        of: &Fields<'a>,
        names: &[[&str; 2]],
    ) -> Result<Element> {
        let mut element = Element::new(tag, line);
        for [key, name] in names {
            self.scalar(of.get(*key))?.into_iter().for_each(|value| element.set(name, value));
        }
        Ok(element)
    }

    fn elements(&self, tag: &str, raw: &'a RawValue, depth: usize) -> Result<Vec<Element>> {
        self.list(raw)?.into_iter().map(|item| self.element(tag, item, depth + 1)).collect()
    }

    fn element(&self, tag: &str, raw: &'a RawValue, depth: usize) -> Result<Element> {
        let mut element = Element::new(tag, self.line(raw));
        check_depth(depth, element.line)?;
        let fields: Fields = self.read(raw, "an object")?;
        for (key, &raw) in fields.iter().filter(|(_, raw)| raw.get() != "null") {
            let (line, children) = (self.line(raw), &mut element.children);
            let holding = |tag, children| Element { children, ..Element::new(tag, line) };
            match (tag, key.as_str()) {
                ("text", "text") => element.text = self.read(raw, "text")?,
                ("chunk", "data") => element.text = self.cells(raw)?,
                (_, "data" | "chunks") => children.push(self.data(&fields, key, raw, depth)?),
                (_, "layers") => children.extend(self.layers(raw, depth)?),
                (_, "tiles") => children.extend(self.tiles(&fields, raw, depth)?),
                (_, "tileproperties") if !fields.contains_key("tiles") => {
                    children.extend(self.old_tiles(&fields, Fields::new(), depth)?);
                }
                (_, "properties" | "members") => {
                    children.push(self.properties(raw, fields.get("propertytypes"), depth)?);
                }
                (_, "animation") => {
                    children.push(holding(key, self.elements("frame", raw, depth)?))
                }
                (_, "image") => {
                    let names = [["image", "source"], ["transparentcolor", "trans"]];
                    children.push(self.part(key, line, &fields, &names)?);
                }
                (_, "ellipse" | "point" | "capsule") => {
                    let is_set: bool = self.read(raw, "true or false")?;
                    children.extend(is_set.then(|| Element::new(key, line)));
                }
                (_, "polygon" | "polyline") => children.push(self.points(key, raw)?),
                (_, "objectgroup" | "tileoffset" | "grid" | "object" | "tileset" | "text") => {
                    children.push(self.element(key, raw, depth + 1)?);
                }
                _ => match LISTS.iter().find(|(list, _)| list == key) {
                    Some((_, tag)) => children.extend(self.elements(tag, raw, depth)?),
                    None => element.set(key, self.scalar(Some(&raw))?.unwrap_or_default()),
                },
            }
        }
        Ok(element)
    }

    fn layers(&self, raw: &'a RawValue, depth: usize) -> Result<Vec<Element>> {
        let mut layers = self.elements("layer", raw, depth)?;
        for layer in &mut layers {
            let kinds = ["objectgroup", "imagelayer", "group"].map(|kind| (kind, kind));
            layer.tag =
                layer.choice("type", &[&[("tilelayer", "layer")][..], &kinds].concat())?.into();
        }
        Ok(layers)
    }

    /// A list of numbers is CSV, once out of its brackets.
    fn cells(&self, raw: &'a RawValue) -> Result<String> {
        match raw.get().strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            Some(numbers) => Ok(numbers.to_owned()),
            None => self.read(raw, "a list of tiles, or base64 text"),
        }
    }

    fn data(&self, of: &Fields<'a>, key: &str, raw: &'a RawValue, depth: usize) -> Result<Element> {
        let names = [["encoding"; 2], ["compression"; 2]];
        let mut data = self.part("data", self.line(raw), of, &names)?;
        if data.filled("encoding").is_none() {
            data.attributes = vec![("encoding".into(), "csv".into())];
        }
        match key {
            "chunks" => data.children = self.elements("chunk", raw, depth)?,
            _ => data.text = self.cells(raw)?,
        }
        Ok(data)
    }

    fn points(&self, tag: &str, raw: &'a RawValue) -> Result<Element> {
        #[derive(Deserialize)]
        struct Point {
            x: f64,
            y: f64,
        }
        let points: Vec<Point> = self.read(raw, "a list of points with `x` and `y`")?;
        let pairs: Vec<_> = points.iter().map(|Point { x, y }| format!("{x},{y}")).collect();
        let mut element = Element::new(tag, self.line(raw));
        element.set("points", pairs.join(" "));
        Ok(element)
    }

    fn tiles(&self, set: &Fields<'a>, raw: &'a RawValue, depth: usize) -> Result<Vec<Element>> {
        match raw.get().starts_with('{') {
            true => self.old_tiles(set, self.read(raw, "an object")?, depth),
            false => self.elements("tile", raw, depth),
        }
    }

    /// Before Tiled 1.2, tiles, their properties and the types of those were three tables by id.
    fn old_tiles(&self, set: &Fields<'a>, tiles: Fields<'a>, depth: usize) -> Result<Vec<Element>> {
        let table = |key| set.get(key).map_or(Ok(Fields::new()), |raw| self.read(raw, "an object"));
        let (properties, types) = (table("tileproperties")?, table("tilepropertytypes")?);
        let mut found = BTreeMap::new();
        for (id, raw) in &tiles {
            found.insert(id, self.element("tile", raw, depth + 1)?);
        }
        for (id, raw) in &properties {
            let tile = found.entry(id).or_insert_with(|| Element::new("tile", self.line(raw)));
            tile.children.push(self.properties(raw, types.get(id), depth + 1)?);
        }
        found.iter_mut().for_each(|(id, tile)| tile.set("id", *id));
        Ok(found.into_values().collect())
    }

    /// They are a list; or, in a class and before Tiled 1.2, values by name, perhaps with `types`.
    fn properties(
        &self,
        raw: &'a RawValue,
        types: Option<&&'a RawValue>,
        depth: usize,
    ) -> Result<Element> {
        let mut all = Element::new("properties", self.line(raw));
        check_depth(depth, all.line)?;
        if !raw.get().starts_with('{') {
            all.children = self.typed("property", raw, depth)?;
            return Ok(all);
        }
        let types: Fields = types.map_or(Ok(Fields::new()), |raw| self.read(raw, "an object"))?;
        for (name, raw) in self.read::<Fields>(raw, "an object")? {
            let mut property = Element::new("property", self.line(raw));
            let stated = self.scalar(types.get(&name))?;
            property.set("name", name);
            property.set(GUESSED, stated.is_none().to_string());
            all.children.push(self.valued(property, stated, Some(raw), depth)?);
        }
        Ok(all)
    }

    /// A list of objects that each have a `type` and a `value`.
    fn typed(&self, tag: &str, raw: &'a RawValue, depth: usize) -> Result<Vec<Element>> {
        check_depth(depth, self.line(raw))?;
        let names = [["name"; 2], ["propertytype"; 2], ["propertyType", "propertytype"]];
        let each = |raw| {
            let fields: Fields = self.read(raw, "an object with a `type` and a `value`")?;
            let element = self.part(tag, self.line(raw), &fields, &names)?;
            self.valued(
                element,
                self.scalar(fields.get("type"))?,
                fields.get("value").copied(),
                depth,
            )
        };
        self.list(raw)?.into_iter().map(each).collect()
    }

    fn valued(
        &self,
        mut element: Element,
        stated: Option<String>,
        raw: Option<&'a RawValue>,
        depth: usize,
    ) -> Result<Element> {
        let source = raw.map_or("null", RawValue::get);
        let guess = match source.as_bytes()[0] {
            b'{' => "class",
            b'[' => "list",
            b't' | b'f' => "bool",
            b'"' | b'n' => "string",
            _ if source.parse::<i64>().is_ok() => "int",
            _ => "float",
        };
        match (guess, raw) {
            ("class", Some(raw)) => element.children.push(self.properties(raw, None, depth + 2)?),
            ("list", Some(raw)) => element.children = self.typed("item", raw, depth + 1)?,
            _ => element.set("value", self.scalar(raw.as_ref())?.unwrap_or_default()),
        }
        element.set("type", stated.unwrap_or_else(|| guess.to_owned()));
        Ok(element)
    }
}
