use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

macro_rules! stats {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// What a [`DiskCache`](crate::DiskCache) has done in this process. Sizes are of bytes as
        /// the archive stores them.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct DiskStats {
            $($name: u64,)*
        }

        impl DiskStats {
            $($(#[$doc])* pub fn $name(&self) -> u64 { self.$name })*
        }

        #[derive(Default)]
        pub(super) struct Counts {
            $(pub $name: AtomicU64,)*
        }

        impl Counts {
            pub fn read(&self) -> DiskStats {
                DiskStats { $($name: self.$name.load(Relaxed),)* }
            }
        }
    };
}

stats! {
    /// Blocks of payloads that came from the disk. A package of up to 256 KiB is one block.
    hits,
    /// The bytes of those blocks.
    hit_bytes,
    /// Blocks of payloads that were fetched, for a load or a download.
    misses,
    /// The bytes of those blocks.
    fetched_bytes,
    /// The bytes of headers and index pages that were fetched.
    fetched_index_bytes,
    /// The bytes that have reached the disk.
    written_bytes,
    /// Entries removed to keep the bound.
    evictions,
    /// Entries that failed their check, and were taken for missing.
    damaged,
    /// Archives that were opened from a kept header, because their host could not be reached.
    offline_opens,
    /// What the whole cache occupied on the disk when this process last wrote to it or mounted an
    /// archive.
    used_bytes,
}
