//! Contexts that travel, side by side, while players come and go.

mod hooks;
mod referee;

use std::sync::Arc;
use std::time::Duration;

use farfield_game::{
    Context, ContextId, ContextKind, Engine, Game, Login, Output, PLAYER_START, Phase, PlayerId,
    PlayerStatus, Travel, TravelType, script_actor,
};
use farfield_loader::ArchiveWriter;
use farfield_streaming::Viewer;
use farfield_world::build::{LevelDef, MapDef};
use farfield_world::{ActorDef, ActorId, Change, Runtime, Transform};
use fastrand::Rng;

use self::hooks::Tally;
use self::referee::Referee;
use super::Scenario;
use crate::coverage::Count;
use crate::error::{Checked, ensure};
use crate::generate::{Size, write_archive};
use crate::rig::{Dice, FRAME, Rig, Subject};

pub(crate) const SCENARIO: Scenario = Scenario { archive, play };

const MAPS: [&str; 3] = ["a", "b", "c"];
const MOST_CONTEXTS: usize = 3;

fn archive(writer: ArchiveWriter, rng: &mut Rng) -> Checked<Vec<u8>> {
    let size = Size::pick(rng);
    let size = Size { levels: size.levels.min(24), actors: size.actors.min(40), ..size };
    let written = write_archive(writer, &MAPS, &hooks::CLASS_ASSETS, size, rng, dress)?;
    Ok(written.into_bytes().expect("it is in memory"))
}

fn somewhere(rng: &mut Rng) -> Transform {
    Transform::from_translation([rng.between(0.0, 900.0), 0.0, rng.between(0.0, 900.0)])
}

/// Gives a map its starts, and a script in the persistent level and in one that streams.
fn dress(map: MapDef, rng: &mut Rng) -> MapDef {
    let actor = |name: &str, rng: &mut Rng| {
        ActorDef::new(ActorId::from_name(map.name()).child(name), name).transform(somewhere(rng))
    };
    let scripted = |level: &str, rng: &mut Rng| {
        let prop = actor(level, rng).asset(format!("shared{}", rng.u8(..6)));
        LevelDef::new(level).actors([script_actor(level, hooks::SCRIPT), prop])
    };
    let starts = (0..rng.u8(..4)).map(|n| format!("gate{n}"));
    let starts: Vec<_> =
        starts.map(|name| actor(&name, rng).class(PLAYER_START).tag(name)).collect();
    let (persistent, stage) = (scripted("persistent", rng).actors(starts), scripted("stage", rng));
    map.persistent(persistent).level(stage)
}

/// A travel of any kind, sometimes to a map that is missing or to another machine.
fn some_travel(rng: &mut Rng) -> Travel {
    let map = rng.pick(&["a", "b", "c", "a", "b", "c", "", "nowhere", "server/a"]);
    let options = ["", "?game=wild", "?game=wild match", "?game=wild match", "?MaxPlayers=2"];
    let (option, portal) = (rng.pick(&options), rng.pick(&["", "", "#gate1"]));
    let kinds = [TravelType::Absolute, TravelType::Absolute, TravelType::Partial];
    let travel = Travel::to(&format!("{map}{option}{portal}")).expect("it is well formed");
    let travel = travel.kind(rng.pick(&kinds));
    let travel = if rng.bool() { travel.seamless() } else { travel };
    if rng.one_in(16) { travel.client() } else { travel }
}

fn some_player(game: &Game<'_>, rng: &mut Rng) -> Option<PlayerId> {
    let players = game.players().len();
    game.players().nth(rng.usize(..players.max(1))).map(|player| player.id())
}

/// What any game code may ask at any time, a hook's too. A request may be refused.
fn meddle(game: &mut Game<'_>, rng: &mut Rng) {
    let player = some_player(game, rng);
    let pawn = player.and_then(|player| game.player(player)?.pawn());
    match (rng.u8(..24), player, pawn) {
        (0 | 1, ..) => _ = game.travel(some_travel(rng)),
        (2, ..) => game.start_match(),
        (3, ..) if rng.one_in(3) => game.end_match(),
        (4, ..) if rng.one_in(6) => game.abort_match(),
        (5, ..) => game.pause(rng.one_in(3)),
        (6, ..) => game.broadcast("call", true),
        (7, ..) if rng.one_in(3) => _ = game.restart_game(),
        (8..11, Some(player), _) => game.logout(player),
        (11 | 12, Some(player), _) => game.restart_player(player),
        (13, Some(_), Some(pawn)) => _ = game.world_mut().destroy(pawn),
        (14..20, Some(_), Some(pawn)) => _ = game.world_mut().set_transform(pawn, somewhere(rng)),
        _ => {}
    }
}

struct Host {
    engine: Engine,
    referee: Referee,
    tally: Arc<Tally>,
}

impl Subject for Host {
    fn runtime(&self) -> &Runtime {
        self.engine.runtime()
    }

