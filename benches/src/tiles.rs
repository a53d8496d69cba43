//! Worlds of square levels with generated actors and assets, as archives.

use std::path::Path;

use farfield_loader::{ArchiveWriter, BoxError, Codec, Kind};
use farfield_streaming::Aabb;
use farfield_world::build::{AssetDef, LevelDef, MapDef, WorldWriter};
use farfield_world::{ActorDef, ActorId, Transform};
use fastrand::Rng;

/// The width of a level, in metres.
pub const TILE: f64 = 128.0;

const BLOB: Kind = Kind::new(*b"BLOB");
const SHARED_ASSETS: u32 = 16;
const SHARED_ASSET_BYTES: usize = 4096;

/// A square map that starts at the origin, with the default range of 500 m.
#[derive(Clone, Copy, Debug)]
pub struct Tiles {
    /// Levels along a side.
    pub side: u32,
    /// Actors in each level. Each has one asset, and every fourth is the child of the one before.
    pub actors: u32,
    /// How many of a level's actors have an asset of their own, log-uniform from 4 KiB to 4 MiB.
    /// The rest share a few small ones.
    pub own_assets: u32,
}

impl Tiles {
    /// Just over 4 GiB, of which a viewer's range takes in about 370 MiB.
    pub const HEAVY: Tiles = Tiles { side: 27, actors: 50, own_assets: 10 };
    /// A million levels.
    pub const MILLION: Tiles = Tiles { side: 1000, actors: 1, own_assets: 0 };

    /// The length of a side, in metres.
    pub fn metres(&self) -> f64 {
        f64::from(self.side) * TILE
    }

    /// The middle of the map.
    pub fn centre(&self) -> [f64; 3] {
        [self.metres() / 2.0, 0.0, self.metres() / 2.0]
    }

    /// Writes it uncompressed. Every call gives the same bytes.
    pub fn write(&self, path: &Path) -> Result<(), BoxError> {
        let mut archive = ArchiveWriter::create(path)?;
        archive.set_codec(Codec::None);
        let mut writer = WorldWriter::new(archive);
        let levels = (0..self.side * self.side).map(|index| self.level(index));
        writer.add_map(MapDef::new("tiles").levels(levels), &mut asset)?;
        writer.finish()?;
        Ok(())
    }

    fn level(&self, index: u32) -> LevelDef {
        let (column, row) = (index % self.side, index / self.side);
        let [x, z] = [column, row].map(|at| f64::from(at) * TILE);
        let name = format!("c{column}_{row}");
        let id = |actor: u32| ActorId::from_key(&format!("{name}/{actor}"));
        let mut rng = Rng::with_seed(index.into());
        let actors = (0..self.actors).map(|actor| {
            let asset = if actor < self.own_assets {
                format!("own/{}", index * self.own_assets + actor)
            } else {
                format!("shared/{}", rng.u32(..SHARED_ASSETS))
            };
            let def = ActorDef::new(id(actor), format!("prop {actor}")).class("Prop").asset(asset);
            if actor % 4 == 3 {
                return def
                    .parent(id(actor - 1))
                    .transform(Transform::from_translation([0.0, 2.0, 0.0]));
            }
            let place = [x + rng.f64() * TILE, 0.0, z + rng.f64() * TILE];
            def.transform(Transform::from_translation(place))
        });
        let bounds = Aabb::new([x, 0.0, z], [x + TILE, 30.0, z + TILE]);
        LevelDef::new(name.clone()).bounds(bounds).actors(actors)
    }
}

fn asset(name: &str) -> Result<AssetDef, BoxError> {
    let (family, number) = name.split_once('/').ok_or("no such asset")?;
    let (number, is_own) = (number.parse::<u64>()?, family == "own");
    let mut rng = Rng::with_seed(number * 2 + u64::from(is_own));
    let len = if is_own { (4096.0 * 1024f64.powf(rng.f64())) as usize } else { SHARED_ASSET_BYTES };
    let mut bytes = vec![0; len];
    rng.fill(&mut bytes);
    Ok(AssetDef::new(BLOB, bytes))
}
