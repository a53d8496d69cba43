//! Reads a map on the workers, ready to be run as a world.

use std::sync::Arc;
use std::time::Duration;

use farfield_loader::{BoxError, Edition, Loader, Package, Priority, Request};
use farfield_streaming::{Config, Rule, Streamer};
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, ErrorKind};
use crate::format::{
    Catalog, LEVEL_KIND, LevelData, LevelRow, MAP_KIND, MAP_LIST_KIND, MAPS_PACKAGE, MapData,
    MapParts, StandIns, WorldLimits, map_package,
};
use crate::io::{Io, Route, boxed, made};
use crate::play::{Loose, Play};
use crate::residency::EditionId;

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(15);

/// What a world needs of its archive for as long as it runs.
pub(crate) struct Cooked {
    pub(crate) map: MapData,
    /// Tells one cook of the map from another, unless they differ only in assets' content.
    pub(crate) hash: u64,
    pub(crate) mobiles: Option<Arc<LevelData>>,
    /// The only level of a map that is in no archive.
    pub(crate) blank: Option<Arc<LevelData>>,
    pub(crate) catalog: Catalog,
    pub(crate) limits: WorldLimits,
}

/// A map that has been read and indexed. [`Runtime::add_world`](crate::Runtime::add_world) runs it.
pub struct Map {
    pub(crate) cooked: Arc<Cooked>,
    pub(crate) streamer: Streamer,
    pub(crate) play: Play,
    /// The runtime's edition when it was read; `None` if it is in no archive.
    pub(crate) edition: Option<EditionId>,
}

impl Map {
    pub(crate) fn empty(name: &str, config: Config, limits: WorldLimits) -> Result<Self, Error> {
        let invalid = |error| Error::new(ErrorKind::Invalid, error);
        let level =
            LevelRow { name: "empty".into(), rule: Rule::always(), bounds: None, actors: 0 };
        let parts = MapParts {
            name: name.into(),
            settings: Default::default(),
            layers: Vec::new(),
            levels: vec![level],
            search_order: vec![0],
            stand_ins: StandIns::new(Vec::new()).expect("no stand-ins make no cycle"),
            volumes: Vec::new(),
            mobile_homes: Vec::new(),
            digest: 0,
        };
        let bytes = parts.encode().map_err(invalid)?;
        let (map, streamer) = MapData::parse(&bytes, &limits, config).map_err(invalid)?;
        let blank = Some(Arc::new(Loose::level_of(&[]).map_err(invalid)?));
        let cooked =
            Cooked { map, hash: 0, mobiles: None, blank, catalog: Catalog::default(), limits };
        Ok(Self { cooked: Arc::new(cooked), streamer, play: Play::default(), edition: None })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        self.cooked.map.name()
    }
}

impl std::fmt::Debug for Map {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Map").field("name", &self.name()).finish_non_exhaustive()
    }
}

/// A map without its mobile actors.
struct Parsed {
    map: MapData,
    streamer: Streamer,
    hash: u64,
}

/// What is being read, with what has been.
enum Step {
    /// After a failure that may pass, until this time on the loader's clock.
    Resting(Duration),
    Catalog,
    Map(Catalog),
    Mobiles(Catalog, Box<Parsed>),
    Assembly,
    Ended,
}

/// A map on its way. Dropping it cancels the load.
pub struct MapTicket {
    io: Io,
    /// All of it is read from these, whatever is reloaded meanwhile.
    mounts: Edition,
    edition: EditionId,
    name: Option<String>,
    step: Step,
    failures: u32,
    config: Config,
    limits: WorldLimits,
}

impl MapTicket {
    pub(crate) fn new(
        loader: Loader,
        mounts: Edition,
        edition: EditionId,
        name: Option<&str>,
        config: Config,
        limits: WorldLimits,
    ) -> Self {
        let (io, name) = (Io::new(loader), name.map(String::from));
        let mut ticket =
            Self { io, mounts, edition, name, step: Step::Ended, failures: 0, config, limits };
        ticket.begin();
        ticket
    }

    fn begin(&mut self) {
        self.step = Step::Catalog;
        self.read(Request::new(MAPS_PACKAGE).kind(MAP_LIST_KIND), |package| {
            Ok(Catalog::parse(package.bytes())?)
        });
    }

