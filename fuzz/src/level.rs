//! Levels, templates and a map's mobile actors, inspected and then played.

use std::hint::black_box;

use farfield::inspect::{InspectError, Inspector, LevelContents};

use crate::{play, sample};

const PACKAGES: [&str; 5] = [
    "@level/town/house",
    "@level/town/persistent",
    "@level/town/deep/cave",
    "@mobiles/town",
    "@template/hut",
];

/// The number of a package of the sample world, then its bytes.
pub fn seeds() -> Vec<Vec<u8>> {
    sample::seeds(&PACKAGES)
}

/// Reads the sample world with one package replaced.
pub fn read(input: &[u8]) -> bool {
    let Some((package, bytes)) = sample::replace(&PACKAGES, input) else { return false };
    match contents(&Inspector::new(&sample::open(bytes.clone())), package) {
        Ok(level) => walk(&level),
        Err(error) => {
            assert!(error.to_string().contains(package), "{error}");
            return false;
        }
    }
    play::play(bytes);
    true
}

fn contents(inspector: &Inspector, package: &str) -> Result<LevelContents, InspectError> {
    if let Some(name) = package.strip_prefix("@template/") {
        return inspector.template(name);
    }
    let map = inspector.map(sample::MAP)?;
    match map.levels().find(|level| level.package() == package) {
        Some(level) => inspector.level(&level),
        None => Ok(inspector.mobiles(&map)?.expect("the sample has mobile actors")),
    }
}

fn walk(level: &LevelContents) {
    assert!(level.bounds().is_none_or(|bounds| bounds.is_valid()));
    for actor in level.actors() {
        assert_eq!(level.find(actor.id()).expect("its own actor").name(), actor.name());
        assert!(actor.transform().is_finite());
        assert!(actor.bounds().is_none_or(|bounds| bounds.is_valid()));
        assert!(actor.properties().all(|(key, _)| actor.property(key).is_some()));
        drop(black_box(actor.to_def()));
    }
}
