//! The tiles of a layer, in any of their encodings.

use std::collections::BTreeMap;
use std::io::{self, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use flate2::read::{GzDecoder, ZlibDecoder};

use super::element::{Element, brief, whole};
use crate::CookLimits;
use crate::error::Result;
use crate::tiled::model::{CHUNK, Cells};

#[derive(Clone, Copy)]
enum Encoding {
    Elements,
    Csv,
    Base64,
}

#[derive(Clone, Copy)]
enum Compression {
    None,
    Zlib,
    Gzip,
    Zstd,
}

/// `counted` is the cells of the map's layers so far.
pub(super) fn read(
    layer: &Element,
    map_size: [u32; 2],
    counted: &mut u64,
    limits: &CookLimits,
) -> Result<Cells> {
    let mut cells = BTreeMap::new();
    for data in layer.all("data") {
        let mut blocks: Vec<(&Element, &Element)> = data.all("chunk").map(|at| (at, at)).collect();
        // An empty layer of an infinite map has a size, and no data.
        if blocks.is_empty() && !(data.text.trim().is_empty() && data.children.is_empty()) {
            blocks.push((layer, data));
        }
        for (frame, block) in blocks {
            let first = [frame.signed("x")?, frame.signed("y")?].map(|at| at.unwrap_or(0).into());
            let size = [frame.whole("width")?, frame.whole("height")?];
            let size = [0, 1].map(|axis| i64::from(size[axis].unwrap_or(map_size[axis])));
            // Whole chunks are what takes memory, however thin the layer.
            let [across, down] = [0, 1].map(|axis| {
                let first: i64 = first[axis];
                (first.rem_euclid(CHUNK) + size[axis])
                    .cast_unsigned()
                    .next_multiple_of(CHUNK as u64)
            });
            *counted = counted.saturating_add(across.saturating_mul(down));
            limits.check_tiles(*counted).map_err(|error| error.at_line(block.line))?;

            let gids = decode(data, block, size)?;
            for (index, gid) in (0..).zip(gids).filter(|(_, gid)| *gid != 0) {
                let [x, y]: [i64; 2] = [first[0] + index % size[0], first[1] + index / size[0]];
                let chunk = cells.entry([x, y].map(|at| at.div_euclid(CHUNK)));
                let chunk = chunk.or_insert_with(|| Box::new([0; _]));
                chunk[(y.rem_euclid(CHUNK) * CHUNK + x.rem_euclid(CHUNK)) as usize] = gid;
            }
        }
    }
    Ok(cells)
}

fn decode(data: &Element, block: &Element, [width, height]: [i64; 2]) -> Result<Vec<u32>> {
    let encodings =
        [("xml", Encoding::Elements), ("csv", Encoding::Csv), ("base64", Encoding::Base64)];
    let count = (width * height) as usize;
    let gids: Vec<u32> = match data.choice("encoding", &encodings)? {
        Encoding::Elements => {
            let gid = |tile: &Element| Ok(tile.whole("gid")?.unwrap_or(0));
            block.all("tile").map(gid).collect::<Result<_>>()?
        }
        Encoding::Csv => csv(block, count)?,
        Encoding::Base64 => {
            let bytes = inflate(data, base64(block, &block.text)?, count as u64 * 4 + 4)
                .map_err(|error| error.at_line(block.line))?;
            let (words, rest) = bytes.as_chunks();
            if !rest.is_empty() {
                return Err(block.error("the layer's data ends in the middle of a tile"));
            }
            words.iter().copied().map(u32::from_le_bytes).collect()
        }
    };
    let found = match gids.len() {
        found if found == count => return Ok(gids),
        found if found < count => found.to_string(),
        _ => "more".to_owned(),
    };
    Err(block.error(format_args!("{width} by {height} is {count} tiles, but the data has {found}")))
}

fn csv(block: &Element, count: usize) -> Result<Vec<u32>> {
    let text = block.text.trim_end();
    let gid = |field: &str| {
        whole(field.trim()).ok_or_else(|| {
            let before = &text[..field.trim_start().as_ptr().addr() - text.as_ptr().addr()];
            let message = format_args!("`{}` is no tile's number", brief(field.trim()));
            block.error(message).at_line(block.line + before.matches('\n').count())
        })
    };
    text.split_terminator(',').take(count + 1).map(gid).collect()
}

pub(super) fn base64(element: &Element, text: &str) -> Result<Vec<u8>> {
    let mut text = text.as_bytes().to_vec();
    text.retain(|byte| !byte.is_ascii_whitespace() && *byte != b'=');
    let bytes = STANDARD_NO_PAD.decode(text);
    bytes.map_err(|why| element.error(format_args!("the base64 text is corrupt: {why}")))
}

/// Stops at `limit` bytes, whatever the stream holds.
fn inflate(data: &Element, bytes: Vec<u8>, limit: u64) -> Result<Vec<u8>> {
    use Compression::*;
    let known = [("none", None), ("zlib", Zlib), ("gzip", Gzip), ("zstd", Zstd)];
    let corrupt =
        |why: io::Error| data.error(format_args!("the layer cannot be decompressed: {why}"));
    let reader: Box<dyn Read> = match data.choice("compression", &known)? {
        None => return Ok(bytes),
        Zlib => Box::new(ZlibDecoder::new(&bytes[..])),
        Gzip => Box::new(GzDecoder::new(&bytes[..])),
        #[cfg(feature = "zstd")]
        Zstd => Box::new(zstd::Decoder::with_buffer(&bytes[..]).map_err(corrupt)?),
        #[cfg(not(feature = "zstd"))]
        Zstd => {
            let message = "the layer is compressed with zstd; build with the `zstd` feature";
            return Err(crate::CookError::unsupported(message));
        }
    };
    let mut out = Vec::new();
    reader.take(limit).read_to_end(&mut out).map_err(corrupt)?;
    Ok(out)
}
