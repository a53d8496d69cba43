//! One step of a frame: a slice of every kind of bookkeeping, then one piece of the engine's work.

use std::time::Duration;

use super::Runtime;
use super::frame::Allowance;
use super::pace::Work;
use crate::change::Change;
use crate::handle::WorldKey;
use crate::io::Route;

use crate::residency::{Owner, Terms};

/// Results taken from the loader, and claims' changes passed on, in one step.
const SLICE: usize = 64;
/// Claims whose reads are started in one step.
const STARTS: usize = 8;

pub(super) enum Step {
    Change(Change),
    /// Nothing for the engine yet, but another step may find something.
    Worked,
    Idle,
}

impl Runtime {
    pub(super) fn step(&mut self, allowance: &mut Allowance, now: Duration) -> Step {
        let resumed = std::mem::take(&mut allowance.books_kept);
        let worked = resumed || self.keep_books(self.flush.is_some());
        if let Some(change) = self.next_announcement() {
            allowance.books_kept = true;
            return Step::Change(change);
        }
        allowance.progressed = true;
        let Some((work, world)) = self.choose_work(allowance) else {
            return if worked { Step::Worked } else { Step::Idle };
        };

        let now = if worked { self.loader().now() } else { now };
        let most =
            self.pace.batch_size(work, allowance.budget, allowance.deadline.saturating_sub(now));
        let mut actors = 0;
        let change = match work {
            Work::Spawn => self.worlds[world].spawn_batch(most, &self.residency),
            Work::Despawn => self.worlds[world].despawn_batch(most),
            Work::TouchUp => {
                let change;
                (change, actors) = self.worlds[world].touch_up(most);
                change
            }
            Work::Upload => self.residency.advance().map(Change::Upload),
            Work::Release => self.residency.collect_one().map(Change::Release),
        };
        match &change {
            Some(Change::Spawn(batch) | Change::Despawn(batch)) => actors = batch.len(),
            Some(Change::Upload(upload)) => {
                allowance.upload_bytes =
                    allowance.upload_bytes.saturating_sub(upload.decoded_bytes());
            }
            _ => {}
        }
        self.pace.begin(work, actors, now);
        change.map_or(Step::Worked, |change| {
            self.tally.count(&change);
            Step::Change(change)
        })
    }

    pub(super) fn next_announcement(&mut self) -> Option<Change> {
        self.worlds.values_mut().find_map(|world| world.next_announcement())
    }

    /// Returns whether there was anything to do.
    fn keep_books(&mut self, flushing: bool) -> bool {
        let mut worked = self.residency.work_off_backlog();
        for _ in 0..SLICE {
            let Some((route, result)) = self.residency.io.next() else { break };
            match route {
                Route::Listing(claim) => self.residency.on_listed(claim, result),
                Route::Asset(asset) => self.residency.on_loaded(asset, result),
                Route::Level(world, level) => {
                    self.worlds[world.0].on_made(level, result, &mut self.residency)
                }
                Route::Restore(world, claim) => {
                    self.worlds[world.0].on_restore_job(claim, result, &mut self.residency)
                }
                Route::Caller | Route::Kept => {}
            }
            worked = true;
        }
        for _ in 0..SLICE {
            let Some(owner) = self.residency.next_changed() else { break };
            match owner {
                Owner::Hold(hold) => self.on_hold_changed(hold),
                Owner::Restore => {}
                Owner::Level(world, _) | Owner::Guest(world, _) => {
                    self.worlds
                        .get_mut(world.0)
                        .into_iter()
                        .for_each(|world| world.on_claim_changed(owner));
                }
            }
            worked = true;
        }

        worked |= self.advance_reload();

        let (mut ranks_fresh, mut guests_synced) = (true, true);
        for world in self.worlds.values_mut() {
            worked |= world.run_slice(&mut self.residency, &mut self.tally, flushing);
            ranks_fresh &= world.has_fresh_ranks();
            guests_synced &= world.has_synced_guests();
        }
        // An evicted level's room is free only once its guests have let go too, in the next slice.
        // Judged before that, the claim that evicted it would be refused, and the level let back in.
        if guests_synced || self.residency.shortfall_bytes() == 0 {
            worked |= self.residency.judge_slice(Terms { ranks_fresh, waive_dwell: flushing });
        } else {
            worked = true;
        }
        worked |= (0..STARTS).take_while(|_| self.residency.start_slice()).count() > 0;
        if self.closing {
            self.residency.hurry_garbage();
        }
        worked
    }

    /// The most urgent work of the lane whose turn it is. The key is null for work on assets.
    fn choose_work(&mut self, allowance: &Allowance) -> Option<(Work, WorldKey)> {
        let upload = self.residency.next_upload_rank().filter(|_| allowance.upload_bytes > 0);
        let mut addition = upload.map(|rank| (rank, Work::Upload, WorldKey::default()));
        let (mut touch_up, mut removal) = (None, None);
        for (key, world) in &self.worlds {
            let spawn = world.next_spawn_rank().map(|rank| (rank, Work::Spawn, key));
            addition = [spawn, addition].into_iter().flatten().min_by_key(|(rank, ..)| *rank);
            touch_up = touch_up.or(world.has_touch_ups().then_some((Work::TouchUp, key)));
            removal = removal.or(world.has_despawns().then_some((Work::Despawn, key)));
        }
        // Garbage that is in a load's way goes before actors do; otherwise it can wait for them.
        if self.residency.has_garbage_due()
            && (removal.is_none() || self.residency.is_under_pressure())
        {
            removal = Some((Work::Release, WorldKey::default()));
        }
        self.pace.choose([touch_up, addition.map(|(_, work, world)| (work, world)), removal])
    }
}