    fn runtime_mut(&mut self) -> &mut Runtime {
        self.engine.runtime_mut()
    }

    fn open_frame(&mut self, dt: Duration, budget: Duration) {
        self.engine.frame(dt, budget).detach();
    }

    fn next_change(&mut self) -> Option<Change> {
        loop {
            let output = self.engine.next_output();
            self.referee.observe(output.as_ref(), &self.engine);
            if let Output::Change(change) = output? {
                return Some(change);
            }
        }
    }

    fn begin_close(&mut self) {
        self.engine.begin_close();
    }
}

fn play(rig: &mut Rig) -> Checked {
    let tally = Arc::new(Tally::new(&mut rig.rng));
    let mut builder = hooks::register(Engine::builder().runtime(rig.builder()), &tally);
    if rig.rng.one_in(3) {
        builder = builder.transition_map(rig.rng.pick(&["c", "c", "c", "nowhere"]));
    }
    let mut host = Host { engine: builder.build()?, referee: Referee::default(), tally };
    let outcome = host.play(rig);
    rig.judge.coverage.merge(&host.referee.coverage);
    // What the referee found came first, and the rest may only follow from it.
    host.referee.verdict().and(outcome)
}

impl Host {
    fn play(&mut self, rig: &mut Rig) -> Checked {
        rig.stir();
        (0..rig.rng.u8(1..=2)).try_for_each(|_| self.add_context(rig))?;
        let (sloth, squeezes) = (rig.rng.pick(&[1, 3, 3, 8]), rig.rng.one_in(3));
        (0..rig.rng.usize(40..200)).try_for_each(|_| self.frame(rig, sloth, squeezes))?;
        self.come_to_rest(rig)?;
        // Closing must also work in the thick of things.
        if rig.rng.one_in(3) {
            rig.stir();
            self.tally.set_calm(false);
            (0..rig.rng.usize(1..30)).try_for_each(|_| self.frame(rig, 1, squeezes))?;
        }
        self.begin_close();
        rig.run_until(self, "ends its games", |_, host| host.engine.is_closed())?;
        rig.close(self)?;
        self.referee.check_closed()?;
        self.tally.check_closed()
    }

    fn add_context(&mut self, rig: &mut Rig) -> Checked {
        let kind = if rig.rng.one_in(6) { ContextKind::Editor } else { ContextKind::Game };
        let mut game = self.engine.add_context(kind);
        self.referee.on_added(&game);
        Ok(game.open_level(rig.rng.pick(&MAPS))?)
    }

    fn frame(&mut self, rig: &mut Rig, sloth: u32, squeezes: bool) -> Checked {
        if rig.rng.one_in(sloth) {
            self.act(rig)?;
        }
        if rig.rng.one_in(24) {
            rig.machine.change_weather(&mut rig.rng);
        }
        if squeezes && rig.rng.one_in(30) {
            let bytes = rig.catalog.total_bytes as f64 * rig.rng.f64().powi(2);
            let changed = rig.set_cap(self.runtime_mut(), bytes as u64);
            rig.judge.coverage.add(Count::CapChange, changed.into());
        }
        self.allow_for_maps(rig);
        let shown = self.runtime().worlds().filter(|world| world.actor_count() > 0).count();
        rig.judge.coverage.add(Count::SharedFrame, (shown > 1).into());
        if rig.rng.one_in(60) {
            self.flush(rig)?;
        } else {
            let dt = FRAME * rig.rng.pick(&[0, 1, 1, 1, 1, 2, 6, 30]);
            rig.frame_with(self, dt, |rig, host| match rig.rng.one_in(32 * sloth) {
                true => host.act(rig),
                false => Ok(()),
            })?;
        }
        self.referee.verdict()
    }

    /// A map that is being read is not under the cap.
    fn allow_for_maps(&self, rig: &mut Rig) {
        let travels = self.engine.contexts().any(|context| context.pending_travel().is_some());
        if travels {
            rig.judge.ledger.slack_bytes = rig.catalog.total_bytes;
        } else if self.runtime().loader().counters().open_requests() == 0
            && !rig.machine.is_reading()
        {
            rig.judge.ledger.slack_bytes = 0;
        }
    }

    fn flush(&mut self, rig: &mut Rig) -> Checked {
        rig.judge.coverage.note(Count::Flush);
        rig.judge.ledger.slack_bytes = rig.catalog.total_bytes;
        self.engine.flush(Duration::from_millis(rig.rng.pick(&[0, 30, 500]))).detach();
        // The judge cannot see where one round of it ends, so it loses track of what is wanted.
        let excuse = |rig: &mut Rig, host: &mut Self| {
            let mut worlds = host.runtime().worlds();
            worlds
                .try_for_each(|it| rig.judge.stage(host.runtime(), it.id()).map(|it| it.on_upset()))
        };
        excuse(rig, self)?;
        rig.take_changes(self, None, excuse)?;
        rig.judge.check_frame(self.runtime())
    }

