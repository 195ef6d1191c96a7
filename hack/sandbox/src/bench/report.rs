//! The figures, as a table.

use std::fmt;

/// The first column is ours; the others are also given as multiples of it.
#[derive(Default)]
pub(super) struct Report {
    columns: Vec<Column>,
}

pub(super) struct Column {
    name: &'static str,
    figures: Vec<Figure>,
}

struct Figure {
    row: String,
    value: f64,
    unit: &'static str,
    /// The measurement was given up at this value.
    cut_short: bool,
}

impl Report {
    pub(super) fn column(&mut self, name: &'static str) -> &mut Column {
        self.columns.push_mut(Column {
            name,
            figures: Vec::new(),
        })
    }
}

impl Column {
    pub(super) fn add(&mut self, row: impl Into<String>, value: f64, unit: &'static str) {
        self.push(row.into(), value, unit, false);
    }

    pub(super) fn add_more_than(&mut self, row: String, value: f64, unit: &'static str) {
        self.push(row, value, unit, true);
    }

    pub(super) fn get(&self, row: &str) -> Option<f64> {
        self.figure(row).map(|figure| figure.value)
    }

    fn figure(&self, row: &str) -> Option<&Figure> {
        self.figures.iter().find(|figure| figure.row == row)
    }

    fn push(&mut self, row: String, value: f64, unit: &'static str, cut_short: bool) {
        let figure = Figure {
            row,
            value,
            unit,
            cut_short,
        };
        eprintln!("{}: {}: {figure}", self.name, figure.row);
        self.figures.push(figure);
    }
}

/// Three digits, or none after the point for a whole number.
fn rounded(value: f64) -> String {
    let decimals = match value.abs() {
        size if size >= 100.0 || size.fract() == 0.0 => 0,
        size if size >= 10.0 => 1,
        _ => 2,
    };
    format!("{value:.decimals$}")
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bound = if self.cut_short { "more than " } else { "" };
        let text = format!("{bound}{} {}", rounded(self.value), self.unit);
        f.write_str(text.trim_end())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((ours, others)) = self.columns.split_first() else {
            return Ok(());
        };
        let names: Vec<_> = self.columns.iter().map(|column| column.name).collect();
        writeln!(f, "| | {} |", names.join(" | "))?;
        writeln!(f, "|---|{}", "---|".repeat(names.len()))?;
        for figure in &ours.figures {
            write!(f, "| {} | {figure} |", figure.row)?;
            for other in others.iter().map(|column| column.figure(&figure.row)) {
                match other {
                    Some(other) if figure.value > 0.0 && !other.cut_short && !figure.cut_short => {
                        write!(f, " {other} ({}×) |", rounded(other.value / figure.value))?;
                    }
                    Some(other) => write!(f, " {other} |")?,
                    None => write!(f, " |")?,
                }
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

/// The least value that `percent` of the values do not exceed.
pub(super) fn percentile(values: &[f64], percent: usize) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = (sorted.len() * percent).div_ceil(100).saturating_sub(1);
    sorted.get(rank).copied().unwrap_or(f64::NAN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_ratios_only_between_finished_measurements() {
        let mut report = Report::default();
        let ours = report.column("ours");
        ours.add("time", 2.5, "s");
        ours.add("wait", 0.25, "s");
        ours.add("lost", 0.0, "");
        ours.add("alone", 123.4, "MiB");
        let theirs = report.column("theirs");
        theirs.add("time", 31.25, "s");
        theirs.add_more_than("wait".into(), 30.0, "s");
        theirs.add("lost", 8.0, "");
        assert_eq!(
            report.to_string(),
            "| | ours | theirs |\n|---|---|---|\n\
             | time | 2.50 s | 31.2 s (12.5×) |\n\
             | wait | 0.25 s | more than 30 s |\n\
             | lost | 0 | 8 |\n\
             | alone | 123 MiB | |\n"
        );
    }

    #[test]
    fn a_percentile_is_a_value_that_was_measured() {
        let values: Vec<f64> = (1..=20).rev().map(f64::from).collect();
        let found = [50, 95, 100].map(|percent| percentile(&values, percent).to_string());
        assert_eq!(found, ["10", "19", "20"]);
    }
}
