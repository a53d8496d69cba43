//! Which assets are in memory, for whom, and under one cap.
//!
//! Everything that needs assets (a level, an actor that travels, a hold by game code) makes a
//! *claim*. A claim is listed from the index, waits its turn, is admitted whole, loaded and
//! uploaded. An asset that no admitted claim needs is garbage until it is collected.

mod admission;
mod asset;
mod backlog;
mod claim;
mod editions;
mod garbage;
mod reads;
mod transfer;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use farfield_loader::Kind;
use slotmap::SlotMap;

pub(crate) use self::admission::Terms;
pub(crate) use self::asset::AssetKey;
use self::asset::Slot;
use self::claim::Claim;
pub(crate) use self::claim::{ClaimKey, Need, Owner, Status};
pub(crate) use self::editions::EditionId;
pub(crate) use self::transfer::Preparer;
use crate::format::{DIRECTORY_KIND, LEVEL_KIND};
use crate::handle::UploadKey;
use crate::io::Io;
use crate::rank::Rank;

/// What the user chose when building the runtime.
pub(crate) struct Policy {
    pub(crate) cap_bytes: u64,
    /// How long an admitted claim is safe from being displaced.
    pub(crate) dwell: Duration,
    pub(crate) garbage_delay: Duration,
    /// The kinds to load, if not all.
    pub(crate) kinds: Option<Vec<Kind>>,
    pub(crate) preparers: Vec<(Kind, Preparer)>,
    /// For a kind, those of its dependencies that its preparer reads.
    pub(crate) inputs: Vec<(Kind, Arc<[Kind]>)>,
}

/// Whether packages of a kind are read, given the kinds that the user chose.
pub(crate) fn loads_kind(kinds: Option<&[Kind]>, kind: Kind) -> bool {
    [LEVEL_KIND, DIRECTORY_KIND].contains(&kind) || kinds.is_none_or(|kinds| kinds.contains(&kind))
}

impl Policy {
    pub(crate) fn inputs_of(&self, kind: Kind) -> Option<&Arc<[Kind]>> {
        self.inputs.iter().find(|(of, _)| *of == kind).map(|(_, inputs)| inputs)
    }

    fn loads(&self, kind: Kind) -> bool {
        loads_kind(self.kinds.as_deref(), kind)
    }

    fn is_input(&self, kind: Kind) -> bool {
        self.inputs.iter().any(|(_, inputs)| inputs.contains(&kind))
    }

    /// Forgets inputs that no preparer would read, or that are not loaded: the cap has no room for
    /// those.
    fn prune_inputs(&mut self) {
        let loads = |kind: &Kind| self.kinds.as_ref().is_none_or(|kinds| kinds.contains(kind));
        self.inputs.retain_mut(|(kind, inputs)| {
            *inputs = inputs.iter().copied().filter(loads).collect();
            loads(kind) && self.preparers.iter().any(|(of, _)| of == kind)
        });
    }
}

/// Bytes, by how far along they are. Each asset is counted once in each, however many share it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Bytes {
    /// Needed by any listed claim, admitted or not.
    pub(crate) wanted: u64,
    /// Needed by an admitted claim.
    pub(crate) reserved: u64,
    /// In memory, and needed by no admitted claim.
    pub(crate) garbage: u64,
    /// Being read or in memory, garbage included.
    pub(crate) used: u64,
    /// The part of that which the loader has been asked for and has not delivered.
    asked: u64,
    /// Kept free so that the loader can always decompress one block.
    pub(crate) staging: u64,
    /// The same for the claims that wait.
    waiting_staging: u64,
}

pub(crate) struct Residency {
    pub(crate) io: Io,
    policy: Policy,
    now: Duration,
    /// The loader's time when the frame last read it, so that timing a claim reads no clock.
    pub(crate) clock: Duration,
    bytes: Bytes,
    /// What the loader was last told it may keep beside our bytes.
    spare_limit: Option<u64>,
    just_cancelled_bytes: u64,

    assets: SlotMap<AssetKey, Slot>,
    editions: editions::Editions,
    uploads: SlotMap<UploadKey, AssetKey>,
    /// The upload that the engine may still defer.
    last_upload: Option<UploadKey>,
    /// The edition that it is of.
    uploading_in: EditionId,
    unacknowledged: usize,
    /// Marks assets as seen during one walk.
    epoch: u64,

