use zerocopy::little_endian::F32;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::container::{Layout, Name, coded};
use crate::{Error, Sampler};

const LAYOUT: Layout<3> =
    Layout { name: "material", magic: *b"FFMT", tags: [*b"HEAD", *b"SLOT", *b"NAME"] };
const DOUBLE_SIDED: u8 = 1;
const UNLIT: u8 = 2;
const SLOTS: usize = 5;

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Head {
    alpha_mode: u8,
    flags: u8,
    reserved: [u8; 2],
    base_color: [F32; 4],
    emissive: [F32; 3],
    /// In the order of [`Material::scalars`].
    scalars: [F32; 6],
}

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Row {
    slot: u8,
    uv_set: u8,
    sampler: [u8; 5],
    reserved: u8,
    texture: Name,
    offset: [F32; 2],
    rotation: F32,
    scale: [F32; 2],
}

coded! {
    /// What the alpha of the base colour does.
    #[non_exhaustive]
    AlphaMode {
        /// Nothing.
        Opaque = 1,
        /// Fragments below the material's cutoff are dropped.
        Mask = 2,
        /// The surface is blended over what is behind it. Colours are not premultiplied.
        Blend = 3,
    }
}

coded! {
    /// What a material reads from a texture. Each value is multiplied by the material's factor of
    /// the same name.
    #[non_exhaustive]
    Slot {
        /// Colour and alpha.
        BaseColor = 1,
        /// Roughness in green, metalness in blue.
        MetallicRoughness = 2,
        /// A normal in tangent space, with +Y up.
        Normal = 3,
        /// Ambient occlusion in red.
        Occlusion = 4,
        /// Emitted colour.
        Emissive = 5,
    }
}

/// A texture, and how a material reads it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TextureUse<'a> {
    /// The package name of the [`Texture`](crate::Texture).
    pub texture: &'a str,
    /// Which set of the mesh's coordinates to use.
    pub uv_set: u8,
    /// Filters and wrapping.
    pub sampler: Sampler,
    /// Added to the coordinates, last.
    pub offset: [f32; 2],
    /// Turns the coordinates counter-clockwise about (0, 0), in radians, after scaling.
    pub rotation: f32,
    /// Multiplies the coordinates, first.
    pub scale: [f32; 2],
}

impl<'a> TextureUse<'a> {
    /// Reads a texture with the first set of coordinates as they are, and the default sampler.
    pub fn new(texture: &'a str) -> Self {
        Self {
            texture,
            uv_set: 0,
            sampler: Sampler::default(),
            offset: [0.0; 2],
            rotation: 0.0,
            scale: [1.0; 2],
        }
    }

    /// Scale, rotation and offset as the columns of a matrix `m`: sample at `m[0] * u + m[1] * v +
    /// m[2]`.
    pub fn uv_matrix(&self) -> [[f32; 2]; 3] {
        let ((sin, cos), [x, y]) = (self.rotation.sin_cos(), self.scale);
        [[cos * x, -sin * x], [sin * y, cos * y], self.offset]
    }

    fn is_valid(&self) -> bool {
        let mut numbers = self.offset.into_iter().chain(self.scale).chain([self.rotation]);
        !self.texture.is_empty() && numbers.all(f32::is_finite)
    }
}

/// A surface in glTF's metallic-roughness model. Colours are linear. To make one, change the
/// default's fields.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material<'a> {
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
    pub alpha_mode: AlphaMode,
    /// The threshold of [`AlphaMode::Mask`].
    pub alpha_cutoff: f32,
    /// Whether back faces are drawn.
    pub double_sided: bool,
    /// Whether the base colour is shown with no lighting.
    pub unlit: bool,
    textures: [Option<TextureUse<'a>>; SLOTS],
}

impl Default for Material<'_> {
    /// glTF's default material: white, metallic, rough and opaque.
    fn default() -> Self {
        Self {
            base_color: [1.0; 4],
            metallic: 1.0,
            roughness: 1.0,
            emissive: [0.0; 3],
            emissive_strength: 1.0,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            alpha_mode: AlphaMode::Opaque,
            alpha_cutoff: 0.5,
            double_sided: false,
            unlit: false,
            textures: [None; SLOTS],
        }
    }
}

