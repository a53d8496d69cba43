//! The plugin.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use bevy_app::{App, Plugin, PostUpdate};
use bevy_asset::AssetEventSystems;
use bevy_ecs::prelude::*;
use bevy_transform::TransformSystems;
use farfield::RuntimeBuilder;

use crate::messages::{self, StreamingChange, StreamingError};
use crate::streaming::Streaming;
use crate::{frame, prepare};

/// Where a frame's changes are carried out: in `PostUpdate`, before transforms are propagated, so
/// that an actor is in its place in the frame that spawns it.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StreamingSystems;

/// Opens an archive and streams its map around every [`StreamingViewer`](crate::StreamingViewer).
/// The app needs Bevy's time, transform, asset and mesh plugins.
///
/// Adding it blocks until the map is read. If that fails, it sends a [`StreamingError`], and there
/// is no [`Streaming`] resource.
#[must_use]
pub struct FarfieldPlugin {
    path: PathBuf,
    budget: Duration,
    configure: Box<dyn Fn(RuntimeBuilder) -> RuntimeBuilder + Send + Sync>,
}

impl FarfieldPlugin {
    /// For the archive at a path of the file system, not of Bevy's asset folder.
    pub fn open(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), budget: Duration::from_millis(2), configure: Box::new(|it| it) }
    }

    /// The time that a frame may spend on streaming, with the hooks and observers that it sets
    /// off: 2 ms by default.
    pub fn budget(mut self, budget: Duration) -> Self {
        self.budget = budget;
        self
    }

    /// Changes farfield's settings, such as the map and the memory cap. The builder comes set to
    /// prepare models and meshes, and to load no other kind.
    pub fn configure(
        mut self,
        configure: impl Fn(RuntimeBuilder) -> RuntimeBuilder + Send + Sync + 'static,
    ) -> Self {
        self.configure = Box::new(configure);
        self
    }
}

impl Plugin for FarfieldPlugin {
    fn build(&self, app: &mut App) {
        app.add_message::<StreamingChange>().add_message::<StreamingError>();
        app.configure_sets(
            PostUpdate,
            StreamingSystems.before(TransformSystems::Propagate).before(AssetEventSystems),
        );
        app.add_systems(
            PostUpdate,
            frame::stream.run_if(resource_exists::<Streaming>).in_set(StreamingSystems),
        );
        match (self.configure)(prepare::builder()).open(&self.path) {
            Ok(world) => app.world_mut().insert_resource(Streaming::new(world, self.budget)),
            Err(error) => messages::report(app.world_mut(), error),
        }
    }
}

impl fmt::Debug for FarfieldPlugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("FarfieldPlugin");
        fields.field("path", &self.path).field("budget", &self.budget).finish_non_exhaustive()
    }
}
