//! What a coding agent's headers say about its request.

use ctxmem_message::{Message, Part, Role, Transcript};
use http::HeaderMap;
use http::header::USER_AGENT;
use serde_json::Value;

/// The signs in the headers of Claude Code or Codex.
#[derive(Clone)]
pub(crate) struct CodingAgent {
    /// What the request is for, in the client's own word. Claude Code says so only with
    /// `CLAUDE_CODE_GATEWAY_HINT_HEADERS=1`.
    kind: Option<String>,
    /// Codex changes this at each of its compactions.
    pub window: String,
}

impl CodingAgent {
    /// Nothing, if the request is from another client.
    pub(crate) fn from_headers(headers: &HeaderMap) -> Option<Self> {
        let text = |name: &str| Some(String::from_utf8_lossy(headers.get(name)?.as_bytes()));
        if let Some(metadata) = text("x-codex-turn-metadata") {
            let metadata: Value = serde_json::from_str(&metadata).unwrap_or_default();
            return Some(Self {
                kind: Some(metadata["request_kind"].as_str().unwrap_or("turn").into()),
                window: text("x-codex-window-id").unwrap_or_default().into(),
            });
        }
        let is_claude = headers.contains_key("x-claude-code-session-id")
            || text(USER_AGENT.as_str()).is_some_and(|agent| agent.starts_with("claude-cli/"));
        is_claude.then(|| Self {
            kind: text("x-claude-code-request-class").map(Into::into),
            window: String::new(),
        })
    }

    /// Whether it asks for a summary of the history, to go on from.
    pub(crate) fn compacts(&self, request: &Transcript) -> bool {
        match &self.kind {
            Some(kind) => kind == "compaction",
            None => asks_for_summary_tags(request),
        }
    }

    /// Whether it is a call beside the conversation, such as for a title or a safety check. That has
    /// no history to cut, and must not be refused for its size.
    pub(crate) fn is_side_call(&self, request: &Transcript, has_tools: bool) -> bool {
        let mut messages = request.messages().iter();
        (!has_tools || self.kind.as_deref() == Some("auxiliary"))
            && !messages.any(|message| message.role() == Role::Assistant)
    }
}

/// Claude Code reads its summary out of a tag, so its request has to name that. So may a user, but
/// their turn ends in a cache mark, while a message that will never be sent again has none. Older
/// versions mark that too, and ask for a second tag.
fn asks_for_summary_tags(request: &Transcript) -> bool {
    let messages = request.messages();
    let newest = messages.iter().rposition(|it| !it.role().is_instruction());
    let (earlier, ending) = messages.split_at(newest.unwrap_or(0));
    let asked = ending.first().filter(|it| it.role() == Role::User);
    let text = asked.and_then(|message| message.parts().iter().rev().find_map(Part::as_text));
    let has_mark = |messages: &[Message]| messages.iter().any(|it| it.without_cache_marks() != *it);
    text.is_some_and(|text| {
        text.contains("<summary>")
            && (text.contains("<analysis>") || !has_mark(ending) && has_mark(earlier))
    })
}
