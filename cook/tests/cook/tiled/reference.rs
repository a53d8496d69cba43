//! Against Tiled itself: its `tmxrasterizer` for pictures, and its exporter for JSON.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use super::draw::pixels_per_metre;
use super::*;

/// Of 255, in any channel: Tiled rounds to bytes after each layer, and after a tint.
const ROUNDING: f32 = 3.0;

/// Where an image is scaled, turned or between pixels, Tiled may take the texel next to ours. This
/// share of such pixels may differ even so, as overlapping images do not all slip the same way.
const STRAYS: f64 = 0.0001;

fn run(command: &mut Command) {
    let output = command.env("QT_QPA_PLATFORM", "offscreen").output().expect("Tiled is installed");
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().flat_map(|it| if it.is_dir() { files_below(&it) } else { vec![it] }).collect()
}

/// A copy of the sample data, and those of its files that end in one of `extensions`.
fn samples(extensions: &[&str]) -> (Project, Vec<PathBuf>) {
    let data = std::env::var_os("FARFIELD_DATA").expect("FARFIELD_DATA names the sample data");
    let (project, data) = (Project::new(), Path::new(&data).join("tiled"));
    let copy = |path: PathBuf| {
        project.write(path.strip_prefix(&data).unwrap().to_str().unwrap(), fs::read(&path).unwrap())
    };
    let mut paths: Vec<_> = files_below(&data).into_iter().map(copy).collect();
    paths.retain(|path| extensions.iter().any(|it| path.extension().unwrap() == *it));
    assert!(!paths.is_empty());
    (project, paths)
}

