//! Materials, and the images that they use.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use farfield_content::{
    AlphaMode, Filter, MATERIAL_KIND, Material, Sampler, Slot, TEXTURE_KIND, TextureUse, Wrap,
};

use super::Import;
use super::accessor::Data;
use super::json::{self, Document, Int, Part};
use super::references::{References, decode_data};
use crate::error::{CookError, Result};
use crate::store::{Asset, Draft};
use crate::texture::{self, Usage};
use crate::{Stage, files};

/// An image, and how it is used.
type Source = (Int, Usage);

/// A material whose textures are not cooked yet.
pub struct Recipe {
    index: Int,
    material: Material<'static>,
    textures: Vec<(Slot, Source, TextureUse<'static>)>,
}

pub fn images_of(recipes: &[Recipe]) -> BTreeSet<Int> {
    recipes.iter().flat_map(|recipe| &recipe.textures).map(|(_, (image, _), _)| *image).collect()
}

impl Import<'_, '_> {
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

        let base =
            if material.alpha_mode == AlphaMode::Opaque { Usage::Color } else { Usage::CutOut };
        let slots = [
            (Slot::BaseColor, base, &pbr.base_color_texture),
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
            let Some(image) = texture.extensions.webp.source.or(texture.source) else {
                self.left_out("textures with no PNG, JPEG or WebP image", part);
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

    /// Cooks materials and their textures. The result is by material index.
    pub(super) fn materials(
        &mut self,
        data: Data,
        references: &References,
        recipes: &[Recipe],
    ) -> Result<BTreeMap<Int, Arc<Asset>>> {
        let sources = recipes
            .iter()
            .flat_map(|recipe| &recipe.textures)
            .map(|(_, source, _)| *source)
            .collect();
        let textures = self.textures(data, references, &sources)?;
        let mut drafts = Vec::new();
        for recipe in recipes {
            let (mut material, mut dependencies) = (recipe.material, Vec::new());
            for (slot, source, texture) in &recipe.textures {
                let mut texture: TextureUse = *texture;
                texture.texture = &textures[source].name;
                material.set_texture(*slot, Some(texture));
                dependencies.push(textures[source].clone());
            }
            let name = &data.document.materials[recipe.index.0].name;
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

    fn textures(
        &mut self,
        data: Data,
        references: &References,
        sources: &BTreeSet<Source>,
    ) -> Result<BTreeMap<Source, Arc<Asset>>> {
        let file_of = |(image, usage): &Source| {
            Some((references.images.get(&image.0)?.canonical.clone(), *usage))
        };
        let mut queued = BTreeSet::new();
        let is_new = |source: &Source| {
            file_of(source)
                .is_none_or(|file| !self.job.textures.contains_key(&file) && queued.insert(file))
        };
        let fresh: Vec<Source> = sources.iter().copied().filter(is_new).collect();
        let drafts =
            self.job.options.reporter.map(Stage::Textures, &fresh, |&(index, usage)| {
                let part = Part("image", index.0, &data.document.images[index.0].name);
                self.texture(data, references, index, usage).map_err(|error| error.in_part(part))
            })?;

        let mut textures: BTreeMap<_, _> =
            fresh.into_iter().zip(self.job.store.name(TEXTURE_KIND, &drafts)).collect();
        self.job.textures.extend(
            textures.iter().filter_map(|(source, asset)| Some((file_of(source)?, asset.clone()))),
        );
        textures.extend(
            sources
                .iter()
                .filter_map(|source| Some((*source, self.job.textures[&file_of(source)?].clone()))),
        );
        Ok(textures)
    }

    fn texture(
        &self,
        data: Data,
        references: &References,
        index: Int,
        usage: Usage,
    ) -> Result<Draft> {
        let (image, limits) = (&data.document.images[index.0], &self.job.options.limits);
        let (mut folder, mut name) = (self.folder("textures"), image.name.clone());
        let payload = match (references.images.get(&index.0), &image.uri, image.buffer_view) {
            (Some(found), ..) => {
                let label = files::label(&self.job.root, &found.path);
                let below = label.strip_prefix("textures/").unwrap_or(&label);
                (folder, name) = ("textures".to_owned(), Some(below.to_owned()));
                let bytes =
                    files::read(&found.path, u64::MAX, |head| texture::format_of(head).map(drop));
                let cooked = bytes.and_then(|bytes| texture::cook(&bytes, usage, limits));
                cooked.map_err(|error| error.in_file(&found.path).of_reference())?
            }
            (_, Some(uri), _) => texture::cook(&decode_data(uri)?, usage, limits)?,
            (_, _, Some(view)) => texture::cook(data.view(view)?, usage, limits)?,
            _ => return Err(CookError::invalid("it has no `uri` and no `bufferView`")),
        };
        let suffix = match usage {
            Usage::Color => "",
            Usage::CutOut => ".alpha",
            Usage::Normal => ".normal",
            Usage::Data => ".linear",
        };
        let name = name.filter(|name| !name.is_empty()).map(|name| name + suffix);
        Ok(Draft { folder, name, blob: self.job.store.put(&payload)?, dependencies: Vec::new() })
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
