//! Reads a world's map again, and works out how the world must change to run it.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

use farfield_loader::{Priority, Request};
use farfield_streaming::{Aabb, LayerId, LayerState, LevelId, Rule, Streamer, Volume, VolumeId};

use crate::data::ActorId;
use crate::error::Error;
use crate::format::{DIRECTORY_KIND, Directory, LEVEL_KIND, LevelData, MapData};
use crate::io::{JobKey, Route, boxed};
use crate::map::{Cooked, Map, MapTicket};
use crate::play::{Play, Rebased, rebase, refresh};
use crate::residency::Residency;
use crate::save::Save;
use crate::world::WorldState;
use crate::world::errands::lock;

/// Levels compared in one slice.
const COMPARES: usize = 256;
/// Levels read at a time to bring play's copies of their actors up to date.
const REFRESHES: usize = 4;

/// The new map beside the old.
pub(super) struct Comparison {
    cooked: Cooked,
    streamer: Streamer,
    /// By row, the id that the level has, or has been given.
    ids: Vec<Option<LevelId>>,
    compared: usize,
    /// The old map's layers, so that their ids hold, and then the new ones.
    layers: Vec<String>,
    /// By the new map's number for it, a layer's place among those.
    layer_ids: Vec<LayerId>,
    edits: Edits,
}

/// What turns the world's streamer into that of the new map.
#[derive(Default)]
pub(super) struct Edits {
    pub(super) levels: Vec<(LevelId, Option<Aabb>, Rule)>,
    pub(super) gone_levels: Vec<LevelId>,
    pub(super) layers: Vec<(LayerId, LayerState)>,
    /// All of the new map's, each with the id that it has had.
    pub(super) volumes: Vec<(String, Option<VolumeId>, Volume)>,
    pub(super) gone_volumes: Vec<VolumeId>,
}

pub(super) struct Redrawn {
    pub(super) cooked: Cooked,
    pub(super) edits: Edits,
    pub(super) directory: Directory,
    pub(super) rebased: Arc<Mutex<Rebased>>,
    unrefreshed: Vec<(LevelId, Vec<ActorId>)>,
}

pub(super) enum Step {
    Reading(Box<MapTicket>),
    /// A worker pairs the levels of the two maps.
    Pairing,
    Comparing(Box<Comparison>),
    ReadingDirectory(Box<Comparison>),
    /// A worker fits play to the new map.
    Fitting,
    Refreshing(Box<Redrawn>),
    /// With nothing, if the map is as it was.
    Done(Option<Box<Redrawn>>),
}

pub(super) struct Draft {
    pub(super) step: Step,
    jobs: VecDeque<JobKey>,
    /// The ids taken for new levels. Nothing asks for those until the switch.
    new_levels: Vec<LevelId>,
}

impl Draft {
    pub(super) fn new(ticket: Option<MapTicket>) -> Self {
        let step = ticket.map_or(Step::Done(None), |ticket| Step::Reading(Box::new(ticket)));
        Self { step, jobs: VecDeque::new(), new_levels: Vec::new() }
    }

    pub(super) fn abandon(self, world: &mut WorldState, residency: &mut Residency) {
        self.jobs.into_iter().for_each(|job| residency.io.cancel(job));
        self.new_levels.into_iter().for_each(|id| world.streamer.forget_level(id));
        world.play.end_journal();
        residency.io.loader().discard(self.step);
    }

