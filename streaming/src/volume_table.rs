//! The volumes, their index, and the ones that each viewer holds.

use std::collections::BTreeSet;

use crate::demand::{Ask, Source};
use crate::forest::{Class, Forest};
use crate::id::Row;
use crate::levels::Levels;
use crate::motion::{NEVER, Time};
use crate::paged::Slab;
use crate::tree::Boxes;
use crate::vector::Vec3;
use crate::{Aabb, LevelId, Target, ViewerId, Volume, VolumeId};

#[derive(Default)]
pub(crate) struct VolumeTable {
    pub(crate) volumes: Slab<Volume>,
    index: Forest,
    /// Each level with the slots of the volumes that serve it.
    served: BTreeSet<(LevelId, u32)>,
}

impl Boxes for Slab<Volume> {
    fn bounds_of(&self, item: u32) -> Aabb {
        self[item].shape().bounds()
    }
}

impl VolumeTable {
    pub(crate) fn add(&mut self, volume: Volume) -> VolumeId {
        let (slot, generation) = self.volumes.insert(|_, _| volume);
        self.enrol(slot);
        VolumeId { slot, generation }
    }

    pub(crate) fn replace(&mut self, slot: u32, volume: Volume) {
        self.strike_off(slot);
        self.volumes[slot] = volume;
        self.enrol(slot);
    }

    pub(crate) fn remove(&mut self, slot: u32) {
        self.strike_off(slot);
        self.volumes.remove(slot);
    }

    fn enrol(&mut self, slot: u32) {
        let volume = &mut self.volumes[slot];
        volume.levels.sort_unstable();
        volume.levels.dedup();
        let stand = self.index.prepare(Class::of_box(&volume.shape().bounds()), None);
        self.served.extend(self.volumes[slot].levels.iter().map(|&level| (level, slot)));
        self.index.tree_mut(stand).insert(slot, &self.volumes);
    }

    fn strike_off(&mut self, slot: u32) {
        self.index.remove(Class::of_box(&self.volumes.bounds_of(slot)), slot, &self.volumes);
        for &level in &self.volumes[slot].levels {
            self.served.remove(&(level, slot));
        }
    }

    /// Takes a level out of every volume, so that none serves the next level to get its row.
    pub(crate) fn withdraw(&mut self, level: LevelId) {
        for (_, slot) in self.served.extract_if((level, 0)..=(level, u32::MAX), |_| true) {
            let levels = &mut self.volumes[slot].levels;
            if let Ok(at) = levels.binary_search(&level) {
                levels.remove(at);
            }
        }
    }

    /// Visits the volumes whose bounds touch `region`.
    pub(crate) fn touching(&self, region: &Aabb, mut each: impl FnMut(u32, &Volume)) {
        self.index.touching(region, &self.volumes, |slot| each(slot, &self.volumes[slot]));
    }

    /// Visits the volumes that may touch `region`, enabled or not.
    pub(crate) fn near(&self, region: &Aabb, mut each: impl FnMut(&Volume)) {
        self.touching(region, |_, volume| {
            if volume.shape().may_touch(region) {
                each(volume);
            }
        });
    }

    /// Visits the enabled volumes that hold `point`.
    #[inline]
    pub(crate) fn holding(&self, point: Vec3, mut each: impl FnMut(u32, &Volume)) {
        self.index.touching(&Aabb::point(point), &self.volumes, |slot| {
            let volume = &self.volumes[slot];
            if volume.enabled && volume.shape().contains(point) {
                each(slot, volume);
            }
        });
    }
}

/// A volume that a viewer is in, or has lately left.
struct Visit {
    slot: u32,
    /// The end of the cool-down, once the viewer has left.
    ends: Option<Time>,
    /// The viewer was found inside in the update under way.
    inside: bool,
}

/// One viewer's visits, sorted by slot.
#[derive(Default)]
pub(crate) struct Visits(Vec<Visit>);

/// A viewer, as volumes see it in one tick.
pub(crate) struct Visitor {
    pub(crate) viewer: ViewerId,
    pub(crate) position: Vec3,
    /// Whether the viewer makes levels visible.
    pub(crate) shows: bool,
    /// Every claim must be made again, since `shows` may have changed.
    pub(crate) restate: bool,
}

impl Visits {
    /// Enters and leaves volumes, and returns when the next cool-down ends.
    #[inline]
    pub(crate) fn update(
        &mut self,
        visitor: &Visitor,
        now: Time,
        cool_down: Time,
        table: &VolumeTable,
        levels: &mut Levels,
    ) -> Time {
        table.holding(visitor.position, |slot, _| match self.find(slot) {
            Ok(at) => self.0[at].inside = true,
            // As if it had been left, so that the pass below sees it entered.
            Err(at) => self.0.insert(at, Visit { slot, ends: Some(now), inside: true }),
        });
        let mut next = NEVER;
        self.0.retain_mut(|visit| {
            let inside = std::mem::take(&mut visit.inside);
            let crossed = inside == visit.ends.is_some();
            visit.ends = (!inside).then(|| visit.ends.unwrap_or(now.saturating_add(cool_down)));
            let lasts = visit.ends.is_none_or(|ends| now < ends);
            if crossed || !lasts || visitor.restate {
                let volume = &table.volumes[visit.slot];
                let present = inside && visitor.shows;
                let visible = visitor.shows && volume.target() == Target::LoadedVisible;
                let ask =
                    Ask { visible, interested: true, present, blocks: present && volume.blocks() };
                claim(visit.slot, visitor.viewer, lasts.then_some(ask), table, levels);
            }
            next = next.min(visit.ends.filter(|_| lasts).unwrap_or(NEVER));
            lasts
        });
        next
    }

    fn find(&self, slot: u32) -> Result<usize, usize> {
        self.0.binary_search_by_key(&slot, |visit| visit.slot)
    }

    /// Ends the visit to one volume, with no cool-down.
    pub(crate) fn end(
        &mut self,
        slot: u32,
        viewer: ViewerId,
        table: &VolumeTable,
        levels: &mut Levels,
    ) {
        if let Ok(at) = self.find(slot) {
            self.0.remove(at);
            claim(slot, viewer, None, table, levels);
        }
    }

    pub(crate) fn end_all(&mut self, viewer: ViewerId, table: &VolumeTable, levels: &mut Levels) {
        self.0.drain(..).for_each(|visit| claim(visit.slot, viewer, None, table, levels));
    }
}

fn claim(slot: u32, viewer: ViewerId, ask: Option<Ask>, table: &VolumeTable, levels: &mut Levels) {
    for &level in &table.volumes[slot].levels {
        levels.claim(Row(level.index), viewer, Source::Volume(slot), ask);
    }
}
