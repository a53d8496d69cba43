//! Skins, and the nodes that use them.

use std::collections::BTreeMap;

use farfield_content::{Joint, SKIN_KIND};
use farfield_world::Transform;

use super::tops::Rigs;
use super::{Tree, attach};
use crate::error::{CookError, Result, ensure};
use crate::gltf::Import;
use crate::gltf::json::{Int, Part};
use crate::scene::Role;
use crate::store::Draft;

pub struct Skin {
    index: Int,
    /// The position of each joint, and its inverse bind matrix.
    joints: Vec<(usize, Transform)>,
    /// The glTF nodes that it deforms, with their positions.
    pub users: Vec<(Int, usize)>,
}

impl Skin {
    pub fn members(&self) -> impl Iterator<Item = usize> {
        self.joints.iter().map(|it| it.0).chain(self.users.iter().map(|it| it.1))
    }

    /// glTF ignores the transform of a skinned node, and exporters leave anything there. This moves
    /// the node to where its skeleton puts the mesh, for engines that draw it with no skin.
    pub fn settle(&self, tree: &mut Tree, node: Int) {
        let place = tree.places[node.0].start;
        let source = &tree.data.document.nodes[node.0];
        // Children, a camera, a light and primitives with no joints all do follow the node.
        let is_free = source.children.is_empty()
            && tree.nodes[place].traits().role == Role::Plain
            && tree.shape(node).is_some_and(|it| it.parts.iter().all(|part| part.facts.joints > 0))
            && self.joints.iter().all(|(joint, _)| *joint != place);
        let (first, inverse_bind) = self.joints[0];
        let bound = tree.worlds[first] * inverse_bind;
        let is_there = tree.worlds[place].inverse().is_some_and(|it| is_identity(&(it * bound)));
        let above = tree.nodes[place].parent.map(|parent| tree.worlds[parent as usize]);
        if let Some(to_parent) = above.unwrap_or(Transform::IDENTITY).inverse()
            && is_free
            && !is_there
            && bound.inverse().is_some()
        {
            (tree.nodes[place].local, tree.worlds[place]) = (to_parent * bound, bound);
        }
    }

    /// What each joint does to a vertex, in the space of the node at `place`. `None` if none does
    /// anything.
    pub fn matrices(&self, tree: &Tree, place: usize) -> Option<Vec<Transform>> {
        let to_node = tree.worlds[place].inverse()?;
        let matrix = |&(joint, inverse_bind)| to_node * tree.worlds[joint] * inverse_bind;
        let matrices: Vec<Transform> =
            self.joints.iter().map(|it: &(usize, _)| matrix(it)).collect();
        Some(matrices).filter(|matrices| !matrices.iter().all(is_identity))
    }
}

/// But for an exporter's rounding.
fn is_identity(transform: &Transform) -> bool {
    let pairs = transform.cols().into_iter().flatten().zip(Transform::IDENTITY.cols().concat());
    pairs.into_iter().all(|(own, identity)| (own - identity).abs() < 1e-4)
}

impl Import<'_, '_> {
    /// The skins that deform something.
    pub(super) fn skins(&mut self, tree: &Tree) -> Result<Vec<Skin>> {
        let (document, mut users) = (tree.data.document, BTreeMap::<Int, Vec<_>>::new());
        for (node, source) in (0..).map(Int).zip(&document.nodes) {
            let Some((index, place)) = source.skin.zip(tree.place(node)?) else { continue };
            let part = tree.part(node);
            let skin = index.of(&document.skins, "skin").map_err(|error| error.in_part(&part))?;
            let Some(shape) = tree.shape(node) else { continue };
            let (needed, count) = (shape.joints as usize, skin.joints.len());
            ensure!(
                needed <= count,
                "{part}: its mesh uses joint {}, and skin {index} has {count}",
                needed - 1
            );
            if needed == 0 {
                self.left_out("skins of meshes with no joints and weights", part);
            } else if tree.is_instanced(node) {
                self.left_out("skins of GPU instances", part);
            } else {
                users.entry(index).or_default().push((node, place));
            }
        }
        let mut skins = Vec::new();
        for (index, users) in users {
            let part = Part("skin", index.0, &document.skins[index.0].name);
            match joints(tree, index).map_err(|error| error.in_part(&part))? {
                Some(joints) => skins.push(Skin { index, joints, users }),
                None => self.left_out("skins whose joints are not in the scene", part),
            }
        }
        Ok(skins)
    }

    pub(super) fn attach_skins(
        &mut self,
        tree: &mut Tree,
        skins: &[Skin],
        rigs: &Rigs,
    ) -> Result<()> {
        let mut drafts = Vec::new();
        for skin in skins {
            let name = &tree.data.document.skins[skin.index.0].name;
            let joints = skin.joints.iter().map(|(place, matrix)| {
                let columns = matrix.cols().map(|column| column.map(|value| value as f32));
                Joint::new(rigs.members[place].target, columns)
            });
            let payload = farfield_content::Skin::write(&Vec::from_iter(joints))
                .map_err(|it| CookError::invalid(it).in_part(Part("skin", skin.index.0, name)))?;
            let (folder, blob) = (self.folder("skins"), self.job.store.put(&payload)?);
            drafts.push(Draft { folder, name: name.clone(), blob, dependencies: Vec::new() });
        }
        for (skin, asset) in skins.iter().zip(self.job.store.name(SKIN_KIND, &drafts)) {
            for &(_, place) in &skin.users {
                attach(&mut tree.nodes[place], asset.clone());
            }
        }
        Ok(())
    }
}

/// `None` if one is not in the scene.
fn joints(tree: &Tree, index: Int) -> Result<Option<Vec<(usize, Transform)>>> {
    let skin = &tree.data.document.skins[index.0];
    let matrices = skin.inverse_bind_matrices.map(|index| tree.data.accessor(index, &[16]));
    let (matrices, count) = (matrices.transpose()?, skin.joints.len());
    ensure!(
        matrices.as_ref().is_none_or(|matrices| matrices.count >= count),
        "it has fewer inverse bind matrices than its {count} joints"
    );
    let mut joints = Vec::new();
    for (number, &joint) in skin.joints.iter().enumerate() {
        let Some(place) = tree.place(joint)? else { return Ok(None) };
        let matrix = matrices.as_ref().map_or(Transform::IDENTITY, |matrices| {
            let all = matrices.get::<16>(number);
            Transform::from_cols([0, 4, 8, 12].map(|at| [all[at], all[at + 1], all[at + 2]]))
        });
        ensure!(matrix.is_finite(), "the matrix of joint {number} is not finite");
        joints.push((place, matrix));
    }
    Ok(Some(joints))
}
