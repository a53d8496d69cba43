//! `EXT_meshopt_compression` and `KHR_meshopt_compression`: buffer views, decoded in place of
//! their fallbacks.

use rayon::prelude::*;

use super::json::{Document, Int, Meshopt, Part};
use crate::CookLimits;
use crate::error::{CookError, Result, ensure};

/// No stream of the codecs expands more than this.
const BEST_RATIO: u64 = 1100;

/// Which buffers only stand in for compressed views. They need not exist.
pub fn fallbacks(document: &Document) -> Vec<bool> {
    let mut unread = vec![false; document.buffers.len()];
    let mut mark = |buffer: Int, value| unread.get_mut(buffer.0).map(|it| *it = value);
    for view in document.buffer_views.iter().filter(|view| view.meshopt().is_some()) {
        mark(view.buffer, true);
    }
    for view in &document.buffer_views {
        mark(view.meshopt().map_or(view.buffer, |source| source.buffer), false);
    }
    unread
}

/// Decodes each compressed view to a new buffer, and points the view at that.
pub fn expand(
    document: &mut Document,
    buffers: &mut Vec<Vec<u8>>,
    limits: &CookLimits,
) -> Result<()> {
    let views = document.buffer_views.iter().enumerate();
    let compressed: Vec<_> = views.filter_map(|(at, view)| Some((at, view.meshopt()?))).collect();
    let in_view = |index| move |error: CookError| error.in_part(Part("buffer view", index, &None));

    // One allowance for all, since any number of views may name the same bytes.
    let stored: u64 = buffers.iter().map(|buffer| buffer.len() as u64).sum();
    let mut allowance = stored.saturating_mul(BEST_RATIO);
    for &(index, source) in &compressed {
        let size = (source.count.0 as u64).saturating_mul(source.byte_stride.0 as u64);
        limits.check_package(size).map_err(in_view(index))?;
        ensure!(
            size <= allowance.min((source.byte_length.0 as u64).saturating_mul(BEST_RATIO)),
            "buffer view {index}: its meshopt data is too short for a stated {size} bytes"
        );
        allowance -= size;
    }

    let decoded: Vec<Result<_>> = compressed
        .par_iter()
        .map(|&(index, source)| Ok((index, decode(source, buffers).map_err(in_view(index))?)))
        .collect();
    for result in decoded {
        let (index, bytes) = result?;
        let view = &mut document.buffer_views[index];
        (view.buffer, view.byte_offset) = (Int(buffers.len()), Int(0));
        view.byte_length = Int(bytes.len());
        buffers.push(bytes);
    }
    Ok(())
}

/// The library asserts on what this checks, which would end the process.
fn decode(source: &Meshopt, buffers: &[Vec<u8>]) -> Result<Vec<u8>> {
    let bytes = source.buffer.of(buffers, "buffer")?.get(source.byte_offset.0..);
    let bytes = bytes.and_then(|rest| rest.get(..source.byte_length.0)).ok_or_else(|| {
        CookError::invalid(format_args!("its meshopt data runs past buffer {}", source.buffer))
    })?;
    let (Int(count), Int(stride), mode) = (source.count, source.byte_stride, &*source.mode);
    let narrow = |list: Vec<u16>| list.into_iter().flat_map(u16::to_le_bytes).collect();
    let wide = |list: Vec<u32>| list.into_iter().flat_map(u32::to_le_bytes).collect();
    ensure!(mode != "TRIANGLES" || count.is_multiple_of(3), "{count} indices are no triangles");
    let decoded = match (mode, stride) {
        ("TRIANGLES", 2) => meshopt::decode_index_buffer(bytes, count).map(narrow),
        ("TRIANGLES", 4) => meshopt::decode_index_buffer(bytes, count).map(wide),
        ("INDICES", 2) => meshopt::decode_index_sequence(bytes, count).map(narrow),
        ("INDICES", 4) => meshopt::decode_index_sequence(bytes, count).map(wide),
        ("ATTRIBUTES", 4..=256) if stride.is_multiple_of(4) => {
            VERTEX_DECODERS[stride / 4 - 1](bytes, count)
        }
        _ => {
            let message =
                format_args!("meshopt has no mode `{mode:.40}` with a stride of {stride}");
            return Err(CookError::invalid(message));
        }
    };
    let mut decoded = decoded.map_err(|_| CookError::invalid("its meshopt data is corrupt"))?;
    match source.filter.as_deref().filter(|filter| *filter != "NONE") {
        Some(filter) if mode == "ATTRIBUTES" => unfilter(&mut decoded, filter, stride)?,
        Some(filter) => {
            ensure!(false, "indices cannot have the meshopt filter `{filter:.40}`");
        }
        None => {}
    }
    Ok(decoded)
}

fn unfilter(data: &mut [u8], filter: &str, stride: usize) -> Result<()> {
    match (filter, stride) {
        ("OCTAHEDRAL", 4) => meshopt::decode_filter_oct::<u8>(data.as_chunks_mut().0),
        ("OCTAHEDRAL", 8) => in_shorts(data, meshopt::decode_filter_oct),
        ("QUATERNION", 8) => in_shorts(data, meshopt::decode_filter_quat),
        ("COLOR", 4) => meshopt::decode_filter_color::<u8>(data.as_chunks_mut().0),
        ("COLOR", 8) => in_shorts(data, meshopt::decode_filter_color),
        ("EXPONENTIAL", _) => {
            let stored = data.as_chunks_mut().0;
            let mut words: Vec<_> = stored.iter().map(|word| [u32::from_le_bytes(*word)]).collect();
            meshopt::decode_filter_exp(&mut words);
            stored.iter_mut().zip(words).for_each(|(to, [word])| *to = word.to_le_bytes());
        }
        _ => {
            let message =
                format_args!("meshopt has no filter `{filter:.40}` with a stride of {stride}");
            return Err(CookError::invalid(message));
        }
    }
    Ok(())
}

fn in_shorts(data: &mut [u8], filter: fn(&mut [[i16; 4]])) {
    let stored = data.as_chunks_mut().0;
    let mut shorts: Vec<i16> = stored.iter().map(|short| i16::from_le_bytes(*short)).collect();
    filter(shorts.as_chunks_mut().0);
    stored.iter_mut().zip(shorts).for_each(|(to, short)| *to = short.to_le_bytes());
}

/// A vertex of `N` words. The safe decoder takes its stride from a type.
#[derive(Clone)]
#[repr(transparent)]
struct Vertex<const N: usize>([[u8; 4]; N]);

impl<const N: usize> Default for Vertex<N> {
    fn default() -> Self {
        Self([[0; 4]; N])
    }
}

fn vertices<const N: usize>(bytes: &[u8], count: usize) -> meshopt::Result<Vec<u8>> {
    let vertices = meshopt::decode_vertex_buffer::<Vertex<N>>(bytes, count)?;
    let mut decoded = Vec::with_capacity(count * N * 4);
    for vertex in &vertices {
        decoded.extend_from_slice(vertex.0.as_flattened());
    }
    Ok(decoded)
}

type VertexDecoder = fn(&[u8], usize) -> meshopt::Result<Vec<u8>>;

macro_rules! by_words {
    ($($words:literal)+) => { [$(vertices::<$words>),+] };
}

const VERTEX_DECODERS: [VertexDecoder; 64] = by_words!(
    1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35
    36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64
);
