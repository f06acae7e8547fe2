//! Finds the sentences that must outlive a compaction, in English and Chinese prose.
//!
//! [`prose`] picks out the sentences that the speaker says in their own voice, [`clause`] reads
//! the grammar and the cue phrases of each, and [`score`] weighs them, with the help of
//! [`classifier`] for rules and permissions. [`Topic`] tells when a later statement amends an
//! earlier one.

mod classifier;
mod clause;
mod layout;
mod lexicon;
mod lists;
mod prose;
mod quoted;
mod reading;
mod score;
mod span;
#[cfg(test)]
mod tests;
mod tokens;
mod topic;
mod word_forms;

use std::ops::Range;

use lexicon::{Class, LEXICON, Signal};
use reading::Reading;
pub(crate) use score::{LIKELY, SURE, with_odds};
pub(crate) use topic::{Sketch, Topic, alternatives, amends};

/// Who wrote a message. Only the user makes rules, permissions and preferences.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Speaker {
    User,
    Assistant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub(crate) enum StatementKind {
    /// A standing instruction, constraint or prohibition.
    Rule,
    /// The user allows something, lifts a rule or takes something back.
    Permission,
    /// A lasting like, dislike or habit of the user.
    Preference,
    Decision,
    /// An option that was turned down.
    Rejected,
    /// An attempt that did not work.
    Failure,
    Todo,
    Done,
    /// An amount, limit, deadline or date.
    Figure,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Statement {
    pub(crate) kind: StatementKind,
    /// Byte offsets into the text.
    pub(crate) span: Range<usize>,
    /// From 0 to 1. At 0.7 it is sure, and at 0.4 likely.
    pub(crate) confidence: f32,
}

/// The statements of one message, in order and without overlap.
pub(crate) fn find(text: &str, speaker: Speaker) -> Vec<Statement> {
    let sentences = prose::sentences(text, speaker);
    let mut found: Vec<Statement> = Vec::new();
    let mut reading = Reading::default();
    for (index, sentence) in sentences.iter().enumerate() {
        let taken = found.last().map_or(0, |last| last.span.end);
        let silent = speaker == Speaker::Assistant
            && sentence.listed_as.is_none()
            && !LEXICON.may_report(&text[sentence.span.clone()]);
        if silent || sentence.span.start < taken {
            continue;
        }
        reading.read(text, sentence.span.clone());
        let Some(verdict) = score::judge(text, &reading, sentence, speaker) else {
            continue;
        };
        let mut statement = Statement {
            kind: verdict.kind,
            span: span::narrow(text, sentence.span.clone(), &reading, verdict.clause),
            confidence: verdict.confidence,
        };
        if verdict.kind == StatementKind::Rule && reading.leans_on_previous() {
            if let Some(previous) = index.checked_sub(1).map(|index| &sentences[index]) {
                span::take_in_previous(text, &mut statement, &previous.span, &mut found);
            }
        } else if verdict.kind == StatementKind::Rejected
            && let Some(next) = sentences.get(index + 1)
            && span::can_join(text, &statement.span, &next.span)
        {
            reading.read(text, next.span.clone());
            let stands_alone = score::judge(text, &reading, next, speaker).is_some_and(|next| {
                next.confidence >= score::SURE && next.kind != StatementKind::Failure
            });
            if reading.has(Class::REASON) && !stands_alone {
                statement.span.end = next.span.end;
            }
        }
        found.push(statement);
    }
    found
}

/// Each sentence that a user typed rather than pasted, with its kind and confidence if it has any.
pub(crate) fn typed(
    text: &str,
) -> impl Iterator<Item = (Range<usize>, Option<(StatementKind, f32)>)> {
    let mut reading = Reading::default();
    prose::sentences(text, Speaker::User)
        .into_iter()
        .filter(|sentence| sentence.setting != prose::Setting::Pasted)
        .map(move |sentence| {
            reading.read(text, sentence.span.clone());
            let verdict = score::judge(text, &reading, &sentence, Speaker::User);
            (sentence.span, verdict.map(|v| (v.kind, v.confidence)))
        })
}

/// Whether `sentence` takes back what was last said without naming it, as "scratch that" does.
pub(crate) fn retracts_last(sentence: &str) -> bool {
    let reading = Reading::of(sentence);
    let mut clauses = reading.clauses.iter();
    clauses.any(|clause| clause.cues[Signal::Retraction] > 0.0)
}
