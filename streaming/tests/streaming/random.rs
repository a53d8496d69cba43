//! Seeded maps, viewers and edits, each tick compared with the linear scan.

use std::array::from_fn;
use std::collections::BTreeSet;
use std::time::Duration;

use farfield_streaming::Target::{LoadedNotVisible, LoadedVisible, Unloaded};
use farfield_streaming::*;
use fastrand::Rng;

use crate::FRAME;
use crate::oracle::{Level, Oracle, Verdict};

/// Draws places around `origin`, in units of `unit` metres.
struct Dice {
    rng: Rng,
    origin: f64,
    unit: f64,
}

impl Dice {
    fn one_in(&mut self, n: u32) -> bool {
        self.rng.u32(..n) == 0
    }

    fn signed(&mut self, most: f64) -> f64 {
        (self.rng.f64() * 2.0 - 1.0) * most * self.unit
    }

    fn length(&mut self, least: f64, most: f64) -> f64 {
        least * (most / least).powf(self.rng.f64()) * self.unit
    }

    fn place(&mut self) -> [f64; 3] {
        [1500.0, 200.0, 1500.0].map(|most| self.origin + self.signed(most))
    }

    fn pick<T: Copy>(&mut self, from: impl IntoIterator<Item = T>) -> Option<T> {
        self.rng.choice(from.into_iter().collect::<Vec<_>>())
    }

    fn bounds(&mut self) -> Aabb {
        let (min, size) = (self.place(), if self.one_in(8) { 10_000.0 } else { 200.0 });
        Aabb::new(min, min.map(|c| c + self.length(1.0, size)))
    }

    fn level(&mut self) -> (Option<Aabb>, Rule) {
        let mut rule = match self.rng.u32(..20) {
            0 => Rule::always(),
            1..4 => Rule::manual(),
            4..10 => Rule::within(self.length(2.0, 3000.0)),
            _ => Rule::distance(),
        };
        while self.one_in(4) {
            rule = rule.with_layer(LayerId::from_index(self.rng.u16(..3)));
        }
        let bounds = (!self.one_in(30)).then(|| self.bounds());
        (bounds, rule.with_ignore_height(self.one_in(6)).with_blocking(self.one_in(6)))
    }

    fn viewer(&mut self, position: [f64; 3]) -> Viewer {
        let mut viewer = Viewer::at(position);
        if self.one_in(2) {
            viewer = viewer.with_velocity(from_fn(|_| self.signed(150.0)));
        }
        if self.one_in(2) {
            viewer = viewer.with_range_scale(self.rng.f64() * 2.0);
        }
        viewer.with_limit(
            self.pick([Unloaded, LoadedNotVisible, LoadedVisible, LoadedVisible, LoadedVisible])
                .unwrap(),
        )
    }

    fn shape(&mut self) -> Shape {
        let center = self.place();
        match self.rng.u32(..4) {
            0 => Shape::aabb(self.bounds()),
            1 => Shape::sphere(center, self.length(50.0, 1500.0)),
            2 => Shape::cuboid(
                center,
                from_fn(|_| self.length(100.0, 1500.0)),
                from_fn(|_| self.rng.f64() - 0.5),
            ),
            _ => Shape::convex(&from_fn::<_, 12, _>(|_| self.place())),
        }
        .unwrap()
    }
}

type Visitor<'a> = &'a mut dyn FnMut(LevelId, Target);

struct Run {
    dice: Dice,
    streamer: Streamer,
    oracle: Oracle,
    last: Verdict,
    now: Duration,
}

impl Run {
    fn new(mut dice: Dice) -> Run {
        let oracle = Oracle {
            default_range: dice.length(200.0, 600.0),
            hysteresis: dice.pick([0.0, 0.1, 0.1, 0.7]).unwrap(),
            look_ahead: Duration::from_secs(dice.pick([0, 2, 2, 9]).unwrap()),
            cool_down: Duration::from_millis(dice.pick([0, 200, 2000]).unwrap()),
            ..Oracle::default()
        };
        let config =
            (Config::default().default_range(oracle.default_range).hysteresis(oracle.hysteresis))
                .look_ahead(oracle.look_ahead)
                .cool_down(oracle.cool_down);
        let mut streamer = Streamer::new(config).unwrap();
        streamer.track_interest(true);
        Run { dice, streamer, oracle, last: Verdict::default(), now: Duration::ZERO }
    }

