//! The budget, against flights.

use farfield::budget::{Budget, Budgeter};
use farfield::build::{LevelDef, VolumeDef};
use farfield::inspect::{Inspector, MapInfo};
use farfield::loader::{Archive, Codec};
use farfield::{Aabb, Area, LayerState, LevelRequest, Readiness, Shape, Target, Viewer, ViewerId};
use farfield_tests::{Blueprint, Rig, actor, tile};
use fastrand::Rng;

const MB: u64 = 1 << 20;

fn open(bytes: &[u8]) -> (Archive, MapInfo) {
    let archive = Archive::from_bytes("test.pack", bytes.to_vec()).unwrap();
    let map = Inspector::new(&archive).map("map").unwrap();
    (archive, map)
}

fn measure<T>(blueprint: Blueprint, ask: impl FnOnce(&Budget) -> T) -> T {
    let (archive, map) = open(&blueprint.build());
    ask(&Budgeter::new(&archive, &map).measure().unwrap())
}

/// A level with one asset of its own, a megabyte large.
fn heavy(blueprint: Blueprint, name: &str, edit: impl FnOnce(LevelDef) -> LevelDef) -> Blueprint {
    let level = LevelDef::new(name).actor(actor(name, 0.0).asset(name));
    blueprint.level(edit(level)).asset(name, MB as usize, &[])
}

fn near(rng: &mut Rng, center: [f64; 3], spread: f64) -> [f64; 3] {
    center.map(|at| at + (rng.f64() * 2.0 - 1.0) * spread)
}

fn random_box(rng: &mut Rng, largest: f64) -> Aabb {
    let corner = near(rng, [0.0; 3], 300.0);
    Aabb::point(corner).union(Aabb::point(near(rng, corner, largest)))
}

fn random_shape(rng: &mut Rng) -> Shape {
    let bounds = random_box(rng, 300.0);
    let center = bounds.center();
    match rng.u8(..4) {
        0 => Shape::aabb(bounds),
        1 => Shape::sphere(center, rng.f64() * 150.0),
        2 => Shape::cuboid(center, bounds.size(), [(); 4].map(|()| rng.f64() - 0.4)),
        _ => Shape::convex(&[(); 8].map(|()| near(rng, center, 200.0))),
    }
    .unwrap()
}

/// Levels in three dimensions under every rule, with stand-ins in tiers, layers, volumes, mobile
/// actors and shared assets that have dependencies.
fn random_map(rng: &mut Rng) -> Blueprint {
    let mut blueprint = Blueprint::new().codec([Codec::None, Codec::Lz4][rng.usize(..2)]);
    for n in 0..30 {
        let below = format!("asset{}", rng.u32(..n.max(1)));
        let dependencies: &[&str] = if n > 0 && rng.bool() { &[&below] } else { &[] };
        blueprint = blueprint.asset(&format!("asset{n}"), 1 << rng.u32(8..16), dependencies);
    }
    let (count, mut uncovered) = (rng.u32(4..24), Vec::new());
    for n in 0..count {
        let name = format!("level{n}");
        let actors = (0..rng.u32(1..4)).map(|k| {
            let asset = format!("asset{}", rng.u32(..30));
            actor(&format!("{name}.{k}"), 0.0).asset(asset).mobile(rng.u8(..8) == 0)
        });
        let mut level = LevelDef::new(&name).actors(actors).bounds(random_box(rng, 120.0));
        level = match rng.u8(..12) {
            0 => level.always_loaded(),
            1 | 2 => level.manual(),
            _ => level.range(rng.f64() * 250.0).ignore_height(rng.u8(..4) == 0),
        };
        for layer in ["on", "hidden", "off"] {
            level = if rng.u8(..8) == 0 { level.layer(layer) } else { level };
        }
        for _ in 0..rng.usize(..16).saturating_sub(12).min(uncovered.len()) {
            level = level.stands_in_for(uncovered.swap_remove(rng.usize(..uncovered.len())));
        }
        uncovered.push(name);
        blueprint = blueprint.level(level);
    }
    blueprint.map(|mut map| {
        for n in 0..rng.u8(..5) {
            let volume = VolumeDef::new(format!("volume{n}"), random_shape(rng));
            let target = [Target::LoadedVisible, Target::LoadedNotVisible][rng.usize(..2)];
            let served = format!("level{}", rng.u32(..count));
            map = map.volume(volume.level(served).target(target).enabled(rng.u8(..5) > 0));
        }
        let map = map.layer("on", LayerState::Active).layer("hidden", LayerState::Loaded);
        map.layer("off", LayerState::Unloaded)
    })
}

