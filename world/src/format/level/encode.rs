use std::array::from_fn;

use farfield_loader::Bytes;
use farfield_streaming::Aabb;
use rustc_hash::FxHashMap;
use zerocopy::little_endian::F32;
use zerocopy::{FromZeros, IntoBytes};

use super::{LevelData, MAGIC, NO_PARENT, Row, VERSION};
use crate::data::{ActorDef, ActorFlags, Transform};
use crate::format::wire::Writer;
use crate::format::{Forest, FormatError, WorldLimits};

/// A tree that reaches further than this from its level's origin is stored in `f64`. Within it, an
/// `f32` is good to an eighth of a millimetre.
const NARROW_REACH_METRES: f64 = 2048.0;

/// Turns actors into a level.
pub(crate) struct LevelEncoder<'a> {
    limits: &'a WorldLimits,
    bounds: Option<Aabb>,
    exact: bool,
}

impl<'a> LevelEncoder<'a> {
    pub fn new(limits: &'a WorldLimits) -> Self {
        Self { limits, bounds: None, exact: false }
    }

    /// Valid bounds to state instead of the content's.
    pub fn bounds(mut self, bounds: Option<Aabb>) -> Self {
        self.bounds = bounds;
        self
    }

    /// Stores every number in `f64`, so that it reads back unchanged.
    pub fn exact(mut self) -> Self {
        self.exact = true;
        self
    }

    /// Roots and siblings keep their order. Errors name the actor.
    pub fn encode(&self, actors: &[ActorDef]) -> Result<LevelData, FormatError> {
        self.limits.check_actors(actors.len())?;
        let forest = Forest::new(actors, self.limits)?;
        let content = forest.extent(actors, forest.order());
        let mut tables = Tables::new(actors, content.map_or([0.0; 3], |content| content.center()));
        for tree in forest.trees().map(|tree| &forest.order()[tree]) {
            let fits = |&at: &u32| tables.fits_f32(&actors[at as usize], forest.world(at));
            let wide = self.exact || !tree.iter().all(fits);
            tree.iter().for_each(|&at| tables.push(&forest, at, wide));
        }
        let bytes = tables.finish(self.bounds.or(content))?;
        LevelData::parse(Bytes::copy_from(&bytes), self.limits)
    }
}

struct Tables<'a> {
    actors: &'a [ActorDef],
    origin: [f64; 3],
    /// For each of `actors` that has been pushed, its row.
    row_of: Vec<u32>,
    rows: Vec<Row>,
    mobile_roots: Vec<u32>,
    asset_count: usize,
    strings: Vec<&'a str>,
    string_index: FxHashMap<&'a str, u32>,
    data: Writer,
}

impl<'a> Tables<'a> {
    fn new(actors: &'a [ActorDef], origin: [f64; 3]) -> Self {
        let assets = actors.iter().flat_map(|actor| &actor.assets);
        let mut string_index: FxHashMap<&str, u32> = FxHashMap::default();
        assets.for_each(|asset| _ = string_index.insert(asset, 0));
        let mut strings: Vec<_> = string_index.keys().copied().collect();
        strings.sort_unstable();
        string_index.extend(strings.iter().copied().zip(0..));
        Self {
            actors,
            origin,
            row_of: vec![0; actors.len()],
            rows: Vec::with_capacity(actors.len()),
            mobile_roots: Vec::new(),
            asset_count: strings.len(),
            strings,
            string_index,
            data: Writer::new(),
        }
    }

    fn fits_f32(&self, actor: &ActorDef, world: &Transform) -> bool {
        let near = |point: [f64; 3]| {
            (0..3).all(|axis| (point[axis] - self.origin[axis]).abs() <= NARROW_REACH_METRES)
        };
        let in_range = |&number: &f64| number == 0.0 || (1e-30..1e30).contains(&number.abs());
        near(world.translation())
            && actor.bounds.is_none_or(|bounds| near(bounds.min()) && near(bounds.max()))
            && actor.transform.cols().as_flattened().iter().all(in_range)
            && world.cols().as_flattened().iter().all(in_range)
    }

