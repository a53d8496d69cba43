//! A `.world` file: maps by name, or by a pattern that their names fit.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

use super::Reader;
use super::element::{Element, whole};
use crate::error::{Result, ensure};
use crate::files::{self, extension_of, folder_of};
use crate::references::Wanted;

/// A map of a world.
pub(in crate::tiled) struct Entry {
    pub path: PathBuf,
    pub offset: [f64; 2],
}

impl Reader<'_, '_> {
    /// Its maps, in the order of drawing.
    pub(super) fn world(&mut self, path: &Path, root: &Element) -> Result<Vec<Entry>> {
        let (mut entries, mut listed) = (Vec::new(), BTreeSet::new());
        if let Some(own) = root.child("properties").filter(|own| !own.children.is_empty()) {
            self.job.warnings.left_out("the properties of a Tiled world", self.place(path, own));
        }
        for entry in root.all("entry") {
            let name =
                entry.filled("fileName").ok_or_else(|| entry.error("a map has no `fileName`"))?;
            let offset = entry.pair(["x", "y"], 0.0)?;
            if let Some(found) = self.locate(path, entry, name, Wanted::Other)? {
                listed.insert(found.canonical);
                entries.push(Entry { path: found.path, offset });
            }
        }
        for pattern in root.all("pattern") {
            let matches = self.matches(path, pattern)?;
            if matches.is_empty() {
                self.job.warnings.note("a pattern fits no map", self.place(path, pattern));
            }
            for entry in matches {
                if listed.insert(self.job.source(&entry.path)?) {
                    entries.push(entry);
                }
            }
        }
        ensure!(!entries.is_empty() || self.lacks_files(), "the world has no maps");
        Ok(entries)
    }

    fn matches(&mut self, world: &Path, pattern: &Element) -> Result<Vec<Entry>> {
        let source = pattern.string("regexp");
        let regex = Regex::new(&source)
            .map_err(|why| pattern.error(format_args!("the pattern `{source}` is wrong: {why}")))?;
        if regex.captures_len() != 3 {
            let message = format_args!("the pattern `{source}` must capture two numbers, x and y");
            return Err(pattern.error(message));
        }
        let step = pattern.pair(["multiplierX", "multiplierY"], 1.0)?;
        let shift = pattern.pair(["offsetX", "offsetY"], 0.0)?;

        let folder = folder_of(world);
        self.job.source(folder)?;
        let mut names = files::names_in(folder)?;
        names.sort_by_cached_key(|name| name.to_lowercase());
        let mut entries = Vec::new();
        for name in names.iter().filter(|name| !name.starts_with('.')) {
            let path = folder.join(name);
            // A pattern need not fit the whole name, so it fits backups and pictures too.
            let is_map = matches!(extension_of(&path).as_str(), "tmx" | "tmj" | "json" | "xml");
            let Some(captures) = regex.captures(name).filter(|_| is_map && path.is_file()) else {
                continue;
            };
            let place = |axis: usize| {
                let text = captures.get(axis + 1).map_or("", |it| it.as_str());
                let wrong =
                    || pattern.error(format_args!("in {name}, `{text}` is no whole number"));
                let index: i32 = whole(text).ok_or_else(wrong)?;
                Ok(f64::from(index) * step[axis] + shift[axis])
            };
            entries.push(Entry { path, offset: [place(0)?, place(1)?] });
        }
        Ok(entries)
    }
}
