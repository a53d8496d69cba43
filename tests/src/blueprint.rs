//! Short ways to build the archives that tests stream.

use std::collections::BTreeMap;

use farfield::build::{AssetDef, LevelDef, MapDef, Partitioner, WorldWriter};
use farfield::loader::{ArchiveWriter, Codec};
use farfield::{Aabb, ActorDef, ActorId, Kind, Transform};

/// The kind of the assets that a blueprint fills with noise.
pub const BLOB: Kind = Kind::new(*b"BLOB");

/// The id of the actor of that name.
pub fn id(name: &str) -> ActorId {
    ActorId::from_name(name)
}

/// A place on the ground, on the X axis.
pub fn at(x: f64) -> Transform {
    Transform::from_translation([x, 0.0, 0.0])
}

/// An actor whose id follows from its name.
pub fn actor(name: &str, x: f64) -> ActorDef {
    ActorDef::new(id(name), name).transform(at(x))
}

/// A level 100 m square that starts at `x`, with one actor, `NAME.floor`, that uses the asset
/// `NAME.mesh`.
pub fn tile(name: &str, x: f64) -> LevelDef {
    let bounds = Aabb::new([x, -1.0, -50.0], [x + 100.0, 0.0, 50.0]);
    let floor =
        actor(&format!("{name}.floor"), x + 50.0).bounds(bounds).asset(format!("{name}.mesh"));
    LevelDef::new(name).bounds(bounds).actor(floor)
}

/// An archive in the making. An asset that is used and not described is 1 KiB of noise.
#[must_use]
pub struct Blueprint {
    map: MapDef,
    others: Vec<MapDef>,
    templates: Vec<LevelDef>,
    assets: BTreeMap<String, (Kind, usize, Vec<String>)>,
    codec: Codec,
}

impl Default for Blueprint {
    fn default() -> Self {
        Self::new()
    }
}

impl Blueprint {
    /// One empty map, called `map`.
    pub fn new() -> Self {
        let (others, templates, assets) = Default::default();
        Self { map: MapDef::new("map"), others, templates, assets, codec: Codec::None }
    }

    /// Tiles `t0`, `t1` and so on, side by side from the origin, each with a mesh of that size.
    pub fn strip(tiles: usize, mesh_bytes: usize) -> Self {
        (0..tiles).fold(Self::new(), |blueprint, n| {
            blueprint.level(tile(&format!("t{n}"), n as f64 * 100.0)).asset(
                &format!("t{n}.mesh"),
                mesh_bytes,
                &[],
            )
        })
    }

    /// Adds a level to the map.
    pub fn level(self, level: LevelDef) -> Self {
        self.map(|map| map.level(level))
    }

    /// Changes the map in any other way.
    pub fn map(self, change: impl FnOnce(MapDef) -> MapDef) -> Self {
        Self { map: change(self.map), ..self }
    }

    /// Adds levels to the map by partitioning these actors.
    pub fn partition(self, cell_size: f64, actors: Vec<ActorDef>) -> Self {
        self.map(|map| {
            Partitioner::new().cell_size(cell_size).partition(map, actors).expect("valid actors")
        })
    }

    /// Adds a map after the first.
    pub fn other_map(mut self, map: MapDef) -> Self {
        self.others.push(map);
        self
    }

    /// Adds a template.
    pub fn template(mut self, template: LevelDef) -> Self {
        self.templates.push(template);
        self
    }

    /// Describes an asset of the kind [`BLOB`].
    pub fn asset(self, name: &str, bytes: usize, dependencies: &[&str]) -> Self {
        self.asset_of(BLOB, name, bytes, dependencies)
    }

    /// Describes an asset.
    pub fn asset_of(mut self, kind: Kind, name: &str, bytes: usize, dependencies: &[&str]) -> Self {
        self.assets.insert(
            name.into(),
            (kind, bytes, dependencies.iter().map(|&name| name.into()).collect()),
        );
        self
    }

    /// Compresses the packages.
    pub fn codec(self, codec: Codec) -> Self {
        Self { codec, ..self }
    }

    /// The archive's bytes.
    pub fn build(self) -> Vec<u8> {
        let mut provide = |name: &str| {
            let (kind, length, dependencies) =
                self.assets.get(name).cloned().unwrap_or((BLOB, 1024, Vec::new()));
            // Half noise, so that no two are equal and each still compresses.
            let mut bytes = vec![0; length];
            fastrand::Rng::with_seed(id(name).to_bits()).fill(&mut bytes[..length.div_ceil(2)]);
            Ok(dependencies.into_iter().fold(AssetDef::new(kind, bytes), AssetDef::dependency))
        };
        let mut archive = ArchiveWriter::in_memory();
        archive.set_codec(self.codec);
        let mut writer = WorldWriter::new(archive);
        for map in std::iter::once(self.map).chain(self.others) {
            writer.add_map(map, &mut provide).expect("a valid map");
        }
        for template in self.templates {
            writer.add_template(template, &mut provide).expect("a valid template");
        }
        for name in self.assets.keys() {
            if !writer.archive().contains(name) {
                writer
                    .add_asset(name, provide(name).expect("it cannot fail"))
                    .expect("a valid asset");
            }
        }
        writer.finish().expect("a valid archive").into_bytes().expect("it is in memory")
    }
}
