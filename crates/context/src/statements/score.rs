//! Weighs the clauses of a sentence, and decides what kind of statement it is.

use super::clause::{Clause, Mood, Tie};
use super::lexicon::{Class, Signal, either};
use super::prose::Sentence;
use super::reading::Reading;
use super::tokens::Shape;
use super::{Speaker, StatementKind};

pub(super) const SURE: f32 = 0.7;
pub(super) const LIKELY: f32 = 0.4;
/// A sentence with less evidence than this is no statement.
const FLOOR: f32 = 0.25;
/// The confidence of an amount or date that binds nothing.
const PASSING_FIGURE: f32 = 0.15;
/// Few clauses that state a rule are longer.
const USUAL_WORDS: f32 = 14.0;
/// An assistant's longer clauses are exposition rather than reports of its work.
const LONGEST_REPORT: usize = 40;

#[derive(Clone, Copy, Debug)]
pub(super) struct Verdict {
    pub(super) kind: StatementKind,
    pub(super) confidence: f32,
    /// The index of the clause that holds most of the evidence.
    pub(super) clause: usize,
}

const REPORTS: [(Signal, StatementKind); 5] = [
    (Signal::Rejected, StatementKind::Rejected),
    (Signal::Decision, StatementKind::Decision),
    (Signal::Failure, StatementKind::Failure),
    (Signal::Todo, StatementKind::Todo),
    (Signal::Done, StatementKind::Done),
];

pub(super) fn judge(reading: &Reading, sentence: &Sentence, speaker: Speaker) -> Option<Verdict> {
    let clauses = &reading.clauses;
    let strongest = |kind, weigh: &dyn Fn(&Clause) -> f32| {
        let weights = clauses.iter().map(weigh).enumerate();
        let (clause, confidence) = weights.fold((0, 0.0), |a, b| if b.1 > a.1 { b } else { a });
        Verdict {
            kind,
            confidence,
            clause,
        }
    };
    let trust = if sentence.pasted { 0.55 } else { 1.0 };
    let stated = |clause: &Clause, signal| clause.cues[signal] * assertion(clause, speaker) * trust;

    let mut candidates = Vec::new();
    for (signal, kind) in REPORTS {
        candidates.push(strongest(kind, &|clause| stated(clause, signal)));
    }
    let has_figure = reading.has(Class::DATE)
        || reading.has(Class::UNIT)
            && (reading.has_shape(Shape::Number) || reading.has_shape(Shape::Han));
    if has_figure || speaker == Speaker::User && reading.has_shape(Shape::Number) {
        let binding = |clause: &Clause| stated(clause, Signal::Binding);
        candidates.push(strongest(StatementKind::Figure, &binding));
    }
    if speaker == Speaker::User {
        candidates.push(strongest(StatementKind::Preference, &|clause| {
            stated(clause, Signal::Preference)
        }));
        candidates.push(strongest(StatementKind::Permission, &|clause| {
            stated(clause, Signal::Permission).max(stated(clause, Signal::Retraction))
        }));
        candidates.push(rule(clauses, sentence));
    }
    if let Some((kind, confidence)) = sentence.listed_as.filter(|_| !clauses.is_empty()) {
        candidates.push(Verdict {
            kind,
            confidence,
            clause: 0,
        });
    }

    // Rules gather weak evidence from many words, so a clear cue for another kind outranks it.
    let rank = |verdict: &Verdict| match verdict.kind {
        _ if sentence.listed_as == Some((verdict.kind, verdict.confidence)) => {
            verdict.confidence + 0.1
        }
        StatementKind::Rule if verdict.confidence >= LIKELY => {
            (verdict.confidence - 0.15).max(LIKELY)
        }
        _ => verdict.confidence,
    };
    let best = candidates
        .iter()
        .copied()
        .reduce(|a, b| if rank(&b) > rank(&a) { b } else { a })?;
    if best.confidence >= FLOOR {
        let confidence = candidates.iter().map(|c| c.confidence).fold(0.0, f32::max);
        return Some(Verdict { confidence, ..best });
    }
    (has_figure && speaker == Speaker::User && !sentence.pasted).then_some(Verdict {
        kind: StatementKind::Figure,
        confidence: PASSING_FIGURE,
        clause: 0,
    })
}

/// How far a clause asserts what it says, as opposed to asking, supposing, relaying or advising it.
fn assertion(clause: &Clause, speaker: Speaker) -> f32 {
    let advice = speaker == Speaker::Assistant
        && (clause.mood == Mood::Imperative
            || clause.tokens.len() > LONGEST_REPORT
            || clause.head.any(Class::ADDRESSEE) && clause.cues[Signal::Done] == 0.0);
    if advice || clause.reported || matches!(clause.mood, Mood::Question | Mood::Condition) {
        0.3
    } else if clause.classes.any(Class::HEDGE) {
        0.5
    } else {
        1.0
    }
}

/// The best clause counts in full and the runner-up in part, so length alone makes no rule.
fn rule(clauses: &[Clause], sentence: &Sentence) -> Verdict {
    let mut best = Verdict {
        kind: StatementKind::Rule,
        confidence: 0.0,
        clause: 0,
    };
    let mut runner_up = 0.0_f32;
    let mut in_request = false;
    for (index, clause) in clauses.iter().enumerate() {
        // What follows "write a poem" in the same breath is about that poem.
        in_request &= clause.tie != Tie::None;
        let weight = rule_weight(clause, sentence, in_request);
        in_request |= clause.head.any(Class::REQUEST) && clause.particular && weight < LIKELY;
        runner_up = runner_up.max(weight.min(best.confidence));
        if weight > best.confidence {
            (best.confidence, best.clause) = (weight, index);
        }
    }
    best.confidence = either(
        best.confidence,
        runner_up * if sentence.pasted { 0.15 } else { 0.4 },
    );
    best
}

fn rule_weight(clause: &Clause, sentence: &Sentence, in_request: bool) -> f32 {
    let asked = clause.mood == Mood::Question && !clause.opening.any(Class::POLITE);
    let mut explicit = clause.cues[Signal::Rule] * if asked { 0.45 } else { 1.0 };
    let mut implied = either(
        grammar(clause),
        clause.cues[Signal::Policy] * policy_share(clause),
    );
    if !clause.chinese {
        // Weak cues pile up in a long clause by chance.
        implied *= (USUAL_WORDS / clause.tokens.len() as f32).clamp(0.55, 1.0);
        if !sentence.sober && !matches!(clause.mood, Mood::Imperative | Mood::Question) {
            implied *= 0.7;
        }
    }
    if in_request {
        implied *= 0.5;
    }
    if sentence.pasted {
        // Documents are full of general statements, but seldom give their reader orders.
        explicit *= 0.75;
        implied *= if clause.mood == Mood::Imperative {
            0.75
        } else {
            0.55
        };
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
