//! Whether a reply is right. Code judges, so that the judge is the same for every arm and run.

use std::collections::BTreeSet;

use ctxmem_text::{Analyzer, Term};

use super::Visible;
use crate::data::Probe;

/// A reference answer in free words counts as given once the reply has this share of its terms.
const ENOUGH_TERMS: f64 = 0.5;

pub(crate) fn is_right(probe: &Probe, reply: &str) -> bool {
    let said = Visible::of_text(reply);
    if said.has_any(&probe.lookalikes) {
        return false;
    }
    if !probe.accept.is_empty() {
        return said.has_any(&probe.accept);
    }
    // "21 May 2023" has most of the terms of "7 May 2023".
    let given = numbers(reply);
    if !numbers(&probe.answer).is_subset(&given) {
        return false;
    }
    let mut analyzer = Analyzer::default();
    // Words of the question are in any reply, right or wrong.
    let wanted = &terms(&mut analyzer, &probe.answer) - &terms(&mut analyzer, &probe.query);
    let given = wanted.intersection(&terms(&mut analyzer, reply)).count();
    match wanted.len() {
        0 => said.has(&probe.answer),
        wanted => given as f64 > ENOUGH_TERMS * wanted as f64,
    }
}

fn numbers(text: &str) -> BTreeSet<u64> {
    let text = super::visible::folded(text);
    let runs = text.split(|c: char| !c.is_ascii_digit());
    runs.filter_map(|run| run.parse().ok()).collect()
}

pub(super) fn terms(analyzer: &mut Analyzer, text: &str) -> BTreeSet<Term> {
    let mut terms = BTreeSet::new();
    analyzer.terms(text, |term| _ = terms.insert(term));
    terms
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exact_value_must_come_without_its_lookalike() {
        let probe = Probe {
            accept: vec!["8443".into()],
            lookalikes: vec!["9090".into()],
            stale: vec!["7000".into()],
            ..Probe::default()
        };
        assert!(is_right(&probe, "It was 7000, and is now 8443."));
        for wrong in ["7000", "Either 8443 or 9090.", "84430", ""] {
            assert!(!is_right(&probe, wrong), "{wrong}");
        }
    }

    #[test]
    fn a_free_answer_needs_most_of_its_own_words() {
        let probe = Probe {
            query: "What did Mel paint?".into(),
            answer: "Mel painted a sunrise over a lake".into(),
            ..Probe::default()
        };
        assert!(is_right(&probe, "A lake at sunrise."));
        assert!(!is_right(&probe, "Mel painted a horse by a lake."));

        let dated = Probe {
            answer: "7 May 2023".into(),
            ..probe
        };
        assert!(is_right(&dated, "On May 7, 2023.") && !is_right(&dated, "On 21 May 2023."));
    }
}
