//! Chunks of 2D maps.

use farfield::content::{TileChunk, TileQuad};

use super::*;

/// In a quad's `flags`: its tile has frames.
pub const FARFIELD_TILE_ANIMATED: u8 = 1;

/// A tile or an image, as placed. It is a row of the payload, so this struct never grows.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_tile_quad {
    /// Where the top left, top right, bottom right and bottom left of its image go: X and Z in the
    /// actor's space. A flipped tile winds the other way, so cull no faces.
    pub corners: [[f32; 2]; 4],
    /// The left, top, right and bottom of what it shows of the texture, from 0 to 1.
    pub region: [f32; 4],
    /// The id of its tile, if its run has a tileset.
    pub tile: u32,
    /// Its column and row, counted from the chunk's first cell.
    pub cell: [u8; 2],
    /// May have `FARFIELD_TILE_ANIMATED`. Ignore the other bits.
    pub flags: u8,
    /// Ignore it.
    pub reserved: u8,
}

const _: () = assert!(size_of::<farfield_tile_quad>() == size_of::<TileQuad>());

/// One draw call of a chunk: quads that share a texture and a place in the order of drawing.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_tile_run {
    /// The name of its texture.
    pub texture: *const c_char,
    /// The name of the tileset that describes its tiles; null for a plain image.
    pub tileset: *const c_char,
    /// At least 0 and below 1. Add it to the actor's property `tiled.depth`, and blend the runs of
    /// all chunks by rising sum.
    pub depth: f64,
    /// In the order to draw them.
    pub quads: *const farfield_tile_quad,
    /// How many quads it has.
    pub quad_count: usize,
}

/// A piece of a 2D map, as textured quads on its actor's XZ plane.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_tile_chunk {
    /// Its draw calls.
    pub runs: *const *const farfield_tile_run,
    /// How many runs it has.
    pub run_count: usize,
}

/// Checks and reads a chunk of tiles.
///
/// The result is lent until this function next succeeds on this thread, and points into `bytes`.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_tile_chunk_read(
    bytes: *const c_void,
    byte_count: usize,
    out_chunk: *mut *const farfield_tile_chunk,
) -> farfield_status {
    let names = ["farfield_tile_chunk_read", "out_chunk"];
    read(names, (bytes, byte_count), out_chunk, |bytes, tables| {
        let (runs, run_count) = tables.pointers(TileChunk::parse(bytes)?.runs(), |run| {
            Ok(farfield_tile_run {
                texture: tables.text(run.texture())?,
                tileset: tables.optional_text(run.tileset())?,
                depth: run.depth(),
                quads: run.quad_bytes().as_ptr().cast(),
                quad_count: run.quads().len(),
            })
        })?;
        Ok(farfield_tile_chunk { runs, run_count })
    })
}
