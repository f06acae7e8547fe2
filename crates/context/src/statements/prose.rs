//! Picks out the sentences that a speaker says in their own voice, with what their layout tells.

use std::ops::Range;

use ctxmem_recall::text;

use super::lexicon::LEXICON;
use super::lists::{List, list_marker};
use super::quoted::{Quotes, is_machine_text, own_lines};
use super::{Speaker, StatementKind};

/// People seldom type more than this, so a longer message from the user is taken to hold a paste.
const LONGEST_TYPED: usize = 1_500;
/// What stands this near to either end of such a message is the user's own framing of the paste.
const FRAMING: usize = 250;

#[derive(Clone, Debug)]
pub(super) struct Sentence {
    pub(super) span: Range<usize>,
    /// The kind and confidence that a check box or the lead-in of its list gives it.
    pub(super) listed_as: Option<(StatementKind, f32)>,
    pub(super) pasted: bool,
    /// It ends in a full stop, as headings, labels and exclamations do not.
    pub(super) sober: bool,
}

pub(super) fn sentences(text: &str, speaker: Speaker) -> Vec<Sentence> {
    let mut found = Vec::new();
    let mut list = List::default();
    for line in own_lines(text) {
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
            let sober = text[span.clone()]
                .trim_end_matches(['"', '”', ')', '*'])
                .ends_with(['.', '。', ';', '；']);
            found.push(Sentence {
                span,
                sober,
                listed_as,
                pasted,
            });
        }
    }
    found
}
