//! The size of the context as one conversation goes on, at one budget.
//!
//! Arms all run just under the budget, where their lines would be one tangle. So one plot has the
//! whole conversation for scale, and each arm has a small plot of its own.

use anyhow::{Context, Result};
use ctxmem_eval::record::Unit;
use plotters::style::Color;

use super::page::{Captions, Page};
use crate::charts::drawing::{Axis, Font, INK, Label, MUTED, Pen, Plot, Sheet};
use crate::charts::numbers::count;
use crate::charts::series::{Point, Series};

const SUBTITLE: &str = "Tokens in the context at each model call of the first conversation.";
const BUDGET: Pen = Pen::new(INK, 1.0).dashed();
const WHOLE: Pen = Pen::new(MUTED, 1.2);
const OVERVIEW_HEIGHT: f64 = 170.0;

pub(super) fn draw(page: &Page, sheet: &mut Sheet) -> Result<Captions> {
    let arms = page.arms.iter().filter(|arm| !arm.is_reference());
    let all = Series::all(arms, |arm| {
        let row = page.row(arm, page.budget);
        row.map_or_else(Vec::new, |row| points(&row.sizes))
    });
    let calls = all.iter().map(|series| series.last.x).fold(0.0, f64::max);
    let first = all.first().filter(|_| calls > 1.0);
    let first = first.context("no arm with a budget was replayed turn by turn")?;
    let (budget, whole) = (page.budget as f64, points(&page.run.data.sizes));
    let x = axis("Model calls so far", calls.max(whole.len() as f64));
    let title = format!(
        "Context size over a conversation, at a budget of {} tokens",
        count(page.budget)
    );
    let mut captions = page.header(sheet, title, SUBTITLE)?;

    let plain = |end: (f64, f64), name: &str, pen: Pen| {
        let text = format!("{} {name}", tokens(end.1));
        Label::new(end, pen.colour, [(text, Font::new(13.5, pen.colour))])
    };
    let mut labels = vec![
        plain((f64::MAX, budget), "budget", BUDGET),
        first.label(&tokens(first.last.y)),
    ];
    if let Some(last) = whole.last() {
        labels.push(plain(last.xy(), "whole conversation", WHOLE));
        captions
            .figures
            .push(described("The whole conversation", &whole));
    }
    let y = axis("Tokens", budget.max(peak(&whole)).max(peak(&first.points)));
    let plot = sheet.plot(x.clone(), y, OVERVIEW_HEIGHT, labels)?;
    plot.line(whole.iter().map(Point::xy), WHOLE)?;
    area(&plot, first, budget)?;

    if all.len() > 1 || !first.twins.is_empty() {
        sheet.paragraph("Each strategy, close up", Font::new(14.0, INK))?;
        let peaks = all.iter().map(|series| peak(&series.points));
        let ticks = [0.0, budget].map(|at| (at, tokens(at)));
        let y = Axis::new("", 0.0..peaks.fold(budget, f64::max) * 1.02, ticks);
        let titles: Vec<_> = all.iter().map(|series| series.label("")).collect();
        for (plot, series) in sheet.panels(&x, &y, &titles)?.iter().zip(&all) {
            area(plot, series, budget)?;
        }
    }
    for series in &all {
        captions
            .figures
            .push(described(&series.names(), &series.points));
    }
    let note = "The dashed line is the budget. A turn with tools makes several calls.";
    captions.notes.push(note.into());
    Ok(captions)
}

fn area(plot: &Plot, series: &Series, budget: f64) -> Result<()> {
    let pen = series.arm.pen;
    let floor = vec![(series.last.x, 0.0), (1.0, 0.0)];
    plot.fill([series.path(), floor].concat(), pen.colour.mix(0.14))?;
    plot.line(series.path(), Pen::new(pen.colour, pen.width * 0.6))?;
    plot.line([(0.0, budget), (f64::MAX, budget)], BUDGET)
}

fn described(name: &str, points: &[Point]) -> String {
    let [max, last] = [peak(points), points.last().map_or(0.0, |point| point.y)].map(tokens);
    format!("{name}: at most {max} tokens, and {last} at the end.")
}

fn axis(name: &str, max: f64) -> Axis {
    // From five on, no tick falls between two whole numbers.
    Axis::from_zero(name, max.max(5.0), tokens)
}

fn points(sizes: &[usize]) -> Vec<Point> {
    let point = |(call, &size): (usize, &usize)| Point::new((call + 1) as f64, size as f64);
    sizes.iter().enumerate().map(point).collect()
}

fn peak(points: &[Point]) -> f64 {
    points.iter().map(|point| point.y).fold(0.0, f64::max)
}

fn tokens(value: f64) -> String {
    Unit::Tokens.format(value)
}
