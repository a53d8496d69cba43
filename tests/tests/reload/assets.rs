//! Assets that change, in archives and as loose files.

use std::cell::RefCell;
use std::rc::Rc;

use farfield::loader::{Archive, ArchiveWriter};
use farfield::{Change, Kind, Readiness};
use farfield_tests::Event::*;
use farfield_tests::{Blueprint, actor, tile};

use crate::support::*;

#[test]
fn a_changed_asset_is_uploaded_before_its_actors_are_replaced_and_the_old_is_released() {
    let mut studio = Studio::new(Blueprint::strip(3, 1000));
    studio.recook(Blueprint::strip(3, 1000).asset("t1.mesh", 2000, &[]));
    let (mesh, floor) = (|| "t1.mesh".to_owned(), || "t1.floor".to_owned());
    let mut log = studio.engine.log.clone();
    log.retain(|event| !matches!(event, Notice(_)));
    assert_eq!(log, [Upload(mesh()), Despawn(floor()), Spawn(floor()), Release(mesh())]);
    assert_eq!(studio.reloads(), 1);
}

#[test]
fn reloading_what_has_not_changed_tells_the_engine_nothing_but_that() {
    let mut studio = Studio::new(Blueprint::strip(3, 1000));
    studio.recook(Blueprint::strip(3, 1000));
    assert_eq!((studio.engine.log.len(), studio.reloads()), (1, 1));
}

#[test]
fn what_depends_on_a_changed_asset_is_uploaded_again_and_finds_the_new_version() {
    let design = |texture_bytes| {
        Blueprint::strip(2, 1000)
            .asset("t0.mesh", 1000, &["paint", "shape"])
            .asset("paint", 100, &["texture"])
            .asset("texture", texture_bytes, &[])
    };
    let mut studio = Studio::new(design(500));
    let old = studio.world.runtime().asset("texture").unwrap();
    let found = Rc::new(RefCell::new(Vec::new()));
    let sink = found.clone();
    studio.engine.hook = Some(Box::new(move |change, frame, _| {
        if let Change::Upload(upload) = change
            && upload.asset().name() == "paint"
        {
            sink.borrow_mut()
                .extend([upload.dependency("texture").cloned(), frame.asset("texture")]);
        }
    }));
    studio.recook(design(600));
    assert_eq!(studio.told(Upload), ["paint", "t0.mesh", "texture"]);
    assert_eq!(studio.told(Release), studio.told(Upload));
    let new = studio.world.runtime().asset("texture");
    assert_ne!(new.as_ref().unwrap().version(), old.version());
    assert_eq!(*found.borrow(), [new.clone(), new]);
}

#[test]
fn new_and_vanished_dependencies_and_new_names_arrive() {
    let design = |rock: &str, needs| {
        let level = tile("a", 0.0).actor(actor("rock", 5.0).asset(rock));
        Blueprint::new().level(level).asset("a.mesh", 1000, needs)
    };
    let mut studio = Studio::new(design("rock-1f3a", &["kept", "dropped"]));
    studio.recook(design("rock-9c07", &["kept", "added"]));
    assert_eq!(studio.told(Upload), ["a.mesh", "added", "rock-9c07"]);
    assert_eq!(studio.told(Release), ["a.mesh", "dropped", "rock-1f3a"]);
}

#[test]
fn garbage_returns_only_if_it_has_not_changed() {
    let mut studio = Studio::with(Blueprint::strip(2, 1000), |builder| builder);
    studio.world.runtime_mut().keep_garbage(true);
    let viewer = studio.viewer(0.0);
    studio.settle();
    studio.visit(viewer, 9000.0);
    studio.recook(Blueprint::strip(2, 1000).asset("t1.mesh", 2000, &[]));
    studio.visit(viewer, 0.0);
    assert_eq!(studio.told(Upload), ["t1.mesh"]);
}

