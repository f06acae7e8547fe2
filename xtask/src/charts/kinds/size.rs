//! The size of the context as one conversation goes on, at one budget.
//!
//! Arms all run just under the budget, where their lines would be one tangle. So one plot has the
//! whole conversation for scale, and each arm has a small plot of its own.

use ctxmem_eval::record::Unit;
use plotters::style::text_anchor::HPos;

use super::Drafted;
use super::subject::Subject;
use crate::charts::drawing::{
    Axis, Font, INK, Label, MARGIN, MUTED, Pen, Plot, Sheet, Tick, WIDTH,
};
use crate::charts::numbers::{self, count};
use crate::charts::series::{Point, Series};

const SUBTITLE: &str = "Tokens in the context at each model call of the first conversation.";
const BUDGET: Pen = Pen::new(INK, 1.0).dashed();
const WHOLE: Pen = Pen::new(MUTED, 1.2);
const OVERVIEW_HEIGHT: f64 = 170.0;
const PANEL_HEIGHT: f64 = 84.0;
const PANELS_IN_A_ROW: usize = 3;
const BETWEEN_PANELS: f64 = 14.0;

pub(super) fn draft(subject: &Subject) -> Drafted {
    let arms = subject.arms.iter().filter(|arm| !arm.is_reference());
    let all = Series::all(arms, |arm| {
        subject
            .row(arm, subject.budget)
            .map_or_else(Vec::new, |row| points(&row.sizes))
    });
    let calls = all.iter().map(|series| series.last.x).fold(0.0, f64::max);
    let Some(first) = all.first().filter(|_| calls > 1.0) else {
        return Err("no arm with a budget was replayed turn by turn".into());
    };
    let (budget, whole) = (subject.budget as f64, points(&subject.run.data.sizes));
    let calls = calls.max(whole.len() as f64);
    let x = axis("Model calls so far", calls).up_to(calls);

    let title = format!(
        "Context size over a conversation, at a budget of {} tokens",
        count(subject.budget)
    );
    let mut draft = subject.begin(title, SUBTITLE);
    overview(&mut draft.sheet, first, &whole, budget, &x);
    if all.len() > 1 || !first.twins.is_empty() {
        panels(&mut draft.sheet, &all, budget, &x);
    }
    let sized = |name: &str, points: &[Point]| {
        let [most, last] = [peak(points), points.last().map_or(0.0, |point| point.y)].map(tokens);
        format!("{name}: at most {most} tokens, and {last} at the end.")
    };
    draft
        .figures
        .extend((!whole.is_empty()).then(|| sized("The whole conversation", &whole)));
    draft.figures.extend(
        all.iter()
            .map(|series| sized(&series.names(), &series.points)),
    );
    draft
        .notes
        .push("The dashed line is the budget. A turn with tools makes several calls.".into());
    Ok(draft)
}

fn overview(sheet: &mut Sheet, series: &Series, whole: &[Point], budget: f64, x: &Axis) {
    let plain = |value: f64, name: &str, pen: Pen| {
        let text = format!("{} {name}", tokens(value));
        Label::new([(text, Font::new(13.5, pen.colour))], pen.colour)
    };
    let mut ends = vec![Point::new(f64::MAX, budget), series.last];
    let mut labels = vec![
        plain(budget, "budget", BUDGET),
        series.label(&tokens(series.last.y)),
    ];
    ends.extend(whole.last());
    labels.extend(
        whole
            .last()
            .map(|last| plain(last.y, "whole conversation", WHOLE)),
    );

    let (width, height) = Label::column_size(&labels);
    let y = axis("Tokens", budget.max(peak(whole)).max(peak(&series.points)));
    let plot = Plot::add(sheet, x.clone(), y, OVERVIEW_HEIGHT.max(height), width);
    let spot = |point: &Point| plot.spot(point.x, point.y);
    sheet.line(Vec::from_iter(whole.iter().map(spot)), WHOLE);
    draw(sheet, &plot, series, budget);
    Label::column(sheet, &plot, ends.iter().map(spot).zip(labels).collect());
}

fn panels(sheet: &mut Sheet, all: &[Series], budget: f64, x: &Axis) {
    sheet.bottom += 12.0;
    sheet.paragraph("Each strategy, close up", Font::new(14.0, INK));
    let most = all
        .iter()
        .map(|series| peak(&series.points))
        .fold(budget, f64::max);
    let tick = |value| Tick {
        value,
        text: tokens(value),
    };
    let y = Axis::through("", vec![tick(0.0), tick(budget)]).up_to(most);
    let start = MARGIN + Plot::room_for_ticks(&y);
    let pitch = (WIDTH - MARGIN + BETWEEN_PANELS - start) / PANELS_IN_A_ROW as f64;
    for row in all.chunks(PANELS_IN_A_ROW) {
        let labels = Vec::from_iter(row.iter().map(|series| series.label("")));
        let top = sheet.bottom + 10.0 + labels.iter().map(Label::height).fold(0.0, f64::max);
        for (place, (series, label)) in row.iter().zip(&labels).enumerate() {
            let left = start + pitch * place as f64;
            let plot = Plot {
                x: x.clone(),
                y: y.clone(),
                left,
                right: left + pitch - BETWEEN_PANELS,
                top,
                bottom: top + PANEL_HEIGHT,
            };
            label.draw(sheet, (left, top - label.height() - 3.0), HPos::Left);
            plot.rule_across(sheet, place == 0);
            plot.mark_below(sheet);
            draw(sheet, &plot, series, budget);
        }
    }
}

fn draw(sheet: &mut Sheet, plot: &Plot, series: &Series, budget: f64) {
    let (spots, colour) = (series.spots(plot), series.arm.pen.colour);
    let floor = [series.last.x, 1.0].map(|call| plot.spot(call, 0.0));
    sheet.area([&spots[..], &floor].concat(), colour, 0.14);
    sheet.line(spots, Pen::new(colour, series.arm.pen.width * 0.6));
    let (_, level) = plot.spot(0.0, budget);
    sheet.line([(plot.left, level), (plot.right, level)], BUDGET);
}

fn axis(name: &str, most: f64) -> Axis {
    // Past five, no tick falls between two whole numbers.
    Axis::from_zero(name, most.max(5.0), |value| {
        numbers::tick(Unit::Tokens, value)
    })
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
