//! The names of levels, layers, viewers and volumes.

/// A level of one [`Streamer`](crate::Streamer). Ids are dense, in the order that levels were added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LevelId(u32);

impl LevelId {
    /// The level at `index`.
    #[inline]
    pub const fn from_index(index: u32) -> Self {
        Self(index)
    }

    /// The level's row, for tables kept beside the streamer.
    #[inline]
    pub const fn index(self) -> u32 {
        self.0
    }
}

/// A data layer. The caller numbers them; every one exists, and is active until it is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LayerId(u16);

impl LayerId {
    /// The layer at `index`.
    pub const fn from_index(index: u16) -> Self {
        Self(index)
    }

    /// The layer's number.
    pub const fn index(self) -> u16 {
        self.0
    }
}

macro_rules! generational_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name {
            pub(crate) slot: u32,
            pub(crate) generation: u32,
        }

        impl $name {
            /// The id as a number, which is never zero for an id that a streamer gave out.
            pub const fn to_bits(self) -> u64 {
                (self.generation as u64) << 32 | self.slot as u64
            }

            /// The inverse of [`to_bits`](Self::to_bits). Any number is safe to pass.
            pub const fn from_bits(bits: u64) -> Self {
                Self { slot: bits as u32, generation: (bits >> 32) as u32 }
            }
        }
    };
}

generational_id! {
    /// A viewer of one [`Streamer`](crate::Streamer). Once the viewer is removed, its id is refused.
    ViewerId
}

generational_id! {
    /// A volume of one [`Streamer`](crate::Streamer). Once the volume is removed, its id is refused.
    VolumeId
}