    fn note_level(&mut self, id: LevelId, (bounds, rule): (Option<Aabb>, Rule)) {
        assert!(self.oracle.levels.insert(id, Level { bounds, rule, request: None }).is_none());
        self.last.levels.insert(id, (Unloaded, false));
    }

    fn add_levels(&mut self, count: usize) {
        let levels: Vec<_> = (0..count).map(|_| self.dice.level()).collect();
        let first = self.streamer.level_count();
        self.streamer.add_levels(levels.iter().cloned()).unwrap();
        (first..)
            .zip(levels)
            .for_each(|(index, level)| self.note_level(LevelId::from_index(index), level));
    }

    fn edit(&mut self) {
        let Run { dice, streamer, oracle, .. } = self;
        let level = dice.pick(oracle.levels.keys().copied());
        let viewer = dice.pick(oracle.viewers.keys().copied());
        let volume = dice.pick(oracle.volumes.keys().copied());
        match (dice.rng.u32(..32), level, viewer, volume) {
            (0..6, Some(id), ..) => {
                if dice.one_in(2) {
                    streamer.remove_level(id)
                } else {
                    streamer.forget_level(id)
                }
                oracle.levels.remove(&id);
                oracle.volumes.values_mut().for_each(|(_, served)| _ = served.remove(&id));
            }
            (6..9, Some(id), ..) => {
                let (target, blocks) = (
                    dice.pick([Unloaded, LoadedNotVisible, LoadedVisible]).unwrap(),
                    dice.one_in(2),
                );
                streamer.request(id, Request::new(target).blocking(blocks));
                oracle.levels.get_mut(&id).unwrap().request =
                    (target > Unloaded).then_some((target, blocks));
            }
            (9..11, ..) if oracle.viewers.len() < 4 => {
                let position = dice.place();
                let viewer = dice.viewer(position);
                oracle.viewers.insert(streamer.add_viewer(viewer.clone()).unwrap(), viewer);
            }
            (11, _, Some(id), _) => {
                streamer.remove_viewer(id).unwrap();
                oracle.viewers.remove(&id);
            }
            (12..14, _, Some(id), _) => {
                let viewer = dice.viewer(oracle.viewers[&id].position());
                streamer.set_viewer(id, viewer.clone()).unwrap();
                oracle.viewers.insert(id, viewer);
            }
            (14..18, ..) => {
                let served: Vec<_> =
                    (0..4).filter_map(|_| dice.pick(oracle.levels.keys().copied())).collect();
                let volume =
                    (served.iter().copied().fold(Volume::new(dice.shape()), Volume::with_level))
                        .with_target(if dice.one_in(2) { LoadedVisible } else { LoadedNotVisible })
                        .with_blocking(dice.one_in(3))
                        .with_enabled(!dice.one_in(5));
                let id = streamer.add_volume(volume.clone()).unwrap();
                oracle.volumes.insert(id, (volume, served.into_iter().collect()));
            }
            (18, _, _, Some(id)) => {
                streamer.remove_volume(id).unwrap();
                oracle.volumes.remove(&id);
            }
            (19..21, _, _, Some(id)) => {
                let (volume, _) = oracle.volumes.get_mut(&id).unwrap();
                *volume = volume.clone().with_enabled(!volume.is_enabled());
                streamer.set_volume_enabled(id, volume.is_enabled()).unwrap();
            }
            (21..23, ..) => {
                let layer = LayerId::from_index(dice.rng.u16(..3));
                let state = dice
                    .pick([LayerState::Unloaded, LayerState::Loaded, LayerState::Active])
                    .unwrap();
                streamer.set_layer(layer, state);
                oracle.layers.insert(layer, state);
            }
            (23, ..) => {
                oracle.default_range = dice.length(50.0, 1000.0);
                streamer.set_default_range(oracle.default_range).unwrap();
            }
            (24, ..) => {
                let count = dice.rng.usize(..20);
                self.add_levels(count);
            }
            _ => {
                let level = dice.level();
                let id = streamer.add_level(level.0, level.1.clone()).unwrap();
                self.note_level(id, level);
            }
        }
    }

    fn move_viewers(&mut self, heading: [f64; 3]) {
        for (&id, viewer) in &mut self.oracle.viewers {
            let position = match self.dice.rng.u32(..100) {
                0 => self.dice.place(),
                1..20 => continue,
                _ => from_fn(|i| viewer.position()[i] + heading[i] + self.dice.signed(1.0)),
            };
            self.streamer.move_viewer(id, position).unwrap();
            *viewer = viewer.clone().with_position(position);
        }
    }

