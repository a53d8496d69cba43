//! Nodes that are streaming volumes.

use farfield_streaming::{Aabb, Shape, Target};
use farfield_world::build::VolumeDef;

use super::links::{Found, Names};
use super::placed::PlacedVolume;
use super::survey::{Survey, level_called, short_name};
use super::traits::Volume;
use super::{Node, Placed, Placement, Scene, extents};
use crate::error::{CookError, Result, ensure};
use crate::job::Job;

pub(super) fn add_all<'a>(
    job: &Job,
    scene: &'a Scene,
    placement: &Placement,
    survey: &Survey,
    names: &Names<'a>,
    placed: &mut Placed,
) -> Result<()> {
    let level_of = |index: usize| survey.homes[index].level().map(|level| level.name.clone());
    for (index, node) in scene.nodes.iter().enumerate() {
        let Some(volume) = &node.traits().volume else { continue };
        let (id, place) = (survey.ids[index], scene.describe(index));
        let served = volume.levels.iter().map(|name| {
            // A node of that name outranks a level of that name, as it tells copies apart.
            let of_node = match names.find(scene, index, name) {
                Found::One(node) => level_of(node),
                Found::Several | Found::Nothing => None,
            };
            of_node.unwrap_or_else(|| level_called(placement, name, id, placed).name)
        });
        let mut levels: Vec<String> = served.collect();
        if levels.is_empty() {
            levels.extend(level_of(index));
        }
        ensure!(!levels.is_empty(), "{place}: it is in no level, so its `volume` must name some");

        let shape = shape(job, node, volume, placement, &survey.worlds[index]);
        let name = node.traits().key.as_deref().unwrap_or(&node.name);
        let name = placed.free_name("volume", short_name(placement, name, id), id);
        let def = VolumeDef::new(name, shape.map_err(|error| error.in_part(&place))?)
            .target(if volume.preloads { Target::LoadedNotVisible } else { Target::LoadedVisible })
            .blocking(volume.blocking)
            .enabled(!volume.disabled);
        placed.volumes.push(PlacedVolume { def, levels, path: scene.path.clone(), place });
    }
    Ok(())
}

/// The hull of its mesh or of its bounds; with neither, of the cube that editors draw for an empty.
fn shape(
    job: &Job,
    node: &Node,
    volume: &Volume,
    placement: &Placement,
    world: &farfield_world::Transform,
) -> Result<Shape> {
    let own = node.attached.as_ref().and_then(|attached| attached.bounds);
    let (points, world) = match (&node.look, node.traits().scene_bounds) {
        _ if !volume.points.is_empty() => (volume.points.clone(), world),
        (Some(look), _) => {
            let points = extents::distinct(extents::points(&job.store, &look.model)?);
            (points.into_iter().map(|point| point.map(f64::from)).collect(), world)
        }
        (None, Some(bounds)) => (corners(bounds), &placement.transform),
        (None, None) => (corners(own.unwrap_or(Aabb::new([-1.0; 3], [1.0; 3]))), world),
    };
    let shape = if volume.is_sphere {
        let bounds = points.iter().map(|&point| Aabb::point(point)).reduce(|a, b| a.union(b));
        let bounds = bounds.unwrap_or(Aabb::point([0.0; 3]));
        let scale = world.to_trs().2;
        let radii = [0, 1, 2].map(|axis| bounds.size()[axis] / 2.0 * scale[axis].abs());
        Shape::sphere(world.transform_point(bounds.center()), radii.into_iter().fold(0.0, f64::max))
    } else {
        Shape::convex(&points.iter().map(|&point| world.transform_point(point)).collect::<Vec<_>>())
    };
    shape.map_err(|error| CookError::invalid(format_args!("it cannot be a volume: {error}")))
}

fn corners(bounds: Aabb) -> Vec<[f64; 3]> {
    let ends = [bounds.min(), bounds.max()];
    (0..8).map(|corner| [0, 1, 2].map(|axis| ends[corner >> axis & 1][axis])).collect()
}
