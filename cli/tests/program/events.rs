//! Judges the output of `fly --events` by the change stream's promises, from the lines alone.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::support::{Desk, Ran};

/// A flight whose events have been checked against its summary and its archive.
pub struct Flown {
    pub ran: Ran,
    pub summary: Value,
    pub events: Vec<Value>,
    /// The levels that were visible as each wait ended.
    pub stops: Vec<BTreeSet<String>>,
}

impl Flown {
    pub fn new(desk: &Desk, pack: &str, flags: &str) -> Self {
        desk.run(&format!("inspect {pack} --actors actors.jsonl")).succeeded();
        let ran = desk.run(&format!("fly {pack} {flags} --events events.jsonl --json"));
        assert!(!ran.stdout.is_empty(), "{ran:#?}");
        let (summary, events) = (ran.json(), desk.lines("events.jsonl"));
        let mut actors = desk.lines("actors.jsonl");
        actors.retain(|actor| actor["map"] == summary["map"]);
        let stops = check(&events, &actors);
        let flown = Self { ran, summary, events, stops };
        assert_eq!(flown.summary["actors_spawned"], flown.count("kind", "spawn"));
        assert_eq!(flown.summary["levels_failed"], flown.count("state", "FailedToLoad"));
        assert_eq!(flown.summary["levels_loaded"], flown.summary["levels_unloaded"]);
        assert!(flown.events.last().unwrap()["frame"].as_u64() < flown.summary["frames"].as_u64());
        assert_eq!(flown.ran.status, Some((flown.number("levels_failed") > 0).into()));
        flown
    }

    pub fn count(&self, key: &str, value: &str) -> usize {
        self.events.iter().filter(|event| event[key] == value).count()
    }

    pub fn number(&self, key: &str) -> u64 {
        self.summary[key].as_u64().unwrap()
    }

    /// The streaming levels that were visible as a wait ended.
    pub fn seen_at(&self, stop: usize) -> Vec<&str> {
        self.stops[stop].iter().map(String::as_str).filter(|name| *name != "persistent").collect()
    }
}

fn text<'a>(object: &'a Value, key: &str) -> &'a str {
    object[key].as_str().unwrap_or_else(|| panic!("no {key} in {object}"))
}

fn check(events: &[Value], actors: &[Value]) -> Vec<BTreeSet<String>> {
    let mut members = BTreeMap::<&str, Vec<&str>>::new();
    for actor in actors {
        members.entry(text(actor, "level")).or_default().push(text(actor, "id"));
    }
    // Each uploaded asset with its users, and each spawned actor with its event and children.
    let mut uploaded = BTreeMap::<&str, i32>::new();
    let mut spawned = BTreeMap::<&str, (&Value, i32)>::new();
    let (mut visible, mut stops) = (BTreeSet::new(), Vec::new());
    assert!(events.is_sorted_by_key(|event| event["frame"].as_u64().unwrap()));
    for event in events {
        let (spawn, step) = match text(event, "kind") {
            "spawn" => {
                assert!(spawned.insert(text(event, "id"), (event, 0)).is_none(), "{event}");
                (event, 1)
            }
            "despawn" => {
                let (spawn, children) = spawned.remove(text(event, "id")).expect("it was spawned");
                assert_eq!(children, 0, "{event}");
                (spawn, -1)
            }
            other => {
                match (other, event["state"].as_str()) {
                    ("upload", _) => assert_eq!(uploaded.insert(text(event, "asset"), 0), None),
                    ("release", _) => assert_eq!(uploaded.remove(text(event, "asset")), Some(0)),
                    ("ready", _) => stops.push(visible.clone()),
                    ("state", Some("LoadedVisible")) => {
                        let mut all = members.get(text(event, "level")).into_iter().flatten();
                        assert!(all.all(|id| spawned.contains_key(id)), "{event}");
                        visible.insert(text(event, "level").to_owned());
                    }
                    ("state", Some(_)) => _ = visible.remove(text(event, "level")),
                    _ => panic!("unknown event {event}"),
                }
                continue;
            }
        };
        for asset in spawn["assets"].as_array().unwrap() {
            *uploaded.get_mut(asset.as_str().unwrap()).expect("it is uploaded") += step;
        }
        if let Some(parent) = spawn["parent"].as_str() {
            spawned.get_mut(parent).expect("its parent is spawned").1 += step;
        }
    }
    assert!(uploaded.is_empty() && spawned.is_empty() && visible.is_empty(), "closing left some");
    stops
}
