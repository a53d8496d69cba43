//! What a contender has put into Bevy, counted after the clock has stopped.

use std::collections::HashSet;

use bevy::camera::primitives::Aabb;
use bevy::prelude::*;
use farfield_benches::Result;
use farfield_benches::runs::Runs;

use crate::flight::Contender;

pub const FIGURES: [&str; 8] = [
    "meshes placed",
    "their triangles",
    "of them, with a texture",
    "images",
    "their texels",
    "the sum of their centres' coordinates, m",
    "entities",
    "mesh assets",
];
/// So many of the figures must agree. The rest follow from how each contender works.
const COMPARED: usize = 6;
/// The sum of positions in `f32` may differ by this, and counts by nothing.
const TOLERANCE: f64 = 0.9;

pub fn take(world: &mut World, contender: &dyn Contender) -> Result<[f64; FIGURES.len()]> {
    let (mut placed, mut triangles, mut textured, mut places) = (0, 0, 0, 0.0);
    let mut images = HashSet::new();
    let mut drawn = world.query::<(Entity, &Mesh3d, &GlobalTransform, Option<&Aabb>)>();
    let entities = world.query::<&Transform>().iter(world).count();
    let meshes = world.resource::<Assets<Mesh>>();
    for (entity, mesh, place, bounds) in drawn.iter(world) {
        let mesh = meshes.get(mesh).ok_or("a mesh is not loaded")?;
        if !mesh.contains_attribute(Mesh::ATTRIBUTE_NORMAL) {
            return Err("a mesh has no normals".into());
        }
        placed += 1;
        triangles += mesh.indices().map_or(mesh.count_vertices(), |indices| indices.len()) / 3;
        let centre = place.transform_point(bounds.ok_or("a mesh has no bounds")?.center.into());
        places += centre.as_dvec3().element_sum();
        if let Some(image) = contender.texture(world, entity) {
            textured += 1;
            images.insert(image);
        }
    }
    let mut texels = 0;
    for &image in &images {
        let image = world.resource::<Assets<Image>>().get(image).ok_or("an image is not loaded")?;
        texels += image.size().element_product() as usize;
    }
    let [placed, triangles, textured, images, texels, entities, meshes] =
        [placed, triangles, textured, images.len(), texels, entities, meshes.len()]
            .map(|count| count as f64);
    Ok([placed, triangles, textured, images, texels, places, entities, meshes])
}

/// Fails unless every run, whose census starts at the figure `first`, ended with the same scene.
pub fn check(cases: &[Runs], first: usize) -> Result<()> {
    let expected = &cases[0].values[0][first..];
    for case in cases {
        for run in &case.values {
            for ((name, value), expected) in
                FIGURES[..COMPARED].iter().zip(&run[first..]).zip(expected)
            {
                if (value - expected).abs() > TOLERANCE {
                    let label = &case.label;
                    return Err(format!(
                        "unequal work: {label} has {name}: {value}, not {expected}"
                    )
                    .into());
                }
            }
        }
    }
    Ok(())
}
