//! Proxies that the author made: objects that stand in for others from afar.
//!
//! Stand-ins are levels, so proxies that are alike and in one cell share a level, and so does what
//! they stand for.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use farfield_streaming::{Aabb, Cell, Grid};
use farfield_world::build::LevelDef;

use super::covers::{Covers, MAX_TIERS};
use crate::error::{Result, ensure};
use crate::scene::{Home, Level, Object, Placed};
use crate::text::folded;
use crate::warnings::Warnings;

/// A proxy with no range of its own is shown to this many times the range of what it stands for.
const FURTHER: f64 = 4.0;

struct Proxy<'a> {
    place: &'a str,
    parts: &'a [usize],
    tier: usize,
    /// With all that is under it.
    extent: Aabb,
    range: f64,
    /// The least of the named levels that it stands for.
    named: Option<String>,
}

/// What the objects of one generated level share.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    /// The level that stands in for it.
    above: Option<usize>,
    /// `None` for full detail, which lies wherever its stand-in does.
    spot: Option<Spot>,
    range_bits: Option<u64>,
    layers: Vec<String>,
    always: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Spot {
    Cell(Cell),
    Over(String),
}

struct Made {
    def: LevelDef,
    home: Rc<Home>,
    bounds: Option<Aabb>,
    stands_for: BTreeSet<String>,
}

pub(super) fn levels(
    placed: &mut Placed,
    grid: Grid,
    range: f64,
    warnings: &mut Warnings,
) -> Result<Vec<LevelDef>> {
    let (Covers { above, parts }, objects) = (Covers::of(placed)?, &mut placed.objects);
    let mut proxies = BTreeMap::new();
    for (&first, (place, parts)) in &parts {
        let extent =
            parts.iter().fold(objects[first].extent, |all, &it| all.union(objects[it].extent));
        proxies.insert(first, Proxy { place, parts, tier: 0, extent, range: 0.0, named: None });
    }
    for (&object, proxy) in &mut proxies {
        let chain = std::iter::successors(Some(object), |object| above.get(object).copied());
        proxy.tier = chain.take(MAX_TIERS + 1).count();
        let place = proxy.place;
        ensure!(
            proxy.tier <= MAX_TIERS,
            "{place}: its stand-ins form a cycle, or over {MAX_TIERS} tiers"
        );
    }

    // The coarsest first, and full detail last.
    let mut members: Vec<usize> = proxies
        .keys()
        .chain(above.keys().filter(|it| !proxies.contains_key(it)))
        .copied()
        .collect();
    members.sort_by_key(|object| proxies.get(object).map_or(usize::MAX, |proxy| proxy.tier));
    for object in members.iter().rev() {
        let Object { home, extent, .. } = &objects[*object];
        let (extent, reach, named) = match proxies.get_mut(object) {
            Some(proxy) => {
                let under = proxy.range;
                let own = |&part: &usize| objects[part].home.range.unwrap_or(under * FURTHER);
                proxy.range = proxy.parts.iter().map(own).fold(0.0, f64::max);
                if proxy.range <= under && proxy.named.is_none() && !home.always {
                    let what = "a stand-in's range ends no farther off than that of what it \
                                stands for, so it is never seen from afar";
                    warnings.note(what, proxy.place);
                }
                (proxy.extent, proxy.range, None)
            }
            None => (*extent, home.range.unwrap_or(range), home.level().map(|it| folded(&it.name))),
        };
        if let Some(proxy) = above.get(object).and_then(|proxy| proxies.get_mut(proxy)) {
            (proxy.extent, proxy.range) = (proxy.extent.union(extent), proxy.range.max(reach));
            proxy.named = proxy.named.take().into_iter().chain(named).min();
        }
    }

    let (mut made, mut kinds) = (Vec::<Made>::new(), BTreeMap::new());
    let (mut level_of, mut counts) = (BTreeMap::new(), BTreeMap::<String, usize>::new());
    for object in members {
        let (home, proxy) = (objects[object].home.clone(), proxies.get(&object));
        let stand_in: Option<usize> = above.get(&object).map(|proxy| level_of[proxy]);
        if let (None, Some(level), Some(stand_in)) = (proxy, home.level(), stand_in) {
            made[stand_in].stands_for.insert(level.name.clone());
            continue;
        }
        let cell = grid.cell_of(proxy.map_or(&objects[object].extent, |proxy| &proxy.extent));
        let range = proxy.map(|proxy| proxy.range).or(home.range);
        let kind = Kind {
            above: stand_in,
            spot: proxy.map(|proxy| proxy.named.clone().map_or(Spot::Cell(cell), Spot::Over)),
            range_bits: range.map(f64::to_bits),
            layers: home.layers.clone(),
            always: home.always,
        };
        let level = *kinds.entry(kind).or_insert_with(|| {
            let folder = if proxy.is_some() { "proxy" } else { "near" };
            let name = format!("{folder}/c{}_{}", cell.x(), cell.z());
            let count = counts.entry(name.clone()).and_modify(|count| *count += 1).or_default();
            let name = if *count == 0 { name } else { format!("{name}.{count}") };
            stand_in.into_iter().for_each(|it| _ = made[it].stands_for.insert(name.clone()));
            made.push(Made::new(&name, &home, range));
            made.len() - 1
        });
        level_of.insert(object, level);
        for &part in proxy.map_or(&[object][..], |proxy| proxy.parts) {
            objects[part].home = made[level].home.clone();
        }
        made[level].bounds = crate::scene::union(made[level].bounds, proxy.map(|it| it.extent));
    }
    Ok(made.into_iter().map(Made::finish).collect())
}

impl Made {
    fn new(name: &str, home: &Home, range: Option<f64>) -> Self {
        let def = home.layers.iter().fold(LevelDef::new(name), LevelDef::layer);
        let def = match range {
            _ if home.always => def.always_loaded(),
            Some(range) => def.range(range),
            None => def,
        };
        let home = Rc::new(Home { level: Some(Level::given(name)), ..Home::default() });
        Self { def, home, bounds: None, stands_for: BTreeSet::new() }
    }

    fn finish(self) -> LevelDef {
        let def = self.bounds.into_iter().fold(self.def, LevelDef::bounds);
        self.stands_for.into_iter().fold(def, LevelDef::stands_in_for)
    }
}
