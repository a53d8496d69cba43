//! One map to the nodes of a scene: one for the map, and one for each chunk and each object.

mod objects;

use std::collections::BTreeMap;
use std::sync::Arc;

use farfield_streaming::Aabb;
use farfield_world::{ActorId, Transform, Value};

use crate::error::Result;
use crate::scene::{Attached, Node, Properties, Traits};
use crate::store::Asset;
use crate::tiled::chunks::{Chunk, Painter};
use crate::tiled::grid::{Orientation, Point, Rect, add, turned};
use crate::tiled::meaning::Passed;
use crate::tiled::model::{CHUNK, Content, Layer, Map, Object};
use crate::tiled::properties::{self, Weight};

/// A map's place in its input.
pub(super) struct Site<'a> {
    /// Its path from the input's folder, with no extension.
    pub name: &'a str,
    /// What its ids start with.
    pub scope: &'a str,
    pub offset: Point,
    /// How many nodes the maps before it have.
    pub first_node: usize,
    /// The least and the greatest default range of the maps that it is placed in, in pixels.
    pub ranges: [f64; 2],
}

/// A node whose depth is not yet final.
pub(super) struct Item {
    node: Node,
    traits: Traits,
    depth: f64,
}

impl Item {
    /// `floor` is the depth of its map's first layer.
    pub fn finish(mut self, floor: usize) -> Node {
        set(&mut self.traits, "depth", floor as f64 + self.depth);
        Node { traits: Some(Arc::new(Traits { numbered: true, ..self.traits })), ..self.node }
    }
}

pub(super) struct Built {
    pub items: Vec<Item>,
    /// Around all that it draws, in the input's pixels.
    pub drawn: Option<Rect>,
    /// How many whole depths it takes.
    pub depths: usize,
}

/// A layer, with what it has from its groups.
struct Setting<'a> {
    layer: &'a Layer,
    /// Its place among the layers that are no groups.
    depth: usize,
    passed: Passed,
    properties: Properties,
    label: String,
}

struct Builder<'a, 'b, 'c> {
    painter: &'a mut Painter<'b, 'c>,
    map: &'a Map,
    site: &'a Site<'a>,
    /// Around its cells, in the input's pixels.
    extent: Rect,
    /// The node of each object, by id.
    objects: BTreeMap<u32, usize>,
    weight: Weight,
    built: Built,
}

pub(super) fn build(painter: &mut Painter, map: &Map, site: &Site) -> Result<Built> {
    // Objects are the first nodes, so that the node of each is known before any refers to it.
    let objects = map.layers.iter().flat_map(objects_of).zip(site.first_node..);
    let objects = objects.filter(|(object, _)| object.id.repeat == 0);
    let objects = objects.map(|(object, node)| (object.id.number, node)).collect();
    let built = Built { items: Vec::new(), drawn: None, depths: 0 };
    let extent = extent_of(map).moved(site.offset);
    let mut builder =
        Builder { painter, map, site, extent, objects, weight: Weight::default(), built };

    let own = builder.values(map.class.as_deref(), map.properties.clone());
    let passed = Passed::default().within(site.name, &own);
    let settings = builder.settings(&passed)?;
    for setting in &settings {
        builder.add_objects(setting)?;
    }
    for setting in &settings {
        builder.add_layer(setting)?;
    }
    builder.add_map(&passed, own)?;
    Ok(builder.built)
}

fn objects_of(layer: &Layer) -> &[Object] {
    match &layer.content {
        Content::Objects { objects, .. } => objects,
        _ => &[],
    }
}

fn extent_of(map: &Map) -> Rect {
    let chunks = map.layers.iter().flat_map(|layer| match &layer.content {
        Content::Tiles(cells) => Some(cells.keys()),
        _ => None,
    });
    let chunk = |place: &[i64; 2]| {
        map.grid.extent(place.map(|at| at * CHUNK), place.map(|at| at * CHUNK + CHUNK - 1))
    };
    match map.size {
        Some(size) => map.grid.extent([0; 2], size.map(|side| i64::from(side) - 1)),
        None => chunks.flatten().map(chunk).reduce(Rect::union).unwrap_or(chunk(&[0; 2])),
    }
}

