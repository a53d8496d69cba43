//! Random recooks, reloads and play, against a fresh open of the last archive.

use std::collections::BTreeMap;
use std::time::Duration;

use farfield::build::{LevelDef, Partitioner};
use farfield::{Aabb, Actor, ActorId, AddedLevel, Area, Error, Value, Viewer, WorldState};
use farfield_tests::{Blueprint, Rig, actor, at, id};
use fastrand::Rng;

use crate::support::*;

const LENGTH: u32 = 1500;
const PROPS: usize = 16;
/// There are always so many `post`s, `item`s and `car`s, and none has a cooked parent.
const FIXTURES: usize = 3;
const MESHES: usize = 6;

/// An actor, or the lack of one.
#[derive(Clone, Copy)]
struct Sketch {
    present: bool,
    x: u32,
    mesh: usize,
    colour: u8,
    parent: Option<usize>,
    mobile: bool,
}

impl Sketch {
    fn new(rng: &mut Rng, wild: bool) -> Self {
        Self {
            present: rng.u8(..4) > 0,
            x: rng.u32(..LENGTH),
            mesh: rng.usize(..MESHES),
            colour: rng.u8(..3),
            parent: rng.bool().then(|| rng.usize(..PROPS)),
            mobile: wild && rng.u8(..4) == 0,
        }
    }
}

struct Design {
    sketches: BTreeMap<String, Sketch>,
    /// By mesh: its size, the number in its name, and the texture that it needs.
    meshes: [(usize, usize, Option<usize>); MESHES],
    texture_bytes: [usize; 2],
    cell: f64,
    proxies: bool,
    /// Props may be mobile, and play may move and reparent anything.
    wild: bool,
}

fn named(kind: &str, count: usize) -> impl Iterator<Item = String> {
    (0..count).map(move |n| format!("{kind} {n}"))
}

impl Design {
    fn new(rng: &mut Rng, wild: bool) -> Self {
        let fixtures = ["post", "item", "car", "wheel", "part"].map(|kind| named(kind, FIXTURES));
        let names = named("prop", PROPS).chain(fixtures.into_iter().flatten());
        let sketches = names.map(|name| (name, Sketch::new(rng, wild))).collect();
        let (meshes, texture_bytes) = ([(9000, 0, None); MESHES], [5000; 2]);
        Self { sketches, meshes, texture_bytes, cell: 256.0, proxies: false, wild }
    }

    fn edit(&mut self, rng: &mut Rng) {
        let (new, mesh) = (Sketch::new(rng, self.wild), &mut self.meshes[rng.usize(..MESHES)]);
        let sketch = rng.choice(self.sketches.values_mut()).unwrap();
        match rng.u8(..14) {
            0 => mesh.0 += 1,
            1 => (mesh.0, mesh.1) = (mesh.0 + 1, mesh.1 + 1),
            2 => mesh.2 = rng.bool().then(|| rng.usize(..2)),
            3 => self.texture_bytes[rng.usize(..2)] += 1,
            4 => self.cell = rng.choice([128.0, 256.0, 400.0]).unwrap(),
            5 => self.proxies ^= true,
            6 | 7 => sketch.present ^= true,
            8 | 9 => sketch.x = new.x,
            10 => sketch.parent = new.parent,
            11 => sketch.colour = new.colour,
            12 => sketch.mesh = new.mesh,
            _ => *sketch = new,
        }
    }

