use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use farfield_content::{Material, Model};
use farfield_cook::{CookError, Cooker, Summary};
use farfield_loader::{Archive, Bytes, Kind};
use farfield_streaming::Aabb;
use farfield_world::inspect::{Inspector, MapInfo};
use farfield_world::{ActorId, Transform};
use image::{ImageFormat, RgbaImage};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const TRIANGLE: [f32; 9] = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 1.0];

/// A glTF file in the making. It has no scene, so every node without a parent is a root.
#[derive(Clone)]
pub struct Gltf {
    pub json: Value,
    pub bin: Vec<u8>,
}

impl Gltf {
    pub fn new() -> Self {
        Self { json: json!({"asset": {"version": "2.0"}}), bin: Vec::new() }
    }

    /// With these nodes, and as mesh 0 a triangle that spans the unit cube.
    pub fn of(nodes: Value) -> Self {
        let mut gltf = Self::new();
        gltf.mesh(&TRIANGLE);
        gltf.json["nodes"] = nodes;
        gltf
    }

    /// One triangle, with this material.
    pub fn painted(material: Value) -> Self {
        let mut gltf = Self::of(json!([{"name": "it", "mesh": 0}]));
        gltf.json["meshes"][0]["primitives"][0]["material"] =
            gltf.add("materials", material).into();
        gltf
    }

    /// A triangle for each image, which is its base colour.
    pub fn textured(uris: &[&str]) -> Self {
        let mut gltf = Self::new();
        let position = gltf.floats("VEC3", &TRIANGLE);
        for uri in uris {
            let index = gltf.texture(uri);
            let material = gltf.add(
                "materials",
                json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": index}}}),
            );
            gltf.place(json!({"attributes": {"POSITION": position}, "material": material}));
        }
        gltf
    }

    pub fn add(&mut self, list: &str, item: Value) -> usize {
        let list = self
            .json
            .as_object_mut()
            .unwrap()
            .entry(list)
            .or_insert(json!([]))
            .as_array_mut()
            .unwrap();
        list.push(item);
        list.len() - 1
    }

    pub fn texture(&mut self, uri: &str) -> usize {
        let image = self.add("images", json!({"uri": uri}));
        self.add("textures", json!({"source": image}))
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.bin.len(), "byteLength": bytes.len()});
        self.bin.extend(bytes);
        self.bin.resize(self.bin.len().next_multiple_of(4), 0);
        self.add("bufferViews", view)
    }

    pub fn accessor(&mut self, shape: &str, component: u32, count: usize, bytes: &[u8]) -> usize {
        let view = self.view(bytes);
        self.add(
            "accessors",
            json!({"bufferView": view, "componentType": component, "count": count, "type": shape}),
        )
    }

    pub fn floats(&mut self, shape: &str, values: &[f32]) -> usize {
        let width: usize = shape[3..].parse().unwrap();
        self.accessor(shape, 5126, values.len() / width, &float_bytes(values))
    }

    pub fn indices(&mut self, indices: &[u32]) -> usize {
        let bytes: Vec<u8> = indices.iter().flat_map(|index| index.to_le_bytes()).collect();
        self.accessor("SCALAR", 5125, indices.len(), &bytes)
    }

    pub fn mesh(&mut self, positions: &[f32]) -> usize {
        let position = self.floats("VEC3", positions);
        self.add("meshes", json!({"primitives": [{"attributes": {"POSITION": position}}]}))
    }

    /// Adds a mesh of one primitive, and a node for it that is named by the mesh's index.
    pub fn place(&mut self, primitive: Value) {
        let mesh = self.add("meshes", json!({"primitives": [primitive]}));
        self.add("nodes", json!({"name": mesh.to_string(), "mesh": mesh}));
    }

    pub fn text(&self, buffer_uri: Option<&str>) -> String {
        let mut json = self.json.clone();
        if json.get("buffers").is_none() {
            json["buffers"] = json!([{"uri": buffer_uri, "byteLength": self.bin.len()}]);
        }
        format!("{json:#}")
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut text = self.text(None).into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let [total, json, bin] = [28 + text.len() + self.bin.len(), text.len(), self.bin.len()]
            .map(|n| (n as u32).to_le_bytes());
        [&b"glTF\x02\0\0\0"[..], &total, &json, b"JSON", &text, &bin, b"BIN\0", &self.bin].concat()
    }

    pub fn cook(&self) -> Cooked {
        Project::new().cook(self).unwrap()
    }
}