    fn read<T: Send + 'static>(
        &mut self,
        request: Request,
        parse: impl Fn(&Package) -> Result<T, BoxError> + Send + Sync + 'static,
    ) {
        let request = request
            .within(&self.mounts)
            .priority(Priority::URGENT)
            .without_dependencies()
            .own_buffer();
        self.io.load(
            Route::Caller,
            request.prepare(Arc::new(move |package| parse(package).map(boxed))),
        );
    }

    /// The map or the error, once, as soon as there is one. It never blocks.
    ///
    /// An error that [may pass](Error::is_passing) is not the end. Go on polling, and the map is
    /// tried again, after 1 s at first and 15 s at most.
    pub fn poll(&mut self) -> Option<Result<Map, Error>> {
        if matches!(self.step, Step::Resting(until) if until <= self.io.loader().now()) {
            self.begin();
        }
        let (_, result) = self.io.next()?;
        let result = self.advance(result);
        if result.as_ref().is_err_and(Error::is_passing) {
            let delay = (FIRST_RETRY * (1 << self.failures.min(8))).min(LONGEST_RETRY);
            self.failures = self.failures.saturating_add(1);
            self.step = Step::Resting(self.io.loader().now().saturating_add(delay));
        }
        result.transpose().map(|map| Ok(Map { edition: Some(self.edition), ..map? }))
    }

    /// Blocks until [`poll`](Self::poll) has a step to take, which may not be the last. Returns
    /// false if `timeout` passes first.
    ///
    /// For farfield's own crates: any release may change it.
    #[doc(hidden)]
    pub fn wait_for_step(&self, timeout: Duration) -> bool {
        match self.step {
            Step::Ended => false,
            Step::Resting(until) => {
                let rest = until.saturating_sub(self.io.loader().now());
                self.io.wait(rest.min(timeout));
                rest <= timeout
            }
            _ => self.io.wait(timeout),
        }
    }

    /// Blocks until the map is there or has failed, or for `timeout`.
    pub fn wait(mut self, timeout: Duration) -> Result<Map, Error> {
        let deadline = self.io.loader().now().saturating_add(timeout);
        while !matches!(self.step, Step::Ended) {
            if let Some(result) = self.poll() {
                return result;
            }
            let left = deadline.saturating_sub(self.io.loader().now());
            if left.is_zero() {
                return Err(Error::new(
                    ErrorKind::TimedOut,
                    format_args!("the map did not load within {timeout:?}"),
                ));
            }
            self.wait_for_step(left);
        }
        Err(Error::new(ErrorKind::Stale, "the map has been taken from this ticket already"))
    }

    fn advance(
        &mut self,
        result: Result<farfield_loader::Output, Error>,
    ) -> Result<Option<Map>, Error> {
        let limits = self.limits.clone();
        self.step = match std::mem::replace(&mut self.step, Step::Ended) {
            Step::Catalog => {
                let name = self.name.clone();
                let catalog: Catalog =
                    result.and_then(made).map_err(|error| match error.is_unlisted() {
                        true => Error::new(
                            ErrorKind::NotFound,
                            "there is no map in it; `farfield cook` makes an archive that has one",
                        ),
                        false => error.without_package(MAPS_PACKAGE),
                    })?;
                let maps = catalog.maps();
                let found = name
                    .as_deref()
                    .map_or(maps.first(), |name| catalog.map(name))
                    .ok_or_else(|| {
                        Error::new(
                            ErrorKind::NotFound,
                            format_args!(
                                "there is no map {:?}; the maps are {maps:?}",
                                name.unwrap_or_default()
                            ),
                        )
                    })?;
                let config = self.config.clone();
                self.read(Request::new(map_package(found)).kind(MAP_KIND), move |package| {
                    let (map, streamer) = MapData::parse(package.bytes(), &limits, config.clone())?;
                    Ok(Parsed { map, streamer, hash: xxh3_64(package.bytes()) })
                });
                Step::Map(catalog)
            }
            Step::Map(catalog) => {
                let parsed: Parsed = result.and_then(made)?;
                let Some(mobiles) = parsed.map.mobiles_package() else {
                    return Ok(Some(assemble(parsed, None, catalog, limits)));
                };
                let homes = parsed.map.mobile_homes().len();
                self.read(Request::new(mobiles).kind(LEVEL_KIND), move |package| {
                    let data = LevelData::parse(package.bytes().clone(), &limits)?;
                    if data.mobile_roots().len() == homes {
                        Ok(data)
                    } else {
                        Err("it is of another map".into())
                    }
                });
                Step::Mobiles(catalog, Box::new(parsed))
            }
            Step::Mobiles(catalog, parsed) => {
                let mobiles = Arc::new(result.and_then(made::<LevelData>)?);
                self.io.run(Route::Caller, Priority::URGENT, move || {
                    Ok(assemble(*parsed, Some(mobiles), catalog, limits))
                });
                Step::Assembly
            }
            Step::Assembly | Step::Resting(_) | Step::Ended => {
                return result.and_then(made).map(Some);
            }
        };
        Ok(None)
    }
}

impl std::fmt::Debug for MapTicket {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("MapTicket").finish_non_exhaustive()
    }
}

fn assemble(
    parsed: Parsed,
    mobiles: Option<Arc<LevelData>>,
    catalog: Catalog,
    limits: WorldLimits,
) -> Map {
    let Parsed { map, streamer, hash } = parsed;
    let play = Play::new(&map, mobiles.as_ref());
    let cooked = Cooked { map, hash, mobiles, blank: None, catalog, limits };
    Map { cooked: Arc::new(cooked), streamer, play, edition: None }
}
