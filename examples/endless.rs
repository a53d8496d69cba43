//! A 200 km drive down a generated road. Levels are added ahead and removed behind, the origin
//! follows the car so that `f32` stays precise, and memory levels off.

use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::time::Duration;

use farfield::build::{AssetDef, LevelDef, MapDef, NoAssets, WorldWriter};
use farfield::loader::{ArchiveWriter, BoxError};
use farfield::{
    Aabb, ActorDef, ActorId, AddedLevel, Area, Change, Frame, Generating, Kind, Transform, Viewer,
    World,
};

const CHUNK_METRES: f64 = 250.0;
const CHUNKS: u32 = 800;
/// How many chunks exist on each side of the car: enough for the range and the look-ahead.
const REACH: u32 = 4;
/// The car crosses a chunk in this time. A game would take many frames over it.
const STEP: Duration = Duration::from_secs(4);

fn main() -> Result<(), BoxError> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("road.pack");
    build(&path)?;

    let mut world = World::open(&path)?;
    world.set_generator("forest", forest);
    let car = world.add_viewer(Viewer::at([0.0; 3]))?;
    world.follow_with_origin(car, 4096.0)?;

    let (mut engine, mut road, mut next) = (Engine::default(), VecDeque::new(), 0);
    let mut peaks = Vec::new();
    for chunk in 1..=CHUNKS {
        while next <= chunk + REACH {
            let bounds = Aabb::new([0.0, 0.0, -50.0], [CHUNK_METRES, 20.0, 50.0]).translated([
                f64::from(next) * CHUNK_METRES,
                0.0,
                0.0,
            ]);
            let level = AddedLevel::generated(&format!("chunk{next}"), "forest", bounds);
            road.push_back(world.add_level(level)?);
            next += 1;
        }
        if road.len() > 2 * REACH as usize {
            world.remove_level(road.pop_front().expect("it is not empty"))?;
        }

        let x = f64::from(chunk) * CHUNK_METRES;
        world.move_viewer(car, [x, 1.0, 0.0])?;
        engine.apply(&mut world.frame(STEP, Duration::from_millis(2)));
        // This drive takes no real time, so it waits for the workers. A game would not.
        let mut flush = world.flush(Area::All, Duration::from_secs(60));
        engine.apply(&mut flush);
        flush.finish()?;

        if chunk % 100 == 0 {
            let peak = world.stats().memory.peak_bytes;
            let (origin, trees) = (world.origin()[0], engine.trees.len());
            println!("at {x} m: origin at {origin} m, {trees} trees, peak {peak} bytes");
            peaks.push(peak);
        }
    }

    assert!(peaks[peaks.len() - 1] < peaks[0] * 3 / 2, "memory levels off");
    assert!(world.streamer().level_count() < 4 * REACH, "removed levels leave no trace");
    assert!(world.origin()[0] > 190_000.0 && world.actor_count() > 0);
    for tree in world.actors() {
        let seen = f64::from(engine.trees[&tree.id()]) + world.origin()[0];
        assert!((seen - tree.world_transform().translation()[0]).abs() < 0.001);
    }
    println!("after {} origin shifts, every tree is within a millimetre", engine.shifts);
    Ok(())
}

/// Runs on a worker. The same name must give the same actors, with the same ids.
fn forest(level: &Generating) -> Result<LevelDef, BoxError> {
    let (name, bounds) = (level.name(), level.bounds());
    let trees = (0..20).map(|n| {
        let id = ActorId::from_name(name).child(&format!("tree{n}"));
        // An id is a hash, so it serves as the tree's random number.
        let along = (id.to_bits() % 10_000) as f64 / 10_000.0 * CHUNK_METRES;
        let position = [bounds.min()[0] + along, 0.0, if n % 2 == 0 { -10.0 } else { 10.0 }];
        ActorDef::new(id, "tree").transform(Transform::from_translation(position)).asset("pine")
    });
    Ok(LevelDef::new(name).actors(trees))
}

/// The archive has an empty map, and the assets that the generator uses.
fn build(path: &Path) -> Result<(), BoxError> {
    let mut writer = WorldWriter::new(ArchiveWriter::create(path)?);
    writer.add_asset("pine", AssetDef::new(Kind::new(*b"MESH"), vec![0; 4096]))?;
    writer.add_map(MapDef::new("road"), &mut NoAssets)?;
    writer.finish()?;
    Ok(())
}

/// An engine that keeps each tree's X, in single precision.
#[derive(Default)]
struct Engine {
    trees: HashMap<ActorId, f32>,
    shifts: u32,
}

impl Engine {
    fn apply(&mut self, frame: &mut Frame<'_>) {
        while let Some(change) = frame.next() {
            match change {
                Change::Spawn(actors) => {
                    self.trees.extend(actors.iter().map(|tree| (tree.id(), tree.matrix()[12])));
                }
                Change::Despawn(actors) => {
                    actors.iter().for_each(|tree| _ = self.trees.remove(&tree.id()));
                }
                Change::OriginShift(shift) => {
                    self.trees.values_mut().for_each(|x| *x += shift.offset()[0] as f32);
                    self.shifts += 1;
                }
                _ => {}
            }
        }
    }
}

#[test]
fn memory_levels_off_and_positions_stay_precise() -> Result<(), BoxError> {
    main()
}
