//! What an archive holds, read back from the archive alone.

use std::io;

use farfield_content::{
    COLLISION_KIND, MESH_KIND, MODEL_KIND, Mesh, Model, TILE_CHUNK_KIND, TileChunk,
};
use farfield_loader::{Archive, Kind};
use farfield_streaming::Aabb;
use farfield_world::inspect::{ActorInfo, Inspector, LevelContents, LevelInfo};
use farfield_world::{ActorId, Value, WorldLimits};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{CookError, CookErrorKind, Result};

/// The cooker's warnings, one a line. Absent if there were none.
pub(crate) const WARNINGS_PACKAGE: &str = "cook/warnings";
pub(crate) const WARNINGS_KIND: Kind = Kind::new(*b"NOTE");

/// About how many actors are in memory at once.
const BATCH_ACTORS: u64 = 1 << 15;

/// The totals of an archive, over all its maps. Templates count only toward packages and bytes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    levels: u64,
    actors: u64,
    packages: u64,
    stored_bytes: u64,
    decoded_bytes: u64,
    triangles: u64,
    bounds: Option<Aabb>,
    warnings: Vec<String>,
}

impl Summary {
    /// The levels, with the persistent ones and stand-ins.
    pub fn levels(&self) -> u64 {
        self.levels
    }

    /// The actors in those levels, with the one that holds each map's settings.
    pub fn actors(&self) -> u64 {
        self.actors
    }

    /// The packages of every kind.
    pub fn packages(&self) -> u64 {
        self.packages
    }

    /// The sum of the packages' sizes in the file.
    pub fn stored_bytes(&self) -> u64 {
        self.stored_bytes
    }

    /// The sum of the packages' sizes once decompressed.
    pub fn decoded_bytes(&self) -> u64 {
        self.decoded_bytes
    }

    /// The triangles as placed, at full detail: a model counts once for each actor that draws it.
    pub fn triangles(&self) -> u64 {
        self.triangles
    }

    /// The box around all geometry at full detail; `None` if there is none.
    pub fn bounds(&self) -> Option<Aabb> {
        self.bounds
    }

    /// What the cook left out or guessed, one line for each kind.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// One actor of a [survey](crate::Cooker::survey).
#[derive(Clone, Copy)]
pub struct ActorFacts<'a> {
    actor: ActorInfo<'a>,
    map: &'a str,
    level: &'a str,
    detail: u8,
    triangles: u64,
    bounds: Option<Aabb>,
}

impl<'a> ActorFacts<'a> {
    /// Its id, unique within its map.
    pub fn id(&self) -> ActorId {
        self.actor.id()
    }

    /// Its name, which may be empty.
    pub fn name(&self) -> &'a str {
        self.actor.name()
    }

    /// The name of its map.
    pub fn map(&self) -> &'a str {
        self.map
    }

    /// The name of its level.
    pub fn level(&self) -> &'a str {
        self.level
    }

    /// 0 is full detail; more means that its level is a stand-in.
    pub fn detail(&self) -> u8 {
        self.detail
    }

    /// The triangles of its own models, meshes and tiles, without its children's. Other kinds of asset
    /// count 0.
    pub fn triangles(&self) -> u64 {
        self.triangles
    }

    /// The bounds of its own geometry in the world; `None` if it has none, or only collision.
    pub fn bounds(&self) -> Option<Aabb> {
        self.bounds
    }

    /// Its properties, in the order of their keys.
    pub fn properties(&self) -> impl Iterator<Item = (&'a str, Value)> + use<'a> {
        self.actor.properties().map(|(key, value)| (key, value.to_value()))
    }

    /// The rest of it: class, tags, parent, transform, assets and flags.
    pub fn info(&self) -> ActorInfo<'a> {
        self.actor
    }
}

