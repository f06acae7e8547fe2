//! What a reply refers to: the question before it, or the list that it picks from.
//!
//! Only length, order, question marks and list markers decide, so it works in any language.

use std::ops::Range;

use ctxmem_message::Role;
use ctxmem_text::{is_cjk, sentences};

use super::source::Source;
use crate::types::wording::BULLETS;

/// A reply of up to this many words may be the answer to a question.
const SHORT_WORDS: usize = 14;
/// One of up to this many says next to nothing by itself.
const BARE_WORDS: usize = 6;
/// Up to this many are a fragment, such as "the second one" or "Shall I?".
const FRAGMENT_WORDS: usize = 4;
/// No short reply is longer, whatever its spaces.
const SHORT_BYTES: usize = 160;
/// A question is looked for this near the end of the message before, and no sentence of a
/// referent is longer.
const TAIL_BYTES: usize = 300;
/// Of a longer list, each item gives only its first sentence.
const WHOLE_LIST_BYTES: usize = 600;
const MAX_ITEMS: usize = 12;
/// A list is looked for this near the end.
const LIST_REACH_BYTES: usize = 6_000;

const QUESTION_MARKS: [char; 3] = ['?', '？', '؟'];

/// The parts of a message that the one after it replies to.
pub(super) struct Referent {
    pub spans: Vec<Range<usize>>,
    /// The reply, in its own message.
    pub reply: Range<usize>,
    /// The reply cannot be understood without it.
    pub is_needed: bool,
    /// It asks for a reply, as a question or a list of options does.
    pub is_open: bool,
}

impl Referent {
    /// The referent of message `turn`, if that is a short reply to another speaker.
    pub(super) fn of(source: &dyn Source, turn: usize) -> Option<Self> {
        let (before, row) = (source.said(turn.checked_sub(1)?)?, source.said(turn)?);
        let speaks = |role| matches!(role, Role::User | Role::Assistant);
        let [asker, replier] = [before, row].map(|row| (row.message.role(), row.message.name()));
        if !speaks(asker.0) || !speaks(replier.0) || asker == replier {
            return None;
        }
        Self::between(before.text, row.text)
    }

    /// Whether message `turn` cannot be understood without the one before it.
    pub(super) fn is_needed(source: &dyn Source, turn: usize) -> bool {
        Self::of(source, turn).is_some_and(|referent| referent.is_needed)
    }

    fn between(before: &str, text: &str) -> Option<Self> {
        let reply = text.trim();
        if reply.is_empty() || reply.len() > SHORT_BYTES || words(reply) > SHORT_WORDS {
            return None;
        }
        let (is_bare, asks) = (words(reply) <= BARE_WORDS, reply.ends_with(QUESTION_MARKS));
        let before = before.trim_end();
        let said = last_sentences(before);

        let items = last_list(before, reach(before));
        let picks = items.iter().any(|item| names(reply, item.label));
        let question = question(before, &said).filter(|_| picks || !asks);
        let is_short_list = items
            .first()
            .is_some_and(|item| before.len() - item.marker.start <= WHOLE_LIST_BYTES);
        // A long list is more often an answer than a choice, so it needs more evidence of a pick.
        let chooses = if is_short_list {
            picks || is_bare && !asks
        } else {
            picks && (is_bare || question.is_some()) || words(reply) <= FRAGMENT_WORDS && !asks
        };
        let mut spans = if chooses {
            list_spans(before, &items, &said)
        } else {
            Vec::new()
        };
        spans.extend(question);
        let is_open = !spans.is_empty();
        if !is_open && words(reply) <= FRAGMENT_WORDS {
            spans.extend(said.last().map(|last| tail(before, last.clone())));
        }
        let start = text.len() - text.trim_start().len();
        (!spans.is_empty()).then_some(Self {
            spans,
            reply: start..start + reply.len(),
            is_needed: is_open && (is_bare || picks),
            is_open,
        })
    }
}

/// The user's question, if a model's answer to it opens at byte `at` of message `turn`. "Yes, but
/// only on weekdays" says little without it. An order is not brought, since it could read as live.
pub(super) fn answered(source: &dyn Source, turn: usize, at: usize) -> Option<Range<usize>> {
    let (before, answer) = (source.said(turn.checked_sub(1)?)?, source.said(turn)?);
    // A named assistant is a second person, whose long turns stand by themselves.
    let is_models = answer.message.role() == Role::Assistant && answer.message.name().is_none();
    let opens = answer.text.get(..at)?.trim().is_empty();
    if !is_models || !opens || before.message.role() != Role::User {
        return None;
    }
    let text = before.text.trim_end();
    let mut asked = question(text, &last_sentences(text))?;
    // The rest of a short message is often the question's subject.
    if text.len() <= SHORT_BYTES {
        asked.start = text.len() - text.trim_start().len();
    }
    Some(asked)
}

/// Where the part of `text` starts that a reply may refer to.
fn reach(text: &str) -> usize {
    text.ceil_char_boundary(text.len().saturating_sub(LIST_REACH_BYTES))
}

fn last_sentences(text: &str) -> Vec<Range<usize>> {
    let from = reach(text);
    let spans = sentences(&text[from..]);
    spans
        .map(|span| from + span.start..from + span.end)
        .collect()
}

