//! A headless app whose loader has no threads and a virtual clock.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::{AssetPlugin, Assets};
use bevy_ecs::prelude::*;
use bevy_farfield::{FarfieldPlugin, StreamedActor, Streaming, StreamingError, StreamingViewer};
use bevy_math::Vec3;
use bevy_mesh::{Mesh, Mesh3d, MeshPlugin};
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::prelude::*;
use farfield::build::{AssetDef, LevelDef, MapDef, WorldWriter};
use farfield::loader::sim::VirtualClock;
use farfield::loader::{ArchiveWriter, Loader};
use farfield::{ActorDef, RuntimeBuilder};
use tempfile::TempDir;

pub const VILLAGE: Vec3 = Vec3::ZERO;
pub const TOWER: Vec3 = Vec3::new(5000.0, 0.0, 0.0);
pub const NOWHERE: Vec3 = Vec3::new(0.0, 0.0, 20_000.0);

/// The actor that a cooked map always has.
const SETTINGS: &str = "WorldSettings";

pub struct Archive(TempDir);

impl Archive {
    /// A house of two meshes with a door, and a crate; far away, a tower.
    pub fn village() -> Self {
        let archive = Self(tempfile::tempdir().unwrap());
        let scene = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/village.gltf");
        farfield_cook::Cooker::new()
            .proxies(false)
            .no_cache()
            .strict(true)
            .cook(&scene, &archive.path())
            .unwrap();
        archive
    }

    /// The demo city, 400 m across.
    pub fn city() -> Self {
        let archive = Self(tempfile::tempdir().unwrap());
        let scene = farfield_cook::demo::write_city(archive.0.path(), 0.4).unwrap();
        farfield_cook::Cooker::new()
            .proxies(false)
            .no_cache()
            .cook(&scene, &archive.path())
            .unwrap();
        archive
    }

    /// One level, at the origin.
    pub fn of(actors: impl IntoIterator<Item = ActorDef>, assets: &[(&str, AssetDef)]) -> Self {
        let archive = Self(tempfile::tempdir().unwrap());
        let map = MapDef::new("map").level(LevelDef::new("level").actors(actors));
        let assets = assets.iter().map(|(name, asset)| (name.to_string(), asset.clone()));
        let mut writer = WorldWriter::new(ArchiveWriter::create(archive.path()).unwrap());
        writer.add_map(map, &mut std::collections::BTreeMap::from_iter(assets)).unwrap();
        writer.finish().unwrap();
        archive
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().join("world.pack")
    }
}

/// What a watch has collected.
#[derive(Resource)]
pub struct Seen<T: Send + Sync + 'static>(pub Vec<T>);

pub struct Rig {
    pub app: App,
    pub clock: VirtualClock,
}

impl Rig {
    pub fn new(archive: &Archive) -> Self {
        Self::configured(archive, |builder| builder)
    }

    pub fn configured(archive: &Archive, configure: fn(RuntimeBuilder) -> RuntimeBuilder) -> Self {
        let clock = VirtualClock::new();
        let loader = Loader::builder().workers(0).clock(Arc::new(clock.clone())).build().unwrap();
        let plugin = FarfieldPlugin::open(archive.path())
            .configure(move |builder| configure(builder.loader(loader.clone())));
        Self { clock, ..Self::with_plugin(plugin) }
    }

    pub fn with_plugin(plugin: FarfieldPlugin) -> Self {
        let mut app = App::new();
        app.add_plugins((TaskPoolPlugin::default(), TimePlugin, TransformPlugin));
        app.add_plugins((AssetPlugin::default(), MeshPlugin, plugin));
        app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(100)));
        let mut rig = Self { app, clock: VirtualClock::new() };
        rig.watch(|StreamingError(error): &StreamingError| Some(error.clone()));
        rig
    }

    /// Collects what `pick` makes of each message, for [`seen`](Self::seen).
    pub fn watch<M: Message, T: Send + Sync + 'static>(&mut self, pick: fn(&M) -> Option<T>) {
        self.app.insert_resource(Seen::<T>(Vec::new()));
        let collect = move |mut messages: MessageReader<M>, mut seen: ResMut<Seen<T>>| {
            seen.0.extend(messages.read().filter_map(pick));
        };
        self.app.add_systems(bevy_app::Last, collect);
    }

    pub fn seen<T: Send + Sync + 'static>(&self) -> &[T] {
        &self.app.world().resource::<Seen<T>>().0
    }

    pub fn errors(&self) -> &[farfield::Error] {
        self.seen()
    }

    pub fn world(&mut self) -> &mut World {
        self.app.world_mut()
    }

    pub fn streaming(&mut self) -> Mut<'_, Streaming> {
        self.world().resource_mut()
    }

    pub fn frame(&mut self) {
        self.app.update();
        while self.streaming().runtime().loader().run_job() {}
    }

    /// Ten seconds of frames, which is long enough for garbage to go.
    pub fn settle(&mut self) {
        (0..100).for_each(|_| self.frame());
    }

    pub fn viewer(&mut self, at: Vec3) -> Entity {
        self.world().spawn((StreamingViewer::default(), Transform::from_translation(at))).id()
    }

    pub fn visit(&mut self, viewer: Entity, at: Vec3) {
        self.world().get_mut::<Transform>(viewer).unwrap().translation = at;
        self.settle();
    }

    /// The names of the actors, sorted, but for the settings actor.
    pub fn actors(&mut self) -> Vec<String> {
        let mut query = self.world().query_filtered::<&Name, With<StreamedActor>>();
        let mut names: Vec<_> = query.iter(self.world()).map(Name::to_string).collect();
        names.retain(|name| name != SETTINGS);
        names.sort();
        names
    }

    pub fn named(&mut self, name: &str) -> Entity {
        let mut query = self.world().query::<(Entity, &Name)>();
        query.iter(self.world()).find(|(_, other)| other.as_str() == name).expect(name).0
    }

    pub fn actor(&mut self, name: &str) -> StreamedActor {
        let entity = self.named(name);
        *self.world().get(entity).unwrap()
    }

    #[track_caller]
    pub fn assert_at(&mut self, name: &str, expected: [f32; 3]) {
        let entity = self.named(name);
        let at = self.world().get::<GlobalTransform>(entity).unwrap().translation();
        assert!(at.abs_diff_eq(expected.into(), 1e-3), "{name} is at {at}, not {expected:?}");
    }

    pub fn mesh(&self, entity: Entity) -> &Mesh {
        let world = self.app.world();
        world.resource::<Assets<Mesh>>().get(&world.get::<Mesh3d>(entity).unwrap().0).unwrap()
    }

    /// The numbers of entities with a transform, but for the settings actor, and of meshes.
    pub fn counts(&mut self) -> (usize, usize) {
        let world = self.world();
        let mut placed = world.query_filtered::<Option<&Name>, With<Transform>>();
        let placed = placed.iter(world).filter(|name| name.map(Name::as_str) != Some(SETTINGS));
        (placed.count(), world.resource::<Assets<Mesh>>().len())
    }
}
