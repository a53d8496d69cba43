//! The rules as a plain scan over every viewer, level and volume.

use std::array::from_fn;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use farfield_streaming::Target::{LoadedNotVisible, LoadedVisible, Unloaded, UnloadedAndRemoved};
use farfield_streaming::*;

pub struct Level {
    pub bounds: Option<Aabb>,
    pub rule: Rule,
    pub request: Option<(Target, bool)>,
}

#[derive(Default)]
pub struct Oracle {
    pub default_range: f64,
    pub hysteresis: f64,
    pub look_ahead: Duration,
    pub cool_down: Duration,
    pub levels: BTreeMap<LevelId, Level>,
    pub viewers: BTreeMap<ViewerId, Viewer>,
    pub volumes: BTreeMap<VolumeId, (Volume, BTreeSet<LevelId>)>,
    pub layers: BTreeMap<LayerId, LayerState>,
    /// Whether each level that a viewer wants by distance is in range, or only ahead.
    pub in_range: BTreeMap<(ViewerId, LevelId), bool>,
    /// When each visit's cool-down ends, once the viewer has left.
    pub visits: BTreeMap<(ViewerId, VolumeId), Option<Duration>>,
}

#[derive(Default)]
pub struct Verdict {
    /// The target of every level that is not removed, and whether it blocks.
    pub levels: BTreeMap<LevelId, (Target, bool)>,
    pub interest: BTreeSet<(ViewerId, LevelId)>,
}

impl Verdict {
    pub fn of(&self, level: LevelId) -> (Target, bool) {
        self.levels.get(&level).copied().unwrap_or((UnloadedAndRemoved, false))
    }
}

fn length([x, y, z]: [f64; 3]) -> f64 {
    x.hypot(y).hypot(z)
}

/// The distance from `lead` beyond `position` to the level.
fn distance(level: &Level, position: [f64; 3], lead: [f64; 3]) -> f64 {
    let Some(bounds) = level.bounds else { return f64::INFINITY };
    let mut gap: [f64; 3] = from_fn(|i| {
        (bounds.min()[i] - position[i] - lead[i])
            .max(position[i] - bounds.max()[i] + lead[i])
            .max(0.0)
    });
    if level.rule.ignores_height() {
        gap[1] = 0.0;
    }
    length(gap)
}

impl Oracle {
    fn range(&self, level: &Level, viewer: &Viewer) -> Option<f64> {
        let ranged = !level.rule.is_always() && !level.rule.is_manual();
        ranged.then(|| level.rule.range().unwrap_or(self.default_range) * viewer.range_scale())
    }

    fn cap(&self, level: &Level) -> Target {
        let state = |layer| self.layers.get(layer).copied().unwrap_or(LayerState::Active);
        match level.rule.layers().iter().map(state).max() {
            Some(LayerState::Unloaded) => Unloaded,
            Some(LayerState::Loaded) => LoadedNotVisible,
            _ => LoadedVisible,
        }
    }

    pub fn tick(&mut self, now: Duration, velocity: impl Fn(ViewerId) -> [f64; 3]) -> Verdict {
        let (mut in_range, mut visits) = (BTreeMap::new(), BTreeMap::new());
        let mut verdict = Verdict::default();
        for (&id, level) in &self.levels {
            let (requested, blocks) = level.request.unwrap_or((Unloaded, false));
            let target = if level.rule.is_always() { LoadedVisible } else { requested };
            verdict
                .levels
                .insert(id, (target, blocks || (level.rule.blocks() && target > Unloaded)));
        }
        let mut ask = |level: LevelId, target: Target, blocks: bool| {
            let entry = verdict.levels.get_mut(&level).unwrap();
            *entry = (entry.0.max(target), entry.1 || blocks);
        };
        for (&who, viewer) in self.viewers.iter().filter(|(_, viewer)| viewer.limit() > Unloaded) {
            let (position, shows) = (viewer.position(), viewer.limit() == LoadedVisible);
            let lead = velocity(who).map(|c| c * self.look_ahead.as_secs_f64());
            for (&id, level) in &self.levels {
                let Some(enter) = self.range(level, viewer) else { continue };
                let leave = enter * (1.0 + self.hysteresis);
                let lead = if length(lead) > enter {
                    lead.map(|c| c * (enter / length(lead)))
                } else {
                    lead
                };
                let here = distance(level, position, [0.0; 3]);
                let nearest = here.min(distance(level, position, lead));
                let before = self.in_range.get(&(who, id));
                if here <= enter || (before == Some(&true) && here <= leave) {
                    in_range.insert((who, id), true);
                    verdict.interest.insert((who, id));
                    ask(id, viewer.limit(), shows && level.rule.blocks());
                } else if nearest <= enter || (before.is_some() && nearest <= leave) {
                    in_range.insert((who, id), false);
                    ask(id, LoadedNotVisible, false);
                }
            }
            for (&id, (volume, served)) in &self.volumes {
                let inside = volume.is_enabled() && volume.shape().contains(position);
                let ends = match self.visits.get(&(who, id)) {
                    _ if inside => None,
                    Some(ends) => Some(ends.unwrap_or(now + self.cool_down)),
                    None => continue,
                };
                if ends.is_none_or(|ends| now < ends) {
                    visits.insert((who, id), ends);
                    for &level in served {
                        let blocks = volume.blocks() || self.levels[&level].rule.blocks();
                        ask(level, volume.target().min(viewer.limit()), inside && shows && blocks);
                        verdict.interest.insert((who, level));
                    }
                }
            }
        }
        for (id, (target, blocks)) in &mut verdict.levels {
            *target = self.cap(&self.levels[id]).min(*target);
            *blocks &= *target > Unloaded;
        }
        (self.in_range, self.visits) = (in_range, visits);
        verdict
    }

    fn capped(&self, asked: impl Fn(LevelId, &Level) -> Target) -> Vec<(LevelId, Target)> {
        let all =
            self.levels.iter().map(|(&id, level)| (id, asked(id, level).min(self.cap(level))));
        all.filter(|&(_, target)| target > Unloaded).collect()
    }

    pub fn needed(&self, viewer: &Viewer, radius: f64) -> Vec<(LevelId, Target)> {
        let holds =
            |volume: &Volume| volume.is_enabled() && volume.shape().contains(viewer.position());
        let holding: Vec<_> = self.volumes.values().filter(|(volume, _)| holds(volume)).collect();
        self.capped(|id, level| {
            let distance = distance(level, viewer.position(), [0.0; 3]);
            let near = self.range(level, viewer).is_some_and(|range| distance <= range.min(radius));
            let serving = holding.iter().filter(|(_, served)| served.contains(&id));
            let asks =
                serving.map(|(volume, _)| volume.target()).chain(near.then_some(LoadedVisible));
            asks.max().unwrap_or(Unloaded).min(viewer.limit())
        })
    }

    pub fn needed_always(&self) -> Vec<(LevelId, Target)> {
        self.capped(|_, level| match level.request {
            _ if level.rule.is_always() => LoadedVisible,
            request => request.map_or(Unloaded, |(target, _)| target),
        })
    }
}
