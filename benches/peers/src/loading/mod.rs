//! Loading packages: farfield against `bevy_asset`, `assets_manager`, plain file reads and the
//! limits of the machine.
//!
//! Every contender has two threads that load. The clock runs from opening the source until the
//! caller holds every package; starting threads and making the list of names come before it. The
//! bytes are checked after it stops.

mod bevy;
mod files;
mod limits;
mod manager;
mod ours;
mod workload;

use self::workload::{Case, Workload};
use crate::Result;
use crate::report::Bound::{AtLeast, AtMost};
use crate::report::{Report, Role, Table};
use crate::session::{Contender, Session};

const THREADS: usize = 2;

/// One way to load a workload. It returns milliseconds.
struct Way {
    label: &'static str,
    role: Role,
    run: fn(&Case) -> Result<Vec<f64>>,
}

macro_rules! ways {
    ($($name:ident: $role:ident, $label:literal, $run:expr;)*) => {
        $(const $name: Way = Way { label: $label, role: Role::$role, run: $run };)*
        const WAYS: &[Way] = &[$($name),*];
    };
}

ways! {
    OURS: Farfield, "farfield", |case| ours::hold(case, ours::Source::File, false);
    OURS_OWN: Farfield, "farfield, a buffer per package", |case| ours::hold(case, ours::Source::File, true);
    OURS_MAPPED: Farfield, "farfield, mapped", |case| ours::hold(case, ours::Source::Mapped, false);
    OURS_LZ4: Farfield, "farfield, LZ4", |case| ours::hold(case, ours::Source::Lz4, false);
    OURS_LOOSE: Farfield, "farfield, loose files", |case| ours::hold(case, ours::Source::Folder, false);
    OURS_DROP: Farfield, "farfield, default cache", |case| ours::drop_each(case, true);
    OURS_DROP_UNCACHED: Farfield, "farfield, no cache", |case| ours::drop_each(case, false);
    OURS_URGENT: Farfield, "farfield, urgent", ours::urgent;
    OURS_OPEN: Farfield, "farfield, open", ours::open_and_load_one;
    BEVY: Peer, "`bevy_asset`", bevy::hold;
    BEVY_URGENT: Peer, "`bevy_asset`, asked last", bevy::urgent;
    MANAGER: Peer, "`assets_manager`, loose files", manager::loose;
    MANAGER_TAR: Peer, "`assets_manager`, tar", manager::tar;
    MANAGER_MAPPED_TAR: Peer, "`assets_manager`, mapped tar", manager::mapped_tar;
    MANAGER_MAPPED_ZIP: Peer, "`assets_manager`, mapped zip", manager::mapped_zip;
    TOKIO: Peer, "`tokio::fs`, a task per file", files::tokio;
    STD: Peer, "`std::fs::read`", files::std;
    FRESH: Limit, "limit: a `pread` per package, fresh memory", limits::fresh;
    HUGE: Limit, "limit: 256 KiB `pread`s, fresh huge pages", limits::huge;
    FLOOR: Limit, "floor: 256 KiB `pread`s, one reused buffer", limits::floor;
    MAPPED: Limit, "limit: mapped", limits::mapped;
}

/// The arguments are a way's label, a workload's folder, and `warm`, `shuffled` or `cold`.
pub fn child(arguments: &[String]) -> Result<Vec<f64>> {
    let [label, folder, mode] = arguments else {
        return Err("expected a label, a folder and a mode".into());
    };
    let way = WAYS.iter().find(|way| way.label == label).ok_or("no way has this label")?;
    (way.run)(&Case::new(Workload::at(folder.into())?, mode)?)
}

fn contender(way: &Way, workload: &Workload, mode: &str) -> Contender {
    let arguments =
        vec![way.label.to_owned(), workload.folder.display().to_string(), mode.to_owned()];
    Contender { label: way.label.to_owned(), role: way.role, arguments }
}

fn measure(
    session: &Session,
    title: &str,
    name: &str,
    mode: &str,
    ways: &[Way],
) -> Result<Option<Table>> {
    if !session.wants(title) {
        return Ok(None);
    }
    let workload = Workload::write(session.folder.join(name))?;
    let contenders: Vec<_> = ways.iter().map(|way| contender(way, &workload, mode)).collect();
    session.measure(title, "ms", &contenders).map(Some)
}

