//! A folder of tiles to levels, each with a chain of stand-ins.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use farfield_world::Transform;
use farfield_world::build::LevelDef;
use toml::Spanned;

use super::levels::{Draft, Levels};
use super::schema::{self, Composition, DistanceLayer, Text};
use super::{Names, Reader, scripted};
use crate::error::Result;
use crate::files::{self, folder_of};
use crate::input;
use crate::plan::Source;
use crate::scene::IdScope;
use crate::text::folded;

const DEFAULT_RANGE: f64 = 500.0;
const MAX_LODS: usize = 4;

struct Tile<'a> {
    /// Its span is that of the tile's table, or with none, of the folder.
    name: Text,
    path: PathBuf,
    lods: Vec<PathBuf>,
    table: &'a schema::Tile,
}

impl Reader<'_, '_> {
    pub(super) fn composition(
        &mut self,
        table: &Spanned<Composition>,
        layers: &Names,
        levels: &mut Levels,
    ) -> Result<()> {
        let (composition, plain) = (table.get_ref(), schema::Tile::default());
        let missing = self.missing.len();
        let (names, tiles) = self.tiles(table, &plain)?;
        if tiles.is_empty() && self.missing.len() == missing {
            return Err(self.fail(
                table.span(),
                "there are no tiles: give a `folder` with .gltf or .glb files in it",
            ));
        }

        let (mut layer_names, mut distance_layers) = (Names::default(), Vec::new());
        for (name, layer) in &composition.distance_layers {
            layer_names.add(self, "distance layer", name)?;
            if let Some(range) = layer.range.as_ref().filter(|_| layer.manual) {
                return Err(self.fail(range.span(), "`range` has no effect in a manual layer"));
            }
            distance_layers.push(layer);
        }
        let unstated = DistanceLayer::default();
        let default = match layer_names.find("default") {
            Some(default) => default,
            None => {
                distance_layers.push(&unstated);
                layer_names.add(
                    self,
                    "distance layer",
                    &Spanned::new(table.span(), "default".to_owned()),
                )?
            }
        };

        let offsets = self.offsets(composition, &names, &tiles)?;
        for (tile, offset) in tiles.iter().zip(offsets) {
            let layer = tile
                .table
                .distance_layer
                .as_ref()
                .map(|name| layer_names.position(self, "distance layer", name));
            self.chain(
                tile,
                offset,
                distance_layers[layer.transpose()?.unwrap_or(default)],
                layers,
                levels,
            )?;
        }
        Ok(())
    }

