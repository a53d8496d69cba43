//! A change, as C reads it.

use std::ffi::c_char;

use crate::viewer::farfield_viewer;

/// An asset, from its upload to its release. Each upload gets a new one.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_asset_handle {
    /// What to key the engine's copy by. Zero is no asset.
    pub id: u64,
}

/// An actor, from its spawn to its despawn. Each spawn gets a new one.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_actor_handle {
    /// What to key the engine's object by. Zero is no actor.
    pub id: u64,
}

/// One actor of a change. Later versions may add fields at the end.
#[repr(C)]
#[derive(Debug)]
pub struct farfield_actor {
    /// Its handle.
    pub handle: farfield_actor_handle,
    /// Its parent, which is spawned whenever it is; zero for a root.
    pub parent: farfield_actor_handle,
    /// Its id, which is the same in every spawn, run and cook.
    pub id: u64,
    /// Its name, which need not be unique.
    pub name: *const c_char,
    /// Its class; empty if it has none.
    pub class_name: *const c_char,
    /// Its assets, in order. They are uploaded.
    pub assets: *const farfield_asset_handle,
    /// How many assets it has.
    pub asset_count: usize,
    /// Its transform to its parent, or for a root to the origin. Column-major.
    pub local_matrix: [f32; 16],
    /// Its transform to the origin, for an engine with no hierarchy. Column-major.
    pub matrix: [f32; 16],
    /// The level that it belongs to.
    pub level: u32,
    /// Whether it should stay still until it is activated.
    pub has_physics: bool,
    /// In an update, whether its transform is among what changed.
    pub was_moved: bool,
}

/// What a change asks for, and which of its fields are set. Skip any that you do not know.
#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum farfield_change_kind {
    /// Make the engine's copy of `asset`, from `bytes`. It has a `name` and an `asset_kind`, and
    /// comes after the assets that it depends on.
    FARFIELD_CHANGE_UPLOAD = 1,
    /// Create `actors`, in order. Parents come first.
    FARFIELD_CHANGE_SPAWN = 2,
    /// Remove `actors`, in order. Parents come last.
    FARFIELD_CHANGE_DESPAWN = 3,
    /// Free the engine's copy of `asset`, which no actor uses. It has a `name` and an `asset_kind`.
    FARFIELD_CHANGE_RELEASE = 4,
    /// `level`, called `name`, is now in `level_state`. If it failed, `message` says why.
    FARFIELD_CHANGE_LEVEL = 5,
    /// `message` is a line for a log.
    #[default]
    FARFIELD_CHANGE_NOTICE = 6,
    /// The ground around `actors` is there: start simulating them.
    FARFIELD_CHANGE_ACTIVATE = 7,
    /// Stop simulating `actors`.
    FARFIELD_CHANGE_DEACTIVATE = 8,
    /// `actors` have new transforms or properties.
    FARFIELD_CHANGE_UPDATE = 9,
    /// `actors` have new parents, or none, and transforms relative to those.
    FARFIELD_CHANGE_REPARENT = 10,
    /// `actors` now belong to another level.
    FARFIELD_CHANGE_TRANSFER = 11,
    /// Add `offset` to every root actor and to the camera: `origin` is now the engine's zero.
    FARFIELD_CHANGE_ORIGIN_SHIFT = 12,
    /// `level` has `entered` or left the range of `viewer`.
    FARFIELD_CHANGE_INTEREST = 13,
}

/// How far a level has come.
#[repr(u32)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum farfield_level_state {
    /// The change is not about a level's state.
    #[default]
    FARFIELD_LEVEL_NONE = 0,
    /// Taken out of the world for good.
    FARFIELD_LEVEL_REMOVED = 1,
    /// Not in memory, except perhaps as garbage.
    FARFIELD_LEVEL_UNLOADED = 2,
    /// Waiting for memory, being read, or having its assets uploaded.
    FARFIELD_LEVEL_LOADING = 3,
    /// It could not be loaded.
    FARFIELD_LEVEL_FAILED_TO_LOAD = 4,
    /// Its assets are with the engine, and none of its actors is.
    FARFIELD_LEVEL_LOADED_NOT_VISIBLE = 5,
    /// Its actors are being spawned.
    FARFIELD_LEVEL_MAKING_VISIBLE = 6,
    /// All its actors are spawned.
    FARFIELD_LEVEL_LOADED_VISIBLE = 7,
    /// Its actors are being despawned.
    FARFIELD_LEVEL_MAKING_INVISIBLE = 8,
}

/// One thing for the engine to do or to know. The fields that its kind does not name are zero or
/// null. Later versions may add fields at the end.
#[repr(C)]
#[derive(Debug, Default)]
pub struct farfield_change {
    /// What it asks for.
    pub kind: farfield_change_kind,
    /// The kind of the asset's package, such as `MESH`. It does not end with a NUL.
    pub asset_kind: [u8; 4],
    /// The asset.
    pub asset: farfield_asset_handle,
    /// The name of the asset or the level.
    pub name: *const c_char,
    /// The asset's content, aligned to 16 bytes. It is farfield's own buffer, not a copy.
    pub bytes: *const u8,
    /// How long the content is.
    pub byte_count: usize,
    /// A pointer to each actor.
    pub actors: *const *const farfield_actor,
    /// How many actors there are.
    pub actor_count: usize,
    /// The level's number within its world.
    pub level: u32,
    /// The state that the level has entered.
    pub level_state: farfield_level_state,
    /// A notice, or why a level failed.
    pub message: *const c_char,
    /// The world position that is the engine's zero from here on.
    pub origin: [f64; 3],
    /// What to add to the engine's positions.
    pub offset: [f64; 3],
    /// The viewer.
    pub viewer: farfield_viewer,
    /// True if the level entered the viewer's range, false if it left.
    pub entered: bool,
}
