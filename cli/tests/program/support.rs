use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use farfield_loader::{ArchiveWriter, BoxError, Kind};
use farfield_streaming::Aabb;
use farfield_world::build::{AssetDef, LevelDef, MapDef, WorldWriter};
use farfield_world::{ActorDef, ActorId, Transform};
use serde_json::{Value, json};

/// A folder of its own, in which the program runs.
pub struct Desk(tempfile::TempDir, Vec<(&'static str, &'static str)>);

impl Desk {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap(), Vec::new())
    }

    /// Adds to the program's environment.
    pub fn set_variables(&mut self, variables: &[(&'static str, &'static str)]) {
        self.1.extend(variables);
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn lines(&self, name: &str) -> Vec<Value> {
        let text = String::from_utf8(self.read(name)).unwrap();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The names directly in a folder, sorted.
    pub fn listing(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The program, with the words of `line` as its arguments.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_farfield"));
        command.current_dir(self.0.path()).args(line.split_whitespace());
        command.envs(self.1.iter().copied());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        self.command(line).output().unwrap().into()
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.run(&format!("{line} --json")).succeeded().json()
    }

    /// Writes `street.gltf`: three one-metre triangles, 300 m apart along X.
    pub fn write_scene(&self, edit: impl FnOnce(&mut Value)) {
        let vertices = [0f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];
        self.write("street.bin", vertices.map(f32::to_le_bytes).as_flattened());
        let mut scene = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0, 1, 2]}],
            "nodes": [
                {"name": "west", "mesh": 0, "translation": [-300, 0, 0], "extras": {"hp": 7}},
                {"name": "middle", "mesh": 0},
                {"name": "east", "mesh": 0, "translation": [300, 0, 0]},
            ],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3",
                           "min": [0, 0, 0], "max": [1, 1, 0]}],
            "bufferViews": [{"buffer": 0, "byteLength": 36}],
            "buffers": [{"uri": "street.bin", "byteLength": 36}],
        });
        edit(&mut scene);
        self.write("street.gltf", scene.to_string());
    }

    /// Writes `world.pack`, uncompressed. Each asset is 100 kB of its own name, and needs `paint`.
    pub fn write_maps(&self, maps: impl IntoIterator<Item = MapDef>) {
        let mut assets = |name: &str| -> Result<AssetDef, BoxError> {
            let bytes = format!("<{name}>").into_bytes().into_iter().cycle().take(100_000);
            let asset = AssetDef::new(Kind::new(*b"BLOB"), bytes.collect());
            Ok(if name == "paint" { asset } else { asset.dependency("paint") })
        };
        let mut writer = WorldWriter::new(ArchiveWriter::create(self.path("world.pack")).unwrap());
        maps.into_iter().for_each(|map| _ = writer.add_map(map, &mut assets).unwrap());
        writer.finish().unwrap();
    }

    /// Flips a byte of an asset in `world.pack`.
    pub fn corrupt(&self, asset: &str) {
        let (mut bytes, mark) = (self.read("world.pack"), format!("<{asset}>"));
        let at = bytes.windows(mark.len()).position(|window| window == mark.as_bytes()).unwrap();
        bytes[at] ^= 0xff;
        self.write("world.pack", bytes);
    }
}

/// Levels `stop0`, `stop1`... along X, each with a range of 100 m, a house and its door.
pub fn road(name: &str, stops: u32, spacing: f64) -> MapDef {
    MapDef::new(name).levels((0..stops).map(|n| {
        let (x, id) = (f64::from(n) * spacing, ActorId::from_name(&format!("house{n}")));
        let house = ActorDef::new(id, "house")
            .transform(Transform::from_translation([x, 0.0, 0.0]))
            .bounds(Aabb::new([x - 1.0, 0.0, -1.0], [x + 1.0, 2.0, 1.0]))
            .asset(format!("house{n}"));
        let door = ActorDef::new(id.child("door"), "door").parent(id).asset("door");
        LevelDef::new(format!("stop{n}")).range(100.0).actors([house, door])
    }))
}

#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(String::from_utf8);
        Self { status: output.status.code(), stdout: stdout.unwrap(), stderr: stderr.unwrap() }
    }
}

impl Ran {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.status, Some(0), "{self:#?}");
        assert!(!self.stderr.contains(['\r', '\x1b']), "a bar was drawn: {self:#?}");
        self
    }

    /// Ended with this status, and said each of `parts` on standard error.
    #[track_caller]
    pub fn failed(self, status: i32, parts: &[&str]) -> Self {
        assert_eq!(self.status, Some(status), "{self:#?}");
        parts.iter().for_each(|part| assert!(self.stderr.contains(part), "{part:?}: {self:#?}"));
        self
    }

    #[track_caller]
    pub fn printed(self, parts: &[&str]) -> Self {
        parts.iter().for_each(|part| assert!(self.stdout.contains(part), "{part:?}: {self:#?}"));
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
