//! Whether a place is there yet, and whether streaming keeps up.

use farfield_streaming::{LevelId, Target, ViewerId};
use rustc_hash::FxHashSet;

use super::tick::Upset;
use super::{LevelState, Phase, WorldState};
use crate::change::Notice;
use crate::error::{Error, ErrorKind};

/// The share of a level's progress that loading is; spawning is the rest.
const LOADING_SHARE: f32 = 0.7;
/// Levels that one frame's check for lateness looks at.
const MOST_CHECKED: usize = 512;

/// The part of a world to wait for.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Area {
    /// Every level that is wanted, with no actor left to despawn and no reload under way. A viewer's
    /// move of under 10 m counts from the next frame on.
    All,
    /// What one viewer needs where it stands, with the always-loaded and requested levels. For a
    /// [preload](WorldState::preload), loaded is enough.
    Viewer(ViewerId),
    /// The levels within a radius, in metres, of a position, that a viewer there would need, with
    /// the always-loaded and requested ones. It stays pending unless a viewer does ask for them.
    ///
    /// Make one with [`around`](Self::around).
    #[non_exhaustive]
    Around {
        /// The centre.
        position: [f64; 3],
        /// In metres.
        radius: f64,
    },
    /// One level, visible unless it is only asked to be loaded.
    Level(LevelId),
    /// What makes a [flush due](WorldState::is_flush_due).
    Blocking,
}

impl Area {
    /// What lies [within](Self::Around) `radius` metres of `position`.
    pub const fn around(position: [f64; 3], radius: f64) -> Self {
        Self::Around { position, radius }
    }
}

/// How it stands with an area. It is pending while any of its levels is still on its way.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Readiness {
    /// Every actor of it is spawned.
    Ready,
    /// How far it has come, from 0 to below 1. It can fall when more comes to be wanted.
    Pending(f32),
    /// A level failed to load, or the area is not valid.
    Failed(Error),
    /// Some of it does not fit under the memory cap.
    #[non_exhaustive]
    DoesNotFit {
        /// How much higher the cap would have to be for all that is wanted to fit.
        shortfall_bytes: u64,
    },
}

impl Readiness {
    /// Whether it is [`Ready`](Self::Ready).
    pub fn is_ready(&self) -> bool {
        *self == Self::Ready
    }

    /// Whether waiting longer may change it.
    pub fn is_pending(&self) -> bool {
        matches!(self, Self::Pending(_))
    }

    /// Why it cannot be had, if it has failed or does not fit.
    pub fn error(&self) -> Option<Error> {
        match self {
            Self::Ready | Self::Pending(_) => None,
            Self::Failed(error) => Some(error.clone()),
            Self::DoesNotFit { shortfall_bytes } => Some(Error::new(
                crate::ErrorKind::DoesNotFit,
                format_args!("it does not fit: the memory cap is {shortfall_bytes} bytes short"),
            )),
        }
    }
}

/// What to do when a level that is wanted visible is within half its range and is not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum WhenBehind {
    /// Nothing.
    #[default]
    CarryOn,
    /// Send [`Notice::FellBehind`], once until streaming has caught up.
    Report,
    /// Report it, and say that a [flush is due](WorldState::is_flush_due).
    Block,
}

/// How it stands with one level.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Outcome {
    Ready,
    Pending(f32),
    /// Nothing asks for it, so it will not come.
    Unasked,
    Short,
    Failed(Error),
}

impl WorldState {
    /// How it stands with an area, given where the viewers are now, even before the next frame.
    /// It costs the levels of the area.
    pub fn readiness(&self, area: Area) -> Readiness {
        self.judge_area(area, true)
    }

    /// Like [`readiness`](Self::readiness), but a level that is visible is ready, whatever actors
    /// are still to come or go in it. So it ends even while play spawns something every frame.
    pub fn level_readiness(&self, area: Area) -> Readiness {
        self.judge_area(area, false)
    }