fn set(traits: &mut Traits, key: &str, value: impl Into<Value>) {
    traits.properties.insert(format!("tiled.{key}"), value.into());
}

fn pair<T: Into<Value>>(values: [T; 2]) -> Value {
    Value::List(values.map(Into::into).into())
}

impl<'a> Builder<'a, '_, '_> {
    fn settings(&mut self, of_map: &Passed) -> Result<Vec<Setting<'a>>> {
        let mut settings = Vec::<Setting>::new();
        for layer in &self.map.layers {
            let own = self.values(layer.class.as_deref(), layer.properties.clone());
            let group = layer.group.map(|group| &settings[group]);
            let passed = group.map_or(of_map, |group| &group.passed).within(&layer.name, &own);
            let mut properties = group.map(|group| group.properties.clone()).unwrap_or_default();
            properties.extend(own);
            self.weight.add(&properties, &self.painter.job.options.limits)?;
            let label = format!("{}/layer{}", self.site.name, layer.id);
            settings.push(Setting { layer, depth: self.built.depths, passed, properties, label });
            self.built.depths += usize::from(!matches!(layer.content, Content::Group));
        }
        Ok(settings)
    }

    fn add_map(&mut self, passed: &Passed, own: Properties) -> Result<()> {
        let (map, name) = (self.map, self.site.name);
        let mut traits = passed.scenery(own, &mut self.painter.job.warnings, name);
        traits.class.clone_from(&map.class);
        let orientation = match map.grid.orientation {
            Orientation::Orthogonal { .. } => "orthogonal",
            Orientation::Isometric { .. } => "isometric",
            Orientation::Staggered { side: None, .. } => "staggered",
            Orientation::Staggered { .. } => "hexagonal",
        };
        set(&mut traits, "orientation", orientation);
        set(&mut traits, "pixels_per_metre", self.painter.pixels_per_metre);
        set(&mut traits, "cell_size", self.metres(map.grid.cell_size()));
        map.size.into_iter().for_each(|size| set(&mut traits, "cells", pair(size)));
        if let Some(color) = map.background {
            set(&mut traits, "background", color.map(|channel| f64::from(channel) / 255.0));
        }
        let node = self.node(name, "map", self.site.offset, 0.0);
        self.push("map", node, traits, self.extent, 0.0)
    }

    fn add_layer(&mut self, setting: &Setting) -> Result<()> {
        let Setting { layer, label, .. } = setting;
        let warnings = &mut self.painter.job.warnings;
        let mut traits = setting.passed.scenery(setting.properties.clone(), warnings, label);
        traits.class.clone_from(&layer.class);
        self.set_style(&mut traits, layer, None);
        let (offset, identity) =
            (add(self.site.offset, layer.style.offset), format!("layer {}", layer.id));
        if layer.class.is_some() || !layer.properties.is_empty() {
            let node = self.node(&layer.name, &identity, offset, 0.0);
            self.push("layer", node, traits.clone(), self.extent, setting.depth as f64)?;
        }

        let (kind, chunks, repeat) = match &layer.content {
            Content::Tiles(cells) => {
                ("tiles", self.painter.tile_layer(self.map, cells, label)?, [false; 2])
            }
            Content::Image { image, repeat } => {
                ("image", self.painter.image_layer(image, repeat.contains(&true), label)?, *repeat)
            }
            _ => return Ok(()),
        };
        if repeat.contains(&true) {
            set(&mut traits, "repeat", pair(repeat));
        }
        for Chunk { place: [x, y], origin, drawn, depth, asset } in chunks {
            let mut traits = traits.clone();
            if kind == "tiles" {
                set(&mut traits, "cell", pair([x * CHUNK, y * CHUNK]));
            }
            let mut node =
                self.node(&layer.name, &format!("{identity} {x} {y}"), add(offset, origin), 0.0);
            let drawn = self.draw(&mut node, asset, drawn.moved(offset));
            let bounds = self.seen_from(drawn, layer.style.parallax, repeat);
            self.push(kind, node, traits, bounds, setting.depth as f64 + depth)?;
        }
        Ok(())
    }

    fn values(
        &mut self,
        class: Option<&str>,
        mut properties: properties::Properties,
    ) -> Properties {
        self.painter.classes.complete(class, &mut properties);
        properties::values(&properties, &mut |id| match self.objects.get(&id) {
            Some(node) => ActorId::from_bits(*node as u64).into(),
            None => {
                let place = format_args!("{}: object {id}", self.site.name);
                self.painter.job.warnings.left_out("references to objects that are gone", place);
                Value::Null
            }
        })
    }

    /// Only what differs from the usual.
    fn set_style(&self, traits: &mut Traits, layer: &Layer, object: Option<&Object>) {
        let (style, mut color) = (&layer.style, layer.style.color);
        color[3] *= object.and_then(|object| object.opacity).unwrap_or(1.0).clamp(0.0, 1.0);
        set(traits, "layer", layer.name.as_str());
        if color != [1.0; 4] {
            set(traits, "color", color);
        }
        if !style.visible || object.is_some_and(|object| object.hidden) {
            set(traits, "hidden", true);
        }
        if style.parallax != [1.0; 2] {
            set(traits, "parallax", style.parallax);
            set(traits, "parallax_origin", self.metres(self.parallax_origin()));
        }
        style.blend.iter().for_each(|mode| set(traits, "blend", mode.as_str()));
    }

    fn parallax_origin(&self) -> Point {
        add(self.site.offset, self.map.parallax_origin)
    }

    /// The bounds that bring something into range wherever on its map it can be seen. One that
    /// repeats, or scrolls at a pace of its own, is seen from elsewhere than where it lies.
    fn seen_from(&self, own: Rect, parallax: [f64; 2], repeat: [bool; 2]) -> Rect {
        let [near, far] =
            self.site.ranges.map(|range| self.seen_within(range, own, parallax, repeat));
        near.union(far)
    }

    fn seen_within(&self, range: f64, own: Rect, parallax: [f64; 2], repeat: [bool; 2]) -> Rect {
        let (mut seen, limit) = (own, self.extent.union(own));
        for axis in 0..2 {
            let (factor, origin) = (parallax[axis], self.parallax_origin()[axis]);
            if repeat[axis] || factor <= 0.0 {
                (seen.min[axis], seen.max[axis]) = (limit.min[axis], limit.max[axis]);
            } else if factor != 1.0 {
                let viewer = |edge: f64, side: f64| {
                    let farthest = origin + (edge + side * range - origin) / factor;
                    (farthest - side * range).clamp(limit.min[axis], limit.max[axis])
                };
                let ends = [viewer(own.min[axis], -1.0), viewer(own.max[axis], 1.0)];
                (seen.min[axis], seen.max[axis]) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
            }
        }
        seen
    }

    fn metres(&self, point: Point) -> Point {
        // Adding zero turns -0 into 0.
        point.map(|pixels| pixels / self.painter.pixels_per_metre + 0.0)
    }

    fn node(&self, name: &str, identity: &str, position: Point, rotation: f64) -> Node {
        let flat = |[x, z]: Point| [x + 0.0, 0.0, z + 0.0];
        let [right, down] = [[1.0, 0.0], [0.0, 1.0]].map(|axis| flat(turned(axis, rotation)));
        Node {
            identity: Some(format!("{}{identity}", self.site.scope).into()),
            local: Transform::from_cols([
                right,
                [0.0, 1.0, 0.0],
                down,
                flat(self.metres(position)),
            ]),
            ..Node::named(name)
        }
    }

    fn draw(&mut self, node: &mut Node, asset: Arc<Asset>, drawn: Rect) -> Rect {
        node.attached = Some(Arc::new(Attached { assets: vec![asset], ..Attached::default() }));
        self.built.drawn = Some(self.built.drawn.map_or(drawn, |others| others.union(drawn)));
        drawn
    }

    fn push(
        &mut self,
        kind: &str,
        node: Node,
        mut traits: Traits,
        bounds: Rect,
        depth: f64,
    ) -> Result<()> {
        let [min, max] =
            [bounds.min, bounds.max].map(|at| self.metres(at)).map(|[x, z]| [x, 0.0, z]);
        traits.scene_bounds = Some(Aabb::new(min, max));
        set(&mut traits, "kind", kind);
        set(&mut traits, "map", self.site.name);
        self.weight.add(&traits.properties, &self.painter.job.options.limits)?;
        self.built.items.push(Item { node, traits, depth });
        Ok(())
    }
}
