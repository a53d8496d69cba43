use zerocopy::little_endian::U32;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::container::{Layout, coded};
use crate::{Error, Ktx2};

pub(crate) const LAYOUT: Layout<2> =
    Layout { name: "texture", magic: *b"FFTX", tags: [*b"HEAD", *b"MIPS"] };

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Head {
    format: u8,
    mips: u8,
    reserved: [u8; 2],
    width: U32,
    height: U32,
}

coded! {
    /// How texels are stored.
    #[non_exhaustive]
    TextureFormat {
        /// A byte each of red, green, blue and alpha, all linear: normals, roughness, occlusion.
        Rgba8 = 1,
        /// The same, with the colours in sRGB. Alpha is linear, and not premultiplied.
        Rgba8Srgb = 2,
        /// BC1: linear and opaque, in half a byte for each texel.
        Bc1 = 3,
        /// BC1, with the colours in sRGB.
        Bc1Srgb = 4,
        /// BC3: sRGB colours and alpha, in a byte for each texel.
        Bc3Srgb = 5,
        /// BC5: linear red and green. They are the X and Y of a normal, whose Z is left to derive.
        Bc5 = 6,
        /// BC7: linear RGBA, in a byte for each texel.
        Bc7 = 7,
        /// BC7, with the colours in sRGB.
        Bc7Srgb = 8,
        /// A [`Ktx2`] file, to transcode to a linear format that the GPU has.
        Ktx2 = 9,
        /// The same, to transcode to an sRGB format.
        Ktx2Srgb = 10,
    }
}

impl TextureFormat {
    /// Whether colours are in sRGB, for the sampler to decode.
    pub fn is_srgb(self) -> bool {
        use TextureFormat::*;
        matches!(self, Rgba8Srgb | Bc1Srgb | Bc3Srgb | Bc7Srgb | Ktx2Srgb)
    }

    /// Whether it must be transcoded. Its blocks and sizes are then those of BC7 or ASTC, the
    /// largest of the usual results.
    pub fn is_ktx2(self) -> bool {
        matches!(self, Self::Ktx2 | Self::Ktx2Srgb)
    }

    /// The width and height in texels of the unit of storage.
    pub fn block_side(self) -> u32 {
        if matches!(self, Self::Rgba8 | Self::Rgba8Srgb) { 1 } else { 4 }
    }

    /// The bytes of the unit of storage.
    pub fn block_bytes(self) -> u32 {
        match self {
            Self::Rgba8 | Self::Rgba8Srgb => 4,
            Self::Bc1 | Self::Bc1Srgb => 8,
            _ => 16,
        }
    }

    /// The bytes that the first `mip_count` mips of an image take. It saturates.
    pub fn data_bytes(self, width: u32, height: u32, mip_count: u32) -> u64 {
        (0..mip_count.min(u32::BITS))
            .map(|level| self.mip_bytes(width, height, level))
            .fold(0, u64::saturating_add)
    }

    pub(crate) fn mip_bytes(self, width: u32, height: u32, level: u32) -> u64 {
        let [across, down] =
            [width, height].map(|side| u64::from(halved(side, level).div_ceil(self.block_side())));
        (across * down).saturating_mul(self.block_bytes().into())
    }
}

fn halved(side: u32, level: u32) -> u32 {
    (side >> level).max(1)
}

/// A two-dimensional image with its mips.
#[derive(Clone, Copy, Debug)]
pub struct Texture<'a> {
    format: TextureFormat,
    width: u32,
    height: u32,
    mips: u32,
    data: &'a [u8],
    ktx2: Option<Ktx2<'a>>,
}

