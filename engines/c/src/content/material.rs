//! Materials.

use farfield::content::{AlphaMode, Filter, Material, Slot, TextureUse, Wrap};

use self::farfield_alpha_mode::*;
use self::farfield_filter::*;
use self::farfield_wrap::*;
use super::*;

/// What the alpha of the base colour does.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum farfield_alpha_mode {
    /// Nothing.
    FARFIELD_ALPHA_OPAQUE = 1,
    /// Fragments below the material's cutoff are dropped.
    FARFIELD_ALPHA_MASK = 2,
    /// The surface is blended over what is behind it. Colours are not premultiplied.
    FARFIELD_ALPHA_BLEND = 3,
}

/// How neighbouring texels, or mips, are combined.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum farfield_filter {
    /// Only between mips: the largest alone is read.
    FARFIELD_FILTER_NONE = 0,
    /// Take the nearest.
    FARFIELD_FILTER_NEAREST = 1,
    /// Blend.
    FARFIELD_FILTER_LINEAR = 2,
}

/// What coordinates outside 0 to 1 give.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum farfield_wrap {
    /// The image tiles.
    FARFIELD_WRAP_REPEAT = 1,
    /// The image tiles, and every other copy is flipped.
    FARFIELD_WRAP_MIRROR = 2,
    /// The edge is stretched.
    FARFIELD_WRAP_CLAMP = 3,
}

/// A texture, and how a material reads it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_texture_use {
    /// The name of the texture.
    pub texture: *const c_char,
    /// Which set of the mesh's coordinates to use.
    pub uv_set: u32,
    /// Where a texel covers many pixels.
    pub magnify: farfield_filter,
    /// Where a pixel covers many texels.
    pub minify: farfield_filter,
    /// Between mips.
    pub mip: farfield_filter,
    /// Along U.
    pub wrap_u: farfield_wrap,
    /// Along V.
    pub wrap_v: farfield_wrap,
    /// Multiplies the coordinates, first.
    pub scale: [f32; 2],
    /// Then turns them, in radians.
    pub rotation: f32,
    /// Is added to them, last.
    pub offset: [f32; 2],
    /// All three in one: sample at `uv_matrix[0] * u + uv_matrix[1] * v + uv_matrix[2]`.
    pub uv_matrix: [[f32; 2]; 3],
}

/// A surface in glTF's metallic-roughness model. Colours are linear. Each texture may be null, and
/// is multiplied by its factor.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_material {
    /// RGBA; multiplied by the mesh's first set of colours, if it has any.
    pub base_color: [f32; 4],
    /// From 0 to 1.
    pub metallic: f32,
    /// From 0 to 1.
    pub roughness: f32,
    /// Emitted RGB, from 0 to 1.
    pub emissive: [f32; 3],
    /// Multiplies `emissive`; it may pass 1.
    pub emissive_strength: f32,
    /// Multiplies X and Y of the normal texture.
    pub normal_scale: f32,
    /// How much of the occlusion texture applies, from 0 to 1.
    pub occlusion_strength: f32,
    /// What alpha does.
    pub alpha_mode: farfield_alpha_mode,
    /// The threshold of `FARFIELD_ALPHA_MASK`.
    pub alpha_cutoff: f32,
    /// Back faces are drawn too.
    pub double_sided: bool,
    /// The base colour is shown with no lighting.
    pub unlit: bool,
    /// Colour and alpha.
    pub base_color_texture: *const farfield_texture_use,
    /// Roughness in green, metalness in blue.
    pub metallic_roughness_texture: *const farfield_texture_use,
    /// A normal in tangent space, with +Y up.
    pub normal_texture: *const farfield_texture_use,
    /// Ambient occlusion in red.
    pub occlusion_texture: *const farfield_texture_use,
    /// Emitted colour.
    pub emissive_texture: *const farfield_texture_use,
}

/// Checks and reads a material.
///
/// The result is lent until this function next succeeds on this thread.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_material_read(
    bytes: *const c_void,
    byte_count: usize,
    out_material: *mut *const farfield_material,
) -> farfield_status {
    let names = ["farfield_material_read", "out_material"];
    read(names, (bytes, byte_count), out_material, |bytes, tables| {
        material(&Material::parse(bytes)?, tables)
    })
}

/// The material of a part that names none: white, metallic, rough and opaque.
///
/// The result is lent until this function next succeeds on this thread.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_material_default(
    out_material: *mut *const farfield_material,
) -> farfield_status {
    read(["farfield_material_default", "out_material"], (null(), 0), out_material, |_, tables| {
        material(&Material::default(), tables)
    })
}

fn material(material: &Material<'_>, tables: &Tables<'_>) -> Result<farfield_material, Failure> {
    let texture = |slot| match material.texture(slot) {
        Some(used) => texture_use(&used, tables).map(|used| tables.arena.one(used)),
        None => Ok(null()),
    };
    Ok(farfield_material {
        base_color: material.base_color,
        metallic: material.metallic,
        roughness: material.roughness,
        emissive: material.emissive,
        emissive_strength: material.emissive_strength,
        normal_scale: material.normal_scale,
        occlusion_strength: material.occlusion_strength,
        alpha_mode: match material.alpha_mode {
            AlphaMode::Opaque => FARFIELD_ALPHA_OPAQUE,
            AlphaMode::Mask => FARFIELD_ALPHA_MASK,
            AlphaMode::Blend => FARFIELD_ALPHA_BLEND,
            other => return Err(unsupported(other)),
        },
        alpha_cutoff: material.alpha_cutoff,
        double_sided: material.double_sided,
        unlit: material.unlit,
        base_color_texture: texture(Slot::BaseColor)?,
        metallic_roughness_texture: texture(Slot::MetallicRoughness)?,
        normal_texture: texture(Slot::Normal)?,
        occlusion_texture: texture(Slot::Occlusion)?,
        emissive_texture: texture(Slot::Emissive)?,
    })
}

fn texture_use(
    used: &TextureUse<'_>,
    tables: &Tables<'_>,
) -> Result<farfield_texture_use, Failure> {
    let filter = |filter| match filter {
        Filter::Nearest => FARFIELD_FILTER_NEAREST,
        _ => FARFIELD_FILTER_LINEAR,
    };
    let [wrap_u, wrap_v] = used.sampler.wrap.map(|wrap| match wrap {
        Wrap::Mirror => FARFIELD_WRAP_MIRROR,
        Wrap::Clamp => FARFIELD_WRAP_CLAMP,
        _ => FARFIELD_WRAP_REPEAT,
    });
    Ok(farfield_texture_use {
        texture: tables.text(used.texture)?,
        uv_set: used.uv_set.into(),
        magnify: filter(used.sampler.magnify),
        minify: filter(used.sampler.minify),
        mip: used.sampler.mip.map_or(FARFIELD_FILTER_NONE, filter),
        wrap_u,
        wrap_v,
        scale: used.scale,
        rotation: used.rotation,
        offset: used.offset,
        uv_matrix: used.uv_matrix(),
    })
}
