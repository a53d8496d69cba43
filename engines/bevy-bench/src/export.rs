//! The contenders' files: an archive, and a glTF scene for each of its levels.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;

use farfield::inspect::{Inspector, LevelContents};
use farfield::loader::Archive;
use farfield::{Aabb, ValueRef};
use farfield_benches::Result;
use farfield_cook::Cooker;
use serde_json::{Map, Value, json};

use crate::glb::Glb;

pub const ARCHIVE: &str = "city.pack";
/// The models that several cells have, for the scenes that leave them out.
pub const KIT: &str = "kit.glb";
/// The extension by which a node names a mesh of the kit.
pub const KIT_EXTENSION: &str = "FARFIELD_kit_mesh";
const CELLS: &str = "cells.json";

/// When one scene is wanted. Its index is its level's.
pub struct Cell {
    /// `None` if it is always loaded.
    pub bounds: Option<Aabb>,
    pub range: f64,
    pub leaving_range: f64,
}

impl Cell {
    pub fn distance_to(&self, position: [f64; 3]) -> f64 {
        self.bounds.map_or(0.0, |bounds| bounds.distance_to(position))
    }
}

type CellRow = (Option<[[f64; 3]; 2]>, f64, f64);

pub fn read_cells(folder: &Path) -> Result<Vec<Cell>> {
    let rows: Vec<CellRow> = serde_json::from_slice(&fs::read(folder.join(CELLS))?)?;
    let cell = |(corners, range, leaving_range): CellRow| Cell {
        bounds: corners.map(|[min, max]| Aabb::new(min, max)),
        range,
        leaving_range,
    };
    Ok(rows.into_iter().map(cell).collect())
}

pub fn scene_file(cell: usize, with_kit: bool) -> String {
    format!("{}{cell}.glb", if with_kit { "placements" } else { "cell" })
}

/// Cooks `scene` into `folder`, and writes the same levels there as glTF, unless that was done.
pub fn write_all(scene: &Path, folder: &Path) -> Result<()> {
    // Scenes have no stand-ins, so the archive gets none either.
    let cooker = || Cooker::new().proxies(false).no_cache();
    cooker().cook(scene, &folder.join(ARCHIVE))?;
    if folder.join(CELLS).exists() {
        return Ok(());
    }
    let source = folder.join("self-contained.pack");
    cooker().self_contained_meshes(true).cook(scene, &source)?;
    write_scenes(&Archive::open(&source)?, scene.parent().ok_or("no folder")?, folder)?;
    Ok(fs::remove_file(source)?)
}

fn write_scenes(archive: &Archive, images: &Path, folder: &Path) -> Result<()> {
    for entry in archive.entries() {
        if let Some(file) = entry?.name().strip_prefix("textures/") {
            fs::copy(images.join(file), folder.join(file))?;
        }
    }
    let inspector = Inspector::new(archive);
    let map = inspector.map(&inspector.maps()?[0])?;
    let levels = map.levels().map(|level| inspector.level(&level));
    let levels = levels.collect::<std::result::Result<Vec<_>, _>>()?;

    let mut uses = BTreeMap::<&str, u32>::new();
    for model in levels.iter().flat_map(LevelContents::assets) {
        *uses.entry(model).or_default() += 1;
    }
    let (mut kit, mut shared) = (Glb::new(archive), HashMap::new());
    for (model, _) in uses.into_iter().filter(|&(_, cells)| cells > 1) {
        shared.insert(model, kit.model(model)?);
    }
    kit.write(&folder.join(KIT))?;

    for (index, level) in levels.iter().enumerate() {
        scene(archive, level, &HashMap::new())?.write(&folder.join(scene_file(index, false)))?;
        scene(archive, level, &shared)?.write(&folder.join(scene_file(index, true)))?;
    }
    let rows = map.levels().map(|level| {
        let bounds = level.range().and(level.bounds()).map(|bounds| [bounds.min(), bounds.max()]);
        (bounds, level.range().unwrap_or(0.0), level.leaving_range().unwrap_or(0.0))
    });
    Ok(fs::write(folder.join(CELLS), serde_json::to_vec(&rows.collect::<Vec<CellRow>>())?)?)
}

/// A node for each actor, with its name, parent, model and properties.
fn scene<'a>(
    archive: &'a Archive,
    level: &LevelContents,
    kit: &HashMap<&str, usize>,
) -> Result<Glb<'a>> {
    let mut glb = Glb::new(archive);
    let mut children = HashMap::<_, Vec<usize>>::new();
    for (index, actor) in level.actors().enumerate() {
        children.entry(actor.parent().map(|parent| parent.id())).or_default().push(index);
    }
    for actor in level.actors() {
        let place =
            if actor.parent().is_some() { actor.transform() } else { actor.world_transform() };
        let (translation, rotation, scale) = place.to_trs();
        let mut node = json!({
            "name": actor.name(),
            "translation": translation.map(|part| part as f32),
            "rotation": rotation.map(|part| part as f32),
            "scale": scale.map(|part| part as f32),
        });
        if let Some(model) = actor.assets().next() {
            match kit.get(model) {
                Some(&mesh) => node["extensions"][KIT_EXTENSION] = mesh.into(),
                None => node["mesh"] = glb.model(model)?.into(),
            }
        }
        if let Some(children) = children.remove(&Some(actor.id())) {
            node["children"] = children.into();
        }
        let extras: Map<_, _> =
            actor.properties().map(|(key, value)| (key.to_owned(), scalar(value))).collect();
        if !extras.is_empty() {
            node["extras"] = extras.into();
        }
        glb.push("nodes", node);
    }
    glb.push("scenes", json!({"nodes": children.remove(&None).unwrap_or_default()}));
    Ok(glb)
}

/// The cities' properties that matter are flags, numbers and text.
fn scalar(value: ValueRef<'_>) -> Value {
    let flag = value.as_bool().map(Value::from);
    let number = || value.as_f64().map(Value::from);
    flag.or_else(number).or_else(|| value.as_str().map(Value::from)).unwrap_or_default()
}
