//! Cooked materials, as hooks see them.

use std::sync::Arc;

use bevy_asset::Handle;
use bevy_ecs::prelude::*;
use bevy_image::Image;
use bevy_material::AlphaMode;
use farfield::content::{self, Slot};
use farfield::loader::{BoxError, Package};
use farfield::{Asset, AssetHandle};

use super::TEXTURE;
use super::looks::{self, LookKey, Paint};
use super::store::{self, content};

/// Beside a `Mesh3d`: the package name of its cooked material, or none for the default. For tiles
/// it is that of their texture.
#[derive(Component, Clone, Debug, PartialEq, Eq)]
pub struct MaterialName(pub(super) Option<Arc<str>>);

impl MaterialName {
    /// The name.
    pub fn get(&self) -> Option<&str> {
        self.0.as_deref()
    }
}

/// What a [hook](crate::ContentSettings::materials) makes a material from.
#[derive(Debug)]
pub struct CookedMaterial<'a> {
    pub(super) key: LookKey,
    pub(super) name: Option<&'a str>,
    pub(super) values: content::Material<'a>,
    pub(super) images: Vec<(Slot, Handle<Image>)>,
}

impl<'a> CookedMaterial<'a> {
    /// Its package name, such as `materials/town/brick`; none for the default material. For tiles
    /// it is that of their texture.
    pub fn name(&self) -> Option<&'a str> {
        self.name
    }

    /// Its colours and factors, and how it reads each texture.
    pub fn values(&self) -> &content::Material<'a> {
        &self.values
    }

    /// The image in a slot, with that slot's sampler.
    pub fn texture(&self, slot: Slot) -> Option<Handle<Image>> {
        self.images.iter().find(|(other, _)| *other == slot).map(|(_, image)| image.clone())
    }

    /// Whether this is for actors whose transform mirrors them. Their front faces are clockwise,
    /// so cull the others.
    pub fn is_mirrored(&self) -> bool {
        self.key.mirrored
    }

    /// Whether this is for a tile map. Its base colour is then the tint of a layer.
    pub fn is_tiles(&self) -> bool {
        self.key.paint.is_tiles()
    }

    /// How it is blended.
    pub fn alpha_mode(&self) -> AlphaMode {
        match (self.key.paint, self.values.alpha_mode) {
            (Paint::Tiles(_, style), _) => style.alpha_mode(),
            (_, content::AlphaMode::Mask) => AlphaMode::Mask(self.values.alpha_cutoff),
            (_, content::AlphaMode::Blend) => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        }
    }

    /// What it becomes with no hook, for a hook to change or extend.
    #[cfg(feature = "render")]
    pub fn standard(&self) -> bevy_pbr::StandardMaterial {
        use bevy_color::{ColorToComponents, LinearRgba};
        use bevy_math::Affine2;
        use bevy_mesh::UvChannel;
        use wgpu_types::Face;

        let values = &self.values;
        let channel = |slot| match values.texture(slot) {
            Some(texture) if texture.uv_set == 1 => UvChannel::Uv1,
            _ => UvChannel::Uv0,
        };
        let [red, green, blue] = values.emissive.map(|part| part * values.emissive_strength);
        // Bevy has one for all slots.
        let uv_transform = values.textures().next().map(|(_, first)| first.uv_matrix());
        bevy_pbr::StandardMaterial {
            base_color: LinearRgba::from_f32_array(values.base_color).into(),
            base_color_channel: channel(Slot::BaseColor),
            base_color_texture: self.texture(Slot::BaseColor),
            emissive: LinearRgba::rgb(red, green, blue),
            emissive_channel: channel(Slot::Emissive),
            emissive_texture: self.texture(Slot::Emissive),
            perceptual_roughness: values.roughness,
            metallic: values.metallic,
            metallic_roughness_channel: channel(Slot::MetallicRoughness),
            metallic_roughness_texture: self.texture(Slot::MetallicRoughness),
            // Bevy has no factor for these two maps: each is on or off.
            normal_map_channel: channel(Slot::Normal),
            normal_map_texture: self.texture(Slot::Normal).filter(|_| values.normal_scale != 0.0),
            occlusion_channel: channel(Slot::Occlusion),
            occlusion_texture: self
                .texture(Slot::Occlusion)
                .filter(|_| values.occlusion_strength != 0.0),
            // Bevy turns the normals of what the GPU calls back faces, which here are the fronts.
            double_sided: values.double_sided && !self.is_mirrored(),
            cull_mode: match (values.double_sided, self.is_mirrored()) {
                (true, _) => None,
                (false, true) => Some(Face::Front),
                (false, false) => Some(Face::Back),
            },
            unlit: values.unlit,
            alpha_mode: self.alpha_mode(),
            uv_transform: uv_transform
                .as_ref()
                .map_or(Affine2::IDENTITY, Affine2::from_cols_array_2d),
            ..Default::default()
        }
    }
}

pub(super) struct Prepared(Arc<[u8]>);

#[derive(Clone)]
pub(super) struct Filed {
    pub(super) asset: Asset,
    payload: Arc<[u8]>,
    /// Those that are loaded.
    pub(super) textures: Vec<(Slot, AssetHandle)>,
}

impl Filed {
    pub(super) fn values(&self) -> content::Material<'_> {
        content::Material::parse(&self.payload).expect("a worker has checked it")
    }

    pub(super) fn has_normal_map(&self) -> bool {
        self.textures.iter().any(|(slot, _)| *slot == Slot::Normal)
    }
}

pub(super) fn prepare(package: &Package) -> Result<Prepared, BoxError> {
    content::Material::parse(package.bytes())?;
    Ok(Prepared(package.bytes()[..].into()))
}

pub(super) fn upload(world: &mut World, asset: &Asset, Prepared(payload): Prepared) {
    let mut filed = Filed { asset: asset.clone(), payload, textures: Vec::new() };
    let textures = filed.values().textures();
    filed.textures = textures
        .filter_map(|(slot, it)| Some((slot, store::find(world, it.texture, TEXTURE)?)))
        .collect();
    content(world).materials.insert(asset.handle(), filed);
    // Its images reach the GPU at the pace of uploads, not all with the first actor.
    looks::wear(world, LookKey { paint: Paint::Material(asset.handle()), mirrored: false });
}

pub(super) fn release(world: &mut World, material: AssetHandle) -> Option<()> {
    content(world).materials.remove(&material)?;
    looks::forget(world, Paint::Material(material));
    Some(())
}
