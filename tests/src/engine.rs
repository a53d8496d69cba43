//! A stand-in engine that checks and records every change.

use std::collections::BTreeMap;
use std::time::Duration;

use farfield::check::Checker;
use farfield::inspect::Inspector;
use farfield::loader::Archive;
use farfield::loader::sim::VirtualClock;
use farfield::{
    Actor, ActorHandle, ActorId, AssetHandle, Change, Frame, Interest, LEVEL_KIND, LevelState,
    Notice, WorldId,
};

/// In virtual time a frame that goes round in circles never spends its budget.
const MOST_CHANGES: usize = 50_000;

/// One thing that the engine was told, by the name of its asset, actor or level.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "each is the change of that name")]
pub enum Event {
    Upload(String),
    Release(String),
    Spawn(String),
    Despawn(String),
    Update(String),
    Reparent(String),
    Transfer(String),
    Activate(String),
    Deactivate(String),
    Level(String, LevelState),
    Interest(Interest),
    OriginShift([f64; 3]),
    Notice(Notice),
}

/// An actor that the engine has.
#[derive(Clone, Debug)]
pub struct Seen {
    /// As it was in the last change that had it.
    pub actor: Actor,
    /// Where an engine with single precision has it, relative to the origin.
    pub position: [f32; 3],
}

