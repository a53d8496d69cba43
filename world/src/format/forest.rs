use std::ops::Range;

use farfield_streaming::Aabb;
use rustc_hash::FxHashMap;

use super::{FormatError, WorldLimits};
use crate::data::{ActorDef, Transform};

const NONE: u32 = u32::MAX;

/// A checked list of actors as trees, with mobile actors detached from static parents.
/// Actors are known by their index in the list.
pub(crate) struct Forest {
    /// Every actor in pre-order. Roots and siblings keep the order of the list.
    order: Vec<u32>,
    parents: Vec<u32>,
    world: Vec<Transform>,
    former_roots: Vec<u32>,
}

impl Forest {
    /// Errors name the actor.
    pub fn new(actors: &[ActorDef], limits: &WorldLimits) -> Result<Self, FormatError> {
        WorldLimits::NONE.check_actors(actors.len() + 1)?;
        actors.iter().try_for_each(check_actor)?;
        let mut parents = find_parents(actors)?;
        let mut order = pre_order(&parents);
        if order.len() < actors.len() {
            return Err(FormatError::about(
                &actors[in_a_cycle(&parents, &order)],
                "it is its own ancestor",
            ));
        }

        let mut world: Vec<_> = actors.iter().map(|actor| actor.transform).collect();
        let mut depths = vec![1u32; actors.len()];
        let mut travels: Vec<_> = actors.iter().map(|actor| actor.flags.is_mobile()).collect();
        let mut former_roots: Vec<_> = (0..actors.len() as u32).collect();
        let mut detached = false;
        for at in order.iter().map(|&at| at as usize) {
            if parents[at] == NONE {
                continue;
            }
            let parent = parents[at] as usize;
            former_roots[at] = former_roots[parent];
            depths[at] = depths[parent] + 1;
            limits
                .check_depth(depths[at] as usize)
                .map_err(|error| FormatError::about(&actors[at], error))?;
            world[at] = world[parent] * world[at];
            if !world[at].is_finite() {
                return Err(FormatError::about(
                    &actors[at],
                    "its transform in the world is not finite",
                ));
            }
            if travels[at] && !travels[parent] {
                parents[at] = NONE;
                detached = true;
            }
            travels[at] |= travels[parent];
        }
        if detached {
            order = pre_order(&parents);
        }
        Ok(Self { order, parents, world, former_roots })
    }

    pub fn order(&self) -> &[u32] {
        &self.order
    }

    /// The part of [`order`](Self::order) that each tree takes.
    pub fn trees(&self) -> impl Iterator<Item = Range<usize>> {
        let mut start = 0;
        self.order.chunk_by(|_, &next| self.parent(next).is_some()).map(move |tree| {
            start += tree.len();
            start - tree.len()..start
        })
    }

    pub fn parent(&self, actor: u32) -> Option<u32> {
        Some(self.parents[actor as usize]).filter(|&parent| parent != NONE)
    }

    /// The root of its tree before mobile actors were detached.
    pub fn former_root(&self, actor: u32) -> u32 {
        self.former_roots[actor as usize]
    }

    pub fn world(&self, actor: u32) -> &Transform {
        &self.world[actor as usize]
    }

    /// The space that some of the actors take: their bounds, or else their positions.
    pub fn extent(&self, actors: &[ActorDef], some: &[u32]) -> Option<Aabb> {
        some.iter()
            .map(|&at| (&actors[at as usize], self.world(at)))
            .filter(|(actor, _)| !actor.flags.is_manager())
            .map(|(actor, world)| actor.bounds.unwrap_or(Aabb::point(world.translation())))
            .reduce(|a, b| a.union(b))
    }
}

fn check_actor(actor: &ActorDef) -> Result<(), FormatError> {
    if !actor.transform.is_finite() {
        return Err(FormatError::about(actor, "its transform is not finite"));
    }
    if actor.bounds.is_some_and(|bounds| !bounds.is_valid()) {
        return Err(FormatError::about(actor, "its bounds are not finite, or are inside out"));
    }
    if actor.flags.is_manager() && actor.flags.is_mobile() {
        return Err(FormatError::about(actor, "a manager has no place, so it cannot be mobile"));
    }
    if actor.assets.iter().any(String::is_empty) {
        return Err(FormatError::about(actor, "one of its assets has an empty name"));
    }
    actor.properties.iter().try_for_each(|(key, value)| {
        value
            .check()
            .map_err(|problem| FormatError::about(actor, format!("its property {key:?} {problem}")))
    })
}

fn find_parents(actors: &[ActorDef]) -> Result<Vec<u32>, FormatError> {
    let mut by_id = FxHashMap::with_capacity_and_hasher(actors.len(), Default::default());
    for (at, actor) in actors.iter().enumerate() {
        if let Some(other) = by_id.insert(actor.id, at as u32) {
            let other = &actors[other as usize].name;
            return Err(FormatError::about(
                actor,
                format!("its id is repeated: actor {other:?} has it too"),
            ));
        }
    }
    let find = |actor: &ActorDef| match actor.parent {
        None => Ok(NONE),
        Some(parent) => by_id.get(&parent).copied().ok_or_else(|| {
            FormatError::about(
                actor,
                format!("its parent {parent} is missing; both must be in one level"),
            )
        }),
    };
    actors.iter().map(find).collect()
}

/// Leaves out the actors that no root leads to.
fn pre_order(parents: &[u32]) -> Vec<u32> {
    let mut first_child = vec![NONE; parents.len()];
    let mut next_sibling = vec![NONE; parents.len()];
    let mut at = NONE;
    for (actor, &parent) in parents.iter().enumerate().rev() {
        let head = if parent == NONE { &mut at } else { &mut first_child[parent as usize] };
        next_sibling[actor] = std::mem::replace(head, actor as u32);
    }
    let mut order = Vec::with_capacity(parents.len());
    while at != NONE {
        order.push(at);
        let mut next = first_child[at as usize];
        while next == NONE && at != NONE {
            next = next_sibling[at as usize];
            at = parents[at as usize];
        }
        at = next;
    }
    order
}

/// An actor on a cycle, given that `reached` lacks some.
fn in_a_cycle(parents: &[u32], reached: &[u32]) -> usize {
    let mut seen = vec![false; parents.len()];
    reached.iter().for_each(|&at| seen[at as usize] = true);
    let mut at = seen.iter().position(|seen| !seen).expect("an actor was not reached");
    while !std::mem::replace(&mut seen[at], true) {
        at = parents[at] as usize;
    }
    at
}
