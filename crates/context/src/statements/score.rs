//! Weighs the clauses of a sentence, and decides what kind of statement it is.

use super::clause::{Clause, Mood, Reading, Tie};
use super::lexicon::{Class, Signal, either};
use super::prose::Sentence;
use super::tokens::Shape;
use super::{Speaker, StatementKind};

pub(super) const SURE: f32 = 0.7;
const LIKELY: f32 = 0.4;
/// A sentence with less evidence than this is no statement.
const FLOOR: f32 = 0.25;
/// The confidence of an amount or date that binds nothing.
const PASSING_FIGURE: f32 = 0.15;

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
    if has_figure || reading.has_shape(Shape::Number) {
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
        candidates.push(rule(clauses, sentence.pasted));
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
fn rule(clauses: &[Clause], pasted: bool) -> Verdict {
    let mut best = Verdict {
        kind: StatementKind::Rule,
        confidence: 0.0,
        clause: 0,
    };
    let mut runner_up = 0.0_f32;
    for (index, clause) in clauses.iter().enumerate() {
        let previous = clauses[..index].last().filter(|_| clause.tie != Tie::None);
        let weight = rule_weight(clause, previous, pasted);
        runner_up = runner_up.max(weight.min(best.confidence));
        if weight > best.confidence {
            (best.confidence, best.clause) = (weight, index);
        }
    }
    best.confidence = either(best.confidence, runner_up * if pasted { 0.2 } else { 0.5 });
    best
}

fn rule_weight(clause: &Clause, previous: Option<&Clause>, pasted: bool) -> f32 {
    let when = |holds: bool, weight: f32| if holds { weight } else { 0.0 };
    let conditional = previous.is_some_and(|previous| previous.mood == Mood::Condition);
    let conduct = clause.head.any(Class::CONDUCT);
    let request = clause.head.any(Class::REQUEST);
    let manner = clause.classes.any(Class::MANNER);

    // What the grammar alone says, and how far it lets policy cues count.
    let (grammar, policy): (&[f32], f32) = match clause.mood {
        Mood::Imperative => (
            &[
                when(conduct, 0.45),
                when(
                    !conduct && !request,
                    if clause.particular { 0.2 } else { 0.3 },
                ),
                when(clause.generic, if manner { 0.3 } else { 0.15 }),
                when(conditional, 0.4),
            ],
            if request && clause.particular {
                0.55
            } else {
                1.0
            },
        ),
        Mood::General | Mood::Shared => (
            &[
                when(clause.tokens.len() > 2, 0.15),
                when(clause.generic, 0.12),
                when(clause.passive, 0.2),
                when(conditional, 0.15),
            ],
            1.0,
        ),
        Mood::Condition => (&[], 0.6),
        Mood::Question if clause.opening.any(Class::POLITE) && conduct => (&[0.35], 0.7),
        Mood::Question if clause.opening.any(Class::POLITE) && !request => (&[], 0.5),
        Mood::Question => (&[], 0.1),
        Mood::Narrative if clause.head.any(Class::POINTING) && !clause.classes.any(Class::PAST) => {
            (&[], 0.55)
        }
        Mood::Narrative => (&[], 0.25),
    };
    let implied = grammar
        .iter()
        .copied()
        .fold(clause.cues[Signal::Policy] * policy, either);
    let explicit = clause.cues[Signal::Rule]
        * if clause.mood == Mood::Question && !clause.opening.any(Class::POLITE) {
            0.45
        } else {
            1.0
        };

    // Documents are full of general statements, but seldom address their reader.
    let (explicit_trust, implied_trust) = match (pasted, clause.mood) {
        (false, _) => (1.0, 1.0),
        (true, Mood::Imperative) => (0.75, 0.75),
        (true, _) => (0.75, 0.5),
    };
    let weight = either(explicit * explicit_trust, implied * implied_trust);
    weight * if clause.reported { 0.25 } else { 1.0 }
}
