//! A record's figures as tables of text, for any medium.

use std::collections::BTreeMap;

use super::{Figure, Group, Metric, Row, Run, Unit};

/// The most metrics in one table, so that it fits a terminal.
const MAX_COLUMNS: usize = 6;

/// A table whose cells are plain text. The first [`labels`](Self::labels) columns name the row.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Table {
    /// What it shows.
    pub title: String,
    /// The heading of each column.
    pub heads: Vec<String>,
    /// The cells.
    pub rows: Vec<Vec<String>>,
    /// How many columns hold names and not numbers.
    pub labels: usize,
}

type Figures = BTreeMap<String, Figure>;

impl Run {
    /// The means, the headline's uncertainty, and the headline by depth or kind.
    pub fn tables(&self) -> Vec<Table> {
        let Some(headline) = self.metrics.first() else {
            return Vec::new();
        };
        let is_cost = |metric: &&Metric| {
            matches!(
                metric.unit,
                Unit::Tokens | Unit::Dollars | Unit::Milliseconds
            ) || ["ratio", "cached", "repeated", "over_budget"].contains(&metric.key.as_str())
        };
        let (costs, kept): (Vec<_>, Vec<_>) = self.metrics.iter().partition(is_cost);
        let mut tables = self.means("What is kept", &kept);
        tables.push(self.uncertainty(headline));
        tables.extend(
            self.grouped(headline, "by how far back the evidence lies", |row| {
                &row.by_depth
            }),
        );
        for metric in kept.iter().take(if self.by_kind { kept.len() } else { 1 }) {
            tables.extend(self.grouped(metric, "by kind", |row| &row.by_kind));
        }
        tables.extend(self.means("What it costs", &costs));
        tables
    }

    fn means(&self, title: &str, metrics: &[&Metric]) -> Vec<Table> {
        let tables = metrics.len().div_ceil(MAX_COLUMNS).max(1);
        let table = |(place, metrics): (usize, &[&Metric])| {
            let title = format!("{title}{}", if place > 0 { ", continued" } else { "" });
            let heads = metrics.iter().map(|metric| metric.label.clone());
            self.table(title, heads, |row| {
                metrics
                    .iter()
                    .map(|metric| mean(&row.figures, metric))
                    .collect()
            })
        };
        let width = metrics.len().div_ceil(tables).max(1);
        metrics.chunks(width).enumerate().map(table).collect()
    }

    fn uncertainty(&self, metric: &Metric) -> Table {
        let plain = |value: f64| metric.unit.format(value);
        let signed =
            |value: f64| format!("{}{}", if value >= 0.0 { "+" } else { "" }, plain(value));
        let range = |ends: Option<[f64; 2]>, write: &dyn Fn(f64) -> String| {
            ends.map_or("-".into(), |[low, high]| {
                format!("{} to {}", write(low), write(high))
            })
        };
        let mut figures = self.rows.iter().flat_map(|row| row.figures.values());
        let has_repeats = figures.any(|figure| !figure.repeats.is_empty());
        let less = format!("Less {}", self.baseline);
        let mut heads = vec![
            "Samples",
            "Errors",
            "Mean",
            "95% interval",
            &less,
            "95% interval",
        ];
        if has_repeats {
            heads.push("Repeats");
        }
        let cells = |row: &Row| {
            let figure = row.figures.get(&metric.key).cloned().unwrap_or_default();
            let difference = figure.difference.as_ref();
            let mut cells = vec![
                figure.n.to_string(),
                row.errors.to_string(),
                mean(&row.figures, metric),
                range(figure.interval, &plain),
                difference.map_or("-".into(), |paired| signed(paired.mean)),
                range(difference.and_then(|paired| paired.interval), &signed),
            ];
            if has_repeats {
                let repeats: Vec<_> = figure.repeats.into_iter().map(plain).collect();
                cells.push(repeats.join(" "));
            }
            cells
        };
        let title = format!("{}, with its uncertainty", metric.label);
        self.table(title, heads.into_iter().map(String::from), cells)
    }

    fn grouped(&self, metric: &Metric, how: &str, of: fn(&Row) -> &[Group]) -> Option<Table> {
        let groups = self.rows.iter().flat_map(of);
        let groups = groups.filter(|group| group.figures.contains_key(&metric.key));
        let names = std::collections::BTreeSet::from_iter(groups.map(|group| group.name.clone()));
        let cells = |row: &Row| {
            let cell = |name: &String| match of(row).iter().find(|group| group.name == *name) {
                Some(group) => mean(&group.figures, metric),
                None => "-".into(),
            };
            names.iter().map(cell).collect()
        };
        let title = format!("{}, {how}", metric.label);
        (names.len() > 1).then(|| self.table(title, names.iter().cloned(), cells))
    }

    fn table(
        &self,
        title: String,
        heads: impl Iterator<Item = String>,
        cells: impl Fn(&Row) -> Vec<String>,
    ) -> Table {
        let has_budgets = self.budgets().len() > 1;
        let line = |budget: String, arm: &str, cells: Vec<String>| {
            let mut line = vec![arm.to_owned()];
            if has_budgets {
                line.insert(0, budget);
            }
            [line, cells].concat()
        };
        let ran = self.rows.iter().filter(|row| row.skipped.is_none());
        let rows = ran.map(|row| line(row.budget.to_string(), &row.arm, cells(row)));
        Table {
            title,
            heads: line("Budget".into(), "Arm", heads.collect()),
            rows: rows.collect(),
            labels: 1 + usize::from(has_budgets),
        }
    }
}

fn mean(figures: &Figures, metric: &Metric) -> String {
    figures
        .get(&metric.key)
        .map_or("-".into(), |figure| metric.unit.format(figure.mean))
}
