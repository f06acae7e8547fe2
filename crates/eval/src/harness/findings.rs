//! Filling in a record from what was played.

use std::collections::BTreeMap;

use super::failures::Failures;
use super::schedule::Play;
use super::tally::{self, Samples};
use crate::Experiment;
use crate::experiment::Expectation;
use crate::outcome::Played;
use crate::record::{Introduced, Row, Run};

/// `run` has its metrics and nothing measured yet. `skipped` has an entry for each arm.
pub(super) fn fill(
    run: &mut Run,
    experiment: &Experiment,
    plays: &BTreeMap<Play, Played>,
    skipped: &[Option<String>],
    keeps_texts: bool,
) {
    let of = |budget: usize, arm: usize| {
        let first = |arm| Play {
            budget,
            arm,
            case: 0,
            repeat: 0,
        };
        plays.range(first(arm)..first(arm + 1))
    };
    let samples = |budget, arm| -> Samples {
        let keyed = of(budget, arm).flat_map(|(play, played)| {
            let outcomes = played.outcomes.iter();
            outcomes.map(|(item, outcome)| ((play.case, *item, play.repeat), outcome))
        });
        keyed.collect()
    };
    let mut failures = Failures {
        keeps_texts,
        ..Failures::default()
    };
    for &budget in &experiment.budgets {
        let baseline = samples(budget, experiment.baseline());
        for (place, arm) in experiment.arms.iter().enumerate() {
            let own = samples(budget, place);
            let baseline = Some(&baseline).filter(|_| place != experiment.baseline());
            let first = of(budget, place).next().map(|(_, played)| played);
            let row = Row {
                arm: arm.name.clone(),
                budget,
                skipped: skipped[place].clone(),
                sizes: first.map(|played| played.sizes.clone()).unwrap_or_default(),
                ..tally::row(&own, baseline, &run.metrics)
            };
            if let Some(first) =
                first.filter(|first| first.whole_sizes.len() > run.data.sizes.len())
            {
                run.data.sizes.clone_from(&first.whole_sizes);
            }
            for (&(.., repeat), outcome) in &own {
                failures.add(&row, repeat, outcome);
            }
            let played = Vec::from_iter(of(budget, place).map(|(_, played)| played));
            remark(run, &row, &played, keeps_texts);
            let broken = experiment
                .expectations
                .iter()
                .filter_map(|bound| breach(bound, &row));
            run.faults.extend(broken);
            run.rows.push(row);
        }
    }
    let rows = &run.rows;
    run.metrics
        .retain(|metric| rows.iter().any(|row| row.figures.contains_key(&metric.key)));
    run.failures = failures.failures;
    run.questions = failures.questions.items;
    run.messages = failures.messages.items;
}

fn remark(run: &mut Run, row: &Row, plays: &[&Played], keeps_texts: bool) {
    let place = format!("{} at {}", row.arm, row.budget);
    let faults = Vec::from_iter(plays.iter().flat_map(|played| &played.faults));
    if let Some(first) = faults.first() {
        run.faults
            .push(format!("{place}: {first} ({} faults in all)", faults.len()));
    }
    let refusals = Vec::from_iter(plays.iter().flat_map(|played| &played.refusals));
    if let Some(first) = refusals.first() {
        let count = refusals.len();
        run.notes.push(format!(
            "{place}: {count} turns got no context and are not billed; {first}"
        ));
    }
    let rejections = Vec::from_iter(plays.iter().flat_map(|played| &played.rejections));
    if let Some(first) = rejections.first() {
        let count = rejections.len();
        run.notes.push(format!("{place}: extractive summaries stood in for {count} of the model's; the first time, {first}"));
    }
    let cut_off: usize = plays.iter().map(|played| played.cut_off).sum();
    if cut_off > 0 {
        run.notes.push(format!(
            "{place}: {cut_off} answers ran into the reply limit, and were judged as they stood"
        ));
    }
    for error in plays.iter().flat_map(|played| &played.introduced) {
        let mut error = Introduced {
            arm: row.arm.clone(),
            budget: row.budget,
            ..error.clone()
        };
        if !keeps_texts {
            (error.claim, error.why, error.source) = Default::default();
        }
        run.introduced.push(error);
    }
}

/// A bound on a metric that was not measured is broken too, or a subject that fails could pass.
fn breach(bound: &Expectation, row: &Row) -> Option<String> {
    if row.skipped.is_some() || bound.arm.as_ref().is_some_and(|arm| *arm != row.arm) {
        return None;
    }
    let figures = match &bound.kind {
        Some(kind) => row
            .by_kind
            .iter()
            .find(|group| group.name == *kind)
            .map(|group| &group.figures),
        None => Some(&row.figures),
    };
    let mean = figures.and_then(|figures| Some(figures.get(&bound.metric)?.mean));
    let how = match (mean, bound.at_least, bound.at_most) {
        (None, ..) => "was not measured".to_owned(),
        (Some(mean), Some(least), _) if mean < least => format!("is {mean}, under {least}"),
        (Some(mean), _, Some(most)) if mean > most => format!("is {mean}, over {most}"),
        _ => return None,
    };
    let kind = bound
        .kind
        .as_ref()
        .map_or_else(String::new, |kind| format!(" for `{kind}`"));
    Some(format!(
        "{} at {}: `{}`{kind} {how}",
        row.arm, row.budget, bound.metric
    ))
}
