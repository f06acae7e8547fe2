//! What the MCP tools take. The comments are what the model reads.

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Remember {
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
pub(super) struct Recall {
    /// What to find memories and earlier talk about. Leave it out for the most important memories.
    pub query: Option<String>,
    /// The most memories to give: 10 by default, and at most 50.
    pub limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Forget {
    /// The memory's number, as recall shows it.
    pub id: u64,
    /// Erases its words from the stored history for good, and does not only hide them.
    pub purge: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SearchHistory {
    /// Plain words, a name, a path or an error message.
    pub query: String,
    /// Searches only the conversation of this name.
    pub conversation: Option<String>,
    /// The most passages to give: 10 by default, and at most 50.
    pub limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Expand {
    /// A handle as it was shown, such as NAME/m12.kqa or a2.v1.
    pub handle: String,
    /// Only these lines, such as "20-60".
    pub lines: Option<String>,
    /// Only the lines that match these words.
    pub search: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PutAside {
    /// A short name. The same name with other content makes a new version.
    pub name: String,
    /// The text to store exactly.
    pub content: String,
    /// One line on what it is.
    pub description: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct UpdateState {
    /// Replaces the goal.
    pub goal: Option<String>,
    /// Adds the user's rules, in the user's exact words.
    pub constraints: Option<Vec<String>>,
    /// Adds what was found out.
    pub findings: Option<Vec<String>>,
    /// Adds open work.
    pub todo: Option<Vec<String>>,
    /// Marks work as done, and takes it off the open work.
    pub done: Option<Vec<String>>,
    /// Replaces the next step.
    pub next: Option<String>,
    /// Takes out entries that no longer hold, given word for word.
    pub remove: Option<Vec<String>>,
}
