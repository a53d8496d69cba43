//! Seeded runs: a random map, random play, and then the check that the world comes to rest where a
//! linear scan says it should. A seed replays exactly.

use std::collections::BTreeSet;
use std::time::Duration;

use farfield::build::{LevelDef, VolumeDef};
use farfield::loader::Codec;
use farfield::streaming::Config;
use farfield::{
    Aabb, ActorDef, ActorId, AddedLevel, Area, LayerState, LevelId, LevelRequest, LevelState,
    Promise, Readiness, Restored, Save, Settings, Shape, Target, Transform, Viewer, ViewerId,
};
use fastrand::Rng;

use crate::{Blueprint, Event, Rig, id};

const SIDE_METRES: f64 = 1500.0;
const RANGE_METRES: f64 = 300.0;
const SHARED_ASSETS: usize = 12;
/// More than the directory of any of these maps, which a restore reads outside the cap.
const DIRECTORY_BYTES: u64 = 12_000;
const AMPLE_BYTES: u64 = 1 << 30;

fn place(rng: &mut Rng) -> [f64; 3] {
    [rng.f64() * SIDE_METRES, 0.0, rng.f64() * SIDE_METRES / 3.0]
}

fn shared_asset(rng: &mut Rng) -> String {
    format!("shared{}", rng.usize(..SHARED_ASSETS))
}

fn level(name: &str, corner: [f64; 3], size: f64, rng: &mut Rng) -> LevelDef {
    let mut actors: Vec<ActorDef> = Vec::new();
    for n in 0..rng.usize(0..24) {
        let name = format!("{name}.{n}");
        let def = ActorDef::new(id(&name), &name).physics(rng.u8(..8) == 0).replicates(rng.bool());
        let def = if rng.bool() { def.asset(shared_asset(rng)) } else { def };
        actors.push(match actors.get(rng.usize(..2 * n + 1)) {
            Some(parent) => {
                def.parent(parent.id()).transform(Transform::from_translation([1.0, 0.0, 0.0]))
            }
            None => {
                let position = [corner[0] + rng.f64() * size, 0.0, corner[2] + rng.f64() * size];
                def.transform(Transform::from_translation(position)).mobile(rng.u8(..4) == 0)
            }
        });
    }
    let floor = ActorDef::new(id(name), name)
        .transform(Transform::from_translation(corner))
        .asset(format!("{name}.mesh"));
    LevelDef::new(name)
        .bounds(Aabb::new(corner, [corner[0] + size, 5.0, corner[2] + size]))
        .actor(floor)
        .actors(actors)
}

/// Levels of mixed sizes and rules, shared assets, a data layer, volumes and two tiers of stand-ins.
fn archive(codec: Codec, rng: &mut Rng) -> Vec<u8> {
    let mut plan = Blueprint::new().codec(codec);
    plan = plan.map(|map| {
        map.settings(Settings::default().with_default_range(RANGE_METRES))
            .layer("night", LayerState::Active)
    });
    for n in 0..SHARED_ASSETS {
        let below: Vec<_> =
            (0..n).filter(|_| rng.u8(..6) == 0).map(|other| format!("shared{other}")).collect();
        plan = plan.asset(
            &format!("shared{n}"),
            rng.usize(100..8_000),
            &below.iter().map(String::as_str).collect::<Vec<_>>(),
        );
    }
    for n in 0..rng.usize(5..30) {
        let (name, corner, size) =
            (format!("l{n}"), place(rng), 2.0_f64.powf(2.0 + rng.f64() * 7.0));
        let def = level(&name, corner, size, rng).priority(rng.i16(-8..=8) / 8);
        plan = plan.asset(&format!("{name}.mesh"), rng.usize(100..30_000), &[]);
        plan = match rng.u8(..10) {
            0 => plan.level(def.layer("night")),
            1 => plan.level(def.range(50.0 + rng.f64() * 600.0)),
            2 => {
                let shape = Shape::sphere(corner, 250.0).expect("finite");
                plan.level(def.manual())
                    .map(|map| map.volume(VolumeDef::new(&name, shape).serves(&name)))
            }
            _ => plan.level(def),
        };
    }
    let corner = place(rng);
    let coarse = |name: &str, x: f64, size: f64| {
        let bounds = Aabb::new([x, 0.0, corner[2]], [x + size, 5.0, corner[2] + 100.0]);
        LevelDef::new(name)
            .bounds(bounds)
            .actor(ActorDef::new(id(name), name).asset(format!("{name}.mesh")))
    };
    let mut top = coarse("top", corner[0], 400.0).range(900.0);
    for half in 0..2 {
        let (name, x) = (format!("mid{half}"), corner[0] + f64::from(half) * 200.0);
        let mut middle = coarse(&name, x, 200.0).range(500.0);
        for part in 0..2 {
            let fine = format!("fine{half}{part}");
            plan = plan.level(
                level(&fine, [x + f64::from(part) * 100.0, 0.0, corner[2]], 100.0, rng)
                    .range(200.0),
            );
            middle = middle.stands_in_for(fine);
        }
        (plan, top) = (plan.level(middle), top.stands_in_for(name));
    }
    plan.level(top).template(level("prefab", [0.0; 3], 20.0, rng)).build()
}

