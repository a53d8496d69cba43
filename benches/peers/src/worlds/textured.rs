//! A town whose cooking is mostly textures, as a game's is.
//!
//! Each model has a colour map and a normal map of its own. They are noisy at every scale, like
//! photographs, so they are slow to decode and hardly compress.

use std::fs;
use std::path::Path;

use image::{Rgb, RgbImage};
use serde_json::{Value, json};

use crate::Result;

pub const MODELS: u32 = 24;
pub const PIXELS: u32 = 1024;
/// Along each side of the town, and of a model.
const BUILDINGS: u32 = 50;
const VERTICES: u32 = 33;

/// Writes all of it, with `town.gltf`.
pub fn write(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    for image in 0..MODELS * 2 {
        write_image(folder, image, 0)?;
    }
    write_scene(folder, 0)
}

/// Each `version` of an image has other texels.
pub fn write_image(folder: &Path, image: u32, version: u32) -> Result<()> {
    let seed = version * MODELS * 2 + image;
    let texel = |x, y| {
        let height = fractal(seed, x, y);
        if image.is_multiple_of(2) {
            return Rgb([230.0, 190.0, 150.0].map(|tint| (height * tint) as u8));
        }
        let slope = |x, y| (128.0 + (fractal(seed, x, y) - height) * 900.0) as u8;
        Rgb([slope(x + 1, y), slope(x, y + 1), 250])
    };
    Ok(RgbImage::from_fn(PIXELS, PIXELS, texel).save(folder.join(format!("{image}.png")))?)
}

/// In each `version`, one building stands elsewhere.
pub fn write_scene(folder: &Path, version: u32) -> Result<()> {
    let (mut bin, mut views, mut accessors) = (Vec::new(), Vec::new(), Vec::new());
    let mut accessor = |shape: &str, component: u32, count: usize, words: Vec<u32>| {
        views.push(json!({"buffer": 0, "byteOffset": bin.len(), "byteLength": words.len() * 4}));
        bin.extend(words.into_iter().flat_map(u32::to_le_bytes));
        let view = accessors.len();
        accessors.push(
            json!({"bufferView": view, "type": shape, "componentType": component, "count": count}),
        );
        view
    };
    let grid = || (0..VERTICES).flat_map(|z| (0..VERTICES).map(move |x| (x, z)));
    let quads = grid().filter(|&(x, z)| x.max(z) + 1 < VERTICES).map(|(x, z)| z * VERTICES + x);
    let corners = [0, VERTICES, 1, 1, VERTICES, VERTICES + 1];
    let indices: Vec<u32> = quads.flat_map(|at| corners.map(|step| at + step)).collect();
    let indices = accessor("SCALAR", 5125, indices.len(), indices);
    let uvs = grid().flat_map(|(x, z)| [x, z].map(|at| (at as f32 / 32.0).to_bits()));
    let uvs = accessor("VEC2", 5126, grid().count(), uvs.collect());
    let mesh = |model: u32| {
        let point = |(x, z)| [x as f32 * 0.6, fractal(model, x * 9, z * 9) * 20.0, z as f32 * 0.6];
        let points = grid().flat_map(point).map(f32::to_bits).collect();
        let points = accessor("VEC3", 5126, grid().count(), points);
        let attributes = json!({"POSITION": points, "TEXCOORD_0": uvs});
        let primitive = json!({"attributes": attributes, "indices": indices, "material": model});
        json!({"name": format!("model {model}"), "primitives": [primitive]})
    };
    let meshes: Value = (0..MODELS).map(mesh).collect();
    let material = |model: u32| {
        let colour = json!({"baseColorTexture": {"index": model * 2}});
        json!({"pbrMetallicRoughness": colour, "normalTexture": {"index": model * 2 + 1}})
    };
    let node = |n: u32| {
        let shift = if n == BUILDINGS * BUILDINGS / 3 { f64::from(version) * 0.25 } else { 0.0 };
        let [x, z] = [n % BUILDINGS, n / BUILDINGS].map(|at| f64::from(at) * 40.0 + shift);
        json!({"name": format!("building {n}"), "mesh": n * 7 % MODELS, "translation": [x, 0.0, z]})
    };
    let scene = json!({
        "asset": {"version": "2.0"},
        "nodes": (0..BUILDINGS * BUILDINGS).map(node).collect::<Value>(),
        "meshes": meshes,
        "materials": (0..MODELS).map(material).collect::<Value>(),
        "textures": (0..MODELS * 2).map(|n| json!({"source": n})).collect::<Value>(),
        "images": (0..MODELS * 2).map(|n| json!({"uri": format!("{n}.png")})).collect::<Value>(),
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"uri": "town.bin", "byteLength": bin.len()}],
    });
    fs::write(folder.join("town.bin"), bin)?;
    Ok(fs::write(folder.join("town.gltf"), scene.to_string())?)
}

/// Value noise from 0 to 1, over four scales.
fn fractal(seed: u32, x: u32, y: u32) -> f32 {
    let layer = |(width, weight): (u32, f32)| {
        let corner = |right: u32, down: u32| {
            let cell = [seed, width, x / width + right, y / width + down];
            let mix = |hash: u32, n: u32| (hash ^ n).wrapping_mul(0x9e37_79b1).rotate_left(15);
            cell.into_iter().chain([0]).fold(1, mix) as f32 / u32::MAX as f32
        };
        let [across, along] = [x, y].map(|at| (at % width) as f32 / width as f32);
        let row = |down| corner(0, down) * (1.0 - across) + corner(1, down) * across;
        (row(0) * (1.0 - along) + row(1) * along) * weight
    };
    [(128, 0.5), (32, 0.3), (8, 0.15), (1, 0.05)].into_iter().map(layer).sum()
}
