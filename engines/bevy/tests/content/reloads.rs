//! Content that is recooked while it is in view.

use bevy_camera::primitives::Aabb;
use bevy_ecs::prelude::*;
use bevy_image::Image;
use bevy_math::Vec3;
use bevy_mesh::skinning::SkinnedMesh;
use bevy_mesh::{Mesh, Mesh3d};
use bevy_transform::prelude::*;
use farfield::content::{
    Animated, CLIP_KIND, ClipWriter, Interpolation, MORPH_KIND, MorphWriter, Semantic, Slot,
    Texture, TextureFormat, TextureUse,
};

use crate::materials::textured;
use crate::meshes::morphed;
use crate::rigs::{HIP, play, twins};
use crate::stage::*;

fn house() -> Scene {
    let mut brick = textured(TextureUse::new("bricks"));
    brick.set_texture(Slot::Normal, Some(TextureUse::new("bricks")));
    let scene = Scene::default().mesh("m", square()).dot("bricks").material("brick", &brick);
    scene.prop("wall", "m", Some("brick"))
}

#[test]
fn a_new_texture_reaches_the_same_entity_and_its_mesh_stays() {
    let mut stage = house().stage();
    let wall = stage.named("wall");
    let mesh = stage.get::<Mesh3d>(wall).id();
    let white = Texture::new(TextureFormat::Rgba8, 1, 1, 1, &[255; 4]).unwrap();
    stage.reload(house().texture("bricks", white));
    assert_eq!(stage.image(wall).data, Some(vec![255; 4]));
    assert_eq!(stage.get::<Mesh3d>(wall).id(), mesh);
    assert_eq!((stage.count::<Image>(), stage.count::<Paint>()), (1, 1));
    stage.assert_leaves_nothing();
}

#[test]
fn a_model_may_gain_and_lose_parts_and_a_new_mesh_gets_its_tangents() {
    let mut stage = house().stage();
    let wall = stage.named("wall");
    stage.reload(house().model("wall.model", &[("m", Some("brick")), ("m", None)]));
    assert_eq!(stage.get::<Children>(wall).len(), 2);
    assert_eq!((stage.all::<Mesh3d>().len(), stage.all::<Painted>().len()), (2, 2));

    stage.reload(house().mesh("m", flat_square().uvs(0, &UVS)));
    assert_eq!(stage.all::<Mesh3d>(), [wall]);
    assert_eq!(stage.mesh(wall).count_vertices(), 6);
    assert!(stage.mesh(wall).contains_attribute(Mesh::ATTRIBUTE_TANGENT));
    stage.assert_leaves_nothing();
}

#[test]
fn a_mesh_is_built_again_when_only_its_morph_has_changed() {
    let mut stage = morphed(4).stage();
    let mut morph = MorphWriter::new(4);
    morph.target("rise", &[(Semantic::Position, &[[0.0, 9.0, 0.0]; 4])]).unwrap();
    stage.reload(morphed(4).asset("morph", MORPH_KIND, morph.finish().unwrap(), &[]));
    assert_eq!(stage.mesh(stage.named("face")).morph_target_names().unwrap(), ["rise"]);
    assert_eq!(stage.of::<Aabb>("face").max().y, 10.0);
    stage.assert_leaves_nothing();
}

#[test]
fn a_rig_plays_on_with_its_new_clip_and_its_new_mesh_is_bound() {
    let mut stage = twins().stage();
    let top = stage.named("a");
    play(&mut stage, top, "walk", 0.25);
    let joints = stage.of::<SkinnedMesh>("a.body").joints.clone();

    let walk = ClipWriter::new("walk", 2.0);
    let walk = walk.channel(HIP, Animated::Translation, Interpolation::Step, &[0.0], &[7.0; 3]);
    let mesh = flat_square().influences(0, &[[1, 0, 0, 0]; 4], &[[1.0, 0.0, 0.0, 0.0]; 4]);
    stage.reload(twins().asset("walk", CLIP_KIND, walk.finish().unwrap(), &[]).mesh("m", mesh));
    assert_eq!(stage.of::<Transform>("a.hip").translation, Vec3::splat(7.0));
    assert_eq!(stage.mesh(stage.named("a.body")).count_vertices(), 6);
    assert_eq!(stage.of::<SkinnedMesh>("a.body").joints, joints);
    stage.assert_leaves_nothing();
}
