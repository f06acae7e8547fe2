//! The measure against the cost: a dot for each arm and budget.

use ctxmem_eval::record::{Metric, Row, Unit};

use super::Drafted;
use super::subject::{PLOT_HEIGHT, Subject, measure_axis};
use crate::charts::arms::Part;
use crate::charts::drawing::{Axis, Font, Label, Pen, Plot, Scatter, Sheet};
use crate::charts::numbers::{self, count};
use crate::charts::series::{Point, Series};

const COST: &str = "cost";
const AXIS_NAME: &str = "Cost of one conversation, in US dollars";
/// Costs that differ by this factor would crowd the start of an even scale.
const LOG_FROM: f64 = 12.0;
const RADII: [f64; 2] = [2.5, 6.0];

pub(super) fn draft(subject: &Subject) -> Drafted {
    let metric = subject.measure()?;
    let all = Series::all(&subject.arms, |arm| {
        let mut points = Vec::from_iter(subject.rows(arm).filter_map(|row| point(row, metric)));
        points.dedup();
        points
    });
    if all.is_empty() {
        return Err("the run did not measure cost".into());
    }
    let mut title = format!("{} against cost", metric.label);
    if let [budget] = subject.budgets[..] {
        title += &format!(", at a budget of {} tokens", count(budget));
    }
    let mut draft = subject.begin(title, &metric.about);
    if let [least, .., most] = subject.budgets[..] {
        trails(&mut draft.sheet, subject, &all, metric);
        let range = format!("from {} to {} tokens", count(least), count(most));
        draft
            .notes
            .push(format!("Dots grow with the budget, {range}."));
    } else {
        single_dots(&mut draft.sheet, &all, metric);
    }
    let price = subject.run.settings.get("price");
    if let Some(name) = price.and_then(|price| price["name"].as_str()) {
        let note = format!("Cost is worked out from the prices of {name}, with its prompt cache.");
        draft.notes.push(note);
    }
    draft.describe(&all, metric.unit, |cost| Unit::Dollars.format(cost));
    Ok(draft)
}

fn point(row: &Row, metric: &Metric) -> Option<Point> {
    let mean = |key: &str| Some(row.figures.get(key)?.mean);
    Some(Point::new(mean(COST)?, mean(&metric.key)?))
}

/// At one budget, arms often crowd together, so their names go in a column with their costs.
fn single_dots(sheet: &mut Sheet, all: &[Series], metric: &Metric) {
    let label = |series: &Series| series.label(&Unit::Dollars.format(series.last.x));
    let labels = Vec::from_iter(all.iter().map(label));
    let (width, height) = Label::column_size(&labels);
    let (x, y) = (axis(all), measure_axis(metric, all));
    let plot = Plot::add(sheet, x, y, PLOT_HEIGHT.max(height), width);
    let spot = |series: &Series| plot.spot(series.last.x, series.last.y);
    Label::column(sheet, &plot, all.iter().map(spot).zip(labels).collect());
    for series in all.iter().rev() {
        sheet.dot(spot(series), RADII[1], series.arm.pen.colour);
    }
}

/// A line through each arm's budgets, named where it ends.
fn trails(sheet: &mut Sheet, subject: &Subject, all: &[Series], metric: &Metric) {
    let labels = Vec::from_iter(all.iter().map(|series| series.label("")));
    let height = (PLOT_HEIGHT + 30.0).max(Label::column_size(&labels).1 * 1.3);
    let plot = Plot::add(sheet, axis(all), measure_axis(metric, all), height, 20.0);
    let dots = |series: &Series| {
        let dot = |row: &Row| point(row, metric).map(|at| (row.budget, plot.spot(at.x, at.y)));
        Vec::from_iter(subject.rows(series.arm).filter_map(dot))
    };
    let mut scatter = Scatter::new(&plot);
    for series in all {
        scatter.avoid(&series.spots(&plot));
    }
    for (series, label) in all.iter().zip(&labels) {
        scatter.name(sheet, plot.spot(series.last.x, series.last.y), label);
    }
    for lead in all.iter().filter(|series| series.arm.part == Part::Lead) {
        let font = Font::new(11.5, lead.arm.pen.colour);
        for (budget, spot) in dots(lead) {
            let label = Label::new([(count(budget), font)], font.colour);
            scatter.annotate(sheet, spot, &label);
        }
    }
    for series in all.iter().rev() {
        let pen = series.arm.pen;
        let width = pen.width * 0.7;
        sheet.line(series.spots(&plot), Pen { width, ..pen });
        for (budget, spot) in dots(series) {
            sheet.dot(spot, radius(subject, budget), pen.colour);
        }
    }
}

fn axis(all: &[Series]) -> Axis {
    let costs = || {
        all.iter()
            .flat_map(|series| &series.points)
            .map(|point| point.x)
    };
    let (least, most) = (
        costs().fold(f64::MAX, f64::min),
        costs().fold(0.0, f64::max),
    );
    let write = |cost| numbers::tick(Unit::Dollars, cost);
    match least > 0.0 && most / least >= LOG_FROM {
        true => Axis::around(AXIS_NAME, least, most, write),
        false => Axis::from_zero(AXIS_NAME, most, write),
    }
}

fn radius(subject: &Subject, budget: usize) -> f64 {
    let larger = subject
        .budgets
        .iter()
        .filter(|&&other| other > budget)
        .count();
    let [least, most] = RADII;
    most - (most - least) * larger as f64 / (subject.budgets.len() - 1) as f64
}
