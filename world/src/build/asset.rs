use std::collections::BTreeMap;
use std::fmt;

use farfield_loader::{BoxError, Encoded, Kind};

/// An asset's bytes, which farfield does not look into, and the assets that it needs.
#[derive(Clone)]
#[must_use]
pub struct AssetDef {
    pub(super) kind: Kind,
    pub(super) body: Body,
    pub(super) dependencies: Vec<String>,
}

#[derive(Clone)]
pub(super) enum Body {
    Plain(Vec<u8>),
    Encoded(Encoded),
}

impl AssetDef {
    /// An asset that needs no other.
    pub fn new(kind: Kind, bytes: Vec<u8>) -> Self {
        Self { kind, body: Body::Plain(bytes), dependencies: Vec::new() }
    }

    /// As [`new`](Self::new), for bytes that were compressed ahead. They keep their own codec.
    pub fn encoded(kind: Kind, encoded: Encoded) -> Self {
        Self { kind, body: Body::Encoded(encoded), dependencies: Vec::new() }
    }

    /// Adds an asset that is loaded and uploaded before this one.
    pub fn dependency(mut self, name: impl Into<String>) -> Self {
        self.dependencies.push(name.into());
        self
    }
}

impl fmt::Debug for AssetDef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bytes = match &self.body {
            Body::Plain(bytes) => bytes.len() as u64,
            Body::Encoded(encoded) => encoded.decoded_bytes(),
        };
        f.debug_struct("AssetDef")
            .field("kind", &self.kind)
            .field("bytes", &bytes)
            .field("dependencies", &self.dependencies)
            .finish()
    }
}

/// Supplies assets by name. Closures, maps and [`NoAssets`] are providers.
///
/// The writer asks for each name once, when the first level needs it, and keeps none of the bytes.
/// So a world's assets never need to be in memory together, and each lies in the file beside the
/// first level that uses it.
pub trait AssetProvider {
    /// The asset called `name`. An error fails the build.
    fn asset(&mut self, name: &str) -> Result<AssetDef, BoxError>;
}

impl<F: FnMut(&str) -> Result<AssetDef, BoxError>> AssetProvider for F {
    fn asset(&mut self, name: &str) -> Result<AssetDef, BoxError> {
        self(name)
    }
}

impl AssetProvider for BTreeMap<String, AssetDef> {
    fn asset(&mut self, name: &str) -> Result<AssetDef, BoxError> {
        self.get(name).cloned().map_or_else(|| NoAssets.asset(name), Ok)
    }
}

/// A provider with nothing to give, for when every asset has been added beforehand.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoAssets;

impl AssetProvider for NoAssets {
    fn asset(&mut self, _: &str) -> Result<AssetDef, BoxError> {
        Err("there is no asset of that name".into())
    }
}