/// Two CJK characters count as a word.
fn words(text: &str) -> usize {
    let spaced = text
        .split_whitespace()
        .filter(|word| !word.starts_with(is_cjk));
    spaced.count() + text.matches(is_cjk).count().div_ceil(2)
}

/// The last question near the end of `text`, with any just before it, and all that follows. A
/// fragment brings the sentence before it.
fn question(text: &str, said: &[Range<usize>]) -> Option<Range<usize>> {
    let asks = |span: &Range<usize>| text[span.clone()].contains(QUESTION_MARKS);
    let last = said.iter().rposition(asks)?;
    if text.len() - said[last].end > TAIL_BYTES {
        return None;
    }
    let statement = said[..last].iter().rposition(|span| !asks(span));
    let mut first = statement.map_or(0, |place| place + 1);
    if words(&text[said[first].start..said[last].end]) <= FRAGMENT_WORDS {
        first = first.saturating_sub(1);
    }
    Some(tail(text, said[first].start..said[last].end).start..text.len())
}

/// `span`, or its last words if it is long.
fn tail(text: &str, span: Range<usize>) -> Range<usize> {
    if span.len() <= TAIL_BYTES {
        return span;
    }
    let start = text.ceil_char_boundary(span.end - TAIL_BYTES);
    start + text[start..span.end].find(' ').map_or(0, |at| at + 1)..span.end
}

/// An item of a list.
struct Item<'a> {
    /// Its number or letter. Empty for a bullet.
    label: &'a str,
    /// Where its marker stands.
    marker: Range<usize>,
}

/// The last run of items after byte `from` that counts up from 1 or A, or else of bullets.
fn last_list(text: &str, from: usize) -> Vec<Item<'_>> {
    let mut lists: Vec<Vec<Item>> = Vec::new();
    for (at, mark) in text[from..].match_indices(['.', ')', ':', '、', '）', '：']) {
        let (head, end) = (&text[..from + at], from + at + mark.len());
        let before = head.trim_end_matches(|c: char| c.is_ascii_alphanumeric());
        let (start, label) = (before.len(), &head[before.len()..]);
        // Neither side of the point in "1.2" is an item.
        if head[..start].ends_with('.') || text[end..].starts_with(|c: char| c.is_ascii_digit()) {
            continue;
        }
        let item = Item {
            label,
            marker: head[..start].trim_end_matches(['*', '(']).len()..end,
        };
        if matches!(label, "1" | "A" | "a") {
            lists.push(vec![item]);
        } else if let Some(list) = lists.iter_mut().rfind(|list| follows(list, label)) {
            list.push(item);
        }
    }
    let numbered = lists.into_iter().filter(|list| list.len() > 1);
    let last = numbered.max_by_key(|list| list[list.len() - 1].marker.start);
    last.unwrap_or_else(|| bullets(text, from))
}

fn follows(list: &[Item], label: &str) -> bool {
    match (list[0].label.as_bytes(), label.as_bytes()) {
        (b"1", _) => label.parse() == Ok(list.len() + 1),
        ([first], [letter]) => usize::from(*first) + list.len() == usize::from(*letter),
        _ => false,
    }
}

fn bullets(text: &str, from: usize) -> Vec<Item<'_>> {
    let (mut items, mut start) = (Vec::new(), from);
    for line in text[from..].split_inclusive('\n') {
        if let Some(bullet) = BULLETS.iter().find(|bullet| line.starts_with(**bullet)) {
            let marker = start..start + bullet.len();
            items.push(Item { label: "", marker });
        }
        start += line.len();
    }
    if items.len() > 1 { items } else { Vec::new() }
}

/// Whether `reply` holds an item's `label` as a word. A lower-case "a" is too often an article.
fn names(reply: &str, label: &str) -> bool {
    // Marks inside a word stay, so that "6:40" and "I'd" name nothing.
    let words = reply.split(|c: char| c.is_whitespace() || !c.is_ascii() && c != '’');
    let mut words = words.map(|word| word.trim_matches(|c: char| c.is_ascii_punctuation()));
    !label.is_empty() && words.any(|word| word != "a" && word.eq_ignore_ascii_case(label))
}

/// The list and the sentence that leads into it.
fn list_spans(text: &str, items: &[Item], said: &[Range<usize>]) -> Vec<Range<usize>> {
    let Some(first) = items.first() else {
        return Vec::new();
    };
    let lead = said.iter().rfind(|span| {
        text[span.start..first.marker.start.max(span.start)].contains(char::is_alphabetic)
    });
    let lead = lead.map(|span| tail(text, span.start..first.marker.start));
    let start = lead.as_ref().map_or(first.marker.start, |lead| lead.start);
    if text.len() - start <= WHOLE_LIST_BYTES {
        return std::iter::once(start..text.len()).collect();
    }
    let opening = |item: &Item| {
        let has_words = |span: &&Range<usize>| span.end > item.marker.end + 2;
        let sentence = said.iter().find(has_words);
        let end = sentence.map_or(text.len(), |span| span.end);
        item.marker.start..end.min(text.floor_char_boundary(item.marker.start + TAIL_BYTES))
    };
    lead.into_iter()
        .chain(items.iter().take(MAX_ITEMS).map(opening))
        .collect()
}
