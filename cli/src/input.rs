//! The archive and the map that `fly` and `budget` work on. Only this file knows where they are.

use std::path::{Path, PathBuf};

use farfield_loader::{Archive, Loader, LoaderBuilder};
use farfield_streaming::LayerState;
use farfield_world::inspect::MapInfo;

use crate::failure::{Failure, Result};
use crate::limits;
use crate::output::{Console, Lines, refuse_same_file};
use crate::patches::Patches;
use crate::remote::Remote;
use crate::units::some_of;

#[derive(Default, clap::Args)]
pub struct Input {
    /// An archive from `cook` or from the library: a file, or an https://, http:// or s3:// address
    pack: PathBuf,

    #[command(flatten)]
    patches: Patches,

    /// Which of its maps [default: the first]
    #[arg(long, value_name = "NAME")]
    map: Option<String>,

    /// Switch a data layer to active, loaded or unloaded, as game code would; repeat it for several
    #[arg(long = "layer", value_name = "NAME[=STATE]", value_parser = parse_layer)]
    layers: Vec<(String, LayerState)>,

    #[command(flatten)]
    remote: Remote,
}

/// With the layers' names as the map spells them.
pub struct Opened {
    pub archive: Archive,
    pub map: MapInfo,
    pub layers: Vec<(String, LayerState)>,
}

fn parse_layer(text: &str) -> Result<(String, LayerState), String> {
    let (name, state) = text.rsplit_once('=').unwrap_or((text, "active"));
    let state = match state.to_lowercase().as_str() {
        "active" => LayerState::Active,
        "loaded" => LayerState::Loaded,
        "unloaded" => LayerState::Unloaded,
        _ => return Err("expected NAME, NAME=active, NAME=loaded or NAME=unloaded".into()),
    };
    Ok((name.into(), state))
}

impl Input {
    /// An archive's first map, as it is.
    pub fn of(pack: &Path) -> Self {
        Self { pack: pack.into(), ..Self::default() }
    }

    /// It may hold secrets, which [`Failure::at`] leaves out.
    pub fn name(&self) -> &Path {
        &self.pack
    }

    /// Starts the file that `flag` names, which must be none of these.
    pub fn output(&self, console: &mut Console, flag: &str, path: &Path) -> Result<Lines> {
        self.files().try_for_each(|file| refuse_same_file(file, path))?;
        console.lines(flag, path, &self.pack)
    }

    /// The archive and its patches, in the order to mount them.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        [&self.pack].into_iter().chain(&self.patches.files).map(PathBuf::as_path)
    }

    /// Reads the map, and none of its levels.
    pub fn open(&self) -> Result<Opened> {
        let archive = self.patches.open(&self.pack, &self.remote)?;
        let inspector = limits::inspector(&archive);
        let maps = inspector.maps()?;
        let none = || {
            Failure::at(&self.pack, "it holds no map; `farfield cook` makes an archive that does")
        };
        let first = maps.first().ok_or_else(none)?;
        let map =
            inspector.map(self.choose("map", self.map.as_ref().unwrap_or(first), &maps)?)?;
        let known: Vec<_> = map.layers().map(|(name, _)| name.to_owned()).collect();
        let layers = (self.layers.iter())
            .map(|(name, state)| Ok((self.choose("data layer", name, &known)?.into(), *state)))
            .collect::<Result<_>>()?;
        Ok(Opened { archive, map, layers })
    }

    /// Builds a loader with the program's limits and disk cache.
    pub fn loader(&self, builder: LoaderBuilder) -> Result<Loader> {
        let cache = self.remote.cache.get().cloned();
        Ok(cache
            .into_iter()
            .fold(builder, LoaderBuilder::disk_cache)
            .limits(limits::archive())
            .build()?)
    }

    /// Gives a loader the same archives.
    pub fn mount(&self, loader: &Loader) -> Result {
        self.files().try_for_each(|file| self.remote.mount(loader, file))
    }

    fn choose<'a>(&self, what: &str, wanted: &str, known: &'a [String]) -> Result<&'a str> {
        let loosely = || known.iter().find(|name| name.to_lowercase() == wanted.to_lowercase());
        let found = known.iter().find(|name| *name == wanted).or_else(loosely);
        found.map(String::as_str).ok_or_else(|| {
            let others = if known.is_empty() {
                "nor any other".into()
            } else {
                format!("only {}", some_of(known))
            };
            Failure::at(&self.pack, format_args!("it holds no {what} {wanted:?}, {others}"))
        })
    }
}
