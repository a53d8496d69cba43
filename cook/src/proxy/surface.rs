//! The colour of a material over one face, as it looks from afar.

use farfield_content::{
    AlphaMode, Attribute, Material, Mesh, Semantic, Slot, Texture, TextureUse, Wrap,
};
use glam::{Affine2, Vec2, Vec3, Vec4};

use super::rays::spread;
use super::shape::Color;
use crate::texture::to_linear;

/// A face that is more transparent than this is left out.
const LEAST_OPACITY: f32 = 0.2;
/// Stands for a texture whose texels cannot be decoded.
const UNKNOWN: Vec4 = Vec4::new(0.25, 0.25, 0.25, 1.0);
const SAMPLES: u32 = 4;

/// A material on one mesh.
pub(super) struct Surface<'a> {
    material: Material<'a>,
    colors: Option<Attribute<'a>>,
    base: Option<Image<'a>>,
    glow: Option<Image<'a>>,
}

/// A face, or a part of one.
#[derive(Clone, Copy)]
pub(super) struct Patch {
    pub vertices: [u32; 3],
    /// For each of its corners, the share that each vertex has in it.
    pub weights: [Vec3; 3],
}

impl Patch {
    pub fn whole(vertices: [u32; 3]) -> Self {
        Self { vertices, weights: Vec3::AXES }
    }

    fn values(&self, attribute: Option<Attribute<'_>>, absent: Vec4) -> [Vec4; 3] {
        let value = |vertex| attribute.and_then(|it| it.get(vertex)).map_or(absent, Vec4::from);
        let [a, b, c] = self.vertices.map(value);
        self.weights.map(|share| a * share.x + b * share.y + c * share.z)
    }
}

impl<'a> Surface<'a> {
    /// `texture` finds the 8-bit copy of a texture by its name.
    pub fn new(
        mesh: &Mesh<'a>,
        material: Material<'a>,
        texture: impl Fn(&str) -> Option<Texture<'a>>,
    ) -> Self {
        let image = |slot| {
            material.texture(slot).map(|usage| Image {
                uvs: mesh.attribute(Semantic::Uv(usage.uv_set)),
                matrix: Affine2::from_cols_array_2d(&usage.uv_matrix()),
                texture: texture(usage.texture),
                usage,
            })
        };
        let (base, glow) = (image(Slot::BaseColor), image(Slot::Emissive));
        Self { material, colors: mesh.attribute(Semantic::Color(0)), base, glow }
    }

    pub fn is_plain(&self) -> bool {
        self.base.is_none() && self.glow.is_none() && self.colors.is_none()
    }

    pub fn is_two_sided(&self) -> bool {
        self.material.double_sided
    }

    /// The most texels of any of its textures that a patch covers.
    pub fn texels(&self, patch: &Patch) -> f32 {
        self.base.iter().chain(&self.glow).map(|image| image.locate(patch).1).fold(0.0, f32::max)
    }

    /// `None` if it can hardly be seen.
    pub fn color(&self, patch: &Patch) -> Option<Color> {
        let material = &self.material;
        let texel = |image: &Option<Image>| image.as_ref().map_or(Vec4::ONE, |it| it.mean(patch));
        let tint = patch.values(self.colors, Vec4::ONE).into_iter().sum::<Vec4>() / 3.0;
        let base = Vec4::from(material.base_color) * tint * texel(&self.base);
        // An unlit material's emission is only for engines that cannot draw it unlit.
        let strength = if material.unlit { 0.0 } else { material.emissive_strength };
        let glow = Vec3::from(material.emissive) * strength;
        let color = base.truncate() + glow * texel(&self.glow).truncate();
        let is_seen = material.alpha_mode == AlphaMode::Opaque || base.w >= LEAST_OPACITY;
        // A vertex colour may be anything, NaN included.
        is_seen
            .then(|| color.to_array().map(|value| if value > 0.0 { value.min(1.0) } else { 0.0 }))
    }
}

struct Image<'a> {
    usage: TextureUse<'a>,
    uvs: Option<Attribute<'a>>,
    matrix: Affine2,
    texture: Option<Texture<'a>>,
}

impl Image<'_> {
    /// A patch's corners on the texture, and the texels between them.
    fn locate(&self, patch: &Patch) -> ([Vec2; 3], f32) {
        let uvs = patch.values(self.uvs, Vec4::ZERO);
        let [a, b, c] = uvs.map(|uv| self.matrix.transform_point2(Vec2::new(uv.x, uv.y)));
        let all = self.texture.map_or(0.0, |it| it.width() as f32 * it.height() as f32);
        ([a, b, c], all * (b - a).perp_dot(c - a).abs() / 2.0)
    }

    /// Linear RGBA, from the mip in which the patch covers about as many texels as are read.
    fn mean(&self, patch: &Patch) -> Vec4 {
        let Some(texture) = &self.texture else { return UNKNOWN };
        let (corners, texels) = self.locate(patch);
        let level = ((texels / SAMPLES as f32) as u32).max(1).ilog2() as usize / 2;
        let Some(mip) = texture.mips().nth(level.min(texture.mips().len() - 1)) else {
            return UNKNOWN;
        };
        let [across, down] = self.usage.sampler.wrap;
        let sum: Vec4 = spread(corners.map(|uv| uv.extend(0.0)), SAMPLES)
            .map(|uv| {
                let (x, y) =
                    (wrapped(uv.x, mip.width(), across), wrapped(uv.y, mip.height(), down));
                let [r, g, b, a] = mip.bytes().as_chunks().0[y * mip.width() as usize + x];
                let [r, g, b] = [r, g, b].map(to_linear);
                (Vec4::new(r, g, b, 1.0), f32::from(a) / 255.0)
            })
            // What is cut out has a colour too, but hardly counts.
            .map(|(color, alpha)| color * alpha.max(1e-3))
            .sum();
        (sum.truncate() / sum.w).extend(sum.w / SAMPLES as f32)
    }
}

fn wrapped(coordinate: f32, side: u32, wrap: Wrap) -> usize {
    let share = match wrap {
        Wrap::Mirror => 1.0 - (coordinate.rem_euclid(2.0) - 1.0).abs(),
        Wrap::Clamp => coordinate,
        _ => coordinate.rem_euclid(1.0),
    };
    ((share * side as f32) as u32).min(side - 1) as usize
}
