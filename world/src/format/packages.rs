//! The names and kinds of a world's packages.

use farfield_loader::Kind;

/// The kind of a level or a template.
pub const LEVEL_KIND: Kind = Kind::new(*b"LEVL");
/// The kind of a map.
pub const MAP_KIND: Kind = Kind::new(*b"WMAP");
/// The kind of a map's directory of actors.
pub const DIRECTORY_KIND: Kind = Kind::new(*b"ADIR");
/// The kind of an archive's list of maps and templates.
pub const MAP_LIST_KIND: Kind = Kind::new(*b"MAPS");

pub(crate) const MAPS_PACKAGE: &str = "@maps";

pub(crate) fn map_package(map: &str) -> String {
    ["@map/", map].concat()
}

pub(crate) fn level_package(map: &str, level: &str) -> String {
    ["@level/", map, "/", level].concat()
}

pub(crate) fn directory_package(map: &str) -> String {
    ["@directory/", map].concat()
}

pub(crate) fn mobiles_package(map: &str) -> String {
    ["@mobiles/", map].concat()
}

pub(crate) fn template_package(name: &str) -> String {
    ["@template/", name].concat()
}
