//! The runtime, the game instance and the list of contexts.

mod builder;
mod flush;
mod frame;
mod registry;

use std::any::Any;
use std::collections::VecDeque;
use std::path::Path;
use std::time::Duration;

use farfield_world::{Runtime, WorldId};

pub use self::builder::EngineBuilder;
pub use self::frame::{Frame, Output};
use self::registry::Registry;
use crate::{
    Context, ContextId, ContextKind, Error, ErrorKind, Event, Game, GameInstance, Phase, Travel,
    Url,
};

/// A world that has been closed, and that the runtime still has.
struct Retired {
    context: ContextId,
    world: WorldId,
    /// The host has been given its last change.
    told: bool,
}

/// What every context's hooks can reach.
pub(crate) struct Shared {
    pub(crate) runtime: Runtime,
    pub(crate) registry: Registry,
    /// `None` while one of its hooks runs, too.
    pub(crate) instance: Option<Box<dyn GameInstance>>,
    pub(crate) transition_map: Option<String>,
    pub(crate) events: VecDeque<(ContextId, Event)>,
    pub(crate) players_made: u64,
    /// The sum of every frame's `dt`.
    pub(crate) now: Duration,
    /// The open frame is a flush, in which no game time passes.
    pub(crate) is_flushing: bool,
    retired: Vec<Retired>,
}

impl Shared {
    pub(crate) fn instance<I: GameInstance>(&self) -> Option<&I> {
        (self.instance.as_deref()? as &dyn Any).downcast_ref()
    }

    pub(crate) fn instance_mut<I: GameInstance>(&mut self) -> Option<&mut I> {
        (self.instance.as_deref_mut()? as &mut dyn Any).downcast_mut()
    }

    pub(crate) fn has_retired(&self, context: ContextId) -> bool {
        self.retired.iter().any(|retired| retired.context == context)
    }
}

impl Game<'_> {
    /// Closes a world of this context. It is removed in the frame after its last change.
    pub(crate) fn retire(&mut self, world: WorldId) {
        if self.shared.runtime.close_world(world).is_ok() {
            self.shared.retired.push(Retired { context: self.context.id, world, told: false });
        }
    }
}

/// One runtime, with any number of contexts that play on it.
///
/// It belongs to the game thread. Hooks never run inside each other, and only in its frames
/// or as it [begins to close](Self::begin_close).
pub struct Engine {
    shared: Shared,
    contexts: Vec<Context>,
    contexts_made: u64,
    /// Set while a frame is open.
    turn: Option<frame::Turn>,
    /// Set if the latest frame is a flush.
    flush: Option<flush::Flush>,
    keeps_garbage: bool,
}

fn no_such_context(id: ContextId) -> Error {
    Error::new(ErrorKind::Stale, format_args!("{id} has been removed"))
}

impl Engine {
    fn new(
        runtime: Runtime,
        registry: Registry,
        instance: Option<Box<dyn GameInstance>>,
        transition_map: Option<String>,
    ) -> Self {
        let (events, players_made, now, retired) = Default::default();
        let shared = Shared {
            runtime,
            registry,
            instance,
            transition_map,
            events,
            players_made,
            now,
            is_flushing: false,
            retired,
        };
        let contexts = Vec::new();
        Self { shared, contexts, contexts_made: 0, turn: None, flush: None, keeps_garbage: false }
    }

