use farfield_content::{MESH_KIND, MODEL_KIND, Mesh, Semantic, Topology, VertexFormat};
use serde_json::json;

use crate::support::*;

#[test]
fn strips_loops_and_fans_become_lists_with_their_winding() {
    let expected: [(Topology, &[u32]); 7] = [
        (Topology::Points, &[0, 1, 2, 3, 4, 5]),
        (Topology::Lines, &[0, 1, 2, 3, 4, 5]),
        (Topology::Lines, &[0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 0]),
        (Topology::Lines, &[0, 1, 1, 2, 2, 3, 3, 4, 4, 5]),
        (Topology::Triangles, &[0, 1, 2, 3, 4, 5]),
        (Topology::Triangles, &[0, 1, 2, 1, 3, 2, 2, 3, 4, 3, 5, 4]),
        (Topology::Triangles, &[1, 2, 0, 2, 3, 0, 3, 4, 0, 4, 5, 0]),
    ];
    let mut gltf = Gltf::new();
    let position = gltf.floats("VEC3", &Vec::from_iter((0..18u8).map(f32::from)));
    (0..7).for_each(|mode| gltf.place(json!({"attributes": {"POSITION": position}, "mode": mode})));
    let cooked = gltf.cook();
    for (mode, (topology, elements)) in expected.into_iter().enumerate() {
        let bytes = cooked.mesh(&mode.to_string());
        let mesh = Mesh::parse(&bytes).unwrap();
        assert_eq!(
            (mesh.topology(), &mesh.elements().collect::<Vec<_>>()[..]),
            (topology, elements),
            "mode {mode}"
        );
    }
    assert_eq!((cooked.summary.triangles(), cooked.summary.warnings()), (10, &[][..]));
}

#[test]
fn interleaved_and_quantised_attributes_are_decoded() {
    let mut gltf = Gltf::new();
    let vertex = |x: i16| {
        [
            &x.to_le_bytes()[..],
            &[2, 0, 3, 0, 0, 0],
            &[0x80, 0, 0, 0],
            &[255, 51, 0, 0],
            &[1, 2, 3, 0],
        ]
        .concat()
    };
    let view = gltf.view(&[vertex(-7), vertex(8), vertex(9)].concat());
    gltf.json["bufferViews"][view]["byteStride"] = 20.into();
    let mut accessor = |offset, component, shape, normalized| {
        let accessor = json!({"bufferView": view, "byteOffset": offset, "componentType": component, "count": 3.0, "type": shape, "normalized": normalized});
        gltf.add("accessors", accessor)
    };
    let attributes = json!({
        "POSITION": accessor(0, 5122, "VEC3", false),
        "NORMAL": accessor(8, 5120, "VEC3", true),
        "TEXCOORD_1": accessor(12, 5121, "VEC2", true),
        "COLOR_0": accessor(16, 5121, "VEC3", true),
    });
    gltf.place(json!({"attributes": attributes}));
    gltf.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);

    let bytes = gltf.cook().mesh("0");
    let mesh = Mesh::parse(&bytes).unwrap();
    assert!(mesh.positions().eq([[-7.0, 2.0, 3.0], [8.0, 2.0, 3.0], [9.0, 2.0, 3.0]]));
    assert_eq!(mesh.attribute(Semantic::Normal).unwrap().get(1), Some([-1.0, 0.0, 0.0, 0.0]));
    assert_eq!(mesh.attribute(Semantic::Uv(1)).unwrap().get(2), Some([1.0, 0.2, 0.0, 0.0]));
    let colors = mesh.attribute(Semantic::Color(0)).unwrap();
    assert_eq!(
        (colors.format(), &colors.bytes()[..4]),
        (VertexFormat::Unorm8x4, &[1, 2, 3, 255][..])
    );
}

#[test]
fn sparse_values_replace_dense_ones_or_zeros() {
    let mut gltf = Gltf::of(json!([{"name": "it", "mesh": 0}]));
    let (indices, values) = (gltf.view(&[1]), gltf.view(&float_bytes(&[5.0, 6.0, 7.0])));
    gltf.json["accessors"][0]["sparse"] = json!({"count": 1, "indices": {"bufferView": indices, "componentType": 5121}, "values": {"bufferView": values}});
    let positions =
        |gltf: &Gltf| Mesh::parse(&gltf.cook().mesh("it")).unwrap().positions().collect::<Vec<_>>();
    assert_eq!(positions(&gltf), [[0.0; 3], [5.0, 6.0, 7.0], [0.0, 1.0, 1.0]]);
    gltf.json["accessors"][0]["bufferView"] = json!(null);
    assert_eq!(positions(&gltf), [[0.0; 3], [5.0, 6.0, 7.0], [0.0; 3]]);
}

#[test]
fn a_mesh_with_no_normals_is_flat_and_loses_its_tangents() {
    let mut gltf = Gltf::new();
    let (position, tangent) =
        (gltf.floats("VEC3", &TRIANGLE), gltf.floats("VEC4", &[1.0, 0.0, 0.0, -1.0].repeat(3)));
    gltf.place(json!({"attributes": {"POSITION": position, "TANGENT": tangent}}));
    gltf.place(
        json!({"attributes": {"POSITION": position, "TANGENT": tangent, "NORMAL": position}}),
    );
    let cooked = gltf.cook();
    for (actor, flat, tangent) in [("0", true, None), ("1", false, Some([1.0, 0.0, 0.0, -1.0]))] {
        let bytes = cooked.mesh(actor);
        let mesh = Mesh::parse(&bytes).unwrap();
        assert_eq!(
            (mesh.is_flat(), mesh.attribute(Semantic::Tangent).and_then(|it| it.get(0))),
            (flat, tangent)
        );
    }
}

