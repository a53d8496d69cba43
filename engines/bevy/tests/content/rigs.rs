//! Skins and clips.

use bevy_animation::AnimationPlayer;
use bevy_ecs::prelude::*;
use bevy_farfield::Clips;
use bevy_math::{Mat4, Quat, Vec3};
use bevy_mesh::morph::MorphWeights;
use bevy_mesh::skinning::SkinnedMesh;
use bevy_mesh::{Mesh, VertexAttributeValues};
use bevy_transform::prelude::*;
use farfield::content::Interpolation::{Cubic, Linear, Step};
use farfield::content::{Animated, CLIP_KIND, ClipWriter, Joint, SKIN_KIND, Skin};
use farfield::{ActorDef, ActorId};

use crate::meshes::floats;
use crate::stage::*;

const BODY: u32 = 1;
pub const HIP: u32 = 2;
const KNEE: u32 = 3;

fn member(rig: &str, name: &str, parent: &str, target: u32) -> ActorDef {
    let parent = ActorId::from_name(&format!("{rig}{parent}"));
    actor(&format!("{rig}.{name}")).parent(parent).property("rig.target", target)
}

/// Two copies of a rig, `a` and `b`, whose bodies spawn before their joints.
pub fn twins() -> Scene {
    let lifted = |y| [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0, y, 0.0]];
    let skin = Skin::write(&[Joint::new(KNEE, lifted(1.0)), Joint::new(HIP, lifted(2.0))]);
    let turned = Quat::from_rotation_y(1.0).to_array();
    let walk = ClipWriter::new("walk", 2.0)
        .channel(HIP, Animated::Translation, Linear, &[0.0, 1.0], &[0.0, 0.0, 0.0, 8.0, 0.0, 0.0])
        .channel(HIP, Animated::Scale, Step, &[0.0, 1.0], &[2.0, 2.0, 2.0, 3.0, 3.0, 3.0])
        .channel(
            KNEE,
            Animated::Rotation,
            Cubic,
            &[0.0],
            [[0.0; 4], turned, [0.0; 4]].as_flattened(),
        )
        .channel(BODY, Animated::Weights, Cubic, &[0.0, 1.0], &[9.0, 0.0, 2.0, 4.0, 1.0, 9.0]);
    let idle = ClipWriter::new("idle", 1.0).channel(HIP, Animated::Scale, Step, &[0.0], &[1.0; 3]);
    let scene = Scene::default()
        .mesh("m", square().influences(0, &[[0, 1, 0, 0]; 4], &[[0.5, 0.5, 0.0, 0.0]; 4]))
        .model("body", &[("m", None)])
        .asset("skin", SKIN_KIND, skin.unwrap(), &[])
        .asset("idle", CLIP_KIND, idle.finish().unwrap(), &[])
        .asset("walk", CLIP_KIND, walk.finish().unwrap(), &[]);
    ["a", "b"].into_iter().fold(scene, |scene, rig| {
        let body = member(rig, "body", "", BODY).asset("body").asset("skin");
        scene
            .actor(actor(rig).property("rig.targets", 3).asset("idle").asset("walk"))
            .actor(body.property("morph.weights", [0.0]))
            .actor(member(rig, "hip", "", HIP))
            .actor(member(rig, "knee", ".hip", KNEE))
    })
}

pub fn play(stage: &mut Stage, top: Entity, clip: &str, seconds: f32) {
    let node = stage.get::<Clips>(top).get(clip).unwrap();
    let mut player = stage.app.world_mut().get_mut::<AnimationPlayer>(top).unwrap();
    player.play(node).seek_to(seconds).set_speed(0.0);
    stage.run(2);
}

