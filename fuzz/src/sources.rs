//! Tiled maps, manifests and `world.toml`, through the whole cooker.

use crate::cooking;

pub(crate) const NAMES: [&str; 4] = ["map.tmx", "map.tmj", "actors.jsonl", "world.toml"];

/// One file of each sort.
pub fn seeds() -> Vec<Vec<u8>> {
    let texts: [&[u8]; 4] = [
        include_bytes!("../seeds/map.tmx"),
        include_bytes!("../seeds/map.tmj"),
        include_bytes!("../seeds/actors.jsonl"),
        include_bytes!("../seeds/world.toml"),
    ];
    texts.into_iter().zip(0..).map(|(text, number)| cooking::input(number, text, b"data")).collect()
}

/// What is cooked must be a sound archive.
pub fn read(input: &[u8]) -> bool {
    cooking::cook(&NAMES, input).is_some()
}