pub(crate) fn within(
    archive: &Archive,
    limits: WorldLimits,
    mut each_actor: impl FnMut(ActorFacts<'_>) -> io::Result<()>,
) -> Result<Summary> {
    let mut summary = Summary::default();
    for entry in archive.entries() {
        let entry = entry.map_err(CookError::archive)?;
        summary.packages += 1;
        summary.stored_bytes = summary.stored_bytes.saturating_add(entry.stored_bytes());
        summary.decoded_bytes = summary.decoded_bytes.saturating_add(entry.decoded_bytes());
        if entry.kind() == WARNINGS_KIND && entry.name() == WARNINGS_PACKAGE {
            let text = archive.read(WARNINGS_PACKAGE).map_err(CookError::archive)?;
            summary.warnings = String::from_utf8_lossy(&text).lines().map(str::to_owned).collect();
        }
    }

    if archive.is_patch() {
        return Ok(summary);
    }

    let inspector = Inspector::new(archive).limits(limits);
    let mut counts = FxHashMap::<String, Option<u64>>::default();
    for map in inspector.maps().map_err(CookError::archive)? {
        let info = inspector.map(&map).map_err(CookError::archive)?;
        let levels: Vec<_> = info.levels().collect();
        for batch in batches(&levels) {
            let contents = read_levels(archive, &inspector, batch, &mut counts)?;
            for (level, contents) in batch.iter().zip(contents) {
                summary.levels += 1;
                for actor in contents.actors() {
                    let triangles = actor
                        .assets()
                        .filter_map(|asset| counts[asset])
                        .reduce(u64::saturating_add);
                    let has_geometry = |bounds: &Aabb| match triangles {
                        Some(_) => true,
                        // Collision is not drawn, and a group may have a point to stream by.
                        None => actor.assets().next().is_none() && bounds.size() != [0.0; 3],
                    };
                    let (triangles, bounds) =
                        (triangles.unwrap_or(0), actor.bounds().filter(has_geometry));
                    summary.actors += 1;
                    if level.detail() == 0 {
                        summary.triangles = summary.triangles.saturating_add(triangles);
                        summary.bounds =
                            summary.bounds.into_iter().chain(bounds).reduce(|a, b| a.union(b));
                    }
                    let facts = ActorFacts {
                        actor,
                        map: &map,
                        level: level.name(),
                        detail: level.detail(),
                        triangles,
                        bounds,
                    };
                    each_actor(facts).map_err(|error| CookError::new(CookErrorKind::Io, error))?;
                }
            }
        }
    }
    Ok(summary)
}

fn batches<'a, 'b>(mut levels: &'a [LevelInfo<'b>]) -> impl Iterator<Item = &'a [LevelInfo<'b>]> {
    std::iter::from_fn(move || {
        let mut actors = 0;
        let has_room = |level: &&LevelInfo| {
            let before = actors;
            actors += u64::from(level.actor_count()) + 16;
            before < BATCH_ACTORS
        };
        let count = levels.iter().take_while(has_room).count();
        levels.split_off(..count).filter(|batch| !batch.is_empty())
    })
}

/// Also counts the triangles of each asset that they are the first to use.
fn read_levels(
    archive: &Archive,
    inspector: &Inspector,
    levels: &[LevelInfo],
    counts: &mut FxHashMap<String, Option<u64>>,
) -> Result<Vec<LevelContents>> {
    let read: Vec<_> = levels.par_iter().map(|level| inspector.level(level)).collect();
    let read = read.into_iter().collect::<Result<Vec<_>, _>>().map_err(CookError::archive)?;
    let (assets, mut seen) = (read.iter().flat_map(LevelContents::assets), FxHashSet::default());
    let fresh: Vec<_> =
        assets.filter(|asset| !counts.contains_key(*asset) && seen.insert(*asset)).collect();
    let found: Vec<_> = fresh.par_iter().map(|asset| triangles_of(archive, asset)).collect();
    for (asset, count) in fresh.into_iter().zip(found) {
        counts.insert(asset.to_owned(), count?);
    }
    Ok(read)
}

/// `None` for collision.
fn triangles_of(archive: &Archive, asset: &str) -> Result<Option<u64>> {
    let kind = archive.entry(asset).map_err(CookError::archive)?.map(|entry| entry.kind());
    if !matches!(kind, Some(MODEL_KIND | MESH_KIND | TILE_CHUNK_KIND)) {
        return Ok((kind != Some(COLLISION_KIND)).then_some(0));
    }
    let bytes = archive.read(asset).map_err(CookError::archive)?;
    let count = match kind {
        Some(MODEL_KIND) => Model::parse(&bytes).map(|model| model.triangle_count()),
        Some(TILE_CHUNK_KIND) => TileChunk::parse(&bytes).map(|chunk| chunk.triangle_count()),
        _ => Mesh::parse(&bytes).map(|mesh| mesh.triangle_count().into()),
    };
    // An engine may use these kinds for formats of its own. Damage is caught by the archive's
    // checksums.
    Ok(Some(count.unwrap_or(0)))
}
