use farfield_test_server::{Fault, Server};

use crate::support::{Desk, road};

/// A road of four stops, a kilometre apart, and its address.
fn publish() -> (Desk, Server, String) {
    let (desk, server) = (Desk::new(), Server::start());
    desk.write_maps([road("road", 4, 1000.0)]);
    let address = server.put("world.pack", desk.read("world.pack"));
    (desk, server, address)
}

#[test]
fn a_second_flight_fetches_headers_alone_and_a_third_needs_no_host() {
    let (desk, server, address) = publish();
    let fly = format!("fly {address} --at 0,0,0 --cache kept");
    let first = desk.json(&fly);
    assert!(first["cache"]["fetched_bytes"].as_u64().unwrap() > 300_000);
    server.take_requests();

    let second = desk.json(&fly);
    assert!(server.requests().iter().all(|request| request.range == Some(0..512)));
    assert_eq!(second["cache"]["fetched_bytes"], 0);
    assert_eq!(second["bytes_read"], first["bytes_read"]);

    server.set_down(true);
    let third = desk.run(&fly).succeeded().printed(&["disk cache", "0 B fetched"]);
    assert!(third.stderr.contains("the host cannot be reached"), "{third:?}");
}

#[test]
fn inspect_and_budget_use_the_cache_but_verify_asks_the_host() {
    let (desk, server, address) = publish();
    let lines = ["inspect", "budget"].map(|command| format!("{command} {address} --cache kept"));
    let online = lines.each_ref().map(|line| desk.json(line));
    server.misbehave(|request| match request.range == Some(0..512) {
        true => Fault::None,
        false => Fault::status(403),
    });
    assert_eq!(lines.each_ref().map(|line| desk.json(line)), online);
    desk.run(&format!("{} --verify", lines[0])).failed(1, &["403"]);
    server.set_down(true);
    assert_eq!(desk.json(&lines[1]), online[1]);
}

#[test]
fn a_downloaded_area_flies_with_the_host_gone() {
    let (desk, server, address) = publish();
    let done = desk.json(&format!("download {address} --cache kept --at 500,0,0 --radius 450"));
    // Two houses, the door and the paint.
    assert!((400_000..410_000).contains(&done["stored_bytes"].as_u64().unwrap()), "{done}");
    server.set_down(true);
    let flight =
        desk.json(&format!("fly {address} --cache kept --teleport --at 0,0,0 --at 950,0,0"));
    assert_eq!((&flight["actors_spawned"], &flight["cache"]["offline"]), (&4.into(), &true.into()));
}

#[test]
fn a_download_says_what_is_wrong() {
    let (desk, _server, address) = publish();
    let download = |rest: &str| desk.run(&format!("download {address} {rest}"));
    download("").failed(2, &["--cache"]);
    download("--cache kept --cache-size 500kB").failed(1, &["kept", "needs", "raise --cache-size"]);
    download("--cache kept --cache-size 500kB --level stop2").succeeded();
    download("--cache kept --level stop9").failed(1, &["stop9"]);
    download("--cache world.pack").failed(1, &["cannot write to the disk cache"]);
    desk.run("download world.pack --cache kept").failed(2, &["address"]);
}

#[test]
fn a_cache_that_cannot_be_written_is_one_warning() {
    let (desk, _server, address) = publish();
    let ran = desk.run(&format!("fly {address} --at 0,0,0 --cache world.pack")).succeeded();
    assert_eq!(ran.stderr.matches("cannot write to the disk cache").count(), 1, "{ran:?}");
}
