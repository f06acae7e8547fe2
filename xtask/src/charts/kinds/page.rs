//! What all charts of a record share: its measure, its arms, and the words above and below.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use ctxmem_eval::record::{Better, Metric, Row, Run, Unit};
use plotters::style::Color;

use crate::charts::arms::{self, Arm, Part};
use crate::charts::drawing::{Axis, Font, INK, MUTED, Plot, Sheet, WARNING};
use crate::charts::numbers::{self, count};
use crate::charts::series::Series;

const USUAL_BUDGET: usize = 3000;
pub(super) const PLOT_HEIGHT: f64 = 320.0;

pub(super) struct Page<'a> {
    pub run: &'a Run,
    pub arms: Vec<Arm<'a>>,
    /// Ascending.
    pub budgets: Vec<usize>,
    /// For the charts that show only one.
    pub budget: usize,
}

/// The words that go with a plot.
#[derive(Default)]
pub(super) struct Captions {
    title: String,
    /// How to read it.
    pub notes: Vec<String>,
    /// Its figures, for a reader who cannot see it.
    pub figures: Vec<String>,
}

impl<'a> Page<'a> {
    pub(super) fn new(run: &'a Run, chosen: Option<usize>) -> Result<Self> {
        let budgets = run.budgets();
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

    pub(super) fn measure(&self) -> Result<&'a Metric> {
        self.run.metrics.first().context("nothing was measured")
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

    pub(super) fn header(
        &self,
        sheet: &mut Sheet,
        title: String,
        subtitle: &str,
    ) -> Result<Captions> {
        let colour = if self.run.void.is_some() {
            WARNING
        } else {
            INK
        };
        sheet.paragraph(&title, Font::new(21.0, INK).bold())?;
        sheet.paragraph(subtitle, Font::new(14.0, MUTED))?;
        sheet.paragraph(&self.run.caveat(), Font::new(14.0, colour).bold())?;
        sheet.skip(14.0);
        Ok(Captions {
            title,
            ..Captions::default()
        })
    }

    /// Returns the chart's title and its description.
    pub(super) fn footer(&self, sheet: &mut Sheet, captions: Captions) -> Result<[String; 2]> {
        let (run, mut notes) = (self.run, captions.notes);
        if run.model.is_none() && run.arms.iter().any(|arm| arm["prompt"].is_string()) {
            notes.push("With no model, code picked each summary's sentences.".into());
        }
        let (notes, warnings) = (vec![notes.join(" "), run.data.to_string()], self.warnings());
        for (paragraphs, colour) in [(&notes, MUTED), (&warnings, WARNING)] {
            for text in paragraphs {
                sheet.paragraph(text, Font::new(12.0, colour))?;
            }
        }
        let description = [vec![run.caveat()], captions.figures, notes, warnings].concat();
        Ok([captions.title, description.join(" ")])
    }

    /// A chart is often shown without its record, so it has to say what is wrong with the run.
    fn warnings(&self) -> Vec<String> {
        let (run, mut warnings) = (self.run, Vec::new());
        if let Some(fault) = run.faults.first() {
            warnings.push(format!("FAULT, 1 of {}: {fault}", run.faults.len()));
        }
        let skipped = run.rows.iter().filter(|row| row.skipped.is_some());
        let skipped: BTreeSet<_> = skipped.map(|row| row.arm.as_str()).collect();
        if !skipped.is_empty() {
            warnings.push(format!("Skipped: {}.", Vec::from_iter(skipped).join(", ")));
        }
        let errors = run.rows.iter().map(|row| row.errors);
        let errors = errors.fold(0, usize::saturating_add);
        if errors > 0 {
            let errors = count(errors);
            warnings.push(format!(
                "Samples that ended in an error, and are in no figure: {errors}."
            ));
        }
        warnings
    }
}

impl Captions {
    /// `place` puts a point's `x` into words.
    pub(super) fn describe(&mut self, all: &[Series], unit: Unit, place: impl Fn(f64) -> String) {
        let write = |value| numbers::figure(unit, value);
        for series in all {
            let mut points = Vec::new();
            for point in &series.points {
                let mut text = write(point.y);
                if let Some([low, high]) = point.interval {
                    text += &format!(" ({} to {})", write(low), write(high));
                }
                points.push(format!("{text} at {}", place(point.x)));
            }
            self.figures
                .push(format!("{}: {}.", series.names(), points.join("; ")));
        }
        if all.iter().any(|series| !series.twins.is_empty()) {
            self.notes
                .push("Names joined by = have the same figures.".into());
        }
    }
}

/// Adds a plot with a line for each series, and its name and last value at its end.
pub(super) fn lines(sheet: &mut Sheet, all: &[Series], metric: &Metric, x: Axis) -> Result<()> {
    let label = |series: &Series| series.label(&numbers::figure(metric.unit, series.last.y));
    let labels = all.iter().map(label).collect();
    let plot = sheet.plot(x, measure_axis(metric, all), PLOT_HEIGHT, labels)?;
    // The most important line goes on top.
    for (place, series) in all.iter().enumerate().rev() {
        let pen = series.arm.pen;
        if series.arm.is_reference() && series.points.len() > 1 {
            plot.line(series.path(), pen)?;
            continue;
        }
        // Lines move a little to either side in turn, so that no dot or bar hides another.
        let steps = place.div_ceil(2) as f64 * if place % 2 == 0 { 1.0 } else { -1.0 };
        let plot = plot.shifted(steps * (24.0 / all.len() as f64).min(3.0));
        intervals(&plot, series)?;
        plot.line(series.path(), pen)?;
        for point in series.path() {
            plot.dot(point, pen.width + 1.0, pen.colour)?;
        }
    }
    Ok(())
}

/// A band for the lead and bars for its rivals, since overlapping bands cannot be told apart.
fn intervals(plot: &Plot, series: &Series) -> Result<()> {
    let colour = series.arm.pen.colour;
    let mut ends = series
        .points
        .iter()
        .filter_map(|at| Some((at.x, at.interval?)));
    if series.arm.part == Part::Lead && ends.clone().count() > 1 {
        let lows = ends.clone().map(|(x, [low, _])| (x, low));
        let highs = ends.rev().map(|(x, [_, high])| (x, high));
        return plot.fill(lows.chain(highs), colour.mix(0.11));
    }
    ends.try_for_each(|(x, interval)| plot.bar(x, interval, colour.mix(0.35)))
}

pub(super) fn measure_axis(metric: &Metric, all: &[Series]) -> Axis {
    let points = all.iter().flat_map(|series| &series.points);
    let highs = points.map(|point| point.interval.map_or(point.y, |[_, high]| high));
    let max = if metric.unit == Unit::Share {
        1.0
    } else {
        highs.fold(0.0, f64::max)
    };
    let way = match metric.better {
        Better::Higher => " (higher is better)",
        Better::Lower => " (lower is better)",
        _ => "",
    };
    Axis::from_zero(&format!("{}{way}", metric.label), max, |value| {
        numbers::tick(metric.unit, value)
    })
}
