//! `--limit`, which holds for whatever the program reads and writes.

use std::path::Path;
use std::sync::OnceLock;

use farfield_cook::CookLimits;
use farfield_loader::{Archive, Limits};
use farfield_world::WorldLimits;
use farfield_world::inspect::Inspector;

use crate::failure::Result;
use crate::units::parse_size;

#[derive(Default)]
struct All {
    archive: Limits,
    world: WorldLimits,
    cook: CookLimits,
}

struct Known {
    name: &'static str,
    most: u64,
    /// Given a value of at most `most`.
    set: fn(All, u64) -> All,
}

const U32: u64 = u32::MAX as u64;

const KNOWN: [Known; 9] = [
    Known {
        name: "package-bytes",
        most: u64::MAX,
        set: |all, n| All {
            archive: all.archive.max_package_bytes(n),
            cook: all.cook.max_package_bytes(n),
            ..all
        },
    },
    Known {
        name: "packages",
        most: u64::MAX,
        set: |all, n| All { archive: all.archive.max_packages(n), ..all },
    },
    Known {
        name: "name-bytes",
        most: u16::MAX as u64,
        set: |all, n| All { archive: all.archive.max_name_bytes(n as u16), ..all },
    },
    Known {
        name: "entry-bytes",
        most: U32,
        set: |all, n| All { archive: all.archive.max_entry_bytes(n as u32), ..all },
    },
    Known {
        name: "levels",
        most: U32,
        set: |all, n| All {
            world: all.world.max_levels(n as u32),
            cook: all.cook.max_levels(n as u32),
            ..all
        },
    },
    Known {
        name: "actors",
        most: U32,
        set: |all, n| All {
            world: all.world.max_actors(n as u32),
            cook: all.cook.max_actors(n as u32),
            ..all
        },
    },
    Known {
        name: "depth",
        most: U32,
        set: |all, n| All {
            world: all.world.max_depth(n as u32),
            cook: all.cook.max_depth(n as u32),
            ..all
        },
    },
    Known {
        name: "image-side",
        most: U32,
        set: |all, n| All { cook: all.cook.max_image_side(n as u32), ..all },
    },
    Known {
        name: "tiles",
        most: u64::MAX,
        set: |all, n| All { cook: all.cook.max_tiles(n), ..all },
    },
];

static CHOSEN: OnceLock<All> = OnceLock::new();

/// One `NAME=VALUE`.
#[derive(Clone, Copy)]
pub struct Setting(&'static Known, u64);

pub fn parse(text: &str) -> Result<Setting, String> {
    let (name, value) = text.split_once('=').unwrap_or((text, ""));
    let known = KNOWN.iter().find(|known| known.name == name).ok_or_else(|| {
        format!("expected NAME=VALUE, with one of {}", KNOWN.map(|known| known.name).join(", "))
    })?;
    let value = match name.ends_with("-bytes") {
        true => parse_size(value)?,
        false => value.parse().map_err(|_| format!("expected a whole number after `{name}=`"))?,
    };
    if !(1..=known.most).contains(&value) {
        return Err(format!("{name} is from 1 to {}", known.most));
    }
    Ok(Setting(known, value))
}

/// Once, before any command runs.
pub fn choose(settings: &[Setting]) {
    let all = settings.iter().fold(All::default(), |all, Setting(known, n)| (known.set)(all, *n));
    _ = CHOSEN.set(all);
}

fn chosen() -> &'static All {
    CHOSEN.get_or_init(All::default)
}

pub fn archive() -> Limits {
    chosen().archive.clone()
}

pub fn world() -> WorldLimits {
    chosen().world.clone()
}

pub fn cook() -> CookLimits {
    chosen().cook.clone().archive(archive())
}

pub fn open(path: &Path) -> Result<Archive> {
    Ok(Archive::open_with_limits(path, archive())?)
}

pub fn inspector(archive: &Archive) -> Inspector<'_> {
    Inspector::new(archive).limits(world())
}

/// The libraries' errors name the method that raises a limit. Our users need the flag.
pub fn in_our_words(mut message: String) -> String {
    for Known { name, .. } in &KNOWN {
        for method in ["it with Limits::max_", "WorldLimits::max_", "CookLimits::max_"] {
            let theirs = format!("; raise {method}{}", name.replace('-', "_"));
            message = message.replace(&theirs, &format!("; raise it with --limit {name}=N"));
        }
    }
    message
}
