//! Rigs: a player at the top, a target at each moving actor, and skins bound to their joints. A
//! rig's actors may spawn over several frames, so a skin waits for its last joint.

use std::sync::Arc;

use bevy_animation::graph::{AnimationGraph, AnimationGraphHandle, AnimationNodeIndex};
use bevy_animation::{AnimatedBy, AnimationPlayer};
use bevy_asset::Handle;
use bevy_camera::visibility::DynamicSkinnedMeshBounds;
use bevy_ecs::prelude::*;
use bevy_math::Mat4;
use bevy_mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy_platform::collections::HashMap;
use farfield::content::{self, RIG_PROPERTY, RIG_TARGET_PROPERTY};
use farfield::loader::{BoxError, Package};
use farfield::{Actor, Asset, AssetHandle};

use super::dress::{assets_of, insert, remove};
use super::mesh::Shape;
use super::store::{self, content};
use super::{CLIP, SKIN, clip};

/// The clips of a rig, on its top entity. Beside it are an `AnimationPlayer`, with nothing playing,
/// and an `AnimationGraphHandle` of its own with a node for each clip.
///
/// ```no_run
/// # use bevy_animation::AnimationPlayer;
/// # use bevy_ecs::prelude::*;
/// # use bevy_farfield::Clips;
/// fn walk(mut rigs: Query<(&Clips, &mut AnimationPlayer), Added<Clips>>) {
///     for (clips, mut player) in &mut rigs {
///         if let Some(node) = clips.get("Walk") {
///             player.play(node).repeat();
///         }
///     }
/// }
/// ```
#[derive(Component, Clone, Debug)]
#[require(AnimationPlayer)]
pub struct Clips {
    clips: Vec<clip::Filed>,
    nodes: Vec<AnimationNodeIndex>,
}

impl Clips {
    /// The node of the first clip with that name.
    pub fn get(&self, name: &str) -> Option<AnimationNodeIndex> {
        self.iter().find(|(other, _)| *other == name).map(|(_, node)| node)
    }

    /// The name and the node of each, in the order of the scene's file. There is at least one.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, AnimationNodeIndex)> {
        self.clips.iter().map(|clip| &*clip.name).zip(self.nodes.iter().copied())
    }
}

pub(super) struct PreparedSkin(Arc<[u32]>, SkinnedMeshInverseBindposes);

#[derive(Clone)]
pub(super) struct Skin {
    targets: Arc<[u32]>,
    inverse_bindposes: Handle<SkinnedMeshInverseBindposes>,
}

#[derive(Component, Default)]
struct Rig {
    targets: HashMap<u32, Entity>,
    /// By the skinned actor.
    bindings: HashMap<Entity, Binding>,
}

struct Binding {
    skin: Skin,
    meshes: Vec<Entity>,
    /// The first of its joints, as far as they have spawned.
    joints: Vec<Entity>,
}

pub(super) fn prepare_skin(package: &Package) -> Result<PreparedSkin, BoxError> {
    let skin = content::Skin::parse(package.bytes())?;
    let matrices = skin.joints().map(|joint| Mat4::from_cols_array(&joint.inverse_bind()));
    let targets = skin.joints().map(|joint| joint.target()).collect();
    Ok(PreparedSkin(targets, matrices.collect::<Vec<_>>().into()))
}

pub(super) fn upload_skin(world: &mut World, asset: &Asset, skin: PreparedSkin) {
    let PreparedSkin(targets, matrices) = skin;
    store::report_size(
        world,
        asset.handle(),
        (size_of_val(&*matrices) + size_of_val(&*targets)) as u64,
    );
    let inverse_bindposes = store::add(world, matrices);
    content(world).skins.insert(asset.handle(), Skin { targets, inverse_bindposes });
}

pub(super) fn release_skin(world: &mut World, skin: AssetHandle) -> Option<()> {
    let skin = content(world).skins.remove(&skin)?;
    store::free(world, skin.inverse_bindposes);
    Some(())
}

pub(super) fn dress(
    world: &mut World,
    entity: Entity,
    actor: &Actor,
    deformed: &[(Entity, Shape)],
) {
    // Bevy cannot draw a mesh with joints and no skin. Until it has its own, it follows its actor.
    for (mesh, shape) in deformed {
        if let Some(inverse_bindposes) = shape.rigid.clone() {
            let joints = vec![entity; shape.needs.joints];
            insert(
                world,
                *mesh,
                (SkinnedMesh { inverse_bindposes, joints }, DynamicSkinnedMeshBounds),
            );
        }
    }
    dress_top(world, entity, actor);
    if let Some((top, target)) = join(world, entity, actor) {
        let binding = binding(world, actor, deformed);
        let Some(mut rig) = world.get_mut::<Rig>(top) else { return };
        rig.bindings.remove(&entity);
        rig.bindings.extend(binding.map(|binding| (entity, binding)));
        arrive(world, top, target, entity);
    }
}

