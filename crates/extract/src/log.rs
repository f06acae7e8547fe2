//! The log of turns: what the user said, and how the assistant left each turn.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Place, shorten};

/// The most that one entry holds. The rest is behind its handle.
pub const MAX_ENTRY_BYTES: usize = 10_000;
/// What an entry counts for beside its text, so that tiny ones are bounded too.
const ENTRY_OVERHEAD: usize = 32;

/// What an [`Entry`] records. Each is read from the structure of the conversation.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// A user's message.
    Request,
    /// The assistant's last words in a turn.
    Outcome {
        /// False if they came with a tool call, so that the turn was cut off or is still going on.
        is_final: bool,
    },
    /// The client reported that the user refused a call. The text is what they typed, if anything.
    Refusal {
        /// The call, on one line.
        call: String,
    },
    /// The user's answers to a question tool, with the questions.
    Answer,
    /// A plan that the user approved through a plan tool.
    Plan,
}

impl Kind {
    /// Whether the assistant wrote the text.
    pub fn is_assistants(&self) -> bool {
        matches!(self, Self::Outcome { .. } | Self::Plan)
    }
}

/// One line of the log.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// Its message.
    pub place: Place,
    /// The speaker's name, if the message has one.
    pub name: Option<String>,
    /// What it records.
    pub kind: Kind,
    /// The words, cut only past [`MAX_ENTRY_BYTES`].
    pub text: String,
}

/// The newest entries, in time order.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Log {
    /// The user's side and the assistant's, bounded apart so that long answers push out no request.
    sides: [Side; 2],
    /// The newest approved plan, which outlasts both.
    plan: Option<Arc<Entry>>,
    max_bytes: usize,
    is_whole: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Side {
    entries: VecDeque<Arc<Entry>>,
    bytes: usize,
}

impl Log {
    pub(crate) fn new(max_bytes: usize) -> Self {
        Self {
            sides: Default::default(),
            plan: None,
            max_bytes,
            is_whole: true,
        }
    }

    /// The entries, oldest first.
    pub fn entries(&self) -> Vec<&Entry> {
        let sides = self.sides.iter().flat_map(|side| &side.entries);
        let mut entries: Vec<&Entry> = sides.chain(&self.plan).map(Arc::as_ref).collect();
        entries.sort_by_key(|entry| entry.place.index);
        entries
    }

    /// Whether it still has all that the user said.
    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    pub(crate) fn push(&mut self, place: Place, name: Option<&str>, kind: Kind, text: &str) {
        let text = if kind.is_assistants() {
            shorten::ends(text.trim(), MAX_ENTRY_BYTES)
        } else {
            shorten::around_typed(text, MAX_ENTRY_BYTES)
        };
        let entry = Arc::new(Entry {
            place,
            name: name.map(String::from),
            kind,
            text,
        });
        let [users, assistants] = &mut self.sides;
        match entry.kind {
            Kind::Plan => self.plan = Some(entry),
            Kind::Outcome { .. } => {
                let mut requests = users.entries.iter().filter(|e| e.kind == Kind::Request);
                let turn = requests.next_back().map_or(0, |e| e.place.index);
                let replaced = assistants.entries.pop_back_if(|e| e.place.index >= turn);
                assistants.bytes -= replaced.map_or(0, |old| size(&old));
                assistants.push(entry, self.max_bytes);
            }
            _ => {
                // A message that was sent again, perhaps with more, before anything answered it.
                let answered = assistants.entries.back().map(|outcome| outcome.place.index);
                let is_resent = |old: &mut Arc<Entry>| {
                    [&old.kind, &entry.kind] == [&Kind::Request; 2]
                        && (old.name == entry.name && answered < Some(old.place.index))
                        && entry.text.starts_with(&old.text)
                };
                users.bytes -= users
                    .entries
                    .pop_back_if(is_resent)
                    .map_or(0, |old| size(&old));
                self.is_whole &= users.push(entry, self.max_bytes);
            }
        }
    }
}

impl Side {
    /// Returns whether all older entries still fit.
    fn push(&mut self, entry: Arc<Entry>, max_bytes: usize) -> bool {
        self.bytes += size(&entry);
        self.entries.push_back(entry);
        let all = self.entries.len();
        while self.bytes > max_bytes && self.entries.len() > 2 {
            self.bytes -= self.entries.pop_front().map_or(0, |old| size(&old));
        }
        self.entries.len() == all
    }
}

/// A long entry is seldom shown whole, so it counts for no more than a shortened one.
fn size(entry: &Entry) -> usize {
    entry.text.len().min(MAX_ENTRY_BYTES / 10) + ENTRY_OVERHEAD
}
