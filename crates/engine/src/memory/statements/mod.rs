//! What a user's sentences lay down, for learning by rules, in English and Chinese.
//!
//! [`prose`] picks out the sentences that the user says in their own voice, [`clause`] reads the
//! grammar and the cue phrases of each, and [`score`] weighs them, with the help of [`classifier`]
//! for rules and permissions.
//!
//! Tombstones of version 1 hash what memory makes of this output: see `forgetting::version_1`.

mod classifier;
mod clause;
mod layout;
mod lexicon;
mod lists;
mod prose;
mod reading;
mod score;
#[cfg(test)]
mod tests;
mod tokens;
mod word_forms;

use std::ops::Range;

use lexicon::LEXICON;
use reading::Reading;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum StatementKind {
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

/// What a sentence lays down.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stance {
    Rule,
    Permission,
    Preference,
    /// An option taken or turned down.
    Decision,
}

/// One sentence of a user's message.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Sentence {
    pub span: Range<usize>,
    pub stance: Option<Stance>,
    /// How sure the stance is, from 0 to 1. At 0.7 it is sure, and at 0.4 likely.
    pub confidence: f32,
}

/// The sentences of a user's message, without code, logs, quotations, the blocks that clients
/// add, and the middle of a message so long that it must hold a paste.
pub(super) fn typed_by_user(text: &str) -> Vec<Sentence> {
    let mut reading = Reading::default();
    let judged = |sentence: prose::Sentence| {
        reading.read(text, sentence.span.clone());
        let verdict = score::judge(text, &reading, &sentence);
        let stance = verdict.and_then(|verdict| match verdict.kind {
            StatementKind::Rule => Some(Stance::Rule),
            StatementKind::Permission => Some(Stance::Permission),
            StatementKind::Preference => Some(Stance::Preference),
            StatementKind::Decision | StatementKind::Rejected => Some(Stance::Decision),
            _ => None,
        });
        Sentence {
            span: sentence.span,
            stance,
            confidence: stance
                .and(verdict)
                .map_or(0.0, |verdict| verdict.confidence),
        }
    };
    prose::sentences(text).into_iter().map(judged).collect()
}

/// The words of `text` that name one of several alternatives, such as a language or a unit, each
/// with a number that its alternatives share.
pub(super) fn alternatives(text: &str) -> Vec<(u64, Range<usize>)> {
    let tokens = Reading::of(text).tokens;
    let starting_at = |index: usize| {
        let (entry, length) = LEXICON.longest(&tokens[index..], |entry| entry.family > 0)?;
        let span = tokens[index].span.start..tokens[index + length - 1].span.end;
        Some((u64::from(entry.family), span))
    };
    (0..tokens.len()).filter_map(starting_at).collect()
}
