use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use farfield_loader::{
    ArchiveWriter, Codec, ErrorKind, Kind, Loader, MemorySource, Output, Priority, Request,
};

use crate::support::*;

const DIAMOND: &[(&str, usize, &[&str])] = &[
    ("top", 100, &["left", "right"]),
    ("left", 200, &["base"]),
    ("right", 300, &["base"]),
    ("base", 3 * BLOCK, NONE),
];

/// An archive of one package, whose dependencies other mounts supply.
fn patch(name: &str, dependencies: &[&str]) -> MemorySource {
    let mut writer = ArchiveWriter::in_memory();
    dependencies.iter().for_each(|name| writer.allow_external(name));
    writer.add(name, Kind::FILE, &content(name, 10), dependencies).unwrap();
    MemorySource::new("patch.pack", finish(writer))
}

#[test]
fn progress_through_nested_dependencies_never_falls_and_is_one_only_when_ready() {
    for seed in 0..20 {
        let builder = Loader::builder().decoder(Kind::FILE, |_| Ok(()));
        let rig = Rig::with(pack(Codec::Lz4, DIAMOND), seed, builder, |source| {
            source.set_latency(Duration::ZERO, Duration::from_millis(20));
        });
        let early = rig.loader.load("left");
        _ = early.wait(Duration::from_millis(3 * seed));
        let ticket = rig.loader.load("top");
        let mut seen = vec![0.0];
        while ticket.poll().is_none() {
            let fraction = ticket.progress().fraction();
            assert!(seen.last() <= Some(&fraction) && fraction < 1.0);
            seen.push(fraction);
            if !rig.loader.run_job() {
                rig.clock.advance(Duration::from_millis(1));
            }
        }
        seen.dedup();
        assert!(seen.len() > 2, "{seen:?}");
        let (progress, total) = (ticket.progress(), 600 + 3 * BLOCK as u64);
        assert_eq!(
            (progress.fraction(), progress.done_bytes(), progress.total_bytes()),
            (1.0, total, Some(total))
        );
    }
}

#[test]
fn a_package_waits_for_a_slow_dependency_and_fails_naming_the_chain() {
    let rig = Rig::new(pack(Codec::None, &[("a", 10, &["b"]), ("b", 10, &["c"]), ("c", 10, NONE)]));
    rig.source.hold("c");
    let ticket = rig.loader.load("a");
    assert_eq!(ticket.wait(LONG).unwrap_err().kind(), ErrorKind::TimedOut);
    rig.source.corrupt("c");
    rig.source.release("c");
    let error = ticket.wait(LONG).unwrap_err();
    assert_eq!((error.kind(), chain(&error)), (ErrorKind::Corrupt, "a b c".into()));

    let mut writer = ArchiveWriter::in_memory();
    writer.add_tombstone("c").unwrap();
    rig.loader.mount_source(MemorySource::new("patch.pack", finish(writer))).unwrap();
    let expected = r#"patch.pack: package "c", needed by "b", needed by "a": this archive removes the package"#;
    assert_eq!(rig.load("a").unwrap_err().to_string(), expected);
    rig.assert_nothing_left();
}

#[test]
fn a_cycle_across_mounts_is_named() {
    let rig = Rig::new(pack(Codec::None, &[("a", 10, &["b"]), ("b", 10, &["c"]), ("c", 10, NONE)]));
    rig.loader.mount_source(patch("c", &["b"])).unwrap();
    let error = rig.load("a").unwrap_err();
    assert_eq!((error.kind(), chain(&error)), (ErrorKind::Cycle, "a b c b".into()));
    assert!(rig.source.packages_read().is_empty());
}

