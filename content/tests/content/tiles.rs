use farfield_content::*;

const CORNERS: [[f32; 2]; 4] = [[4.0, 1.0], [4.0, 3.0], [2.0, 3.0], [2.0, 1.0]];

fn quad() -> TileQuad {
    TileQuad::new(CORNERS, [0.25, 0.0, 0.5, 1.0])
        .with_tile(7)
        .with_animated(true)
        .with_cell([3, 15])
}

fn image(left: f32) -> TileImage<'static> {
    TileImage::new("sheet", [left, 0.0, left + 0.25, 1.0])
}

pub fn chunk() -> Vec<u8> {
    let mut writer = TileChunkWriter::new();
    writer.run("sheet", Some("set"), 0.25, [quad(); 2]).run("sky", None, 0.0, [quad()]);
    writer.finish().unwrap()
}

pub fn tileset() -> Vec<u8> {
    let mut writer = TilesetWriter::new("water", "Liquid");
    writer.property("deep", TileValue::Bool(true)).tile(2, image(0.0), "");
    writer.tile(7, image(0.25), "Wave").property("cost", TileValue::Int(-3));
    writer.property("sound", TileValue::Text("splash"));
    writer.frame(TileFrame::new(2, image(0.0), 100)).frame(TileFrame::new(9, image(0.5), 50));
    writer.shape(TileShapeKind::Polyline, "shore", "Edge", [[0.0, 0.5], [1.0, 0.25]]);
    writer.property("grip", TileValue::Float(0.5));
    writer.finish().unwrap()
}

#[test]
fn a_chunk_gives_back_its_runs() {
    let payload = chunk();
    let runs: Vec<_> = TileChunk::parse(&payload).unwrap().runs().collect();
    let facts =
        runs.iter().map(|run| (run.texture(), run.tileset(), run.depth(), run.quads().len()));
    assert!(facts.eq([("sheet", Some("set"), 0.25, 2), ("sky", None, 0.0, 1)]));
    let quad = runs[1].quads().next().unwrap();
    assert_eq!((quad.corners(), quad.tile(), quad.cell()), (CORNERS, 7, [3, 15]));
    assert_eq!(quad.uvs(), [[0.25, 0.0], [0.5, 0.0], [0.5, 1.0], [0.25, 1.0]]);
    assert_eq!(quad.place([0.5, 0.25]), [3.5, 2.0]);
    assert!(quad.is_animated());
}

#[test]
fn a_tileset_gives_each_owner_its_own_rows() {
    let payload = tileset();
    let set = Tileset::parse(&payload).unwrap();
    assert_eq!((set.name(), set.class()), ("water", "Liquid"));
    assert!(set.properties().eq([("deep", TileValue::Bool(true))]));
    let (plain, wave) = (set.tile(2).unwrap(), set.tile(7).unwrap());
    assert!(set.tile(3).is_none());
    assert_eq!(plain.properties().count() + plain.frames().len() + plain.shapes().len(), 0);
    assert_eq!((wave.class(), wave.image()), ("Wave", image(0.25)));
    assert!(
        wave.properties().eq([("cost", TileValue::Int(-3)), ("sound", TileValue::Text("splash"))])
    );
    let shape = wave.shapes().next().unwrap();
    assert_eq!(
        (shape.kind(), shape.name(), shape.class()),
        (TileShapeKind::Polyline, "shore", "Edge")
    );
    assert!(shape.points().eq([[0.0, 0.5], [1.0, 0.25]]));
    assert!(shape.properties().eq([("grip", TileValue::Float(0.5))]));
}

#[test]
fn an_animation_loops_unless_a_frame_has_no_duration() {
    let payload = tileset();
    let set = Tileset::parse(&payload).unwrap();
    let shown = [0, 99, 100, 149, 150].map(|time| set.tile(7).unwrap().image_at(time));
    assert_eq!(shown, [0.0, 0.0, 0.5, 0.5, 0.0].map(image));
    assert_eq!(set.tile(2).unwrap().image_at(5), image(0.0));

    let mut writer = TilesetWriter::new("", "");
    writer.tile(0, image(0.0), "").frame(TileFrame::new(1, image(0.25), 10));
    writer.frame(TileFrame::new(2, image(0.5), 0));
    let payload = writer.finish().unwrap();
    let tile = Tileset::parse(&payload).unwrap().tile(0).unwrap();
    assert_eq!([9, 10, 1000].map(|time| tile.image_at(time)), [0.25, 0.5, 0.5].map(image));
}

#[test]
fn the_tile_writers_refuse_what_the_readers_would() {
    let chunk = |texture, depth, quad| {
        let mut writer = TileChunkWriter::new();
        writer.run(texture, None, depth, [quad]);
        writer.finish().unwrap_err().to_string()
    };
    assert_eq!(chunk("", 0.0, quad()), "invalid tile chunk: run 0 has a bad name");
    assert!(chunk("a", 1.0, quad()).contains("depth"));
    assert!(chunk("a", 0.0, TileQuad::new(CORNERS, [f32::NAN; 4])).contains("not finite"));

    let tileset = |write: fn(&mut TilesetWriter) -> &mut TilesetWriter| {
        let mut writer = TilesetWriter::new("", "");
        write(writer.tile(1, image(0.0), ""));
        writer.finish().unwrap_err().to_string()
    };
    assert!(tileset(|set| set.tile(1, image(0.0), "")).contains("ids do not rise"));
    assert!(
        tileset(|set| set.shape(TileShapeKind::Ellipse, "", "", [[0.0; 2]])).contains("points")
    );
    assert!(tileset(|set| set.property("a", TileValue::Float(f64::NAN))).contains("property"));
}
