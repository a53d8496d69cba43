//! A cooked city from nginx and from SeaweedFS, against a local run. `docs/remote.md` says how to
//! install them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use farfield_loader::RemoteOptions;
use farfield_streaming::Viewer;
use farfield_test_server::Certificate;
use farfield_test_server::logs::{self, SECRET};
use farfield_test_server::real::{Nginx, Seaweed};
use farfield_world::{Actor, Area, Change, Flushed, World};

use crate::events::Flown;
use crate::support::Desk;

const STOPS: [[f64; 3]; 3] = [[-250.0, 2.0, -250.0], [0.0, 2.0, 0.0], [250.0, 2.0, 200.0]];
const ROUTE: &str = "--at -250,2,-250 --at 0,2,0 --at 250,2,200";

/// What an engine holds at a stop.
#[derive(Clone, Default, PartialEq)]
struct Resident {
    assets: BTreeMap<String, Vec<u8>>,
    actors: BTreeSet<String>,
}

struct City {
    desk: Desk,
    resident: Vec<Resident>,
    flown: Flown,
}

fn describe(actor: Actor) -> String {
    let assets: Vec<_> = actor.assets().map(|asset| asset.name()).collect();
    let properties: Vec<_> = actor.properties().collect();
    let names = (actor.id(), actor.name(), actor.level_name());
    format!("{names:?} {:?} {assets:?} {properties:?}", actor.world_transform())
}

fn visit(path: &str, options: RemoteOptions) -> Vec<Resident> {
    let mut world = World::builder().configure_loader(|it| it.remote(options)).open(path).unwrap();
    let (viewer, mut held) = (world.add_viewer(Viewer::at(STOPS[0])).unwrap(), Resident::default());
    let stop = |place| {
        world.move_viewer(viewer, place).unwrap();
        let mut frame = world.flush(Area::All, Duration::from_secs(300));
        while let Some(change) = frame.next() {
            match change {
                Change::Upload(upload) => {
                    held.assets
                        .insert(upload.asset().name().into(), upload.bytes().unwrap().to_vec());
                }
                Change::Release(asset) => _ = held.assets.remove(asset.name()),
                _ => {}
            }
        }
        assert_eq!(frame.flushed(), Some(Flushed::Ready));
        drop(frame);
        held.actors = world.actors().map(describe).collect();
        held.clone()
    };
    STOPS.into_iter().map(stop).collect()
}

impl City {
    fn cook() -> City {
        let desk = Desk::new();
        farfield_cook::demo::write_city(&desk.path("city"), 0.6).unwrap();
        desk.run("cook city/city.gltf -o city.pack --range 150").succeeded();
        let resident = visit(desk.path("city.pack").to_str().unwrap(), RemoteOptions::default());
        assert!(resident.iter().all(|stop| stop.assets.len() > 20 && stop.actors.len() > 100));
        assert!(resident[0].actors != resident[2].actors);
        let flown = Flown::new(&desk, "city.pack", &format!("--teleport {ROUTE}"));
        City { desk, resident, flown }
    }

    /// `flags` are the program's spelling of `options`.
    fn assert_same_from(&self, address: &str, options: RemoteOptions, flags: &str) {
        assert!(visit(address, options) == self.resident, "{address} gives another world");
        for manner in ["--teleport", "--speed 1000"] {
            let flown =
                Flown::new(&self.desk, &format!("{address} {flags}"), &format!("{manner} {ROUTE}"));
            assert_eq!(flown.number("levels_failed"), 0, "{:#?}", flown.ran);
            // A viewer that has moved keeps what lies just out of range, so only its start compares.
            let stops = if manner == "--teleport" { STOPS.len() } else { 1 };
            assert_eq!(flown.stops[..stops], self.flown.stops[..stops]);
        }
        self.desk.run(&format!("inspect {address} {flags} --verify")).succeeded();
    }
}

#[test]
#[ignore = "needs nginx"]
fn a_city_from_nginx_is_that_of_a_local_run() {
    let (city, certificate) = (City::cook(), Certificate::for_loopback());
    city.desk.write("root.pem", certificate.root_pem());
    let nginx = Nginx::start(&city.desk.path(""), &certificate);
    logs::listen();
    for address in nginx.urls("city.pack?sig=SECRET") {
        let options = RemoteOptions::default().root_certificates(certificate.root_pem());
        city.assert_same_from(&address, options.header("Cookie", SECRET), "--ca-cert root.pem");
    }
    let (log, heard) = (nginx.log(), logs::listen());
    assert!(log.contains("HTTP/1.1 206") && log.contains("HTTP/2.0 206"), "{log}");
    assert!(heard.leaks.is_empty() && heard.crates.iter().any(|name| name == "h2"), "{heard:?}");
}

#[test]
#[ignore = "needs SeaweedFS"]
fn a_city_from_seaweedfs_is_that_of_a_local_run() {
    let (mut seaweed, mut city) = (Seaweed::start(), City::cook());
    let [private, public] = ["private/v1/city+1.pack", "public/city.pack"]
        .map(|path| seaweed.put(path, &city.desk.read("city.pack")));
    let [id, secret] = Seaweed::KEYS;
    city.desk.set_variables(&[
        ("AWS_ACCESS_KEY_ID", id),
        ("AWS_SECRET_ACCESS_KEY", secret),
        ("AWS_SESSION_TOKEN", ""),
    ]);
    let service = RemoteOptions::default().s3_endpoint(seaweed.endpoint()).s3_region("us-east-1");
    let flags = format!("--s3-endpoint {}", seaweed.endpoint());
    city.assert_same_from(&private, service.clone().s3_keys(id, secret, None), &flags);
    city.assert_same_from(
        &public,
        service.clone().s3_anonymous(),
        &format!("{flags} --s3-anonymous"),
    );

    for (address, options, words) in [
        (&*private, service.clone().s3_anonymous(), "403 Forbidden (AccessDenied)"),
        (&private, service.clone().s3_keys(id, "wrong", None), "(SignatureDoesNotMatch)"),
        ("s3://private/none.pack", service.s3_keys(id, secret, None), "404 Not Found (NoSuchKey)"),
    ] {
        let error =
            World::builder().configure_loader(|it| it.remote(options)).open(address).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}
