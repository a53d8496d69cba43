use std::fs;

use farfield_content::{BUFFER_KIND, MESH_KIND, TEXTURE_KIND};
use farfield_cook::Cooker;
use serde_json::json;

use super::*;

#[test]
fn c1_a_bad_index_a_short_buffer_a_cycle_or_a_missing_file_is_named_and_spoils_no_output() {
    type Spoil = fn(&mut Gltf);
    let faults: [(Spoil, &[&str]); 4] = [
        (|it| it.bin[40] = 3, &["mesh 0, primitive 0", "index 3 is past the 3 vertices"]),
        (
            |it| it.json["buffers"] = json!([{"uri": "scene.bin", "byteLength": 999}]),
            &["buffer 0", "scene.bin is too short"],
        ),
        (|it| it.json["nodes"][0]["children"] = json!([0]), &["node 0", "cycle"]),
        (|it| it.json["images"][0]["uri"] = "gone.png".into(), &["gone.png", "image 0", "missing"]),
    ];
    let (project, mut sound) = (Project::new(), Gltf::textured(&["a.png"]));
    sound.json["meshes"][0]["primitives"][0]["indices"] = sound.indices(&[0, 2, 1]).into();
    project.write("model/a.png", png(1, &[[1; 4]]));
    let before = project.cook(&sound).unwrap().bytes;
    for (spoil, words) in faults {
        let mut gltf = sound.clone();
        spoil(&mut gltf);
        let error = refused(project.cook(&gltf), words);
        assert_eq!(error.path(), Some(&*project.path("model/scene.gltf")));
        assert!(fs::read(project.path("out.pack")).unwrap() == before);
    }
}

#[test]
fn c2_one_texture_by_three_spellings_is_one_package() {
    let project = Project::new();
    project.write("model/a b.png", png(1, &[[1; 4]]));
    let cooked = project.cook(&Gltf::textured(&["a b.png", "a%20b.png", "x/../a b.png"])).unwrap();
    assert_eq!(cooked.packages(TEXTURE_KIND), ["textures/a b.png"]);
}

/// Numbers that do not compress.
fn noise(seed: usize, count: usize) -> Vec<f32> {
    let hash = |at: usize| xxhash_rust::xxh3::xxh3_64_with_seed(&at.to_le_bytes(), seed as u64);
    (0..count).map(|at| (hash(at) >> 40) as f32 / 16_777_216.0).collect()
}

/// The bytes of all geometry, decoded.
fn geometry_bytes(cooked: &Cooked) -> usize {
    let names = [MESH_KIND, BUFFER_KIND].into_iter().flat_map(|kind| cooked.packages(kind));
    names.map(|name| cooked.archive.read(&name).unwrap().len()).sum()
}

/// What 500 meshes may take beside their streams and indices.
const FRAMES: usize = 500 * 320;

/// 500 meshes over 240 vertices, each with its own run of them.
fn runs(length: u32) -> (Gltf, Vec<f32>) {
    let (mut gltf, points) = (Gltf::new(), noise(0, 240 * 3));
    let position = gltf.floats("VEC3", &points);
    for mesh in 0..500 {
        let mut run = Vec::from_iter((0..length).map(|at| (mesh + at) % 240));
        run.swap(0, 1 + mesh as usize / 240);
        let indices = gltf.indices(&run);
        gltf.place(json!({"attributes": {"POSITION": position}, "indices": indices}));
    }
    (gltf, points)
}

#[test]
fn c3_vertices_that_500_meshes_index_are_stored_once() {
    for length in [240, 90] {
        let (gltf, points) = runs(length as u32);
        let cooked = gltf.cook();
        assert!(geometry_bytes(&cooked) < 240 * 12 + 500 * length * 2 + FRAMES);
        let mut drawn = points.as_chunks::<3>().0.repeat(2)[7..][..length].to_vec();
        drawn.swap(0, 1);
        assert_eq!(corners(&meshes(&cooked, cooked.actor("7"))[0]), drawn);
        let extreme = |pick: fn(f32, f32) -> f32| {
            [0, 1, 2].map(|axis| drawn.iter().map(|it| it[axis]).reduce(pick).unwrap().into())
        };
        assert_box(cooked.actor("7").bounds, extreme(f32::min), extreme(f32::max));
    }
}

#[test]
fn c3_indices_and_uvs_that_500_meshes_share_are_stored_once() {
    let mut gltf = Gltf::new();
    let indices = gltf.indices(&Vec::from_iter((0..900).map(|at| at * 7 % 100)));
    let uvs = gltf.floats("VEC2", &noise(500, 200));
    for mesh in 0..500 {
        let position = gltf.floats("VEC3", &noise(mesh, 300));
        gltf.place(
            json!({"attributes": {"POSITION": position, "TEXCOORD_0": uvs}, "indices": indices}),
        );
    }
    let shared = gltf.cook();
    assert!(geometry_bytes(&shared) < 500 * 1200 + 1800 + 800 + FRAMES);
    assert_eq!(shared.packages(BUFFER_KIND).len(), 2);
    let entry = shared.archive.entry("meshes/scene/7/0").unwrap().unwrap();
    assert_eq!(entry.dependencies().count(), 2);

    let apart = Project::with(Cooker::new().self_contained_meshes(true)).cook(&gltf).unwrap();
    assert!(apart.packages(BUFFER_KIND).is_empty());
    assert!(meshes(&shared, shared.actor("7"))[0] == apart.mesh("7")[..]);
}

#[test]
fn c3_a_texture_that_500_meshes_share_is_stored_once() {
    let project = Project::new();
    project.write("model/a.png", png(1, &[[7; 4]]));
    let cooked = project.cook(&Gltf::textured(&["a.png"; 500])).unwrap();
    assert_eq!([TEXTURE_KIND, MESH_KIND].map(|kind| cooked.packages(kind).len()), [1, 1]);
}

#[test]
fn c4_bounds_come_from_the_vertices_of_a_rotated_child_whatever_is_declared() {
    let (sin, cos) = std::f64::consts::FRAC_PI_8.sin_cos();
    let mut gltf = Gltf::of(json!([
        {"name": "parent", "children": [1], "translation": [100, 0, 0], "scale": [2, 2, 2]},
        {"name": "child", "mesh": 0, "rotation": [0, 0, sin, cos]},
    ]));
    gltf.json["accessors"][0]["min"] = json!([50, 50, 50]);
    gltf.json["accessors"][0]["max"] = json!([60, 60, 60]);
    let reach = 2f64.sqrt();
    let bounds = gltf.cook().actor("child").bounds;
    assert_box(bounds, [100.0 - reach, 0.0, 0.0], [100.0 + reach, reach, 2.0]);
}

#[test]
fn c4_a_bridge_across_five_cells_is_there_from_either_end() {
    use farfield_world::{Area, World};
    let project = Project::with(Cooker::new().cell_size(100.0).range(50.0));
    let gltf = Gltf::of(json!([{"name": "bridge", "mesh": 0, "scale": [500, 5, 10]}]));
    let bridge = project.cook(&gltf).unwrap().actor("bridge").id;
    for (x, is_there) in [(-40.0, true), (540.0, true), (900.0, false)] {
        let mut world = World::open(project.path("out.pack")).unwrap();
        world.add_viewer(farfield_streaming::Viewer::at([x, 0.0, 0.0])).unwrap();
        let mut flush = world.flush(Area::All, std::time::Duration::from_secs(60));
        while flush.next().is_some() {}
        flush.finish().unwrap();
        assert_eq!(world.actor(bridge).is_some_and(|it| it.is_spawned()), is_there, "from {x}");
    }
}
