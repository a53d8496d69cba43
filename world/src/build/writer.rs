use std::fmt;
use std::sync::{Mutex, OnceLock, PoisonError};

use farfield_loader::{ArchiveWriter, Codec, Encoded, Kind, Written};
use farfield_streaming::{Aabb, LevelId};

use super::asset_graph::AssetGraph;
use super::{AssetDef, AssetProvider, BuildError, LevelDef, MapDef, resolve};
use crate::data::{ActorDef, ActorId};
use crate::format::{
    self, Catalog, DIRECTORY_KIND, Directory, LEVEL_KIND, LevelData, LevelEncoder, MAP_KIND,
    MAP_LIST_KIND, MapParts, WorldLimits,
};

const NO_DEPENDENCIES: &[&str] = &[];
/// About how many actors are encoded before any is written.
const BATCH_ACTORS: usize = 1 << 15;

type Executor = dyn Fn(usize, &(dyn Fn(usize) + Sync)) + Send;

/// A level's package, plain and compressed.
type Prepared = Result<(LevelData, Encoded), BuildError>;

/// Writes maps, templates and their assets to an archive.
///
/// Nothing replaces the archive's file until [`finish`](Self::finish) succeeds. Package names that
/// start with `@` are the writer's own.
pub struct WorldWriter {
    archive: ArchiveWriter,
    assets: AssetGraph,
    catalog: Catalog,
    limits: WorldLimits,
    progress: Box<dyn FnMut(u64, u64) + Send>,
    executor: Box<Executor>,
    /// What opening the default map reads. It is written last, with the list of maps.
    opening: Vec<(String, Kind, Encoded)>,
    /// The error that left a map half written.
    broken: Option<BuildError>,
}

impl WorldWriter {
    /// Takes over an archive, with its codec and anything already in it.
    pub fn new(archive: ArchiveWriter) -> Self {
        Self {
            archive,
            assets: AssetGraph::default(),
            catalog: Catalog::default(),
            limits: WorldLimits::default(),
            progress: Box::new(|_, _| {}),
            executor: Box::new(|count, task| (0..count).for_each(task)),
            opening: Vec::new(),
            broken: None,
        }
    }

    /// Replaces the default limits. The runtime needs limits as high.
    pub fn set_limits(&mut self, limits: WorldLimits) {
        self.limits = limits;
    }

    /// Calls `progress` as a map is written, with how many of its levels are done and their total.
    pub fn on_progress(&mut self, progress: impl FnMut(u64, u64) + Send + 'static) {
        self.progress = Box::new(progress);
    }

    /// Lets a thread pool encode and compress levels. `executor` must call its task with each
    /// number below its count, in any order and on any threads, before it returns. The archive is
    /// the same as without it.
    pub fn set_executor(
        &mut self,
        executor: impl Fn(usize, &(dyn Fn(usize) + Sync)) + Send + 'static,
    ) {
        self.executor = Box::new(executor);
    }

    /// The archive, to change the codec or add other packages. Actors may use a package added this
    /// way, but its dependencies are then found when it loads, and not listed with the level's.
    pub fn archive(&mut self) -> &mut ArchiveWriter {
        &mut self.archive
    }

    /// Writes an asset now, whether or not an actor uses it. No provider is asked for it later.
    pub fn add_asset(&mut self, name: &str, asset: AssetDef) -> Result<(), BuildError> {
        self.assets.add(&mut self.archive, name, &asset)
    }

    /// Writes the asset called `name`, and those that it needs, unless they have been written.
    pub fn require_asset(
        &mut self,
        name: &str,
        assets: &mut dyn AssetProvider,
    ) -> Result<(), BuildError> {
        let written = self.assets.flatten(&mut self.archive, assets, [name].into_iter());
        written.map(drop).map_err(|(_, error)| error)
    }

    /// Writes a level outside any map, to be instanced or spawned from at run time.
    /// Its rule, layers and stand-ins are not kept.
    pub fn add_template(
        &mut self,
        template: LevelDef,
        assets: &mut dyn AssetProvider,
    ) -> Result<(), BuildError> {
        let name = template.name.clone();
        let level = prepare(template, &self.limits, self.archive.codec());
        let data = self.write_level(&format::template_package(&name), level, assets);
        let bounds = data.map_err(|error| error.within("template", &name))?.bounds();
        self.catalog.add_template(name, bounds);
        Ok(())
    }

    /// Writes a map: each level after the assets that it is the first to need. The first map of an
    /// archive is its default.
    ///
    /// If it fails with some of the map written, [`finish`](Self::finish) fails too.
    pub fn add_map(
        &mut self,
        map: MapDef,
        assets: &mut dyn AssetProvider,
    ) -> Result<MapSummary, BuildError> {
        let name = map.name.clone();
        let named = |error: BuildError| error.within("map", &name);
        if self.catalog.maps().contains(&name) {
            return Err(named(BuildError::invalid("the archive already has a map of that name")));
        }
        let parts = resolve::resolve(&map, &self.limits).map_err(named)?;
        let directory = resolve::directory(&map.levels).map_err(named)?;
        let written = self.write_map(parts, map.levels, &directory, assets).map_err(named);
        match &written {
            Ok(_) => self.catalog.add_map(name),
            Err(error) => _ = self.broken.get_or_insert_with(|| error.clone()),
        }
        written
    }

    /// Writes the list of maps and templates, and finishes the archive.
    pub fn finish(mut self) -> Result<Written, BuildError> {
        if let Some(error) = self.broken {
            return Err(error);
        }
        if !self.catalog.is_empty() {
            self.archive.begin_opening();
            for (package, kind, encoded) in &self.opening {
                self.archive.add_encoded(package, *kind, encoded, NO_DEPENDENCIES)?;
            }
            let list = self.catalog.encode()?;
            self.archive.add(format::MAPS_PACKAGE, MAP_LIST_KIND, &list, NO_DEPENDENCIES)?;
        }
        Ok(self.archive.finish()?)
    }