impl<'a> Texture<'a> {
    /// Describes texels that are laid out as [`data`](Self::data) says. It fails if the sizes do
    /// not agree, or if a BC image is not made of whole blocks.
    pub fn new(
        format: TextureFormat,
        width: u32,
        height: u32,
        mip_count: u32,
        data: &'a [u8],
    ) -> Result<Self, Error> {
        if width == 0
            || height == 0
            || !(1..=Self::full_mip_count(width, height)).contains(&mip_count)
        {
            return Err(
                LAYOUT.error(format_args!("no image is {width} by {height} with {mip_count} mips"))
            );
        }
        let texture = Self { format, width, height, mips: mip_count, data, ktx2: None };
        if format.is_ktx2() {
            let file = Self::from_ktx2(format, data)?;
            if (file.width, file.height, file.mips) != (width, height, mip_count) {
                return Err(LAYOUT.error("its KTX2 file is of another size"));
            }
            return Ok(file);
        }
        if [width, height].iter().any(|side| !side.is_multiple_of(format.block_side())) {
            return Err(
                LAYOUT.error(format_args!("{width} by {height} texels are no whole blocks"))
            );
        }
        let needed = format.data_bytes(width, height, mip_count);
        if data.len() as u64 != needed {
            return Err(LAYOUT
                .error(format_args!("it has {} bytes of texels, and needs {needed}", data.len())));
        }
        Ok(texture)
    }

    /// Describes a KTX2 file of Basis Universal data. The format says how its colours are read, and
    /// must be one that [`is_ktx2`](TextureFormat::is_ktx2).
    pub fn from_ktx2(format: TextureFormat, file: &'a [u8]) -> Result<Self, Error> {
        if !format.is_ktx2() {
            return Err(LAYOUT.error(format_args!("{format:?} is not the format of a KTX2 file")));
        }
        let ktx2 = Ktx2::parse(file)?;
        let ([width, height], mips) = (ktx2.size(), ktx2.mip_count());
        Ok(Self { format, width, height, mips, data: file, ktx2: Some(ktx2) })
    }

    /// What a transcoder needs to know, if the format [`is_ktx2`](TextureFormat::is_ktx2).
    pub fn ktx2(&self) -> Option<Ktx2<'a>> {
        self.ktx2
    }

    /// Validates a payload and borrows it.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let [head, data] = LAYOUT.split(bytes)?;
        let head: &Head = LAYOUT.record(head)?;
        let format = TextureFormat::from_code(head.format)
            .ok_or_else(|| LAYOUT.newer(format_args!("format {}", head.format)))?;
        Self::new(format, head.width.get(), head.height.get(), head.mips.into(), data)
    }

    /// Writes a payload.
    pub fn write(&self) -> Vec<u8> {
        let (width, height) = (self.width.into(), self.height.into());
        let head = Head {
            format: self.format as u8,
            mips: self.mips as u8,
            reserved: [0; 2],
            width,
            height,
        };
        LAYOUT.join([&[head.as_bytes()], &[self.data]])
    }

    /// The number of mips that takes an image down to one texel.
    pub fn full_mip_count(width: u32, height: u32) -> u32 {
        u32::BITS - width.max(height).leading_zeros()
    }

    /// How texels are stored.
    pub fn format(&self) -> TextureFormat {
        self.format
    }

    /// The width of the largest mip.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The height of the largest mip.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// All mips, the largest first, with no padding between rows or mips; or the whole KTX2 file.
    /// It starts at a multiple of 16 bytes into the payload.
    pub fn data(&self) -> &'a [u8] {
        self.data
    }

    /// The mips, the largest first; at least one. Each side is half the one before, rounded down,
    /// and at least 1.
    pub fn mips(&self) -> impl ExactSizeIterator<Item = Mip<'a>> + use<'a> {
        let Self { format, width, height, data, ktx2, .. } = *self;
        (0..self.mips).map(move |level| {
            let (start, length) =
                (format.data_bytes(width, height, level), format.mip_bytes(width, height, level));
            let bytes = match ktx2 {
                Some(file) => file.level(level).unwrap_or_default(),
                None => &data[start as usize..][..length as usize],
            };
            Mip { width: halved(width, level), height: halved(height, level), bytes }
        })
    }
}

/// One size of a [`Texture`].
#[derive(Clone, Copy, Debug)]
pub struct Mip<'a> {
    width: u32,
    height: u32,
    bytes: &'a [u8],
}

impl<'a> Mip<'a> {
    /// In texels.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// In texels.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// The rows of texels or blocks, from the top, with no padding; or a KTX2 level as it is stored.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }
}
