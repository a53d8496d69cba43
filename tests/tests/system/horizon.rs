//! Cooked proxies and pieces, in flight.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use farfield::content::COLLISION_KIND;
use farfield::inspect::Inspector;
use farfield::loader::Archive;
use farfield::{ActorId, LevelState, Viewer};
use farfield_cook::Cooker;
use farfield_tests::{Event, Rig};

/// 2,048 by 512 m of ground in one mesh that collides, and a bridge over it from 700 to 1,340 m.
fn cook(cooker: Cooker) -> Vec<u8> {
    let quads = (0..64 * 16).flat_map(|quad| {
        let corners = [[0, 0], [0, 1], [1, 0], [1, 0], [0, 1], [1, 1]];
        corners.map(|[x, z]| [(quad % 64 + x) as f32 * 32.0, 0.0, (quad / 64 + z) as f32 * 32.0])
    });
    let bytes: Vec<u8> = quads.flatten().flat_map(f32::to_le_bytes).collect();
    let (length, count) = (bytes.len(), bytes.len() / 12);
    let scene = format!(
        r#"{{"asset": {{"version": "2.0"}},
        "buffers": [{{"uri": "land.bin", "byteLength": {length}}}],
        "bufferViews": [{{"buffer": 0, "byteLength": {length}}}],
        "accessors": [
            {{"bufferView": 0, "componentType": 5126, "count": {count}, "type": "VEC3"}},
            {{"bufferView": 0, "componentType": 5126, "count": 1152, "type": "VEC3"}}],
        "meshes": [
            {{"primitives": [{{"attributes": {{"POSITION": 0}}}}]}},
            {{"primitives": [{{"attributes": {{"POSITION": 1}}}}]}}],
        "nodes": [
            {{"name": "ground", "mesh": 0, "extras": {{"collision": "mesh"}}}},
            {{"name": "bridge", "mesh": 1, "extras": {{"id": "bridge"}},
              "translation": [700, 30, 20], "scale": [0.3125, 1, 0.1]}}]}}"#
    );
    let folder = tempfile::tempdir().unwrap();
    let [input, buffer, output] =
        ["land.gltf", "land.bin", "land.pack"].map(|name| folder.path().join(name));
    std::fs::write(&input, scene).unwrap();
    std::fs::write(buffer, bytes).unwrap();
    cooker.range(300.0).cook(&input, &output).unwrap();
    std::fs::read(output).unwrap()
}

static LAND: LazyLock<Vec<u8>> = LazyLock::new(|| cook(Cooker::new()));

/// Each cell's name, and those of the stand-ins above it.
static CHAINS: LazyLock<BTreeMap<String, Vec<String>>> = LazyLock::new(|| {
    let archive = Archive::from_bytes("land.pack", LAND.clone()).unwrap();
    let map = Inspector::new(&archive).map("land").unwrap();
    let cells = map.levels().filter(|level| level.detail() == 0 && level.stand_in().is_some());
    let chains: BTreeMap<_, Vec<_>> = cells
        .map(|cell| {
            let chain = std::iter::successors(Some(cell), |level| map.level(level.stand_in()?));
            (cell.name().to_owned(), chain.map(|level| level.name().to_owned()).collect())
        })
        .collect();
    assert!(chains.len() == 64 && chains.values().all(|chain| chain.len() == 4), "{chains:?}");
    chains
});

/// The tiers that draw a cell.
fn tiers(cell: &str, visible: &BTreeSet<&str>) -> Vec<usize> {
    (0..4).filter(|&tier| visible.contains(&*CHAINS[cell][tier])).collect()
}

fn tiers_now(rig: &Rig, cell: &str) -> Vec<usize> {
    tiers(cell, &rig.visible().into_iter().collect())
}

#[test]
fn in_a_flight_and_a_teleport_no_cell_is_ever_left_undrawn_or_late() {
    let mut rig = Rig::new(LAND.clone());
    let viewer = rig.viewer(0.0);
    rig.settle();
    let settled = rig.engine.log.len();
    // Out and part of the way back, at 300 m/s.
    for x in (0..400).chain((250..400).rev()) {
        rig.move_to(viewer, f64::from(x) * 5.0);
        rig.frame();
        assert_eq!(rig.world.late_levels().count(), 0);
    }
    rig.visit(viewer, 0.0);

    let (mut visible, mut swaps) = (BTreeSet::new(), 0);
    for (number, event) in rig.engine.log.iter().enumerate() {
        match event {
            Event::Level(name, LevelState::LoadedVisible) => _ = visible.insert(name.as_str()),
            Event::Level(name, _) if visible.remove(name.as_str()) && number >= settled => {
                swaps += 1;
                let hole = CHAINS.keys().find(|cell| tiers(cell, &visible).is_empty());
                assert_eq!(hole, None, "once {name} had left");
            }
            _ => {}
        }
    }
    assert!(swaps > 200, "{swaps}");
}

#[test]
fn at_rest_one_tier_draws_each_cell_and_full_detail_is_what_it_would_be_with_no_proxies() {
    let mut rigs = [LAND.clone(), cook(Cooker::new().proxies(false))].map(Rig::new);
    let viewers = rigs.each_mut().map(|rig| rig.viewer(0.0));
    for place in [
        [0.0; 3],
        [1024.0, 2.0, 256.0],
        [2048.0, 0.0, 512.0],
        [500.0, 900.0, 100.0],
        [130.0, 0.0, 400.0],
    ] {
        for (rig, viewer) in rigs.iter_mut().zip(viewers) {
            rig.world.move_viewer(viewer, place).unwrap();
            rig.settle();
        }
        for cell in CHAINS.keys() {
            assert_eq!(tiers_now(&rigs[0], cell).len(), 1, "{cell} from {place:?}");
        }
        let [with, without] = rigs.each_ref().map(|rig| {
            let levels = rig.world.active_levels().filter(|(_, state)| state.is_loaded());
            let names = levels.filter_map(|(level, _)| rig.world.level_name(level));
            names.filter(|name| !name.starts_with("proxy")).collect::<BTreeSet<_>>()
        });
        assert_eq!(with, without);
    }
    assert_eq!(
        ["c0_3", "c4_3", "c8_3", "c15_3"].map(|cell| tiers_now(&rigs[0], cell)[0]),
        [0, 1, 2, 3]
    );
}

#[test]
fn a_bridge_that_is_cut_is_there_from_either_end() {
    for (x, near, far) in [(700.0, "c5_0", "c10_0"), (1340.0, "c10_0", "c5_0")] {
        let mut rig = Rig::new(LAND.clone());
        rig.world.add_viewer(Viewer::at([x, 32.0, 25.0])).unwrap();
        rig.settle();
        assert!(rig.world.actor(ActorId::from_key("bridge")).is_some());
        let level = rig.world.level(near).unwrap();
        assert!(
            rig.world
                .actors_in(level)
                .any(|actor| actor.name() == "bridge" && actor.assets().count() == 1)
        );
        assert!(matches!(tiers_now(&rig, far)[..], [1 | 2]));
    }
}

#[test]
fn a_server_reads_the_collision_near_it_and_no_proxy() {
    let mut rig = Rig::with(LAND.clone(), 1, |builder| builder.only_kinds([COLLISION_KIND]));
    rig.viewer(0.0);
    rig.settle();
    let read = rig.disk.packages_read();
    let assets: Vec<_> = read.iter().filter(|name| !name.starts_with('@')).collect();
    assert!(assets.iter().all(|name| name.starts_with("collision/")), "{assets:?}");
    // Eight of the 64 cells are within 300 m.
    assert_eq!(rig.world.stats().uploads, 8);
}
