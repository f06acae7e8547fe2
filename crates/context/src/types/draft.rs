//! What a strategy chooses, before it is made valid, counted and given a receipt.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use ctxmem_message::Message;
use ctxmem_message::frame::FrameKind;
use serde::{Deserialize, Serialize};

use super::frame::{self, Heading};
use super::receipt::{Fact, Fate, Quote};
use super::summary::Summary;

/// A strategy's choice of messages and notes.
///
/// Whatever the draft says, the context gets the system messages, the working state, the pins and
/// the newest message; tool calls keep their results; and a turn keeps the user message that opened
/// it. If the whole is over the budget, fitting fails.
#[derive(Default)]
pub struct Draft {
    pub(crate) kept: Vec<Range<usize>>,
    pub(crate) forms: BTreeMap<usize, Form>,
    pub(crate) notes: Arc<Notes>,
    pub(crate) recalled: Recalled,
    /// By request, the finished turns that stay as they were sent, with what each recalled.
    pub(crate) finished: BTreeMap<usize, Recalled>,
    pub(crate) stand_in_summaries: Vec<Arc<Summary>>,
    pub(crate) compactions: usize,
    /// Frames of an earlier fit stay where they are.
    pub(crate) untouched: bool,
    /// What kept a strategy that only cuts from going further back.
    pub(crate) limit: Option<Limit>,
}

#[derive(Clone, Copy)]
pub(crate) enum Limit {
    Room,
    Turns,
}

/// The shorter forms that a compaction wrote, by message.
pub(crate) type Forms = BTreeMap<usize, (Message, Fate)>;

/// How a kept message is made smaller.
pub(crate) enum Form {
    Capped(usize),
    Ready(Message, Fate),
}

/// The stable front of a context.
#[derive(Default, Clone)]
pub(crate) struct Notes {
    pub facts: String,
    pub summary: String,
    pub index: String,
    pub kept_facts: Vec<Fact>,
    pub overflow: Vec<Fact>,
    pub summaries: Vec<Arc<Summary>>,
}

impl Notes {
    pub(crate) fn frame(&self) -> Option<String> {
        let sections = [&self.facts, &self.summary, &self.index].map(String::as_str);
        let sections: Vec<&str> = sections
            .into_iter()
            .filter(|text| !text.is_empty())
            .collect();
        (!sections.is_empty()).then(|| FrameKind::Notes.wrap(&sections.join("\n")))
    }
}

/// What stands in front of the newest user message.
#[derive(Default, Clone, Serialize, Deserialize)]
pub(crate) struct Recalled {
    pub frame: Option<String>,
    pub quotes: Vec<Quote>,
    /// Whether the frame says what day it is.
    pub tells_date: bool,
}

impl Draft {
    /// A draft that keeps only what always stays.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn untouched(len: usize) -> Self {
        Self {
            untouched: true,
            ..Self::new().keep(0..len)
        }
    }

    /// With these entries of an earlier fit's notes, as they stand.
    pub(crate) fn with_carried(self, entries: Vec<&(Heading, String)>) -> Self {
        let section = |heading: Heading| {
            let under = entries.iter().filter(|(over, _)| *over == heading);
            heading.over(&under.map(|(_, entry)| entry).collect::<Vec<_>>())
        };
        let facts = [section(Heading::Log), section(Heading::Work)].join("\n");
        let notes = Notes {
            facts: facts.trim().to_owned(),
            summary: section(Heading::Summary),
            index: section(Heading::Index),
            ..Notes::default()
        };
        Self {
            notes: Arc::new(notes),
            ..self
        }
    }

    /// Keeps these messages, counted from 0.
    pub fn keep(mut self, messages: Range<usize>) -> Self {
        self.kept.push(messages);
        self
    }

    /// Keeps message `index`, cut to `max_tokens` under a `[COMPRESSED]` marker if it is larger.
    /// System messages, pins and a newest message from the user are never cut.
    pub fn shorten(mut self, index: usize, max_tokens: usize) -> Self {
        self.forms.insert(index, Form::Capped(max_tokens));
        self.keep(index..index.saturating_add(1))
    }

    /// Adds a line to the notes in front of the kept messages.
    pub fn note(mut self, text: &str) -> Self {
        let notes = Arc::make_mut(&mut self.notes);
        if notes.summary.is_empty() {
            notes.summary += Heading::Summary.line();
        }
        notes.summary += &format!("\n- {}", frame::entry(text));
        self
    }

    /// Adds a summary from [`View::summary`](crate::View::summary) to those notes.
    pub fn summary(mut self, summary: Arc<Summary>) -> Self {
        for point in summary.points() {
            self = self.note(point);
        }
        Arc::make_mut(&mut self.notes).summaries.push(summary);
        self
    }
}
