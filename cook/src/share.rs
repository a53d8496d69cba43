//! Vertex streams and indices that many meshes repeat, stored once.
//!
//! This is the last step before writing, so every other one sees meshes that are whole.

use std::collections::BTreeMap;
use std::sync::Arc;

use farfield_content::{BUFFER_KIND, Buffer, MESH_KIND, MODEL_KIND, Mesh};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use crate::cache::Key;
use crate::error::{CookError, Result};
use crate::store::{Asset, Blob, Draft, Store};

/// A smaller stream costs about as much to refer to as to repeat.
const LEAST_BYTES: usize = 512;
/// A mesh that shares needs another read, and cannot be prepared from its own bytes alone.
const LEAST_SAVING: usize = 256 << 10;

/// Whether `bytes` that `users` meshes have are worth a package of their own.
pub(crate) fn pays(bytes: usize, users: usize) -> bool {
    bytes >= LEAST_BYTES && bytes.saturating_mul(users.saturating_sub(1)) >= LEAST_SAVING
}

fn streams<'a>(mesh: &Mesh<'a>) -> impl Iterator<Item = &'a [u8]> + use<'a> {
    mesh.indices().map(|it| it.bytes()).into_iter().chain(mesh.attributes().map(|it| it.bytes()))
}

/// The hash and the size of each stream. An engine's own format of this kind has none.
fn survey(store: &Store, mesh: Blob) -> Result<Vec<(u128, usize)>> {
    let step = || {
        let payload = store.read(mesh)?;
        let streams = Mesh::parse(&payload).into_iter().flat_map(|mesh| streams(&mesh));
        Ok((Vec::new(), streams.map(|bytes| (xxh3_128(bytes), bytes.len())).collect()))
    };
    store.memo_with(Key::new("streams", 1).blob(mesh), step).map(|(_, streams)| streams)
}

/// In order, and with the first error.
fn in_parallel<T: Sync, U: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<U> + Send + Sync,
) -> Result<Vec<U>> {
    items.par_iter().map(work).collect::<Vec<_>>().into_iter().collect()
}

/// Moves what is worth it out of the meshes of models, into buffers that they depend on.
pub(crate) fn buffers(store: &mut Store) -> Result<()> {
    let mut meshes = BTreeMap::new();
    for model in store.assets().filter(|asset| asset.kind == MODEL_KIND) {
        let parts = model.dependencies.iter().filter(|part| part.kind == MESH_KIND);
        let parts = parts.filter(|mesh| mesh.blob.len() >= LEAST_BYTES);
        meshes.extend(parts.map(|mesh| (mesh.name.clone(), mesh.clone())));
    }
    let meshes: Vec<Arc<Asset>> = meshes.into_values().collect();
    let surveys = in_parallel(&meshes, |mesh| survey(store, mesh.blob))?;
    let mut users = BTreeMap::<_, (usize, Blob)>::new();
    for (mesh, streams) in meshes.iter().zip(&surveys) {
        streams.iter().for_each(|stream| users.entry(*stream).or_insert((0, mesh.blob)).0 += 1);
    }
    let shared = users.into_iter().filter(|((_, bytes), (users, _))| pays(*bytes, *users));
    let shared: Vec<(u128, Blob)> = shared.map(|((hash, _), (_, first))| (hash, first)).collect();

    let drafts = in_parallel(&shared, |&(hash, first)| {
        let payload = store.read(first)?;
        let mesh = Mesh::parse(&payload).map_err(CookError::invalid)?;
        let data = streams(&mesh).find(|bytes| xxh3_128(bytes) == hash).unwrap_or_default();
        let blob = store.put(&Buffer::write(data))?;
        let name = Some(format!("{:016x}", hash >> 64));
        Ok(Draft { folder: "buffers".to_owned(), name, blob, dependencies: Vec::new() })
    })?;
    let buffers: FxHashMap<u128, Arc<Asset>> =
        shared.iter().map(|(hash, _)| *hash).zip(store.name(BUFFER_KIND, &drafts)).collect();

    let sharers: Vec<_> = (meshes.iter().zip(&surveys))
        .map(|(mesh, streams)| {
            (
                mesh,
                Vec::from_iter(streams.iter().filter_map(|(hash, _)| buffers.get(hash).cloned())),
            )
        })
        .filter(|(_, own)| !own.is_empty())
        .collect();
    let slimmed = in_parallel(&sharers, |(mesh, own)| {
        let key = Key::new("sharing mesh", 1).blob(mesh.blob);
        store.memo(own.iter().fold(key, |key, buffer| key.bytes(buffer.name.as_bytes())), || {
            let name_of = |bytes: &[u8]| Some(buffers.get(&xxh3_128(bytes))?.name.as_str());
            let payload = store.read(mesh.blob)?;
            let written = Mesh::parse(&payload).and_then(|mesh| mesh.write_sharing(name_of));
            written.map_err(CookError::invalid)
        })
    })?;
    for ((mesh, mut own), blob) in sharers.into_iter().zip(slimmed) {
        own.extend(mesh.dependencies.iter().cloned());
        store.replace(Asset { name: mesh.name.clone(), kind: MESH_KIND, blob, dependencies: own });
    }
    Ok(())
}