    claims: SlotMap<ClaimKey, Claim>,
    /// Claims not yet admitted, by who should stay.
    waiting: BTreeSet<(Rank, ClaimKey)>,
    /// Admitted claims that may be displaced, in the same order.
    admitted: BTreeSet<(Rank, ClaimKey)>,
    /// Admitted claims with reads still to start.
    starting: BTreeSet<(Rank, ClaimKey)>,
    /// Admitted claims whose next asset may be there to upload.
    advancing: BTreeSet<(Rank, ClaimKey)>,
    /// Admitted claims whose owners are about to give them up.
    leaving: usize,
    pass: admission::Pass,
    backlog: backlog::Backlog,
    /// Owners whose claim's status has changed.
    changed: VecDeque<Owner>,

    /// Oldest first, which puts an asset before those that it depends on.
    garbage: BTreeMap<u64, (AssetKey, Duration)>,
    next_stamp: u64,
    /// Garbage stamped before this is collected without waiting.
    overdue_before: u64,
    /// Age alone makes no garbage due.
    pub(crate) keeps_garbage: bool,
}

impl Residency {
    pub(crate) fn kinds(&self) -> Option<&[Kind]> {
        self.policy.kinds.as_deref()
    }

    pub(crate) fn new(io: Io, mut policy: Policy) -> Self {
        policy.prune_inputs();
        Self {
            io,
            policy,
            now: Duration::ZERO,
            clock: Duration::ZERO,
            bytes: Bytes::default(),
            spare_limit: None,
            just_cancelled_bytes: 0,
            assets: SlotMap::default(),
            editions: Default::default(),
            uploads: SlotMap::default(),
            last_upload: None,
            uploading_in: 0,
            unacknowledged: 0,
            epoch: 0,
            claims: SlotMap::default(),
            waiting: BTreeSet::new(),
            admitted: BTreeSet::new(),
            starting: BTreeSet::new(),
            advancing: BTreeSet::new(),
            leaving: 0,
            pass: admission::Pass::default(),
            backlog: backlog::Backlog::default(),
            changed: VecDeque::new(),
            garbage: BTreeMap::new(),
            next_stamp: 0,
            overdue_before: 0,
            keeps_garbage: false,
        }
    }

    pub(crate) fn begin_frame(&mut self, now: Duration) {
        self.now = now;
        self.on_time_passed();
        self.pass.retry_if_stalled();
    }

    pub(crate) fn next_changed(&mut self) -> Option<Owner> {
        self.changed.pop_front()
    }

    pub(crate) fn bytes(&self) -> Bytes {
        self.bytes
    }

    pub(crate) fn cap_bytes(&self) -> u64 {
        self.policy.cap_bytes
    }

    /// How much higher the cap would have to be for every claim to fit.
    pub(crate) fn shortfall_bytes(&self) -> u64 {
        let waiting = if self.waiting.is_empty() { 0 } else { self.bytes.waiting_staging };
        let staging = self.bytes.staging.max(waiting);
        self.bytes.wanted.saturating_add(staging).saturating_sub(self.policy.cap_bytes)
    }

    /// Whether nothing is claimed, in memory or under way.
    pub(crate) fn is_empty(&self) -> bool {
        self.claims.is_empty() && self.assets.is_empty() && self.io.outstanding() == 0
    }

    /// How many claims have not been admitted.
    pub(crate) fn waiting_count(&self) -> usize {
        self.waiting.len()
    }

    pub(crate) fn unacknowledged(&self) -> usize {
        self.unacknowledged
    }

    /// Lets the loader's cache and staging have whatever the cap leaves over. Garbage that is
    /// collected passes into that cache, so the two are one line, and the cache is its old end.
    pub(crate) fn share_spare_memory(&mut self) {
        let taken = self.bytes.reserved.saturating_add(self.bytes.garbage);
        let spare = self.policy.cap_bytes.saturating_sub(taken);
        if self.spare_limit.replace(spare) != Some(spare) {
            self.io.loader().set_spare_limit(spare);
        }
    }

    /// The loader's spare memory, counting no byte twice. Cancelled reads that lie over its limit
    /// hold back those that we have asked for, whose room is then empty but for them.
    pub(crate) fn spare_bytes(&self) -> u64 {
        let ledger = self.io.loader().ledger();
        let over = ledger.spare_bytes().saturating_sub(self.spare_limit.unwrap_or(u64::MAX));
        let begun = ledger.in_flight_bytes() + ledger.decoding_bytes();
        ledger.spare_bytes() - over.min(self.bytes.asked.saturating_sub(begun))
    }

    fn next_epoch(&mut self) -> u64 {
        self.epoch += 1;
        self.epoch
    }
}
