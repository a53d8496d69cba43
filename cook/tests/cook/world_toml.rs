use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use farfield_content::MESH_KIND;
use farfield_cook::{CookError, CookErrorKind, Cooker, Stage};
use farfield_streaming::{LayerId, LayerState, Rule, Target};
use farfield_world::inspect::{Inspector, LevelInfo, MapInfo};
use farfield_world::{ActorId, Settings};
use serde_json::json;

use crate::support::*;

const MANUAL: &str = include_str!("../../../docs/world-toml.md");

/// Every file that the manual names, each with one triangle called `thing`.
fn project() -> Project {
    let (project, glb) = (Project::new(), Gltf::of(json!([{"name": "thing", "mesh": 0}])).glb());
    let files = "island base harbour harbour_far boats lanterns arena cellar castle_far tiles/castle tiles/dungeon \
        tiles/land_x-1_z2 tiles/land_x1_z0 tiles/land_x1_z0_lod1 tiles/land_x1_z0_LOD2";
    files.split(' ').for_each(|name| drop(project.write(&format!("{name}.gltf"), &glb)));
    project
}

fn cook(project: &Project, text: &str) -> Result<Cooked, CookError> {
    project.cook_file(&project.write("world.toml", text))
}

fn samples() -> impl Iterator<Item = &'static str> {
    MANUAL.split("```toml").skip(1).map(|rest| rest.split_once("```").unwrap().0)
}

/// The manual's sample that holds `words`, cooked.
fn sample(words: &str) -> Cooked {
    cook(&project(), samples().find(|sample| sample.contains(words)).unwrap()).unwrap()
}

#[track_caller]
fn level<'a>(map: &'a MapInfo, name: &str) -> LevelInfo<'a> {
    map.find_level(name).ok().unwrap()
}

#[test]
fn every_sample_in_the_manual_cooks_however_it_is_saved() {
    let project = project();
    assert_eq!(samples().count(), 6);
    for sample in samples() {
        let plain = cook(&project, sample).unwrap();
        assert!(plain.summary.warnings().is_empty() && plain.packages(MESH_KIND).len() == 1);
        let windows = format!(
            "\u{feff}{}",
            sample.replace(".gltf", ".GLTF").replace("../", "..\\\\").replace('\n', "\r\n")
        );
        assert!(
            project.cook_file(&project.write("World.TOML", windows)).unwrap().bytes == plain.bytes
        );
    }
}

#[test]
fn maps_have_settings_a_persistent_level_and_transformed_scenes() {
    let cooked = sample("islet");
    assert_eq!(Inspector::new(&cooked.archive).maps().unwrap(), ["island", "menu"]);
    let settings = Settings::default()
        .with_kill_height(-200.0)
        .with_game_mode("explore")
        .with_default_range(400.0);
    assert_eq!(cooked.map().settings(), &settings);
    let actor = |root| {
        cooked
            .actors
            .iter()
            .find(|actor| actor.id == ActorId::from_name(root).child("thing"))
            .unwrap()
    };
    assert_eq!(actor("persistent").level, "persistent");
    assert_box(actor("island").bounds, [0.0; 3], [1.0; 3]);
    assert_box(actor("islet").bounds, [3000.0, 0.0, -0.5], [3000.5, 0.5, 0.0]);
}

#[test]
fn levels_have_their_rules_layers_and_stand_ins() {
    let map = sample("lanterns").map();
    assert!(map.layers().eq([("day", LayerState::Active), ("night", LayerState::Unloaded)]));
    let harbour = level(&map, "harbour");
    assert_eq!(harbour.rule(), &Rule::within(300.0).with_ignore_height(true).with_priority(5));
    assert_eq!(
        (harbour.actor_count(), harbour.stand_in()),
        (2, Some(level(&map, "harbour_far").id()))
    );
    assert_box(harbour.bounds(), [800.0, 0.0, 0.0], [801.0, 1.0, 1.0]);
    assert_eq!(level(&map, "lanterns").rule(), &Rule::always().with_layer(LayerId::from_index(1)));
    assert_eq!(level(&map, "arena").rule(), &Rule::manual().with_blocking(true));
}

