//! Tiled maps and worlds.

mod bad_input;
mod draw;
mod files;
mod layers;
mod objects;
mod reference;
mod worlds;

use farfield_cook::CookError;
use farfield_world::Value;

use self::draw::Picture;
use crate::support::*;

/// Four tiles of 2 by 2 pixels, in a row. A pixel is known by its letter, in its red channel.
const SHEET: [&str; 2] = ["abefijmn", "cdghklop"];

const TILESET: &str = r#"<tileset firstgid="1" name="letters" tilewidth="2" tileheight="2">
 <image source="letters.png"/></tileset>"#;

const HORIZONTAL: u32 = 1 << 31;
const VERTICAL: u32 = 1 << 30;
const DIAGONAL: u32 = 1 << 29;

fn lettered(rows: &[&str]) -> Vec<u8> {
    let pixel = |letter| if letter == b'.' { [0; 4] } else { [letter, 0, 0, 255] };
    png(rows[0].len() as u32, &rows.concat().bytes().map(pixel).collect::<Vec<_>>())
}

/// A folder with `letters.png`.
fn project() -> Project {
    let project = Project::new();
    project.write("letters.png", lettered(&SHEET));
    project
}

/// Orthogonal, with 2 by 2 cells of 2 by 2 pixels, unless `attributes` say otherwise.
fn tmx(attributes: &str, body: &str) -> String {
    let mut all = format!(" {attributes}");
    let sizes = ["width", "height", "tilewidth", "tileheight"].map(|key| (key, "2"));
    for (key, value) in sizes.into_iter().chain([("orientation", "orthogonal")]) {
        if !all.contains(&format!(" {key}=")) {
            all += &format!(r#" {key}="{value}""#);
        }
    }
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<map{all}>\n{body}\n</map>\n")
}

fn csv(gids: &[u32]) -> String {
    gids.iter().map(u32::to_string).collect::<Vec<_>>().join(",")
}

fn layer(attributes: &str, gids: &[u32]) -> String {
    format!(r#"<layer {attributes}><data encoding="csv">{}</data></layer>"#, csv(gids))
}

/// With one chunk for each tile.
fn scattered(attributes: &str, tiles: &[([i32; 2], u32)]) -> String {
    let chunk = |([x, y], gid): &([i32; 2], u32)| {
        format!(r#"<chunk x="{x}" y="{y}" width="1" height="1">{gid}</chunk>"#)
    };
    let chunks: String = tiles.iter().map(chunk).collect();
    format!(r#"<layer {attributes}><data encoding="csv">{chunks}</data></layer>"#)
}

/// From `name`, `name:type` and values.
fn properties(entries: &[(&str, &str)]) -> String {
    let property = |(key, value): &(&str, &str)| {
        let (name, kind) = key.split_once(':').unwrap_or((key, "string"));
        format!(r#"<property name="{name}" type="{kind}" value="{value}"/>"#)
    };
    format!("<properties>{}</properties>", entries.iter().map(property).collect::<String>())
}

fn try_cook(project: &Project, attributes: &str, body: &str) -> Result<Cooked, CookError> {
    project.cook_file(&project.write("map.tmx", tmx(attributes, body)))
}

/// With the tileset of letters.
fn cook(attributes: &str, body: &str) -> Cooked {
    try_cook(&project(), attributes, &format!("{TILESET}{body}")).unwrap()
}

/// The letters that are drawn in a box of pixels.
fn letters(cooked: &Cooked, corner: [i32; 2], size: [usize; 2]) -> Vec<String> {
    let picture = Picture::of(cooked, corner, size, 0);
    let letter =
        |pixel: &[f32; 4]| if pixel[3] == 0.0 { '.' } else { pixel[0].round() as u8 as char };
    picture.pixels.chunks(size[0]).map(|row| row.iter().map(letter).collect()).collect()
}

fn of_kind<'a>(cooked: &'a Cooked, kind: &str) -> Vec<&'a Actor> {
    cooked.actors.iter().filter(|actor| actor.properties["tiled.kind"] == kind.into()).collect()
}

fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::List(items) => items.iter().flat_map(numbers).collect(),
        number => vec![number.as_ref().as_f64().unwrap()],
    }
}
