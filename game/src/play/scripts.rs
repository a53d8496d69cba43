//! Running the scripts of visible levels.

use std::collections::BTreeMap;
use std::ops::{Bound, Deref, DerefMut};
use std::time::Duration;

use farfield_world::{Actor, ActorDef, ActorId, LevelId, LevelState, OriginShift, Value, ValueRef};

use crate::requests::Request;
use crate::{Game, HookResult, LevelScript};

const CLASS: &str = "LevelScript";
const PROPERTY: &str = "script";

/// The actor that gives a level the script [registered](crate::EngineBuilder::script) as `class`.
/// Properties that you add are there for the script to [read](Script::actor).
pub fn script_actor(level: &str, class: &str) -> ActorDef {
    let id = ActorId::from_key("@script").child(level);
    ActorDef::new(id, CLASS).class(CLASS).manager(true).property(PROPERTY, class)
}

type Key = (LevelId, ActorId);

pub(crate) type Scripts = BTreeMap<Key, Running>;

pub(crate) struct Running {
    class: String,
    /// `None` while one of its hooks runs.
    script: Option<Box<dyn LevelScript>>,
    input: bool,
    /// A reset has taken its level away for the moment.
    asleep: bool,
}

/// What a script's hooks are given. It dereferences to the [`Game`].
#[derive(Debug)]
pub struct Script<'a> {
    game: Game<'a>,
    key: Key,
}

impl Script<'_> {
    /// The script's level.
    pub fn level(&self) -> LevelId {
        self.key.0
    }

    /// The actor that names the script, while it is spawned.
    pub fn actor(&self) -> Option<Actor> {
        self.world().actor(self.key.1)
    }

    /// Requests that the scripts of all other visible levels hear an event.
    pub fn send_event(&mut self, name: &str, value: impl Into<Value>) {
        let from = Some(self.level());
        self.request(Request::ScriptEvent { from, name: name.into(), value: value.into() });
    }

    /// Whether it hears [input](Game::send_input), as it does at first.
    pub fn is_input_enabled(&self) -> bool {
        self.play.scripts[&self.key].input
    }

    /// Switches its input on or off, at once.
    pub fn set_input_enabled(&mut self, enabled: bool) {
        self.game.running(self.key).input = enabled;
    }
}

impl<'a> Deref for Script<'a> {
    type Target = Game<'a>;

    fn deref(&self) -> &Game<'a> {
        &self.game
    }
}

impl DerefMut for Script<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.game
    }
}

