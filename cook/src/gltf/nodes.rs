//! glTF nodes, with their instances, lights and cameras, to the nodes of a
//! [`Scene`](crate::scene::Scene).

use std::f64::consts::FRAC_PI_4;
use std::sync::Arc;

use farfield_world::{Transform, Value};
use rustc_hash::FxHashMap;

use super::accessor::Data;
use super::json::{self, Camera, Document, Extras, Int, Light, Part};
use super::tree::Visit;
use super::{Import, physics};
use crate::error::{CookError, Result, ensure};
use crate::scene::{Look, Node, Properties, Role, Traits, from_json, from_matrix};
use crate::text::composed;

impl Import<'_, '_> {
    /// Also gives the position among them of each visit.
    pub(super) fn nodes(
        &mut self,
        data: Data,
        visits: &[Visit],
        looks: &FxHashMap<Int, Arc<Look>>,
    ) -> Result<(Vec<Node>, Vec<u32>)> {
        let (mut nodes, mut places) =
            (Vec::with_capacity(visits.len() + 1), Vec::with_capacity(visits.len()));
        for visit in visits {
            let source = &data.document.nodes[visit.node];
            let part = Part("node", visit.node, &source.name);
            let in_node = |error: CookError| error.in_part(&part);
            let mut node = self.node(data.document, visit, looks, &part).map_err(in_node)?;
            node.parent = visit.parent.map(|parent| places[parent]);
            node.look = source.mesh.and_then(|mesh| looks.get(&mesh).cloned());
            let made = (nodes.len() - places.len()) as u64;
            let instances = self.instances(data, source, made, &part).map_err(in_node)?;

            let place = u32::try_from(nodes.len())
                .map_err(|_| CookError::invalid("it has over 2^32 nodes"))?;
            places.push(place);
            match instances {
                Some(instances) => add_instances(&mut nodes, node, place, instances),
                None => nodes.push(node),
            }
        }
        Ok((nodes, places))
    }

    /// A manager that carries the `extras` of the scene itself, and the lists that its nodes'
    /// extensions refer to, if there are any.
    pub(super) fn scene_node(&mut self, document: &Document, scene: Option<usize>) -> Option<Node> {
        let scene = scene.map(|scene| &document.scenes[scene]);
        let mut properties = Properties::new();
        scene.into_iter().for_each(|scene| add_extras(&mut properties, &scene.extras));
        for (name, extension) in &document.extensions.other {
            if !physics::is_known(name) && is_kept(document, name) {
                properties.insert(name.clone(), from_json(extension));
            }
        }
        let traits = Traits {
            class: Some("scene".to_owned()),
            manager: true,
            properties,
            ..Traits::default()
        };
        (!traits.properties.is_empty()).then(|| Node {
            name: scene.and_then(|scene| scene.name.as_deref()).unwrap_or("scene").into(),
            traits: Some(Arc::new(traits)),
            ..Node::default()
        })
    }

    fn node(
        &mut self,
        document: &Document,
        visit: &Visit,
        looks: &FxHashMap<Int, Arc<Look>>,
        part: &Part,
    ) -> Result<Node> {
        let source = &document.nodes[visit.node];
        let mesh = source.mesh.map(|mesh| &document.meshes[mesh.0]);
        let camera =
            source.camera.map(|camera| camera.of(&document.cameras, "camera")).transpose()?;
        let light = source.extensions.as_ref().and_then(|extensions| extensions.light.as_ref());
        let light = light
            .map(|light| light.light.of(&document.extensions.lights.lights, "light"))
            .transpose()?;

        let (mut properties, mut role) = (Properties::new(), Role::Plain);
        if let Some(mesh) = mesh {
            add_extras(&mut properties, &mesh.extras);
            properties.remove("targetNames");
        }
        if let Some(camera) = camera {
            role = add_camera(&mut properties, camera)?;
        }
        if let Some(light) = light.filter(|_| !visit.is_hidden) {
            role = add_light(&mut properties, light)?;
        }
        if visit.is_hidden && (mesh.is_some() || light.is_some()) {
            self.left_out("the models and lights of hidden nodes", part);
        }
        // Many nodes may share a mesh, a light or a camera, so its `id` is no actor's.
        properties.remove("id");
        add_extras(&mut properties, &source.extras);
        for (name, extension) in source.extensions.iter().flat_map(|all| &all.other) {
            properties.insert(name.clone(), from_json(extension));
        }
        let traits = (!properties.is_empty()).then(|| {
            let place = format_args!("{}: {part}", self.label);
            let mut traits = Traits::authored(properties, role, &mut self.job.warnings, place);
            physics::read(document, source, looks, &mut traits).map(|()| Arc::new(traits))
        });
        let mut traits = traits.transpose()?;
        if visit.is_hidden {
            Arc::make_mut(traits.get_or_insert_default()).is_hidden = true;
        }

        let own = source.name.as_deref().filter(|name| !name.is_empty());
        let borrowed =
            [mesh.map(|it| &it.name), light.map(|it| &it.name), camera.map(|it| &it.name)];
        let name = own
            .or_else(|| borrowed.into_iter().find_map(|name| name?.as_deref()))
            .unwrap_or_default();
        let (name, local) = (composed(name), local_transform(source)?);
        Ok(Node { is_named: own.is_some(), local, traits, ..Node::named(&name) })
    }

