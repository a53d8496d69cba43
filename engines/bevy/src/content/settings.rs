//! The game's choices about content.

use std::fmt;
use std::sync::Arc;

use bevy_asset::{Asset, Handle, RenderAssetUsages};
use bevy_ecs::bundle::NoBundleEffect;
use bevy_ecs::prelude::*;
use farfield::Kind;

use super::api::CookedMaterial;
use super::looks::{Hook, Substitute};

/// How cooked content becomes Bevy's, for [`FarfieldPlugin::content`](crate::FarfieldPlugin::content).
///
/// Only what the app can use is read: no mesh without Bevy's `MeshPlugin`, no clip without its
/// `AnimationPlugin`, and no material or texture without `StandardMaterial` or a
/// [hook](Self::materials). So add those plugins first.
#[derive(Clone)]
#[must_use]
pub struct ContentSettings {
    pub(super) draws: bool,
    pub(super) other_kinds: Vec<Kind>,
    /// The last is asked first.
    pub(super) hooks: Vec<Arc<dyn Hook>>,
    pub(super) mesh_usage: RenderAssetUsages,
    pub(super) texture_usage: RenderAssetUsages,
    pub(super) anisotropy: u16,
    pub(super) tile_layer_height: f32,
}

impl Default for ContentSettings {
    fn default() -> Self {
        let settings = Self { draws: true, ..Self::server() };
        #[cfg(feature = "render")]
        let settings =
            settings.materials(bevy_pbr::MeshMaterial3d, |cooked, _| Some(cooked.standard()));
        settings
    }
}

impl ContentSettings {
    /// Reads no model, mesh, material or texture, whatever plugins the app has. Collision, tile
    /// data and clips remain.
    pub fn server() -> Self {
        Self {
            draws: false,
            other_kinds: Vec::new(),
            hooks: Vec::new(),
            mesh_usage: RenderAssetUsages::all(),
            texture_usage: RenderAssetUsages::RENDER_WORLD,
            anisotropy: 1,
            tile_layer_height: 1.0,
        }
    }

    /// Also loads assets of a kind of your own. Their uploads and releases come as
    /// [`StreamingChange`](crate::StreamingChange) messages.
    pub fn kind(mut self, kind: Kind) -> Self {
        self.other_kinds.push(kind);
        self
    }

    /// Substitutes materials. `make` is asked once for each cooked material, on the game thread,
    /// and again for mirrored actors, or when one of its images changes. `wear` makes the component of each entity that
    /// is drawn with it: for a Bevy material, pass `MeshMaterial3d`.
    ///
    /// The hook that was added last is asked first. If all give `None`, feature `render` makes a
    /// `StandardMaterial`. A hook is passed over while the app has no `Assets<M>`.
    ///
    /// ```no_run
    /// # use bevy_asset::{Asset, Handle};
    /// # use bevy_ecs::component::Component;
    /// # use bevy_image::Image;
    /// # use bevy_reflect::TypePath;
    /// use bevy_farfield::ContentSettings;
    /// use bevy_farfield::farfield::content::Slot;
    ///
    /// #[derive(Asset, TypePath)]
    /// struct Water {
    ///     ripples: Option<Handle<Image>>,
    /// }
    /// # #[derive(Component)]
    /// # struct MeshMaterial3d(Handle<Water>);
    ///
    /// let settings = ContentSettings::default().materials(MeshMaterial3d, |cooked, _world| {
    ///     let is_water = cooked.name()?.ends_with("/water");
    ///     is_water.then(|| Water { ripples: cooked.texture(Slot::Normal) })
    /// });
    /// ```
    pub fn materials<M: Asset, C: Bundle<Effect: NoBundleEffect>>(
        mut self,
        wear: fn(Handle<M>) -> C,
        make: impl Fn(&CookedMaterial<'_>, &World) -> Option<M> + Send + Sync + 'static,
    ) -> Self {
        self.hooks.push(Arc::new(Substitute { wear, make: Box::new(make) }));
        self
    }

    /// Where meshes are kept: by default in both worlds, as picking and colliders that are made
    /// from meshes need. `RENDER_WORLD` alone halves their memory, and saves Bevy a copy.
    pub fn mesh_usage(mut self, usage: RenderAssetUsages) -> Self {
        self.mesh_usage = usage;
        self
    }

    /// Where texels are kept: by default in the render world alone.
    pub fn texture_usage(mut self, usage: RenderAssetUsages) -> Self {
        self.texture_usage = usage;
        self
    }

    /// The most samples of anisotropic filtering, from 1, the default, to 16. It applies to
    /// textures whose filters are all linear.
    pub fn anisotropy(mut self, samples: u16) -> Self {
        self.anisotropy = samples.clamp(1, 16);
        self
    }

    /// How far each layer of a tile map is drawn above the one before: 1 m by default. Bevy sorts
    /// tiles by that height, so a smaller one needs a nearer camera.
    pub fn tile_layer_height(mut self, metres: f32) -> Self {
        self.tile_layer_height = metres;
        self
    }
}

impl fmt::Debug for ContentSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("ContentSettings");
        fields.field("draws", &self.draws).field("mesh_usage", &self.mesh_usage);
        fields.field("texture_usage", &self.texture_usage).finish_non_exhaustive()
    }
}
