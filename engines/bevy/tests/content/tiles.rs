//! Tiled maps, as the cooker writes them.

use bevy_camera::visibility::Visibility;
use bevy_ecs::prelude::*;
use bevy_farfield::{ContentSettings, StreamedActor, StreamedTiles};
use bevy_image::{Image, ImageFilterMode};
use bevy_material::AlphaMode;
use bevy_math::{Vec2, Vec3, Vec3Swizzles};
use bevy_mesh::{Mesh, Mesh3d};
use bevy_time::Time;
use bevy_transform::prelude::*;
use farfield::content::{
    TILE_CHUNK_KIND, TILESET_KIND, TileChunkWriter, TileFrame, TileImage, TileQuad, TilesetWriter,
};

use crate::meshes::floats;
use crate::stage::*;
use crate::textures::sampler;

/// Its sheet has two tiles of 4 pixels: a wall, and water that shows each in turn.
const MAP: &str = r##"<map orientation="orthogonal" width="2" height="1" tilewidth="4" tileheight="4">
  <tileset firstgid="1" name="set" tilewidth="4" tileheight="4" tilecount="2" columns="2">
    <image source="sheet.bmp" width="8" height="4"/>
    <tile id="0" type="wall">
      <objectgroup><object id="1" x="0" y="0" width="1" height="4"/></objectgroup>
    </tile>
    <tile id="1">
      <animation><frame tileid="1" duration="300"/><frame tileid="0" duration="200"/></animation>
    </tile>
  </tileset>
  <layer id="1" name="ground" width="2" height="1"><data encoding="csv">1,2147483649</data></layer>
  <layer id="2" name="water" width="2" height="1" tintcolor="#ff8000" opacity="0.5">
    <data encoding="csv">0,2</data>
  </layer>
  <layer id="3" name="secret" width="2" height="1" visible="0"><data encoding="csv">1,0</data></layer>
  <layer id="4" name="clouds" width="2" height="1" parallaxx="0.25"><data encoding="csv">1,0</data></layer>
  <imagelayer id="5" name="sky" repeatx="1"><image source="sheet.bmp" width="8" height="4"/></imagelayer>
</map>"##;

fn pack() -> Pack {
    let header: [u32; 13] = [54 + 96, 0, 54, 40, 8, 4, 1 | 24 << 16, 0, 96, 0, 0, 0, 0];
    let sheet = [b"BM", header.map(u32::to_le_bytes).as_flattened(), &[200; 96][..]].concat();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("sheet.bmp"), sheet).unwrap();
    std::fs::write(folder.path().join("map.tmx"), MAP).unwrap();
    Pack::cook(&folder.path().join("map.tmx"))
}

fn run_of(stage: &Stage, layer: &str) -> Entity {
    let &[run] = &stage.of::<Children>(layer)[..] else { panic!("one run") };
    run
}

/// The X of each corner in the world, and its U.
fn across(stage: &Stage, run: Entity) -> Vec<Vec2> {
    let (mesh, place) = (stage.mesh(run), stage.get::<GlobalTransform>(run));
    let (points, uvs) =
        (floats(mesh, Mesh::ATTRIBUTE_POSITION), floats(mesh, Mesh::ATTRIBUTE_UV_0));
    let xs = points.chunks(3).map(|point| place.transform_point(Vec3::from_slice(point)).x);
    xs.zip(uvs.chunks(2)).map(|(x, uv)| Vec2::new(x, uv[0])).collect()
}

fn milliseconds(stage: &Stage) -> u128 {
    stage.world().resource::<Time>().elapsed().as_millis()
}

#[test]
fn a_layer_is_one_mesh_with_its_flips_and_clear_of_the_next_tile() {
    let mut stage = Stage::new(pack());
    let run = run_of(&stage, "ground");
    let corners = across(&stage, run);
    let expected = [[0.0, 0.0], [1.0, 0.5], [1.0, 0.5], [0.0, 0.0]];
    let flipped = [[2.0, 0.0], [1.0, 0.5], [1.0, 0.5], [2.0, 0.0]];
    assert_eq!(corners.len(), 8);
    for (corner, expected) in corners.iter().zip([expected, flipped].concat()) {
        assert!(corner.abs_diff_eq(expected.into(), 1e-4), "{corners:?}");
        assert!(0.0 < corner.y && corner.y < 0.5, "{corners:?}");
    }
    let sampler = sampler(stage.image(run));
    assert_eq!([sampler.mag_filter, sampler.min_filter], [ImageFilterMode::Nearest; 2]);
    stage.assert_leaves_nothing();
}

