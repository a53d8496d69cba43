//! The physics example's bodies, with no window.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_farfield::prelude::*;
use farfield::loader::Loader;
use farfield_bevy_examples::bodies;
use farfield_bevy_examples::hills::{self, RADIUS, TILE};

const TILES: u32 = 6;
const BODIES_PER_TILE: u32 = 3;
const HOME: Vec3 = Vec3::new(TILE / 2.0, 5.0, TILE / 2.0);
const AWAY: Vec3 = Vec3::new(5000.0, 5.0, 0.0);

struct Rig {
    app: App,
    viewer: Entity,
    _folder: tempfile::TempDir,
}

impl Rig {
    /// A row of tiles, whose loader has no threads.
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let archive = folder.path().join("hills.pack");
        hills::write(&archive, [TILES, 1], BODIES_PER_TILE, 40.0).unwrap();
        let loader = Loader::builder().workers(0).build().unwrap();
        let unhurried = Duration::from_secs(60);
        let farfield = FarfieldPlugin::open(archive).budget(unhurried).loading_budget(unhurried);

        let mut app = App::new();
        app.add_plugins((MinimalPlugins, TransformPlugin, bodies::plugin));
        app.add_plugins(farfield.configure(|builder| builder.loader(loader)));
        app.insert_resource(TimeUpdateStrategy::FixedTimesteps(1));
        app.finish();
        let viewer = (StreamingViewer::default(), Transform::from_translation(HOME));
        let mut rig = Self { viewer: app.world_mut().spawn(viewer).id(), app, _folder: folder };
        // The file is opened on another thread.
        let began = Instant::now();
        while rig.app.world().resource::<Streaming>().status().is_loading() {
            assert!(began.elapsed() < 2 * unhurried, "the hills do not load");
            rig.stay(HOME, 1);
        }
        rig
    }

    /// Runs a frame, after which no body may be in the ground. The loader does so many jobs.
    fn frame(&mut self, viewer: Vec3, jobs: usize) {
        self.app.world_mut().get_mut::<Transform>(self.viewer).unwrap().translation = viewer;
        self.app.update();
        let loader = self.app.world().resource::<Streaming>().runtime().loader();
        _ = (0..jobs).all(|_| loader.run_job());
        for (name, (at, _)) in self.bodies() {
            assert!(clearance(at) > RADIUS / 2.0, "{name} has sunk to {at}");
        }
    }

    fn stay(&mut self, viewer: Vec3, frames: u32) {
        (0..frames).for_each(|_| self.frame(viewer, usize::MAX));
    }

    /// Where each spawned body is, and whether it is simulated.
    fn bodies(&mut self) -> BTreeMap<String, (Vec3, bool)> {
        let world = self.app.world_mut();
        let mut query = world.query::<(&Name, &Transform, &RigidBody)>();
        let bodies = query.iter(world).filter(|(name, ..)| !name.starts_with("ground"));
        bodies
            .map(|(name, at, body)| (name.to_string(), (at.translation, body.is_dynamic())))
            .collect()
    }

    fn stay_until_back(&mut self, name: &str) -> Vec3 {
        for _ in 0..100 {
            self.stay(HOME, 1);
            if let Some((at, _)) = self.bodies().get(name) {
                return *at;
            }
        }
        panic!("{name} did not come back");
    }
}

fn clearance(at: Vec3) -> f32 {
    at.y - hills::height(at.x, at.z)
}

#[test]
fn bodies_come_to_rest_and_are_there_on_return() {
    let mut rig = Rig::new();
    rig.stay(HOME, 200);
    let (rested, is_simulated) = rig.bodies()["crate 0 0 0"];
    assert!(is_simulated && clearance(rested) < 1.3 * RADIUS, "it is still at {rested}");

    rig.stay(AWAY, 30);
    assert_eq!(rig.bodies(), BTreeMap::new());
    let back = rig.stay_until_back("crate 0 0 0");
    assert!(back.distance(rested) < 0.02, "it rested at {rested}, and is back at {back}");
    rig.stay(HOME, 60);
    assert!(rig.bodies()["crate 0 0 0"].1);
}

#[test]
fn no_body_falls_through_ground_that_comes_late_or_leaves() {
    let mut rig = Rig::new();
    let (mut lowest, mut frozen) = (BTreeMap::new(), 0);
    let end = TILE * TILES as f32;
    for frame in 0..2 * end as u32 {
        // There and back at 64 m/s, with a slow disk.
        rig.frame(HOME.with_x(end - (end - frame as f32).abs()), frame as usize % 2);
        for (name, (at, is_simulated)) in rig.bodies() {
            lowest.insert(name, clearance(at));
            frozen += u32::from(!is_simulated);
        }
    }
    assert_eq!(lowest.len(), (TILES * BODIES_PER_TILE) as usize);
    let landed = lowest.values().filter(|&&height| height < 1.5 * RADIUS).count();
    assert!(landed >= TILES as usize && frozen > 0, "{landed} landed, {frozen} frozen");
}
