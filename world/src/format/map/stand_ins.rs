//! Which levels stand in for which. Only the levels that take part cost memory.

use farfield_streaming::LevelId;

/// Why pairs of a level and its stand-in are no forest, with a level that shows it.
#[derive(Debug)]
pub(crate) enum StandInFault {
    Cycle(LevelId),
    TooDeep(LevelId),
}

#[derive(Debug)]
pub(crate) struct StandIns {
    /// Each level that has a stand-in, with it, by level.
    pairs: Vec<(LevelId, LevelId)>,
    /// The levels that have a stand-in, grouped by it.
    members: Vec<LevelId>,
    groups: Vec<Group>,
}

#[derive(Debug)]
struct Group {
    stand_in: LevelId,
    end: u32,
    detail: u8,
}

impl StandIns {
    /// `pairs` are sorted by level, and have each level once.
    pub fn new(pairs: Vec<(LevelId, LevelId)>) -> Result<Self, StandInFault> {
        let mut grouped = pairs.clone();
        grouped.sort_by_key(|&(_, stand_in)| stand_in);
        let mut end = 0;
        let groups = grouped.chunk_by(|a, b| a.1 == b.1).map(|group| {
            end += group.len() as u32;
            Group { stand_in: group[0].1, end, detail: 1 }
        });
        let groups = groups.collect();
        let members = grouped.iter().map(|&(level, _)| level).collect();
        let mut forest = Self { pairs, members, groups };
        forest.number_details()?;
        Ok(forest)
    }

    /// Works upward from full detail, taking a stand-in once all those under it are done.
    fn number_details(&mut self) -> Result<(), StandInFault> {
        let above = |group: &Group| self.group(self.stand_in(group.stand_in)?);
        let above: Vec<_> = self.groups.iter().map(above).collect();
        let mut waiting = vec![0u32; above.len()];
        above.iter().flatten().for_each(|&group| waiting[group] += 1);
        let mut ready: Vec<_> = (0..above.len()).filter(|&group| waiting[group] == 0).collect();
        while let Some(group) = ready.pop() {
            let Some(next) = above[group] else { continue };
            let detail = self.groups[group].detail.checked_add(1);
            let parent = &mut self.groups[next];
            parent.detail =
                detail.ok_or(StandInFault::TooDeep(parent.stand_in))?.max(parent.detail);
            waiting[next] -= 1;
            if waiting[next] == 0 {
                ready.push(next);
            }
        }
        match waiting.iter().position(|&count| count > 0) {
            Some(group) => Err(StandInFault::Cycle(self.groups[group].stand_in)),
            None => Ok(()),
        }
    }

    fn group(&self, stand_in: LevelId) -> Option<usize> {
        self.groups.binary_search_by_key(&stand_in, |group| group.stand_in).ok()
    }

    pub fn pairs(&self) -> &[(LevelId, LevelId)] {
        &self.pairs
    }

    pub fn stand_in(&self, level: LevelId) -> Option<LevelId> {
        self.pairs.binary_search_by_key(&level, |pair| pair.0).ok().map(|at| self.pairs[at].1)
    }

    pub fn stands_for(&self, level: LevelId) -> &[LevelId] {
        self.group(level).map_or(&[], |group| {
            let start = group.checked_sub(1).map_or(0, |before| self.groups[before].end);
            &self.members[start as usize..self.groups[group].end as usize]
        })
    }

    pub fn detail(&self, level: LevelId) -> u8 {
        self.group(level).map_or(0, |group| self.groups[group].detail)
    }
}