#[test]
fn a_hold_is_ready_throughout_and_ends_with_the_new_version() {
    let design = |bytes| Blueprint::new().asset("font", bytes, &[]);
    let mut studio = Studio::new(design(100).asset("dropped", 10, &[]));
    let [font, dropped] = ["font", "dropped"].map(|name| studio.world.runtime_mut().hold(name));
    studio.settle();
    let old = studio.world.runtime().asset("font").unwrap();
    studio.save(design(200));
    let promise = studio.world.reload();
    studio.run_until(|rig| {
        let runtime = rig.world.runtime();
        assert!(runtime.hold_readiness(font).is_ready() && runtime.asset("font").is_some());
        promise.result().is_some()
    });
    studio.finish(&promise).unwrap();
    assert_ne!(studio.world.runtime().asset("font").unwrap(), old);
    assert!(matches!(studio.world.runtime().hold_readiness(dropped), Readiness::Failed(_)));
}

#[test]
fn a_loose_file_overrides_changes_and_gives_way_again() {
    let mut studio = Studio::new(Blueprint::strip(2, 1000));
    for content in [Some("first"), Some("the second"), None] {
        match content {
            Some(content) => studio.put("loose/t1.mesh", content),
            None => std::fs::remove_file(studio.path("loose/t1.mesh")).unwrap(),
        }
        studio.reload().unwrap();
        assert_eq!((studio.told(Upload), studio.told(Spawn)), (vec!["t1.mesh"], vec!["t1.floor"]));
        let kind = studio.world.runtime().asset("t1.mesh").unwrap().kind();
        assert_eq!(kind == Kind::FILE, content.is_some());
    }
}

#[test]
fn a_loose_file_that_is_saved_with_the_same_content_is_not_uploaded_again() {
    let mut studio = Studio::new(Blueprint::strip(1, 1000));
    for uploads in [1, 0, 0] {
        studio.put("loose/t0.mesh", "the same");
        studio.reload().unwrap();
        assert_eq!(studio.told(Upload).len(), uploads);
    }
}

#[test]
fn a_patch_mounted_in_play_arrives_and_one_for_another_base_is_left_out() {
    let open = |bytes| {
        Archive::from_bytes("", Blueprint::strip(2, 1000).asset("t1.mesh", bytes, &[]).build())
    };
    let mut studio = Studio::new(Blueprint::strip(2, 1000));
    for (name, base) in [("wrong.patch", 1500), ("right.patch", 1000)] {
        let patch = ArchiveWriter::create(studio.path(name)).unwrap();
        patch.write_patch(&open(base).unwrap(), &open(2000).unwrap()).unwrap();
    }
    studio.engine.log.clear();
    let [wrong, right] = ["wrong.patch", "right.patch"].map(|name| {
        let path = studio.path(name);
        studio.world.runtime_mut().mount_patch(path)
    });
    let error = studio.finish(&wrong).unwrap_err().to_string();
    assert!(error.contains("wrong.patch") && error.contains("is a patch for"), "{error}");
    studio.finish(&right).unwrap();
    assert_eq!(studio.told(Upload), ["t1.mesh"]);
    assert_eq!(studio.world.runtime().loader().edition().paths().count(), 3);
}

#[test]
fn a_served_archive_that_was_replaced_is_read_only_where_it_differs_and_is_needed() {
    let design = |bytes| {
        Blueprint::strip(20, 1000).asset("t1.mesh", bytes, &[]).asset("t19.mesh", bytes, &[])
    };
    let mut studio = Studio::served(design(1000), 1, |builder| builder).seen_from(0.0);
    studio.recook(design(2000));
    let mut read = studio.disk.packages_read();
    read.retain(|name| name.ends_with(".mesh") || name.starts_with("@level"));
    assert_eq!(read, ["t1.mesh"]);
}

#[test]
fn a_mount_keeps_its_id_and_unmounting_it_is_reloaded_too() {
    let mut studio = Studio::new(Blueprint::strip(1, 1000));
    let old = studio.world.runtime().asset("t0.mesh").unwrap().version();
    studio.put("mod.pack", Blueprint::strip(1, 2000).build());
    let mount = studio.world.runtime().loader().mount(studio.path("mod.pack")).unwrap();
    for bytes in [3000, 4000] {
        studio.put("mod.pack", Blueprint::strip(1, bytes).build());
        studio.reload().unwrap();
        assert_eq!(studio.told(Upload), ["t0.mesh"]);
    }
    assert!(studio.world.runtime().loader().unmount(mount));
    studio.reload().unwrap();
    assert_eq!(studio.world.runtime().asset("t0.mesh").unwrap().version(), old);
}