    /// What only the host does, and anything else.
    fn act(&mut self, rig: &mut Rig) -> Checked {
        let ids: Vec<_> = self.engine.contexts().map(|context| context.id()).collect();
        let Some(&id) = rig.rng.choice(&ids) else { return self.add_context(rig) };
        let mut game = self.engine.game(id)?;
        let rng = &mut rig.rng;
        match rng.u8(..40) {
            0..9 => {
                let url = format!(
                    "?Name=p{}{}",
                    rng.u8(..5),
                    rng.pick(&["", "", "#gate0", "?SpectatorOnly"])
                );
                let login = Login::new(url.parse()?);
                let asked = game.login_with(login.with_bot(rng.one_in(6)));
                self.referee.unanswered.extend(asked);
            }
            9..12 => {
                let player = some_player(&game, rng);
                player.into_iter().for_each(|player| self.referee.score(&mut game, player));
            }
            12 if game.phase() == Phase::Playing => {
                game.reset_level();
                rig.judge.stage(game.runtime(), game.world_id())?.on_restore();
            }
            13 if rng.one_in(4) => self.engine.remove_context(id)?,
            14 if ids.len() < MOST_CONTEXTS && rng.one_in(3) => self.add_context(rig)?,
            _ if game.kind() != ContextKind::Editor || rng.bool() => meddle(&mut game, rng),
            _ if game.world().streamer().viewers().next().is_none() => {
                game.world_mut().add_viewer(Viewer::at(somewhere(rng).translation()))?;
            }
            _ if ids.len() < MOST_CONTEXTS => {
                let copy = self.engine.play_in_editor(id, "?game=wild");
                copy.iter().for_each(|game| self.referee.on_added(game));
            }
            _ => {}
        }
        Ok(())
    }

    /// Converges until the games, too, have nothing more to say.
    fn converge(&mut self, rig: &mut Rig) -> Checked {
        for _ in 0..100 {
            let heard = self.referee.events;
            rig.judge.ledger.slack_bytes = rig.catalog.total_bytes;
            rig.run_until(self, "ends its travels", |_, host| {
                host.engine.contexts().all(|context| context.pending_travel().is_none())
            })?;
            rig.converge(self, &[])?;
            if self.referee.events == heard {
                rig.judge.ledger.slack_bytes = 0;
                return Ok(());
            }
        }
        ensure!(false, "the games never come to rest");
        Ok(())
    }

    /// With no more faults and room for all, every context must get into a map, and every player
    /// onto the ground.
    fn come_to_rest(&mut self, rig: &mut Rig) -> Checked {
        self.tally.set_calm(true);
        rig.calm(self.runtime_mut())?;
        self.converge(rig)?;
        let is_astray = |it: &&Context| it.phase() != Phase::Playing;
        let astray: Vec<_> = self.engine.contexts().filter(is_astray).map(|it| it.id()).collect();
        for &id in &astray {
            self.engine.game(id)?.travel(Travel::to("a")?.seamless())?;
        }
        if !astray.is_empty() {
            self.converge(rig)?;
        }
        let ids: Vec<_> = self.engine.contexts().map(|context| context.id()).collect();
        let worlds = self.runtime().worlds().count();
        ensure!(worlds == ids.len(), "{} contexts rest with {worlds} worlds", ids.len());
        ensure!(self.referee.unanswered.is_empty(), "a login is never answered");
        ids.into_iter().try_for_each(|id| self.check_rest(id))
    }

    fn check_rest(&mut self, id: ContextId) -> Checked {
        let game = self.engine.game(id)?;
        let (world, phase) = (game.world(), game.phase());
        ensure!(phase == Phase::Playing, "{id} rests as {phase:?}");
        for player in game.players() {
            let (id, status) = (player.id(), player.status());
            let viewer = player.viewer().and_then(|viewer| world.streamer().viewer(viewer));
            let place = player.pawn().and_then(|pawn| world.world_transform(pawn));
            let settled = match status {
                PlayerStatus::Idle => viewer.is_some() && player.pawn().is_none(),
                PlayerStatus::Playing => {
                    place.is_some()
                        && viewer.map(Viewer::position) == place.map(|it| it.translation())
                }
                _ => false,
            };
            ensure!(settled, "{id} rests as {status:?}, with {viewer:?} and a pawn at {place:?}");
            ensure!(world.resolve(player.controller()).is_some(), "{id} has no controller");
        }
        let (players, viewers) = (game.players().len(), world.streamer().viewers().count());
        let controllers = world.actors_of_class("Controller").count();
        ensure!(controllers == players, "{players} players rest with {controllers} controllers");
        ensure!(
            viewers == players || game.kind() == ContextKind::Editor,
            "{players} players rest with {viewers} viewers"
        );
        Ok(())
    }
}
