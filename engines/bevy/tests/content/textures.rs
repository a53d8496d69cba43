//! Images, their formats and their samplers.

use bevy_image::{
    CompressedImageFormatSupport, CompressedImageFormats, Image, ImageAddressMode, ImageFilterMode,
    ImageSampler, ImageSamplerDescriptor,
};
use farfield::content::{Filter, Texture, TextureFormat as Cooked, TextureUse, Wrap};
use wgpu_types::TextureFormat;

use crate::materials::textured;
use crate::stage::*;

const KTX2: &[u8] = include_bytes!("../../../../cook/tests/cook/gltf/data/etc1s.ktx2");

pub fn sampler(image: &Image) -> &ImageSamplerDescriptor {
    let ImageSampler::Descriptor(sampler) = &image.sampler else { panic!("the app's sampler") };
    sampler
}

fn wall(texture: Texture<'_>) -> Scene {
    let scene = Scene::default().mesh("m", square()).texture("t", texture);
    scene.material("brick", &textured(TextureUse::new("t"))).prop("wall", "m", Some("brick"))
}

fn image_for(texture: Texture<'_>, gpu: CompressedImageFormats) -> Option<Image> {
    let mut app = asset_app();
    app.insert_resource(CompressedImageFormatSupport(gpu));
    let stage = Stage::with(wall(texture).pack(), app, painting());
    assert_eq!(stage.errors, [""; 0]);
    stage.paint(stage.named("wall")).image.as_ref().map(|image| stage.asset(image).clone())
}

#[test]
fn an_image_keeps_its_mips_and_its_colour_space() {
    let texels: Vec<u8> = (0..44).collect();
    for (cooked, format) in [
        (Cooked::Rgba8, TextureFormat::Rgba8Unorm),
        (Cooked::Rgba8Srgb, TextureFormat::Rgba8UnormSrgb),
    ] {
        let texture = Texture::new(cooked, 4, 2, 3, &texels).unwrap();
        let image = image_for(texture, CompressedImageFormats::NONE).unwrap();
        let described = &image.texture_descriptor;
        assert_eq!((described.format, described.mip_level_count), (format, 3));
        assert_eq!((image.size().to_array(), image.data), ([4, 2], Some(texels.clone())));
    }
}

#[test]
fn blocks_are_decoded_only_for_a_gpu_that_lacks_them() {
    // Every texel has the first of its block's two colours.
    let (red, blue) = ([0x00, 0xf8, 0, 0, 0, 0, 0, 0], [0x1f, 0x00, 0, 0, 0, 0, 0, 0]);
    let blocks = [red, blue, blue, red, blue].concat();
    let texture = Texture::new(Cooked::Bc1Srgb, 8, 4, 4, &blocks).unwrap();
    let kept = image_for(texture, CompressedImageFormats::BC).unwrap();
    assert_eq!(kept.texture_descriptor.format, TextureFormat::Bc1RgbaUnormSrgb);
    assert_eq!(kept.data.as_ref(), Some(&blocks));

    let decoded = image_for(texture, CompressedImageFormats::ETC2).unwrap();
    assert_eq!(decoded.texture_descriptor.format, TextureFormat::Rgba8UnormSrgb);
    let (red, blue) = ([255, 0, 0, 255], [0, 0, 255, 255]);
    let largest = [red.repeat(4), blue.repeat(4)].concat().repeat(4);
    assert_eq!(
        decoded.data.unwrap(),
        [largest, blue.repeat(8), red.repeat(2), blue.into()].concat()
    );

    let block = [[10, 0, 0, 0, 0, 0, 0, 0], [20, 0, 0, 0, 0, 0, 0, 0]].concat();
    let normals = Texture::new(Cooked::Bc5, 4, 4, 1, &block).unwrap();
    let decoded = image_for(normals, CompressedImageFormats::NONE).unwrap();
    assert_eq!(decoded.texture_descriptor.format, TextureFormat::Rg8Unorm);
    assert_eq!(decoded.data.unwrap(), [10, 20].repeat(16));
}

#[test]
fn a_texture_that_is_read_in_two_ways_becomes_two_images() {
    const TEXTURE_BYTES: u64 = 128 * 128 * 4;
    let texels = vec![7; TEXTURE_BYTES as usize];
    let mut crisp = TextureUse::new("t");
    (crisp.sampler.magnify, crisp.sampler.mip) = (Filter::Nearest, None);
    crisp.sampler.wrap = [Wrap::Clamp, Wrap::Mirror];
    let scene = wall(Texture::new(Cooked::Rgba8, 128, 128, 1, &texels).unwrap());
    let pack = scene.material("sign", &textured(crisp)).prop("sign", "m", Some("sign")).pack();
    let mut stage = Stage::with(pack, asset_app(), painting().anisotropy(8));

    let [wall, sign] = ["wall", "sign"].map(|name| stage.image(stage.named(name)));
    assert_eq!((&wall.data, &sign.data), (&Some(texels.clone()), &Some(texels)));
    let (wall, sign) = (sampler(wall), sampler(sign));
    assert_eq!((wall.mag_filter, wall.anisotropy_clamp), (ImageFilterMode::Linear, 8));
    assert_eq!((sign.mag_filter, sign.anisotropy_clamp), (ImageFilterMode::Nearest, 1));
    assert_eq!(wall.address_mode_u, ImageAddressMode::Repeat);
    assert_eq!(sign.address_mode_u, ImageAddressMode::ClampToEdge);
    assert_eq!(sign.address_mode_v, ImageAddressMode::MirrorRepeat);
    assert!(sign.lod_max_clamp < 0.5 && wall.lod_max_clamp > 14.0);
    assert_eq!(stage.live_bytes() / TEXTURE_BYTES, 2);
    stage.assert_leaves_nothing();
}

#[test]
#[cfg(not(feature = "ktx2"))]
fn with_no_transcoder_a_material_goes_without_its_ktx2_texture() {
    let texture = Texture::from_ktx2(Cooked::Ktx2Srgb, KTX2).unwrap();
    assert!(image_for(texture, CompressedImageFormats::BC).is_none());
}

#[test]
#[cfg(feature = "ktx2")]
fn ktx2_is_transcoded_to_what_the_gpu_has() {
    let uastc = include_bytes!("../../../../cook/tests/cook/gltf/data/uastc_zstd.ktx2");
    for file in [KTX2, uastc] {
        let texture = Texture::from_ktx2(Cooked::Ktx2Srgb, file).unwrap();
        for (gpu, format, like) in [
            (CompressedImageFormats::BC, TextureFormat::Bc7RgbaUnormSrgb, Cooked::Bc7),
            (CompressedImageFormats::ETC2, TextureFormat::Etc2Rgba8UnormSrgb, Cooked::Bc7),
            (CompressedImageFormats::NONE, TextureFormat::Rgba8UnormSrgb, Cooked::Rgba8),
        ] {
            let image = image_for(texture, gpu).unwrap();
            let bytes =
                like.data_bytes(texture.width(), texture.height(), texture.mips().len() as u32);
            assert_eq!(image.texture_descriptor.format, format);
            assert_eq!(image.data.unwrap().len() as u64, bytes);
        }
    }
}
