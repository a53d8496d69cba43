//! A small game, played headless on the maps in `maps/`: a lobby, a match in a streamed fort, a
//! player who drops and returns, and a seamless travel with the scores kept.

mod rules;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use farfield::game::{
    ContextId, ContextKind, Engine, Error, Event, Frame, Game, Login, Output, PlayerId, Url,
};
use farfield::loader::BoxError;
use farfield::{Change, ValueRef};
use farfield_cook::Cooker;

fn main() -> Result<(), BoxError> {
    play().map(drop)
}

/// Returns all that the host has said.
fn play() -> Result<Vec<String>, BoxError> {
    let folder = tempfile::tempdir()?;
    let archive = folder.path().join("arena.pack");
    let maps = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/arena/maps/world.toml");
    Cooker::new().cook(&maps, &archive)?;

    let mut engine = rules::engine().open(&archive)?;
    let context = engine.add_context(ContextKind::Game).id();
    let mut server = Server { engine, context, host: Host::default() };

    server.game().open_level("lobby")?;
    let ann = server.join("Ann")?;
    server.join("Bob")?;
    let cy = server.join("Cy")?;
    server.join_with("Sam", "?SpectatorOnly".parse()?)?;
    server.join("Dee")?;
    server.join("Eve")?;
    server.run()?;

    server.game().send_input("pull", true);
    server.game().player_state_mut(cy)?.score = 2;
    server.run()?;

    server.game().logout(cy);
    server.run()?;
    server.join("Cy")?;
    server.run()?;

    server.game().player_state_mut(ann)?.score = 3;
    server.run()?;

    let Server { mut engine, mut host, .. } = server;
    let scores = engine.context(context)?.state().players().filter(|it| !it.is_spectator());
    let scores: Vec<_> = scores.map(|it| format!("{} {}", it.name, it.score)).collect();
    host.say(format!("the scores are {}", scores.join(", ")));
    host.take(engine.close())?;
    Ok(host.said)
}

struct Server {
    engine: Engine,
    context: ContextId,
    host: Host,
}

impl Server {
    fn game(&mut self) -> Game<'_> {
        self.engine.game(self.context).expect("the context is never removed")
    }

    fn join(&mut self, name: &str) -> Result<PlayerId, Error> {
        self.join_with(name, Url::default())
    }

    fn join_with(&mut self, name: &str, options: Url) -> Result<PlayerId, Error> {
        let player = self.game().login_with(Login::new(options.with_option("Name", name)?))?;
        self.host.names.insert(player, name.into());
        Ok(player)
    }

    /// A real server would only run frames. These take no real time, so it waits for the disk.
    fn run(&mut self) -> Result<(), Error> {
        for _ in 0..10 {
            self.host.take(self.engine.flush(Duration::from_secs(60)))?;
            self.host
                .take(self.engine.frame(Duration::from_millis(20), Duration::from_millis(2)))?;
        }
        Ok(())
    }
}

/// It stands in for an engine, and only tells what happens.
#[derive(Default)]
struct Host {
    names: BTreeMap<PlayerId, String>,
    said: Vec<String>,
}

impl Host {
    fn say(&mut self, line: String) {
        println!("{line}");
        self.said.push(line);
    }

    fn take(&mut self, mut frame: Frame<'_>) -> Result<(), Error> {
        while let Some(output) = frame.next() {
            match output {
                Output::Event(_, Event::Error(error)) => return Err(error),
                Output::Event(_, Event::WorldChanged { .. } | Event::Unpossessed { .. }) => {}
                Output::Event(_, event) => {
                    let named = |line: String, (id, name)| line.replace(&format!("{id}"), name);
                    let names = self.names.iter().map(|(id, name)| (id, name.as_str()));
                    self.say(names.fold(event.to_string(), named));
                }
                Output::Change(Change::Update(actors)) => {
                    for actor in &actors {
                        if actor.property("open") == Some(ValueRef::Bool(true)) {
                            self.say(format!(
                                "the {} of the {} opens",
                                actor.name(),
                                actor.level_name()
                            ));
                        }
                    }
                }
                Output::Change(_) => {}
            }
        }
        frame.finish()
    }
}

#[test]
fn the_game_is_played_in_this_order() -> Result<(), BoxError> {
    let said = play()?;
    let only = |keep: &dyn Fn(&str) -> bool| -> Vec<&str> {
        said.iter().map(String::as_str).filter(|line| keep(line)).collect()
    };
    // Whose ground comes first is up to the disk, so pawns are checked for one player at a time.
    let story = include_str!("story.txt").lines();
    assert_eq!(only(&|line| !line.ends_with("has a pawn")), Vec::from_iter(story));

    let of_cy = only(&|line| line.starts_with("Cy") || line.ends_with("InProgress"));
    let (pawn, begins) = ("Cy has a pawn", "the match is InProgress");
    let visits: [&[&str]; 4] = [
        &["Cy logged in", pawn],
        &["Cy rejoined", begins, pawn, "Cy logged out"],
        &["Cy logged in", "Cy has been here before", pawn],
        &["Cy rejoined", begins, pawn, "Cy logged out"],
    ];
    assert_eq!(of_cy, visits.concat());
    for player in ["Ann", "Bob", "Dee", "Sam"] {
        assert_eq!(only(&|line| line == format!("{player} has a pawn")).len(), 3);
    }
    Ok(())
}
