//! A glTF file in the making. Its long lists are kept as text, which is several times smaller than
//! a JSON tree.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::shape::Shape;
use crate::error::{CookError, Result};

#[derive(Default)]
struct List {
    text: String,
    length: usize,
}

impl List {
    fn push(&mut self, item: Value) -> usize {
        if self.length > 0 {
            self.text.push_str(",\n");
        }
        self.text.push_str(&item.to_string());
        self.length += 1;
        self.length - 1
    }
}

#[derive(Default)]
pub struct Document {
    nodes: List,
    meshes: List,
    accessors: List,
    views: List,
    buffer: Vec<u8>,
}

impl Document {
    pub fn node(&mut self, node: Value) -> usize {
        self.nodes.push(node)
    }

    /// Each part is a shape and its material.
    pub fn mesh(&mut self, name: &str, parts: &[(Shape, u32)]) -> usize {
        let primitive = |(shape, material): &(Shape, u32)| {
            let mut attributes = json!({"POSITION": self.floats(&shape.positions), "NORMAL": self.floats(&shape.normals)});
            if shape.uvs.is_empty() {
                attributes["COLOR_0"] = self.floats(&shape.colors).into();
            } else {
                attributes["TEXCOORD_0"] = self.floats(&shape.uvs).into();
            }
            let view = self.view(shape.indices.iter().flat_map(|index| index.to_le_bytes()), 34963);
            let indices = json!({"bufferView": view, "componentType": 5123, "count": shape.indices.len(), "type": "SCALAR"});
            json!({"attributes": attributes, "indices": self.accessors.push(indices), "material": material})
        };
        let primitives: Value = parts.iter().map(primitive).collect();
        self.meshes.push(json!({"name": name, "primitives": primitives}))
    }

    fn floats<const N: usize>(&mut self, items: &[[f32; N]]) -> usize {
        let view =
            self.view(items.as_flattened().iter().flat_map(|value| value.to_le_bytes()), 34962);
        let extreme = |pick: fn(f32, f32) -> f32| -> Value {
            (0..N).map(|lane| items.iter().map(|item| item[lane]).reduce(pick)).collect()
        };
        self.accessors.push(json!({
            "bufferView": view, "componentType": 5126, "count": items.len(), "type": format!("VEC{N}"),
            "min": extreme(f32::min), "max": extreme(f32::max),
        }))
    }

    fn view(&mut self, bytes: impl Iterator<Item = u8>, target: u32) -> usize {
        let offset = self.buffer.len().next_multiple_of(4);
        self.buffer.resize(offset, 0);
        self.buffer.extend(bytes);
        let length = self.buffer.len() - offset;
        self.views.push(
            json!({"buffer": 0, "byteOffset": offset, "byteLength": length, "target": target}),
        )
    }

    /// `rest` is an object with the file's other members.
    pub fn write(&self, folder: &Path, name: &str, rest: &Value) -> Result<PathBuf> {
        let uri = format!("{name}.bin");
        let (buffer, path) = (folder.join(&uri), folder.join(format!("{name}.gltf")));
        fs::write(&buffer, &self.buffer).map_err(|error| CookError::io(&buffer, error))?;
        let lists = [
            ("nodes", &self.nodes),
            ("meshes", &self.meshes),
            ("accessors", &self.accessors),
            ("bufferViews", &self.views),
        ];
        let written = File::create(&path).map(BufWriter::new).and_then(|mut out| {
            write!(
                out,
                "{{\"buffers\":{}",
                json!([{"uri": uri, "byteLength": self.buffer.len()}])
            )?;
            for (key, value) in rest.as_object().into_iter().flatten() {
                write!(out, ",\n\"{key}\":{value}")?;
            }
            for (key, list) in lists {
                write!(out, ",\n\"{key}\":[{}]", list.text)?;
            }
            writeln!(out, "}}")?;
            out.flush()
        });
        written.map_err(|error| CookError::io(&path, error))?;
        Ok(path)
    }
}
