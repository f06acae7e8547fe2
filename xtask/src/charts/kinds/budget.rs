//! The measure against the budget: lines, or bars if there is one budget.

use ctxmem_eval::record::{Better, Metric, Row, Unit};
use plotters::style::text_anchor::HPos;

use super::Drafted;
use super::subject::{Draft, Subject, measure_axis};
use crate::charts::arms::Part;
use crate::charts::drawing::{Axis, INK, Label, MARGIN, Pen, Plot, Sheet, Tick, WIDTH};
use crate::charts::numbers::{self, count};
use crate::charts::series::{Point, Series};

/// Budgets that differ by this factor would crowd the start of an even scale.
const LOG_FROM: usize = 8;
const BAR: f64 = 18.0;
const BETWEEN_BARS: f64 = 12.0;
const WHISKER: Pen = Pen::new(INK, 1.2);

pub(super) fn draft(subject: &Subject) -> Drafted {
    let metric = subject.measure()?;
    let point = |row: &Row| Some(Point::of(row.budget as f64, row.figures.get(&metric.key)?));
    let mut all = Series::all(&subject.arms, |arm| {
        subject.rows(arm).filter_map(point).collect()
    });
    if all.is_empty() {
        return Err(format!("no arm has a figure for {}", metric.label));
    }
    let (mut draft, intervals) = if let [budget] = subject.budgets[..] {
        let title = format!("{}, at a budget of {} tokens", metric.label, count(budget));
        let mut draft = subject.begin(title, &metric.about);
        let sign = if metric.better == Better::Lower {
            1.0
        } else {
            -1.0
        };
        all.sort_by(|one, other| (sign * one.last.y).total_cmp(&(sign * other.last.y)));
        bars(&mut draft, &all, metric);
        (draft, "Whiskers are 95% intervals.")
    } else {
        let mut draft = subject.begin(format!("{}, by token budget", metric.label), &metric.about);
        draft.lines(&all, metric, axis(&subject.budgets));
        (draft, "Pale bands and bars are 95% intervals.")
    };
    let mut points = all.iter().flat_map(|series| &series.points);
    draft
        .notes
        .push(match points.any(|point| point.interval.is_some()) {
            true => intervals.into(),
            false => "One conversation gives no intervals.".into(),
        });
    draft.describe(&all, metric.unit, |budget| {
        format!("{} tokens", Unit::Tokens.format(budget))
    });
    Ok(draft)
}

fn axis(budgets: &[usize]) -> Axis {
    let tick = |&budget: &usize| Tick {
        value: budget as f64,
        text: count(budget),
    };
    let axis = Axis::through("Budget in tokens", budgets.iter().map(tick).collect());
    match *budgets {
        [least, .., most] if least > 0 && most / least >= LOG_FROM => axis.logarithmic(),
        _ => axis,
    }
}

fn bars(Draft { sheet, .. }: &mut Draft, all: &[Series], metric: &Metric) {
    let labels = Vec::from_iter(all.iter().map(|series| series.label("")));
    let (width, height) = Label::column_size(&labels);
    let value = |series: &Series| numbers::figure(metric.unit, series.last.y);
    let values = all
        .iter()
        .map(|series| series.arm.font().width(&value(series)));
    let values = values.fold(0.0, f64::max) + BETWEEN_BARS;
    let plot = Plot {
        x: measure_axis(metric, all),
        y: Axis::through("", Vec::new()),
        left: MARGIN + width + values,
        right: WIDTH - MARGIN,
        top: sheet.bottom,
        bottom: sheet.bottom + height + BETWEEN_BARS * all.len() as f64,
    };
    plot.rule_down(sheet);
    let mut top = plot.top + BETWEEN_BARS / 2.0;
    for (series, label) in all.iter().zip(&labels) {
        label.draw(sheet, (plot.left - values, top), HPos::Right);
        let middle = top + label.height() / 2.0;
        bar(sheet, &plot, series, middle);
        sheet.text(
            &value(series),
            (plot.left, middle),
            HPos::Right,
            series.arm.font(),
        );
        top += label.height() + BETWEEN_BARS;
    }
    plot.mark_below(sheet);
    plot.name_below(sheet);
}

fn bar(sheet: &mut Sheet, plot: &Plot, series: &Series, middle: f64) {
    // Even a zero shows as a sliver.
    let (start, end) = (plot.across(0.0) - 1.0, plot.across(series.last.y) + 0.5);
    let (top, bottom) = (middle - BAR / 2.0, middle + BAR / 2.0);
    let opacity = if series.arm.part == Part::Lead {
        0.85
    } else {
        0.55
    };
    let outline = [(start, top), (end, top), (end, bottom), (start, bottom)];
    sheet.area(outline, series.arm.pen.colour, opacity);
    let Some(ends) = series.last.interval else {
        return;
    };
    let [low, high] = ends.map(|end| plot.across(end));
    sheet.line([(low, middle), (high, middle)], WHISKER);
    for x in [low, high] {
        sheet.line([(x, middle - 4.0), (x, middle + 4.0)], WHISKER);
    }
}
