//! The generational handles that engines hold.

use slotmap::{Key, KeyData};

/// Defines a public handle over a private slot-map key.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($key:ident)) => {
        slotmap::new_key_type! { pub(crate) struct $key; }

        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) $key);

        impl $name {
            /// A small number that no other live handle of this kind has, for indexing an array.
            pub fn index(self) -> u32 {
                self.to_bits() as u32
            }

            /// The handle as a number, which is never 0.
            pub fn to_bits(self) -> u64 {
                self.0.data().as_ffi()
            }

            /// The handle that [`to_bits`](Self::to_bits) gave. Any other number is a stale handle
            /// or someone else's.
            pub fn from_bits(bits: u64) -> Self {
                Self(KeyData::from_ffi(bits).into())
            }
        }
    };
}

handle! {
    /// One world of a runtime.
    WorldId(WorldKey)
}

handle! {
    /// A spawned actor, from its spawn to the end of the frame that despawns it. Each spawn gets a
    /// new one, unique within its world.
    ActorHandle(ActorSlot)
}

handle! {
    /// An asset, from its upload to its release. Each upload gets a new one, unique within the
    /// runtime.
    AssetHandle(UploadKey)
}

handle! {
    /// An asset that game code holds by name. See [`Runtime::hold`](crate::Runtime::hold).
    HoldId(HoldKey)
}
