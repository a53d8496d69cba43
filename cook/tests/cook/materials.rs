use farfield_content::{
    AlphaMode, Filter, Material, Slot, TEXTURE_KIND, Texture, TextureFormat, Wrap,
};
use image::ImageFormat;
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn factors_samplers_and_texture_transforms_are_kept() {
    let transform = json!({"KHR_texture_transform": {"offset": [0.5, 0.25], "rotation": 1.5, "scale": [2, 3], "texCoord": 2}});
    let mut gltf = Gltf::painted(json!({
        "pbrMetallicRoughness": {
            "baseColorFactor": [0.1, 0.2, 0.3, 0.4], "metallicFactor": 0.5, "roughnessFactor": 0.6,
            "baseColorTexture": {"index": 0, "texCoord": 1, "extensions": transform},
        },
        "normalTexture": {"index": 0, "scale": 2}, "occlusionTexture": {"index": 0, "strength": 0.7, "texCoord": 1},
        "emissiveFactor": [1, 0.5, 0], "alphaMode": "MASK", "alphaCutoff": 0.3, "doubleSided": true,
        "extensions": {"KHR_materials_unlit": {}, "KHR_materials_emissive_strength": {"emissiveStrength": 8}},
    }));
    gltf.texture("a.png");
    let sampler = json!({"magFilter": 9728, "minFilter": 9985, "wrapS": 33071, "wrapT": 33648});
    gltf.json["textures"][0]["sampler"] = gltf.add("samplers", sampler).into();
    let project = Project::new();
    project.write("model/a.png", png(1, &[[9; 4]]));
    let bytes = project.cook(&gltf).unwrap().material("it");

    let it = Material::parse(&bytes).unwrap();
    assert_eq!((it.base_color, it.metallic, it.roughness), ([0.1, 0.2, 0.3, 0.4], 0.5, 0.6));
    assert_eq!(
        (it.emissive, it.emissive_strength, it.normal_scale, it.occlusion_strength),
        ([1.0, 0.5, 0.0], 8.0, 2.0, 0.7)
    );
    assert_eq!(
        (it.alpha_mode, it.alpha_cutoff, it.double_sided, it.unlit),
        (AlphaMode::Mask, 0.3, true, true)
    );
    let base = it.texture(Slot::BaseColor).unwrap();
    assert_eq!(
        (base.uv_set, base.offset, base.rotation, base.scale),
        (2, [0.5, 0.25], 1.5, [2.0, 3.0])
    );
    let sampler = base.sampler;
    assert_eq!(
        (sampler.magnify, sampler.minify, sampler.mip),
        (Filter::Nearest, Filter::Linear, Some(Filter::Nearest))
    );
    assert_eq!(sampler.wrap, [Wrap::Clamp, Wrap::Mirror]);
    assert_eq!(it.texture(Slot::Occlusion).unwrap().uv_set, 1);
}

/// The format, and the last mip, of an image used by `material`.
fn smallest(material: Value, slot: Slot, image: &[u8]) -> (TextureFormat, Vec<u8>) {
    let (mut gltf, project) = (Gltf::painted(material), Project::new());
    gltf.texture("image");
    project.write("model/image", image);
    let bytes = project.cook(&gltf).unwrap().texture("it", slot);
    let texture = Texture::parse(&bytes).unwrap();
    (texture.format(), texture.mips().last().unwrap().bytes().to_vec())
}

fn base_color(alpha_mode: &str) -> Value {
    json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}, "alphaMode": alpha_mode})
}

#[test]
fn colours_are_averaged_in_linear_light_and_data_as_it_is() {
    let image = png(2, &[[0, 0, 0, 255], [255; 4]]);
    let color = smallest(base_color("OPAQUE"), Slot::BaseColor, &image);
    assert_eq!(color, (TextureFormat::Rgba8Srgb, vec![188, 188, 188, 255]));
    let data = smallest(json!({"occlusionTexture": {"index": 0}}), Slot::Occlusion, &image);
    assert_eq!(data, (TextureFormat::Rgba8, vec![128, 128, 128, 255]));
}

