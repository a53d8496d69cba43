//! What kind of thing the input is.

use std::path::Path;

use crate::error::Result;
use crate::job::Job;
use crate::plan::Plan;
use crate::{files, world_toml};

pub(crate) fn plan(job: &mut Job, input: &Path) -> Result<Plan> {
    match files::extension_of(input).as_str() {
        "toml" => world_toml::read(&mut job.finder, input),
        _ => Ok(Plan::of_scene(input)),
    }
}
