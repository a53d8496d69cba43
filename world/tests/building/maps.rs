use std::sync::mpsc;

use farfield_loader::{Archive, ArchiveWriter};
use farfield_streaming::{LayerId, LayerState, LevelId, Rule, Shape, Target};
use farfield_world::Settings;
use farfield_world::build::{LevelDef, MapDef, NoAssets, VolumeDef, WorldWriter};
use farfield_world::inspect::Inspector;

use crate::levels::furnished;
use crate::support::*;

fn shapes() -> [Shape; 4] {
    let corners = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    [
        Shape::aabb(cube([0.0; 3], 1.0)),
        Shape::cuboid([1.0; 3], [2.0; 3], [0.0, 1.0, 0.0, 1.0]),
        Shape::sphere([3.0; 3], 4.0),
        Shape::convex(&corners),
    ]
    .map(Result::unwrap)
}

/// A map that uses every part of the format.
pub fn full_map() -> MapDef {
    let far_car = actor("car", [9000.0, 0.0, 0.0]).bounds(cube([9000.0; 3], 2.0)).mobile(true);
    let house = LevelDef::new("town/House")
        .actors([furnished(), actor("lid", [0.0; 3]).parent(id("chest ☂"))])
        .priority(-3)
        .blocking(true)
        .ignore_height(true)
        .range(80.0)
        .layer("night")
        .layer("day");
    let volumes = shapes().into_iter().enumerate().map(|(n, shape)| {
        let volume = VolumeDef::new(format!("door {n}"), shape).level("TOWN/house").level("cave");
        let target = [Target::LoadedVisible, Target::LoadedNotVisible][n % 2];
        volume.target(target).blocking(n == 1).enabled(n != 2)
    });
    let map = MapDef::new("town")
        .settings(Settings::default().with_default_range(300.0).with_game_mode("tour"))
        .layer("day", LayerState::Active)
        .layer("night", LayerState::Loaded)
        .level(house)
        .level(LevelDef::new("cave").manual().actors([far_car, actor("bat", [0.0; 3])]))
        .level(
            LevelDef::new("horizon").always_loaded().stands_in_for("block").stands_in_for("cave"),
        )
        .level(LevelDef::new("block").stands_in_for("town/house").actor(actor("box", [0.0; 3])));
    volumes.fold(map, MapDef::volume)
}

#[test]
fn rules_and_layers_read_back() {
    let map = Built::new(full_map()).map;
    let house = Rule::within(80.0).with_priority(-3).with_blocking(true).with_ignore_height(true);
    let house = house.with_layer(LayerId::from_index(0)).with_layer(LayerId::from_index(1));
    let rules: Vec<_> = map.levels().map(|level| level.rule().clone()).collect();
    assert_eq!(rules, [Rule::always(), house, Rule::manual(), Rule::always(), Rule::distance()]);
    assert_eq!(map.find_level("block").unwrap().range(), Some(300.0));
    assert!(map.layers().eq([("day", LayerState::Active), ("night", LayerState::Loaded)]));
    assert!(map.levels().map(|level| level.actor_count()).eq([1, 2, 2, 0, 1]));
}

#[test]
fn volumes_of_every_shape_read_back() {
    let map = Built::new(full_map()).map;
    assert_eq!(map.volumes().len(), 4);
    for (n, ((name, volume), shape)) in map.volumes().zip(shapes()).enumerate() {
        assert_eq!((name, volume.shape()), (&*format!("door {n}"), &shape));
        assert_eq!(volume.levels(), [1, 2].map(LevelId::from_index));
        assert_eq!(volume.target() == Target::LoadedVisible, n % 2 == 0);
        assert_eq!((volume.blocks(), volume.is_enabled()), (n == 1, n != 2));
    }
}

#[test]
fn a_stand_in_is_one_coarser_than_the_coarsest_under_it() {
    let map = Built::new(full_map()).map;
    assert!(map.levels().map(|level| level.detail()).eq([0, 0, 0, 2, 1]));
    let stand_ins = map.levels().map(|level| level.stand_in().map(LevelId::index));
    assert!(stand_ins.eq([None, Some(4), Some(3), None, Some(3)]));
    assert_eq!(map.find_level("horizon").unwrap().stands_for(), [2, 4].map(LevelId::from_index));
}

