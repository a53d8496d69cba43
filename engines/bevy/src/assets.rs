//! Uploads and releases.

use std::sync::Arc;

use bevy_asset::{Assets, Handle};
use bevy_ecs::prelude::*;
use bevy_mesh::Mesh;
use farfield::loader::Bytes;
use farfield::{Asset, Upload, content};

use crate::prepare::{self, MeshOrPayload, PreparedMesh, PreparedModel};
use crate::streaming::Streaming;

/// One draw call.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub(crate) mesh: Handle<Mesh>,
    pub(crate) material: Option<Arc<str>>,
}

/// Bevy's copy of an asset.
#[derive(Debug)]
pub(crate) enum Uploaded {
    Buffer(Bytes),
    Mesh(Part),
    Model(Vec<Part>),
}

impl Uploaded {
    pub(crate) fn parts(&self) -> &[Part] {
        match self {
            Self::Buffer(_) => &[],
            Self::Mesh(part) => std::slice::from_ref(part),
            Self::Model(parts) => parts,
        }
    }
}

/// Returns false for an upload that is not one of the plugin's.
pub(crate) fn upload(world: &mut World, upload: &mut Upload) -> bool {
    let handle = upload.asset().handle();
    let uploaded = if upload.asset().kind() == prepare::BUFFER
        && let Some(bytes) = upload.bytes()
    {
        Uploaded::Buffer(bytes.clone())
    } else if let Some(MeshOrPayload(mesh)) = upload.take_prepared() {
        let mut streaming = world.resource_mut::<Streaming>();
        let PreparedMesh(mesh, bytes) = match mesh.or_else(|it| assemble(&streaming, &it)) {
            Ok(mesh) => mesh,
            Err(cause) => {
                streaming.runtime_mut().fail_upload(handle, cause.to_string());
                return true;
            }
        };
        if bytes > upload.decoded_bytes() {
            world.resource_mut::<Streaming>().runtime_mut().set_asset_bytes(handle, bytes);
        }
        let mesh = world.resource_mut::<Assets<Mesh>>().add(mesh);
        Uploaded::Mesh(Part { mesh, material: None })
    } else if let Some(model) = upload.take_prepared() {
        let mut streaming = world.resource_mut::<Streaming>();
        Uploaded::Model(resolve(&streaming, model).unwrap_or_else(|cause| {
            streaming.runtime_mut().fail_upload(handle, cause);
            Vec::new()
        }))
    } else {
        return false;
    };
    world.resource_mut::<Streaming>().assets.insert(handle, uploaded);
    true
}

fn assemble(streaming: &Streaming, payload: &[u8]) -> Result<PreparedMesh, content::Error> {
    let buffer = |name: &str| {
        let asset = streaming.runtime().asset(name)?;
        match streaming.assets.get(&asset.handle())? {
            Uploaded::Buffer(bytes) => Some(&bytes[..]),
            _ => None,
        }
    };
    prepare::build(content::Mesh::parse_with(payload, buffer)?)
}

fn resolve(streaming: &Streaming, model: PreparedModel) -> Result<Vec<Part>, String> {
    let part = |(name, material): (Box<str>, _)| {
        let asset = streaming.runtime().asset(&name);
        match asset.and_then(|asset| streaming.assets.get(&asset.handle())) {
            Some(Uploaded::Mesh(part)) => Ok(Part { mesh: part.mesh.clone(), material }),
            _ => Err(format!("it draws {name:?}, which is not a mesh that it depends on")),
        }
    };
    model.0.into_iter().map(part).collect()
}

/// Returns false for an asset that is not one of the plugin's.
pub(crate) fn release(world: &mut World, asset: &Asset) -> bool {
    let Some(uploaded) = world.resource_mut::<Streaming>().assets.remove(&asset.handle()) else {
        return false;
    };
    // Bevy would free the mesh in the next frame, on its own thread and outside the budget. That
    // is left to happen only to a mesh that the game still has a handle to.
    if let Uploaded::Mesh(Part { mesh: handle @ Handle::Strong(holders), .. }) = &uploaded
        && Arc::strong_count(holders) == 1
        && let Some(mesh) = world.resource_mut::<Assets<Mesh>>().remove(handle)
    {
        world.resource::<Streaming>().runtime().loader().discard(mesh);
    }
    true
}
