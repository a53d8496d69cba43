//! Which levels get proxies, and how far those reach.

use farfield_cook::Cooker;
use serde_json::json;

use super::*;

/// Houses of 20 m at these places along X, with these `extras`.
fn street(houses: &[(f64, Value)]) -> Gltf {
    let mut gltf = Gltf::new();
    let house = cuboid(&mut gltf, [0.0; 3], [20.0; 3], [0.5; 3]);
    gltf.add("meshes", json!({"primitives": [house]}));
    for (x, extras) in houses {
        gltf.add(
            "nodes",
            json!({"name": x.to_string(), "mesh": 0, "translation": [x, 0, 0], "extras": extras}),
        );
    }
    gltf
}

fn two_houses(apart: f64) -> Gltf {
    street(&[(0.0, json!({})), (apart, json!({}))])
}

/// The ranges of an actor's level and of the stand-ins above that.
fn ranges(cooked: &Cooked, actor: &str) -> Vec<f64> {
    let map = cooked.map();
    let level = map.find_level(&cooked.actor(actor).level).ok();
    let chain = std::iter::successors(level, |level| map.level(level.stand_in()?));
    chain.filter_map(|level| level.range()).collect()
}

#[test]
fn tiers_reach_across_the_map_or_to_the_horizon() {
    let of = |cooker, apart| ranges(&Project::with(cooker).cook(&two_houses(apart)).unwrap(), "0");
    assert_eq!(of(Cooker::new(), 400.0), [500.0]);
    assert_eq!(of(Cooker::new(), 3000.0), [500.0, 1000.0, 2000.0, 4000.0]);
    assert_eq!(of(Cooker::new().range(300.0), 400.0), [300.0, 600.0]);
    assert_eq!(of(Cooker::new().horizon(1500.0), 3000.0), [500.0, 1000.0, 1500.0]);
    assert_eq!(of(Cooker::new().horizon(900.0), 400.0), [500.0, 900.0]);
    assert_eq!(of(Cooker::new().proxies(false), 3000.0), [500.0]);
    // From 4 km, the error would be more than a house.
    assert_eq!(of(Cooker::new().proxy_error(6.0), 9000.0), [500.0, 1000.0, 2000.0, 4000.0]);
}

#[test]
fn a_map_overrides_the_cooker() {
    let project = Project::with(Cooker::new().proxies(false).horizon(600.0));
    project.write("street.glb", two_houses(9000.0).glb());
    let cook = |keys: &str| {
        let text =
            format!("[[maps]]\nname = 'street'\n{keys}\n[[maps.scenes]]\nfile = 'street.glb'\n");
        project.cook_file(&project.write("world.toml", text))
    };
    assert_eq!(ranges(&cook("").unwrap(), "0"), [500.0]);
    assert_eq!(ranges(&cook("proxies = true").unwrap(), "0"), [500.0, 600.0]);
    let tuned = cook("proxies = true\nhorizon = 9000\nproxy_error = 16").unwrap();
    assert_eq!(ranges(&tuned, "0"), [500.0, 1000.0]);
    refused(cook("horizon = -1"), &["world.toml:3", "above 0"]);
    refused(cook("proxy_error = 0"), &["world.toml", "proxy error", "0.1"]);
}

#[test]
fn bad_options_are_refused() {
    let cook = |cooker| Project::with(cooker).cook(&two_houses(50.0));
    refused(cook(Cooker::new().horizon(f64::INFINITY)), &["horizon", "inf"]);
    refused(cook(Cooker::new().proxy_error(f64::NAN)), &["proxy error", "NaN"]);
}

