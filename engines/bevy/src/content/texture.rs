//! Textures. In Bevy an image has one sampler, where a cooked material gives its own, so a texture
//! becomes an asset only at its first use.

use std::sync::OnceLock;

use bevy_asset::{Handle, RenderAssetUsages};
use bevy_ecs::prelude::*;
use bevy_image::{
    CompressedImageFormats, Image, ImageAddressMode, ImageFilterMode, ImageSampler,
    ImageSamplerDescriptor,
};
use farfield::content::{Filter, Sampler, Texture, Wrap};
use farfield::loader::{BoxError, Package};
use farfield::{Asset, AssetHandle};
use wgpu_types::{Extent3d, TextureDimension};

use super::looks::{self, LookKey, Paint};
use super::remake::{Job, Origin};
use super::store::{self, content};
use super::texels;

/// What the workers make images for.
pub(super) struct Target {
    pub(super) usage: RenderAssetUsages,
    /// Unset in an app with no GPU.
    pub(super) formats: OnceLock<CompressedImageFormats>,
}

/// It has no image if this build cannot decode it.
pub(super) struct Prepared(pub(super) Option<Image>, Origin);

pub(super) struct Filed {
    pub(super) asset: Asset,
    origin: Origin,
    image_bytes: u64,
    /// The image, until its first use.
    unused: Option<Image>,
    images: Vec<(Sampler, Handle<Image>)>,
    /// Samplers whose images a worker is making, and the looks that wait for each.
    awaited: Vec<(Sampler, Vec<LookKey>)>,
    /// The materials of tiles have no package, and leave with their texture.
    pub(super) tile_paints: Vec<Paint>,
}

pub(super) fn prepare(package: &Package, target: &Target) -> Result<Prepared, BoxError> {
    let source = Texture::parse(package.bytes())?;
    let formats = target.formats.get().copied().unwrap_or(CompressedImageFormats::all());
    let Some((format, texels)) = texels::for_gpu(source, formats)? else {
        let name = package.name();
        tracing::warn!(
            "{name:?} is left out: it is KTX2, which needs bevy_farfield's feature `ktx2`"
        );
        return Ok(Prepared(None, Origin::of(package)));
    };
    let size = Extent3d { width: source.width(), height: source.height(), ..Default::default() };
    let mut image = Image::new_uninit(size, TextureDimension::D2, format, target.usage);
    image.data = Some(texels);
    image.texture_descriptor.mip_level_count = source.mips().len() as u32;
    Ok(Prepared(Some(image), Origin::of(package)))
}

fn describe(sampler: Sampler, anisotropy: u16) -> ImageSampler {
    let filter = |filter| match filter {
        Filter::Nearest => ImageFilterMode::Nearest,
        _ => ImageFilterMode::Linear,
    };
    let [address_mode_u, address_mode_v] = sampler.wrap.map(|wrap| match wrap {
        Wrap::Mirror => ImageAddressMode::MirrorRepeat,
        Wrap::Clamp => ImageAddressMode::ClampToEdge,
        _ => ImageAddressMode::Repeat,
    });
    let filters = [sampler.magnify, sampler.minify, sampler.mip.unwrap_or(Filter::Nearest)];
    let [mag_filter, min_filter, mipmap_filter] = filters.map(filter);
    let usual = ImageSamplerDescriptor::default();
    ImageSampler::Descriptor(ImageSamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter,
        min_filter,
        mipmap_filter,
        // At 0 the GPU would never choose the minifying filter.
        lod_max_clamp: match (sampler.mip, sampler.minify == sampler.magnify) {
            (Some(_), _) => usual.lod_max_clamp,
            (None, true) => 0.0,
            (None, false) => 0.25,
        },
        anisotropy_clamp: if filters == [Filter::Linear; 3] { anisotropy } else { 1 },
        ..usual
    })
}

pub(super) fn upload(world: &mut World, asset: &Asset, Prepared(unused, origin): Prepared) {
    let image_bytes = unused.as_ref().and_then(|it| it.data.as_ref()).map_or(0, Vec::len) as u64;
    let (asset, key, (images, awaited, tile_paints)) =
        (asset.clone(), asset.handle(), Default::default());
    let filed = Filed { asset, origin, image_bytes, unused, images, awaited, tile_paints };
    content(world).textures.insert(key, filed);
    store::report_size(world, key, image_bytes);
}

/// A texture's image for a sampler. While a worker makes that, it is the image for another, and
/// `user` is made again afterwards.
pub(super) fn image(
    world: &mut World,
    key: AssetHandle,
    sampler: Sampler,
    user: Option<LookKey>,
) -> Option<Handle<Image>> {
    let content = content(world);
    let filed = content.textures.get_mut(&key)?;
    if let Some(image) = filed.unused.take() {
        return add_image(world, key, sampler, image);
    } else if let Some((_, image)) = filed.images.iter().find(|(other, _)| *other == sampler) {
        return Some(image.clone());
    }
    let (_, other) = filed.images.first()?;
    match filed.awaited.iter_mut().find(|(other, _)| *other == sampler) {
        Some((_, users)) => users.extend(user),
        None => {
            filed.awaited.push((sampler, user.into_iter().collect()));
            content.remakes.add(filed.asset.clone(), filed.origin, Job::Image(sampler));
        }
    }
    Some(other.clone())
}

pub(super) fn add_image(
    world: &mut World,
    key: AssetHandle,
    sampler: Sampler,
    mut image: Image,
) -> Option<Handle<Image>> {
    image.sampler = describe(sampler, content(world).settings.anisotropy);
    let copies = content(world).copies(image.asset_usage);
    let handle = store::add(world, image);
    let filed = content(world).textures.get_mut(&key)?;
    filed.images.push((sampler, handle.clone()));
    let bytes = filed.image_bytes * copies * filed.images.len() as u64;
    let users = filed.awaited.extract_if(.., |(other, _)| *other == sampler);
    let users: Vec<_> = users.flat_map(|(_, users)| users).collect();
    store::report_size(world, key, bytes);
    users.into_iter().for_each(|user| looks::refresh(world, user));
    Some(handle)
}

pub(super) fn release(world: &mut World, key: AssetHandle) -> Option<()> {
    let filed = content(world).textures.remove(&key)?;
    content(world).remakes.cancel(key);
    filed.tile_paints.into_iter().for_each(|paint| looks::forget(world, paint));
    filed.images.into_iter().for_each(|(_, image)| store::free(world, image));
    store::discard(world, filed.unused);
    Some(())
}
