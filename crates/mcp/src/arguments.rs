//! What the MCP tools take. The comments are what the model reads.

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

const DEFAULT_ITEMS: u32 = 10;
const MAX_ITEMS: u32 = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Remember {
    /// One fact, preference, rule or decision, in a sentence that stands alone.
    pub text: String,
    /// "project" (the default) for this project alone, or "user" for all the user's work.
    pub scope: Option<String>,
    /// "fact", "preference", "rule" or "decision". It is guessed if it is left out.
    pub kind: Option<String>,
    /// Whether it is to come up in every recall.
    pub pinned: Option<bool>,
    /// The number of a memory that no longer holds, and that this one takes the place of.
    pub replaces: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Recall {
    /// What to find memories and earlier talk about. Leave it out for the most important memories.
    pub query: Option<String>,
    /// The most memories and quotes to give, together: 10 by default, and at most 50.
    pub limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Forget {
    /// The memory's number, as recall shows it.
    pub id: u64,
    /// Erases its words from the stored history for good, and does not only hide them.
    pub purge: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SearchHistory {
    /// Plain words, a name, a path or an error message.
    pub query: String,
    /// Searches only the conversation of this name.
    pub conversation: Option<String>,
    /// Searches the user's other projects and chats too. Use it only when the user asks to.
    pub all_projects: Option<bool>,
    /// The most passages to give: 10 by default, and at most 50.
    pub limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PutAside {
    /// A short name. The same name with other content makes a new version.
    pub name: String,
    /// The text to store exactly.
    pub content: String,
    /// One line on what it is.
    pub description: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct GetState {
    /// The name of another task's state, as it was listed, to carry on with that task.
    pub task: Option<String>,
}

/// Models fill optional fields with empty strings.
pub(crate) fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref()
        .map(str::trim)
        .filter(|text| !text.is_empty())
}

pub(crate) fn items(limit: Option<u32>) -> usize {
    limit.unwrap_or(DEFAULT_ITEMS).clamp(1, MAX_ITEMS) as usize
}
