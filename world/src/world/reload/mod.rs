//! A world's part in a reload.
//!
//! | module | its step |
//! |---|---|
//! | `draft` | the new map is read, and workers fit it and play to the running world |
//! | `staging` | each loaded level is loaded again beside itself. Until here, all can be dropped |
//! | `switch` | the new map, play and levels are put in place, at once |
//! | `replacing` | the spawned actors, which are now *stale*, are kept or replaced |
//! | `copies` | actors that were copied from templates follow them |
//! | `renewal` | what is left of the old is despawned and let go, once the new is there |

mod copies;
mod draft;
mod renewal;
mod replacing;
mod staging;
mod switch;

use std::collections::BTreeSet;

use farfield_streaming::{LayerId, VolumeId};

pub(crate) use self::staging::Progress;
use super::{Phase, WorldState};
use crate::actors::Body;
use crate::change::Notice;
use crate::handle::ActorSlot;
use crate::residency::EditionId;

#[derive(Default)]
pub(super) struct Reload {
    /// That of the bodies that are not stale.
    pub(super) edition: EditionId,
    /// One has been asked for, or is under way.
    pub(super) due: bool,
    /// Its map was read before the last reload, so no level may load until the next.
    pub(super) behind: bool,
    /// Play has copied an actor of an older edition, which another reload must put right.
    pub(super) misfit: bool,
    /// What game code has switched, and a recook therefore leaves as it is.
    pub(super) set_layers: BTreeSet<LayerId>,
    pub(super) set_volumes: BTreeSet<VolumeId>,
    staging: Option<Box<staging::Staging>>,
    pub(super) renewal: renewal::Renewal,
}

impl WorldState {
    /// For a world that has just been made.
    pub(crate) fn join_edition(&mut self, edition: EditionId, behind: bool) {
        (self.reload.edition, self.reload.behind) = (edition, behind);
    }

    pub(crate) fn is_open(&self) -> bool {
        self.phase == Phase::Open
    }

    pub(crate) fn expect_reload(&mut self) {
        self.reload.due = true;
    }

    /// Whether it needs another reload to be whole.
    pub(crate) fn is_misfit(&self) -> bool {
        self.reload.misfit && self.is_open()
    }

    /// `more` says that another reload follows.
    pub(crate) fn end_reload(&mut self, notice: Option<Notice>, more: bool) {
        (self.reload.due, self.reload.behind) = (more, self.reload.behind && more);
        if let Some(notice) = notice.filter(|_| self.is_open()) {
            self.notify(notice);
        }
    }

    pub(super) fn is_body_stale(&self, body: &Body) -> bool {
        body.edition() != self.reload.edition
    }

    pub(super) fn is_actor_stale(&self, slot: ActorSlot) -> bool {
        self.is_body_stale(&self.store[slot].body)
    }
}
