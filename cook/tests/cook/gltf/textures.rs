use block_compression::CompressionVariant;
use block_compression::decode::decompress_blocks_as_rgba8;
use farfield_content::TextureFormat::*;
use farfield_content::{Ktx2Channels, Mip, Slot, TEXTURE_KIND, Texture, TextureFormat};
use farfield_cook::{CookErrorKind, CookLimits, Cooker, TextureCompression};
use farfield_loader::Bytes;
use serde_json::json;

use crate::support::*;

const ETC1S: &[u8] = include_bytes!("data/etc1s.ktx2");
const ETC1S_ALPHA: &[u8] = include_bytes!("data/etc1s_alpha.ktx2");
const UASTC: &[u8] = include_bytes!("data/uastc_zstd.ktx2");

const SLOTS: [Slot; 4] = [Slot::Emissive, Slot::BaseColor, Slot::Normal, Slot::Occlusion];

/// One image as plain colour, as a cut-out, as normals and as data.
fn in_every_use() -> Gltf {
    let texture = json!({"index": 0});
    let mut gltf = Gltf::painted(json!({
        "pbrMetallicRoughness": {"baseColorTexture": texture}, "alphaMode": "MASK",
        "emissiveTexture": texture, "normalTexture": texture, "occlusionTexture": texture,
    }));
    gltf.texture("image");
    gltf
}

fn cook(cooker: Cooker, image: &[u8]) -> [Bytes; 4] {
    let project = Project::with(cooker);
    project.write("model/image", image);
    let cooked = project.cook(&in_every_use()).unwrap();
    SLOTS.map(|slot| cooked.texture("it", slot))
}

fn compress(compression: TextureCompression, image: &[u8]) -> [Bytes; 4] {
    cook(Cooker::new().texture_compression(compression), image)
}

fn formats(payloads: &[Bytes; 4]) -> [TextureFormat; 4] {
    payloads.each_ref().map(|payload| Texture::parse(payload).unwrap().format())
}

/// Gradients, a hard edge and some grain, the same at any size.
fn picture(width: u32, height: u32) -> Vec<u8> {
    let texel = |at: u32| {
        let (u, v) = ((at % width * 2 + 1) * 100 / width, (at / width * 2 + 1) * 100 / height);
        let grain = at.wrapping_mul(2_654_435_761) >> 29;
        [u + grain, v + grain, if u > v { 250 } else { 200 }, 255 - u].map(|it| it as u8)
    };
    png(width, &Vec::from_iter((0..width * height).map(texel)))
}

fn texels(mip: Mip, format: TextureFormat) -> Vec<[u8; 4]> {
    let variant = match format {
        Bc1 | Bc1Srgb => CompressionVariant::BC1,
        Bc3Srgb => CompressionVariant::BC3,
        Bc5 => CompressionVariant::BC5,
        Bc7 | Bc7Srgb => CompressionVariant::BC7(block_compression::BC7Settings::alpha_fast()),
        _ => return mip.bytes().as_chunks().0.to_vec(),
    };
    let [width, height] = [mip.width(), mip.height()].map(|side| side.next_multiple_of(4));
    let mut padded = vec![[0; 4]; (width * height) as usize];
    decompress_blocks_as_rgba8(variant, width, height, mip.bytes(), padded.as_flattened_mut());
    let rows = padded.chunks(width as usize).take(mip.height() as usize);
    rows.flat_map(|row| &row[..mip.width() as usize]).copied().collect()
}

/// For each use and each mip, the root mean square error of the channels that are drawn.
fn errors(found: &[Bytes; 4], exact: &[Bytes; 4]) -> [Vec<f64>; 4] {
    std::array::from_fn(|at| {
        let channels = [3, 4, 2, 3][at];
        let [found, exact] = [found, exact].map(|all| Texture::parse(&all[at]).unwrap());
        assert_eq!((found.width(), found.mips().len()), (exact.width(), exact.mips().len()));
        let error = |(a, b): (Mip, Mip)| {
            let pairs = texels(a, found.format()).into_iter().zip(texels(b, exact.format()));
            let steps = pairs.flat_map(|(a, b)| (0..channels).map(move |it| a[it].abs_diff(b[it])));
            let squares = Vec::from_iter(steps.map(|step| f64::from(step).powi(2)));
            (squares.iter().sum::<f64>() / squares.len() as f64).sqrt()
        };
        found.mips().zip(exact.mips()).map(error).collect()
    })
}

