use farfield_cook::{CookError, CookErrorKind, CookLimits, Cooker};
use farfield_world::{ActorId, Value as Property};

use super::*;

/// With a file for each of these names, which holds its name.
fn with_files(cooker: Cooker, names: &[&str]) -> Project {
    let project = Project::with(cooker);
    names.iter().for_each(|name| _ = project.write(&format!("game/{name}"), name));
    project
}

fn cook_lines(project: &Project, text: impl AsRef<[u8]>) -> Result<Cooked, CookError> {
    project.cook_file(&project.write("game/valley.jsonl", text))
}

fn samples() -> impl Iterator<Item = &'static str> {
    let manual = include_str!("../../../../docs/manifest.md");
    manual.split("```jsonl\n").skip(1).map(|rest| rest.split_once("```").unwrap().0)
}

/// The first sample of the manual.
fn sample() -> (Project, &'static str) {
    let text = samples().next().unwrap();
    let files =
        ["art/mill.mesh", "art/mill_far.mesh", "art/brick.tex", "art/sails.mesh", "creak.ogg"];
    (with_files(Cooker::new().strict(true), &files), text)
}

#[test]
fn the_manuals_other_samples_cook() {
    let files = ["art/inn.mesh", "art/barn.mesh", "art/village_far.mesh"];
    let project = with_files(Cooker::new().strict(true), &files);
    assert!(samples().count() > 1);
    for text in samples().skip(1) {
        assert!(cook_lines(&project, text).unwrap().summary.warnings().is_empty());
    }
}

#[test]
fn a_manifest_streams_an_engines_own_files() {
    let (project, text) = sample();
    let cooked = cook_lines(&project, text).unwrap();
    let sails = cooked.actor("sails");
    assert_eq!(
        (sails.parent, sails.world.translation()),
        (Some(ActorId::from_key("mill")), [900.0, 20.0, -34.0])
    );
    assert_box(cooked.summary.bounds(), [890.0, 0.0, -50.0], [910.0, 25.0, -30.0]);

    let mut walker = Walker::new(&project, [-1000.0, 0.0, 0.0]);
    assert_eq!(Vec::from_iter(walker.uploads.keys()), ["art/mill_far.mesh"]);
    walker.go([880.0, 0.0, 0.0]);
    assert_eq!(walker.uploads["mill"], (Kind::new(*b"MESH"), b"art/mill.mesh".to_vec()));
    assert_eq!(walker.uploads["brick"].0, Kind::new(*b"TEX "));
    assert_eq!(walker.uploads["creak.ogg"].0, Kind::FILE);
    let mills: Vec<_> = walker.world.actors_named("Old mill").collect();
    assert_eq!(mills.len(), 1, "the proxy has left");
    assert_eq!(mills[0].property("owner").map(Property::from), Some("miller".into()));
}

#[test]
fn a_manifest_gives_the_same_archive_however_it_is_saved() {
    let (project, text) = sample();
    let expected = cook_lines(&project, text).unwrap().bytes;
    let utf16 = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes);
    for variant in [
        format!("\u{feff}{}", text.replace('\n', "\r\n\r\n")).into_bytes(),
        text.trim_end().replace('\n', "\r").into_bytes(),
        text.replace("art/", "ART\\\\").into_bytes(),
        text.replace("art/", "./art%2F").into_bytes(),
        utf16.collect(),
    ] {
        assert!(
            cook_lines(&project, &variant).unwrap().bytes == expected,
            "{}",
            variant.escape_ascii()
        );
    }
}

