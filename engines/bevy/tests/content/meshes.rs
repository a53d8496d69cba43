//! Models and meshes.

use bevy_asset::RenderAssetUsages;
use bevy_camera::primitives::Aabb;
use bevy_camera::visibility::{NoAutoAabb, ViewVisibility};
use bevy_ecs::prelude::*;
use bevy_farfield::{MaterialName, StreamedActor};
use bevy_image::{CompressedImageFormatSupport, CompressedImageFormats};
use bevy_math::Vec3;
use bevy_mesh::morph::{MeshMorphWeights, MorphWeights};
use bevy_mesh::{
    Indices, Mesh, Mesh3d, MeshVertexAttribute, PrimitiveTopology, VertexAttributeValues,
};
use farfield::content::{
    self, Buffer, MESH_KIND, MODEL_KIND, MORPH_KIND, Material, MeshWriter, Model, MorphWriter,
    Part, Semantic, Slot, TextureUse, Topology, VertexFormat,
};

use crate::stage::*;

pub fn floats(mesh: &Mesh, attribute: MeshVertexAttribute) -> Vec<f32> {
    let bytes = mesh.attribute(attribute).expect(attribute.name).get_bytes();
    bytes.as_chunks().0.iter().copied().map(f32::from_ne_bytes).collect()
}

#[test]
fn a_mesh_keeps_its_attributes_and_comes_with_its_bounds() {
    let (tangents, second) = ([[1.0, 0.0, 0.0, -1.0]; 4], [[0.25, 0.5]; 4]);
    let mesh = square().tangents(&tangents).uvs(1, &second);
    let mesh = mesh.attribute(Semantic::Color(0), VertexFormat::Unorm8x4, [9, 8, 7, 6].repeat(4));
    let mut stage = Scene::default().mesh("m", mesh).prop("wall", "m", None).stage();
    let mesh = stage.mesh(stage.named("wall"));
    assert_eq!(floats(mesh, Mesh::ATTRIBUTE_POSITION), CORNERS.as_flattened());
    assert_eq!(floats(mesh, Mesh::ATTRIBUTE_TANGENT), tangents.as_flattened());
    assert_eq!(floats(mesh, Mesh::ATTRIBUTE_UV_0), UVS.as_flattened());
    assert_eq!(floats(mesh, Mesh::ATTRIBUTE_UV_1), second.as_flattened());
    let colors = VertexAttributeValues::Unorm8x4(vec![[9, 8, 7, 6]; 4]);
    assert_eq!(mesh.attribute(Mesh::ATTRIBUTE_COLOR), Some(&colors));
    assert_eq!(mesh.indices(), Some(&Indices::U16(vec![0, 1, 2, 0, 2, 3])));
    assert_eq!(*stage.of::<Aabb>("wall"), Aabb::from_min_max(Vec3::ZERO, Vec3::new(1.0, 1.0, 0.0)));
    stage.of::<NoAutoAabb>("wall");
    stage.assert_leaves_nothing();
}

#[test]
fn what_has_no_normals_gets_them() {
    let stage = Scene::default()
        .mesh("flat", flat_square().uvs(0, &UVS))
        .mesh("lines", MeshWriter::new(Topology::Lines, &CORNERS))
        .mesh("points", MeshWriter::new(Topology::Points, &CORNERS))
        .prop("flat", "flat", None)
        .prop("lines", "lines", None)
        .prop("points", "points", None)
        .stage();
    let flat = stage.mesh(stage.named("flat"));
    assert_eq!(floats(flat, Mesh::ATTRIBUTE_NORMAL), [0.0, 0.0, 1.0].repeat(6));
    assert_eq!(
        floats(flat, Mesh::ATTRIBUTE_UV_0),
        INDICES.map(|at| UVS[at as usize]).as_flattened()
    );
    for (name, topology) in
        [("lines", PrimitiveTopology::LineList), ("points", PrimitiveTopology::PointList)]
    {
        let mesh = stage.mesh(stage.named(name));
        assert_eq!(mesh.primitive_topology(), topology);
        assert_eq!(floats(mesh, Mesh::ATTRIBUTE_NORMAL), [0.0, 1.0, 0.0].repeat(4));
    }
}

