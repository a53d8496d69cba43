//! Tile maps: chunks of ready-placed quads, and the tilesets that say what their tiles mean.

mod chunk;
mod property;
mod set;
mod set_writer;

use std::collections::BTreeMap;

use farfield_loader::Kind;
use zerocopy::little_endian::{F32, U32};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes, KnownLayout, Unaligned};

pub use self::chunk::{TileChunk, TileChunkWriter, TileQuad, TileRun};
pub use self::property::TileValue;
pub use self::set::{Tile, TileFrame, TileImage, TileShape, TileShapeKind, Tileset};
pub use self::set_writer::TilesetWriter;
use crate::container::Name;

/// The package kind of a [`TileChunk`].
pub const TILE_CHUNK_KIND: Kind = Kind::new(*b"TILE");
/// The package kind of a [`Tileset`].
pub const TILESET_KIND: Kind = Kind::new(*b"TSET");

/// The `NAME` section in the making. Each text is stored once, however many rows use it.
#[derive(Debug, Default)]
struct Texts {
    all: String,
    known: BTreeMap<String, Name>,
    overflowed: bool,
}

impl Texts {
    fn add(&mut self, text: &str) -> Name {
        if let Some(name) = self.known.get(text) {
            return *name;
        }
        let name = Name::append(&mut self.all, text);
        self.overflowed |= name.is_none();
        *self.known.entry(text.to_owned()).or_insert(name.unwrap_or_else(Name::new_zeroed))
    }
}

/// How many rows of another table belong to this row and to all before it. Owners cannot share
/// rows, so a payload is checked, and can be walked, in one pass.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct End(U32);

impl End {
    /// Past 32 bits it saturates, and [`End::divide`] then fails.
    fn of<T>(table: &[T]) -> Self {
        Self(u32::try_from(table.len()).unwrap_or(u32::MAX).into())
    }

    fn get(self) -> usize {
        self.0.get() as usize
    }

    /// Whether `owners` share out a table of `rows` exactly.
    fn divide<O>(owners: &[O], end: fn(&O) -> Self, rows: usize) -> bool {
        owners.is_sorted_by_key(|owner| end(owner).get())
            && owners.last().map_or(0, |owner| end(owner).get()) == rows
    }

    /// The rows of `owners[index]`.
    fn range<O>(owners: &[O], end: fn(&O) -> Self, index: usize) -> std::ops::Range<usize> {
        let start = index.checked_sub(1).map_or(0, |before| end(&owners[before]).get());
        start..end(&owners[index]).get()
    }
}

fn are_finite(numbers: &[F32]) -> bool {
    numbers.iter().all(|number| number.get().is_finite())
}
