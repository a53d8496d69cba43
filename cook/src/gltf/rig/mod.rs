//! Skins, morph weights and animations, tied to the nodes that they move.
//!
//! Whatever moves together becomes a rig: a tree under one top node, which the placer never takes
//! apart. Payloads know a node by a number within its rig, so they hold nothing of where, or how
//! often, the scene is placed.

mod clips;
mod groups;
mod pose;
mod skins;
mod tops;

use std::ops::Range;
use std::sync::Arc;

use farfield_content::{MORPH_WEIGHTS_PROPERTY, RIG_TARGET_PROPERTY};
use farfield_world::{Transform, Value};
use rustc_hash::FxHashMap;

use self::groups::Groups;
use super::Import;
use super::accessor::Data;
use super::json::{Int, Part};
use super::models::Shape;
use super::tree::Visit;
use crate::error::{Result, ensure};
use crate::scene::{Attached, Node, Traits};
use crate::store::Asset;

/// The nodes of a scene, depth first, and the glTF nodes that they came from.
pub struct Tree<'a> {
    data: Data<'a>,
    nodes: Vec<Node>,
    /// By glTF node: its position, and then those of its instances. Empty if it is not cooked.
    places: Vec<Range<usize>>,
    shapes: &'a FxHashMap<Int, Shape>,
    worlds: Vec<Transform>,
}

impl Tree<'_> {
    fn place(&self, node: Int) -> Result<Option<usize>> {
        Ok(node.of(&self.places, "node")?.clone().next())
    }

    fn shape(&self, node: Int) -> Option<&Shape> {
        self.shapes.get(&self.data.document.nodes[node.0].mesh?)
    }

    fn is_instanced(&self, node: Int) -> bool {
        self.places[node.0].len() > 1
    }

    /// The positions of the nodes that draw its mesh.
    fn drawers(&self, node: Int) -> Range<usize> {
        let Range { start, end } = self.places[node.0];
        start + usize::from(self.is_instanced(node))..end
    }

    fn part(&self, node: Int) -> Part<'_> {
        Part("node", node.0, &self.data.document.nodes[node.0].name)
    }

    /// The starting weights of its morph targets.
    fn weights(&self, node: Int) -> Result<Vec<f64>> {
        let source = &self.data.document.nodes[node.0];
        let Some((mesh, shape)) = source.mesh.zip(self.shape(node)) else { return Ok(Vec::new()) };
        let given = source.weights.as_deref().unwrap_or(&self.data.document.meshes[mesh.0].weights);
        if given.is_empty() || shape.targets == 0 {
            return Ok(vec![0.0; shape.targets]);
        }
        let (part, count, targets) = (self.part(node), given.len(), shape.targets);
        ensure!(count == targets, "{part} has {count} weights for {targets} morph targets");
        Ok(given.to_vec())
    }
}

fn traits_of(node: &mut Node) -> &mut Traits {
    Arc::make_mut(node.traits.get_or_insert_default())
}

fn attached_to(node: &mut Node) -> &mut Attached {
    Arc::make_mut(node.attached.get_or_insert_default())
}

fn attach(node: &mut Node, asset: Arc<Asset>) {
    attached_to(node).assets.push(asset);
}

impl Import<'_, '_> {
    /// `places` has the position in `nodes` of each visit.
    pub(super) fn rig(
        &mut self,
        data: Data,
        (visits, places): (&[Visit], &[u32]),
        shapes: &FxHashMap<Int, Shape>,
        nodes: Vec<Node>,
    ) -> Result<Vec<Node>> {
        let document = data.document;
        if document.skins.is_empty()
            && document.animations.is_empty()
            && document.nodes.iter().all(|node| node.skin.is_none())
            && shapes.values().all(|shape| shape.targets == 0)
        {
            return Ok(nodes);
        }
        let mut tree = Tree::new(data, visits, places, shapes, nodes);
        let skins = self.skins(&tree)?;
        let animations = self.animations(&tree)?;

        let mut is_moved = vec![false; tree.nodes.len()];
        let mut is_target = is_moved.clone();
        let mut groups = Groups::new(&tree);
        for skin in &skins {
            let members: Vec<usize> = skin.members().collect();
            members.iter().for_each(|&place| is_target[place] = true);
            groups.join(members);
        }
        for channel in animations.iter().flat_map(|animation| &animation.channels) {
            is_moved[channel.place] |= channel.moves();
            is_target[channel.place] = true;
            groups.join(vec![channel.place]);
        }
        for animation in &animations {
            let members = animation.channels.iter().map(|it| it.place).collect();
            groups.join_if_one_object(members, self.job.options.scene.scale());
        }

        self.pose(&mut tree, &skins, &is_moved)?;
        let mut rigs = groups.into_rigs(&mut tree.nodes, &is_moved, &is_target);
        for (place, target) in rigs.targets() {
            let properties = &mut traits_of(&mut tree.nodes[place]).properties;
            properties.insert(RIG_TARGET_PROPERTY.to_owned(), Value::Int(target.into()));
        }
        self.attach_skins(&mut tree, &skins, &rigs)?;
        self.attach_clips(data, &animations, &mut rigs)?;
        Ok(rigs.add_tops(tree.nodes))
    }

    /// Gives each skinned or morphed node its weights, and the bounds of its starting pose.
    fn pose(&self, tree: &mut Tree, skins: &[skins::Skin], is_moved: &[bool]) -> Result<()> {
        let mut skin_of = FxHashMap::default();
        for skin in skins {
            skin_of.extend(skin.users.iter().map(|&(node, _)| (node, skin)));
        }
        for node in (0..tree.places.len()).map(Int) {
            if tree.places[node.0].is_empty() {
                continue;
            }
            let (weights, skin) = (tree.weights(node)?, skin_of.get(&node).copied());
            if weights.is_empty() && skin.is_none() {
                continue;
            }
            let place = tree.places[node.0].start;
            if let Some(skin) = skin.filter(|_| !is_moved[place]) {
                skin.settle(tree, node);
            }
            let joints = skin.and_then(|skin| skin.matrices(tree, place));
            let parts = tree.shape(node).map_or(&[][..], |shape| &shape.parts);
            let bounds = pose::bounds(&self.job.store, parts, &weights, joints.as_deref())
                .map_err(|error| error.in_part(tree.part(node)))?;
            for place in tree.drawers(node) {
                let drawer = &mut tree.nodes[place];
                let attached = attached_to(drawer);
                if bounds.is_some() {
                    (attached.bounds, attached.posed) = (bounds, true);
                }
                if !weights.is_empty() {
                    let weights = Value::List(weights.iter().map(|&it| it.into()).collect());
                    traits_of(drawer).properties.insert(MORPH_WEIGHTS_PROPERTY.to_owned(), weights);
                }
            }
        }
        Ok(())
    }
}

impl<'a> Tree<'a> {
    fn new(
        data: Data<'a>,
        visits: &[Visit],
        starts: &[u32],
        shapes: &'a FxHashMap<Int, Shape>,
        nodes: Vec<Node>,
    ) -> Self {
        let mut places = vec![0..0; data.document.nodes.len()];
        for (at, visit) in visits.iter().enumerate() {
            let end = starts.get(at + 1).map_or(nodes.len(), |&next| next as usize);
            places[visit.node] = starts[at] as usize..end;
        }
        let mut worlds = Vec::<Transform>::with_capacity(nodes.len());
        for node in &nodes {
            worlds.push(node.parent.map_or(node.local, |it| worlds[it as usize] * node.local));
        }
        Self { data, nodes, places, shapes, worlds }
    }
}
