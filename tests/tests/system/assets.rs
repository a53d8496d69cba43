//! Uploads, acknowledgements, preparers, holds, and assets that worlds share.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use farfield::build::MapDef;
use farfield::{Area, Change, ErrorKind, LevelState, Readiness, Viewer};
use farfield_tests::Event::*;
use farfield_tests::{BLOB, Blueprint, FRAME, Rig, actor, tile};

use crate::NOWHERE;

#[test]
fn an_upload_carries_the_bytes_that_were_packed() {
    let archive = Blueprint::strip(1, 700_000).codec(farfield::loader::Codec::Zstd).build();
    let packed = farfield::loader::Archive::from_bytes("test", archive.clone())
        .unwrap()
        .read("t0.mesh")
        .unwrap();
    let (mut rig, got) = (Rig::new(archive), Rc::new(RefCell::new(Vec::new())));
    let sink = got.clone();
    rig.engine.hook = Some(Box::new(move |change, _, _| {
        if let Change::Upload(upload) = change {
            sink.borrow_mut().extend_from_slice(upload.bytes().unwrap());
        }
    }));
    rig.viewer(0.0);
    rig.settle();
    assert!(got.borrow()[..] == packed[..]);
}

#[test]
fn a_preparer_hands_its_value_over_and_its_failure_fails_the_level() {
    let prepare = |package: &farfield::loader::Package| match package.name() {
        "t1.mesh" => Err("too many bones".into()),
        "t2.mesh" => panic!("a bug in the engine"),
        _ => Ok(package.bytes().len()),
    };
    let mut rig =
        Rig::with(Blueprint::strip(3, 321).build(), 1, |builder| builder.preparer(BLOB, prepare));
    rig.viewer(0.0);
    let (mut prepared, mut errors) = (Vec::new(), Vec::new());
    let mut frame = rig.world.flush(Area::All, Duration::from_secs(1));
    while let Some(change) = frame.next() {
        rig.engine.checker.observe(&change).unwrap();
        match change {
            Change::Upload(mut upload) => {
                assert!(upload.bytes().is_none() && upload.take_prepared::<String>().is_none());
                prepared.push((upload.take_prepared::<usize>(), upload.take_prepared::<usize>()));
            }
            Change::Level(level) => errors.extend(level.error().map(ToString::to_string)),
            _ => {}
        }
    }
    errors.sort();
    assert_eq!(prepared, [(Some(321), None)]);
    assert!(
        errors.len() == 2
            && errors[0].contains("too many bones")
            && errors[1].contains("a bug in the engine"),
        "{errors:?}"
    );
}

/// W23
#[test]
fn a_stale_acknowledgement_is_ignored() {
    let mut rig = Rig::new(Blueprint::strip(1, 100).build());
    rig.engine.defers = true;
    let viewer = rig.viewer(0.0);
    rig.run(10);
    rig.visit(viewer, NOWHERE);
    rig.move_to(viewer, 0.0);
    rig.run(10);
    rig.engine.assert_order(&[
        Upload("t0.mesh".into()),
        Release("t0.mesh".into()),
        Upload("t0.mesh".into()),
    ]);
    let [(_, first), (_, second)] = rig.engine.deferred[..] else { panic!("two uploads") };

    assert!(!rig.acknowledge(first) && !rig.world.runtime_mut().fail_upload(first, "late"));
    rig.run(10);
    assert!(rig.state("t0") == LevelState::Loading && rig.world.readiness(Area::All).is_pending());
    assert!(rig.acknowledge(second) && !rig.acknowledge(second));
    rig.frame();
    assert_eq!(rig.visible(), ["t0"]);
}

/// W23
#[test]
fn a_failed_upload_fails_its_level_with_the_cause_and_is_released() {
    let mut rig = Rig::new(Blueprint::strip(1, 100).build());
    rig.engine.defers = true;
    rig.viewer(0.0);
    rig.run(10);
    let upload = rig.engine.deferred[0].1;
    assert!(rig.world.runtime_mut().fail_upload(upload, "out of video memory"));
    let Readiness::Failed(error) = rig.wait(Area::All) else { panic!("it must fail") };
    assert_eq!(error.kind(), ErrorKind::Upload);
    assert!(
        ["\"t0\"", "t0.mesh", "out of video memory"]
            .iter()
            .all(|part| error.to_string().contains(part)),
        "{error}"
    );
    assert_eq!(rig.engine.count(&Release("t0.mesh".into())), 1);

    rig.engine.defers = false;
    rig.world.retry_failed();
    assert_eq!(rig.wait(Area::All), Readiness::Ready);
}

/// W26
#[test]
fn a_texture_whose_bytes_were_freed_is_neither_read_nor_uploaded_again() {
    let blueprint = Blueprint::new().level(tile("a", 0.0)).level(tile("b", 900.0)).asset(
        "texture",
        400_000,
        &[],
    );
    let archive =
        blueprint.asset("a.mesh", 100, &["texture"]).asset("b.mesh", 100, &["texture"]).build();
    let mut rig = Rig::with(archive, 1, |builder| builder.memory_cap(500_000));
    let viewer = rig.viewer(0.0);
    rig.settle();
    let ledger = rig.world.runtime().loader().ledger();
    assert!(ledger.total_bytes() < 400_000, "our copy of the texture is gone: {ledger:?}");
    rig.visit(viewer, 500.0);
    assert_eq!(rig.visible(), ["a", "b"]);
    assert_eq!((rig.reads_of("texture"), rig.engine.count(&Upload("texture".into()))), (1, 1));
}

