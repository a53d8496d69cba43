//! What is worked out for all the nodes of one use of a scene, before any becomes an actor.

use std::rc::Rc;
use std::sync::Arc;

use farfield_streaming::Aabb;
use farfield_world::{ActorId, Transform, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::home::Level;
use super::links::{Found, Names};
use super::{Destination, Home, Look, Placed, Placement, Role, Scene, Target};
use super::{ids, union, volume};
use crate::error::{Result, ensure};
use crate::job::Job;
use crate::{files, store};

pub(super) struct Survey {
    pub ids: Vec<ActorId>,
    pub worlds: Vec<Transform>,
    /// Of each node's own geometry.
    pub bounds: Vec<Option<Aabb>>,
    /// The box around what is below each node; `None` for a leaf.
    pub below: Vec<Option<Aabb>>,
    /// Whether any child of each node is content to stay with it.
    pub holds: Vec<bool>,
    pub homes: Vec<Rc<Home>>,
    /// How many nodes have each look.
    pub placements: FxHashMap<*const Look, usize>,
    /// Of the nodes that refer to others.
    pub ties: FxHashMap<usize, Ties>,
    /// The actors that are referred to.
    pub targets: FxHashSet<ActorId>,
    /// Those of them that have a stand-in.
    pub covered: FxHashSet<ActorId>,
    label: String,
}

#[derive(Default)]
pub(super) struct Ties {
    pub needs: Vec<ActorId>,
    pub covers: Vec<ActorId>,
    /// Its links, with ids for names.
    properties: Vec<(String, Value)>,
}

impl Survey {
    /// The scene's layers and volumes are added to `placed`.
    pub fn new(
        job: &mut Job,
        scene: &Scene,
        placement: &Placement,
        placed: &mut Placed,
    ) -> Result<Self> {
        let ids = ids::assign(scene, placement.scope, &mut placed.keys)?;
        let worlds = worlds(scene, placement.transform)?;
        let mut bounds = job.extents.bounds(&job.store, &job.options.reporter, scene, &worlds)?;
        let mut placements = FxHashMap::default();
        for ((node, world), bounds) in scene.nodes.iter().zip(&worlds).zip(&mut bounds) {
            if let Some(look) = &node.look {
                *placements.entry(Arc::as_ptr(look)).or_default() += 1;
            }
            if let Some(attached) = &node.attached {
                let own = attached.bounds.map(|own| world.transform_bounds(&own));
                *bounds = union(bounds.filter(|_| !attached.posed || own.is_none()), own);
            }
            let solid = node.solid.as_ref().and_then(|solid| solid.bounds);
            *bounds = union(*bounds, solid.map(|solid| world.transform_bounds(&solid)));
            let given = node.traits().scene_bounds;
            *bounds = given.map(|given| placement.transform.transform_bounds(&given)).or(*bounds);
            bounds.take_if(|_| node.traits().volume.is_some());
        }
        let mut survey = Self {
            below: below(scene, &worlds, &bounds),
            holds: Vec::new(),
            homes: homes(scene, placement, &ids, placed),
            ids,
            worlds,
            bounds,
            placements,
            ties: FxHashMap::default(),
            targets: FxHashSet::default(),
            covered: FxHashSet::default(),
            label: files::label(&job.root, &scene.path),
        };
        survey.holds = survey.holders(scene, placement);
        let names = Names::of(scene);
        survey.resolve(job, scene, placement, &names, placed);
        if placement.streams() {
            volume::add_all(job, scene, placement, &survey, &names, placed)?;
        }
        Ok(survey)
    }

    /// The file and the node, for a warning.
    pub fn place(&self, scene: &Scene, index: usize) -> String {
        format!("{}: {}", self.label, scene.describe(index))
    }

    /// A node's properties as its actor has them. Of two with one key, the later is meant.
    pub fn properties<'a>(
        &'a self,
        scene: &'a Scene,
        index: usize,
    ) -> impl Iterator<Item = (&'a String, Value)> {
        let traits = scene.nodes[index].traits();
        let linked = self.ties.get(&index).into_iter().flat_map(|ties| &ties.properties);
        let own = traits.properties.iter().map(|(key, value)| {
            let mut value = value.clone();
            if traits.numbered {
                self.renumber(&mut value);
            }
            (key, value)
        });
        own.chain(linked.map(|(key, value)| (key, value.clone())))
    }

    fn holders(&self, scene: &Scene, placement: &Placement) -> Vec<bool> {
        let mut holds = vec![false; scene.nodes.len()];
        for (index, node) in scene.nodes.iter().enumerate().rev() {
            let Some(parent) = node.parent() else { continue };
            let is_spent = self.below[index].is_some()
                && node.is_empty()
                && !holds[index]
                && !node.traits().rig;
            let leaves = node.traits().breaks_away() || self.homes[index] != self.homes[parent];
            holds[parent] |= !placement.streams() || (!is_spent && !leaves);
        }
        holds
    }

    fn renumber(&self, value: &mut Value) {
        match value {
            Value::Actor(index) => *value = self.ids.get(index.to_bits() as usize).copied().into(),
            Value::List(items) => items.iter_mut().for_each(|item| self.renumber(item)),
            Value::Map(map) => map.values_mut().for_each(|item| self.renumber(item)),
            _ => {}
        }
    }

    fn resolve<'a>(
        &mut self,
        job: &mut Job,
        scene: &'a Scene,
        placement: &Placement,
        names: &Names<'a>,
        placed: &Placed,
    ) {
        for (index, node) in scene.nodes.iter().enumerate() {
            let traits = node.traits();
            if traits.links.is_empty() && traits.stands_for.is_empty() {
                continue;
            }
            let mut find = |target: &'a Target| {
                let name = match target {
                    Target::Node(node) => return self.ids.get(*node).copied(),
                    Target::Name(name) => name,
                };
                let why = match names.find(scene, index, name) {
                    Found::One(node) => return Some(self.ids[node]),
                    Found::Several => "references to a name that several nodes have",
                    Found::Nothing => "references to nothing",
                };
                let keys = [&placement.scope.prefixed(name), name].map(|it| ActorId::from_key(it));
                let elsewhere = keys.into_iter().find(|id| placed.expected.contains(id));
                if elsewhere.is_none() && !matches!(placement.destination, Destination::StandIn(_))
                {
                    let place = format_args!("`{name}` in {}", self.place(scene, index));
                    job.warnings.left_out(why, place);
                }
                elsewhere
            };
            let covers = traits.stands_for.iter().filter_map(&mut find).collect();
            let mut ties = Ties { covers, ..Ties::default() };
            for link in &traits.links {
                let ids: Vec<ActorId> = link.targets.iter().filter_map(&mut find).collect();
                let value = match link.is_list {
                    true => Value::List(ids.iter().copied().map(Value::Actor).collect()),
                    false => ids.first().copied().into(),
                };
                ties.properties.extend(link.property.clone().map(|key| (key, value)));
                ties.needs.extend(ids);
            }
            self.targets.extend(ties.needs.iter().chain(&ties.covers));
            self.covered.extend(&ties.covers);
            self.ties.insert(index, ties);
        }
    }
}

