//! The real watcher, on real files and threads. Each test waits for conditions, never for a time.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use farfield::check::Checker;
use farfield::{ActorHandle, Area, AssetHandle, Change, Notice, Viewer, World};
use farfield_cook::Cooker;
use farfield_tests::{Blueprint, FRAME};

/// Longer than any test takes, so that a hang becomes a failure.
const LONG: Duration = Duration::from_secs(120);

/// An engine that knows only uploads, spawns, despawns and releases.
struct Viewing {
    world: World,
    checker: Checker,
    assets: BTreeMap<AssetHandle, Vec<u8>>,
    /// Each actor's name, its place on the X axis and its first asset.
    actors: BTreeMap<ActorHandle, (String, f32, AssetHandle)>,
    uploads: Vec<Vec<u8>>,
    failures: Vec<String>,
}

impl Viewing {
    fn open(archive: &Path, over: Option<&Path>) -> Self {
        let builder = World::builder().watch(true).settle_time(Duration::from_millis(30));
        let mut world =
            over.into_iter().fold(builder, |it, path| it.patch(path)).open(archive).unwrap();
        world.add_viewer(Viewer::at([0.0; 3])).unwrap();
        let (checker, assets, actors, uploads, failures) = Default::default();
        let mut viewing = Self { world, checker, assets, actors, uploads, failures };
        viewing.until(|it| it.world.readiness(Area::All).is_ready());
        viewing
    }

    fn frame(&mut self) {
        let mut frame = self.world.frame(FRAME, Duration::from_millis(2));
        while let Some(change) = frame.next() {
            self.checker.observe(&change).unwrap();
            match change {
                Change::Upload(upload) => {
                    self.uploads.push(upload.bytes().unwrap().to_vec());
                    self.assets.insert(upload.asset().handle(), upload.bytes().unwrap().to_vec());
                }
                Change::Spawn(actors) => self.actors.extend(actors.iter().filter_map(|it| {
                    Some((
                        it.handle(),
                        (it.name().into(), it.matrix()[12], it.assets().next()?.handle()),
                    ))
                })),
                Change::Despawn(actors) => {
                    actors.iter().for_each(|it| _ = self.actors.remove(&it.handle()))
                }
                Change::Release(asset) => _ = self.assets.remove(&asset.handle()),
                Change::Notice(_, Notice::ReloadFailed { error, .. }) => {
                    self.failures.push(error.to_string())
                }
                _ => {}
            }
        }
        self.checker.check_frame().unwrap();
    }

