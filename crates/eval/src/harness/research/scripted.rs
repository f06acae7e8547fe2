//! The agent that stands in for a model. It knows where each trail goes and is never misled by a
//! look-alike, but it has no memory: it uses only the names and figures that its context shows.

use ctxmem_context::Message;
use ctxmem_message::{Role, ToolCall};
use serde_json::json;

use crate::data::research::{CALLS_PER_ROUND, Research, SEARCH_TOOL, Wanted};
use crate::score::Visible;

/// Its move in this round, counted from 1.
pub(super) fn act(task: &Research, context: &[Message], round: usize) -> Message {
    let (known, missing): (Vec<_>, Vec<_>) = task
        .wanted
        .iter()
        .partition(|wanted| shows(context, wanted));
    let visible = Visible::new(context);
    let mut names = Vec::new();
    for wanted in missing {
        let furthest = wanted.trail.iter().rfind(|name| visible.has(name));
        names.extend(
            furthest
                .map(String::as_str)
                .filter(|name| !names.contains(name)),
        );
    }
    if names.is_empty() || round == task.rounds {
        let line = |wanted: &&Wanted| format!("{}: {}", wanted.subject(), wanted.value);
        return Message::assistant(Vec::from_iter(known.iter().map(line)).join("\n"));
    }

    let calls = || context.iter().flat_map(Message::tool_calls);
    let is_new = |name: &&str| !calls().any(|call| call.arguments().contains(name));
    if names.iter().any(is_new) {
        // New pages come first: a page that is fetched again now would be compressed again too soon.
        names.retain(is_new);
    } else {
        names.extend(at_risk(&known, context, round));
    }
    let call = |(place, name): (usize, &&str)| {
        let arguments = json!({"query": name}).to_string();
        ToolCall::new(format!("call_{round}_{place}"), SEARCH_TOOL, arguments)
    };
    let calls = names.iter().take(CALLS_PER_ROUND).enumerate().map(call);
    Message::assistant("").with_tool_calls(calls.collect())
}

/// Whether a line gives the figure together with what it is about.
fn shows(context: &[Message], wanted: &Wanted) -> bool {
    let lines = context.iter().flat_map(|message| message.text().lines());
    lines
        .filter(|line| line.contains(wanted.subject()))
        .any(|line| Visible::of_text(line).has(&wanted.value))
}

/// The pages whose figures only the newest results show, and which are about to grow old. Their
/// order turns with the round, so that a choice that failed is not made for ever.
fn at_risk<'a>(known: &[&'a Wanted], context: &[Message], round: usize) -> Vec<&'a str> {
    let newest = context
        .iter()
        .rposition(|message| message.role() == Role::Assistant);
    let older = &context[..newest.unwrap_or(0)];
    let fresh = known.iter().filter(|wanted| !shows(older, wanted));
    let mut names = Vec::from_iter(fresh.map(|wanted| wanted.subject()));
    let turn = round % names.len().max(1);
    names.rotate_left(turn);
    names
}
