//! Streaming that is authored in an editor or in a manifest.

mod blender;
mod collision;
mod extras;
mod folders;
mod manifest;
mod references;

use std::collections::BTreeMap;
use std::time::Duration;

use farfield_loader::Kind;
use farfield_streaming::{Viewer, ViewerId};
use farfield_world::{Area, Change, Frame, World};
use serde_json::{Value, json};

use crate::support::*;

/// A node that draws the unit triangle, `size` metres across, at `x` metres along X.
fn thing(name: &str, x: f64, size: f64, extras: Value) -> Value {
    json!({"name": name, "mesh": 0, "translation": [x, 0, 0], "scale": [size, size, size], "extras": extras})
}

fn group(name: &str, children: &[usize], extras: Value) -> Value {
    json!({"name": name, "children": children, "extras": extras})
}

fn cook(nodes: impl IntoIterator<Item = Value>) -> Cooked {
    Gltf::of(nodes.into_iter().collect()).cook()
}

/// The range of the level that an actor is in; `None` if that does not stream by distance.
fn range_of(cooked: &Cooked, actor: &str) -> Option<f64> {
    cooked.map().find_level(&cooked.actor(actor).level).ok().unwrap().range()
}

fn assert_warns(cooked: &Cooked, words: &[&str]) {
    let warnings = cooked.summary.warnings();
    let found = warnings.iter().any(|line| words.iter().all(|word| line.contains(word)));
    assert!(found, "no warning has {words:?}: {warnings:?}");
}

/// Someone in a cooked world.
struct Walker {
    world: World,
    viewer: ViewerId,
    uploads: BTreeMap<String, (Kind, Vec<u8>)>,
}

impl Walker {
    fn new(project: &Project, at: [f64; 3]) -> Self {
        Self::in_world(World::open(project.path("out.pack")).unwrap(), at)
    }

    fn in_world(mut world: World, at: [f64; 3]) -> Self {
        let viewer = world.add_viewer(Viewer::at(at)).unwrap();
        let mut walker = Self { world, viewer, uploads: BTreeMap::new() };
        walker.go(at);
        walker
    }

    /// Stays there for longer than any cool-down.
    fn go(&mut self, to: [f64; 3]) {
        (0..60).for_each(|_| self.step(to));
    }

    /// One frame of a quarter of a second, and all the loading that it asks for.
    fn step(&mut self, to: [f64; 3]) {
        self.world.move_viewer(self.viewer, to).unwrap();
        let mut drain = |frame: &mut Frame<'_>| {
            while let Some(change) = frame.next() {
                if let Change::Upload(upload) = change {
                    let content = (upload.asset().kind(), upload.bytes().unwrap().to_vec());
                    self.uploads.insert(upload.asset().name().to_owned(), content);
                }
            }
        };
        drain(&mut self.world.frame(Duration::from_millis(250), Duration::from_secs(1)));
        let mut flush = self.world.flush(Area::All, Duration::from_secs(60));
        drain(&mut flush);
        flush.finish().unwrap();
    }

    fn sees(&self, name: &str) -> bool {
        self.world.actors_named(name).next().is_some()
    }
}
