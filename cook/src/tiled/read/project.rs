//! The classes of a Tiled project. A map holds only the values that differ from theirs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Reader;
use super::element::{Element, MAX_DEPTH};
use crate::error::{CookError, CookErrorKind, Result};
use crate::files::{self, extension_of, folder_of};

const EXTENSION: &str = "tiled-project";

/// How many folders above a map its project may be.
const REACH: usize = 3;

/// Classes within classes multiply, so a small file could otherwise fill the memory.
const MAX_VALUES: usize = 10_000;

impl Reader<'_, '_> {
    pub(super) fn read_project(&mut self, input: &Path) -> Result<()> {
        let Some(path) = self.find_project(input)? else { return Ok(()) };
        self.job.source(&path)?;
        let root = self.parse(&path, &[])?;
        let classes = root.all("propertytype").filter(|it| it.get("type") == Some("class"));
        let mut waiting: BTreeMap<_, _> = classes.map(|it| (it.string("name"), it)).collect();
        while let Some((_, class)) = waiting.pop_first() {
            self.define(&path, class, &mut waiting, 0).map_err(|error| error.in_file(&path))?;
        }
        Ok(())
    }

    /// The nearest one. The top of a repository ends the search.
    fn find_project(&mut self, input: &Path) -> Result<Option<PathBuf>> {
        let mut folder = folder_of(input).to_owned();
        for _ in 0..=REACH {
            self.job.finder.sources.note_search(&folder, EXTENSION);
            let names = files::names_in(&folder).unwrap_or_default();
            let is_project = |name: &&String| {
                !name.starts_with('.') && extension_of(Path::new(name)) == EXTENSION
            };
            let mut projects = names.iter().filter(is_project);
            if let Some(name) = projects.next() {
                if projects.next().is_some() {
                    let what =
                        "there are several Tiled projects; the classes of the first were taken";
                    self.job.warnings.note(what, name);
                }
                return Ok(Some(folder.join(name)));
            }
            if names.iter().any(|name| name == ".git") {
                break;
            }
            folder.push("..");
        }
        Ok(None)
    }

    /// After the classes of its members. One that holds itself finds itself empty.
    fn define(
        &mut self,
        path: &Path,
        class: &Element,
        waiting: &mut BTreeMap<String, &Element>,
        depth: usize,
    ) -> Result<()> {
        let too_large = || {
            let message = format_args!(
                "the class `{}` is over the limit of {MAX_VALUES} values, or nests too deep",
                class.string("name")
            );
            CookError::new(CookErrorKind::Limit, message).at_line(class.line)
        };
        if depth > MAX_DEPTH / 2 {
            return Err(too_large());
        }
        for member in class.all("properties").flat_map(|all| &all.children) {
            if let Some(inner) = member.get("propertytype").and_then(|name| waiting.remove(name)) {
                self.define(path, inner, waiting, depth + 1)?;
            }
        }
        let (mut members, mut values) = (self.properties(path, class, None)?, 0);
        for member in members.values_mut() {
            self.classes.fill_within(None, member);
            let (count, depth) = member.extent();
            values += count;
            if values > MAX_VALUES || depth > MAX_DEPTH / 2 {
                return Err(too_large());
            }
        }
        self.classes.0.insert(class.string("name"), members);
        Ok(())
    }
}
