//! The attributes of one primitive, whether compressed or not, to vertex streams.

use std::collections::BTreeMap;

use farfield_content::{MeshWriter, MorphWriter, Semantic, VertexFormat};

use super::accessor::{Accessor, Component, Data};
use super::draco::Decoded;
use super::json::{Int, Primitive};
use crate::CookLimits;
use crate::error::{CookError, Result, ensure};

/// What an attribute of a primitive becomes; `None` if it is left out.
pub fn semantic(name: &str, primitive: &Primitive) -> Option<Semantic> {
    let has = |kind: &str, set: &str| primitive.attributes.contains_key(&format!("{kind}_{set}"));
    match name.split_once('_') {
        None if name == "POSITION" => Some(Semantic::Position),
        None if name == "NORMAL" => Some(Semantic::Normal),
        None if name == "TANGENT" => Some(Semantic::Tangent),
        Some(("TEXCOORD", set)) => set.parse().ok().map(Semantic::Uv),
        Some(("COLOR", set)) => set.parse().ok().map(Semantic::Color),
        Some(("JOINTS", set)) if has("WEIGHTS", set) => set.parse().ok().map(Semantic::Joints),
        Some(("WEIGHTS", set)) if has("JOINTS", set) => set.parse().ok().map(Semantic::Weights),
        _ => None,
    }
}

/// The attributes that are kept, positions among them, each with an element for every vertex.
pub struct Vertices<'a> {
    pub count: usize,
    /// The least bytes that a cooked vertex takes.
    pub size: u64,
    attributes: BTreeMap<Semantic, Accessor<'a>>,
}

impl<'a> Vertices<'a> {
    pub fn open(data: Data<'a>, primitive: &Primitive, draco: Option<&'a Decoded>) -> Result<Self> {
        let open = |name: &str, widths: &[usize]| match draco.and_then(|it| it.attribute(name)) {
            Some(accessor) => {
                let width = accessor.width;
                ensure!(widths.contains(&width), "{name}: its Draco data has {width} components");
                Ok(accessor)
            }
            None => {
                data.accessor(primitive.attributes[name], widths).map_err(|it| it.in_part(name))
            }
        };
        let positions = open("POSITION", &[3])?;
        let (vertices, mut size) = (positions.count, 12);
        let mut attributes = BTreeMap::from([(Semantic::Position, positions)]);
        for (name, index) in &primitive.attributes {
            let Some(semantic) = semantic(name, primitive) else { continue };
            let (widths, bytes): (&[usize], _) = match semantic {
                Semantic::Normal => (&[3], 12),
                // glTF has tangents ignored where there are no normals.
                Semantic::Tangent if primitive.attributes.contains_key("NORMAL") => (&[4], 16),
                Semantic::Uv(_) => (&[2], 8),
                Semantic::Color(_) => (&[4, 3], 4),
                Semantic::Joints(_) => (&[4], 8),
                Semantic::Weights(_) => (&[4], 16),
                _ => continue,
            };
            let accessor = open(name, widths)?;
            check_count(name, *index, accessor.count, vertices)?;
            attributes.insert(semantic, accessor);
            size += bytes;
        }
        Ok(Self { count: vertices, size, attributes })
    }

    pub fn positions(&self, used: &[u32]) -> Vec<[f32; 3]> {
        self.attributes[&Semantic::Position].gather(used)
    }

    /// Adds all but the positions. Also gives how many joints a skin must have.
    pub fn write<'w>(
        &self,
        mut writer: MeshWriter<'w>,
        used: &[u32],
    ) -> Result<(MeshWriter<'w>, u32)> {
        let mut sets = Vec::new();
        for (&semantic, accessor) in &self.attributes {
            writer = match semantic {
                Semantic::Normal => writer.normals(&directions(accessor, used)),
                Semantic::Tangent => writer.tangents(&directions(accessor, used)),
                Semantic::Uv(set) => writer.uvs(set, &accessor.gather(used)),
                Semantic::Color(_) => {
                    let (format, bytes) = colors(accessor, used);
                    writer.attribute(semantic, format, bytes)
                }
                Semantic::Joints(set) => {
                    if let Some(weights) = self.attributes.get(&Semantic::Weights(set)) {
                        sets.push(Influences::read(accessor, weights, used)?);
                    }
                    writer
                }
                _ => writer,
            };
        }
        normalise(&mut sets);
        let joints = sets.iter().flat_map(|set| set.joints.as_flattened()).max();
        let joints = joints.map_or(0, |&highest| u32::from(highest) + 1);
        for (number, set) in (0..=u8::MAX).zip(&sets) {
            writer = writer.influences(number, &set.joints, &set.weights);
        }
        Ok((writer, joints))
    }

    /// The payload of the primitive's morph targets. It has one for each name, moving or not.
    pub fn morph(
        &self,
        data: Data,
        targets: &[BTreeMap<String, Int>],
        names: &[&str],
        used: &[u32],
        limits: &CookLimits,
    ) -> Result<Vec<u8>> {
        let streams: usize = targets.iter().map(|target| target.len().min(3)).sum();
        limits.check_package((streams as u64).saturating_mul(used.len() as u64 * 12))?;
        let mut writer = MorphWriter::new(used.len() as u32);
        for (number, name) in names.iter().enumerate() {
            let mut add = || {
                let mut streams = Vec::new();
                for (attribute, semantic) in MORPHED {
                    let index = targets.get(number).and_then(|target| target.get(attribute));
                    let Some(&index) = index.filter(|_| self.attributes.contains_key(&semantic))
                    else {
                        continue;
                    };
                    let accessor = data.accessor(index, &[3, 4])?;
                    check_count(attribute, index, accessor.count, self.count)?;
                    streams.push((semantic, accessor.gather::<3>(used)));
                }
                streams.retain(|(_, steps)| steps.iter().any(|step| *step != [0.0; 3]));
                let streams: Vec<_> = streams.iter().map(|(of, steps)| (*of, &steps[..])).collect();
                writer.target(name, &streams).map_err(CookError::invalid)
            };
            add().map_err(|error| error.in_part(format_args!("morph target {number}")))?;
        }
        writer.finish().map_err(CookError::invalid)
    }
}

