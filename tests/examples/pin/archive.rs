//! An archive with every feature of an entry, a map and a level.

use std::collections::BTreeMap;

use farfield::build::{LevelDef, MapDef, VolumeDef, WorldWriter};
use farfield::game::{PLAYER_START, script_actor};
use farfield::loader::{ArchiveWriter, BoxError, Codec};
use farfield::{Aabb, ActorDef, Kind, LayerState, Settings, Shape, Target, Transform, Value};
use farfield_tests::{actor, id};

use crate::assets;

const NONE: &[&str] = &[];
const BLOCK_BYTES: usize = 256 << 10;

/// The second has lost the post and a file, gained a well and a file, and changed the house.
#[derive(Clone, Copy, PartialEq)]
pub enum Edition {
    First,
    Second,
}

pub fn build(edition: Edition) -> Result<Vec<u8>, BoxError> {
    let mut archive = ArchiveWriter::in_memory();
    add_files(&mut archive, edition)?;
    archive.set_codec(Codec::Lz4);
    let (mut writer, mut assets) = (WorldWriter::new(archive), assets::all()?);
    writer.add_map(vale(edition)?, &mut assets)?;
    writer.archive().set_codec(Codec::Zstd);
    let start = actor("start", 3.0).class(PLAYER_START);
    writer.add_map(
        MapDef::new("arena").persistent(LevelDef::new("ring").actor(start)),
        &mut assets,
    )?;
    for template in templates() {
        writer.add_template(template, &mut assets)?;
    }
    writer.archive().set_codec(Codec::None);
    for name in Vec::from_iter(assets.keys().cloned()) {
        writer.require_asset(&name, &mut assets)?;
    }
    Ok(writer.finish()?.into_bytes().ok_or("no bytes")?)
}

/// One package of two blocks that are not compressed. It stands apart, being many times the rest.
pub fn plain_blocks() -> Result<Vec<u8>, BoxError> {
    let mut archive = ArchiveWriter::in_memory();
    archive.set_codec(Codec::None);
    let bytes: Vec<u8> = b"plain".iter().copied().cycle().take(BLOCK_BYTES + 5).collect();
    archive.add("plain", Kind::FILE, &bytes, NONE)?;
    Ok(archive.finish()?.into_bytes().ok_or("no bytes")?)
}

fn add_files(archive: &mut ArchiveWriter, edition: Edition) -> Result<(), BoxError> {
    let text = b"far, farther, farthest field";
    archive.add("files/plain", Kind::FILE, text, NONE)?;
    archive.add("files/twin", Kind::new(*b"TEXT"), text, &["files/plain"])?;
    archive.allow_external("elsewhere");
    archive.add("files/empty", Kind::FILE, b"", &["files/twin", "elsewhere"])?;
    archive.add_tombstone("files/hidden")?;
    match edition {
        Edition::First => archive.add("files/old", Kind::FILE, b"old", NONE)?,
        Edition::Second => archive.add("files/new", Kind::FILE, b"new", &["files/plain"])?,
    }
    for codec in [Codec::Lz4, Codec::Zstd] {
        // The second block is too short to shrink, and is stored as it is.
        let name = format!("files/{codec}");
        let bytes: Vec<u8> = name.bytes().cycle().take(BLOCK_BYTES + 5).collect();
        archive.set_codec(codec);
        archive.add(&name, Kind::FILE, &bytes, NONE)?;
    }
    Ok(())
}

