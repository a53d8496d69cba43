//! The frame of a KTX2 file. The `ktx2` crate would allocate, and checks nothing of Basis Universal.

use std::fmt::Display;

use zerocopy::little_endian::{U16, U32, U64};
use zerocopy::{FromBytes, Immutable, KnownLayout, Unaligned};

use crate::texture::LAYOUT;
use crate::{Error, Texture, TextureFormat};

const ETC1S: u8 = 163;
const UASTC: u8 = 166;
const BASIS_LZ: u32 = 1;
const ZSTD: u32 = 2;
const PREMULTIPLIED: u8 = 1;

#[derive(Debug, FromBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Header {
    identifier: [u8; 12],
    vulkan_format: U32,
    type_size: U32,
    size: [U32; 2],
    depth: U32,
    layers: U32,
    faces: U32,
    levels: U32,
    scheme: U32,
    descriptor: [U32; 2],
    pairs: [U32; 2],
    global: [U64; 2],
}

#[derive(Debug, FromBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Level {
    range: [U64; 2],
    inflated: U64,
}

#[derive(Debug, FromBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Descriptor {
    total_size: U32,
    kind: U32,
    version: U16,
    block_size: U16,
    model: u8,
    primaries: u8,
    transfer: u8,
    flags: u8,
    planes: [u8; 12],
}

/// What the texels of a [`Ktx2`] hold, which decides the format to transcode to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ktx2Channels {
    /// Opaque colour.
    Rgb,
    /// Colour and alpha.
    Rgba,
    /// One channel, repeated in red, green and blue.
    Red,
    /// Two channels: the first repeated in red, green and blue, the second in alpha.
    RedAndAlpha,
    /// Two channels, in red and green.
    RedGreen,
}

/// A two-dimensional Basis Universal image in a KTX2 file, as `KHR_texture_basisu` has it.
///
/// Its header, its tables and the places and sizes of its data are checked. The compressed data is
/// left to the transcoder.
#[derive(Clone, Copy, Debug)]
pub struct Ktx2<'a> {
    file: &'a [u8],
    header: &'a Header,
    levels: &'a [Level],
    descriptor: &'a Descriptor,
    channels: Ktx2Channels,
}

fn error(cause: impl Display) -> Error {
    LAYOUT.error(format_args!("the KTX2 file {cause}"))
}

fn slice(bytes: &[u8], [offset, length]: [u64; 2]) -> Option<&[u8]> {
    bytes.get(usize::try_from(offset).ok()?..)?.get(..usize::try_from(length).ok()?)
}

/// Engines take the texels as they lie, so no metadata may turn them or swap their channels.
fn check_pairs(mut pairs: &[u8]) -> Result<(), Error> {
    while let Some((length, rest)) = pairs.split_first_chunk() {
        let length = u32::from_le_bytes(*length) as usize;
        let pair = rest.get(..length).ok_or_else(|| error("has metadata that is cut short"))?;
        let mut texts = pair.split(|byte| *byte == 0);
        let (key, value) = (texts.next().unwrap_or_default(), texts.next().unwrap_or_default());
        for (name, plain) in [("KTXorientation", "rd"), ("KTXswizzle", "rgba")] {
            if key == name.as_bytes() && value != plain.as_bytes() {
                let value = value[..value.len().min(16)].escape_ascii();
                return Err(error(format_args!(
                    "has the {name} `{value}`; encode it as `{plain}`"
                )));
            }
        }
        pairs = rest.get(length.next_multiple_of(4)..).unwrap_or_default();
    }
    Ok(())
}

impl<'a> Ktx2<'a> {
    /// How every KTX2 file starts.
    pub const IDENTIFIER: [u8; 12] = *b"\xabKTX 20\xbb\r\n\x1a\n";