/// One seeded run.
struct Run {
    rig: Rig,
    rng: Rng,
    /// Each with its velocity.
    viewers: Vec<(ViewerId, [f64; 3])>,
    /// Every actor that has been spawned and not, itself, destroyed.
    known: Vec<ActorId>,
    added: Vec<LevelId>,
    saves: Vec<Save>,
    restore: Option<Promise<Restored>>,
    names_made: usize,
}

/// Plays one seed for this many frames, checks where it comes to rest, and returns what the engine
/// was told. It panics at the first broken promise.
pub fn play(seed: u64, frames: usize) -> Vec<Event> {
    let mut rng = Rng::with_seed(seed);
    let codec = if rng.bool() { Codec::Lz4 } else { Codec::None };
    let archive = archive(codec, &mut rng);
    let cap = if rng.bool() { rng.u64(40_000..400_000) } else { AMPLE_BYTES };
    let config = Config::default().hysteresis(0.0);
    let mut rig = Rig::with(archive, seed, |builder| builder.memory_cap(cap).streaming(config));
    rig.budget = Duration::from_micros(rng.u64(0..3_000));
    rig.engine.actor_cost = Duration::from_micros(rng.u64(0..400));
    rig.engine.defers = rng.u8(..4) == 0;
    rig.disk.set_latency(Duration::ZERO, Duration::from_millis(rng.u64(1..60)));
    rig.world.track_interest(rng.bool());
    rig.disk.set_ignores_cancels(rng.bool());

    let mut run = Run {
        rig,
        rng,
        viewers: Vec::new(),
        known: Vec::new(),
        added: Vec::new(),
        saves: Vec::new(),
        restore: None,
        names_made: 0,
    };
    run.add_viewer();
    for _ in 0..frames {
        run.move_viewers();
        run.acknowledge_some();
        match run.rng.u8(..12) {
            0 => run.change_rules(),
            1 => run.break_something(),
            2..6 => (0..run.rng.u8(1..4)).for_each(|_| run.edit_an_actor()),
            _ => {}
        }
        let restoring = run.restore.as_ref().is_some_and(|restore| restore.result().is_none());
        run.rig.slack_bytes = if restoring { DIRECTORY_BYTES } else { 0 };
        run.rig.frame();
    }
    run.come_to_rest();
    std::mem::take(&mut run.rig.engine.log)
}

impl Run {
    fn add_viewer(&mut self) {
        let viewer = Viewer::at(place(&mut self.rng)).with_range_scale(0.5 + self.rng.f64());
        let velocity = [self.rng.f64() - 0.5, 0.0, self.rng.f64() - 0.5].map(|part| part * 12.0);
        self.viewers.push((self.rig.world.add_viewer(viewer).expect("finite"), velocity));
    }

    fn move_viewers(&mut self) {
        for &(viewer, velocity) in &self.viewers {
            let from = self.rig.world.streamer().viewer(viewer).expect("it is there").position();
            let to = if self.rng.u8(..60) == 0 {
                place(&mut self.rng)
            } else {
                std::array::from_fn(|axis| from[axis] + velocity[axis])
            };
            self.rig.world.move_viewer(viewer, to).expect("finite");
        }
    }

    fn acknowledge_some(&mut self) {
        for (name, upload) in std::mem::take(&mut self.rig.engine.deferred) {
            match self.rng.u8(..100) {
                0 => _ = self.rig.world.runtime_mut().fail_upload(upload, "the device was lost"),
                1..40 => _ = self.rig.acknowledge(upload),
                _ => self.rig.engine.deferred.push((name, upload)),
            }
        }
    }

    fn some_level(&mut self) -> Option<String> {
        let level = LevelId::from_index(self.rng.u32(1..self.rig.world.streamer().level_count()));
        self.rig.world.level_name(level).map(String::from)
    }

    fn new_name(&mut self) -> String {
        self.names_made += 1;
        format!("made{}", self.names_made)
    }

