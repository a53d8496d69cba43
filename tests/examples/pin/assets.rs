//! Every kind of content, with every code that its format has.

use std::collections::BTreeMap;

use farfield::Kind;
use farfield::build::AssetDef;
use farfield::content::*;
use farfield::loader::{BoxError, Codec, Encoded};

const TRIANGLE: [[f32; 3]; 3] = [[0.0, 0.0, -1.0], [2.0, 0.0, 0.0], [0.0, 3.0, 0.5]];
const KTX2: &[u8] = include_bytes!("../../../cook/tests/cook/gltf/data/uastc_zstd.ktx2");

#[derive(Default)]
struct Assets(BTreeMap<String, AssetDef>);

impl Assets {
    fn add(&mut self, name: &str, kind: Kind, payload: Vec<u8>, needs: &[&str]) {
        let asset = AssetDef::new(kind, payload);
        self.0.insert(name.into(), needs.iter().copied().fold(asset, AssetDef::dependency));
    }
}

pub fn all() -> Result<BTreeMap<String, AssetDef>, BoxError> {
    let mut assets = Assets::default();
    for add in [textures, materials, meshes, models, animation, collision, tiles] {
        add(&mut assets)?;
    }
    Ok(assets.0)
}

fn textures(assets: &mut Assets) -> Result<(), BoxError> {
    use TextureFormat::*;
    let mut add = |texture: Texture| {
        let name = format!("textures/{:?}", texture.format()).to_lowercase();
        assets.add(&name, TEXTURE_KIND, texture.write(), &[]);
    };
    for format in [Rgba8, Rgba8Srgb, Bc1, Bc1Srgb, Bc3Srgb, Bc5, Bc7, Bc7Srgb] {
        let (width, height) = (2 * format.block_side(), format.block_side());
        let texels = Vec::from_iter((0..format.data_bytes(width, height, 2)).map(|at| at as u8));
        add(Texture::new(format, width, height, 2, &texels)?);
    }
    for format in [Ktx2, Ktx2Srgb] {
        add(Texture::from_ktx2(format, KTX2)?);
    }
    Ok(())
}

fn materials(assets: &mut Assets) -> Result<(), BoxError> {
    let mut brick = Material::default();
    (brick.base_color, brick.emissive) = ([0.1, 0.2, 0.3, 0.4], [0.5, 0.6, 0.7]);
    (brick.metallic, brick.roughness, brick.emissive_strength) = (0.25, 0.75, 8.0);
    (brick.normal_scale, brick.occlusion_strength, brick.alpha_cutoff) = (1.5, 0.125, 0.375);
    (brick.alpha_mode, brick.double_sided) = (AlphaMode::Mask, true);
    let slots = [
        (Slot::BaseColor, "textures/bc7srgb"),
        (Slot::MetallicRoughness, "textures/bc1"),
        (Slot::Normal, "textures/bc5"),
        (Slot::Occlusion, "textures/rgba8"),
        (Slot::Emissive, "textures/ktx2srgb"),
    ];
    for (slot, name) in slots {
        let mut texture = TextureUse::new(name);
        if slot == Slot::BaseColor {
            (texture.offset, texture.rotation, texture.scale) = ([0.5, 0.25], 1.5, [2.0, 3.0]);
            (texture.uv_set, texture.sampler.magnify) = (1, Filter::Nearest);
            (texture.sampler.mip, texture.sampler.wrap) = (None, [Wrap::Mirror, Wrap::Clamp]);
        } else if slot == Slot::Normal {
            (texture.sampler.minify, texture.sampler.mip) =
                (Filter::Nearest, Some(Filter::Nearest));
        }
        brick.set_texture(slot, Some(texture));
    }
    assets.add("materials/brick", MATERIAL_KIND, brick.write()?, &slots.map(|(_, name)| name));

    let mut glass = Material::default();
    (glass.alpha_mode, glass.unlit) = (AlphaMode::Blend, true);
    assets.add("materials/glass", MATERIAL_KIND, glass.write()?, &[]);
    assets.add("materials/plain", MATERIAL_KIND, Material::default().write()?, &[]);
    Ok(())
}

