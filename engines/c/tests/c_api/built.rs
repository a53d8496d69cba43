//! The archives that `building.c` must make too, byte for byte.

use std::path::Path;

use farfield::build::{AssetDef, LevelDef, MapDef, Partitioner, VolumeDef, WorldWriter};
use farfield::loader::{ArchiveWriter, BoxError, Codec};
use farfield::{Aabb, ActorDef, ActorId, Kind, LayerState, Settings, Shape, Target, Transform};

pub fn write(folder: &Path) {
    valley(&folder.join("valley.pack")).unwrap();
    patch(&folder.join("plain.pack")).unwrap();
}

fn asset(name: &str) -> Result<AssetDef, BoxError> {
    let asset = AssetDef::new(Kind::new(*b"PROP"), vec![name.as_bytes()[0]; 1000]);
    Ok(if name == "oak" { asset.dependency("bark") } else { asset })
}

fn actor(name: &str) -> ActorDef {
    ActorDef::new(ActorId::from_name(name), name)
}

fn tree(index: i32) -> ActorDef {
    let x = f64::from(index) * 10.0;
    ActorDef::new(ActorId::from_name("tree").distinguished(&index.to_le_bytes()), "tree")
        .transform(Transform::from_translation([x, 0.0, 0.0]))
        .bounds(Aabb::new([x, 0.0, 0.0], [x + 2.0, 9.0, 2.0]))
        .asset("oak")
        .property("age", index)
}

fn valley(path: &Path) -> Result<(), BoxError> {
    let settings = Settings::default()
        .with_default_range(300.0)
        .with_gravity([0.0; 3])
        .with_kill_height(0.0)
        .with_metres_per_unit(0.01)
        .with_game_mode("tag");
    let door = VolumeDef::new("door", Shape::sphere([5.0, 1.0, 5.0], 6.0)?)
        .level("cellar")
        .target(Target::LoadedNotVisible)
        .blocking(true)
        .enabled(false);
    let lanterns = LevelDef::new("lanterns")
        .range(150.0)
        .ignore_height(true)
        .bounds(Aabb::new([0.0; 3], [50.0; 3]))
        .layer("night");
    let map = MapDef::new("valley")
        .persistent(LevelDef::new("base").actor(actor("sun")))
        .settings(settings)
        .layer("night", LayerState::Unloaded)
        .level(LevelDef::new("cellar").manual().priority(3).blocking(true).actor(actor("keg")))
        .level(lanterns)
        .level(LevelDef::new("sky").always_loaded().settings(Settings::default()))
        .volume(door);
    let others = [actor("rat").level("cellar"), actor("owl").layer("night").range(40.0)];
    let map = Partitioner::new()
        .cell_size(100.0)
        .partition(map, (0..50).map(tree).chain(others).collect())?;
    let far = LevelDef::new("far").range(3000.0).actor(actor("wood").asset("impostor"));
    let far = (0..5).fold(far, |far, x| far.stands_in_for(format!("c{x}_0")));

    let mut writer = WorldWriter::new(ArchiveWriter::create(path)?);
    writer.archive().set_codec(Codec::Zstd);
    writer.add_map(map.level(far), &mut asset)?;
    writer.archive().set_codec(Codec::Lz4);
    writer.add_template(LevelDef::new("camp").actor(actor("tent").asset("canvas")), &mut asset)?;
    writer.require_asset("music", &mut asset)?;
    writer.finish()?;
    Ok(())
}

fn patch(path: &Path) -> Result<(), BoxError> {
    let mut writer = ArchiveWriter::create(path)?;
    writer.allow_external("bark");
    writer.add("birch", Kind::FILE, b"white", &["bark", "leaf"])?;
    writer.add("leaf", Kind::FILE, b"", &[""; 0])?;
    writer.add_tombstone("oak")?;
    writer.finish()?;
    Ok(())
}
