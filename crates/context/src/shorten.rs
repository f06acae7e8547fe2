//! Making one message smaller: a `[COMPRESSED]` marker, and what fits of the original under it.

use ctxmem_budget::{Tokenizer, fair_shares};
use ctxmem_message::{Message, Role};
use serde_json::{Value, json};

use crate::excerpt::excerpt;
use crate::history::History;
use crate::wording::thousands;

const MARK: &str = "[COMPRESSED]";
/// Arguments up to this size cost no more than their marker would.
const SMALL_ARGUMENTS_BYTES: usize = 160;
/// Text up to this size beside a tool call costs no more than its marker would.
const SMALL_TEXT_BYTES: usize = 80;

/// The marker of message `index` and the text under it. A message that an earlier fit shortened
/// keeps its marker, which names the true original.
fn marker_and_body(history: &History, index: usize) -> (String, &str) {
    let row = &history[index];
    let text = row.message.text();
    let (first_line, rest) = text.split_once('\n').unwrap_or((text, ""));
    if is_marker(first_line) {
        return (first_line.to_owned(), rest);
    }
    let source = match history.call_answered_by(index) {
        Some(call) => format!("{} result", call.name()),
        None => format!("{} message", row.message.role()),
    };
    let (size, handle) = (thousands(row.tokens), history.handle_of(index));
    (
        format!("{MARK} {source}, {size} tokens, handle {handle}"),
        text,
    )
}

fn is_marker(line: &str) -> bool {
    line.starts_with(MARK) && line.len() < 200 && line.contains(" tokens, handle m")
}

/// Whether an earlier fit has already shortened this message's text.
pub(crate) fn is_shortened(message: &Message) -> bool {
    message.text().lines().next().is_some_and(is_marker)
}

/// The marker alone, with no trace of the content.
pub(crate) fn stub(history: &History, index: usize) -> Message {
    let original = &history[index].message;
    let mut stub = original.clone();
    if original.tool_calls().is_empty() || !original.text().is_empty() {
        stub = stub.with_text(marker_and_body(history, index).0);
    }
    for call in 0..original.tool_calls().len() {
        stub = stub.with_call_arguments(call, put_aside_arguments(history, index));
    }
    stub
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
    loop {
        let form = form_with(spare);
        let over = tokens(history, index, &form).saturating_sub(max_tokens);
        if over == 0 || spare == 0 {
            return Some(form);
        }
        spare = spare.saturating_sub(over.max(spare / 16));
    }
}

/// The message with about `spare` tokens of its text and long arguments under the markers.
fn excerpted(history: &History, index: usize, spare: usize) -> Message {
    let original = &history[index].message;
    let tokenizer = history.counter.tokenizer();
    let (marker, body) = marker_and_body(history, index);
    let calls = original.tool_calls();
    let is_long = |call: &usize| calls[*call].arguments().len() > SMALL_ARGUMENTS_BYTES;
    let long_calls: Vec<usize> = (0..calls.len()).filter(is_long).collect();
    let want = |text: &str| tokenizer.count(tokenizer.head(text, spare + 1));
    let pieces = long_calls.iter().map(|&call| calls[call].arguments());
    let wants: Vec<usize> = pieces.chain([body]).map(want).collect();
    let shares = fair_shares(spare, &wants);

    let mut form = original.clone();
    for (&call, &share) in long_calls.iter().zip(&shares) {
        let arguments = calls[call].arguments();
        if tokenizer.head(arguments, share).len() < arguments.len() {
            let shorter = shorter_arguments(history, index, arguments, share);
            form = form.with_call_arguments(call, shorter);
        }
    }
    let share = shares.last().copied().unwrap_or_default();
    let text_stays = original.role() == Role::Assistant
        && !calls.is_empty()
        && (body.len() <= SMALL_TEXT_BYTES || tokenizer.head(body, share).len() == body.len());
    if text_stays {
        return form;
    }
    match excerpt(tokenizer, body, share.saturating_sub(1)) {
        kept if kept.is_empty() => form.with_text(marker),
        kept => form.with_text(format!("{marker}\n{kept}")),
    }
}

fn put_aside_arguments(history: &History, index: usize) -> String {
    json!({"arguments": format!("{MARK} handle {}", history.handle_of(index))}).to_string()
}

/// Valid JSON that keeps the short values, such as a path, and the start of the long ones.
fn shorter_arguments(history: &History, index: usize, arguments: &str, spare: usize) -> String {
    let tokenizer = history.counter.tokenizer();
    let put_aside = put_aside_arguments(history, index);
    let mark = format!("… {MARK} handle {}", history.handle_of(index));
    let Ok(Value::Object(fields)) = serde_json::from_str(arguments) else {
        return match tokenizer.head(arguments, spare) {
            "" => put_aside,
            _ if arguments.starts_with(['{', '[']) => put_aside,
            head => format!("{head}{mark}"),
        };
    };
    let allowed = spare + tokenizer.count(&put_aside);
    let mut each = spare;
    while each > 0 {
        let clip =
            |(key, value): (&String, &Value)| (key.clone(), clip(tokenizer, value, each, &mark));
        let text = Value::Object(fields.iter().map(clip).collect()).to_string();
        if tokenizer.count(&text) <= allowed {
            return text;
        }
        each = each * 2 / 3;
    }
    put_aside
}

fn clip(tokenizer: &Tokenizer, value: &Value, max_tokens: usize, mark: &str) -> Value {
    let text = value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned);
    let (text, mark) = match text.rfind(&format!("… {MARK} handle m")) {
        Some(at) => text.split_at(at),
        None => (text.as_str(), mark),
    };
    let head = tokenizer.head(text, max_tokens);
    if text.len() <= SMALL_ARGUMENTS_BYTES || head.len() == text.len() {
        return value.clone();
    }
    Value::String(format!("{head}{mark}"))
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