    fn write_map(
        &mut self,
        mut parts: MapParts,
        levels: Vec<LevelDef>,
        directory: &[(ActorId, u32)],
        assets: &mut dyn AssetProvider,
    ) -> Result<MapSummary, BuildError> {
        let total = levels.len() as u64;
        let mut mobiles: Vec<ActorDef> = Vec::new();
        (self.progress)(0, total);
        let (mut levels, mut batch) = (levels.into_iter(), Vec::new().into_iter());
        for (row, index) in parts.levels.iter_mut().zip(0u32..) {
            if batch.len() == 0 {
                batch = self.prepare_some(&mut levels).into_iter();
            }
            let level = batch.next().expect("each row has a level");
            let package = format::level_package(&parts.name, &row.name);
            let data = self.write_level(&package, level, assets);
            let data = data.map_err(|error| error.within("level", &row.name))?;
            (row.bounds, row.actors) = (data.bounds(), data.len());
            parts.digest = xxhash_rust::xxh3::xxh3_64_with_seed(data.bytes(), parts.digest);
            for root in data.mobile_roots() {
                let tree = root..data.actor(root).subtree_end();
                mobiles.extend(tree.map(|actor| data.actor(actor).to_def()));
                parts.mobile_homes.push(LevelId::from_index(index));
            }
            (self.progress)(u64::from(index) + 1, total);
        }

        let bytes = Directory::encode(parts.levels.len(), directory)?;
        let package = format::directory_package(&parts.name);
        self.archive.add(&package, DIRECTORY_KIND, &bytes, NO_DEPENDENCIES)?;
        if !mobiles.is_empty() {
            let data =
                LevelEncoder::new(&self.limits).exact().encode(&mobiles).map_err(|error| {
                    BuildError::invalid(format_args!("its mobile actors make one level: {error}"))
                })?;
            let package = format::mobiles_package(&parts.name);
            self.write_head(package, LEVEL_KIND, data.bytes())?;
        }
        let package = format::map_package(&parts.name);
        self.write_head(package, MAP_KIND, &parts.encode()?)?;
        Ok(MapSummary {
            levels: total,
            actors: directory.len() as u64,
            bounds: parts.levels.iter().filter_map(|row| row.bounds).reduce(|a, b| a.union(b)),
        })
    }

    /// Writes a package that is read when its map is opened.
    fn write_head(&mut self, package: String, kind: Kind, bytes: &[u8]) -> Result<(), BuildError> {
        if self.catalog.maps().is_empty() {
            self.opening.push((package, kind, Encoded::new(bytes, self.archive.codec())?));
            return Ok(());
        }
        Ok(self.archive.add(&package, kind, bytes, NO_DEPENDENCIES)?)
    }

    fn prepare_some(&self, levels: &mut impl Iterator<Item = LevelDef>) -> Vec<Prepared> {
        let (mut slots, mut actors) = (Vec::new(), 0);
        while actors < BATCH_ACTORS
            && let Some(level) = levels.next()
        {
            actors += level.actors.len() + 16;
            slots.push((Mutex::new(Some(level)), OnceLock::new()));
        }
        let (limits, codec) = (&self.limits, self.archive.codec());
        (self.executor)(slots.len(), &|index| {
            let (level, prepared) = &slots[index];
            let level = level.lock().unwrap_or_else(PoisonError::into_inner).take();
            level.into_iter().for_each(|level| _ = prepared.set(prepare(level, limits, codec)));
        });
        let skipped = || Err(BuildError::invalid("the writer's executor skipped it"));
        slots
            .into_iter()
            .map(|(_, prepared)| prepared.into_inner().unwrap_or_else(skipped))
            .collect()
    }

    fn write_level(
        &mut self,
        package: &str,
        level: Prepared,
        provider: &mut dyn AssetProvider,
    ) -> Result<LevelData, BuildError> {
        let (data, encoded) = level?;
        let names = (0..data.asset_count()).map(|asset| data.asset_name(asset));
        let needs = self.assets.flatten(&mut self.archive, provider, names);
        let needs = needs.map_err(|(asset, error)| {
            let mut actors = (0..data.len()).map(|actor| data.actor(actor));
            let user = actors.find(|actor| actor.assets().any(|at| data.asset_name(at) == asset));
            error.within("actor", user.expect("an actor named the asset").name())
        })?;
        self.archive.add_encoded(package, LEVEL_KIND, &encoded, &needs)?;
        Ok(data)
    }
}

fn prepare(level: LevelDef, limits: &WorldLimits, codec: Codec) -> Prepared {
    let data = level.into_data(limits)?;
    let encoded = Encoded::new(data.bytes(), codec)?;
    Ok((data, encoded))
}

impl fmt::Debug for WorldWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WorldWriter").field("maps", &self.catalog.maps()).finish_non_exhaustive()
    }
}

/// What [`WorldWriter::add_map`] wrote.
#[derive(Clone, Debug, PartialEq)]
pub struct MapSummary {
    levels: u64,
    actors: u64,
    bounds: Option<Aabb>,
}

impl MapSummary {
    /// How many levels the map has, with the persistent one.
    pub fn levels(&self) -> u64 {
        self.levels
    }

    /// How many actors they hold, with settings actors and those of stand-ins.
    pub fn actors(&self) -> u64 {
        self.actors
    }

    /// The union of its levels' bounds; `None` if nothing in it has a place.
    pub fn bounds(&self) -> Option<Aabb> {
        self.bounds
    }
}
