//! Picks out the sentences that a speaker says in their own voice, with what their layout tells.

use std::ops::Range;

use ctxmem_text as text;

use super::lexicon::LEXICON;
use super::lists::{List, list_marker};
use super::quoted::{Quotes, is_machine_text, own_lines};
use super::{Speaker, StatementKind};

/// People seldom type more than this, so a longer message from the user is taken to hold a paste.
const LONGEST_TYPED: usize = 1_500;
/// What stands this near to either end of such a message is the user's own framing of the paste.
const FRAMING: usize = 250;
/// A message of more lines than this is laid out as a document.
const MOST_TYPED_LINES: usize = 5;

#[derive(Clone, Debug)]
pub(super) struct Sentence {
    pub(super) span: Range<usize>,
    /// The kind and confidence that a check box or the lead-in of its list gives it.
    pub(super) listed_as: Option<(StatementKind, f32)>,
    pub(super) setting: Setting,
}

/// What the layout of a user's message tells of who wrote a sentence, and for whom.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Setting {
    Typed,
    /// A heading, or a line among many.
    Document,
    /// In the middle of a very long message.
    Pasted,
}

pub(super) fn sentences(text: &str, speaker: Speaker) -> Vec<Sentence> {
    let mut found = Vec::new();
    let mut list = List::default();
    let lines = own_lines(text);
    let count = lines.len();
    for (number, line) in lines.into_iter().enumerate() {
        let content = &text[line.clone()];
        let (marker, checked) = list_marker(content);
        let listed_as = list.line(content, marker > 0, speaker);
        let listed_as = match checked {
            Some(true) => Some((StatementKind::Done, 0.85)),
            Some(false) => Some((StatementKind::Todo, 0.85)),
            None => listed_as,
        };
        let (start, content) = (line.start + marker, &content[marker..]);
        let silent =
            speaker == Speaker::Assistant && listed_as.is_none() && !LEXICON.may_report(content);
        if silent || list.just_opened || is_machine_text(content) {
            continue;
        }
        let is_inner = count > MOST_TYPED_LINES && (1..count - 1).contains(&number);
        let in_document = is_inner || content.starts_with('#');
        let mut quotes = Quotes::new(content);
        for span in text::sentences(content) {
            if quotes.is_open_at(span.start) {
                continue;
            }
            let span = start + span.start..start + span.end;
            let pasted = speaker == Speaker::User
                && text.len() > LONGEST_TYPED
                && span.end > FRAMING
                && span.start < text.len() - FRAMING;
            let setting = match (pasted, in_document) {
                (true, _) => Setting::Pasted,
                (_, true) => Setting::Document,
                _ => Setting::Typed,
            };
            found.push(Sentence {
                span,
                listed_as,
                setting,
            });
        }
    }
    found
}
