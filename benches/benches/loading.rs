//! Loading from an archive whose pages are in the system's cache.

use std::hint::black_box;
use std::path::Path;
use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput};
use farfield_benches::packages::{Packages, shuffled};
use farfield_loader::{Codec, Loader, Package, Priority, Request};

const PATIENCE: Duration = Duration::from_secs(600);

fn open(path: &Path) -> Loader {
    let loader = Loader::builder().workers(2).build().unwrap();
    loader.mount(path).unwrap();
    loader
}

fn load_all(path: &Path, requests: &[Request]) -> (Loader, Vec<Package>) {
    let loader = open(path);
    let batch = loader.load_batch(requests.iter().cloned());
    assert!(batch.wait(PATIENCE));
    (loader, batch.into_results().into_iter().map(Result::unwrap).collect())
}

/// From opening the archive until every package is held.
fn whole_archives(criterion: &mut Criterion, folder: &Path) {
    for (name, packages) in [("small", Packages::small()), ("mixed", Packages::mixed())] {
        let count = packages.sizes().len();
        let in_order: Vec<_> =
            (0..count).map(|index| Request::new(Packages::name(index))).collect();
        let mixed_up: Vec<_> =
            shuffled(count, 7).into_iter().map(|index| in_order[index].clone()).collect();
        let own: Vec<_> = in_order.iter().cloned().map(Request::own_buffer).collect();
        let mut group = criterion.benchmark_group(format!("loading/{name}"));
        group
            .throughput(Throughput::Bytes(packages.total_bytes()))
            .sample_size(10)
            .sampling_mode(SamplingMode::Flat);
        for (case, codec, requests) in [
            ("in order", Codec::None, &in_order),
            ("shuffled", Codec::None, &mixed_up),
            ("own buffers", Codec::None, &own),
            ("lz4", Codec::Lz4, &in_order),
        ] {
            let path = folder.join(format!("{name}-{codec}.pack"));
            group.bench_function(case, |bencher| {
                if !path.exists() {
                    packages.write_archive(&path, codec).unwrap();
                }
                bencher.iter_batched(
                    || (),
                    |()| load_all(&path, requests),
                    criterion::BatchSize::PerIteration,
                );
            });
        }
    }
}

/// One request, from asking to holding.
fn single_requests(criterion: &mut Criterion, folder: &Path) {
    let path = folder.join("single.pack");
    Packages::uniform(1000, 4096).write_archive(&path, Codec::None).unwrap();
    let request = Request::new(Packages::name(500)).priority(Priority::URGENT);
    let mut group = criterion.benchmark_group("loading/one");
    group.bench_function("open and load", |bencher| {
        bencher.iter(|| open(&path).load(request.clone()).wait(PATIENCE).unwrap())
    });
    let loader = open(&path);
    group.bench_function("cached", |bencher| {
        bencher.iter(|| loader.load(request.clone()).wait(PATIENCE).unwrap())
    });
    let (queue, mut out) = (loader.queue(), Vec::new());
    group.bench_function("idle poll", |bencher| {
        bencher.iter(|| black_box(queue.poll(&mut out, 64)))
    });
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let mut criterion = Criterion::default().configure_from_args();
    whole_archives(&mut criterion, folder.path());
    single_requests(&mut criterion, folder.path());
    criterion.final_summary();
}
