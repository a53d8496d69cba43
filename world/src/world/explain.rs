//! Gathers what [`Why`] tells from the streamer, a level's record and its claim.

use farfield_streaming::{Asker, LevelId, Target};

use super::level::Level;
use super::{LevelState, Phase, WorldState};
use crate::error::{Error, ErrorKind};
use crate::residency::Residency;
use crate::why::{Cap, Lap, Named, Reason, Stopwatch, Wait, Why};

impl WorldState {
    pub(crate) fn explain(&self, id: LevelId, residency: &Residency) -> Result<Why, Error> {
        let name = self.level_name(id).ok_or_else(|| {
            Error::new(ErrorKind::Stale, format_args!("level {} is not in the world", id.index()))
        })?;
        let (level, now) = (self.levels.get(id), residency.io.loader().now());
        let mut watch = level.map_or_else(Stopwatch::default, |level| level.watch);
        if let Some(claim) = level.and_then(|level| level.claim) {
            watch.absorb(residency.stopwatch(claim), now);
        }
        Ok(Why {
            name: name.into(),
            state: self.level_state(id),
            reasons: self.reasons(id),
            caps: self.caps(id),
            wait: level.and_then(|level| self.wait(id, level, residency)),
            error: level.and_then(|level| level.error.clone()),
            timings: watch.read(now),
        })
    }

    fn named(&self, level: LevelId) -> Named {
        Named { level, name: self.level_name(level).unwrap_or_default().into() }
    }

    fn reasons(&self, id: LevelId) -> Vec<Reason> {
        let refined = |id| self.levels.get(id).is_some_and(|level| level.detail.is_refined());
        let mut reasons = Vec::new();
        reasons.extend(self.streamer.rule(id).is_always().then_some(Reason::Always));
        reasons.extend(self.streamer.requested(id).map(Reason::Requested));
        reasons.extend(self.streamer.askers(id).filter_map(|asker| self.reason(id, asker)));
        reasons.extend(refined(id).then_some(Reason::StandsIn));
        // Every wanted level is in its own group, which explains nothing more.
        if reasons.is_empty() {
            let group = self.stand_in_of(id).filter(|&stand_in| refined(stand_in));
            reasons.extend(group.map(|stand_in| Reason::Grouped(self.named(stand_in))));
        }
        reasons
    }

    fn reason(&self, id: LevelId, asker: Asker) -> Option<Reason> {
        let (viewer, target) = (asker.viewer(), asker.target());
        let seen_from = self.streamer.viewer(viewer)?;
        if let Some(volume) = asker.volume() {
            let holder = self.streamer.volume(volume)?;
            let inside = holder.is_enabled() && holder.shape().contains(seen_from.position());
            let named = self.map().volumes();
            let name = named.iter().find(|(_, id)| *id == volume).map(|(name, _)| name.clone());
            return Some(Reason::Volume { viewer, volume, name, inside, target });
        }
        let distance = self.streamer.distance(id, seen_from.position())?;
        let range = self.streamer.range(id)? * seen_from.range_scale();
        Some(match asker.is_ahead() {
            true => Reason::Ahead { viewer, distance, range },
            false => Reason::InRange { viewer, distance, range, target },
        })
    }

    fn caps(&self, id: LevelId) -> Vec<Cap> {
        let mut caps = Vec::new();
        if self.layer_cap(id) < Target::LoadedVisible {
            caps.extend(self.streamer.rule(id).layers().iter().map(|&layer| {
                let name = self.map().layers().get(usize::from(layer.index()));
                let name = name.cloned().unwrap_or_else(|| layer.index().to_string());
                Cap::Layer { name, state: self.streamer.layer(layer) }
            }));
        }
        let removed = self.streamer.target(id) == Target::UnloadedAndRemoved;
        let open = self.levels.get(id).is_some_and(|level| level.detail.is_open());
        caps.extend(open.then_some(Cap::Replaced));
        caps.extend(self.hidden.then_some(Cap::Hidden));
        caps.extend(self.is_draining().then_some(Cap::Restoring));
        caps.extend((removed || self.phase != Phase::Open).then_some(Cap::Ended));
        caps
    }

    fn wait(&self, id: LevelId, level: &Level, residency: &Residency) -> Option<Wait> {
        let to_show = level.asked == Target::LoadedVisible;
        match level.state {
            LevelState::Loading if level.short => {
                Some(Wait::DoesNotFit { shortfall_bytes: residency.shortfall_bytes() })
            }
            LevelState::Loading => {
                Some(match level.claim.and_then(|claim| residency.stopwatch(claim).lap()) {
                    Some(Lap::Queued) => Wait::Room,
                    Some(Lap::Uploading) => Wait::Upload,
                    _ => Wait::Read,
                })
            }
            LevelState::LoadedNotVisible if to_show && !level.detail.is_open() => {
                let blocked = level.detail.stuck_on.map(|other| Wait::Blocked(self.named(other)));
                blocked.or_else(|| Some(Wait::Group(self.named(self.stand_in_of(id)?))))
            }
            LevelState::MakingVisible => Some(Wait::Spawn),
            LevelState::LoadedVisible if !to_show => self.stand_in_of(id).map(|_| Wait::StandIn),
            LevelState::MakingInvisible => Some(Wait::Despawn),
            _ => None,
        }
    }

    /// How many levels are not yet as they are asked to be.
    pub(crate) fn pending_count(&self) -> usize {
        self.levels.pending.len()
    }
}
