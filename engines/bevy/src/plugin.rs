//! The plugin.

use std::fmt;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use bevy_app::{App, AppExit, Last, MainScheduleOrder, Plugin, PostUpdate};
use bevy_asset::AssetEventSystems;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{ScheduleLabel, SingleThreadedExecutor};
use bevy_transform::TransformSystems;
use farfield::game::{ContextKind, Engine, EngineBuilder};
use farfield::loader::Loader;
use farfield::{Error, RuntimeBuilder};

use crate::content::api::ContentSettings;
use crate::mapping::Mappings;
use crate::messages::{
    GameEvent, LevelChanged, OriginShifted, Saved, StreamingChange, StreamingError, StreamingNotice,
};
use crate::opening::Archive;
use crate::streaming::Streaming;
use crate::{
    Activated, OriginAnchor, RequestedLevel, StreamingViewer, UnsavedTransform, Unshifted, content,
    frame, messages, moves,
};

/// Where a frame's changes are carried out: in `PostUpdate`, before transforms are propagated, so
/// that an actor is in its place in the frame that spawns it.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StreamingSystems;

/// After `Last`, where windows ask to exit.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct BeforeExit;

type Hooks<B> = Mutex<Vec<Box<dyn FnOnce(B) -> B + Send>>>;

fn add<B>(hooks: &mut Hooks<B>, hook: impl FnOnce(B) -> B + Send + 'static) {
    hooks.get_mut().unwrap_or_else(PoisonError::into_inner).push(Box::new(hook));
}

fn apply<B>(hooks: &Hooks<B>, builder: B) -> B {
    let hooks = std::mem::take(&mut *hooks.lock().unwrap_or_else(PoisonError::into_inner));
    hooks.into_iter().fold(builder, |builder, hook| hook(builder))
}

/// Streams an archive's map around every [`StreamingViewer`], and adds the
/// [`Streaming`] resource. By default nothing is open until [`Streaming::open`].
///
/// Add it after Bevy's own plugins: it loads only the kinds of asset that the app has a use for.
///
/// Settings that allow no world at all, like an archive that cannot be opened, are a
/// [`StreamingError`], and make the status [`Failed`](crate::Status::Failed).
#[must_use]
pub struct FarfieldPlugin {
    archive: Option<Archive>,
    budget: Duration,
    loading_budget: Duration,
    content: ContentSettings,
    kind: ContextKind,
    runtime: Hooks<RuntimeBuilder>,
    game: Hooks<EngineBuilder>,
    /// How many kinds of asset the app had a use for when this was added.
    kinds_when_added: OnceLock<usize>,
}

impl Default for FarfieldPlugin {
    fn default() -> Self {
        Self {
            archive: None,
            budget: Duration::from_millis(2),
            loading_budget: Duration::from_millis(16),
            content: ContentSettings::default(),
            kind: ContextKind::Preview,
            runtime: Hooks::default(),
            game: Hooks::default(),
            kinds_when_added: OnceLock::new(),
        }
    }
}

impl FarfieldPlugin {
    /// Starts to open an archive as soon as it is added, and does not wait for that.
    pub fn open(archive: impl Into<Archive>) -> Self {
        Self { archive: Some(archive.into()), ..Self::default() }
    }

    /// The time that a frame may spend on streaming, with the hooks and observers that it sets
    /// off: 2 ms by default.
    pub fn budget(self, budget: Duration) -> Self {
        Self { budget, ..self }
    }

    /// The budget while the status is [`Loading`](crate::Status::Loading), if it is the larger:
    /// 16 ms by default.
    pub fn loading_budget(self, loading_budget: Duration) -> Self {
        Self { loading_budget, ..self }
    }

    /// Chooses what content is loaded, and what it becomes.
    pub fn content(self, content: ContentSettings) -> Self {
        Self { content, ..self }
    }

    /// Changes farfield's settings, such as the memory cap, the loader, and how remote archives are
    /// fetched and cached. The map and the patches are the [`Archive`]'s to give.
    pub fn configure(
        mut self,
        configure: impl FnOnce(RuntimeBuilder) -> RuntimeBuilder + Send + 'static,
    ) -> Self {
        add(&mut self.runtime, configure);
        self
    }

