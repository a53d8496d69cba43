//! A level's package, read in place.

mod encode;
mod record;
mod validate;

use std::ops::Range;

use farfield_loader::Bytes;
use farfield_streaming::Aabb;
use zerocopy::little_endian::{F32, U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

pub(crate) use self::encode::LevelEncoder;
pub(crate) use self::record::ActorRecord;
use super::wire::Reader;
use super::{FormatError, WorldLimits};
use crate::data::ActorId;

const MAGIC: [u8; 4] = *b"FFLV";
const VERSION: u32 = 1;
const NO_PARENT: u32 = u32::MAX;

/// The fixed part of an actor.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Row {
    id: U64,
    name: U32,
    class: U32,
    parent: U32,
    subtree_end: U32,
    /// Where its variable part starts in the level's data.
    data: U32,
    flags: u8,
    form: u8,
    reserved: [u8; 2],
    transform: [[F32; 3]; 4],
    bounds: [[F32; 3]; 2],
}

impl Row {
    const HAS_BOUNDS: u8 = 1;
    /// Its transform and bounds are at the start of its variable part, in `f64`.
    const WIDE: u8 = 2;

    fn is(&self, form: u8) -> bool {
        self.form & form != 0
    }
}

/// A validated level. Actors are known by their index in pre-order; the settings actor, if there
/// is one, comes first, and a mobile actor is always a root.
#[derive(Clone)]
pub(crate) struct LevelData {
    bytes: Bytes,
    origin: [f64; 3],
    bounds: Option<Aabb>,
    asset_count: u32,
    rows: Range<usize>,
    by_id: Range<usize>,
    mobile_roots: Range<usize>,
    string_ends: Range<usize>,
    text: Range<usize>,
    data: Range<usize>,
}

impl LevelData {
    /// Checks every byte, and allocates nothing.
    pub fn parse(bytes: Bytes, limits: &WorldLimits) -> Result<Self, FormatError> {
        let mut reader = Reader::new(&bytes);
        reader.header(MAGIC, VERSION, "level")?;
        let actors = reader.u32()?;
        limits.check_actors(actors as usize)?;
        let (mobile_roots, asset_count, strings) = (reader.u32()?, reader.u32()?, reader.u32()?);
        let (text, data) = (reader.u32()?, reader.u32()?);
        let origin = reader.point()?;
        let bounds = reader.option(Reader::bounds)?;
        let mut table = |count: u32, width| {
            let start = bytes.len() - reader.remaining();
            reader.table(count as usize, width).map(|table| start..start + table.len())
        };
        let level = Self {
            rows: table(actors, size_of::<Row>())?,
            by_id: table(actors, 4)?,
            mobile_roots: table(mobile_roots, 4)?,
            string_ends: table(strings, 4)?,
            text: table(text, 1)?,
            data: table(data, 1)?,
            bytes: bytes.clone(),
            origin,
            bounds,
            asset_count,
        };
        reader.finish()?;
        level.validate(limits)?;
        Ok(level)
    }

    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// How many actors it has.
    #[inline]
    pub fn len(&self) -> u32 {
        (self.by_id.len() / 4) as u32
    }

    /// The bounds that it was given, or else those of its content.
    pub fn bounds(&self) -> Option<Aabb> {
        self.bounds
    }

    /// How many distinct assets its actors name.
    pub fn asset_count(&self) -> u32 {
        self.asset_count
    }

    /// Assets are numbered in the order of their names.
    pub fn asset_name(&self, asset: u32) -> &str {
        assert!(asset < self.asset_count, "the level has no such asset");
        self.string(asset)
    }

    #[inline]
    pub fn actor(&self, index: u32) -> ActorRecord<'_> {
        ActorRecord::new(self, &self.rows()[index as usize])
    }

    /// By binary search.
    pub fn find(&self, id: ActorId) -> Option<u32> {
        let (rows, by_id) = (self.rows(), self.numbers(&self.by_id));
        let id_at = |index: &U32| rows[index.get() as usize].id.get();
        by_id.binary_search_by_key(&id.to_bits(), id_at).ok().map(|at| by_id[at].get())
    }

    /// In order.
    pub fn mobile_roots(&self) -> impl ExactSizeIterator<Item = u32> + Clone {
        self.numbers(&self.mobile_roots).iter().map(|index| index.get())
    }

    #[inline]
    fn rows(&self) -> &[Row] {
        <[Row]>::ref_from_bytes(&self.bytes[self.rows.clone()]).expect("whole rows")
    }

    #[inline]
    fn numbers(&self, table: &Range<usize>) -> &[U32] {
        numbers(&self.bytes[table.clone()])
    }

    fn string(&self, index: u32) -> &str {
        let ends = self.numbers(&self.string_ends);
        let start = index.checked_sub(1).map_or(0, |before| ends[before as usize].get());
        let range = start as usize..ends[index as usize].get() as usize;
        str::from_utf8(&self.bytes[self.text.clone()][range]).expect("validated text")
    }
}

#[inline]
fn numbers(bytes: &[u8]) -> &[U32] {
    <[U32]>::ref_from_bytes(bytes).expect("whole numbers")
}

/// A counted list of 32-bit indices.
#[inline]
fn read_indices<'a>(reader: &mut Reader<'a>) -> Result<&'a [U32], FormatError> {
    let count = reader.count(4)?;
    reader.table(count, 4).map(numbers)
}

impl std::fmt::Debug for LevelData {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("LevelData").field("actors", &self.len()).finish_non_exhaustive()
    }
}
