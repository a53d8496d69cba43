//! The parts of glTF's JSON that the cooker reads. Nothing here is validated beyond its type.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, IgnoredAny};

use crate::error::{CookError, Result};

/// An index, count, offset or code. glTF allows `2.0` for 2.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Int(pub usize);

impl<'de> Deserialize<'de> for Int {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Whole;

        impl de::Visitor<'_> for Whole {
            type Value = Int;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a whole number, 0 or more")
            }

            fn visit_u64<E: de::Error>(self, value: u64) -> Result<Int, E> {
                usize::try_from(value)
                    .map(Int)
                    .map_err(|_| E::invalid_value(de::Unexpected::Unsigned(value), &self))
            }

            fn visit_f64<E: de::Error>(self, value: f64) -> Result<Int, E> {
                if value < 0.0 || value.fract() != 0.0 {
                    return Err(E::invalid_value(de::Unexpected::Float(value), &self));
                }
                self.visit_u64(value as u64)
            }
        }
        deserializer.deserialize_u64(Whole)
    }
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Int {
    /// The item that this index refers to in the file's list of `what`.
    pub fn of<'a, T>(self, list: &'a [T], what: &str) -> Result<&'a T> {
        let missing = || {
            CookError::invalid(format_args!(
                "there is no {what} {self}; the file has {}",
                list.len()
            ))
        };
        list.get(self.0).ok_or_else(missing)
    }
}

/// How a message refers to an item: `mesh 3 "door"`.
pub struct Part<'a>(pub &'static str, pub usize, pub &'a Option<String>);

impl fmt::Display for Part<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.0, self.1)?;
        self.2.as_ref().map_or(Ok(()), |name| write!(f, " \"{name:.80}\""))
    }
}

pub type Extras = Option<Box<serde_json::Value>>;

/// Structs whose fields may all be left out.
macro_rules! optional {
    ($($item:item)+) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        $item
    )+};
}

/// Structs with fields that must be there.
macro_rules! required {
    ($($item:item)+) => {$(
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        $item
    )+};
}