    /// Calls may be refused, as when their level has gone; what matters is that the stream holds.
    fn change_rules(&mut self) {
        let (level, position) = (self.some_level().unwrap_or_default(), place(&mut self.rng));
        let world = &mut self.rig.world;
        match self.rng.u8(..12) {
            0 if self.viewers.len() < 3 => self.add_viewer(),
            1 if self.viewers.len() > 1 => {
                world.remove_viewer(self.viewers.swap_remove(0).0).expect("it is there")
            }
            2 => {
                _ = world.load_level(
                    &level,
                    if self.rng.bool() { LevelRequest::visible() } else { LevelRequest::hidden() },
                )
            }
            3 | 4 => _ = world.unload_level(&level, false),
            5 => {
                let state = [LayerState::Unloaded, LayerState::Loaded, LayerState::Active]
                    [self.rng.usize(..3)];
                world.set_layer("night", state).expect("the map has it");
            }
            6 => {
                let name = format!("instance{}", self.rng.u8(..3));
                self.added.extend(world.add_level(AddedLevel::instance(
                    &name,
                    "prefab",
                    Transform::from_translation(position),
                )));
            }
            7 => self.added.pop().into_iter().for_each(|level| _ = world.remove_level(level)),
            8 => world.set_origin(position).expect("finite"),
            9 => {
                let mut bytes = Vec::new();
                world.save().write_to(&mut bytes).expect("it encodes");
                self.saves.push(Save::read_from(&bytes[..]).expect("it decodes"));
            }
            10 => {
                if let Some(save) = self.saves.pop() {
                    self.restore = Some(world.restore(&save).expect("it is this map's"));
                }
            }
            _ => _ = self.rig.flush(Area::Viewer(self.viewers[0].0)),
        }
    }

    fn break_something(&mut self) {
        let package = if self.rng.bool() {
            shared_asset(&mut self.rng)
        } else {
            format!("fine{}{}.mesh", self.rng.u8(..2), self.rng.u8(..2))
        };
        let exists = package.starts_with("fine") || self.rig.reads_of(&package) > 0;
        match self.rng.u8(..8) {
            0 if exists => self.rig.disk.corrupt(&package),
            1 if exists => self.rig.disk.hold(&package),
            2 => self.rig.disk.heal(),
            3 => {
                let cap = self.rng.u64(20_000..500_000);
                self.rig.allowed_bytes = self
                    .rig
                    .allowed_bytes
                    .max(Some(cap.max(self.rig.world.stats().memory.cap_bytes)));
                _ = self.rig.world.runtime_mut().set_memory_cap(cap);
            }
            _ => self.rig.disk.release_all(),
        }
    }

    fn some_actor(&mut self) -> Option<ActorId> {
        let spawned = self.rig.world.actor_count();
        if spawned > 0 && self.rng.u8(..4) > 0 {
            self.known.extend(
                self.rig.world.actors().nth(self.rng.usize(..spawned)).map(|actor| actor.id()),
            );
            return self.known.last().copied();
        }
        self.rng.choice(self.known.iter().copied())
    }

    fn edit_an_actor(&mut self) {
        let (Some(actor), other) = (self.some_actor(), self.some_actor()) else { return };
        self.excuse_tree(actor);
        let (transform, name) =
            (Transform::from_translation(place(&mut self.rng)), self.new_name());
        let def = ActorDef::new(id(&name), name)
            .transform(transform)
            .mobile(self.rng.bool())
            .physics(self.rng.bool());
        let (world, handle) = (self.rig.world.id(), self.rig.world.resolve(actor));
        let state = &mut self.rig.world;
        match (self.rng.u8(..12), handle) {
            (0, _) => _ = state.destroy(actor),
            (1, Some(handle)) => {
                state.report().destroyed(handle).expect("it is spawned");
                self.rig.engine.remove(world, handle);
            }
            (2 | 3, _) => {
                _ = state.reparent(actor, other.filter(|_| self.rng.bool()).map(Into::into))
            }
            (4, _) => _ = state.spawn(def.asset(shared_asset(&mut self.rng))),
            (5, _) => _ = state.spawn(def.parent(actor)),
            (6, _) => _ = state.spawn_from("prefab", def),
            (7, _) => _ = state.set_property(actor, "mark", self.rng.i64(..)),
            (8 | 9, Some(handle)) => {
                state.report().transforms([(handle, transform)]).expect("it is spawned")
            }
            _ => _ = state.set_transform(actor, transform),
        }
    }

