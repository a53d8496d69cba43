//! The game: two modes and two level scripts.

use std::time::Duration;

use farfield::Value;
use farfield::game::{
    Engine, EngineBuilder, Game, GameMode, HookResult, LevelScript, Role, Rules, Script, Travel,
};

pub fn engine() -> EngineBuilder {
    Engine::builder()
        .mode("lobby", || Lobby)
        .mode("skirmish", Skirmish::default)
        .script("Lever", || Lever)
        .script("Door", || Door)
}

/// Takes everyone to the fort once the table is full.
struct Lobby;

impl GameMode for Lobby {
    fn rules(&self) -> Rules {
        Rules::base().max_players(4)
    }

    fn tick(&mut self, game: &mut Game<'_>, _: Duration) -> HookResult {
        if game.counts().players == 4 {
            game.travel(Travel::to("fort?Goal=3")?.seamless())?;
        }
        Ok(())
    }
}

/// The first to reach the goal wins, and all go on to the dunes.
#[derive(Default)]
struct Skirmish {
    goal: i64,
}

impl GameMode for Skirmish {
    fn rules(&self) -> Rules {
        Rules::for_match().class(Role::Pawn, "knight")
    }

    fn init(&mut self, game: &mut Game<'_>) -> HookResult {
        self.goal = game.last_url().parse_option("Goal")?.unwrap_or(10);
        Ok(())
    }

    fn ready_to_end_match(&mut self, game: &mut Game<'_>) -> bool {
        game.state().players().any(|player| player.score >= self.goal)
    }

    fn match_ended(&mut self, game: &mut Game<'_>) -> HookResult {
        Ok(game.travel(Travel::to("dunes#east")?.seamless())?)
    }
}

/// The gatehouse's script. It knows nothing of what the lever opens.
struct Lever;

impl LevelScript for Lever {
    fn input(&mut self, script: &mut Script<'_>, action: &str, _: &Value) -> HookResult {
        if action == "pull" {
            script.send_event("lever pulled", true);
            script.set_input_enabled(false);
        }
        Ok(())
    }
}

/// The keep's script, 3 km away.
struct Door;

impl LevelScript for Door {
    fn event(&mut self, script: &mut Script<'_>, name: &str, value: &Value) -> HookResult {
        if name == "lever pulled" {
            let door = script.find_actor("door").ok_or("the keep has no door")?.id();
            script.world_mut().set_property(door, "open", value.clone())?;
        }
        Ok(())
    }
}
