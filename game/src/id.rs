//! Numbers that an engine gives out once each.

macro_rules! id {
    ($(#[$doc:meta])* $name:ident, $noun:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u64);

        impl $name {
            /// The id as a number. An engine counts them from 1.
            pub const fn to_bits(self) -> u64 {
                self.0
            }

            /// The id that [`to_bits`](Self::to_bits) gave. Any other number is a stale id.
            pub const fn from_bits(bits: u64) -> Self {
                Self(bits)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, concat!($noun, " {}"), self.0)
            }
        }
    };
}

id! {
    /// One context of an engine.
    ContextId, "context"
}

id! {
    /// One login. It lasts through every travel, and a player who returns gets another.
    PlayerId, "player"
}