    /// The tiles of the folder and those of the tables, in the order of their names.
    fn tiles<'a>(
        &mut self,
        table: &'a Spanned<Composition>,
        plain: &'a schema::Tile,
    ) -> Result<(Names, Vec<Tile<'a>>)> {
        let composition = table.get_ref();
        let (mut folder, mut scenes, mut span) =
            (folder_of(self.path).to_owned(), Vec::new(), table.span());
        if let Some(reference) = &composition.folder {
            let missing = self.missing.len();
            (folder, span) = (self.file(reference)?, reference.span());
            if self.missing.len() > missing {
                return Ok(Default::default());
            }
            scenes = input::scenes_in(self.job, &folder)
                .map_err(|error| self.locate(span.clone(), error.of_reference()))?;
        }

        let (mut found, mut lods) =
            (BTreeMap::new(), BTreeMap::<String, BTreeMap<usize, PathBuf>>::new());
        for path in scenes {
            let name = files::label(&folder, &path.with_extension(""));
            let other = match split_lod(&folded(&name)) {
                Some((tile, lod)) => {
                    lods.entry(tile.to_owned()).or_default().insert(lod, path.clone())
                }
                None => found.insert(folded(&name), (name, path.clone())).map(|(_, other)| other),
            };
            if let Some(other) = other {
                let message = format_args!(
                    "{} and {} would be the same tile",
                    other.display(),
                    path.display()
                );
                return Err(self.fail(span, message));
            }
        }
        for (tile, files) in &lods {
            if let Some(gap) = (0..=files.len()).find(|lod| {
                if *lod == 0 { !found.contains_key(tile) } else { !files.contains_key(lod) }
            }) {
                let wanted = if gap == 0 { tile.clone() } else { format!("{tile}_lod{gap}") };
                return Err(self.fail(
                    span,
                    format_args!("`{tile}` has reduced files, but there is no `{wanted}`"),
                ));
            }
        }
        let lods_of = |path: &Path| {
            let key = folded(&files::label(&folder, &path.with_extension("")));
            lods.get(&key).into_iter().flat_map(BTreeMap::values).cloned().collect::<Vec<_>>()
        };

        let mut tiles = BTreeMap::new();
        for (name, table) in &composition.tiles {
            let key = folded(name.get_ref());
            let path = match (&table.file, found.get(&key)) {
                (Some(file), _) => self.file_in(&folder, file)?,
                (None, Some((_, path))) => path.clone(),
                (None, None) => {
                    let hint = crate::text::suggestion(
                        name.get_ref(),
                        found.values().map(|(name, _)| name.as_str()),
                    );
                    return Err(self.fail(
                        name.span(),
                        format_args!("tile `{name}` has no `file`, and none has its name{hint}"),
                    ));
                }
            };
            let lods = match &table.lods {
                Some(files) => {
                    files.iter().map(|file| self.file_in(&folder, file)).collect::<Result<_>>()?
                }
                None => lods_of(&path),
            };
            if tiles.insert(key, Tile { name: name.clone(), path, lods, table }).is_some() {
                return Err(self.fail(name.span(), format_args!("another tile is called `{name}`")));
            }
        }
        // A file that a table has taken is no tile of its own.
        let taken = tiles.values().flat_map(|tile| tile.lods.iter().chain([&tile.path]));
        let taken: rustc_hash::FxHashSet<PathBuf> =
            taken.map(|path| files::simplified(path)).collect();
        for (key, (name, path)) in
            found.into_iter().filter(|(_, (_, path))| !taken.contains(&files::simplified(path)))
        {
            let name = Spanned::new(span.clone(), name);
            tiles.entry(key).or_insert_with(|| Tile {
                name,
                lods: lods_of(&path),
                path,
                table: plain,
            });
        }

        let mut names = Names::default();
        tiles.values().try_for_each(|tile| names.add(self, "tile", &tile.name).map(drop))?;
        Ok((names, tiles.into_values().collect()))
    }

    /// Each tile's place in the world.
    fn offsets(
        &self,
        composition: &Composition,
        names: &Names,
        tiles: &[Tile],
    ) -> Result<Vec<[f64; 3]>> {
        let own = |tile: &Tile| match (tile.table.offset, composition.tile_size) {
            (Some(offset), _) => Ok(offset.0),
            (None, Some(size)) if tile.table.parent.is_none() => {
                match grid_place(tile.name.get_ref()) {
                    Some([x, z]) => Ok([x * size.0, 0.0, z * size.0]),
                    None => {
                        let name = &tile.name;
                        let message = format_args!(
                            "tile `{name}` needs an `offset`, or a name that ends like `_x3_z-2`"
                        );
                        Err(self.fail(name.span(), message))
                    }
                }
            }
            (None, _) => Ok([0.0; 3]),
        };
        let mut offsets = vec![None; tiles.len()];
        for first in 0..tiles.len() {
            let (mut chain, mut next) = (Vec::new(), Some(first));
            while let Some(index) = next.filter(|&index| offsets[index].is_none()) {
                let parent = tiles[index].table.parent.as_ref();
                chain.push(index);
                if let Some(parent) = parent.filter(|_| chain.len() > tiles.len()) {
                    return Err(self
                        .fail(parent.span(), format_args!("tile `{parent}` is its own ancestor")));
                }
                next = parent.map(|parent| names.position(self, "tile", parent)).transpose()?;
            }
            let mut sum = next.and_then(|known| offsets[known]).unwrap_or([0.0; 3]);
            for &index in chain.iter().rev() {
                let own = own(&tiles[index])?;
                sum = [0, 1, 2].map(|axis| sum[axis] + own[axis]);
                offsets[index] = Some(sum);
            }
        }
        Ok(offsets.into_iter().flatten().collect())
    }

    /// Adds a tile's level, then a stand-in with a larger range for each reduced file.
    fn chain(
        &self,
        tile: &Tile,
        offset: [f64; 3],
        layer: &DistanceLayer,
        layers: &Names,
        levels: &mut Levels,
    ) -> Result<()> {
        let (name, table, count) = (&tile.name, tile.table, tile.lods.len());
        let stated = table.lod_distances.as_ref().or(layer.lod_distances.as_ref());
        let span = stated.map_or(name.span(), Spanned::span);
        let mut ranges =
            vec![layer.range.as_ref().map_or(DEFAULT_RANGE, |range| range.get_ref().0)];
        ranges.extend(stated.into_iter().flat_map(Spanned::get_ref).map(|distance| distance.0));
        if count > MAX_LODS {
            return Err(self.fail(
                name.span(),
                format_args!("tile `{name}` has over {MAX_LODS} reduced levels of detail"),
            ));
        }
        if ranges.len() <= count || (table.lod_distances.is_some() && ranges.len() != count + 1) {
            let message = format_args!(
                "tile `{name}` has {count} reduced files, and needs as many `lod_distances`"
            );
            return Err(self.fail(span, message));
        }
        if !ranges[usize::from(layer.manual)..].is_sorted_by(|near, far| near < far) {
            let message = format_args!(
                "`lod_distances` must rise, and start beyond the layer's range of {}",
                ranges[0]
            );
            return Err(self.fail(span, message));
        }

        let mut finer = None;
        for (lod, (path, range)) in
            [&tile.path].into_iter().chain(&tile.lods).zip(ranges).enumerate()
        {
            let level = Spanned::new(
                name.span(),
                if lod == 0 { name.to_string() } else { format!("{name}_lod{lod}") },
            );
            let script = table.script.as_ref().filter(|_| lod == 0);
            let def = scripted(LevelDef::new(level.get_ref()), script);
            let def = if layer.manual && lod == 0 { def.manual() } else { def.range(range) };
            let def = def
                .ignore_height(layer.ignore_height)
                .priority(table.priority)
                .blocking(table.blocking && lod == 0);
            let scope = IdScope { root: Some(level.to_string()), key_prefix: format!("{level}/") };
            let draft = Draft {
                def: self.in_layers(def, &table.layers.0, layers)?,
                sources: vec![Source {
                    path: path.clone(),
                    transform: Transform::from_translation(offset),
                    scope,
                }],
                stands_for: finer.replace(level.clone()).into_iter().collect(),
                follows_volumes: false,
            };
            levels.add(self, &level, draft)?;
        }
        Ok(())
    }
}

/// `hill_lod2` is the second reduced file of `hill`.
fn split_lod(name: &str) -> Option<(&str, usize)> {
    let (tile, lod) = name.rsplit_once("_lod")?;
    Some((tile, lod.parse().ok().filter(|lod| *lod > 0)?))
}

/// The column and row in a name that ends like `_x3_z-2`, `_X3_Y-2` or `_3_-2`.
fn grid_place(name: &str) -> Option<[f64; 2]> {
    let mut parts = name.rsplit(['_', '/']);
    let mut number = |letters: &[char]| {
        let part = parts.next()?.to_ascii_lowercase();
        part.strip_prefix(letters).unwrap_or(&part).parse::<i32>().ok().map(f64::from)
    };
    let row = number(&['y', 'z'])?;
    Some([number(&['x'])?, row])
}
