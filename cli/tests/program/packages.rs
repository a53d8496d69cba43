//! `inspect`, package by package.

use serde_json::json;

use crate::support::{Desk, road};

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write_maps([road("road", 2, 300.0)]);
    desk
}

#[test]
fn list_has_every_package_in_the_order_of_their_names() {
    let desk = desk();
    let all = desk.json("inspect world.pack --list");
    let list = all["list"].as_array().unwrap();
    assert_eq!(all["packages"], list.len());
    assert!(list.is_sorted_by_key(|package| package["name"].as_str()));
    let door = list.iter().find(|package| package["name"] == "door").unwrap();
    assert_eq!(
        json!([door["kind"], door["codec"], door["decoded_bytes"], door["dependencies"]]),
        json!(["BLOB", "none", 100_000, ["paint"]])
    );
    desk.run("inspect world.pack --list").succeeded().printed(&["BLOB", "  house1\n"]);
}

#[test]
fn a_package_shows_what_it_needs_and_what_needs_it() {
    let desk = desk();
    let all = desk.json("inspect world.pack --package house1 --package paint");
    let [house, paint] = [0, 1].map(|at| &all["selected"][at]);
    assert_eq!([&house["needs"], &paint["needs"]], [&json!(["paint"]), &json!([])]);
    let [level] = &house["needed_by"].as_array().unwrap()[..] else { panic!("{house}") };
    assert!(level.as_str().unwrap().ends_with("stop1"));
    assert_eq!(paint["needed_by"].as_array().unwrap().len(), 5);
    let ran = desk.run("inspect world.pack --package house1").succeeded();
    ran.printed(&["needs       paint", "needed by", "stop1"]);
    desk.run("inspect world.pack --package House").failed(1, &["world.pack", "house0", "house1"]);
}

#[test]
fn extract_writes_one_package_or_all_and_overwrites_nothing() {
    let desk = desk();
    desk.run("inspect world.pack --package door --package door --extract one").succeeded();
    assert_eq!(desk.listing("one"), ["door"]);
    assert!(desk.read("one/door").starts_with(b"<door><door>"));
    desk.run("inspect world.pack --extract one").failed(1, &["door", "is there"]);
    assert_eq!(desk.listing("one"), ["door"]);

    let all = desk.json("inspect world.pack --extract all --list");
    for package in all["list"].as_array().unwrap() {
        let path = all["extracted"][package["name"].as_str().unwrap()].as_str().unwrap();
        assert_eq!(package["decoded_bytes"], desk.read(&format!("all/{path}")).len());
    }
    desk.corrupt("house1");
    desk.run("inspect world.pack --extract damaged").failed(1, &["world.pack", "house1"]);
    assert!(!desk.path("damaged/house1").exists());
}
