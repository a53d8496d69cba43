//! One primitive to a mesh payload.

use farfield_content::{MeshWriter, Semantic, Topology, VertexFormat};

use super::accessor::{Accessor, Component, Data};
use super::file::refusal;
use super::json::{Int, Primitive};
use crate::CookLimits;
use crate::error::{CookError, Result, ensure};

pub struct Geometry {
    pub payload: Vec<u8>,
    /// Whether elements at the end made no whole line or triangle.
    pub ragged: bool,
}

/// What an attribute becomes; `None` if it is left out.
pub fn semantic(name: &str) -> Option<Semantic> {
    match name.split_once('_') {
        None if name == "POSITION" => Some(Semantic::Position),
        None if name == "NORMAL" => Some(Semantic::Normal),
        None if name == "TANGENT" => Some(Semantic::Tangent),
        Some(("TEXCOORD", set)) => set.parse().ok().map(Semantic::Uv),
        Some(("COLOR", set)) => set.parse().ok().map(Semantic::Color),
        _ => None,
    }
}

/// `None` if the primitive draws nothing. Only the vertices that it uses are kept.
pub fn cook(data: Data, primitive: &Primitive, limits: &CookLimits) -> Result<Option<Geometry>> {
    let Some(&position) = primitive.attributes.get("POSITION") else { return Ok(None) };
    let has_fallback = position.of(&data.document.accessors, "accessor")?.buffer_view.is_some();
    if primitive.extensions.draco.is_some() && !has_fallback {
        return Err(refusal("KHR_draco_mesh_compression"));
    }
    let positions = data.accessor(position, &[3]).map_err(|error| error.in_part("POSITION"))?;
    let (attributes, vertex_bytes) = attributes(data, primitive, positions.count)?;
    let indices = primitive.indices.map(|index| data.accessor(index, &[1])).transpose();
    let indices = indices.map_err(|error| error.in_part("indices"))?;

    // The least that the payload can take: counts are cheap to state, with no bytes behind them.
    let (mode, count) =
        (primitive.mode.map_or(4, |mode| mode.0), indices.as_ref().unwrap_or(&positions).count);
    limits.check_package((count as u64).saturating_mul(if indices.is_some() {
        2
    } else {
        vertex_bytes
    }))?;
    ensure!(u32::try_from(count).is_ok(), "it has over 2^32 elements");
    let elements = match (&indices, primitive.indices) {
        (Some(indices), Some(index)) => read_indices(indices, index, positions.count)?,
        _ => (0..count as u32).collect(),
    };
    let (topology, mut list) = to_list(mode, elements)?;
    let ragged = matches!(mode, 1 | 4) && list.len() != count;
    if list.is_empty() {
        return Ok(None);
    }
    let used = compact(&mut list);
    limits.check_package(used.len() as u64 * vertex_bytes + list.len() as u64 * 2)?;

    let mut writer = MeshWriter::new(topology, &positions.gather(&used));
    if !list.iter().copied().eq(0..used.len() as u32) {
        writer = writer.indices(&list);
    }
    for (semantic, accessor) in &attributes {
        writer = match *semantic {
            Semantic::Normal => writer.normals(&directions(accessor, &used)),
            Semantic::Tangent => writer.tangents(&directions(accessor, &used)),
            Semantic::Uv(set) => writer.uvs(set, &accessor.gather(&used)),
            _ => {
                let (format, bytes) = colors(accessor, &used);
                writer.attribute(*semantic, format, bytes)
            }
        };
    }
    let payload = writer.finish().map_err(CookError::invalid)?;
    limits.check_package(payload.len() as u64)?;
    Ok(Some(Geometry { payload, ragged }))
}

