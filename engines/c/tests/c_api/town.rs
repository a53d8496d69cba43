//! The archives that the tests of loaders, worlds and travel run on.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use farfield::build::{AssetDef, LevelDef, MapDef, VolumeDef, WorldWriter};
use farfield::loader::{Archive, ArchiveWriter, Codec};
use farfield::{Aabb, ActorDef, ActorId, Kind, LayerState, Settings, Shape, Transform, Value};

fn actor(name: &str, at: [f64; 3]) -> ActorDef {
    ActorDef::new(ActorId::from_key(name), name).transform(Transform::from_translation(at))
}

fn house() -> ActorDef {
    let rooms = BTreeMap::from([("hall".to_owned(), Value::from(2))]);
    actor("house", [10.0, 0.0, 20.0])
        .class("Building")
        .tag("home")
        .asset("wall")
        .bounds(Aabb::new([5.0, 0.0, 15.0], [15.0, 8.0, 25.0]))
        .property("owner", "miller")
        .property("floors", 3)
        .property("height", 7.5)
        .property("locked", true)
        .property("seal", &[0u8, 255][..])
        .property("entrance", ActorId::from_key("door"))
        .property("colour", [0.25, 0.5])
        .property("rooms", rooms)
        .property("nothing", Value::Null)
}

fn town() -> MapDef {
    let around = |x: f64| Aabb::new([x - 50.0, -5.0, -50.0], [x + 50.0, 20.0, 50.0]);
    let village = LevelDef::new("village")
        .bounds(around(0.0))
        .actor(house())
        .actor(actor("door", [1.0, 2.0, 3.0]).parent(ActorId::from_key("house")))
        .actor(actor("crate", [5.0, 0.0, 5.0]).mobile(true).physics(true).replicates(true));
    let tower = actor("tower", [5000.0, 0.0, 0.0]).class("Building").asset("tower");
    let stairs = VolumeDef::new("stairs", Shape::sphere([30.0, 0.0, 30.0], 3.0).unwrap());
    MapDef::new("town")
        .settings(Settings::default().with_default_range(100.0).with_kill_height(-100.0))
        .layer("night", LayerState::Unloaded)
        .level(village)
        .level(LevelDef::new("far/hill").bounds(around(5000.0)).actor(tower))
        .level(LevelDef::new("cellar").manual().actor(actor("barrel", [30.0, -40.0, 30.0])))
        .level(LevelDef::new("lanterns").layer("night").actor(actor("lantern", [0.0, 40.0, 0.0])))
        .level(LevelDef::new("east/hut").manual())
        .level(LevelDef::new("west/hut").manual())
        .volume(stairs.level("cellar").blocking(true))
}

/// The maps `town` and `arena`, and the template `camp`. `paint` is the content of that asset.
fn archive(paint: &str) -> Vec<u8> {
    let asset = |kind: &[u8; 4], bytes: &[u8]| AssetDef::new(Kind::new(*kind), bytes.to_vec());
    let mut assets = BTreeMap::from([
        ("wall".to_owned(), asset(b"SHAP", b"four corners").dependency("paint")),
        ("paint".to_owned(), asset(b"TINT", paint.as_bytes())),
        ("tower".to_owned(), asset(b"SHAP", &vec![7; 1 << 20])),
    ]);
    let arena = LevelDef::new("floor")
        .actor(actor("pillar", [0.0; 3]).asset("wall"))
        .actor(actor("start", [3.0, 0.0, 4.0]).class("PlayerStart"));
    let mut writer = WorldWriter::new(ArchiveWriter::in_memory());
    writer.archive().set_codec(Codec::None);
    writer.add_map(town(), &mut assets).unwrap();
    writer.add_map(MapDef::new("arena").persistent(arena), &mut assets).unwrap();
    let camp = LevelDef::new("camp").actor(actor("fire", [1.0, 0.0, 0.0]));
    writer.add_template(camp, &mut assets).unwrap();
    writer.add_asset("bell", asset(b"SOND", b"ding")).unwrap();
    writer.finish().unwrap().into_bytes().unwrap()
}

pub fn write(folder: &Path) {
    let (white, red) = (folder.join("town.pack"), folder.join("red town.pack"));
    let mut bytes = archive("white");
    fs::write(&white, &bytes).unwrap();
    fs::write(&red, archive("red")).unwrap();

    let [old, new] = [white, red].map(|path| Archive::open(path).unwrap());
    ArchiveWriter::create(folder.join("red.patch")).unwrap().write_patch(&old, &new).unwrap();

    let wall = bytes.windows(12).position(|window| window == b"four corners").unwrap();
    bytes[wall] ^= 1;
    fs::write(folder.join("damaged town.pack"), bytes).unwrap();
}
