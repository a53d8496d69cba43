//! The archives that the tests open.

use std::collections::BTreeMap;
use std::path::PathBuf;

use bevy_math::Vec3;
use farfield::build::{AssetDef, LevelDef, MapDef, WorldWriter};
use farfield::loader::ArchiveWriter;
use farfield::{Aabb, ActorDef, ActorId, LayerState, Transform};
use tempfile::TempDir;

pub const VILLAGE: Vec3 = Vec3::ZERO;
pub const TOWER: Vec3 = Vec3::new(5000.0, 0.0, 0.0);
pub const NOWHERE: Vec3 = Vec3::new(0.0, 0.0, 20_000.0);

pub fn id(name: &str) -> ActorId {
    ActorId::from_key(name)
}

pub fn actor(name: &str, at: [f64; 3]) -> ActorDef {
    ActorDef::new(id(name), name).transform(Transform::from_translation(at))
}

/// It is 100 m across.
pub fn level(name: &str, at: Vec3, actors: impl IntoIterator<Item = ActorDef>) -> LevelDef {
    let [min, max] = [at - 50.0, at + 50.0].map(|corner| corner.as_dvec3().into());
    LevelDef::new(name).bounds(Aabb::new(min, max)).actors(actors)
}

/// A village, a tower far from it, a cellar on request and a lamp at night.
pub fn land() -> MapDef {
    let village = [
        actor("house", [10.0, 0.0, 20.0]).class("Building").tag("old"),
        actor("door", [1.0, 2.0, 3.0]).parent(id("house")).class("Door").property("health", 30),
        actor("cart", [5.0, 0.0, 0.0]).mobile(true).physics(true),
        actor("well", [0.0, 0.0, 8.0]),
    ];
    MapDef::new("land")
        .layer("night", LayerState::Unloaded)
        .level(level("village", VILLAGE, village))
        .level(level("hill", TOWER, [actor("tower", [5000.0, 0.0, 0.0])]))
        .level(level("cellar", VILLAGE, [actor("barrel", [0.0, -3.0, 0.0])]).manual())
        .level(level("lights", VILLAGE, [actor("lamp", [0.0, 3.0, 0.0])]).layer("night"))
}

/// What [`land`] shows around the village.
pub const VILLAGERS: [&str; 4] = ["cart", "door", "house", "well"];

pub fn sea() -> MapDef {
    MapDef::new("sea").level(level("bay", VILLAGE, [actor("boat", [7.0, 0.0, 0.0])]))
}

/// A map of one level, with that many actors.
pub fn crowd(count: u64) -> MapDef {
    let posts = (0..count).map(|n| ActorDef::new(ActorId::from_bits(n), "post"));
    MapDef::new("crowd").level(level("square", VILLAGE, posts))
}

pub struct Pack(TempDir);

impl Pack {
    pub fn of(maps: impl IntoIterator<Item = MapDef>) -> Self {
        Self::with_assets(maps, [])
    }

    pub fn with_assets<const N: usize>(
        maps: impl IntoIterator<Item = MapDef>,
        assets: [(&str, AssetDef); N],
    ) -> Self {
        let pack = Self(tempfile::tempdir().unwrap());
        pack.rewrite(maps, assets);
        pack
    }

    pub fn rewrite<const N: usize>(
        &self,
        maps: impl IntoIterator<Item = MapDef>,
        assets: [(&str, AssetDef); N],
    ) {
        let mut assets = BTreeMap::from(assets.map(|(name, asset)| (name.to_owned(), asset)));
        let mut writer = WorldWriter::new(ArchiveWriter::create(self.path()).unwrap());
        maps.into_iter().for_each(|map| _ = writer.add_map(map, &mut assets).unwrap());
        writer.finish().unwrap();
    }

    /// The demo city, 200 m across.
    pub fn city() -> Self {
        let pack = Self(tempfile::tempdir().unwrap());
        let scene = farfield_cook::demo::write_city(pack.0.path(), 0.2).unwrap();
        farfield_cook::Cooker::new().proxies(false).no_cache().cook(&scene, &pack.path()).unwrap();
        pack
    }

    pub fn path(&self) -> PathBuf {
        self.beside("world.pack")
    }

    pub fn beside(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }
}
