//! Patches made from two archives.

use std::collections::BTreeMap;

use farfield_loader::{
    Archive, ArchiveWriter, Codec, Encoded, ErrorKind, Kind, Limits, Loader, MemorySource,
};

use crate::support::{BLOCK, CODECS, LONG, NONE, Random, content, finish, pack};

fn open(bytes: &[u8]) -> Archive {
    Archive::from_bytes("some.pack", bytes.to_vec()).unwrap()
}

fn patch(old: &[u8], new: &[u8]) -> Vec<u8> {
    let patch = ArchiveWriter::in_memory().write_patch(&open(old), &open(new)).unwrap();
    patch.into_written().into_bytes().unwrap()
}

fn mounted(layers: &[&[u8]]) -> Result<Loader, farfield_loader::Error> {
    let loader = Loader::builder().workers(0).build()?;
    for layer in layers {
        loader.mount_source(MemorySource::new("some.pack", layer.to_vec()))?;
    }
    Ok(loader)
}

fn patched(layers: &[&[u8]]) -> Result<Archive, farfield_loader::Error> {
    layers[1..].iter().try_fold(open(layers[0]), |below, layer| below.patched(open(layer)))
}

/// Some of the packages `p0` to `p11`, in one of two versions, each needing some of those before.
fn some_archive(random: &mut Random) -> Vec<u8> {
    let (mut writer, mut present) = (ArchiveWriter::in_memory(), Vec::new());
    writer.set_codec(CODECS[random.below(CODECS.len())]);
    for name in (0..12).map(|n| format!("p{n}")) {
        let needs: Vec<&String> = present.iter().filter(|_| random.below(9) == 0).collect();
        let kind = if random.below(9) == 0 { Kind::new(*b"MESH") } else { Kind::FILE };
        match random.below(8) {
            0 => {}
            1 => writer.add_tombstone(&name).unwrap(),
            version => {
                writer.add(&name, kind, &content(&name, version / 7 * 300), &needs).unwrap();
                present.push(name);
            }
        }
    }
    finish(writer)
}

/// Each name's kind and bytes, and those of all that it needs.
fn plays(loader: &Loader) -> Vec<Option<String>> {
    fn tell(package: &farfield_loader::Package) -> String {
        let needs: Vec<_> = package.dependencies().iter().map(tell).collect();
        format!("{} {} {} {needs:?}", package.name(), package.kind(), package.bytes().len())
    }
    let load = |n| match loader.load(format!("p{n}").as_str()).wait(LONG) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        loaded => Some(tell(&loaded.unwrap())),
    };
    (0..12).map(load).collect()
}

fn holds(archive: &Archive) -> BTreeMap<String, (Kind, Vec<u8>, Vec<String>)> {
    let entries = archive.entries().map(Result::unwrap).filter(|entry| !entry.is_tombstone());
    let describe = |entry: farfield_loader::Entry| {
        let (bytes, needs) = (archive.read(entry.name()).unwrap(), entry.dependencies());
        (entry.name().into(), (entry.kind(), bytes.to_vec(), needs.map(String::from).collect()))
    };
    entries.map(describe).collect()
}

#[test]
fn an_archive_with_its_patches_is_the_newest() {
    for seed in 0..40 {
        let random = &mut Random(seed);
        let [v1, v2, v3] = [(); 3].map(|()| some_archive(random));
        let (first, second) = (patch(&v1, &v2), patch(&v2, &v3));
        for (layers, whole) in [(&[&v1[..], &first][..], &v2), (&[&v1, &first, &second], &v3)] {
            assert_eq!(plays(&mounted(layers).unwrap()), plays(&mounted(&[whole]).unwrap()));
            let (view, mut verified) = (patched(layers).unwrap(), 0);
            assert_eq!(holds(&view), holds(&open(whole)), "seed {seed}");
            assert_eq!(view.len(), holds(&view).len());
            view.verify(|done| verified = done).unwrap();
            assert_eq!(verified, view.file_bytes());
        }
    }
}

#[test]
fn a_patch_holds_only_what_differs_whatever_the_codecs() {
    let old = pack(Codec::None, &[("same", 3 * BLOCK, NONE), ("edit", 9, NONE), ("gone", 9, NONE)]);
    let new =
        pack(Codec::Lz4, &[("new", 9, &["same"]), ("edit", 8, NONE), ("same", 3 * BLOCK, NONE)]);
    let made = ArchiveWriter::in_memory().write_patch(&open(&old), &open(&new)).unwrap();
    assert_eq!([made.added(), made.changed(), made.removed()], [1, 1, 1]);
    assert!(made.into_written().file_bytes() < 1024);
    let nothing = patch(&old, &old);
    assert!(open(&nothing).is_empty() && open(&nothing).is_patch());
    assert_eq!(holds(&patched(&[&old, &nothing]).unwrap()), holds(&open(&old)));
}

#[test]
fn a_patch_is_refused_over_anything_but_its_base() {
    let [v1, v2, v3] = [1, 2, 3].map(|size| pack(Codec::None, &[("a", size, NONE)]));
    let (first, second, leap) = (patch(&v1, &v2), patch(&v2, &v3), patch(&v1, &v3));
    let wrong: [&[&[u8]]; 4] =
        [&[&v2, &first], &[&v1, &second], &[&v1, &first, &first], &[&v1, &first, &leap]];
    for layers in wrong {
        for error in [mounted(layers).unwrap_err(), patched(layers).unwrap_err()] {
            assert_eq!((error.kind(), error.file()), (ErrorKind::WrongBase, Some("some.pack")));
        }
    }
    assert_eq!(mounted(&[&first]).unwrap_err().kind(), ErrorKind::WrongBase);
    let extra = pack(Codec::None, &[("mod", 1, NONE)]);
    mounted(&[&v1, &extra, &first]).unwrap();
    let of_patch = ArchiveWriter::in_memory().write_patch(&open(&first), &open(&v3));
    assert_eq!(of_patch.unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn damage_in_the_new_archive_is_not_passed_on() {
    let (old, mut new) = (pack(Codec::None, &[]), pack(Codec::Lz4, &[("a", 5000, NONE)]));
    new[600] ^= 1;
    let error = ArchiveWriter::in_memory().write_patch(&open(&old), &open(&new)).unwrap_err();
    assert_eq!((error.kind(), error.package()), (ErrorKind::Corrupt, Some("a")));
}

#[test]
fn an_encoded_payload_comes_back_whole_or_not_at_all() {
    let back = |bytes: &[u8]| Encoded::from_bytes(bytes.to_vec(), &Limits::default());
    for &codec in CODECS {
        for size in [0, 200, 2 * BLOCK + 1] {
            let plain = content("a", size);
            let kept = Encoded::new(&plain, codec).unwrap().into_bytes();
            assert!(back(&kept).unwrap().decode().unwrap() == plain);
            for at in (0..kept.len()).step_by(1 + size / 256 * 16) {
                let mut damaged = kept.clone();
                damaged[at] ^= 0x40;
                assert!(back(&damaged).is_err() && back(&kept[..at]).is_err(), "{codec} {at}");
            }
        }
    }
}
