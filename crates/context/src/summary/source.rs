//! What a summary is made from.

use std::borrow::Cow;

use ctxmem_extract::Call;
use ctxmem_extract::typed::own_words;
use ctxmem_message::Role;

use crate::types::row::Row;
use crate::types::shelf_life::{Action, ShelfLife};
use crate::types::summary::Depth;

/// One message's part in a summary.
pub(crate) struct Passage<'a> {
    pub message: usize,
    pub role: Role,
    /// The speaker, or for a tool result the call that it answers.
    pub label: String,
    pub text: Cow<'a, str>,
    pub tokens: usize,
    /// An assistant message that calls no tool: an answer, not a step on the way.
    pub is_reply: bool,
}

pub(crate) fn source_passages<'a>(
    rows: &'a [Row],
    table: &ShelfLife,
    depth: Depth,
) -> Vec<Passage<'a>> {
    let mut passages = Vec::new();
    for row in rows.iter().filter(|row| row.is_quotable()) {
        let (role, text) = (row.message.role(), row.body());
        let text = match role {
            Role::Tool => without_withheld(text, role, table),
            _ if depth == Depth::ToolOutput => continue,
            _ => without_withheld(&text[own_words(text)], role, table),
        };
        let label = match row.call() {
            Some(call) => format!("tool {}", Call::new(table.known_tools(), call)),
            None if text.trim().is_empty() => continue,
            None => row.speaker(),
        };
        passages.push(Passage {
            message: row.index,
            role,
            label,
            text,
            tokens: row.tokens,
            is_reply: role == Role::Assistant && row.message.tool_calls().is_empty(),
        });
    }
    passages
}

/// `text` without the sentences whose kind the shelf-life table puts aside or drops.
fn without_withheld<'a>(text: &'a str, role: Role, shelf_life: &ShelfLife) -> Cow<'a, str> {
    let mut spans = shelf_life.withheld(text, role, &[Action::PutAside, Action::Drop]);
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
