use std::sync::Arc;

use farfield_loader::{ArchiveWriter, Codec, ErrorKind, Kind, Loader, Preparer, Request};

use crate::support::*;

#[test]
fn a_decoder_that_panics_on_the_only_worker_fails_that_load_alone() {
    let builder = Loader::builder().workers(1).decoder(Kind::FILE, |input| match input.name() {
        "0" => panic!("bad vertex"),
        "1" => Ok("x".parse::<usize>()?),
        _ => Ok(input.bytes().len()),
    });
    let loader = in_memory(builder, numbered(Codec::None, [10, 20, 30]));
    let error = loader.load("0").wait(LONG).unwrap_err();
    assert_eq!(format!("{error:?}"), r#"Panicked: package "0": its decoder panicked: bad vertex"#);
    let error = loader.load("1").wait(LONG).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Decode && error.cause().unwrap().is::<std::num::ParseIntError>()
    );
    let package = loader.load("2").wait(LONG).unwrap();
    assert_eq!((package.decoded::<usize>(), package.decoded::<u8>()), (Some(&30), None));
}

#[test]
fn decoders_that_wait_for_other_loads_do_not_deadlock_or_nest_without_end() {
    for workers in [0, 1, 3] {
        // Each of the first 2,000 needs the next to last, which needs the last.
        let builder = Loader::builder().workers(workers).decoder(Kind::FILE, |input| {
            let next = input.name().parse::<u32>()?.max(1999) + 1;
            Ok(if next > 2001 {
                0
            } else {
                input.load(next.to_string()).wait(LONG)?.decoded::<u32>().unwrap() + 1
            })
        });
        let loader = in_memory(builder, numbered(Codec::None, [8; 2002]));
        let batch = loader.load_batch((0..2000).map(|index| index.to_string()));
        assert!(batch.wait(LONG));
        assert!(
            batch
                .into_results()
                .into_iter()
                .all(|result| result.unwrap().decoded::<u32>() == Some(&2))
        );
    }
}

#[test]
fn equal_bytes_share_a_load_unless_a_decoder_could_tell_them_apart() {
    let mut writer = ArchiveWriter::in_memory();
    let named = Kind::new(*b"NAME");
    for (name, kind) in [("a", Kind::FILE), ("b", Kind::FILE), ("c", named), ("d", named)] {
        writer.add(name, kind, b"same", NONE).unwrap();
    }
    let builder = Loader::builder().decoder(named, |input| Ok(input.name().to_owned()));
    let rig = Rig::with(finish(writer), 1, builder, |_| {});
    let [a, b, c, d] = ["a", "b", "c", "d"].map(|name| rig.load(name).unwrap());
    assert_eq!((a.bytes().as_ptr(), b.name()), (b.bytes().as_ptr(), "b"));
    assert_eq!([&c, &d].map(|package| package.decoded::<String>().unwrap()), ["c", "d"]);
}

#[test]
fn a_decoded_value_is_weighed_cached_and_dropped_with_its_bytes() {
    let value = Arc::new(());
    let weak = Arc::downgrade(&value);
    let builder =
        Loader::builder().weighed_decoder(Kind::FILE, move |_| Ok(weak.upgrade()), |_| 1000);
    let rig = Rig::with(numbered(Codec::None, [160]), 1, builder, |_| {});
    let ticket = rig.loader.load("0");
    while rig.loader.ledger().decoding_bytes() != 160 {
        assert!(rig.loader.run_job());
    }
    ticket.wait(LONG).unwrap();
    assert_eq!(rig.loader.ledger().held_bytes(), 1160);
    drop(ticket);
    rig.load("0").unwrap();
    assert_eq!((rig.loader.counters().decodes(), Arc::strong_count(&value)), (1, 2));
    rig.assert_nothing_left();
    assert_eq!(Arc::strong_count(&value), 1);
}

#[test]
fn a_preparer_runs_for_each_request_and_hands_its_output_over() {
    let rig = Rig::new(pack(Codec::None, &[("a", 10, &["b"]), ("b", 20, NONE)]));
    let measure: Preparer =
        Arc::new(|package| Ok(Box::new(package.dependencies()[0].bytes().len())));
    for _ in 0..2 {
        let ticket = rig.loader.load(Request::new("a").prepare(measure.clone()));
        assert!(ticket.take_prepared().is_none());
        ticket.wait(LONG).unwrap();
        assert_eq!(ticket.take_prepared().unwrap().downcast_ref(), Some(&20usize));
        assert!(ticket.take_prepared().is_none() && ticket.poll().unwrap().is_ok());
    }
    let error = rig.load(Request::new("b").prepare(measure)).unwrap_err();
    assert_eq!((error.kind(), error.package()), (ErrorKind::Panicked, Some("b")));
    assert_eq!((rig.loader.counters().tasks(), rig.loader.counters().packages_loaded()), (3, 2));
    rig.assert_nothing_left();
}