    fn blueprint(&self) -> Blueprint {
        let mesh = |n: usize| format!("mesh {n}-{}", self.meshes[n].1);
        let (mut actors, mut camp) = (Vec::new(), LevelDef::new("camp"));
        for (name, sketch) in &self.sketches {
            let (kind, number) = name.split_once(' ').unwrap();
            let def = actor(name, sketch.x.into()).asset(mesh(sketch.mesh));
            let def = def.property("colour", i64::from(sketch.colour));
            let near = def.clone().transform(at(f64::from(sketch.x % 16)));
            let parent = sketch.parent.filter(|&n| n < number.parse().unwrap());
            let parent = parent.map(|n| format!("prop {n}")).filter(|it| self.sketches[it].present);
            match (kind, parent) {
                ("post" | "item", _) => actors.push(def.physics(kind == "item")),
                ("car", _) => actors.push(def.mobile(true)),
                _ if !sketch.present => {}
                ("part", _) => camp = camp.actor(near.mobile(number == "0")),
                ("wheel", _) => actors.push(near.parent(id(&format!("car {number}")))),
                (_, Some(parent)) => actors.push(near.parent(id(&parent)).mobile(sketch.mobile)),
                (_, None) => actors.push(def.mobile(sketch.mobile)),
            }
        }
        let mut blueprint =
            Blueprint::new().template(camp).asset("own.mesh", 100, &[]).map(|map| {
                let map = Partitioner::new().cell_size(self.cell).partition(map, actors).unwrap();
                let cells = map.level_defs()[1..].chunks(2).filter(|_| self.proxies);
                let proxies = cells.enumerate().map(|(n, cells)| {
                    let (name, end) = (format!("proxy {n}"), [f64::from(LENGTH), 0.0, 0.0]);
                    let level = LevelDef::new(&name).bounds(Aabb::new([0.0; 3], end)).range(2000.0);
                    let level = level.actor(actor(&name, 0.0).asset(mesh(0)));
                    cells.iter().fold(level, |level, cell| level.stands_in_for(cell.name()))
                });
                let proxies: Vec<_> = proxies.collect();
                map.levels(proxies)
            });
        for (n, &(bytes, _, texture)) in self.meshes.iter().enumerate() {
            let needs = texture.map(|n| ["texture 0", "texture 1"][n]);
            blueprint = blueprint.asset(&mesh(n), bytes, needs.as_slice());
        }
        let textures = named("texture", 2).zip(self.texture_bytes);
        textures.fold(blueprint, |blueprint, (name, bytes)| blueprint.asset(&name, bytes, &[]))
    }
}

#[derive(Clone, Copy, Debug)]
enum Deed {
    Paint(ActorId, u8),
    Store(ActorId, u8),
    Destroy(ActorId),
    Move(ActorId, u32),
    Attach(ActorId, Option<ActorId>, u32),
    Spawn(usize, u32),
    Camp(usize, u32),
    Instance(usize, u32),
}

impl Deed {
    /// Unless it is `wild`, it means the same in whichever version it is done.
    fn new(rng: &mut Rng, design: &Design, serial: usize) -> Self {
        let part = id(&format!("part {}", rng.usize(..FIXTURES)));
        let (other, x) = (rng.usize(..=serial), rng.u32(..LENGTH));
        let any = match rng.u8(..8) {
            0 => part.in_instance(&format!("instance {other}")),
            // A part that a recook drops leaves no record to come back to.
            1 if design.wild => part.in_spawn(id(&format!("own {other}"))),
            2 => id(&format!("own {other}")),
            _ => id(rng.choice(design.sketches.keys()).unwrap()),
        };
        let mut one_of = |kinds: &[&str]| match design.wild {
            true => id(rng.choice(design.sketches.keys()).unwrap()),
            false => id(&format!("{} {}", rng.choice(kinds).unwrap(), rng.usize(..FIXTURES))),
        };
        let (root, item, holder) =
            (one_of(&["post", "car"]), one_of(&["item"]), one_of(&["post", "car"]));
        match rng.u8(..16) {
            0 | 1 => Self::Paint(any, rng.u8(..)),
            2 | 3 => Self::Store(any, rng.u8(..)),
            4 => Self::Destroy(any),
            5..=8 => Self::Move(root, x),
            9..=12 => Self::Attach(item, (rng.u8(..4) > 0).then_some(holder), x % 16),
            13 => Self::Spawn(serial, x),
            14 => Self::Camp(serial, x),
            _ => Self::Instance(serial, x),
        }
    }

    fn apply(self, world: &mut WorldState) -> Result<(), Error> {
        let own = |serial, x: u32| actor(&format!("own {serial}"), x.into()).mobile(true);
        match self {
            Self::Paint(actor, colour) => world.set_property(actor, "colour", i64::from(colour)),
            Self::Store(actor, byte) => world.set_state(actor, &[byte]),
            Self::Destroy(actor) => world.destroy(actor),
            Self::Move(actor, x) => world.set_transform(actor, at(x.into())),
            Self::Attach(actor, parent, x) => {
                world.reparent(actor, parent.map(Into::into))?;
                world.set_transform(actor, at(x.into()))
            }
            Self::Spawn(serial, x) => world.spawn(own(serial, x).asset("own.mesh")).map(drop),
            Self::Camp(serial, x) => world.spawn_from("camp", own(serial, x)).map(drop),
            Self::Instance(serial, x) => {
                let name = format!("instance {serial}");
                world.add_level(AddedLevel::instance(&name, "camp", at(x.into()))).map(drop)
            }
        }
    }
}