#[test]
fn clear_texels_do_not_bleed_into_a_cut_out() {
    let image = png(2, &[[255, 0, 0, 255], [0, 255, 0, 0]]);
    assert_eq!(smallest(base_color("BLEND"), Slot::BaseColor, &image).1, [255, 0, 0, 128]);
    assert_eq!(smallest(base_color("OPAQUE"), Slot::BaseColor, &image).1, [188, 188, 0, 128]);
}

#[test]
fn normals_stay_unit_length() {
    let image = png(2, &[[255, 128, 128, 255], [128, 128, 255, 255]]);
    assert_eq!(
        smallest(json!({"normalTexture": {"index": 0}}), Slot::Normal, &image).1,
        [218, 128, 218, 255]
    );
}

#[test]
fn an_odd_side_drops_no_texel() {
    let image = png(5, &[[0; 4], [0; 4], [0; 4], [0; 4], [250; 4]]);
    assert_eq!(
        smallest(json!({"occlusionTexture": {"index": 0}}), Slot::Occlusion, &image).1,
        [50; 4]
    );
}

#[test]
fn jpeg_and_webp_are_decoded() {
    for format in [ImageFormat::Jpeg, ImageFormat::WebP] {
        let texel = smallest(
            base_color("OPAQUE"),
            Slot::BaseColor,
            &encoded(format, 8, &[[200, 100, 50, 255]; 64]),
        )
        .1;
        assert!(
            texel.iter().zip([200, 100, 50, 255]).all(|(a, b)| a.abs_diff(b) <= 2),
            "{format:?}: {texel:?}"
        );
    }
}

#[test]
fn an_image_that_500_materials_share_is_one_package_wherever_its_copies_are() {
    let (mut gltf, project, image) =
        (Gltf::textured(&["a.png"; 500]), Project::new(), png(1, &[[7; 4]]));
    project.write("model/a.png", &image);
    project.write("model/copy.png", &image);
    gltf.json["images"][1] = json!({"uri": "copy.png"});
    gltf.json["images"][2] = json!({"bufferView": gltf.view(&image)});
    assert_eq!(project.cook(&gltf).unwrap().packages(TEXTURE_KIND), ["textures/a.png"]);
}

#[test]
fn an_image_of_any_size_keeps_its_mean_down_to_the_last_mip() {
    for (width, height) in [(1, 7), (3, 3), (6, 5), (7, 9), (15, 2)] {
        let mut texels = vec![[0; 4]; width * height];
        texels[width * height - 1] = [255; 4];
        let material = json!({"occlusionTexture": {"index": 0}});
        let mean = smallest(material, Slot::Occlusion, &png(width as u32, &texels)).1[0];
        assert!(usize::from(mean).abs_diff(255 / texels.len()) <= 1, "{width} by {height}: {mean}");
    }
}

#[test]
fn a_specular_glossiness_material_with_no_fallback_keeps_its_colour() {
    let cook = |glossy: Value, fallback: Value| {
        let extensions = json!({"KHR_materials_pbrSpecularGlossiness": glossy});
        let mut gltf =
            Gltf::painted(json!({"extensions": extensions, "pbrMetallicRoughness": fallback}));
        gltf.json["extensionsRequired"] = json!(["KHR_materials_pbrSpecularGlossiness"]);
        gltf.texture("a.png");
        let project = Project::new();
        project.write("model/a.png", png(1, &[[9; 4]]));
        let bytes = project.cook(&gltf).unwrap().material("it");
        let it = Material::parse(&bytes).unwrap();
        (it.base_color, it.metallic, it.roughness, it.texture(Slot::BaseColor).is_some())
    };
    let wood = json!({"diffuseFactor": [0.5, 0.25, 0, 1], "diffuseTexture": {"index": 0}, "glossinessFactor": 0.25});
    assert_eq!(cook(wood.clone(), json!({})), ([0.5, 0.25, 0.0, 1.0], 0.0, 0.75, true));
    let gold = json!({"diffuseFactor": [0, 0, 0, 1], "specularFactor": [1, 0.75, 0.25]});
    assert_eq!(cook(gold, json!({})), ([1.0, 0.75, 0.25, 1.0], 1.0, 0.0, false));
    let fallback = json!({"baseColorFactor": [0, 0, 1, 1]});
    assert_eq!(cook(wood, fallback), ([0.0, 0.0, 1.0, 1.0], 1.0, 1.0, false));
}