/// Comes to rest at `place` with every level that can linger there, and returns what is held.
fn rest_at(rig: &mut Rig, viewer: ViewerId, place: [f64; 3]) -> u64 {
    // A wider range stands for having come close to each level first.
    for scale in [2.0, 1.0] {
        rig.world.set_viewer(viewer, Viewer::at(place).with_range_scale(scale)).unwrap();
        rig.frame();
    }
    rig.settle();
    let memory = rig.world.stats().memory;
    memory.live_bytes + memory.garbage_bytes
}

#[test]
fn on_random_maps_no_resting_viewer_holds_more_than_the_peak_and_one_holds_as_much() {
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let bytes = random_map(&mut rng).build();
        let (archive, map) = open(&bytes);
        let budget = Budgeter::new(&archive, &map).measure().unwrap();
        let peak = budget.peak();
        assert_eq!(budget.at(peak.at).bytes, peak.bytes, "seed {seed}");
        for _ in 0..500 {
            let place = near(&mut rng, [0.0; 3], 400.0);
            assert!(budget.at(place).bytes <= peak.bytes, "seed {seed} at {place:?}");
        }

        let mut rig = Rig::with(bytes, seed, |builder| builder.memory_cap(peak.bytes));
        let viewer = rig.world.add_viewer(Viewer::at(peak.at)).unwrap();
        rig.settle();
        let there = budget.at(peak.at);
        assert_eq!(rig.world.stats().memory.live_bytes + there.scratch_bytes, there.fresh_bytes);
        for spread in [0.0, 5.0, 30.0, 100.0, 200.0, 300.0] {
            let place = near(&mut rng, peak.at, spread);
            let (held, needs) = (rest_at(&mut rig, viewer, place), budget.at(place));
            assert_eq!(held + needs.scratch_bytes, needs.bytes, "seed {seed} at {place:?}");
            assert_eq!(rig.world.readiness(Area::All), Readiness::Ready, "seed {seed}");
            let loaded: Vec<_> = rig.world.active_levels().map(|(level, _)| level).collect();
            assert_eq!(loaded, needs.levels, "seed {seed} at {place:?}");
            let packages: u64 = needs.packages.iter().map(|package| package.bytes).sum();
            assert_eq!(packages + needs.actor_bytes + needs.scratch_bytes, needs.bytes);
        }
    }
}

#[test]
fn a_sliver_where_two_margins_meet_is_found_and_a_hair_s_gap_is_not_bridged() {
    let apart = |metres: f64| {
        let far = [0.0, 0.6 * metres, 0.8 * metres];
        let both = heavy(Blueprint::new(), "a", |l| l.bounds(Aabb::point([0.0; 3])).range(100.0));
        let both = heavy(both, "b", |level| level.bounds(Aabb::point(far)).range(100.0));
        let elsewhere = Aabb::point([1e9; 3]);
        measure(heavy(both, "c", |level| level.bounds(elsewhere)), |budget| budget.peak().bytes)
    };
    assert_eq!([apart(219.99) / MB, apart(220.01) / MB], [2, 1]);
}

#[test]
fn tilted_volumes_count_together_only_if_they_meet() {
    let apart = |metres: f64| {
        let (sin, cos) = 22.5f64.to_radians().sin_cos();
        let mut blueprint = Blueprint::new();
        for (name, x) in [("a", 0.0), ("b", metres * 2f64.sqrt())] {
            let room = Shape::cuboid([x, 0.0, 0.0], [5.0, 3.0, 50.0], [0.0, sin, 0.0, cos]);
            let room = VolumeDef::new(name, room.unwrap()).level(name);
            blueprint = heavy(blueprint, name, LevelDef::manual).map(|map| map.volume(room));
        }
        measure(blueprint, |budget| budget.peak().bytes)
    };
    assert_eq!([apart(9.9) / MB, apart(10.5) / MB], [2, 1]);
}

