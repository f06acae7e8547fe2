//! What all charts of a record share: its measure, its arms, and the words above and below.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use ctxmem_eval::record::{Better, Metric, Row, Run, Unit};

use crate::charts::arms::{self, Arm};
use crate::charts::drawing::{Axis, Font, INK, Label, MUTED, Plot, Sheet, WARNING};
use crate::charts::numbers::{self, count};
use crate::charts::series::{Point, Series};

const USUAL_BUDGET: usize = 3000;
pub(super) const PLOT_HEIGHT: f64 = 310.0;
const MOST_ASIDE: f64 = 10.0;
const TITLE: Font = Font::new(21.0, INK).bold();
const SUBTITLE: Font = Font::new(14.0, MUTED);
const FOOTNOTE: Font = Font::new(12.0, MUTED);

pub(super) struct Subject<'a> {
    pub run: &'a Run,
    pub arms: Vec<Arm<'a>>,
    /// Ascending.
    pub budgets: Vec<usize>,
    /// For the charts that show only one.
    pub budget: usize,
}

/// A chart that lacks only its footnotes.
pub(super) struct Draft {
    pub sheet: Sheet,
    title: String,
    /// How to read it.
    pub notes: Vec<String>,
    /// Its figures in words, for a reader who cannot see it.
    pub figures: Vec<String>,
}

impl<'a> Subject<'a> {
    pub(super) fn new(run: &'a Run, chosen: Option<usize>) -> Result<Self> {
        let budgets = Vec::from_iter(BTreeSet::from_iter(run.rows.iter().map(|row| row.budget)));
        if let Some(chosen) = chosen {
            let known = Vec::from_iter(budgets.iter().map(usize::to_string)).join(", ");
            ensure!(
                budgets.contains(&chosen),
                "it has no budget {chosen}: give --budget one of {known}"
            );
        }
        let usual = budgets.contains(&USUAL_BUDGET).then_some(USUAL_BUDGET);
        let middle = budgets.get(budgets.len() / 2).copied();
        let budget = chosen.or(usual).or(middle).unwrap_or_default();
        Ok(Self {
            run,
            arms: arms::of(run),
            budgets,
            budget,
        })
    }

    pub(super) fn measure(&self) -> Result<&'a Metric, String> {
        self.run
            .metrics
            .first()
            .ok_or_else(|| "nothing was measured".into())
    }

    pub(super) fn row(&self, arm: &Arm, budget: usize) -> Option<&'a Row> {
        self.run
            .row(arm.name, budget)
            .filter(|row| row.skipped.is_none())
    }

    /// The arm's rows, by ascending budget.
    pub(super) fn rows(&self, arm: &Arm) -> impl Iterator<Item = &'a Row> {
        self.budgets
            .iter()
            .filter_map(move |&budget| self.row(arm, budget))
    }

    pub(super) fn begin(&self, title: String, subtitle: &str) -> Draft {
        let mut sheet = Sheet::default();
        sheet.bottom = 18.0;
        sheet.paragraph(&title, TITLE);
        sheet.bottom += 3.0;
        sheet.paragraph(subtitle, SUBTITLE);
        let colour = if self.run.void.is_some() {
            WARNING
        } else {
            INK
        };
        sheet.paragraph(
            &self.run.caveat(),
            Font {
                colour,
                ..SUBTITLE.bold()
            },
        );
        sheet.bottom += 14.0;
        Draft {
            sheet,
            title,
            notes: Vec::new(),
            figures: Vec::new(),
        }
    }

    pub(super) fn finish(&self, draft: Draft) -> Result<String> {
        let Draft {
            mut sheet,
            title,
            mut notes,
            figures,
        } = draft;
        let run = self.run;
        if run.model.is_none() && run.arms.iter().any(|arm| arm["prompt"].is_string()) {
            notes.push("With no model, code picked each summary's sentences.".into());
        }
        let data = format!(
            "Data: {}. Conversations: {}, of about {} tokens. Questions: {}.",
            run.data.name,
            count(run.data.conversations),
            count(run.data.mean_tokens),
            count(run.data.questions),
        );
        let warnings = self.warnings();
        sheet.bottom += 10.0;
        if !notes.is_empty() {
            sheet.paragraph(&notes.join(" "), FOOTNOTE);
        }
        sheet.paragraph(&data, FOOTNOTE);
        for warning in &warnings {
            sheet.paragraph(
                warning,
                Font {
                    colour: WARNING,
                    ..FOOTNOTE
                },
            );
        }
        sheet.bottom += 16.0;
        let description = [vec![run.caveat()], figures, notes, vec![data], warnings].concat();
        sheet.into_svg(
            &title,
            &description.join(" "),
            run.void.as_ref().map(|_| "VOID"),
        )
    }

    /// A chart travels without its record, so it has to say what is amiss.
    fn warnings(&self) -> Vec<String> {
        let run = self.run;
        let skipped = run.rows.iter().filter(|row| row.skipped.is_some());
        let skipped = Vec::from_iter(BTreeSet::from_iter(skipped.map(|row| row.arm.as_str())));
        let errors = run
            .rows
            .iter()
            .map(|row| row.errors)
            .fold(0, usize::saturating_add);
        let warnings = [
            run.faults
                .first()
                .map(|fault| format!("FAULT, 1 of {}: {fault}", run.faults.len())),
            (!skipped.is_empty()).then(|| format!("Skipped: {}.", skipped.join(", "))),
            (errors > 0).then(|| {
                format!(
                    "Samples that ended in an error, and are in no figure: {}.",
                    count(errors)
                )
            }),
        ];
        warnings.into_iter().flatten().collect()
    }
}

