use std::fs;

use farfield_cook::{CookErrorKind, CookLimits, Cooker};
use image::ImageFormat;
use serde_json::{Value, json};

use crate::support::*;

fn sound() -> Gltf {
    let mut gltf = Gltf::painted(json!({"emissiveTexture": {"index": 0}}));
    gltf.json["meshes"][0]["primitives"][0]["indices"] = gltf.indices(&[0, 2, 1]).into();
    let image = gltf.view(&png(1, &[[1; 4]]));
    gltf.add("images", json!({"bufferView": image}));
    gltf.add("textures", json!({"source": 0, "sampler": 0}));
    gltf.add("samplers", json!({"wrapS": 33071}));
    gltf.add("nodes", json!({"name": "root", "children": [0]}));
    gltf.add("scenes", json!({"nodes": [1]}));
    gltf
}

#[test]
fn a_fault_names_its_file_and_part_and_leaves_the_old_output() {
    type Spoil = fn(&mut Gltf);
    let faults: [(Spoil, &[&str]); 18] = [
        (|it| it.bin[40] = 3, &["mesh 0, primitive 0", "index 3 is past the 3 vertices"]),
        (
            |it| it.json["meshes"][0]["primitives"][0]["attributes"]["POSITION"] = 9.into(),
            &["mesh 0", "no accessor 9"],
        ),
        (
            |it| it.json["meshes"][0]["primitives"][0]["material"] = 9.into(),
            &["mesh 0", "no material 9"],
        ),
        (|it| it.json["nodes"][0]["mesh"] = 9.into(), &["node 0 \"it\"", "no mesh 9"]),
        (
            |it| it.json["nodes"][0]["mesh"] = (-1).into(),
            &["nodes[0].mesh", "whole number", "line"],
        ),
        (|it| it.json["nodes"][0]["children"] = json!([1]), &["node 0", "cycle"]),
        (|it| _ = it.add("nodes", json!({"children": [2]})), &["node 2", "cycle"]),
        (|it| _ = it.add("nodes", json!({"children": [0]})), &["node 0", "child twice"]),
        (|it| it.json["nodes"][0]["scale"] = json!([1, 1]), &["nodes[0].scale"]),
        (
            |it| it.json["buffers"] = json!([{"uri": "scene.bin", "byteLength": 999}]),
            &["buffer 0", "scene.bin is too short"],
        ),
        (|it| it.bin.truncate(60), &["image 0", "buffer view 2 runs past"]),
        (|it| it.json["accessors"][0]["count"] = u64::MAX.into(), &["accessor 0", "run past"]),
        (|it| it.json["accessors"][0]["type"] = "VEC2".into(), &["POSITION", "VEC3 is needed"]),
        (|it| it.bin[..4].fill(255), &["mesh 0", "NaN"]),
        (|it| it.bin[70..90].fill(0), &["image 0", "cannot be decoded"]),
        (
            |it| it.json["images"][0] = json!({"uri": "gone.png"}),
            &["gone.png", "image 0", "missing"],
        ),
        (|it| it.json["asset"]["version"] = "1.0".into(), &["version 1.0"]),
        (
            |it| it.json["extensionsRequired"] = json!(["KHR_materials_sheen", "X_y"]),
            &["KHR_materials_sheen, X_y"],
        ),
    ];
    let project = Project::new();
    let before = project.cook(&sound()).unwrap().bytes;
    for (spoil, words) in faults {
        let mut gltf = sound();
        spoil(&mut gltf);
        assert_eq!(
            refused(project.cook(&gltf), words).path(),
            Some(&*project.path("model/scene.gltf"))
        );
        assert!(fs::read(project.path("out.pack")).unwrap() == before);
        assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 3, "litter was left");
    }
}

#[test]
fn a_file_of_the_wrong_kind_says_what_is_wrong() {
    let project = Project::new();
    let wrong: [(&[u8], &str); 6] = [
        (b"", "empty"),
        (b"\x89PNG\r\n", "no glTF"),
        (b"{\"name\": \"package\"}", "no `asset`"),
        (b"{\"asset\": {\"version\": \"2.0\",}}", "line 1"),
        (b"{\n\"caf\xe9\": 1}", "line 2 is not UTF-8"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ];
    for (bytes, cause) in wrong {
        refused(project.cook_file(&project.write("in.glb", bytes)), &["in.glb", cause]);
    }
    assert_eq!(
        refused(project.cook_file(&project.path("gone.glb")), &["gone.glb"]).kind(),
        CookErrorKind::Missing
    );
    let error = Cooker::new()
        .cook(&project.write("in.glb", sound().glb()), &project.path("no/out.pack"))
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.path()),
        (CookErrorKind::Io, Some(&*project.path("no/out.pack")))
    );
}

