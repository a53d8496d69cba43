//! The OMI physics extensions, in their present form and in those that older exporters write.

use std::sync::Arc;

use farfield_content::CollisionShape;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value as Json;

use super::json::{self, Document, Int};
use crate::collision::{Collider, Fit, Form};
use crate::error::{CookError, Result};
use crate::scene::{Look, Traits};

const BODY: &str = "OMI_physics_body";
/// Each extension that lists shapes: its name, its list, and a node's key for an index in that.
const LISTS: [(&str, &str, &str); 2] =
    [("OMI_physics_shape", "shapes", "shape"), ("OMI_collider", "colliders", "collider")];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Measures {
    size: Option<[f32; 3]>,
    /// Half the size.
    extents: Option<[f32; 3]>,
    radius: Option<f32>,
    radius_bottom: Option<f32>,
    radius_top: Option<f32>,
    height: Option<f32>,
    mesh: Option<Int>,
}

/// Whether the cooker makes collision of this extension.
pub fn is_known(extension: &str) -> bool {
    extension == BODY || LISTS.iter().any(|(name, ..)| *name == extension)
}

/// The meshes that a node's collision is made of. What is wrong with it is reported by [`read`].
pub fn mesh_of(document: &Document, node: &json::Node) -> Option<Int> {
    let (shape, _) = shape_of(document, node).ok()??;
    measures(shape).ok()?.1.mesh.filter(|mesh| mesh.0 < document.meshes.len())
}

/// Adds a node's body and shape to its traits, where its properties do not say otherwise.
pub fn read(
    document: &Document,
    node: &json::Node,
    looks: &FxHashMap<Int, Arc<Look>>,
    traits: &mut Traits,
) -> Result<()> {
    let body = extension(node, BODY).unwrap_or(&Json::Null);
    let motion = body["motion"]["type"].as_str().or(body["type"].as_str());
    if motion.is_some_and(|motion| !matches!(motion, "static" | "trigger")) && !traits.manager {
        traits.mobile |= !traits.says("mobile");
        traits.physics |= !traits.says("physics") && motion != Some("kinematic");
    }
    if let Some((shape, is_trigger)) = shape_of(document, node)?
        && traits.collider.is_none()
    {
        let form =
            form(document, shape, looks).map_err(|error| error.in_part("its physics shape"))?;
        traits.collider = Some(Box::new(Collider { form, only: false, is_trigger }));
    }
    Ok(())
}

fn extension<'a>(node: &'a json::Node, name: &str) -> Option<&'a Json> {
    node.extensions.as_ref()?.other.get(name)
}

/// With whether it is a trigger.
fn shape_of<'a>(document: &'a Document, node: &'a json::Node) -> Result<Option<(&'a Json, bool)>> {
    let body = extension(node, BODY).unwrap_or(&Json::Null);
    let of_body = [("collider", false), ("trigger", true)]
        .map(|(role, is_trigger)| (LISTS[0], &body[role]["shape"], is_trigger));
    let of_node = LISTS
        .map(|list| (list, extension(node, list.0).map_or(&Json::Null, |it| &it[list.2]), false));
    let is_set = |index: &Json| !index.is_null() && *index != -1;
    let found = of_body.into_iter().chain(of_node).find(|(_, index, _)| is_set(index));
    let (shape, is_trigger) = match found {
        Some(((name, list, _), index, is_trigger)) => {
            let index =
                Int::deserialize(index).map_err(|it| CookError::invalid(it).in_part(name))?;
            let shapes = document.extensions.other.get(name).and_then(|it| it[list].as_array());
            (index.of(shapes.map_or(&[][..], Vec::as_slice), "physics shape")?, is_trigger)
        }
        None => match extension(node, LISTS[1].0).filter(|it| it["type"].is_string()) {
            Some(shape) => (shape, false),
            None => return Ok(None),
        },
    };
    Ok(Some((shape, is_trigger || shape["isTrigger"] == true)))
}

/// Its type, and the measures under a key of that name, or in older files beside it.
fn measures(shape: &Json) -> Result<(&str, Measures)> {
    let kind = shape["type"].as_str().ok_or_else(|| CookError::invalid("it has no `type`"))?;
    let measures = serde_path_to_error::deserialize(shape.get(kind).unwrap_or(shape));
    Ok((kind, measures.map_err(CookError::invalid)?))
}

fn form(document: &Document, shape: &Json, looks: &FxHashMap<Int, Arc<Look>>) -> Result<Form> {
    let (kind, given) = measures(shape)?;
    let (center, radius) = ([0.0; 3], given.radius.unwrap_or(0.5));
    let radii = [given.radius_bottom, given.radius_top].map(|own| own.unwrap_or(radius));
    let ends = |height: f32| [-0.5, 0.5].map(|share| [0.0, height * share, 0.0]);
    let of_mesh = |fit| {
        let mesh = given.mesh.ok_or_else(|| CookError::invalid("it has no `mesh`"))?;
        mesh.of(&document.meshes, "mesh")?;
        let look = looks.get(&mesh).ok_or_else(|| CookError::invalid("its mesh is empty"))?;
        Ok(Form::Of(look.clone(), fit))
    };
    Ok(Form::Given(match kind {
        "box" => {
            let half_size = given.size.unwrap_or([1.0; 3]).map(|side| side / 2.0);
            CollisionShape::Box { center, half_size: given.extents.unwrap_or(half_size) }
        }
        "sphere" => CollisionShape::Sphere { center, radius },
        "capsule" => {
            // A file that gives one radius counts the caps in its height.
            let height = match given.radius {
                Some(radius) => (given.height.unwrap_or(2.0) - 2.0 * radius).max(0.0),
                None => given.height.unwrap_or(1.0),
            };
            CollisionShape::Capsule { ends: ends(height), radii }
        }
        "cylinder" => CollisionShape::Cylinder { ends: ends(given.height.unwrap_or(2.0)), radii },
        "convex" | "hull" => return of_mesh(Fit::Hull),
        "trimesh" | "mesh" => return of_mesh(Fit::Mesh),
        other => {
            let known = "box, sphere, capsule, cylinder, convex or trimesh";
            return Err(CookError::unsupported(format_args!("it is a `{other}`, not a {known}")));
        }
    }))
}
