//! One primitive to the payloads of its mesh and its morph targets.

use farfield_content::{MeshWriter, Topology};

use super::accessor::{Accessor, Data};
use super::draco;
use super::json::{Int, Primitive};
use super::vertices::Vertices;
use crate::CookLimits;
use crate::error::{CookError, Result, ensure};

pub struct Geometry {
    /// It does not name its morph yet.
    pub mesh: Vec<u8>,
    pub morph: Option<Vec<u8>>,
    /// How many joints its skin must have; 0 if it cannot be skinned.
    pub joints: u32,
    /// Whether elements at the end made no whole line or triangle.
    pub ragged: bool,
}

/// What a primitive's neighbours decide for it.
pub struct Context<'a> {
    /// Of all the morph targets of its mesh.
    pub target_names: &'a [&'a str],
    /// How many primitives could share its vertices whole; 0 if they would not be stored once.
    pub sharers: usize,
}

/// A primitive shares all the vertices of its accessors only if it uses one in so many. Otherwise a
/// level would load much that it never draws.
pub const SPARSEST_SHARER: usize = 4;

/// `None` if the primitive draws nothing. Only the vertices that it uses are kept, unless those of
/// all the sharers would come to twice the whole.
pub fn cook(
    data: Data,
    primitive: &Primitive,
    context: &Context,
    limits: &CookLimits,
) -> Result<Option<Geometry>> {
    if !primitive.attributes.contains_key("POSITION") {
        return Ok(None);
    }
    let decoded = draco::of(data, primitive).map(|it| draco::decode(data, primitive, it, limits));
    let decoded = decoded.transpose()?;
    let vertices = Vertices::open(data, primitive, decoded.as_ref())?;
    let (mode, elements) = match decoded.as_ref().map(|decoded| &decoded.indices) {
        Some(Some(faces)) => {
            let is_whole = faces.iter().all(|&vertex| (vertex as usize) < vertices.count);
            ensure!(is_whole, "its Draco data has more vertices than POSITION");
            (4, faces.clone())
        }
        Some(None) => (0, elements(data, None, &vertices, limits)?),
        None => (
            primitive.mode.map_or(4, |mode| mode.0),
            elements(data, primitive.indices, &vertices, limits)?,
        ),
    };
    let count = elements.len();
    let (topology, mut list) = to_list(mode, elements)?;
    let ragged = matches!(mode, 1 | 4) && list.len() != count;
    if list.is_empty() {
        return Ok(None);
    }
    let mut used = compact(&mut list);
    if used.len() * context.sharers.min(2 * SPARSEST_SHARER) / 2 >= vertices.count {
        list.iter_mut().for_each(|vertex| *vertex = used[*vertex as usize]);
        used = (0..vertices.count as u32).collect();
    }
    limits.check_package(used.len() as u64 * vertices.size + list.len() as u64 * 2)?;

    let mut writer = MeshWriter::new(topology, &vertices.positions(&used));
    if !list.iter().copied().eq(0..used.len() as u32) {
        writer = writer.indices(&list);
    }
    let (writer, joints) = vertices.write(writer, &used)?;
    let mesh = writer.finish().map_err(CookError::invalid)?;
    limits.check_package(mesh.len() as u64)?;
    let morph = (!primitive.targets.is_empty())
        .then(|| vertices.morph(data, &primitive.targets, context.target_names, &used, limits));
    Ok(Some(Geometry { mesh, morph: morph.transpose()?, joints, ragged }))
}

fn elements(
    data: Data,
    index: Option<Int>,
    vertices: &Vertices,
    limits: &CookLimits,
) -> Result<Vec<u32>> {
    let indices = index.map(|index| data.accessor(index, &[1])).transpose();
    let indices = indices.map_err(|error| error.in_part("indices"))?;

    // The least that the payload can take: counts are cheap to state, with no bytes behind them.
    let (count, size) =
        indices.as_ref().map_or((vertices.count, vertices.size), |it| (it.count, 2));
    limits.check_package((count as u64).saturating_mul(size))?;
    ensure!(u32::try_from(count).is_ok(), "it has over 2^32 elements");
    match indices.zip(index) {
        Some((indices, index)) => read_indices(&indices, index, vertices.count),
        None => Ok((0..count as u32).collect()),
    }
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
