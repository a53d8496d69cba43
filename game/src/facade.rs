//! The short calls that take effect at once.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Deref;

use farfield_world::{Actor, LevelRequest, Promise, Runtime, Value, WorldState};

use crate::engine::Shared;
use crate::{
    Context, ContextKind, Error, ErrorKind, Event, GameInstance, GameMode, HookResult, PlayerId,
    PlayerState, Session,
};

const REMOVED: &str = "a context's world was removed from the runtime behind its back";

/// The way into one context, for the host and for every hook. It dereferences to the [`Context`].
///
/// No call runs a hook. One that leads to hooks, such as [`login`](Self::login), is a **request**:
/// it is queued, and a frame carries it out after the hook that made it has returned, in the order
/// asked and as the budget allows. A request that cannot be carried out gives an
/// [`Event::Error`]. A travel starts with the next frame. All else takes effect at once.
pub struct Game<'a> {
    pub(crate) shared: &'a mut Shared,
    pub(crate) context: &'a mut Context,
}

impl Game<'_> {
    /// The current world.
    pub fn world(&self) -> &WorldState {
        self.shared.runtime.world(self.context.world).expect(REMOVED)
    }

    /// The current world, to change.
    pub fn world_mut(&mut self) -> &mut WorldState {
        self.shared.runtime.world_mut(self.context.world).expect(REMOVED)
    }

    /// The engine's runtime.
    pub fn runtime(&self) -> &Runtime {
        &self.shared.runtime
    }

    /// See [`Engine::runtime_mut`](crate::Engine::runtime_mut).
    pub fn runtime_mut(&mut self) -> &mut Runtime {
        &mut self.shared.runtime
    }

    /// The game instance, if it is an `I`. Inside its own hooks this is `None`.
    pub fn instance<I: GameInstance>(&self) -> Option<&I> {
        self.shared.instance()
    }

    /// The game instance, to change.
    pub fn instance_mut<I: GameInstance>(&mut self) -> Option<&mut I> {
        self.shared.instance_mut()
    }

    /// The [mode](Context::mode), to change.
    pub fn mode_mut<M: GameMode>(&mut self) -> Option<&mut M> {
        (self.context.play.mode.as_deref_mut()? as &mut dyn Any).downcast_mut()
    }

    /// The mode's session, to change.
    pub fn session_mut(&mut self) -> Option<&mut Session> {
        self.context.play.rules.as_mut().map(|rules| &mut rules.session)
    }

    /// A player's name, score and properties, to change.
    pub fn player_state_mut(&mut self, id: PlayerId) -> Result<&mut PlayerState, Error> {
        self.context.play.state.players.get_mut(&id).ok_or_else(|| not_logged_in(id))
    }

    /// The game state's properties, to change.
    pub fn state_properties_mut(&mut self) -> &mut BTreeMap<String, Value> {
        &mut self.context.play.state.properties
    }

    /// Asks for a streaming level to be visible. See [`WorldState::load_level`].
    pub fn load_level(&mut self, name: &str) -> Result<Promise, Error> {
        self.world_mut().load_level(name, LevelRequest::visible())
    }

    /// Withdraws that. See [`WorldState::unload_level`].
    pub fn unload_level(&mut self, name: &str) -> Result<Promise, Error> {
        self.world_mut().unload_level(name)
    }

    /// A spawned actor of that name.
    pub fn find_actor(&self, name: &str) -> Option<Actor> {
        self.world().actors_named(name).next()
    }

    /// The spawned actors of that class.
    pub fn actors_of_class<'a>(&'a self, class: &'a str) -> impl Iterator<Item = Actor> + 'a {
        self.world().actors_of_class(class)
    }

    /// Switches among the kinds that are not played, as when an editor puts a map aside.
    pub fn set_kind(&mut self, kind: ContextKind) -> Result<(), Error> {
        if kind.plays() || self.kind.plays() {
            let why = format!("a context cannot go from {:?} to {kind:?}", self.kind);
            return Err(Error::invalid(why));
        }
        self.context.kind = kind;
        self.update_visibility();
        Ok(())
    }

    pub(crate) fn update_visibility(&mut self) {
        let hidden = self.veiled || self.kind == ContextKind::Inactive;
        self.world_mut().set_hidden(hidden);
    }

    pub(crate) fn reborrow(&mut self) -> Game<'_> {
        Game { shared: self.shared, context: self.context }
    }

    pub(crate) fn emit(&mut self, event: Event) {
        self.shared.events.push_back((self.context.id, event));
    }

    /// Tells the host of an error, and goes on.
    pub(crate) fn report<T>(&mut self, result: Result<T, Error>) -> Option<T> {
        result.map_err(|error| self.emit(Event::Error(error))).ok()
    }

    pub(crate) fn report_hook(&mut self, hook: impl std::fmt::Display, result: HookResult) {
        self.report(result.map_err(|why| Error::new(ErrorKind::Hook, why).about(hook)));
    }

    /// Lends the mode out for one call, if there is one.
    pub(crate) fn ask_mode<T>(
        &mut self,
        call: impl FnOnce(&mut dyn GameMode, &mut Game<'_>) -> T,
    ) -> Option<T> {
        let mut mode = self.context.play.mode.take()?;
        let answer = call(&mut *mode, &mut self.reborrow());
        self.context.play.mode = Some(mode);
        Some(answer)
    }

    pub(crate) fn tell_mode(
        &mut self,
        hook: &str,
        call: impl FnOnce(&mut dyn GameMode, &mut Game<'_>) -> HookResult,
    ) {
        if let Some(failed @ Err(_)) = self.ask_mode(call) {
            self.report_hook(format!("`{hook}` of the mode {:?}", self.state().mode), failed);
        }
    }
}

pub(crate) fn not_logged_in(id: PlayerId) -> Error {
    Error::new(ErrorKind::Stale, format_args!("{id} is not logged in"))
}

impl Deref for Game<'_> {
    type Target = Context;

    fn deref(&self) -> &Context {
        self.context
    }
}

impl std::fmt::Debug for Game<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Game").field(self.context).finish()
    }
}