    pub(crate) fn parse(file: &'a [u8]) -> Result<Self, Error> {
        let cut = || error("is cut short");
        let (header, rest) = Header::ref_from_prefix(file).map_err(|_| cut())?;
        if header.identifier != Self::IDENTIFIER {
            return Err(error("does not start as one"));
        }
        let ([width, height], mips) = (header.size.map(U32::get), header.levels.get().max(1));
        if width.min(height) == 0 || header.depth != 0 || header.layers > 1 || header.faces != 1 {
            return Err(error("is no single two-dimensional image"));
        }
        if mips > Texture::full_mip_count(width, height) {
            return Err(error(format_args!("has {mips} mips of {width} by {height} texels")));
        }
        let (levels, _) =
            <[Level]>::ref_from_prefix_with_elems(rest, mips as usize).map_err(|_| cut())?;
        let part = |range: [U32; 2]| slice(file, range.map(|it| it.get().into())).ok_or_else(cut);
        check_pairs(part(header.pairs)?)?;
        let (descriptor, samples) =
            Descriptor::ref_from_prefix(part(header.descriptor)?).map_err(|_| cut())?;

        let is_basis = matches!(
            (descriptor.model, header.scheme.get()),
            (ETC1S, BASIS_LZ) | (UASTC, 0 | ZSTD)
        );
        if !is_basis || header.vulkan_format != 0 {
            return Err(error("is neither ETC1S nor UASTC; encode it with Basis Universal"));
        }
        if descriptor.flags & PREMULTIPLIED != 0 {
            return Err(error("has premultiplied alpha; encode it with straight alpha"));
        }
        let samples = samples.get(..usize::from(descriptor.block_size.get()).saturating_sub(24));
        let mut ids = samples.ok_or_else(cut)?.chunks_exact(16).map(|sample| sample[3] & 15);
        let channels = match (descriptor.model, ids.next(), ids.next()) {
            (_, Some(0), None) => Ktx2Channels::Rgb,
            (ETC1S, Some(0), Some(15)) | (UASTC, Some(3), None) => Ktx2Channels::Rgba,
            (ETC1S, Some(3), None) | (UASTC, Some(4), None) => Ktx2Channels::Red,
            (ETC1S, Some(3), Some(4 | 15)) | (UASTC, Some(5), None) => Ktx2Channels::RedAndAlpha,
            (UASTC, Some(6), None) => Ktx2Channels::RedGreen,
            _ => return Err(error("has channels that Basis Universal does not")),
        };
        let ktx2 = Self { file, header, levels, descriptor, channels };
        (0..mips).try_for_each(|level| ktx2.check_level(level))?;
        if !ktx2.is_uastc() && ktx2.check_codebooks().is_none() {
            return Err(error("has codebooks or slices that are out of place"));
        }
        Ok(ktx2)
    }

    fn check_level(&self, level: u32) -> Result<(), Error> {
        let stored = self.level(level).ok_or_else(|| error("is cut short"))?.len() as u64;
        let [width, height] = self.size();
        let blocks = TextureFormat::Ktx2.mip_bytes(width, height, level);
        let fits = match self.header.scheme.get() {
            BASIS_LZ => stored > 0,
            ZSTD => stored > 0 && self.levels[level as usize].inflated == blocks,
            _ => stored == blocks,
        };
        if fits { Ok(()) } else { Err(error(format_args!("has a wrong size for mip {level}"))) }
    }

    /// The global data of ETC1S: the sizes of four tables, the slices of each mip, then the tables.
    fn check_codebooks(&self) -> Option<()> {
        let global = slice(self.file, self.header.global.map(U64::get))?;
        let (rows, tables) =
            <[[U32; 5]]>::ref_from_prefix_with_elems(global, 1 + self.levels.len()).ok()?;
        let needed: u64 = rows[0][1..].iter().map(|length| u64::from(length.get())).sum();
        for (level, row) in (0..).zip(&rows[1..]) {
            for range in row[1..].as_chunks::<2>().0 {
                slice(self.level(level)?, range.map(|it| it.get().into()))?;
            }
        }
        (needed <= tables.len() as u64).then_some(())
    }

    pub(crate) fn size(&self) -> [u32; 2] {
        self.header.size.map(U32::get)
    }

    pub(crate) fn mip_count(&self) -> u32 {
        self.levels.len() as u32
    }

    pub(crate) fn level(&self, level: u32) -> Option<&'a [u8]> {
        slice(self.file, self.levels.get(level as usize)?.range.map(U64::get))
    }

    /// Whether it is UASTC. If not, it is ETC1S under BasisLZ.
    pub fn is_uastc(&self) -> bool {
        self.descriptor.model == UASTC
    }

    /// Whether each mip is compressed with Zstandard.
    pub fn is_zstd(&self) -> bool {
        self.header.scheme == ZSTD
    }

    /// What its texels hold.
    pub fn channels(&self) -> Ktx2Channels {
        self.channels
    }
}
