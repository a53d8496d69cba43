//! farfield's plugin, with its defaults.

use std::path::Path;
use std::time::Duration;

use bevy::prelude::*;
use bevy_farfield::{ContentSettings, CookedMaterial, FarfieldPlugin, Streaming, StreamingViewer};
use farfield::content::Slot;
use farfield::{LevelId, LevelState};
use farfield_benches::Result;

use crate::export;
use crate::flight::Contender;

pub struct Farfield {
    pub budget: Duration,
}

/// What stands in for `StandardMaterial`, with no renderer.
#[derive(Asset, TypePath)]
struct Paint(Option<Handle<Image>>);

#[derive(Component)]
struct Painted(Handle<Paint>);

impl Contender for Farfield {
    fn add_plugins(&self, app: &mut App) {
        let paint =
            |cooked: &CookedMaterial, _: &World| Some(Paint(cooked.texture(Slot::BaseColor)));
        let plugin = FarfieldPlugin::default()
            .budget(self.budget)
            .loading_budget(self.budget)
            .content(ContentSettings::default().materials(Painted, paint));
        app.init_asset::<Paint>().add_plugins(plugin);
    }

    fn open(&self, world: &mut World, folder: &Path, eye: Entity) -> Result<()> {
        world.resource_mut::<Streaming>().open(folder.join(export::ARCHIVE));
        world.entity_mut(eye).insert(StreamingViewer::default());
        Ok(())
    }

    fn is_visible(&self, world: &World, cell: usize) -> bool {
        let level = LevelId::from_index(cell as u32);
        world.resource::<Streaming>().level_state(level) == LevelState::LoadedVisible
    }

    fn texture(&self, world: &World, drawn: Entity) -> Option<AssetId<Image>> {
        let paint = world.resource::<Assets<Paint>>().get(&world.get::<Painted>(drawn)?.0)?;
        paint.0.as_ref().map(Handle::id)
    }
}
