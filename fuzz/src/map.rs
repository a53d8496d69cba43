//! Maps, their directories of actors and the list of maps, inspected and then played.

use std::hint::black_box;

use farfield::inspect::{InspectError, Inspector};

use crate::{play, sample};

const PACKAGES: [&str; 3] = ["@map/town", "@directory/town", "@maps"];

/// The number of a package of the sample world, then its bytes.
pub fn seeds() -> Vec<Vec<u8>> {
    sample::seeds(&PACKAGES)
}

/// Reads the sample world with one package replaced.
pub fn read(input: &[u8]) -> bool {
    let Some((_, bytes)) = sample::replace(&PACKAGES, input) else { return false };
    if let Err(error) = walk(&Inspector::new(&sample::open(bytes.clone()))) {
        assert!(error.to_string().contains(sample::NAME), "{error}");
        return false;
    }
    play::play(bytes);
    true
}

fn walk(inspector: &Inspector) -> Result<(), InspectError> {
    black_box((inspector.maps()?, inspector.templates()?));
    let map = inspector.map(sample::MAP)?;
    let level_of = |id| map.level(id).expect("a level of the map");
    for level in map.levels() {
        assert_eq!(map.find_level(level.name()).expect("its own level").id(), level.id());
        assert!(level.bounds().is_none_or(|bounds| bounds.is_valid()));
        assert!(level.stand_in().is_none_or(|id| level_of(id).detail() > level.detail()));
        assert!(level.stands_for().iter().all(|&id| level_of(id).stand_in() == Some(level.id())));
        black_box((level.package(), level.range(), level.rule(), level.actor_count()));
    }
    for (_, volume) in map.volumes() {
        volume.levels().iter().for_each(|&id| _ = level_of(id));
    }
    black_box((map.layers().count(), map.bounds()));
    let directory = inspector.directory(&map)?;
    for name in ["chest", "car", "bat", "nobody"] {
        directory.level_of(sample::id(name)).map(level_of);
    }
    Ok(())
}