#[test]
fn volumes_have_their_shapes_and_take_over_a_level_with_no_rule() {
    let map = sample("tunnel").map();
    let cellar = level(&map, "cellar");
    assert!(cellar.rule().is_manual());
    let expected = [
        ("inside", [9.0, -4.0, 9.0], [0.0, 1.0, 0.0], Target::LoadedVisible, true, true),
        ("stairs", [14.5, 0.0, -2.5], [14.5, 0.0, 2.5], Target::LoadedVisible, false, true),
        ("nearby", [59.0, 0.0, 0.0], [50.0, 50.0, 0.0], Target::LoadedNotVisible, false, true),
        ("tunnel", [25.0, -3.0, 3.0], [2.0, 2.0, 7.0], Target::LoadedVisible, false, false),
    ];
    assert_eq!(map.volumes().len(), 4);
    for ((name, volume), (wanted, inside, outside, target, blocks, enabled)) in
        map.volumes().zip(expected)
    {
        assert_eq!(
            (name, volume.target(), volume.blocks(), volume.is_enabled()),
            (wanted, target, blocks, enabled)
        );
        assert!(volume.shape().contains(inside) && !volume.shape().contains(outside), "{name}");
        assert_eq!(volume.levels(), [cellar.id()]);
    }
}

#[test]
fn a_folder_of_tiles_becomes_levels_with_chains_of_stand_ins() {
    let cooked = sample("continent");
    let map = cooked.map();
    let expected = [
        ("castle", [1200.0, 40.0, -50.0], Rule::within(3000.0).with_ignore_height(true), 0),
        ("dungeon", [1200.0, 10.0, -50.0], Rule::manual(), 0),
        ("land_x-1_z2", [-1000.0, 0.0, 2000.0], Rule::within(500.0), 0),
        ("land_x1_z0", [1000.0, 0.0, 0.0], Rule::within(500.0), 0),
        ("land_x1_z0_lod1", [1000.0, 0.0, 0.0], Rule::within(1500.0), 1),
        ("land_x1_z0_lod2", [1000.0, 0.0, 0.0], Rule::within(4000.0), 2),
        ("second_castle", [-700.0, 0.0, 300.0], Rule::within(500.0), 0),
        ("second_castle_lod1", [-700.0, 0.0, 300.0], Rule::within(5000.0), 1),
    ];
    for (name, offset, rule, detail) in &expected {
        let level = level(&map, name);
        assert_eq!((level.rule(), level.detail()), (rule, *detail), "{name}");
        assert_box(level.bounds(), *offset, offset.map(|value| value + 1.0));
    }
    assert_eq!((map.levels().len(), cooked.summary.triangles()), (expected.len() + 1, 5));
}

#[test]
fn a_stand_in_covers_the_bounds_of_what_it_stands_for() {
    let text = "[[maps]]\nname = 'm'\nlevels = [{file = 'base.gltf', range = 900, stands_in_for = ['arena']}, {file = 'arena.gltf', scale = 50}]";
    assert_box(level(&cook(&project(), text).unwrap().map(), "base").bounds(), [0.0; 3], [50.0; 3]);
}

#[test]
fn a_template_belongs_to_no_map() {
    let cooked = sample("[[templates]]");
    assert_box(
        Inspector::new(&cooked.archive).template("boat").unwrap().bounds(),
        [0.0; 3],
        [2.0; 3],
    );
    assert_eq!(cooked.summary.levels(), 0);
}

#[test]
fn one_file_for_many_levels_is_imported_once_and_gives_distinct_stable_ids() {
    let imports = Arc::new(AtomicU32::new(0));
    let counter = imports.clone();
    let project = Project::with(Cooker::new().on_progress(move |progress| {
        counter.fetch_add(
            (progress.stage() == Stage::Reading && progress.done() == 0).into(),
            Ordering::Relaxed,
        );
    }));
    project.write(
        "house.glb",
        Gltf::of(json!([{"name": "wall", "mesh": 0}, {"extras": {"id": "door"}}])).glb(),
    );
    let three = "[[maps]]\nname = 'm'\nlevels = [{name = 'inn', file = 'house.glb'}, \
        {name = 'shop', file = './HOUSE.glb', id_prefix = ''}]\ncomposition.tiles.farm.file = 'house.glb'";
    let ids = cook(&project, three).unwrap().ids();
    assert_eq!((imports.load(Ordering::Relaxed), ids.len()), (1, 6));
    assert!(
        ["inn/door", "door", "farm/door"].iter().all(|key| ids.contains(&ActorId::from_key(key)))
    );
    let one = "[[maps]]\nname = 'm'\nlevels = [{name = 'inn', file = 'house.glb', translation = [5, 0, 0]}]";
    assert!(cook(&project, one).unwrap().ids().is_subset(&ids));
}

