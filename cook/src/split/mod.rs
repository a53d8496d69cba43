//! Giant meshes, cut along the grid into pieces of whole triangles.

mod mesh;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use farfield_content::{MESH_KIND, MODEL_KIND, Mesh, Model, Part};
use farfield_streaming::{Aabb, Cell, Grid};
use farfield_world::Transform;
use glam::DVec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::cache::Key;
use crate::error::{CookError, Result};
use crate::job::Job;
use crate::scene::{Extents, Look, span};
use crate::store::{Asset, Blob, Draft, Store};

/// A model is giant if it is over this many cells long.
const GIANT_CELLS: f64 = 2.0;
/// With no more triangles, lines or points than this, loading all of it costs less than its pieces.
const FEW_ELEMENTS: usize = 256;
/// The grid is made coarser until the mean piece has this many.
const LEAST_PER_PIECE: usize = 16;

/// The part of a model that lies in one cell.
pub(crate) struct Piece {
    /// Tells it from the other pieces, and so goes into its id.
    pub key: String,
    pub look: Arc<Look>,
    pub world: Transform,
    pub bounds: Aabb,
    /// Its cell is chosen as if these were its bounds.
    pub anchor: Aabb,
}

/// The cuts made so far, which later placements of a model share.
#[derive(Default)]
pub(crate) struct Cuts(FxHashMap<Key, Vec<(Share, Arc<Look>)>>);

/// What one cell gets.
#[derive(Clone, Serialize, Deserialize)]
struct Share {
    key: String,
    /// The cell's lowest and highest corner.
    cube: [[f64; 3]; 2],
    /// For each of its meshes, the part of the model that it is from, and its triangles.
    parts: Vec<(usize, u32)>,
}

/// The space of a cell, which [`Grid::cell_of`] gives back as that cell.
pub(crate) fn cube_of(grid: Grid, cell: Cell) -> Aabb {
    let width = grid.cell_size() * (1_u64 << cell.tier()) as f64;
    let min = DVec3::new(cell.x() as f64, cell.y() as f64 - 0.5, cell.z() as f64) * width;
    Aabb::new(min.into(), (min + width).into())
}

/// `None` keeps the model whole. `placements` nodes of the scene have it.
pub(crate) fn cut(
    job: &mut Job,
    look: &Look,
    world: &Transform,
    bounds: Aabb,
    grid: Grid,
    placements: usize,
) -> Result<Option<Vec<Piece>>> {
    let is_giant = span(&bounds) > GIANT_CELLS * grid.cell_size();
    if !is_giant || job.options.detail.keep_whole {
        return Ok(None);
    }
    // On the world's grid every placement would need its own copy of the geometry.
    let is_shared = placements > 1;
    let to_grid = if is_shared { own_space(world) } else { *world };
    let key = Key::new("split", 1).option(&(to_grid.cols(), grid));
    let known = key.blob(look.model.blob);
    if !job.cuts.0.contains_key(&known) {
        let shares = make(&mut job.store, look, key, &to_grid, grid)?;
        job.cuts.0.insert(known, shares);
    }
    let store = &job.store;
    let piece = |(share, look): &(Share, Arc<Look>)| {
        let bounds = Extents::of_model(store, &look.model, world)?;
        let cube = Aabb::new(share.cube[0], share.cube[1]);
        let to_piece = DVec3::from(bounds.center()) - DVec3::from(cube.center());
        let anchor = if is_shared { cube.translated(to_piece.into()) } else { cube };
        Ok(Piece { key: share.key.clone(), look: look.clone(), world: *world, bounds, anchor })
    };
    let pieces: Vec<Result<Piece>> = job.cuts.0[&known].par_iter().map(piece).collect();
    (!pieces.is_empty()).then(|| pieces.into_iter().collect()).transpose()
}

/// A placement's scale alone, to the nearest power of two, so that similar placements agree.
fn own_space(world: &Transform) -> Transform {
    let scale =
        [0, 1, 2].map(|axis| DVec3::from(world.cols()[axis]).length().log2().round().exp2());
    Transform::from_trs([0.0; 3], [0.0, 0.0, 0.0, 1.0], scale)
}

