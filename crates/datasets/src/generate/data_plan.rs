use serde::{Deserialize, Serialize};

use crate::Language;

/// Which data to generate, and how much: the `data` table of an experiment's definition.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DataPlan {
    /// What happens in each case.
    pub script: Script,
    /// The same seed gives the same data on every platform.
    pub seed: u64,
    /// The number of cases.
    pub sessions: usize,
    /// The number of facts to ask about, as the script counts them.
    pub facts: usize,
    /// The length of a case, as the script counts it.
    pub turns: usize,
    /// The share of turns with a tool round. Only [`Script::Conversation`] takes one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_share: Option<f64>,
    /// With none, English and Chinese alternate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<Language>,
}

/// What happens in each case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Script {
    /// One long conversation, then questions on it.
    Conversation,
    /// A search through long pages, which the agent drives.
    Research,
    /// An agent's tool work with side investigations, then questions on it.
    Project,
    /// An early fact, asked for later in its conversation and in a new one.
    Recall,
    /// Facts before and after a checkpoint and a restart.
    Checkpoints,
    /// Facts that are stated, repeated, changed and forgotten.
    Lifecycle,
    /// Users with nearly the same name, whose facts must stay apart.
    Isolation,
    /// Conversations over some weeks, then questions in a new one.
    Memory,
    /// More notes than a small memory holds.
    Decay,
}

impl Default for DataPlan {
    fn default() -> Self {
        Self {
            script: Script::Conversation,
            seed: 1,
            sessions: 2,
            facts: 6,
            turns: 200,
            tool_share: None,
            language: None,
        }
    }
}
