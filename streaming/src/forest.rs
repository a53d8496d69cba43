//! The spatial index: one tree for each class of like-sized boxes with like ranges.
//!
//! In a single tree, one huge box or one long range would widen every query that came near it.

use std::collections::BTreeMap;

use crate::tree::{Boxes, Tree};
use crate::vector::larger;
use crate::{Aabb, Rule};

/// Ranges below this many metres share a class.
const SHORT_RANGE: f64 = 8.0;
/// Where no range is stated, boxes below this many metres share a class.
const SMALL_BOX: f64 = 256.0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Class {
    /// The binary exponent of a stated range.
    range: Option<u16>,
    /// How many times the box is four times larger than its range.
    size: u16,
    flat: bool,
}

impl Class {
    /// The class of a box that is found by its bounds alone.
    pub(crate) fn of_box(bounds: &Aabb) -> Class {
        Self::new(bounds, None, false)
    }

    pub(crate) fn of_level(bounds: &Aabb, rule: &Rule) -> Class {
        Self::new(bounds, rule.range(), rule.is_ranged() && rule.ignores_height())
    }

    fn new(bounds: &Aabb, range: Option<f64>, flat: bool) -> Class {
        let exponent = |metres: f64| (metres.abs().to_bits() >> 52) as u16;
        let range = range.map(|range| exponent(larger(range, SHORT_RANGE)));
        let size = exponent(bounds.size().into_iter().fold(0.0, larger));
        Class { range, size: size.saturating_sub(range.unwrap_or(exponent(SMALL_BOX))) / 2, flat }
    }
}

/// The boxes of one class.
pub(crate) struct Stand {
    pub(crate) tree: Tree,
    pub(crate) flat: bool,
    /// The longest range that was ever stated here; `None` where levels have the default.
    pub(crate) range: Option<f64>,
}

/// Stands are never removed, so their numbers last.
#[derive(Default)]
pub(crate) struct Forest {
    stands: Vec<Stand>,
    numbers: BTreeMap<Class, usize>,
}

impl Forest {
    pub(crate) fn stands(&self) -> &[Stand] {
        &self.stands
    }

    /// The number of the stand for `class`, which now covers `range`.
    pub(crate) fn prepare(&mut self, class: Class, range: Option<f64>) -> usize {
        let number = *self.numbers.entry(class).or_insert_with(|| {
            self.stands.push(Stand { tree: Tree::new(class.flat), flat: class.flat, range });
            self.stands.len() - 1
        });
        let stand = &mut self.stands[number];
        stand.range = stand.range.zip(range).map(|(old, new)| old.max(new));
        number
    }

    pub(crate) fn tree_mut(&mut self, number: usize) -> &mut Tree {
        &mut self.stands[number].tree
    }

    /// Removes an item, and returns the number of its stand.
    pub(crate) fn remove(&mut self, class: Class, item: u32, boxes: &impl Boxes) -> usize {
        let number = self.numbers[&class];
        self.stands[number].tree.remove(item, boxes);
        number
    }

    /// Visits the items whose boxes touch `region`.
    pub(crate) fn touching(&self, region: &Aabb, boxes: &impl Boxes, mut each: impl FnMut(u32)) {
        for stand in &self.stands {
            stand.tree.visit(&|bounds| bounds.touches(region), &mut |items| {
                items
                    .iter()
                    .filter(|&&item| boxes.bounds_of(item).touches(region))
                    .for_each(|&item| each(item));
            });
        }
    }
}
