//! The one shape that every experiment's data has: a script of messages, events and questions.

use ctxmem_message::{Message, Role};
use ctxmem_prompts::Language;
use serde::Serialize;
use xxhash_rust::xxh3::Xxh3;

use super::Event;
use super::research::Research;

/// Conversations, each with the questions that test what is remembered of it.
#[derive(Debug, Clone, PartialEq)]
pub struct Dataset {
    pub(crate) name: String,
    pub(crate) cases: Vec<Case>,
    /// What a reader left out or repaired. Not part of the hash.
    pub(crate) notes: Vec<String>,
}

/// One conversation, or one story that runs over several. Intervals are clustered by case.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub(crate) struct Case {
    pub id: String,
    pub steps: Vec<Step>,
    /// Standing rules, each a sentence of some user message, that hold to the end.
    pub rules: Vec<String>,
    /// Paths, ids and hashes that later work would need exactly.
    pub identifiers: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) enum Step {
    /// The next message. A model call is accounted for before each one of the assistant's.
    Say(Message),
    /// A question on the side: it leaves no trace in the conversation.
    Ask(Probe),
    Do(Event),
    /// The agent works on the last message with tools, until it answers.
    Research(Research),
}

/// A question, and how its context and its answer are judged.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub(crate) struct Probe {
    /// Figures are also given for each kind.
    pub kind: String,
    pub query: String,
    /// The reference answer, in any words.
    pub answer: String,
    /// The messages that hold the answer, counted from 0 over the case's [`Step::Say`]s.
    pub evidence: Vec<usize>,
    /// Spellings of the answer's value, any of which is right. Empty if it has no exact form.
    pub accept: Vec<String>,
    /// Values of look-alike facts. A reply that gives one is wrong.
    pub lookalikes: Vec<String>,
    /// Values that the fact had before it changed.
    pub stale: Vec<String>,
    /// Text that must not reach the context: another user's, or forgotten.
    pub forbidden: Vec<String>,
}

impl Dataset {
    /// The set's name, for records.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of conversations.
    pub fn len(&self) -> usize {
        self.cases.len()
    }

    /// Whether there is no conversation.
    pub fn is_empty(&self) -> bool {
        self.cases.is_empty()
    }

    /// A hash of every message and label, the same however the file was saved.
    pub fn hash(&self) -> String {
        let mut hasher = Xxh3::new();
        for case in &self.cases {
            hasher.update(&serde_json::to_vec(case).unwrap_or_default());
        }
        format!("{:032x}", hasher.digest128())
    }
}

impl Step {
    pub(crate) fn message(&self) -> Option<&Message> {
        match self {
            Self::Say(message) => Some(message),
            _ => None,
        }
    }
}

impl Case {
    /// The language that the user begins in.
    pub(crate) fn language(&self) -> Language {
        let from_user = self
            .messages()
            .filter(|message| message.role() == Role::User);
        let opening = |text: &str| format!("{}\n", &text[..text.floor_char_boundary(300)]);
        Language::detect(
            &from_user
                .take(20)
                .map(Message::text)
                .map(opening)
                .collect::<String>(),
        )
    }

    /// The definitions that go with every call.
    pub(crate) fn tools(&self) -> Vec<serde_json::Value> {
        let tools = self.steps.iter().filter_map(|step| match step {
            Step::Research(task) => Some(task.tool.clone()),
            _ => None,
        });
        tools.collect()
    }

    pub(crate) fn messages(&self) -> impl Iterator<Item = &Message> {
        self.steps.iter().filter_map(Step::message)
    }

    pub(crate) fn questions(&self) -> usize {
        let is_asked = |step: &&Step| matches!(step, Step::Ask(_) | Step::Research(_));
        self.steps.iter().filter(is_asked).count()
    }

    pub(crate) fn probes(&self) -> impl Iterator<Item = &Probe> {
        self.steps.iter().filter_map(|step| match step {
            Step::Ask(probe) => Some(probe),
            _ => None,
        })
    }
}
