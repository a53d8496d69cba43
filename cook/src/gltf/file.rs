//! A `.gltf` or `.glb` file to its JSON and its binary chunk.

use std::path::Path;

use super::json::{Asset, Document, Preamble};
use crate::error::{CookError, Result, ensure};
use crate::{files, text};

pub const EXTENSIONS: [&str; 13] = [
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
];

/// The kind of file is told by its content, whatever its name.
pub fn read(path: &Path) -> Result<(Document, Option<Vec<u8>>)> {
    let mut bytes = files::read(path, u64::MAX, |head| {
        ensure!(!head.is_empty(), "the file is empty");
        let padding = |byte: u8| {
            byte.is_ascii_whitespace() || matches!(byte, 0 | 0xef | 0xbb | 0xbf | 0xfe | 0xff)
        };
        if head.starts_with(b"glTF")
            || head.iter().find(|byte| !padding(**byte)).is_none_or(|byte| *byte == b'{')
        {
            return Ok(());
        }
        Err(CookError::unsupported(
            "it is no glTF or GLB file; if it is a scene, export it as glTF",
        ))
    })?;
    if !bytes.starts_with(b"glTF") {
        return Ok((parse(&bytes)?, None));
    }

    let word =
        |at: usize| bytes.get(at..)?.first_chunk().map(|word| u32::from_le_bytes(*word) as usize);
    let cut = || CookError::invalid(format_args!("the GLB is cut short, at {} bytes", bytes.len()));
    let (version, length) = word(4).zip(word(8)).ok_or_else(cut)?;
    if version != 2 {
        return Err(CookError::unsupported(format_args!(
            "it is GLB version {version}; export it as glTF 2.0"
        )));
    }
    ensure!(
        length <= bytes.len(),
        "the GLB is cut short: it has {} bytes of a stated {length}",
        bytes.len()
    );
    let (mut at, mut json, mut binary) = (12, None, None);
    while at + 8 <= length {
        let (size, start) = (word(at).ok_or_else(cut)?, at + 8);
        ensure!(
            size <= length - start,
            "the GLB chunk at byte {at} runs past the stated length of {length}"
        );
        match &bytes[at + 4..start] {
            b"JSON" => json = json.or(Some(start..start + size)),
            b"BIN\0" => binary = binary.or(Some(start..start + size)),
            _ => {}
        }
        at = start + size;
    }
    let json = json.ok_or_else(|| {
        CookError::invalid(format_args!("the GLB has no JSON in its stated {length} bytes"))
    })?;
    let document = parse(&bytes[json])?;
    let binary = binary.map(|range| {
        bytes.truncate(range.end);
        bytes.drain(..range.start);
        bytes.shrink_to_fit();
        bytes
    });
    Ok((document, binary))
}

fn parse(bytes: &[u8]) -> Result<Document> {
    let text = text::decode(bytes)?;
    let text = text.trim_end_matches(|c: char| matches!(c, '\0' | '\x1a') || c.is_whitespace());
    let error = match serde_json::from_str::<Document>(text) {
        Ok(document) => return accept(document),
        Err(error) => error,
    };
    if !error.is_data() {
        let cause = if error.is_eof() { "is cut short" } else { "is malformed" };
        return Err(CookError::invalid(format_args!("its JSON {cause}: {error}")));
    }
    if let Ok(preamble) = serde_json::from_str::<Preamble>(text) {
        check(&preamble.asset, &preamble.extensions_required)?;
    }
    if error.to_string().starts_with("duplicate field") {
        // Of two equal keys glTF means the later, which is the one that a `Value` keeps.
        let value: serde_json::Value = serde_json::from_str(text).map_err(CookError::invalid)?;
        return accept(serde_path_to_error::deserialize(value).map_err(CookError::invalid)?);
    }
    // Tracking the path is slow, so it is done only to explain a failure.
    let tracked = serde_path_to_error::deserialize::<_, Document>(
        &mut serde_json::Deserializer::from_str(text),
    );
    Err(tracked.err().map_or_else(|| CookError::invalid(error), CookError::invalid))
}

/// Also tidies its URIs, as glTF recommends: no blanks at the ends, and no tabs or line breaks.
fn accept(mut document: Document) -> Result<Document> {
    check(&document.asset, &document.extensions_required)?;
    let buffers = document.buffers.iter_mut().map(|buffer| &mut buffer.uri);
    for uri in buffers.chain(document.images.iter_mut().map(|image| &mut image.uri)).flatten() {
        if uri.bytes().any(|byte| byte <= b' ') {
            *uri = uri.trim_matches(|c| c <= ' ').replace(['\t', '\n', '\r'], "");
        }
    }
    Ok(document)
}

fn check(asset: &Option<Asset>, required: &[String]) -> Result<()> {
    let Some(asset) = asset else {
        return Err(CookError::unsupported("it is JSON, but no glTF: it has no `asset`"));
    };
    let version =
        asset.min_version.clone().unwrap_or_else(|| asset.version.to_string().replace('"', ""));
    if version.split('.').next() != Some("2")
        || asset.min_version.as_ref().is_some_and(|least| least != "2.0")
    {
        return Err(CookError::unsupported(format_args!(
            "it is glTF version {version}; export it as glTF 2.0"
        )));
    }
    let lacking: Vec<&str> = required
        .iter()
        .map(String::as_str)
        .filter(|name| !EXTENSIONS.contains(name) && !super::physics::is_known(name))
        .collect();
    if lacking.is_empty() { Ok(()) } else { Err(refusal(&lacking.join(", "))) }
}

fn refusal(extensions: &str) -> CookError {
    CookError::unsupported(format_args!(
        "it requires {extensions}, which the cooker lacks; export it without that"
    ))
}
