//! What an engine does with a cooked map, from the archive alone.

use std::collections::BTreeMap;

use farfield_content::{Texture, TileChunk, Tileset};

use super::{numbers, of_kind};
use crate::support::{Actor, Cooked};

type Point = [f64; 2];

pub struct Picture {
    corner: Point,
    pub size: [usize; 2],
    /// From 0 to 255, premultiplied.
    pub pixels: Vec<[f32; 4]>,
    /// Where something was drawn whose texels do not lie on whole pixels.
    pub resampled: Vec<bool>,
}

impl Picture {
    /// The box at `corner`, in the map's pixels, this many milliseconds into its animations.
    pub fn of(cooked: &Cooked, corner: [i32; 2], size: [usize; 2], time: u64) -> Self {
        let (pixels, resampled) =
            (vec![[0.0; 4]; size[0] * size[1]], vec![false; size[0] * size[1]]);
        let mut picture = Self { corner: corner.map(f64::from), size, pixels, resampled };
        let assets = cooked.archive.entries().map(Result::unwrap);
        let assets: BTreeMap<_, _> = assets
            .map(|it| (it.name().to_owned(), cooked.archive.read(it.name()).unwrap()))
            .collect();

        let mut runs = Vec::new();
        for actor in cooked.actors.iter().filter(|it| !it.properties.contains_key("tiled.hidden")) {
            let Some(asset) = &actor.model else { continue };
            let depth = numbers(&actor.properties["tiled.depth"])[0];
            let chunk = TileChunk::parse(&assets[asset]).unwrap();
            runs.extend(chunk.runs().map(|run| (depth + run.depth(), actor, run)));
        }
        runs.sort_by(|a, b| a.0.total_cmp(&b.0));

        let (scale, mut tilesets) = (pixels_per_metre(cooked), BTreeMap::new());
        for (_, actor, run) in runs {
            for quad in run.quads() {
                let (mut texture, mut uvs) = (run.texture(), quad.uvs());
                if quad.is_animated() && time > 0 {
                    let name = run.tileset().unwrap();
                    let set = tilesets
                        .entry(name)
                        .or_insert_with(|| Tileset::parse(&assets[name]).unwrap());
                    let image = set.tile(quad.tile()).unwrap().image_at(time);
                    (texture, uvs) = (image.texture(), image.uvs());
                }
                let corners =
                    quad.corners().map(|it| picture.pixel_of(actor, it.map(f64::from), scale));
                let texture = Texture::parse(&assets[texture]).unwrap();
                let color = actor.properties.get("tiled.color").map_or(vec![1.0; 4], numbers);
                for corners in picture.repeated(actor, corners) {
                    picture.fill(corners, &texture, uvs, [0, 1, 2, 3].map(|at| color[at] as f32));
                }
            }
        }
        picture
    }

    /// Where a point of an actor's own space is in the picture.
    pub fn pixel_of(&self, actor: &Actor, [x, z]: Point, pixels_per_metre: f64) -> Point {
        let [x, _, z] = actor.world.transform_point([x, 0.0, z]).map(|at| at * pixels_per_metre);
        // Undoes the rounding to `f32`, which could tip a pixel's centre over an edge.
        [x - self.corner[0], z - self.corner[1]].map(|at| (at * 256.0).round() / 256.0)
    }

    fn repeated(&self, actor: &Actor, corners: [Point; 4]) -> Vec<[Point; 4]> {
        let Some(farfield_world::Value::List(repeat)) = actor.properties.get("tiled.repeat") else {
            return vec![corners];
        };
        let [across, down] = [0, 1].map(|axis| {
            let (start, step) = (corners[0][axis], corners[2][axis] - corners[0][axis]);
            let [first, last] =
                [0.0, self.size[axis] as f64].map(|at| ((at - start) / step).floor() as i32);
            let copies = if repeat[axis] == true.into() { first..=last } else { 0..=0 };
            copies.map(|copy| f64::from(copy) * step).collect::<Vec<_>>()
        });
        let shifts = across.iter().flat_map(|x| down.iter().map(move |y| [x, y]));
        shifts.map(|[x, y]| corners.map(|corner| [corner[0] + x, corner[1] + y])).collect()
    }

    /// Takes the nearest texel for each pixel whose centre is in the quad.
    fn fill(
        &mut self,
        corners: [Point; 4],
        texture: &Texture,
        uvs: [[f32; 2]; 4],
        color: [f32; 4],
    ) {
        let texels: &[[u8; 4]] = texture.mips().next().unwrap().bytes().as_chunks().0;
        let sides = [texture.width(), texture.height()].map(|side| side as f32);
        let [first, last] =
            [uvs[0], uvs[2]].map(|uv| [0, 1].map(|at| f64::from((uv[at] * sides[at]).round())));
        let span = [last[0] - first[0], last[1] - first[1]];
        let [right, down] =
            [1, 3].map(|at| [corners[at][0] - corners[0][0], corners[at][1] - corners[0][1]]);
        let area = right[0] * down[1] - right[1] * down[0];
        let is_exact = corners.as_flattened().iter().all(|at| at.fract() == 0.0)
            && [right, down].map(|[x, y]| x.abs() + y.abs()) == span
            && right[0] * right[1] == 0.0;
        let [columns, rows] = [0, 1].map(|axis| {
            let ends = corners.map(|corner| corner[axis]).into_iter();
            let (low, high) =
                (ends.clone().fold(f64::MAX, f64::min), ends.fold(f64::MIN, f64::max));
            let margin = if is_exact { 0.0 } else { 1.0 };
            (low - margin) as usize..((high + margin).ceil() as usize).min(self.size[axis])
        });
        for row in rows {
            for column in columns.clone() {
                let (x, y) =
                    (column as f64 + 0.5 - corners[0][0], row as f64 + 0.5 - corners[0][1]);
                let u = (x * down[1] - y * down[0]) / area * span[0];
                let v = (y * right[0] - x * right[1]) / area * span[1];
                let at = row * self.size[0] + column;
                self.resampled[at] |= !is_exact;
                if u < 0.0 || v < 0.0 || u >= span[0] || v >= span[1] {
                    continue;
                }
                let texel =
                    texels[(first[1] + v) as usize * sides[0] as usize + (first[0] + u) as usize];
                if texel[3] != 0 {
                    let (alpha, under) = (texel[3] as f32 / 255.0 * color[3], self.pixels[at]);
                    self.pixels[at] = [
                        texel[0] as f32 * color[0] * alpha + under[0] * (1.0 - alpha),
                        texel[1] as f32 * color[1] * alpha + under[1] * (1.0 - alpha),
                        texel[2] as f32 * color[2] * alpha + under[2] * (1.0 - alpha),
                        255.0 * alpha + under[3] * (1.0 - alpha),
                    ];
                }
            }
        }
    }
}

pub fn pixels_per_metre(cooked: &Cooked) -> f64 {
    numbers(&of_kind(cooked, "map")[0].properties["tiled.pixels_per_metre"])[0]
}
