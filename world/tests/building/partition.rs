use farfield_streaming::{Aabb, LayerState};
use farfield_world::ActorDef;
use farfield_world::build::{LevelDef, MapDef, Partitioner};
use proptest::prelude::*;

use crate::support::*;

fn town() -> MapDef {
    MapDef::new("town").layer("day", LayerState::Active).layer("night", LayerState::Unloaded)
}

fn cut(actors: impl IntoIterator<Item = ActorDef>) -> Built {
    Built::new(Partitioner::new().partition(town(), actors.into_iter().collect()).unwrap())
}

#[test]
fn a_tree_stays_together_and_a_big_object_goes_to_a_bigger_cell() {
    let span = Aabb::new([0.0; 3], [640.0, 10.0, 10.0]);
    let built = cut([
        actor("car", [127.0, 0.0, 5.0]),
        actor("wheel", [1.5, 0.0, 0.0]).parent(id("car")),
        actor("post", [128.5, 0.0, 5.0]),
        actor("bridge", [0.0; 3]).bounds(span),
        actor("cloud", [-5.0, 300.0, -200.0]),
    ]);
    let homes = ["car", "wheel", "post", "bridge", "cloud"].map(|name| built.home(name).name());
    assert_eq!(homes, ["c0_0", "c0_0", "c1_0", "c0_0t3", "c-1_-2y2"]);
    assert_eq!(built.home("bridge").bounds(), Some(span));
    assert_eq!(built.home("post").bounds(), Some(Aabb::point([128.5, 0.0, 5.0])));
}

#[test]
fn a_cell_is_split_by_range_and_layers() {
    let here = |name| actor(name, [1.0; 3]);
    let built = cut([
        here("house"),
        here("grass").range(50.0),
        here("weed").range(50.0),
        here("lamp").layer("night"),
        here("owl").layer("night").layer("day"),
        here("cat").layer("day").layer("night"),
    ]);
    assert_eq!(built.map.levels().len(), 5);
    assert_eq!(built.names_in(built.home("grass").name()), ["grass", "weed"]);
    assert_eq!(built.names_in(built.home("owl").name()), ["owl", "cat"]);
    assert_eq!(built.home("house").range(), Some(500.0));
    assert_eq!(built.home("grass").range(), Some(50.0));
    assert_eq!(built.home("lamp").rule().layers().len(), 1);
}

#[test]
fn always_loaded_roots_and_managers_are_persistent_unless_layered() {
    let built = cut([
        actor("sun", [9e3; 3]).always_loaded(true),
        actor("flare", [0.0; 3]).parent(id("sun")),
        actor("referee", [5e3; 3]).manager(true),
        actor("moon", [0.0; 3]).always_loaded(true).layer("night"),
    ]);
    assert_eq!(built.names_in("persistent"), ["sun", "flare", "referee"]);
    let rule = built.home("moon").rule();
    assert!(rule.is_always() && rule.layers().len() == 1);
}

#[test]
fn a_root_can_name_its_level() {
    let map = town().level(LevelDef::new("Cellar").manual()).level(LevelDef::new("C0_0"));
    let actors = vec![
        actor("barrel", [0.0; 3]).level("cellar").range(9.0),
        actor("bed", [0.0; 3]).level("attic").range(20.0),
        actor("trunk", [900.0; 3]).level("Attic").range(30.0).layer("night"),
        actor("stone", [0.0; 3]),
    ];
    let built = Built::new(Partitioner::new().partition(map, actors).unwrap());
    assert!(built.home("barrel").rule().is_manual());
    assert_eq!(built.names_in("attic"), ["bed", "trunk"]);
    assert_eq!(built.home("bed").range(), Some(30.0));
    assert_eq!(built.home("stone").name(), "c0_0+");
}

#[test]
fn a_mobile_child_goes_to_its_own_cell_in_the_layers_of_the_root_it_left() {
    let built = cut([
        actor("depot", [300.0, 0.0, 0.0]).layer("night"),
        actor("bus", [1000.0, 0.0, 0.0]).parent(id("depot")).mobile(true),
    ]);
    assert_eq!(built.home("depot").bounds(), Some(Aabb::point([300.0, 0.0, 0.0])));
    assert_eq!(built.home("bus").bounds(), Some(Aabb::point([1300.0, 0.0, 0.0])));
    assert_eq!(built.home("bus").rule(), built.home("depot").rule());
}

#[test]
fn neighbours_in_space_are_neighbours_in_the_file() {
    let scattered = (0..256).map(|n| n * 77 % 256).map(|n| {
        actor(&n.to_string(), [f64::from(n % 16) * 128.0, 0.0, f64::from(n / 16) * 128.0])
    });
    let built = cut(scattered);
    let bounds: Vec<_> = built.map.levels().filter_map(|level| level.bounds()).collect();
    assert_eq!(bounds.len(), 256);
    for run in bounds.chunks(16) {
        let around = run.iter().copied().reduce(|a, b| a.union(b)).unwrap();
        assert_eq!(around.size(), [384.0, 0.0, 384.0]);
    }
}

#[test]
fn bad_requests_name_the_actor_or_the_setting() {
    let fails = |partitioner: Partitioner, actors: &[ActorDef], parts: &[&str]| {
        assert_mentions(partitioner.partition(town(), actors.into()).unwrap_err(), parts);
    };
    let here = |name| actor(name, [0.0; 3]);
    fails(Partitioner::new().cell_size(0.0), &[], &["cell size"]);
    fails(Partitioner::new(), &[here("a").range(f64::NAN)], &["\"a\"", "range"]);
    fails(Partitioner::new(), &[here("a").parent(id("b"))], &["\"a\"", "parent"]);
    fails(Partitioner::new(), &[here("a"), here("a")], &["\"a\"", "repeated"]);
    let clash = [here("a").level("inn").layer("day"), here("b").level("inn").layer("night")];
    fails(Partitioner::new(), &clash, &["\"b\"", "\"inn\"", "night"]);
}

proptest! {
    #![proptest_config(crate::damage::seeded(48))]

    #[test]
    fn every_actor_keeps_its_place_and_its_level_holds_it(
        cell_size in 1.0..300.0f64,
        specs in prop::collection::vec(
            (prop::array::uniform3(-999.0..999.0f64), any::<Option<prop::sample::Index>>(), any::<bool>()),
            1..40,
        ),
    ) {
        let (mut actors, mut places) = (Vec::new(), Vec::<[f64; 3]>::new());
        for (n, (offset, parent, mobile)) in specs.into_iter().enumerate() {
            let parent = parent.filter(|_| n > 0).map(|parent| parent.index(n));
            let base = parent.map_or([0.0; 3], |parent| places[parent]);
            places.push([0, 1, 2].map(|axis| base[axis] + offset[axis]));
            let def = actor(&n.to_string(), offset).mobile(mobile);
            actors.push(parent.iter().fold(def, |def, parent| def.parent(id(&parent.to_string()))));
        }
        let map = || Partitioner::new().cell_size(cell_size).partition(town(), actors.clone()).unwrap();
        prop_assert_eq!(bytes_of(map()), bytes_of(map()));
        let built = Built::new(map());
        let count: u32 = built.map.levels().map(|level| level.actor_count()).sum();
        prop_assert_eq!(count as usize, places.len());
        for (n, place) in places.into_iter().enumerate() {
            let home = built.home(&n.to_string());
            prop_assert!(home.bounds().unwrap().distance_to(place) < 1e-9);
            let found = built.level(home.name()).find(id(&n.to_string())).unwrap().world_transform();
            assert_near(&found.translation(), &place, 1e-3);
        }
    }
}
