//! What a file's URIs refer to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use percent_encoding::percent_decode_str;

use super::json::{Document, Int, Part};
use super::{Preparing, meshopt};
use crate::error::{CookError, Result, ensure};
use crate::files::{self, Finder, extension_of};
use crate::references::{self, Found, Wanted};

/// Any bytes can pass for a buffer, so only its name can show that a file is model data.
const BUFFER_EXTENSIONS: [&str; 3] = ["bin", "glbin", "glbuf"];

/// The files of the buffers and images that have one, by index.
#[derive(Default)]
pub struct References {
    buffers: BTreeMap<usize, Found>,
    pub images: BTreeMap<usize, Found>,
}

impl References {
    /// Finds the buffers and the given images. If any are missing, the error lists them all.
    pub fn find(
        preparing: &mut Preparing,
        path: &Path,
        document: &Document,
        images: &BTreeSet<Int>,
    ) -> Result<Self> {
        let unread = meshopt::fallbacks(document);
        let buffers = document.buffers.iter().enumerate().filter(|(index, _)| !unread[*index]);
        let buffers = buffers.map(|(index, buffer)| (false, index, &buffer.uri));
        let images = images.iter().map(|image| (true, image.0, &document.images[image.0].uri));
        let (mut references, mut missing) = (Self::default(), Vec::new());
        let mut finder = preparing.job.finder.fork();
        for (is_image, index, uri) in buffers.chain(images) {
            let Some(uri) = uri.as_deref().filter(|uri| data_of(uri).is_none()) else { continue };
            let part = Part(if is_image { "image" } else { "buffer" }, index, &None);
            let list = if is_image { &mut references.images } else { &mut references.buffers };
            let found = locate(preparing, &mut finder, path, uri, is_image);
            match found.map_err(|error| error.in_part(&part))? {
                Some(found) => drop(list.insert(index, found)),
                None => missing
                    .push(format!("{} ({part})", percent_decode_str(uri).decode_utf8_lossy())),
            }
        }
        references::missing(&missing).map(|()| references)
    }

    /// Reads every buffer, to its stated length. `binary` is the chunk of a GLB.
    pub fn read_buffers(
        &self,
        document: &mut Document,
        mut binary: Option<Vec<u8>>,
    ) -> Result<Vec<Vec<u8>>> {
        let (mut buffers, unread) = (Vec::new(), meshopt::fallbacks(document));
        for (index, buffer) in document.buffers.iter_mut().enumerate() {
            if unread[index] {
                buffers.push(Vec::new());
                continue;
            }
            let (stated, uri) = (buffer.byte_length.0, buffer.uri.take());
            let (bytes, source) = match (self.buffers.get(&index), &uri) {
                (Some(found), Some(uri)) => {
                    let bytes = files::read(&found.path, stated as u64, |_| Ok(()));
                    (bytes.map_err(CookError::of_reference), uri.as_str())
                }
                (_, Some(uri)) => (decode_data(uri), "its data URI"),
                (_, None) => (
                    binary.take().ok_or_else(|| CookError::invalid("it has no `uri`")),
                    "the GLB's chunk",
                ),
            };
            let mut bytes = bytes.map_err(|error| error.in_part(Part("buffer", index, &None)))?;
            let length = bytes.len();
            ensure!(
                length >= stated,
                "buffer {index}: {source} is too short: {length} bytes of a stated {stated}"
            );
            bytes.truncate(stated);
            buffers.push(bytes);
        }
        Ok(buffers)
    }
}

fn locate(
    Preparing { job, warnings, .. }: &mut Preparing,
    finder: &mut Finder,
    from: &Path,
    uri: &str,
    is_image: bool,
) -> Result<Option<Found>> {
    let wanted = if is_image { Wanted::Image } else { Wanted::Other };
    let found = references::locate(job, finder, warnings, from, uri, wanted)?;
    let is_buffer = |it: &Found| BUFFER_EXTENSIONS.contains(&extension_of(&it.canonical).as_str());
    if !is_image && !found.as_ref().is_none_or(is_buffer) {
        let message =
            format_args!("{uri} is not taken for model data; a buffer's file must be named *.bin");
        return Err(CookError::unsupported(message));
    }
    Ok(found)
}

fn data_of(uri: &str) -> Option<&str> {
    uri.split_at_checked(5)
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("data:"))
        .map(|(_, rest)| rest)
}

pub fn decode_data(uri: &str) -> Result<Vec<u8>> {
    let parts = data_of(uri).and_then(|data| data.split_once(','));
    let (media, body) = parts.ok_or_else(|| CookError::invalid("its data URI has no comma"))?;
    let mut body: Vec<u8> = percent_decode_str(body).collect();
    if !media.to_ascii_lowercase().ends_with("base64") {
        return Ok(body);
    }
    body.retain(|byte| !byte.is_ascii_whitespace() && *byte != b'=');
    STANDARD_NO_PAD
        .decode(body)
        .map_err(|error| CookError::invalid(format_args!("its data URI is corrupt: {error}")))
}
