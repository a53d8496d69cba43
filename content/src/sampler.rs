use crate::container::coded;

coded! {
    /// How neighbouring texels, or mips, are combined.
    #[non_exhaustive]
    Filter {
        /// Take the nearest.
        Nearest = 1,
        /// Blend.
        Linear = 2,
    }
}

coded! {
    /// What coordinates outside 0 to 1 give.
    #[non_exhaustive]
    Wrap {
        /// The image tiles.
        Repeat = 1,
        /// The image tiles, and every other copy is flipped.
        Mirror = 2,
        /// The edge is stretched.
        Clamp = 3,
    }
}

/// How a texture is read. The default is trilinear and repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Sampler {
    /// Where a texel covers many pixels.
    pub magnify: Filter,
    /// Where a pixel covers many texels.
    pub minify: Filter,
    /// Between mips. With `None`, only the largest is read.
    pub mip: Option<Filter>,
    /// Along U and V.
    pub wrap: [Wrap; 2],
}

impl Default for Sampler {
    fn default() -> Self {
        Self {
            magnify: Filter::Linear,
            minify: Filter::Linear,
            mip: Some(Filter::Linear),
            wrap: [Wrap::Repeat; 2],
        }
    }
}

impl Sampler {
    pub(crate) fn code(self) -> [u8; 5] {
        let mip = self.mip.map_or(0, |filter| filter as u8);
        [self.magnify as u8, self.minify as u8, mip, self.wrap[0] as u8, self.wrap[1] as u8]
    }

    pub(crate) fn from_code([magnify, minify, mip, u, v]: [u8; 5]) -> Option<Self> {
        Some(Self {
            magnify: Filter::from_code(magnify)?,
            minify: Filter::from_code(minify)?,
            mip: if mip == 0 { None } else { Some(Filter::from_code(mip)?) },
            wrap: [Wrap::from_code(u)?, Wrap::from_code(v)?],
        })
    }
}