impl Draft {
    /// Adds a plot with a line for each series, and its name and last value at its end.
    pub(super) fn lines(&mut self, all: &[Series], metric: &Metric, x: Axis) {
        let label = |series: &Series| series.label(&numbers::figure(metric.unit, series.last.y));
        let labels = Vec::from_iter(all.iter().map(label));
        let (width, height) = Label::column_size(&labels);
        let sheet = &mut self.sheet;
        let plot = Plot::add(
            sheet,
            x,
            measure_axis(metric, all),
            PLOT_HEIGHT.max(height),
            width,
        );
        let placed = Vec::from_iter(all.iter().zip(asides(all)).zip(labels));
        for ((series, aside), _) in &placed {
            series.draw_intervals(sheet, &plot, *aside);
        }
        // The most important line goes on top.
        let drawn = placed.into_iter().rev();
        let ends = drawn.map(|((series, aside), label)| (series.draw(sheet, &plot, aside), label));
        let mut ends = Vec::from_iter(ends);
        ends.reverse();
        Label::column(sheet, &plot, ends);
    }

    /// `place` puts a point's `x` into words.
    pub(super) fn describe(&mut self, all: &[Series], unit: Unit, place: impl Fn(f64) -> String) {
        let write = |value| numbers::figure(unit, value);
        let point = |point: &Point| {
            let interval = point
                .interval
                .map(|[low, high]| format!(" ({} to {})", write(low), write(high)));
            format!(
                "{}{} at {}",
                write(point.y),
                interval.unwrap_or_default(),
                place(point.x)
            )
        };
        for series in all {
            let points = Vec::from_iter(series.points.iter().map(point));
            self.figures
                .push(format!("{}: {}.", series.names(), points.join("; ")));
        }
        if all.iter().any(|series| !series.twins.is_empty()) {
            self.notes
                .push("Names joined by = have the same figures.".into());
        }
    }
}

/// Pixels to shift each line by, to either side in turn, so that no dot or bar hides another.
fn asides(all: &[Series]) -> impl Iterator<Item = f64> {
    let coloured = all
        .iter()
        .filter(|series| !series.arm.is_reference())
        .count();
    let step = (MOST_ASIDE / (coloured / 2).max(1) as f64).min(MOST_ASIDE / 3.0);
    (0..all.len()).map(move |place| match place {
        place if place >= coloured => 0.0,
        place if place % 2 == 0 => step * (place / 2) as f64,
        place => -step * place.div_ceil(2) as f64,
    })
}

pub(super) fn measure_axis(metric: &Metric, all: &[Series]) -> Axis {
    let points = all.iter().flat_map(|series| &series.points);
    let highs = points.map(|point| point.interval.map_or(point.y, |[_, high]| high));
    let most = if metric.unit == Unit::Share {
        1.0
    } else {
        highs.fold(0.0, f64::max)
    };
    let way = match metric.better {
        Better::Higher => " (higher is better)",
        Better::Lower => " (lower is better)",
        _ => "",
    };
    Axis::from_zero(&format!("{}{way}", metric.label), most, |value| {
        numbers::tick(metric.unit, value)
    })
}
