//! Tables of samples, and the targets that are judged from them.

/// Whose figures a row has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Ours.
    Farfield,
    /// Another library's.
    Peer,
    /// What the machine allows, with no library around it.
    Limit,
}

/// One contender's samples.
#[derive(Clone)]
pub struct Row {
    /// The contender's name.
    pub label: String,
    /// Whose they are.
    pub role: Role,
    /// In any order.
    pub samples: Vec<f64>,
}

/// Lower is better. Ratios are to the first row.
#[derive(Clone)]
pub struct Table {
    /// Its heading.
    pub title: String,
    /// Of the samples.
    pub unit: &'static str,
    /// One for each contender.
    pub rows: Vec<Row>,
    /// The quantile that stands for a row: the median, unless it is changed.
    pub quantile: f64,
    /// Whether it goes in the chart.
    pub charted: bool,
}

/// What a ratio must be.
#[derive(Clone, Copy)]
pub enum Bound {
    /// This or more.
    AtLeast(f64),
    /// This or less.
    AtMost(f64),
}

/// The tables and targets so far.
#[derive(Default)]
pub struct Report {
    tables: Vec<Table>,
    targets: Vec<String>,
}

/// Three significant figures, or the whole number.
pub fn figure(value: f64) -> String {
    let decimals =
        if value == 0.0 { 0.0 } else { (2.0 - value.abs().log10().floor()).clamp(0.0, 6.0) };
    format!("{value:.*}", decimals as usize)
}

impl Row {
    /// A row of these samples.
    pub fn new(label: &str, role: Role, samples: Vec<f64>) -> Row {
        Row { label: label.to_owned(), role, samples }
    }

    /// By nearest rank.
    pub fn quantile(&self, quantile: f64) -> f64 {
        let mut sorted = self.samples.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[((quantile * sorted.len() as f64).ceil() as usize).clamp(1, sorted.len()) - 1]
    }
}

impl Table {
    /// A table of medians that is not charted.
    pub fn new(title: &str, unit: &'static str, rows: Vec<Row>) -> Table {
        Table { title: title.to_owned(), unit, rows, quantile: 0.5, charted: false }
    }

    /// The figure of the row with this label.
    pub fn value(&self, label: &str) -> f64 {
        let row = self.rows.iter().find(|row| row.label == label);
        row.unwrap_or_else(|| panic!("{:?} has no row {label:?}", self.title))
            .quantile(self.quantile)
    }

    /// The lowest figure among the rows that `keep` accepts.
    pub fn best(&self, keep: impl Fn(&Row) -> bool) -> f64 {
        self.rows
            .iter()
            .filter(|row| keep(row))
            .map(|row| row.quantile(self.quantile))
            .fold(f64::INFINITY, f64::min)
    }

    /// What its quantile is called.
    pub fn statistic(&self) -> String {
        if self.quantile == 0.5 {
            "median".to_owned()
        } else {
            format!("p{}", (self.quantile * 1e4).round() / 1e2)
        }
    }
}

impl Report {
    /// Prints a table, and keeps it for the chart.
    pub fn add(&mut self, table: &Table) {
        println!("### {}\n", table.title);
        println!(
            "| | {}, {} | least to most | ratio |\n|---|--:|--:|--:|",
            table.statistic(),
            table.unit
        );
        let first = table.rows[0].quantile(table.quantile);
        for row in &table.rows {
            let [value, least, most] =
                [table.quantile, 0.0, 1.0].map(|quantile| row.quantile(quantile));
            let label = if row.role == Role::Farfield {
                format!("**{}**", row.label)
            } else {
                row.label.clone()
            };
            println!(
                "| {label} | {} | {} to {} | {}× |",
                figure(value),
                figure(least),
                figure(most),
                figure(value / first)
            );
        }
        println!();
        self.tables.push(table.clone());
    }

    /// Judges a ratio, for the table that ends the report.
    pub fn target(&mut self, id: &str, what: &str, ratio: f64, bound: Bound) {
        let (wanted, met) = match bound {
            Bound::AtLeast(least) => (format!("at least {least}×"), ratio >= least),
            Bound::AtMost(most) => (format!("at most {most}×"), ratio <= most),
        };
        let verdict = if met { "met" } else { "**missed**" };
        self.targets.push(format!("| {id} | {what} | {wanted} | {}× | {verdict} |", figure(ratio)));
    }

    /// Prints the table of targets, if there are any.
    pub fn print_targets(&mut self) {
        if !self.targets.is_empty() {
            // B10 comes after B9.
            self.targets
                .sort_by_key(|line| line.split('|').nth(1).map(|id| (id.len(), id.to_owned())));
            println!("### Targets\n\n| | measure | target | measured | |\n|---|---|---|--:|---|");
            self.targets.iter().for_each(|line| println!("{line}"));
        }
    }

    /// The tables that go in the chart.
    pub fn charted(&self) -> impl Iterator<Item = &Table> {
        self.tables.iter().filter(|table| table.charted)
    }
}
