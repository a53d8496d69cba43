//! Skins, morphs, clips, shared buffers and block formats.

use farfield_content::*;

use crate::round_trips::mesh;

const BIND: [[f32; 3]; 4] = [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 9.0], [10.0, 11.0, 12.0]];

fn skin() -> Vec<u8> {
    Skin::write(&[Joint::new(7, BIND), Joint::new(u32::MAX, BIND)]).unwrap()
}

fn morph() -> Vec<u8> {
    let mut writer = MorphWriter::new(1);
    writer
        .target("lächeln", &[(Semantic::Normal, &BIND[..1]), (Semantic::Position, &BIND[3..])])
        .unwrap();
    writer.target("", &[]).unwrap();
    writer.finish().unwrap()
}

fn clip() -> Vec<u8> {
    ClipWriter::new("walk", 2.0)
        .channel(7, Animated::Scale, Interpolation::Cubic, &[0.5], &BIND.as_flattened()[..9])
        .channel(9, Animated::Weights, Interpolation::Step, &[0.0, 2.0], &[1.0, 2.0, 3.0, 4.0])
        .finish()
        .unwrap()
}

/// The quad, with its indices and its positions left to buffers of those names.
fn sharing() -> (Vec<u8>, [Vec<u8>; 2]) {
    let whole = mesh();
    let mesh = Mesh::parse(&whole).unwrap();
    let data =
        [mesh.indices().unwrap().bytes(), mesh.attribute(Semantic::Position).unwrap().bytes()];
    let name = |bytes: &[u8]| Some(["indices", "points"][data.iter().position(|it| *it == bytes)?]);
    (mesh.write_sharing(name).unwrap(), data.map(Buffer::write))
}

fn parse<'a>(payload: &'a [u8], buffers: [&'a [u8]; 2]) -> Result<Mesh<'a>, Error> {
    Mesh::parse_with(payload, |name| Some(buffers[usize::from(name == "points")]))
}

pub fn payloads() -> [Vec<u8>; 4] {
    [skin(), morph(), clip(), Buffer::write(&[1, 2, 3])]
}

#[test]
fn a_skin_gives_matrices_column_by_column() {
    let payload = skin();
    let joints = Vec::from_iter(Skin::parse(&payload).unwrap().joints());
    assert_eq!([joints[0].target(), joints[1].target()], [7, u32::MAX]);
    let expected = [1, 2, 3, 0, 4, 5, 6, 0, 7, 8, 9, 0, 10, 11, 12, 1u8].map(f32::from);
    assert_eq!(joints[1].inverse_bind(), expected);
    assert!(
        Skin::write(&[]).is_err() && Skin::write(&[Joint::new(0, [[f32::NAN; 3]; 4])]).is_err()
    );
}

#[test]
fn a_morph_has_only_the_streams_that_were_given() {
    let payload = morph();
    let target = Morph::parse(&payload).unwrap().targets().next().unwrap();
    let found = [Semantic::Position, Semantic::Normal, Semantic::Tangent]
        .map(|semantic| target.displacements(semantic).map(|it| it.get(0).unwrap()[0]));
    assert_eq!((target.name(), found), ("lächeln", [Some(10.0), Some(1.0), None]));
    assert!(MorphWriter::new(2).target("", &[(Semantic::Position, &BIND)]).is_err());
    assert!(MorphWriter::new(4).target("", &[(Semantic::Uv(0), &BIND)]).is_err());
    assert!(MorphWriter::new(4).finish().is_err());
}

#[test]
fn a_clip_keeps_its_channels_and_refuses_keys_that_could_not_be_played() {
    let payload = clip();
    let clip = Clip::parse(&payload).unwrap();
    let last = clip.channels().nth(1).unwrap();
    assert_eq!((clip.name(), clip.duration(), last.target(), last.width()), ("walk", 2.0, 9, 2));
    assert_eq!((last.animated(), last.interpolation()), (Animated::Weights, Interpolation::Step));
    assert!(last.times().eq([0.0, 2.0]) && last.values().eq([1.0, 2.0, 3.0, 4.0]));

    let faults: [(&[f32], &[f32], &str); 5] = [
        (&[], &[], "bad type or size"),
        (&[0.0], &[1.0; 4], "bad type or size"),
        (&[0.0], &[f32::INFINITY; 3], "not finite"),
        (&[0.5, 0.5], &[1.0; 6], "do not rise"),
        (&[1.5], &[1.0; 3], "outside the clip"),
    ];
    for (times, values, cause) in faults {
        let writer = ClipWriter::new("", 1.0).channel(
            0,
            Animated::Scale,
            Interpolation::Linear,
            times,
            values,
        );
        assert!(writer.finish().unwrap_err().to_string().contains(cause), "{cause}");
    }
}

#[test]
fn a_mesh_is_put_together_from_its_buffers_and_never_read_without_them() {
    let (payload, [indices, points]) = sharing();
    assert!(Mesh::buffers(&payload).unwrap().eq(["indices", "points"]));
    assert!(Mesh::parse(&payload).unwrap_err().to_string().contains("\"indices\""));
    let buffers = [&indices[..], &points[..]];
    let whole = parse(&payload, buffers).unwrap();
    assert_eq!(whole.indices().unwrap().buffer(), Some("indices"));
    assert!(whole.attributes().map(|it| it.buffer()).eq([Some("points"), None, None]));
    assert_eq!(whole.write_sharing(|_| None).unwrap(), mesh());
    assert!(Mesh::parse_with(&payload, |_| Some(&indices)).is_err(), "too short for positions");

    for (at, value) in (0..payload.len()).flat_map(|at| [(at, 0), (at, 3), (at, 255)]) {
        let mut changed = payload.clone();
        changed[at] = value;
        if let Ok(mesh) = parse(&changed, buffers) {
            assert!(mesh.elements().all(|at| mesh.attributes().all(|it| it.get(at).is_some())));
        }
    }
}

#[test]
fn bounds_leave_out_vertices_that_are_not_drawn() {
    let payload = MeshWriter::new(Topology::Lines, &BIND).indices(&[2, 1]).finish().unwrap();
    let mesh = Mesh::parse(&payload).unwrap();
    assert_eq!((mesh.bounds(), mesh.drawn_positions()), ([BIND[1], BIND[2]], BIND[1..3].to_vec()));
}

#[test]
fn small_mips_take_a_whole_block_and_the_largest_must_be_whole_blocks() {
    let payload = Texture::new(TextureFormat::Bc1Srgb, 12, 4, 4, &[0; 56]).unwrap().write();
    let mips = Texture::parse(&payload).unwrap().mips().map(|it| (it.width(), it.bytes().len()));
    assert!(mips.eq([(12, 24), (6, 16), (3, 8), (1, 8)]));
    assert!(Texture::new(TextureFormat::Bc7, 5, 4, 1, &[0; 32]).is_err());
}