#[test]
fn a_level_is_found_in_any_case_and_without_its_folder() {
    let names = ["west/Inn", "east/inn", "a/b/Cellar", "c/b/cellar", "b/CELLAR", "spinn", "ΟΔΟΣ"];
    let map = Built::new(MapDef::new("town").levels(names.map(LevelDef::new))).map;
    let find = |name| match map.find_level(name) {
        Ok(level) => Ok(level.name()),
        Err(matches) => Err(matches.iter().map(|level| level.name()).collect::<Vec<_>>()),
    };
    assert_eq!(find("WEST/INN"), Ok("west/Inn"));
    assert_eq!(find("inn"), Err(vec!["west/Inn", "east/inn"]));
    assert_eq!(find("b/cellar"), Ok("b/CELLAR"));
    assert_eq!(find("cellar"), Err(vec!["a/b/Cellar", "c/b/cellar", "b/CELLAR"]));
    assert_eq!(find("οδος"), Ok("ΟΔΟΣ"));
    for unknown in ["", "/", "nn", "st/inn", "west", "far/west/inn"] {
        assert_eq!(find(unknown), Err(vec![]), "{unknown}");
    }
}

#[test]
fn the_directory_knows_every_actor_and_no_other() {
    let built = Built::new(full_map());
    let directory = Inspector::new(&built.archive).directory(&built.map).unwrap();
    for level in built.map.levels() {
        for actor in built.level(level.name()).actors() {
            assert_eq!(directory.level_of(actor.id()), Some(level.id()));
        }
    }
    assert_eq!(directory.level_of(id("nobody")), None);
}

#[test]
fn an_archive_holds_many_maps_and_templates() {
    let mut writer = writer();
    let sun = || LevelDef::new("sky").actor(actor("sun", [0.0; 3]).asset("glow"));
    writer.add_map(MapDef::new("zulu").level(sun()), &mut any_asset).unwrap();
    writer.add_map(MapDef::new("alpha").level(sun()), &mut NoAssets).unwrap();
    writer.add_template(sun(), &mut NoAssets).unwrap();
    let again = writer.add_map(MapDef::new("zulu"), &mut NoAssets);
    assert_mentions(again.unwrap_err(), &["\"zulu\"", "already"]);
    let archive = open(finish(writer));
    let inspector = Inspector::new(&archive);
    assert_eq!(inspector.maps().unwrap(), ["zulu", "alpha"]);
    assert_eq!(inspector.templates().unwrap(), ["sky"]);
    assert!(inspector.template("sky").unwrap().find(id("sun")).is_some());
    assert_mentions(inspector.map("bravo").unwrap_err(), &["test.pack", "bravo"]);
}

#[test]
fn the_summary_and_progress_count_every_level() {
    let (sender, steps) = mpsc::channel();
    let mut writer = writer();
    writer.on_progress(move |done, total| sender.send((done, total)).unwrap());
    let summary = writer.add_map(full_map(), &mut any_asset).unwrap();
    assert_eq!((summary.levels(), summary.actors()), (5, 6));
    assert_eq!(summary.bounds().unwrap().max(), [9002.0; 3]);
    assert!(steps.try_iter().eq((0..=5).map(|done| (done, 5))));
}

#[test]
fn the_same_map_gives_the_same_bytes() {
    assert_eq!(bytes_of(full_map()), bytes_of(full_map()));
}

#[test]
fn a_half_written_map_never_replaces_the_earlier_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("town.pack");
    std::fs::write(&path, bytes_of(MapDef::new("old"))).unwrap();
    let mut writer = WorldWriter::new(ArchiveWriter::create(&path).unwrap());
    writer.add_map(full_map(), &mut NoAssets).unwrap_err();
    assert_mentions(writer.finish().unwrap_err(), &["\"iron\""]);
    assert_eq!(Inspector::new(&Archive::open(&path).unwrap()).maps().unwrap(), ["old"]);
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
}
