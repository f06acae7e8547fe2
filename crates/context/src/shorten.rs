//! Making one message smaller: a `[COMPRESSED]` marker, and what fits of the original under it.

mod arguments;

use ctxmem_budget::fair_shares;
use ctxmem_extract::shorten::around_typed;
use ctxmem_message::{Message, Part, Role};

use self::arguments::Clipper;
use crate::Handle;
use crate::excerpt::excerpt;
use crate::history::History;
use crate::shelf_life::Action;
use crate::wording::thousands;

pub(crate) const MARK: &str = "[COMPRESSED]";
/// Text up to this size beside a tool call costs no more than its marker would.
const SMALL_TEXT_BYTES: usize = 80;

/// The marker of message `index` and the text under it. A message that an earlier fit shortened
/// keeps its marker, which names the true original.
fn marker_and_body(history: &History, index: usize) -> (String, &str) {
    if let Some((marker, body)) = earlier_marker(history, index) {
        return (marker.to_owned(), body);
    }
    let (row, source) = (&history[index], source(history, index));
    let (size, handle) = (thousands(row.tokens), history.handle_of(index));
    let marker = format!("{MARK} {source}, {size} tokens, handle {handle}");
    (marker, row.message.text())
}

fn source(history: &History, index: usize) -> String {
    match history.call_answered_by(index) {
        Some(call) => format!("{} result", call.name()),
        None => format!("{} message", history[index].message.role()),
    }
}

/// Anyone can write a marker, so one counts only if a fit could have put it on this message.
fn earlier_marker(history: &History, index: usize) -> Option<(&str, &str)> {
    let row = &history[index];
    let text = Some(row.message.text()).filter(|text| text.starts_with(MARK))?;
    let (marker, body) = text.split_once('\n').unwrap_or((text, ""));
    let (size, handle) = marker
        .strip_prefix(&format!("{MARK} {}, ", source(history, index)))?
        .split_once(" tokens, handle ")?;
    let stated: usize = size.replace(',', "").parse().ok()?;
    // Only isolation puts a marker in place of something smaller.
    let is_isolated = row.action == Action::Isolate && body.is_empty();
    let is_plausible = stated > row.tokens || is_isolated;
    (is_plausible && size == thousands(stated) && is_handle(handle)).then_some((marker, body))
}

/// Whether `text` is exactly the handle of one message.
fn is_handle(text: &str) -> bool {
    text.parse::<Handle>()
        .is_ok_and(|handle| handle.range().len() == 1 && handle.to_string() == text)
}

/// Whether an earlier fit has already shortened the text of message `index`.
pub(crate) fn is_shortened(history: &History, index: usize) -> bool {
    earlier_marker(history, index).is_some()
}

/// The words of message `index`, without the marker of an earlier fit.
pub(crate) fn body(history: &History, index: usize) -> &str {
    earlier_marker(history, index).map_or(history[index].words(), |(_, body)| body)
}