    fn judge_area(&self, area: Area, to_the_last_actor: bool) -> Readiness {
        let needs = match self.needs(area) {
            Ok(needs) => needs,
            Err(error) => return Readiness::Failed(error),
        };
        let (mut done, mut failure, mut short) = (0.0, None, false);
        let mut pending = self
            .doomed
            .iter()
            .any(|&slot| self.store.get(slot).is_some_and(|live| live.superseded))
            || (matches!(area, Area::All | Area::Blocking) && self.is_stirring())
            || (area == Area::All
                && to_the_last_actor
                && (self.has_despawns() || !self.hosting.moved.is_empty() || self.reload.due));
        for &(id, need) in &needs {
            let mut fraction = 1.0;
            let visible =
                need > Target::Unloaded && self.level_state(id) == LevelState::LoadedVisible;
            match self.outcome(id, need) {
                _ if visible && !to_the_last_actor => {}
                Outcome::Ready => {}
                Outcome::Pending(so_far) => (pending, fraction) = (true, so_far),
                Outcome::Unasked => (pending, fraction) = (true, 0.0),
                Outcome::Short => short = true,
                Outcome::Failed(error) => failure = failure.or(Some(error)),
            }
            done += f64::from(fraction);
        }
        if self.restore.is_some() {
            // Whatever is spawned now is about to be spawned again.
            return Readiness::Pending(0.0);
        }
        if pending || (short && !self.is_memory_settled()) {
            let (done, total) = match area {
                Area::All => self.progress_of_all(),
                _ => (done, needs.len()),
            };
            return Readiness::Pending(((done / total.max(1) as f64) as f32).min(0.999));
        }
        match failure {
            Some(error) => Readiness::Failed(error),
            None if short => {
                Readiness::DoesNotFit { shortfall_bytes: self.pressure.shortfall_bytes }
            }
            None => Readiness::Ready,
        }
    }

    /// How much is done, of how many levels. The records lag behind what is wanted, so a fraction
    /// of those would start high and fall.
    fn progress_of_all(&self) -> (f64, usize) {
        let mut wanted = FxHashSet::default();
        if self.upset == Upset::Unticked {
            let mut add = |id, _| _ = wanted.insert(id);
            self.streamer.needed_always(&mut add);
            for (viewer, _) in self.streamer.viewers() {
                _ = self.streamer.needed_by(viewer, &mut add);
            }
        } else {
            let known = self.levels.incoming.iter().chain(self.levels.iter().map(|(id, _)| id));
            wanted.extend(known.filter(|&id| self.streamer.target(id) > Target::Unloaded));
        }
        let asked = wanted.iter().filter_map(|&id| Some((id, self.levels.get(id)?.asked)));
        let done = asked.filter(|&(_, need)| need > Target::Unloaded).map(|(id, need)| match self
            .outcome(id, need)
        {
            Outcome::Pending(so_far) => f64::from(so_far),
            _ => 1.0,
        });
        (done.fold(0.0, |sum, part| sum + part), wanted.len())
    }

    /// The levels of an area, each with the least that it must be.
    pub(crate) fn needs(&self, area: Area) -> Result<Vec<(LevelId, Target)>, Error> {
        self.check_open()?;
        let mut needs = Vec::new();
        let most = if self.hidden { Target::LoadedNotVisible } else { Target::LoadedVisible };
        let mut add = |id, target: Target| needs.push((id, target.min(most)));
        let asked = |id| {
            self.levels
                .get(id)
                .map_or(Target::Unloaded, |level| level.asked)
                .max(self.streamer.target(id))
        };
        match area {
            Area::All => self.levels.iter().for_each(|(id, level)| add(id, level.asked)),
            Area::Viewer(viewer) => self.streamer.needed_by(viewer, &mut add)?,
            Area::Around { position, radius } => {
                self.streamer.needed_at(position, radius, &mut add)?
            }
            Area::Level(id) => {
                self.check_level(id)?;
                let most = self.streamer.requested(id).unwrap_or(Target::Unloaded).max(asked(id));
                let need =
                    if most == Target::LoadedNotVisible { most } else { Target::LoadedVisible };
                if self.layer_cap(id) < need {
                    return Err(self.held_back(id));
                }
                add(id, need);
            }
            Area::Blocking => {
                self.streamer.blocking_levels().for_each(|id| add(id, asked(id)));
                self.requests.blocking_unloads().for_each(|id| add(id, Target::Unloaded));
                if self.when_behind == WhenBehind::Block {
                    self.late_among(usize::MAX).for_each(|id| add(id, Target::LoadedVisible));
                }
            }
        }
        if matches!(area, Area::Viewer(_) | Area::Around { .. }) {
            self.streamer.needed_always(add);
        }
        Ok(needs)
    }

    pub(super) fn check_open(&self) -> Result<(), Error> {
        let closed = || Error::new(ErrorKind::Stale, "the world is closed");
        (self.phase == Phase::Open).then_some(()).ok_or_else(closed)
    }

    /// Why a level cannot be what it is asked to be.
    pub(super) fn held_back(&self, id: LevelId) -> Error {
        let name = self.level_name(id).unwrap_or_default();
        let why = format!("level {name:?} has been removed, or its data layers hold it back");
        Error::new(ErrorKind::Invalid, why)
    }

