//! Images to textures. They have one mip, since the smaller ones would mix neighbouring tiles.

use std::borrow::Cow;
use std::sync::Arc;

use farfield_content::{TEXTURE_KIND, Texture, TextureFormat};
use image::{Rgba, RgbaImage, imageops};
use serde::{Deserialize, Serialize};

use super::model::{Image, ImageSource};
use crate::cache::Key;
use crate::error::{CookError, Result};
use crate::job::Job;
use crate::store::{Asset, Blob, Draft};
use crate::{files, texture};

/// The longest side of an atlas, and of a piece of a large image.
pub(super) const PAGE: u32 = 1024;

/// An image with a longer side is a texture of its own, and so loads only where it is used.
const LARGEST_PACKED: u32 = 510;

/// A rectangle of pixels in one of the textures made together.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Patch {
    pub texture: usize,
    pub corner: [u32; 2],
    pub size: [u32; 2],
}

/// Textures, each with its size.
pub(super) type Textures = Vec<(Arc<Asset>, [u32; 2])>;

/// The textures of a step, as it makes them.
#[derive(Default)]
struct Output {
    blobs: Vec<Blob>,
    sizes: Vec<[u32; 2]>,
}

impl Output {
    fn add(&mut self, job: &Job, image: &RgbaImage) -> Result<usize> {
        let (width, height) = image.dimensions();
        let texture = Texture::new(TextureFormat::Rgba8Srgb, width, height, 1, image.as_raw());
        self.blobs.push(job.store.put(&texture.map_err(CookError::invalid)?.write())?);
        self.sizes.push([width, height]);
        Ok(self.blobs.len() - 1)
    }
}

/// One texture, as it is.
pub(super) fn whole(job: &mut Job, image: &Image, label: &str) -> Result<Textures> {
    let (textures, ()) = cook(job, "tile sheet", &[image], label, |job, out, pixels| {
        pixels.map(|image| out.add(job, &image?)).try_for_each(|added| added.map(drop))
    })?;
    Ok(textures)
}

/// A texture for each part of an image that is not clear, and where each part lies in the image.
pub(super) fn pieces(job: &mut Job, image: &Image, label: &str) -> Result<(Textures, Vec<Patch>)> {
    cook(job, "tile pieces", &[image], label, |job, out, pixels| {
        let mut patches = Vec::new();
        for image in pixels {
            let image = image?;
            let starts = |side| (0..side).step_by(PAGE as usize);
            for (x, y) in
                starts(image.height()).flat_map(|y| starts(image.width()).map(move |x| (x, y)))
            {
                let piece = imageops::crop_imm(&image, x, y, PAGE, PAGE).to_image();
                if piece.pixels().any(|pixel| pixel[3] != 0) {
                    let size = piece.dimensions().into();
                    patches.push(Patch { texture: out.add(job, &piece)?, corner: [x, y], size });
                }
            }
        }
        Ok(patches)
    })
}

/// Packs images into atlases, so that a chunk is not a draw call for each tile. Gives where each is.
pub(super) fn packed(
    job: &mut Job,
    images: &[&Image],
    label: &str,
) -> Result<(Textures, Vec<Patch>)> {
    cook(job, "tile atlas", images, label, |job, out, pixels| {
        let (mut patches, mut atlas) = (Vec::<Patch>::new(), Atlas::default());
        for image in pixels {
            let image = image?;
            let mut patch = Patch { texture: 0, corner: [0; 2], size: image.dimensions().into() };
            if patch.size.iter().any(|side| *side > LARGEST_PACKED) {
                patch.texture = out.add(job, &image)?;
            } else {
                if atlas.room_for(patch.size).is_none() {
                    std::mem::take(&mut atlas).finish(job, out, &mut patches)?;
                }
                patch.corner = atlas.add(patches.len(), image);
            }
            patches.push(patch);
        }
        atlas.finish(job, out, &mut patches)?;
        Ok(patches)
    })
}

/// Images in rows, in the order given, so that adding a tile moves no other. Each has a border of
/// its own outer pixels, for filtering.
#[derive(Default)]
struct Atlas {
    /// Each with its position among the patches, and the corner of its border.
    images: Vec<(usize, [u32; 2], RgbaImage)>,
    next: [u32; 2],
    used: [u32; 2],
}

