//! One mesh, dealt out to cells by whole triangles, lines or points.

use std::collections::BTreeMap;

use farfield_content::{Mesh, MeshWriter};
use farfield_streaming::{Aabb, Cell, Grid};
use farfield_world::Transform;
use rustc_hash::FxHashMap;

use crate::error::{CookError, Result};

/// The elements of each cell, in their order in the mesh. A triangle goes where it would as an
/// object: to the cell of its centre, or to a larger one if it is large.
pub(super) fn deal(mesh: &Mesh<'_>, to_grid: &Transform, grid: Grid) -> BTreeMap<Cell, Vec<u32>> {
    let points: Vec<_> =
        mesh.positions().map(|at| to_grid.transform_point(at.map(f64::from))).collect();
    let (elements, mut cells) =
        (mesh.elements().collect::<Vec<_>>(), FxHashMap::<Cell, Vec<u32>>::default());
    for corners in elements.chunks(mesh.topology() as usize) {
        let boxes = corners.iter().map(|&corner| Aabb::point(points[corner as usize]));
        let cell = boxes.reduce(|a, b| a.union(b)).map(|bounds| grid.cell_of(&bounds));
        cells.entry(cell.expect("a chunk is not empty")).or_default().extend(corners);
    }
    cells.into_iter().collect()
}

/// A mesh of only these elements. Vertices are copied bit for bit, so pieces meet without a crack.
pub(super) fn extract(mesh: &Mesh<'_>, elements: &[u32]) -> Result<Vec<u8>> {
    let (mut used, mut moved) = (Vec::new(), FxHashMap::default());
    let index = |&vertex: &u32| {
        *moved.entry(vertex).or_insert_with(|| {
            used.push(vertex as usize);
            used.len() as u32 - 1
        })
    };
    let indices: Vec<u32> = elements.iter().map(index).collect();
    let writer = mesh.attributes().fold(MeshWriter::new(mesh.topology(), &[]), |writer, stream| {
        let size = stream.format().size();
        let mut bytes = Vec::with_capacity(used.len() * size);
        used.iter().for_each(|at| bytes.extend_from_slice(&stream.bytes()[at * size..][..size]));
        writer.attribute(stream.semantic(), stream.format(), bytes)
    });
    writer.indices(&indices).finish().map_err(CookError::invalid)
}
