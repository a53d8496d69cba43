//! A mode and a script that ask for things from inside their hooks, and keep count of their lives.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use farfield_game::{
    Departure, EngineBuilder, Game, GameMode, HookResult, LevelScript, PlayerId, Role, Rules,
    Script,
};
use farfield_world::{ActorDef, ActorId, Value};
use fastrand::Rng;

use super::{meddle, somewhere};
use crate::error::{Checked, ensure};
use crate::rig::Dice;

pub(super) const SCRIPT: &str = "Wild";
/// What the classes wear. The archive must have them, whatever its maps use.
pub(super) const CLASS_ASSETS: [&str; 2] = ["shared0", "shared1"];

/// What all the hooks of a run share.
pub(super) struct Tally {
    rng: Mutex<Rng>,
    /// The hooks ask for nothing.
    calm: AtomicBool,
    modes: AtomicI64,
    scripts: AtomicI64,
}

impl Tally {
    pub fn new(rng: &mut Rng) -> Self {
        let (modes, scripts) = Default::default();
        Self { rng: Mutex::new(rng.fork()), calm: AtomicBool::new(false), modes, scripts }
    }

    pub fn set_calm(&self, calm: bool) {
        self.calm.store(calm, Relaxed);
    }

    pub fn check_closed(&self) -> Checked {
        let (modes, scripts) = (self.modes.load(Relaxed), self.scripts.load(Relaxed));
        ensure!((modes, scripts) == (0, 0), "{modes} modes and {scripts} scripts never end");
        Ok(())
    }

    fn rng(&self) -> MutexGuard<'_, Rng> {
        self.rng.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn meddle(&self, game: &mut Game<'_>, chances: u32) -> HookResult {
        let mut rng = self.rng();
        if !self.calm.load(Relaxed) && rng.one_in(chances) {
            meddle(game, &mut rng);
        }
        Ok(())
    }
}

pub(super) fn register(builder: EngineBuilder, tally: &Arc<Tally>) -> EngineBuilder {
    let mode = |rules: Rules| {
        let tally = tally.clone();
        move || Wild { tally: tally.clone(), rules: rules.clone(), luggage: None }
    };
    let script = tally.clone();
    builder
        .mode("wild", mode(Rules::base().class(Role::Pawn, "prefab")))
        .mode(
            "wild match",
            mode(Rules::for_match().class(Role::Pawn, "Walker").class(Role::Hud, "Dial")),
        )
        .class("Walker", |pawn| pawn.asset(CLASS_ASSETS[0]).physics(true))
        .class("Dial", |hud| hud.asset(CLASS_ASSETS[1]))
        .script(SCRIPT, move || WildScript(script.clone()))
}

struct Wild {
    tally: Arc<Tally>,
    rules: Rules,
    luggage: Option<ActorId>,
}

impl GameMode for Wild {
    fn rules(&self) -> Rules {
        self.rules.clone()
    }

    fn init(&mut self, game: &mut Game<'_>) -> HookResult {
        self.tally.modes.fetch_add(1, Relaxed);
        self.tally.meddle(game, 6)
    }

    fn begin_play(&mut self, game: &mut Game<'_>) -> HookResult {
        let (world, place) = (game.world_mut(), somewhere(&mut self.tally.rng()));
        let trunk = ActorDef::new(world.new_actor_id(), "trunk").transform(place).mobile(true);
        self.luggage = Some(world.spawn_from("prefab", trunk)?);
        self.tally.meddle(game, 6)
    }

    fn tick(&mut self, game: &mut Game<'_>, _: Duration) -> HookResult {
        self.tally.meddle(game, 30)
    }

    fn end_play(&mut self, game: &mut Game<'_>) -> HookResult {
        self.tally.modes.fetch_sub(1, Relaxed);
        self.tally.meddle(game, 6)
    }

    fn post_login(&mut self, game: &mut Game<'_>, _: PlayerId) -> HookResult {
        self.tally.meddle(game, 6)
    }

    fn possessed(&mut self, game: &mut Game<'_>, _: PlayerId, _: ActorId) -> HookResult {
        self.tally.meddle(game, 6)
    }

    fn pawn_lost(&mut self, game: &mut Game<'_>, player: PlayerId) -> HookResult {
        game.restart_player(player);
        Ok(())
    }

    fn logout(&mut self, game: &mut Game<'_>, _: PlayerId, _: Departure) -> HookResult {
        self.tally.meddle(game, 6)
    }

    fn kept_actors(&mut self, game: &mut Game<'_>) -> Vec<ActorId> {
        let pawns = game.actors_of_class(self.rules.class_of(Role::Pawn)).map(|pawn| pawn.id());
        pawns.take(1).chain(self.luggage).collect()
    }
}

struct WildScript(Arc<Tally>);

impl LevelScript for WildScript {
    fn begin_play(&mut self, script: &mut Script<'_>) -> HookResult {
        assert!(script.actor().is_some(), "a script begins without its actor");
        self.0.scripts.fetch_add(1, Relaxed);
        self.0.meddle(script, 8)
    }

    fn end_play(&mut self, script: &mut Script<'_>) -> HookResult {
        self.0.scripts.fetch_sub(1, Relaxed);
        self.0.meddle(script, 8)
    }

    fn event(&mut self, script: &mut Script<'_>, _: &str, _: &Value) -> HookResult {
        self.0.meddle(script, 3)
    }
}