impl<'a> Material<'a> {
    /// Validates a payload and borrows its names. Slots that this version does not know are
    /// skipped.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let [head, rows, names] = LAYOUT.split(bytes)?;
        let (head, rows, names) =
            (LAYOUT.record::<Head>(head)?, LAYOUT.table::<Row>(rows)?, LAYOUT.names(names)?);
        let [
            metallic,
            roughness,
            emissive_strength,
            normal_scale,
            occlusion_strength,
            alpha_cutoff,
        ] = head.scalars.map(F32::get);
        let mut material = Self {
            base_color: head.base_color.map(F32::get),
            metallic,
            roughness,
            emissive: head.emissive.map(F32::get),
            emissive_strength,
            normal_scale,
            occlusion_strength,
            alpha_mode: AlphaMode::from_code(head.alpha_mode)
                .ok_or_else(|| LAYOUT.newer(format_args!("alpha mode {}", head.alpha_mode)))?,
            alpha_cutoff,
            double_sided: head.flags & DOUBLE_SIDED != 0,
            unlit: head.flags & UNLIT != 0,
            textures: [None; SLOTS],
        };
        if !rows.is_sorted_by(|a, b| a.slot < b.slot) {
            return Err(LAYOUT.error("its slots are repeated or out of order"));
        }
        for (slot, row) in rows.iter().filter_map(|row| Some((Slot::from_code(row.slot)?, row))) {
            let bad_name = || LAYOUT.error(format_args!("slot {slot:?} has a bad name"));
            let unknown = || LAYOUT.newer(format_args!("the sampler of slot {slot:?}"));
            let texture = TextureUse {
                texture: row.texture.get(names).ok_or_else(bad_name)?,
                uv_set: row.uv_set,
                sampler: Sampler::from_code(row.sampler).ok_or_else(unknown)?,
                offset: row.offset.map(F32::get),
                rotation: row.rotation.get(),
                scale: row.scale.map(F32::get),
            };
            material.set_texture(slot, Some(texture));
        }
        material.check()?;
        Ok(material)
    }

    /// Writes a payload. Its package should depend on every texture that it names. It fails if a
    /// number is not finite or a name is empty.
    pub fn write(&self) -> Result<Vec<u8>, Error> {
        self.check()?;
        let head = Head {
            alpha_mode: self.alpha_mode as u8,
            flags: (u8::from(self.double_sided) * DOUBLE_SIDED) | (u8::from(self.unlit) * UNLIT),
            reserved: [0; 2],
            base_color: self.base_color.map(Into::into),
            emissive: self.emissive.map(Into::into),
            scalars: self.scalars().map(Into::into),
        };
        let (mut rows, mut names) = (Vec::new(), String::new());
        for (slot, texture) in self.textures() {
            rows.push(Row {
                slot: slot as u8,
                uv_set: texture.uv_set,
                sampler: texture.sampler.code(),
                reserved: 0,
                texture: Name::append(&mut names, texture.texture)
                    .ok_or_else(|| LAYOUT.error("a name is too long"))?,
                offset: texture.offset.map(Into::into),
                rotation: texture.rotation.into(),
                scale: texture.scale.map(Into::into),
            });
        }
        Ok(LAYOUT.join([&[head.as_bytes()], &[rows.as_bytes()], &[names.as_bytes()]]))
    }

    /// The texture in a slot.
    pub fn texture(&self, slot: Slot) -> Option<TextureUse<'a>> {
        self.textures[slot as usize - 1]
    }

    /// Fills or empties a slot.
    pub fn set_texture(&mut self, slot: Slot, texture: Option<TextureUse<'a>>) {
        self.textures[slot as usize - 1] = texture;
    }

    /// The slots that are filled, in order.
    pub fn textures(&self) -> impl Iterator<Item = (Slot, TextureUse<'a>)> + use<'a> {
        self.textures
            .into_iter()
            .zip(1..)
            .filter_map(|(texture, code)| Slot::from_code(code).zip(texture))
    }

    fn scalars(&self) -> [f32; 6] {
        let Self {
            metallic,
            roughness,
            emissive_strength,
            normal_scale,
            occlusion_strength,
            alpha_cutoff,
            ..
        } = *self;
        [metallic, roughness, emissive_strength, normal_scale, occlusion_strength, alpha_cutoff]
    }

    fn check(&self) -> Result<(), Error> {
        if !self
            .base_color
            .into_iter()
            .chain(self.emissive)
            .chain(self.scalars())
            .all(f32::is_finite)
        {
            return Err(LAYOUT.error("a factor is not finite"));
        }
        match self.textures().find(|(_, texture)| !texture.is_valid()) {
            Some((slot, _)) => {
                Err(LAYOUT.error(format_args!("slot {slot:?} has no name, or a bad transform")))
            }
            None => Ok(()),
        }
    }
}
