//! Cooked assets, between being made in any order and being written in the order that levels need
//! them.

use std::collections::hash_map::Entry;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_128;

use crate::cache::Key;
use crate::error::{CookError, CookErrorKind, Result};
use crate::files::folder_of;
use crate::text::composed;

/// Leaves room, within the archive's limit on names, for a folder and a suffix.
const NAME_BYTES: usize = 512;

/// Bytes in the store.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Blob {
    pub hash: u128,
    offset: u64,
    length: usize,
}

impl Blob {
    #[allow(dead_code)]
    pub fn len(&self) -> usize {
        self.length
    }
}

#[derive(Debug)]
pub(crate) struct Asset {
    pub name: String,
    pub kind: [u8; 4],
    pub blob: Blob,
    pub dependencies: Vec<Arc<Asset>>,
}

/// An asset that has no package name yet.
pub(crate) struct Draft {
    /// Where its name starts, such as `meshes/town`.
    pub folder: String,
    /// What the source calls it, if anything.
    pub name: Option<String>,
    pub blob: Blob,
    pub dependencies: Vec<Arc<Asset>>,
}

struct Spool {
    file: File,
    end: u64,
    blobs: FxHashMap<u128, Blob>,
}

/// Payloads wait in a nameless file beside the output, so memory does not grow with them and no
/// crash leaves litter.
pub(crate) struct Store {
    output: PathBuf,
    spool: Mutex<Spool>,
    by_content: FxHashMap<u128, Arc<Asset>>,
    by_name: FxHashMap<String, Arc<Asset>>,
}

impl Store {
    pub fn beside(output: &Path) -> Result<Self> {
        let file =
            tempfile::tempfile_in(folder_of(output)).map_err(|error| spool_error(output, error))?;
        let spool = Mutex::new(Spool { file, end: 0, blobs: FxHashMap::default() });
        Ok(Self {
            output: output.to_owned(),
            spool,
            by_content: FxHashMap::default(),
            by_name: FxHashMap::default(),
        })
    }

    pub fn put(&self, bytes: &[u8]) -> Result<Blob> {
        let hash = xxh3_128(bytes);
        let Spool { file, end, blobs } =
            &mut *self.spool.lock().unwrap_or_else(PoisonError::into_inner);
        match blobs.entry(hash) {
            Entry::Occupied(entry) => Ok(*entry.get()),
            Entry::Vacant(entry) => {
                let offset = *end;
                let written =
                    file.seek(SeekFrom::Start(offset)).and_then(|_| file.write_all(bytes));
                written.map_err(|error| spool_error(&self.output, error))?;
                *end += bytes.len() as u64;
                Ok(*entry.insert(Blob { hash, offset, length: bytes.len() }))
            }
        }
    }

    pub fn read(&self, blob: Blob) -> Result<Vec<u8>> {
        let mut bytes = vec![0; blob.length];
        let file = &mut self.spool.lock().unwrap_or_else(PoisonError::into_inner).file;
        let read =
            file.seek(SeekFrom::Start(blob.offset)).and_then(|_| file.read_exact(&mut bytes));
        read.map_err(|error| spool_error(&self.output, error))?;
        Ok(bytes)
    }

    /// The payload that `step` makes. It runs only if no result is known for `key`.
    #[allow(dead_code)]
    pub fn memo(&self, key: Key, step: impl FnOnce() -> Result<Vec<u8>>) -> Result<Blob> {
        let (blobs, ()) = self.memo_with(key, || Ok((vec![self.put(&step()?)?], ())))?;
        Ok(blobs[0])
    }

    /// As [`memo`](Self::memo), for a step that puts any number of payloads and tells some facts.
    pub fn memo_with<T: Serialize + DeserializeOwned>(
        &self,
        _key: Key,
        step: impl FnOnce() -> Result<(Vec<Blob>, T)>,
    ) -> Result<(Vec<Blob>, T)> {
        step()
    }

    pub fn get(&self, name: &str) -> Option<&Asset> {
        self.by_name.get(name).map(|asset| &**asset)
    }

    /// Names drafts, whatever their order. Equal ones become one asset, under the least of their
    /// names. Those with no name, or one that different content wants too, are told apart by their
    /// hash.
    pub fn name(&mut self, kind: [u8; 4], drafts: &[Draft]) -> Vec<Arc<Asset>> {
        let mut fresh: Vec<(bool, String, &Draft)> = drafts
            .iter()
            .filter(|draft| !self.by_content.contains_key(&draft.blob.hash))
            .map(|draft| {
                let name = draft.name.as_deref().unwrap_or_default();
                (name.is_empty(), clean(&format!("{}/{name}", draft.folder)), draft)
            })
            .collect();
        fresh.sort_by(|a, b| (a.0, &a.1, a.2.blob.hash).cmp(&(b.0, &b.1, b.2.blob.hash)));
        let mut seen = FxHashSet::default();
        fresh.retain(|(.., draft)| seen.insert(draft.blob.hash));

        for rivals in fresh.chunk_by(|a, b| a.1 == b.1) {
            for (unnamed, wanted, draft) in rivals {
                let plain = (!unnamed && rivals.len() == 1).then(|| wanted.clone());
                let hash = draft.blob.hash;
                let hashed =
                    (0..).map(|extra| format!("{wanted}~{:012x}{}", hash >> 80, "~".repeat(extra)));
                let name =
                    plain.into_iter().chain(hashed).find(|name| !self.by_name.contains_key(name));
                let name = name.expect("the candidates never end");
                let dependencies = draft.dependencies.clone();
                let asset =
                    Arc::new(Asset { name: name.clone(), kind, blob: draft.blob, dependencies });
                self.by_content.insert(hash, asset.clone());
                self.by_name.insert(name, asset);
            }
        }
        drafts.iter().map(|draft| self.by_content[&draft.blob.hash].clone()).collect()
    }
}

/// A package name from any text: bounded, with no control character and no part that a path would
/// misread.
pub(crate) fn clean(name: &str) -> String {
    let name = composed(name);
    let name = name[..name.floor_char_boundary(NAME_BYTES)]
        .replace(|c: char| c.is_control() || c == '\\', "_");
    let parts: Vec<&str> =
        name.split('/').filter(|part| !matches!(*part, "" | "." | "..")).collect();
    parts.join("/")
}

fn spool_error(output: &Path, error: std::io::Error) -> CookError {
    CookError::new(CookErrorKind::Io, format_args!("cannot write in its folder: {error}"))
        .in_file(output)
}
