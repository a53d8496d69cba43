//! An archive's packages one by one, and what needs what.

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use farfield_loader::{Archive, Entry};
use serde::Serialize;

use crate::failure::{Failure, Result};
use crate::summary::row;
use crate::units::{size, some_of};

#[derive(Serialize)]
pub struct Package {
    name: String,
    kind: String,
    codec: String,
    stored_bytes: u64,
    decoded_bytes: u64,
    hash: String,
    dependencies: Vec<String>,
}

/// A package with all that is joined to it, directly or not.
#[derive(Serialize)]
pub struct Relations {
    #[serde(flatten)]
    package: Package,
    needs: BTreeSet<String>,
    needed_by: BTreeSet<String>,
}

pub fn kind_of(entry: &Entry) -> String {
    if entry.is_tombstone() { "deleted".into() } else { entry.kind().to_string() }
}

impl Package {
    fn new(entry: &Entry) -> Self {
        Self {
            name: entry.name().into(),
            kind: kind_of(entry),
            codec: entry.codec().to_string(),
            stored_bytes: entry.stored_bytes(),
            decoded_bytes: entry.decoded_bytes(),
            hash: format!("{:032x}", entry.hash()),
            dependencies: entry.dependencies().map(String::from).collect(),
        }
    }
}

/// Every entry of an archive, in the order of their names.
pub struct Catalogue(Vec<Entry>);

impl Catalogue {
    pub fn read(archive: &Archive) -> Result<Self> {
        let mut entries = archive.entries().collect::<Result<Vec<_>, _>>()?;
        entries.sort_unstable_by(|a, b| a.name().cmp(b.name()));
        Ok(Self(entries))
    }

    pub fn packages(&self) -> Vec<Package> {
        self.0.iter().map(Package::new).collect()
    }

    /// Of those that have bytes.
    pub fn names(&self) -> Vec<&str> {
        self.0.iter().filter(|entry| !entry.is_tombstone()).map(Entry::name).collect()
    }

    fn entry(&self, name: &str) -> Option<&Entry> {
        self.0.binary_search_by(|entry| entry.name().cmp(name)).ok().map(|at| &self.0[at])
    }

    pub fn relations(&self, archive: &Archive, names: &[&str]) -> Result<Vec<Relations>> {
        let mut users = HashMap::<&str, Vec<&str>>::new();
        for entry in &self.0 {
            entry.dependencies().for_each(|name| users.entry(name).or_default().push(entry.name()));
        }
        let relate = |name: &&str| {
            let entry = self.entry(name).ok_or_else(|| self.unknown(archive, name))?;
            Ok(Relations {
                package: Package::new(entry),
                needs: reach(entry.name(), |name| {
                    self.entry(name).into_iter().flat_map(Entry::dependencies)
                }),
                needed_by: reach(entry.name(), |name| {
                    users.get(name).into_iter().flatten().copied()
                }),
            })
        };
        names.iter().map(relate).collect()
    }

    fn unknown(&self, archive: &Archive, name: &str) -> Failure {
        let wanted = name.to_lowercase();
        let alike = self.names().into_iter().filter(|name| name.to_lowercase().contains(&wanted));
        let alike: Vec<String> = alike.map(String::from).collect();
        let hint = match alike.is_empty() {
            true => "--list shows them all".into(),
            false => format!("it has {}", some_of(&alike)),
        };
        Failure::new(format_args!("{}: there is no package {name:?}; {hint}", archive.name()))
    }
}

/// All that one or more steps lead to.
fn reach<'a, I: Iterator<Item = &'a str>>(
    start: &'a str,
    step: impl Fn(&'a str) -> I,
) -> BTreeSet<String> {
    let (mut reached, mut open) = (BTreeSet::new(), vec![start]);
    while let Some(name) = open.pop() {
        open.extend(step(name).filter(|next| reached.insert(*next)));
    }
    reached.into_iter().map(String::from).collect()
}

impl Package {
    pub const HEADING: &str = "  kind        stored    decoded  name";
}

impl fmt::Display for Package {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (stored, decoded) = (size(self.stored_bytes), size(self.decoded_bytes));
        writeln!(f, "  {:<7} {stored:>10} {decoded:>10}  {}", self.kind, self.name)
    }
}

impl fmt::Display for Relations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Package { name, kind, codec, stored_bytes, decoded_bytes, .. } = &self.package;
        writeln!(f, "Package {name}")?;
        row(f, "kind", kind)?;
        let (stored, decoded) = (size(*stored_bytes), size(*decoded_bytes));
        row(f, "size", format_args!("{stored} stored ({codec}), {decoded} decoded"))?;
        for (label, names) in [("needs", &self.needs), ("needed by", &self.needed_by)] {
            let mut names = names.iter();
            row(f, label, names.next().map_or("nothing", String::as_str))?;
            names.try_for_each(|name| row(f, "", name))?;
        }
        Ok(())
    }
}
