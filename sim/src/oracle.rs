//! What a world at rest must hold, found the slow way: every level against every viewer and volume.

use farfield_streaming::{LayerState, LevelId, Streamer, Target, Viewer, Volume, VolumeId};
use farfield_world::{LevelState, WorldState};

use crate::catalog::MapFacts;
use crate::error::{Checked, ensure};

/// Within this of a range's edge, rounding may go either way.
const EDGE_METRES: f64 = 1e-4;

pub(crate) struct Oracle<'a> {
    world: &'a WorldState,
    facts: &'a MapFacts,
    volumes: Vec<&'a Volume>,
    hysteresis: f64,
}

impl<'a> Oracle<'a> {
    /// `added` are the volumes that play has added.
    pub fn new(
        world: &'a WorldState,
        facts: &'a MapFacts,
        added: &[VolumeId],
        hysteresis: f64,
    ) -> Self {
        let cooked = facts.volumes.iter().filter_map(|name| world.volume(name).ok());
        let volumes =
            cooked.chain(added.iter().copied()).filter_map(|id| world.streamer().volume(id));
        Self {
            world,
            facts,
            volumes: volumes.filter(|volume| volume.is_enabled()).collect(),
            hysteresis,
        }
    }

    fn streamer(&self) -> &'a Streamer {
        self.world.streamer()
    }

    fn levels(&self) -> impl Iterator<Item = (LevelId, &'a str)> {
        let ids = self.streamer().level_ids();
        ids.filter_map(|id| Some((id, self.world.level_name(id)?)))
    }

    /// The most that a level may be, whoever asks.
    fn ceiling(&self, level: LevelId) -> Target {
        let streamer = self.streamer();
        if streamer.target(level) == Target::UnloadedAndRemoved {
            return Target::UnloadedAndRemoved;
        }
        match streamer.rule(level).layers().iter().map(|&layer| streamer.layer(layer)).max() {
            Some(LayerState::Unloaded) => Target::Unloaded,
            Some(LayerState::Loaded) => Target::LoadedNotVisible,
            _ => Target::LoadedVisible,
        }
    }

    fn is_in_range(&self, level: LevelId, viewer: &Viewer, stretch: impl Fn(f64) -> f64) -> bool {
        let streamer = self.streamer();
        let (Some(range), Some(bounds)) = (streamer.range(level), streamer.bounds(level)) else {
            return false;
        };
        let mut position = viewer.position();
        if streamer.rule(level).ignores_height() {
            position[1] = bounds.min()[1];
        }
        bounds.distance_to(position) <= stretch(range * viewer.range_scale())
    }

    /// What the rules ask of a level, with every range stretched.
    fn asked(&self, level: LevelId, stretch: impl Fn(f64) -> f64) -> Target {
        let streamer = self.streamer();
        let mut most = match streamer.rule(level).is_always() {
            true => Target::LoadedVisible,
            false => streamer.requested(level).unwrap_or(Target::Unloaded),
        };
        for (_, viewer) in streamer.viewers() {
            if self.is_in_range(level, viewer, &stretch) {
                most = most.max(viewer.limit());
            }
            for volume in self.volumes.iter().filter(|volume| volume.levels().contains(&level)) {
                if volume.shape().contains(viewer.position()) {
                    most = most.max(volume.target().min(viewer.limit()));
                }
            }
        }
        most.min(self.ceiling(level))
    }

    /// Holds after any tick: no level's target is below what the rules ask. At rest none is above
    /// it either, but for those that a viewer has had in range and has not left far enough behind.
    pub fn check_targets(&self, at_rest: bool) -> Checked {
        for (level, name) in self.levels() {
            let target = self.streamer().target(level);
            let least = self.asked(level, |range| range - EDGE_METRES);
            ensure!(
                target >= least,
                "level {name:?} has the target {target:?}; a scan wants {least:?}"
            );
            if at_rest {
                let most = self.asked(level, |range| range * (1.0 + self.hysteresis) + EDGE_METRES);
                ensure!(
                    target <= most,
                    "level {name:?} has the target {target:?}; a scan wants {most:?}"
                );
            }
        }
        Ok(())
    }

    /// The most that is asked of any level under this one.
    fn finer(&self, level: LevelId) -> Target {
        let under = self.facts.level(level).map_or(&[][..], |level| &level.stands_for);
        let demand = |&under: &LevelId| self.streamer().target(under).max(self.finer(under));
        under.iter().map(demand).fold(Target::Unloaded, Target::max)
    }

    /// Where a level belongs when everything loads and fits. The levels under a stand-in come as a
    /// group; a stand-in stays loaded above them, and is hidden once they are shown.
    fn expected(&self, level: LevelId) -> LevelState {
        let finer = self.finer(level);
        let group = self.facts.above(level).next().map(|stand_in| self.finer(stand_in));
        let asked = self.streamer().target(level).max(finer).max(group.unwrap_or(Target::Unloaded));
        match asked.min(self.ceiling(level)) {
            Target::LoadedVisible if self.world.is_hidden() => LevelState::LoadedNotVisible,
            Target::UnloadedAndRemoved => LevelState::Removed,
            Target::LoadedVisible if finer < Target::LoadedVisible => LevelState::LoadedVisible,
            Target::LoadedVisible | Target::LoadedNotVisible => LevelState::LoadedNotVisible,
            _ => LevelState::Unloaded,
        }
    }

    /// At rest, with the targets checked. Unless all that is wanted `fits`, only this is asked:
    /// nothing unwanted stays, nothing is half done, and no place is drawn twice.
    pub fn check_states(&self, fits: bool) -> Checked {
        use LevelState::*;

        let is_visible = |level| self.world.level_state(level) == LoadedVisible;
        for (level, name) in self.levels() {
            let (state, expected) = (self.world.level_state(level), self.expected(level));
            // Detail stays for as long as the stand-in that should relieve it has no room.
            let lingers =
                || self.facts.above(level).any(|above| self.world.level_state(above) == Loading);
            let excusable = !fits
                && match state {
                    LoadedVisible => expected > Unloaded || lingers(),
                    state => expected > Unloaded && matches!(state, Loading | LoadedNotVisible),
                };
            ensure!(
                state == expected || excusable,
                "level {name:?} rests as {state}; a scan wants {expected}"
            );
            ensure!(
                state != LoadedVisible || !self.facts.above(level).any(is_visible),
                "level {name:?} rests visible together with its stand-in"
            );
        }
        Ok(())
    }
}
