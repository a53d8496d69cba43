//! Morph targets, which Bevy keeps in the mesh, and their weights.

use bevy_camera::primitives::Aabb;
use bevy_camera::visibility::ViewVisibility;
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_mesh::morph::{MAX_MORPH_WEIGHTS, MeshMorphWeights, MorphAttributes, MorphWeights};
use farfield::content::{MORPH_WEIGHTS_PROPERTY, Mesh, Morph, Semantic};
use farfield::loader::BoxError;
use farfield::{Actor, ValueRef};

use super::api::MaterialName;
use super::dress::insert;
use super::mesh::{Prepared, Shape, Vertices};

/// A target that moves nothing takes no room in its package, and 48 bytes a vertex in Bevy.
const MAX_MORPH_BYTES: u64 = 2 << 30;

pub(super) fn add(
    prepared: &mut Prepared,
    morph: Morph<'_>,
    source: Mesh<'_>,
    vertices: Vertices<'_>,
    name: &str,
) -> Result<(), BoxError> {
    let (own, theirs) = (source.vertex_count(), morph.vertex_count());
    if own != theirs {
        return Err(format!("it has {own} vertices, and its morph targets {theirs}").into());
    } else if morph.targets().len() > MAX_MORPH_WEIGHTS {
        tracing::warn!("{name:?} is not morphed: Bevy takes {MAX_MORPH_WEIGHTS} targets at most");
        return Ok(());
    }
    let (count, targets) = (prepared.mesh.count_vertices(), morph.targets().len());
    if count as u64 * (targets * size_of::<MorphAttributes>()) as u64 > MAX_MORPH_BYTES {
        return Err(format!("{targets} morph targets of {count} vertices pass 2 GiB").into());
    }
    let mut steps = Vec::with_capacity(count * targets);
    let (mut min, mut max) = (Vec3::from(prepared.bounds.min()), Vec3::from(prepared.bounds.max()));
    for target in morph.targets() {
        let streams = [Semantic::Position, Semantic::Normal, Semantic::Tangent].map(|semantic| {
            target.displacements(semantic).map_or(Vec::new(), |it| vertices.floats::<3>(it))
        });
        let step = |at: usize| streams.each_ref().map(|it| it.get(at).copied().unwrap_or_default());
        steps.extend((0..count).map(|at| MorphAttributes::from(step(at).map(Vec3::from))));
        // The bounds hold for any weights from 0 to 1.
        min += streams[0].iter().copied().map(Vec3::from).fold(Vec3::ZERO, Vec3::min);
        max += streams[0].iter().copied().map(Vec3::from).fold(Vec3::ZERO, Vec3::max);
    }
    prepared.mesh.set_morph_targets(steps);
    prepared.mesh.set_morph_target_names(morph.targets().map(|it| it.name().into()).collect());
    (prepared.bounds, prepared.needs.morph_weights) = (Aabb::from_min_max(min, max), targets);
    Ok(())
}

fn morph_weights(actor: &Actor) -> Vec<f32> {
    let Some(ValueRef::List(items)) = actor.property(MORPH_WEIGHTS_PROPERTY) else {
        return Vec::new();
    };
    items.iter().map(|item| item.as_f64().unwrap_or(0.0) as f32).collect()
}

pub(super) fn dress(
    world: &mut World,
    entity: Entity,
    actor: &Actor,
    deformed: &[(Entity, Shape)],
) {
    let morphed = || deformed.iter().filter(|(_, shape)| shape.needs.morph_weights > 0);
    let mut weights = morph_weights(actor);
    if let Some(count) = morphed().map(|(_, shape)| shape.needs.morph_weights).max() {
        weights.resize(count, 0.0);
    }
    let first_mesh = morphed().next().map(|(_, shape)| shape.handle.clone());
    // A server has them too, for its clips to write to.
    if !weights.is_empty()
        && let Ok(weights) = MorphWeights::new(weights, first_mesh)
    {
        insert(world, entity, weights);
        morphed().for_each(|(part, _)| insert(world, *part, MeshMorphWeights::Reference(entity)));
    }
}

pub(super) fn follow_properties(world: &mut World, entity: Entity, actor: &Actor) {
    if let Some(mut weights) = world.get_mut::<MorphWeights>(entity) {
        weights
            .weights_mut()
            .iter_mut()
            .zip(morph_weights(actor))
            .for_each(|(old, new)| *old = new);
    }
}

pub(super) type Morphed = (With<MeshMorphWeights>, With<MaterialName>);

/// Bevy's renderer finds a mesh's weights only if the entity changes after it has come into view.
/// One that stands still would be drawn unmorphed.
pub(super) fn keep_changed(mut meshes: Query<(&ViewVisibility, &mut Aabb), Morphed>) {
    for (visibility, mut bounds) in &mut meshes {
        if visibility.get() {
            bounds.set_changed();
        }
    }
}