#[test]
fn layers_are_stacked_tinted_and_hidden() {
    let mut stage = Stage::with(pack(), asset_app(), painting().tile_layer_height(0.5));
    let [ground, water, secret] = ["ground", "water", "secret"].map(|it| run_of(&stage, it));
    let heights =
        [ground, water, secret].map(|it| stage.get::<GlobalTransform>(it).translation().y);
    assert_eq!(heights.map(|height| (height * 2.0).floor()), [0.0, 1.0, 2.0]);
    assert_eq!(stage.get::<Painted>(ground), stage.get::<Painted>(secret));
    assert_eq!(stage.paint(water).image, stage.paint(ground).image);
    assert_eq!(stage.paint(water).alpha_mode, AlphaMode::Blend);
    let linear = stage.paint(water).color.map(|part| (part * 100.0).round());
    assert_eq!(linear, [100.0, 22.0, 0.0, 50.0]);
    assert_eq!(stage.of::<Visibility>("secret"), Visibility::Hidden);

    let id = stage.of::<StreamedActor>("secret").id();
    stage.streaming().remove_property(id, "tiled.hidden").unwrap();
    stage.run(2);
    assert_eq!(stage.of::<Visibility>("secret"), Visibility::Inherited);
    run_of(&stage, "secret");
}

#[test]
fn an_animated_tile_shows_the_frame_of_the_time() {
    let mut stage = Stage::new(pack());
    for _ in 0..12 {
        stage.run(1);
        let left = if milliseconds(&stage) % 500 < 300 { 0.5 } else { 0.0 };
        assert!((across(&stage, run_of(&stage, "water"))[0].y - left).abs() < 1e-4);
    }
}

#[test]
fn frames_in_two_textures_take_turns_and_one_of_no_duration_is_the_last() {
    let whole = [0.0, 0.0, 1.0, 1.0];
    let [closed, open] = ["closed", "open"].map(|texture| TileImage::new(texture, whole));
    let mut set = TilesetWriter::new("doors", "");
    set.tile(0, closed, "").frame(TileFrame::new(0, closed, 3_600_000));
    set.frame(TileFrame::new(1, open, 0)).frame(TileFrame::new(0, closed, 100));
    let mut chunk = TileChunkWriter::new();
    chunk.run(
        "closed",
        Some("set"),
        0.0,
        [TileQuad::new(UVS, whole).with_tile(0).with_animated(true)],
    );
    let pack = Scene::default()
        .dot("closed")
        .dot("open")
        .asset("set", TILESET_KIND, set.finish().unwrap(), &["closed", "open"])
        .asset("chunk", TILE_CHUNK_KIND, chunk.finish().unwrap(), &["closed", "set"])
        .actor(actor("door").asset("chunk"));
    let mut stage = pack.stage();
    let shown = |stage: &Stage| -> Vec<_> {
        let has_area = |run: &Entity| across(stage, *run).iter().any(|corner| corner.x > 0.0);
        let runs = stage.all::<Mesh3d>().into_iter().filter(has_area);
        runs.map(|run| stage.paint(run).name.clone().unwrap()).collect()
    };
    assert_eq!(shown(&stage), ["closed"]);
    for _ in 0..2 {
        let mut time = stage.app.world_mut().resource_mut::<Time<bevy_time::Virtual>>();
        time.advance_by(FRAME * 36_000);
        stage.run(1);
        assert_eq!(shown(&stage), ["open"]);
    }
    stage.assert_leaves_nothing();
}

#[test]
fn parallax_and_repeating_follow_the_viewer_and_leave_their_actors() {
    let mut stage = Stage::new(pack());
    let actors = |stage: &Stage| ["clouds", "sky"].map(|name| *stage.of::<Transform>(name));
    let before = actors(&stage);
    stage.put_viewer(Vec3::new(8.5, 0.0, 4.0));
    stage.run(1);
    let clouds = run_of(&stage, "clouds");
    assert_eq!(across(&stage, clouds)[0].x, 8.5 * 0.75);
    assert_eq!(stage.get::<Transform>(clouds).translation.xz().y, 0.0);
    // The viewer is in the fifth copy, from 8 to 10, and 128 more lie on each side.
    let sky = across(&stage, run_of(&stage, "sky"));
    assert_eq!([sky[0].x, sky[1].x], [8.0 - 256.0, 10.0 + 256.0]);
    assert_eq!(actors(&stage), before);
}

#[test]
fn a_server_has_the_tiles_and_their_shapes_but_no_image() {
    let stage = Stage::with(pack(), asset_app(), ContentSettings::server());
    assert_eq!((stage.count::<Mesh>(), stage.count::<Image>()), (0, 0));
    let place = stage.of::<Transform>("ground").translation.x;
    let walls = stage.of::<StreamedTiles>("ground").tiles().into_iter().map(|(quad, tile)| {
        let points = tile.shapes().next().unwrap().points();
        (tile.class(), points.map(|point| place + quad.place(point)[0]).fold(0.0, f32::max))
    });
    assert_eq!(walls.collect::<Vec<_>>(), [("wall", 0.25), ("wall", 2.0)]);
}