    fn check_queries(&mut self) {
        let Run { dice, streamer, oracle, .. } = self;
        let sorted = |query: &dyn Fn(Visitor)| {
            let mut found = Vec::new();
            query(&mut |level, target| found.push((level, target)));
            found.sort();
            found
        };
        for (&id, viewer) in &oracle.viewers {
            assert_eq!(
                sorted(&|each| streamer.needed_by(id, each).unwrap()),
                oracle.needed(viewer, f64::MAX)
            );
        }
        let (center, radius, region) = (dice.place(), dice.length(10.0, 2000.0), dice.bounds());
        let found = sorted(&|each| streamer.needed_at(center, radius, each).unwrap());
        assert_eq!(found, oracle.needed(&Viewer::at(center), radius));
        assert_eq!(sorted(&|each| streamer.needed_always(each)), oracle.needed_always());
        let touching = oracle
            .levels
            .iter()
            .filter(|(_, level)| level.bounds.is_some_and(|b| b.touches(&region)));
        let found =
            sorted(&|each| streamer.levels_touching(&region, |level| each(level, Unloaded)));
        assert_eq!(found, touching.map(|(&id, _)| (id, Unloaded)).collect::<Vec<_>>());
    }

    /// Ticks both, compares them, and returns the number of changes.
    fn check_tick(&mut self) -> usize {
        self.now += if self.dice.one_in(30) {
            Duration::from_millis(self.dice.rng.u64(..1500))
        } else {
            FRAME
        };
        let streamer = &mut self.streamer;
        streamer.tick(self.now);
        let verdict = self.oracle.tick(self.now, |id| streamer.velocity(id).unwrap());
        let (mut changes, mut blocking, mut interest) = (Vec::new(), Vec::new(), BTreeSet::new());
        for id in streamer.level_ids() {
            let (target, blocks) = verdict.of(id);
            assert_eq!(
                (streamer.target(id), streamer.blocks(id)),
                (target, blocks),
                "{id:?} at {:?}",
                self.now
            );
            changes.extend((target != self.last.of(id).0).then_some((id, target)));
            blocking.extend(blocks.then_some(id));
            streamer.viewers_of(id).for_each(|viewer| assert!(interest.insert((viewer, id))));
            assert!(
                target <= Unloaded || (0.0..=f32::MAX).contains(&streamer.urgency(id).seconds())
            );
        }
        assert_eq!(
            streamer.changes().iter().map(|c| (c.level(), c.target())).collect::<Vec<_>>(),
            changes
        );
        assert_eq!(streamer.blocking_levels().collect::<Vec<_>>(), blocking);
        assert_eq!(interest, verdict.interest);
        let events =
            streamer.interest_changes().iter().map(|c| ((c.viewer(), c.level()), c.entered()));
        let crossed = interest
            .symmetric_difference(&self.last.interest)
            .map(|pair| (*pair, interest.contains(pair)));
        assert_eq!(events.collect::<Vec<_>>(), crossed.collect::<Vec<_>>());
        self.last = verdict;
        changes.len()
    }
}

/// Set FARFIELD_SEEDS to run more than the default.
fn compare(origin: f64, unit: f64) {
    let seeds = std::env::var("FARFIELD_SEEDS").map_or(4, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        let mut run = Run::new(Dice { rng: Rng::with_seed(seed ^ origin.to_bits()), origin, unit });
        run.add_levels(if seed % 2 == 0 { 400 } else { 0 });
        (0..200).for_each(|_| run.edit());
        let mut changes = 0;
        for _ in 0..8 {
            let heading = [8.0, 2.0, 8.0].map(|most| run.dice.signed(most));
            let (editing, moving) = (run.dice.one_in(2), !run.dice.one_in(5));
            for _ in 0..40 {
                while editing && !run.dice.one_in(3) {
                    run.edit();
                }
                if moving {
                    run.move_viewers(heading);
                }
                if run.dice.one_in(10) {
                    run.check_queries();
                }
                changes += run.check_tick();
            }
        }
        assert!(changes > 0);
    }
}

#[test]
fn the_index_agrees_with_a_linear_scan() {
    compare(0.0, 1.0);
}

#[test]
fn it_agrees_ten_thousand_kilometres_out() {
    compare(-1e7, 1.0);
}

#[test]
fn it_agrees_where_positions_round_to_whole_metres() {
    compare(1e16, 1.0);
}

#[test]
fn it_agrees_in_a_world_of_millimetres() {
    compare(1.0, 1e-3);
}

#[test]
fn it_agrees_where_squared_distances_overflow() {
    compare(1e200, 1e200);
}
