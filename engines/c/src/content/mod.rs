//! Readers of the content format. Each checks a payload once, and lends tables that point into it.

mod animation;
mod collision;
mod material;
mod mesh;
mod model;
mod texture;
mod tile_chunk;
mod tileset;

use std::cell::Cell;
use std::ptr::null;

use farfield::content;

pub use self::animation::*;
pub use self::collision::*;
pub use self::material::*;
pub use self::mesh::*;
pub use self::model::*;
pub use self::texture::*;
pub use self::tile_chunk::*;
pub use self::tileset::*;
use crate::abi::*;

const _: () = assert!(cfg!(target_endian = "little"), "a payload's numbers are lent as they lie");

/// The kind of what `farfield_model_read` reads.
pub const FARFIELD_KIND_MODEL: farfield_kind = 0x4c44_4f4d;
/// The kind of what `farfield_mesh_read` reads.
pub const FARFIELD_KIND_MESH: farfield_kind = 0x4853_454d;
/// The kind of what `farfield_buffer_read` reads. An engine that loads meshes must load these too.
pub const FARFIELD_KIND_BUFFER: farfield_kind = 0x5246_5542;
/// The kind of what `farfield_material_read` reads.
pub const FARFIELD_KIND_MATERIAL: farfield_kind = 0x4c54_414d;
/// The kind of what `farfield_texture_read` reads.
pub const FARFIELD_KIND_TEXTURE: farfield_kind = 0x5254_5854;
/// The kind of what `farfield_skin_read` reads.
pub const FARFIELD_KIND_SKIN: farfield_kind = 0x4e49_4b53;
/// The kind of what `farfield_morph_read` reads.
pub const FARFIELD_KIND_MORPH: farfield_kind = 0x4850_524d;
/// The kind of what `farfield_clip_read` reads.
pub const FARFIELD_KIND_CLIP: farfield_kind = 0x5049_4c43;
/// The kind of what `farfield_collision_read` reads.
pub const FARFIELD_KIND_COLLISION: farfield_kind = 0x4c4c_4f43;
/// The kind of what `farfield_tile_chunk_read` reads.
pub const FARFIELD_KIND_TILE_CHUNK: farfield_kind = 0x454c_4954;
/// The kind of what `farfield_tileset_read` reads.
pub const FARFIELD_KIND_TILESET: farfield_kind = 0x5445_5354;

/// Rows may share a name, and each gets a copy that ends with a NUL. So a small payload could ask
/// for any amount of memory, were the copies not limited to this much more than its own size.
const MOST_EXTRA_TEXT_BYTES: usize = 64 << 20;

impl From<content::Error> for Failure {
    fn from(error: content::Error) -> Self {
        let status =
            if error.is_newer() { FARFIELD_ERROR_UNSUPPORTED } else { FARFIELD_ERROR_LOAD };
        Self::new(status, error)
    }
}

/// For a value that the content crate has learnt and this one has not.
fn unsupported(value: impl std::fmt::Debug) -> Failure {
    Failure::new(FARFIELD_ERROR_UNSUPPORTED, format_args!("{value:?} has no name in C"))
}

/// Lays out a payload's tables.
struct Tables<'a> {
    arena: &'a Arena,
    text_bytes_left: Cell<usize>,
}

impl Tables<'_> {
    fn charge(&self, text: &str) -> Result<(), Failure> {
        let left = self.text_bytes_left.get().checked_sub(text.len());
        let why = "its rows repeat over 64 MiB of text";
        self.text_bytes_left.set(left.ok_or_else(|| Failure::new(FARFIELD_ERROR_LOAD, why))?);
        Ok(())
    }

    fn text(&self, text: &str) -> Result<*const c_char, Failure> {
        self.charge(text).map(|()| self.arena.text(text))
    }

    fn optional_text(&self, text: Option<&str>) -> Result<*const c_char, Failure> {
        text.map_or(Ok(null()), |text| self.text(text))
    }

    fn array<I, T: Copy>(
        &self,
        items: impl Iterator<Item = I>,
        row: impl FnMut(I) -> Result<T, Failure>,
    ) -> Result<(*const T, usize), Failure> {
        Ok(self.arena.array(items.map(row).collect::<Result<Vec<_>, _>>()?))
    }

    fn pointers<I, T: Copy>(
        &self,
        items: impl Iterator<Item = I>,
        mut row: impl FnMut(I) -> Result<T, Failure>,
    ) -> Result<(*const *const T, usize), Failure> {
        self.array(items, |item| Ok(self.arena.one(row(item)?)))
    }
}

/// Every section starts at a multiple of 16, so this aligns each number that is lent.
unsafe fn payload<'a>(from: *const c_void, count: usize) -> Result<&'a [u8], Failure> {
    if !from.cast::<f32>().is_aligned() {
        return Err(Failure::invalid("a payload must start at a multiple of 4 bytes"));
    }
    bytes(from, count, "bytes")
}

/// The body of a reader called `function`, whose output is called `out_name`.
unsafe fn read<T: Copy>(
    [function, out_name]: [&'static str; 2],
    (from, count): (*const c_void, usize),
    out: *mut *const T,
    lay_out: impl FnOnce(&[u8], &Tables<'_>) -> Result<T, Failure>,
) -> farfield_status {
    guard(|| {
        let (out, payload) = (output(out, out_name)?, payload(from, count)?);
        let text_bytes_left = Cell::new(count.saturating_add(MOST_EXTRA_TEXT_BYTES));
        *out = answer(function, |arena| {
            Ok(arena.one(lay_out(payload, &Tables { arena, text_bytes_left })?))
        })?;
        Ok(())
    })
}
