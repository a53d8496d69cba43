//! Builds the example against the installed package, and looks at what it draws.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use farfield::build::{AssetDef, LevelDef, MapDef, WorldWriter};
use farfield::content::*;
use farfield::loader::ArchiveWriter;
use farfield::{ActorDef, ActorId, Kind, Transform};

use crate::package::{PREFIX, SCRATCH, configure};
use crate::{attempt, in_crate, run};

const SIZE: [usize; 2] = [640, 360];
/// From the camera to the wall of panels, which it faces.
const DISTANCE: f64 = 20.0;

const SQUARE: [[f32; 3]; 4] = [[-1., 1., 0.], [-1., -1., 0.], [1., -1., 0.], [1., 1., 0.]];
const FRONT: [u32; 6] = [0, 1, 2, 0, 2, 3];
const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];

/// In order along the wall. Each is 2 m wide, and has a blue one behind it.
const PANELS: [&str; 12] = [
    "texture",
    "bc1",
    "large",
    "colors",
    "shared",
    "mask",
    "blend",
    "back",
    "two-sided",
    "mirrored",
    "lit",
    "tiles",
];

fn middle_of(panel: &str) -> f64 {
    PANELS.iter().position(|name| *name == panel).unwrap() as f64 * 3.0 - 16.5
}

#[derive(Default)]
struct Wall {
    assets: BTreeMap<String, AssetDef>,
    actors: Vec<ActorDef>,
}

impl Wall {
    fn asset(&mut self, name: &str, kind: Kind, bytes: Vec<u8>, needs: &[&str]) {
        let asset = AssetDef::new(kind, bytes);
        self.assets.insert(name.into(), needs.iter().copied().fold(asset, AssetDef::dependency));
    }

    fn model(&mut self, name: &str, mesh: &str, material: Material<'_>) {
        let textures: Vec<_> = material.textures().map(|(_, used)| used.texture).collect();
        let look = format!("{name}.material");
        self.asset(&look, MATERIAL_KIND, material.write().unwrap(), &textures);
        let model = Model::write(&[Part::new(mesh, Some(&look), 2)]).unwrap();
        self.asset(name, MODEL_KIND, model, &[mesh, &look]);
    }

    fn place(&mut self, asset: &str, at: [f64; 3], rotation: [f64; 4], scale: [f64; 3]) {
        let id = ActorId::from_name(asset).child(&format!("{at:?}"));
        let transform = Transform::from_trs(at, rotation, scale);
        self.actors.push(ActorDef::new(id, asset).transform(transform).asset(asset));
    }

    fn add_meshes(&mut self) {
        let square = || MeshWriter::new(Topology::Triangles, &SQUARE).indices(&FRONT);
        let uvs = [[0.0, 0.0], [0.0, 1.0], [1.0, 1.0], [1.0, 0.0]];
        self.asset("square", MESH_KIND, square().uvs(0, &uvs).finish().unwrap(), &[]);
        let green = [0, 255, 0, 255].repeat(4);
        let colors = square().attribute(Semantic::Color(0), VertexFormat::Unorm8x4, green);
        self.asset("colors.mesh", MESH_KIND, colors.finish().unwrap(), &[]);

        let (many, last) =
            ([&[[0.0; 3]; 70_000][..], &SQUARE].concat(), FRONT.map(|it| it + 70_000));
        let large = MeshWriter::new(Topology::Triangles, &many).indices(&last);
        self.asset("large.mesh", MESH_KIND, large.finish().unwrap(), &[]);

        let (whole, buffers) = (square().finish().unwrap(), ["indices", "positions"]);
        let mut names = buffers.into_iter();
        let shared = Mesh::parse(&whole).unwrap().write_sharing(|bytes| {
            names.next().inspect(|name| self.asset(name, BUFFER_KIND, Buffer::write(bytes), &[]))
        });
        self.asset("shared.mesh", MESH_KIND, shared.unwrap(), &buffers);
    }

    fn add_textures(&mut self) {
        let texels = [RED, GREEN, [128; 3], [255; 3]].map(|[r, g, b]| [r, g, b, 255]);
        let image = Texture::new(TextureFormat::Rgba8Srgb, 2, 2, 1, texels.as_flattened());
        self.asset("image", TEXTURE_KIND, image.unwrap().write(), &[]);
        let block = Texture::new(TextureFormat::Bc1Srgb, 4, 4, 1, &[0, 0xf8, 0, 0, 0, 0, 0, 0]);
        self.asset("block", TEXTURE_KIND, block.unwrap().write(), &[]);

        // The green texel is listed first, and lies on top.
        let mut chunk = TileChunkWriter::new();
        let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
        chunk.run("image", None, 0.5, [TileQuad::new(corners, [0.5, 0.0, 1.0, 0.5])]);
        chunk.run("image", None, 0.0, [TileQuad::new(corners, [0.0, 0.0, 0.5, 0.5])]);
        self.asset("tiles", TILE_CHUNK_KIND, chunk.finish().unwrap(), &["image"]);
    }

