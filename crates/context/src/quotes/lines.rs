//! Quotes as lines of text, under their dates and speakers.

use super::source::{Passage, Source};
use crate::types::frame;
use crate::types::wording::day;

/// In a smaller room, the long introduction to the quotes would take the place of one of them.
pub(crate) const MIN_ROOM_FOR_INTRODUCTION: usize = 150;
/// The line between two quotes that were not neighbours.
pub(super) const GAP: &str = "…";

/// The quotes in the order they were said, each day's under its date.
pub(crate) fn quote_lines<'a>(
    source: &dyn Source,
    passages: impl Iterator<Item = &'a Passage>,
) -> Vec<String> {
    let mut ordered: Vec<&Passage> = passages.collect();
    ordered.sort_by_key(|passage| (passage.turn, passage.span.start));
    let (mut lines, mut previous, mut current) = (Vec::new(), None, None);
    for passages in ordered.chunk_by(|a, b| a.turn == b.turn) {
        let turn = passages[0].turn;
        let Some(said) = source.said(turn) else {
            continue;
        };
        if previous.is_some_and(|previous| previous + 1 < turn) {
            lines.push(GAP.to_owned());
        }
        previous = Some(turn);
        let date = said.time.map(day);
        if date != current {
            lines.extend(date.clone());
        }
        let words = frame::entry(&joined(said.text, passages));
        let line = format!("{} {words}", source.label(turn));
        // A date inside a quote could be taken for the date of the next one.
        current = date.filter(|_| !holds_a_date(&line));
        lines.push(line);
    }
    lines
}

/// The passages of one message, with `…` wherever something is left out.
fn joined(text: &str, passages: &[&Passage]) -> String {
    let mut words = String::new();
    let mut done = 0;
    for passage in passages {
        let gap = &text[done..passage.span.start];
        words += if gap.trim().is_empty() {
            gap
        } else if done > 0 && gap.trim_end_matches(' ').ends_with('\n') {
            " …\n"
        } else {
            " … "
        };
        words += &text[passage.span.clone()];
        done = passage.span.end;
    }
    if !text[done..].trim().is_empty() {
        words += " …";
    }
    words.trim_start().to_owned()
}

fn holds_a_date(text: &str) -> bool {
    let is_date = |ten: &[u8]| {
        ten.iter()
            .zip(b"0000-00-00")
            .all(|(c, p)| c == p || *p == b'0' && c.is_ascii_digit())
    };
    text.as_bytes().windows(10).any(is_date)
}