#[test]
fn actors_are_partitioned_and_an_asset_that_none_has_is_kept() {
    let project = with_files(Cooker::new(), &["oak", "pebble", "music"]);
    let mut text = r#"{"asset": "oak", "bounds": {"min": [-2, 0, -2], "max": [2, 9, 2]}}
        {"asset": "music", "dependencies": ["oak"]}
        {"name": "pebble", "assets": "pebble", "bounds": {"min": [-9, 0, 0], "max": [-8.8, 0.2, 0.2]}}
        {"id": "wood", "class": "Forest"}"#
        .to_owned();
    for n in 0..100 {
        let oak = json!({"name": "oak", "parent": "wood", "translation": [n * 10 + 5, 0, 5], "assets": ["oak"]});
        text += &format!("\n{oak}");
    }
    let cooked = cook_lines(&project, text).unwrap();
    assert_eq!((cooked.ids().len(), cooked.summary.levels()), (102, 10));
    assert_box(cooked.summary.bounds(), [-9.0, 0.0, 0.0], [997.0, 9.0, 7.0]);
    assert_eq!(range_of(&cooked, "pebble"), Some(125.0));
    assert_eq!(&*cooked.archive.read("music").unwrap(), b"music");
}

#[test]
fn ready_made_proxies_share_levels_and_come_in_tiers() {
    let project = with_files(Cooker::new(), &["far"]);
    let trees = (0..20).map(|n| {
        json!({"id": n, "translation": [n * 10, 0, 0], "proxy": {"assets": "far"}}).to_string()
    });
    let cooked = cook_lines(&project, trees.collect::<Vec<_>>().join("\n")).unwrap();
    let map = cooked.map();
    let levels: Vec<_> =
        map.levels().skip(1).map(|it| (it.name(), it.range(), it.actor_count())).collect();
    let (near, far) = (Some(500.0), Some(2000.0));
    assert_eq!(
        levels,
        [
            ("proxy/c0_0", far, 13),
            ("proxy/c1_0", far, 7),
            ("near/c0_0", near, 13),
            ("near/c1_0", near, 7)
        ]
    );

    let text = r#"{"id": "town", "stands_in_for": ["east", "west"], "range": 9000}
        {"id": "east", "stands_in_for": ["inn", "mill"], "translation": [300, 0, 0]}
        {"id": "west", "stands_in_for": "farm", "translation": [-2000, 0, 0]}
        {"id": "inn", "translation": [200, 0, 0]}
        {"id": "mill", "translation": [400, 0, 0], "level": "works"}
        {"id": "farm", "translation": [-2000, 0, 0]}"#;
    cook_lines(&project, text).unwrap();
    let mut walker = Walker::new(&project, [0.0; 3]);
    for (x, seen) in
        [(8000.0, &["town"][..]), (1500.0, &["east", "west"]), (300.0, &["inn", "mill", "west"])]
    {
        walker.go([x, 0.0, 0.0]);
        let all = ["town", "east", "inn", "mill", "west", "farm"];
        assert_eq!(
            Vec::from_iter(all.into_iter().filter(|name| walker.sees(name))),
            seen,
            "at {x}"
        );
    }
}

