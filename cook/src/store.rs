//! Cooked assets, between being made in any order and being written in the order that levels need
//! them.

use std::ops::Deref;
use std::sync::Arc;

use farfield_loader::Kind;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use crate::cache::Blob;
use crate::cache::Payloads;
use crate::error::{Result, ensure};
use crate::text::composed;

/// Leaves room, within the archive's limit on names, for a folder and a suffix.
const NAME_BYTES: usize = 512;

#[derive(Debug)]
pub(crate) struct Asset {
    pub name: String,
    pub kind: Kind,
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

/// The names of assets, over their [`Payloads`].
pub(crate) struct Store {
    payloads: Payloads,
    by_content: FxHashMap<u128, Arc<Asset>>,
    by_name: FxHashMap<String, Arc<Asset>>,
}

impl Deref for Store {
    type Target = Payloads;

    fn deref(&self) -> &Payloads {
        &self.payloads
    }
}

impl Store {
    pub fn new(payloads: Payloads) -> Self {
        Self { payloads, by_content: FxHashMap::default(), by_name: FxHashMap::default() }
    }

    pub fn get(&self, name: &str) -> Option<&Asset> {
        self.by_name.get(name).map(|asset| &**asset)
    }

    /// Adds an asset under the name that it has, by which an engine knows it.
    pub fn insert(&mut self, asset: Asset) -> Result<Arc<Asset>> {
        fn content(asset: &Asset) -> (Kind, u128, Vec<&str>) {
            (asset.kind, asset.blob.hash, asset.dependencies.iter().map(|it| &*it.name).collect())
        }
        let asset = Arc::new(asset);
        let kept = self.by_name.entry(asset.name.clone()).or_insert_with(|| asset.clone());
        ensure!(content(kept) == content(&asset), "another asset is called `{}`", asset.name);
        Ok(kept.clone())
    }

    /// In no order.
    pub fn assets(&self) -> impl Iterator<Item = &Asset> {
        self.by_name.values().map(|asset| &**asset)
    }

    /// Changes what is written under a name. Those that depend on it still hold the old asset.
    pub fn replace(&mut self, asset: Asset) {
        self.by_name.insert(asset.name.clone(), Arc::new(asset));
    }

    /// Names drafts, whatever their order. Equal ones become one asset, under the least of their
    /// names. Those with no name, or one that different content wants too, are told apart by their
    /// hash.
    pub fn name(&mut self, kind: Kind, drafts: &[Draft]) -> Vec<Arc<Asset>> {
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