/// The attributes other than positions, and the least bytes that a vertex takes.
fn attributes<'a>(
    data: Data<'a>,
    primitive: &Primitive,
    vertices: usize,
) -> Result<(Vec<(Semantic, Accessor<'a>)>, u64)> {
    let (mut attributes, mut vertex_bytes) = (Vec::new(), 12);
    for (name, &index) in &primitive.attributes {
        let (semantic, widths, bytes): (_, &[usize], _) = match semantic(name) {
            Some(semantic @ Semantic::Normal) => (semantic, &[3], 12),
            // glTF has tangents ignored where there are no normals.
            Some(semantic @ Semantic::Tangent) if primitive.attributes.contains_key("NORMAL") => {
                (semantic, &[4], 16)
            }
            Some(semantic @ Semantic::Uv(_)) => (semantic, &[2], 8),
            Some(semantic @ Semantic::Color(_)) => (semantic, &[4, 3], 4),
            _ => continue,
        };
        let accessor = data.accessor(index, widths).map_err(|error| error.in_part(name))?;
        let count = accessor.count;
        ensure!(
            count == vertices,
            "{name}: accessor {index} has {count} elements, and POSITION has {vertices}"
        );
        attributes.push((semantic, accessor));
        vertex_bytes += bytes;
    }
    Ok((attributes, vertex_bytes))
}

fn read_indices(indices: &Accessor, index: Int, vertices: usize) -> Result<Vec<u32>> {
    ensure!(
        indices.component.is_unsigned(),
        "indices: accessor {index} does not hold unsigned integers"
    );
    let list: Vec<u32> = (0..indices.count).map(|at| indices.raw::<1>(at)[0] as u32).collect();
    if let Some(&highest) = list.iter().max() {
        ensure!(
            (highest as usize) < vertices,
            "accessor {index}: index {highest} is past the {vertices} vertices"
        );
    }
    Ok(list)
}

fn to_list(mode: usize, mut elements: Vec<u32>) -> Result<(Topology, Vec<u32>)> {
    let count = elements.len();
    Ok(match mode {
        0 => (Topology::Points, elements),
        1 => {
            elements.truncate(count - count % 2);
            (Topology::Lines, elements)
        }
        2 | 3 => {
            if mode == 2 && count > 1 {
                elements.push(elements[0]);
            }
            (Topology::Lines, elements.windows(2).flatten().copied().collect())
        }
        4 => {
            elements.truncate(count - count % 3);
            (Topology::Triangles, elements)
        }
        5 => {
            let faces = elements.windows(3).enumerate();
            (
                Topology::Triangles,
                faces
                    .flat_map(|(at, face)| [face[0], face[1 + at % 2], face[2 - at % 2]])
                    .collect(),
            )
        }
        6 => (
            Topology::Triangles,
            elements.windows(2).skip(1).flat_map(|rim| [rim[0], rim[1], elements[0]]).collect(),
        ),
        _ => return Err(CookError::invalid(format_args!("{mode} is no primitive mode"))),
    })
}

/// Returns the vertices that `list` uses, in order, and renumbers it to match. The cost follows the
/// list, not the vertex buffer, which thousands of primitives may share.
fn compact(list: &mut [u32]) -> Vec<u32> {
    let (low, high) =
        list.iter().fold((u32::MAX, 0), |(low, high), &vertex| (low.min(vertex), high.max(vertex)));
    let span = (high - low) as usize;
    if span / 4 > list.len() {
        let mut used = list.to_vec();
        used.sort_unstable();
        used.dedup();
        list.iter_mut()
            .for_each(|vertex| *vertex = used.partition_point(|other| other < vertex) as u32);
        return used;
    }
    let mut numbers = vec![0; span + 1];
    list.iter().for_each(|vertex| numbers[(vertex - low) as usize] = 1);
    let used: Vec<u32> =
        (low..=high).filter(|vertex| numbers[(vertex - low) as usize] == 1).collect();
    (0..).zip(&used).for_each(|(number, vertex)| numbers[(vertex - low) as usize] = number);
    list.iter_mut().for_each(|vertex| *vertex = numbers[(*vertex - low) as usize]);
    used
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
