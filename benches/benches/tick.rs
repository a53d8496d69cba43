//! The streaming tick, and edits to a large map.

use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::{Criterion, criterion_main};
use farfield_benches::grid::{Sizes, Streaming, Workload};
use farfield_streaming::{Aabb, Config, Rule};

const MILLION: Workload = Workload { sizes: Sizes::Even, levels: 1_000_000, viewers: 1 };

/// Times `each` on a streamer that is only built if the benchmark is selected.
fn bench(
    c: &mut Criterion,
    name: &str,
    workload: Workload,
    mut each: impl FnMut(&mut Streaming, u64) -> Duration,
) {
    let mut streaming = None;
    c.bench_function(name, |b| {
        let streaming = streaming.get_or_insert_with(|| workload.start(Config::default()));
        b.iter_custom(|count| each(streaming, count));
    });
}

fn moving(c: &mut Criterion) {
    let server = Workload { viewers: 1000, ..MILLION };
    for workload in Workload::families().into_iter().flatten().chain([server]) {
        let (mut routes, mut positions) = (workload.routes(), Vec::new());
        bench(c, &format!("tick/{workload}"), workload, |streaming, count| {
            let mut total = Duration::ZERO;
            // The routes are worked out a stretch at a time, off the clock.
            for done in (0..count).step_by(64) {
                positions.clear();
                (done..count.min(done + 64))
                    .for_each(|_| positions.extend_from_slice(routes.advance()));
                let start = Instant::now();
                positions
                    .chunks(workload.viewers)
                    .for_each(|tick| _ = black_box(streaming.tick(tick)));
                total += start.elapsed();
            }
            total
        });
    }
}

fn repeat(count: u64, mut once: impl FnMut([f64; 3])) -> Duration {
    let mut rng = fastrand::Rng::with_seed(count);
    let start = Instant::now();
    (0..count).for_each(|_| once([rng.f64() * 128_000.0, 0.0, rng.f64() * 128_000.0]));
    start.elapsed()
}

fn others(c: &mut Criterion) {
    bench(c, "tick/idle", MILLION, |streaming, count| {
        repeat(count, |_| _ = black_box(streaming.tick(&[])))
    });
    bench(c, "tick/teleport", MILLION, |streaming, count| {
        repeat(count, |to| _ = black_box(streaming.tick(&[to])))
    });
    bench(c, "tick/add and remove a level", MILLION, |streaming, count| {
        repeat(count, |place| {
            let streamer = streaming.streamer();
            let level = streamer
                .add_level(Some(Aabb::point(place)), Rule::distance())
                .expect("it is valid");
            streamer.forget_level(level);
            streaming.tick(&[]);
        })
    });
}

fn all() {
    let mut criterion = (Criterion::default().sample_size(20))
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    moving(&mut criterion);
    others(&mut criterion);
}

criterion_main!(all);
