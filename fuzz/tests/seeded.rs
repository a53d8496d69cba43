//! The fuzz targets on their seeds, and on seeded damage to them.

use std::panic::catch_unwind;

use farfield_fuzz::{TARGETS, mutate, mutate_text};
use fastrand::Rng;

fn survives(name: &str, cases: u64, mutate: fn(&[u8], &mut Rng) -> Vec<u8>) {
    let target = TARGETS.iter().find(|target| target.name == name).unwrap();
    let seeds = (target.seeds)();
    for (number, seed) in seeds.iter().enumerate() {
        assert!((target.read)(seed), "seed {number} is refused");
    }
    let accepted = (0..cases).filter(|&case| {
        let seed = &seeds[case as usize % seeds.len()];
        let input = mutate(seed, &mut Rng::with_seed(case));
        catch_unwind(|| (target.read)(&input)).unwrap_or_else(|_| panic!("case {case} fails"))
    });
    let accepted = accepted.count() as u64;
    assert!(cases / 50 < accepted && accepted < cases, "{accepted} of {cases} are accepted");
}

#[test]
fn damaged_archives_are_refused_or_load() {
    survives("archive", 300, mutate);
}

#[test]
fn damaged_levels_are_refused_or_play() {
    survives("level", 600, mutate);
}

#[test]
fn damaged_maps_are_refused_or_play() {
    survives("map", 600, mutate);
}

#[test]
fn damaged_saves_are_refused_or_restore() {
    survives("save", 600, mutate);
}

#[test]
fn damaged_assets_are_refused_or_safe_to_use() {
    survives("content", 20_000, mutate);
}

#[test]
fn damaged_gltf_is_refused_or_cooks() {
    survives("gltf", 200, mutate);
    survives("gltf", 200, mutate_text);
}

#[test]
fn damaged_tiled_maps_and_manifests_are_refused_or_cook() {
    survives("sources", 300, mutate_text);
}
