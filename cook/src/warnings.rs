use std::collections::BTreeMap;
use std::fmt::Display;

use crate::error::{CookError, CookErrorKind, Result};

/// One warning for each kind of thing, however often it is met.
#[derive(Default)]
pub(crate) struct Warnings {
    kinds: BTreeMap<String, Kind>,
}

struct Kind {
    first: String,
    count: usize,
    loses: bool,
}

impl Warnings {
    /// Something in the source does not reach the archive.
    pub fn left_out(&mut self, what: impl Display, place: impl Display) {
        self.add(format!("left out: {what}"), place, true);
    }

    /// Nothing is lost, but the user should check a guess.
    pub fn note(&mut self, what: impl Display, place: impl Display) {
        self.add(what.to_string(), place, false);
    }

    fn add(&mut self, text: String, place: impl Display, loses: bool) {
        self.kinds
            .entry(text)
            .or_insert_with(|| Kind { first: place.to_string(), count: 0, loses })
            .count += 1;
    }

    /// Takes over warnings that were gathered apart, as if they were given now.
    pub fn absorb(&mut self, later: Self) {
        for (text, kind) in later.kinds {
            let count = kind.count;
            self.kinds.entry(text).or_insert(Kind { count: 0, ..kind }).count += count;
        }
    }

    pub fn lines(&self) -> Vec<String> {
        self.kinds.iter().map(line).collect()
    }

    pub fn refuse_losses(&self) -> Result<()> {
        let losses: Vec<String> =
            self.kinds.iter().filter(|(_, kind)| kind.loses).map(line).collect();
        if losses.is_empty() {
            return Ok(());
        }
        let message =
            format_args!("a strict cook may leave nothing out:\n  {}", losses.join("\n  "));
        Err(CookError::new(CookErrorKind::Strict, message))
    }
}

fn line((text, Kind { first, count, .. }): (&String, &Kind)) -> String {
    let more = if *count > 1 { format!(", and {} more", count - 1) } else { String::new() };
    format!("{text} ({first}{more})").replace(char::is_control, " ")
}
