//! Distant detail: tiers of merged, simplified stand-ins over a map's cells.
//!
//! In the first tier each cell has a proxy of its own. Levels under one stand-in load together, so
//! anything else would load more at full detail than a viewer's range asks for. Each later tier
//! joins blocks of two by two, and doubles both the range and the error.

mod block;
mod crowd;
mod models;
mod payload;
mod rays;
mod sets;
mod shape;
mod simplify;
mod source;
mod surface;

use std::collections::BTreeMap;
use std::sync::Arc;

use farfield_content::{MATERIAL_KIND, MESH_KIND, MODEL_KIND, Material, Model, Part};
use farfield_streaming::{Aabb, Cell, Grid};
use farfield_world::build::LevelDef;
use farfield_world::{ActorDef, ActorId, Transform};
use glam::DVec3;

use self::block::{Block, Content, Grain};
use self::models::Models;
use crate::Stage;
use crate::error::{CookError, Result};
use crate::job::Job;
use crate::options::DetailOptions;
use crate::plan::{CellLevel, Layout};
use crate::split::cube_of;
use crate::store::{Asset, Blob, Draft, Store};

/// In metres per kilometre.
const DEFAULT_ERROR: f64 = 3.0;
const MOST_TIERS: u32 = 24;
/// The class of a proxy's actor, and the start of its level's name.
const CLASS: &str = "proxy";

struct Proxy<'a> {
    name: String,
    stands_for: Vec<String>,
    /// Decides its block in the next tier.
    cube: Aabb,
    /// Of what it stands for, which it must be in range wherever that is.
    bounds: Aabb,
    block: Block<'a>,
}

/// A proxy that is yet to be built.
struct Order<'a, 'b> {
    name: String,
    stands_for: Vec<String>,
    cube: Aabb,
    bounds: Aabb,
    /// The least distance that it is seen from.
    nearest: f64,
    content: Content<'a, 'b>,
}

/// The stand-ins to add to a partitioned map.
pub(crate) fn add_tiers(
    job: &mut Job,
    layout: &Layout,
    own: DetailOptions,
) -> Result<Vec<LevelDef>> {
    let options = own.or(job.options.detail);
    // A proxy cannot follow a data layer, nor hide what is meant to vanish at a short range.
    let range = |level: &CellLevel| level.range.unwrap_or(layout.default_range);
    let cells: Vec<(&CellLevel, Aabb)> = (layout.levels.iter())
        .filter(|level| level.layers.is_empty() && range(level) >= layout.default_range)
        .filter_map(|level| Some((level, union(level.drawn.iter().map(|drawn| drawn.bounds))?)))
        .collect();
    let all = union(cells.iter().map(|&(_, bounds)| bounds));
    let Some(all) = all.filter(|_| options.proxies != Some(false)) else { return Ok(Vec::new()) };
    let horizon = options.horizon.unwrap_or(DVec3::from(all.size()).length());
    let slope = options.proxy_error.unwrap_or(DEFAULT_ERROR) / 1000.0;

    let (models, mut tiers) = (Models::new(&job.store), Vec::<(f64, Vec<Proxy>)>::new());
    for tier in 1..=MOST_TIERS {
        let doubling = f64::from(1_u32 << (tier - 1));
        let nearest = layout.default_range * doubling;
        if nearest / 2.0 >= horizon {
            break;
        }
        let grid = Grid::new(layout.grid.cell_size() * doubling).map_err(CookError::invalid)?;
        // Past the horizon, only a cell whose own range ends short of it still needs one.
        let finer = tiers.last().filter(|_| nearest < horizon);
        let finer = finer.map_or(&[][..], |(_, proxies)| proxies);
        let entering = cells
            .iter()
            .filter(|(level, _)| nearest / 2.0 < range(level) && range(level) <= nearest)
            .filter(|(level, _)| range(level) < horizon);
        let orders: Vec<Order> = entering
            .map(|&(level, bounds)| Order {
                name: format!("{CLASS}{tier}/{}", level.name),
                stands_for: vec![level.name.clone()],
                cube: cube_of(layout.grid, level.cell),
                bounds,
                nearest: range(level),
                content: Content::Cell(&level.drawn),
            })
            .chain(blocks(finer, grid, tier, nearest))
            .collect();
        let mut proxies = job.options.reporter.map(Stage::Proxies, &orders, |order| {
            let grain = Grain {
                error: (order.nearest * slope) as f32,
                large: layout.grid.cell_size() / 2.0,
            };
            let block = Block::build(&models, &order.content, order.bounds, grain)?;
            let (name, stands_for) = (order.name.clone(), order.stands_for.clone());
            Ok(Proxy { name, stands_for, cube: order.cube, bounds: order.bounds, block })
        })?;
        proxies.retain(|proxy| proxy.block.mesh.is_some());
        tiers.push((options.horizon.unwrap_or(f64::INFINITY).min(2.0 * nearest), proxies));
    }
    // Coarse first, so that the horizon is one short stretch of the file.
    let proxies: Vec<_> =
        tiers.iter().rev().flat_map(|(range, tier)| tier.iter().map(|it| (*range, it))).collect();
    if let Some((_, proxy)) = proxies.iter().find(|(_, proxy)| proxy.block.is_grey) {
        let what = "KTX2 textures are grey in proxies; cook from PNG or JPEG to have their colours";
        job.warnings.note(what, format_args!("level {:?} of map {:?}", proxy.name, layout.map));
    }
    let meshes: Vec<_> =
        proxies.iter().filter_map(|(_, proxy)| Some((&*proxy.name, proxy.block.mesh?))).collect();
    let models = name_models(&mut job.store, &layout.map, &meshes)?;
    Ok(proxies
        .iter()
        .zip(models)
        .map(|((range, proxy), model)| level(proxy, &model, *range))
        .collect())
}

