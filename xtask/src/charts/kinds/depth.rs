//! The measure against how long ago the answer was given, at one budget.

use std::collections::BTreeSet;

use ctxmem_eval::record::{Figure, Group};

use super::Drafted;
use super::subject::Subject;
use crate::charts::arms::Arm;
use crate::charts::drawing::{Axis, Tick};
use crate::charts::numbers::count;
use crate::charts::series::{Point, Series};

const AXIS_NAME: &str = "How far back in the conversation the answer lies";

pub(super) fn draft(subject: &Subject) -> Drafted {
    let metric = subject.measure()?;
    let figures = |arm: &Arm| -> Vec<(&str, &Figure)> {
        let groups: &[Group] = subject
            .row(arm, subject.budget)
            .map_or(&[], |row| &row.by_depth);
        let named = groups
            .iter()
            .map(|group| (group.name.as_str(), group.figures.get(&metric.key)));
        named
            .filter_map(|(name, figure)| Some((name, figure?)))
            .collect()
    };
    let every = Vec::from_iter(subject.arms.iter().flat_map(figures));
    // Names such as `20-40%` sort from the newest to the oldest.
    let depths = Vec::from_iter(BTreeSet::from_iter(every.iter().map(|&(name, _)| name)));
    if depths.len() < 2 {
        return Err(format!(
            "the run has {} at fewer than two depths",
            metric.label
        ));
    }
    let point = |(name, figure): (&str, &Figure)| {
        Point::new(
            depths.partition_point(|&depth| depth < name) as f64,
            figure.mean,
        )
    };
    let all = Series::all(&subject.arms, |arm| {
        figures(arm).into_iter().map(point).collect()
    });

    let title = format!(
        "{}, by the answer's age, at a budget of {} tokens",
        metric.label,
        count(subject.budget)
    );
    let mut draft = subject.begin(title, &metric.about);
    let tick = |(place, name): (usize, &&str)| {
        let text = match *name {
            "0-20%" => "newest 20%".into(),
            "80-100%" => "oldest 20%".into(),
            name => name.replace('-', "–"),
        };
        Tick {
            value: place as f64,
            text,
        }
    };
    draft.lines(
        &all,
        metric,
        Axis::through(AXIS_NAME, depths.iter().enumerate().map(tick).collect()),
    );
    let samples = || every.iter().map(|(_, figure)| figure.n);
    draft.notes.push(
        match [samples().min(), samples().max()].map(Option::unwrap_or_default) {
            [least, most] if least == most => format!("Samples at each point: {}.", count(most)),
            [least, most] => format!(
                "Samples at each point: {} to {}.",
                count(least),
                count(most)
            ),
        },
    );
    draft.describe(&all, metric.unit, |place| {
        format!(
            "{} back",
            depths.get(place as usize).copied().unwrap_or_default()
        )
    });
    Ok(draft)
}
