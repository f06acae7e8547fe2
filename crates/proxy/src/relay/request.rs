//! What a client's request says about how it can be fitted.

use ctxmem_context::Message;
use ctxmem_engine::memory::AGENTS_FILE;
use ctxmem_engine::tools;
use ctxmem_message::{Dialect, Part, Role, Transcript, order};

const REPLY_LIMITS: [&str; 3] = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
/// How coding agents open the user messages in which they put a project's instructions.
const INSTRUCTION_OPENINGS: [&str; 4] = [
    "<system-reminder>",
    "<environment_context>",
    "<user_instructions>",
    AGENTS_FILE,
];

/// `messages` without cache marks, but for the opening instructions, which no context changes.
pub(super) fn unmarked(messages: &[Message]) -> Vec<Message> {
    let opening = order::opening(messages);
    let rest = messages[opening..].iter().map(Message::without_cache_marks);
    messages[..opening].iter().cloned().chain(rest).collect()
}

/// Whether a part of the history is with the provider, or is one that only the provider can read.
pub(super) fn history_is_remote(request: &Transcript) -> bool {
    let is_providers = |part: &Part| matches!(part, Part::Other(block) if matches!(block.kind(), "item_reference" | "compaction"));
    let has_field = |name: &&str| request.field(name).is_some();
    request.dialect() == Dialect::OpenAiResponses
        && ["previous_response_id", "conversation"]
            .iter()
            .any(has_field)
        || request
            .messages()
            .iter()
            .flat_map(Message::parts)
            .any(is_providers)
}

/// Whether the lookup tools can be added: the request waits for a single reply, and has no tools
/// of the same names.
pub(super) fn takes_lookups(request: &Transcript) -> bool {
    let is_ours = |tool: &serde_json::Value| {
        let name = tool["name"].as_str().or(tool["function"]["name"].as_str());
        name.is_some_and(tools::is_lookup)
    };
    request.field("n").is_none_or(|choices| choices == 1)
        && request
            .field("background")
            .is_none_or(|later| later == false)
        && request.field("functions").is_none()
        && !request.tools().iter().any(is_ours)
}

/// The room that the request asks for the reply, which most servers count against the window.
pub(super) fn reply_room(request: &Transcript) -> usize {
    let asked = REPLY_LIMITS
        .iter()
        .find_map(|name| request.field(name)?.as_u64());
    asked.map_or(0, |tokens| usize::try_from(tokens).unwrap_or(usize::MAX))
}

/// `messages` with the project's instructions pinned, if they open it and there are any.
///
/// They may have as many bytes as the budget has tokens, which is about a quarter of it. Bytes do
/// not change when an estimate is corrected.
pub(super) fn with_instructions_pinned(
    messages: &[Message],
    budget: usize,
) -> Option<Vec<Message>> {
    let opening = messages
        .iter()
        .take_while(|message| message.role() != Role::Assistant);
    let (mut pinned, mut room) = (None, budget);
    for (index, message) in opening
        .enumerate()
        .filter(|(_, message)| message.role() == Role::User)
    {
        let text = message.text().trim_start();
        if INSTRUCTION_OPENINGS
            .iter()
            .any(|start| text.starts_with(start))
            && text.len() <= room
        {
            room -= text.len();
            pinned.get_or_insert_with(|| messages.to_vec())[index] =
                message.clone().with_pinned(true);
        }
    }
    pinned
}