#[test]
fn each_copy_of_a_rig_binds_its_skin_to_its_own_joints() {
    let mut stage = twins().stage();
    for rig in ["a", "b"] {
        let skinned = stage.of::<SkinnedMesh>(&format!("{rig}.body"));
        assert_eq!(skinned.joints, ["knee", "hip"].map(|it| stage.named(&format!("{rig}.{it}"))));
        let lifted = [1.0, 2.0].map(|y| Mat4::from_translation(Vec3::Y * y));
        assert_eq!(stage.asset(&skinned.inverse_bindposes)[..], lifted);
    }
    assert!(stage.mesh(stage.named("a.body")).skinned_mesh_bounds().is_some());
    stage.assert_leaves_nothing();
}

#[test]
fn a_clip_moves_only_the_rig_that_plays_it() {
    let mut stage = twins().stage();
    let names: Vec<_> = stage.of::<Clips>("a").iter().map(|(name, _)| name).collect();
    assert_eq!(names, ["idle", "walk"]);
    let top = stage.named("a");
    play(&mut stage, top, "walk", 0.25);

    let hip = stage.of::<Transform>("a.hip");
    assert_eq!((hip.translation, hip.scale), (Vec3::X * 2.0, Vec3::splat(2.0)));
    assert!(stage.of::<Transform>("a.knee").rotation.abs_diff_eq(Quat::from_rotation_y(1.0), 1e-6));
    // The Hermite basis at a quarter, times the tangent out, the next value and its tangent in.
    let weight = 0.140625 * 2.0 + 0.15625 - 0.046875 * 4.0;
    assert_eq!(stage.of::<MorphWeights>("a.body").weights(), [weight]);
    play(&mut stage, top, "walk", 1.5);
    assert_eq!(stage.of::<MorphWeights>("a.body").weights(), [1.0]);
    assert_eq!(*stage.of::<Transform>("b.hip"), Transform::IDENTITY);
    stage.assert_leaves_nothing();
}

#[test]
fn a_mesh_with_joints_and_no_skin_follows_its_actor_by_its_four_strongest() {
    let mesh = square()
        .influences(0, &[[0, 1, 2, 3]; 4], &[[0.25, 0.0625, 0.125, 0.125]; 4])
        .influences(1, &[[4, 5, 99, 99]; 4], &[[0.375, 0.0625, 0.0, 0.0]; 4]);
    let mut stage = Scene::default().mesh("m", mesh).prop("statue", "m", None).stage();
    let statue = stage.named("statue");
    let joints = VertexAttributeValues::Uint16x4(vec![[0, 4, 2, 3]; 4]);
    assert_eq!(stage.mesh(statue).attribute(Mesh::ATTRIBUTE_JOINT_INDEX), Some(&joints));
    let weights = floats(stage.mesh(statue), Mesh::ATTRIBUTE_JOINT_WEIGHT);
    assert_eq!(weights[..4], [2.0, 3.0, 1.0, 1.0].map(|share| share / 7.0));

    let skinned = stage.get::<SkinnedMesh>(statue);
    assert_eq!(skinned.joints, [statue; 5]);
    assert_eq!(stage.asset(&skinned.inverse_bindposes)[..], [Mat4::IDENTITY; 5]);
    stage.assert_leaves_nothing();
}

#[test]
#[ignore = "needs FARFIELD_DATA"]
fn the_fox_runs() {
    let data = std::path::PathBuf::from(std::env::var_os("FARFIELD_DATA").expect("FARFIELD_DATA"));
    let mut stage = Stage::new(Pack::cook(&data.join("gltf/Fox-Binary/Fox.glb")));
    let (&[top], &[body]) = (&stage.all::<Clips>()[..], &stage.all::<SkinnedMesh>()[..]) else {
        panic!("one rig")
    };
    let joints = stage.get::<SkinnedMesh>(body).joints.clone();
    assert_eq!(joints.len(), 24);
    let pose =
        |stage: &Stage| joints.iter().map(|it| *stage.get::<Transform>(*it)).collect::<Vec<_>>();
    let before = pose(&stage);
    play(&mut stage, top, "Run", 0.5);
    assert!(pose(&stage).iter().zip(before).filter(|(now, before)| *now != before).count() > 12);
}
