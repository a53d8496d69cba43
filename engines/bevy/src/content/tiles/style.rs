//! How a layer draws its texture.

use bevy_color::{ColorToComponents, LinearRgba, Srgba};
use bevy_material::AlphaMode;
use farfield::Actor;
use farfield::content::{self, Filter, Material, Sampler, Slot, TextureUse};

use crate::content::dress::list;

/// An image that repeats is drawn this many times along an axis, around the viewer.
const REPEATS: f32 = 257.0;

/// Layers that are alike in this share their materials.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::content) struct Style {
    /// The bits of its sRGB colour and its alpha.
    tint: [u32; 4],
    blend: Blend,
    repeats: [bool; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Blend {
    Over,
    Add,
    Multiply,
}

impl Style {
    pub(super) fn of(actor: &Actor) -> Self {
        let tint = list(actor, "tiled.color", |it| it.as_f64()).unwrap_or([1.0; 4]);
        let blend = match actor.property("tiled.blend").and_then(|it| it.as_str()) {
            Some("add") => Blend::Add,
            Some("multiply") => Blend::Multiply,
            _ => Blend::Over,
        };
        let repeats = list(actor, "tiled.repeat", |it| it.as_bool()).unwrap_or_default();
        Self { tint: tint.map(|part| (part as f32).to_bits()), blend, repeats }
    }

    /// It repeats for all, so that a texture needs one image. Quads keep clear of their edges.
    pub(super) fn sampler() -> Sampler {
        let mut sampler = Sampler::default();
        (sampler.magnify, sampler.minify, sampler.mip) = (Filter::Nearest, Filter::Nearest, None);
        sampler
    }

    /// How many times the image is drawn, along X and Z.
    pub(super) fn copies(self) -> [f32; 2] {
        self.repeats.map(|repeats| if repeats { REPEATS } else { 1.0 })
    }

    pub(in crate::content) fn alpha_mode(self) -> AlphaMode {
        match self.blend {
            Blend::Over => AlphaMode::Blend,
            Blend::Add => AlphaMode::Add,
            Blend::Multiply => AlphaMode::Multiply,
        }
    }

    pub(in crate::content) fn material(self, name: &str) -> Material<'_> {
        let tint = Srgba::from_f32_array(self.tint.map(f32::from_bits));
        let mut material = Material::default();
        material.base_color = LinearRgba::from(tint).to_f32_array();
        material.alpha_mode = content::AlphaMode::Blend;
        (material.unlit, material.double_sided, material.metallic) = (true, true, 0.0);
        let mut texture = TextureUse::new(name);
        (texture.sampler, texture.scale) = (Self::sampler(), self.copies());
        material.set_texture(Slot::BaseColor, Some(texture));
        material
    }
}
