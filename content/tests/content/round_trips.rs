use farfield_content::*;

const QUAD: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [2.0, 3.0, 0.0], [0.0, 3.0, 0.0]];

pub fn mesh() -> Vec<u8> {
    MeshWriter::new(Topology::Triangles, &QUAD)
        .attribute(Semantic::Color(0), VertexFormat::Unorm8x4, [255, 0, 51, 255].repeat(4))
        .uvs(1, &[[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]])
        .indices(&[0, 1, 2, 0, 2, 3])
        .finish()
        .unwrap()
}

pub fn material() -> Material<'static> {
    let mut texture = TextureUse::new("textures/ziegel-grün");
    (texture.uv_set, texture.offset, texture.rotation, texture.scale) =
        (1, [0.5, 0.25], 1.5, [2.0, 3.0]);
    (texture.sampler.magnify, texture.sampler.mip) = (Filter::Nearest, None);
    texture.sampler.wrap = [Wrap::Clamp, Wrap::Mirror];
    let mut material = Material::default();
    (material.base_color, material.emissive) = ([0.1, 0.2, 0.3, 0.4], [0.5, 0.6, 0.7]);
    (material.metallic, material.roughness, material.emissive_strength) = (0.8, 0.9, 5.0);
    (material.normal_scale, material.occlusion_strength, material.alpha_cutoff) = (2.0, 0.15, 0.25);
    (material.alpha_mode, material.unlit) = (AlphaMode::Mask, true);
    material.set_texture(Slot::Emissive, Some(texture));
    material.set_texture(Slot::BaseColor, Some(TextureUse::new("textures/wall")));
    material
}

pub fn texture() -> Vec<u8> {
    let texels: Vec<u8> = (0..(15 + 2 + 1) * 4).collect();
    Texture::new(TextureFormat::Rgba8Srgb, 5, 3, 3, &texels).unwrap().write()
}

pub fn parts() -> [Part<'static>; 2] {
    [Part::new("meshes/wall", Some("materials/grün"), 12), Part::new("meshes/roof", None, 30)]
}

#[test]
fn a_mesh_lends_aligned_streams_from_its_payload() {
    let payload = mesh();
    let mesh = Mesh::parse(&payload).unwrap();
    assert_eq!((mesh.vertex_count(), mesh.element_count(), mesh.triangle_count()), (4, 6, 2));
    assert_eq!(mesh.bounds(), [[0.0; 3], [2.0, 3.0, 0.0]]);
    assert!(mesh.positions().eq(QUAD));
    assert_eq!(mesh.indices().unwrap().bytes(), [0, 0, 1, 0, 2, 0, 0, 0, 2, 0, 3, 0]);
    assert!(mesh.attributes().map(|it| it.semantic()).eq([
        Semantic::Position,
        Semantic::Uv(1),
        Semantic::Color(0)
    ]));
    let colors = mesh.attribute(Semantic::Color(0)).unwrap();
    assert_eq!((colors.get(3), colors.get(4)), (Some([1.0, 0.0, 0.2, 1.0]), None));
    for bytes in mesh.attributes().map(|it| it.bytes()).chain([mesh.indices().unwrap().bytes()]) {
        assert!(payload.as_ptr_range().contains(&bytes.as_ptr()));
        assert_eq!((bytes.as_ptr().addr() - payload.as_ptr().addr()) % 16, 0);
    }
}

#[test]
fn indices_widen_before_one_could_be_a_restart() {
    for (vertices, size) in [(65_535, 2), (65_536, 4)] {
        let indices = [vertices - 1];
        let payload = MeshWriter::new(Topology::Points, &vec![[0.0; 3]; vertices as usize])
            .indices(&indices)
            .finish();
        let mesh = Mesh::parse(payload.as_ref().unwrap()).unwrap();
        assert_eq!(mesh.indices().unwrap().size(), size);
        assert!(mesh.elements().eq(indices));
    }
}

