//! A headless app whose loader has no threads and a virtual clock.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bevy_app::{App, Last, TaskPoolPlugin};
use bevy_ecs::prelude::*;
use bevy_farfield::prelude::*;
use bevy_math::Vec3;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::prelude::*;
use farfield::loader::Loader;
use farfield::loader::sim::VirtualClock;

use crate::worlds::{NOWHERE, Pack, VILLAGE};

/// Only a test that has failed waits this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// What a watch has collected.
#[derive(Resource)]
struct Seen<T: Send + Sync + 'static>(Vec<T>);

pub struct Rig {
    pub app: App,
    pub clock: VirtualClock,
}

/// What a server has: no assets.
pub fn minimal_app() -> App {
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin, TransformPlugin));
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(250)));
    app
}

impl Rig {
    pub fn new(pack: &Pack) -> Self {
        Self::with(FarfieldPlugin::open(pack.path()))
    }

    pub fn with(plugin: FarfieldPlugin) -> Self {
        Self::within(minimal_app(), plugin)
    }

    pub fn within(app: App, plugin: FarfieldPlugin) -> Self {
        let clock = VirtualClock::new();
        let loader = Loader::builder().workers(0).clock(Arc::new(clock.clone())).build().unwrap();
        Self { clock, ..Self::threaded(app, plugin.configure(|builder| builder.loader(loader))) }
    }

    /// With the plugin's own loader.
    pub fn threaded(mut app: App, plugin: FarfieldPlugin) -> Self {
        app.add_plugins(plugin);
        let mut rig = Self { app, clock: VirtualClock::new() };
        rig.watch(|error: &StreamingError| Some(error.clone()));
        rig
    }

    /// Collects what `pick` makes of each message, for [`seen`](Self::seen).
    pub fn watch<M: Message, T: Send + Sync + 'static>(&mut self, pick: fn(&M) -> Option<T>) {
        self.app.insert_resource(Seen::<T>(Vec::new()));
        let collect = move |mut messages: MessageReader<M>, mut seen: ResMut<Seen<T>>| {
            seen.0.extend(messages.read().filter_map(pick));
        };
        self.app.add_systems(Last, collect);
    }

    pub fn seen<T: Send + Sync + 'static>(&self) -> &[T] {
        &self.app.world().resource::<Seen<T>>().0
    }

    pub fn errors(&self) -> &[StreamingError] {
        self.seen()
    }

    #[track_caller]
    pub fn assert_one_error(&self, words: &str) {
        let [error] = self.errors() else { panic!("one error, not {:?}", self.errors()) };
        assert!(error.to_string().contains(words), "{error}");
    }

    pub fn world(&mut self) -> &mut World {
        self.app.world_mut()
    }

    pub fn streaming(&mut self) -> Mut<'_, Streaming> {
        self.world().resource_mut()
    }

    pub fn status(&self) -> Status {
        self.app.world().resource::<Streaming>().status().clone()
    }

    pub fn frame(&mut self) {
        self.app.update();
        while self.streaming().runtime().loader().run_job() {}
    }

    /// Files are opened on other threads, so that takes no certain number of frames.
    #[track_caller]
    pub fn run_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let began = Instant::now();
        while !is_done(self) {
            assert!(began.elapsed() < PATIENCE, "it is still {:?}", self.status());
            self.frame();
            std::thread::yield_now();
        }
    }

    /// Runs until loading has ended, and then long enough for garbage to go.
    #[track_caller]
    pub fn settle(&mut self) {
        self.run_until(|rig| !rig.status().is_loading());
        (0..30).for_each(|_| self.frame());
    }

    pub fn viewer(&mut self, at: Vec3) -> Entity {
        self.world().spawn((StreamingViewer::default(), Transform::from_translation(at))).id()
    }

    /// Adds a viewer there, and settles.
    pub fn enter(&mut self, at: Vec3) -> Entity {
        let viewer = self.viewer(at);
        self.settle();
        viewer
    }

    pub fn put(&mut self, entity: Entity, at: impl Into<Vec3>) {
        self.world().get_mut::<Transform>(entity).unwrap().translation = at.into();
    }

    pub fn visit(&mut self, viewer: Entity, at: Vec3) {
        self.put(viewer, at);
        self.settle();
    }

    /// Unloads the village, and loads it again.
    #[track_caller]
    pub fn leave_and_return(&mut self, viewer: Entity) {
        self.visit(viewer, NOWHERE);
        assert_eq!(self.actors(), [""; 0]);
        self.visit(viewer, VILLAGE);
    }

    /// The names of the actors, sorted, but for the settings actor that every map has.
    pub fn actors(&mut self) -> Vec<String> {
        let mut query = self.world().query_filtered::<&Name, With<StreamedActor>>();
        let mut names: Vec<_> = query.iter(self.world()).map(Name::to_string).collect();
        assert_eq!(names.len(), self.streaming().actor_count(), "farfield counts otherwise");
        names.retain(|name| name != "WorldSettings");
        names.sort();
        names
    }

    #[track_caller]
    pub fn named(&mut self, name: &str) -> Entity {
        let mut query = self.world().query::<(Entity, &Name)>();
        query.iter(self.world()).find(|(_, other)| other.as_str() == name).expect(name).0
    }

    #[track_caller]
    pub fn edit(&mut self, name: &str) -> EntityWorldMut<'_> {
        let entity = self.named(name);
        self.world().entity_mut(entity)
    }

    #[track_caller]
    pub fn get<C: Component + Clone>(&mut self, name: &str) -> Option<C> {
        self.edit(name).get().cloned()
    }

    #[track_caller]
    pub fn place(&mut self, name: &str, at: [f32; 3]) {
        let entity = self.named(name);
        self.put(entity, at);
    }

    #[track_caller]
    pub fn assert_at(&mut self, name: &str, expected: [f32; 3]) {
        let at = self.get::<GlobalTransform>(name).unwrap().translation();
        assert!(at.abs_diff_eq(expected.into(), 1e-3), "{name} is at {at}, not {expected:?}");
    }

    pub fn entity_count(&self) -> u32 {
        self.app.world().entities().count_spawned()
    }
}
