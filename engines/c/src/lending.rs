//! Lays a change out for C, in buffers that are used again for the next.

use std::ffi::c_char;

use farfield::loader::Bytes;
use farfield::{Actor, Asset, Change, LevelState};

use crate::change::farfield_change_kind::*;
use crate::change::farfield_level_state::*;
use crate::change::*;
use crate::viewer::farfield_viewer;

/// Owns the change that C is reading, and all that it points to.
#[derive(Default)]
pub(crate) struct Lender {
    /// Holds one. It is a `Vec` so that, like the rest, it lies outside what later calls borrow.
    change: Vec<farfield_change>,
    bytes: Option<Bytes>,
    text: Vec<u8>,
    assets: Vec<farfield_asset_handle>,
    actors: Vec<farfield_actor>,
    actor_pointers: Vec<*const farfield_actor>,
}

// SAFETY: its pointers lead only into the buffers that it owns, which no thread is tied to.
unsafe impl Send for Lender {}

impl Lender {
    /// Ends the loan of the last change.
    pub(crate) fn take_back(&mut self) {
        self.change.clear();
        self.bytes = None;
        self.text.clear();
        self.assets.clear();
        self.actors.clear();
        self.actor_pointers.clear();
    }

    /// The change as C reads it, until it is taken back. `None` if the header has no kind for it.
    pub(crate) fn lend(&mut self, change: &Change) -> Option<*const farfield_change> {
        let lent = match change {
            Change::Upload(upload) => {
                let asset = self.asset(FARFIELD_CHANGE_UPLOAD, upload.asset());
                self.bytes = upload.bytes().cloned();
                let bytes = self.bytes.as_deref().unwrap_or_default();
                farfield_change { bytes: bytes.as_ptr(), byte_count: bytes.len(), ..asset }
            }
            Change::Release(asset) => self.asset(FARFIELD_CHANGE_RELEASE, asset),
            Change::Spawn(actors) => self.actors(FARFIELD_CHANGE_SPAWN, actors),
            Change::Despawn(actors) => self.actors(FARFIELD_CHANGE_DESPAWN, actors),
            Change::Update(actors) => self.actors(FARFIELD_CHANGE_UPDATE, actors),
            Change::Reparent(actors) => self.actors(FARFIELD_CHANGE_REPARENT, actors),
            Change::Transfer(actors) => self.actors(FARFIELD_CHANGE_TRANSFER, actors),
            Change::Activate(actors) => self.actors(FARFIELD_CHANGE_ACTIVATE, actors),
            Change::Deactivate(actors) => self.actors(FARFIELD_CHANGE_DEACTIVATE, actors),
            Change::Level(level) => {
                let name = self.push_text(level.name());
                let message = level.error().map(|error| self.push_text(&error.to_string()));
                farfield_change {
                    kind: FARFIELD_CHANGE_LEVEL,
                    level: level.level().index(),
                    level_state: level_state(level.state())?,
                    name: self.text_at(name),
                    message: message.map_or(std::ptr::null(), |at| self.text_at(at)),
                    ..Default::default()
                }
            }
            Change::Notice(_, notice) => {
                let message = self.push_text(&notice.to_string());
                let message = self.text_at(message);
                farfield_change { kind: FARFIELD_CHANGE_NOTICE, message, ..Default::default() }
            }
            Change::OriginShift(shift) => farfield_change {
                kind: FARFIELD_CHANGE_ORIGIN_SHIFT,
                origin: shift.origin(),
                offset: shift.offset(),
                ..Default::default()
            },
            Change::Interest(interest) => farfield_change {
                kind: FARFIELD_CHANGE_INTEREST,
                level: interest.level().index(),
                viewer: farfield_viewer { id: interest.viewer().to_bits() },
                entered: interest.entered(),
                ..Default::default()
            },
            _ => return None,
        };
        self.change.push(lent);
        self.change.last().map(std::ptr::from_ref)
    }

    fn push_text(&mut self, text: &str) -> usize {
        let at = self.text.len();
        self.text.extend_from_slice(text.as_bytes());
        self.text.push(0);
        at
    }

    /// The buffer may move as it grows, so this comes after the change's last `push_text`.
    fn text_at(&self, at: usize) -> *const c_char {
        self.text[at..].as_ptr().cast()
    }

    fn asset(&mut self, kind: farfield_change_kind, asset: &Asset) -> farfield_change {
        let name = self.push_text(asset.name());
        farfield_change {
            kind,
            asset: handle_of(asset),
            asset_kind: asset.kind().to_bytes(),
            name: self.text_at(name),
            ..Default::default()
        }
    }

    fn actors(&mut self, kind: farfield_change_kind, actors: &[Actor]) -> farfield_change {
        let (mut text, mut assets) = (self.text.len(), self.assets.len());
        for actor in actors {
            self.push_text(actor.name());
            self.push_text(actor.class());
            self.assets.extend(actor.assets().map(handle_of));
        }
        for actor in actors {
            let class = text + actor.name().len() + 1;
            let asset_count = actor.assets().count();
            self.actors.push(farfield_actor {
                handle: farfield_actor_handle { id: actor.handle().to_bits() },
                parent: farfield_actor_handle { id: actor.parent().map_or(0, |it| it.to_bits()) },
                id: actor.id().to_bits(),
                name: self.text_at(text),
                class_name: self.text_at(class),
                assets: self.assets[assets..].as_ptr(),
                asset_count,
                local_matrix: actor.local_matrix(),
                matrix: actor.matrix(),
                level: actor.level().index(),
                has_physics: actor.has_physics(),
                was_moved: actor.was_moved(),
            });
            text = class + actor.class().len() + 1;
            assets += asset_count;
        }
        self.actor_pointers.extend(self.actors.iter().map(std::ptr::from_ref));
        let (actors, actor_count) = (self.actor_pointers.as_ptr(), actors.len());
        farfield_change { kind, actors, actor_count, ..Default::default() }
    }
}

fn handle_of(asset: &Asset) -> farfield_asset_handle {
    farfield_asset_handle { id: asset.handle().to_bits() }
}

fn level_state(state: LevelState) -> Option<farfield_level_state> {
    Some(match state {
        LevelState::Removed => FARFIELD_LEVEL_REMOVED,
        LevelState::Unloaded => FARFIELD_LEVEL_UNLOADED,
        LevelState::Loading => FARFIELD_LEVEL_LOADING,
        LevelState::FailedToLoad => FARFIELD_LEVEL_FAILED_TO_LOAD,
        LevelState::LoadedNotVisible => FARFIELD_LEVEL_LOADED_NOT_VISIBLE,
        LevelState::MakingVisible => FARFIELD_LEVEL_MAKING_VISIBLE,
        LevelState::LoadedVisible => FARFIELD_LEVEL_LOADED_VISIBLE,
        LevelState::MakingInvisible => FARFIELD_LEVEL_MAKING_INVISIBLE,
        _ => return None,
    })
}
