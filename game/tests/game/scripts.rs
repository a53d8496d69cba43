//! Level scripts.

use std::time::Duration;

use farfield::build::{LevelDef, MapDef};
use farfield::game::{
    Cinematic, Engine, ErrorKind, HookResult, LevelScript, Script, Travel, script_actor,
};
use farfield::{LevelRequest, OriginShift, Value};
use farfield_tests::actor;

use crate::support::*;

#[derive(Default)]
struct Echo {
    name: String,
}

impl LevelScript for Echo {
    fn begin_play(&mut self, script: &mut Script<'_>) -> HookResult {
        self.name = script.actor().ok_or("it is not spawned")?.level_name().into();
        log(format!("{} begins", self.name))
    }

    fn tick(&mut self, _: &mut Script<'_>, dt: Duration) -> HookResult {
        log(format!("{} ticks {dt:?}", self.name))
    }

    fn end_play(&mut self, script: &mut Script<'_>) -> HookResult {
        let actors = script.world().actors_in(script.level()).count();
        log(format!("{} ends with {actors} actors", self.name))
    }

    fn level_reset(&mut self, _: &mut Script<'_>) -> HookResult {
        log(format!("{} is reset", self.name))
    }

    fn origin_shifted(&mut self, _: &mut Script<'_>, shift: OriginShift) -> HookResult {
        log(format!("{} shifts by {}", self.name, shift.offset()[0]))
    }

    fn event(&mut self, script: &mut Script<'_>, name: &str, value: &Value) -> HookResult {
        if name == "listen" {
            script.set_input_enabled(true);
        }
        log(format!("{} hears {name} {value:?}", self.name))
    }

    fn input(&mut self, script: &mut Script<'_>, action: &str, _: &Value) -> HookResult {
        match (self.name.as_str(), action) {
            ("hall", "ring") => script.send_event("bell", 3),
            ("hall", "mute") => script.set_input_enabled(false),
            ("hall", "film") => script.set_cinematic(Some(Cinematic::FULL)),
            _ => {}
        }
        log(format!("{} gets {action}", self.name))
    }
}

/// `hall` is visible, `attic` is loaded and hidden, and `cellar` is neither.
fn house_at(travel: Travel) -> Rig {
    let scripted = |name: &str, class| {
        LevelDef::new(name).manual().actor(script_actor(name, class)).actor(actor(name, 0.0))
    };
    let rooms = ["hall", "attic", "cellar"].map(|name| scripted(name, "echo"));
    let house = MapDef::new("house").persistent(scripted("house", "Echo")).levels(rooms);
    let archive = archive([house.level(scripted("shed", "Ghost")), map("b")]);
    let mut rig = Rig::new(archive, Engine::builder().script("Echo", Echo::default));
    rig.act(|game| game.travel(travel).unwrap());
    rig.act(|game| {
        game.load_level("hall").unwrap();
        game.world_mut().load_level("attic", LevelRequest::hidden()).unwrap();
    });
    rig
}

fn house() -> Rig {
    house_at(Travel::to("house").unwrap())
}

fn heard(word: &str) -> Vec<String> {
    lines().into_iter().filter(|line| line.contains(word)).collect()
}

#[test]
fn a_script_lives_while_its_level_is_visible() {
    let mut rig = house();
    assert_order(&["spawn house", "house begins", "spawn hall", "hall begins"]);
    clear();
    rig.frame_of(Duration::from_secs(1));
    assert_eq!(lines(), ["house ticks 1s", "hall ticks 1s"]);

    rig.act(|game| game.unload_level("hall").unwrap());
    assert_order(&["hall ends with 2 actors", "despawn hall"]);
    clear();
    rig.act(|game| game.load_level("hall").unwrap());
    assert_eq!(heard("begins"), ["hall begins"]);
    rig.open("b");
    assert_order(&["hall ends with 2 actors", "house ends with 4 actors", "despawn house"]);
}

#[test]
fn a_script_hears_a_reset_and_is_not_made_again() {
    let mut rig = house();
    clear();
    rig.act(|game| game.reset_level());
    assert_order(&["despawn hall", "spawn hall", "hall is reset", "hall ticks 16.667ms"]);
    assert_eq!((count("house is reset"), heard("begins").len(), heard("ends").len()), (1, 0, 0));
}

#[test]
fn a_script_hears_origin_shifts() {
    let mut rig = house();
    rig.act(|game| game.world_mut().set_origin([100.0, 0.0, 0.0]).unwrap());
    assert_eq!(heard("shifts"), ["house shifts by -100", "hall shifts by -100"]);
}

#[test]
fn an_event_reaches_the_scripts_of_all_other_visible_levels_after_its_hook() {
    let mut rig = house();
    rig.act(|game| game.load_level("cellar").unwrap());
    rig.act(|game| game.send_input("ring", true));
    assert_eq!(heard("hears"), ["house hears bell Int(3)", "cellar hears bell Int(3)"]);
    assert_order(&["hall gets ring", "cellar gets ring", "house hears bell Int(3)"]);
}

#[test]
fn a_script_switches_its_input_off_and_on() {
    let mut rig = house();
    rig.act(|game| {
        game.send_input("mute", true);
        game.send_input("jump", true);
        game.broadcast("listen", true);
        game.send_input("duck", true);
    });
    assert_eq!(heard("hall gets"), ["hall gets mute", "hall gets duck"]);
    assert_eq!(heard("house gets").len(), 3);
}

#[test]
fn a_script_sets_cinematic_mode_on_a_client_too() {
    for travel in [Travel::to("house").unwrap(), Travel::to("house").unwrap().client()] {
        let mut rig = house_at(travel);
        rig.act(|game| game.send_input("film", true));
        assert_eq!(rig.game().state().cinematic(), Some(Cinematic::FULL));
    }
}

#[test]
fn an_unknown_script_is_an_error_and_its_level_is_shown_without_it() {
    let mut rig = house();
    rig.act(|game| game.load_level("shed").unwrap());
    let says = r#"level "shed": there is no level script "Ghost"; registered are ["Echo"]"#;
    assert!(rig.error(says).kind() == ErrorKind::NotFound && rig.has("shed"));
}
