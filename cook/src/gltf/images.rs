//! The images that materials use, to texture packages.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use farfield_content::TEXTURE_KIND;

use super::accessor::Data;
use super::json::{Int, Part};
use super::references::{References, decode_data};
use super::{Import, Preparing, folder};
use crate::cache::Key;
use crate::error::{CookError, Result};
use crate::store::{Asset, Blob, Draft};
use crate::texture::{self, Usage};
use crate::{Stage, files};

/// An image, and how it is used.
pub type Source = (Int, Usage);

/// Textures that are cooked, but have no names yet.
pub struct Textures {
    /// Those that neither this file nor an earlier one had cooked already.
    fresh: Vec<(Source, Draft)>,
    /// The canonical path of each that is a file.
    files: BTreeMap<Source, (PathBuf, Usage)>,
}

impl Preparing<'_, '_> {
    pub(super) fn textures(
        &self,
        data: Data,
        references: &References,
        sources: &BTreeSet<Source>,
    ) -> Result<Textures> {
        let file_of = |&(image, usage): &Source| {
            Some(((image, usage), (references.images.get(&image.0)?.canonical.clone(), usage)))
        };
        let files: BTreeMap<_, _> = sources.iter().filter_map(file_of).collect();
        let mut queued = BTreeSet::new();
        let is_new = |source: &Source| {
            let file = files.get(source);
            file.is_none_or(|file| !self.job.textures.contains_key(file) && queued.insert(file))
        };
        let fresh: Vec<Source> = sources.iter().copied().filter(is_new).collect();
        let fresh = self.job.options.reporter.map(Stage::Textures, &fresh, |&(index, usage)| {
            let part = Part("image", index.0, &data.document.images[index.0].name);
            let draft = self.texture(data, references, index, usage);
            Ok(((index, usage), draft.map_err(|error| error.in_part(part))?))
        })?;
        Ok(Textures { fresh, files })
    }

    fn texture(
        &self,
        data: Data,
        references: &References,
        index: Int,
        usage: Usage,
    ) -> Result<Draft> {
        let image = &data.document.images[index.0];
        let (folder, name, blob) = if let Some(found) = references.images.get(&index.0) {
            let label = files::label(&self.job.root, &found.path);
            let below = label.strip_prefix("textures/").unwrap_or(&label);
            let is_image = |head: &[u8]| match texture::is_ktx2(head) {
                true => Ok(()),
                false => texture::format_of(head).map(drop),
            };
            let bytes = files::read(&found.path, u64::MAX, is_image);
            let blob = bytes.and_then(|bytes| self.cook_image(&bytes, usage));
            let blob = blob.map_err(|error| error.in_file(&found.path).of_reference())?;
            ("textures".to_owned(), Some(below.to_owned()), blob)
        } else {
            let bytes = match (&image.uri, image.buffer_view) {
                (Some(uri), _) => Cow::Owned(decode_data(uri)?),
                (_, Some(view)) => Cow::Borrowed(data.view(view)?),
                _ => return Err(CookError::invalid("it has no `uri` and no `bufferView`")),
            };
            (folder("textures", &self.label), image.name.clone(), self.cook_image(&bytes, usage)?)
        };
        let suffix = match usage {
            Usage::Color => "",
            Usage::CutOut => ".alpha",
            Usage::Normal => ".normal",
            Usage::Data => ".linear",
        };
        let name = name.filter(|name| !name.is_empty()).map(|name| name + suffix);
        Ok(Draft { folder, name, blob, dependencies: Vec::new() })
    }

    fn cook_image(&self, file: &[u8], usage: Usage) -> Result<Blob> {
        let (limits, compression) =
            (&self.job.options.limits, self.job.options.textures.compression);
        self.job.store.memo(
            Key::new("texture", 1).option(&(usage, compression)).bytes(file),
            || {
                if texture::is_ktx2(file) {
                    return texture::pass_through(file, usage, limits);
                }
                texture::compress(file, usage, compression, limits)
            },
        )
    }
}

impl Import<'_, '_> {
    pub(super) fn name_textures(&mut self, textures: Textures) -> BTreeMap<Source, Arc<Asset>> {
        let (sources, drafts): (Vec<_>, Vec<_>) = textures.fresh.into_iter().unzip();
        let mut named: BTreeMap<_, _> =
            sources.into_iter().zip(self.job.store.name(TEXTURE_KIND, &drafts)).collect();
        for (source, file) in textures.files {
            // The first source of a file is the one that was cooked.
            let asset = self.job.textures.entry(file).or_insert_with(|| named[&source].clone());
            named.insert(source, asset.clone());
        }
        named
    }
}
