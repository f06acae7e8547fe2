//! Picks out the sentences that a speaker says in their own voice, with what their layout tells.

use std::ops::Range;

use ctxmem_extract::typed::{Quotes, is_in_paste, is_machine_text, own_lines};

use super::StatementKind;
use super::lists::{List, list_marker};

/// A message of more lines than this is laid out as a document.
const MOST_TYPED_LINES: usize = 5;

#[derive(Clone, Debug)]
pub(super) struct Sentence {
    pub(super) span: Range<usize>,
    /// The kind and confidence that a check box or the lead-in of its list gives it.
    pub(super) listed_as: Option<(StatementKind, f32)>,
    /// It is a heading, or a line among many.
    pub(super) in_document: bool,
}

pub(super) fn sentences(text: &str) -> Vec<Sentence> {
    let mut found = Vec::new();
    let mut list = List::default();
    let lines = own_lines(text);
    let count = lines.len();
    for (number, line) in lines.into_iter().enumerate() {
        let content = &text[line.clone()];
        let (marker, checked) = list_marker(content);
        let listed_as = list.line(content, marker > 0);
        let listed_as = match checked {
            Some(true) => Some((StatementKind::Done, 0.85)),
            Some(false) => Some((StatementKind::Todo, 0.85)),
            None => listed_as,
        };
        let (start, content) = (line.start + marker, &content[marker..]);
        if list.just_opened || is_machine_text(content) {
            continue;
        }
        let is_inner = count > MOST_TYPED_LINES && (1..count - 1).contains(&number);
        let in_document = is_inner || content.starts_with('#');
        let mut quotes = Quotes::new(content);
        for span in ctxmem_text::sentences(content) {
            if quotes.is_open_at(span.start) {
                continue;
            }
            let span = start + span.start..start + span.end;
            if is_in_paste(text, &span) {
                continue;
            }
            found.push(Sentence {
                span,
                listed_as,
                in_document,
            });
        }
    }
    found
}
