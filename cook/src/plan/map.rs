//! One map: its sources are placed, their objects find their levels, and the rest is partitioned.

use farfield_streaming::{Aabb, Grid};
use farfield_world::build::{MapDef, Partitioner};
use farfield_world::{ActorDef, ActorId};

use super::{Layout, LevelPlan, Library, MapPlan, Source, named, small, stand_ins, together};
use crate::error::{CookError, Result};
use crate::job::Job;
use crate::proxy;
use crate::scene::{Destination, Object, PERSISTENT, Placed, union};

impl MapPlan {
    pub(super) fn cook(mut self, job: &mut Job, library: &mut Library) -> Result<MapDef> {
        let (grid, range) = self.measures(job, library)?;
        let (mut placed, mut bounds) = self.place(job, library, grid)?;
        together::join(&mut placed, range, &mut job.warnings);
        let (made, served) = named::levels(&mut self, &mut placed)?;
        let stand_ins = stand_ins::levels(&mut placed, grid, range, &mut job.warnings)?;
        if !job.options.scene.keeps_full_ranges {
            small::shorten(&mut placed.objects, grid, range);
        }

        widen_stand_ins(&mut bounds, &self.levels);
        let given = self.levels.into_iter().zip(bounds).map(|(level, bounds)| {
            let is_manual = level.follows_volumes && served.has(level.def.name());
            let def = if is_manual { level.def.manual() } else { level.def };
            match bounds {
                Some(bounds) if !level.stands_for.is_empty() => def.bounds(bounds),
                _ => def,
            }
        });
        let map = self.def.settings(self.settings.with_default_range(range));
        let map = self.layers.into_iter().fold(map, |map, (name, state)| map.layer(name, state));
        let map = map.levels(given).levels(made).levels(stand_ins);

        let Placed { mut actors, objects, drawn, .. } = placed;
        for object in objects {
            let root = &mut actors[object.root];
            let taken = std::mem::replace(root, ActorDef::new(ActorId::from_bits(0), ""));
            *root = send_home(taken, &object);
        }
        let partitioner =
            Partitioner::new().cell_size(grid.cell_size()).limits(job.options.limits.for_world());
        let map = partitioner.partition(map, actors).map_err(CookError::invalid)?;
        let proxies = proxy::add_tiers(job, &Layout::of(&map, grid, range, drawn), self.detail)?;
        Ok(map.levels(proxies))
    }

    /// Its grid and its default range: its own, else the user's, else what its sources suggest.
    fn measures(&self, job: &mut Job, library: &Library) -> Result<(Grid, f64)> {
        let mut suggested = Vec::new();
        for source in self.sources() {
            let scene = library.scene(job, &source.path)?;
            let scale = source.scale();
            suggested.push(scene.suggests.map(|it| [it.cell_size, it.range].map(|it| it * scale)));
        }
        let suggested: Option<Vec<[f64; 2]>> = suggested.into_iter().collect();
        let suggested = suggested.unwrap_or_default().into_iter().filter(|it| it[0] > 0.0);
        let suggested = suggested.max_by(|a, b| a[1].total_cmp(&b[1]));
        let cell_size = self.cell_size.or(job.options.cell_size).or(suggested.map(|it| it[0]));
        let range = self.default_range.or(job.options.range).or(suggested.map(|it| it[1]));
        let grid = Grid::new(cell_size.unwrap_or(super::CELL_SIZE)).map_err(CookError::invalid)?;
        Ok((grid, range.unwrap_or(self.settings.default_range())))
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = &Source> {
        let of_levels = self.levels.iter().flat_map(|level| &level.sources);
        self.persistent.iter().chain(of_levels).chain(&self.scenes)
    }

    /// Also gives the bounds of the geometry in each of `levels`.
    fn place(
        &self,
        job: &mut Job,
        library: &mut Library,
        grid: Grid,
    ) -> Result<(Placed, Vec<Option<Aabb>>)> {
        let mut placed = Placed::with_levels(self.levels.iter().map(|level| level.def.name()));
        for source in self.sources() {
            placed.expect_keys(library.scene(job, &source.path)?, &source.scope);
        }
        let mut place = |sources: &[Source], destination| -> Result<Option<Aabb>> {
            for source in sources {
                library.place(
                    job,
                    &source.path,
                    &source.placement(destination, grid),
                    &mut placed,
                )?;
            }
            Ok(placed.bounds.take())
        };
        place(&self.persistent, Destination::Level(PERSISTENT))?;
        let mut bounds = Vec::new();
        for level in &self.levels {
            let destination = match level.stands_for.as_slice() {
                [] => Destination::Level(level.def.name()),
                _ => Destination::StandIn(level.def.name()),
            };
            bounds.push(place(&level.sources, destination)?);
        }
        place(&self.scenes, Destination::Partitioner)?;
        Ok((placed, bounds))
    }
}

/// Tells the partitioner where the root of an object belongs.
fn send_home(mut root: ActorDef, object: &Object) -> ActorDef {
    let home = &object.home;
    if let Some(level) = home.level() {
        return root.level(&level.name);
    }
    if let Some(range) = home.range {
        root = root.range(range);
    }
    if let Some(anchor) = &object.anchor {
        root = root.anchor(**anchor);
    }
    home.layers.iter().fold(root.always_loaded(home.always), ActorDef::layer)
}

/// A stand-in must be in range wherever what it stands for is, even if simplifying has shrunk it.
fn widen_stand_ins(bounds: &mut [Option<Aabb>], levels: &[LevelPlan]) {
    let mut above = vec![None; bounds.len()];
    for (stand_in, plan) in levels.iter().enumerate() {
        plan.stands_for.iter().for_each(|&level| above[level] = Some(stand_in));
    }
    for level in 0..bounds.len() {
        for stand_in in std::iter::successors(above[level], |&stand_in| above[stand_in]) {
            bounds[stand_in] = union(bounds[stand_in], bounds[level]);
        }
    }
}
