//! Stand-ins: which of a coarse level and the finer ones under it is shown, and in what order
//! they swap.
//!
//! A stand-in stays loaded while any level under it is wanted. That is the room for the way back:
//! returning to it needs no memory and no I/O. Each level works out its own part from what its
//! stand-in and the levels under it last published, and wakes them when that changes.

use farfield_streaming::{LayerState, LevelId, Target};

use super::{LevelState, Phase, WorldState};
use crate::rank::{Rank, Ranks};
use crate::states::Content;

/// What a level tells its stand-in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Upward {
    /// The most that rules ask of it or of any level under it.
    demand: Target,
    loaded: bool,
    /// It failed or does not fit.
    unavailable: bool,
    /// Its place is filled, by itself or by the levels under it.
    covered: bool,
}

/// Whether levels that are to leave should wait for a stand-in to be visible first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Relief {
    None,
    /// It is not loaded yet. A level that the cap evicts does not wait for that.
    Loading,
    /// It does not fit, which may last. Nor does a level that game code unloads wait for that.
    Short,
    Spawning,
}

/// What a stand-in tells the levels under it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Downward {
    /// What is asked of them as a group.
    asked: Target,
    /// They are to be shown in its place.
    open: bool,
    relief: Relief,
    /// It, or a stand-in above it, is loaded and would be shown for want of them.
    backed: bool,
    /// The level for want of which they cannot be shown.
    stuck_on: Option<LevelId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Detail {
    up: Upward,
    down: Downward,
    /// The levels under it fill its place.
    pub(super) replaced: bool,
    /// The level for want of which it cannot be shown.
    pub(super) stuck_on: Option<LevelId>,
}

impl Default for Detail {
    fn default() -> Self {
        let nothing = Target::Unloaded;
        Self {
            up: Upward { demand: nothing, loaded: false, unavailable: false, covered: false },
            down: Downward {
                asked: nothing,
                open: false,
                relief: Relief::None,
                backed: false,
                stuck_on: None,
            },
            replaced: false,
            stuck_on: None,
        }
    }
}

impl Detail {
    /// Whether a level under it is wanted.
    pub(super) fn is_refined(&self) -> bool {
        self.down.asked > Target::Unloaded
    }

    /// Whether the levels under it are to be shown in its place.
    pub(super) fn is_open(&self) -> bool {
        self.down.open
    }
}

/// Where a level is to go.
pub(super) struct Decision {
    pub(super) asked: Target,
    pub(super) target: Target,
    /// An eviction must wait until a stand-in is visible.
    pub(super) stay: bool,
    pub(super) detail: Detail,
}

impl WorldState {
    pub(super) fn stand_in_of(&self, id: LevelId) -> Option<LevelId> {
        self.is_of_map(id).then(|| self.map().stand_in(id)).flatten()
    }

    fn under(&self, id: LevelId) -> &[LevelId] {
        if self.is_of_map(id) { self.map().stands_for(id) } else { &[] }
    }

    pub(super) fn detail_of(&self, id: LevelId) -> u8 {
        if self.is_of_map(id) { self.map().detail(id) } else { 0 }
    }

    fn published(&self, id: LevelId) -> Detail {
        self.levels.get(id).map(|level| level.detail).unwrap_or_default()
    }

    /// The most that a level's data layers let it be.
    pub(super) fn layer_cap(&self, id: LevelId) -> Target {
        match self.streamer.rule(id).layers().iter().map(|&layer| self.streamer.layer(layer)).max()
        {
            Some(LayerState::Unloaded) => Target::Unloaded,
            Some(LayerState::Loaded) => Target::LoadedNotVisible,
            _ => Target::LoadedVisible,
        }
    }

    /// The most that a level may be, whoever asks.
    fn ceiling(&self, id: LevelId) -> Target {
        match self.streamer.target(id) {
            removed @ Target::UnloadedAndRemoved => removed,
            _ if self.phase != Phase::Open => Target::Unloaded,
            _ if self.shows_nothing() => self.layer_cap(id).min(Target::LoadedNotVisible),
            _ => self.layer_cap(id),
        }
    }