/// What the engine was told of each actor, and the state that it would come back with.
fn scene(rig: &Rig) -> BTreeMap<ActorId, String> {
    let describe = |actor: &Actor| {
        let assets: Vec<_> = actor.assets().map(|it| (it.name(), it.version())).collect();
        let colour = actor.property("colour").map(Value::from);
        let (name, x, parent) =
            (actor.name(), actor.transform().translation()[0], actor.parent_id());
        format!("{name} at {x:.2} under {parent:?}, {colour:?}, {assets:?}, {}", actor.is_mobile())
    };
    let each = rig.engine.actors().map(|seen| {
        let now = rig.world.actor(seen.actor.id()).unwrap();
        assert_eq!(describe(&seen.actor), describe(&now));
        (now.id(), format!("{}, {:?}", describe(&now), now.state()))
    });
    each.collect()
}

fn all_seeing() -> Viewer {
    Viewer::at([0.0; 3]).with_range_scale(20.0)
}

fn run(seed: u64, wild: bool) {
    let rng = &mut Rng::with_seed(seed);
    let (mut design, mut deeds) = (Design::new(rng, wild), Vec::new());
    let cap = rng.choice([70_000, 110_000, 1 << 30, 1 << 30]).unwrap();
    let delay = Duration::from_secs(rng.u64(..2));
    let set_up = |builder: farfield::RuntimeBuilder| builder.memory_cap(cap).garbage_delay(delay);
    let mut studio = match rng.bool() {
        true => Studio::with(design.blueprint(), set_up),
        false => Studio::served(design.blueprint(), seed, set_up),
    };
    studio.engine.checker.forget_expectations();
    studio.budget = Duration::from_micros(rng.choice([0, 200, 2000]).unwrap());
    studio.engine.actor_cost = Duration::from_micros(50);
    let viewer = studio.viewer(0.0);
    for _ in 0..60 {
        match rng.u8(..8) {
            0 | 1 => {
                (0..rng.u8(1..8)).for_each(|_| design.edit(rng));
                studio.save(design.blueprint());
                studio.world.reload();
            }
            2 => studio.move_to(viewer, rng.u32(..LENGTH).into()),
            _ => {
                let deed = Deed::new(rng, &design, deeds.len());
                deeds.extend(deed.apply(&mut studio.world).ok().map(|()| deed));
            }
        }
        let most = rng.choice([2, 8, 40]).unwrap();
        studio.run(rng.usize(..most));
    }
    studio.world.runtime_mut().set_memory_cap(1 << 30).unwrap();
    studio.world.set_viewer(viewer, all_seeing()).unwrap();
    studio.budget = Duration::from_millis(2);
    studio.settle();
    assert_eq!((studio.failures(), studio.world.stats().levels_failed), (vec![], 0));

    if !wild {
        // With all in view, no actor may be missing even for a frame.
        (0..6).for_each(|_| design.edit(rng));
        studio.budget = Duration::ZERO;
        studio.recook(design.blueprint());
    }
    let mut fresh = Rig::new(design.blueprint().build());
    fresh.engine.checker.forget_expectations();
    fresh.world.add_viewer(all_seeing()).unwrap();
    if wild {
        fresh.world.restore(&studio.world.save()).unwrap();
    }
    for deed in deeds.iter().filter(|_| !wild) {
        fresh.wait(Area::All);
        // It fails for an actor that the last version lacks.
        _ = deed.apply(&mut fresh.world);
    }
    fresh.settle();
    let (ours, theirs) = (scene(&studio), scene(&fresh));
    let differs = ours.keys().chain(theirs.keys()).find(|id| ours.get(id) != theirs.get(id));
    let both = differs.map(|id| (id, ours.get(id), theirs.get(id)));
    assert!(both.is_none(), "{both:#?} after {deeds:?}");
}

/// `FARFIELD_SEEDS=100..200` runs others.
fn for_seeds(run: impl Fn(u64) + std::panic::RefUnwindSafe) {
    let seeds = std::env::var("FARFIELD_SEEDS").unwrap_or("0..28".into());
    let (from, to) = seeds.split_once("..").unwrap();
    let seeds = from.parse().unwrap()..to.parse().unwrap();
    let failed: Vec<u64> =
        seeds.filter(|&seed| std::panic::catch_unwind(|| run(seed)).is_err()).collect();
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

#[test]
fn recooks_and_play_in_any_order_end_as_a_fresh_open_with_the_same_play() {
    for_seeds(|seed| run(seed, false));
}

#[test]
fn after_any_recooks_and_any_play_the_engine_has_what_a_save_restores() {
    for_seeds(|seed| run(seed, true));
}