fn meshes(assets: &mut Assets) -> Result<(), BoxError> {
    let triangle = || MeshWriter::new(Topology::Triangles, &TRIANGLE);
    let wall = triangle()
        .indices(&[2, 0, 1])
        .normals(&[[0.0, 0.0, 1.0], [0.0, 1.0, 0.0], [1.0, 0.0, 0.0]])
        .tangents(&[[1.0, 0.0, 0.0, -1.0]; 3])
        .uvs(0, &[[0.0, 0.25], [1.0, 0.0], [0.5, 1.0]])
        .uvs(1, &[[2.0, 3.0]; 3])
        .colors(0, &[[0.1, 0.2, 0.3, 1.0]; 3])
        .attribute(Semantic::Color(1), VertexFormat::Unorm8x4, [0, 51, 102, 255].repeat(3))
        .attribute(Semantic::Color(2), VertexFormat::Unorm16x4, [0, 0, 255, 255].repeat(6));
    assets.add("meshes/wall", MESH_KIND, wall.finish()?, &[]);

    let body = triangle().influences(0, &[[1, 0, 0, 0]; 3], &[[0.75, 0.25, 0.0, 0.0]; 3]);
    assets.add("meshes/body", MESH_KIND, body.morph("morphs/body").finish()?, &["morphs/body"]);
    let wire = MeshWriter::new(Topology::Lines, &TRIANGLE[..2]);
    assets.add("meshes/wire", MESH_KIND, wire.finish()?, &[]);

    // It has too many vertices for indices of 16 bits.
    let mut stars = vec![[0.0; 3]; 65_537];
    stars[65_536] = [1.0, 2.0, 3.0];
    let stars = MeshWriter::new(Topology::Points, &stars).indices(&[65_536, 0]).finish()?;
    let stars = AssetDef::encoded(MESH_KIND, Encoded::new(&stars, Codec::Zstd)?);
    assets.0.insert("meshes/stars".into(), stars);

    let whole = triangle().indices(&[1, 2, 0]).uvs(0, &[[0.5, 0.75]; 3]).finish()?;
    let names = ["buffers/indices", "buffers/positions"];
    let mut unused = names.into_iter();
    let roof = Mesh::parse(&whole)?.write_sharing(|data| {
        unused.next().inspect(|name| assets.add(name, BUFFER_KIND, Buffer::write(data), &[]))
    })?;
    assets.add("meshes/roof", MESH_KIND, roof, &names);
    Ok(())
}

fn models(assets: &mut Assets) -> Result<(), BoxError> {
    let house = [
        Part::new("meshes/wall", Some("materials/brick"), 1),
        Part::new("meshes/roof", Some("materials/glass"), 1),
        Part::new("meshes/wire", None, 0),
    ];
    let body = [Part::new("meshes/body", Some("materials/plain"), 1)];
    let proxy = [Part::new("meshes/roof", None, 1)];
    for (name, parts) in [("house", &house[..]), ("body", &body), ("proxy", &proxy)] {
        let needs = parts.iter().flat_map(|part| [Some(part.mesh()), part.material()]).flatten();
        let needs = Vec::from_iter(needs);
        assets.add(&format!("models/{name}"), MODEL_KIND, Model::write(parts)?, &needs);
    }
    Ok(())
}

