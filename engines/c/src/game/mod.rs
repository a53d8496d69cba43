//! Contexts: lines of worlds, each of which a travel leads to.

mod events;
mod players;
mod travel;

use std::collections::BTreeMap;

use farfield::game::{ContextId, ContextKind, Engine, Game, Phase};

pub use self::events::*;
use self::farfield_context_kind::*;
use self::farfield_phase::*;
pub use self::players::*;
pub use self::travel::*;
use crate::abi::*;
use crate::runtime::{Running, farfield_runtime};
use crate::world::farfield_world;

/// One line of worlds, with its players. It lasts through every travel.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_context {
    /// Opaque. Zero is no context.
    pub id: u64,
}

static CONTEXTS: Registry<(farfield_runtime, ContextId)> = Registry::new("context");

impl farfield_context {
    fn with_running<T>(
        self,
        body: impl FnOnce(&mut Running, farfield_runtime, ContextId) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let (runtime, id) = *CONTEXTS.get(self.id)?;
        runtime.with(|running| body(running, runtime, id))
    }

    fn with<T>(
        self,
        body: impl FnOnce(&mut Game<'_>, farfield_runtime) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        self.with_running(|running, runtime, id| body(&mut running.engine.game(id)?, runtime))
    }
}

/// The handles of one runtime's contexts.
#[derive(Default)]
pub(crate) struct Contexts(BTreeMap<ContextId, farfield_context>);

impl Contexts {
    pub(crate) fn handle_of(&self, id: ContextId) -> farfield_context {
        self.0.get(&id).copied().unwrap_or_default()
    }

    pub(crate) fn forget_removed(&mut self, engine: &Engine) {
        let removed = self.0.extract_if(.., |id, _| engine.context(*id).is_err());
        removed.for_each(|(_, handle)| _ = CONTEXTS.remove(handle.id));
    }
}

impl Drop for Contexts {
    fn drop(&mut self) {
        self.0.values().for_each(|handle| _ = CONTEXTS.remove(handle.id));
    }
}

/// What a context's worlds are for.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum farfield_context_kind {
    /// They are played, under the mode `base` or `match`. That spawns actors of the classes
    /// `GameState` and `Session`, and others for each player.
    FARFIELD_CONTEXT_GAME = 0,
    /// They are only streamed, with no mode and no players.
    FARFIELD_CONTEXT_PLAIN = 1,
    /// They are loaded, and spawn nothing.
    FARFIELD_CONTEXT_INACTIVE = 2,
}

choices!(farfield_context_kind:
    FARFIELD_CONTEXT_GAME, FARFIELD_CONTEXT_PLAIN, FARFIELD_CONTEXT_INACTIVE
);

/// A context's settings.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_context_desc {
    /// `sizeof(farfield_context_desc)`.
    pub size: usize,
    /// What its worlds are for.
    pub kind: MaybeUninit<farfield_context_kind>,
}

sized!(farfield_context_desc, kind);

/// Adds a context, whose world is empty until it has travelled. It lasts until you close it or
/// destroy the runtime.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_context_create(
    runtime: farfield_runtime,
    desc: *const farfield_context_desc,
    out_context: *mut farfield_context,
) -> farfield_status {
    guard(|| {
        let out = output(out_context, "out_context")?;
        let kind = match choice(descriptor(desc)?.kind, "kind")? {
            FARFIELD_CONTEXT_GAME => ContextKind::Game,
            FARFIELD_CONTEXT_PLAIN => ContextKind::Preview,
            FARFIELD_CONTEXT_INACTIVE => ContextKind::Inactive,
        };
        runtime.with(|running| {
            let id = running.engine.add_context(kind).id();
            out.id = CONTEXTS.insert((runtime, id));
            running.contexts.0.insert(id, *out);
            Ok(())
        })
    })
}

/// Has the next frame end a context's play and close its world. Both are gone in the frame after
/// `FARFIELD_NOTICE_CLOSED`.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_context_close(context: farfield_context) -> farfield_status {
    guard(|| context.with_running(|running, _, id| Ok(running.engine.remove_context(id)?)))
}

/// How far a context's current world has come.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum farfield_phase {
    /// It is the empty one that a context starts with.
    FARFIELD_PHASE_EMPTY = 0,
    /// The world before it is despawning, or its persistent level is spawning.
    FARFIELD_PHASE_ENTERING = 1,
    /// It has been arrived at.
    FARFIELD_PHASE_PLAYING = 2,
    /// It is the transition map.
    FARFIELD_PHASE_IN_TRANSITION = 3,
    /// It is closing, and the context goes with it.
    FARFIELD_PHASE_ENDED = 4,
}

/// Where a context stands. Later versions may add fields at the end.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_context_info {
    /// Its current world. There always is one.
    pub world: farfield_world,
    /// The URL of its current map; in the transition map, of the one before.
    pub url: *const c_char,
    /// Where it is travelling to, or null.
    pub destination: *const c_char,
    /// Those who are logged in, in order.
    pub players: *const farfield_player,
    /// How many those are.
    pub player_count: usize,
    /// The game time that has been played.
    pub elapsed_seconds: f64,
    /// How far its world has come.
    pub phase: farfield_phase,
    /// The state of its match.
    pub match_state: farfield_match_state,
    /// Whether play is paused.
    pub is_paused: bool,
}

/// Describes a context. The answer is lent.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_context_describe(
    context: farfield_context,
    out_info: *mut *const farfield_context_info,
) -> farfield_status {
    guard(|| {
        let out = output(out_info, "out_info")?;
        *out = answer("farfield_context_describe", |arena| {
            context.with_running(|running, runtime, id| {
                let context = running.engine.context(id)?;
                let (players, player_count) =
                    arena.array(context.players().map(|player| runtime.player(player.id())));
                Ok(arena.one(farfield_context_info {
                    world: running.worlds.handle_of(context.world_id(), runtime),
                    url: arena.text(&context.last_url().to_string()),
                    destination: arena.optional_text(context.pending_travel()),
                    players,
                    player_count,
                    elapsed_seconds: context.state().elapsed().as_secs_f64(),
                    phase: match context.phase() {
                        Phase::Empty => FARFIELD_PHASE_EMPTY,
                        Phase::Playing => FARFIELD_PHASE_PLAYING,
                        Phase::InTransition => FARFIELD_PHASE_IN_TRANSITION,
                        Phase::Ended => FARFIELD_PHASE_ENDED,
                        _ => FARFIELD_PHASE_ENTERING,
                    },
                    match_state: context.state().match_state().map(Into::into).unwrap_or_default(),
                    is_paused: context.state().is_paused(),
                }))
            })
        })?;
        Ok(())
    })
}