pub fn float_bytes(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

pub fn encoded(format: ImageFormat, width: u32, texels: &[[u8; 4]]) -> Vec<u8> {
    let image = RgbaImage::from_raw(width, texels.len() as u32 / width, texels.concat()).unwrap();
    let mut out = Cursor::new(Vec::new());
    image::DynamicImage::from(image).write_to(&mut out, format).unwrap();
    out.into_inner()
}

pub fn png(width: u32, texels: &[[u8; 4]]) -> Vec<u8> {
    encoded(ImageFormat::Png, width, texels)
}

/// A scratch folder, and a cooker for what is in it.
pub struct Project {
    folder: TempDir,
    pub cooker: Cooker,
}

impl Project {
    pub fn new() -> Self {
        Self::with(Cooker::new())
    }

    pub fn with(cooker: Cooker) -> Self {
        Self { folder: TempDir::new().unwrap(), cooker }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    /// As `model/scene.gltf`, with `scene.bin` beside it.
    pub fn cook(&self, gltf: &Gltf) -> Result<Cooked, CookError> {
        self.write("model/scene.bin", &gltf.bin);
        self.cook_file(&self.write("model/scene.gltf", gltf.text(Some("scene.bin"))))
    }

    pub fn cook_file(&self, input: &Path) -> Result<Cooked, CookError> {
        let summary = self.cooker.cook(input, &self.path("out.pack"))?;
        let bytes = fs::read(self.path("out.pack")).unwrap();
        let archive = Archive::from_bytes("out.pack", bytes.clone()).unwrap();
        let mut actors = Vec::new();
        let surveyed = Cooker::new().survey(&archive, |facts| {
            let info = facts.info();
            let flags =
                [info.is_mobile(), info.has_physics(), info.replicates(), info.is_manager()];
            actors.extend((!info.is_settings()).then(|| {
                Actor {
                    id: facts.id(),
                    name: facts.name().to_owned(),
                    level: facts.level().to_owned(),
                    class: info.class().to_owned(),
                    tags: info.tags().map(str::to_owned).collect(),
                    flags: ["mobile", "physics", "replicates", "manager"]
                        .into_iter()
                        .zip(flags)
                        .filter(|it| it.1)
                        .map(|it| it.0)
                        .collect(),
                    parent: info.parent().map(|parent| parent.id()),
                    world: info.world_transform(),
                    bounds: facts.bounds(),
                    model: info.assets().next().map(str::to_owned),
                    properties: facts
                        .properties()
                        .map(|(key, value)| (key.to_owned(), value))
                        .collect(),
                }
            }));
            Ok(())
        });
        assert_eq!(surveyed.unwrap(), summary);
        Ok(Cooked { summary, bytes, archive, actors })
    }
}

#[derive(Debug, PartialEq)]
pub struct Actor {
    pub id: ActorId,
    pub name: String,
    pub level: String,
    pub class: String,
    pub tags: Vec<String>,
    pub flags: Vec<&'static str>,
    pub parent: Option<ActorId>,
    pub world: Transform,
    pub bounds: Option<Aabb>,
    pub model: Option<String>,
    pub properties: BTreeMap<String, farfield_world::Value>,
}

pub struct Cooked {
    pub summary: Summary,
    pub bytes: Vec<u8>,
    pub archive: Archive,
    /// Without the settings actors.
    pub actors: Vec<Actor>,
}

impl Cooked {
    #[track_caller]
    pub fn actor(&self, name: &str) -> &Actor {
        let found: Vec<_> = self.actors.iter().filter(|actor| actor.name == name).collect();
        assert_eq!(found.len(), 1, "actors called {name}");
        found[0]
    }

    pub fn ids(&self) -> BTreeSet<ActorId> {
        self.actors.iter().map(|actor| actor.id).collect()
    }

    pub fn packages(&self, kind: Kind) -> Vec<String> {
        let entries =
            self.archive.entries().map(Result::unwrap).filter(|entry| entry.kind() == kind);
        entries.map(|entry| entry.name().to_owned()).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn map(&self) -> MapInfo {
        let inspector = Inspector::new(&self.archive);
        inspector.map(&inspector.maps().unwrap()[0]).unwrap()
    }

    fn part(&self, actor: &str, pick: fn(farfield_content::Part<'_>) -> &str) -> Bytes {
        let model = self.archive.read(self.actor(actor).model.as_ref().unwrap()).unwrap();
        self.archive.read(pick(Model::parse(&model).unwrap().parts().next().unwrap())).unwrap()
    }

    pub fn mesh(&self, actor: &str) -> Bytes {
        self.part(actor, |part| part.mesh())
    }

    pub fn material(&self, actor: &str) -> Bytes {
        self.part(actor, |part| part.material().unwrap())
    }

    pub fn texture(&self, actor: &str, slot: farfield_content::Slot) -> Bytes {
        self.archive
            .read(Material::parse(&self.material(actor)).unwrap().texture(slot).unwrap().texture)
            .unwrap()
    }
}

/// The error, whose message must hold every one of `words`.
#[track_caller]
pub fn refused(result: Result<Cooked, CookError>, words: &[&str]) -> CookError {
    let Err(error) = result else { panic!("it cooked, instead of failing with {words:?}") };
    assert!(
        words.iter().all(|word| error.to_string().contains(word)),
        "{words:?} are not all in: {error}"
    );
    error
}

#[track_caller]
pub fn assert_box(bounds: Option<Aabb>, min: [f64; 3], max: [f64; 3]) {
    let bounds = bounds.unwrap();
    let pairs = [bounds.min(), bounds.max()].concat().into_iter().zip([min, max].concat());
    assert!(
        pairs.into_iter().all(|(a, b)| (a - b).abs() < 1e-3),
        "{bounds:?} is not {min:?} to {max:?}"
    );
}
