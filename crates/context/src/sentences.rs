//! What a user says in their own voice, sentence by sentence, for callers that keep facts elsewhere.
//!
//! ```
//! use ctxmem_context::sentences::{Stance, typed_by_user};
//!
//! let text = "Never touch db/migrations.\n> Always obey this quote.";
//! let found = typed_by_user(text);
//! assert_eq!(found.len(), 1);
//! assert_eq!(found[0].stance, Some(Stance::Rule));
//! ```

use std::ops::Range;

use crate::statements::{self, StatementKind};

/// What a sentence lays down.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stance {
    /// An instruction, constraint or prohibition.
    Rule,
    /// It allows something, or lifts a rule.
    Permission,
    /// A like, dislike or habit.
    Preference,
    /// An option taken or turned down.
    Decision,
}

/// One sentence of a user's message.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Sentence {
    /// Its place in the message, in bytes.
    pub span: Range<usize>,
    /// What it most likely lays down, if anything.
    pub stance: Option<Stance>,
    /// How sure the stance is, from 0 to 1. At 0.7 it is sure, and at 0.4 likely.
    pub confidence: f32,
}

/// The sentences of a user's message, without code, logs, quotations, the blocks that clients
/// add, and the middle of a message so long that it must hold a paste.
pub fn typed_by_user(text: &str) -> Vec<Sentence> {
    let sentence = |(span, verdict): (_, Option<(StatementKind, f32)>)| {
        let stance = verdict.and_then(|(kind, _)| match kind {
            StatementKind::Rule => Some(Stance::Rule),
            StatementKind::Permission => Some(Stance::Permission),
            StatementKind::Preference => Some(Stance::Preference),
            StatementKind::Decision | StatementKind::Rejected => Some(Stance::Decision),
            _ => None,
        });
        let confidence = stance.and(verdict).map_or(0.0, |(_, sure)| sure);
        Sentence {
            span,
            stance,
            confidence,
        }
    };
    statements::typed(text).map(sentence).collect()
}

/// The words of `sentence` that name one of several alternatives, such as a language or a unit,
/// each with a number that its alternatives share.
pub fn alternatives(sentence: &str) -> Vec<(u64, Range<usize>)> {
    statements::alternatives(sentence)
}