#[test]
fn bounds_come_from_the_used_vertices_after_rotation() {
    let mut gltf = Gltf::new();
    let position =
        gltf.floats("VEC3", &[0.0, 0.0, 0.0, 900.0, 900.0, 900.0, 2.0, 0.0, 0.0, 0.0, 2.0, 0.0]);
    gltf.json["accessors"][position]["min"] = json!([-5, -5, -5]);
    gltf.json["accessors"][position]["max"] = json!([0, 0, 0]);
    let indices = gltf.indices(&[0, 2, 3]);
    gltf.place(json!({"attributes": {"POSITION": position}, "indices": indices}));
    let (sin, cos) = std::f64::consts::FRAC_PI_8.sin_cos();
    gltf.json["nodes"][0]["rotation"] = json!([0, 0, sin, cos]);
    gltf.add("nodes", json!({"children": [0], "translation": [10, 0, 0], "scale": [1, -3, 1]}));
    // The corners of the mesh's own box would reach twice as far down.
    let reach = 2f64.sqrt();
    assert_box(
        gltf.cook().summary.bounds(),
        [10.0 - reach, -3.0 * reach, 0.0],
        [10.0 + reach, 0.0, 0.0],
    );
}

/// With no pieces and no proxies, which are meshes too.
fn as_it_is(gltf: &Gltf) -> Cooked {
    Project::with(farfield_cook::Cooker::new().split_meshes(false).proxies(false))
        .cook(gltf)
        .unwrap()
}

#[test]
fn geometry_that_500_meshes_share_is_stored_once_whatever_their_materials() {
    let mut gltf = Gltf::new();
    let positions = Vec::from_iter((0..9000u16).map(f32::from));
    let [shared, copy] = [(); 2].map(|()| gltf.floats("VEC3", &positions));
    for index in 0..500 {
        let material = gltf.add("materials", json!({"alphaCutoff": index % 250}));
        gltf.place(json!({"attributes": {"POSITION": if index == 7 { copy } else { shared }}, "material": material}));
    }
    let cooked = as_it_is(&gltf);
    assert_eq!((cooked.packages(MESH_KIND).len(), cooked.packages(MODEL_KIND).len()), (1, 250));
    assert_eq!(cooked.summary.triangles(), 500_000);
}

#[test]
fn meshes_that_index_one_vertex_buffer_each_keep_only_their_own_vertices() {
    let mut gltf = Gltf::new();
    let position = gltf.floats("VEC3", &Vec::from_iter((0..4500u16).map(f32::from)));
    for index in 0..500 {
        let indices = gltf.indices(&[index + 1000, index, index + 500]);
        gltf.place(json!({"attributes": {"POSITION": position}, "indices": indices}));
    }
    let cooked = as_it_is(&gltf);
    let meshes =
        cooked.packages(MESH_KIND).into_iter().map(|name| cooked.archive.read(&name).unwrap());
    assert_eq!(meshes.map(|bytes| Mesh::parse(&bytes).unwrap().vertex_count()).sum::<u32>(), 1500);
    let bytes = cooked.mesh("1");
    let mesh = Mesh::parse(&bytes).unwrap();
    let corners = mesh.elements().map(|vertex| mesh.positions().nth(vertex as usize).unwrap()[0]);
    assert!(corners.eq([3003.0, 3.0, 1503.0]));
}

#[test]
fn package_names_survive_edits_and_reordering() {
    let cook = |meshes: &[(Option<&str>, f32)]| {
        let mut gltf = Gltf::new();
        for (name, size) in meshes {
            let mesh = gltf.mesh(&TRIANGLE.map(|value| value * size));
            gltf.json["meshes"][mesh]["name"] = json!(name);
            gltf.add("nodes", json!({"mesh": mesh}));
        }
        gltf.cook().packages(MODEL_KIND)
    };
    let before = cook(&[
        (Some("door"), 1.0),
        (Some("rock"), 2.0),
        (Some("rock"), 3.0),
        (None, 4.0),
        (Some("gate"), 1.0),
    ]);
    let after = cook(&[
        (Some("gate"), 9.0),
        (None, 4.0),
        (Some("rock"), 3.0),
        (Some("rock"), 2.0),
        (Some("door"), 9.0),
    ]);
    assert_eq!(before, after);
    assert_eq!((before.len(), before[0].as_str()), (4, "models/scene/door"));
}

#[test]
fn a_mesh_with_no_name_is_named_after_its_node() {
    let cooked = Gltf::of(json!([{"name": "well", "mesh": 0}, {"name": "barn", "mesh": 0}])).cook();
    assert_eq!(cooked.packages(MODEL_KIND), ["models/scene/barn"]);
    assert_eq!(cooked.packages(MESH_KIND), ["meshes/scene/barn/0"]);
}