    /// Cooked actors are named `LEVEL.N`. An edit may take any of a level's out of it.
    fn excuse_tree(&mut self, actor: ActorId) {
        let Some(actor) = self.rig.world.actor(actor) else { return };
        let level = actor.name().split('.').next().unwrap_or_default();
        self.rig.engine.checker.excuse(actor.id());
        (0..24).for_each(|n| self.rig.engine.checker.excuse(id(&format!("{level}.{n}"))));
    }

    fn come_to_rest(&mut self) {
        let rig = &mut self.rig;
        rig.disk.heal();
        rig.disk.release_all();
        rig.engine.defers = false;
        std::mem::take(&mut rig.engine.deferred)
            .into_iter()
            .for_each(|(_, upload)| _ = rig.acknowledge(upload));

        // Under whatever cap it has, it must stop by itself, and then be within that cap.
        rig.settle();
        rig.allowed_bytes = None;
        rig.frame();

        rig.world.runtime_mut().set_memory_cap(AMPLE_BYTES).expect("it is ample");
        rig.settle();
        rig.world.retry_failed();
        rig.settle();
        assert_eq!(rig.world.readiness(Area::All), Readiness::Ready);
        self.compare_with_a_scan();
        self.compare_actors();
    }

    /// What the rules ask of a level, found the slow way.
    fn scanned_target(&self, level: LevelId) -> Target {
        let (world, streamer) = (&self.rig.world, self.rig.world.streamer());
        let (rule, name) = (streamer.rule(level), world.level_name(level).unwrap_or_default());
        let volume = world.volume(name).ok().and_then(|volume| streamer.volume(volume));
        let wanted = streamer.viewers().any(|(_, viewer)| {
            let distance = streamer
                .bounds(level)
                .map_or(f64::INFINITY, |bounds| bounds.distance_to(viewer.position()));
            let in_range =
                streamer.range(level).is_some_and(|range| distance <= range * viewer.range_scale());
            in_range || volume.is_some_and(|volume| volume.shape().contains(viewer.position()))
        });
        let asked = if wanted || rule.is_always() {
            Target::LoadedVisible
        } else {
            streamer.requested(level).unwrap_or(Target::Unloaded)
        };
        asked.min(match rule.layers().first().map(|&layer| streamer.layer(layer)) {
            Some(LayerState::Unloaded) => Target::Unloaded,
            Some(LayerState::Loaded) => Target::LoadedNotVisible,
            _ => Target::LoadedVisible,
        })
    }

    fn compare_with_a_scan(&self) {
        let world = &self.rig.world;
        let target = |name: &str| self.scanned_target(world.level(name).expect("the map has it"));
        let fine = |half: char| {
            ["0", "1"]
                .map(|part| target(&format!("fine{half}{part}")))
                .into_iter()
                .max()
                .expect("two")
        };
        let middle = ['0', '1']
            .map(|half| target(&format!("mid{half}")).max(fine(half)))
            .into_iter()
            .max()
            .expect("two");
        let unless_refined = |asked: Target, finer| {
            if finer == Target::LoadedVisible { Target::LoadedNotVisible } else { asked }
        };

        for level in (0..world.streamer().level_count()).map(LevelId::from_index) {
            let Some(name) = world.level_name(level) else { continue };
            let expected = match (name.get(..3), name.chars().find(char::is_ascii_digit)) {
                (Some("top"), _) => unless_refined(target("top").max(middle), middle),
                (Some("mid"), Some(half)) => unless_refined(middle, fine(half)),
                (Some("fin"), Some(half)) => fine(half),
                _ => self.scanned_target(level),
            };
            let expected = match expected {
                Target::LoadedVisible => LevelState::LoadedVisible,
                Target::LoadedNotVisible => LevelState::LoadedNotVisible,
                _ => LevelState::Unloaded,
            };
            assert_eq!(world.level_state(level), expected, "level {name}");
        }
    }

    /// The engine must have what the world thinks it has, and none may wait in a visible level.
    fn compare_actors(&self) {
        let world = &self.rig.world;
        let facts = |actor: &farfield::Actor| (actor.id(), actor.handle(), actor.level());
        let engines: BTreeSet<_> =
            self.rig.engine.actors().map(|seen| facts(&seen.actor)).collect();
        assert_eq!(engines, world.actors().map(|actor| facts(&actor)).collect());
        for actor in
            self.known.iter().filter_map(|&id| world.actor(id)).filter(|actor| !actor.is_spawned())
        {
            let level = world.level(actor.level_name()).map(|level| world.level_state(level));
            let has_parent = actor.parent_id().is_none_or(|parent| world.resolve(parent).is_some());
            assert!(
                level != Ok(LevelState::LoadedVisible) || !has_parent,
                "{actor:?} waits in a visible level"
            );
        }
    }
}
