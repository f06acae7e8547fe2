//! The shorter forms of a message, and how several messages share an allowance.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use ctxmem_budget::{Counter, fair_shares};
use ctxmem_extract::shorten::around_typed;
use ctxmem_message::{Message, Part, Role};

use super::arguments::{self, Clipper};
use super::excerpt::excerpt;
use super::marker::marker_and_body;
use crate::types::row::Row;

/// Text up to this size beside a tool call costs no more than its marker would.
const SMALL_TEXT_BYTES: usize = 80;

/// Puts the marker alone in place of the row's message, with no trace of the content.
pub(crate) fn isolate(counter: &Counter, row: &mut Row) {
    let (original, calls) = (&row.message, row.message.tool_calls());
    let (marker, _) = marker_and_body(row);
    let clipper = Clipper::new(counter.tokenizer(), row.shown_handle());
    let blanks = calls.iter().map(|call| clipper.blank(call));
    let mut stub = original.with_arguments_of_calls(blanks.enumerate());
    if calls.is_empty() || !original.text().is_empty() || sheds_parts(original) {
        stub = stub.with_text(&marker);
        // A screenshot has no place for the marker, and must go all the same.
        if let Some(answered) = row.answers.as_ref().filter(|_| stub.text() != marker) {
            stub = answered.opener.result_for(answered.call, &marker);
        }
    }
    row.tokens = tokens(counter, row, &stub);
    row.marker_len = (stub.text() == marker).then_some(marker.len());
    (row.message, row.framed) = (stub, None);
    (row.blanked, row.blanked_as_given) = (None, None);
}

/// Whether new text would also replace parts that are not text, such as a hosted tool's work.
fn sheds_parts(message: &Message) -> bool {
    let size = |message: &Message| -> usize {
        let sizes = message.parts().iter().map(|part| match part {
            Part::Other(block) => block.json().len(),
            part => usize::from(matches!(part, Part::Image(_))),
        });
        sizes.sum()
    };
    size(message) > 0 && size(&message.with_text("")) < size(message)
}

/// The least that the message can be made to cost.
pub(crate) fn floor(counter: &Counter, row: &Row) -> usize {
    let message = &row.message;
    let smallest = || match (message.role(), message.parts(), message.tool_calls()) {
        // A replay of the cuts asks this of most long replies, so their stubs are not built.
        (Role::User | Role::Assistant, [Part::Text(_)], []) => {
            counter.framing(message) + counter.text(&marker_and_body(row).0)
        }
        _ => tokens(counter, row, &excerpted(counter, row, 0)),
    };
    *row.stub_tokens.get_or_init(|| smallest().min(row.tokens))
}

fn tokens(counter: &Counter, row: &Row, form: &Message) -> usize {
    counter.message(form).total().saturating_sub(row.thinking)
}

/// The message within `max_tokens` or its [`floor`]; `None` if it can stay as it is.
pub(crate) fn to_fit(counter: &Counter, row: &Row, max_tokens: usize) -> Option<Message> {
    largest_within(counter, row, max_tokens, |spare| {
        excerpted(counter, row, spare)
    })
}

/// As [`to_fit`], with as many of `lines` as fit in place of the excerpt.
pub(crate) fn replaced(
    counter: &Counter,
    row: &Row,
    max_tokens: usize,
    lines: &[&str],
) -> Option<Message> {
    let (marker, _) = marker_and_body(row);
    largest_within(counter, row, max_tokens, |mut spare| {
        let mut text = marker.clone();
        for line in lines {
            let line = format!("\n- {line}");
            let Some(left) = spare.checked_sub(counter.text(&line)) else {
                continue;
            };
            spare = left;
            text += &line;
        }
        row.message.with_text(text)
    })
}

fn largest_within(
    counter: &Counter,
    row: &Row,
    max_tokens: usize,
    form_with: impl Fn(usize) -> Message,
) -> Option<Message> {
    let floor = floor(counter, row);
    let max_tokens = max_tokens.max(floor);
    if row.tokens <= max_tokens {
        return None;
    }
    // Escapes and joins make a form dearer than its pieces, so the allowance is found by trying.
    let mut spare = max_tokens - floor;
    while spare > 0 {
        let form = form_with(spare);
        let over = tokens(counter, row, &form).saturating_sub(max_tokens);
        if over == 0 {
            return Some(form);
        }
        spare = spare.saturating_sub(over.max(spare / 16));
    }
    Some(excerpted(counter, row, 0))
}

/// The message with about `spare` tokens of its text and long arguments under the markers.
fn excerpted(counter: &Counter, row: &Row, spare: usize) -> Message {
    let original = &row.message;
    let tokenizer = counter.tokenizer();
    let (marker, body) = marker_and_body(row);
    let calls = original.tool_calls();
    let is_long = |call: &usize| calls[*call].arguments().len() > arguments::SMALL_BYTES;
    let long_calls: Vec<usize> = (0..calls.len()).filter(is_long).collect();
    let want = |text: &str| match spare {
        0 => 0,
        _ => tokenizer.count(tokenizer.head(text, spare + 1)),
    };
    let pieces = long_calls.iter().map(|&call| calls[call].arguments());
    // The body also pays for the line break under the marker.
    let wants: Vec<usize> = pieces.map(want).chain([want(body) + 1]).collect();
    let shares = fair_shares(spare, &wants);

    let clipper = LazyCell::new(|| Clipper::new(tokenizer, row.shown_handle()));
    let shorter =
        |(&call, &share): (&usize, &usize)| Some((call, clipper.shorter(&calls[call], share)?));
    let form = original.with_arguments_of_calls(long_calls.iter().zip(&shares).filter_map(shorter));
    let share = shares.last().copied().unwrap_or_default();
    let text_stays = original.role() == Role::Assistant
        && !calls.is_empty()
        && (body.len() <= SMALL_TEXT_BYTES || tokenizer.head(body, share).len() == body.len())
        && !sheds_parts(original);
    if text_stays {
        return form;
    }
    let share = share.saturating_sub(1);
    // What the user typed may stand anywhere among their pastes, so those give way first.
    let typed = (original.role() == Role::User && share > 0)
        .then(|| around_typed(body, tokenizer.head(body, share).len()));
    let body = typed.as_deref().unwrap_or(body);
    match excerpt(tokenizer, body, share) {
        kept if kept.is_empty() => form.with_text(marker),
        kept => form.with_text(format!("{marker}\n{kept}")),
    }
}

/// Caps under which `rows` together cost at most `allowed`, or their floors if that is more.
/// Small messages stay whole, and the large ones share the rest equally.
pub(crate) fn caps(counter: &Counter, rows: &[&Row], allowed: usize) -> BTreeMap<usize, usize> {
    let mut rows = rows.to_vec();
    rows.retain(|row| !row.always_stays() && !row.is_orphan());
    let floors: usize = rows.iter().map(|row| floor(counter, row)).sum();
    let wants = Vec::from_iter(rows.iter().map(|row| row.tokens - floor(counter, row)));
    let shares = fair_shares(allowed.saturating_sub(floors), &wants);
    let caps = rows
        .iter()
        .zip(shares)
        .map(|(row, share)| (row, floor(counter, row) + share));
    let binding = caps.filter(|(row, cap)| *cap < row.tokens);
    binding.map(|(row, cap)| (row.index, cap)).collect()
}
