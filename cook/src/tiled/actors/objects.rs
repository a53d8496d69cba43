use farfield_world::Value;

use super::{Builder, Setting, set};
use crate::error::Result;
use crate::scene::Traits;
use crate::tiled::chunks::fraction;
use crate::tiled::grid::{Point, Rect, add, turned};
use crate::tiled::meaning::Passed;
use crate::tiled::model::{Content, Object, Shape};
use crate::tiled::properties::inherit;

/// How far a volume reaches above and below its map, in metres.
const VOLUME_HEIGHT: f64 = 1000.0;

impl Builder<'_, '_, '_> {
    pub(super) fn add_objects(&mut self, setting: &Setting) -> Result<()> {
        let Content::Objects { objects, top_down } = &setting.layer.content else { return Ok(()) };
        let mut order: Vec<usize> = (0..objects.len()).collect();
        if *top_down {
            let height = |at: &usize| self.map.grid.project(objects[*at].position)[1];
            order.sort_by(|a, b| height(a).total_cmp(&height(b)));
        }
        let mut ranks = vec![0; order.len()];
        order.into_iter().enumerate().for_each(|(rank, at)| ranks[at] = rank);
        for (object, rank) in objects.iter().zip(ranks) {
            let depth = setting.depth as f64 + fraction(rank, objects.len());
            self.add_object(setting, object.clone(), depth)?;
        }
        Ok(())
    }

    fn add_object(&mut self, setting: &Setting, mut object: Object, depth: f64) -> Result<()> {
        let (grid, layer) = (&self.map.grid, setting.layer);
        let label = format!("{}: object {}", self.site.name, object.id);
        let picture = self.painter.tile_object(grid, &mut object, &label)?;
        let mut traits = self.traits_of(&object, &setting.passed, &label);
        self.set_style(&mut traits, layer, Some(&object));

        let outline = grid.outline(&object);
        let points = outline.iter().map(|point| self.metres(*point).into());
        set(&mut traits, "points", Value::List(points.collect()));
        let position =
            add(add(self.site.offset, layer.style.offset), grid.project(object.position));
        let around = |points: &[Point]| {
            let placed = points.iter().map(|point| add(position, turned(*point, object.rotation)));
            Rect::around(placed).unwrap_or(Rect { min: position, max: position })
        };
        let mut node =
            self.node(&object.name, &format!("object {}", object.id), position, object.rotation);
        if let Some(volume) = &mut traits.volume {
            // A viewer may be a camera above the map. A sphere takes its radius from the longest side.
            let height = if volume.is_sphere { 0.0 } else { VOLUME_HEIGHT };
            let ends = |point: &Point| {
                let [x, z] = self.metres(*point);
                [-height, height].map(|y| [x, y, z])
            };
            volume.points = outline.iter().flat_map(ends).collect();
        }
        let bounds = match picture {
            Some((asset, corners)) => self.draw(&mut node, asset, around(&corners)),
            None => around(&outline),
        };
        let bounds = self.seen_from(bounds, layer.style.parallax, [false; 2]);
        self.push("object", node, traits, bounds, depth)
    }

    /// Its own properties win over its template's, those over its tile's, and those over its class's.
    fn traits_of(&mut self, object: &Object, passed: &Passed, label: &str) -> Traits {
        let (mut properties, mut class) = ((*object.properties).clone(), object.class.as_ref());
        inherit(&mut properties, &object.borrowed);
        if let Shape::Tile(tileset, id, _) = &object.shape
            && let Some(tile) = tileset.tiles.get(id)
        {
            inherit(&mut properties, &tile.properties);
            class = class.or(tile.class.as_ref());
        }
        let values = self.values(class.map(String::as_str), properties);
        let is_its_own = |key: &str| object.properties.contains_key(key);
        let mut traits = passed.object(values, is_its_own, &mut self.painter.job.warnings, label);
        traits.class = traits.class.or(class.cloned());

        let shape = match &object.shape {
            Shape::Rectangle => "rectangle",
            Shape::Ellipse => "ellipse",
            Shape::Capsule => "capsule",
            Shape::Point => "point",
            Shape::Polygon(_) => "polygon",
            Shape::Polyline(_) => "polyline",
            Shape::Tile(..) => "tile",
            Shape::Text(text) => {
                set(&mut traits, "text", self.values(None, (**text).clone()));
                "text"
            }
        };
        set(&mut traits, "shape", shape);
        set(&mut traits, "id", object.id.number);
        traits
    }
}