#[test]
fn every_cut_of_a_glb_is_refused() {
    let (project, glb) = (Project::new(), sound().glb());
    for length in 0..glb.len() {
        refused(project.cook_file(&project.write("cut.glb", &glb[..length])), &["cut.glb"]);
    }
}

#[test]
fn a_cut_image_is_refused() {
    let texels: Vec<[u8; 4]> =
        (0..4096u32).map(|at| at.wrapping_mul(2_654_435_761).to_le_bytes()).collect();
    for format in [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::WebP] {
        let (project, image) = (Project::new(), encoded(format, 64, &texels));
        project.write("model/cut", &image[..image.len() * 3 / 4]);
        refused(project.cook(&Gltf::textured(&["cut"])), &["scene.gltf", "image 0", "cut"]);
    }
}

#[test]
fn any_number_may_be_wrong_without_a_panic() {
    fn numbers(value: &Value, path: String, found: &mut Vec<String>) {
        match value {
            Value::Number(_) => found.push(path),
            Value::Array(items) => items
                .iter()
                .enumerate()
                .for_each(|(at, it)| numbers(it, format!("{path}/{at}"), found)),
            Value::Object(map) => {
                map.iter().for_each(|(key, it)| numbers(it, format!("{path}/{key}"), found))
            }
            _ => {}
        }
    }
    let (mut gltf, project, mut pointers) = (sound(), Project::new(), Vec::new());
    gltf.json["bufferViews"][0]["byteStride"] = 12.into();
    gltf.json["accessors"][0]["byteOffset"] = 0.into();
    gltf.json["accessors"][0]["sparse"] = json!({"count": 1, "indices": {"bufferView": 1, "componentType": 5125}, "values": {"bufferView": 0, "byteOffset": 0}});
    gltf.json["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": 0}}});
    gltf.json["nodes"][1]["scale"] = json!([1, 1, 1]);
    gltf.json["nodes"][1]["translation"] = json!([1, 1, 1]);
    numbers(&gltf.json, String::new(), &mut pointers);
    for pointer in pointers {
        for wrong in [
            json!(0),
            json!(1),
            json!(5),
            json!(u32::MAX),
            json!(u64::MAX),
            json!(1e300),
            json!(null),
        ] {
            let mut gltf = gltf.clone();
            *gltf.json.pointer_mut(&pointer).unwrap() = wrong;
            if let Err(error) = project.cook(&gltf) {
                assert!(error.to_string().contains("scene.gltf"), "{pointer}: {error}");
            }
        }
    }
}

fn chain(depth: usize) -> Gltf {
    let node = |at: usize| json!({"name": "link", "mesh": 0, "children": Vec::from_iter((at + 1 < depth).then_some(at + 1))});
    Gltf::of((0..depth).map(node).collect())
}

#[test]
fn a_tree_may_be_as_deep_as_the_limit_which_can_be_raised() {
    assert_eq!(chain(10_000).cook().summary.triangles(), 10_000);
    let project = Project::new();
    assert_eq!(
        refused(project.cook(&chain(10_001)), &["10000", "max_depth"]).kind(),
        CookErrorKind::Limit
    );
    let raised = Cooker::new().limits(CookLimits::default().max_depth(10_001));
    assert_eq!(
        raised
            .cook(&project.path("model/scene.gltf"), &project.path("out.pack"))
            .unwrap()
            .triangles(),
        10_001
    );
}

#[test]
fn sizes_past_a_limit_are_refused_before_they_are_allocated() {
    let project = Project::new();
    let mut gltf = Gltf::of(json!([{"mesh": 0}]));
    let huge = gltf.add(
        "accessors",
        json!({"componentType": 5126, "count": 3_000_000_000u64, "type": "VEC3"}),
    );
    let mut instanced = gltf.clone();
    instanced.json["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": huge}}});
    refused(project.cook(&instanced), &["node 0", "max_actors"]);
    gltf.json["meshes"][0]["primitives"][0]["attributes"]["POSITION"] = huge.into();
    refused(project.cook(&gltf), &["mesh 0", "max_package_bytes"]);

    project.write("model/wide.png", png(16_385, &[[0; 4]; 16_385]));
    refused(project.cook(&Gltf::textured(&["wide.png"])), &["wide.png", "16385", "max_image_side"]);
}

#[test]
fn options_must_be_lengths() {
    for metres in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        refused(Project::with(Cooker::new().cell_size(metres)).cook(&sound()), &["cell size"]);
        refused(Project::with(Cooker::new().range(metres)).cook(&sound()), &["range"]);
    }
}
