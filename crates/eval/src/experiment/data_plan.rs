//! Which data an experiment generates, and how much.

use ctxmem_prompts::Language;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::data::{Dataset, Recipe, stories};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct DataPlan {
    pub script: Script,
    pub seed: u64,
    /// The number of cases.
    pub sessions: usize,
    pub facts: usize,
    pub turns: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_share: Option<f64>,
    /// With none, cases are English and Chinese by turns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<Tongue>,
}

/// What happens in each case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Script {
    /// One long conversation, then questions on it.
    Conversation,
    /// A search through long pages, which the agent drives.
    Research,
    /// An agent's tool work with side investigations, then questions on it.
    Project,
    // The rest are told in `data::stories`, each for the experiment of its name.
    Recall,
    Checkpoints,
    Lifecycle,
    Isolation,
    Memory,
    Decay,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Tongue {
    English,
    Chinese,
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

impl DataPlan {
    pub(crate) fn generate(&self) -> Result<Dataset, Error> {
        match self.script {
            Script::Conversation => self.recipe().generate(),
            Script::Research => crate::data::research::generate(self),
            Script::Project => crate::data::project::generate(self),
            Script::Recall => stories::recall::generate(self),
            Script::Checkpoints => stories::checkpoints::generate(self),
            Script::Lifecycle => stories::lifecycle::generate(self),
            Script::Isolation => stories::isolation::generate(self),
            Script::Memory => stories::memory::generate(self),
            Script::Decay => stories::decay::generate(self),
        }
    }

    /// The language of the case at `index`.
    pub(crate) fn tongue(&self, index: usize) -> Tongue {
        let by_turns = [Tongue::English, Tongue::Chinese][index % 2];
        self.language.unwrap_or(by_turns)
    }

    pub(crate) fn recipe(&self) -> Recipe {
        let language = self.language.map(|tongue| match tongue {
            Tongue::English => Language::English,
            Tongue::Chinese => Language::Chinese,
        });
        let recipe = Recipe::new(self.seed)
            .with_sessions(self.sessions)
            .with_facts(self.facts)
            .with_turns(self.turns)
            .with_language(language);
        self.tool_share
            .into_iter()
            .fold(recipe, Recipe::with_tool_share)
    }
}