/// Outlines and text are the editor's marks, not what a game draws.
fn hide_shapes(map: &Path) {
    let hide = |line: &str| match line.contains(" gid=") || line.contains(" visible=") {
        true => line.to_owned(),
        false => line.replace("<object ", r#"<object visible="0" "#),
    };
    let text = fs::read_to_string(map).unwrap();
    fs::write(map, text.lines().map(hide).collect::<Vec<_>>().join("\n")).unwrap();
}

/// All of a cooked map, and a margin: the corner and the size, in pixels.
fn frame(cooked: &Cooked) -> ([i32; 2], [usize; 2]) {
    let (bounds, scale) = (cooked.summary.bounds().unwrap(), pixels_per_metre(cooked));
    let corner = [0, 2].map(|axis| (bounds.min()[axis] * scale).floor() as i32 - 8);
    (corner, [0, 2].map(|axis| (bounds.size()[axis] * scale).ceil() as usize + 16))
}

/// Tiled's picture of that frame, premultiplied. The input goes into a world with an empty map in
/// two corners, so that Tiled crops nothing and the picture's place is known.
fn rasterized(input: &Path, (corner, size): ([i32; 2], [usize; 2]), time: u64) -> Vec<[u8; 4]> {
    let mut world = match input.extension().unwrap() == "world" {
        true => serde_json::from_slice(&fs::read(input).unwrap()).unwrap(),
        false => json!({"maps": [{"fileName": input, "x": 0, "y": 0}]}),
    };
    let beside = |name: &str| input.with_file_name(name);
    let far = [0, 1].map(|axis| corner[axis] + size[axis] as i32 - 1);
    for (name, [x, y]) in [("near.tmx", corner), ("far.tmx", far)] {
        let dot = r#"width="1" height="1" tilewidth="1" tileheight="1""#;
        fs::write(beside(name), tmx(dot, "")).unwrap();
        world["maps"].as_array_mut().unwrap().push(json!({"fileName": name, "x": x, "y": y}));
    }
    fs::write(beside("frame.world"), world.to_string()).unwrap();
    run(Command::new("tmxrasterizer")
        .args(["--no-smoothing", "--advance-animations", &time.to_string()])
        .args([beside("frame.world"), beside("frame.png")]));
    let image = image::open(beside("frame.png")).unwrap().into_rgba8();
    // Tiled leaves spare room to the left of an infinite isometric map.
    let rows = image.as_raw().as_chunks::<4>().0.chunks(image.width() as usize);
    let mut pixels = rows.map(|row| &row[row.len() - size[0]..]).collect::<Vec<_>>().concat();
    assert_eq!(pixels.len(), size[0] * size[1], "{input:?}");
    for pixel in pixels.iter_mut().filter(|pixel| pixel[3] != 255 && **pixel != [0; 4]) {
        (0..3).for_each(|at| {
            pixel[at] = (f32::from(pixel[at]) * f32::from(pixel[3]) / 255.0).round() as u8
        });
    }
    pixels
}

/// The pixel and those around it.
fn around(at: usize, width: usize) -> impl Iterator<Item = usize> {
    [at.wrapping_sub(width), at, at + width]
        .into_iter()
        .flat_map(|at| [at.wrapping_sub(1), at, at.wrapping_add(1)])
}

/// What is wrong with our picture, if anything. `FARFIELD_PICTURES` names a folder to keep both in.
fn mismatch(project: &Project, input: &Path, time: u64) -> Option<String> {
    let cooked = project.cook_file(input).unwrap();
    let (corner, size) = frame(&cooked);
    let (ours, theirs) =
        (Picture::of(&cooked, corner, size, time), rasterized(input, (corner, size), time));
    let is_close = |a: &[f32; 4], b: &[u8; 4]| {
        (a[3] == 0.0 && b[3] == 0) || (0..4).all(|at| (a[at] - b[at] as f32).abs() <= ROUNDING)
    };
    let (mut wrong, mut strays) = (0, 0);
    for (at, pixel) in ours.pixels.iter().enumerate().filter(|(at, it)| !is_close(it, &theirs[*at]))
    {
        let mut near = around(at, size[0]).filter_map(|at| theirs.get(at));
        wrong += usize::from(!ours.resampled[at]);
        strays += usize::from(ours.resampled[at] && !near.any(|other| is_close(pixel, other)));
    }
    let resampled = ours.resampled.iter().filter(|it| **it).count();
    let name = input.file_name().unwrap().display();
    if let Some(folder) = std::env::var_os("FARFIELD_PICTURES") {
        let ours: Vec<_> = ours.pixels.iter().map(|pixel| pixel.map(|it| it as u8)).collect();
        for (whose, pixels) in [("ours", &ours), ("tiled", &theirs)] {
            let path = Path::new(&folder).join(format!("{name}.{time}.{whose}.png"));
            fs::write(path, png(size[0] as u32, pixels)).unwrap();
        }
    }
    let report = format!("{name} {size:?}: {wrong} wrong, {strays} of {resampled} resampled stray");
    println!("{report} {:?}", cooked.summary.warnings());
    assert!(theirs.iter().any(|pixel| pixel[3] != 0), "{name} is blank");
    (wrong > 0 || strays as f64 > STRAYS * resampled as f64).then_some(report)
}

fn assert_same_from_json(project: &Project, map: &Path) {
    let (xml, json) = (project.cook_file(map).unwrap(), map.with_extension("tmj"));
    run(Command::new("tiled").args(["--export-map", "json"]).args([map, &json]));
    let json = project.cook_file(&json).unwrap();
    xml.actors.iter().zip(&json.actors).for_each(|(a, b)| assert_eq!(a, b, "{map:?}"));
    assert!(xml.bytes == json.bytes, "{map:?}");
}

#[test]
#[ignore = "needs FARFIELD_DATA and Tiled"]
fn every_sample_map_and_world_is_drawn_as_tiled_draws_it() {
    let (project, all) = samples(&["tmx", "world"]);
    let (mut inputs, maps): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|it| it.extension().unwrap() == "world");
    maps.iter().for_each(|map| hide_shapes(map));
    // The maps of a world are drawn with it.
    let listed: String = inputs.iter().map(|world| fs::read_to_string(world).unwrap()).collect();
    inputs.extend(
        maps.into_iter().filter(|map| !listed.contains(map.file_name().unwrap().to_str().unwrap())),
    );
    let wrong: Vec<_> = inputs.iter().filter_map(|input| mismatch(&project, input, 0)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
#[ignore = "needs FARFIELD_DATA and Tiled"]
fn the_shapes_of_the_samples_lie_on_tileds_outlines() {
    let (project, mut maps) = samples(&["tmx"]);
    maps.retain(|map| map.starts_with(project.path("samples/maps")));
    let mut checked = 0;
    for map in maps {
        let cooked = project.cook_file(&map).unwrap();
        let (corner, size) = frame(&cooked);
        // Without what could cover them.
        let text = fs::read_to_string(&map).unwrap().replace(" gid=", r#" visible="0" gid="#);
        let hide = |text: String, tag| text.replace(tag, &format!(r#"{tag}visible="0" "#));
        fs::write(&map, ["<layer ", "<imagelayer "].into_iter().fold(text, hide)).unwrap();
        let (theirs, ours) =
            (rasterized(&map, (corner, size), 0), Picture::of(&cooked, corner, [0; 2], 0));
        for object in of_kind(&cooked, "object") {
            let points = numbers(&object.properties["tiled.points"]);
            let mut points: Vec<[f64; 2]> = points.as_chunks().0.to_vec();
            match object.properties["tiled.shape"].as_ref().as_str().unwrap() {
                "rectangle" | "polygon" | "polyline" => {}
                "ellipse" => {
                    let middle = |at: usize| {
                        [0, 1].map(|axis| (points[at][axis] + points[(at + 1) % 4][axis]) / 2.0)
                    };
                    points = (0..4).map(middle).collect();
                }
                _ => continue,
            }
            for point in points {
                let [x, y] = ours.pixel_of(object, point, pixels_per_metre(&cooked));
                let at = y as usize * size[0] + x as usize;
                // The inside of a shape is only tinted.
                assert!(around(at, size[0]).any(|at| theirs[at][3] > 128), "{map:?}: {object:?}");
                checked += 1;
            }
        }
    }
    assert!(checked > 100, "{checked}");
}

#[test]
#[ignore = "needs FARFIELD_DATA and Tiled"]
fn every_sample_map_cooks_to_the_same_bytes_from_tileds_json() {
    let (project, maps) = samples(&["tmx"]);
    // Tiled 1.8 exports without a project, so it drops the names of classes, and cannot write the
    // colours and references within them.
    for map in &maps {
        let text = fs::read_to_string(map).unwrap();
        if text.contains(" propertytype=") {
            let is_empty_class = |line: &&str| line.contains(r#""class""#) && line.ends_with("/>");
            let text = text.lines().filter(|line| !is_empty_class(line)).collect::<String>();
            let text = text.replace(r#" type="color""#, "").replace(" propertytype=", " was=");
            fs::write(map, text.replace(r#"type="object""#, r#"type="int""#)).unwrap();
        }
    }
    maps.iter().for_each(|map| assert_same_from_json(&project, map));
}

/// Every pixel differs from its neighbours, and some are clear or half so.
fn noise(width: u32, height: u32, half: u8, random: &mut impl FnMut(u32) -> u32) -> Vec<u8> {
    let pixel = |_| match random(12) {
        0 => [255, 0, 255, 255],
        1 => [0; 4],
        kind => [random(256), random(256), random(256), if kind == 2 { half.into() } else { 255 }]
            .map(|it| it as u8),
    };
    png(width, &(0..width * height).map(pixel).collect::<Vec<_>>())
}

/// Maps of every kind, each of several chunks, with all that changes a picture.
fn generated() -> (Project, Vec<PathBuf>) {
    let (project, mut state) = (Project::new(), 1_u64);
    let mut random = move |below: u32| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as u32 % below
    };
    let images =
        [("sheet", 47, 31), ("tall", 10, 22), ("wide", 26, 8), ("long", 520, 2), ("sky", 1030, 9)];
    for (name, width, height) in images {
        // Tiled lightens a half-clear pixel that it tints, so only what has no tint has any.
        let half = if name == "sheet" { 128 } else { 255 };
        project.write(&format!("{name}.png"), noise(width, height, half, &mut random));
    }
    let frames = |a, b| {
        format!(
            r#"<animation><frame tileid="{a}" duration="100"/><frame tileid="{b}" duration="100"/></animation>"#
        )
    };
    let tilesets = format!(
        r#"<tileset firstgid="1" name="sheet" tilewidth="12" tileheight="8" margin="3" spacing="2">
         <image source="sheet.png" trans="ff00ff"/><tile id="1">{}</tile></tileset>
        <tileset firstgid="20" name="things" tilewidth="520" tileheight="22"><tileoffset x="-3" y="2"/>
         <tile id="0"><image source="tall.png"/></tile><tile id="2"><image source="wide.png"/></tile>
         <tile id="5"><image source="long.png"/></tile></tileset>
        <tileset firstgid="40" name="centred" tilewidth="12" tileheight="8" objectalignment="center">
         <image source="sheet.png"/></tileset>"#,
        frames(4, 5)
    );

    let mut kinds = vec![r#"orientation="isometric""#.to_owned()];
    kinds.extend(
        ["right-down", "right-up", "left-down", "left-up"]
            .map(|it| format!(r#"renderorder="{it}""#)),
    );
    for orientation in ["staggered", "hexagonal"] {
        for (axis, index) in [("x", "odd"), ("x", "even"), ("y", "odd"), ("y", "even")] {
            let stagger =
                format!(r#"staggeraxis="{axis}" staggerindex="{index}" hexsidelength="4""#);
            kinds.push(format!(r#"orientation="{orientation}" {stagger}"#));
        }
    }
    let mut maps = Vec::new();
    for (index, (kind, infinite)) in kinds.iter().flat_map(|it| [(it, 0), (it, 1)]).enumerate() {
        let mut tiles = |attributes: &str, choices: &[u32], flips: u32| {
            let mut gid = |_| match choices[random(choices.len() as u32) as usize] {
                0 => 0,
                gid => gid | (random(16) << 28 & flips),
            };
            let mut data = csv(&(0..21 * 19).map(&mut gid).collect::<Vec<_>>());
            if infinite == 1 {
                data = format!(r#"<chunk x="-9" y="-7" width="21" height="19">{data}</chunk>"#);
            }
            format!(
                r#"<layer width="21" height="19" {attributes}><data encoding="csv">{data}</data></layer>"#
            )
        };
        // Turns of a sixth are resampled, so they get a map of their own.
        let square = if kind.contains("hexagonal") { HORIZONTAL | VERTICAL } else { 15 << 28 };
        let layers = [
            tiles("", &[0, 1, 2, 3, 6], HORIZONTAL | VERTICAL),
            tiles(r#"visible="0""#, &[1], 0),
            r##"<group offsetx="5" offsety="-3" opacity="0.8" tintcolor="#ffc080">"##.into(),
            tiles(r#"offsetx="-1" offsety="0" opacity="0.75""#, &[0, 0, 0, 20, 22], square),
            r##"<imagelayer offsetx="0" offsety="30" tintcolor="#80ff80"><image source="sky.png"/></imagelayer></group>"##.into(),
            r#"<imagelayer offsetx="7" offsety="50" repeatx="1"><image source="tall.png" trans="ff00ff"/></imagelayer>"#.into(),
            format!(
                r#"<objectgroup offsetx="2" offsety="0"><object gid="20" x="40" y="44"/><object gid="{}" x="36" y="36"/>
                <object gid="41" x="8" y="80" rotation="90"/><object gid="25" x="16" y="96"/></objectgroup>
                <objectgroup draworder="index"><object gid="20" x="80" y="44"/><object gid="22" x="76" y="36"/></objectgroup>"#,
                22 | HORIZONTAL
            ),
        ];
        let attributes = format!(
            r#"{kind} infinite="{infinite}" width="21" height="19" tilewidth="12" tileheight="8""#
        );
        maps.push(project.write(
            &format!("{index}.tmx"),
            tmx(&attributes, &(tilesets.clone() + &layers.concat())),
        ));
    }

    let turns: Vec<u32> = (0..16).flat_map(|flags| [20 | flags << 28, 0, 0]).collect();
    let hexagons = r#"orientation="hexagonal" hexsidelength="8" width="12" height="4" tilewidth="16" tileheight="40""#;
    let turns = tilesets.clone() + &layer(r#"width="12" height="4""#, &turns);
    maps.push(project.write("turns.tmx", tmx(hexagons, &turns)));
    (project, maps)
}

#[test]
#[ignore = "needs Tiled"]
fn every_orientation_order_and_flip_is_drawn_as_tiled_draws_it() {
    let (project, maps) = generated();
    let pattern =
        json!({"regexp": r"^(\d)(\d)\.tmx", "multiplierX": 150, "multiplierY": 90, "offsetY": -40});
    let world = json!({"maps": [{"fileName": "2.tmx", "x": 100, "y": 20}], "patterns": [pattern]});
    let world = project.write("overlapping.world", world.to_string());
    let inputs = maps.iter().chain([&world]).map(|input| (input, 0)).chain([(&maps[2], 150)]);
    let wrong: Vec<_> =
        inputs.filter_map(|(input, time)| mismatch(&project, input, time)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
#[ignore = "needs Tiled"]
fn every_orientation_cooks_to_the_same_bytes_from_tileds_json() {
    let (project, maps) = generated();
    maps.iter().for_each(|map| assert_same_from_json(&project, map));
}