#[test]
fn only_what_is_always_there_and_never_moves_is_in_a_proxy() {
    for extras in [
        json!({"mobile": true}),
        json!({"physics": true}),
        json!({"always_loaded": true}),
        json!({"layer": "night"}),
        json!({"level": "cellar"}),
        json!({"range": 100}),
    ] {
        let cooked =
            street(&[(0.0, json!({})), (50.0, extras.clone()), (1500.0, json!({}))]).cook();
        for number in [1, 2] {
            let faces = faces(&cooked, tier(&cooked, number));
            let seen = [10.0, 60.0].map(|x| seen_from_above(&faces, x, 9.0).is_some());
            assert_eq!(seen, [true, false], "{extras}");
        }
        let is_apart = cooked.actor("50").level != cooked.actor("0").level;
        assert!(!is_apart || ranges(&cooked, "50").len() <= 1, "{extras}");
    }
}

#[test]
fn a_landmark_keeps_its_own_range_and_has_a_proxy_beyond_it() {
    let cooked =
        street(&[(0.0, json!({})), (50.0, json!({"range": 1500})), (5000.0, json!({}))]).cook();
    assert_eq!(ranges(&cooked, "0"), [500.0, 1000.0, 2000.0, 4000.0, 8000.0]);
    assert_eq!(ranges(&cooked, "50"), [1500.0, 4000.0, 8000.0]);
    let narrow = street(&[(0.0, json!({"range": 700})), (900.0, json!({}))]).cook();
    assert_eq!([ranges(&narrow, "0"), ranges(&narrow, "900")], [[700.0, 2000.0], [500.0, 1000.0]]);
}

#[test]
fn proxies_are_the_same_bytes_on_any_number_of_threads() {
    let mut gltf = terrain(json!([{"name": "land", "mesh": 0}]));
    let parts = [[0.8, 0.1, 0.1], [0.1, 0.1, 0.8]]
        .map(|color| cuboid(&mut gltf, [0.0; 3], color.map(|it| it * 25.0), color));
    gltf.add("meshes", json!({"primitives": parts}));
    for at in 0..60 {
        gltf.add("nodes", json!({"mesh": 1, "translation": [at * 10, 9, at * 37 % 600]}));
    }
    let [one, many] = [1, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Project::with(Cooker::new().horizon(16_000.0)).cook(&gltf).unwrap().bytes)
    });
    assert!(one == many);
}

#[test]
fn moving_one_house_redoes_only_the_proxies_above_it() {
    let houses: Vec<_> = (0..24).map(|at| (f64::from(at) * 128.0, json!({}))).collect();
    let (project, mut gltf) = (Project::new(), street(&houses));
    let cook = |gltf: &Gltf, cooker: Cooker, name| {
        let (input, output) = (project.write("street.glb", gltf.glb()), project.path(name));
        let steps = cooker.cook_with_report(&input, &output).unwrap().steps_run();
        (steps, std::fs::read(output).unwrap())
    };
    let (clean, _) = cook(&gltf, Cooker::new(), "out.pack");
    assert!(clean >= 24 + 12 + 6, "{clean}");
    assert_eq!(cook(&gltf, Cooker::new(), "out.pack").0, 0);

    gltf.json["nodes"][7]["translation"][2] = 40.into();
    let (steps, bytes) = cook(&gltf, Cooker::new(), "out.pack");
    // A proxy in each of three tiers, and what the cooker does for any new mesh.
    assert!((3..=6).contains(&steps), "{steps}");
    assert!(bytes == cook(&gltf, Cooker::new().no_cache(), "clean.pack").1);

    gltf.json["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"][0] = 1.into();
    let (_, bytes) = cook(&gltf, Cooker::new(), "out.pack");
    assert!(bytes == cook(&gltf, Cooker::new().no_cache(), "clean.pack").1);
}

#[test]
fn a_recook_sees_that_morph_weights_have_shrunk_a_house() {
    let (project, mut gltf) = (Project::new(), two_houses(3000.0));
    let corners = gltf.bin.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes));
    let inward: Vec<f32> = corners.map(|at| (10.0 - at) * 0.8).collect();
    let target = gltf.floats("VEC3", &inward);
    gltf.json["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": target}]);
    project.cook(&gltf).unwrap();
    gltf.json["nodes"][0]["weights"] = json!([1]);
    assert!(project.cook(&gltf).unwrap().bytes == gltf.cook().bytes);
}