#[test]
fn a_model_of_several_parts_has_a_child_for_each_and_shares_its_meshes() {
    let mut stage = Scene::default()
        .mesh("a", square())
        .mesh("b", flat_square())
        .material("brick", &Material::default())
        .model("house", &[("a", Some("brick")), ("b", None)])
        .actor(actor("house").asset("house"))
        .prop("shed", "a", None)
        .stage();
    let &[first, second] = &stage.of::<Children>("house")[..] else { panic!("two parts") };
    assert_eq!(stage.get::<MaterialName>(first).get(), Some("brick"));
    assert_eq!(stage.get::<MaterialName>(second).get(), None);
    assert_eq!(stage.get::<Mesh3d>(first), stage.of::<Mesh3d>("shed"));
    assert_eq!((stage.all::<Mesh3d>().len(), stage.count::<Mesh>()), (3, 2));
    stage.assert_leaves_nothing();
}

#[test]
fn an_observer_may_despawn_an_actor_while_it_is_dressed() {
    let scene = Scene::default().mesh("a", square()).model("house", &[("a", None), ("a", None)]);
    let pack = scene.actor(actor("house").asset("house").property("light.type", "point")).pack();
    let mut app = asset_app();
    app.add_observer(|on: On<Add, Mesh3d>, parents: Query<&ChildOf>, mut commands: Commands| {
        commands.entity(parents.get(on.entity).unwrap().parent()).despawn();
    });
    let mut stage = Stage::with(pack, app, painting());
    let names = stage.all::<StreamedActor>().into_iter().map(|it| stage.get::<Name>(it).as_str());
    assert!(!names.collect::<Vec<_>>().contains(&"house"));
    stage.assert_leaves_nothing();
}

/// A square whose indices are in the package `indices`.
fn sharing(mesh: MeshWriter<'_>) -> (Vec<u8>, Vec<u8>) {
    let whole = mesh.finish().unwrap();
    let whole = content::Mesh::parse(&whole).unwrap();
    let indices = whole.indices().unwrap().bytes();
    let shared = whole.write_sharing(|data| (data == indices).then_some("indices")).unwrap();
    (shared, Buffer::write(indices))
}

#[test]
fn tangents_are_made_only_for_meshes_under_a_normal_map_even_from_shared_buffers() {
    let mut bumpy = Material::default();
    bumpy.set_texture(Slot::Normal, Some(TextureUse::new("bumps")));
    let (mesh, buffer) = sharing(square());
    let mut stage = Scene::default()
        .dot("bumps")
        .material("bumpy", &bumpy)
        .asset("indices", content::BUFFER_KIND, buffer, &[])
        .asset("a", MESH_KIND, mesh.clone(), &["indices"])
        .asset("b", MESH_KIND, mesh, &["indices"])
        .prop("rock", "a", Some("bumpy"))
        .prop("plain", "b", None)
        .stage();
    let [rock, plain] = ["rock", "plain"].map(|name| stage.mesh(stage.named(name)));
    assert_eq!(floats(rock, Mesh::ATTRIBUTE_TANGENT), [1.0, 0.0, 0.0, 1.0].repeat(4));
    assert!(!plain.contains_attribute(Mesh::ATTRIBUTE_TANGENT));
    for mesh in [rock, plain] {
        assert_eq!(mesh.indices(), Some(&Indices::U16(vec![0, 1, 2, 0, 2, 3])));
    }
    stage.assert_leaves_nothing();
}

pub fn morphed(vertices: u32) -> Scene {
    let mut morph = MorphWriter::new(vertices);
    let steps: Vec<_> = (0..vertices).map(|at| [0.0, 0.0, at as f32]).collect();
    morph.target("bulge", &[(Semantic::Position, &steps)]).unwrap();
    morph.target("rest", &[]).unwrap();
    Scene::default()
        .asset("morph", MORPH_KIND, morph.finish().unwrap(), &[])
        .asset("m", MESH_KIND, flat_square().morph("morph").finish().unwrap(), &["morph"])
        .model("face", &[("m", None)])
        .actor(actor("face").asset("face").property("morph.weights", [0.5, 0.25]))
}

