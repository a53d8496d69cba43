//! An inn whose inside streams by volumes: loaded from the porch, visible within, and gone after
//! the cool-down. A coin that the player takes stays taken.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::time::Duration;

use farfield::build::{AssetDef, LevelDef, MapDef, VolumeDef, WorldWriter};
use farfield::loader::{ArchiveWriter, BoxError};
use farfield::{
    Aabb, ActorDef, ActorId, Area, Change, Frame, Kind, LevelState, Shape, Target, Transform,
    Viewer, ViewerId, World,
};

const STREET: [f64; 3] = [-50.0, 1.0, 5.0];
const PORCH: [f64; 3] = [-3.0, 1.0, 5.0];
const INSIDE: [f64; 3] = [5.0, 1.0, 5.0];
const TICK: Duration = Duration::from_millis(20);

fn main() -> Result<(), BoxError> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("village.pack");
    build(&path)?;

    let mut world = World::open(&path)?;
    let player = world.add_viewer(Viewer::at(STREET))?;
    let (room, coin) = (world.level("inside")?, ActorId::from_key("coin"));
    let mut game = Game { world, player, scene: HashSet::new() };

    game.stay("In the street", STREET, 1.0)?;
    assert_eq!(game.world.level_state(room), LevelState::Unloaded);

    game.stay("In the porch", PORCH, 1.0)?;
    assert_eq!(game.world.level_state(room), LevelState::LoadedNotVisible);

    game.stay("Inside", INSIDE, 1.0)?;
    assert_eq!(game.world.level_state(room), LevelState::LoadedVisible);
    assert!(game.scene.contains(&coin));

    game.world.destroy(coin)?;
    game.stay("Taking the coin", INSIDE, 1.0)?;

    game.stay("Back in the street, within the cool-down", STREET, 1.5)?;
    assert_eq!(game.world.level_state(room), LevelState::LoadedVisible);

    game.stay("Long after it", STREET, 10.0)?;
    assert_eq!(game.world.level_state(room), LevelState::Unloaded);
    assert!(game.world.runtime().asset("table.mesh").is_none());

    game.stay("Inside again, with no coin", INSIDE, 1.0)?;
    assert!(game.scene.contains(&ActorId::from_key("table")) && !game.scene.contains(&coin));

    println!("Closing");
    apply(&mut game.world.close(), &mut game.scene);
    assert!(game.scene.is_empty());
    Ok(())
}

fn build(path: &Path) -> Result<(), BoxError> {
    let mut assets = BTreeMap::new();
    let mut prop = |name: &str, position| {
        let mesh = format!("{name}.mesh");
        assets.insert(mesh.clone(), AssetDef::new(Kind::new(*b"MESH"), name.into()));
        ActorDef::new(ActorId::from_key(name), name)
            .transform(Transform::from_translation(position))
            .asset(mesh)
    };
    let outside = LevelDef::new("inn/outside").actor(prop("walls", [0.0; 3]));
    let inside = LevelDef::new("inn/inside")
        .manual()
        .actor(prop("table", [6.0, 0.0, 6.0]))
        .actor(prop("coin", [6.0, 1.0, 6.0]));

    let porch = VolumeDef::new("porch", Shape::sphere([0.0, 1.0, 5.0], 8.0)?)
        .level("inn/inside")
        .target(Target::LoadedNotVisible);
    let room = VolumeDef::new("room", Shape::aabb(Aabb::new([0.0; 3], [10.0, 4.0, 10.0]))?)
        .level("inn/inside")
        .blocking(true);
    let map = MapDef::new("village").levels([outside, inside]).volume(porch).volume(room);

    let mut writer = WorldWriter::new(ArchiveWriter::create(path)?);
    writer.add_map(map, &mut assets)?;
    writer.finish()?;
    Ok(())
}

struct Game {
    world: World,
    player: ViewerId,
    /// All that this engine keeps: which actors it has.
    scene: HashSet<ActorId>,
}

impl Game {
    /// Puts the player at `position` and plays for `seconds` of game time.
    fn stay(&mut self, title: &str, position: [f64; 3], seconds: f64) -> Result<(), BoxError> {
        println!("{title}");
        self.world.move_viewer(self.player, position)?;
        for _ in 0..(seconds / TICK.as_secs_f64()) as u32 {
            apply(&mut self.world.frame(TICK, Duration::from_millis(2)), &mut self.scene);

            // These frames take no real time, so they wait for the disk. A game would flush only
            // `Area::Blocking`, and only when `is_flush_due`.
            if self.world.readiness(Area::All).is_pending() {
                let mut flush = self.world.flush(Area::All, Duration::from_secs(60));
                apply(&mut flush, &mut self.scene);
                flush.finish()?;
            }
        }
        Ok(())
    }
}

fn apply(frame: &mut Frame<'_>, scene: &mut HashSet<ActorId>) {
    while let Some(change) = frame.next() {
        match change {
            Change::Upload(upload) => println!("  upload {}", upload.asset().name()),
            Change::Release(asset) => println!("  release {}", asset.name()),
            Change::Spawn(actors) => {
                for actor in &actors {
                    println!("  spawn {}", actor.name());
                    scene.insert(actor.id());
                }
            }
            Change::Despawn(actors) => {
                for actor in &actors {
                    println!("  despawn {}", actor.name());
                    scene.remove(&actor.id());
                }
            }
            Change::Level(level) => println!("  {} is {}", level.name(), level.state()),
            _ => {}
        }
    }
}

#[test]
fn the_inside_follows_its_volumes_and_the_coin_stays_taken() -> Result<(), BoxError> {
    main()
}