pub fn compare(session: &Session, report: &mut Report) -> Result<()> {
    let workloads =
        [("small", "20,000 packages of 4 KiB"), ("mixed", "1,000 packages of 16 KiB to 4 MiB")];
    for (name, what) in workloads {
        let ways = [
            OURS,
            OURS_MAPPED,
            OURS_OWN,
            OURS_LZ4,
            OURS_LOOSE,
            BEVY,
            MANAGER,
            MANAGER_TAR,
            MANAGER_MAPPED_TAR,
            MANAGER_MAPPED_ZIP,
            TOKIO,
            STD,
            FRESH,
            HUGE,
            MAPPED,
        ];
        if let Some(table) =
            measure(session, &format!("Loading {name}: {what}"), name, "warm", &ways)?
        {
            judge_holding(report, name, &table);
            report.add(&Table { charted: true, ..table });
        }
        let ways = [OURS_DROP, OURS_DROP_UNCACHED, FLOOR];
        if let Some(table) =
            measure(session, &format!("Dropping each on arrival, {name}"), name, "warm", &ways)?
        {
            for way in &ways[..2] {
                let ratio = table.value(way.label) / table.value(FLOOR.label);
                report.target(
                    "B3",
                    &format!("{name}, dropped on arrival: {} over the floor", way.label),
                    ratio,
                    AtMost(1.5),
                );
            }
            report.add(&table);
        }
        let title = format!("An urgent request behind the whole queue, {name}");
        if let Some(table) = measure(session, &title, name, "warm", &[OURS_URGENT, BEVY_URGENT])? {
            let table = Table { quantile: 0.99, ..table };
            // The peer has one sample a run, too few for a percentile, so its median stands.
            let ratio = table.rows[1].quantile(0.5) / table.value(OURS_URGENT.label);
            report.target(
                "B4",
                &format!("{name}, an urgent request's p99: sooner than `bevy_asset`'s median"),
                ratio,
                AtLeast(100.0),
            );
            report.add(&table);
        }
        for (title, mode) in [("Shuffled order", "shuffled"), ("Cold page cache", "cold")] {
            let ways =
                [OURS, OURS_MAPPED, OURS_LZ4, BEVY, MANAGER, MANAGER_MAPPED_TAR, TOKIO, STD, FRESH];
            measure(session, &format!("{title}, {name}"), name, mode, &ways)?
                .inspect(|table| report.add(table));
        }
    }
    opening(session, report)
}

fn judge_holding(report: &mut Report, name: &str, table: &Table) {
    let (ours, mapped) = (table.value(OURS.label), table.value(OURS_MAPPED.label));
    let (manager, best_manager) =
        (table.value(MANAGER.label), table.best(|row| row.label.contains("assets_manager")));
    let (id, mapped_target) = if name == "small" { ("B1", 8.0) } else { ("B2", 6.0) };
    let mut target =
        |what: &str, ratio, bound| report.target(id, &format!("{name}{what}"), ratio, bound);
    if name == "small" {
        target(": faster than `assets_manager` on loose files", manager / ours, AtLeast(2.0));
        target(
            ": faster than `assets_manager` on its best source",
            best_manager / ours,
            AtLeast(2.0),
        );
        target(": faster than `bevy_asset`", table.value(BEVY.label) / ours, AtLeast(15.0));
    } else {
        target(
            ": faster than the best peer",
            table.best(|row| row.role == Role::Peer) / ours,
            AtLeast(1.0),
        );
        let limit = table.value(FRESH.label).min(table.value(HUGE.label));
        target(": over the lower limit for fresh memory", ours / limit, AtMost(1.1));
    }
    target(
        ", mapped: faster than `assets_manager` on loose files",
        manager / mapped,
        AtLeast(mapped_target),
    );
    target(
        ", mapped: faster than `assets_manager` on its best source",
        best_manager / mapped,
        AtLeast(mapped_target),
    );
}

fn opening(session: &Session, report: &mut Report) -> Result<()> {
    let title = "Opening an archive and loading one package";
    if !session.wants(title) {
        return Ok(());
    }
    let mut contenders = Vec::new();
    for name in ["thousand", "million"] {
        let workload = Workload::write(session.folder.join(name))?;
        contenders.push(Contender {
            label: format!("of a {name}"),
            ..contender(&OURS_OPEN, &workload, "warm")
        });
    }
    let table = session.measure(title, "ms", &contenders)?;
    let ratio = table.value("of a million") / table.value("of a thousand");
    report.target(
        "B5",
        "opening and loading one: a million packages over a thousand",
        ratio,
        AtMost(2.0),
    );
    report.add(&table);
    Ok(())
}
