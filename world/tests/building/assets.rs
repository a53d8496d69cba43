use std::collections::BTreeMap;

use farfield_loader::{Archive, BoxError};
use farfield_world::build::{AssetDef, BuildErrorKind, LevelDef, MapDef, NoAssets};

use crate::support::*;

fn library(assets: &[(&str, &[&str])]) -> BTreeMap<String, AssetDef> {
    let def = |name: &str, needs: &[&str]| {
        needs.iter().fold(any_asset(name).unwrap(), |def, need| def.dependency(*need))
    };
    assets.iter().map(|(name, needs)| (name.to_string(), def(name, needs))).collect()
}

fn using(level: &str, asset: &str) -> LevelDef {
    LevelDef::new(level).actor(actor(&format!("user in {level}"), [0.0; 3]).asset(asset))
}

fn needs(archive: &Archive, package: &str) -> Vec<String> {
    archive.entry(package).unwrap().unwrap().dependencies().map(String::from).collect()
}

#[test]
fn a_level_lists_all_it_needs_once_and_each_asset_is_asked_for_once() {
    let library = library(&[
        ("house", &["brick", "tile"]),
        ("brick", &["clay"]),
        ("tile", &["clay"]),
        ("clay", &[]),
        ("unused", &[]),
    ]);
    let mut asked = Vec::new();
    let mut provider = |name: &str| -> Result<AssetDef, BoxError> {
        asked.push(name.to_owned());
        Ok(library[name].clone())
    };
    let mut writer = writer();
    let map = MapDef::new("town").levels([using("a", "tile"), using("b", "house")]);
    writer.add_map(map, &mut provider).unwrap();
    let archive = open(finish(writer));
    assert_eq!(asked, ["tile", "clay", "house", "brick"]);
    assert_eq!(needs(&archive, "@level/town/a"), ["clay", "tile"]);
    assert_eq!(needs(&archive, "@level/town/b"), ["clay", "brick", "tile", "house"]);
    assert_eq!(needs(&archive, "house"), ["brick", "tile"]);
    assert!(needs(&archive, "@map/town").is_empty());
}

#[test]
fn an_asset_added_beforehand_may_need_one_that_is_provided_later() {
    let mut writer = writer();
    writer.add_asset("house", AssetDef::new(MESH, vec![1]).dependency("brick")).unwrap();
    writer.add_map(map_of(using("a", "house")), &mut library(&[("brick", &[])])).unwrap();
    let archive = open(finish(writer));
    assert_eq!(needs(&archive, "@level/town/a"), ["brick", "house"]);
    assert_eq!(*archive.read("house").unwrap(), [1]);
}

#[test]
fn a_package_added_straight_to_the_archive_is_not_asked_for() {
    let mut writer = writer();
    writer.archive().add("raw", MESH, b"raw", &[""; 0]).unwrap();
    writer.add_map(map_of(using("a", "raw")), &mut NoAssets).unwrap();
    assert_eq!(needs(&open(finish(writer)), "@level/town/a"), ["raw"]);
}

#[test]
fn a_missing_asset_is_named_with_its_level_its_actor_and_the_asset_that_needs_it() {
    let mut library = library(&[("house", &["brick"])]);
    let error = writer().add_map(map_of(using("a", "house")), &mut library).unwrap_err();
    assert_eq!(error.kind(), BuildErrorKind::Asset);
    assert_eq!(
        error.to_string(),
        "map \"town\": level \"a\": actor \"user in a\": asset \"house\": asset \"brick\": \
         there is no asset of that name"
    );
}

#[test]
fn a_cycle_of_assets_is_named() {
    let mut library = library(&[("hen", &["egg"]), ("egg", &["hen"])]);
    let error = writer().add_map(map_of(using("a", "hen")), &mut library).unwrap_err();
    assert_mentions(error, &["\"hen\" depends on itself", "\"egg\""]);
}

#[test]
fn a_chain_of_ten_thousand_assets_is_flattened() {
    let mut provider = |name: &str| -> Result<AssetDef, BoxError> {
        let (def, next) = (any_asset(name)?, name.parse::<u32>()? + 1);
        Ok(if next < 10_000 { def.dependency(next.to_string()) } else { def })
    };
    let mut writer = writer();
    writer.add_map(map_of(using("a", "0")), &mut provider).unwrap();
    assert_eq!(needs(&open(finish(writer)), "@level/town/a").len(), 10_000);
}

#[test]
fn an_asset_cannot_have_the_kind_of_a_level() {
    let asset = AssetDef::new(farfield_world::LEVEL_KIND, vec![1]);
    assert_mentions(writer().add_asset("cave", asset).unwrap_err(), &["\"cave\"", "reserved"]);
}
