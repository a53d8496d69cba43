//! Materials, and the hooks that make them.

use bevy_asset::{Asset, AssetApp, Handle};
use bevy_ecs::prelude::*;
use bevy_farfield::{ContentSettings, MaterialName};
use bevy_image::Image;
use bevy_reflect::TypePath;
use farfield::content::{Material, Slot, TextureUse};
use farfield::{ActorId, Transform};

use crate::stage::*;

pub fn textured(texture: TextureUse<'_>) -> Material<'_> {
    let mut material = Material::default();
    material.set_texture(Slot::BaseColor, Some(texture));
    material
}

fn town() -> Scene {
    Scene::default()
        .mesh("m", square())
        .dot("bricks")
        .material("brick", &textured(TextureUse::new("bricks")))
        .material("water", &Material::default())
        .prop("wall", "m", Some("brick"))
        .prop("tower", "m", Some("brick"))
        .prop("pond", "m", Some("water"))
        .prop("plain", "m", None)
}

/// Adds `flipped`, which is mirrored, and its child `restored`, which is mirrored again.
fn with_mirrors(scene: Scene, model: &str) -> Scene {
    let mirror = Transform::from_trs([0.0; 3], [0.0, 0.0, 0.0, 1.0], [-1.0, 1.0, 1.0]);
    let mirrored = |name| actor(name).asset(model).transform(mirror);
    let flipped = ActorId::from_name("flipped");
    scene.actor(mirrored("flipped")).actor(mirrored("restored").parent(flipped))
}

#[test]
fn the_last_hook_is_asked_first_and_may_pass() {
    #[derive(Asset, TypePath)]
    struct Water;
    #[derive(Component)]
    struct Wet(Handle<Water>);

    let mut app = asset_app();
    app.init_asset::<Water>();
    let content =
        painting().materials(Wet, |cooked, _| (cooked.name()? == "water").then_some(Water));
    let mut stage = Stage::with(town().pack(), app, content);
    assert_eq!(stage.all::<Wet>(), [stage.named("pond")]);
    stage.asset(&stage.of::<Wet>("pond").0);
    assert_eq!(stage.of::<Painted>("wall"), stage.of::<Painted>("tower"));
    assert_eq!(stage.paint(stage.named("wall")).name.as_deref(), Some("brick"));
    assert_eq!(stage.paint(stage.named("plain")).name, None);
    assert_eq!((stage.all::<Painted>().len(), stage.count::<Paint>()), (3, 2));
    stage.assert_leaves_nothing();
    assert_eq!(stage.count::<Water>(), 0);
}

#[test]
fn an_app_with_no_type_of_material_reads_no_material_or_texture() {
    let mut stage = Stage::with(town().pack(), asset_app(), ContentSettings::default());
    assert_eq!(stage.of::<MaterialName>("wall").get(), Some("brick"));
    assert_eq!(stage.count::<Image>(), 0);
    let streaming = stage.streaming();
    assert!(["brick", "bricks"].iter().all(|name| streaming.runtime().asset(name).is_none()));
}

#[test]
fn a_mirrored_actor_has_a_material_of_its_own() {
    let mut stage = with_mirrors(town(), "wall.model").stage();
    assert!(stage.paint(stage.named("flipped")).is_mirrored);
    assert_eq!(stage.of::<Painted>("restored"), stage.of::<Painted>("wall"));
    assert_eq!(stage.count::<Image>(), 1);
    stage.assert_leaves_nothing();
}

#[cfg(feature = "render")]
mod standard {
    use bevy_color::{Color, LinearRgba};
    use bevy_material::AlphaMode;
    use bevy_math::Vec2;
    use bevy_mesh::UvChannel;
    use bevy_pbr::{MeshMaterial3d, StandardMaterial};
    use wgpu_types::Face;

    use super::*;

    fn stage(scene: Scene) -> Stage {
        let mut app = asset_app();
        app.init_asset::<StandardMaterial>();
        Stage::with(scene.pack(), app, ContentSettings::default())
    }

    fn of<'a>(stage: &'a Stage, name: &str) -> &'a StandardMaterial {
        stage.asset(&stage.of::<MeshMaterial3d<StandardMaterial>>(name).0)
    }

    /// The sample of `docs/bevy-content.md`, word for word.
    #[test]
    fn a_hook_can_start_from_the_standard_material() {
        let content = ContentSettings::default().materials(MeshMaterial3d, |cooked, _world| {
            let is_glass = cooked.name()?.ends_with("/glass");
            is_glass.then(|| StandardMaterial { specular_transmission: 0.9, ..cooked.standard() })
        });
        let glass = town().material("town/glass", &Material::default());
        let mut app = asset_app();
        app.init_asset::<StandardMaterial>();
        let stage = Stage::with(glass.prop("pane", "m", Some("town/glass")).pack(), app, content);
        assert_eq!(of(&stage, "pane").specular_transmission, 0.9);
        assert_eq!(of(&stage, "wall").specular_transmission, 0.0);
    }

    #[test]
    fn a_material_keeps_its_values() {
        let mut texture = TextureUse::new("bricks");
        (texture.uv_set, texture.offset, texture.scale) = (1, [0.5, 0.0], [2.0, 3.0]);
        texture.rotation = std::f32::consts::FRAC_PI_2;
        let mut cooked = textured(texture);
        cooked.set_texture(Slot::Emissive, Some(TextureUse::new("bricks")));
        (cooked.base_color, cooked.metallic, cooked.roughness) = ([0.1, 0.2, 0.3, 0.4], 0.5, 0.6);
        (cooked.emissive, cooked.emissive_strength) = ([1.0, 0.5, 0.0], 4.0);
        (cooked.alpha_mode, cooked.alpha_cutoff) = (farfield::content::AlphaMode::Mask, 0.7);
        (cooked.double_sided, cooked.unlit) = (true, true);
        let mut stage = stage(town().material("brick", &cooked));

        let made = of(&stage, "wall");
        assert_eq!(made.base_color, Color::linear_rgba(0.1, 0.2, 0.3, 0.4));
        assert_eq!((made.metallic, made.perceptual_roughness), (0.5, 0.6));
        assert_eq!(made.emissive, LinearRgba::rgb(4.0, 2.0, 0.0));
        assert_eq!(made.alpha_mode, AlphaMode::Mask(0.7));
        assert_eq!((made.double_sided, made.cull_mode, made.unlit), (true, None, true));
        assert_eq!(made.base_color_channel, UvChannel::Uv1);
        assert_eq!(made.emissive_channel, UvChannel::Uv0);
        assert!(
            made.emissive_texture.is_some() && made.emissive_texture == made.base_color_texture
        );
        let moved = made.uv_transform.transform_point2(Vec2::ONE);
        assert!(moved.abs_diff_eq(Vec2::new(3.5, -2.0), 1e-5), "{moved}");

        let plain = of(&stage, "plain");
        assert_eq!((plain.metallic, plain.perceptual_roughness), (1.0, 1.0), "glTF's default");
        stage.assert_leaves_nothing();
        assert_eq!(stage.count::<StandardMaterial>(), 0);
    }

    #[test]
    fn a_mirrored_actor_is_not_inside_out() {
        let stage = stage(with_mirrors(town(), "wall.model"));
        assert_eq!(of(&stage, "flipped").cull_mode, Some(Face::Front));
        assert_eq!(of(&stage, "restored").cull_mode, Some(Face::Back));
    }
}