/// Cuts a model, and names the pieces' packages after its own. Empty if it is not worth cutting.
fn make(
    store: &mut Store,
    look: &Look,
    key: Key,
    to_grid: &Transform,
    grid: Grid,
) -> Result<Vec<(Share, Arc<Look>)>> {
    let payload = store.read(look.model.blob)?;
    let parts: Vec<Part> = Model::parse(&payload).map_err(CookError::archive)?.parts().collect();
    let needed: FxHashMap<&str, &Arc<Asset>> =
        look.model.dependencies.iter().map(|asset| (asset.name.as_str(), asset)).collect();
    let meshes: Vec<Blob> = parts.iter().map(|part| needed[part.mesh()].blob).collect();
    let key = meshes.iter().fold(key, |key, &mesh| key.blob(mesh));
    let (blobs, shares) = store.memo_with(key, || share_out(store, &meshes, to_grid, grid))?;

    let draft = |whole: &str, share: &Share, blob, dependencies| Draft {
        folder: String::new(),
        name: Some(format!("{whole}@{}", share.key)),
        blob,
        dependencies,
    };
    let pieces =
        shares.iter().flat_map(|share| share.parts.iter().map(move |&(part, _)| (share, part)));
    let drafts: Vec<Draft> = (pieces.zip(blobs))
        .map(|((share, part), blob)| draft(parts[part].mesh(), share, blob, Vec::new()))
        .collect();
    let (meshes, mut drafts) = (store.name(MESH_KIND, &drafts), Vec::new());
    let mut meshes = meshes.iter();
    for share in &shares {
        let (mut rows, mut dependencies) = (Vec::new(), Vec::new());
        for (&(part, triangles), mesh) in share.parts.iter().zip(&mut meshes) {
            let material = parts[part].material();
            rows.push(Part::new(&mesh.name, material, triangles));
            dependencies
                .extend([mesh].into_iter().chain(material.map(|name| needed[name])).cloned());
        }
        let blob = store.put(&Model::write(&rows).map_err(CookError::invalid)?)?;
        drafts.push(draft(&look.model.name, share, blob, dependencies));
    }
    let looks = store.name(MODEL_KIND, &drafts).into_iter();
    let looks = looks.map(|model| Arc::new(Look { model, fingerprint: look.fingerprint }));
    Ok(shares.into_iter().zip(looks).collect())
}

/// The meshes of all the shares, in order, and the shares.
fn share_out(
    store: &Store,
    meshes: &[Blob],
    to_grid: &Transform,
    mut grid: Grid,
) -> Result<(Vec<Blob>, Vec<Share>)> {
    let payloads: Vec<_> = meshes.iter().map(|&mesh| store.read(mesh)).collect::<Result<_>>()?;
    let parse = |payload| Mesh::parse(Vec::as_slice(payload)).map_err(CookError::archive);
    let meshes: Vec<Mesh> = payloads.iter().map(parse).collect::<Result<_>>()?;
    let count = |mesh: &Mesh| mesh.element_count() as usize / mesh.topology() as usize;
    let elements: usize = meshes.iter().map(count).sum();
    if elements <= FEW_ELEMENTS {
        return Ok(Default::default());
    }
    let dealt = loop {
        let dealt: Vec<_> = meshes.par_iter().map(|mesh| mesh::deal(mesh, to_grid, grid)).collect();
        let cells = dealt.iter().flat_map(BTreeMap::keys).collect::<BTreeSet<_>>().len();
        match Grid::new(2.0 * grid.cell_size()) {
            _ if cells == 1 => return Ok(Default::default()),
            Ok(coarser) if elements < LEAST_PER_PIECE * cells => grid = coarser,
            _ => break dealt,
        }
    };

    let hands = dealt.iter().enumerate();
    let mut hands: Vec<_> = hands
        .flat_map(|(part, cells)| cells.iter().map(move |(&cell, elements)| (cell, part, elements)))
        .collect();
    hands.sort_unstable_by_key(|&(cell, part, _)| (cell, part));
    let blobs: Vec<_> = (hands.par_iter())
        .map(|&(_, part, elements)| store.put(&mesh::extract(&meshes[part], elements)?))
        .collect();
    let shares = hands.chunk_by(|a, b| a.0 == b.0).map(|hands| {
        let cube = cube_of(grid, hands[0].0);
        let parts = hands.iter().map(|&(_, part, elements)| {
            (part, meshes[part].triangle_count().min((elements.len() / 3) as u32))
        });
        Share {
            key: format!("c{}_{}m", hands[0].0, grid.cell_size()),
            cube: [cube.min(), cube.max()],
            parts: parts.collect(),
        }
    });
    Ok((blobs.into_iter().collect::<Result<_>>()?, shares.collect()))
}
