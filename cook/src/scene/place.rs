//! A scene to actors: which nodes become actors, and which of those stay tied to their parent.

use farfield_streaming::Aabb;
use farfield_world::{ActorDef, ActorId, Transform};

use super::{IdScope, Keys, Node, Role, Scene, ids};
use crate::error::{Result, ensure};
use crate::job::Job;

/// An empty node is one object, like a car, if what is below it is no larger than a cell, clamped
/// to this range in metres. A larger one only groups things.
const OBJECT_SIZE: (f64, f64) = (8.0, 32.0);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Destination {
    Partitioner,
    Level,
    /// Its actors are only to be looked at. A copy of a mobile or always-loaded one would outlive
    /// the level, and meet its original.
    StandIn,
    /// A template keeps its groups, since it is spawned whole.
    Template,
}

/// One use of a scene.
pub(crate) struct Placement<'a> {
    pub transform: Transform,
    pub scope: &'a IdScope,
    pub destination: Destination,
    pub cell_size: f64,
}

#[derive(Default)]
pub(crate) struct Placed {
    pub actors: Vec<ActorDef>,
    /// For the persistent level.
    pub always_loaded: Vec<ActorDef>,
    /// Around the geometry in `actors`.
    pub bounds: Option<Aabb>,
}

/// What a node passes on to its children.
#[derive(Clone, Copy, Default)]
struct Context {
    ties_children: bool,
    mobile: bool,
    always_loaded: bool,
}

impl Scene {
    pub fn place(&self, job: &mut Job, placement: &Placement, keys: &mut Keys) -> Result<Placed> {
        self.to_actors(job, placement, keys).map_err(|error| error.in_file(&self.path))
    }

    fn to_actors(&self, job: &mut Job, placement: &Placement, keys: &mut Keys) -> Result<Placed> {
        let ids = ids::assign(self, placement.scope, keys)?;
        let mut worlds = Vec::<Transform>::with_capacity(self.nodes.len());
        for (index, node) in self.nodes.iter().enumerate() {
            worlds.push(
                node.parent().map_or(placement.transform, |parent| worlds[parent]) * node.local,
            );
            ensure!(
                worlds[index].is_finite(),
                "{}: its transform is not finite",
                self.describe(index)
            );
        }
        let bounds = job.extents.bounds(&job.store, &job.options.reporter, self, &worlds)?;
        let spans = self.spans(&worlds, &bounds);
        let object_size = match placement.destination {
            Destination::Template => f64::INFINITY,
            _ => placement.cell_size.clamp(OBJECT_SIZE.0, OBJECT_SIZE.1),
        };

        let mut placed =
            Placed { actors: Vec::with_capacity(self.nodes.len()), ..Placed::default() };
        let mut contexts = Vec::<Context>::with_capacity(self.nodes.len());
        for (index, node) in self.nodes.iter().enumerate() {
            let (traits, above) =
                (node.traits(), node.parent().map(|parent| contexts[parent]).unwrap_or_default());
            let is_sun =
                traits.role == Role::Sun && placement.destination == Destination::Partitioner;
            let always_loaded = match placement.destination {
                Destination::StandIn | Destination::Template => false,
                _ if above.mobile => above.always_loaded,
                _ => traits.always_loaded.unwrap_or(above.always_loaded || is_sun),
            };
            let breaks_away =
                traits.mobile || traits.manager || always_loaded != above.always_loaded;
            let is_tied = above.mobile || (above.ties_children && !breaks_away);
            let is_object = !node.is_empty()
                || traits.physics
                || spans[index].is_none_or(|span| span <= object_size);
            let ties_children =
                is_tied || traits.mobile || traits.keep_together.unwrap_or(is_object);
            contexts.push(Context {
                ties_children,
                mobile: above.mobile || traits.mobile,
                always_loaded,
            });
            if !ties_children
                && node.is_empty()
                && spans[index].is_some()
                && traits.properties.is_empty()
            {
                continue;
            }

            let mut actor = actor(node, ids[index]);
            let takes_part = placement.destination != Destination::StandIn;
            if takes_part {
                actor = actor
                    .physics(traits.physics)
                    .replicates(traits.replicates)
                    .manager(traits.manager);
            }
            actor = match node.parent().filter(|_| is_tied) {
                Some(parent) => actor.parent(ids[parent]).transform(node.local),
                None => actor.transform(worlds[index]).mobile(traits.mobile && takes_part),
            };
            if let Some(bounds) = bounds[index] {
                ensure!(bounds.is_valid(), "{}: its bounds are not finite", self.describe(index));
                actor = actor.bounds(bounds);
            }
            if always_loaded {
                placed.always_loaded.push(actor);
            } else {
                placed.bounds =
                    placed.bounds.into_iter().chain(bounds[index]).reduce(|a, b| a.union(b));
                placed.actors.push(actor);
            }
        }
        Ok(placed)
    }

    /// The longest side of the box around what is below each node; `None` for a leaf.
    fn spans(&self, worlds: &[Transform], bounds: &[Option<Aabb>]) -> Vec<Option<f64>> {
        let mut below: Vec<Option<Aabb>> = vec![None; self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate().rev() {
            let Some(parent) = node.parent() else { continue };
            let whole = bounds[index].into_iter().chain(below[index]).reduce(|a, b| a.union(b));
            let whole = whole.unwrap_or(Aabb::point(worlds[index].translation()));
            below[parent] = Some(below[parent].map_or(whole, |others| others.union(whole)));
        }
        below.iter().map(|below| Some((*below)?.size().into_iter().fold(0.0, f64::max))).collect()
    }
}

fn actor(node: &Node, id: ActorId) -> ActorDef {
    let traits = node.traits();
    let mut actor = ActorDef::new(id, &*node.name);
    if let Some(class) = &traits.class {
        actor = actor.class(class);
    }
    if let Some(look) = &node.look {
        actor = actor.asset(&look.model.name);
    }
    actor = traits.tags.iter().fold(actor, |actor, tag| actor.tag(tag));
    traits.properties.iter().fold(actor, |actor, (key, value)| actor.property(key, value.clone()))
}
