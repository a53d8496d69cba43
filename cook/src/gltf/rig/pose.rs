//! Where the vertices of a skinned or morphed model are before any clip plays.

use farfield_content::{Attribute, Mesh, Morph, Semantic};
use farfield_streaming::Aabb;
use farfield_world::Transform;

use crate::error::{CookError, Result, ensure};
use crate::gltf::primitives::Cooked;
use crate::scene::union;
use crate::store::Store;

/// The box around them, in the node's space; `None` if they are where the meshes have them.
pub fn bounds(
    store: &Store,
    parts: &[Cooked],
    weights: &[f64],
    joints: Option<&[Transform]>,
) -> Result<Option<Aabb>> {
    if joints.is_none() && weights.iter().all(|&weight| weight == 0.0) {
        return Ok(None);
    }
    let mut bounds = None;
    for part in parts {
        let payload = store.read(part.blob)?;
        let mesh = Mesh::parse(&payload).map_err(CookError::invalid)?;
        let mut points: Vec<[f64; 3]> = mesh.positions().map(|it| it.map(f64::from)).collect();
        if let Some(morph) = part.morph {
            let payload = store.read(morph)?;
            morph_points(&mut points, Morph::parse(&payload).map_err(CookError::invalid)?, weights);
        }
        if let Some(joints) = joints.filter(|_| part.facts.joints > 0) {
            skin_points(&mut points, &mesh, joints);
        }
        for point in mesh.elements().map(|vertex| points[vertex as usize]) {
            ensure!(point.iter().all(|it| it.is_finite()), "its starting pose is not finite");
            bounds = union(bounds, Some(Aabb::point(point)));
        }
    }
    Ok(bounds)
}

fn value(attribute: Attribute, vertex: u32) -> [f64; 4] {
    attribute.get(vertex).unwrap_or_default().map(f64::from)
}

fn add(point: &mut [f64; 3], step: &[f64], weight: f64) {
    point.iter_mut().zip(step).for_each(|(sum, step)| *sum += step * weight);
}

fn morph_points(points: &mut [[f64; 3]], morph: Morph, weights: &[f64]) {
    for (target, &weight) in morph.targets().zip(weights).filter(|(_, weight)| **weight != 0.0) {
        let Some(steps) = target.displacements(Semantic::Position) else { continue };
        for (vertex, point) in (0..).zip(&mut *points) {
            add(point, &value(steps, vertex), weight);
        }
    }
}

fn skin_points(points: &mut [[f64; 3]], mesh: &Mesh, matrices: &[Transform]) {
    let set =
        |set| mesh.attribute(Semantic::Joints(set)).zip(mesh.attribute(Semantic::Weights(set)));
    let sets: Vec<_> = (0..=u8::MAX).map_while(set).collect();
    for (vertex, point) in (0..).zip(points) {
        let unposed = std::mem::take(point);
        for &(joints, weights) in &sets {
            for (joint, weight) in value(joints, vertex).into_iter().zip(value(weights, vertex)) {
                add(point, &matrices[joint as usize].transform_point(unposed), weight);
            }
        }
    }
}
