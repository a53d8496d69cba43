//! Self-contained HTML pages. The sources are in `web/`; a page's data is one block of JSON.

mod scene;

use std::collections::HashMap;
use std::hash::Hash;
use std::path::Path;

use serde::{Serialize, Serializer};

pub use self::scene::Scene;
use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::output::{Console, Lines};

/// What one kind of report adds to the frame that they share.
pub struct Page {
    body: &'static str,
    scripts: &'static [&'static str],
}

pub const FLIGHT: Page = Page {
    body: include_str!("web/flight.html"),
    scripts: &[
        include_str!("web/timeline.js"),
        include_str!("web/charts.js"),
        include_str!("web/flight-panel.js"),
        include_str!("web/flight.js"),
    ],
};

pub const BUDGET: Page =
    Page { body: include_str!("web/budget.html"), scripts: &[include_str!("web/budget.js")] };

const SHARED_SCRIPTS: [&str; 4] = [
    include_str!("web/common.js"),
    include_str!("web/scene.js"),
    include_str!("web/raster.js"),
    include_str!("web/map.js"),
];

/// A report that has its file. An earlier one stays intact until this one is whole.
pub struct Report {
    file: Lines,
    name: String,
}

#[derive(Serialize)]
struct Data<'a, S, D> {
    summary: &'a S,
    #[serde(flatten)]
    details: &'a D,
}

impl Report {
    pub fn create(console: &mut Console, input: &Input, path: &Path) -> Result<Self> {
        Ok(Self {
            file: input.output(console, "--report", path)?,
            name: path.display().to_string(),
        })
    }

    /// Returns the file's name.
    pub fn write(
        mut self,
        page: &Page,
        summary: &impl Serialize,
        details: &impl Serialize,
    ) -> Result<String> {
        // The user's names are nowhere else in the page, and with no `<` they cannot end the block.
        let data = serde_json::to_string(&Data { summary, details }).map_err(Failure::new)?;
        let data = data.replace('<', "\\u003c");
        let scripts = [&SHARED_SCRIPTS[..], page.scripts].concat().join("\n");
        let mut fillings = [include_str!("web/style.css"), page.body, &data, &scripts].into_iter();
        // The frame's gaps are named for its reader, and filled in order.
        for part in include_str!("web/page.html").split_inclusive("}}") {
            self.file.text(part.split_once("{{").map_or(part, |(before, _)| before))?;
            self.file.text(fillings.next().unwrap_or_default())?;
        }
        self.file.finish()?;
        Ok(self.name)
    }
}

/// Spares a page the digits that it cannot show.
pub fn centimetres(metres: f64) -> f64 {
    Some((metres * 100.0).round() / 100.0).filter(|near| near.is_finite()).unwrap_or(metres)
}

/// Values that many rows repeat, each kept once. It is written as a list, in order of number.
pub struct Table<T>(HashMap<T, u32>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T: Hash + Eq> Table<T> {
    pub fn number(&mut self, value: T) -> u32 {
        let next = self.0.len() as u32;
        *self.0.entry(value).or_insert(next)
    }
}

impl<T: Serialize> Serialize for Table<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut rows: Vec<_> = self.0.iter().collect();
        rows.sort_unstable_by_key(|(_, number)| **number);
        serializer.collect_seq(rows.into_iter().map(|(value, _)| value))
    }
}
