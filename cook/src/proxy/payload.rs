//! A shape as the mesh that engines draw.

use farfield_content::{MeshWriter, Semantic, Topology, VertexFormat};
use glam::{Vec3, Vec4};

use super::shape::Shape;
use crate::error::{CookError, Result};

/// Faces that meet share a vertex if the square roots of their colours differ by less than this.
/// So a meadow blends, and a roof does not bleed into its walls.
const ALIKE: f32 = 0.1;

struct Vertex {
    point: u32,
    /// Of the face that it was made for.
    shade: Vec3,
    /// The colours of its faces, weighted by their areas.
    sum: Vec4,
    /// An earlier vertex of the same point.
    previous: Option<u32>,
}

/// It has no normals: flat shading suits so few faces, and halves the size.
pub(super) fn mesh(shape: &Shape) -> Result<Vec<u8>> {
    let (mut vertices, mut latest) = (Vec::<Vertex>::new(), vec![None; shape.points.len()]);
    let mut indices = Vec::with_capacity(shape.faces.len() * 3);
    for (face, (corners, color)) in shape.faces.iter().zip(&shape.colors).enumerate() {
        let shade = Vec3::from(color.map(f32::sqrt));
        let weighted =
            Vec3::from(*color).extend(1.0) * shape.area(face).length().clamp(1e-12, 1e12);
        for &point in corners {
            let previous = latest[point as usize];
            let alike = std::iter::successors(previous, |&at: &u32| vertices[at as usize].previous)
                .find(|&at| vertices[at as usize].shade.abs_diff_eq(shade, ALIKE));
            let index = alike.unwrap_or_else(|| {
                vertices.push(Vertex { point, shade, sum: Vec4::ZERO, previous });
                *latest[point as usize].insert(vertices.len() as u32 - 1)
            });
            vertices[index as usize].sum += weighted;
            indices.push(index);
        }
    }
    let positions: Vec<_> = vertices.iter().map(|it| shape.points[it.point as usize]).collect();
    let bytes =
        |vertex: &Vertex| (vertex.sum / vertex.sum.w * 255.0 + 0.5).to_array().map(|v| v as u8);
    MeshWriter::new(Topology::Triangles, &positions)
        .attribute(
            Semantic::Color(0),
            VertexFormat::Unorm8x4,
            vertices.iter().flat_map(bytes).collect(),
        )
        .indices(&indices)
        .finish()
        .map_err(CookError::invalid)
}
