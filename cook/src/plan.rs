//! What to cook, whoever described it: maps and templates, and the source files placed in each.

use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use farfield_streaming::Aabb;
use farfield_world::build::{LevelDef, MapDef, Partitioner};
use farfield_world::{ActorDef, Settings, Transform};
use rustc_hash::FxHashMap;

use crate::error::{CookError, CookErrorKind, Result};
use crate::job::Job;
use crate::scene::{Destination, IdScope, Keys, Placed, Placement, Scene};
use crate::{files, gltf, store};

#[derive(Default)]
pub(crate) struct Plan {
    pub maps: Vec<MapPlan>,
    pub templates: Vec<(String, Source)>,
}

/// One use of a source file.
pub(crate) struct Source {
    pub path: PathBuf,
    pub transform: Transform,
    pub scope: IdScope,
}

pub(crate) struct MapPlan {
    /// With its layers and volumes.
    pub def: MapDef,
    pub settings: Settings,
    pub default_range: Option<f64>,
    pub cell_size: Option<f64>,
    pub persistent: Option<Source>,
    /// To be partitioned.
    pub scenes: Vec<Source>,
    pub levels: Vec<LevelPlan>,
}

pub(crate) struct LevelPlan {
    /// With its rule.
    pub def: LevelDef,
    pub sources: Vec<Source>,
    /// Positions in the map's list of levels. They form no cycle.
    pub stands_for: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct Cooked {
    pub maps: Vec<MapDef>,
    pub templates: Vec<LevelDef>,
}

impl MapPlan {
    pub fn new(name: &str) -> Self {
        Self {
            def: MapDef::new(name),
            settings: Settings::default(),
            default_range: None,
            cell_size: None,
            persistent: None,
            scenes: Vec::new(),
            levels: Vec::new(),
        }
    }

    fn sources(&self) -> impl Iterator<Item = &Source> {
        self.persistent
            .iter()
            .chain(&self.scenes)
            .chain(self.levels.iter().flat_map(|level| &level.sources))
    }

    fn cook(self, job: &mut Job, library: &mut Library) -> Result<MapDef> {
        let options = job.options;
        let cell_size = self.cell_size.unwrap_or(options.cell_size);
        let (mut keys, mut persistent) = (Keys::default(), Vec::new());
        let mut place = |sources: &[Source],
                         destination|
         -> Result<(Vec<ActorDef>, Option<Aabb>)> {
            let (mut actors, mut bounds) = (Vec::new(), None);
            for source in sources {
                let mut placed = library.place(job, source, destination, cell_size, &mut keys)?;
                persistent.append(&mut placed.always_loaded);
                bounds = union(bounds, placed.bounds);
                if actors.is_empty() {
                    actors = placed.actors
                } else {
                    actors.append(&mut placed.actors)
                }
            }
            Ok((actors, bounds))
        };

        let (own, _) = place(self.persistent.as_slice(), Destination::Level)?;
        let (mut levels, mut bounds, mut stands_for) = (Vec::new(), Vec::new(), Vec::new());
        for level in self.levels {
            let destination =
                if level.stands_for.is_empty() { Destination::Level } else { Destination::StandIn };
            let (actors, own) = place(&level.sources, destination)?;
            levels.push(level.def.actors(actors));
            bounds.push(own);
            stands_for.push(level.stands_for);
        }
        let (loose, _) = place(&self.scenes, Destination::Partitioner)?;

        widen_stand_ins(&mut bounds, &stands_for);
        let levels =
            levels.into_iter().zip(bounds).zip(stands_for).map(|((level, bounds), stands_for)| {
                match bounds {
                    Some(bounds) if !stands_for.is_empty() => level.bounds(bounds),
                    _ => level,
                }
            });
        let range = self.default_range.or(options.range).unwrap_or(self.settings.default_range());
        let persistent = LevelDef::new("persistent").actors(own).actors(persistent);
        let map = self
            .def
            .persistent(persistent)
            .settings(self.settings.with_default_range(range))
            .levels(levels);
        let partitioner =
            Partitioner::new().cell_size(cell_size).limits(options.limits.for_world());
        partitioner.partition(map, loose).map_err(CookError::invalid)
    }
}

fn union(a: Option<Aabb>, b: Option<Aabb>) -> Option<Aabb> {
    a.into_iter().chain(b).reduce(|a, b| a.union(b))
}

/// A stand-in must be in range wherever what it stands for is, even if simplifying has shrunk it.
fn widen_stand_ins(bounds: &mut [Option<Aabb>], stands_for: &[Vec<usize>]) {
    let mut above = vec![None; bounds.len()];
    for (stand_in, levels) in stands_for.iter().enumerate() {
        levels.iter().for_each(|&level| above[level] = Some(stand_in));
    }
    for level in 0..bounds.len() {
        for stand_in in std::iter::successors(above[level], |&stand_in| above[stand_in]) {
            bounds[stand_in] = union(bounds[stand_in], bounds[level]);
        }
    }
}

impl Plan {
    /// One map, named after the file, that is all partitioned.
    pub fn of_scene(path: &Path) -> Self {
        let name = store::clean(&files::stem_of(path));
        let mut map = MapPlan::new(if name.is_empty() { "map" } else { &name });
        map.scenes.push(Source {
            path: path.to_owned(),
            transform: Transform::IDENTITY,
            scope: IdScope::default(),
        });
        Self { maps: vec![map], templates: Vec::new() }
    }

