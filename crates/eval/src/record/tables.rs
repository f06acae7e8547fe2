//! A record's figures as tables of text, for any medium.

use std::collections::BTreeMap;

use super::{Figure, Group, Metric, Row, Run, Unit};

/// The most metrics in one table, so that it fits a terminal.
const MOST_COLUMNS: usize = 6;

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
        let tables = metrics.len().div_ceil(MOST_COLUMNS).max(1);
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
        let is_repeated = |row: &Row| {
            row.figures
                .values()
                .any(|figure| !figure.repeats.is_empty())
        };
        let has_repeats = self.rows.iter().any(is_repeated);
        let less = format!("Less {}", self.baseline);
        let heads = [
            "Samples",
            "Errors",
            "Mean",
            "95% interval",
            &less,
            "95% interval",
        ];
        let heads = heads
            .into_iter()
            .chain(has_repeats.then_some("Repeats"))
            .map(String::from);
        self.table(
            format!("{}, with its uncertainty", metric.label),
            heads,
            |row| {
                let figure = row.figures.get(&metric.key);
                let difference = figure.and_then(|figure| figure.difference.as_ref());
                let repeats = figure.into_iter().flat_map(|figure| &figure.repeats);
                let repeats = Vec::from_iter(repeats.map(|&mean| plain(mean))).join(" ");
                let cells = [
                    figure.map_or(0, |figure| figure.n).to_string(),
                    row.errors.to_string(),
                    mean(&row.figures, metric),
                    range(figure.and_then(|figure| figure.interval), &plain),
                    difference.map_or("-".into(), |difference| signed(difference.mean)),
                    range(
                        difference.and_then(|difference| difference.interval),
                        &signed,
                    ),
                ];
                cells
                    .into_iter()
                    .chain(has_repeats.then_some(repeats))
                    .collect()
            },
        )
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
        let has_budgets = self
            .rows
            .iter()
            .any(|row| row.budget != self.rows[0].budget);
        let labels = |budget: String, arm: &str| {
            has_budgets
                .then_some(budget)
                .into_iter()
                .chain([arm.to_owned()])
        };
        let line = |row: &Row| {
            labels(row.budget.to_string(), &row.arm)
                .chain(cells(row))
                .collect()
        };
        Table {
            title,
            heads: labels("Budget".into(), "Arm").chain(heads).collect(),
            rows: (self
                .rows
                .iter()
                .filter(|row| row.skipped.is_none())
                .map(line))
            .collect(),
            labels: 1 + usize::from(has_budgets),
        }
    }
}

fn mean(figures: &Figures, metric: &Metric) -> String {
    (figures.get(&metric.key)).map_or("-".into(), |figure| metric.unit.format(figure.mean))
}
