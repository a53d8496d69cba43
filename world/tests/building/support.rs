use farfield_loader::{Archive, ArchiveWriter, BoxError, Kind};
use farfield_streaming::Aabb;
use farfield_world::build::{AssetDef, LevelDef, MapDef, WorldWriter};
use farfield_world::inspect::{Inspector, LevelContents, MapInfo};
use farfield_world::{ActorDef, ActorId, Transform};

pub const MESH: Kind = Kind::new(*b"MESH");

pub fn id(name: &str) -> ActorId {
    ActorId::from_name(name)
}

pub fn actor(name: &str, at: [f64; 3]) -> ActorDef {
    ActorDef::new(id(name), name).transform(Transform::from_translation(at))
}

pub fn cube(center: [f64; 3], half: f64) -> Aabb {
    Aabb::new(center.map(|c| c - half), center.map(|c| c + half))
}

/// `length` actors, each the child of the one before.
pub fn chain(length: u64) -> impl DoubleEndedIterator<Item = ActorDef> {
    (0..length).map(|n| {
        let link = ActorDef::new(ActorId::from_bits(n), format!("link {n}"));
        n.checked_sub(1).into_iter().map(ActorId::from_bits).fold(link, ActorDef::parent)
    })
}

/// A provider that has every name.
pub fn any_asset(name: &str) -> Result<AssetDef, BoxError> {
    Ok(AssetDef::new(MESH, format!("bytes of {name}").into_bytes()))
}

pub fn writer() -> WorldWriter {
    WorldWriter::new(ArchiveWriter::in_memory())
}

pub fn finish(writer: WorldWriter) -> Vec<u8> {
    writer.finish().unwrap().into_bytes().unwrap()
}

pub fn open(bytes: Vec<u8>) -> Archive {
    Archive::from_bytes("test.pack", bytes).unwrap()
}

pub fn bytes_of(map: MapDef) -> Vec<u8> {
    let mut writer = writer();
    writer.add_map(map, &mut any_asset).unwrap();
    finish(writer)
}

pub fn map_of(level: LevelDef) -> MapDef {
    MapDef::new("town").level(level)
}

/// A map that has been written and read back.
pub struct Built {
    pub archive: Archive,
    pub map: MapInfo,
}

impl Built {
    pub fn new(map: MapDef) -> Self {
        let name = map.name().to_owned();
        let archive = open(bytes_of(map));
        Self { map: Inspector::new(&archive).map(&name).unwrap(), archive }
    }

    pub fn level(&self, name: &str) -> LevelContents {
        Inspector::new(&self.archive).level(&self.map.find_level(name).unwrap()).unwrap()
    }

    pub fn names_in(&self, level: &str) -> Vec<String> {
        self.level(level).actors().map(|actor| actor.name().into()).collect()
    }

    /// The level that holds the actor called `name`.
    pub fn home(&self, name: &str) -> farfield_world::inspect::LevelInfo<'_> {
        let directory = Inspector::new(&self.archive).directory(&self.map).unwrap();
        self.map.level(directory.level_of(id(name)).unwrap()).unwrap()
    }
}

#[track_caller]
pub fn assert_mentions(error: impl ToString, parts: &[&str]) {
    let message = error.to_string();
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in: {message}");
    }
}

#[track_caller]
pub fn assert_near(a: &[f64], b: &[f64], tolerance: f64) {
    assert!(a.iter().zip(b).all(|(a, b)| (a - b).abs() <= tolerance), "{a:?} is not {b:?}");
}