#[test]
fn each_use_gets_its_format_and_colour_space_and_stays_near_the_source() {
    let image = picture(100, 68);
    let exact = compress(TextureCompression::None, &image);
    let families = [
        (TextureCompression::Bc7, [Bc7Srgb, Bc7Srgb, Bc5, Bc7], 2.0),
        (TextureCompression::Bc1, [Bc1Srgb, Bc3Srgb, Bc5, Bc1], 4.0),
    ];
    for (compression, expected, limit) in families {
        let found = compress(compression, &image);
        assert_eq!(formats(&found), expected);
        for errors in errors(&found, &exact) {
            println!("{compression:?}: {errors:.1?}");
            // A block of a small mip spans the whole picture, until the last, which is one colour.
            assert!(errors[0] < limit && errors[errors.len() - 1] < limit);
            assert!(errors.iter().all(|error| *error < limit * 10.0));
        }
    }
}

#[test]
fn odd_sides_are_stretched_to_whole_blocks_and_keep_their_uvs() {
    let found = compress(TextureCompression::Bc7, &picture(97, 66));
    let exact = compress(TextureCompression::None, &picture(100, 68));
    assert_eq!(Texture::parse(&found[0]).unwrap().height(), 68);
    let errors = errors(&found, &exact);
    assert!([0, 1, 3].iter().all(|&at| errors[at][0] < 4.0), "{errors:?}");
}

#[test]
fn bc1_is_opaque_and_serves_a_cut_out_with_no_clear_texel() {
    let texel = |at: usize| {
        if at.is_multiple_of(3) { [0, 0, 0, 255] } else { [(at / 16) as u8, 9, 200, 255] }
    };
    let found = compress(TextureCompression::Bc1, &png(64, &Vec::from_iter((0..4096).map(texel))));
    let texture = Texture::parse(&found[1]).unwrap();
    assert_eq!(texture.format(), Bc1Srgb);
    assert!(texture.mips().flat_map(|mip| texels(mip, Bc1Srgb)).all(|texel| texel[3] == 255));
}

#[test]
fn a_palette_is_not_compressed() {
    let image = picture(256, 3);
    let [found, exact] =
        [TextureCompression::Bc7, TextureCompression::None].map(|it| compress(it, &image));
    assert!(found.iter().zip(&exact).all(|(a, b)| a[..] == b[..]));
}

#[test]
fn blocks_are_the_same_on_every_machine_and_any_number_of_threads() {
    let hash = |compression, threads| {
        let cooker = Cooker::new().texture_compression(compression).threads(threads);
        let payloads = cook(cooker, &picture(64, 64));
        xxhash_rust::xxh3::xxh3_64(&payloads.each_ref().map(|it| &it[..]).concat())
    };
    for threads in [1, 3] {
        let found = [TextureCompression::Bc7, TextureCompression::Bc1].map(|it| hash(it, threads));
        assert_eq!(found, [1_432_849_663_884_034_222, 7_533_737_815_417_395_275]);
    }
}

#[test]
fn a_recook_follows_a_change_of_compression() {
    let mut project = Project::new();
    project.write("model/image", picture(64, 64));
    for (compression, format) in [(TextureCompression::None, Rgba8), (TextureCompression::Bc1, Bc1)]
    {
        project.cooker = Cooker::new().texture_compression(compression);
        let payload = project.cook(&in_every_use()).unwrap().texture("it", Slot::Occlusion);
        assert_eq!(Texture::parse(&payload).unwrap().format(), format);
    }
}

#[test]
fn ktx2_passes_through_with_what_a_transcoder_needs() {
    let files = [
        (ETC1S, false, Ktx2Channels::Rgb),
        (ETC1S_ALPHA, false, Ktx2Channels::Rgba),
        (UASTC, true, Ktx2Channels::Rgba),
    ];
    for (file, is_uastc, channels) in files {
        let found = compress(TextureCompression::Bc7, file);
        assert_eq!(formats(&found), [Ktx2Srgb, Ktx2Srgb, Ktx2, Ktx2]);
        let texture = Texture::parse(&found[0]).unwrap();
        assert!(texture.data() == file);
        let sizes = Vec::from_iter(texture.mips().map(|mip| (mip.width(), mip.height())));
        assert_eq!(sizes, [(16, 8), (8, 4), (4, 2), (2, 1), (1, 1)]);
        let ktx2 = texture.ktx2().unwrap();
        assert_eq!(
            (ktx2.is_uastc(), ktx2.is_zstd(), ktx2.channels()),
            (is_uastc, is_uastc, channels)
        );
    }
}