#[test]
fn layers_and_requests_count_once_they_are_switched_on() {
    let blueprint = heavy(Blueprint::new(), "fair", |level| level.always_loaded().layer("summer"));
    let blueprint = heavy(blueprint, "vault", LevelDef::manual);
    let bytes = blueprint.map(|map| map.layer("summer", LayerState::Unloaded)).build();
    let (archive, map) = open(&bytes);
    let [fair, vault] = ["fair", "vault"].map(|name| map.find_level(name).unwrap().id());
    let plain = Budgeter::new(&archive, &map).measure().unwrap();
    assert_eq!((plain.peak().bytes / MB, plain.left_out()), (0, vec![fair, vault]));

    let all = Budgeter::new(&archive, &map).layer("summer", LayerState::Loaded).request(vault);
    let mut rig = Rig::new(bytes);
    rig.world.set_layer("summer", LayerState::Loaded).unwrap();
    rig.world.load_level("vault", LevelRequest::visible()).unwrap();
    rig.settle();
    assert_eq!(all.measure().unwrap().peak().bytes, rig.world.stats().memory.live_bytes);
}

#[test]
fn the_largest_assets_come_first_and_a_shared_one_counts_once() {
    let tree = |name: &str, x| tile(name, x).actor(actor(&format!("{name}.oak"), x).asset("oak"));
    let blueprint = Blueprint::new().level(tree("a", 0.0)).level(tree("b", 100.0));
    measure(blueprint.asset("oak", 100_000, &["bark"]).asset("bark", MB as usize, &[]), |budget| {
        let needs = budget.at(budget.peak().at);
        let first: Vec<_> = needs.packages.iter().map(|at| (at.name, at.users)).take(2).collect();
        assert_eq!((first, needs.bytes / MB), (vec![("bark", 2), ("oak", 2)], 1));
        let (whole, own) = budget.level_bytes(needs.packages[0].first_user);
        assert_eq!(whole - own, needs.packages[0].bytes + needs.packages[1].bytes);
    });
}

#[test]
fn heat_finds_a_small_deep_level_in_its_own_cell() {
    let cellar = Aabb::point([750.0, -900.0, 120.0]);
    let blueprint = heavy(Blueprint::strip(10, 1000), "cellar", |l| l.bounds(cellar).range(2.0));
    let area = Aabb::new([0.0; 3], [1000.0, 0.0, 200.0]);
    let cells = measure(blueprint, |budget| budget.heat(area, 10, 2));
    let hot: Vec<_> = (0..20).filter(|&cell| cells[cell] > MB).collect();
    assert_eq!(hot, [17]);
    assert!(cells[5] > cells[0], "{cells:?}");
}

#[test]
fn intake_is_the_new_stored_bytes_over_half_the_range() {
    // Three tiles come into range within any 250 m.
    let intake = measure(Blueprint::strip(20, 100_000), |budget| budget.intake());
    let tiles = intake.bytes_per_metre * 250.0 / 100_000.0;
    assert!((3.0..3.1).contains(&tiles), "{intake:?}");

    let lone =
        |name, at| move |so_far| heavy(so_far, name, |l| l.bounds(Aabb::point(at)).range(100.0));
    let [west, east] = [lone("west", [5.0; 3]), lone("east", [905.0, 5.0, 5.0])];
    let intake = measure(west(east(Blueprint::new())), |budget| budget.intake());
    assert!((intake.bytes_per_metre * 50.0 / MB as f64 - 1.0).abs() < 0.01, "{intake:?}");
    assert_eq!((intake.at, intake.heading), ([805.0, 5.0, 5.0], [1.0, 0.0, 0.0]));
    // All of a small map is in range of all of it.
    assert_eq!(measure(Blueprint::strip(2, 1000), |budget| budget.intake().bytes_per_metre), 0.0);
    assert_eq!(measure(Blueprint::new(), |budget| budget.intake().bytes_per_metre), 0.0);
}

#[test]
fn ranges_and_places_at_the_edge_of_what_numbers_hold_end() {
    let vast = Aabb::new([f64::MIN; 3], [f64::MAX; 3]);
    let blueprint = heavy(Blueprint::strip(2, 1000), "sky", |level| level.bounds(vast).range(0.0));
    let blueprint = heavy(blueprint, "sun", |l| l.bounds(Aabb::point([1e300; 3])).range(f64::MAX));
    measure(blueprint, |budget| {
        assert_eq!(budget.peak().bytes / MB, 2);
        assert!(budget.intake().bytes_per_metre.is_finite());
        assert!(budget.heat(vast, 2, 2).iter().all(|bytes| bytes / MB >= 1));
    });
}
