//! Tiled's files to the [model](super::model).

mod cells;
mod element;
mod json;
mod map;
mod object;
mod project;
mod property;
mod tileset;
mod world;
mod xml;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::IgnoredAny;

use self::element::Element;
pub(super) use self::world::Entry;
use super::model::{Map, Object, Tileset};
use super::properties::Classes;
use crate::error::{CookError, Result};
use crate::job::Job;
use crate::references::{self, Found, Wanted};
use crate::{files, text};

/// Reads the files of one import; each tileset and template once.
pub(super) struct Reader<'a, 'b> {
    pub job: &'a mut Job<'b>,
    pub classes: Classes,
    tilesets: BTreeMap<PathBuf, Arc<Tileset>>,
    tileset_count: usize,
    templates: BTreeMap<PathBuf, Arc<Object>>,
    missing: Vec<String>,
    /// The paths in `missing`, so that a file that many maps want is listed once.
    lacking: BTreeSet<PathBuf>,
}

pub(super) enum Input {
    Map(Box<Map>),
    World(Vec<Entry>),
}

/// Other formats are named `.json` too.
pub(super) fn is_tiled_json(path: &Path) -> bool {
    let Ok(bytes) = files::read(path, u64::MAX, |_| Ok(())) else { return false };
    let Ok(text) = text::decode(&bytes) else { return false };
    match serde_json::from_str::<BTreeMap<String, IgnoredAny>>(&text) {
        Ok(keys) => {
            ["tilewidth", "maps", "patterns", "object"].iter().any(|it| keys.contains_key(*it))
        }
        // So that a damaged map is not refused as damaged glTF.
        Err(_) => text.contains("\"tilewidth\""),
    }
}

impl<'a, 'b> Reader<'a, 'b> {
    pub fn new(job: &'a mut Job<'b>) -> Self {
        Self {
            job,
            classes: Classes::default(),
            tilesets: BTreeMap::new(),
            tileset_count: 0,
            templates: BTreeMap::new(),
            missing: Vec::new(),
            lacking: BTreeSet::new(),
        }
    }

    pub fn input(&mut self, path: &Path) -> Result<Input> {
        self.job.source(path)?;
        let root = self.parse(path, &["map", "world"])?;
        self.read_project(path)?;
        match root.tag.as_str() {
            "world" => self.world(path, &root).map(Input::World),
            _ => self.map(path, &root).map(Box::new).map(Input::Map),
        }
    }

    pub fn map_file(&mut self, path: &Path) -> Result<Map> {
        let root = self.parse(path, &["map"])?;
        self.map(path, &root).map_err(|error| error.in_file(path))
    }

    /// Reading goes on past missing files, to list them all. From the first on, what it gives is
    /// incomplete.
    pub fn lacks_files(&self) -> bool {
        !self.missing.is_empty()
    }

    pub fn refuse_missing(&self) -> Result<()> {
        references::missing(&self.missing)
    }

    fn locate(
        &mut self,
        from: &Path,
        element: &Element,
        reference: &str,
        wanted: Wanted,
    ) -> Result<Option<Found>> {
        let found = self.job.locate(from, reference, wanted);
        let found = found.map_err(|error| error.at_line(element.line))?;
        let path = files::folder_of(from).join(reference.replace('\\', "/"));
        if found.is_none() && self.lacking.insert(files::simplified(&path)) {
            self.missing.push(format!("{reference} ({})", self.place(from, element)));
        }
        Ok(found)
    }

    /// For warnings and lists.
    fn place(&self, file: &Path, element: &Element) -> String {
        format!("{}:{}", files::label(&self.job.root, file), element.line)
    }

    /// The root of a file that is one of `kinds`, in either syntax. With no kinds, any will do.
    fn parse(&self, path: &Path, kinds: &[&str]) -> Result<Element> {
        let wanted = kinds.join(" or ");
        let other =
            |found: &str| CookError::unsupported(format_args!("it is {found} Tiled {wanted}"));
        let bytes = files::read(path, u64::MAX, |head| {
            let is_mark =
                |byte: &&u8| !byte.is_ascii() || **byte == 0 || byte.is_ascii_whitespace();
            match head.iter().find(|byte| !is_mark(byte)) {
                Some(b'<' | b'{') => Ok(()),
                None if head.is_empty() => Err(CookError::invalid("the file is empty")),
                None if head.len() > 200 => Ok(()),
                _ => Err(other("neither XML nor JSON, so it is no")),
            }
        })?;
        let root = text::decode(&bytes).and_then(|text| match text.trim_start().starts_with('<') {
            true => xml::parse(&text),
            false => json::parse(&text),
        });
        let checked = root.and_then(|root| match root.tag.as_str() {
            tag if kinds.is_empty() || kinds.contains(&tag) => Ok(root),
            tag @ ("map" | "world" | "tileset" | "template") => {
                Err(other(&format!("a {tag}, not a")))
            }
            "" => Err(other("no")),
            tag => Err(CookError::unsupported(format_args!(
                "it is no Tiled {wanted}: it calls itself `{}`",
                element::brief(tag)
            ))),
        });
        checked.map_err(|error| error.in_file(path))
    }
}