/// What a test has the engine do on a change, after its usual work.
pub type Hook = Box<dyn FnMut(&Change, &mut Frame<'_>, &mut Checker)>;

/// It panics at the first broken promise.
pub struct Engine {
    /// The judge of the stream.
    pub checker: Checker,
    /// All that it has been told, in order.
    pub log: Vec<Event>,
    /// The virtual time that spawning or despawning one actor takes.
    pub actor_cost: Duration,
    /// Whether it defers every upload.
    pub defers: bool,
    /// The uploads that it has deferred, by name.
    pub deferred: Vec<(String, AssetHandle)>,
    /// Called on every change.
    pub hook: Option<Hook>,
    /// The most actors that one batch has had.
    pub largest_batch: usize,
    actors: BTreeMap<(WorldId, ActorHandle), Seen>,
    clock: VirtualClock,
}

impl Engine {
    /// The checker learns from the archive itself what each level and asset should come with.
    pub(crate) fn new(archive: &Archive, clock: VirtualClock) -> Self {
        let (mut checker, inspector) = (Checker::new(), Inspector::new(archive));
        for entry in archive.entries().map(|entry| entry.expect("a sound index")) {
            if entry.kind() != LEVEL_KIND {
                entry
                    .dependencies()
                    .for_each(|dependency| checker.expect_dependency(entry.name(), dependency));
            }
        }
        let map = inspector.map(&inspector.maps().expect("a map list")[0]).expect("a map");
        for level in map.levels() {
            let contents = inspector.level(&level).expect("a level");
            checker.expect_actors(level.name(), contents.actors().map(|actor| actor.id()));
        }
        Self {
            checker,
            log: Vec::new(),
            actor_cost: Duration::ZERO,
            defers: false,
            deferred: Vec::new(),
            hook: None,
            largest_batch: 0,
            actors: BTreeMap::new(),
            clock,
        }
    }

    /// Takes all of a frame's changes.
    pub fn take(&mut self, frame: &mut Frame<'_>) {
        let mut taken = 0;
        while let Some(change) = frame.next() {
            let tail = &self.log[self.log.len().saturating_sub(12)..];
            if let Err(violation) = self.checker.observe(&change) {
                panic!("{violation}\nafter {tail:?}");
            }
            taken += 1;
            assert!(taken < MOST_CHANGES, "the frame never ends: {tail:?}");
            self.apply(&change, frame);
            if let Some(hook) = &mut self.hook {
                hook(&change, frame, &mut self.checker);
            }
        }
        self.checker.check_frame().expect("the frame ends whole");
    }

    fn apply(&mut self, change: &Change, frame: &mut Frame<'_>) {
        let (batch, event): (_, fn(String) -> Event) = match change {
            Change::Spawn(batch) => (batch, Event::Spawn),
            Change::Despawn(batch) => (batch, Event::Despawn),
            Change::Update(batch) => (batch, Event::Update),
            Change::Reparent(batch) => (batch, Event::Reparent),
            Change::Transfer(batch) => (batch, Event::Transfer),
            Change::Activate(batch) => (batch, Event::Activate),
            Change::Deactivate(batch) => (batch, Event::Deactivate),
            other => {
                let event = self.apply_other(other, frame);
                return self.log.push(event);
            }
        };
        for actor in batch {
            self.log.push(event(actor.name().into()));
            let key = (batch.world(), actor.handle());
            if matches!(change, Change::Despawn(_)) {
                self.actors.remove(&key);
            } else {
                let [.., x, y, z, _] = actor.matrix();
                self.actors.insert(key, Seen { actor: actor.clone(), position: [x, y, z] });
            }
        }
        if matches!(change, Change::Spawn(_) | Change::Despawn(_)) {
            self.largest_batch = self.largest_batch.max(batch.len());
            self.clock.advance(self.actor_cost * batch.len() as u32);
        }
    }

    fn apply_other(&mut self, change: &Change, frame: &mut Frame<'_>) -> Event {
        match change {
            Change::Upload(upload) => {
                let name = upload.asset().name().to_owned();
                if self.defers {
                    let handle = frame.defer(upload).expect("it is the last change");
                    self.checker.set_deferred(handle, true);
                    self.deferred.push((name.clone(), handle));
                }
                Event::Upload(name)
            }
            Change::Release(asset) => Event::Release(asset.name().into()),
            Change::Level(level) => Event::Level(level.name().into(), level.state()),
            Change::Interest(interest) => Event::Interest(*interest),
            Change::Notice(_, notice) => Event::Notice(notice.clone()),
            Change::OriginShift(shift) => {
                for (_, seen) in
                    self.actors.iter_mut().filter(|((world, _), _)| *world == shift.world())
                {
                    let moved = |axis: usize| {
                        (f64::from(seen.position[axis]) + shift.offset()[axis]) as f32
                    };
                    seen.position = std::array::from_fn(moved);
                }
                Event::OriginShift(shift.origin())
            }
            other => panic!("the test engine does not know {other:?}"),
        }
    }

    /// Removes an actor and all below it, as the engine's own doing.
    pub fn remove(&mut self, world: WorldId, handle: ActorHandle) {
        self.checker.on_removed(world, handle);
        self.actors
            .retain(|&(of, handle), _| of != world || self.checker.is_spawned(world, handle));
    }

    /// Its actors, in all worlds.
    pub fn actors(&self) -> impl Iterator<Item = &Seen> {
        self.actors.values()
    }

    /// Its actor of that id.
    pub fn actor(&self, id: ActorId) -> Option<&Seen> {
        self.actors().find(|seen| seen.actor.id() == id)
    }

    /// Whether it has an actor of that name.
    pub fn has(&self, name: &str) -> bool {
        self.actors().any(|seen| seen.actor.name() == name)
    }

    /// How often it has been told this.
    pub fn count(&self, event: &Event) -> usize {
        self.log.iter().filter(|other| *other == event).count()
    }

    /// Panics unless the log has these, in this order, among others.
    #[track_caller]
    pub fn assert_order(&self, events: &[Event]) {
        let mut log = self.log.iter();
        for event in events {
            assert!(
                log.any(|other| other == event),
                "no {event:?} where it is due in {:#?}",
                self.log
            );
        }
    }

    /// The notices that it has been sent.
    pub fn notices(&self) -> impl Iterator<Item = &Notice> {
        self.log
            .iter()
            .filter_map(|event| if let Event::Notice(notice) = event { Some(notice) } else { None })
    }
}
