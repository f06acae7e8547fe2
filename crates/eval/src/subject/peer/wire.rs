//! The JSON lines between the harness and an adapter.

use std::collections::BTreeMap;

use ctxmem_message::{Message, Role, ToolCall};
use serde::{Deserialize, Serialize};

/// Package names, and their versions.
pub(crate) type Versions = BTreeMap<String, String>;

/// Asks for a context.
#[derive(Serialize)]
pub(super) struct Order {
    /// The tokens that the system prompt leaves of the budget.
    pub room: usize,
    /// The messages since the last order.
    pub heard: Vec<WireMessage>,
    /// A last message that is to leave no trace.
    pub question: Option<WireMessage>,
}

/// What an adapter says. Counts and completions wait for a line in answer.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Report {
    Ready(Versions),
    Count(WireMessage),
    CountText(String),
    Complete {
        messages: Vec<WireMessage>,
        max_tokens: Option<usize>,
    },
    Context(Vec<WireMessage>),
    Failed(String),
}

#[derive(Serialize, Deserialize)]
pub(super) struct WireMessage {
    /// The message's place among those heard. Packages give ids of their own to what they write.
    id: Option<String>,
    role: Role,
    content: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<WireCall>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct WireCall {
    id: String,
    name: String,
    arguments: String,
}

impl WireMessage {
    pub(super) fn new(place: usize, message: &Message) -> Self {
        let call = |call: &ToolCall| WireCall {
            id: call.id().into(),
            name: call.name().into(),
            arguments: call.arguments().into(),
        };
        Self {
            id: Some(place.to_string()),
            role: message.role(),
            content: message.text().into(),
            name: message.name().map(Into::into),
            tool_calls: message.tool_calls().iter().map(call).collect(),
            tool_call_id: message.tool_call_id().map(Into::into),
        }
    }

    /// A message that comes back with its text and its calls is the original, with all that the
    /// package has no place for: its time, its images, and the spelling of its arguments.
    pub(super) fn into_message(self, heard: &[Message]) -> Message {
        let original = self
            .id
            .as_ref()
            .and_then(|id| heard.get(id.parse::<usize>().ok()?));
        let is_unchanged = |original: &&Message| {
            original.text() == self.content && original.tool_calls().len() == self.tool_calls.len()
        };
        if let Some(original) = original.filter(is_unchanged) {
            return original.clone();
        }
        let call = |call: WireCall| ToolCall::new(call.id, call.name, call.arguments);
        let message = match self.role {
            Role::System | Role::Developer => Message::system(self.content),
            Role::User => Message::user(self.content),
            Role::Assistant if self.tool_calls.is_empty() => Message::assistant(self.content),
            Role::Assistant => Message::assistant(self.content)
                .with_tool_calls(self.tool_calls.into_iter().map(call).collect()),
            Role::Tool => Message::tool_result(self.tool_call_id.unwrap_or_default(), self.content),
        };
        match self.name {
            Some(name) => message.with_name(name),
            None => message,
        }
    }
}
