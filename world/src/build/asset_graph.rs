//! The assets of an archive, and all that each level needs of them.

use std::sync::Arc;

use farfield_loader::ArchiveWriter;
use rustc_hash::FxHashMap;

use super::asset::Body;
use super::{AssetDef, AssetProvider, BuildError, BuildErrorKind};
use crate::format::LEVEL_KIND;

#[derive(Default)]
pub(super) struct AssetGraph {
    nodes: Vec<Node>,
    by_name: FxHashMap<Arc<str>, usize>,
    /// Counts the calls of `flatten`, so that marks need no clearing.
    walk: u64,
}

struct Node {
    name: Arc<str>,
    /// `None` until the asset is in the archive.
    dependencies: Option<Box<[usize]>>,
    entered: u64,
    left: u64,
}

impl AssetGraph {
    pub fn add(
        &mut self,
        archive: &mut ArchiveWriter,
        name: &str,
        asset: &AssetDef,
    ) -> Result<(), BuildError> {
        // The runtime parses whatever has this kind as a level.
        if asset.kind == LEVEL_KIND {
            let why = format_args!("asset {name:?}: the kind {LEVEL_KIND} is reserved for levels");
            return Err(BuildError::invalid(why));
        }
        match &asset.body {
            Body::Plain(bytes) => archive.add(name, asset.kind, bytes, &asset.dependencies)?,
            Body::Encoded(body) => {
                archive.add_encoded(name, asset.kind, body, &asset.dependencies)?
            }
        }
        let dependencies = asset.dependencies.iter().map(|name| self.node(name)).collect();
        let node = self.node(name);
        self.nodes[node].dependencies = Some(dependencies);
        Ok(())
    }

    /// Writes whatever `roots` need that is not written yet, and returns all of it: each asset
    /// once, after those that it needs. An error comes with the root that led to it.
    pub fn flatten<'a>(
        &mut self,
        archive: &mut ArchiveWriter,
        provider: &mut dyn AssetProvider,
        roots: impl Iterator<Item = &'a str>,
    ) -> Result<Vec<Arc<str>>, (&'a str, BuildError)> {
        self.walk += 1;
        let mut all = Vec::new();
        for root in roots {
            self.visit(archive, provider, root, &mut all).map_err(|error| (root, error))?;
        }
        Ok(all)
    }

    fn visit(
        &mut self,
        archive: &mut ArchiveWriter,
        provider: &mut dyn AssetProvider,
        root: &str,
        all: &mut Vec<Arc<str>>,
    ) -> Result<(), BuildError> {
        // The assets from the root down, each with how many of its dependencies are done.
        let mut path: Vec<(usize, usize)> = Vec::new();
        let mut next = Some(self.node(root));
        loop {
            if let Some(node) = next.filter(|&node| self.nodes[node].left != self.walk) {
                self.enter(archive, provider, node).map_err(|error| match path.last() {
                    Some(&(user, _)) => error.within("asset", &self.nodes[user].name),
                    None => error,
                })?;
                path.push((node, 0));
            }
            let Some((node, done)) = path.last_mut() else { return Ok(()) };
            let node = &mut self.nodes[*node];
            next = node.dependencies.as_deref().and_then(|needs| needs.get(*done).copied());
            *done += 1;
            if next.is_none() {
                node.left = self.walk;
                all.push(node.name.clone());
                path.pop();
            }
        }
    }

    fn enter(
        &mut self,
        archive: &mut ArchiveWriter,
        provider: &mut dyn AssetProvider,
        node: usize,
    ) -> Result<(), BuildError> {
        let name = self.nodes[node].name.clone();
        if std::mem::replace(&mut self.nodes[node].entered, self.walk) == self.walk {
            return Err(BuildError::invalid(format_args!("asset {name:?} depends on itself")));
        }
        if self.nodes[node].dependencies.is_some() || archive.contains(&name) {
            return Ok(());
        }
        let asset = provider.asset(&name).map_err(|cause| {
            BuildError::new(BuildErrorKind::Asset, format_args!("asset {name:?}: {cause}"))
        })?;
        self.add(archive, &name, &asset)
    }

    fn node(&mut self, name: &str) -> usize {
        if let Some(&node) = self.by_name.get(name) {
            return node;
        }
        let name = Arc::<str>::from(name);
        self.by_name.insert(name.clone(), self.nodes.len());
        self.nodes.push(Node { name, dependencies: None, entered: 0, left: 0 });
        self.nodes.len() - 1
    }
}
