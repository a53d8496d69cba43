//! Both syntaxes, and files as people save them.

use base64::Engine;
use serde_json::json;

use super::*;

const TSX: &str = r#"<tileset name="letters" tilewidth="2" tileheight="2"><image source="../letters.png"/>
 <tile id="1"><properties><property name="cost" type="int" value="2"/></properties></tile></tileset>"#;

fn plain() -> String {
    let body = r#"<tileset firstgid="1" source="sets/my letters.tsx"/>
        <objectgroup id="2"><object id="1" template="sets/it.tx" x="3"><properties><property name="say">a
b</property></properties></object></objectgroup>"#;
    tmx("", &format!("{body}{}", layer(r#"id="1""#, &[1, 2, 0, 4 | HORIZONTAL])))
}

fn xml_project() -> (Project, Cooked) {
    let project = project();
    project.write("sets/my letters.tsx", TSX);
    project.write(
        "sets/it.tx",
        r#"<template><object name="it"><polygon points="0,0 1.5,2"/></object></template>"#,
    );
    let cooked = project.cook_file(&project.write("map.tmx", plain())).unwrap();
    assert_eq!(letters(&cooked, [0, 0], [4, 4]), ["abef", "cdgh", "..nm", "..po"]);
    (project, cooked)
}

#[test]
fn json_maps_tilesets_and_templates_of_any_age_give_the_bytes_of_xml() {
    let (project, xml) = xml_project();
    let points = json!([{"x": 0, "y": 0}, {"x": 1.5, "y": 2}]);
    project.write(
        "sets/it.tj",
        json!({"type": "template", "object": {"name": "it", "polygon": points}}).to_string(),
    );
    let cost = json!([{"name": "cost", "type": "int", "value": 2}]);
    let new = json!({"type": "tileset", "tiles": [{"id": 1, "properties": cost}]});
    let old =
        json!({"tileproperties": {"1": {"cost": 2}}, "tilepropertytypes": {"1": {"cost": "int"}}});
    let say = [json!([{"name": "say", "type": "string", "value": "a\nb"}]), json!({"say": "a\nb"})];
    for ((mut tileset, say), extensions) in
        [new, old].into_iter().zip(say).zip([["tmj", "tsj"], ["json"; 2]])
    {
        let common = json!({"name": "letters", "tilewidth": 2, "tileheight": 2.0, "image": "../letters.png"});
        tileset.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        let source = format!("sets/my letters.{}", extensions[1]);
        project.write(&source, tileset.to_string());
        let map = json!({
            "width": 2, "height": 2, "tilewidth": 2, "tileheight": 2, "backgroundcolor": null,
            "tilesets": [{"firstgid": 1, "source": source}],
            "layers": [
                {"id": 2, "type": "objectgroup", "objects": [{"id": 1, "template": "sets/it.tj", "x": 3, "properties": say}]},
                {"id": 1, "type": "tilelayer", "data": [1, 2, 0, 4 | HORIZONTAL]},
            ],
        });
        let input = project.write(&format!("map.{}", extensions[0]), format!("{map:#}"));
        assert!(project.cook_file(&input).unwrap().bytes == xml.bytes, "{extensions:?}");
    }
}

#[test]
fn marks_line_ends_slashes_and_case_change_nothing() {
    let (project, first) = xml_project();
    let wide = |text: String| {
        [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
    };
    let variants: [Vec<u8>; 7] = [
        format!("\u{feff}{}", plain().replace('\n', "\r\n")).into(),
        wide(plain()),
        plain().replace("sets/", r".\SETS\").into(),
        plain().replace("sets/my letters.tsx", "sets%2FMy%20Letters.TSX").into(),
        plain().replace("<map ", "<!DOCTYPE map SYSTEM \"map.dtd\">\n<!-- mine -->\n<map ").into(),
        plain().replace(",0,", ",\n 0 ,").replace("</data>", ",\n</data>").into(),
        plain().replace("a\nb", "<![CDATA[a]]>&#10;b").into(),
    ];
    for (index, text) in variants.iter().enumerate() {
        assert!(
            project.cook_file(&project.write("map.TMX", text)).unwrap().bytes == first.bytes,
            "{index}"
        );
    }
}

#[test]
fn an_image_may_be_embedded() {
    let text = base64::engine::general_purpose::STANDARD.encode(lettered(&["xy"]));
    let element = format!(r#"<image format="png"><data encoding="base64">{text}</data></image>"#);
    for image in [element, format!(r#"<image source="data:image/png;base64,{text}"/>"#)] {
        let cooked = cook("", &format!("<imagelayer>{image}</imagelayer>"));
        assert_eq!(letters(&cooked, [0, 0], [2, 1]), ["xy"]);
    }
}

#[test]
fn all_the_missing_files_of_a_world_are_listed_at_once() {
    let project = project();
    let body = r#"<tileset firstgid="1" source="lost.tsx"/><tileset firstgid="9" source="sets/a.tsx"/>
        <imagelayer><image source="sky.png"/></imagelayer>
        <objectgroup><object template="it.tx"/><object gid="3"/></objectgroup>"#;
    project.write("sets/a.tsx", TSX.replace("letters.png", "sheet.png"));
    ["a.tmx", "b.tmx"].into_iter().for_each(|name| drop(project.write(name, tmx("", body))));
    let maps = ["a.tmx", "gone.tmx", "b.tmx"].map(|name| json!({"fileName": name}));
    let result = project.cook_file(&project.write("land.world", json!({"maps": maps}).to_string()));
    let words = [
        "5 files",
        "gone.tmx",
        "lost.tsx (a.tmx:3)",
        "sheet.png (sets/a.tsx:1)",
        "sky.png",
        "it.tx",
    ];
    assert_eq!(refused(result, &words).kind(), farfield_cook::CookErrorKind::Missing);
}

#[test]
fn a_reference_pulls_in_only_its_own_kind_of_file() {
    let project = project();
    project.write("notes.txt", "private words");
    project.write("page.xml", "<html>private words</html>");
    for (body, words) in [
        (r#"<tileset firstgid="1" source="notes.txt"/>"#, ["notes.txt", "no Tiled tileset"]),
        (r#"<tileset firstgid="1" source="page.xml"/>"#, ["page.xml", "no Tiled tileset"]),
        (r#"<tileset firstgid="1" source="map.tmx"/>"#, ["map.tmx", "a map, not a Tiled tileset"]),
        (
            r#"<objectgroup><object template="letters.png"/></objectgroup>"#,
            ["letters.png", "no Tiled template"],
        ),
        (r#"<imagelayer><image source="notes.txt"/></imagelayer>"#, ["notes.txt", "image"]),
    ] {
        assert!(!refused(try_cook(&project, "", body), &words).to_string().contains("private"));
    }
    refused(
        project.cook_file(&project.write("a.tsx", TSX)),
        &["a tileset, not a Tiled map or world"],
    );
}

#[test]
fn a_sheet_may_be_a_bmp_or_a_gif() {
    let project = project();
    for format in [image::ImageFormat::Bmp, image::ImageFormat::Gif] {
        project.write("old.img", encoded(format, 2, &[[b'x', 0, 0, 255], [255, 0, 255, 255]]));
        let body = r#"<imagelayer><image source="old.img" trans="ff00ff"/></imagelayer>"#;
        assert_eq!(letters(&try_cook(&project, "", body).unwrap(), [0, 0], [2, 1]), ["x."]);
    }
}
