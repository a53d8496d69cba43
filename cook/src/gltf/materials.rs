//! glTF materials to material packages.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use farfield_content::{
    AlphaMode, Filter, MATERIAL_KIND, Material, Sampler, Slot, TextureUse, Wrap,
};

use super::images::Source;
use super::json::{self, Document, Int, Part};
use super::{Import, Preparing};
use crate::error::{CookError, Result};
use crate::store::{Asset, Draft};
use crate::texture::Usage;

/// A material whose textures are not cooked yet.
pub struct Recipe {
    index: Int,
    material: Material<'static>,
    textures: Vec<(Slot, Source, TextureUse<'static>)>,
}

pub fn sources_of(recipes: &[Recipe]) -> BTreeSet<Source> {
    recipes.iter().flat_map(|recipe| &recipe.textures).map(|(_, source, _)| *source).collect()
}

impl Preparing<'_, '_> {
    /// Reads the materials that the given meshes use.
    pub(super) fn recipes(
        &mut self,
        document: &Document,
        meshes: &BTreeSet<Int>,
    ) -> Result<Vec<Recipe>> {
        let mut used = BTreeSet::new();
        for &Int(index) in meshes {
            let mesh = &document.meshes[index];
            for material in mesh.primitives.iter().filter_map(|primitive| primitive.material) {
                let found = material.of(&document.materials, "material");
                found.map_err(|error| error.in_part(Part("mesh", index, &mesh.name)))?;
                used.insert(material);
            }
        }
        let read = |index: Int| {
            let part = Part("material", index.0, &document.materials[index.0].name);
            self.recipe(document, index, &part).map_err(|error| error.in_part(&part))
        };
        used.into_iter().map(read).collect()
    }