    /// The result of the oldest job, if it has ended.
    fn take<T: 'static>(&mut self, residency: &mut Residency) -> Result<Option<T>, Error> {
        let result = self.jobs.front().and_then(|&job| residency.io.take(job));
        result.inspect(|_| _ = self.jobs.pop_front()).transpose()
    }

    fn run<T: Send + 'static>(
        &mut self,
        residency: &mut Residency,
        job: impl FnOnce() -> Result<T, farfield_loader::BoxError> + Send + 'static,
    ) {
        self.jobs.push_back(residency.io.run(Route::Kept, Priority::URGENT, job));
    }

    /// Takes a step, if it can. Returns whether it did.
    pub(super) fn advance(
        &mut self,
        world: &mut WorldState,
        residency: &mut Residency,
    ) -> Result<bool, Error> {
        let (step, advanced) = match std::mem::replace(&mut self.step, Step::Done(None)) {
            Step::Reading(mut ticket) => match ticket.poll().transpose()? {
                Some(map) => (self.on_map(map, world, residency), true),
                None => (Step::Reading(ticket), false),
            },
            Step::Pairing => match self.take(residency)? {
                Some(comparison) => (Step::Comparing(Box::new(comparison)), true),
                None => (Step::Pairing, false),
            },
            Step::Comparing(comparison) => (self.compare(comparison, world, residency)?, true),
            Step::ReadingDirectory(comparison) => match self.take(residency)? {
                Some(directory) => {
                    let (old, save) = (world.cooked.clone(), world.snapshot());
                    world.play.begin_journal();
                    self.run(residency, move || comparison.fit(&old.map, directory, &save));
                    (Step::Fitting, true)
                }
                None => (Step::ReadingDirectory(comparison), false),
            },
            Step::Fitting => match self.take(residency)? {
                Some(redrawn) => (Step::Refreshing(Box::new(redrawn)), true),
                None => (Step::Fitting, false),
            },
            Step::Refreshing(redrawn) => self.refresh(redrawn, residency)?,
            done @ Step::Done(_) => (done, false),
        };
        self.step = step;
        Ok(advanced)
    }

    fn on_map(&mut self, map: Map, world: &mut WorldState, residency: &mut Residency) -> Step {
        let old = world.cooked.clone();
        if map.cooked.hash == old.hash && map.cooked.catalog == old.catalog && !world.reload.misfit
        {
            residency.io.loader().discard(map);
            return Step::Done(None);
        }
        self.run(residency, move || Comparison::new(map, &old.map));
        Step::Pairing
    }

    fn compare(
        &mut self,
        mut new: Box<Comparison>,
        world: &mut WorldState,
        residency: &mut Residency,
    ) -> Result<Step, Error> {
        let rows = new.compared..new.ids.len().min(new.compared + COMPARES);
        new.compared = rows.end;
        for row in rows {
            let id = match new.ids[row] {
                Some(id) => id,
                None => {
                    let id = world.streamer.add_level(None, Rule::manual())?;
                    self.new_levels.push(id);
                    *new.ids[row].insert(id)
                }
            };
            let row = LevelId::from_index(row as u32);
            let (bounds, rule) = (new.streamer.bounds(row), new.streamer.rule(row));
            let layers = rule.layers().iter().map(|it| new.layer_ids[usize::from(it.index())]);
            let rule = layers.fold(rule.without_layers(), Rule::with_layer);
            if bounds != world.streamer.bounds(id) || rule != *world.streamer.rule(id) {
                new.edits.levels.push((id, bounds, rule));
            }
        }
        if new.compared < new.ids.len() {
            return Ok(Step::Comparing(new));
        }
        let levels = new.cooked.map.level_count();
        let request = alone(residency, &new.cooked.map.directory_package()).kind(DIRECTORY_KIND);
        let request = request.prepare(Arc::new(move |package| {
            let directory = Directory::parse(package.bytes())?;
            match directory.level_count() == levels {
                true => Ok(boxed(directory)),
                false => Err("it is the directory of another map".into()),
            }
        }));
        self.jobs.push_back(residency.io.load(Route::Kept, request));
        Ok(Step::ReadingDirectory(new))
    }

    fn refresh(
        &mut self,
        mut new: Box<Redrawn>,
        residency: &mut Residency,
    ) -> Result<(Step, bool), Error> {
        let mut advanced = self.take::<()>(residency)?.is_some();
        while self.jobs.len() < REFRESHES
            && let Some((level, ids)) = new.unrefreshed.pop()
        {
            let (rebased, limits) = (new.rebased.clone(), new.cooked.limits.clone());
            let request = alone(residency, &new.cooked.map.level_package(level)).kind(LEVEL_KIND);
            let request = request.prepare(Arc::new(move |package| {
                let data = LevelData::parse(package.bytes().clone(), &limits)?;
                let play = &mut lock(&rebased).play;
                Ok(boxed(ids.iter().try_for_each(|&id| refresh(play, id, &data))?))
            }));
            self.jobs.push_back(residency.io.load(Route::Kept, request));
            advanced = true;
        }
        Ok(match self.jobs.is_empty() {
            true => (Step::Done(Some(new)), true),
            false => (Step::Refreshing(new), advanced),
        })
    }
}