    /// Mounts an archive, with the defaults and no context yet.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::builder().open(path)
    }

    /// For modes, scripts and other settings.
    pub fn builder() -> EngineBuilder {
        EngineBuilder::default()
    }

    /// Its runtime.
    pub fn runtime(&self) -> &Runtime {
        &self.shared.runtime
    }

    /// Its runtime, for uploads, holds, saves, the cap and worlds of your own. Open frames through
    /// the engine, and leave closing and removing the contexts' worlds to it.
    pub fn runtime_mut(&mut self) -> &mut Runtime {
        &mut self.shared.runtime
    }

    /// The game instance, if it is an `I`.
    pub fn instance<I: GameInstance>(&self) -> Option<&I> {
        self.shared.instance()
    }

    /// The game instance, to change.
    pub fn instance_mut<I: GameInstance>(&mut self) -> Option<&mut I> {
        self.shared.instance_mut()
    }

    /// Adds a context, whose world is empty until it has travelled. Keep its [`id`](Context::id).
    pub fn add_context(&mut self, kind: ContextKind) -> Game<'_> {
        let runtime = &mut self.shared.runtime;
        let world = runtime.add_world(runtime.empty_map("").expect("the builder made one"));
        self.contexts_made += 1;
        let context = Context::new(ContextId::from_bits(self.contexts_made), kind, world);
        let mut game = Game { shared: &mut self.shared, context: self.contexts.push_mut(context) };
        game.update_visibility();
        game
    }

    /// Adds a context that plays a copy of an editor's world, with the edits made so far. Of `url`
    /// the options and the portal count. The editor's world is left untouched.
    pub fn play_in_editor(&mut self, editor: ContextId, url: &str) -> Result<Game<'_>, Error> {
        let url: Url = url.parse()?;
        let editor = self.game(editor)?;
        if editor.kind.plays() || editor.phase() != Phase::Playing || url.host().is_some() {
            return Err(Error::invalid("only a map that is open in an editor can be played in it"));
        }
        let url = url.with_map(editor.world().map_name())?;
        url.option("game").map(|mode| editor.shared.registry.check_mode(mode)).transpose()?;
        let travel = Travel::from(url).restore(editor.world().save());
        let mut game = self.add_context(ContextKind::PlayInEditor);
        game.travel(travel).map(|()| game)
    }

    /// Has the next frame end a context's play and close its world. The context is gone in the
    /// frame after its last change.
    pub fn remove_context(&mut self, id: ContextId) -> Result<(), Error> {
        self.game(id)?.context.ending = true;
        Ok(())
    }

    /// Its contexts, oldest first.
    pub fn contexts(&self) -> impl ExactSizeIterator<Item = &Context> {
        self.contexts.iter()
    }

    /// One context, to read.
    pub fn context(&self, id: ContextId) -> Result<&Context, Error> {
        self.contexts().find(|context| context.id == id).ok_or_else(|| no_such_context(id))
    }

    /// One context, to act in.
    pub fn game(&mut self, id: ContextId) -> Result<Game<'_>, Error> {
        let context = self.contexts.iter_mut().find(|context| context.id == id);
        Ok(Game { shared: &mut self.shared, context: context.ok_or_else(|| no_such_context(id))? })
    }

    fn each_game(&mut self, mut visit: impl FnMut(&mut Game<'_>)) {
        for context in &mut self.contexts {
            visit(&mut Game { shared: &mut self.shared, context });
        }
    }

    /// Ends every context's play now, and has the coming frames, within their budgets, despawn
    /// and release everything. [`close`](Self::close) does it all at once.
    pub fn begin_close(&mut self) {
        self.each_game(|game| game.end());
        self.shared.runtime.begin_close();
    }

    /// Whether closing has ended, and the host has heard all.
    pub fn is_closed(&self) -> bool {
        self.shared.events.is_empty() && self.shared.runtime.is_closed()
    }

    /// Removes the worlds whose end the host has had a frame to act on, and contexts with them.
    fn bury_worlds(&mut self) {
        let Shared { runtime, retired, .. } = &mut self.shared;
        for Retired { world, .. } in retired.extract_if(.., |retired| retired.told) {
            // The host may have removed it already, as it would a world of its own.
            _ = runtime.remove_world(world);
            self.contexts.retain(|context| context.world != world);
        }
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Engine").field("contexts", &self.contexts).finish_non_exhaustive()
    }
}
