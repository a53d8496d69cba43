//! The README and the pages of `docs/`: their links lead somewhere, and a test reads each sample.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Desk, Ran};

/// The files that make doctests of whole pages.
const DOCTESTS: [&str; 2] = ["src/lib.rs", "engines/bevy/src/lib.rs"];
/// Where a sample that needs Bevy's renderer stands again, since no doctest is built with that.
const WITH_RENDERER: &str = "engines/bevy/tests/content/materials.rs";

fn in_checkout(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(in_checkout(path)).unwrap()
}

struct Page {
    path: PathBuf,
    prose: String,
    /// The tag and the text of each fenced block.
    samples: Vec<(String, String)>,
}

impl Page {
    fn read(path: PathBuf) -> Self {
        let (mut prose, mut samples, mut open) = (String::new(), Vec::new(), None);
        for line in read(&path).lines() {
            match (line.trim_start().strip_prefix("```"), &mut open) {
                (Some(tag), None) => open = Some((tag.to_owned(), String::new())),
                (Some(_), Some(_)) => samples.extend(open.take()),
                (None, Some((_, text))) => text.extend([line, "\n"]),
                (None, None) => prose.extend([line, "\n"]),
            }
        }
        assert!(open.is_none(), "{}: a sample never ends", path.display());
        Self { path, prose, samples }
    }

    fn links(&self) -> impl Iterator<Item = &str> {
        self.prose.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0))
    }

    /// Anchors are made from headings as GitHub makes them.
    fn has_anchor(&self, anchor: &str) -> bool {
        self.prose.lines().filter(|line| line.starts_with('#')).any(|heading| {
            let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
            words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "") == anchor
        })
    }
}

fn pages() -> Vec<Page> {
    let docs = fs::read_dir(in_checkout("docs")).unwrap();
    let docs = docs.map(|entry| Path::new("docs").join(entry.unwrap().file_name()));
    let docs = docs.filter(|path| path.extension() == Some("md".as_ref()));
    let top = ["README.md", "CONTRIBUTING.md"].map(PathBuf::from);
    top.into_iter().chain(docs).map(Page::read).collect()
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let (pages, mut faults) = (pages(), Vec::new());
    for page in &pages {
        for link in page.links().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.path.clone(),
                _ => page.path.with_file_name(file),
            };
            let is_there = in_checkout(&target).exists();
            if !is_there || !(anchor.is_empty() || Page::read(target).has_anchor(anchor)) {
                faults.push(format!("{}: {link} leads nowhere", page.path.display()));
            }
        }
    }
    let (readme, others) = pages.split_first().unwrap();
    for page in others {
        if !readme.links().any(|link| Path::new(link) == page.path) {
            faults.push(format!("README.md does not list {}", page.path.display()));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

/// The code that a reader is meant to see, whatever its layout.
fn essence(code: &str) -> String {
    let shown = code.lines().filter(|line| !line.starts_with("# "));
    shown.flat_map(str::split_whitespace).collect()
}

#[test]
fn every_sample_is_read_by_a_test() {
    let mut faults = Vec::new();
    for page in pages() {
        let name = page.path.file_name().unwrap().to_str().unwrap();
        let is_named_in = |file: &str| {
            let code = read(file);
            ['/', '"'].iter().any(|before| code.contains(&format!("{before}{name}\"")))
        };
        for (tag, text) in &page.samples {
            let is_read = match tag.as_str() {
                "text" | "sh" => true,
                "rust" | "rust,no_run" if text.contains("feature = \"render\"") => {
                    essence(&read(WITH_RENDERER)).contains(&essence(text))
                }
                "rust" | "rust,no_run" => DOCTESTS.into_iter().any(is_named_in),
                "c" | "cpp" | "cmake" => is_named_in("engines/c/tests/c_api/package.rs"),
                "toml" if is_for_cargo(text) => true,
                "toml" => is_named_in("cook/tests/cook/world_toml.rs"),
                "jsonl" => is_named_in("cook/tests/cook/authoring/manifest.rs"),
                _ => false,
            };
            if !is_read {
                faults.push(format!("{name}: no test reads a sample that is tagged {tag:?}"));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

fn is_for_cargo(sample: &str) -> bool {
    sample.contains("dependencies]")
}

/// The packages of a manifest's workspace, as Cargo reads them. Nothing is fetched.
fn packages(manifest: PathBuf) -> Vec<serde_json::Value> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1", "--manifest-path"]);
    let ran = Ran::from(cargo.arg(manifest).output().unwrap());
    ran.succeeded().json()["packages"].as_array().unwrap().clone()
}

#[test]
fn cargo_reads_the_samples_of_dependencies_and_they_name_our_crates_and_features() {
    let ours = ["Cargo.toml", "engines/Cargo.toml"].map(in_checkout).map(packages).concat();
    let (desk, mut checked) = (Desk::new(), 0);
    desk.write("src/lib.rs", "");
    let samples = pages().into_iter().flat_map(|page| page.samples);
    for (_, text) in samples.filter(|(tag, text)| tag == "toml" && is_for_cargo(text)) {
        desk.write("Cargo.toml", format!("[package]\nname = \"game\"\n{text}"));
        for wanted in packages(desk.path("Cargo.toml"))[0]["dependencies"].as_array().unwrap() {
            if wanted["name"].as_str().unwrap().contains("farfield") {
                let ours = ours.iter().find(|it| it["name"] == wanted["name"]).expect(&text);
                for feature in wanted["features"].as_array().unwrap() {
                    assert!(ours["features"].get(feature.as_str().unwrap()).is_some(), "{text}");
                }
                checked += 1;
            }
        }
    }
    assert!(checked > 0);
}

/// The program's arguments, if a line of a shell runs it.
fn arguments(line: &str) -> Option<Vec<&str>> {
    let line = line.split(" #").next()?;
    let words = line.split_whitespace().skip_while(|word| word.contains('='));
    match &Vec::from_iter(words.map(|word| word.trim_matches('\'')))[..] {
        ["farfield", rest @ ..] | ["cargo", "run", "--release", "--", rest @ ..] => {
            Some(rest.to_vec())
        }
        _ => None,
    }
}

#[test]
fn the_program_knows_every_command_and_flag_in_the_samples() {
    let (desk, pages) = (Desk::new(), pages());
    let scripts = pages.iter().flat_map(|page| &page.samples).filter(|(tag, _)| tag == "sh");
    let commands = Vec::from_iter(scripts.flat_map(|(_, text)| text.lines()).filter_map(arguments));
    assert!(commands.len() > 20, "only {} commands were found", commands.len());
    for words in commands {
        // `--help` comes last, so all before it is parsed and nothing is run. Were it taken for a
        // value, no address would be left to open.
        let words =
            words.into_iter().map(|word| if word.contains("://") { "a.pack" } else { word });
        let line = format!("{} --help", Vec::from_iter(words).join(" "));
        desk.run(&line).succeeded().printed(&["Usage:"]);
    }
}
