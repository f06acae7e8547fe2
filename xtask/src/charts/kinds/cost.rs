//! The measure against the cost: a dot for each arm and budget.

use anyhow::{Result, ensure};
use ctxmem_eval::record::{Row, Unit};

use super::page::{Captions, PLOT_HEIGHT, Page, measure_axis};
use crate::charts::arms::Part;
use crate::charts::drawing::{Axis, Font, Pen, Sheet};
use crate::charts::numbers::{self, count};
use crate::charts::series::{Point, Series};

const AXIS_NAME: &str = "Cost of one conversation, in US dollars";
/// Costs that differ by this factor would crowd the start of a linear scale.
const LOG_FROM: f64 = 5.0;
const MAX_RADIUS: f64 = 6.0;

pub(super) fn draw(page: &Page, sheet: &mut Sheet) -> Result<Captions> {
    let metric = page.measure()?;
    let point = |row: &Row| {
        let mean = |key: &str| Some(row.figures.get(key)?.mean);
        Some(Point::new(mean("cost")?, mean(&metric.key)?))
    };
    let all = Series::all(&page.arms, |arm| {
        let mut points: Vec<_> = page.rows(arm).filter_map(point).collect();
        points.dedup();
        points
    });
    ensure!(!all.is_empty(), "the run did not measure cost");
    let mut title = format!("{} against cost", metric.label);
    if let [budget] = page.budgets[..] {
        title += &format!(", at a budget of {} tokens", count(budget));
    }
    let mut captions = page.header(sheet, title, &metric.about)?;

    let label = |series: &Series| series.label(&Unit::Dollars.format(series.last.x));
    let labels = all.iter().map(label).collect();
    let plot = sheet.plot(axis(&all), measure_axis(metric, &all), PLOT_HEIGHT, labels)?;
    for series in all.iter().rev() {
        let (pen, width) = (series.arm.pen, series.arm.pen.width * 0.7);
        plot.line(series.path(), Pen { width, ..pen })?;
        for row in page.rows(series.arm) {
            let Some(point) = point(row) else { continue };
            let larger = page.budgets.iter().filter(|&&other| other > row.budget);
            let shrink = 0.65 * larger.count() as f64 / page.budgets.len() as f64;
            plot.dot(point.xy(), MAX_RADIUS * (1.0 - shrink), pen.colour)?;
            if series.arm.part == Part::Lead && series.points.len() > 1 {
                plot.caption(point.xy(), &count(row.budget), Font::new(11.5, pen.colour))?;
            }
        }
    }

    if let [min, .., max] = page.budgets[..] {
        let (min, max) = (count(min), count(max));
        captions.notes.push(format!(
            "Dots grow with the budget, from {min} to {max} tokens. A name has the cost at the last."
        ));
    }
    if let Some(name) = page.run.price_name() {
        let note = format!("Cost is worked out from the prices of {name}, with its prompt cache.");
        captions.notes.push(note);
    }
    captions.describe(&all, metric.unit, |cost| Unit::Dollars.format(cost));
    Ok(captions)
}

fn axis(all: &[Series]) -> Axis {
    let costs = all.iter().flat_map(|series| &series.points).map(|at| at.x);
    let (min, max) = (
        costs.clone().fold(f64::MAX, f64::min),
        costs.fold(0.0, f64::max),
    );
    let write = |cost| numbers::tick(Unit::Dollars, cost);
    if min <= 0.0 || max / min < LOG_FROM {
        return Axis::from_zero(AXIS_NAME, max, write);
    }
    let range = min * 0.9..max * 1.1;
    let round =
        (-6..6).flat_map(|power| [1.0, 2.0, 3.0, 5.0].map(|digit| digit * 10f64.powi(power)));
    let ticks = round
        .filter(|at| range.contains(at))
        .map(|at| (at, write(at)));
    Axis::new(AXIS_NAME, range.clone(), ticks).logarithmic()
}
