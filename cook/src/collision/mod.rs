//! Collision: which nodes have it, and its packages.

mod fit;
mod names;

use std::sync::Arc;

use farfield_content::{COLLISION_KIND, Collision, CollisionShape};
use farfield_streaming::Aabb;
use rustc_hash::FxHashMap;

use crate::cache::Key;
use crate::error::{CookError, Result};
use crate::job::Job;
use crate::scene::{Look, Scene};
use crate::store::{Asset, Blob, Draft};
use crate::{Stage, files};

/// What is fitted to a mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fit {
    Box,
    /// A box that may be turned within its mesh, and is then a hull.
    ModelledBox,
    Sphere,
    Capsule,
    Cylinder,
    Hull,
    Mesh,
}

/// The collision that a node asks for.
#[derive(Clone)]
pub(crate) struct Collider {
    pub form: Form,
    /// Its mesh is not drawn.
    pub only: bool,
    pub is_trigger: bool,
}

#[derive(Clone)]
pub(crate) enum Form {
    None,
    /// To its own mesh. A node with no mesh passes it to those below it.
    Fitted(Fit),
    Of(Arc<Look>, Fit),
    Given(CollisionShape<'static>),
}

/// A node's cooked collision.
pub(crate) struct Solid {
    pub asset: Arc<Asset>,
    /// In the node's own space, for a node with no look.
    pub bounds: Option<Aabb>,
    pub hides_look: bool,
    /// It is the triangles of the node's look, so it can be cut where they are.
    pub follows_look: bool,
    pub is_trigger: bool,
}

/// Gives their [`Solid`] to the nodes that ask for collision, by their traits or by their names.
pub(crate) fn add(job: &mut Job, scene: &mut Scene) -> Result<()> {
    names::adopt(&mut scene.nodes);
    let mut asked = colliders(scene);
    for (index, collider) in &mut asked {
        // As its own look, a mesh gives the node its bounds, and can be cut if it is giant.
        let node = &mut scene.nodes[*index];
        if let (Form::Of(look, fit), None) = (&collider.form, &node.look) {
            node.look = Some(look.clone());
            (collider.form, collider.only) = (Form::Fitted(*fit), true);
        }
    }

    let (mut slots, mut distinct) = (FxHashMap::default(), Vec::new());
    let mut wanted = Vec::with_capacity(asked.len());
    for (index, collider) in &asked {
        let source = match (&collider.form, &scene.nodes[*index].look) {
            (Form::Of(look, fit), _) | (Form::Fitted(fit), Some(look)) => Source::Look(look, *fit),
            (Form::Fitted(fit), None) => Source::Shape(fit::unit(*fit)),
            (Form::Given(shape), _) => Source::Shape(*shape),
            (Form::None, _) => unreachable!("a node with no collision asks for none"),
        };
        let slot = *slots.entry(source.key(collider.is_trigger)).or_insert_with(|| {
            distinct.push((source, collider.is_trigger, *index));
            distinct.len() - 1
        });
        wanted.push(slot);
    }
    let blobs =
        job.options.reporter.map(Stage::Meshes, &distinct, |(source, trigger, index)| {
            source.cook(job, *trigger).map_err(|error| error.in_part(scene.describe(*index)))
        })?;

    let label = files::label(&job.root, &scene.path);
    let cooked = || distinct.iter().zip(&blobs).filter_map(|(it, blob)| Some((it.0, (*blob)?)));
    let drafts: Vec<Draft> = cooked().map(|(source, blob)| source.draft(blob)).collect();
    let mut assets = job.store.name(COLLISION_KIND, &drafts).into_iter();
    let made: Vec<_> = (distinct.iter().zip(&blobs))
        .map(|((source, ..), blob)| Some((blob.and_then(|_| assets.next())?, source.bounds())))
        .collect();
    for ((index, collider), slot) in asked.iter().zip(wanted) {
        let Some((asset, bounds)) = made[slot].clone() else {
            let place = format_args!("{label}: {}", scene.describe(*index));
            job.warnings.left_out("collision of meshes that have no triangles", place);
            continue;
        };
        let node = &mut scene.nodes[*index];
        node.solid = Some(Arc::new(Solid {
            asset,
            bounds: bounds.filter(|_| node.look.is_none()),
            hides_look: collider.only,
            follows_look: matches!(collider.form, Form::Fitted(Fit::Mesh)) && node.look.is_some(),
            is_trigger: collider.is_trigger,
        }));
    }
    Ok(())
}

/// The triangles of each of these pieces of a giant mesh; `None` for one that has only lines.
pub(crate) fn of_pieces(
    job: &mut Job,
    pieces: &[&Arc<Look>],
    is_trigger: bool,
) -> Result<Vec<Option<Arc<Asset>>>> {
    let sources: Vec<_> = pieces.iter().map(|look| Source::Look(look, Fit::Mesh)).collect();
    let blobs =
        job.options.reporter.map(Stage::Meshes, &sources, |source| source.cook(job, is_trigger))?;
    let drafts =
        sources.iter().zip(&blobs).filter_map(|(source, blob)| Some(source.draft((*blob)?)));
    let mut assets = job.store.name(COLLISION_KIND, &drafts.collect::<Vec<_>>()).into_iter();
    Ok(blobs.iter().map(|blob| blob.and_then(|_| assets.next())).collect())
}

/// The nodes that get collision, and what they ask for. The nearest word wins.
fn colliders(scene: &Scene) -> Vec<(usize, Collider)> {
    let mut has_children = vec![false; scene.nodes.len()];
    scene.nodes.iter().filter_map(|node| node.parent()).for_each(|at| has_children[at] = true);
    let (mut asked, mut passed) = (Vec::new(), FxHashMap::<usize, Collider>::default());
    for (index, node) in scene.nodes.iter().enumerate() {
        let is_volume = node.traits().volume.is_some();
        let above = node.parent().and_then(|parent| passed.get(&parent)).cloned();
        let mut own = node.traits().collider.as_deref().cloned().or_else(|| names::collider(node));
        let is_group = node.look.is_none() && has_children[index];
        let for_below =
            own.take_if(|own| is_group && matches!(own.form, Form::Fitted(_) | Form::None));
        let own = own.or_else(|| above.clone().filter(|_| node.look.is_some() && !is_volume));
        asked.extend(own.filter(|own| !matches!(own.form, Form::None)).map(|own| (index, own)));
        if has_children[index] {
            passed.extend(for_below.or(above).map(|collider| (index, collider)));
        }
    }
    asked
}

#[derive(Clone, Copy)]
enum Source<'a> {
    Look(&'a Arc<Look>, Fit),
    Shape(CollisionShape<'static>),
}

impl Source<'_> {
    fn key(&self, is_trigger: bool) -> Key {
        let key = Key::new("collision", 1).option(&is_trigger);
        match self {
            Self::Look(look, fit) => {
                look.meshes().fold(key.option(fit), |key, it| key.blob(it.blob))
            }
            Self::Shape(shape) => key.option(shape),
        }
    }

    fn cook(&self, job: &Job, is_trigger: bool) -> Result<Option<Blob>> {
        let (blobs, ()) = job.store.memo_with(self.key(is_trigger), || {
            let write = |shape: CollisionShape| -> Result<Blob> {
                let collision = Collision::new(shape).with_trigger(is_trigger);
                let payload = collision.write().map_err(CookError::invalid)?;
                job.options.limits.check_package(payload.len() as u64)?;
                job.store.put(&payload)
            };
            let blob = match *self {
                Self::Look(look, fit) => fit::to_look(&job.store, look, fit, write)?,
                Self::Shape(shape) => Some(write(shape)?),
            };
            Ok((Vec::from_iter(blob), ()))
        })?;
        Ok(blobs.first().copied())
    }

    /// `models/town/house` gives `collision/town/house.hull`.
    fn draft(&self, blob: Blob) -> Draft {
        let (folder, name) = match self {
            Self::Look(look, fit) => {
                let model = look.model.name.strip_prefix("models/").unwrap_or(&look.model.name);
                let ending = match fit {
                    Fit::Box | Fit::ModelledBox => "box",
                    Fit::Sphere => "sphere",
                    Fit::Capsule => "capsule",
                    Fit::Cylinder => "cylinder",
                    Fit::Hull => "hull",
                    Fit::Mesh => "mesh",
                };
                ("collision", Some(format!("{model}.{ending}")))
            }
            Self::Shape(_) => ("collision/shape", None),
        };
        Draft { folder: folder.to_owned(), name, blob, dependencies: Vec::new() }
    }

    fn bounds(&self) -> Option<Aabb> {
        let Self::Shape(shape) = self else { return None };
        let [min, max] = Collision::new(*shape).bounds().map(|corner| corner.map(f64::from));
        Some(Aabb::new(min, max))
    }
}