#[test]
fn a_chain_ten_thousand_deep_loads_frees_and_fails_on_a_small_stack() {
    let mut writer = ArchiveWriter::in_memory();
    for depth in 0..10_000 {
        let next: Vec<_> = (depth < 9999).then(|| (depth + 1).to_string()).into_iter().collect();
        writer.add(&depth.to_string(), Kind::FILE, depth.to_string().as_bytes(), &next).unwrap();
    }
    let rig =
        Rig::with(finish(writer), 1, Loader::builder(), |source| source.set_max_joined_bytes(4096));
    let test = move || {
        let top = rig.load("0").unwrap();
        let bottom = std::iter::successors(Some(&top), |package| package.dependencies().first())
            .last()
            .unwrap();
        assert_eq!(&bottom.bytes()[..], b"9999");
        drop(top);
        rig.assert_nothing_left();
        rig.loader.mount_source(patch("9999", &["gone"])).unwrap();
        let error = rig.load("0").unwrap_err().to_string();
        assert!(
            error.contains("through 9984 more") && error.contains(r#"needed by "0":"#),
            "{error}"
        );
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(test).unwrap().join().unwrap();
}

#[test]
fn the_shared_package_of_a_diamond_is_read_and_decoded_once() {
    for workers in [1, 2, 8] {
        let decodes = Arc::new(AtomicUsize::new(0));
        let count = decodes.clone();
        let builder = Loader::builder()
            .decoder(Kind::FILE, move |_| Ok(count.fetch_add(1, Ordering::Relaxed)));
        let loader = in_memory(builder.workers(workers), pack(Codec::Lz4, DIAMOND));
        let tickets = ["left", "top", "right", "top"].map(|name| loader.load(name));
        let packages = tickets.each_ref().map(|ticket| ticket.wait(LONG).unwrap());
        packages.iter().for_each(assert_intact);
        let [left, right] = packages[1].dependencies() else { panic!() };
        assert_eq!(
            left.dependencies()[0].bytes().as_ptr(),
            right.dependencies()[0].bytes().as_ptr()
        );
        assert_eq!(
            (decodes.load(Ordering::Relaxed), loader.counters().bytes_loaded()),
            (4, 600 + 3 * BLOCK as u64)
        );
    }
}

#[test]
fn a_description_lists_the_closure_in_order_and_reads_no_payload() {
    let rig = Rig::new(pack(Codec::None, DIAMOND));
    let (queue, mut out) = (rig.loader.queue(), Vec::new());
    let _pending = queue.describe(0, "top", Priority::NORMAL);
    assert!(queue.wait(LONG));
    queue.poll(&mut out, 1);
    let Ok(Output::Described(entries)) = out.remove(0).into_result() else { panic!() };
    assert!(entries.iter().map(|entry| entry.name()).eq(["base", "left", "right", "top"]));
    assert!(rig.source.packages_read().is_empty());
}

#[test]
fn a_flat_list_of_dependencies_is_looked_up_in_few_round_trips() {
    let names: Vec<_> = (0..2000).map(|index| format!("assets/{index}")).collect();
    let mut writer = ArchiveWriter::in_memory();
    names.iter().for_each(|name| writer.add(name, Kind::FILE, name.as_bytes(), NONE).unwrap());
    writer.add("level", Kind::FILE, b"level", &names).unwrap();
    let trip = Duration::from_millis(50);
    let rig = Rig::with(finish(writer), 1, Loader::builder(), |source| {
        source.set_latency(trip, trip);
        source.set_max_joined_bytes(1 << 20);
    });
    assert_eq!(rig.load("level").unwrap().dependencies().len(), 2000);
    assert!(rig.loader.now() <= trip * 7, "{:?}", rig.loader.now());
    assert!(rig.source.reads_submitted() < 16);
}

#[test]
fn dependencies_that_are_filtered_out_count_as_ready_and_are_never_read() {
    let rig = Rig::new(pack(Codec::None, DIAMOND));
    assert!(
        rig.load(Request::new("left").without_dependencies()).unwrap().dependencies().is_empty()
    );
    let top =
        rig.load(Request::new("top").filter_dependencies(|entry| entry.name() == "left")).unwrap();
    assert!(top.dependencies().iter().map(|package| package.name()).eq(["left"]));
    assert_eq!(rig.source.packages_read(), ["left", "top"]);
    let error =
        rig.load(Request::new("top").filter_dependencies(|_| panic!("undecided"))).unwrap_err();
    assert_eq!((error.kind(), chain(&error)), (ErrorKind::Panicked, "top left".into()));
}