optional! {
    /// What can be read of a file whose body cannot, to say why.
    pub struct Preamble {
        pub asset: Option<Asset>,
        pub extensions_required: Vec<String>,
    }

    pub struct Document {
        pub asset: Option<Asset>,
        pub extensions_required: Vec<String>,
        pub extensions_used: Vec<String>,
        pub extensions: DocumentExtensions,
        pub scene: Option<Int>,
        pub scenes: Vec<Scene>,
        pub nodes: Vec<Node>,
        pub meshes: Vec<Mesh>,
        pub accessors: Vec<Accessor>,
        pub buffer_views: Vec<View>,
        pub buffers: Vec<Buffer>,
        pub materials: Vec<Material>,
        pub textures: Vec<Texture>,
        pub samplers: Vec<Sampler>,
        pub images: Vec<Image>,
        pub cameras: Vec<Camera>,
        pub animations: Vec<Animation>,
        pub skins: Vec<Skin>,
    }

    pub struct Asset {
        pub version: serde_json::Value,
        pub min_version: Option<String>,
    }

    pub struct Skin {
        pub name: Option<String>,
        pub joints: Vec<Int>,
        pub inverse_bind_matrices: Option<Int>,
    }

    pub struct Animation {
        pub name: Option<String>,
        pub channels: Vec<Channel>,
        pub samplers: Vec<Keys>,
    }

    pub struct DocumentExtensions {
        #[serde(rename = "KHR_lights_punctual")]
        pub lights: Lights,
        #[serde(flatten)]
        pub other: BTreeMap<String, serde_json::Value>,
    }

    pub struct Lights {
        pub lights: Vec<Light>,
    }

    pub struct Spot {
        pub inner_cone_angle: Option<f64>,
        pub outer_cone_angle: Option<f64>,
    }

    pub struct Camera {
        pub name: Option<String>,
        pub perspective: Option<Perspective>,
        pub orthographic: Option<Orthographic>,
        pub extras: Extras,
    }

    pub struct Scene {
        pub name: Option<String>,
        pub nodes: Vec<Int>,
        pub extras: Extras,
    }

    pub struct Node {
        pub name: Option<String>,
        pub children: Box<[Int]>,
        pub mesh: Option<Int>,
        pub camera: Option<Int>,
        pub skin: Option<Int>,
        pub weights: Option<Box<[f64]>>,
        pub matrix: Option<Box<[f64; 16]>>,
        pub translation: [f64; 3],
        /// All zero counts as no rotation.
        pub rotation: [f64; 4],
        pub scale: Option<[f64; 3]>,
        pub extensions: Option<Box<NodeExtensions>>,
        pub extras: Extras,
    }

    pub struct NodeExtensions {
        #[serde(rename = "KHR_lights_punctual")]
        pub light: Option<NodeLight>,
        #[serde(rename = "EXT_mesh_gpu_instancing")]
        pub instancing: Instancing,
        #[serde(flatten)]
        pub other: BTreeMap<String, serde_json::Value>,
    }

    pub struct Instancing {
        pub attributes: BTreeMap<String, Int>,
    }

    pub struct Mesh {
        pub name: Option<String>,
        pub primitives: Vec<Primitive>,
        pub weights: Vec<f64>,
        pub extras: Extras,
    }

    pub struct Primitive {
        pub attributes: BTreeMap<String, Int>,
        pub indices: Option<Int>,
        pub material: Option<Int>,
        pub mode: Option<Int>,
        pub targets: Vec<BTreeMap<String, Int>>,
        pub extensions: Compression,
    }

    pub struct Compression {
        #[serde(rename = "KHR_draco_mesh_compression")]
        pub draco: Option<Draco>,
    }

    pub struct ViewExtensions {
        #[serde(rename = "KHR_meshopt_compression")]
        pub khronos: Option<Meshopt>,
        #[serde(rename = "EXT_meshopt_compression")]
        pub earlier: Option<Meshopt>,
    }

    pub struct Material {
        pub name: Option<String>,
        pub pbr_metallic_roughness: Pbr,
        pub normal_texture: Option<TextureInfo>,
        pub occlusion_texture: Option<TextureInfo>,
        pub emissive_texture: Option<TextureInfo>,
        pub emissive_factor: [f32; 3],
        pub alpha_mode: Option<String>,
        pub alpha_cutoff: Option<f32>,
        pub double_sided: bool,
        pub extensions: MaterialExtensions,
        pub extras: Extras,
    }

    pub struct Pbr {
        pub base_color_factor: Option<[f32; 4]>,
        pub base_color_texture: Option<TextureInfo>,
        pub metallic_factor: Option<f32>,
        pub roughness_factor: Option<f32>,
        pub metallic_roughness_texture: Option<TextureInfo>,
    }

    pub struct MaterialExtensions {
        #[serde(rename = "KHR_materials_unlit")]
        pub unlit: Option<IgnoredAny>,
        #[serde(rename = "KHR_materials_emissive_strength")]
        pub emission: Emission,
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
        pub glossy: Option<Box<Glossy>>,
    }

    pub struct Glossy {
        pub diffuse_factor: Option<[f32; 4]>,
        pub diffuse_texture: Option<TextureInfo>,
        pub specular_factor: Option<[f32; 3]>,
        pub glossiness_factor: Option<f32>,
        pub specular_glossiness_texture: Option<IgnoredAny>,
    }

    pub struct Emission {
        pub emissive_strength: Option<f32>,
    }

    pub struct TextureInfoExtensions {
        #[serde(rename = "KHR_texture_transform")]
        pub transform: TextureTransform,
    }

    pub struct TextureTransform {
        pub offset: [f32; 2],
        pub rotation: f32,
        pub scale: Option<[f32; 2]>,
        pub tex_coord: Option<Int>,
    }

    pub struct Texture {
        pub sampler: Option<Int>,
        pub source: Option<Int>,
        pub extensions: TextureExtensions,
    }

    pub struct TextureExtensions {
        #[serde(rename = "EXT_texture_webp")]
        pub webp: TextureSource,
        #[serde(rename = "KHR_texture_basisu")]
        pub basis: TextureSource,
    }

    pub struct TextureSource {
        pub source: Option<Int>,
    }

    pub struct Sampler {
        pub mag_filter: Option<Int>,
        pub min_filter: Option<Int>,
        pub wrap_s: Option<Int>,
        pub wrap_t: Option<Int>,
    }

    pub struct Image {
        pub name: Option<String>,
        pub uri: Option<String>,
        pub buffer_view: Option<Int>,
    }
}

