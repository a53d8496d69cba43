//! Broken saves, and saves that come while a reload is under way.

use farfield::build::MapDef;
use farfield::loader::{Archive, ArchiveWriter};
use farfield::{Change, Kind, LevelState, RuntimeBuilder};
use farfield_tests::Event::*;
use farfield_tests::{BLOB, Blueprint};

use crate::support::*;

const REFUSED_BYTES: usize = 666;

fn strip(near_bytes: usize, far_bytes: usize) -> Blueprint {
    Blueprint::strip(30, 1000).asset("t0.mesh", near_bytes, &[]).asset("t29.mesh", far_bytes, &[])
}

fn choosy(builder: RuntimeBuilder) -> RuntimeBuilder {
    let judge = |package: &farfield::loader::Package| match package.bytes().len() {
        REFUSED_BYTES => Err("it is cursed".into()),
        _ => Ok(()),
    };
    builder.preparer(BLOB, judge).preparer(Kind::FILE, judge)
}

fn without(blueprint: Blueprint, package: &str) -> Vec<u8> {
    let whole = Archive::from_bytes("", blueprint.build()).unwrap();
    let mut writer = ArchiveWriter::in_memory();
    writer.allow_external(package);
    for entry in whole.entries().map(Result::unwrap).filter(|entry| entry.name() != package) {
        let needs: Vec<_> = entry.dependencies().collect();
        writer.add(entry.name(), entry.kind(), &whole.read(entry.name()).unwrap(), &needs).unwrap();
    }
    writer.finish().unwrap().into_bytes().unwrap()
}

#[test]
fn a_broken_archive_leaves_the_last_good_version_and_says_why_once() {
    let good = strip(2000, 2000).build();
    let cases = [
        (good[..good.len() / 2].to_vec(), "cut"),
        (Vec::new(), "archive"),
        (corrupted(strip(2000, 2000), "t0.mesh"), "checksum"),
        (corrupted(strip(2000, 2000), "t29.mesh"), "checksum"),
        (corrupted(strip(2000, 2000), "t28.mesh"), "checksum"),
        (without(strip(2000, 2000), "t29.mesh"), "t29.mesh"),
        (Blueprint::new().map(|_| MapDef::new("other")).build(), "no map \"map\""),
        (strip(REFUSED_BYTES, 2000).build(), "cursed"),
        (strip(2000, REFUSED_BYTES).build(), "cursed"),
    ];
    for (bytes, cause) in cases {
        let mut studio = Studio::with(strip(1000, 1000), choosy);
        let viewer = studio.viewer(0.0);
        studio.settle();
        studio.put("world.pack", bytes);
        let error = studio.reload().unwrap_err();
        let said = error.to_string();
        assert!(said.contains("world.pack") && said.contains(cause), "{cause}: {said}");
        assert_eq!((studio.failures(), studio.told(Despawn)), (vec![said], vec![]));
        assert_eq!(studio.reload().as_ref(), Err(&error));
        assert_eq!(
            (studio.failures().len(), studio.world.runtime().reload_error()),
            (0, Some(&error))
        );

        studio.visit(viewer, 2950.0);
        assert_eq!(studio.state("t29"), LevelState::LoadedVisible);
        studio.recook(strip(2000, 2000));
        assert_eq!(
            (studio.told(Upload), studio.world.runtime().reload_error()),
            (vec!["t29.mesh"], None)
        );
    }
}

#[test]
fn a_served_archive_that_fails_half_way_takes_back_what_it_uploaded() {
    let design = |bytes| Blueprint::strip(3, bytes);
    let mut studio = Studio::served(design(1000), 1, |builder| builder).seen_from(0.0);
    let old = studio.world.runtime().asset("t0.mesh");
    studio.save(design(2000));
    studio.disk.hold("t2.mesh");
    studio.disk.corrupt("t2.mesh");
    studio.engine.log.clear();
    let promise = studio.world.reload();
    studio.run_until(|rig| rig.engine.count(&Upload("t0.mesh".into())) == 1);
    studio.disk.release_all();
    let error = studio.finish(&promise).unwrap_err().to_string();
    assert!(error.contains("world.pack") && error.contains("t2.mesh"), "{error}");
    assert_eq!((studio.told(Release), studio.told(Despawn)), (studio.told(Upload), vec![]));
    assert_eq!(studio.world.runtime().asset("t0.mesh"), old);
}

