//! Weighs the clauses of a sentence, and decides what kind of statement it is.

use super::classifier;
use super::clause::{Clause, Mood};
use super::lexicon::{Class, Signal};
use super::prose::{Sentence, Setting};
use super::reading::Reading;
use super::tokens::Shape;
use super::{Speaker, StatementKind};

pub(crate) const SURE: f32 = 0.7;
pub(crate) const LIKELY: f32 = 0.4;
/// A sentence with less evidence than this is no statement.
const FLOOR: f32 = 0.25;
/// The confidence of an amount or date that binds nothing.
const PASSING_FIGURE: f32 = 0.15;
/// Scales the odds of a rule in a document, whose orders are seldom meant for the assistant.
const DOCUMENT_ODDS: f32 = 0.25;
const PASTE_ODDS: f32 = 0.1;
/// What someone else said has no authority, however much it sounds like a rule.
const RELAYED_ODDS: f32 = 0.2;
/// No rule in the middle of a paste is sure.
const MOST_IN_PASTE: f32 = 0.68;
/// An assistant's longer clauses are exposition rather than reports of its work.
const LONGEST_REPORT: usize = 40;
const LONGEST_IMPERSONAL: usize = 18;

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

pub(super) fn judge(
    text: &str,
    reading: &Reading,
    sentence: &Sentence,
    speaker: Speaker,
) -> Option<Verdict> {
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
    let pasted = sentence.setting == Setting::Pasted;
    let expounds = speaker == Speaker::Assistant && is_exposition(reading);
    let trust = if pasted || expounds { 0.55 } else { 1.0 };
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
            stated(clause, Signal::Retraction)
        }));
        candidates.push(instruction(text, reading, sentence));
    }
    if let Some((kind, confidence)) = sentence.listed_as.filter(|_| !clauses.is_empty()) {
        candidates.push(Verdict {
            kind,
            confidence,
            clause: 0,
        });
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
    (has_figure && speaker == Speaker::User && !pasted).then_some(Verdict {
        kind: StatementKind::Figure,
        confidence: PASSING_FIGURE,
        clause: 0,
    })
}

/// Whether a long sentence names neither party, nor any code or amount, as a report of work would.
fn is_exposition(reading: &Reading) -> bool {
    let words = reading.tokens.iter().filter(|token| token.shape.is_word());
    words.count() > LONGEST_IMPERSONAL
        && !reading.has(Class::SPEAKER | Class::GROUP | Class::ADDRESSEE)
        && ![Shape::Literal, Shape::Number, Shape::Han]
            .into_iter()
            .any(|shape| reading.has_shape(shape))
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

/// A rule or a permission, whichever the sentence is more likely to be.
fn instruction(text: &str, reading: &Reading, sentence: &Sentence) -> Verdict {
    let (chances, clause) = classifier::classify(text, reading);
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
    let (odds, ceiling) = match sentence.setting {
        Setting::Typed => (1.0, 1.0),
        Setting::Document => (DOCUMENT_ODDS, 1.0),
        Setting::Pasted => (PASTE_ODDS, MOST_IN_PASTE),
    };
    let relayed = reading.clauses.iter().all(|clause| clause.reported);
    let odds = if relayed { odds * RELAYED_ODDS } else { odds };
    Verdict {
        kind,
        confidence: ceiling * with_odds(chance, odds),
        clause,
    }
}

/// `chance` after its odds are multiplied by `odds`.
pub(crate) fn with_odds(chance: f32, odds: f32) -> f32 {
    chance * odds / (chance * odds + 1.0 - chance)
}

/// Whether a clause is worded as an order, whatever else it reports.
fn commands(clause: &Clause) -> bool {
    clause.mood == Mood::Imperative || classifier::cue_strength(clause) >= SURE
}
