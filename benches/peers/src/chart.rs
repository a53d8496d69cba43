//! Draws tables as horizontal bars, each table on a linear scale of its own.

use crate::report::{Role, Table, figure};

const WIDTH: f64 = 860.0;
const LABEL_END: f64 = 330.0;
const BAR_START: f64 = LABEL_END + 10.0;
const LONGEST_BAR: f64 = WIDTH - BAR_START - 90.0;
const ROW_HEIGHT: f64 = 21.0;

fn colour(role: Role) -> &'static str {
    match role {
        Role::Farfield => "#1565c0",
        Role::Peer => "#e08a2e",
        Role::Limit => "#a7adb4",
    }
}

fn text(x: f64, y: f64, attributes: &str, words: &str) -> String {
    let words = words.replace('`', "").replace('&', "&amp;").replace('<', "&lt;");
    format!(r#"<text x="{x:.1}" y="{y}" {attributes}>{words}</text>"#)
}

fn bar(x: f64, y: f64, width: f64, role: Role) -> String {
    format!(
        r#"<rect x="{x}" y="{}" width="{width:.1}" height="14" fill="{}"/>"#,
        y - 12.0,
        colour(role)
    )
}

pub fn draw<'a>(tables: impl Iterator<Item = &'a Table>) -> String {
    let mut y = 28.0;
    let mut shapes = vec![text(20.0, y, "", "Shorter is better.")];
    let legend = [
        (Role::Farfield, "farfield"),
        (Role::Peer, "peers"),
        (Role::Limit, "limits of the machine"),
    ];
    for ((role, name), x) in legend.into_iter().zip([0.0, 100.0, 190.0].map(|x| BAR_START + x)) {
        shapes.extend([bar(x, y, 14.0, role), text(x + 20.0, y, "", name)]);
    }
    for table in tables {
        y += 40.0;
        let title = format!("{} ({})", table.title, table.statistic());
        shapes.push(text(20.0, y, r#"font-size="15" font-weight="bold""#, &title));
        y += 4.0;
        let mut rows: Vec<_> =
            table.rows.iter().map(|row| (row.quantile(table.quantile), row)).collect();
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        let longest = rows.last().map_or(1.0, |row| row.0);
        for (value, row) in rows {
            y += ROW_HEIGHT;
            let width = (value / longest * LONGEST_BAR).max(1.0);
            let weight = if row.role == Role::Farfield { r#" font-weight="bold""# } else { "" };
            shapes.push(text(LABEL_END, y, &format!(r#"text-anchor="end"{weight}"#), &row.label));
            shapes.push(bar(BAR_START, y, width, row.role));
            shapes.push(text(
                BAR_START + width + 6.0,
                y,
                weight,
                &format!("{} {}", figure(value), table.unit),
            ));
        }
    }
    let height = y + 22.0;
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="{WIDTH}" height="{height}" fill="#fff"/>
{}
</svg>
"##,
        shapes.join("\n")
    )
}
