//! Lists an archive's maps, levels and templates.

use farfield::inspect::{Inspector, LevelContents, LevelInfo, MapInfo};
use farfield::loader::Archive;
use farfield::streaming::Form;
use farfield::{LevelId, Volume};

use super::Lines;
use super::text::{self, actor_line, bounds, flags, list, or_none};

pub fn lines(archive: &Archive) -> Lines {
    let (inspector, mut lines) = (Inspector::new(archive), Lines::new());
    for name in inspector.maps().unwrap() {
        let map = inspector.map(&name).unwrap();
        let directory = inspector.directory(&map).unwrap();
        lines.push(format!("map {} {}", map.name(), text::settings(map.settings())));
        lines.extend(map.layers().map(|(name, state)| format!("layer {name} {state:?}")));
        lines.extend(map.volumes().map(|(name, volume)| volume_line(&map, name, volume)));
        for level in map.levels() {
            assert_eq!(map.find_level(&level.name().to_uppercase()).unwrap().id(), level.id());
            let contents = inspector.level(&level).unwrap();
            assert!(contents.actors().all(|it| directory.level_of(it.id()) == Some(level.id())));
            lines.push(level_line(&map, &level));
            lines.extend(contents_lines(level.name(), &contents));
        }
        let mobiles = inspector.mobiles(&map).unwrap();
        lines.extend(mobiles.iter().flat_map(|mobiles| contents_lines("mobiles", mobiles)));
    }
    for name in inspector.templates().unwrap() {
        lines.extend(contents_lines(&name, &inspector.template(&name).unwrap()));
    }
    lines
}

fn names(map: &MapInfo, levels: &[LevelId]) -> String {
    list(levels.iter().map(|&level| map.level(level).unwrap().name()))
}

fn level_line(map: &MapInfo, level: &LevelInfo) -> String {
    format!(
        "level {} {}, {} actors, bounds {} {} detail {} stand-in {} stands for {}",
        level.id().index(),
        level.name(),
        level.actor_count(),
        bounds(level.bounds()),
        text::rule(level.rule()),
        level.detail(),
        or_none(level.stand_in().map(|it| map.level(it).unwrap().name())),
        names(map, level.stands_for()),
    )
}

fn volume_line(map: &MapInfo, name: &str, volume: &Volume) -> String {
    let shape = match volume.shape().form() {
        Form::Aabb(it) => format!("box {}", bounds(Some(it))),
        Form::Cuboid { center, half_size, rotation, .. } => {
            format!("turned box {center:?} {half_size:?} {rotation:?}")
        }
        Form::Sphere { center, radius, .. } => format!("sphere {center:?} {radius}"),
        Form::Convex(points) => format!("hull {points:?}"),
        other => panic!("no pinned file has {other:?}"),
    };
    let flags = flags([("blocks", volume.blocks()), ("enabled", volume.is_enabled())]);
    format!("volume {name} {shape} {:?} {flags} {}", volume.target(), names(map, volume.levels()))
}

fn contents_lines(name: &str, level: &LevelContents) -> Lines {
    let settings = level.actors().filter(|it| it.is_settings()).map(|it| it.id());
    let (bounds, assets, settings) = (bounds(level.bounds()), list(level.assets()), list(settings));
    let mut lines =
        vec![format!("contents {name} bounds {bounds} assets {assets} settings {settings}")];
    for actor in level.actors() {
        assert_eq!(level.find(actor.id()).unwrap().name(), actor.name());
        lines.push(actor_line!(actor, name, actor.parent().map(|it| it.id()), actor.assets()));
    }
    lines
}