/// The marker alone, with no trace of the content.
pub(crate) fn stub(history: &History, index: usize) -> Message {
    let row = &history[index];
    let (original, calls) = (&row.message, row.message.tool_calls());
    let (marker, _) = marker_and_body(history, index);
    let clipper = Clipper::new(history.counter.tokenizer(), history.handle_of(index));
    let blanks = calls.iter().map(|call| clipper.blank(call));
    let stub = original.with_arguments_of_calls(blanks.enumerate());
    if !calls.is_empty() && original.text().is_empty() && !sheds_parts(original) {
        return stub;
    }
    let stub = stub.with_text(&marker);
    match row.answers {
        // A screenshot has no place for the marker, and must go all the same.
        Some(call) if stub.text() != marker => {
            history[row.opener].message.result_for(call, &marker)
        }
        _ => stub,
    }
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

/// The least that message `index` can be made to cost.
pub(crate) fn floor(history: &History, index: usize) -> usize {
    let row = &history[index];
    let smallest = || tokens(history, index, &excerpted(history, index, 0)).min(row.tokens);
    *row.stub_tokens.get_or_init(smallest)
}

fn tokens(history: &History, index: usize, form: &Message) -> usize {
    history
        .counter
        .message(form)
        .total()
        .saturating_sub(history[index].thinking)
}

/// Message `index` within `max_tokens` or its [`floor`]; `None` if it can stay as it is.
pub(crate) fn to_fit(history: &History, index: usize, max_tokens: usize) -> Option<Message> {
    largest_within(history, index, max_tokens, |spare| {
        excerpted(history, index, spare)
    })
}

/// As [`to_fit`], with as many of `lines` as fit in place of the excerpt.
pub(crate) fn replaced(
    history: &History,
    index: usize,
    max_tokens: usize,
    lines: &[&str],
) -> Option<Message> {
    let (marker, _) = marker_and_body(history, index);
    largest_within(history, index, max_tokens, |mut spare| {
        let mut text = marker.clone();
        for line in lines {
            let line = format!("\n- {line}");
            let Some(left) = spare.checked_sub(history.counter.text(&line)) else {
                continue;
            };
            spare = left;
            text += &line;
        }
        history[index].message.with_text(text)
    })
}

fn largest_within(
    history: &History,
    index: usize,
    max_tokens: usize,
    form_with: impl Fn(usize) -> Message,
) -> Option<Message> {
    let floor = floor(history, index);
    let max_tokens = max_tokens.max(floor);
    if history[index].tokens <= max_tokens {
        return None;
    }
    // Escapes and joins make a form dearer than its pieces, so the allowance is found by trying.
    let mut spare = max_tokens - floor;
    while spare > 0 {
        let form = form_with(spare);
        let over = tokens(history, index, &form).saturating_sub(max_tokens);
        if over == 0 {
            return Some(form);
        }
        spare = spare.saturating_sub(over.max(spare / 16));
    }
    Some(excerpted(history, index, 0))
}

/// The message with about `spare` tokens of its text and long arguments under the markers.
fn excerpted(history: &History, index: usize, spare: usize) -> Message {
    let original = &history[index].message;
    let tokenizer = history.counter.tokenizer();
    let (marker, body) = marker_and_body(history, index);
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

    let clipper = Clipper::new(tokenizer, history.handle_of(index));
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
    let typed = (original.role() == Role::User)
        .then(|| around_typed(body, tokenizer.head(body, share).len()));
    match excerpt(
        tokenizer,
        typed.as_deref().filter(|_| share > 0).unwrap_or(body),
        share,
    ) {
        kept if kept.is_empty() => form.with_text(marker),
        kept => form.with_text(format!("{marker}\n{kept}")),
    }
}

/// As [`caps`], when `room` also has to hold the messages' surcharges in a context up to `end`.
pub(crate) fn caps_in_room(
    history: &History,
    messages: &[usize],
    end: usize,
    room: usize,
) -> Vec<(usize, usize)> {
    let surcharges = messages.iter().map(|&index| history.surcharge(index, end));
    caps(history, messages, room.saturating_sub(surcharges.sum()))
}

/// Caps under which `messages` together cost at most `allowed`, or their floors if that is more.
/// Small messages stay whole, and the large ones share the rest equally.
pub(crate) fn caps(history: &History, messages: &[usize], allowed: usize) -> Vec<(usize, usize)> {
    let can_shrink = |&index: &usize| !history[index].always_stays() && !history[index].is_orphan();
    let messages: Vec<usize> = messages.iter().copied().filter(can_shrink).collect();
    let floors: Vec<usize> = messages
        .iter()
        .map(|&index| floor(history, index))
        .collect();
    let above_floor = |(&index, floor): (&usize, &usize)| history[index].tokens - floor;
    let wants: Vec<usize> = messages.iter().zip(&floors).map(above_floor).collect();
    let shares = fair_shares(allowed.saturating_sub(floors.iter().sum()), &wants);
    (0..messages.len())
        .filter(|&place| shares[place] < wants[place])
        .map(|place| (messages[place], floors[place] + shares[place]))
        .collect()
}
