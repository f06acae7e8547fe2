//! What a summary is made from.

use std::borrow::Cow;

use ctxmem_message::Role;

use super::{Depth, Order};
use crate::facts::withheld;
use crate::history::History;
use crate::shelf_life::{Action, ShelfLife};
use crate::shorten;
use ctxmem_extract::Call;
use ctxmem_extract::typed::own_words;

/// One message's part in a summary.
pub(super) struct Passage<'a> {
    pub message: usize,
    pub role: Role,
    /// The speaker, or for a tool result the call that it answers.
    pub label: String,
    pub text: Cow<'a, str>,
    pub tokens: usize,
    /// An assistant message that calls no tool: an answer, not a step on the way.
    pub is_reply: bool,
}

pub(super) fn passages<'a>(
    history: &'a History,
    shelf_life: &ShelfLife,
    order: &Order,
) -> Vec<Passage<'a>> {
    let mut passages = Vec::new();
    for index in order
        .messages
        .clone()
        .filter(|&index| history[index].is_quotable())
    {
        let message = &history[index].message;
        let role = message.role();
        let text = shorten::body(history, index);
        let call = history.call_answered_by(index);
        let text = match role {
            Role::Tool => without_withheld(text, role, shelf_life),
            _ if order.depth == Depth::ToolOutput => continue,
            _ => without_withheld(&text[own_words(text)], role, shelf_life),
        };
        if call.is_some() || !text.trim().is_empty() {
            passages.push(Passage {
                message: index,
                role,
                label: call.map_or_else(
                    || history.speaker(index),
                    |call| format!("tool {}", Call::new(shelf_life.known_tools(), call)),
                ),
                text,
                tokens: history[index].tokens,
                is_reply: role == Role::Assistant && message.tool_calls().is_empty(),
            });
        }
    }
    passages
}

/// `text` without the sentences whose kind the shelf-life table puts aside or drops.
fn without_withheld<'a>(text: &'a str, role: Role, shelf_life: &ShelfLife) -> Cow<'a, str> {
    let mut spans = withheld(text, role, shelf_life, &[Action::PutAside, Action::Drop]);
    if spans.is_empty() {
        return Cow::Borrowed(text);
    }
    spans.sort_by_key(|span| span.start);
    let (mut kept, mut done) = (String::new(), 0);
    for span in spans {
        kept += &text[done..span.start.max(done)];
        done = done.max(span.end);
    }
    Cow::Owned(kept + &text[done..])
}