    pub fn cook(self, job: &mut Job) -> Result<Cooked> {
        let templates = self.templates.iter().map(|(_, source)| source);
        let mut library =
            Library::import(job, self.maps.iter().flat_map(MapPlan::sources).chain(templates))?;
        let mut cooked = Cooked::default();
        for map in self.maps {
            cooked.maps.push(map.cook(job, &mut library)?);
        }
        for (name, source) in self.templates {
            let placed = library.place(
                job,
                &source,
                Destination::Template,
                f64::INFINITY,
                &mut Keys::default(),
            )?;
            cooked.templates.push(LevelDef::new(name).actors(placed.actors));
        }
        Ok(cooked)
    }
}

/// Each source file by its canonical path, imported once, with the number of uses that it has left.
struct Library(FxHashMap<PathBuf, (Option<Scene>, usize)>);

impl Library {
    /// It goes on past a scene with missing files, to list those of all the scenes.
    fn import<'a>(job: &mut Job, sources: impl Iterator<Item = &'a Source>) -> Result<Self> {
        let (mut scenes, mut missing) = (FxHashMap::default(), Vec::new());
        for source in sources {
            let (_, uses) = match scenes.entry(job.source(&source.path)?) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => match gltf::import(job, &source.path) {
                    Ok(scene) => entry.insert((Some(scene), 0)),
                    Err(error) if error.kind() == CookErrorKind::Missing => {
                        missing.push(error);
                        entry.insert((None, 0))
                    }
                    Err(error) => return Err(error),
                },
            };
            *uses += 1;
        }
        missing.into_iter().reduce(|all, next| all.and(&next)).map_or(Ok(Self(scenes)), Err)
    }

    fn place(
        &mut self,
        job: &mut Job,
        source: &Source,
        destination: Destination,
        cell_size: f64,
        keys: &mut Keys,
    ) -> Result<Placed> {
        let key = job.source(&source.path)?;
        let Some((Some(scene), uses)) = self.0.get_mut(&key) else {
            return Err(CookError::invalid("it was moved during the cook").in_file(&source.path));
        };
        let placement =
            Placement { transform: source.transform, scope: &source.scope, destination, cell_size };
        let placed = scene.place(job, &placement, keys);
        *uses -= 1;
        if *uses == 0 {
            self.0.remove(&key);
        }
        placed
    }
}
