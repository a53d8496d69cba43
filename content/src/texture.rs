use zerocopy::little_endian::U32;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::Error;
use crate::container::{Layout, coded};

const LAYOUT: Layout<2> = Layout { name: "texture", magic: *b"FFTX", tags: [*b"HEAD", *b"MIPS"] };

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
    }
}

impl TextureFormat {
    /// Whether colours are in sRGB, for the sampler to decode.
    pub fn is_srgb(self) -> bool {
        self == Self::Rgba8Srgb
    }

    /// The width and height in texels of the unit of storage.
    pub fn block_side(self) -> u32 {
        1
    }

    /// The bytes of the unit of storage.
    pub fn block_bytes(self) -> u32 {
        4
    }

    /// The bytes that the first `mip_count` mips of an image take. It saturates.
    pub fn data_bytes(self, width: u32, height: u32, mip_count: u32) -> u64 {
        (0..mip_count.min(u32::BITS))
            .map(|level| self.mip_bytes(width, height, level))
            .fold(0, u64::saturating_add)
    }

    fn mip_bytes(self, width: u32, height: u32, level: u32) -> u64 {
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
}

impl<'a> Texture<'a> {
    /// Describes texels that are laid out as [`data`](Self::data) says. It fails if the sizes do
    /// not agree.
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
        let needed = format.data_bytes(width, height, mip_count);
        if data.len() as u64 != needed {
            return Err(LAYOUT
                .error(format_args!("it has {} bytes of texels, and needs {needed}", data.len())));
        }
        Ok(Self { format, width, height, mips: mip_count, data })
    }

    /// Validates a payload and borrows it.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let [head, data] = LAYOUT.split(bytes)?;
        let head: &Head = LAYOUT.record(head)?;
        let format = TextureFormat::from_code(head.format).ok_or_else(|| {
            LAYOUT.error(format_args!("format {} needs a newer farfield", head.format))
        })?;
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

    /// All mips, the largest first, with no padding between rows or mips. It starts at a multiple
    /// of 16 bytes into the payload.
    pub fn data(&self) -> &'a [u8] {
        self.data
    }

    /// The mips, the largest first; at least one. Each side is half the one before, rounded down,
    /// and at least 1.
    pub fn mips(&self) -> impl ExactSizeIterator<Item = Mip<'a>> + use<'a> {
        let Self { format, width, height, data, .. } = *self;
        (0..self.mips).map(move |level| {
            let (start, length) =
                (format.data_bytes(width, height, level), format.mip_bytes(width, height, level));
            let bytes = &data[start as usize..][..length as usize];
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

    /// The rows, from the top, with no padding.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }
}
