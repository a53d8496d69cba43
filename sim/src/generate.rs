//! Seeded archives: levels of mixed size and rule, shared assets, volumes, layers and stand-ins.

use farfield_loader::{ArchiveWriter, Codec, Kind, Written};
use farfield_streaming::{Aabb, LayerState, Shape, Target};
use farfield_world::build::{AssetDef, BuildError, LevelDef, MapDef, VolumeDef, WorldWriter};
use farfield_world::{ActorDef, ActorId, Settings, Transform};
use fastrand::Rng;

use crate::rig::Dice;

const MESH: Kind = Kind::new(*b"mesh");
const PAINT: Kind = Kind::new(*b"tint");
const RANGE_METRES: f64 = 300.0;
const LAYERS: [&str; 2] = ["night", "ruin"];
/// Enough for several of the archive's blocks.
const GIANT_BYTES: usize = 700_000;

/// How large an archive is. Each is the most; the seed picks below it.
#[derive(Clone, Copy)]
pub(crate) struct Size {
    /// Levels of a map that have no part in stand-ins.
    pub levels: usize,
    /// Trees of stand-ins in a map, and the tiers of one.
    pub trees: usize,
    pub tiers: u32,
    /// Actors of a level.
    pub actors: usize,
    pub shared_assets: usize,
    pub asset_bytes: usize,
}

impl Size {
    /// For real threads, which need real work to race over.
    pub const STRESS: Self = Self {
        levels: 300,
        trees: 12,
        tiers: 2,
        actors: 300,
        shared_assets: 150,
        asset_bytes: 600_000,
    };

    /// Mostly small: a fault needs a rare order of events far more often than it needs a large map.
    pub fn pick(rng: &mut Rng) -> Self {
        let (levels, trees, tiers, actors, shared_assets, asset_bytes) = match rng.u8(..100) {
            0 => (150, 3, 3, 30, 100, 6_000),
            1 => (5, 1, 1, 600, 500, 2_000),
            2..12 => (24, 2, 2, 24, 16, 30_000),
            _ => (7, 1, 2, 8, 6, 8_000),
        };
        Self { levels, trees, tiers, actors, shared_assets, asset_bytes }
    }
}

/// Writes maps of these names, which share assets, and the template `prefab`. `dress` may add to
/// each map. The `required` assets are written even if no actor uses them.
pub(crate) fn write_archive(
    mut archive: ArchiveWriter,
    maps: &[&str],
    required: &[&str],
    size: Size,
    rng: &mut Rng,
    mut dress: impl FnMut(MapDef, &mut Rng) -> MapDef,
) -> Result<Written, BuildError> {
    archive.set_codec(match rng.u8(..16) {
        0 => Codec::Zstd,
        1..8 => Codec::Lz4,
        _ => Codec::None,
    });
    let salt = rng.u64(..);
    let mut provide = |name: &str| Ok(asset(name, salt, size));
    let mut writer = WorldWriter::new(archive);
    let mut plan = Plan { rng, size, map: "", made: 0, corner: [0.0; 3], side: 0.0 };
    for &name in maps {
        let map = plan.map(name);
        writer.add_map(dress(map, plan.rng), &mut provide)?;
    }
    let prefab = plan.level("prefab".into(), [0.0; 3], 20.0);
    writer.add_template(prefab, &mut provide)?;
    required.iter().try_for_each(|name| writer.require_asset(name, &mut provide))?;
    writer.finish()
}

/// An asset follows from its name. `sharedN` depends on some of those with lower numbers.
fn asset(name: &str, salt: u64, size: Size) -> AssetDef {
    let mut rng = Rng::with_seed(ActorId::from_name(name).to_bits() ^ salt);
    let length = match rng.u16(..400) {
        0 => rng.usize(..GIANT_BYTES),
        1..5 => 0,
        _ => (size.asset_bytes as f64 * rng.f64().powi(3)) as usize + 1,
    };
    let mut bytes = vec![0; length];
    // Some are all zeros and of one length, and so share a payload.
    if rng.one_in(12) {
        bytes.truncate(64);
    } else {
        rng.fill(&mut bytes[..length.div_ceil(2)]);
    }
    let number = name.strip_prefix("shared").and_then(|number| number.parse().ok());
    let (kind, below) = number.map_or((MESH, size.shared_assets), |number| (PAINT, number));
    let mut needs: Vec<_> = (0..rng.usize(..3).min(below)).map(|_| rng.usize(..below)).collect();
    needs.dedup();
    needs.iter().fold(AssetDef::new(kind, bytes), |def, n| def.dependency(format!("shared{n}")))
}

struct Plan<'a> {
    rng: &'a mut Rng,
    size: Size,
    map: &'a str,
    made: usize,
    corner: [f64; 3],
    side: f64,
}

