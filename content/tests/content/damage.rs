use farfield_content::*;

use crate::readers::readers;
use crate::round_trips::{material, mesh, parts, texture};

fn payloads() -> Vec<Vec<u8>> {
    let tiles = [crate::tiles::chunk(), crate::tiles::tileset()];
    [mesh(), material().write().unwrap(), texture(), Model::write(&parts()).unwrap()]
        .into_iter()
        .chain(tiles)
        .chain([crate::collision::payload()])
        .chain(crate::animation::payloads())
        .collect()
}

#[test]
fn only_its_own_reader_takes_a_payload_at_any_alignment() {
    for payload in payloads() {
        for shift in 0..4 {
            assert_eq!(readers(&[&vec![0; shift][..], &payload].concat()[shift..]), 1);
        }
    }
}

#[test]
fn every_cut_is_refused() {
    for payload in payloads() {
        assert!((0..payload.len()).all(|length| readers(&payload[..length]) == 0));
    }
}

#[test]
fn any_changed_byte_or_word_is_refused_or_still_safe() {
    for payload in payloads() {
        for at in 0..payload.len() {
            for (value, run) in
                (0..=255).map(|value| (value, 1)).chain([(0, 4), (255, 4), (0, 8), (255, 8)])
            {
                let mut changed = payload.clone();
                changed.iter_mut().skip(at).take(run).for_each(|byte| *byte = value);
                let accepted = readers(&changed);
                assert!(
                    accepted == 0 || changed[..16] == payload[..16],
                    "byte {at} of the header is not checked"
                );
            }
        }
    }
}

#[test]
fn an_unknown_section_is_skipped_unless_required() {
    let with_section = |flags: u8| {
        let mut payload = texture();
        payload.splice(64..64, [&b"SKIN"[..], &[flags], &[0; 27]].concat());
        payload[6] += 1;
        // The length, and the offsets of the two sections.
        [8, 24, 48].into_iter().for_each(|at| payload[at] += 32);
        payload
    };
    assert_eq!(Texture::parse(&with_section(0)).unwrap().width(), 5);
    let error = Texture::parse(&with_section(1)).unwrap_err();
    assert_eq!(error.to_string(), "invalid texture: section SKIN needs a newer farfield");
}

#[test]
fn a_section_cannot_lie_over_the_header() {
    let mut payload = Buffer::write(&[7; 16]);
    payload[24..32].fill(0);
    assert!(Buffer::parse(&payload).unwrap_err().to_string().contains("DATA is out of place"));
}

/// Why each reader refuses the bytes.
fn refusals(bytes: &[u8]) -> Vec<String> {
    let errors = [
        Mesh::parse(bytes).err(),
        Material::parse(bytes).err(),
        Texture::parse(bytes).err(),
        Model::parse(bytes).err(),
        TileChunk::parse(bytes).err(),
        Tileset::parse(bytes).err(),
        Collision::parse(bytes).err(),
        Skin::parse(bytes).err(),
        Morph::parse(bytes).err(),
        Clip::parse(bytes).err(),
        Buffer::parse(bytes).err(),
    ];
    for error in errors.iter().flatten() {
        assert_eq!(error.is_newer(), error.to_string().contains("a newer farfield"), "{error}");
    }
    errors.iter().flatten().map(Error::to_string).collect()
}

#[test]
fn a_newer_version_is_refused_as_such() {
    for mut payload in payloads() {
        payload[4] = 2;
        let why = "version 2 needs a newer farfield; this one reads version 1";
        assert_eq!(refusals(&payload).iter().filter(|it| it.ends_with(why)).count(), 1);
    }
}

#[test]
fn a_code_from_a_newer_version_is_refused_as_such() {
    let codes = [
        (b"FFMS", b"HEAD", 0),
        (b"FFMS", b"ATTR", 2),
        (b"FFMT", b"HEAD", 0),
        (b"FFMT", b"SLOT", 5),
        (b"FFTX", b"HEAD", 0),
        (b"FFCL", b"CHAN", 4),
        (b"FFCL", b"CHAN", 5),
        (b"FFCO", b"HEAD", 0),
        (b"FFTS", b"SHAP", 24),
        (b"FFTS", b"PROP", 16),
    ];
    for (magic, tag, at) in codes {
        let mut payload = payloads().into_iter().find(|it| it.starts_with(magic)).unwrap();
        let section = payload[16..].chunks(24).find(|row| row.starts_with(tag)).unwrap();
        let start = u64::from_le_bytes(section[8..16].try_into().unwrap()) as usize;
        payload[start + at] = 200;
        let refusals = refusals(&payload);
        assert!(refusals.iter().any(|it| it.ends_with("needs a newer farfield")), "{refusals:?}");
    }
}
