//! A generated city, to try farfield with no assets at hand.

mod document;
mod kit;
mod shape;
mod textures;

use std::f32::consts::FRAC_PI_2;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use self::document::Document;
use self::kit::{FACADES, Kit, PAINTS, Piece};
use crate::error::{CookError, Result, ensure};

/// From the middle of one street to the middle of the next, in metres.
const BLOCK: f32 = 100.0;
/// From the middle of a street to its kerb.
const KERB: f32 = 7.0;
const LOT: f32 = 26.0;

/// Writes a square city of streets, towers, houses, parks and parked cars into `folder`, as
/// `city.gltf` with its buffer and textures, and returns the path of that file. The folder is made
/// if need be.
///
/// The city is centred on the origin with its streets at height 0. Its side is `kilometres`, from
/// 0.1 to 20, rounded to whole blocks of 100 m. The same size always gives the same files.
pub fn write_city(folder: &Path, kilometres: f64) -> Result<PathBuf, CookError> {
    ensure!(
        (0.1..=20.0).contains(&kilometres),
        "the city must be 0.1 to 20 km wide, not {kilometres}"
    );
    fs::create_dir_all(folder).map_err(|error| CookError::io(folder, error))?;
    let side = (kilometres * 10.0).round() as u32;
    let mut city = City { document: Document::default(), kit: Kit::default(), side };
    let mut children: Vec<usize> =
        (0..side * side).map(|block| city.block(block % side, block / side)).collect();
    let sun = json!({"KHR_lights_punctual": {"light": 0}});
    children.push(
        city.document
            .node(json!({"name": "sun", "rotation": [-0.48, 0.36, 0.0, 0.8], "extensions": sun})),
    );
    let root = city.document.node(json!({"name": "city", "children": children}));

    let images = textures::write(folder)?;
    let rest = json!({
        "asset": {"version": "2.0", "generator": "farfield"},
        "extensionsUsed": ["KHR_lights_punctual"],
        "extensions": {"KHR_lights_punctual": {"lights": [{"type": "directional", "intensity": 3.0}]}},
        "scene": 0,
        "scenes": [{"nodes": [root]}],
        "materials": kit::materials(),
        "textures": (0..images.len()).map(|image| json!({"source": image})).collect::<Value>(),
        "images": images.iter().map(|name| json!({"uri": name})).collect::<Value>(),
    });
    city.document.write(folder, "city", &rest)
}

/// Random numbers that depend on nothing but their seed.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: u32) -> u32 {
        self.0 = xxh3_64(&self.0.to_le_bytes());
        (self.0 % u64::from(bound)) as u32
    }

    fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.below(1000) as f32 / 1000.0
    }
}

struct City {
    document: Document,
    kit: Kit,
    side: u32,
}

impl City {
    fn block(&mut self, column: u32, row: u32) -> usize {
        let mut dice = Dice(u64::from(column) << 32 | u64::from(row));
        let [x, z] = [column, row].map(|at| (at as f32 + 0.5 - self.side as f32 / 2.0) * BLOCK);
        let mut children = vec![self.place("street", Piece::Street, [0.0; 3], 0.0)];
        if dice.below(8) == 0 && self.side > 1 {
            self.park(&mut dice, &mut children);
        } else {
            // Towers gather downtown, and in a lesser centre every 2 km.
            let near =
                |x: f32, z: f32, radius: f32| (1.0 - (x * x + z * z) / (radius * radius)).max(0.0);
            let [dx, dz] = [x, z].map(|at| (at + 1000.0).rem_euclid(2000.0) - 1000.0);
            let density = near(x, z, 550.0).max(0.6 * near(dx, dz, 700.0));
            self.buildings(density * density, &mut dice, &mut children);
        }
        for turn in 0..4 {
            self.kerbside(turn, &mut dice, &mut children);
        }
        let name = format!("block {column} {row}");
        self.document.node(json!({"name": name, "translation": [x, 0, z], "children": children}))
    }

    fn buildings(&mut self, density: f32, dice: &mut Dice, children: &mut Vec<usize>) {
        for lot in 0..9 {
            let at = [(lot % 3 - 1) as f32 * LOT, 0.0, (lot / 3 - 1) as f32 * LOT];
            if lot == 4 {
                children.push(self.place("tree", Piece::Tree(dice.below(3)), at, 0.0));
                continue;
            }
            let floors =
                2 + dice.below(3) + (density * dice.between(0.1, 1.0).powi(2) * 44.0) as u32;
            let facade =
                if floors > 12 { FACADES - 1 - dice.below(3) } else { dice.below(FACADES - 2) };
            let piece =
                Piece::Building { bays: [5 + dice.below(3), 5 + dice.below(3)], floors, facade };
            children.push(self.place("building", piece, at, 0.0));
        }
    }

    fn park(&mut self, dice: &mut Dice, children: &mut Vec<usize>) {
        let seed = dice.below(1 << 20);
        children.push(self.place("lawn", Piece::Lawn(seed), [0.0; 3], 0.0));
        for _ in 0..24 {
            let [x, z] = [(); 2].map(|()| dice.between(-36.0, 36.0));
            let at = [x, kit::lawn_height(seed, x, z) - 0.2, z];
            children.push(self.place(
                "tree",
                Piece::Tree(dice.below(3)),
                at,
                dice.between(0.0, 6.0),
            ));
        }
    }

    /// Lamps, trees and cars along one of a block's four sides.
    fn kerbside(&mut self, turn: u32, dice: &mut Dice, children: &mut Vec<usize>) {
        let angle = turn as f32 * FRAC_PI_2;
        let at = |along: f32, from_middle: f32| {
            let [x, z] = (0..turn).fold([along, BLOCK / 2.0 - from_middle], |[x, z], _| [z, -x]);
            [x, 0.0, z]
        };
        for along in [-26.0, 26.0] {
            children.push(self.place("lamp", Piece::Lamp, at(along, KERB + 0.6), angle));
        }
        if dice.below(2) == 0 {
            children.push(self.place(
                "tree",
                Piece::Tree(dice.below(3)),
                at(13.0, KERB + 1.5),
                0.0,
            ));
        }
        if dice.below(3) == 0 {
            let mut parts =
                vec![self.place("body", Piece::CarBody(dice.below(PAINTS)), [0.0; 3], 0.0)];
            for (name, x, z) in [
                ("front left", 1.0, -1.0),
                ("front right", 1.0, 1.0),
                ("rear left", -1.0, -1.0),
                ("rear right", -1.0, 1.0),
            ] {
                parts.push(self.place(
                    &format!("{name} wheel"),
                    Piece::Wheel,
                    [x * 1.4, 0.35, z * 0.85],
                    0.0,
                ));
            }
            let mut car = node("car", at(dice.between(-30.0, 30.0), KERB - 1.3), angle);
            car["children"] = parts.into();
            car["extras"] = json!({"class": "car", "tags": ["vehicle"], "fuel": dice.below(100)});
            children.push(self.document.node(car));
        }
    }

    fn place(&mut self, name: &str, piece: Piece, at: [f32; 3], angle: f32) -> usize {
        let mut node = node(name, at, angle);
        node["mesh"] = self.kit.mesh(&mut self.document, piece).into();
        self.document.node(node)
    }
}

fn node(name: &str, at: [f32; 3], angle: f32) -> Value {
    let short = |value: f32| (f64::from(value) * 1e6).round() / 1e6;
    let mut node = json!({"name": name, "translation": at.map(short)});
    if angle != 0.0 {
        node["rotation"] = json!([0, short((angle / 2.0).sin()), 0, short((angle / 2.0).cos())]);
    }
    node
}
