//! The first view of the 6.3 km city over HTTP, at 50 ms and 100 Mbit/s.
//!
//! A server on loopback imposes the round trip, on each request and on each new connection, and one
//! limit of speed on all connections together. The clock runs from before `open` until every
//! wanted level is ready, in a flush, with default options and no cache. The view's own bytes and packages
//! are those that a local run reads. Every run's uploads are compared with that run's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use farfield_benches::report::Bound::{AtLeast, AtMost};
use farfield_benches::report::Report;
use farfield_benches::runs::{Runs, print_figures};
use farfield_benches::session::{Session, progress};
use farfield_benches::{Result, city, grid::FRAME};
use farfield_cook::Cooker;
use farfield_loader::{Bytes, Counters, RemoteOptions};
use farfield_streaming::Viewer;
use farfield_test_server::{Certificate, Server};
use farfield_world::{Area, Change, Frame, World};

const ROUND_TRIP: Duration = Duration::from_millis(50);
const BITS_PER_SECOND: f64 = 100e6;
const PATIENCE: Duration = Duration::from_secs(600);
const BUDGET: Duration = Duration::from_millis(2);

const USAGE: &str = "\
usage: cargo bench --bench remote -- [ARCHIVE]... [--runs N] [--only TEXT] [--slow N] [--log]

  ARCHIVE      measure this, in place of cooking the city with and without proxies
  --runs N     runs of each case (default 5)
  --only TEXT  only the cases whose name contains TEXT
  --slow N     make the line N times as slow, and divide times by N: for a build that is not optimised
  --log        print each request";

const FIGURES: [&str; 9] = [
    "time to the first view, ms",
    "transfer time of its bytes, ms",
    "the rest, in round trips",
    "its bytes, kB",
    "bytes fetched, over its bytes",
    "its packages",
    "requests",
    "packages for each request",
    "connections",
];
const ROUND_TRIPS: usize = 2;
const BYTES: usize = 4;
const PACKAGES_EACH: usize = 7;

struct Case {
    name: &'static str,
    place: [f64; 3],
    tls: bool,
    /// In frames with a budget, and not in a flush.
    paced: bool,
    is_judged: bool,
}

const CENTRE: Case =
    Case { name: "centre", place: [0.0, 30.0, 0.0], tls: false, paced: false, is_judged: true };
const CASES: [Case; 4] = [
    CENTRE,
    Case { name: "start of the flight", place: city::LEGS[0].start, ..CENTRE },
    Case { name: "https", tls: true, is_judged: false, ..CENTRE },
    Case { name: "60 Hz, 2 ms a frame", paced: true, is_judged: false, ..CENTRE },
];

struct Settings {
    runs: usize,
    only: String,
    slow: u32,
    log: bool,
}

struct View {
    time: Duration,
    counters: Counters,
    actors: usize,
    uploads: BTreeMap<String, Bytes>,
}

fn first_view(path: &Path, options: RemoteOptions, case: &Case, slow: u32) -> Result<View> {
    let (start, mut uploads) = (Instant::now(), BTreeMap::new());
    let mut take = |mut frame: Frame<'_>| {
        while let Some(change) = frame.next() {
            if let Change::Upload(upload) = change {
                uploads.extend(
                    upload.bytes().map(|bytes| (upload.asset().name().to_owned(), bytes.clone())),
                );
            }
        }
    };
    let mut world = World::builder().configure_loader(|it| it.remote(options)).open(path)?;
    world.add_viewer(Viewer::at(case.place))?;
    let mut due = Instant::now();
    while case.paced && world.readiness(Area::All).is_pending() && start.elapsed() < PATIENCE {
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        take(world.frame(FRAME, BUDGET * slow));
        due += FRAME * slow;
    }
    take(world.flush(Area::All, PATIENCE));
    let time = start.elapsed();
    world.runtime().flushed().ok_or("the flush did not end")?.into_result()?;
    Ok(View {
        time,
        counters: world.runtime().loader().counters(),
        actors: world.actor_count(),
        uploads,
    })
}

