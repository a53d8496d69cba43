use std::io::Write;

use base64::Engine;
use farfield_cook::{CookErrorKind, CookLimits, Cooker};
use serde_json::json;

use super::*;

fn fails(attributes: &str, body: &str, words: &[&str]) -> CookErrorKind {
    refused(try_cook(&project(), attributes, &format!("{TILESET}{body}")), words).kind()
}

#[test]
fn a_fault_is_named_with_its_file_and_line() {
    fails(r#"orientation="oblique""#, "", &["map.tmx:2", "`oblique` is not supported"]);
    fails(r#"tilewidth="0""#, "", &["`tilewidth` of the map must be above 0"]);
    fails("", &layer("", &[1; 3]), &["map.tmx:4", "2 by 2 is 4 tiles, but the data has 3"]);
    fails("", &layer("", &[1; 5]), &["the data has more"]);
    fails(
        "",
        &layer("", &[1, 1, 7, 1]).replace('7', "\n\nx"),
        &["map.tmx:6", "`x` is no tile's number"],
    );
    fails("", &layer(r#"offsetx="1,5""#, &[1; 4]), &["`offsetx` of the layer", "`1,5`"]);
    fails("", &layer(r#"opacity="NaN""#, &[1; 4]), &["`opacity`"]);
    fails("", &layer(r#"tintcolor="red""#, &[1; 4]), &["`tintcolor`"]);
    fails("", r#"<layer><data encoding="base64">A?AA</data></layer>"#, &["base64"]);
    fails(
        "",
        r#"<layer><data encoding="base64" compression="zlib">AAAA</data></layer>"#,
        &["decompressed"],
    );
    fails(
        "",
        r#"<layer><data encoding="base64" compression="lzma">AAAA</data></layer>"#,
        &["`lzma`"],
    );
    fails("", &properties(&[("hits:int", "many")]), &["`hits`", "`many`"]);
    fails(
        "",
        r#"<objectgroup><object><polygon points="1 2"/></object></objectgroup>"#,
        &["no point"],
    );
    refused(try_cook(&project(), "", &layer("", &[1; 4])), &["map.tmx", "no tileset has tile 1"]);

    let (project, text) = (project(), "{\"type\": \"map\",\n\"width\": 1,\n\"layers\": [\n7]}");
    refused(
        project.cook_file(&project.write("map.tmj", text)),
        &["map.tmj:4", "expected an object"],
    );
    let commented = project.write("map.json", "// mine\n{\"tilewidth\": 2}");
    refused(project.cook_file(&commented), &["map.json", "no Tiled map"]);
    refused(project.cook_file(&project.write("map.tmx", "")), &["map.tmx", "is empty"]);
    project.write("loop.tx", r#"<template><object template="loop.tx"/></template>"#);
    let body = r#"<objectgroup><object template="loop.tx"/></objectgroup>"#;
    refused(try_cook(&project, "", body), &["loop.tx:1", "may have a template"]);
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let project = project();
    let json = json!({"width": 1, "height": 1, "tilewidth": 2, "tileheight": 2, "layers": []});
    for (name, text) in [("a.tmx", tmx("", &layer("", &[0; 4]))), ("a.tmj", json.to_string())] {
        project.cook_file(&project.write(name, &text)).unwrap();
        for length in 0..text.trim_end().len() {
            refused(project.cook_file(&project.write(name, &text[..length])), &[name]);
        }
    }
}

#[test]
fn a_tile_past_its_tileset_is_a_warning_or_when_strict_an_error() {
    let (mut project, body) = (project(), format!("{TILESET}{}", layer("", &[1, 9, 0, 0])));
    let cooked = try_cook(&project, "", &body).unwrap();
    assert_eq!(cooked.summary.triangles(), 2);
    assert!(cooked.summary.warnings()[0].contains("tile 8 of map/letters"));
    project.cooker = Cooker::new().strict(true);
    refused(try_cook(&project, "", &body), &["no longer has"]);
}

#[test]
fn sizes_and_depths_past_the_limits_are_refused() {
    let limited = |attributes, body: &str, word| {
        assert_eq!(fails(attributes, body, &[word]), CookErrorKind::Limit)
    };
    limited(r#"width="4000000000" height="4000000000""#, &layer("", &[1]), "max_tiles");
    limited(r#"width="1" height="5000000""#, &layer("", &[1]), "max_tiles");
    limited("", &"<group>".repeat(100_000), "nest deeper");

    let mut project = project();
    let deep = format!("{}{}", r#"{"type": "group", "layers": ["#.repeat(5000), "]}".repeat(5000));
    let deep = project.write("deep.tmj", deep.replacen("group", "map", 1));
    refused(project.cook_file(&deep), &["nest deeper"]);
    project.cooker = Cooker::new().limits(CookLimits::default().max_tiles(256));
    refused(try_cook(&project, "", &layer("", &[0; 4]).repeat(2)), &["512 cells in a map"]);
    let fine = TILESET.replace("\"2\"", "\"1\"") + &layer("", &[1; 4]);
    refused(try_cook(&project, "", &fine), &["16 tiles in a tileset"]);

    project.cooker = Cooker::new().limits(CookLimits::default().max_package_bytes(100_000));
    let long = properties(&[("story", &"x".repeat(10_000))]);
    project.write("it.tx", format!("<template><object>{long}</object></template>"));
    let copies =
        format!("<objectgroup>{}</objectgroup>", r#"<object template="it.tx"/>"#.repeat(20));
    refused(try_cook(&project, "", &copies), &["bytes of properties", "max_package_bytes"]);
}

#[test]
fn nothing_expands_past_what_the_map_declares() {
    let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    zlib.write_all(&vec![0; 1 << 20]).unwrap();
    // Cut short, which a reader that went on to the end would report instead.
    let text = base64::engine::general_purpose::STANDARD.encode(&zlib.finish().unwrap()[..3000]);
    let data =
        format!(r#"<layer><data encoding="base64" compression="zlib">{text}</data></layer>"#);
    fails("", &data, &["the data has more"]);

    let project = project();
    for used in [r#"<layer name="&b;"/>"#, "<layer>&b;</layer>"] {
        let entities = r#"<!DOCTYPE map [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]><map "#;
        let input = project.write("map.tmx", tmx("", used).replace("<map ", entities));
        refused(project.cook_file(&input), &["unrecognized entity `b`"]);
    }
    let class = |depth: u32| {
        let inner = format!("c{}", depth + 1);
        let members = ["a", "b", "c"]
            .map(|name| json!({"name": name, "type": "class", "propertyType": inner, "value": {}}));
        json!({"name": format!("c{depth}"), "type": "class", "members": members})
    };
    project.write(
        "a.tiled-project",
        json!({"propertyTypes": Vec::from_iter((0..40).map(class))}).to_string(),
    );
    refused(try_cook(&project, "", ""), &["a.tiled-project", "over the limit of 10000 values"]);
}