impl<'a> Plan<'a> {
    fn map(&mut self, name: &'a str) -> MapDef {
        let count = self.rng.usize(self.size.levels / 3..=self.size.levels);
        let far = if self.rng.one_in(8) { -4e6 } else { 0.0 };
        (self.map, self.corner) = (name, [far, 0.0, far / 3.0]);
        self.side = (count as f64 + 4.0).sqrt() * RANGE_METRES * self.rng.between(0.3, 1.2);

        let mut map =
            MapDef::new(name).settings(Settings::default().with_default_range(RANGE_METRES));
        if self.rng.bool() {
            map = map.persistent(self.level("persistent".into(), self.corner, 10.0));
        }
        for layer in LAYERS {
            let states = [LayerState::Active, LayerState::Loaded, LayerState::Unloaded];
            map = map.layer(layer, states[self.rng.usize(..6).saturating_sub(3)]);
        }
        for _ in 0..count {
            map = self.add_plain_level(map);
        }
        for _ in 0..self.rng.usize(self.size.trees / 2..=self.size.trees) {
            let (tiers, corner) = (self.rng.u32(1..=self.size.tiers), self.place());
            let mut levels = Vec::new();
            self.tree(tiers, corner, &mut levels);
            map = map.levels(levels);
        }
        map
    }

    fn place(&mut self) -> [f64; 3] {
        let [x, y, z] = self.corner;
        [x + self.rng.f64() * self.side, y + self.rng.f64() * 40.0, z + self.rng.f64() * self.side]
    }

    fn name(&mut self, stem: &str) -> String {
        self.made += 1;
        format!("{stem}{}", self.made)
    }

    fn add_plain_level(&mut self, map: MapDef) -> MapDef {
        let (name, corner, side) =
            (self.name("l"), self.place(), self.rng.between(2.0, 9.0).exp2());
        let level = self
            .level(name.clone(), corner, side)
            .priority(self.rng.i16(-4..=4) / 4)
            .ignore_height(self.rng.one_in(4))
            .blocking(self.rng.one_in(12));
        match self.rng.u8(..24) {
            0..3 => map.level(level.layer(LAYERS[self.rng.usize(..2)])),
            3 => map.level(level.layer(LAYERS[0]).layer(LAYERS[1])),
            4..8 => map.level(level.range(self.rng.between(30.0, 700.0))),
            8 => map.level(level.always_loaded()),
            9 => map.level(level.manual()),
            10..13 => {
                let volume = VolumeDef::new(&name, shape(corner, self.rng)).level(&name);
                let hides = self.rng.one_in(4);
                let target = if hides { Target::LoadedNotVisible } else { Target::LoadedVisible };
                map.level(if self.rng.one_in(4) { level } else { level.manual() })
                    .volume(volume.target(target).enabled(!self.rng.one_in(6)))
            }
            _ => map.level(level),
        }
    }

    /// Adds a stand-in with `tiers` tiers under it, and returns its name.
    fn tree(&mut self, tiers: u32, corner: [f64; 3], levels: &mut Vec<LevelDef>) -> String {
        let (name, side) = (self.name(&format!("tier{tiers}_")), f64::from(100 << tiers));
        let range = side * self.rng.between(1.0, 2.5);
        let mut level = self.level(name.clone(), corner, side).range(range);
        if self.rng.one_in(20) {
            level = level.layer(LAYERS[0]);
        }
        let parts = if tiers == 0 { 0 } else { self.rng.u8(1..4) };
        for part in 0..parts {
            let [x, z] = [part % 2, part / 2].map(|step| f64::from(step) * side / 2.0);
            let corner = [corner[0] + x, corner[1], corner[2] + z];
            let under = if tiers > 1 && self.rng.one_in(4) { 0 } else { tiers - 1 };
            level = level.stands_in_for(self.tree(under, corner, levels));
        }
        levels.push(level);
        name
    }

    fn level(&mut self, name: String, corner: [f64; 3], side: f64) -> LevelDef {
        let [x, y, z] = corner;
        let mut actors: Vec<ActorDef> = Vec::new();
        for n in 0..(self.size.actors as f64 * self.rng.f64().powi(2)).round() as usize {
            let name = format!("{}/{name}.{n}", self.map);
            let mut def = ActorDef::new(ActorId::from_name(&name), &name)
                .physics(self.rng.one_in(8))
                .replicates(self.rng.bool());
            if n == 0 {
                def = def.asset(format!("{name}.mesh"));
            } else if self.rng.bool() {
                def = def.asset(format!("shared{}", self.rng.usize(..self.size.shared_assets)));
            }
            actors.push(match actors.get(self.rng.usize(..2 * n + 1)) {
                Some(parent) => {
                    def.parent(parent.id()).transform(Transform::from_translation([1.0, 0.0, 0.0]))
                }
                None => {
                    let at = [x + self.rng.f64() * side, y, z + self.rng.f64() * side];
                    def.transform(Transform::from_translation(at)).mobile(self.rng.one_in(6))
                }
            });
        }
        LevelDef::new(name).bounds(Aabb::new(corner, [x + side, y + 5.0, z + side])).actors(actors)
    }
}

/// A volume's region around a place.
pub(crate) fn shape(centre: [f64; 3], rng: &mut Rng) -> Shape {
    let reach = rng.between(30.0, 300.0);
    let [low, high] = [-reach, reach].map(|reach| centre.map(|middle| middle + reach));
    let shape =
        if rng.bool() { Shape::sphere(centre, reach) } else { Shape::aabb(Aabb::new(low, high)) };
    shape.expect("it is finite")
}