#[test]
fn a_fault_gets_its_file_its_line_and_a_suggestion() {
    let (cellar, tiles) =
        ("[[maps.levels]]\nfile = 'cellar.gltf'\n", "[maps.composition]\nfolder = 'tiles'\n");
    let tiles = format!("{tiles}distance_layers.default.lod_distances = [600, 700]\n");
    let volume = format!("{cellar}[[maps.volumes]]\nname = 'v'\n");
    // The fault is on the last line of each.
    let faults = [
        (
            "persistant = 'base.gltf'".to_owned(),
            "unknown key `persistant`; did you mean `persistent`?",
        ),
        ("[maps.setings]".to_owned(), "did you mean `settings`?"),
        ("[[map]]".to_owned(), "did you mean `maps`?"),
        ("[maps.levels]".to_owned(), "double brackets"),
        ("[[maps]]\nname = 'M'".to_owned(), "another map is called `M`"),
        ("layers.night = 'activ'".to_owned(), "did you mean `active`?"),
        ("persistent = 'bsae.gltf'".to_owned(), "is missing; did you mean `base.gltf`?"),
        ("persistent = \"art\\town.gltf\\x\"".to_owned(), "single quotes"),
        ("settings.gravity = [0, 1, 2, 3]".to_owned(), "expected 3 numbers, not 4"),
        ("cell_size = '64'".to_owned(), "expected a number"),
        ("cell_size\u{a0}= 64".to_owned(), "U+00A0"),
        (format!("{cellar}rnage = 5"), "did you mean `range`?"),
        (format!("{cellar}range = -5"), "above 0"),
        (format!("{cellar}range = nan"), "finite"),
        (format!("{cellar}load = 'always'\nrange = 5"), "no effect"),
        (format!("{cellar}stands_in_for = ['cellar']"), "cycle"),
        (
            format!("{cellar}stands_in_for = ['celar']"),
            "no level is called `celar`; did you mean `cellar`?",
        ),
        (format!("layers.night = 'active'\n{cellar}layers = ['nigth']"), "did you mean `night`?"),
        (format!("{cellar}[[maps.levels]]\nfile = 'cellar.gltf'"), "another level"),
        (format!("{cellar}[[maps.levels]]"), "needs a `file`"),
        (
            format!("{volume}sphere = {{center = [0, 0, 0], radius = 1}}\nlevels = ['selar']"),
            "`cellar`",
        ),
        (format!("{volume}sphere = {{centre = [0, 0, 0], radius = 1}}"), "did you mean `center`?"),
        (format!("{volume}convex = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]]"), "plane"),
        (format!("{tiles}tiles.castel.offset = [0, 0, 0]"), "did you mean `castle`?"),
        (format!("{tiles}tiles.castle.parent = 'dungon'"), "did you mean `dungeon`?"),
        (format!("{tiles}tiles.castle.parent = 'castle'"), "its own ancestor"),
        (format!("{tiles}tiles.castle.distance_layer = 'defualt'"), "did you mean `default`?"),
        (format!("{tiles}tiles.land_x1_z0.lod_distances = [900]"), "2 reduced files"),
        (format!("{tiles}tiles.land_x1_z0.lod_distances = [400, 900]"), "must rise"),
    ];
    let project = project();
    for (tail, words) in faults {
        let text = format!("[[maps]]\nname = 'm'\n{tail}");
        let line = text.lines().count();
        assert_eq!(
            refused(cook(&project, &text), &[&format!("world.toml:{line}: "), words]).line(),
            Some(line)
        );
    }
}

#[test]
fn missing_files_are_listed_together() {
    let project = project();
    let text = "[[maps]]\nname = 'm'\npersistent = 'a.glb'\nscenes = [{file = 'b.glb'}]";
    assert_eq!(
        refused(cook(&project, text), &[":3: `a.glb`", ":4: `b.glb`"]).kind(),
        CookErrorKind::Missing
    );
    project.write("a.glb", Gltf::textured(&["one.png"]).glb());
    project.write("b.glb", Gltf::textured(&["two.png"]).glb());
    refused(cook(&project, text), &["a.glb", "one.png", "b.glb", "two.png"]);
}

#[test]
fn a_stand_in_has_no_copy_of_a_mobile_or_always_loaded_actor_that_could_outlive_it() {
    let project = Project::new();
    let nodes = json!([{"mesh": 0, "extras": {"mobile": true, "physics": true}}, {"extras": {"always_loaded": true}}]);
    project.write("a.glb", Gltf::of(nodes).glb());
    let text = "[[maps]]\nname = 'm'\ncomposition.tiles.a = {file = 'a.glb', lods = ['a.glb'], lod_distances = [900]}";
    let cooked = cook(&project, text).unwrap();
    let found: Vec<_> =
        cooked.actors.iter().map(|actor| (&*actor.level, actor.flags.len())).collect();
    assert_eq!(found, [("persistent", 0), ("a", 2), ("a_lod1", 0), ("a_lod1", 0)]);
}
