//! A change, as C reads it.

use super::{farfield_asset, farfield_asset_handle};
use crate::abi::*;
use crate::game::{farfield_context, farfield_event, farfield_match_state, farfield_player};
use crate::world::{
    farfield_actor, farfield_level, farfield_level_state, farfield_viewer, farfield_world,
};

/// What a change asks for, and which of its fields are set. Skip any that you do not know.
#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum farfield_change_kind {
    /// Make the engine's copy of `asset`, from `bytes` or `prepared`. It has a `name` and an
    /// `asset_kind`, and comes after its `dependencies`. It is done once the next change is
    /// taken, unless it is deferred.
    FARFIELD_CHANGE_UPLOAD = 1,
    /// Create `actors`, in order. Parents come first.
    FARFIELD_CHANGE_SPAWN = 2,
    /// Remove `actors`, in order. Parents come last. Their handles can be written to until the
    /// next frame.
    FARFIELD_CHANGE_DESPAWN = 3,
    /// Free the engine's copy of `asset`, which no actor uses. It has a `name` and an `asset_kind`.
    FARFIELD_CHANGE_RELEASE = 4,
    /// `actors` have new transforms or properties.
    FARFIELD_CHANGE_UPDATE = 5,
    /// `actors` have new parents, or none, and transforms relative to those.
    FARFIELD_CHANGE_REPARENT = 6,
    /// `actors` now belong to another level.
    FARFIELD_CHANGE_TRANSFER = 7,
    /// The ground around `actors` is there: start simulating them.
    FARFIELD_CHANGE_ACTIVATE = 8,
    /// Stop simulating `actors`.
    FARFIELD_CHANGE_DEACTIVATE = 9,
    /// Add `offset` to every root actor and to the camera: `origin` is now the engine's zero.
    FARFIELD_CHANGE_ORIGIN_SHIFT = 10,
    /// `level`, called `name`, is now in `level_state`. If it failed, `status` and `message` say why.
    FARFIELD_CHANGE_LEVEL = 11,
    /// `level` has `entered` or left the range of `viewer`.
    FARFIELD_CHANGE_INTEREST = 12,
    /// There is a `notice` about the world, which `message` puts in words.
    #[default]
    FARFIELD_CHANGE_NOTICE = 13,
    /// There is an `event` in `context`, which `message` puts in words.
    FARFIELD_CHANGE_EVENT = 14,
}

/// News of a world that asks nothing of the engine, and which fields of its change are set.
#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum farfield_notice {
    /// There is only the `message`, or the change is no notice.
    #[default]
    FARFIELD_NOTICE_OTHER = 0,
    /// The world, which was opened in the background, can now be used.
    FARFIELD_NOTICE_OPENED = 1,
    /// It could not be opened, for the reason in `status`. If that is `FARFIELD_ERROR_UNAVAILABLE`
    /// it is tried again until you close it.
    FARFIELD_NOTICE_OPEN_FAILED = 2,
    /// It has despawned everything.
    FARFIELD_NOTICE_CLOSED = 3,
    /// It has levels that stream, but no viewer.
    FARFIELD_NOTICE_NO_VIEWERS = 4,
    /// `level`, called `name`, is wanted, but the memory cap is `shortfall_bytes` too low.
    FARFIELD_NOTICE_DOES_NOT_FIT = 5,
    /// `level`, called `name`, is near a viewer and is not visible.
    FARFIELD_NOTICE_FELL_BEHIND = 6,
    /// The one actor of `actor_ids`, called `name`, was moved to below the kill height.
    FARFIELD_NOTICE_FELL_OUT = 7,
    /// The one actor of `actor_ids` cannot spawn, for the reason in `status`.
    FARFIELD_NOTICE_ACTOR_FAILED = 8,
    /// The added `level`, called `name`, lacks `actor_ids`, which play had changed.
    FARFIELD_NOTICE_ORPHANS = 9,
    /// A reload has ended, and the engine has all that it replaced. The world's settings, its
    /// levels and the handles of held assets may be new.
    FARFIELD_NOTICE_RELOADED = 10,
    /// A reload was refused, for the reason in `status`. The last good version goes on.
    FARFIELD_NOTICE_RELOAD_FAILED = 11,
}

/// One thing for the engine to do or to know. The fields that its kind does not name are zero or
/// null. Later versions may add fields at the end.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_change {
    /// What it asks for.
    pub kind: farfield_change_kind,
    /// Its world. Uploads and releases have none, since worlds share assets.
    pub world: farfield_world,
    /// The asset.
    pub asset: farfield_asset_handle,
    /// The kind of the asset's package.
    pub asset_kind: farfield_kind,
    /// The name of the asset, the level or the actor; or the URL.
    pub name: *const c_char,
    /// The asset's content, aligned to 16 bytes. It is farfield's own buffer, not a copy. Null if
    /// its kind has a preparer.
    pub bytes: *const c_void,
    /// How long the content is, or was before it was prepared.
    pub byte_count: usize,
    /// What the preparer made. It is yours from here on.
    pub prepared: *mut c_void,
    /// A pointer to each asset that the upload needs directly, in order of name.
    pub dependencies: *const *const farfield_asset,
    /// How many those are.
    pub dependency_count: usize,
    /// A pointer to each actor.
    pub actors: *const *const farfield_actor,
    /// How many actors there are.
    pub actor_count: usize,
    /// The level.
    pub level: farfield_level,
    /// The state that the level has entered.
    pub level_state: farfield_level_state,
    /// Which notice it is.
    pub notice: farfield_notice,
    /// The kind of failure, if it tells of one.
    pub status: farfield_status,
    /// A line for a log.
    pub message: *const c_char,
    /// The actors that a notice or an event is about.
    pub actor_ids: *const u64,
    /// How many those are.
    pub actor_id_count: usize,
    /// How much higher the cap would have to be for all that is wanted to fit.
    pub shortfall_bytes: u64,
    /// The world position that is the engine's zero from here on.
    pub origin: [f64; 3],
    /// What to add to the engine's positions.
    pub offset: [f64; 3],
    /// The viewer, which may since have been removed.
    pub viewer: farfield_viewer,
    /// True if the level entered the viewer's range, false if it left.
    pub entered: bool,
    /// Which event it is.
    pub event: farfield_event,
    /// The state that the match has entered.
    pub match_state: farfield_match_state,
    /// The event's context.
    pub context: farfield_context,
    /// The player.
    pub player: farfield_player,
}
