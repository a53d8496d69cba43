//! Runs what a reader accepted, since packages that are each valid may still disagree.

use std::hint::black_box;
use std::sync::Arc;
use std::time::Duration;

use farfield::build::LevelDef;
use farfield::check::Checker;
use farfield::loader::sim::VirtualClock;
use farfield::loader::{BoxError, Loader, MemorySource};
use farfield::{
    AddedLevel, Change, Flushed, Frame, Generating, LayerState, Save, Value, Viewer, ViewerId,
    World,
};

use crate::sample::{self, actor, at, cube, id};

const MOST_CHANGES: usize = 100_000;

pub struct Session {
    pub world: World,
    viewer: ViewerId,
    checker: Checker,
}

impl Session {
    /// `None` if the map is refused.
    pub fn open(archive: Vec<u8>) -> Option<Self> {
        let builder = Loader::builder().workers(0).clock(Arc::new(VirtualClock::new()));
        let loader = builder.build().expect("a loader");
        loader.mount_source(MemorySource::new(sample::NAME, archive)).expect("a valid archive");
        let mut world = World::builder().loader(loader).open_mounted().ok()?;
        world.set_generator("field", |_: &Generating| -> Result<LevelDef, BoxError> {
            Ok(LevelDef::new("field").actor(actor("reed", 30.0)))
        });
        let viewer = world.add_viewer(Viewer::at([0.0; 3])).expect("a finite place");
        Some(Self { world, viewer, checker: Checker::new() })
    }

    /// Goes to a place on the X axis, and runs until nothing more happens.
    pub fn visit(&mut self, x: f64) {
        self.world.move_viewer(self.viewer, [x, 0.0, 0.0]).expect("a finite place");
        let mut quiet = 0;
        for _ in 0..500 {
            let mut frame = self.world.frame(Duration::from_secs(20), Duration::MAX);
            let mut busy = take(&mut frame, &mut self.checker) > 0;
            drop(frame);
            while self.world.runtime().loader().run_job() {
                busy = true;
            }
            quiet = if busy { 0 } else { quiet + 1 };
            if quiet == 2 {
                return;
            }
        }
        panic!("the world never comes to rest");
    }

    /// Makes one change of each kind that a save holds. In a damaged world any may be refused.
    pub fn edit(&mut self) {
        let world = &mut self.world;
        _ = world.set_property(id("chest"), "label", Value::from("opened"));
        _ = world.remove_property(id("chest"), "locked");
        _ = world.set_state(id("chest"), b"state");
        _ = world.set_transform(id("lid"), at(2.0));
        _ = world.set_transform(id("cart"), at(880.0));
        _ = world.destroy(id("mast"));
        _ = world.spawn(actor("crate", 3.0).asset("wood").mobile(true));
        _ = world.spawn_from("hut", actor("shed", 7.0));
        _ = world.add_level(AddedLevel::instance("annex", "hut", at(40.0)));
        _ = world.add_level(AddedLevel::instance("copy", "house", at(60.0)));
        _ = world.add_level(AddedLevel::generated("marsh", "field", cube(30.0, 5.0)));
        _ = world.set_layer("night", LayerState::Active);
        self.visit(0.0);
        _ = self.world.reparent(id("crate"), Some(id("chest").into()));
        _ = self.world.destroy(id("door").in_instance("annex"));
    }

    pub fn saved(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.world.save().write_to(&mut bytes).expect("any world can be saved");
        bytes
    }

    /// Tours the map, saves, and closes. What it saves must read back, and nothing may be left.
    pub fn finish(mut self) {
        [0.0, 900.0, -9000.0, 0.0].into_iter().for_each(|x| self.visit(x));
        Save::read_from(&*self.saved()).expect("a save that was written reads back");
        let mut frame = self.world.close();
        take(&mut frame, &mut self.checker);
        assert_eq!(frame.flushed(), Some(Flushed::Ready));
        drop(frame);
        self.checker.check_closed().expect("the engine has nothing left");
        assert_eq!(self.world.stats().memory.live_bytes, 0);
    }
}

/// Plays an archive from start to end, if it opens.
pub fn play(archive: Vec<u8>) {
    if let Some(mut session) = Session::open(archive) {
        session.visit(0.0);
        session.edit();
        session.finish();
    }
}

fn take(frame: &mut Frame<'_>, checker: &mut Checker) -> usize {
    let mut taken = 0;
    while let Some(change) = frame.next() {
        checker.observe(&change).expect("the stream keeps its promises");
        if let Change::Spawn(actors) | Change::Update(actors) = &change {
            for actor in actors {
                black_box((actor.matrix(), actor.local_trs(), actor.bounds(), actor.level_name()));
                black_box((actor.assets().count(), actor.properties().count()));
            }
        }
        taken += 1;
        assert!(taken < MOST_CHANGES, "the frame never ends");
    }
    taken
}
