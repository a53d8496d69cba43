//! A payload of each kind, for `content.c`, which knows what is in them.

use std::fs;
use std::path::Path;

use farfield::content::*;

use crate::in_crate;

const CORNERS: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0]];

pub fn write(folder: &Path) {
    let folder = folder.join("payloads");
    fs::create_dir(&folder).unwrap();
    let groups = [geometry(), looks(), animation(), collision(), tiles()];
    for (name, bytes) in groups.into_iter().flatten() {
        fs::write(folder.join(name), bytes).unwrap();
    }
}

type Payloads = Vec<(&'static str, Vec<u8>)>;

fn geometry() -> Payloads {
    let parts = [Part::new("meshes/wall", Some("brick"), 12), Part::new("meshes/roof", None, 2)];
    let mesh = MeshWriter::new(Topology::Triangles, &CORNERS)
        .normals(&[[0.0, 0.0, 1.0]; 3])
        .tangents(&[[1.0, 0.0, 0.0, -1.0]; 3])
        .uvs(1, &[[0.25, 0.75]; 3])
        .attribute(Semantic::Color(0), VertexFormat::Unorm8x4, vec![200; 12])
        .attribute(Semantic::Color(1), VertexFormat::Unorm16x4, vec![1; 24])
        .influences(0, &[[1, 0, 0, 0]; 3], &[[1.0, 0.0, 0.0, 0.0]; 3])
        .morph("morphs/wall")
        .indices(&[2, 0, 1]);
    let points: Vec<_> = (0..70_000).map(|x| [x as f32, 0.0, 0.0]).collect();
    let large = MeshWriter::new(Topology::Lines, &points).indices(&[0, 69_999]);

    let whole =
        MeshWriter::new(Topology::Triangles, &CORNERS).indices(&[1, 2, 0]).finish().unwrap();
    let (mut payloads, mut names) = (Vec::new(), ["indices", "positions"].into_iter());
    let sharing = Mesh::parse(&whole).unwrap().write_sharing(|bytes| {
        names.next().inspect(|name| payloads.push((*name, Buffer::write(bytes))))
    });
    payloads.extend([
        ("model", Model::write(&parts).unwrap()),
        ("mesh", mesh.finish().unwrap()),
        ("large", large.finish().unwrap()),
        ("points", MeshWriter::new(Topology::Points, &CORNERS).finish().unwrap()),
        ("sharing", sharing.unwrap()),
    ]);
    payloads
}

fn looks() -> Payloads {
    let mut material = Material::default();
    (material.base_color, material.emissive) = ([0.5, 0.25, 0.125, 0.75], [1.0, 0.5, 0.0]);
    (material.metallic, material.roughness, material.emissive_strength) = (0.25, 0.75, 3.0);
    (material.normal_scale, material.occlusion_strength) = (2.0, 0.125);
    (material.alpha_mode, material.alpha_cutoff) = (AlphaMode::Mask, 0.375);
    material.double_sided = true;
    let mut color = TextureUse::new("color");
    (color.uv_set, color.offset, color.scale) = (1, [0.5, 0.25], [2.0, 3.0]);
    (color.sampler.magnify, color.sampler.mip) = (Filter::Nearest, None);
    color.sampler.wrap = [Wrap::Mirror, Wrap::Clamp];
    material.set_texture(Slot::BaseColor, Some(color));
    material.set_texture(Slot::MetallicRoughness, Some(TextureUse::new("metal")));
    material.set_texture(Slot::Normal, Some(TextureUse::new("bumps")));
    material.set_texture(Slot::Emissive, Some(TextureUse::new("glow")));

    let texels: Vec<u8> = (0..44).collect();
    let texture = |format, side, mips, data| Texture::new(format, 4, side, mips, data).unwrap();
    let ktx2 = fs::read(in_crate("../../cook/tests/cook/gltf/data/uastc_zstd.ktx2")).unwrap();
    vec![
        ("material", material.write().unwrap()),
        ("texture", texture(TextureFormat::Rgba8Srgb, 2, 3, &texels).write()),
        ("bc5", texture(TextureFormat::Bc5, 4, 2, &texels[..32]).write()),
        ("ktx2", Texture::from_ktx2(TextureFormat::Ktx2Srgb, &ktx2).unwrap().write()),
    ]
}

fn animation() -> Payloads {
    let bind = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [4.0, 5.0, 6.0]];
    let mut morph = MorphWriter::new(3);
    morph.target("smile", &[(Semantic::Position, &CORNERS)]).unwrap();
    morph.target("", &[(Semantic::Normal, &[[0.5; 3]; 3])]).unwrap();
    let steps = &CORNERS.as_flattened()[3..];
    let clip = ClipWriter::new("walk", 1.5)
        .channel(7, Animated::Translation, Interpolation::Linear, &[0.0, 1.5], steps)
        .channel(9, Animated::Weights, Interpolation::Cubic, &[0.5], &[0.25; 6]);
    vec![
        ("skin", Skin::write(&[Joint::new(7, bind), Joint::new(9, bind)]).unwrap()),
        ("morph", morph.finish().unwrap()),
        ("clip", clip.finish().unwrap()),
    ]
}

fn collision() -> Payloads {
    let (center, ends, radii) = ([1.0, 2.0, 3.0], [[0.0; 3], [0.0, 2.0, 0.0]], [0.5, 0.25]);
    let surface = SurfaceBuffer::new(&CORNERS, &[[0, 1, 2], [2, 1, 0]]);
    let shapes = [
        ("box", CollisionShape::Box { center, half_size: [0.5, 1.0, 2.0] }),
        ("sphere", CollisionShape::Sphere { center, radius: 4.0 }),
        ("capsule", CollisionShape::Capsule { ends, radii }),
        ("cylinder", CollisionShape::Cylinder { ends, radii }),
        ("hull", CollisionShape::Hull(surface.surface())),
        ("surface", CollisionShape::Mesh(surface.surface())),
    ];
    let write = |name, shape| Collision::new(shape).with_trigger(name == "sphere").write().unwrap();
    shapes.map(|(name, shape)| (name, write(name, shape))).into()
}

fn tiles() -> Payloads {
    let (corners, region) =
        ([[0.0, 0.0], [1.0, 0.0], [1.0, 2.0], [0.0, 2.0]], [0.0, 0.25, 0.5, 1.0]);
    let quad = TileQuad::new(corners, region);
    let mut chunk = TileChunkWriter::new();
    chunk.run("sky", None, 0.0, [quad]);
    chunk.run(
        "sheet",
        Some("set"),
        0.5,
        [quad, quad.with_tile(8).with_animated(true).with_cell([3, 4])],
    );

    let image = TileImage::new("sheet", region);
    let mut set = TilesetWriter::new("terrain", "Outdoors");
    set.property("wet", TileValue::Bool(true)).property("none", TileValue::Null);
    set.tile(2, image, "").tile(8, image, "Water").property("sound", TileValue::Text("splash"));
    set.property("depth", TileValue::Int(-3)).frame(TileFrame::new(2, image, 150));
    set.shape(TileShapeKind::Polyline, "shore", "Edge", [[0.0, 0.5], [1.0, 0.75]]);
    set.property("grip", TileValue::Float(0.25));

    // A mebibyte that a hundred rows share.
    let (mut wordy, name) = (TileChunkWriter::new(), "n".repeat(1 << 20));
    (0..100).for_each(|_| _ = wordy.run(&name, None, 0.0, [quad]));
    vec![
        ("chunk", chunk.finish().unwrap()),
        ("tileset", set.finish().unwrap()),
        ("wordy", wordy.finish().unwrap()),
    ]
}
