//! Lights and cameras, from their actors' properties. Both face -Z, in glTF and in Bevy.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use bevy_camera::{OrthographicProjection, PerspectiveProjection, Projection, ScalingMode};
use bevy_color::Color;
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use bevy_light::{DirectionalLight, PointLight, SpotLight};
use farfield::Actor;

use super::dress::{insert, list, number, remove};

/// A light with no range reaches to where it gives this much, which is about full moonlight.
const FAINTEST_LUX: f32 = 0.1;

/// Marks an entity whose light is its actor's, not one that the game gave it.
#[derive(Component)]
struct Lit;

/// On an actor that is a camera in the scene. It draws nothing: to look through it, give the
/// entity a `Camera3d` and this projection.
#[derive(Component, Clone, Debug)]
pub struct StreamedCamera(Projection);

impl StreamedCamera {
    /// Its lens.
    pub fn projection(&self) -> Projection {
        self.0.clone()
    }
}

fn type_of<'a>(actor: &'a Actor, key: &str) -> Option<&'a str> {
    actor.property(key)?.as_str()
}

pub(super) fn dress(world: &mut World, entity: Entity, actor: &Actor) {
    if let Some(projection) = projection(actor) {
        insert(world, entity, StreamedCamera(projection));
    }
    let Some(kind) = type_of(actor, "light.type") else { return };
    let [red, green, blue] = list(actor, "light.color", |it| it.as_f64()).unwrap_or([1.0; 3]);
    let color = Color::linear_rgb(red as f32, green as f32, blue as f32);
    let strength = number(actor, "light.intensity").unwrap_or(1.0).max(0.0);
    // From candela to lumens. Bevy rates a spot as if it shone all round.
    let intensity = strength * 4.0 * PI;
    let range = number(actor, "light.range").filter(|range| *range > 0.0);
    let range = range.unwrap_or((strength / FAINTEST_LUX).sqrt().max(PointLight::default().range));
    match kind {
        "directional" => {
            set(world, entity, |old| DirectionalLight { color, illuminance: strength, ..old })
        }
        "point" => set(world, entity, |old| PointLight { color, intensity, range, ..old }),
        "spot" => {
            let outer = number(actor, "light.outer_cone_angle").unwrap_or(FRAC_PI_4);
            // Bevy takes its tangent.
            let outer_angle = outer.clamp(1e-3, FRAC_PI_2 - 1e-3);
            let inner = number(actor, "light.inner_cone_angle").unwrap_or(0.0);
            let inner_angle = inner.clamp(0.0, outer_angle);
            let spot = |old| SpotLight { color, intensity, range, inner_angle, outer_angle, ..old };
            set(world, entity, spot);
        }
        _ => tracing::warn!("the light {:?} is of the unknown type {kind:?}", actor.name()),
    }
}

/// What the game has changed besides, such as shadows, stays.
fn set<L>(world: &mut World, entity: Entity, change: impl FnOnce(L) -> L)
where
    L: Component<Mutability = Mutable> + Clone + Default,
{
    let light = change(world.get::<L>(entity).cloned().unwrap_or_default());
    insert(world, entity, (light, Lit));
}

/// Removes what the actor no longer is.
pub(super) fn take_off(world: &mut World, entity: Entity, actor: &Actor) {
    remove::<StreamedCamera>(world, entity);
    if world.get::<Lit>(entity).is_some() {
        match type_of(actor, "light.type") {
            Some("directional") => remove::<(PointLight, SpotLight)>(world, entity),
            Some("point") => remove::<(DirectionalLight, SpotLight)>(world, entity),
            Some("spot") => remove::<(DirectionalLight, PointLight)>(world, entity),
            _ => remove::<(DirectionalLight, PointLight, SpotLight, Lit)>(world, entity),
        }
    }
}

fn projection(actor: &Actor) -> Option<Projection> {
    let kind = type_of(actor, "camera.type")?;
    let (near, far) = (number(actor, "camera.znear")?, number(actor, "camera.zfar"));
    Some(match kind {
        "perspective" => Projection::Perspective(PerspectiveProjection {
            fov: number(actor, "camera.yfov")?,
            aspect_ratio: number(actor, "camera.aspect_ratio").unwrap_or(1.0),
            near,
            // Bevy only culls by it, and its sums must stay finite.
            far: far.unwrap_or(1e9),
            near_clip_plane: [0.0, 0.0, -1.0, -near].into(),
        }),
        "orthographic" => Projection::Orthographic(OrthographicProjection {
            near,
            far: far?,
            scaling_mode: ScalingMode::Fixed {
                width: number(actor, "camera.xmag")? * 2.0,
                height: number(actor, "camera.ymag")? * 2.0,
            },
            ..OrthographicProjection::default_3d()
        }),
        _ => return None,
    })
}
