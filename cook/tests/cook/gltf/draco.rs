use std::fs;

use farfield_content::{Mesh, Semantic};
use farfield_cook::{CookErrorKind, CookLimits, Cooker};
use serde_json::{Value, json};

use super::*;
use crate::samples::data;

const HILL: &[u8] = include_bytes!("data/hill.drc");

/// A file of one primitive, with the Draco ids of its attributes.
fn compressed(stream: &[u8], indices: usize, attributes: &[(&str, &str, u32)]) -> Gltf {
    let mut gltf = Gltf::new();
    let draco = json!({"bufferView": gltf.view(stream), "attributes": {}});
    let mut accessor = |shape: &str, component: u32, count: usize| {
        gltf.add("accessors", json!({"componentType": component, "count": count, "type": shape}))
    };
    let mut primitive = json!({"indices": accessor("SCALAR", 5125, indices), "attributes": {}});
    primitive["extensions"] = json!({"KHR_draco_mesh_compression": draco});
    for &(name, shape, id) in attributes {
        primitive["attributes"][name] = accessor(shape, 5126, 25).into();
        primitive["extensions"]["KHR_draco_mesh_compression"]["attributes"][name] = id.into();
    }
    gltf.place(primitive);
    gltf.json["extensionsRequired"] = json!(["KHR_draco_mesh_compression"]);
    gltf
}

fn hill(stream: &[u8]) -> Gltf {
    compressed(stream, 96, &[("POSITION", "VEC3", 0), ("TEXCOORD_0", "VEC2", 1)])
}

#[test]
fn draco_gives_back_each_vertex_with_its_own_attributes() {
    let payload = Project::with(Cooker::new().strict(true)).cook(&hill(HILL)).unwrap().mesh("0");
    let mesh = Mesh::parse(&payload).unwrap();
    assert_eq!((mesh.vertex_count(), mesh.triangle_count()), (25, 32));
    for (vertex, point) in (0..).zip(mesh.positions()) {
        let [x, _, z] = point.map(|it| f64::from(it.round()));
        assert_near(point.map(f64::from), [x, x * z % 3.0, z], 1e-3);
        let uv = mesh.attribute(Semantic::Uv(0)).unwrap().get(vertex).unwrap();
        assert_near(uv.map(f64::from), [x / 4.0, z / 4.0, 0.0, 0.0], 2e-3);
    }
    let faces_up =
        |[a, b, c]: &[[f32; 3]; 3]| (b[2] - a[2]) * (c[0] - a[0]) > (b[0] - a[0]) * (c[2] - a[2]);
    assert!(corners(&payload).as_chunks().0.iter().all(faces_up));
}

#[test]
fn primitives_may_share_accessors_and_differ_in_their_draco_data() {
    let mut gltf = hill(HILL);
    let mut other = gltf.json["meshes"][0]["primitives"][0].clone();
    other["extensions"]["KHR_draco_mesh_compression"]["bufferView"] = gltf.view(b"DRACO").into();
    gltf.place(other);
    refused(Project::new().cook(&gltf), &["mesh 1, primitive 0", "Draco data is corrupt"]);
}

#[test]
fn a_lossless_fallback_is_preferred() {
    let mut gltf = Gltf::of(json!([{"name": "it", "mesh": 0}]));
    let draco = json!({"bufferView": gltf.view(HILL), "attributes": {"POSITION": 0}});
    gltf.json["meshes"][0]["primitives"][0]["extensions"]["KHR_draco_mesh_compression"] = draco;
    assert_eq!(corners(&gltf.cook().mesh("it")).as_flattened(), TRIANGLE);
}

#[test]
fn draco_data_that_disagrees_with_the_file_is_refused() {
    let project = Project::new();
    let cook =
        |indices, shape, id| project.cook(&compressed(HILL, indices, &[("POSITION", shape, id)]));
    refused(cook(96, "VEC3", 9), &["mesh 0", "POSITION", "no attribute 9"]);
    refused(cook(96, "VEC3", 1), &["POSITION", "2 components"]);
    refused(cook(3, "VEC3", 0), &["larger than its accessors say"]);
    assert_eq!(
        refused(cook(3 << 30, "VEC3", 0), &["max_package_bytes"]).kind(),
        CookErrorKind::Limit
    );
    let small = Project::with(Cooker::new().limits(CookLimits::default().max_package_bytes(400)));
    assert_eq!(refused(small.cook(&hill(HILL)), &["Draco"]).kind(), CookErrorKind::Limit);
}

