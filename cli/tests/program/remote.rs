//! `fly`, `inspect` and `budget` on addresses.

use farfield_test_server::logs::SECRET;
use farfield_test_server::{Certificate, Fault, Server};

use crate::events::Flown;
use crate::support::{Desk, road};

const ROUTE: &str = "--teleport --at 0,0,0 --at 2000,0,0";

fn publish(server: &Server) -> (Desk, String) {
    let desk = Desk::new();
    desk.write_maps([road("road", 4, 1000.0)]);
    let address = server.put("world.pack", desk.read("world.pack"));
    (desk, address)
}

#[test]
fn an_address_and_its_patch_give_what_their_files_do() {
    let server = Server::start();
    let (desk, address) = publish(&server);
    desk.write("old.pack", desk.read("world.pack"));
    desk.write_maps([road("road", 5, 500.0)]);
    desk.run("patch old.pack world.pack -o 1.patch").succeeded();
    let patch = server.put("1.patch", desk.read("1.patch"));
    for (remote, local) in [
        (address.clone(), "old.pack"),
        (format!("{address} --patch {patch}"), "old.pack --patch 1.patch"),
    ] {
        let [far, near] = [&*remote, local].map(|pack| Flown::new(&desk, pack, ROUTE));
        assert_eq!((&far.stops, far.number("levels_failed")), (&near.stops, 0));
        for command in ["inspect --verify --list", "budget"] {
            let [far, near] = [&*remote, local].map(|pack| desk.json(&format!("{command} {pack}")));
            assert_eq!(far, near);
        }
    }
    desk.run(&format!("fly {patch}")).failed(1, &["it is a patch"]);
    desk.run(&format!("fly {address} --simulate")).failed(2, &["take no address"]);
}

#[test]
fn secrets_reach_the_server_and_no_output() {
    let certificate = Certificate::for_loopback();
    let server = Server::start_tls(&certificate);
    let (desk, plain) = publish(&server);
    desk.write("root.pem", certificate.root_pem());
    desk.write("headers", "Cookie: SECRET\n");
    let address = format!("{}?sig=SECRET", plain.replace("//", "//SECRET:SECRET@"));
    let pack = format!("{address} --ca-cert root.pem --header X-Key:SECRET --header @headers");
    let files = "--events events --trace trace --report fly.html";
    let lines = [
        format!("fly {pack} {ROUTE} {files}"),
        format!("inspect {pack} --actors actors"),
        format!("inspect {pack} --package nothing"),
        format!("budget {pack} --memory 1KiB --report budget.html"),
        format!("fly {pack} --map nothing"),
        format!("fly {pack} {address}"),
        format!("fly {pack} --header SECRET"),
        format!("patch {address} {address} -o patch"),
        format!("cook {address} -o cooked"),
        format!("stress {address} --seconds 0"),
    ];
    let house = 200_000..400_000;
    for fault in [Fault::None, Fault::status(404)] {
        let (house, fails) = (house.clone(), matches!(fault, Fault::Reply(..)));
        server.misbehave(move |r| if r.touches(&house) { fault.clone() } else { Fault::None });
        for line in lines.iter().flat_map(|line| [line.clone(), format!("{line} --json")]) {
            let ran = desk.run(&line);
            assert!(!format!("{ran:?}").contains(SECRET), "{line}: {ran:#?}");
        }
        desk.run(&lines[0]).failed(fails.into(), if fails { &["404", "/world.pack"] } else { &[] });
        for file in ["events", "trace", "fly.html", "budget.html", "actors"] {
            assert!(!String::from_utf8(desk.read(file)).unwrap().contains(SECRET), "{file}");
        }
    }
    for request in server.requests() {
        assert_eq!([request.header("x-key"), request.header("cookie")], [Some(SECRET); 2]);
        assert!(request.target.ends_with(SECRET) && request.header("authorization").is_some());
    }
}

#[test]
fn s3_is_set_up_by_the_usual_variables() {
    let server = Server::start();
    let (desk, _) = publish(&server);
    server.put("worlds/world.pack", desk.read("world.pack"));
    let signature = |flags: &str, keys: &[(&str, &str)]| {
        let mut command = desk.command(&format!("inspect s3://worlds/world.pack {flags}"));
        command.env_clear().env("AWS_ENDPOINT_URL", server.origin()).env("AWS_REGION", "local-1");
        let ran = crate::support::Ran::from(command.envs(keys.iter().copied()).output().unwrap());
        let requests = server.take_requests();
        (ran, requests.first().and_then(|r| r.header("authorization")).map(String::from))
    };
    let keys = [("AWS_ACCESS_KEY_ID", "dummy"), ("AWS_SECRET_ACCESS_KEY", "dummy")];
    let (ran, signed) = signature("", &keys);
    ran.succeeded();
    assert!(signed.is_some_and(|text| text.contains("=dummy/") && text.contains("/local-1/")));
    let (ran, signed) = signature("--s3-anonymous", &keys);
    assert_eq!((ran.status, signed), (Some(0), None));
    signature("", &keys[..1]).0.failed(1, &["set both"]);
}
