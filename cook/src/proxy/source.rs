//! A cooked model, read back as a shape.

use std::sync::Arc;

use farfield_content::{Material, Mesh, Model, Slot, Texture, Topology};
use glam::Vec3;

use super::shape::Shape;
use super::surface::{Patch, Surface};
use crate::error::{CookError, Result};
use crate::store::{Asset, Store};

/// About the most faces that cutting up large ones may make.
const MOST_PATCHES: f32 = 100_000.0;

/// The payloads of a model's parts.
pub(super) struct Source {
    /// A mesh and its material.
    parts: Vec<(Vec<u8>, Option<Vec<u8>>)>,
    /// Small 8-bit copies, by name. Those that cannot be decoded are empty.
    textures: Vec<(String, Arc<[u8]>)>,
}

impl Source {
    pub fn read(
        store: &Store,
        model: &Asset,
        small_copy: impl Fn(&Asset) -> Result<Arc<[u8]>>,
    ) -> Result<Self> {
        let mut source = Self { parts: Vec::new(), textures: Vec::new() };
        let find = |name: &str| {
            store
                .get(name)
                .ok_or_else(|| CookError::invalid(format_args!("no asset is called {name:?}")))
        };
        let payload = store.read(model.blob)?;
        for part in Model::parse(&payload).map_err(CookError::archive)?.parts() {
            let material = part.material().map(|name| store.read(find(name)?.blob));
            let material = material.transpose()?;
            let parsed = parse(&material)?;
            for usage in [Slot::BaseColor, Slot::Emissive].map(|slot| parsed.texture(slot)) {
                let name = usage.map(|usage| usage.texture);
                if let Some(name) = name.filter(|name| source.texture(name).is_none()) {
                    source.textures.push((name.to_owned(), small_copy(find(name)?)?));
                }
            }
            source.parts.push((store.read(find(part.mesh())?.blob)?, material));
        }
        Ok(source)
    }

    fn texture(&self, name: &str) -> Option<&[u8]> {
        self.textures.iter().find(|(known, _)| known == name).map(|(_, bytes)| &bytes[..])
    }

    /// Each mesh of triangles, with its material.
    fn surfaces(&self) -> Result<Vec<(Mesh<'_>, Surface<'_>)>> {
        let mut surfaces = Vec::new();
        for (mesh, material) in &self.parts {
            let mesh = Mesh::parse(mesh).map_err(CookError::archive)?;
            if mesh.topology() == Topology::Triangles {
                let texture = |name: &str| Texture::parse(self.texture(name)?).ok();
                surfaces.push((mesh, Surface::new(&mesh, parse(material)?, texture)));
            }
        }
        Ok(surfaces)
    }

    /// The texels that all its faces cover.
    pub fn texels(&self) -> Result<f32> {
        let mut texels = 0.0;
        for (mesh, surface) in self.surfaces()?.iter().filter(|(_, surface)| !surface.is_plain()) {
            let elements: Vec<u32> = mesh.elements().collect();
            let faces = elements.as_chunks().0.iter();
            texels += faces.map(|&face| surface.texels(&Patch::whole(face))).sum::<f32>();
        }
        Ok(texels)
    }

    pub fn lacks_texels(&self) -> bool {
        self.textures.iter().any(|(_, payload)| payload.is_empty())
    }

    /// Its triangles, not yet welded. Edges are halved until none is over `longest`, since a face
    /// has only one colour, and one large face may carry a whole picture.
    pub fn shape(&self, longest: f32) -> Result<Shape> {
        let mut shape = Shape::default();
        for (mesh, surface) in self.surfaces()? {
            let plain = surface.is_plain().then(|| surface.color(&Patch::whole([0; 3])));
            let base = shape.points.len() as u32;
            shape.points.extend(mesh.positions());
            shape.two_sided |= surface.is_two_sided();
            let (elements, mut waiting) = (mesh.elements().collect::<Vec<_>>(), Vec::new());
            for &vertices in elements.as_chunks().0 {
                waiting.push((vertices.map(|vertex| base + vertex), Patch::whole(vertices)));
                while let Some((face, patch)) = waiting.pop() {
                    if let Some(halves) = halve(&mut shape, face, patch, longest) {
                        waiting.extend(halves);
                    } else if let Some(color) = plain.unwrap_or_else(|| surface.color(&patch)) {
                        shape.faces.push(face);
                        shape.colors.push(color);
                    }
                }
            }
        }
        Ok(shape)
    }
}

fn parse(material: &Option<Vec<u8>>) -> Result<Material<'_>> {
    let parsed = material.as_deref().map(Material::parse).transpose();
    Ok(parsed.map_err(CookError::archive)?.unwrap_or_default())
}

fn squared_edges([a, b, c]: [Vec3; 3]) -> Vec3 {
    Vec3::new(a.distance_squared(b), b.distance_squared(c), c.distance_squared(a))
}

/// The shortest that edges can be made without the faces becoming too many, or more than the
/// `texels` that they cover. With a palette as its texture, a model has few or none.
pub(super) fn finest_edge(shape: &Shape, texels: f32) -> f32 {
    let squares =
        (0..shape.faces.len()).map(|face| squared_edges(shape.corners(face)).max_element());
    // Nor may an edge be too short for its middle to differ from its ends.
    let (min, max) = shape.bounds();
    (2.0 * squares.sum::<f32>() / texels.min(MOST_PATCHES))
        .sqrt()
        .max(min.abs().max(max.abs()).max_element() * 1e-4)
}

/// Whether an edge is cut depends on that edge alone, so the faces on its two sides agree.
fn halve(
    shape: &mut Shape,
    face: [u32; 3],
    patch: Patch,
    longest: f32,
) -> Option<[([u32; 3], Patch); 2]> {
    if longest == f32::INFINITY {
        return None;
    }
    let corners = face.map(|point| Vec3::from(shape.points[point as usize]));
    let edges = squared_edges(corners);
    (edges.max_element() > longest * longest).then(|| {
        let (from, to) = (edges.max_position(), (edges.max_position() + 1) % 3);
        shape.points.push(((corners[from] + corners[to]) / 2.0).into());
        [from, to].map(|moved| {
            let (mut face, mut half) = (face, patch);
            face[moved] = shape.points.len() as u32 - 1;
            half.weights[moved] = (patch.weights[from] + patch.weights[to]) / 2.0;
            (face, half)
        })
    })
}
