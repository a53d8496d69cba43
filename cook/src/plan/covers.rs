//! Which object stands in for which. A level has only one stand-in, so the proxies of things that
//! load together are taken as one.

use std::collections::BTreeMap;

use super::together::Groups;
use crate::error::{Result, ensure};
use crate::scene::{Object, Placed};
use crate::text::folded;

pub(super) const MAX_TIERS: usize = 32;

/// Proxies that are taken as one go by the first of their objects.
#[derive(Default)]
pub(super) struct Covers {
    /// The proxy over each object that has one.
    pub above: BTreeMap<usize, usize>,
    /// The objects of each proxy, with a place for messages.
    pub parts: BTreeMap<usize, (String, Vec<usize>)>,
}

/// What goes whole to one level.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Unit {
    Level(String),
    Objects(usize),
}

/// An object, and one that stands in for it.
struct Pair<'a> {
    under: usize,
    proxy: usize,
    place: &'a str,
}

impl Covers {
    pub fn of(placed: &Placed) -> Result<Self> {
        let (objects, pairs) = (&placed.objects, pairs(placed)?);
        let (mut merged, mut covers) = (merge(objects, &pairs)?, Self::default());
        let places: BTreeMap<_, _> = pairs.iter().map(|pair| (pair.proxy, pair.place)).collect();
        for (&proxy, &place) in &places {
            let parts = covers.parts.entry(merged.leader(proxy));
            parts.or_insert_with(|| (place.to_owned(), Vec::new())).1.push(proxy);
        }
        let mut groups = BTreeMap::new();
        for pair in &pairs {
            let proxy = merged.leader(pair.proxy);
            covers.above.insert(merged.leader(pair.under), proxy);
            groups.extend(objects[pair.under].group.map(|group| (group, proxy)));
        }
        // What loads together with a covered object is covered too.
        for (index, object) in objects.iter().enumerate() {
            let proxy = object.group.and_then(|group| groups.get(&group));
            if let Some(&proxy) = proxy.filter(|_| !places.contains_key(&index)) {
                covers.above.entry(index).or_insert(proxy);
            }
        }
        Ok(covers)
    }
}

fn pairs(placed: &Placed) -> Result<Vec<Pair<'_>>> {
    let Placed { objects, covers, holders, collections, .. } = placed;
    let held = || covers.iter().filter_map(|tie| Some((tie, *holders.get(&tie.on)?)));
    let of_collections = held().filter(|(tie, _)| collections.contains(&tie.on));
    let whole: BTreeMap<_, _> = of_collections.map(|(tie, under)| (under, tie.object)).collect();
    let (mut pairs, mut by_actor) = (Vec::new(), BTreeMap::new());
    for (tie, under) in held() {
        let (proxy, place) = (tie.object, &*tie.place);
        ensure!(
            under != proxy,
            "{place}: it stands in for itself or for what it moves with, which is a cycle"
        );
        let others = [by_actor.insert(tie.on, proxy), whole.get(&under).copied()];
        ensure!(
            others.into_iter().flatten().all(|other| other == proxy),
            "{place}: it stands in for something that has another stand-in"
        );
        ensure!(
            !objects[under].home.is_permanent() && !objects[under].is_manager,
            "{place}: it stands in for something that is always loaded, or that such an actor \
             refers to"
        );
        pairs.push(Pair { under, proxy, place });
    }
    Ok(pairs)
}

/// Joining proxies joins those above them in turn, so it may take a round for each tier.
fn merge(objects: &[Object], pairs: &[Pair]) -> Result<Groups> {
    let mut merged = Groups::default();
    for _ in 0..=MAX_TIERS {
        let (mut firsts, mut is_settled) = (BTreeMap::new(), true);
        for &Pair { under, proxy, place } in pairs {
            let unit = match objects[under].home.level() {
                Some(level) => Unit::Level(folded(&level.name)),
                None => Unit::Objects(merged.leader(objects[under].group.unwrap_or(under))),
            };
            let first = *firsts.entry(unit).or_insert(proxy);
            let [a, b] = [first, proxy].map(|object| merged.leader(object));
            if a != b {
                let [one, other] = [a, b].map(|object| &objects[object].home);
                ensure!(
                    (&one.layers, one.always) == (&other.layers, other.always),
                    "{place}: what it stands in for loads together with something whose stand-in \
                     differs in `layer` or `always_loaded`"
                );
                merged.join(a, b);
                is_settled = false;
            }
        }
        if is_settled {
            break;
        }
    }
    Ok(merged)
}
