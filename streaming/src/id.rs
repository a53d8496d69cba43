//! The names of levels, layers, viewers and volumes.

/// A level of one [`Streamer`](crate::Streamer). Once the level is forgotten its id names no other,
/// though its [index](Self::index) is given out again. Ids sort by index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LevelId {
    pub(crate) index: u32,
    /// How many levels had the index before.
    pub(crate) generation: u32,
}

impl LevelId {
    /// The first level to have `index`, which is how a cooked map numbers its own. For the one that
    /// has it now, see [`Streamer::level_at`](crate::Streamer::level_at).
    #[inline]
    pub const fn from_index(index: u32) -> Self {
        Self { index, generation: 0 }
    }

    /// A small number that no other level has at the same time, for tables beside the streamer.
    #[inline]
    pub const fn index(self) -> u32 {
        self.index
    }

    /// The id as a number, whose low 32 bits are its index.
    pub const fn to_bits(self) -> u64 {
        (self.generation as u64) << 32 | self.index as u64
    }

    /// The inverse of [`to_bits`](Self::to_bits). Any number is safe to pass.
    pub const fn from_bits(bits: u64) -> Self {
        Self { index: bits as u32, generation: (bits >> 32) as u32 }
    }
}

/// A level's index, which is all that a tick carries: nothing keeps one past the level's removal.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Row(pub(crate) u32);

impl Row {
    #[inline]
    pub(crate) const fn index(self) -> u32 {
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