/// For an actor whose assets are as they were.
pub(super) fn follow_properties(world: &mut World, entity: Entity, actor: &Actor) {
    dress_top(world, entity, actor);
    if let Some((top, target)) = join(world, entity, actor) {
        arrive(world, top, target, entity);
    }
}

/// Finds the top of a target's rig, and has its player move the target.
fn join(world: &mut World, entity: Entity, actor: &Actor) -> Option<(Entity, u32)> {
    let target = u32::try_from(actor.property(RIG_TARGET_PROPERTY)?.as_i64()?).ok()?;
    let parent = |entity: &Entity| world.get::<ChildOf>(*entity).map(ChildOf::parent);
    let top =
        std::iter::successors(Some(entity), parent).find(|&it| world.get::<Rig>(it).is_some())?;
    if world.get::<Clips>(top).is_some() {
        insert(world, entity, (clip::target_id(target), AnimatedBy(top)));
    }
    Some((top, target))
}

fn arrive(world: &mut World, top: Entity, target: u32, entity: Entity) {
    let completed = world.get_mut::<Rig>(top).map(|mut rig| rig.arrive(target, entity));
    completed.into_iter().flatten().for_each(|(mesh, skinned)| insert(world, mesh, skinned));
}

fn dress_top(world: &mut World, top: Entity, actor: &Actor) {
    let is_top = actor.property(RIG_PROPERTY).is_some();
    match (world.get::<Rig>(top).is_some(), is_top) {
        (false, false) => return,
        (false, true) => insert(world, top, Rig::default()),
        (true, false) => remove::<Rig>(world, top),
        (true, true) => {}
    }
    let filed = &content(world).clips;
    let clips = assets_of(actor, CLIP).filter_map(|it| filed.get(&it).filter(|_| is_top).cloned());
    let clips: Vec<_> = clips.collect();
    let old = world.get::<Clips>(top).map_or(&[][..], |old| &old.clips);
    if old == clips {
        return;
    }
    // If a reload has only changed what the clips do, they play on.
    if !old.iter().map(|it| &it.name).eq(clips.iter().map(|it| &it.name)) {
        remove::<(Clips, AnimationPlayer, AnimationGraphHandle)>(world, top);
    }
    if clips.is_empty() {
        return;
    }
    let (graph, nodes) = AnimationGraph::from_clips(clips.iter().map(|clip| clip.handle.clone()));
    let graph = AnimationGraphHandle(store::add(world, graph));
    insert(world, top, (graph, Clips { clips, nodes }));
    for (target, entity) in world.get::<Rig>(top).map(|rig| rig.targets.clone()).unwrap_or_default()
    {
        insert(world, entity, (clip::target_id(target), AnimatedBy(top)));
    }
}

fn binding(world: &mut World, actor: &Actor, deformed: &[(Entity, Shape)]) -> Option<Binding> {
    let skin = content(world).skins.get(&assets_of(actor, SKIN).next()?)?.clone();
    let skinned = || deformed.iter().filter(|(_, shape)| shape.needs.joints > 0);
    if skinned().any(|(_, shape)| shape.needs.joints > skin.targets.len()) {
        tracing::warn!("{:?} is not skinned: a mesh has more joints than its skin", actor.name());
        return None;
    }
    Some(Binding { skin, meshes: skinned().map(|(mesh, _)| *mesh).collect(), joints: Vec::new() })
}

impl Rig {
    /// Notes a target, and returns the skins that it completes.
    fn arrive(&mut self, target: u32, entity: Entity) -> Vec<(Entity, SkinnedMesh)> {
        // A reload may spawn one joint anew.
        if self.targets.insert(target, entity).is_some_and(|old| old != entity) {
            self.bindings.values_mut().for_each(|binding| binding.joints.clear());
        }
        let mut completed = Vec::new();
        for Binding { skin, meshes, joints } in self.bindings.values_mut() {
            let found = joints.len();
            joints.extend(skin.targets[found..].iter().map_while(|it| self.targets.get(it)));
            if found < joints.len() && joints.len() == skin.targets.len() {
                let inverse_bindposes = skin.inverse_bindposes.clone();
                let skinned = SkinnedMesh { inverse_bindposes, joints: joints.clone() };
                completed.extend(meshes.iter().map(|&mesh| (mesh, skinned.clone())));
            }
        }
        completed
    }
}
