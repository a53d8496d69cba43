//! Writes cooked models back as binary glTF.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use farfield::content::{Attribute, Material, Mesh, Model, Semantic, Slot};
use farfield::loader::Archive;
use farfield_benches::Result;
use serde_json::{Map, Value, json};

const FLOAT: u32 = 5126;
const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;

/// One file. It has each model and material once, and refers to images beside it.
pub struct Glb<'a> {
    /// Its meshes must be self-contained.
    archive: &'a Archive,
    lists: Map<String, Value>,
    binary: Vec<u8>,
    /// The index of each package that has been added.
    known: HashMap<String, usize>,
}

impl<'a> Glb<'a> {
    pub fn new(archive: &'a Archive) -> Self {
        Self { archive, lists: Map::new(), binary: Vec::new(), known: HashMap::new() }
    }

    /// Adds to one of the document's lists, and returns the index.
    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let items = self.lists.entry(list).or_insert(json!([])).as_array_mut().expect("a list");
        items.push(item);
        items.len() - 1
    }

    fn once(
        &mut self,
        list: &str,
        package: &str,
        make: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<usize> {
        if let Some(&index) = self.known.get(package) {
            return Ok(index);
        }
        let item = make(self)?;
        let index = self.push(list, item);
        self.known.insert(package.to_owned(), index);
        Ok(index)
    }

    /// The index of a model's mesh.
    pub fn model(&mut self, package: &str) -> Result<usize> {
        self.once("meshes", package, |glb| {
            let mut primitives = Vec::new();
            for part in Model::parse(&glb.archive.read(package)?)?.parts() {
                let mut primitive = glb.primitive(part.mesh())?;
                if let Some(material) = part.material() {
                    primitive["material"] = glb.material(material)?.into();
                }
                primitives.push(primitive);
            }
            Ok(json!({"primitives": primitives}))
        })
    }

    fn primitive(&mut self, package: &str) -> Result<Value> {
        let bytes = self.archive.read(package)?;
        let mesh = Mesh::parse(&bytes)?;
        let mut primitive = json!({});
        for attribute in mesh.attributes() {
            let (name, width) = layout(attribute)?;
            let count = mesh.vertex_count();
            let vertices = (0..count).filter_map(|vertex| attribute.get(vertex));
            let floats = vertices.flat_map(|vertex| vertex.into_iter().take(width));
            let view = self.view(floats.flat_map(f32::to_le_bytes));
            let mut accessor = accessor(view, FLOAT, count, &format!("VEC{width}"));
            if attribute.semantic() == Semantic::Position {
                let [min, max] = mesh.bounds();
                (accessor["min"], accessor["max"]) = (json!(min), json!(max));
            }
            primitive["attributes"][name] = self.push("accessors", accessor).into();
        }
        if let Some(indices) = mesh.indices() {
            let view = self.view(indices.bytes().iter().copied());
            let component = if indices.size() == 2 { UNSIGNED_SHORT } else { UNSIGNED_INT };
            let accessor = accessor(view, component, mesh.element_count(), "SCALAR");
            primitive["indices"] = self.push("accessors", accessor).into();
        }
        Ok(primitive)
    }

    fn view(&mut self, bytes: impl Iterator<Item = u8>) -> usize {
        let offset = self.binary.len();
        self.binary.extend(bytes);
        let length = self.binary.len() - offset;
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.push("bufferViews", json!({"buffer": 0, "byteOffset": offset, "byteLength": length}))
    }

    fn material(&mut self, package: &str) -> Result<usize> {
        self.once("materials", package, |glb| {
            let bytes = glb.archive.read(package)?;
            let material = Material::parse(&bytes)?;
            let mut pbr = json!({
                "baseColorFactor": material.base_color,
                "metallicFactor": material.metallic,
                "roughnessFactor": material.roughness,
            });
            for (slot, used) in material.textures() {
                if slot != Slot::BaseColor {
                    return Err(format!("{package} has a texture that is not exported").into());
                }
                pbr["baseColorTexture"] = json!({"index": glb.texture(used.texture)?});
            }
            Ok(json!({"pbrMetallicRoughness": pbr}))
        })
    }

    fn texture(&mut self, package: &str) -> Result<usize> {
        self.once("textures", package, |glb| {
            let file = package.strip_prefix("textures/").ok_or("a texture is not from a file")?;
            Ok(json!({"source": glb.push("images", json!({"uri": file}))}))
        })
    }

    pub fn write(mut self, path: &Path) -> Result<()> {
        if !self.binary.is_empty() {
            self.push("buffers", json!({"byteLength": self.binary.len()}));
        }
        self.lists.insert("asset".into(), json!({"version": "2.0"}));
        let mut text = serde_json::to_vec(&self.lists)?;
        text.resize(text.len().next_multiple_of(4), b' ');

        let mut chunks = Vec::new();
        for (kind, bytes) in [(b"JSON", text), (b"BIN\0", self.binary)] {
            if !bytes.is_empty() {
                chunks.extend([&u32::try_from(bytes.len())?.to_le_bytes(), kind, &*bytes].concat());
            }
        }
        let header =
            [*b"glTF", 2u32.to_le_bytes(), u32::try_from(12 + chunks.len())?.to_le_bytes()];
        Ok(fs::write(path, [header.as_flattened(), &chunks].concat())?)
    }
}

/// An attribute's name in glTF, and its number of floats.
fn layout(attribute: Attribute<'_>) -> Result<(&'static str, usize)> {
    Ok(match attribute.semantic() {
        Semantic::Position => ("POSITION", 3),
        Semantic::Normal => ("NORMAL", 3),
        Semantic::Tangent => ("TANGENT", 4),
        Semantic::Uv(0) => ("TEXCOORD_0", 2),
        Semantic::Color(0) => ("COLOR_0", 4),
        other => return Err(format!("a mesh has {other:?}, which is not exported").into()),
    })
}

fn accessor(view: usize, component: u32, count: u32, kind: &str) -> Value {
    json!({"bufferView": view, "componentType": component, "count": count, "type": kind})
}