    fn push(&mut self, forest: &Forest, at: u32, wide: bool) {
        let actor = &self.actors[at as usize];
        let index = self.rows.len() as u32;
        self.row_of[at as usize] = index;
        let parent = forest.parent(at).map(|parent| self.row_of[parent as usize]);
        let mobile = actor.flags.is_mobile() && parent.is_none();
        if mobile {
            self.mobile_roots.push(index);
        }

        let mut row = Row::new_zeroed();
        row.id = actor.id.to_bits().into();
        row.name = self.intern(&actor.name).into();
        row.class = self.intern(&actor.class).into();
        row.parent = parent.unwrap_or(NO_PARENT).into();
        row.subtree_end = (index + 1).into();
        // `finish` refuses data whose offsets do not fit.
        row.data = (self.data.position() as u32).into();
        row.flags = actor.flags.with(ActorFlags::MOBILE, mobile).to_bits();
        let transform = if parent.is_none() { forest.world(at) } else { &actor.transform };
        let bounds = actor.bounds.filter(|_| !actor.flags.is_manager());
        row.form = if bounds.is_some() { Row::HAS_BOUNDS } else { 0 };
        if wide {
            row.form |= Row::WIDE;
            self.data.transform(transform);
            bounds.inspect(|bounds| self.data.bounds(bounds));
        } else {
            self.place(&mut row, transform, bounds);
        }
        self.rows.push(row);

        for names in [&actor.assets, &actor.tags] {
            self.data.count(names.len());
            for name in names {
                let index = self.intern(name);
                self.data.u32(index);
            }
        }
        self.data.properties(&actor.properties);
    }

    fn place(&self, row: &mut Row, transform: &Transform, bounds: Option<Aabb>) {
        let mut cols = transform.cols();
        if row.parent.get() == NO_PARENT {
            cols[3] = from_fn(|axis| cols[3][axis] - self.origin[axis]);
        }
        row.transform = cols.map(|column| column.map(|number| F32::new(number as f32)));
        if let Some(bounds) = bounds {
            row.bounds = [
                from_fn(|axis| offset_down(bounds.min()[axis], self.origin[axis]).into()),
                from_fn(|axis| (-offset_down(-bounds.max()[axis], -self.origin[axis])).into()),
            ];
        }
    }

    fn intern(&mut self, string: &'a str) -> u32 {
        *self.string_index.entry(string).or_insert_with(|| {
            self.strings.push(string);
            (self.strings.len() - 1) as u32
        })
    }

    fn finish(mut self, bounds: Option<Aabb>) -> Result<Vec<u8>, FormatError> {
        for index in (0..self.rows.len()).rev() {
            let (parent, end) = (self.rows[index].parent.get(), self.rows[index].subtree_end);
            if let Some(parent) = self.rows.get_mut(parent as usize) {
                parent.subtree_end = parent.subtree_end.max(end);
            }
        }
        let mut by_id: Vec<_> = self.rows.iter().map(|row| row.id.get()).zip(0u32..).collect();
        by_id.sort_unstable();
        let data = self.data.finish()?;

        let mut out = Writer::new();
        out.header(MAGIC, VERSION);
        out.count(self.rows.len());
        out.count(self.mobile_roots.len());
        out.count(self.asset_count);
        out.count(self.strings.len());
        out.count(self.strings.iter().map(|string| string.len()).sum());
        out.count(data.len());
        out.point(self.origin);
        out.option(bounds.as_ref(), Writer::bounds);
        out.raw(self.rows.as_bytes());
        by_id.iter().for_each(|&(_, index)| out.u32(index));
        self.mobile_roots.iter().for_each(|&index| out.u32(index));
        let mut end = 0;
        for string in &self.strings {
            end += string.len();
            out.count(end);
        }
        self.strings.iter().for_each(|string| out.raw(string.as_bytes()));
        out.raw(&data);
        out.finish()
    }
}

/// An offset from `origin` that reads back as `value` or just below it.
fn offset_down(value: f64, origin: f64) -> f32 {
    let nearest = (value - origin) as f32;
    if origin + f64::from(nearest) <= value { nearest } else { nearest.next_down() }
}