#[test]
fn an_upload_that_the_engine_fails_refuses_the_save() {
    let mut studio = Studio::new(strip(1000, 1000));
    studio.engine.hook = Some(Box::new(|change, frame, _| {
        if let Change::Upload(upload) = change {
            frame.fail_upload(upload.asset().handle(), "the shader does not compile");
        }
    }));
    studio.save(strip(2000, 1000));
    let error = studio.reload().unwrap_err().to_string();
    assert!(error.contains("world.pack") && error.contains("does not compile"), "{error}");
    assert_eq!(studio.told(Despawn), NONE);
}

#[test]
fn a_loose_file_that_is_refused_or_missing_leaves_the_last_good_one() {
    let mut studio = Studio::with(Blueprint::new(), choosy);
    studio.put("loose/font", "good");
    let hold = studio.world.runtime_mut().hold("font");
    studio.settle();
    let old = studio.world.runtime().asset("font");
    assert!(old.is_some());

    studio.put("loose/font", [0; REFUSED_BYTES]);
    let refused = studio.reload().unwrap_err().to_string();
    std::fs::remove_file(studio.path("loose/font")).unwrap();
    let missing = studio.reload().unwrap_err().to_string();
    for error in [refused, missing] {
        assert!(error.contains("loose") && error.contains("font"), "{error}");
    }
    assert!(studio.world.runtime().hold_readiness(hold).is_ready());
    assert_eq!(studio.world.runtime().asset("font"), old);

    studio.put("loose/font", "better");
    studio.reload().unwrap();
    assert_eq!(studio.told(Upload), ["font"]);
}

#[test]
fn an_archive_that_is_overwritten_in_place_fails_only_the_levels_read_meanwhile() {
    let mut studio = Studio::with(strip(1000, 1000), |builder| builder);
    let viewer = studio.viewer(0.0);
    studio.settle();
    std::fs::write(studio.path("world.pack"), "not yet").unwrap();
    studio.reload().unwrap_err();
    studio.visit(viewer, 300.0);
    assert_eq!(
        (studio.state("t0"), studio.state("t7")),
        (LevelState::LoadedVisible, LevelState::FailedToLoad)
    );
    std::fs::write(studio.path("world.pack"), strip(2000, 1000).build()).unwrap();
    studio.reload().unwrap();
    assert_eq!(studio.told(Upload), ["t0.mesh", "t6.mesh", "t7.mesh", "t8.mesh"]);
}

/// H2.
#[test]
fn three_saves_during_one_reload_settle_on_the_newest() {
    let design = |n: usize| Blueprint::strip(2 + n, 1000).asset("t0.mesh", 1000 + n, &[]);
    let fresh = Studio::new(design(4)).world.runtime().asset("t0.mesh").unwrap().version();
    for frames_apart in 0..16 {
        let mut studio = Studio::served(design(0), 1, |builder| builder).seen_from(0.0);
        let promises = [1, 2, 3, 4].map(|n| {
            studio.save(design(n));
            let promise = studio.world.reload();
            (0..frames_apart)
                .for_each(|_| assert!(studio.frame().is_zero() && studio.engine.has("t0.floor")));
            promise
        });
        promises.iter().for_each(|promise| studio.finish(promise).unwrap());
        let floor = &studio.engine.actor(farfield_tests::id("t0.floor")).unwrap().actor;
        assert_eq!((floor.assets().next().unwrap().version(), studio.visible().len()), (fresh, 6));
    }
}

#[test]
fn closing_at_any_point_of_a_reload_leaves_nothing_behind() {
    for frames in 0..24 {
        let mut studio =
            Studio::served(Blueprint::strip(3, 1000), 1, |builder| builder).seen_from(0.0);
        studio.budget = std::time::Duration::ZERO;
        studio.save(Blueprint::strip(4, 2000));
        let promise = studio.world.reload();
        studio.run(frames * 2);
        drop(studio);
        assert!(promise.result().is_some());
    }
}
