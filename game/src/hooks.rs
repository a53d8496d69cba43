//! The traits that a game implements. Every method has a default.
#![expect(unused_variables, reason = "the defaults name their parameters for the docs")]

use std::any::Any;
use std::time::Duration;

use farfield_world::{ActorId, OriginShift, Transform, Value, WorldState};

use crate::{
    ContextId, Departure, Event, Game, HookResult, Login, MatchState, PlayerId, Rules, Script,
};

/// The rules of play. Each world with authority has one, which its travel makes.
///
/// What the game layer itself does, such as counting players or changing the match's state, is
/// done whatever a hook does, so there is nothing to call up to.
pub trait GameMode: Any + Send + Sync {
    /// Asked once, before the travel is sure to succeed.
    fn rules(&self) -> Rules {
        Rules::base()
    }

    /// Its world has become the current one, and has no actors yet. Read
    /// [`game.last_url()`](crate::Context::last_url) for options.
    fn init(&mut self, game: &mut Game<'_>) -> HookResult {
        Ok(())
    }

    /// The persistent level is spawned. Scripts and players come next.
    fn begin_play(&mut self, game: &mut Game<'_>) -> HookResult {
        Ok(())
    }

    /// Once a frame, before the scripts, unless play is paused.
    fn tick(&mut self, game: &mut Game<'_>, dt: Duration) -> HookResult {
        Ok(())
    }

    /// The last call to a mode that has had `init`. The actors are still there.
    fn end_play(&mut self, game: &mut Game<'_>) -> HookResult {
        Ok(())
    }

    /// Login, step 1: may refuse, with a reason, one whom the session has room for.
    fn pre_login(&mut self, game: &mut Game<'_>, login: &Login) -> Result<(), String> {
        Ok(())
    }

    /// Step 2: the controller and a fresh player state have been made.
    fn login(&mut self, game: &mut Game<'_>, player: PlayerId) -> HookResult {
        Ok(())
    }

    /// Step 3: the player is counted, and one who returns has their state back.
    fn post_login(&mut self, game: &mut Game<'_>, player: PlayerId) -> HookResult {
        Ok(())
    }

    /// Step 4, where a seamless travel rejoins: the player is about to be restarted.
    fn start_player(&mut self, game: &mut Game<'_>, player: PlayerId) -> HookResult {
        Ok(())
    }

    /// Step 5: where the player's viewer goes now, and the pawn once that place is ready.
    fn choose_start(&mut self, game: &mut Game<'_>, player: PlayerId) -> Transform {
        game.find_start(player)
    }

    /// Whether the player gets a pawn now: by default, unless there is a match that is not in
    /// progress. A spectator always does. [`Game::restart_player`] does not ask.
    fn can_restart(&mut self, game: &mut Game<'_>, player: PlayerId) -> bool {
        game.state().is_in_progress()
            || game.player(player).is_some_and(|it| it.login.is_spectator())
    }

    /// A class for this player's next pawn, in place of the one in the rules.
    fn pawn_class(&mut self, game: &mut Game<'_>, player: PlayerId) -> Option<String> {
        None
    }

    /// The player has taken control of an actor.
    fn possessed(&mut self, game: &mut Game<'_>, player: PlayerId, pawn: ActorId) -> HookResult {
        Ok(())
    }

    /// The player's pawn has been destroyed. They stay without one until restarted.
    fn pawn_lost(&mut self, game: &mut Game<'_>, player: PlayerId) -> HookResult {
        Ok(())
    }

    /// The player is about to leave, and is still there. It is also called for each player as the
    /// world ends, and then a travel or a login that it asks for comes to nothing.
    fn logout(&mut self, game: &mut Game<'_>, player: PlayerId, why: Departure) -> HookResult {
        Ok(())
    }

    /// Whether [`Game::pause`] may.
    fn can_pause(&mut self, game: &mut Game<'_>) -> bool {
        true
    }

    /// The level has been reset. The players are restarted next.
    fn level_reset(&mut self, game: &mut Game<'_>) -> HookResult {
        Ok(())
    }

    /// The actors that a seamless travel takes along, each with all below it. It is asked on the
    /// way into the transition map and on the way out; ids stay the same.
    fn kept_actors(&mut self, game: &mut Game<'_>) -> Vec<ActorId> {
        Vec::new()
    }

    /// Asked each frame while the match waits: by default, whether a player or a bot is in and the
    /// start is not delayed. The match then still waits for streaming.
    fn ready_to_start_match(&mut self, game: &mut Game<'_>) -> bool {
        let counts = game.counts();
        counts.players + counts.bots > 0 && game.rules().is_some_and(|rules| !rules.delayed_start)
    }

    /// Asked each frame while the match is in progress.
    fn ready_to_end_match(&mut self, game: &mut Game<'_>) -> bool {
        false
    }

    /// The match has gone from `from` to the [state](crate::GameState::match_state) that it is in.
    /// That includes coming back from `LeavingMap` when a travel fails.
    fn match_state_changed(&mut self, game: &mut Game<'_>, from: MatchState) -> HookResult {
        Ok(())
    }

    /// The match has started. Players without pawns are restarted next.
    fn match_started(&mut self, game: &mut Game<'_>) -> HookResult {
        Ok(())
    }

    /// The match has been played to its end.
    fn match_ended(&mut self, game: &mut Game<'_>) -> HookResult {
        Ok(())
    }
}

/// The mode called `base`, and the default one: all the defaults, and no match.
#[derive(Clone, Copy, Debug, Default)]
pub struct BaseMode;

impl GameMode for BaseMode {}

/// The mode called `match`: all the defaults, with a match.
#[derive(Clone, Copy, Debug, Default)]
pub struct MatchMode;

impl GameMode for MatchMode {
    fn rules(&self) -> Rules {
        Rules::for_match()
    }
}

/// A level's own behaviour, on the authority and on clients. One is made each time that its level
/// becomes visible in play.
pub trait LevelScript: Any + Send + Sync {
    /// All the level's actors are spawned.
    fn begin_play(&mut self, script: &mut Script<'_>) -> HookResult {
        Ok(())
    }

    /// Once a frame, unless play is paused.
    fn tick(&mut self, script: &mut Script<'_>, dt: Duration) -> HookResult {
        Ok(())
    }

    /// The level or the world is going. Its actors are still there, unless a reset has taken them.
    fn end_play(&mut self, script: &mut Script<'_>) -> HookResult {
        Ok(())
    }

    /// The level is back as it was when play began.
    fn level_reset(&mut self, script: &mut Script<'_>) -> HookResult {
        Ok(())
    }

    /// The origin has moved. World positions are as they were.
    fn origin_shifted(&mut self, script: &mut Script<'_>, shift: OriginShift) -> HookResult {
        Ok(())
    }

    /// Another level's script, or game code, has sent an event.
    fn event(&mut self, script: &mut Script<'_>, name: &str, value: &Value) -> HookResult {
        Ok(())
    }

    /// The host has [sent input](Game::send_input), and this script's is switched on.
    fn input(&mut self, script: &mut Script<'_>, action: &str, value: &Value) -> HookResult {
        Ok(())
    }
}

/// Your own state, which is made once and outlives every travel.
pub trait GameInstance: Any + Send + Sync {
    /// A context's travel has made a world, which has loaded nothing yet and may never be arrived at. This is
    /// the place for generators and for `track_interest`.
    fn world_added(&mut self, context: ContextId, world: &mut WorldState) {}

    /// The host is about to be given an event.
    fn event(&mut self, game: &mut Game<'_>, event: &Event) -> HookResult {
        Ok(())
    }
}