fn alone(residency: &Residency, package: &str) -> Request {
    residency.request_next(package).priority(Priority::URGENT).without_dependencies().own_buffer()
}

impl Comparison {
    fn new(map: Map, old: &MapData) -> Result<Self, farfield_loader::BoxError> {
        let Map { cooked, streamer, .. } = map;
        let cooked = Arc::into_inner(cooked).expect("no world has run it");
        let (new, persistent) = (&cooked.map, WorldState::PERSISTENT);
        // Play knows a level by its name.
        let (name, was) = (new.level_name(persistent), old.level_name(persistent));
        if name != was {
            let why = format!("the persistent level {was:?} is now {name:?}; open the map again");
            return Err(why.into());
        }
        let ids = new.level_ids().map(|level| old.level_named(new.level_name(level))).collect();
        let gone = old.level_ids().filter(|&id| new.level_named(old.level_name(id)).is_none());
        let mut edits = Edits { gone_levels: gone.collect(), ..Edits::default() };

        let (mut layers, mut layer_ids) = (old.layers().to_vec(), Vec::new());
        let known: BTreeMap<_, _> = old.layers().iter().zip(0..).collect();
        for (name, own) in new.layers().iter().zip(0..=u16::MAX) {
            let at = known.get(name).copied().unwrap_or_else(|| {
                layers.push(name.clone());
                layers.len() - 1
            });
            let id = LayerId::from_index(at.try_into().map_err(|_| "it has too many layers")?);
            layer_ids.push(id);
            edits.layers.push((id, streamer.layer(LayerId::from_index(own))));
        }
        Ok(Self { cooked, streamer, ids, compared: 0, layers, layer_ids, edits })
    }

    fn fit(
        self: Box<Self>,
        old: &MapData,
        directory: Directory,
        save: &Save,
    ) -> Result<Redrawn, farfield_loader::BoxError> {
        let Self { mut cooked, streamer, ids, layers, mut edits, .. } = *self;
        cooked.map.renumber(ids.into_iter().flatten().collect(), layers);
        let map = &cooked.map;

        let mut known = BTreeMap::<_, Vec<_>>::new();
        old.volumes().iter().rev().for_each(|(name, id)| known.entry(name).or_default().push(*id));
        for (name, id) in map.volumes() {
            let cooked = streamer.volume(*id).expect("it was read with the map");
            let mut levels: Vec<_> =
                cooked.levels().iter().map(|it| map.id_of(it.index())).collect();
            levels.sort_unstable();
            let volume = levels.into_iter().fold(cooked.without_levels(), Volume::with_level);
            edits.volumes.push((name.clone(), known.get_mut(name).and_then(Vec::pop), volume));
        }
        edits.gone_volumes = known.into_values().flatten().collect();

        let snapshot = save.snapshot();
        let records = snapshot.records.iter().filter(|(_, record)| record.needs_saving());
        let records = snapshot.orphans.iter().map(|(id, record)| (*id, record)).chain(records);
        let fresh = Play::new(map, cooked.mobiles.as_ref());
        let mut rebased = rebase(fresh, records, map, &directory, true);

        // A static actor that has only been moved is looked at when it next spawns.
        let (play, mut unrefreshed) = (&mut rebased.play, Vec::new());
        for (level, ids) in std::mem::take(&mut rebased.outdated) {
            let mut copies = Vec::new();
            for id in ids {
                match (play.loose(id).map(|(_, loose)| loose.adopted), &cooked.mobiles) {
                    (Some(true), Some(mobiles)) => refresh(play, id, mobiles)?,
                    (Some(_), _) => copies.push(id),
                    (None, _) => {}
                }
            }
            unrefreshed.extend((!copies.is_empty()).then_some((level, copies)));
        }
        let rebased = Arc::new(Mutex::new(rebased));
        Ok(Redrawn { cooked, edits, directory, rebased, unrefreshed })
    }
}
