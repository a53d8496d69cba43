//! Models: which meshes an actor draws, and with which materials.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use farfield::loader::{BoxError, Package};
use farfield::{Asset, AssetHandle, content};

use super::api::MaterialName;
use super::looks::{self, Paint};
use super::store::{self, content};
use super::{MATERIAL, MESH, mesh, runtime_mut};

/// The names of each part's mesh and material.
pub(super) struct Prepared(Vec<(Box<str>, MaterialName)>);

/// One draw call.
#[derive(Clone)]
pub(super) struct Part {
    pub(super) mesh: AssetHandle,
    pub(super) paint: Paint,
    pub(super) name: MaterialName,
}

pub(super) fn prepare(package: &Package) -> Result<Prepared, BoxError> {
    let parts = content::Model::parse(package.bytes())?.parts();
    let parts = parts.map(|it| (it.mesh().into(), MaterialName(it.material().map(Arc::from))));
    Ok(Prepared(parts.collect()))
}

pub(super) fn upload(world: &mut World, asset: &Asset, Prepared(names): Prepared) {
    let resolve = |(mesh, name): (Box<str>, MaterialName)| {
        let mesh = store::find(world, &mesh, MESH).ok_or(mesh)?;
        let material = name.get().and_then(|name| store::find(world, name, MATERIAL));
        Ok(Part { mesh, paint: material.map_or(Paint::Default, Paint::Material), name })
    };
    let parts: Result<Box<[Part]>, Box<str>> = names.into_iter().map(resolve).collect();
    let parts = parts.unwrap_or_else(|mesh| {
        let cause = format!("it draws {mesh:?}, which is not a mesh that it depends on");
        runtime_mut(world).fail_upload(asset.handle(), cause);
        Box::default()
    });
    for part in &parts {
        if let Paint::Material(material) = part.paint
            && content(world).materials.get(&material).is_some_and(|it| it.has_normal_map())
        {
            mesh::want_tangents(world, part.mesh);
        }
    }
    content(world).unpainted_parts += unpainted(&parts);
    content(world).models.insert(asset.handle(), parts);
}

fn unpainted(parts: &[Part]) -> usize {
    parts.iter().filter(|part| part.paint == Paint::Default).count()
}

pub(super) fn release(world: &mut World, model: AssetHandle) -> Option<()> {
    let content = content(world);
    let count = unpainted(&content.models.remove(&model)?);
    content.unpainted_parts -= count;
    if count > 0 && content.unpainted_parts == 0 {
        looks::forget(world, Paint::Default);
    }
    Some(())
}
