//! Damage that the archive's checksums do not catch, because it was there when they were made.

use std::hint::black_box;

use farfield_loader::{Archive, ArchiveWriter, Kind};
use farfield_world::build::LevelDef;
use farfield_world::inspect::{InspectError, Inspector, LevelContents, MapInfo};
use farfield_world::{Transform, Value};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::maps::full_map;
use crate::support::*;

const PACKAGES: [&str; 6] = [
    "@maps",
    "@map/town",
    "@directory/town",
    "@mobiles/town",
    "@level/town/town/House",
    "@level/town/persistent",
];

pub fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// One package of a good archive, to be read with other bytes in its place.
struct Subject {
    name: &'static str,
    kind: Kind,
    bytes: Vec<u8>,
    map: MapInfo,
}

thread_local! {
    static SUBJECTS: [Subject; 6] = {
        let mut writer = writer();
        writer.add_map(full_map(), &mut any_asset).unwrap();
        writer.add_template(LevelDef::new("hut").actor(actor("a", [1.0; 3])), &mut any_asset).unwrap();
        let archive = open(finish(writer));
        PACKAGES.map(|name| Subject {
            name,
            kind: archive.entry(name).unwrap().unwrap().kind(),
            bytes: archive.read(name).unwrap().to_vec(),
            map: Inspector::new(&archive).map("town").unwrap(),
        })
    };
}

fn for_each_subject(check: impl FnMut(&Subject)) {
    SUBJECTS.with(|subjects| subjects.iter().for_each(check));
}

impl Subject {
    fn archive(&self, kind: Kind, bytes: &[u8]) -> Archive {
        let mut writer = ArchiveWriter::in_memory();
        writer.add(self.name, kind, bytes, &[""; 0]).unwrap();
        open(writer.finish().unwrap().into_bytes().unwrap())
    }

    /// Parses `bytes`, and calls every accessor.
    fn read(&self, bytes: &[u8]) -> Result<(), InspectError> {
        let archive = self.archive(self.kind, bytes);
        let inspector = Inspector::new(&archive);
        match self.name {
            "@maps" => _ = (inspector.maps()?, inspector.templates()?),
            "@map/town" => walk_map(&inspector.map("town")?),
            "@directory/town" => {
                let home = inspector.directory(&self.map)?.level_of(id("car"));
                assert!(home.is_none_or(|level| self.map.level(level).is_some()));
            }
            "@mobiles/town" => walk_level(&inspector.mobiles(&self.map)?.unwrap()),
            package => {
                let level = self.map.levels().find(|level| level.package() == package).unwrap();
                walk_level(&inspector.level(&level)?);
            }
        }
        Ok(())
    }
}

fn walk_map(map: &MapInfo) {
    for level in map.levels() {
        assert_eq!(map.find_level(level.name()).unwrap().id(), level.id());
        assert!(level.bounds().is_none_or(|bounds| bounds.is_valid()));
        assert!(level.stand_in().is_none_or(|id| map.level(id).unwrap().detail() > level.detail()));
        black_box((level.package(), level.range(), level.stands_for(), level.actor_count()));
    }
    for (_, volume) in map.volumes() {
        assert!(volume.levels().iter().all(|&level| map.level(level).is_some()));
    }
    black_box(map.layers().collect::<Vec<_>>());
}

fn walk_level(level: &LevelContents) {
    for actor in level.actors() {
        assert_eq!(level.find(actor.id()).unwrap().name(), actor.name());
        assert!(actor.transform().is_finite());
        assert!(actor.bounds().is_none_or(|bounds| bounds.is_valid()));
        drop(black_box(actor.to_def()));
    }
}

#[test]
fn a_package_cut_at_any_length_or_grown_is_refused_by_name() {
    for_each_subject(|subject| {
        subject.read(&subject.bytes).unwrap();
        for length in 0..subject.bytes.len() {
            let error = subject.read(&subject.bytes[..length]).unwrap_err();
            assert_mentions(error, &["test.pack", subject.name, "cut short"]);
        }
        let grown = [&subject.bytes[..], &[0]].concat();
        assert_mentions(subject.read(&grown).unwrap_err(), &["follow its end"]);
    });
}