required! {
    pub struct Light {
        pub name: Option<String>,
        #[serde(rename = "type")]
        pub kind: String,
        pub color: Option<[f64; 3]>,
        pub intensity: Option<f64>,
        pub range: Option<f64>,
        #[serde(default)]
        pub spot: Spot,
        pub extras: Extras,
    }

    pub struct NodeLight {
        pub light: Int,
    }

    pub struct Perspective {
        pub yfov: f64,
        pub aspect_ratio: Option<f64>,
        pub znear: f64,
        pub zfar: Option<f64>,
    }

    pub struct Orthographic {
        pub xmag: f64,
        pub ymag: f64,
        pub znear: f64,
        pub zfar: f64,
    }

    pub struct Accessor {
        pub buffer_view: Option<Int>,
        #[serde(default)]
        pub byte_offset: Int,
        pub component_type: Int,
        #[serde(default)]
        pub normalized: bool,
        pub count: Int,
        #[serde(rename = "type")]
        pub shape: String,
        pub sparse: Option<Box<Sparse>>,
    }

    pub struct Sparse {
        pub count: Int,
        pub indices: SparseData,
        pub values: SparseData,
    }

    pub struct SparseData {
        pub buffer_view: Int,
        #[serde(default)]
        pub byte_offset: Int,
        #[serde(default)]
        pub component_type: Int,
    }

    pub struct View {
        pub buffer: Int,
        #[serde(default)]
        pub byte_offset: Int,
        pub byte_length: Int,
        pub byte_stride: Option<Int>,
        pub extensions: Option<Box<ViewExtensions>>,
    }

    pub struct Meshopt {
        pub buffer: Int,
        #[serde(default)]
        pub byte_offset: Int,
        pub byte_length: Int,
        pub byte_stride: Int,
        pub count: Int,
        pub mode: String,
        pub filter: Option<String>,
    }

    #[derive(PartialEq, Eq, Hash)]
    pub struct Draco {
        pub buffer_view: Int,
        pub attributes: BTreeMap<String, Int>,
    }

    pub struct Channel {
        pub sampler: Int,
        pub target: ChannelTarget,
    }

    pub struct ChannelTarget {
        pub node: Option<Int>,
        pub path: String,
    }

    pub struct Keys {
        pub input: Int,
        pub output: Int,
        pub interpolation: Option<String>,
    }

    pub struct Buffer {
        pub uri: Option<String>,
        pub byte_length: Int,
    }

    pub struct TextureInfo {
        pub index: Int,
        #[serde(default)]
        pub tex_coord: Int,
        pub scale: Option<f32>,
        pub strength: Option<f32>,
        #[serde(default)]
        pub extensions: TextureInfoExtensions,
    }
}

impl Node {
    /// Whether it hides itself and all below it.
    pub fn hides(&self) -> bool {
        let extension = self.extensions.as_ref().and_then(|it| it.other.get("KHR_node_visibility"));
        extension.is_some_and(|extension| extension["visible"] == false)
    }
}

impl View {
    pub fn meshopt(&self) -> Option<&Meshopt> {
        let extensions = self.extensions.as_ref()?;
        extensions.khronos.as_ref().or(extensions.earlier.as_ref())
    }
}
