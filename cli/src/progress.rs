//! Progress bars: on standard error, and only if that is a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar that clears itself when the last clone is dropped.
#[derive(Clone)]
pub struct Bar(ProgressBar);

impl Bar {
    /// With nothing to count.
    pub fn spinner(label: &'static str) -> Self {
        Self::new(label, "{spinner}")
    }

    pub fn items(label: &'static str) -> Self {
        Self::new(label, "[{bar:30}] {human_pos}/{human_len}")
    }

    pub fn bytes(label: &'static str) -> Self {
        Self::new(label, "[{bar:30}] {bytes}/{total_bytes}")
    }

    pub fn percent(label: &'static str) -> Self {
        Self::new(label, "[{bar:30}] {percent:>3}%")
    }

    pub fn hidden() -> Self {
        Self(ProgressBar::hidden())
    }

    fn new(label: &'static str, gauge: &str) -> Self {
        let template = format!("{{prefix:>10.bold}} {gauge} {{elapsed}} {{wide_msg}}");
        let style = ProgressStyle::with_template(&template).expect("a valid template");
        let bar = ProgressBar::no_length()
            .with_style(style.progress_chars("=> "))
            .with_prefix(label)
            .with_finish(ProgressFinish::AndClear);
        // Drawing is then left to the bar's own thread.
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self(bar)
    }

    pub fn is_hidden(&self) -> bool {
        self.0.is_hidden()
    }

    pub fn set(&self, done: u64, total: u64) {
        self.0.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
    }

    pub fn advance(&self, by: u64) {
        self.0.inc(by);
    }

    pub fn set_label(&self, label: String) {
        if self.0.prefix() != label {
            self.0.set_prefix(label);
        }
    }

    pub fn set_message(&self, message: String) {
        self.0.set_message(message);
    }
}