#[test]
fn any_flipped_byte_is_refused_or_reads_as_a_valid_package() {
    for_each_subject(|subject| {
        for at in 0..subject.bytes.len() {
            for mask in [0x01, 0x02, 0x80, 0xff] {
                let mut bytes = subject.bytes.clone();
                bytes[at] ^= mask;
                let read = subject.read(&bytes);
                assert!(at >= 8 || read.is_err(), "{}: its header was not checked", subject.name);
            }
        }
    });
}

#[test]
fn numbers_that_no_writer_would_store_are_refused() {
    let scaled = |by| Transform::from_trs([0.0; 3], [0.0, 0.0, 0.0, 1.0], [by, 1.0, 1.0]);
    let cart = actor("cart", [0.0; 3]).transform(scaled(1e100));
    let wheel = actor("wheel", [0.0; 3]).transform(scaled(3e100)).parent(id("cart"));
    let wheel = wheel.property("spokes", Value::List(vec![Value::Float(12.375)]));
    let mut writer = writer();
    writer.add_template(LevelDef::new("cart").actor(cart).actor(wheel), &mut any_asset).unwrap();
    let (name, archive) = ("@template/cart", open(finish(writer)));
    let (kind, good) = (archive.entry(name).unwrap().unwrap().kind(), archive.read(name).unwrap());

    let cases = [(3e100, 3e300, "transform in the world"), (12.375, f64::NAN, "a property")];
    for (old, new, named) in cases {
        let mut bytes = good.to_vec();
        let at = bytes.windows(8).position(|it| it == f64::to_le_bytes(old)).unwrap();
        bytes[at..at + 8].copy_from_slice(&new.to_le_bytes());
        let mut writer = ArchiveWriter::in_memory();
        writer.add(name, kind, &bytes, &[""; 0]).unwrap();
        let forged = open(writer.finish().unwrap().into_bytes().unwrap());
        let error = Inspector::new(&forged).template("cart").unwrap_err();
        assert_mentions(error, &[name, named, "not finite"]);
    }
}

#[test]
fn a_newer_version_is_refused_as_newer() {
    for_each_subject(|subject| {
        let mut bytes = subject.bytes.clone();
        bytes[4] += 1;
        assert_mentions(subject.read(&bytes).unwrap_err(), &["version 2", "newer", "update"]);
    });
}

#[test]
fn other_bytes_or_another_kind_are_refused_as_such() {
    for_each_subject(|subject| {
        assert_mentions(subject.read(b"some other file").unwrap_err(), &["not a farfield"]);
    });
    let archive = SUBJECTS.with(|all| all[1].archive(MESH, &all[1].bytes));
    assert_mentions(Inspector::new(&archive).map("town").unwrap_err(), &["MESH", "WMAP"]);
}

#[test]
fn a_count_of_billions_is_refused_before_anything_is_allocated() {
    for_each_subject(|subject| {
        let mut bytes = subject.bytes.clone();
        bytes[8..16].fill(0xff);
        let error = subject.read(&bytes).unwrap_err().to_string();
        assert!(error.contains("over the limit") || error.contains("cut short"), "{error}");
    });
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn scrambled_packages_are_refused_or_read_as_valid_ones(
        edits in prop::collection::vec((any::<Index>(), prop_oneof![0..6u8, any::<u8>()]), 1..5),
        splice in prop::option::of((any::<Index>(), any::<Index>(), 1..24usize)),
    ) {
        for_each_subject(|subject| {
            let mut bytes = subject.bytes.clone();
            edits.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
            if let Some((from, to, length)) = splice {
                let [from, to] = [from, to].map(|at| at.index(bytes.len() - length));
                bytes.copy_within(from..from + length, to);
            }
            if let Err(error) = subject.read(&bytes) {
                assert_mentions(error, &["test.pack", subject.name]);
            }
        });
    }
}
