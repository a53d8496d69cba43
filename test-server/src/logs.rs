//! Listens to everything that the process logs, through `tracing` and `log`, for secrets.

use std::fmt::{Debug, Write};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};

/// Every secret that a test makes up holds this word.
pub const SECRET: &str = "SECRET";

/// What has been logged.
#[derive(Clone, Debug)]
pub struct Heard {
    /// The crates that have logged anything.
    pub crates: Vec<String>,
    /// The lines that hold [`SECRET`].
    pub leaks: Vec<String>,
}

static HEARD: Mutex<Heard> = Mutex::new(Heard { crates: Vec::new(), leaks: Vec::new() });

fn state() -> MutexGuard<'static, Heard> {
    HEARD.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts listening at every level, unless it has, and returns what has been heard so far.
pub fn listen() -> Heard {
    static START: Once = Once::new();
    START.call_once(|| {
        tracing::subscriber::set_global_default(Listener).expect("nobody else listens");
        log::set_logger(&Listener).expect("nobody else listens");
        log::set_max_level(log::LevelFilter::Trace);
    });
    state().clone()
}

fn hear(target: &str, write: impl FnOnce(&mut Line)) {
    let mut line = Line(format!("{target}:"));
    write(&mut line);
    let (name, mut heard) = (target.split("::").next().unwrap_or(target), state());
    if !heard.crates.iter().any(|known| known == name) {
        heard.crates.push(name.into());
    }
    if line.0.contains(SECRET) {
        heard.leaks.push(line.0);
    }
}

struct Line(String);

impl tracing::field::Visit for Line {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        _ = write!(self.0, " {field}={value:?}");
    }
}

struct Listener;

impl tracing::Subscriber for Listener {
    fn enabled(&self, _: &tracing::Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        hear(span.metadata().target(), |line| span.record(line));
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, values: &Record<'_>) {
        hear("span", |line| values.record(line));
    }

    fn event(&self, event: &tracing::Event<'_>) {
        hear(event.metadata().target(), |line| event.record(line));
    }

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}

impl log::Log for Listener {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        hear(record.target(), |line| _ = write!(line.0, " {}", record.args()));
    }

    fn flush(&self) {}
}