/// The attributes that a morph target may move.
pub const MORPHED: [(&str, Semantic); 3] = [
    ("POSITION", Semantic::Position),
    ("NORMAL", Semantic::Normal),
    ("TANGENT", Semantic::Tangent),
];

fn check_count(name: &str, index: Int, count: usize, vertices: usize) -> Result<()> {
    ensure!(
        count == vertices,
        "{name}: accessor {index} has {count} elements, and POSITION has {vertices}"
    );
    Ok(())
}

/// One set of four joints for each vertex.
struct Influences {
    joints: Vec<[u16; 4]>,
    weights: Vec<[f32; 4]>,
}

impl Influences {
    fn read(joints: &Accessor, weights: &Accessor, used: &[u32]) -> Result<Self> {
        let mut set = Self { joints: vec![[0; 4]; used.len()], weights: weights.gather(used) };
        for ((&vertex, kept), weights) in used.iter().zip(&mut set.joints).zip(&set.weights) {
            for ((joint, kept), weight) in
                joints.raw::<4>(vertex as usize).into_iter().zip(kept).zip(weights)
            {
                ensure!((0.0..1e30).contains(weight), "vertex {vertex} has a weight of {weight}");
                // Exporters pad with any number, such as 255, beside a weight of 0.
                if *weight > 0.0 {
                    *kept = joint as u16;
                    ensure!(f64::from(*kept) == joint, "vertex {vertex} has the joint {joint}");
                }
            }
        }
        Ok(set)
    }
}

/// A vertex with no weight at all follows the first joint, instead of collapsing to the origin.
fn normalise(sets: &mut [Influences]) {
    for vertex in 0..sets.first().map_or(0, |set| set.weights.len()) {
        let total: f32 = sets.iter().flat_map(|set| set.weights[vertex]).sum();
        if total == 0.0 {
            sets[0].weights[vertex][0] = 1.0;
        } else {
            let weights = sets.iter_mut().flat_map(|set| &mut set.weights[vertex]);
            weights.for_each(|weight| *weight /= total);
        }
    }
}

/// Normals or tangents. Quantised ones are brought back to unit length.
fn directions<const N: usize>(accessor: &Accessor, used: &[u32]) -> Vec<[f32; N]> {
    let mut directions = accessor.gather::<N>(used);
    if accessor.component != Component::F32 {
        for direction in &mut directions {
            let length = direction[..3].iter().map(|value| value * value).sum::<f32>().sqrt();
            direction[..3].iter_mut().for_each(|value| *value /= length.max(f32::MIN_POSITIVE));
        }
    }
    directions
}

/// Colours at the precision of the source, with an alpha of 1 where it has none.
fn colors(accessor: &Accessor, used: &[u32]) -> (VertexFormat, Vec<u8>) {
    let unsigned = matches!(accessor.component, Component::U8 | Component::U16);
    let values = used.iter().flat_map(|&at| {
        let mut color =
            if unsigned { accessor.raw::<4>(at as usize) } else { accessor.get(at as usize) };
        if accessor.width == 3 {
            color[3] = if unsigned { accessor.component.unit() } else { 1.0 };
        }
        color
    });
    match accessor.component {
        Component::U8 => (VertexFormat::Unorm8x4, values.map(|value| value as u8).collect()),
        Component::U16 => (
            VertexFormat::Unorm16x4,
            values.flat_map(|value| (value as u16).to_le_bytes()).collect(),
        ),
        _ => (
            VertexFormat::Float32x4,
            values.flat_map(|value| (value as f32).to_le_bytes()).collect(),
        ),
    }
}
