//! What the user has lately said in passing. It may bear on a suggestion, or answer a question
//! about them in other words, and only the reading model can tell.

use std::collections::HashSet;

use ctxmem_extract::scorer::score;
use ctxmem_recall::{Asks, Hit, Reason, Source};
use ctxmem_store::{Result, Timeline};
use ctxmem_text::Analyzer;

use super::chronology::{Chronology, Item};

/// A longer message is no passing remark.
const MAX_BYTES: usize = 200;
const MAX_READ: usize = 96;
const MAX_REMARKS: usize = 24;
/// Under this chance of being a lasting fact, a message is a task or small talk.
const MIN_LASTING: f32 = 0.03;

/// Whether `memory` has at least half the words of `question`.
pub(super) fn answers(memory: &str, question: &str) -> bool {
    let mut analyzer = Analyzer::default();
    let [held, asked] = [memory, question].map(|text| {
        let mut terms = HashSet::new();
        analyzer.terms(text, |term| _ = terms.insert(term));
        terms
    });
    2 * asked.intersection(&held).count() >= asked.len()
}

/// The user's short statements, newest first, so that none gets room before its later corrections.
pub(super) fn newest(timeline: &Timeline<'_>, chronology: &Chronology<'_>) -> Result<Vec<Hit>> {
    let short = chronology.turns.iter().rev().filter_map(|(turn, item)| {
        let Item::Message(said) = item else {
            return None;
        };
        let is_short = said.entry.source() == Source::User && said.entry.text_len() <= MAX_BYTES;
        is_short.then_some((*turn, *said))
    });
    let mut remarks = Vec::new();
    for (turn, said) in short.take(MAX_READ) {
        let message = timeline.message(said)?;
        let text = message.text();
        if !text.contains(['?', '？'])
            && !Asks::read(text).material
            && score(text).lasting >= MIN_LASTING
        {
            let mut hit = Hit::new(turn, 0..said.entry.text_len(), 0.0);
            hit.reason = Reason::Background;
            remarks.push(hit);
            if remarks.len() == MAX_REMARKS {
                break;
            }
        }
    }
    Ok(remarks)
}