/// One of each type.
pub fn values() -> BTreeMap<String, Value> {
    let inner = BTreeMap::from([("a".into(), Value::Null), ("b".into(), [0.5, -2.0].into())]);
    let values = [
        ("actor", id("house").into()),
        ("bool", true.into()),
        ("bytes", vec![0_u8, 1, 255].into()),
        ("int", (-5_000_000_000_i64).into()),
        ("list", Value::List(vec![1.into(), "two".into(), Value::List(Vec::new())])),
        ("map", Value::Map(inner)),
        ("null", Value::Null),
        ("real", 0.1.into()),
        ("text", "grüße".into()),
    ];
    values.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

/// A quarter turn about Y, with a scale of its own along each axis.
pub fn turned(translation: [f64; 3]) -> Transform {
    Transform::from_cols([[0.0, 0.0, -2.0], [0.0, 4.0, 0.0], [0.5, 0.0, 0.0], translation])
}

fn vale(edition: Edition) -> Result<MapDef, BoxError> {
    let settings = Settings::default()
        .with_gravity([0.25, -3.5, 0.5])
        .with_kill_height(-200.0)
        .with_metres_per_unit(0.01)
        .with_game_mode("explore")
        .with_default_range(300.0);
    let weather = actor("weather", 0.0).manager(true);
    let weather = values().into_iter().fold(weather, |it, (key, value)| it.property(key, value));
    let map = MapDef::new("vale")
        .persistent(LevelDef::new("persistent").actor(weather))
        .settings(settings)
        .layer("day", LayerState::Active)
        .layer("night", LayerState::Unloaded)
        .layer("quest", LayerState::Loaded)
        .level(village(edition))
        .levels(other_levels());
    Ok(volumes()?.into_iter().fold(map, MapDef::volume))
}

fn village(edition: Edition) -> LevelDef {
    let house = actor("house", 0.0)
        .class("Building")
        .transform(turned([10.0, 1.0, 20.0]))
        .bounds(Aabb::new([8.0, 1.0, 16.0], [12.0, 9.0, 24.0]))
        .asset("models/house")
        .asset("collision/box")
        .tag("old")
        .tag("brick");
    let (house, last) = match edition {
        Edition::First => (house, actor("post", 30.0)),
        Edition::Second => (house.tag("painted"), actor("well", 31.0)),
    };
    let actors = [
        house,
        actor("door", 1.0).parent(id("house")).replicates(true).property("locked", true),
        actor("knob", 0.25).parent(id("door")),
        actor("coin", 7.0),
        actor("sign", 9.0).property("text", "inn").property("lit", false),
        actor("sword", 11.0).asset("collision/capsule"),
        actor("cart", 5.0).mobile(true).physics(true).asset("collision/hull"),
        actor("wheel", 1.5).parent(id("cart")),
        script_actor("town/village", "Fair"),
        last,
    ];
    LevelDef::new("town/village")
        .settings(Settings::default())
        .bounds(Aabb::new([0.0, -1.0, -50.0], [100.0, 10.0, 50.0]))
        .actors(actors)
}

fn other_levels() -> [LevelDef; 7] {
    let ground =
        |name, x| actor(name, x).bounds(Aabb::new([x, -1.0, -50.0], [x + 100.0, 0.0, 50.0]));
    let proxy = |name| ground(name, 0.0).class("proxy").asset("models/proxy");
    let rig = [
        actor("hero", 2.0).property("rig.targets", 2).asset("clips/wave"),
        actor("bone", 0.5).parent(id("hero")).property("rig.target", 7),
        actor("body", 0.0)
            .parent(id("hero"))
            .property("rig.target", 9)
            .property("morph.weights", [0.0, 0.75])
            .asset("models/body")
            .asset("skins/body"),
    ];
    // Too far apart for the precision of `f32`.
    let wide = [
        ground("beacon", 10_000_000.1),
        actor("flame", 0.1).parent(id("beacon")),
        actor("buoy", 10_010_000.1),
    ];
    let tiles = ground("tiles", 0.0).asset("tiles/chunk").property("tiled.depth", 1.0);
    let field = LevelDef::new("field").range(120.0).ignore_height(true).layer("day").layer("quest");
    [
        LevelDef::new("town/Ærø").actor(ground("island", 100.0)),
        LevelDef::new("crypt").manual().blocking(true).priority(-3).actors(rig),
        field.actor(tiles),
        LevelDef::new("lamps").always_loaded().layer("night").actor(actor("lamp", 4.0)),
        LevelDef::new("frontier").priority(300).actors(wide),
        LevelDef::new("far")
            .range(1000.0)
            .stands_in_for("town/village")
            .stands_in_for("town/Ærø")
            .actor(proxy("far")),
        LevelDef::new("farther").range(4000.0).stands_in_for("far").actor(proxy("farther")),
    ]
}

fn volumes() -> Result<[VolumeDef; 4], BoxError> {
    let cellar = Shape::aabb(Aabb::new([-5.0, -20.0, -6.0], [5.0, -10.0, 6.0]))?;
    let gate = Shape::cuboid([0.0, -40.0, 1.0], [1.0, 2.0, 3.0], [0.0, 1.0, 0.0, 0.0])?;
    let dome = Shape::sphere([1.0, 2.0, 3.0], 8.5)?;
    let tent = [[0.0, 90.0, 0.0], [4.0, 90.0, 0.0], [0.0, 94.0, 0.0], [0.0, 90.0, 4.0]];
    Ok([
        VolumeDef::new("cellar", cellar).level("crypt").blocking(true),
        VolumeDef::new("gate", gate).level("crypt").level("field").target(Target::LoadedNotVisible),
        VolumeDef::new("dome", dome).level("frontier").enabled(false),
        VolumeDef::new("tent", Shape::convex(&tent)?).level("crypt"),
    ])
}

fn templates() -> [LevelDef; 3] {
    let hut: [ActorDef; 4] = [
        actor("switch", 1.0).property("lights", id("bulb")),
        actor("bulb", 2.0).asset("collision/sphere"),
        actor("cat", 3.0).mobile(true),
        actor("collar", 0.5).parent(id("cat")),
    ];
    [
        LevelDef::new("hut").actors(hut),
        LevelDef::new("lantern").actor(actor("wick", 0.125)),
        LevelDef::new("nothing"),
    ]
}