fn union(boxes: impl Iterator<Item = Aabb>) -> Option<Aabb> {
    boxes.reduce(|a, b| a.union(b))
}

/// Groups finer proxies by the cells of `grid`. One that is larger than those stays alone.
fn blocks<'a, 'b>(
    finer: &'b [Proxy<'a>],
    grid: Grid,
    tier: u32,
    nearest: f64,
) -> Vec<Order<'a, 'b>> {
    let mut groups = BTreeMap::<Cell, Vec<&Proxy>>::new();
    for proxy in finer {
        groups.entry(grid.cell_of(&proxy.cube)).or_default().push(proxy);
    }
    let order = |(cell, group): (Cell, Vec<&'b Proxy<'a>>)| {
        Some(Order {
            name: format!("{CLASS}{tier}/b{cell}"),
            stands_for: group.iter().map(|proxy| proxy.name.clone()).collect(),
            cube: cube_of(grid, cell),
            bounds: union(group.iter().map(|proxy| proxy.bounds))?,
            nearest,
            content: Content::Finer(group.iter().map(|proxy| &proxy.block).collect()),
        })
    };
    groups.into_iter().filter_map(order).collect()
}

/// A model for each named mesh of so many triangles. All share one material.
fn name_models(
    store: &mut Store,
    map: &str,
    meshes: &[(&str, (Blob, u32))],
) -> Result<Vec<Arc<Asset>>> {
    let draft = |folder: &str, name: &str, blob, dependencies| Draft {
        folder: format!("{folder}/{map}"),
        name: Some(name.to_owned()),
        blob,
        dependencies,
    };
    let mut matte = Material::default();
    matte.metallic = 0.0;
    let matte = store.put(&matte.write().map_err(CookError::invalid)?)?;
    let material =
        store.name(MATERIAL_KIND, &[draft("materials", CLASS, matte, Vec::new())]).remove(0);

    let drafts: Vec<_> =
        meshes.iter().map(|&(name, (blob, _))| draft("meshes", name, blob, Vec::new())).collect();
    let mut models = Vec::with_capacity(meshes.len());
    for (&(name, (_, triangles)), mesh) in meshes.iter().zip(store.name(MESH_KIND, &drafts)) {
        let payload = Model::write(&[Part::new(&mesh.name, Some(&material.name), triangles)]);
        let blob = store.put(&payload.map_err(CookError::invalid)?)?;
        models.push(draft("models", name, blob, vec![mesh, material.clone()]));
    }
    Ok(store.name(MODEL_KIND, &models))
}

fn level(proxy: &Proxy, model: &Asset, range: f64) -> LevelDef {
    let actor =
        ActorDef::new(ActorId::from_name(CLASS).distinguished(proxy.name.as_bytes()), &proxy.name)
            .class(CLASS)
            .transform(Transform::from_translation(proxy.block.origin.into()))
            .bounds(proxy.bounds)
            .asset(&model.name);
    let level = LevelDef::new(&proxy.name).range(range).actor(actor);
    proxy.stands_for.iter().fold(level, LevelDef::stands_in_for)
}