#[test]
fn morph_targets_follow_a_flat_mesh_and_their_weights_follow_the_property() {
    let mut stage = morphed(4).stage();
    let face = stage.named("face");
    let steps = stage.mesh(face).morph_targets().unwrap().iter().map(|step| step.position.z);
    assert_eq!(steps.collect::<Vec<_>>(), [INDICES.map(|at| at as f32), [0.0; 6]].as_flattened());
    assert_eq!(stage.mesh(face).morph_target_names().unwrap(), ["bulge", "rest"]);
    assert_eq!(stage.get::<Aabb>(face).max().z, 3.0);
    assert!(matches!(stage.get(face), MeshMorphWeights::Reference(it) if *it == face));
    assert_eq!(stage.get::<MorphWeights>(face).weights(), [0.5, 0.25]);

    let id = stage.get::<StreamedActor>(face).id();
    stage.streaming().set_property(id, "morph.weights", [1.0, 0.0]).unwrap();
    stage.run(2);
    assert_eq!(stage.get::<MorphWeights>(face).weights(), [1.0, 0.0]);
    stage.assert_leaves_nothing();
}

#[test]
fn a_morphed_mesh_in_view_is_extracted_again_though_it_stands_still() {
    let mut stage = morphed(4).stage();
    let face = stage.named("face");
    let changed =
        |stage: &Stage| stage.world().entity(face).get_ref::<Aabb>().unwrap().last_changed();
    let before = changed(&stage);
    stage.app.world_mut().entity_mut(face).insert(ViewVisibility::VISIBLE);
    stage.run(1);
    assert_ne!(changed(&stage), before);
}

#[test]
fn the_cap_counts_a_mesh_as_bevy_holds_it() {
    const TRIANGLES: u64 = 10_000;
    let live_bytes = |has_gpu: bool, usage| {
        let indices = [0, 1, 2].repeat(TRIANGLES as usize);
        let mesh = MeshWriter::new(Topology::Triangles, &CORNERS).indices(&indices);
        let pack = Scene::default().mesh("m", mesh).prop("land", "m", None).pack();
        let mut app = asset_app();
        if has_gpu {
            app.insert_resource(CompressedImageFormatSupport(CompressedImageFormats::BC));
        }
        Stage::with(pack, app, painting().mesh_usage(usage)).live_bytes()
    };
    // Each corner has its own position and normal.
    let copy = TRIANGLES * 3 * 24;
    let copies = |has_gpu, usage| live_bytes(has_gpu, usage) / copy;
    assert_eq!(copies(false, RenderAssetUsages::all()), 1);
    assert_eq!(copies(true, RenderAssetUsages::RENDER_WORLD), 1);
    assert_eq!(copies(true, RenderAssetUsages::all()), 2);
}

#[test]
fn a_mesh_that_the_game_holds_outlives_its_release() {
    let mut stage = Scene::default().mesh("m", square()).prop("wall", "m", None).stage();
    let mesh = stage.of::<Mesh3d>("wall").clone();
    stage.leave();
    assert_eq!(stage.asset(&mesh.0).count_vertices(), 4);
    drop(mesh);
    stage.assert_leaves_nothing();
}

#[test]
fn bad_content_fails_its_level_by_name() {
    let bad_mesh = Scene::default().asset("marble", MESH_KIND, b"no mesh".to_vec(), &[]);
    bad_mesh.prop("statue", "marble", None).stage().assert_one_error(&["marble", "mesh"]);

    let model = Model::write(&[Part::new("plinth", None, 1)]).unwrap();
    let no_mesh = Scene::default().asset("marble", MODEL_KIND, model, &[]);
    no_mesh.actor(actor("statue").asset("marble")).stage().assert_one_error(&["marble", "plinth"]);

    let no_buffer = Scene::default().asset("marble", MESH_KIND, sharing(square()).0, &[]);
    no_buffer.prop("statue", "marble", None).stage().assert_one_error(&["marble", "indices"]);

    morphed(3).stage().assert_one_error(&["\"m\"", "4 vertices"]);
}