fn animation(assets: &mut Assets) -> Result<(), BoxError> {
    let bind = |x| [[1.0, 0.0, 0.0], [0.0, 0.0, 2.0], [0.0, -3.0, 0.0], [x, 5.0, 6.0]];
    let joints = [Joint::new(7, bind(4.0)), Joint::new(9, bind(-4.0))];
    assets.add("skins/body", SKIN_KIND, Skin::write(&joints)?, &[]);

    let mut morph = MorphWriter::new(3);
    morph
        .target("smile", &[(Semantic::Position, &TRIANGLE), (Semantic::Tangent, &[[0.5; 3]; 3])])?;
    morph.target("", &[(Semantic::Normal, &[[0.0, -1.0, 0.25]; 3])])?;
    assets.add("morphs/body", MORPH_KIND, morph.finish()?, &[]);

    let numbers = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0];
    let clip = ClipWriter::new("wave", 2.5)
        .channel(7, Animated::Translation, Interpolation::Linear, &[0.0, 2.5], &numbers[..6])
        .channel(7, Animated::Rotation, Interpolation::Step, &[1.0], &[0.0, 0.6, 0.0, 0.8])
        .channel(7, Animated::Scale, Interpolation::Cubic, &[0.5], &numbers)
        .channel(9, Animated::Weights, Interpolation::Linear, &[0.0, 2.0], &[0.0, 1.0, 0.5, 0.25]);
    assets.add("clips/wave", CLIP_KIND, clip.finish()?, &[]);
    Ok(())
}

fn collision(assets: &mut Assets) -> Result<(), BoxError> {
    let points = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 3.0]];
    let hull = SurfaceBuffer::new(&points, &[[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]);
    let sheet = SurfaceBuffer::new(&TRIANGLE, &[[0, 1, 2]]);
    let (center, ends, radii) = ([1.0, 2.0, 3.0], [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]], [0.5, 0.25]);
    let shapes = [
        ("box", CollisionShape::Box { center, half_size: [4.0, 5.0, 6.0] }),
        ("sphere", CollisionShape::Sphere { center, radius: 7.0 }),
        ("capsule", CollisionShape::Capsule { ends, radii }),
        ("cylinder", CollisionShape::Cylinder { ends, radii }),
        ("hull", CollisionShape::Hull(hull.surface())),
        ("mesh", CollisionShape::Mesh(sheet.surface())),
    ];
    for (name, shape) in shapes {
        let payload = Collision::new(shape).with_trigger(name == "sphere").write()?;
        assets.add(&format!("collision/{name}"), COLLISION_KIND, payload, &[]);
    }
    Ok(())
}

fn tiles(assets: &mut Assets) -> Result<(), BoxError> {
    let (sheet, sky) = ("textures/rgba8srgb", "textures/bc3srgb");
    let regions = [[0.0, 0.25, 0.5, 0.75], [0.5, 0.25, 1.0, 0.75]];
    let [left, right] = regions.map(|region| TileImage::new(sheet, region));
    let corners = [[0.0, 0.5], [1.0, 0.5], [1.0, 2.0], [0.0, 2.0]];
    let mut set = TilesetWriter::new("meadow", "Ground");
    set.property("author", TileValue::Text("nobody"));
    set.tile(3, left, "Water")
        .property("deep", TileValue::Bool(true))
        .property("loot.0", TileValue::Int(-7))
        .property("none", TileValue::Null)
        .frame(TileFrame::new(3, left, 100))
        .frame(TileFrame::new(8, right, 0));
    set.tile(8, right, "")
        .shape(TileShapeKind::Rectangle, "wall", "Solid", corners)
        .property("friction", TileValue::Float(0.3))
        .shape(TileShapeKind::Ellipse, "", "", corners)
        .shape(TileShapeKind::Capsule, "", "", corners)
        .shape(TileShapeKind::Point, "", "", [[0.5, 0.25]])
        .shape(TileShapeKind::Polygon, "", "", corners.into_iter().take(3))
        .shape(TileShapeKind::Polyline, "", "", corners.into_iter().take(2));
    assets.add("tiles/set", TILESET_KIND, set.finish()?, &[sheet]);

    let [water, wall] = regions.map(|region| TileQuad::new(corners, region));
    let quads = [water.with_tile(3).with_animated(true).with_cell([1, 2]), wall.with_tile(8)];
    let mut chunk = TileChunkWriter::new();
    chunk.run(sheet, Some("tiles/set"), 0.0, quads);
    chunk.run(sky, None, 0.5, [TileQuad::new(corners, [0.0, 0.0, 1.0, 1.0])]);
    assets.add("tiles/chunk", TILE_CHUNK_KIND, chunk.finish()?, &[sheet, "tiles/set", sky]);
    Ok(())
}