#[test]
fn ktx2_is_preferred_to_a_fallback_which_need_not_be_there() {
    let mut gltf = Gltf::textured(&["gone.png"]);
    let image = json!({"name": "wall", "bufferView": gltf.view(ETC1S), "mimeType": "image/ktx2"});
    let source = gltf.add("images", image);
    gltf.json["textures"][0]["extensions"] = json!({"KHR_texture_basisu": {"source": source}});
    gltf.json["extensionsRequired"] = json!(["KHR_texture_basisu"]);
    assert_eq!(gltf.cook().packages(TEXTURE_KIND), ["textures/scene/wall"]);
}

#[test]
fn a_ktx2_file_that_an_engine_could_not_use_is_refused() {
    let project = Project::with(Cooker::new().limits(CookLimits::default().max_image_side(100)));
    let cook = |file: &[u8], at: usize, value: u8| {
        let mut file = file.to_vec();
        file[at] = value;
        project.write("model/a.ktx2", file);
        project.cook(&Gltf::textured(&["a.ktx2"]))
    };
    refused(cook(UASTC, 12, 43), &["a.ktx2", "neither ETC1S nor UASTC"]);
    refused(cook(UASTC, 36, 6), &["a.ktx2", "two-dimensional"]);
    refused(cook(UASTC, 40, 9), &["a.ktx2", "9 mips of 16 by 8"]);
    refused(cook(UASTC, 20, 20), &["a.ktx2", "wrong size for mip 0"]);
    refused(cook(ETC1S, 72, 30), &["a.ktx2", "codebooks"]);
    assert_eq!(refused(cook(ETC1S, 21, 1), &["max_image_side"]).kind(), CookErrorKind::Limit);
    for file in [ETC1S, UASTC] {
        assert!(
            (0..file.len()).all(|length| Texture::from_ktx2(
                TextureFormat::Ktx2Srgb,
                &file[..length]
            )
            .is_err())
        );
        for (at, value) in (0..file.len()).flat_map(|at| [(at, 0), (at, 7), (at, 255)]) {
            let mut changed = file.to_vec();
            changed[at] = value;
            let texture = Texture::from_ktx2(TextureFormat::Ktx2Srgb, &changed);
            assert!(texture.iter().flat_map(Texture::mips).all(|mip| !mip.bytes().is_empty()));
        }
    }
}

#[test]
fn a_ktx2_file_that_would_be_drawn_turned_or_in_wrong_colours_is_refused() {
    let project = Project::new();
    let cook = |file: Vec<u8>| {
        project.write("model/a.ktx2", file);
        project.cook(&Gltf::textured(&["a.ktx2"]))
    };
    let stating = |pair: &str| {
        let mut pairs = Vec::new();
        for pair in ["KTXanimData\0x", pair] {
            pairs.extend((pair.len() as u32).to_le_bytes().into_iter().chain(pair.bytes()));
            pairs.resize(pairs.len().next_multiple_of(4), 0);
        }
        let place = [ETC1S.len(), pairs.len()].map(|it| (it as u32).to_le_bytes());
        cook([&ETC1S[..56], place.as_flattened(), &ETC1S[64..], &pairs].concat())
    };
    assert!(stating("KTXorientation\0rd\0").is_ok() && stating("KTXswizzle\0rgba\0").is_ok());
    refused(stating("KTXorientation\0ru\0"), &["a.ktx2", "KTXorientation `ru`"]);
    refused(stating("KTXswizzle\0bgra\0"), &["a.ktx2", "KTXswizzle `bgra`"]);

    let mut file = ETC1S_ALPHA.to_vec();
    let descriptor = u32::from_le_bytes(file[48..52].try_into().unwrap()) as usize;
    file[descriptor + 15] = 1;
    refused(cook(file), &["a.ktx2", "premultiplied"]);
}
