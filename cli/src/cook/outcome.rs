//! What `cook` says of a cook.

use std::fmt;
use std::path::Path;

use farfield_cook::CookReport;
use serde::Serialize;

use crate::summary::{ArchiveSummary, row};
use crate::units::{count, counted};

#[derive(Serialize)]
pub struct Outcome {
    #[serde(flatten)]
    pub summary: ArchiveSummary,
    work: Work,
    #[serde(skip_serializing_if = "Option::is_none")]
    vanished: Option<Vec<Vanished>>,
}

#[derive(Serialize)]
struct Work {
    steps_run: u64,
    steps_reused: u64,
    assets_compressed: u64,
    cache_problem: Option<String>,
}

#[derive(Serialize)]
struct Vanished {
    id: String,
    name: String,
    map: String,
    level: String,
}

impl Outcome {
    pub fn new(output: &Path, report: &CookReport) -> Self {
        let vanished = |actor: &farfield_cook::Vanished| Vanished {
            id: actor.id().to_string(),
            name: actor.name().into(),
            map: actor.map().into(),
            level: actor.level().into(),
        };
        Self {
            summary: ArchiveSummary::new("Cooked", output, report.summary()),
            work: Work {
                steps_run: report.steps_run(),
                steps_reused: report.steps_reused(),
                assets_compressed: report.assets_compressed(),
                cache_problem: report.cache_problem().map(String::from),
            },
            vanished: report.vanished().map(|all| all.iter().map(vanished).collect()),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.summary.fmt(f)?;
        let Work { steps_run, steps_reused, .. } = self.work;
        if steps_reused > 0 {
            let all = counted(steps_run + steps_reused, "step");
            row(f, "reused", format_args!("{} of {all}", count(steps_reused)))?;
        }
        let Some(vanished) = &self.vanished else { return Ok(()) };
        row(f, "vanished", counted(vanished.len() as u64, "actor"))?;
        for actors in vanished.chunk_by(|a, b| a.map == b.map) {
            writeln!(f, "Vanished from map {:?}", actors[0].map)?;
            actors.iter().try_for_each(|actor| writeln!(f, "  {}  {:?}", actor.id, actor.name))?;
        }
        Ok(())
    }
}