#[test]
fn game_code_holds_an_asset_by_name_under_the_same_cap() {
    let blueprint = Blueprint::strip(3, 100_000)
        .asset("icon", 150_000, &["palette"])
        .asset("palette", 10, &[])
        .asset("film", 900_000, &[]);
    let mut rig = Rig::with(blueprint.build(), 1, |builder| builder.memory_cap(400_000));
    rig.viewer(0.0);
    rig.settle();
    let [icon, film, typo] =
        ["icon", "film", "icno"].map(|name| rig.world.runtime_mut().hold(name));
    rig.run(20);
    let runtime = rig.world.runtime();
    assert_eq!(runtime.hold_readiness(icon), Readiness::Ready);
    assert!(runtime.asset("icon").is_some() && runtime.asset("palette").is_some());
    assert!(matches!(runtime.hold_readiness(film), Readiness::DoesNotFit { .. }));
    assert!(
        matches!(runtime.hold_readiness(typo), Readiness::Failed(error) if error.to_string().contains("icno"))
    );
    assert_eq!(rig.visible(), ["t0", "t1"]);

    assert!(
        rig.world.runtime_mut().release_hold(icon) && !rig.world.runtime_mut().release_hold(icon)
    );
    rig.settle();
    assert_eq!((rig.visible().len(), rig.engine.count(&Release("icon".into()))), (3, 1));
}

#[test]
fn two_worlds_share_one_upload_and_one_can_close_alone() {
    let other =
        MapDef::new("other").level(tile("b", 0.0).actor(actor("guest", 0.0).asset("t0.mesh")));
    let mut rig = Rig::new(Blueprint::strip(1, 100).other_map(other).build());
    rig.viewer(0.0);
    let first = rig.world.id();
    let runtime = rig.world.runtime_mut();
    let error = runtime.load_map(Some("nope")).wait(FRAME * 100).unwrap_err();
    assert!(
        error.kind() == ErrorKind::NotFound && error.to_string().contains("\"other\""),
        "{error}"
    );
    let map = runtime.load_map(Some("other")).wait(FRAME * 100).unwrap();
    let second = runtime.add_world(map);
    runtime.world_mut(second).unwrap().add_viewer(Viewer::at([0.0; 3])).unwrap();
    rig.settle();
    assert!(rig.engine.has("guest") && rig.engine.has("t0.floor"));

    let runtime = rig.world.runtime_mut();
    assert_eq!(runtime.remove_world(second).unwrap_err().kind(), ErrorKind::Invalid);
    runtime.close_world(second).unwrap();
    rig.settle();
    let runtime = rig.world.runtime_mut();
    runtime.remove_world(second).unwrap();
    assert!(runtime.world(second).is_err() && runtime.world(first).is_ok());
    assert!(!rig.engine.has("guest") && rig.engine.has("t0.floor"));
    assert_eq!(
        [Upload("t0.mesh".into()), Release("t0.mesh".into()), Release("b.mesh".into())]
            .map(|event| rig.engine.count(&event)),
        [1, 0, 1]
    );
}

#[test]
fn closing_within_the_budget_drains_the_stream_even_with_reads_stalled() {
    let crowd = (0..500).map(|n| actor(&format!("n{n}"), 1.0));
    let mut rig =
        Rig::new(Blueprint::strip(3, 2_000_000).level(tile("a", 0.0).actors(crowd)).build());
    rig.engine.actor_cost = Duration::from_micros(100);
    rig.disk.hold("t1.mesh");
    rig.viewer(0.0);
    rig.run_until(|rig| rig.engine.has("n400"));
    rig.world.runtime_mut().begin_close();
    while !rig.world.runtime().is_closed() {
        assert!(rig.frame() <= rig.budget + rig.engine.actor_cost);
    }
    rig.engine.checker.check_closed().unwrap();
}

#[test]
fn an_upload_can_be_failed_on_the_spot_and_not_later() {
    let mut rig = Rig::new(Blueprint::strip(2, 100).build());
    rig.engine.hook = Some(Box::new(|change, frame, _| match change {
        Change::Upload(upload) if upload.asset().name() == "t1.mesh" => {
            assert!(frame.fail_upload(upload.asset().handle(), "a bad index"));
        }
        _ => {}
    }));
    rig.viewer(0.0);
    assert!(
        matches!(rig.wait(Area::All), Readiness::Failed(error) if error.to_string().contains("a bad index"))
    );
    let done = rig.world.runtime().asset("t0.mesh").unwrap().handle();
    assert!(!rig.world.runtime_mut().fail_upload(done, "too late"));
    assert_eq!(rig.visible(), ["t0"]);
}

#[test]
fn a_level_that_is_retried_before_its_failed_upload_is_released_uploads_it_again() {
    let mut rig = Rig::new(Blueprint::strip(1, 100).build());
    let mut has_failed = false;
    rig.engine.hook = Some(Box::new(move |change, frame, _| match change {
        Change::Upload(upload) if !std::mem::replace(&mut has_failed, true) => {
            assert!(frame.fail_upload(upload.asset().handle(), "the device is lost"));
        }
        Change::Level(level) if level.state() == LevelState::FailedToLoad => {
            frame.world_mut(level.world()).unwrap().retry_failed();
        }
        _ => {}
    }));
    rig.viewer(0.0);
    rig.settle();
    assert_eq!(rig.visible(), ["t0"]);
    assert_eq!(rig.world.stats().levels_failed, 1);
}

#[test]
fn a_hold_made_while_closing_does_not_outlast_it() {
    let mut rig = Rig::new(Blueprint::strip(1, 100).asset("icon", 10, &[]).build());
    rig.viewer(0.0);
    rig.settle();
    rig.engine.hook = Some(Box::new(|_, frame, _| _ = frame.hold("icon")));
    let mut frame = rig.world.close();
    rig.engine.take(&mut frame);
    frame.finish().unwrap();
}