#[test]
fn a_flat_mesh_expands_to_face_normals() {
    let payload = mesh();
    assert!(Mesh::parse(&payload).unwrap().is_flat());
    let expanded = Mesh::parse(&payload).unwrap().write_with_flat_normals().unwrap();
    let mesh = Mesh::parse(&expanded).unwrap();
    assert!(!mesh.is_flat() && mesh.indices().is_none());
    assert!(
        (0..6)
            .all(|at| mesh.attribute(Semantic::Normal).unwrap().get(at)
                == Some([0.0, 0.0, 1.0, 0.0]))
    );
    assert_eq!(mesh.attribute(Semantic::Uv(1)).unwrap().get(4), Some([1.0, 0.0, 0.0, 0.0]));
}

#[test]
fn writers_refuse_what_readers_would() {
    let triangles = |positions: &[[f32; 3]]| MeshWriter::new(Topology::Triangles, positions);
    let mut material = Material::default();
    material.roughness = f32::NAN;
    let refused = [
        (triangles(&QUAD).finish(), "4 elements"),
        (triangles(&[]).finish(), "0 elements"),
        (triangles(&QUAD).indices(&[0, 1, 4]).finish(), "index 4"),
        (triangles(&QUAD[..3]).normals(&QUAD).finish(), "Normal"),
        (triangles(&[[f32::NAN; 3]; 3]).finish(), "NaN"),
        (material.write(), "not finite"),
        (Model::write(&[Part::new("", None, 1)]), "empty"),
        (Texture::new(TextureFormat::Rgba8, 2, 2, 2, &[0; 16]).map(|it| it.write()), "needs 20"),
        (Texture::new(TextureFormat::Rgba8, 2, 2, 3, &[0; 24]).map(|it| it.write()), "3 mips"),
    ];
    for (result, cause) in refused {
        let error = result.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_material_keeps_every_field() {
    assert_eq!(Material::parse(&material().write().unwrap()).unwrap(), material());
}

#[test]
fn a_texture_transform_turns_as_in_gltf() {
    let mut texture = TextureUse::new("any");
    (texture.rotation, texture.scale) = (std::f32::consts::FRAC_PI_2, [2.0, 3.0]);
    assert_eq!(
        texture.uv_matrix().map(|column| column.map(f32::round)),
        [[0.0, -2.0], [3.0, 0.0], [0.0, 0.0]]
    );
}

#[test]
fn mips_halve_down_to_one_texel() {
    let payload = texture();
    let mips = Texture::parse(&payload).unwrap().mips();
    let found: Vec<_> =
        mips.map(|mip| (mip.width(), mip.height(), mip.bytes()[0], mip.bytes().len())).collect();
    assert_eq!(found, [(5, 3, 0, 60), (2, 1, 60, 8), (1, 1, 68, 4)]);
}

#[test]
fn a_model_lists_its_parts() {
    let payload = Model::write(&parts()).unwrap();
    let model = Model::parse(&payload).unwrap();
    assert!(model.parts().eq(parts()));
    assert_eq!(model.triangle_count(), 42);
}

#[test]
fn sections_have_the_sizes_of_the_specification() {
    let sections = |payload: Vec<u8>| -> Vec<(String, u8)> {
        let rows = payload[16..].chunks(24).take(payload[6].into());
        rows.map(|row| (row[..4].escape_ascii().to_string(), row[16])).collect()
    };
    let expected = |rows: &[(&str, u8)]| {
        rows.iter().map(|(tag, size)| (tag.to_string(), *size)).collect::<Vec<_>>()
    };
    assert_eq!(
        sections(mesh()),
        expected(&[("HEAD", 32), ("ATTR", 48), ("VERT", 96), ("INDX", 12)])
    );
    assert_eq!(
        sections(material().write().unwrap()),
        expected(&[("HEAD", 56), ("SLOT", 72), ("NAME", 34)])
    );
    assert_eq!(sections(texture()), expected(&[("HEAD", 12), ("MIPS", 72)]));
    assert_eq!(sections(Model::write(&parts()).unwrap()), expected(&[("PART", 40), ("NAME", 37)]));
}
