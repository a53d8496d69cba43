//! What `cook`, `pack` and `inspect` say of an archive.

use std::fmt;
use std::path::Path;

use farfield_cook::Summary;
use farfield_streaming::Aabb;
use serde::Serialize;

use crate::output::note;
use crate::units::{count, place, size};

#[derive(Serialize)]
pub struct Bounds {
    min: [f64; 3],
    max: [f64; 3],
}

impl From<Aabb> for Bounds {
    fn from(bounds: Aabb) -> Self {
        Self { min: bounds.min(), max: bounds.max() }
    }
}

#[derive(Default, Serialize)]
pub struct ArchiveSummary {
    #[serde(skip)]
    pub title: String,
    pub levels: u64,
    pub actors: u64,
    pub packages: u64,
    pub stored_bytes: u64,
    pub decoded_bytes: u64,
    pub triangles: u64,
    pub bounds: Option<Bounds>,
    pub warnings: Vec<String>,
}

impl ArchiveSummary {
    /// `verb` is what was done to the archive, as in "Wrote".
    pub fn new(verb: &str, archive: &Path, summary: &Summary) -> Self {
        Self {
            title: format!("{verb} {}", farfield_loader::display_name(archive)),
            levels: summary.levels(),
            actors: summary.actors(),
            packages: summary.packages(),
            stored_bytes: summary.stored_bytes(),
            decoded_bytes: summary.decoded_bytes(),
            triangles: summary.triangles(),
            bounds: summary.bounds().map(Bounds::from),
            warnings: summary.warnings().into(),
        }
    }

    pub fn warn(&self) {
        self.warnings.iter().for_each(|warning| note("warning", warning));
    }
}

/// One line under a summary's title.
pub fn row(f: &mut fmt::Formatter<'_>, label: &str, value: impl fmt::Display) -> fmt::Result {
    writeln!(f, "  {label:<11} {value}")
}

impl fmt::Display for ArchiveSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.title)?;
        if self.levels > 0 {
            row(f, "levels", count(self.levels))?;
            row(f, "actors", count(self.actors))?;
            row(f, "triangles", count(self.triangles))?;
        }
        if let Some(Bounds { min, max }) = self.bounds {
            row(f, "bounds", format_args!("{} to {}", place(min), place(max)))?;
        }
        row(f, "packages", count(self.packages))?;
        let (stored, decoded) = (size(self.stored_bytes), size(self.decoded_bytes));
        row(f, "size", format_args!("{stored} stored, {decoded} decoded"))
    }
}