    /// `made` instances came before these.
    fn instances(
        &mut self,
        data: Data,
        source: &json::Node,
        made: u64,
        part: &Part,
    ) -> Result<Option<Vec<Transform>>> {
        let attributes =
            source.extensions.as_ref().map(|extensions| &extensions.instancing.attributes);
        let Some(attributes) =
            attributes.filter(|attributes| source.mesh.is_some() && !attributes.is_empty())
        else {
            return Ok(None);
        };
        let mut count = None;
        for (name, index) in attributes {
            let own = index.of(&data.document.accessors, "accessor")?.count.0;
            let others = *count.get_or_insert(own);
            ensure!(
                own == others,
                "instance attribute {name} has {own} elements, and another has {others}"
            );
            if !matches!(name.as_str(), "TRANSLATION" | "ROTATION" | "SCALE") {
                self.left_out("custom instance attributes", format_args!("{name} of {part}"));
            }
        }
        let count = count.unwrap_or_default();
        self.job.options.limits.check_instances(made.saturating_add(count as u64))?;
        let open = |name: &str, width| {
            let accessor = attributes.get(name).map(|&index| data.accessor(index, &[width]));
            accessor.transpose().map_err(|error| error.in_part(name))
        };
        let (translations, rotations, scales) =
            (open("TRANSLATION", 3)?, open("ROTATION", 4)?, open("SCALE", 3)?);
        let instance = |at| {
            Transform::from_trs(
                translations.as_ref().map_or([0.0; 3], |accessor| accessor.get(at)),
                rotations.as_ref().map_or([0.0; 4], |accessor| accessor.get(at)),
                scales.as_ref().map_or([1.0; 3], |accessor| accessor.get(at)),
            )
        };
        Ok(Some((0..count).map(instance).collect()))
    }
}

/// Whether an extension that the importer does not read reaches the engine all the same.
pub(super) fn is_kept(document: &Document, extension: &str) -> bool {
    let mut of_nodes = document.nodes.iter().filter_map(|node| node.extensions.as_ref());
    physics::is_known(extension) || of_nodes.any(|all| all.other.contains_key(extension))
}

/// The node becomes a group, with a child for each instance.
fn add_instances(nodes: &mut Vec<Node>, mut group: Node, place: u32, instances: Vec<Transform>) {
    let (own, each) = group.traits().share_out();
    let (name, look) = (group.name.clone(), group.look.take());
    group.traits = Some(Arc::new(own));
    nodes.push(group);
    let traits = Some(Arc::new(each));
    nodes.extend(instances.into_iter().map(|local| Node {
        parent: Some(place),
        name: name.clone(),
        local,
        look: look.clone(),
        traits: traits.clone(),
        ..Node::default()
    }));
}

fn local_transform(node: &json::Node) -> Result<Transform> {
    let Some(matrix) = &node.matrix else {
        return Ok(Transform::from_trs(
            node.translation,
            node.rotation,
            node.scale.unwrap_or([1.0; 3]),
        ));
    };
    from_matrix(matrix)
}

fn add_numbers<const N: usize>(properties: &mut Properties, numbers: [(&str, Option<f64>); N]) {
    properties.extend(
        numbers
            .into_iter()
            .filter_map(|(key, number)| Some((key.to_owned(), Value::Float(number?)))),
    );
}

fn add_light(properties: &mut Properties, light: &Light) -> Result<Role> {
    let kind = light.kind.as_str();
    ensure!(
        matches!(kind, "directional" | "point" | "spot"),
        "its light is `{kind}`: not directional, point or spot"
    );
    add_extras(properties, &light.extras);
    properties.insert("light.type".to_owned(), kind.into());
    properties.insert("light.color".to_owned(), light.color.unwrap_or([1.0; 3]).into());
    let cone = |angle: Option<f64>, default| (kind == "spot").then(|| angle.unwrap_or(default));
    let numbers = [
        ("light.intensity", light.intensity.or(Some(1.0))),
        ("light.range", light.range),
        ("light.inner_cone_angle", cone(light.spot.inner_cone_angle, 0.0)),
        ("light.outer_cone_angle", cone(light.spot.outer_cone_angle, FRAC_PI_4)),
    ];
    add_numbers(properties, numbers);
    Ok(if kind == "directional" { Role::Sun } else { Role::Light })
}

fn add_camera(properties: &mut Properties, camera: &Camera) -> Result<Role> {
    add_extras(properties, &camera.extras);
    let (kind, near, far) = match (&camera.perspective, &camera.orthographic) {
        (Some(lens), _) => {
            add_numbers(
                properties,
                [("camera.yfov", Some(lens.yfov)), ("camera.aspect_ratio", lens.aspect_ratio)],
            );
            ("perspective", lens.znear, lens.zfar)
        }
        (_, Some(lens)) => {
            add_numbers(
                properties,
                [("camera.xmag", Some(lens.xmag)), ("camera.ymag", Some(lens.ymag))],
            );
            ("orthographic", lens.znear, Some(lens.zfar))
        }
        _ => {
            return Err(CookError::invalid(
                "its camera has neither `perspective` nor `orthographic`",
            ));
        }
    };
    properties.insert("camera.type".to_owned(), kind.into());
    add_numbers(properties, [("camera.znear", Some(near)), ("camera.zfar", far)]);
    Ok(Role::Camera)
}

fn add_extras(properties: &mut Properties, extras: &Extras) {
    match extras.as_deref().map(from_json) {
        Some(Value::Map(map)) => properties.extend(map),
        Some(other) => drop(properties.insert("extras".to_owned(), other)),
        None => {}
    }
}