#[test]
fn a_fault_names_the_file_the_line_and_the_key() {
    let project = with_files(Cooker::new(), &["a"]);
    for (line, words) in [
        (r#"{"id": "b", "asets": ["a"]}"#, &["`asets`", "did you mean `assets`"][..]),
        (r#"{"id": "b", "asset": "a"}"#, &["`asset`", "`assets`"]),
        (r#"{"id": "b", "translation": [1, 2]}"#, &["`translation`", "3 numbers"]),
        (r#"{"id": "b", "scale": 1, "scale": 2}"#, &["`scale` is there twice"]),
        (r#"{"id": "b", "bounds": {"min": [1, 1, 1], "max": [0, 2, 2]}}"#, &["`bounds`", "above"]),
        (r#"{"id": "b", "range": -4}"#, &["`range`", "above 0"]),
        (r#"{"id": "b", "mobile": "perhaps"}"#, &["`mobile`", "true or false"]),
        (r#"{"id": "b", "volume": 3}"#, &["`volume`"]),
        (r#"{"id": "b", "blocking": true}"#, &["`blocking`", "without `volume`"]),
        (r#"{"id": "b", "proxy": {"range": 9}}"#, &["`proxy`", "`assets`"]),
        (r#"{"id": "b", "parent": "b"}"#, &["`parent`", "own ancestor"]),
        (r#"{"id": "b", "references": ["frist"]}"#, &["`references`", "did you mean `first`"]),
        (r#"{"id": "first"}"#, &["`id`", "line 1"]),
        (r#"{"class": "b"}"#, &["`id` or a `name`"]),
        (r#"{"asset": "a", "kind": "TEXTURE"}"#, &["`kind`", "1 to 4"]),
        (r#"{"asset": "a", "kind": "LEVL"}"#, &["`kind`", "reserved"]),
        (r#"{"asset": "a", "dependencies": ["a"]}"#, &["`dependencies`", "cycle"]),
        (r#"{"asset": "@maps", "file": "a"}"#, &["`asset`", "reserved"]),
        (r#"{"asset": "b", "file": "."}"#, &["`file`", "folder"]),
        (r#"{"id": "b","#, &["one whole object on each line"]),
        ("[1]", &["an object"]),
    ] {
        let error =
            refused(cook_lines(&project, format!("{{\"id\": \"first\"}}\n\n{line}\n")), words);
        assert!(error.to_string().contains("valley.jsonl:3: "), "{error}");
    }
    let looped = r#"{"id": "a", "stands_in_for": "a"}"#;
    refused(cook_lines(&project, looped), &["valley.jsonl", "line 1", "cycle"]);
    refused(cook_lines(&project, "\n"), &["valley.jsonl", "no actor"]);
}

#[test]
fn missing_files_are_listed_together() {
    let text = r#"{"id": "a", "assets": ["one", "two"], "proxy": {"assets": ["three"]}}
        {"asset": "two", "file": "2.bin", "dependencies": ["four"]}
        {"id": "b", "assets": ["one"]}"#;
    let project = with_files(Cooker::new(), &["brick"]);
    let slip = "{\"asset\": \"wall\", \"file\": \"brick\"}\n{\"id\": 1, \"assets\": \"Wall\"}";
    refused(cook_lines(&project, slip), &["Wall (line 2", "did you mean the asset `wall`"]);
    let words =
        ["4 files", "one (line 1, `assets`)", "three (line 1", "2.bin (line 2, `file`)", "four"];
    assert_eq!(refused(cook_lines(&Project::new(), text), &words).kind(), CookErrorKind::Missing);
}

#[test]
fn a_manifest_takes_no_file_from_outside_its_folder_unless_allowed() {
    let mut project = with_files(Cooker::new(), &[".env", ".git/config"]);
    let outside = project.write("art/oak", "oak");
    let mut paths = vec!["../art/oak", "..%2Fart%2Foak", outside.to_str().unwrap()];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&outside, project.path("game/link")).unwrap();
        paths.push("link");
    }
    let line = |path: &str| json!({"id": "a", "assets": [path]}).to_string();
    for path in paths.iter().chain(&[".env", ".git/config"]) {
        refused(
            cook_lines(&project, line(path)),
            &["valley.jsonl:1", "`assets`", "--asset-folder"],
        );
    }
    project.cooker = Cooker::new().asset_folder(project.path("art"));
    for path in paths {
        let cooked = cook_lines(&project, line(path)).unwrap();
        assert_eq!(
            &*cooked.archive.read(cooked.actor("a").model.as_ref().unwrap()).unwrap(),
            b"oak"
        );
    }
}

#[test]
fn a_file_past_the_limit_is_refused_before_it_is_read() {
    let project = Project::with(Cooker::new().limits(CookLimits::default().max_package_bytes(999)));
    project.write("game/big", [0; 1000]);
    let result = cook_lines(&project, r#"{"id": "a", "assets": "big"}"#);
    assert_eq!(refused(result, &["valley.jsonl:1", "big", "999"]).kind(), CookErrorKind::Limit);
}

#[test]
fn files_of_an_allowed_folder_are_named_by_their_paths_in_it() {
    let mut project = Project::new();
    project.cooker = Cooker::new().asset_folder(project.path("art"));
    ["art/cave/rock", "art/shore/rock"].iter().for_each(|name| _ = project.write(name, name));
    let line = r#"{"id": "a", "assets": ["../art/cave/rock", "../art/shore/rock"]}"#;
    assert_eq!(
        cook_lines(&project, line).unwrap().packages(Kind::FILE),
        ["cave/rock", "shore/rock"]
    );
}

#[test]
fn the_proxies_of_actors_that_load_together_are_shown_together() {
    let project = with_files(Cooker::new(), &["mill", "sails", "mill far", "sails far"]);
    let bounds = json!({"min": [0, 0, 0], "max": [9, 9, 9]});
    for (of_mill, of_sails) in [
        (json!({"local_bounds": bounds}), json!({"parent": "mill"})),
        (json!({}), json!({"references": "mill"})),
        (json!({"level": "works"}), json!({"level": "works"})),
    ] {
        let line = |mut line: Value, name: &str, x: f64, range: f64| {
            (line["id"], line["assets"]) = (name.into(), name.into());
            line["translation"] = json!([x, 0, 0]);
            line["proxy"] = json!({"assets": format!("{name} far"), "range": range});
            line.to_string()
        };
        let text = [line(of_mill, "mill", 0.0, 1000.0), line(of_sails, "sails", 300.0, 3000.0)];
        let cooked = cook_lines(&project, text.join("\n")).unwrap();
        assert_eq!(cooked.summary.levels(), 3, "{text:?}");
        let mut walker = Walker::new(&project, [-2500.0, 0.0, 0.0]);
        assert_eq!(Vec::from_iter(walker.uploads.keys()), ["mill far", "sails far"], "{text:?}");
        walker.go([-400.0, 0.0, 0.0]);
        assert_eq!(walker.uploads.len(), 4, "{text:?}");
        assert_eq!(["mill", "sails"].map(|it| walker.world.actors_named(it).count()), [1, 1]);
    }
}

#[test]
fn proxies_that_contradict_each_other_or_are_never_seen_are_reported() {
    let project = with_files(Cooker::new(), &["a"]);
    let village = r#"{"id": "village"}
        {"id": "inn", "parent": "village", "assets": "a"}
        {"id": "inn, far", "stands_in_for": "inn", "range": 100}"#;
    assert_warns(&cook_lines(&project, village).unwrap(), &["never seen", "inn, far"]);
    for twice in ["inn", "village"] {
        let text = format!("{village}\n{}", json!({"id": "far", "stands_in_for": twice}));
        refused(cook_lines(&project, text), &["another stand-in"]);
    }
}

#[test]
fn a_template_draws_an_actor_and_not_its_proxy_too() {
    let project = with_files(Cooker::new(), &["oak", "far"]);
    project
        .write("game/oak.jsonl", r#"{"id": "oak", "assets": "oak", "proxy": {"assets": "far"}}"#);
    let world = project.write("game/world.toml", "[[templates]]\nfile = 'oak.jsonl'");
    let archive = project.cook_file(&world).unwrap().archive;
    let template = farfield_world::inspect::Inspector::new(&archive).template("oak").unwrap();
    assert_eq!(Vec::from_iter(template.assets()), ["oak"]);
}

#[test]
fn an_actor_with_assets_keeps_its_place_when_its_children_leave() {
    let text = r#"{"id": "dock", "level": "port", "assets": "dock"}
        {"id": "boat", "parent": "dock", "mobile": true}"#;
    let cooked = cook_lines(&with_files(Cooker::new(), &["dock"]), text).unwrap();
    assert_eq!(cooked.actor("dock").flags, [""; 0]);
}
