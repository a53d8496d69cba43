/// A loader's payload memory at one instant, in whole allocations.
///
/// Small packages that were read together may share a buffer. It counts once and in full: as held
/// while any of them is, and as cached after that. Packages of a mapped or in-memory archive count
/// as if they had been copied. The index (at most 8 MiB an archive) and bookkeeping are not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ledger {
    in_flight: u64,
    decoding: u64,
    held: u64,
    cached: u64,
    staging: u64,
    pooled: u64,
    releasing: u64,
}

impl Ledger {
    /// The buffers of wanted packages that are being read.
    pub fn in_flight_bytes(&self) -> u64 {
        self.in_flight
    }

    /// Packages that wait for their decoder, or are in it.
    pub fn decoding_bytes(&self) -> u64 {
        self.decoding
    }

    /// Packages that the user, an undelivered result or an unfinished request holds.
    pub fn held_bytes(&self) -> u64 {
        self.held
    }

    /// Packages that nobody holds, kept in case they are wanted again.
    pub fn cached_bytes(&self) -> u64 {
        self.cached
    }

    /// Scratch for reads under way, and the buffers of cancelled reads that a source still has.
    pub fn staging_bytes(&self) -> u64 {
        self.staging
    }

    /// Free pages kept for the next reads.
    pub fn pooled_bytes(&self) -> u64 {
        self.pooled
    }

    /// All that is not a package that someone wants or holds: cached, staging and pooled.
    pub fn spare_bytes(&self) -> u64 {
        self.cached + self.staging + self.pooled
    }

    /// In flight, decoding, held and spare.
    pub fn total_bytes(&self) -> u64 {
        self.in_flight + self.decoding + self.held + self.spare_bytes()
    }

    /// Memory that has given way to a limit, and that the next job to run frees. It is not part
    /// of the total.
    pub fn releasing_bytes(&self) -> u64 {
        self.releasing
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Account {
    InFlight,
    Decoding,
    Held,
    Cached,
    Staging,
    /// Nobody wants it, but a read or a decoder still has it.
    Abandoned,
    /// Evicted, and about to be dropped.
    Releasing,
}

/// The running totals behind the [`Ledger`], and the limits on them.
#[derive(Clone, Copy)]
pub(crate) struct Books {
    accounts: [u64; Account::Releasing as usize + 1],
    pub pooled: u64,
    pub spare_limit: u64,
    pub cache_limit: u64,
    pub pool_limit: u64,
    /// A read waits for staging memory, so a higher limit must wake a worker.
    pub starved: bool,
}

/// While reads are queued, pages freed in a burst are about to be needed again.
const BULK_POOL_FACTOR: u64 = 4;

impl Books {
    pub fn new(cache_limit: u64, pool_limit: u64) -> Books {
        Books {
            accounts: Default::default(),
            pooled: 0,
            spare_limit: u64::MAX,
            cache_limit,
            pool_limit,
            starved: false,
        }
    }

    pub fn get(&self, account: Account) -> u64 {
        self.accounts[account as usize]
    }

    pub(super) fn get_mut(&mut self, account: Account) -> &mut u64 {
        &mut self.accounts[account as usize]
    }

    fn staging(&self) -> u64 {
        self.get(Account::Staging) + self.get(Account::Abandoned)
    }

    /// How much more staging fits, once the cache and the pool have given way.
    pub fn staging_room(&self) -> u64 {
        self.spare_limit.saturating_sub(self.staging())
    }

    fn cache_kept(&self) -> u64 {
        self.get(Account::Cached).min(self.cache_limit).min(self.staging_room())
    }

    pub fn cache_is_over(&self) -> bool {
        self.cache_kept() < self.get(Account::Cached)
    }

    fn pool_room(&self, bulk: bool) -> u64 {
        let limit = self.pool_limit.saturating_mul(if bulk { BULK_POOL_FACTOR } else { 1 });
        limit.min(self.staging_room() - self.cache_kept())
    }

    pub(super) fn pool_has_room(&self, bytes: u64) -> bool {
        self.pooled + bytes <= self.pool_room(true)
    }

    pub fn pool_excess(&self, bulk: bool) -> u64 {
        self.pooled.saturating_sub(self.pool_room(bulk))
    }

    pub fn ledger(&self) -> Ledger {
        let (cached, excess) = (self.cache_kept(), self.pool_excess(true));
        Ledger {
            in_flight: self.get(Account::InFlight),
            decoding: self.get(Account::Decoding),
            held: self.get(Account::Held),
            cached,
            staging: self.staging(),
            pooled: self.pooled - excess,
            releasing: self.get(Account::Releasing) + (self.get(Account::Cached) - cached) + excess,
        }
    }
}