#[test]
fn damaged_draco_data_is_an_error_or_still_a_mesh() {
    let project = Project::with(Cooker::new().no_cache());
    for at in 0..HILL.len() {
        refused(project.cook(&hill(&HILL[..at])), &["scene.gltf", "mesh 0, primitive 0", "Draco"]);
        let mut changed = HILL.to_vec();
        changed[at] ^= 0xa5;
        match project.cook(&hill(&changed)) {
            Ok(cooked) => assert!(cooked.summary.triangles() <= 32),
            Err(error) => assert!(error.to_string().contains("scene.gltf"), "byte {at}: {error}"),
        }
    }
}

/// The corners of the triangles, as Google's decoder has them.
fn reference(project: &Project, stream: &[u8]) -> Vec<[f32; 3]> {
    convert("draco_decoder", &project.write("in.drc", stream), &project.path("out.stl"), "");
    let facets = fs::read(project.path("out.stl")).unwrap();
    let floats = facets[84..].chunks(50).flat_map(|facet| facet[12..48].as_chunks().0);
    Vec::from_iter(floats.map(|bytes| f32::from_le_bytes(*bytes))).as_chunks().0.to_vec()
}

#[test]
#[ignore = "needs FARFIELD_DATA and draco_decoder"]
fn every_mesh_of_the_race_track_is_what_the_reference_decoder_gives() {
    let project = Project::with(Cooker::new().split_meshes(false).proxies(false));
    let glb = fs::read(data().join("levels/race-track-draco.glb")).unwrap();
    let length = u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
    let json: Value = serde_json::from_slice(&glb[20..][..length]).unwrap();
    let number = |value: &Value| value.as_u64().unwrap_or(0) as usize;
    let meshes = json["meshes"].as_array().unwrap().iter();
    let primitives = Vec::from_iter(meshes.flat_map(|it| it["primitives"].as_array().unwrap()));
    assert!(primitives.len() > 10);
    for primitive in primitives {
        let draco = &primitive["extensions"]["KHR_draco_mesh_compression"];
        let view = &json["bufferViews"][number(&draco["bufferView"])];
        let stream =
            &glb[28 + length + number(&view["byteOffset"])..][..number(&view["byteLength"])];
        let (expected, id) =
            (reference(&project, stream), number(&draco["attributes"]["POSITION"]));
        let gltf = compressed(stream, expected.len(), &[("POSITION", "VEC3", id as u32)]);
        assert!(corners(&project.cook(&gltf).unwrap().mesh("0")) == expected);
    }
}

#[test]
#[ignore = "needs draco_encoder and draco_decoder"]
fn every_level_of_compression_is_what_the_reference_decoder_gives() {
    let (project, mut obj) = (Project::new(), String::new());
    for (x, z) in (0..40).flat_map(|z| (0..40).map(move |x| (x, z))) {
        obj += &format!("v {x} {} {z}\nvn 0 1 {}\n", f64::from(x * z).sin(), x % 3);
        let [a, b, c, d] = [-40, -39, 0, 1].map(|step| z * 40 + x + step);
        if x > 0 && z > 0 && (x + z) % 7 > 0 {
            obj += &format!("f {a}//{a} {c}//{c} {b}//{b}\nf {b}//{b} {c}//{c} {d}//{a}\n");
        }
    }
    let source = project.write("in.obj", obj);
    for flags in (0..=10).map(|level| format!("-cl {level}")).chain(["-qp 0 -qn 0".to_owned()]) {
        convert("draco_encoder", &source, &project.path("made.drc"), &flags);
        let stream = fs::read(project.path("made.drc")).unwrap();
        let expected = reference(&project, &stream);
        let attributes = [("POSITION", "VEC3", 0), ("NORMAL", "VEC3", 1)];
        let payload =
            project.cook(&compressed(&stream, expected.len(), &attributes)).unwrap().mesh("0");
        assert!(corners(&payload) == expected, "{flags}");
        let normals = Mesh::parse(&payload).unwrap().attribute(Semantic::Normal).unwrap();
        let mut all = (0..).map_while(|vertex| normals.get(vertex));
        assert!(all.all(|[x, y, z, _]| x.abs() < 0.02 && (z / y - (z / y).round()).abs() < 0.1));
    }
}