    fn add_panels(&mut self) {
        let unlit = |base_color| {
            let mut material = Material::default();
            (material.base_color, material.unlit) = (base_color, true);
            material
        };
        self.model("backing", "square", unlit([0.0, 0.0, 1.0, 1.0]));
        for name in PANELS {
            let (mut material, mut mesh) = (unlit([1.0, 0.0, 0.0, 1.0]), "square".to_owned());
            let (mut rotation, mut scale) = ([0.0, 0.0, 0.0, 1.0], [1.0; 3]);
            match name {
                "texture" | "bc1" => {
                    let mut used = TextureUse::new(if name == "bc1" { "block" } else { "image" });
                    used.sampler.magnify = Filter::Nearest;
                    material = unlit([1.0; 4]);
                    material.set_texture(Slot::BaseColor, Some(used));
                }
                "large" | "shared" => mesh = format!("{name}.mesh"),
                "colors" => (material, mesh) = (unlit([1.0; 4]), format!("{name}.mesh")),
                "mask" => (material.alpha_mode, material.base_color[3]) = (AlphaMode::Mask, 0.4),
                "blend" => (material.alpha_mode, material.base_color[3]) = (AlphaMode::Blend, 0.5),
                "back" | "two-sided" => {
                    (rotation, material.double_sided) = ([0.0, 1.0, 0.0, 0.0], name != "back");
                }
                "mirrored" => scale[0] = -1.0,
                "lit" => material = Material::default(),
                _ => rotation = [1.0, 0.0, 0.0, 1.0],
            }
            if name != "tiles" {
                self.model(name, &mesh, material);
            }
            self.place(name, [middle_of(name), 0.0, 0.0], rotation, scale);
            self.place("backing", [middle_of(name), 0.0, -0.1], [0.0; 4], [1.0; 3]);
        }
        // This one leans back, toward the sun.
        self.place("lit", [middle_of("lit"), -4.0, 0.0], [-0.3, 0.0, 0.0, 1.0], [1.0; 3]);
    }

    fn write(path: &Path) {
        let mut wall = Self::default();
        wall.add_meshes();
        wall.add_textures();
        wall.add_panels();
        let map = MapDef::new("wall").level(LevelDef::new("panels").actors(wall.actors));
        let mut writer = WorldWriter::new(ArchiveWriter::create(path).unwrap());
        writer.add_map(map, &mut wall.assets).unwrap();
        writer.finish().unwrap();
    }
}

#[test]
#[ignore = "downloads raylib, and needs X11's headers, xvfb and Mesa"]
fn the_viewer_draws_each_kind_of_surface_the_right_way_round() {
    let (source, build) = (in_crate("examples/viewer"), SCRATCH.join("viewer"));
    let raylib = run(&mut Command::new(source.join("fetch-raylib")));
    run(configure(&PREFIX, &source, &build).arg(format!("-DRAYLIB_SOURCE={}", raylib.trim())));
    run(Command::new("cmake").arg("--build").arg(&build));

    let (archive, picture) = (build.join("wall.pack"), build.join("wall.raw"));
    let view = |archive: &Path| {
        let mut viewer = Command::new("xvfb-run");
        viewer.arg("--auto-servernum").arg(build.join("viewer")).arg(archive);
        viewer.args(["--at", &format!("0,0,{DISTANCE}"), "--look", "0,0,0"]);
        viewer.args(["--size", &format!("{}x{}", SIZE[0], SIZE[1]), "--screenshot"]).arg(&picture);
        attempt(viewer.env("LIBGL_ALWAYS_SOFTWARE", "1"))
    };
    assert!(view(&archive).unwrap_err().contains("viewer: "), "there is no archive yet");
    Wall::write(&archive);
    view(&archive).unwrap();

    let pixels = std::fs::read(picture).unwrap();
    let at = |x: f64, y: f64| {
        let per_metre = SIZE[1] as f64 / 2.0 / (DISTANCE * 30f64.to_radians().tan());
        let (column, row) =
            (SIZE[0] as f64 / 2.0 + x * per_metre, SIZE[1] as f64 / 2.0 - y * per_metre);
        let [r, g, b, _] = pixels.as_chunks().0[row as usize * SIZE[0] + column as usize];
        [r, g, b]
    };
    let expected = [
        ("texture", [-0.5, 0.5], RED),
        ("texture", [0.5, 0.5], GREEN),
        ("texture", [-0.5, -0.5], [128; 3]),
        ("bc1", [0.0; 2], RED),
        ("large", [0.0; 2], RED),
        ("colors", [0.0; 2], GREEN),
        ("shared", [0.0; 2], RED),
        ("mask", [0.0; 2], BLUE),
        ("blend", [0.0; 2], [128, 0, 128]),
        ("back", [0.0; 2], BLUE),
        ("two-sided", [0.0; 2], RED),
        ("mirrored", [0.0; 2], RED),
        ("tiles", [0.0; 2], GREEN),
    ];
    for (panel, [x, y], color) in expected {
        let seen = at(middle_of(panel) + x, y);
        assert!((0..3).all(|it| seen[it].abs_diff(color[it]) < 4), "{panel} is {seen:?}");
    }
    let [upright, leaning] = [0.0, -4.0].map(|y| at(middle_of("lit"), y)[0]);
    assert!(150 < upright && upright + 15 < leaning, "{upright} and {leaning}");
    let [sky, horizon, ground] = [10.0, 0.0, -10.0].map(|y| at(18.5, y));
    assert!(sky[2] > sky[0] + 50 && horizon[0] > sky[0] + 30 && horizon[2] > ground[2] + 30);
}
