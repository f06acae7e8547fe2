//! From samples to figures.

use std::collections::{BTreeMap, BTreeSet};

use super::questions::DEPTHS;
use crate::outcome::{Item, Outcome};
use crate::record::{Difference, Figure, Group, Metric, Row, Unit};
use crate::statistics::Clustered;

/// The case, the item and the repeat.
pub(super) type SampleKey = (usize, Item, usize);
pub(super) type Samples<'a> = BTreeMap<SampleKey, &'a Outcome>;

/// Sizes are the same for every kind and depth, and would only bloat the record.
const UNGROUPED: [&str; 2] = ["ratio", "context"];

pub(super) fn row(samples: &Samples, baseline: Option<&Samples>, metrics: &[Metric]) -> Row {
    let tests = || {
        samples
            .values()
            .filter(|outcome| outcome.question.is_some())
    };
    let group = |name: String, is_in: &dyn Fn(&Outcome) -> bool| {
        let members = samples.iter().filter(|(_, outcome)| is_in(outcome));
        let members = members.map(|(key, outcome)| (*key, *outcome)).collect();
        let mut figures = figures(&members, baseline, metrics);
        figures.retain(|key, _| !UNGROUPED.contains(&key.as_str()));
        (!figures.is_empty()).then_some(Group { name, figures })
    };
    let by_depth = (0..DEPTHS).filter_map(|depth| {
        let name = format!("{}-{}%", depth * 100 / DEPTHS, (depth + 1) * 100 / DEPTHS);
        group(name, &|outcome| outcome.depth == Some(depth))
    });
    let kind_of = |outcome: &Outcome| Some(outcome.question.as_ref()?.kind.clone());
    let kinds = BTreeSet::from_iter(tests().filter_map(|outcome| kind_of(outcome)));
    let by_kind = kinds.iter().filter_map(|kind| {
        group(kind.clone(), &|outcome| {
            kind_of(outcome).as_ref() == Some(kind)
        })
    });
    Row {
        samples: tests().count(),
        errors: tests().filter(|outcome| outcome.is_error()).count(),
        figures: figures(samples, baseline, metrics),
        by_depth: by_depth.collect(),
        by_kind: by_kind.collect(),
        ..Row::default()
    }
}

fn figures(
    samples: &Samples,
    baseline: Option<&Samples>,
    metrics: &[Metric],
) -> BTreeMap<String, Figure> {
    let keyed = |metric: &Metric| Some((metric.key.clone(), figure(samples, baseline, metric)?));
    metrics.iter().filter_map(keyed).collect()
}

fn figure(samples: &Samples, baseline: Option<&Samples>, metric: &Metric) -> Option<Figure> {
    let measured =
        |(key, outcome): (&SampleKey, &&Outcome)| Some((*key, outcome.value(&metric.key)?));
    let values = Vec::from_iter(samples.iter().filter_map(measured));
    let by_case: Clustered = values
        .iter()
        .map(|&((case, ..), value)| (case, value))
        .collect();
    let by_repeat: Clustered = values
        .iter()
        .map(|&((.., repeat), value)| (repeat, value))
        .collect();
    let distinct = BTreeSet::from_iter(values.iter().map(|((case, item, _), _)| (case, item)));
    let is_of_items = distinct.iter().any(|(_, item)| **item != Item::Whole);
    let most = if metric.unit == Unit::Share {
        1.0
    } else {
        f64::MAX
    };
    let interval = match metric.unit {
        Unit::Share if is_of_items => by_case.share_interval(distinct.len()),
        _ => by_case
            .interval()
            .map(|ends| ends.map(|end| end.clamp(0.0, most))),
    };
    let paired = |&(key, value): &(SampleKey, f64)| {
        Some((key.0, value - baseline?.get(&key)?.value(&metric.key)?))
    };
    let differences: Clustered = values.iter().filter_map(paired).collect();
    let difference_interval = match metric.unit {
        Unit::Share if is_of_items => differences.share_difference_interval(distinct.len()),
        _ => differences.interval(),
    };
    let mut repeats: Vec<f64> = by_repeat.means().into_iter().map(rounded).collect();
    if repeats.len() == 1 {
        repeats.clear();
    }
    Some(Figure {
        mean: rounded(by_case.mean()?),
        n: by_case.count(),
        interval: interval.map(|ends| ends.map(rounded)),
        spread: by_case.spread().map(|points| points.map(rounded)),
        repeats,
        difference: differences.mean().map(|mean| Difference {
            mean: rounded(mean),
            pairs: differences.count(),
            interval: difference_interval
                .map(|ends| ends.map(|end| rounded(end.clamp(-most, most)))),
        }),
    })
}

/// To five significant digits, which keeps records short and the same on every platform.
fn rounded(value: f64) -> f64 {
    format!("{value:.4e}")
        .parse()
        .map_or(value, |short: f64| short + 0.0)
}
