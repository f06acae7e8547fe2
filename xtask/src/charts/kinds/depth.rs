//! The measure against how long ago the answer was given, at one budget.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use ctxmem_eval::record::Figure;

use super::page::{Captions, Page, lines};
use crate::charts::arms::Arm;
use crate::charts::drawing::{Axis, Sheet};
use crate::charts::numbers::count;
use crate::charts::series::{Point, Series};

const AXIS_NAME: &str = "How far back in the conversation the answer lies";

pub(super) fn draw(page: &Page, sheet: &mut Sheet) -> Result<Captions> {
    let metric = page.measure()?;
    let figures = |arm: &Arm| -> Vec<(&str, &Figure)> {
        let groups = page
            .row(arm, page.budget)
            .map_or(&[][..], |row| &row.by_depth);
        groups
            .iter()
            .filter_map(|group| Some((group.name.as_str(), group.figures.get(&metric.key)?)))
            .collect()
    };
    let every: Vec<_> = page.arms.iter().flat_map(figures).collect();
    // Names such as `20-40%` sort from the newest to the oldest.
    let depths = Vec::from_iter(BTreeSet::from_iter(every.iter().map(|&(name, _)| name)));
    let label = &metric.label;
    ensure!(
        depths.len() > 1,
        "the run has {label} at fewer than two depths"
    );
    let point = |(name, figure): (&str, &Figure)| {
        let place = depths.partition_point(|&depth| depth < name);
        Point::new(place as f64, figure.mean)
    };
    let all = Series::all(&page.arms, |arm| {
        figures(arm).into_iter().map(point).collect()
    });

    let budget = count(page.budget);
    let title = format!("{label}, by the answer's age, at a budget of {budget} tokens");
    let mut captions = page.header(sheet, title, &metric.about)?;
    let names = depths.iter().map(|name| match *name {
        "0-20%" => "newest 20%".into(),
        "80-100%" => "oldest 20%".into(),
        name => name.replace('-', "–"),
    });
    let ticks = (0..).map(f64::from).zip(names);
    let x = Axis::new(AXIS_NAME, -0.15..depths.len() as f64 - 0.9, ticks);
    lines(sheet, &all, metric, x)?;

    let samples = every.iter().map(|(_, figure)| figure.n);
    let mut ends = Vec::from_iter(
        samples
            .clone()
            .min()
            .into_iter()
            .chain(samples.max())
            .map(count),
    );
    ends.dedup();
    captions
        .notes
        .push(format!("Samples at each point: {}.", ends.join(" to ")));
    captions.describe(&all, metric.unit, |place| {
        format!("{} back", depths[place as usize])
    });
    Ok(captions)
}
