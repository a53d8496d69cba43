//! Cooks one source file in a folder of its own.

use std::fs;

use farfield::loader::{Archive, Codec};
use farfield_cook::{CookLimits, Cooker, TextureCompression};

/// The files that a source may refer to, besides its own `data.bin`.
const NEIGHBOURS: [(&str, &[u8]); 2] = [
    ("sheet.png", include_bytes!("../seeds/sheet.png")),
    ("prop.glb", include_bytes!("../seeds/packed.glb")),
];

/// An input: the number of a file's name, its text, a zero, then the bytes of `data.bin`.
pub fn input(number: u8, text: &[u8], data: &[u8]) -> Vec<u8> {
    [&[number], text, &[0], data].concat()
}

/// Whether a reference in it could lead out of the folder, where a run would not repeat.
fn may_leave(text: &[u8]) -> bool {
    text.iter().any(|byte| b"\\%&~".contains(byte))
        || text.windows(2).any(|pair| pair == b"..")
        || text.windows(3).any(|three| matches!(three, [b'"' | b'\'' | b':' | b'/' | b' ', b'/', next] if *next != b'>'))
}

/// The archive, which is sound, or `None` if the source is refused with an error that names it.
pub fn cook(names: &[&str], input: &[u8]) -> Option<Archive> {
    let (&number, rest) = input.split_first()?;
    let name = names[usize::from(number) % names.len()];
    let (source, data, text) = if name.ends_with(".glb") {
        let rest = rest.strip_suffix(&[0]).unwrap_or(rest);
        (rest, &[][..], rest.get(20..)?.split(|&byte| byte == 0).next()?)
    } else {
        let mut parts = rest.splitn(2, |&byte| byte == 0);
        let text = parts.next()?;
        (text, parts.next().unwrap_or_default(), text)
    };
    if may_leave(&text[..text.iter().rposition(|byte| b"}>]".contains(byte)).unwrap_or(0)]) {
        return None;
    }

    // Moved textures are looked for in the folders above, so those are ours too.
    let desk = tempfile::tempdir().expect("a temporary folder");
    let folder = desk.path().join("project/model");
    fs::create_dir_all(&folder).expect("a new folder");
    for (file, bytes) in NEIGHBOURS.into_iter().chain([("data.bin", data), (name, source)]) {
        fs::write(folder.join(file), bytes).expect("a new file");
    }
    let limits = CookLimits::default().max_package_bytes(1 << 20).max_image_side(256);
    let cooker = Cooker::new()
        .no_cache()
        .codec(Codec::None)
        .texture_compression(TextureCompression::Bc1)
        .limits(limits.max_actors(2000).max_levels(2000).max_tiles(1 << 16));
    let output = desk.path().join("out.pack");
    if let Err(error) = cooker.cook(&folder.join(name), &output) {
        assert!(error.to_string().contains("model"), "it names no file: {error}");
        assert!(!output.exists());
        return None;
    }
    let archive = Archive::from_bytes(name, fs::read(&output).expect("the output"));
    let archive = archive.expect("what is cooked opens");
    archive.verify(|_| {}).expect("what is cooked is sound");
    Some(archive)
}
