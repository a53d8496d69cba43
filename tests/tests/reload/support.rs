//! A rig whose archive can be saved again.

use std::collections::BTreeSet;
use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use farfield::loader::sim::SimSource;
use farfield::loader::{Archive, Read, ReadId, Source};
use farfield::{Error, Notice, Promise, RuntimeBuilder};
use farfield_tests::{Blueprint, Event, Rig};
use tempfile::TempDir;

/// A source with latencies, like a server: reopening it gives whatever was published last.
#[derive(Clone)]
pub struct Published {
    disk: SimSource,
    latest: Arc<Mutex<SimSource>>,
}

impl Published {
    pub fn new(disk: &SimSource) -> Self {
        Self { disk: disk.clone(), latest: Arc::new(Mutex::new(disk.clone())) }
    }

    pub fn publish(&self, disk: &SimSource) {
        disk.set_latency(Duration::from_micros(100), Duration::from_millis(5));
        *self.latest.lock().unwrap() = disk.clone();
    }
}

impl Source for Published {
    fn name(&self) -> String {
        "world.pack".into()
    }

    fn reopen(&self) -> Option<Box<dyn Source>> {
        Some(Box::new(Self { disk: self.latest.lock().unwrap().clone(), ..self.clone() }))
    }

    fn submit(&self, read: Read) {
        self.disk.submit(read);
    }

    fn cancel(&self, read: ReadId) {
        self.disk.cancel(read);
    }
}

pub struct Studio {
    rig: Rig,
    folder: TempDir,
    server: Option<Published>,
}

impl Studio {
    /// Runs `world.pack` in a folder of its own, with a viewer at the origin, and lets it settle.
    pub fn new(blueprint: Blueprint) -> Self {
        Self::with(blueprint, |builder| builder).seen_from(0.0)
    }

    /// With no viewer. The folder `loose` beside the archive is mounted over it.
    pub fn with(
        blueprint: Blueprint,
        set_up: impl FnOnce(RuntimeBuilder) -> RuntimeBuilder,
    ) -> Self {
        let (folder, archive) = (tempfile::tempdir().unwrap(), blueprint.build());
        let paths = ["world.pack", "loose"].map(|name| folder.path().join(name));
        std::fs::write(&paths[0], &archive).unwrap();
        std::fs::create_dir(&paths[1]).unwrap();
        let rig = Rig::mounting(archive, 1, set_up, |loader, _| {
            paths.iter().for_each(|path| _ = loader.mount(path).unwrap());
        });
        Self { rig, folder, server: None }
    }

    /// With no viewer, on a source that nothing reads ahead of need.
    pub fn served(
        blueprint: Blueprint,
        seed: u64,
        set_up: impl FnOnce(RuntimeBuilder) -> RuntimeBuilder,
    ) -> Self {
        let mut server = None;
        let rig = Rig::mounting(blueprint.build(), seed, set_up, |loader, disk| {
            loader.mount_source(server.insert(Published::new(disk)).clone()).unwrap();
        });
        Self { rig, folder: tempfile::tempdir().unwrap(), server }
    }

    pub fn seen_from(mut self, x: f64) -> Self {
        self.viewer(x);
        self.settle();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Replaces a file as a careful editor does.
    pub fn put(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path("draft"), bytes).unwrap();
        std::fs::rename(self.path("draft"), self.path(name)).unwrap();
    }

    /// Replaces the archive. If it is served, `disk` is the new one from now on.
    pub fn save(&mut self, blueprint: Blueprint) {
        self.engine.checker.forget_expectations();
        match &self.server {
            Some(server) => {
                self.rig.disk = SimSource::new(blueprint.build(), &self.rig.clock, 2);
                server.publish(&self.rig.disk);
            }
            None => self.put("world.pack", blueprint.build()),
        }
    }

    /// Clears the log, reloads, and runs until all is at rest.
    pub fn reload(&mut self) -> Result<(), Error> {
        self.engine.log.clear();
        let promise = self.world.reload();
        self.finish(&promise)
    }

    pub fn finish(&mut self, promise: &Promise) -> Result<(), Error> {
        self.run_until(|_| promise.result().is_some());
        self.settle();
        promise.result().unwrap()
    }

    /// Saves and reloads, and checks after every frame that no actor which both versions show is
    /// missing.
    #[track_caller]
    pub fn recook(&mut self, blueprint: Blueprint) {
        self.save(blueprint);
        self.engine.log.clear();
        let (before, promise) = (self.names(), self.world.reload());
        let mut missed = BTreeSet::new();
        for _ in 0..5000 {
            if promise.result().is_none() {
                self.frame();
                missed.extend(before.difference(&self.names()).cloned());
            }
        }
        self.finish(&promise).unwrap();
        let holes: Vec<_> = missed.intersection(&self.names()).cloned().collect();
        assert!(holes.is_empty(), "{holes:?} went missing in {:#?}", self.engine.log);
    }

    pub fn names(&self) -> BTreeSet<String> {
        self.engine.actors().map(|seen| seen.actor.name().into()).collect()
    }

    /// The names in the log's events of one kind, sorted.
    pub fn told(&self, kind: fn(String) -> Event) -> Vec<&str> {
        let mut names = Vec::new();
        for event in &self.engine.log {
            use Event::*;
            if let Upload(name) | Release(name) | Spawn(name) | Despawn(name) | Transfer(name) =
                event
                && kind(name.clone()) == *event
            {
                names.push(name.as_str());
            }
        }
        names.sort_unstable();
        names
    }

    pub fn failures(&self) -> Vec<String> {
        let failure = |notice: &Notice| match notice {
            Notice::ReloadFailed { error, .. } => Some(error.to_string()),
            _ => None,
        };
        self.engine.notices().filter_map(failure).collect()
    }

    pub fn reloads(&self) -> usize {
        self.engine.notices().filter(|it| matches!(it, Notice::Reloaded { .. })).count()
    }

    /// Where on the X axis the engine has the actor.
    #[track_caller]
    pub fn x(&self, name: &str) -> f32 {
        self.engine.actors().find(|seen| seen.actor.name() == name).expect("it is spawned").position
            [0]
    }
}

impl Deref for Studio {
    type Target = Rig;

    fn deref(&self) -> &Rig {
        &self.rig
    }
}

impl DerefMut for Studio {
    fn deref_mut(&mut self) -> &mut Rig {
        &mut self.rig
    }
}

/// An archive with one byte of a package flipped.
pub fn corrupted(blueprint: Blueprint, package: &str) -> Vec<u8> {
    let mut bytes = blueprint.build();
    let payload = Archive::from_bytes("", bytes.clone()).unwrap().read(package).unwrap();
    let at = bytes.windows(payload.len()).position(|window| window == &payload[..]).unwrap();
    bytes[at] ^= 1;
    bytes
}

pub const NONE: [&str; 0] = [];