fn measure(archive: &Path, case: &Case, settings: &Settings) -> Result<Runs> {
    let Settings { slow, .. } = *settings;
    let local = first_view(archive, RemoteOptions::default(), &Case { paced: false, ..*case }, 1)?;
    let [bytes, packages] =
        [local.counters.bytes_read(), local.counters.packages_loaded()].map(|count| count as f64);
    let certificate = Certificate::for_loopback();
    let server = if case.tls { Server::start_tls(&certificate) } else { Server::start() };
    let address = server.put("city.pack", std::fs::read(archive)?);
    server.shape(ROUND_TRIP * slow, BITS_PER_SECOND / f64::from(slow));
    let options = RemoteOptions::default().root_certificates(certificate.root_pem());

    let mut runs = Runs::new(case.name);
    for run in 1..=settings.runs {
        progress(&format!("{}: run {run} of {}", case.name, settings.runs));
        let (start, connections) = (Instant::now(), server.connections());
        let view = first_view(address.as_ref(), options.clone(), case, slow)?;
        let (fetched, requests) = (server.bytes_sent() as f64, server.take_requests());
        let [got, due] = [&view, &local].map(|view| view.uploads.iter().map(|(n, b)| (n, &b[..])));
        if view.actors != local.actors || !got.eq(due) {
            let [got, due] = [&view, &local].map(|view| (view.actors, view.uploads.len()));
            return Err(
                format!("{got:?} actors and assets differ from a local run's {due:?}").into()
            );
        }
        for request in requests.iter().filter(|_| settings.log) {
            let at = (request.time - start).div_duration_f64(ROUND_TRIP * slow);
            let range = request.range.clone().unwrap_or_default();
            let (connection, len) = (request.connection - connections, range.end - range.start);
            println!("{at:5.2} round trips: {len:7} bytes at {:9}, on {connection}", range.start);
        }
        let (seconds, transfer) = ((view.time / slow).as_secs_f64(), bytes * 8.0 / BITS_PER_SECOND);
        runs.values.push(vec![
            seconds * 1e3,
            transfer * 1e3,
            (seconds - transfer) / ROUND_TRIP.as_secs_f64(),
            bytes / 1e3,
            fetched / bytes,
            packages,
            requests.len() as f64,
            packages / requests.len() as f64,
            (server.connections() - connections) as f64,
        ]);
    }
    progress("");
    Ok(runs)
}

/// The city as the cooker's defaults make it, and with no proxies, as in the flight.
fn cook_cities(settings: &Settings) -> Result<Vec<(String, PathBuf)>> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("remote");
    std::fs::create_dir_all(&folder)?;
    let session = Session { section: "remote", runs: settings.runs, only: String::new(), folder };
    let scene = city::scene(&session, 6.3)?;
    let cook = |(title, proxies): (&str, bool)| {
        let archive = session.folder.join(title).with_extension("pack");
        progress(&format!("cooking {}", archive.display()));
        Cooker::new().proxies(proxies).cook(&scene, &archive)?;
        Ok((format!("{}, {title}", city::origin()), archive))
    };
    [("with proxies", true), ("with no proxies", false)].into_iter().map(cook).collect()
}

fn main() -> Result<()> {
    let mut settings = Settings { runs: 5, only: String::new(), slow: 1, log: false };
    let (mut arguments, mut archives) = (std::env::args().skip(1), Vec::new());
    while let Some(argument) = arguments.next() {
        let mut value = || arguments.next().ok_or(USAGE);
        match argument.as_str() {
            "--runs" => settings.runs = value()?.parse::<usize>()?.max(1),
            "--only" => settings.only = value()?,
            "--slow" => settings.slow = value()?.parse::<u32>()?.max(1),
            "--log" => settings.log = true,
            "--bench" => {}
            path if path.ends_with(".pack") => archives.push((path.to_owned(), path.into())),
            // `cargo bench` gives every benchmark the filters and flags that are meant for one.
            _ => {
                eprintln!("{USAGE}");
                return Ok(());
            }
        }
    }
    if archives.is_empty() {
        archives = cook_cities(&settings)?;
    }
    let mut report = Report::default();
    for (title, archive) in archives {
        let mut columns = Vec::new();
        for case in CASES.iter().filter(|case| case.name.contains(&settings.only)) {
            let runs = measure(&archive, case, &settings)?;
            let targets = [
                ("round trips beyond the transfer time", ROUND_TRIPS, AtMost(8.0)),
                (FIGURES[BYTES], BYTES, AtMost(2.0)),
                (FIGURES[PACKAGES_EACH], PACKAGES_EACH, AtLeast(5.0)),
            ];
            for (what, figure, bound) in targets.into_iter().filter(|_| case.is_judged) {
                let what = format!("{title}, {}: {what}", case.name);
                report.target("B12", &what, runs.median(figure), bound);
            }
            columns.push(runs);
        }
        print_figures(&format!("The first view over HTTP: {title}"), &FIGURES, &columns);
    }
    report.print_targets();
    Ok(())
}
