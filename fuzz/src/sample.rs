//! A small world that uses every part of the level and map formats.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use farfield::build::{AssetDef, LevelDef, MapDef, VolumeDef, WorldWriter};
use farfield::loader::{Archive, ArchiveWriter, BoxError, Codec};
use farfield::{
    Aabb, ActorDef, ActorId, Kind, LayerState, Settings, Shape, Target, Transform, Value,
};

pub const NAME: &str = "sample.pack";
pub const MAP: &str = "town";

pub static BYTES: LazyLock<Vec<u8>> = LazyLock::new(build);
static ARCHIVE: LazyLock<Archive> = LazyLock::new(|| open(BYTES.clone()));

pub fn open(bytes: Vec<u8>) -> Archive {
    Archive::from_bytes(NAME, bytes).expect("a valid archive")
}

pub fn id(name: &str) -> ActorId {
    ActorId::from_name(name)
}

pub fn at(x: f64) -> Transform {
    Transform::from_translation([x, 0.0, 0.0])
}

pub fn cube(x: f64, half: f64) -> Aabb {
    Aabb::new([x - half, -half, -half], [x + half, half, half])
}

pub fn actor(name: &str, x: f64) -> ActorDef {
    ActorDef::new(id(name), name).transform(at(x)).bounds(cube(x, 1.0))
}

/// Inputs for a target that reads these packages: the number of one, then its bytes.
pub fn seeds(packages: &[&str]) -> Vec<Vec<u8>> {
    let seed = |(name, number)| [&[number], &*ARCHIVE.read(name).expect("a package")].concat();
    packages.iter().copied().zip(0..).map(seed).collect()
}

/// The sample, with the package that `input` picks replaced by the rest of `input`.
pub fn replace<'a>(packages: &[&'a str], input: &[u8]) -> Option<(&'a str, Vec<u8>)> {
    let (&number, bytes) = input.split_first()?;
    let name = packages[usize::from(number) % packages.len()];
    let mut writer = ArchiveWriter::in_memory();
    writer.set_codec(Codec::None);
    for entry in ARCHIVE.entries().map(|entry| entry.expect("an entry")) {
        let own = ARCHIVE.read(entry.name()).expect("a package");
        let payload = if entry.name() == name { bytes } else { &own };
        let needs: Vec<_> = entry.dependencies().collect();
        writer.add(entry.name(), entry.kind(), payload, &needs).expect("a valid package");
    }
    Some((name, writer.finish().expect("a valid archive").into_bytes()?))
}

fn chest() -> ActorDef {
    let loot = BTreeMap::from([("gold".into(), 3.into()), ("odds".into(), [0.5, 0.25].into())]);
    actor("chest", 1.0)
        .class("Container")
        .asset("wood")
        .asset("iron")
        .tag("loot")
        .property("none", Value::Null)
        .property("locked", true)
        .property("weight", 0.1)
        .property("label", "Ünïcode")
        .property("blob", vec![0u8, 255])
        .property("key", id("bat"))
        .property("loot", loot)
        .physics(true)
        .replicates(true)
}

fn map() -> MapDef {
    let house = LevelDef::new("house")
        .actors([chest(), actor("lid", 0.0).parent(id("chest")), actor("mast", 5000.0)])
        .actor(actor("cart", 4.0).mobile(true).asset("wood"))
        .priority(-3)
        .blocking(true)
        .ignore_height(true)
        .range(80.0)
        .layer("day");
    let car =
        [actor("car", 900.0).mobile(true).asset("iron"), actor("wheel", 1.0).parent(id("car"))];
    let corners = [[0.0; 3], [9.0, 0.0, 0.0], [0.0, 9.0, 0.0], [0.0, 0.0, 9.0]];
    let shapes = [
        Shape::aabb(cube(0.0, 3.0)),
        Shape::cuboid([1.0; 3], [2.0; 3], [0.0, 1.0, 0.0, 1.0]),
        Shape::sphere([900.0, 0.0, 0.0], 40.0),
        Shape::convex(&corners),
    ];
    let map = MapDef::new(MAP)
        .persistent(LevelDef::new("persistent").actor(actor("rules", 0.0).manager(true)))
        .settings(Settings::default().with_default_range(300.0).with_game_mode("tour"))
        .layer("day", LayerState::Active)
        .layer("night", LayerState::Loaded)
        .level(house)
        .level(LevelDef::new("deep/cave").manual().actors(car).actor(actor("bat", 900.0)))
        .level(LevelDef::new("lamps").layer("night").actor(actor("lamp", 9.0).asset("iron")))
        .level(LevelDef::new("block").stands_in_for("house").actor(actor("box", 0.0)))
        .level(LevelDef::new("horizon").always_loaded().stands_in_for("block"));
    shapes.into_iter().enumerate().fold(map, |map, (n, shape)| {
        let volume = VolumeDef::new(format!("door {n}"), shape.expect("a valid shape"));
        let target = [Target::LoadedVisible, Target::LoadedNotVisible][n % 2];
        map.volume(volume.level("deep/cave").target(target).blocking(n == 1).enabled(n != 3))
    })
}

fn build() -> Vec<u8> {
    let mut assets = |name: &str| -> Result<AssetDef, BoxError> {
        let asset = AssetDef::new(Kind::new(*b"BLOB"), name.as_bytes().to_vec());
        Ok(if name == "wood" { asset.dependency("grain") } else { asset })
    };
    let hut = [actor("wall", 0.0).asset("wood"), actor("door", 1.0).parent(id("wall"))];
    let mut writer = WorldWriter::new(ArchiveWriter::in_memory());
    writer.add_map(map(), &mut assets).expect("a valid map");
    writer.add_template(LevelDef::new("hut").actors(hut), &mut assets).expect("a valid template");
    writer.finish().expect("a valid archive").into_bytes().expect("it is in memory")
}
