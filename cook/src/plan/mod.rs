//! What to cook, whoever described it: maps and templates, and the source files placed in each.

mod covers;
mod layout;
mod library;
mod map;
mod named;
mod small;
mod stand_ins;
mod together;

use std::path::{Path, PathBuf};

use farfield_streaming::{Grid, LayerState};
use farfield_world::build::{LevelDef, MapDef};
use farfield_world::{Settings, Transform};
use rustc_hash::FxHashMap;

pub(crate) use self::layout::{CellLevel, Layout};
use self::library::Library;
use crate::error::{CookError, Result};
use crate::job::Job;
use crate::options::DetailOptions;
use crate::scene::{Destination, IdScope, Placed, Placement};
use crate::text::folded;
use crate::{files, input, store};

/// In metres, where nothing says otherwise.
const CELL_SIZE: f64 = 128.0;

#[derive(Default)]
pub(crate) struct Plan {
    pub maps: Vec<MapPlan>,
    pub templates: Vec<(String, Vec<Source>)>,
}

/// One use of a source file, or of a folder of them.
pub(crate) struct Source {
    pub path: PathBuf,
    pub transform: Transform,
    pub scope: IdScope,
}

pub(crate) struct MapPlan {
    /// With its volumes, and any actors that come from no file.
    pub def: MapDef,
    pub settings: Settings,
    pub default_range: Option<f64>,
    pub cell_size: Option<f64>,
    pub detail: DetailOptions,
    pub layers: Vec<(String, LayerState)>,
    pub persistent: Vec<Source>,
    /// To be partitioned.
    pub scenes: Vec<Source>,
    pub levels: Vec<LevelPlan>,
    /// Levels that its volumes serve and that only a scene can make, each with the error if none
    /// does.
    pub served: Vec<(String, CookError)>,
}

pub(crate) struct LevelPlan {
    /// With its rule.
    pub def: LevelDef,
    pub sources: Vec<Source>,
    /// Positions in the map's list of levels. They form no cycle.
    pub stands_for: Vec<usize>,
    /// It states no rule, so it is left to its volumes if it has any.
    pub follows_volumes: bool,
}

#[derive(Default)]
pub(crate) struct Cooked {
    pub maps: Vec<MapDef>,
    pub templates: Vec<LevelDef>,
    /// To write even if no actor has them.
    pub assets: Vec<String>,
}

impl MapPlan {
    pub fn new(name: &str) -> Self {
        Self {
            def: MapDef::new(name),
            settings: Settings::default(),
            default_range: None,
            cell_size: None,
            detail: DetailOptions::default(),
            layers: Vec::new(),
            persistent: Vec::new(),
            scenes: Vec::new(),
            levels: Vec::new(),
            served: Vec::new(),
        }
    }
}

impl Plan {
    /// One map that is all partitioned.
    pub fn of_scene(name: &str, path: &Path) -> Self {
        let name = store::clean(name);
        let mut map = MapPlan::new(if name.is_empty() { "map" } else { &name });
        map.scenes.push(Source {
            path: path.to_owned(),
            transform: Transform::IDENTITY,
            scope: IdScope::default(),
        });
        Self { maps: vec![map], templates: Vec::new() }
    }

    pub fn cook(mut self, job: &mut Job) -> Result<Cooked> {
        for sources in self.lists() {
            for source in std::mem::take(sources) {
                source.unfold(job, sources)?;
            }
        }
        self.note_ranges(job)?;
        let mut library = Library::import(job, self.lists().flat_map(|sources| &*sources))?;
        let mut cooked = Cooked { assets: library.kept(), ..Cooked::default() };
        for map in self.maps {
            cooked.maps.push(map.cook(job, &mut library)?);
        }
        let grid =
            Grid::new(job.options.cell_size.unwrap_or(CELL_SIZE)).map_err(CookError::invalid)?;
        for (name, sources) in self.templates {
            let mut placed = Placed::default();
            for source in &sources {
                let placement = source.placement(Destination::Template, grid);
                library.place(job, &source.path, &placement, &mut placed)?;
            }
            cooked.templates.push(LevelDef::new(name).actors(placed.actors));
        }
        Ok(cooked)
    }

    /// Importers need these for what is seen from elsewhere than where it lies.
    fn note_ranges(&self, job: &mut Job) -> Result<()> {
        let of_maps =
            self.maps.iter().flat_map(|map| map.sources().map(|it| (it, map.default_range)));
        let of_templates = self.templates.iter().flat_map(|(_, sources)| sources);
        for (source, range) in of_maps.chain(of_templates.map(|it| (it, None))) {
            let range = range.or(job.options.range).map(|metres| metres / source.scale());
            let file = job.source(&source.path)?;
            job.ranges.entry(file).or_default().push(range.filter(|range| range.is_finite()));
        }
        Ok(())
    }

    fn lists(&mut self) -> impl Iterator<Item = &mut Vec<Source>> {
        let of_maps = self.maps.iter_mut().flat_map(|map| {
            let of_levels = map.levels.iter_mut().map(|level| &mut level.sources);
            [&mut map.persistent, &mut map.scenes].into_iter().chain(of_levels)
        });
        of_maps.chain(self.templates.iter_mut().map(|(_, sources)| sources))
    }
}

impl Source {
    /// Adds it to `files` in metres: itself, or if it is a folder each scene in it.
    fn unfold(mut self, job: &mut Job, files: &mut Vec<Self>) -> Result<()> {
        self.transform = self.transform * job.options.scene.to_metres();
        if !self.path.is_dir() {
            files.push(self);
            return Ok(());
        }
        let refuse = |message: String| Err(CookError::invalid(message).in_file(&self.path));
        let mut seen = FxHashMap::default();
        for path in input::scenes_in(job, &self.path)? {
            // Without its extension, so that ids survive exporting as GLB instead.
            let name = files::label(&self.path, &path.with_extension(""));
            if let Some(other) = seen.insert(folded(&name), path.clone()) {
                let (a, b) = (other.display(), path.display());
                return refuse(format!("{a} and {b} would be the same scene; keep one of them"));
            }
            let root = self.scope.root.as_ref().map(|root| format!("{root}\n{name}"));
            let scope = IdScope { root: root.or(Some(name)), ..self.scope.clone() };
            files.push(Self { path, transform: self.transform, scope });
        }
        if seen.is_empty() {
            let others = "name a Tiled map, a Tiled world or a manifest by its file";
            return refuse(format!("the folder has no .gltf or .glb file; {others}"));
        }
        Ok(())
    }

    /// The metres in one of its units.
    fn scale(&self) -> f64 {
        let [x, y, z] = self.transform.cols()[0];
        (x * x + y * y + z * z).sqrt()
    }

    fn placement<'a>(&'a self, destination: Destination<'a>, grid: Grid) -> Placement<'a> {
        Placement { transform: self.transform, scope: &self.scope, destination, grid }
    }
}