impl Game<'_> {
    fn running(&mut self, key: Key) -> &mut Running {
        self.context.play.scripts.get_mut(&key).expect("no hook can end a script")
    }

    fn tell_script(
        &mut self,
        key: Key,
        hook: &str,
        call: impl FnOnce(&mut dyn LevelScript, &mut Script<'_>) -> HookResult,
    ) {
        let Some(mut script) = self.running(key).script.take() else { return };
        let result = call(&mut *script, &mut Script { game: self.reborrow(), key });
        self.running(key).script = Some(script);
        if result.is_err() {
            let hook = format!("`{hook}` of the script {:?}", self.running(key).class);
            self.report_hook(hook, result);
        }
    }

    /// In order of level, and with no allocation.
    fn tell_scripts(
        &mut self,
        hook: &str,
        hears: impl Fn(LevelId, &Running) -> bool,
        call: impl Fn(&mut dyn LevelScript, &mut Script<'_>) -> HookResult,
    ) {
        let mut from = Bound::Unbounded;
        while let Some((&key, running)) = self.play.scripts.range((from, Bound::Unbounded)).next() {
            from = Bound::Excluded(key);
            if !running.asleep && hears(key.0, running) {
                self.tell_script(key, hook, &call);
            }
        }
    }

    /// Starts the scripts of one level, or of all that are visible.
    pub(super) fn begin_scripts(&mut self, level: Option<LevelId>) {
        if !self.kind.plays() {
            return;
        }
        let world = self.world();
        let is_due = |actor: &Actor| match level {
            Some(level) => actor.level() == level,
            None => world.level_state(actor.level()) == LevelState::LoadedVisible,
        };
        let mut actors: Vec<_> = world.actors_of_class(CLASS).filter(is_due).collect();
        actors.sort_unstable_by_key(|actor| (actor.level(), actor.id()));
        for actor in actors {
            let key = (actor.level(), actor.id());
            if self.play.scripts.contains_key(&key) {
                continue;
            }
            let class = actor.property(PROPERTY).and_then(ValueRef::as_str).unwrap_or_default();
            let made = self.shared.registry.make_script(class);
            let made = made.map_err(|it| it.about(format_args!("level {:?}", actor.level_name())));
            if let script @ Some(_) = self.report(made) {
                let running = Running { class: class.into(), script, input: true, asleep: false };
                self.context.play.scripts.insert(key, running);
                self.tell_script(key, "begin_play", |script, it| script.begin_play(it));
            }
        }
    }

    pub(super) fn follow_level(&mut self, level: LevelId, state: LevelState) {
        let all = (level, ActorId::from_bits(0))..=(level, ActorId::from_bits(u64::MAX));
        let keys: Vec<_> = self.play.scripts.range(all).map(|(&key, _)| key).collect();
        for key in keys {
            match state {
                LevelState::MakingInvisible if self.play.reset.is_some() => {
                    self.running(key).asleep = true;
                }
                LevelState::MakingInvisible | LevelState::Unloaded => self.end_script(key),
                LevelState::LoadedVisible if std::mem::take(&mut self.running(key).asleep) => {
                    self.tell_script(key, "level_reset", |script, it| script.level_reset(it));
                }
                _ => {}
            }
        }
        if state == LevelState::LoadedVisible {
            self.begin_scripts(Some(level));
        }
    }

    /// Ends the scripts that a reload has taken from their levels, and starts those that it has
    /// brought. The rest go on as they were.
    pub(super) fn follow_reload(&mut self) {
        let is_named = |&(level, id): &Key, running: &Running| {
            let actor =
                self.world().actor(id).filter(|it| it.level() == level && it.class() == CLASS);
            actor.is_some_and(|it| {
                it.property(PROPERTY).and_then(ValueRef::as_str) == Some(&running.class)
            })
        };
        let gone = self.play.scripts.iter().filter(|(key, it)| !it.asleep && !is_named(key, it));
        for key in gone.map(|(&key, _)| key).collect::<Vec<_>>() {
            self.end_script(key);
        }
        self.begin_scripts(None);
    }

    fn end_script(&mut self, key: Key) {
        self.tell_script(key, "end_play", |script, it| script.end_play(it));
        self.context.play.scripts.remove(&key);
    }

    /// The persistent level's goes last.
    pub(crate) fn end_scripts(&mut self) {
        while let Some(&key) = self.play.scripts.keys().next_back() {
            self.end_script(key);
        }
    }

    pub(super) fn tick_scripts(&mut self, dt: Duration) {
        self.tell_scripts("tick", |_, _| true, |script, it| script.tick(it, dt));
    }

    pub(super) fn shift_scripts(&mut self, shift: OriginShift) {
        // One that sleeps must hear of it too, or what it keeps would be out of date for good.
        for key in self.play.scripts.keys().copied().collect::<Vec<_>>() {
            self.tell_script(key, "origin_shifted", |script, it| script.origin_shifted(it, shift));
        }
    }

    pub(crate) fn deliver_event(&mut self, from: Option<LevelId>, name: &str, value: &Value) {
        let is_other = |level, _: &Running| Some(level) != from;
        self.tell_scripts("event", is_other, |script, it| script.event(it, name, value));
    }

    pub(crate) fn deliver_input(&mut self, action: &str, value: &Value) {
        let listens = |_, running: &Running| running.input;
        self.tell_scripts("input", listens, |script, it| script.input(it, action, value));
    }
}