impl Atlas {
    fn room_for(&self, [width, height]: [u32; 2]) -> Option<[u32; 2]> {
        let fits = |[x, y]: &[u32; 2]| x + width + 2 <= PAGE && y + height + 2 <= PAGE;
        [self.next, [0, self.used[1]]].into_iter().find(fits)
    }

    fn add(&mut self, patch: usize, image: RgbaImage) -> [u32; 2] {
        let [x, y] = self.room_for(image.dimensions().into()).unwrap_or_default();
        self.next = [x + image.width() + 2, y];
        self.used = [self.used[0].max(self.next[0]), self.used[1].max(y + image.height() + 2)];
        self.images.push((patch, [x, y], image));
        [x + 1, y + 1]
    }

    fn finish(self, job: &Job, out: &mut Output, patches: &mut [Patch]) -> Result<()> {
        let mut page = RgbaImage::new(self.used[0], self.used[1]);
        for (patch, [left, top], image) in &self.images {
            patches[*patch].texture = out.blobs.len();
            let (width, height) = image.dimensions();
            for (x, y) in (0..height + 2).flat_map(|y| (0..width + 2).map(move |x| (x, y))) {
                page[(left + x, top + y)] = image[(x.clamp(1, width) - 1, y.clamp(1, height) - 1)];
            }
        }
        if self.images.is_empty() { Ok(()) } else { out.add(job, &page).map(drop) }
    }
}

/// Runs `step` on the pixels of `images`, unless an earlier cook has, and names its textures: after
/// the file if there is one, else after `label`.
fn cook<T: Serialize + for<'a> Deserialize<'a>>(
    job: &mut Job,
    name: &str,
    images: &[&Image],
    label: &str,
    step: impl FnOnce(&Job, &mut Output, &mut dyn Iterator<Item = Result<RgbaImage>>) -> Result<T>,
) -> Result<(Textures, T)> {
    let mut key = Key::new(name, 1);
    for image in images {
        key = key.option(&image.key).bytes(&bytes_of(image)?);
    }
    let (blobs, (sizes, facts)) = job.store.memo_with(key, || {
        let mut out = Output::default();
        let facts = step(job, &mut out, &mut images.iter().map(|image| decode(job, image)))?;
        Ok((out.blobs, (out.sizes, facts)))
    })?;
    let label = match images {
        [Image { source: ImageSource::File(path), .. }] => files::label(&job.root, path),
        _ => label.to_owned(),
    };
    let draft = |(index, blob): (usize, &Blob)| Draft {
        folder: "textures".to_owned(),
        name: Some(numbered(&label, index, blobs.len())),
        blob: *blob,
        dependencies: Vec::new(),
    };
    let drafts: Vec<Draft> = blobs.iter().enumerate().map(draft).collect();
    Ok((job.store.name(TEXTURE_KIND, &drafts).into_iter().zip(sizes).collect(), facts))
}

pub(super) fn numbered(label: &str, index: usize, count: usize) -> String {
    if count == 1 { label.to_owned() } else { format!("{label}/{index}") }
}

fn bytes_of(image: &Image) -> Result<Cow<'_, [u8]>> {
    match &image.source {
        ImageSource::Embedded(bytes) => Ok(Cow::Borrowed(bytes)),
        ImageSource::File(path) => {
            files::read(path, u64::MAX, |head| texture::format_of(head).map(drop)).map(Cow::Owned)
        }
    }
}

fn decode(job: &Job, image: &Image) -> Result<RgbaImage> {
    let pixels = texture::decode(&bytes_of(image)?, &job.options.limits);
    let mut pixels = pixels.map_err(|error| match &image.source {
        ImageSource::File(path) => error.in_file(path),
        ImageSource::Embedded(_) => error.in_part("an embedded image"),
    })?;
    if let Some(key) = image.key {
        pixels.pixels_mut().filter(|pixel| pixel.0 == key).for_each(|pixel| *pixel = Rgba([0; 4]));
    }
    Ok(pixels)
}
