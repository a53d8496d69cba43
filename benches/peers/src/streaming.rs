//! The section for the streaming tick, which [`tick`] measures.

use farfield_benches::grid::Workload;

use crate::report::{Bound, Report, Role, Row, Table};
use crate::session::{Session, progress};
use crate::{Result, tick};

pub fn compare(session: &Session, report: &mut Report) -> Result<()> {
    for family in Workload::families() {
        if !family.iter().any(|workload| session.wants(&format!("Tick, {workload}"))) {
            continue;
        }
        progress(&format!("Tick, {}", family[0]));
        let comparisons = tick::compare(family, session.runs);
        progress("");
        for tick::Comparison { name, against, ours, theirs, at_most } in comparisons {
            let role = if against.starts_with("farfield") { Role::Farfield } else { Role::Peer };
            let rows =
                vec![Row::new("farfield", Role::Farfield, ours), Row::new(against, role, theirs)];
            let table = Table::new(&format!("Tick, {name}"), "µs", rows);
            if let Some(most) = at_most {
                let ratio = table.value("farfield") / table.value(against);
                report.target("B6", &format!("{name}, over {against}"), ratio, Bound::AtMost(most));
            }
            report.add(&table);
        }
    }
    Ok(())
}

/// A tick touches no file and no fresh memory, so its rounds are interleaved in one process.
pub fn child(_: &[String]) -> Result<Vec<f64>> {
    Err("the streaming section starts no processes".into())
}
