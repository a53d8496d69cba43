//! Shorter ranges for what is too small to see from afar.

use std::collections::BTreeMap;
use std::rc::Rc;

use farfield_streaming::Grid;

use crate::scene::{Home, Object, span};

/// An object is small if the map's range is this many times its size: about ten pixels across, on
/// an ordinary screen, where it would appear.
const SMALL: f64 = 200.0;
const TINY: f64 = 500.0;
/// Leaves half a second to load at 100 m/s, before the viewer is within half of it.
const LEAST_RANGE: f64 = 100.0;
/// Fewer than this are not worth a level, unless they are a good part of their cell.
const FEW: usize = 8;

#[derive(Default)]
struct Crowd {
    small: Vec<usize>,
    largest: f64,
    others: usize,
}

/// Each cell gets at most one more level: its small objects, at the range of the largest.
pub(super) fn shorten(objects: &mut [Object], grid: Grid, range: f64) {
    let is_large = |object: &Object| span(&object.extent) > range / SMALL;
    // Where everything is small, the map is a miniature, and its range was meant for these.
    if range <= LEAST_RANGE || !objects.iter().any(|object| object.draws && is_large(object)) {
        return;
    }
    let mut crowds = BTreeMap::<_, Crowd>::new();
    for (index, object) in objects.iter().enumerate() {
        let home = &object.home;
        if home.always || home.level.is_some() || home.range.is_some() || object.is_manager {
            continue;
        }
        let cell = grid.cell_of(object.anchor.as_deref().unwrap_or(&object.extent));
        let crowd = crowds.entry((cell, &home.layers)).or_default();
        if object.draws && object.is_scenery && object.anchor.is_none() && !is_large(object) {
            crowd.small.push(index);
            crowd.largest = crowd.largest.max(span(&object.extent));
        } else {
            crowd.others += 1;
        }
    }
    for Crowd { small, largest, others } in crowds.into_values().collect::<Vec<_>>() {
        if small.is_empty() || (small.len() < FEW && small.len() * 4 < others) {
            continue;
        }
        let shorter = range / if largest <= range / TINY { 4.0 } else { 2.0 };
        let range = Some(shorter.max(LEAST_RANGE));
        let home = Rc::new(Home { range, ..(*objects[small[0]].home).clone() });
        small.into_iter().for_each(|index| objects[index].home = home.clone());
    }
}
