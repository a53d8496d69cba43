//! Objects that refer to each other are given one home, so that they load together.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::scene::{Home, Object, Placed};
use crate::warnings::Warnings;

pub(super) fn join(placed: &mut Placed, default_range: f64, warnings: &mut Warnings) {
    let Placed { objects, needs, holders, .. } = placed;
    let mut pairs: Vec<_> = needs
        .iter()
        .filter_map(|need| Some((need.object, *holders.get(&need.on)?, need)))
        .collect();
    pairs.retain(|&(from, to, _)| !objects[from].is_manager && !objects[to].is_manager);
    pairs.sort_by_key(|&(from, ..)| from);

    // What is always loaded keeps loaded what it needs, but does not draw in what needs it.
    let mut waiting: Vec<usize> = pairs.iter().map(|&(from, ..)| from).collect();
    waiting.dedup();
    waiting.retain(|&from| objects[from].home.is_permanent());
    while let Some(from) = waiting.pop() {
        let own = pairs[pairs.partition_point(|pair| pair.0 < from)..].iter();
        for &(_, to, _) in own.take_while(|pair| pair.0 == from) {
            let home = &mut objects[to].home;
            if !home.always && home.level.is_none() && home.layers.is_empty() {
                Rc::make_mut(home).always = true;
                waiting.push(to);
            }
        }
    }

    let mut groups = Groups::default();
    for (from, to, need) in pairs {
        if objects[to].home.is_permanent() {
            continue;
        }
        let [a, b] = [from, to].map(|object| groups.leader(object));
        match shared(&objects[a].home, &objects[b].home, default_range) {
            Some(home) => {
                objects[a.min(b)].home = Rc::new(home);
                groups.join(a, b);
            }
            None => warnings.note(
                "a reference leads to another level or data layer, so the two do not load together",
                &need.place,
            ),
        }
    }
    groups.settle(objects);
}

/// The home that suits both, unless they name different levels or layers.
fn shared(a: &Home, b: &Home, default_range: f64) -> Option<Home> {
    if a.layers != b.layers || a.always != b.always {
        return None;
    }
    match (a.level(), b.level()) {
        (Some(x), Some(y)) => x.is(y).then(|| a.clone()),
        (Some(_), None) => Some(a.clone()),
        (None, Some(_)) => Some(b.clone()),
        (None, None) => {
            let range = |home: &Home| home.range.unwrap_or(default_range);
            Some(if range(a) >= range(b) { a } else { b }.clone())
        }
    }
}

/// For each object in a group, one that comes no later and is in it too.
#[derive(Default)]
pub(super) struct Groups(BTreeMap<usize, usize>);

impl Groups {
    /// Both must be leaders.
    pub fn join(&mut self, a: usize, b: usize) {
        self.0.extend([(a, a.min(b)), (b, a.min(b))]);
    }

    pub fn leader(&mut self, mut object: usize) -> usize {
        while let Some(&next) = self.0.get(&object).filter(|&&next| next != object) {
            let beyond = self.0[&next];
            self.0.insert(object, beyond);
            object = beyond;
        }
        object
    }

    /// Gives each member its group's home, and its group's extent to choose a cell by.
    fn settle(mut self, objects: &mut [Object]) {
        let members: Vec<usize> = self.0.keys().copied().collect();
        let mut extents = BTreeMap::new();
        for &member in &members {
            let own = objects[member].extent;
            let extent = extents.entry(self.leader(member)).or_insert(own);
            *extent = extent.union(own);
        }
        for member in members {
            let leader = self.leader(member);
            // One that names its level has a say in that level's rule.
            if objects[member].home.level().is_none() {
                objects[member].home = objects[leader].home.clone();
            }
            objects[member].group = Some(leader);
            objects[member].anchor = Some(Box::new(extents[&leader]));
        }
    }
}
