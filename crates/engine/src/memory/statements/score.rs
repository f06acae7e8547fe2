//! Weighs the clauses of a sentence, and decides what kind of statement it is.

use super::StatementKind;
use super::classifier;
use super::clause::{Clause, Mood};
use super::lexicon::{Class, Signal};
use super::prose::Sentence;
use super::reading::Reading;
use super::tokens::Shape;

pub(super) const SURE: f32 = 0.7;
pub(super) const LIKELY: f32 = 0.4;
/// A sentence with less evidence than this is no statement.
const FLOOR: f32 = 0.25;
/// Scales the odds of a rule in a document, whose orders are seldom meant for the assistant.
const DOCUMENT_ODDS: f32 = 0.25;
/// What someone else said has no authority, however much it sounds like a rule.
const RELAYED_ODDS: f32 = 0.2;

#[derive(Clone, Copy, Debug)]
pub(super) struct Verdict {
    pub(super) kind: StatementKind,
    pub(super) confidence: f32,
}

const REPORTS: [(Signal, StatementKind); 5] = [
    (Signal::Rejected, StatementKind::Rejected),
    (Signal::Decision, StatementKind::Decision),
    (Signal::Failure, StatementKind::Failure),
    (Signal::Todo, StatementKind::Todo),
    (Signal::Done, StatementKind::Done),
];

pub(super) fn judge(text: &str, reading: &Reading, sentence: &Sentence) -> Option<Verdict> {
    let clauses = &reading.clauses;
    let strongest = |kind, weigh: &dyn Fn(&Clause) -> f32| {
        let confidence = clauses.iter().map(weigh).fold(0.0, f32::max);
        Verdict { kind, confidence }
    };
    let stated = |clause: &Clause, signal| clause.cues[signal] * assertion(clause);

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
    candidates.push(strongest(StatementKind::Preference, &|clause| {
        stated(clause, Signal::Preference)
    }));
    candidates.push(strongest(StatementKind::Permission, &|clause| {
        stated(clause, Signal::Retraction)
    }));
    candidates.push(instruction(text, reading, sentence));
    if let Some((kind, confidence)) = sentence.listed_as.filter(|_| !clauses.is_empty()) {
        candidates.push(Verdict { kind, confidence });
    }

    // A budget or a taste binds as a rule does, but a clear cue names its kind better.
    let rank = |verdict: &Verdict| match verdict.kind {
        _ if sentence.listed_as == Some((verdict.kind, verdict.confidence)) => {
            verdict.confidence + 0.1
        }
        StatementKind::Rule if !clauses.iter().any(commands) => verdict.confidence.min(SURE - 0.05),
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
    None
}

/// How far a clause asserts what it says, as opposed to asking, supposing, or relaying it.
fn assertion(clause: &Clause) -> f32 {
    if clause.reported || matches!(clause.mood, Mood::Question | Mood::Condition) {
        0.3
    } else if clause.classes.any(Class::HEDGE) {
        0.5
    } else {
        1.0
    }
}

/// A rule or a permission, whichever the sentence is more likely to be.
fn instruction(text: &str, reading: &Reading, sentence: &Sentence) -> Verdict {
    let chances = classifier::classify(text, reading);
    let mut clauses = reading.clauses.iter();
    let permits = clauses.any(|clause| clause.cues[Signal::Permission] >= LIKELY);
    // A permission can lift a rule, so it takes a cue phrase or clear odds.
    let margin = if permits { 0.5 } else { 3.0 };
    let kind = if chances.permission > chances.rule * margin {
        StatementKind::Permission
    } else {
        StatementKind::Rule
    };
    let chance = chances.either().min(1.0);
    let odds = if sentence.in_document {
        DOCUMENT_ODDS
    } else {
        1.0
    };
    let relayed = reading.clauses.iter().all(|clause| clause.reported);
    let odds = if relayed { odds * RELAYED_ODDS } else { odds };
    Verdict {
        kind,
        confidence: with_odds(chance, odds),
    }
}

/// `chance` after its odds are multiplied by `odds`.
fn with_odds(chance: f32, odds: f32) -> f32 {
    chance * odds / (chance * odds + 1.0 - chance)
}

/// Whether a clause is worded as an order, whatever else it reports.
fn commands(clause: &Clause) -> bool {
    clause.mood == Mood::Imperative || classifier::cue_strength(clause) >= SURE
}