    pub(crate) fn outcome(&self, id: LevelId, need: Target) -> Outcome {
        if need <= Target::Unloaded {
            return if self.requests.is_unloading(id) {
                Outcome::Pending(0.0)
            } else {
                Outcome::Ready
            };
        }
        let Some(level) = self.levels.get(id).filter(|level| level.asked >= need) else {
            return if self.is_stirring() || self.is_draining() {
                Outcome::Pending(0.0)
            } else {
                Outcome::Unasked
            };
        };
        let unavailable = |id: LevelId| match self
            .levels
            .get(id)
            .map(|level| (&level.error, level.short, level.state))
        {
            Some((Some(error), _, LevelState::FailedToLoad)) => {
                Some(Outcome::Failed(error.clone()))
            }
            Some((_, true, _)) => Some(Outcome::Short),
            _ => None,
        };
        let spawned = level
            .body
            .as_ref()
            .map_or(0.0, |body| level.cursor as f32 / body.data.len().max(1) as f32);
        match level.state {
            _ if level.detail.replaced => Outcome::Ready,
            state if state.is_loaded() && need == Target::LoadedNotVisible => Outcome::Ready,
            LevelState::LoadedVisible
                if !level.has_spawning_left() && !self.guests.is_awaiting(id) =>
            {
                if self.guests.has_short(id) { Outcome::Short } else { Outcome::Ready }
            }
            state if state.is_shown() => {
                Outcome::Pending(LOADING_SHARE + (1.0 - LOADING_SHARE) * spawned)
            }
            state => {
                let stuck = level.detail.stuck_on.filter(|_| need == Target::LoadedVisible);
                let ended = unavailable(id)
                    .or_else(|| unavailable(stuck?))
                    .filter(|_| !self.levels.is_dirty(id));
                ended.unwrap_or(Outcome::Pending(
                    LOADING_SHARE * if state.is_loaded() { 1.0 } else { level.loaded_fraction },
                ))
            }
        }
    }

    /// Whether the levels' records may lag behind what game code and the viewers ask for.
    fn is_stirring(&self) -> bool {
        self.upset == Upset::Unticked || self.levels.is_stirring()
    }

    /// Whether a level that does not fit will go on not fitting, as things are.
    pub(super) fn is_memory_settled(&self) -> bool {
        !self.pressure.judging
            && self.pressure.shortfall_bytes > 0
            && !self.levels.is_stirring()
            && self.upset == Upset::Calm
    }

    /// The levels that are wanted visible, lie within half their range of a viewer that wants
    /// them, and are not visible, as of the last frame.
    pub fn late_levels(&self) -> impl Iterator<Item = LevelId> {
        self.late_among(usize::MAX)
    }

    fn late_among(&self, most: usize) -> impl Iterator<Item = LevelId> {
        self.levels.pending.iter().copied().take(most).filter(|&id| {
            let level = &self.levels[id];
            // Once finer levels have a stand-in's turn, they answer for its place, also in a swap.
            let missing = level.state != LevelState::LoadedVisible && !level.detail.is_open();
            missing
                && self.streamer.target(id) == Target::LoadedVisible
                && self.is_within_half_range(id)
        })
    }

    fn is_within_half_range(&self, id: LevelId) -> bool {
        let Some(bounds) = self.streamer.bounds(id) else { return false };
        let viewers =
            self.streamer.viewers_of(id).filter_map(|viewer| self.streamer.viewer(viewer));
        viewers.filter(|viewer| viewer.limit() == Target::LoadedVisible).any(|viewer| {
            let mut position = viewer.position();
            if self.streamer.rule(id).ignores_height() {
                position[1] = bounds.center()[1];
            }
            bounds.distance_to(position)
                <= self.streamer.range(id).unwrap_or(0.0) * viewer.range_scale() / 2.0
        })
    }

    /// Sets what happens when streaming falls behind.
    pub fn set_when_behind(&mut self, policy: WhenBehind) {
        self.when_behind = policy;
    }

    /// At the end of a frame: reports lateness, if the policy asks for that.
    pub(crate) fn check_lateness(&mut self) {
        let watching = self.when_behind != WhenBehind::CarryOn;
        let late = watching.then(|| self.late_among(MOST_CHECKED).next()).flatten();
        if let (false, Some(level)) = (std::mem::replace(&mut self.behind, late.is_some()), late) {
            let name = self.levels[level].place.name().clone();
            self.notify(Notice::FellBehind { level, name });
        }
    }

    /// Whether play should wait, as of the last frame: a blocking rule, volume or request has a
    /// level on its way, or streaming is behind and the policy is to block. farfield never blocks
    /// by itself. The host flushes [`Area::Blocking`], or shows a loading screen until this is false.
    pub fn is_flush_due(&self) -> bool {
        let needs = self.needs(Area::Blocking).unwrap_or_default();
        needs.into_iter().any(|(id, need)| matches!(self.outcome(id, need), Outcome::Pending(_)))
    }
}
