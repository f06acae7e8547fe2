//! What a client's request says about how it can be fitted.

use ctxmem_context::Message;
use ctxmem_engine::tools;
use ctxmem_message::{Dialect, Part, Transcript, order};
use serde_json::Value;

use crate::reply::items;

const REPLY_LIMITS: [&str; 3] = ["max_tokens", "max_completion_tokens", "max_output_tokens"];

/// `messages` without cache marks, but for the opening instructions, which no context changes.
pub(super) fn unmarked(messages: &[Message]) -> Vec<Message> {
    let opening = order::opening(messages);
    let rest = messages[opening..].iter().map(Message::without_cache_marks);
    messages[..opening].iter().cloned().chain(rest).collect()
}

/// The JSON of each block or item of this kind that ctxmem does not read.
fn blocks<'a>(messages: &'a [Message], kind: &'a str) -> impl Iterator<Item = &'a str> {
    let parts = messages.iter().flat_map(Message::parts);
    parts.filter_map(move |part| match part {
        Part::Other(block) if block.kind() == kind => Some(block.json()),
        _ => None,
    })
}

/// Whether a part of the history is with the provider, or is one that only the provider can read.
pub(super) fn history_is_remote(request: &Transcript) -> bool {
    let has_field = |name| request.field(name).is_some();
    let has_block = |kind| blocks(request.messages(), kind).next().is_some();
    match request.dialect() {
        Dialect::OpenAiResponses => {
            has_field("previous_response_id")
                || has_field("conversation")
                || has_block("item_reference")
        }
        // Only a thread's first request has all its messages.
        _ => {
            let thread = request.field("thread");
            thread.is_some_and(|thread| thread["type"] != "create") || has_block("compaction")
        }
    }
}

/// Whether the request has the provider summarise its messages.
pub(super) fn asks_for_compaction(request: &Transcript) -> bool {
    let newest = &request.messages()[request.messages().len().saturating_sub(1)..];
    request.dialect() == Dialect::Anthropic && request.field("compaction").is_some()
        || blocks(newest, "compaction_trigger").next().is_some()
}

/// The names of the request's tools, wherever it defines them.
pub(super) fn tool_names(request: &Transcript) -> Vec<String> {
    let added = blocks(request.messages(), "additional_tools");
    let added: Vec<Value> = added.flat_map(serde_json::from_str).collect();
    let added = added.iter().flat_map(|item| items(&item["tools"]));
    let listed = request.tools().iter().chain(added);
    let all = listed.flat_map(|tool| [tool].into_iter().chain(items(&tool["tools"])));
    let name = |tool: &Value| {
        let name = tool["name"].as_str().or(tool["function"]["name"].as_str());
        name.unwrap_or_default().to_owned()
    };
    all.map(name).collect()
}

/// Whether the lookup tools can be added: the request waits for a single reply, starts no thread,
/// and has no tools of the same names.
pub(super) fn takes_lookups(request: &Transcript) -> bool {
    request.field("n").is_none_or(|choices| choices == 1)
        && request
            .field("background")
            .is_none_or(|later| later == false)
        && request.field("functions").is_none()
        && request.field("thread").is_none()
        && !tool_names(request)
            .iter()
            .any(|name| tools::is_lookup(name))
}

/// Whether the provider adds to the prompt in a way that its reply does not show.
pub(super) fn has_hidden_input(request: &Transcript) -> bool {
    let has_field = |name| request.field(name).is_some();
    has_field("web_search_options")
        || has_field("mcp_servers")
        || request
            .model()
            .is_some_and(|model| model.contains("-search-"))
}

/// The room that the request asks for the reply, which most servers count against the window.
pub(super) fn reply_room(request: &Transcript) -> usize {
    let asked = REPLY_LIMITS
        .iter()
        .find_map(|name| request.field(name)?.as_u64());
    asked.map_or(0, |tokens| usize::try_from(tokens).unwrap_or(usize::MAX))
}
