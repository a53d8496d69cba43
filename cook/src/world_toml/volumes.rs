use farfield_streaming::{Aabb, Shape, Target};
use farfield_world::build::VolumeDef;
use rustc_hash::FxHashSet;
use toml::Spanned;

use super::schema::{self, Cuboid, Sphere};
use super::{Names, Reader};
use crate::error::{CookError, Result};

impl Reader<'_, '_> {
    /// The levels that it serves are added to `served`, or to `unknown` for a scene to make.
    pub(super) fn volume(
        &self,
        table: &Spanned<schema::Volume>,
        volumes: &mut Names,
        levels: &Names,
        served: &mut FxHashSet<usize>,
        unknown: &mut Vec<(String, CookError)>,
    ) -> Result<VolumeDef> {
        let volume = table.get_ref();
        let name = self.need(&volume.name, table, "a volume needs a `name`")?;
        volumes.add(self, "volume", name)?;
        let target = match volume.target {
            Some(schema::Target::Loaded) => Target::LoadedNotVisible,
            Some(schema::Target::Visible) | None => Target::LoadedVisible,
        };
        let mut def = VolumeDef::new(name.get_ref(), self.shape(table)?);
        def = def.target(target).blocking(volume.blocking).enabled(volume.enabled.unwrap_or(true));
        if volume.levels.0.is_empty() {
            return Err(self.fail(table.span(), "a volume needs the `levels` that it serves"));
        }
        for name in &volume.levels.0 {
            match levels.position(self, "level", name) {
                Ok(level) => _ = served.insert(level),
                Err(error) => unknown.push((name.to_string(), error)),
            }
            def = def.level(name.get_ref());
        }
        Ok(def)
    }

    fn shape(&self, table: &Spanned<schema::Volume>) -> Result<Shape> {
        let volume = table.get_ref();
        let (span, shape) = match (&volume.cuboid, &volume.sphere, &volume.convex) {
            (Some(cuboid), None, None) => match *cuboid.get_ref() {
                Cuboid {
                    min: Some(min),
                    max: Some(max),
                    center: None,
                    size: None,
                    rotation: None,
                } => (cuboid.span(), Shape::aabb(Aabb::new(min.0, max.0))),
                Cuboid {
                    min: None,
                    max: None,
                    center: Some(center),
                    size: Some(size),
                    rotation,
                } => {
                    let rotation = rotation.map_or([0.0, 0.0, 0.0, 1.0], |rotation| rotation.0);
                    (
                        cuboid.span(),
                        Shape::cuboid(center.0, size.0.map(|side| side / 2.0), rotation),
                    )
                }
                _ => {
                    let message = "a box has `min` and `max`, or else `center`, `size` and perhaps `rotation`";
                    return Err(self.fail(cuboid.span(), message));
                }
            },
            (None, Some(sphere), None) => match *sphere.get_ref() {
                Sphere { center: Some(center), radius: Some(radius) } => {
                    (sphere.span(), Shape::sphere(center.0, radius.0))
                }
                _ => {
                    return Err(
                        self.fail(sphere.span(), "a sphere needs a `center` and a `radius`")
                    );
                }
            },
            (None, None, Some(convex)) => {
                let points: Vec<[f64; 3]> = convex.get_ref().iter().map(|point| point.0).collect();
                (convex.span(), Shape::convex(&points))
            }
            _ => {
                return Err(self.fail(
                    table.span(),
                    "a volume needs exactly one of `box`, `sphere` and `convex`",
                ));
            }
        };
        shape.map_err(|error| self.fail(span, error))
    }
}