    pub(super) fn decide(&self, id: LevelId, content: Content) -> Decision {
        const VISIBLE: Target = Target::LoadedVisible;
        let level = &self.levels[id];
        let above = self.stand_in_of(id).map(|stand_in| self.published(stand_in).down);
        let ceiling = self.ceiling(id);

        let (mut refine, mut all_loaded, mut all_covered, mut missing) =
            (Target::Unloaded, true, true, None);
        for &finer in self.under(id) {
            let up = self.published(finer).up;
            // Its own target is known before it has been looked at, which spares showing a stand-in
            // for levels that were preloaded.
            let ceiling = self.ceiling(finer);
            refine = refine.max(up.demand).max(self.streamer.target(finer).min(ceiling));
            if ceiling == VISIBLE {
                all_loaded &= up.loaded;
                all_covered &= up.covered;
                missing = missing.or(up.unavailable.then_some(finer));
            }
        }
        let demand = self.streamer.target(id).min(ceiling).max(refine);
        let asked = demand.max(above.map_or(Target::Unloaded, |above| above.asked));

        let loaded = level.state.is_loaded() && content != Content::Evicted;
        let failed = level.state == LevelState::FailedToLoad;
        let unavailable = failed || level.short;
        let (shown, visible) = (level.state.is_shown(), level.state == LevelState::LoadedVisible);
        let has_turn = asked == VISIBLE && above.is_none_or(|above| above.open);
        let open =
            has_turn && refine == VISIBLE && (all_loaded || unavailable || ceiling < VISIBLE);
        let replaced = open && all_covered;
        let show = has_turn && ceiling == VISIBLE && (!open || (shown && !replaced));

        let relief_above = above.map_or(Relief::None, |above| above.relief);
        let backed_above = above.is_some_and(|above| above.backed);
        let dismissed =
            relief_above == Relief::Short && asked < VISIBLE && self.requests.is_unloading(id);
        let lingers = shown && ceiling == VISIBLE && relief_above != Relief::None && !dismissed;
        let relief = match () {
            () if open || (visible && loaded && (show || lingers)) => Relief::None,
            () if show && (loaded || backed_above) => Relief::Spawning,
            () if show && !failed && level.short => Relief::Short,
            () if show && !failed => Relief::Loading,
            () => relief_above,
        };
        let stuck_on = above.and_then(|above| above.stuck_on);
        let down = Downward {
            asked: refine,
            open,
            relief,
            backed: ceiling == VISIBLE && (loaded || backed_above),
            stuck_on: stuck_on.or(missing.filter(|_| !open)),
        };
        // One that cannot be had is not missed while the levels under it can take its place.
        let bypassed = unavailable && refine == VISIBLE && missing.is_none();
        let up = Upward {
            demand,
            loaded: loaded || (bypassed && all_loaded),
            unavailable: unavailable && !bypassed,
            covered: replaced || (visible && loaded),
        };
        let asked = asked.min(ceiling);
        // After a reload, its actors stay until the levels that take them over are there.
        let dropped = !self.is_of_map(id) && self.added.get(id).is_none();
        let kept = self.reload.renewal.lingers(id)
            && shown
            && (ceiling == VISIBLE || (dropped && self.is_open() && !self.shows_nothing()));
        Decision {
            asked,
            target: if show || lingers || kept {
                VISIBLE
            } else {
                asked.min(Target::LoadedNotVisible)
            },
            stay: shown && (relief_above == Relief::Spawning || (backed_above && has_turn)),
            detail: Detail { up, down, replaced, stuck_on },
        }
    }

    /// Records a level's part, and wakes the levels that it bears on.
    pub(super) fn publish(&mut self, id: LevelId, detail: Detail) {
        let old = std::mem::replace(&mut self.levels[id].detail, detail);
        if old.up != detail.up {
            self.levels.incoming.extend(self.stand_in_of(id));
        }
        if old.down != detail.down && self.is_of_map(id) {
            self.levels.incoming.extend(self.cooked.map.stands_for(id).iter().copied());
        }
    }

    /// Has every level that is part of a swap looked at again, as a data layer bears on them all.
    pub(super) fn wake_detail(&mut self) {
        let map = &self.cooked.map;
        let stand_ins = self.levels.iter().map(|(id, _)| id).filter(|&id| self.detail_of(id) > 0);
        let woken: Vec<_> =
            stand_ins.flat_map(|id| map.stands_for(id).iter().copied().chain([id])).collect();
        self.levels.incoming.extend(woken);
    }

    /// The levels under one stand-in are of use only together, so they share its urgency. Each
    /// step coarser halves the time, so that under the cap far detail goes before any horizon.
    pub(super) fn ranks_of(&self, id: LevelId) -> Ranks {
        if id == Self::PERSISTENT {
            return Ranks::both(Rank::FIRST);
        }
        let own = self.streamer.urgency(id);
        let group = self.stand_in_of(id).map_or(own, |stand_in| self.streamer.urgency(stand_in));
        let priority = own.priority().max(group.priority());
        let essential = own.is_essential() || group.is_essential();
        let detail = self.detail_of(id);
        let scale = 0.5_f32.powi(detail.min(16).into());
        let rank =
            |own: f32, group: f32| Rank::new(essential, priority, own.min(group) * scale, detail);
        Ranks {
            work: rank(own.seconds(), group.seconds()),
            keep: rank(own.resting_seconds(), group.resting_seconds()),
        }
    }
}
