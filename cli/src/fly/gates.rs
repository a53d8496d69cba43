//! The limits by which a team's CI fails a map.

use std::time::Duration;

use super::FlightSummary;
use crate::units::{count, counted, milliseconds, parse_size, parse_time, size, some_of};

#[derive(clap::Args)]
pub struct Gates {
    /// Fail if more frames than this are late
    #[arg(long, value_name = "FRAMES", help_heading = "Checks", allow_hyphen_values = true)]
    max_late: Option<u64>,

    /// Fail if the cap is ever short by more than this; with 0, all that is wanted must fit
    #[arg(long, value_name = "SIZE", help_heading = "Checks", value_parser = parse_size)]
    #[arg(allow_hyphen_values = true)]
    max_shortfall: Option<u64>,

    /// Fail if a wait, such as that for the first view, is longer than this
    #[arg(long, value_name = "TIME", help_heading = "Checks", value_parser = parse_time)]
    #[arg(allow_hyphen_values = true)]
    max_wait: Option<Duration>,
}

impl Gates {
    /// A sentence for each limit that the flight passed.
    pub fn broken_by(&self, flown: &FlightSummary) -> Vec<String> {
        let late = self.max_late.filter(|&most| flown.late_frames > most).map(|most| {
            let (frames, most) = (counted(flown.late_frames, "late frame"), count(most));
            format!(
                "{frames}, and --max-late is {most}; most often {}",
                some_of(&flown.late_levels)
            )
        });
        let short = self.max_shortfall.filter(|&most| flown.shortfall_bytes > most).map(|most| {
            let [cap, short, most] = [flown.cap_bytes, flown.shortfall_bytes, most].map(size);
            format!("the cap of {cap} was {short} short, and --max-shortfall is {most}")
        });
        let waited = flown.longest_wait_ms;
        let slow = self.max_wait.filter(|&most| waited > milliseconds(most));
        let slow =
            slow.map(|most| format!("a wait took {waited:.0} ms, and --max-wait is {most:?}"));
        [late, short, slow].into_iter().flatten().collect()
    }
}
