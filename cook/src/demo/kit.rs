//! The city's meshes and materials.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::document::Document;
use super::shape::{Shape, Vec3, ring, unit};
use super::{BLOCK, Dice};

pub const FACADES: u32 = 6;
pub const PAINTS: u32 = 5;
/// Materials: first the facades, then these. A textured one has the image of the same index.
const STREET: u32 = FACADES;
const PAINTED: u32 = FACADES + 1;
/// The width of a window with its share of wall, and the height of a floor, in metres.
const BAY: f32 = 3.4;
const LAWN_HALF: f32 = 40.0;

pub fn materials() -> Value {
    let material = |index: u32| {
        let mut pbr = json!({"metallicFactor": 0, "roughnessFactor": 0.8});
        if index != PAINTED {
            pbr["baseColorTexture"] = json!({"index": index});
        }
        let name = match index {
            STREET => "street".to_owned(),
            PAINTED => "painted".to_owned(),
            _ => format!("facade {index}"),
        };
        json!({"name": name, "pbrMetallicRoughness": pbr})
    };
    (0..=PAINTED).map(material).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Piece {
    Street,
    Lawn(u32),
    Building { bays: [u32; 2], floors: u32, facade: u32 },
    Tree(u32),
    Lamp,
    CarBody(u32),
    Wheel,
}

/// Makes each piece when it is first placed.
#[derive(Default)]
pub struct Kit(FxHashMap<Piece, usize>);

impl Kit {
    pub fn mesh(&mut self, document: &mut Document, piece: Piece) -> usize {
        *self.0.entry(piece).or_insert_with(|| {
            let (name, parts) = match piece {
                Piece::Street => ("street".to_owned(), vec![(street(), STREET)]),
                Piece::Lawn(seed) => (format!("lawn {seed}"), vec![(lawn(seed), PAINTED)]),
                Piece::Building { bays, floors, facade } => {
                    let (walls, roofs) = building(bays, floors);
                    let name = format!("building {}x{}x{floors} {facade}", bays[0], bays[1]);
                    (name, vec![(walls, facade), (roofs, PAINTED)])
                }
                Piece::Tree(kind) => (format!("tree {kind}"), vec![(tree(kind), PAINTED)]),
                Piece::Lamp => ("lamp".to_owned(), vec![(lamp(), PAINTED)]),
                Piece::CarBody(paint) => (format!("car {paint}"), vec![(car_body(paint), PAINTED)]),
                Piece::Wheel => ("wheel".to_owned(), vec![(wheel(), PAINTED)]),
            };
            document.mesh(&name, &parts)
        })
    }
}

fn street() -> Shape {
    let mut shape = Shape::default();
    shape.textured(ring([BLOCK / 2.0; 2], 0.0), 1.0, 1.0);
    shape
}

pub fn lawn_height(seed: u32, x: f32, z: f32) -> f32 {
    let mut dice = Dice(seed.into());
    let [a, b] = [x, z].map(|at| (at / dice.between(7.0, 14.0) + dice.between(0.0, 6.0)).sin());
    let inside = [x, z].map(|at| 1.0 - (at / LAWN_HALF).powi(2));
    0.15 + inside[0] * inside[1] * (2.5 + 2.0 * a * b)
}

fn lawn(seed: u32) -> Shape {
    const SIDE: u16 = 25;
    let mut shape = Shape::default();
    for vertex in 0..SIDE * SIDE {
        let [x, z] = [vertex % SIDE, vertex / SIDE]
            .map(|at| (f32::from(at) / f32::from(SIDE - 1) * 2.0 - 1.0) * LAWN_HALF);
        let height = |dx, dz| lawn_height(seed, x + dx, z + dz);
        let y = height(0.0, 0.0);
        shape.positions.push([x, y, z]);
        shape.normals.push(unit([
            height(-0.5, 0.0) - height(0.5, 0.0),
            1.0,
            height(0.0, -0.5) - height(0.0, 0.5),
        ]));
        shape.colors.push([0.09 + 0.025 * y, 0.24 + 0.02 * y, 0.05]);
        if vertex % SIDE < SIDE - 1 && vertex / SIDE < SIDE - 1 {
            shape.indices.extend([0, SIDE, 1, 1, SIDE, SIDE + 1].map(|step| vertex + step));
        }
    }
    shape
}

/// Walls and roofs. A low building has a pitched roof, and a tall one steps back as it rises.
fn building(bays: [u32; 2], floors: u32) -> (Shape, Shape) {
    const CONCRETE: Vec3 = [0.3, 0.3, 0.31];
    let (mut walls, mut roofs) = (Shape::default(), Shape::default());
    let tiers = if floors > 14 { vec![floors - floors / 3, floors / 3] } else { vec![floors] };
    let (mut y, mut half) = (0.0, [0.0; 2]);
    for (setback, tier) in (0..).zip(tiers) {
        let bays = bays.map(|bays| (bays - 2 * setback) as f32);
        half = bays.map(|bays| bays * BAY / 2.0);
        let (low, high) = (ring(half, y), ring(half, y + tier as f32 * BAY));
        for (this, next) in [(0, 1), (1, 2), (2, 3), (3, 0)] {
            walls.textured(
                [low[this], low[next], high[next], high[this]],
                bays[this % 2] / 4.0,
                tier as f32 / 4.0,
            );
        }
        y += tier as f32 * BAY;
        roofs.block([0.0, y, 0.0], [half[0] * 2.0 + 0.6, 0.5, half[1] * 2.0 + 0.6], CONCRETE);
        y += 0.5;
    }
    if floors <= 3 {
        let tiles = [[0.36, 0.1, 0.05], [0.12, 0.12, 0.15], [0.28, 0.14, 0.08]]
            [(bays[0] + bays[1]) as usize % 3];
        let ridge = ring(half.map(|half| half - 7.5), y + 3.8);
        roofs.band(&ring(half, y), &ridge, tiles);
        roofs.painted(&ridge, tiles);
    } else {
        roofs.block([1.5, y, -1.0], [4.0, 2.6, 5.0], [0.45; 3]);
        if floors > 26 {
            roofs.block([-2.0, y, 2.0], [0.5, 16.0, 0.5], [0.6; 3]);
        }
    }
    (walls, roofs)
}

fn tree(kind: u32) -> Shape {
    let mut shape = Shape::default();
    shape.turned(&[[0.3, 0.0], [0.2, 3.0]], 6, [0.12, 0.07, 0.03]);
    match kind {
        0 => {
            shape.turned(&[[2.4, 2.0], [1.0, 5.5], [1.7, 5.6], [0.05, 10.0]], 8, [0.03, 0.13, 0.05])
        }
        1 => shape.turned(&[[1.0, 2.6], [2.9, 4.2], [2.7, 6.2], [0.9, 7.8]], 8, [0.07, 0.22, 0.04]),
        _ => shape.turned(&[[0.8, 2.4], [2.1, 3.6], [1.9, 5.2], [0.6, 6.2]], 7, [0.2, 0.28, 0.04]),
    }
    shape
}

fn lamp() -> Shape {
    let (mut shape, iron) = (Shape::default(), [0.05; 3]);
    shape.turned(&[[0.14, 0.0], [0.08, 7.0]], 6, iron);
    shape.block([0.0, 6.9, 1.0], [0.12, 0.12, 2.0], iron);
    shape.block([0.0, 6.7, 2.0], [0.4, 0.25, 0.8], [0.95, 0.9, 0.6]);
    shape
}

fn car_body(paint: u32) -> Shape {
    const COLORS: [Vec3; PAINTS as usize] = [
        [0.6, 0.03, 0.02],
        [0.03, 0.12, 0.5],
        [0.8, 0.8, 0.8],
        [0.85, 0.55, 0.02],
        [0.03, 0.25, 0.15],
    ];
    let (mut shape, color) = (Shape::default(), COLORS[paint as usize]);
    shape.block([0.0, 0.3, 0.0], [4.4, 0.65, 1.8], color);
    let [sill, roof] = [ring([1.35, 0.86], 0.95), ring([0.85, 0.72], 1.5)]
        .map(|ring| ring.map(|[x, y, z]| [x - 0.3, y, z]));
    shape.band(&sill, &roof, [0.03, 0.05, 0.08]);
    shape.painted(&roof, color);
    shape
}

fn wheel() -> Shape {
    let mut shape = Shape::default();
    shape.turned(&[[0.35, -0.12], [0.35, 0.12]], 10, [0.015; 3]);
    for vector in shape.positions.iter_mut().chain(&mut shape.normals) {
        *vector = [vector[0], -vector[2], vector[1]];
    }
    shape
}
