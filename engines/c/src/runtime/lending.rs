//! Lays a change out for C, in memory that is used again for the next, and logs it.

use farfield::game::Event;
use farfield::{Actors, Asset, Change, LevelChange, Notice, Runtime, Upload, WorldId};

use super::farfield_change_kind::*;
use super::farfield_notice::*;
use super::{farfield_asset, farfield_change, farfield_change_kind, farfield_runtime};
use crate::abi::*;
use crate::game::farfield_context;
use crate::loader::Made;
use crate::log::farfield_log_level::*;
use crate::log::log;
use crate::world::{Worlds, farfield_world, named_level};

/// What turns the core's handles into C's.
pub(crate) struct Naming<'a> {
    pub(crate) runtime: farfield_runtime,
    pub(crate) core: &'a Runtime,
    pub(crate) worlds: &'a mut Worlds,
}

impl Naming<'_> {
    pub(crate) fn world(&mut self, world: WorldId) -> farfield_world {
        self.worlds.handle_of(world, self.runtime)
    }
}

/// Owns the change that C is reading, and all that it points to.
#[derive(Default)]
pub(super) struct Lender {
    arena: Arena,
    upload: Option<Upload>,
}

impl Lender {
    /// Ends the loan of the last change.
    pub(super) fn take_back(&mut self) {
        self.arena.clear();
        self.upload = None;
    }

    pub(super) fn upload(&self) -> Result<&Upload, Failure> {
        self.upload.as_ref().ok_or_else(|| Failure::invalid("the last change was no upload"))
    }

    /// Null if the header has no kind for it.
    pub(super) fn lend_change(
        &mut self,
        change: Change,
        naming: &mut Naming<'_>,
    ) -> *const farfield_change {
        let lent = match change {
            Change::Upload(upload) => self.take_upload(upload, naming),
            Change::Release(asset) => self.asset(FARFIELD_CHANGE_RELEASE, &asset, naming),
            Change::Spawn(actors) => self.actors(FARFIELD_CHANGE_SPAWN, &actors, naming),
            Change::Despawn(actors) => self.actors(FARFIELD_CHANGE_DESPAWN, &actors, naming),
            Change::Update(actors) => self.actors(FARFIELD_CHANGE_UPDATE, &actors, naming),
            Change::Reparent(actors) => self.actors(FARFIELD_CHANGE_REPARENT, &actors, naming),
            Change::Transfer(actors) => self.actors(FARFIELD_CHANGE_TRANSFER, &actors, naming),
            Change::Activate(actors) => self.actors(FARFIELD_CHANGE_ACTIVATE, &actors, naming),
            Change::Deactivate(actors) => self.actors(FARFIELD_CHANGE_DEACTIVATE, &actors, naming),
            Change::Level(level) => self.level(&level, naming.world(level.world())),
            Change::Notice(world, notice) => {
                if notice == Notice::Closed {
                    naming.worlds.note_closed(world);
                }
                self.notice(&notice, naming.world(world))
            }
            Change::OriginShift(shift) => farfield_change {
                kind: FARFIELD_CHANGE_ORIGIN_SHIFT,
                world: naming.world(shift.world()),
                origin: shift.origin(),
                offset: shift.offset(),
                ..Default::default()
            },
            Change::Interest(interest) => {
                let world = naming.world(interest.world());
                farfield_change {
                    kind: FARFIELD_CHANGE_INTEREST,
                    world,
                    level: naming.worlds.level_of_interest(&interest, naming.core),
                    viewer: world.viewer(interest.viewer()),
                    entered: interest.entered(),
                    ..Default::default()
                }
            }
            _ => return std::ptr::null(),
        };
        self.arena.one(lent)
    }

    pub(super) fn lend_opening(
        &mut self,
        world: farfield_world,
        result: Result<(), Failure>,
    ) -> *const farfield_change {
        let (notice, status, message, level) = match result {
            Ok(()) => {
                (FARFIELD_NOTICE_OPENED, FARFIELD_OK, "the world is open".into(), FARFIELD_LOG_INFO)
            }
            Err(why) => {
                (FARFIELD_NOTICE_OPEN_FAILED, why.status, why.to_string(), FARFIELD_LOG_ERROR)
            }
        };
        log(level, &message);
        let message = self.arena.text(&message);
        self.arena.one(farfield_change { world, notice, status, message, ..Default::default() })
    }

    pub(super) fn lend_event(
        &mut self,
        event: &Event,
        context: farfield_context,
        world: Option<WorldId>,
        naming: &mut Naming<'_>,
    ) -> *const farfield_change {
        let world =
            if let Event::WorldChanged { world, .. } = event { Some(*world) } else { world };
        let lent = farfield_change {
            kind: FARFIELD_CHANGE_EVENT,
            context,
            world: world.map(|world| naming.world(world)).unwrap_or_default(),
            message: self.arena.text(&event.to_string()),
            ..self.arena.event(event, naming.runtime)
        };
        log(if lent.status == FARFIELD_OK { FARFIELD_LOG_INFO } else { FARFIELD_LOG_ERROR }, event);
        self.arena.one(lent)
    }