    #[track_caller]
    fn until(&mut self, done: impl Fn(&Self) -> bool) {
        let began = Instant::now();
        while !done(self) {
            assert!(began.elapsed() < LONG, "it never happened: {:?}", self.failures);
            self.frame();
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// Where the engine draws an actor, and with what.
    fn drawn(&self, name: &str) -> Option<(f32, &[u8])> {
        let (_, x, asset) = self.actors.values().find(|actor| actor.0 == name)?;
        Some((*x, &self.assets[asset]))
    }

    /// Waits for the first floor's mesh to have this length, with the floor there all the while.
    #[track_caller]
    fn until_mesh_has(&mut self, bytes: usize) {
        self.until(|it| it.drawn("t0.floor").expect("there is no hole").1.len() == bytes);
    }

    /// Saves the archive with a mesh of this length, and waits for the end of that reload.
    #[cfg(unix)]
    #[track_caller]
    fn save_and_see(&mut self, archive: &Path, bytes: usize) {
        fs::write(archive, Blueprint::strip(1, bytes).build()).unwrap();
        self.until_mesh_has(bytes);
        self.until(|it| !it.world.runtime().is_reloading());
    }
}

/// H1.
#[test]
fn an_archive_saved_by_rename_by_delete_and_create_or_slowly_arrives_only_when_whole() {
    let folder = tempfile::tempdir().unwrap();
    let (path, draft) = (folder.path().join("world.pack"), folder.path().join("draft"));
    let archive = |bytes| Blueprint::strip(1, bytes).build();
    fs::write(&path, archive(1000)).unwrap();
    let mut viewing = Viewing::open(&path, None);

    fs::write(&draft, archive(2000)).unwrap();
    fs::rename(&draft, &path).unwrap();
    viewing.until_mesh_has(2000);
    assert_eq!(viewing.failures, [""; 0]);

    fs::remove_file(&path).unwrap();
    viewing.until(|it| !it.failures.is_empty());
    assert!(viewing.failures[0].contains("world.pack") && viewing.drawn("t0.floor").is_some());
    fs::write(&path, archive(3000)).unwrap();
    viewing.until_mesh_has(3000);

    let mut file = File::create(&path).unwrap();
    for piece in archive(4000).chunks(500) {
        viewing.until_mesh_has(3000);
        file.write_all(piece).unwrap();
        viewing.frame();
    }
    drop(file);
    viewing.until_mesh_has(4000);
    assert_eq!(viewing.uploads.iter().map(Vec::len).collect::<Vec<_>>(), [1000, 2000, 3000, 4000]);
}

/// Views an archive under an empty folder. Gives the paths of both, and of a mesh in the folder.
fn under_loose_files(root: &Path) -> (Viewing, [PathBuf; 3]) {
    let [path, loose, mesh] = ["world.pack", "loose", "loose/t0.mesh"].map(|it| root.join(it));
    fs::write(&path, Blueprint::strip(1, 1000).build()).unwrap();
    fs::create_dir(&loose).unwrap();
    (Viewing::open(&path, Some(&loose)), [path, loose, mesh])
}

/// H1. Nothing in a loose file says that it is whole; only Linux says that it is still open.
#[test]
fn a_loose_file_saved_in_any_way_arrives_only_when_whole() {
    let folder = tempfile::tempdir().unwrap();
    let (mut viewing, [_, loose, mesh]) = under_loose_files(folder.path());

    fs::write(loose.join("draft"), [1; 10]).unwrap();
    fs::rename(loose.join("draft"), &mesh).unwrap();
    viewing.until_mesh_has(10);
    fs::remove_file(&mesh).unwrap();
    fs::write(&mesh, [2; 20]).unwrap();
    viewing.until_mesh_has(20);
    viewing.until(|it| !it.world.runtime().is_reloading());

    let mut file = File::create(&mesh).unwrap();
    for _ in 0..3 {
        file.write_all(&[3; 10]).unwrap();
        // Several times as long as it takes to settle.
        for _ in 0..if cfg!(target_os = "linux") { 50 } else { 0 } {
            std::thread::sleep(Duration::from_millis(2));
            viewing.frame();
        }
    }
    file.write_all(&[3; 10]).unwrap();
    drop(file);
    viewing.until_mesh_has(40);
    assert_eq!(viewing.uploads[1..], [vec![1; 10], vec![2; 20], vec![3; 40]]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_loose_file_that_is_made_long_before_it_is_written_does_not_arrive_empty() {
    let folder = tempfile::tempdir().unwrap();
    let (mut viewing, [path, _, mesh]) = under_loose_files(folder.path());
    viewing.save_and_see(&path, 2000);

    let mut file = File::create(&mesh).unwrap();
    for _ in 0..150 {
        std::thread::sleep(Duration::from_millis(2));
        viewing.frame();
    }
    file.write_all(&[1; 10]).unwrap();
    drop(file);
    viewing.until_mesh_has(10);
    assert_eq!(viewing.uploads.iter().map(Vec::len).collect::<Vec<_>>(), [1000, 2000, 10]);
}

#[cfg(unix)]
#[test]
fn an_archive_behind_a_link_may_be_deleted_and_made_again() {
    let folder = tempfile::tempdir().unwrap();
    let [link, real] = ["game/world.pack", "out/world.pack"].map(|it| folder.path().join(it));
    [&link, &real].iter().for_each(|it| fs::create_dir(it.parent().unwrap()).unwrap());
    fs::write(&real, Blueprint::strip(1, 1000).build()).unwrap();
    std::os::unix::fs::symlink("../out/world.pack", &link).unwrap();
    let mut viewing = Viewing::open(&link, None);
    for bytes in [2000, 3000] {
        fs::remove_file(&real).unwrap();
        viewing.until(|it| it.world.runtime().reload_error().is_some());
        viewing.save_and_see(&real, bytes);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_link_or_a_folder_on_the_way_to_an_archive_may_be_swapped() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    for (build, bytes) in [("a", 1000), ("b", 3000), ("c", 4000)] {
        fs::create_dir_all(at(build).join("out")).unwrap();
        fs::write(at(build).join("out/world.pack"), Blueprint::strip(1, bytes).build()).unwrap();
    }
    std::os::unix::fs::symlink("a", at("current")).unwrap();
    let mut viewing = Viewing::open(&at("current/out/world.pack"), None);
    viewing.save_and_see(&at("a/out/world.pack"), 2000);

    std::os::unix::fs::symlink("b", at("next")).unwrap();
    fs::rename(at("next"), at("current")).unwrap();
    viewing.until_mesh_has(3000);
    fs::rename(at("b"), at("old")).unwrap();
    fs::rename(at("c"), at("b")).unwrap();
    viewing.until_mesh_has(4000);
    viewing.save_and_see(&at("b/out/world.pack"), 5000);
}

#[test]
fn watching_goes_on_after_the_folder_is_deleted_and_made_again() {
    let folder = tempfile::tempdir().unwrap();
    let (out, path) = (folder.path().join("out"), folder.path().join("out/world.pack"));
    let save = |bytes| {
        fs::create_dir_all(&out).unwrap();
        fs::write(&path, Blueprint::strip(1, bytes).build()).unwrap();
    };
    save(1000);
    let mut viewing = Viewing::open(&path, None);
    for bytes in [2000, 3000] {
        fs::remove_dir_all(&out).unwrap();
        viewing.until(|it| it.world.runtime().reload_error().is_some());
        save(bytes);
        viewing.until_mesh_has(bytes);
    }
}

#[test]
fn a_designers_saves_reach_the_running_world_through_a_watching_cook() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str| folder.path().join(name);
    // A file that is written in place is empty for a moment, which a busy machine may stretch.
    let save = |name: &str, text: &str| {
        fs::write(file(".draft"), text).unwrap();
        fs::rename(file(".draft"), file(name)).unwrap();
    };
    let scene = |mill_x: u32| {
        let lines = [("mill", mill_x), ("barn", 20), ("shed", 30)].map(|(name, x)| {
            format!(r#"{{"id": "{name}", "translation": [{x}, 0, 0], "assets": ["{name}.mesh"]}}"#)
        });
        save("farm.jsonl", &lines.join("\n"));
    };
    scene(10);
    ["mill", "barn", "shed"].iter().for_each(|it| save(&format!("{it}.mesh"), it));
    let mut watch = Cooker::new().watch(&file("farm.jsonl"), &file("farm.pack")).unwrap();
    watch.cook().unwrap();
    let mut viewing = Viewing::open(&file("farm.pack"), None);
    let shed = viewing.world.actors_named("shed").next().unwrap().handle();
    viewing.world.destroy(shed).unwrap();

    std::thread::scope(|scope| {
        scope.spawn(|| {
            for _ in 0..2 {
                assert!(watch.wait(LONG));
                watch.cook().unwrap();
            }
        });
        scene(300);
        viewing.until(|it| it.drawn("mill").expect("there is no hole").0 == 300.0);
        save("barn.mesh", "a new roof");
        viewing.until(|it| it.drawn("barn").expect("there is no hole").1 == b"a new roof");
    });
    assert_eq!((viewing.uploads.len(), viewing.drawn("shed")), (4, None));
    assert_eq!(viewing.failures, [""; 0]);
}

#[test]
fn a_remote_archive_that_was_replaced_is_reloaded_on_request() {
    let server = farfield_test_server::Server::start();
    server.put("world.pack", Blueprint::strip(1, 1000).build());
    let mut viewing = Viewing::open(Path::new(&server.url("world.pack")), None);
    server.put("world.pack", Blueprint::strip(1, 2000).build());
    let promise = viewing.world.reload();
    viewing.until_mesh_has(2000);
    viewing.until(|_| promise.result() == Some(Ok(())));
}