fn worlds(scene: &Scene, base: Transform) -> Result<Vec<Transform>> {
    let mut worlds = Vec::<Transform>::with_capacity(scene.nodes.len());
    for (index, node) in scene.nodes.iter().enumerate() {
        worlds.push(node.parent().map_or(base, |parent| worlds[parent]) * node.local);
        ensure!(
            worlds[index].is_finite(),
            "{}: its transform is not finite",
            scene.describe(index)
        );
    }
    Ok(worlds)
}

fn below(scene: &Scene, worlds: &[Transform], bounds: &[Option<Aabb>]) -> Vec<Option<Aabb>> {
    let mut below: Vec<Option<Aabb>> = vec![None; scene.nodes.len()];
    for (index, node) in scene.nodes.iter().enumerate().rev() {
        let Some(parent) = node.parent() else { continue };
        let whole = union(bounds[index], below[index]);
        let whole = whole.unwrap_or(Aabb::point(worlds[index].translation()));
        below[parent] = union(below[parent], Some(whole));
    }
    below
}

fn homes(
    scene: &Scene,
    placement: &Placement,
    ids: &[ActorId],
    placed: &mut Placed,
) -> Vec<Rc<Home>> {
    let level = match placement.destination {
        Destination::Level(name) | Destination::StandIn(name) => Some(Level::given(name)),
        Destination::Partitioner | Destination::Template => None,
    };
    let base = Rc::new(Home { level, ..Home::default() });
    if !placement.streams() {
        return vec![base; scene.nodes.len()];
    }
    scene.layers.iter().for_each(|(name, state)| placed.declare_layer(name, Some(*state)));
    let mut homes = Vec::<Rc<Home>>::with_capacity(scene.nodes.len());
    // A sun that is animated cannot leave its rig, so it takes that along.
    let traits_of = |index: usize| scene.nodes[index].traits();
    let shining: FxHashSet<usize> = (0..scene.nodes.len())
        .filter(|&sun| traits_of(sun).role == Role::Sun && traits_of(sun).always_loaded.is_none())
        .flat_map(|sun| scene.lineage(sun).filter(move |&it| it == sun || traits_of(it).rig))
        .collect();
    for (index, (node, &id)) in scene.nodes.iter().zip(ids).enumerate() {
        let traits = node.traits();
        traits.layers.iter().for_each(|name| placed.declare_layer(name, traits.layer_state));
        let level = traits.level.as_deref().map(|name| {
            if name.is_empty() {
                let name = short_name(placement, &node.name, id);
                return Level::authored(placed.free_name("level", name, id), placed);
            }
            level_called(placement, name, id, placed)
        });
        let above = node.parent().map_or(&base, |parent| &homes[parent]);
        let mut home = above.restated(traits, level).map_or_else(|| above.clone(), Rc::new);
        if shining.contains(&index) && traits.always_loaded.is_none() && home.level.is_none() {
            Rc::make_mut(&mut home).always = true;
        }
        homes.push(home);
    }
    homes
}

/// Each use of a file has its own levels, as it has its own ids, unless the plan has the name.
pub(super) fn level_called(
    placement: &Placement,
    name: &str,
    id: ActorId,
    placed: &Placed,
) -> Level {
    match placed.is_given(name) {
        true => Level::given(name),
        false => Level::authored(short_name(placement, name, id), placed),
    }
}

/// A name for a level or a volume, from any text; from the actor's id if nothing is left of that.
pub(super) fn short_name(placement: &Placement, name: &str, id: ActorId) -> String {
    const BYTES: usize = 200;
    let own = store::clean(&name[..name.floor_char_boundary(BYTES)]);
    store::clean(&placement.scope.prefixed(&if own.is_empty() { id.to_string() } else { own }))
}
