//! What `budget` prints.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use farfield_world::budget::{Budget, Needed, Needs, Peak};
use farfield_world::inspect::MapInfo;
use serde::Serialize;

use super::Args;
use crate::summary::row;
use crate::units::{count, counted, place, size, some_of};

const ASSETS_LISTED: usize = 200;
const ASSETS_PRINTED: usize = 10;
/// For level designers. An engine's own kinds go by their codes.
const KIND_NAMES: [(&str, &str); 12] = [
    ("LEVL", "level"),
    ("MODL", "model"),
    ("MESH", "mesh"),
    ("BUFR", "vertices"),
    ("MATL", "material"),
    ("TXTR", "texture"),
    ("SKIN", "skin"),
    ("MRPH", "morph"),
    ("CLIP", "animation"),
    ("COLL", "collision"),
    ("TILE", "tiles"),
    ("TSET", "tileset"),
];

#[derive(Serialize)]
pub struct BudgetSummary {
    map: String,
    peak_bytes: u64,
    peak_at: [f64; 3],
    /// What `peak_at` itself needs.
    reached_bytes: u64,
    /// The same for a viewer that starts there.
    fresh_bytes: u64,
    cap_bytes: Option<u64>,
    levels: usize,
    /// They add up to `reached_bytes`, the largest first.
    parts: Vec<Part>,
    assets: Vec<Asset>,
    /// The levels that only game code can ask for.
    left_out: Vec<String>,
    /// The data layers that those are in.
    #[serde(skip)]
    left_out_layers: Vec<String>,
    speed: f64,
    disk_bytes_per_second: u64,
    disk_at: [f64; 3],
    disk_heading: [f64; 3],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<String>,
}

#[derive(Serialize)]
struct Part {
    name: String,
    bytes: u64,
}

#[derive(Serialize)]
struct Asset {
    name: String,
    kind: String,
    bytes: u64,
    /// How many of the levels there use it, and one of them.
    users: u32,
    level: String,
}

impl BudgetSummary {
    pub fn new(args: &Args, map: &MapInfo, budget: &Budget, peak: Peak, needs: &Needs) -> Self {
        let name = |level| map.level(level).map_or("", |level| level.name()).to_owned();
        let left_out = budget.left_out();
        let rules = left_out.iter().filter_map(|&id| map.level(id)).map(|level| level.rule());
        let layers: BTreeSet<_> =
            rules.flat_map(|rule| rule.layers()).map(|id| usize::from(id.index())).collect();
        let layers = map.layers().enumerate().filter(|(index, _)| layers.contains(index));
        let left_out_layers = layers.map(|(_, (name, _))| name.to_owned()).collect();
        let assets = needs.packages.iter().take(ASSETS_LISTED).map(|package| Asset {
            name: package.name.into(),
            kind: kind_of(package),
            bytes: package.bytes,
            users: package.users,
            level: name(package.first_user),
        });
        let intake = budget.intake();
        Self {
            map: map.name().into(),
            peak_bytes: peak.bytes,
            peak_at: peak.at,
            reached_bytes: needs.bytes,
            fresh_bytes: needs.fresh_bytes,
            cap_bytes: args.memory,
            levels: needs.levels.len(),
            parts: parts(needs),
            assets: assets.collect(),
            left_out: left_out.into_iter().map(name).collect(),
            left_out_layers,
            speed: args.speed,
            disk_bytes_per_second: (intake.bytes_per_metre * args.speed).ceil() as u64,
            disk_at: intake.at,
            disk_heading: intake.heading,
            report: None,
        }
    }

    pub fn verdict(&self) -> Result<(), String> {
        let Some(cap) = self.cap_bytes.filter(|&cap| self.peak_bytes > cap) else { return Ok(()) };
        let needs = if self.reached_bytes > cap { "needs" } else { "may need" };
        let [peak, over, cap] = [self.peak_bytes, self.peak_bytes - cap, cap].map(size);
        let (map, at) = (&self.map, place(self.peak_at));
        Err(format!("{map} {needs} {peak} at {at}, which is {over} over the {cap} of --memory"))
    }
}

fn kind_of(package: &Needed) -> String {
    let code = package.kind.to_string();
    KIND_NAMES.iter().find(|(other, _)| *other == code).map_or(code, |(_, name)| (*name).into())
}

fn parts(needs: &Needs) -> Vec<Part> {
    let own = [("actors", needs.actor_bytes), ("scratch", needs.scratch_bytes)];
    let mut totals = BTreeMap::from(own.map(|(name, bytes)| (name.to_owned(), bytes)));
    for package in &needs.packages {
        *totals.entry(kind_of(package)).or_default() += package.bytes;
    }
    totals.retain(|_, bytes| *bytes > 0);
    let mut parts: Vec<_> = totals.into_iter().map(|(name, bytes)| Part { name, bytes }).collect();
    parts.sort_by_key(|part| Reverse(part.bytes));
    parts
}

impl fmt::Display for BudgetSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [peak, reached, fresh] =
            [self.peak_bytes, self.reached_bytes, self.fresh_bytes].map(size);
        writeln!(f, "No place in {} needs more than {peak}", self.map)?;
        let (at, levels) = (place(self.peak_at), counted(self.levels as u64, "level"));
        row(f, "worst place", format_args!("{at}: {reached} in {levels}"))?;
        if self.fresh_bytes < self.reached_bytes {
            row(f, "", format_args!("{fresh} on starting there; the rest lingers from close by"))?;
        }
        let parts = self.parts.iter().map(|part| format!("{} {}", part.name, size(part.bytes)));
        row(f, "made of", parts.collect::<Vec<_>>().join(", "))?;
        if let Some(cap) = self.cap_bytes.filter(|&cap| cap >= self.peak_bytes) {
            let [spare, cap] = [cap - self.peak_bytes, cap].map(size);
            row(f, "cap", format_args!("fits in {cap}, with {spare} to spare"))?;
        }
        if self.disk_bytes_per_second > 0 {
            // Rounded up, so that it can be given to `fly --disk` as it is.
            let rate = (self.disk_bytes_per_second as f64 / 1e4).ceil() / 100.0;
            let (speed, at) = (self.speed, place(self.disk_at.map(f64::round)));
            row(f, "disk", format_args!("{rate} MB/s to travel at {speed} m/s, the most at {at}"))?;
        } else {
            row(f, "disk", "any: travel within the map brings nothing new into range")?;
        }
        if !self.left_out.is_empty() {
            let names = some_of(&self.left_out);
            row(f, "left out", format_args!("{names}; count them with --layer or --load"))?;
        }
        if !self.left_out_layers.is_empty() {
            row(f, "  in layers", some_of(&self.left_out_layers))?;
        }
        self.report.iter().try_for_each(|report| row(f, "report", report))?;
        writeln!(f, "\nThe largest there")?;
        self.assets.iter().take(ASSETS_PRINTED).try_for_each(|asset| {
            let users = match asset.users {
                1 => asset.level.clone(),
                users => format!("{} levels", count(users.into())),
            };
            writeln!(f, "  {:>10}  {:<9}  {} ({users})", size(asset.bytes), asset.kind, asset.name)
        })
    }
}
