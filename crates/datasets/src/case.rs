//! The one shape that every experiment's data has: a script of messages, events and questions.

use ctxmem_message::Message;
use serde::Serialize;

use crate::research::Research;
use crate::{Event, Probe};

/// One conversation, or one story that runs over several.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Case {
    /// Its name, which is unique in its data set.
    pub id: String,
    /// What happens, in order.
    pub steps: Vec<Step>,
    /// Standing rules, each a sentence of some user message, that hold to the end.
    pub rules: Vec<String>,
    /// Paths, ids and hashes that later work would need exactly.
    pub identifiers: Vec<String>,
}

/// One thing that happens in a case.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum Step {
    /// The next message.
    Say(Message),
    /// A question on the side: it leaves no trace in the conversation.
    Ask(Probe),
    /// Something other than talk.
    Do(Event),
    /// The agent works on the last message with tools, until it answers.
    Research(Research),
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
    /// The definitions of the tools that go with every model call.
    pub fn tools(&self) -> Vec<serde_json::Value> {
        let tools = self.steps.iter().filter_map(|step| match step {
            Step::Research(task) => Some(task.tool.clone()),
            _ => None,
        });
        tools.collect()
    }

    /// The messages, in order.
    pub fn messages(&self) -> impl Iterator<Item = &Message> {
        self.steps.iter().filter_map(Step::message)
    }

    /// The number of questions and research tasks.
    pub fn questions(&self) -> usize {
        let is_asked = |step: &&Step| matches!(step, Step::Ask(_) | Step::Research(_));
        self.steps.iter().filter(is_asked).count()
    }

    /// The questions, in order.
    pub fn probes(&self) -> impl Iterator<Item = &Probe> {
        self.steps.iter().filter_map(|step| match step {
            Step::Ask(probe) => Some(probe),
            _ => None,
        })
    }
}