    fn recipe(&mut self, document: &Document, index: Int, part: &Part) -> Result<Recipe> {
        let source = &document.materials[index.0];
        let pbr = &source.pbr_metallic_roughness;
        let mut material = Material::default();
        material.base_color = pbr.base_color_factor.unwrap_or([1.0; 4]);
        material.metallic = pbr.metallic_factor.unwrap_or(1.0);
        material.roughness = pbr.roughness_factor.unwrap_or(1.0);
        material.emissive = source.emissive_factor;
        material.emissive_strength = source.extensions.emission.emissive_strength.unwrap_or(1.0);
        material.normal_scale =
            source.normal_texture.as_ref().and_then(|info| info.scale).unwrap_or(1.0);
        material.occlusion_strength =
            source.occlusion_texture.as_ref().and_then(|info| info.strength).unwrap_or(1.0);
        material.alpha_cutoff = source.alpha_cutoff.unwrap_or(0.5);
        material.double_sided = source.double_sided;
        material.unlit = source.extensions.unlit.is_some();
        material.alpha_mode = match source.alpha_mode.as_deref() {
            None | Some("OPAQUE") => AlphaMode::Opaque,
            Some("MASK") => AlphaMode::Mask,
            Some("BLEND") => AlphaMode::Blend,
            Some(other) => {
                return Err(CookError::invalid(format_args!(
                    "`{other}` is not OPAQUE, MASK or BLEND"
                )));
            }
        };
        if source
            .extras
            .as_deref()
            .is_some_and(|extras| extras.as_object().is_none_or(|map| !map.is_empty()))
        {
            self.left_out("extras of materials", part);
        }

        let mut base_texture = &pbr.base_color_texture;
        if let Some(glossy) = &source.extensions.glossy {
            if base_texture.is_none() && pbr.base_color_factor.is_none() {
                approximate(glossy, &mut material);
                base_texture = &glossy.diffuse_texture;
            }
            if glossy.specular_glossiness_texture.is_some() {
                self.left_out("maps of specular colour and glossiness", part);
            }
        }

        let base =
            if material.alpha_mode == AlphaMode::Opaque { Usage::Color } else { Usage::CutOut };
        let slots = [
            (Slot::BaseColor, base, base_texture),
            (Slot::MetallicRoughness, Usage::Data, &pbr.metallic_roughness_texture),
            (Slot::Normal, Usage::Normal, &source.normal_texture),
            (Slot::Occlusion, Usage::Data, &source.occlusion_texture),
            (Slot::Emissive, Usage::Color, &source.emissive_texture),
        ];
        let mut textures = Vec::new();
        for (slot, usage, info) in slots {
            let Some(info) = info else { continue };
            let texture = info.index.of(&document.textures, "texture")?;
            let in_texture = |error: CookError| error.in_part(Part("texture", info.index.0, &None));
            let json::TextureExtensions { basis, webp } = &texture.extensions;
            let Some(image) = basis.source.or(webp.source).or(texture.source) else {
                self.left_out("textures with no PNG, JPEG, WebP or KTX2 image", part);
                continue;
            };
            image.of(&document.images, "image").map_err(in_texture)?;
            textures.push((
                slot,
                (image, usage),
                texture_use(document, texture, info).map_err(in_texture)?,
            ));
        }
        Ok(Recipe { index, material, textures })
    }
}

impl Import<'_, '_> {
    /// The result is by material index.
    pub(super) fn materials(
        &mut self,
        document: &Document,
        recipes: &[Recipe],
        textures: &BTreeMap<Source, Arc<Asset>>,
    ) -> Result<BTreeMap<Int, Arc<Asset>>> {
        let mut drafts = Vec::new();
        for recipe in recipes {
            let (mut material, mut dependencies) = (recipe.material, Vec::new());
            for (slot, source, texture) in &recipe.textures {
                let mut texture: TextureUse = *texture;
                texture.texture = &textures[source].name;
                material.set_texture(*slot, Some(texture));
                dependencies.push(textures[source].clone());
            }
            let name = &document.materials[recipe.index.0].name;
            let part = Part("material", recipe.index.0, name);
            let blob = self
                .job
                .store
                .put(&material.write().map_err(|error| CookError::invalid(error).in_part(part))?)?;
            drafts.push(Draft {
                folder: self.folder("materials"),
                name: name.clone(),
                blob,
                dependencies,
            });
        }
        Ok(recipes
            .iter()
            .map(|recipe| recipe.index)
            .zip(self.job.store.name(MATERIAL_KIND, &drafts))
            .collect())
    }
}

/// The nearest metallic-roughness material, for an old file that gives no fallback.
fn approximate(glossy: &json::Glossy, material: &mut Material) {
    let brightest = |color: &[f32]| color.iter().copied().fold(0.0, f32::max);
    let (specular, glossiness) =
        (glossy.specular_factor.unwrap_or([1.0; 3]), glossy.glossiness_factor.unwrap_or(1.0));
    material.base_color = glossy.diffuse_factor.unwrap_or([1.0; 4]);
    (material.metallic, material.roughness) = (0.0, 1.0 - glossiness);
    if glossy.specular_glossiness_texture.is_some() {
        // The factor only scales a map that is left out, and alone would make a mirror.
        material.roughness = 1.0 - glossiness / 2.0;
    } else if brightest(&material.base_color[..3]) < 0.1 && brightest(&specular) > 0.5 {
        material.base_color[..3].copy_from_slice(&specular);
        material.metallic = 1.0;
    }
}

fn texture_use(
    document: &Document,
    texture: &json::Texture,
    info: &json::TextureInfo,
) -> Result<TextureUse<'static>> {
    let transform = &info.extensions.transform;
    let set = transform.tex_coord.unwrap_or(info.tex_coord);
    let mut result = TextureUse::new("");
    result.uv_set = u8::try_from(set.0)
        .map_err(|_| CookError::invalid(format_args!("`texCoord` {set} is over 255")))?;
    (result.offset, result.rotation) = (transform.offset, transform.rotation);
    result.scale = transform.scale.unwrap_or([1.0; 2]);
    if let Some(index) = texture.sampler {
        let source = index.of(&document.samplers, "sampler")?;
        result.sampler =
            sampler(source).map_err(|error| error.in_part(Part("sampler", index.0, &None)))?;
    }
    Ok(result)
}

fn sampler(source: &json::Sampler) -> Result<Sampler> {
    use Filter::{Linear, Nearest};
    let filter = |code: Option<Int>| match code.map(|code| code.0) {
        Some(9728) => Ok((Nearest, None)),
        Some(9729) => Ok((Linear, None)),
        Some(9984) => Ok((Nearest, Some(Nearest))),
        Some(9985) => Ok((Linear, Some(Nearest))),
        Some(9986) => Ok((Nearest, Some(Linear))),
        Some(9987) | None => Ok((Linear, Some(Linear))),
        Some(code) => Err(CookError::invalid(format_args!("{code} is no filter"))),
    };
    let wrap = |code: Option<Int>| match code.map(|code| code.0) {
        Some(10497) | None => Ok(Wrap::Repeat),
        Some(33648) => Ok(Wrap::Mirror),
        Some(33071) => Ok(Wrap::Clamp),
        Some(code) => Err(CookError::invalid(format_args!("{code} is no wrapping mode"))),
    };
    let mut sampler = Sampler::default();
    sampler.magnify = filter(source.mag_filter)?.0;
    (sampler.minify, sampler.mip) = filter(source.min_filter)?;
    sampler.wrap = [wrap(source.wrap_s)?, wrap(source.wrap_t)?];
    Ok(sampler)
}
