//! How much the cue phrases and the grammar of clauses alone suggest a rule.
//!
//! This is the classifier's strongest feature: it carries the word lists' knowledge of phrases that
//! no training sentence holds.

use super::super::clause::{Clause, Mood, Tie};
use super::super::lexicon::{Class, Signal, either};
use super::super::score::LIKELY;

/// Few clauses that state a rule are longer.
const USUAL_WORDS: f32 = 14.0;

/// The best clause counts in full and the runner-up in part, so length alone makes no rule.
pub(super) fn rule_evidence(clauses: &[Clause]) -> f32 {
    let (mut best, mut runner_up) = (0.0_f32, 0.0_f32);
    let mut in_request = false;
    for clause in clauses {
        // What follows "write a poem" in the same breath is about that poem.
        in_request &= clause.tie != Tie::None;
        let weight = rule_weight(clause, in_request);
        in_request |= clause.head.any(Class::REQUEST) && clause.particular && weight < LIKELY;
        runner_up = runner_up.max(weight.min(best));
        best = best.max(weight);
    }
    either(best, runner_up * 0.4)
}

fn rule_weight(clause: &Clause, in_request: bool) -> f32 {
    let asked = clause.mood == Mood::Question && !clause.opening.any(Class::POLITE);
    let explicit = clause.cues[Signal::Rule] * if asked { 0.45 } else { 1.0 };
    let mut implied = either(
        grammar(clause),
        clause.cues[Signal::Policy] * policy_share(clause),
    );
    if !clause.chinese {
        // Weak cues pile up in a long clause by chance.
        implied *= (USUAL_WORDS / clause.tokens.len() as f32).clamp(0.55, 1.0);
    }
    if in_request {
        implied *= 0.5;
    }
    either(explicit, implied) * if clause.reported { 0.25 } else { 1.0 }
}

/// The evidence for a rule in the form of a clause alone.
fn grammar(clause: &Clause) -> f32 {
    let conduct = clause.head.any(Class::CONDUCT);
    // "Dialogue takes single quotes" says how things are done. "The sky is blue" only describes.
    let states_practice = (4..=if clause.chinese { 20 } else { 10 }).contains(&clause.tokens.len())
        && (clause.tie != Tie::Close || clause.chinese)
        && (!clause.classes.any(Class::COPULA) || clause.bare && !clause.chinese)
        && !clause
            .classes
            .any(Class::SPEAKER | Class::HEDGE | Class::POINTING);
    let features: &[(bool, f32)] = match clause.mood {
        Mood::Imperative => &[
            (conduct, 0.3),
            (!clause.head.any(Class::REQUEST), 0.22),
            (!clause.particular, 0.13),
            (clause.generic, 0.25),
            (
                clause.bare
                    && (clause.chinese
                        || clause.classes.any(Class::MANNER)
                        || clause.head.any(Class::VERB) && !conduct && clause.tokens.len() > 2),
                0.15,
            ),
            (clause.conditional, 0.4),
            (clause.classes.any(Class::SUBORDINATOR), 0.2),
        ],
        Mood::General | Mood::Shared => &[
            (clause.tokens.len() > 2, 0.17),
            (
                clause.tokens.len() > 2 && clause.mood == Mood::General,
                0.13,
            ),
            (states_practice && clause.mood == Mood::General, 0.2),
            (clause.generic && clause.mood == Mood::General, 0.17),
            (
                clause.head.any(Class::GROUP)
                    && clause.classes.any(Class::NEGATION | Class::COPULA),
                0.1,
            ),
            (clause.custom, 0.35),
            (clause.passive, 0.2),
            (clause.conditional, 0.25),
        ],
        Mood::Question => &[(
            clause.opening.any(Class::POLITE) && clause.head.any(Class::CONDUCT | Class::NEGATION),
            if clause.particular { 0.3 } else { 0.42 },
        )],
        Mood::Condition | Mood::Narrative => &[],
    };
    let present = features.iter().filter(|(holds, _)| *holds);
    present.fold(0.0, |sum, &(_, weight)| either(sum, weight))
}

/// How much of a clause's policy cues count: "every" says more in an order than in a story.
fn policy_share(clause: &Clause) -> f32 {
    let request = clause.head.any(Class::REQUEST);
    let polite = clause.opening.any(Class::POLITE);
    let tells = clause.classes.any(Class::PAST | Class::REMARK);
    match clause.mood {
        Mood::Imperative if request && clause.particular => 0.45,
        Mood::Imperative | Mood::General | Mood::Shared => 1.0,
        Mood::Condition => 0.5,
        Mood::Question if polite && !request => 0.55,
        Mood::Question => 0.1,
        Mood::Narrative if clause.cues[Signal::Rule] > 0.0 && !tells => 0.7,
        Mood::Narrative if clause.head.any(Class::POINTING) && !tells => 0.6,
        Mood::Narrative => 0.25,
    }
}
