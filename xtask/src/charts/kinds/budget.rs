//! The measure against the budget: lines, or bars if there is one budget.

use anyhow::{Result, ensure};
use ctxmem_eval::record::{Better, Metric, Row, Unit};
use plotters::style::Color;

use super::page::{Captions, Page, lines, measure_axis};
use crate::charts::arms::{Arm, Part};
use crate::charts::drawing::{Axis, INK, Pen, Sheet};
use crate::charts::numbers::{self, count};
use crate::charts::series::{Point, Series};

/// Budgets that differ by this factor would crowd the start of a linear scale.
const LOG_FROM: f64 = 8.0;
const PIXELS_PER_BAR: f64 = 32.0;

pub(super) fn draw(page: &Page, sheet: &mut Sheet) -> Result<Captions> {
    let metric = page.measure()?;
    let point = |row: &Row| {
        let figure = row.figures.get(&metric.key)?;
        Some(Point {
            interval: figure.interval,
            ..Point::new(row.budget as f64, figure.mean)
        })
    };
    let mut all = Series::all(&page.arms, |arm| page.rows(arm).filter_map(point).collect());
    ensure!(!all.is_empty(), "no arm has a figure for {}", metric.label);
    let (mut captions, mut note);
    if let [min, .., max] = page.budgets[..] {
        let title = format!("{}, by token budget", metric.label);
        captions = page.header(sheet, title, &metric.about)?;
        let (min, max) = (min as f64, max as f64);
        let ticks = page.budgets.iter().map(|&at| (at as f64, count(at)));
        let mut x = Axis::new("Budget in tokens", min * 0.93..max * 1.05, ticks);
        if min > 0.0 && max / min >= LOG_FROM {
            x = x.logarithmic();
        }
        lines(sheet, &all, metric, x)?;
        note = "Pale bands and bars are 95% intervals.";
    } else {
        let title = format!(
            "{}, at a budget of {} tokens",
            metric.label,
            count(page.budget)
        );
        captions = page.header(sheet, title, &metric.about)?;
        // The last bar is drawn at the top.
        all.sort_by(|one, other| one.last.y.total_cmp(&other.last.y));
        if metric.better == Better::Lower {
            all.reverse();
        }
        bars(sheet, &all, metric)?;
        note = "Whiskers are 95% intervals.";
    }
    let mut points = all.iter().flat_map(|series| &series.points);
    if points.all(|point| point.interval.is_none()) {
        note = "One conversation gives no intervals.";
    }
    captions.notes.push(note.into());
    captions.describe(&all, metric.unit, |budget| {
        format!("{} tokens", Unit::Tokens.format(budget))
    });
    Ok(captions)
}

fn bars(sheet: &mut Sheet, all: &[Series], metric: &Metric) -> Result<()> {
    let bars = (0..).map(f64::from).zip(all);
    let names = bars.clone().map(|(y, series)| {
        let titles: Vec<_> = series.arms().map(Arm::title).collect();
        let value = numbers::figure(metric.unit, series.last.y);
        (y, format!("{}: {value}", titles.join(" = ")))
    });
    let y = Axis::new("", -0.6..all.len() as f64 - 0.5, names);
    let height = PIXELS_PER_BAR * all.len() as f64;
    let plot = sheet.plot(measure_axis(metric, all), y, height, Vec::new())?;
    for (y, series) in bars {
        let (arm, point) = (series.arm, series.last);
        let (end, top, bottom) = (point.y, y + 0.3, y - 0.3);
        let opacity = if arm.part == Part::Lead { 0.85 } else { 0.55 };
        plot.fill(
            [(0.0, top), (end, top), (end, bottom), (0.0, bottom)],
            arm.pen.colour.mix(opacity),
        )?;
        if let Some([low, high]) = point.interval {
            plot.line([(low, y), (high, y)], Pen::new(INK, 1.2))?;
        }
    }
    Ok(())
}
