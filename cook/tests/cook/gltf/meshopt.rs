use ::meshopt as codec;
use farfield_content::{CLIP_KIND, Clip, Mesh, Semantic};
use farfield_cook::{CookErrorKind, Cooker};
use serde_json::{Value, json};

use super::*;
use crate::samples::data;

const QUAD: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [2.5, 0.0, 0.0], [2.5, 3.0, 0.0], [0.0, 3.0, -1.0]];
const FACES: [u32; 6] = [0, 1, 2, 0, 2, 3];

/// A file whose views all stand in a fallback buffer that is not there.
struct Packed(Gltf, &'static str);

impl Packed {
    /// `stream` is the mode and the filter.
    fn accessor(
        &mut self,
        stream: (&str, &str),
        stride: usize,
        bytes: &[u8],
        mut accessor: Value,
    ) -> usize {
        let (gltf, count) = (&mut self.0, accessor["count"].as_u64().unwrap() as usize);
        let view = gltf.view(bytes);
        let mut source = gltf.json["bufferViews"][view].take();
        for (key, value) in [
            ("mode", json!(stream.0)),
            ("filter", json!(stream.1)),
            ("count", json!(count)),
            ("byteStride", json!(stride)),
        ] {
            source[key] = value;
        }
        gltf.json["bufferViews"][view] = json!({"buffer": 1, "byteLength": count * stride, "byteStride": stride, "extensions": {self.1: source}});
        gltf.json["buffers"] = json!([
            {"uri": "scene.bin", "byteLength": gltf.bin.len()},
            {"uri": "gone.bin", "byteLength": 9999, "extensions": {self.1: {"fallback": true}}},
        ]);
        gltf.json["extensionsRequired"] = json!([self.1]);
        accessor["bufferView"] = view.into();
        gltf.add("accessors", accessor)
    }

    fn vertices<T>(&mut self, filter: &str, values: &[T], shape: &str, component: u32) -> usize {
        // The extension of Khronos also allows the second version of the codec.
        let version = i32::from(self.1.starts_with("KHR"));
        let bytes = codec::encode_vertex_buffer_level(values, 2, Some(version)).unwrap();
        let accessor = json!({"count": values.len(), "type": shape, "componentType": component, "normalized": component != 5126});
        self.accessor(("ATTRIBUTES", filter), size_of::<T>(), &bytes, accessor)
    }

    fn indices(&mut self, mode: &str, size: usize) -> usize {
        let encode = if mode == "TRIANGLES" {
            codec::encode_index_buffer
        } else {
            codec::encode_index_sequence
        };
        let accessor = json!({"count": 6, "type": "SCALAR", "componentType": 5121 + size});
        self.accessor((mode, "NONE"), size, &encode(&FACES, 4).unwrap(), accessor)
    }
}

fn quad(extension: &'static str, mode: &str, size: usize) -> Packed {
    let mut packed = Packed(Gltf::new(), extension);
    let position = packed.vertices("NONE", &QUAD, "VEC3", 5126);
    let indices = packed.indices(mode, size);
    packed.0.place(json!({"attributes": {"POSITION": position}, "indices": indices}));
    packed
}

fn expected() -> Vec<[f32; 3]> {
    FACES.map(|vertex| QUAD[vertex as usize]).to_vec()
}

#[test]
fn both_extensions_decode_in_every_mode_with_no_fallback_file() {
    let project = Project::with(Cooker::new().strict(true));
    for extension in ["EXT_meshopt_compression", "KHR_meshopt_compression"] {
        for (mode, size) in [("TRIANGLES", 2), ("TRIANGLES", 4), ("INDICES", 2), ("INDICES", 4)] {
            let cooked = project.cook(&quad(extension, mode, size).0).unwrap();
            assert_eq!(corners(&cooked.mesh("0")), expected(), "{extension} {mode} {size}");
        }
    }
}

#[test]
fn the_widest_stride_decodes() {
    let mut packed = quad("EXT_meshopt_compression", "INDICES", 2);
    let wide = QUAD.map(|point| std::array::from_fn::<_, 64, _>(|at| point[at % 3]));
    let position = packed.vertices("NONE", &wide, "VEC3", 5126);
    packed.0.json["meshes"][0]["primitives"][0]["attributes"]["POSITION"] = position.into();
    assert_eq!(corners(&packed.0.cook().mesh("0")), expected());
}

#[test]
fn every_filter_is_undone() {
    let mut it = quad("KHR_meshopt_compression", "TRIANGLES", 2);
    let (normal, color, turn) =
        ([0.6, 0.0, -0.8, -1.0], [0.8, 0.2, 0.4, 0.6], [0.0, 0.6, 0.0, 0.8]);
    let exponential = codec::encode_filter_exp(&QUAD, 16, codec::EncodeExpMode::Separate);
    let attributes = json!({
        "POSITION": it.vertices("EXPONENTIAL", &exponential, "VEC3", 5126),
        "NORMAL": it.vertices("OCTAHEDRAL", &codec::encode_filter_oct::<i8>(&[normal; 4], 8), "VEC3", 5120),
        "TANGENT": it.vertices("OCTAHEDRAL", &codec::encode_filter_oct::<i16>(&[normal; 4], 12), "VEC4", 5122),
        "COLOR_0": it.vertices("COLOR", &codec::encode_filter_color::<u8>(&[color; 4], 8), "VEC4", 5121),
        "COLOR_1": it.vertices("COLOR", &codec::encode_filter_color::<u16>(&[color; 4], 12), "VEC4", 5123),
    });
    it.0.json["meshes"][0]["primitives"][0]["attributes"] = attributes;
    let input = it.vertices("NONE", &[0.0f32], "SCALAR", 5126);
    let output = it.vertices("QUATERNION", &codec::encode_filter_quat(&[turn], 12), "VEC4", 5122);
    let channel = json!({"sampler": 0, "target": {"node": 0, "path": "rotation"}});
    it.0.add(
        "animations",
        json!({"channels": [channel], "samplers": [{"input": input, "output": output}]}),
    );

    let cooked = it.0.cook();
    let payload = cooked.mesh("0");
    assert_eq!(corners(&payload), expected());
    let streams = [
        (Semantic::Normal, [0.6, 0.0, -0.8, 0.0]),
        (Semantic::Tangent, normal),
        (Semantic::Color(0), color),
        (Semantic::Color(1), color),
    ];
    for (semantic, value) in streams {
        let found = Mesh::parse(&payload).unwrap().attribute(semantic).unwrap().get(3).unwrap();
        assert_near(found.map(f64::from), value.map(f64::from), 0.02);
    }
    let clip = cooked.archive.read(&cooked.packages(CLIP_KIND)[0]).unwrap();
    let values = Vec::from_iter(Clip::parse(&clip).unwrap().channels().next().unwrap().values());
    assert_near([0, 1, 2, 3].map(|at| values[at].into()), turn.map(f64::from), 1e-3);
}

#[test]
fn what_the_codec_would_assert_on_is_an_error() {
    let faults = [
        (0, "byteStride", json!(0), "a stride of 0"),
        (0, "byteStride", json!(6), "a stride of 6"),
        (0, "byteStride", json!(260), "a stride of 260"),
        (0, "mode", json!("QUADS"), "no mode `QUADS`"),
        (0, "filter", json!("QUATERNION"), "no filter `QUATERNION` with a stride of 12"),
        (0, "count", json!(400), "corrupt"),
        (0, "count", json!(100_000_000), "too short"),
        (0, "count", json!(u64::MAX), "max_package_bytes"),
        (0, "byteLength", json!(20), "corrupt"),
        (0, "byteOffset", json!(u64::MAX), "runs past"),
        (0, "buffer", json!(7), "no buffer 7"),
        (1, "count", json!(5), "no triangles"),
        (1, "byteStride", json!(1), "a stride of 1"),
        (1, "filter", json!("EXPONENTIAL"), "indices cannot have"),
    ];
    for (view, key, value, cause) in faults {
        let Packed(mut gltf, extension) = quad("EXT_meshopt_compression", "TRIANGLES", 2);
        gltf.json["bufferViews"][view]["extensions"][extension][key] = value;
        let words = ["scene.gltf", &format!("buffer view {view}"), cause];
        let kind = refused(Project::new().cook(&gltf), &words).kind();
        assert!(matches!(kind, CookErrorKind::Invalid | CookErrorKind::Limit));
    }
}

#[test]
#[ignore = "needs FARFIELD_DATA and gltfpack"]
fn what_gltfpack_makes_keeps_its_triangles_bounds_and_clips() {
    let project = Project::new();
    for file in [
        "gltf/Fox-Binary/Fox.glb",
        "gltf/NegativeScaleTest-Binary/NegativeScaleTest.glb",
        "kit/car_taxi.gltf",
    ] {
        let plain = project.cook_file(&data().join(file)).unwrap();
        let bounds = plain.summary.bounds().unwrap();
        for flags in ["", "-c", "-cc", "-cf", "-c -noq", "-cc -mi", "-c -vpn -kn"] {
            convert("gltfpack", &data().join(file), &project.path("packed.glb"), flags);
            let packed = project.cook_file(&project.path("packed.glb")).unwrap();
            println!("{file} {flags}");
            assert_eq!(packed.summary.triangles(), plain.summary.triangles());
            assert_eq!(packed.packages(CLIP_KIND).len(), plain.packages(CLIP_KIND).len());
            let (found, tolerance) = (packed.summary.bounds().unwrap(), bounds.size()[0] / 500.0);
            assert_near(found.min(), bounds.min(), tolerance);
            assert_near(found.max(), bounds.max(), tolerance);
        }
    }
}