    fn asset(
        &self,
        kind: farfield_change_kind,
        asset: &Asset,
        naming: &Naming<'_>,
    ) -> farfield_change {
        farfield_change {
            kind,
            asset: naming.runtime.asset(asset),
            asset_kind: kind_to(asset.kind()),
            name: self.arena.text(asset.name()),
            ..Default::default()
        }
    }

    fn take_upload(&mut self, mut upload: Upload, naming: &Naming<'_>) -> farfield_change {
        let lend = |asset| farfield_asset {
            handle: naming.runtime.asset(asset),
            name: self.arena.text(asset.name()),
            kind: kind_to(asset.kind()),
        };
        let (dependencies, dependency_count) =
            self.arena.pointers(upload.dependencies().iter().map(lend));
        let lent = farfield_change {
            dependencies,
            dependency_count,
            prepared: upload.take_prepared().map_or(std::ptr::null_mut(), Made::hand_over),
            bytes: upload.bytes().map_or(std::ptr::null(), |bytes| bytes.as_ptr().cast()),
            byte_count: upload.bytes().map_or(upload.decoded_bytes() as usize, |bytes| bytes.len()),
            ..self.asset(FARFIELD_CHANGE_UPLOAD, upload.asset(), naming)
        };
        self.upload = Some(upload);
        lent
    }

    fn actors(
        &self,
        kind: farfield_change_kind,
        actors: &Actors,
        naming: &mut Naming<'_>,
    ) -> farfield_change {
        let world = naming.world(actors.world());
        let lent = actors.iter().map(|actor| self.arena.actor(actor, world, naming.runtime));
        let (actors, actor_count) = self.arena.pointers(lent);
        farfield_change { kind, world, actors, actor_count, ..Default::default() }
    }

    fn level(&self, level: &LevelChange, world: farfield_world) -> farfield_change {
        match level.error() {
            Some(error) => log(FARFIELD_LOG_ERROR, error),
            None => {
                log(
                    FARFIELD_LOG_DEBUG,
                    format_args!("level {:?}: {}", level.name(), level.state()),
                );
            }
        }
        farfield_change {
            kind: FARFIELD_CHANGE_LEVEL,
            world,
            level: named_level(level.level(), level.name()),
            level_state: level.state().into(),
            name: self.arena.text(level.name()),
            status: level.error().map_or(FARFIELD_OK, status_for),
            message: self.arena.optional_text(level.error()),
            ..Default::default()
        }
    }

    fn notice(&self, notice: &Notice, world: farfield_world) -> farfield_change {
        let arena = &self.arena;
        let message = arena.text(&notice.to_string());
        let mut lent = farfield_change { world, message, ..Default::default() };
        lent.notice = match notice {
            Notice::Closed => FARFIELD_NOTICE_CLOSED,
            Notice::NoViewers => FARFIELD_NOTICE_NO_VIEWERS,
            Notice::DoesNotFit { level, name, shortfall_bytes, .. } => {
                (lent.level, lent.name) = (named_level(*level, name), arena.text(name));
                lent.shortfall_bytes = *shortfall_bytes;
                FARFIELD_NOTICE_DOES_NOT_FIT
            }
            Notice::FellBehind { level, name, .. } => {
                (lent.level, lent.name) = (named_level(*level, name), arena.text(name));
                FARFIELD_NOTICE_FELL_BEHIND
            }
            Notice::FellOut { actor, name, .. } => {
                (lent.actor_ids, lent.actor_id_count) = arena.array([actor.to_bits()]);
                lent.name = arena.text(name);
                FARFIELD_NOTICE_FELL_OUT
            }
            Notice::ActorFailed { actor, error, .. } => {
                (lent.actor_ids, lent.actor_id_count) = arena.array([actor.to_bits()]);
                lent.status = status_for(error);
                FARFIELD_NOTICE_ACTOR_FAILED
            }
            Notice::Orphans { level, name, actors, .. } => {
                (lent.level, lent.name) = (named_level(*level, name), arena.text(name));
                let ids = actors.iter().map(|actor| actor.to_bits());
                (lent.actor_ids, lent.actor_id_count) = arena.array(ids);
                FARFIELD_NOTICE_ORPHANS
            }
            Notice::Reloaded { .. } => FARFIELD_NOTICE_RELOADED,
            Notice::ReloadFailed { error, .. } => {
                lent.status = status_for(error);
                FARFIELD_NOTICE_RELOAD_FAILED
            }
            _ => FARFIELD_NOTICE_OTHER,
        };
        let level = match lent.notice {
            _ if lent.status != FARFIELD_OK => FARFIELD_LOG_ERROR,
            FARFIELD_NOTICE_NO_VIEWERS
            | FARFIELD_NOTICE_DOES_NOT_FIT
            | FARFIELD_NOTICE_FELL_BEHIND
            | FARFIELD_NOTICE_ORPHANS => FARFIELD_LOG_WARNING,
            _ => FARFIELD_LOG_INFO,
        };
        log(level, notice);
        lent
    }
}
