//! The Tiled importer: a map or a world to a [`Scene`], with its assets in the job's store.
//!
//! The `tiled` crate reads no JSON, and opens files and inflates layers by its own rules. So both
//! syntaxes are read here, into one model.

mod actors;
mod chunks;
mod grid;
mod images;
mod meaning;
mod model;
mod properties;
mod read;
mod tileset;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use self::actors::Site;
use self::chunks::Painter;
use self::grid::{Point, Rect};
use self::model::{CHUNK, Map};
use self::read::{Entry, Input, Reader};
use self::tileset::CookedTileset;
use crate::error::Result;
use crate::files::relative;
use crate::job::Job;
use crate::scene::{Measures, Scene};
use crate::{Stage, files};

/// The default range, in tiles: past the corners of a screen of 48 by 27.
const RANGE: f64 = 32.0;

/// Tilesets and templates count, so that the importer can say what they are.
pub(crate) fn is_its_file(path: &Path) -> bool {
    match files::extension_of(path).as_str() {
        "tmx" | "tmj" | "world" | "xml" | "tsx" | "tsj" | "tx" | "tj" => true,
        "json" => read::is_tiled_json(path),
        _ => false,
    }
}

pub(crate) fn import(job: &mut Job, path: &Path) -> Result<Scene> {
    let ranges = job.ranges.get(&job.source(path)?).cloned().unwrap_or_else(|| vec![None]);
    let import = Import {
        ranges,
        reader: Reader::new(job),
        scene: Scene::new(path),
        tilesets: BTreeMap::new(),
        tile_width: None,
        stack: Stack::default(),
    };
    import.run(path).map_err(|error| error.in_file(path))
}

struct Import<'a, 'b> {
    reader: Reader<'a, 'b>,
    scene: Scene,
    /// As [`Job::ranges`] has them for the input.
    ranges: Vec<Option<f64>>,
    tilesets: BTreeMap<usize, Arc<CookedTileset>>,
    /// That of the first map, in pixels.
    tile_width: Option<f64>,
    stack: Stack,
}

impl Import<'_, '_> {
    fn run(mut self, path: &Path) -> Result<Scene> {
        match self.reader.input(path)? {
            Input::Map(map) => self.add(&map, path, "", [0.0; 2])?,
            Input::World(entries) => self.add_world(path, &entries)?,
        }
        self.reader.refuse_missing()?;
        Ok(self.scene)
    }

    /// It holds one map at a time.
    fn add_world(&mut self, world: &Path, entries: &[Entry]) -> Result<()> {
        let mut uses = BTreeMap::<String, usize>::new();
        for (done, Entry { path, offset }) in (0..).zip(entries) {
            self.reader.job.options.reporter.report(Stage::Reading, done, entries.len() as u64);
            // With no extension, so that ids outlast a change of syntax.
            let name = relative(files::folder_of(world), &path.with_extension(""));
            let count = *uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
            let scope = if count == 1 { format!("{name}/") } else { format!("{name}/{count}/") };
            let map = self.reader.map_file(path)?;
            self.add(&map, path, &scope, *offset).map_err(|error| error.in_file(path))?;
        }
        Ok(())
    }

    fn add(&mut self, map: &Map, path: &Path, scope: &str, offset: Point) -> Result<()> {
        if self.reader.lacks_files() {
            return Ok(());
        }
        let Reader { job, classes, .. } = &mut self.reader;
        let (options, name) = (job.options, relative(&job.root, &path.with_extension("")));
        let tile_width = *self.tile_width.get_or_insert(map.grid.cell[0].into());
        let pixels_per_metre = options.tiles.pixels_per_metre.unwrap_or(tile_width);
        let [cell_size, range] = [CHUNK as f64, RANGE].map(|it| it * tile_width / pixels_per_metre);
        self.scene.suggests = Some(Measures { cell_size, range });

        let all = self.ranges.iter().map(|stated| stated.unwrap_or(range) * pixels_per_metre);
        let ranges = [all.clone().fold(f64::INFINITY, f64::min), all.fold(0.0, f64::max)];
        let site = Site { name: &name, scope, offset, first_node: self.scene.nodes.len(), ranges };
        let mut painter = Painter { job, classes, tilesets: &mut self.tilesets, pixels_per_metre };
        let built = actors::build(&mut painter, map, &site)?;
        let floor = built.drawn.map_or(0, |drawn| self.stack.put(drawn, built.depths));
        self.scene.nodes.extend(built.items.into_iter().map(|item| item.finish(floor)));
        options.limits.check_instances(self.scene.nodes.len() as u64)
    }
}

/// The maps of a world so far. One lies above those that it covers, but maps that lie side by side
/// share their depths: so a pawn between two layers stays between them from map to map.
#[derive(Default)]
struct Stack {
    /// Each with the first depth above it, by its left edge.
    maps: BTreeMap<i64, Vec<(Rect, usize)>>,
    widest: f64,
}

impl Stack {
    /// The depth of the map's first layer.
    fn put(&mut self, drawn: Rect, depths: usize) -> usize {
        let column = |x: f64| x.floor() as i64;
        let near = self.maps.range(column(drawn.min[0] - self.widest)..=column(drawn.max[0]));
        let below = near.flat_map(|(_, maps)| maps).filter(|(other, _)| other.overlaps(&drawn));
        let floor = below.map(|(_, top)| *top).max().unwrap_or(0);
        self.maps.entry(column(drawn.min[0])).or_default().push((drawn, floor + depths));
        self.widest = self.widest.max(drawn.max[0] - drawn.min[0]);
        floor
    }
}
