use std::io::Write;

use base64::Engine;
use farfield_content::{
    TEXTURE_KIND, TILE_CHUNK_KIND, TileChunk, TileShapeKind, TileValue, Tileset,
};
use farfield_cook::Cooker;
use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};

use super::*;

#[test]
fn c5_an_infinite_map_with_negative_coordinates_and_flips_is_placed_as_the_editor_shows_it() {
    let flips = [0, HORIZONTAL, VERTICAL, HORIZONTAL | VERTICAL];
    let mut tiles = vec![([-33, -1000], 2)];
    for (x, flips) in (-2..).zip(flips) {
        tiles.extend([([x, -1], 1 | flips), ([x, 0], 1 | flips | DIAGONAL)]);
    }
    let cooked = cook(r#"infinite="1""#, &scattered("", &tiles));
    assert_eq!(
        letters(&cooked, [-5, -2], [10, 4]),
        [".abbacddc.", ".cddcabba.", ".accabddb.", ".bddbacca."]
    );
    assert_eq!(letters(&cooked, [-66, -2000], [2, 2]), ["ef", "gh"]);

    let chunks = of_kind(&cooked, "tiles");
    assert_eq!((chunks.len(), cooked.summary.triangles()), (5, 18));
    let far =
        chunks.iter().find(|it| numbers(&it.properties["tiled.cell"]) == [-48.0, -1008.0]).unwrap();
    assert_box(far.bounds, [-33.0, 0.0, -1000.0], [-32.0, 0.0, -999.0]);
    assert_eq!(far.level, "c-3_-63");
    let payload = cooked.archive.read(far.model.as_ref().unwrap()).unwrap();
    let quad = TileChunk::parse(&payload).unwrap().runs().next().unwrap().quads().next().unwrap();
    assert_eq!((quad.cell(), quad.tile()), ([15, 8], 1));
}

#[test]
fn every_encoding_gives_the_same_archive() {
    let gids = [1, 0, 3 | VERTICAL | HORIZONTAL, 4];
    let bytes: Vec<u8> = gids.iter().flat_map(|gid| gid.to_le_bytes()).collect();
    let mut zlib = ZlibEncoder::new(Vec::new(), Compression::fast());
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    zlib.write_all(&bytes).and(gzip.write_all(&bytes)).unwrap();
    let mut packed = vec![("zlib", zlib.finish().unwrap()), ("gzip", gzip.finish().unwrap())];
    #[cfg(feature = "zstd")]
    packed.push(("zstd", zstd::encode_all(&bytes[..], 1).unwrap()));
    packed.push(("", bytes));

    let plain = cook("", &layer("", &gids));
    assert_eq!(letters(&plain, [0, 0], [4, 4]), ["ab..", "cd..", "lkmn", "jiop"]);
    let tiles: String = gids.map(|gid| format!(r#"<tile gid="{gid}"/>"#)).concat();
    assert!(
        cook("", &format!("<layer><data>{}</data></layer>", tiles.replace(r#" gid="0""#, "")))
            .bytes
            == plain.bytes
    );
    for (compression, bytes) in packed {
        let text = base64::engine::general_purpose::STANDARD.encode(bytes);
        let data =
            format!("<data encoding=\"base64\" compression=\"{compression}\">\n  {text}\n </data>");
        assert!(cook("", &format!("<layer>{data}</layer>")).bytes == plain.bytes, "{compression}");
    }
}

#[test]
fn each_orientation_puts_its_cells_where_tiled_does() {
    let corners = |attributes: &str| {
        let width = if attributes.contains("tilewidth") { "" } else { r#"tilewidth="8""# };
        let attributes = format!(r#"{attributes} {width} tileheight="4""#);
        let cooked = cook(&attributes, &layer("", &[1, 2, 3, 4]));
        let picture = letters(&cooked, [0, 0], [24, 12]).concat();
        ['c', 'g', 'k', 'o']
            .map(|letter| picture.find(letter).map(|at| [at % 24, at / 24 - 3]).unwrap())
    };
    assert_eq!(corners(""), [[0, 0], [8, 0], [0, 4], [8, 4]]);
    assert_eq!(corners(r#"orientation="isometric""#), [[4, 0], [8, 2], [0, 2], [4, 4]]);
    assert_eq!(corners(r#"orientation="staggered""#), [[0, 0], [8, 0], [4, 2], [12, 2]]);
    let hexagons =
        r#"orientation="hexagonal" hexsidelength="4" staggeraxis="x" staggerindex="even""#;
    assert_eq!(corners(hexagons), [[0, 2], [6, 0], [0, 6], [6, 4]]);
    let odd = hexagons.replace(r#""4""#, r#""3" tilewidth="9""#);
    assert_eq!(corners(&odd), [[0, 2], [6, 0], [0, 6], [6, 4]]);
}

#[test]
fn large_tiles_overlap_in_the_maps_order_across_chunks() {
    // The second is a row lower but a chunk to the left, so no order of whole chunks is right.
    let tiles = scattered("", &[([16, 0], 1), ([15, 1], 2), ([15, 0], 3), ([16, 1], 4)]);
    let drawn = |order: &str| {
        let attributes =
            format!(r#"infinite="1" tilewidth="1" tileheight="1" renderorder="{order}""#);
        letters(&cook(&attributes, &tiles), [15, -1], [3, 3])
    };
    assert_eq!(drawn("right-down"), ["iab", "emn", "gop"]);
    assert_eq!(drawn("left-down"), ["ijb", "efn", "ghp"]);
    assert_eq!(drawn("right-up"), ["iab", "kcd", "gop"]);
    assert_eq!(drawn("left-up"), ["ijb", "kld", "ghp"]);
}

#[test]
fn a_plain_layer_is_one_draw_call_a_chunk_and_equal_chunks_are_one_package() {
    let cooked = cook(r#"width="48" height="32""#, &layer("", &[1, 2].repeat(24 * 32)));
    assert_eq!(of_kind(&cooked, "tiles").len(), 6);
    assert_eq!(cooked.packages(TILE_CHUNK_KIND), ["tiles/map/layer1/0_0"]);
    let payload = cooked.archive.read("tiles/map/layer1/0_0").unwrap();
    assert_eq!(TileChunk::parse(&payload).unwrap().runs().len(), 1);
}

#[test]
fn a_group_passes_on_its_offset_colour_parallax_and_properties() {
    let inner =
        layer(r#"name="in" offsety="1" opacity="0.5" parallaxx="0.5" mode="add""#, &[1, 0, 0, 0]);
    let hidden = format!(r#"<group visible="0">{}</group>"#, layer(r#"name="walls""#, &[2; 4]));
    let group =
        r##"<group name="g" offsetx="4" opacity="0.5" tintcolor="#ff0000" parallaxx="0.5">"##;
    let body = format!("{group}{}{inner}</group>{hidden}", properties(&[("solid:bool", "true")]));
    let cooked = cook(r#"parallaxoriginx="6""#, &body);

    let chunk = cooked.actor("in");
    assert_eq!(chunk.world.translation(), [2.0, 0.0, 0.5]);
    let keys = ["color", "parallax", "parallax_origin", "depth"];
    let values = keys.map(|key| numbers(&chunk.properties[&format!("tiled.{key}")]));
    assert_eq!(values, [vec![1.0, 0.0, 0.0, 0.25], vec![0.25, 1.0], vec![3.0, 0.0], vec![0.0]]);
    assert_eq!(
        [&chunk.properties["solid"], &chunk.properties["tiled.blend"]],
        [&true.into(), &"add".into()]
    );
    assert_eq!(cooked.actor("g").properties["tiled.kind"], "layer".into());
    let walls = &cooked.actor("walls").properties;
    assert_eq!([&walls["tiled.hidden"], &walls["tiled.depth"]], [&true.into(), &1.0.into()]);
}

#[test]
fn what_scrolls_slowly_or_repeats_is_in_range_wherever_it_is_seen() {
    let image = r#"<imagelayer name="sky" repeatx="1"><image source="letters.png"/></imagelayer>"#;
    let hills = scattered(r#"name="hills" parallaxx="0.5""#, &[([200, 3], 1)]);
    let cooked = cook(r#"width="1000" height="10""#, &format!("{image}{hills}"));
    assert_box(cooked.actor("sky").bounds, [0.0; 3], [1000.0, 0.0, 1.0]);
    assert_eq!(letters(&cooked, [-3, 0], [12, 1]), ["jmnabefijmna"]);
    // A viewer at 336 sees it 32 m ahead, and is 32 m from these bounds.
    assert_box(cooked.actor("hills").bounds, [368.0, 0.0, 3.0], [434.0, 0.0, 4.0]);
}

#[test]
fn a_large_image_is_cut_into_pieces_and_clear_ones_are_dropped() {
    let project = project();
    project.write("long.png", lettered(&[&format!("{}ab{}c", ".".repeat(1023), ".".repeat(2047))]));
    let cooked = try_cook(
        &project,
        "",
        r#"<imagelayer offsetx="-3"><image source="long.png"/></imagelayer>"#,
    )
    .unwrap();
    assert_eq!((of_kind(&cooked, "image").len(), cooked.packages(TEXTURE_KIND).len()), (3, 3));
    assert_eq!(letters(&cooked, [1019, 0], [4, 1]), [".ab."]);
    assert_eq!(letters(&cooked, [3068, 0], [3, 1]), [".c."]);
}

#[test]
fn a_sheet_has_a_margin_spacing_an_offset_and_a_clear_colour() {
    let project = project();
    project.write("spaced.png", lettered(&["zzzzzzz", "zabzefz", "zcdzgzz", "zzzzzzz"]));
    let tileset = r#"<tileset firstgid="1" tilewidth="2" tileheight="2" margin="1" spacing="1">
        <tileoffset x="1" y="-1"/><image source="spaced.png" trans="7a0000"/></tileset>"#;
    let cooked = try_cook(&project, "", &format!("{tileset}{}", layer("", &[2, 1, 0, 0]))).unwrap();
    assert_eq!(letters(&cooked, [0, -1], [5, 2]), [".efab", ".g.cd"]);
}

#[test]
fn a_collection_is_one_atlas_with_parts_of_images_and_render_sizes() {
    let project = project();
    project.write("bar.png", lettered(&["xy"]));
    let drawn = |attributes: &str| {
        let tiles = r#"<tile id="0" x="2" y="0" width="2" height="2"><image source="letters.png"/></tile>
            <tile id="7"><image source="bar.png"/></tile>"#;
        let body = format!(
            r#"<tileset firstgid="1" {attributes}>{tiles}</tileset>{}"#,
            layer("", &[1, 8, 0, 0])
        );
        let cooked = try_cook(&project, r#"tilewidth="4" tileheight="4""#, &body).unwrap();
        assert_eq!(cooked.packages(TEXTURE_KIND).len(), 1);
        letters(&cooked, [0, 0], [8, 4])
    };
    assert_eq!(drawn(""), ["........", "........", "ef......", "gh..xy.."]);
    assert_eq!(drawn(r#"tilerendersize="grid""#), ["eeffxxyy", "eeffxxyy", "gghhxxyy", "gghhxxyy"]);
    let fitted = drawn(r#"tilerendersize="grid" fillmode="preserve-aspect-fit""#);
    assert_eq!(fitted, ["eeff....", "eeffxxyy", "gghhxxyy", "gghh...."]);
}

#[test]
fn a_tile_keeps_its_animation_properties_and_shapes() {
    let tile = format!(
        r#"<tile id="0" type="Water"><properties><property name="wet" type="class" propertytype="Wet">{}</property></properties>
        <objectgroup>{}<object name="bank" x="1" width="1" height="0.5">{}</object></objectgroup>
        <animation><frame tileid="1" duration="100"/><frame tileid="2" duration="50"/></animation></tile></tileset>"#,
        properties(&[("cost:int", "3")]),
        properties(&[("solid:bool", "true")]),
        properties(&[("grip:float", "0.5")])
    );
    let body =
        TILESET.replace("</tileset>", &tile) + &layer(r#"name="sea""#, &[0, 1 | HORIZONTAL, 0, 0]);
    let cooked = try_cook(&project(), "", &body).unwrap();
    let shown =
        [0, 120, 150].map(|time| Picture::of(&cooked, [3, 0], [1, 1], time).pixels[0][0] as u8);
    assert_eq!(&shown, b"eie");

    let chunk = cooked.archive.read(cooked.actor("sea").model.as_ref().unwrap()).unwrap();
    let run = TileChunk::parse(&chunk).unwrap().runs().next().unwrap();
    let (quad, tileset) =
        (run.quads().next().unwrap(), cooked.archive.read(run.tileset().unwrap()).unwrap());
    let tile = Tileset::parse(&tileset).unwrap().tile(quad.tile()).unwrap();
    assert_eq!((tile.class(), tile.property("wet.cost")), ("Water", Some(TileValue::Int(3))));
    assert_eq!(tile.property("solid"), Some(TileValue::Bool(true)));
    let shape = tile.shapes().next().unwrap();
    assert_eq!((shape.kind(), shape.name()), (TileShapeKind::Rectangle, "bank"));
    assert!(shape.properties().eq([("grip", TileValue::Float(0.5))]));
    let placed: Vec<_> = shape.points().map(|point| quad.place(point)).collect();
    assert_eq!(placed, [[1.5, 0.0], [1.0, 0.0], [1.0, 0.25], [1.5, 0.25]]);
}

#[test]
fn a_tile_whose_frames_are_in_other_textures_gets_runs_of_its_own() {
    let project = project();
    project.write("long.png", lettered(&[&"z".repeat(600)]));
    let tiles = r#"<tileset firstgid="1"><tile id="0"><image source="letters.png"/></tile>
        <tile id="1"><image source="letters.png"/><animation><frame tileid="0" duration="9"/>
        <frame tileid="2" duration="9"/></animation></tile><tile id="2"><image source="long.png"/></tile></tileset>"#;
    let cooked = try_cook(
        &project,
        r#"tilewidth="8""#,
        &format!("{tiles}{}", layer(r#"name="it""#, &[1, 2, 1, 2])),
    )
    .unwrap();
    let chunk = cooked.archive.read(cooked.actor("it").model.as_ref().unwrap()).unwrap();
    let tiles = TileChunk::parse(&chunk)
        .unwrap()
        .runs()
        .map(|run| run.quads().map(|it| it.tile()).collect());
    assert_eq!(tiles.collect::<Vec<Vec<_>>>(), [[0, 0], [1, 1]]);
    assert_eq!(Picture::of(&cooked, [8, 0], [1, 1], 10).pixels[0][0] as u8, b'z');
}

#[test]
fn a_tile_is_a_metre_wide_unless_the_cooker_is_told() {
    let cooked = |cooker: Cooker| {
        let mut project = project();
        project.cooker = cooker;
        try_cook(&project, "", &format!("{TILESET}{}", layer("", &[1; 4])))
    };
    for (cooker, side, range) in [
        (Cooker::new(), 2.0, 32.0),
        (Cooker::new().pixels_per_metre(1.0), 4.0, 64.0),
        (Cooker::new().pixels_per_metre(8.0).range(5.0), 0.5, 5.0),
    ] {
        let cooked = cooked(cooker).unwrap();
        assert_box(cooked.summary.bounds(), [0.0; 3], [side, 0.0, side]);
        assert_eq!(cooked.map().settings().default_range(), range);
        assert_eq!(letters(&cooked, [1, 1], [2, 2]), ["dc", "ba"]);
    }
    refused(cooked(Cooker::new().pixels_per_metre(0.0)), &["pixels per metre"]);
}