    /// Reloads the archive and its patches when they change on disk. What has changed is replaced
    /// within the budget, and keeps its entity.
    #[cfg(feature = "watch")]
    pub fn watch(self, watch: bool) -> Self {
        self.configure(move |builder| builder.watch(watch))
    }

    /// Has maps run their game modes and level scripts, which you register here. Without it none
    /// runs, whatever a map names. The builder's runtime is [`configure`](Self::configure)'s to set.
    pub fn game(
        mut self,
        configure: impl FnOnce(EngineBuilder) -> EngineBuilder + Send + 'static,
    ) -> Self {
        add(&mut self.game, configure);
        Self { kind: ContextKind::Game, ..self }
    }

    fn streaming(&self, world: &World) -> Result<Streaming, Error> {
        // Bevy has a thread for every core, and a frame waits for whichever of them a worker displaces.
        let runtime = RuntimeBuilder::default().configure_loader(|it| it.workers_give_way(true));
        let runtime = apply(&self.runtime, content::configure(world, runtime));
        let engine = apply(&self.game, Engine::builder().runtime(runtime)).build()?;
        let mut streaming = Streaming::new(engine, self.kind)?;
        streaming.set_budget(self.budget);
        streaming.set_loading_budget(self.loading_budget);
        if let Some(archive) = &self.archive {
            streaming.open(archive.clone());
        }
        Ok(streaming)
    }
}

/// Stands in for one that could not start, so that the game's systems still run.
fn idle_streaming() -> Result<Streaming, Error> {
    let loader = Loader::builder().workers(0).build()?;
    let engine = Engine::builder().runtime(RuntimeBuilder::default().loader(loader)).build()?;
    Streaming::new(engine, ContextKind::Preview)
}

impl Plugin for FarfieldPlugin {
    fn build(&self, app: &mut App) {
        content::register(app, self.content.clone());
        self.kinds_when_added.get_or_init(|| content::kinds(app.world()).len());
        app.register_type::<Activated>()
            .register_type::<OriginAnchor>()
            .register_type::<RequestedLevel>()
            .register_type::<StreamingViewer>()
            .register_type::<UnsavedTransform>()
            .register_type::<Unshifted>();
        app.add_message::<GameEvent>()
            .add_message::<LevelChanged>()
            .add_message::<OriginShifted>()
            .add_message::<Saved>()
            .add_message::<StreamingChange>()
            .add_message::<StreamingError>()
            .add_message::<StreamingNotice>()
            .add_observer(moves::note_new_parent)
            .add_observer(moves::note_lost_parent);

        let streaming = self.streaming(app.world()).unwrap_or_else(|error| {
            let error = StreamingError::Start(error);
            messages::report(app.world_mut(), error.clone());
            let mut idle = idle_streaming().expect("it has default settings, and starts no thread");
            idle.refuse_archives(error);
            idle
        });
        app.insert_resource(streaming).init_resource::<Mappings>();

        let order = StreamingSystems.before(TransformSystems::Propagate).before(AssetEventSystems);
        app.configure_sets(PostUpdate, order)
            .add_systems(PostUpdate, frame::stream.in_set(StreamingSystems))
            .add_systems(BeforeExit, frame::exit.run_if(on_message::<AppExit>))
            .edit_schedule(BeforeExit, |it| _ = it.set_executor(SingleThreadedExecutor::new()));
        app.world_mut().resource_mut::<MainScheduleOrder>().insert_after(Last, BeforeExit);
    }

    fn finish(&self, app: &mut App) {
        if self.kinds_when_added.get() != Some(&content::kinds(app.world()).len()) {
            messages::report(app.world_mut(), StreamingError::AddedTooEarly);
        }
    }
}

impl fmt::Debug for FarfieldPlugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("FarfieldPlugin");
        fields.field("archive", &self.archive).field("budget", &self.budget).finish_non_exhaustive()
    }
}
