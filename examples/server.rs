//! A dedicated server with 1,000 players scattered over 20 × 20 km. It loads only collision, hears
//! which levels each player has in range, and sends one level's changes to a client.
//!
//! Run it with `--release` for frame times that mean something.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use farfield::build::{AssetDef, LevelDef, MapDef, WorldWriter};
use farfield::loader::{ArchiveWriter, BoxError};
use farfield::{
    Aabb, ActorDef, ActorId, Area, Change, Frame, Kind, LevelChanges, LevelId, Transform, ValueRef,
    Viewer, ViewerId, World,
};

const COLLISION: Kind = Kind::new(*b"HULL");
const TEXTURE: Kind = Kind::new(*b"TEXR");
const PLAYERS: u32 = 1000;
const TILES_A_SIDE: u32 = 80;
const TILE_METRES: f64 = 250.0;
const TICK: Duration = Duration::from_millis(33);

fn main() -> Result<(), BoxError> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("realm.pack");
    build(&path)?;

    let mut server = World::builder().only_kinds([COLLISION]).open(&path)?;
    server.track_interest(true);
    let players = (0..PLAYERS)
        .map(|n| server.add_viewer(Viewer::at(position(n, 0.0))))
        .collect::<Result<Vec<_>, _>>()?;
    let mut host = Host::default();
    host.wait(&mut server)?;
    println!("{PLAYERS} players have {} levels loaded", server.stats().levels_loaded);

    let (before, mut times) = (host.interest_changes, Vec::new());
    for tick in 1..=150 {
        let start = Instant::now();
        for (n, &player) in (0..).zip(&players) {
            server.move_viewer(player, position(n, (TICK * tick).as_secs_f64()))?;
        }
        host.apply(&mut server.frame(TICK, Duration::from_millis(4)));
        times.push(start.elapsed());
    }
    times.sort();
    let [median, p99, worst] =
        [50, 99, 100].map(|percent| times[(times.len() - 1) * percent / 100]);
    println!(
        "{} frames, moving all: median {median:.2?}, p99 {p99:.2?}, worst {worst:.2?}",
        times.len()
    );
    println!("a level entered or left a player's range {} times", host.interest_changes - before);

    host.wait(&mut server)?;
    assert!(host.interest_changes > before);
    assert_eq!(host.kinds, HashSet::from([COLLISION]));
    let pairs = |(level, _)| server.viewers_of(level).map(move |player| (player, level));
    assert!(host.in_range == server.active_levels().flat_map(pairs).collect(), "none was missed");

    // Play changes the level where the first player stands.
    let here = position(0, (TICK * 150).as_secs_f64());
    let name = tile_name((here[0] / TILE_METRES) as u32, (here[2] / TILE_METRES) as u32);
    let [gate, chest] = ["gate", "chest"].map(|actor| ActorId::from_name(&name).child(actor));
    server.set_property(gate, "open", true)?;
    server.destroy(chest)?;
    let level = server.level(&name)?;
    assert!(host.in_range.contains(&(players[0], level)));
    let message = server.export_level(level)?.to_bytes()?;
    println!(
        "{name} changed: {} bytes; players to tell: {}",
        message.len(),
        server.viewers_of(level).count()
    );

    // That player's client runs the same archive, with textures, around its own viewer.
    let (mut client, mut engine) = (World::open(&path)?, Host::default());
    client.add_viewer(Viewer::at(here))?;
    client.apply_level(&LevelChanges::from_bytes(&message)?)?;
    engine.wait(&mut client)?;
    let gate = client.actor(gate).ok_or("the gate is missing")?;
    assert_eq!(gate.property("open"), Some(ValueRef::Bool(true)));
    assert!(client.actor(chest).is_none() && engine.kinds.contains(&TEXTURE));
    println!("the client finds the gate open and the chest gone");
    Ok(())
}

/// Where a player is after `seconds`: each starts at a spot of its own, and rides at 15 m/s.
fn position(player: u32, seconds: f64) -> [f64; 3] {
    let (n, width) = (f64::from(player), f64::from(TILES_A_SIDE) * TILE_METRES);
    let [x, z] = [0.754_877, 0.569_840].map(|step| (0.51 + n * step).fract() * width);
    [x + n.cos() * 15.0 * seconds, 1.0, z + n.sin() * 15.0 * seconds]
}

fn tile_name(x: u32, z: u32) -> String {
    format!("tile_{x}_{z}")
}

fn tile(x: u32, z: u32) -> LevelDef {
    let name = tile_name(x, z);
    let corner = [f64::from(x) * TILE_METRES, 0.0, f64::from(z) * TILE_METRES];
    let actor = |actor: &str| {
        ActorDef::new(ActorId::from_name(&name).child(actor), actor)
            .transform(Transform::from_translation(corner))
    };
    let ground = actor("ground")
        .bounds(Aabb::new([0.0; 3], [TILE_METRES, 1.0, TILE_METRES]).translated(corner))
        .asset(format!("{name}.hull"))
        .asset(format!("{name}.texture"));
    let props = ["gate", "chest"].map(|name| actor(name).replicates(true));
    LevelDef::new(name).range(100.0).actor(ground).actors(props)
}

fn build(path: &Path) -> Result<(), BoxError> {
    let tiles = (0..TILES_A_SIDE).flat_map(|x| (0..TILES_A_SIDE).map(move |z| tile(x, z)));
    let mut assets = |name: &str| -> Result<AssetDef, BoxError> {
        let kind = if name.ends_with(".hull") { COLLISION } else { TEXTURE };
        Ok(AssetDef::new(kind, name.repeat(100).into()))
    };
    let mut writer = WorldWriter::new(ArchiveWriter::create(path)?);
    writer.add_map(MapDef::new("realm").levels(tiles), &mut assets)?;
    writer.finish()?;
    Ok(())
}

/// What the program around a world has heard from it.
#[derive(Default)]
struct Host {
    kinds: HashSet<Kind>,
    in_range: HashSet<(ViewerId, LevelId)>,
    interest_changes: usize,
}

impl Host {
    fn apply(&mut self, frame: &mut Frame<'_>) {
        while let Some(change) = frame.next() {
            match change {
                Change::Upload(upload) => _ = self.kinds.insert(upload.asset().kind()),
                // A real server sends a level's changes to the player here, as it enters.
                Change::Interest(interest) => {
                    let pair = (interest.viewer(), interest.level());
                    if interest.entered() {
                        self.in_range.insert(pair);
                    } else {
                        self.in_range.remove(&pair);
                    }
                    self.interest_changes += 1;
                }
                _ => {}
            }
        }
    }

    fn wait(&mut self, world: &mut World) -> Result<(), farfield::Error> {
        let mut flush = world.flush(Area::All, Duration::from_secs(60));
        self.apply(&mut flush);
        flush.finish()
    }
}

#[test]
fn the_server_loads_only_collision_and_its_client_sees_what_changed() -> Result<(), BoxError> {
    main()
}
