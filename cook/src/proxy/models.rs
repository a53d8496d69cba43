//! Each model, simplified once for each error, however often it is placed.

use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use farfield_content::{Texture, TextureFormat};
use rustc_hash::FxHashMap;

use super::shape::Shape;
use super::simplify;
use super::source::{self, Source};
use crate::cache::Key;
use crate::error::{CookError, Result};
use crate::store::{Asset, Blob, Store};
use crate::texture;

/// The side of the largest mip that colours are read from.
const TEXTURE_SIDE: u32 = 512;
const RECENT_TEXTURES: usize = 32;
/// Textured land is cut into faces about this many errors long, to take the texture's colours.
const PATCH_ERRORS: f32 = 6.0;
/// The voxels of a solid, in errors.
const VOXEL_ERRORS: f32 = 0.7;
/// A model beyond this size, in its own units, would overflow the arithmetic, and is left out.
const LARGEST: f32 = 1e8;

/// What to make of a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Use {
    /// Nothing, unless it is land.
    Land {
        is_large: bool,
    },
    Solid,
}

/// Results that are known in this cook. Nobody waits for one that another thread is making, which
/// could deadlock the pool: it is made twice, alike.
struct Known<K, V>(Mutex<FxHashMap<K, V>>);

impl<K: Hash + Eq, V: Clone> Known<K, V> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn lock(&self) -> MutexGuard<'_, FxHashMap<K, V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<V> {
        let known = self.lock().get(&key).cloned();
        known.map_or_else(|| make().inspect(|value| _ = self.lock().insert(key, value.clone())), Ok)
    }

    fn forget_past(&self, most: usize) {
        let mut known = self.lock();
        if known.len() >= most {
            known.clear();
        }
    }
}

pub(super) struct Models<'a> {
    pub store: &'a Store,
    shapes: Known<Key, (Vec<Blob>, bool)>,
    textures: Known<Key, Blob>,
    /// The payloads of some of `textures`, as a kit's many models all read the same few.
    recent: Known<Key, Arc<[u8]>>,
}

impl<'a> Models<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, shapes: Known::new(), textures: Known::new(), recent: Known::new() }
    }

    /// `error` is in the model's own units. Also says whether a texture could not be decoded.
    pub fn shape(&self, model: &Asset, usage: Use, error: f32) -> Result<(Option<Shape>, bool)> {
        let key = with_content(Key::new("proxy model", 1).option(&(usage, error)), model);
        let (blobs, is_grey) = self.shapes.get(key, || {
            self.store.memo_with(key, || {
                let source = Source::read(self.store, model, |texture| self.small_copy(texture))?;
                let blob = Self::make(&source, usage, error)?.map(|shape| shape.put(self.store));
                Ok((blob.into_iter().collect::<Result<_>>()?, source.lacks_texels()))
            })
        })?;
        Ok((blobs.first().map(|&blob| Shape::read(self.store, blob)).transpose()?, is_grey))
    }

    fn make(source: &Source, usage: Use, error: f32) -> Result<Option<Shape>> {
        let mut shape = source.shape(f32::INFINITY)?;
        let is_sane = shape.points.as_flattened().iter().all(|at| at.abs() < LARGEST);
        if !is_sane || !(1.0 / LARGEST..LARGEST).contains(&error) {
            return Ok(None);
        }
        let (voxel, step) = (VOXEL_ERRORS * error, error / 1024.0);
        shape.weld(step);
        let Use::Land { is_large } = usage else {
            let whole = shape.with_backs();
            if whole.faces.len() <= simplify::least_faces(&shape, error) {
                return Ok(Some(whole));
            }
            let solid = simplify::solid(&shape, voxel, error);
            return Ok([whole, solid].into_iter().min_by_key(|it| it.faces.len()));
        };
        // A long rim is likely to meet a neighbour's.
        let needs_rim = || simplify::rim_length(&shape) > 2.0 * shape.size();
        let is_too_large = shape.size() > simplify::MOST_VOXELS * voxel;
        if !(shape.is_sheet() || is_too_large || (is_large && needs_rim())) {
            return Ok(None);
        }
        let texels = source.texels()?;
        if texels > shape.faces.len() as f32 {
            shape = source.shape(source::finest_edge(&shape, texels).max(PATCH_ERRORS * error))?;
            shape.weld(step);
        }
        Ok(Some(simplify::land(&shape, error)))
    }

    /// The small mips of a texture, so that a large one is decoded once and not for each model.
    fn small_copy(&self, texture: &Asset) -> Result<Arc<[u8]>> {
        let key = Key::new("proxy texture", 1).blob(texture.blob);
        let make = || small_mips(&self.store.read(texture.blob)?);
        self.recent.get(key, || {
            let blob = self.textures.get(key, || self.store.memo(key, make))?;
            self.recent.forget_past(RECENT_TEXTURES);
            Ok(self.store.read(blob)?.into())
        })
    }
}

/// The payload of an 8-bit texture; empty if the texels cannot be decoded.
fn small_mips(payload: &[u8]) -> Result<Vec<u8>> {
    let Some(first) = texture::texels(payload, TEXTURE_SIDE)? else { return Ok(Vec::new()) };
    let (width, height, mut data) = (first.width, first.height, first.rgba);
    let count = Texture::full_mip_count(width, height);
    for level in 1..count {
        data.extend(
            texture::texels(payload, width.max(height) >> level)?
                .into_iter()
                .flat_map(|mip| mip.rgba),
        );
    }
    let small = Texture::new(TextureFormat::Rgba8Srgb, width, height, count, data.as_flattened());
    Ok(small.map_err(CookError::invalid)?.write())
}

/// Adds an asset and all that it needs, since a payload names those and does not hold them.
pub(super) fn with_content(key: Key, asset: &Asset) -> Key {
    asset.dependencies.iter().fold(key.blob(asset.blob), |key, needed| with_content(key, needed))
}
