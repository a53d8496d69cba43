use std::collections::BTreeMap;

use farfield_streaming::Aabb;

use super::wire::{Reader, Writer};
use super::{FormatError, names, require};

const MAGIC: [u8; 4] = *b"FFML";
const VERSION: u32 = 1;

/// The list of an archive's maps and templates.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Catalog {
    maps: Vec<String>,
    templates: BTreeMap<String, Option<Aabb>>,
}

impl Catalog {
    pub fn parse(bytes: &[u8]) -> Result<Self, FormatError> {
        let mut reader = Reader::new(bytes);
        reader.header(MAGIC, VERSION, "list of maps")?;
        let mut catalog = Self::default();
        for _ in 0..reader.count(5)? {
            let name = reader.str()?;
            require(!name.is_empty(), "a map has no name")?;
            catalog.add_map(name.into());
        }
        let mut last = "";
        for _ in 0..reader.count(6)? {
            let name = reader.str()?;
            require(last < name, "templates are repeated or out of order")?;
            catalog.add_template(name.into(), reader.option(Reader::bounds)?);
            last = name;
        }
        reader.finish()?;
        Ok(catalog)
    }

    pub fn encode(&self) -> Result<Vec<u8>, FormatError> {
        let mut writer = Writer::new();
        writer.header(MAGIC, VERSION);
        writer.count(self.maps.len());
        self.maps.iter().for_each(|name| writer.str(name));
        writer.count(self.templates.len());
        for (name, bounds) in &self.templates {
            writer.str(name);
            writer.option(bounds.as_ref(), Writer::bounds);
        }
        writer.finish()
    }

    pub fn add_map(&mut self, name: String) {
        self.maps.push(name);
    }

    pub fn add_template(&mut self, name: String, bounds: Option<Aabb>) {
        self.templates.insert(name, bounds);
    }

    pub fn is_empty(&self) -> bool {
        self.maps.is_empty() && self.templates.is_empty()
    }

    /// The default first. An archive of templates alone has none.
    pub fn maps(&self) -> &[String] {
        &self.maps
    }

    /// Sorted.
    pub fn templates(&self) -> impl Iterator<Item = &str> {
        self.templates.keys().map(String::as_str)
    }

    /// The template of this name, ignoring case: its own name, and its bounds.
    pub fn template(&self, name: &str) -> Option<(&str, Option<Aabb>)> {
        let name = match self.templates.get_key_value(name) {
            Some((name, _)) => name,
            None => find(self.templates.keys(), name)?,
        };
        Some((name, self.templates[name]))
    }

    /// The map of this name, ignoring case.
    pub fn map(&self, name: &str) -> Option<&String> {
        self.maps.iter().find(|map| *map == name).or_else(|| find(self.maps.iter(), name))
    }
}

fn find<'a>(mut known: impl Iterator<Item = &'a String>, name: &str) -> Option<&'a String> {
    let name = names::folded(name);
    known.find(|other| names::folded(other) == name)
}
