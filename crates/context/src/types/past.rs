//! What comes from outside the conversation: memories, and quotes from the user's other
//! conversations. The caller finds them, and they stand in one frame, in time order.

use std::collections::BTreeMap;
use std::ops::Range;

use ctxmem_message::{LocalTime, Message, Timestamp};
use ctxmem_recall::{Hit, Mentions, Searchable};
use jiff::tz::Offset;
use serde::Serialize;

/// A memory to show beside the newest user message.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Remembered {
    /// The caller's name for it.
    pub id: String,
    /// Its words.
    pub text: String,
    /// When it was said.
    pub said: Option<Timestamp>,
    /// Why it is offered, for the receipt.
    pub why: String,
}

impl Remembered {
    /// A memory with no date.
    pub fn new(id: impl Into<String>, text: impl Into<String>, why: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            text: text.into(),
            said: None,
            why: why.into(),
        }
    }

    /// Shows the memory after this date.
    #[must_use]
    pub fn said(self, time: Timestamp) -> Self {
        let said = Some(time);
        Self { said, ..self }
    }
}

/// When a memory gets its room.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Priority {
    /// Before all else.
    First,
    /// Before the hits of the search, while it leaves them most of the room.
    BeforeHits,
    /// From what the hits leave.
    AfterHits,
}

/// All that may be shown from outside the conversation, for one user message.
///
/// Its turns are numbered in time order, and consecutive numbers are neighbours in a conversation.
#[derive(Debug, Clone, Default)]
pub struct Past {
    pub(crate) today: Option<LocalTime>,
    pub(crate) turns: BTreeMap<usize, PastMessage>,
    pub(crate) memories: Vec<(Remembered, Hit, Priority)>,
    pub(crate) hits: Vec<Hit>,
    pub(crate) mentions: Option<Mentions>,
}

#[derive(Debug, Clone)]
pub(crate) struct PastMessage {
    pub message: Message,
    /// The message's text without ctxmem's frames.
    pub text: String,
    pub time: Option<LocalTime>,
    pub origin: Origin,
}

#[derive(Debug, Clone)]
pub(crate) enum Origin {
    Message {
        conversation: String,
        index: usize,
    },
    Note {
        from: Option<LocalTime>,
        until: Option<LocalTime>,
    },
}

impl Past {
    /// Nothing yet, as seen at the time `now`.
    pub fn at(now: LocalTime) -> Self {
        Self {
            today: Some(now),
            ..Self::default()
        }
    }

    /// These memories as notes, best first, dated on the clock with this offset.
    pub(crate) fn of_memories(memories: Vec<Remembered>, offset: Offset) -> Self {
        let mut by_time = Vec::from_iter(0..memories.len());
        by_time.sort_by_key(|&place| memories[place].said);
        let mut turns = vec![0; memories.len()];
        for (turn, place) in by_time.into_iter().enumerate() {
            turns[place] = turn;
        }
        let mut past = Self::default();
        for (memory, turn) in memories.into_iter().zip(turns) {
            let time = memory.said.map(|said| LocalTime::new(said, offset));
            past.add_note(turn, Message::user(&memory.text), time, None..None);
            let hit = Hit::new(turn, 0..memory.text.len(), 1.0);
            past.offer(memory, hit, Priority::First);
        }
        past
    }

    /// Adds message `index` of another conversation as a turn.
    pub fn add_message(
        &mut self,
        turn: usize,
        conversation: &str,
        index: usize,
        message: Message,
        time: LocalTime,
    ) {
        let conversation = conversation.to_owned();
        let origin = Origin::Message {
            conversation,
            index,
        };
        self.add(turn, message, Some(time), origin);
    }

    /// Adds a turn that no message says in these words, with the time in which it `held`.
    pub fn add_note(
        &mut self,
        turn: usize,
        note: Message,
        time: Option<LocalTime>,
        held: Range<Option<LocalTime>>,
    ) {
        let (from, until) = (held.start, held.end);
        self.add(turn, note, time, Origin::Note { from, until });
    }

    fn add(&mut self, turn: usize, message: Message, time: Option<LocalTime>, origin: Origin) {
        let text = Searchable::of(&message).text().to_owned();
        let added = PastMessage {
            message,
            text,
            time,
            origin,
        };
        self.turns.insert(turn, added);
    }

    /// Offers a memory, after those offered so far. `hit` is the passage that says it.
    pub fn offer(&mut self, memory: Remembered, hit: Hit, priority: Priority) {
        self.memories.push((memory, hit, priority));
    }

    /// Sets what a search of the turns found, best first.
    pub fn set_hits(&mut self, hits: Vec<Hit>) {
        self.hits = hits;
    }

    /// Names the question that was searched for. If it asks for a count, an order or a list, the
    /// frame shortens hits to hold more of them, and says how many it leaves out.
    pub fn set_question(&mut self, question: &str) {
        self.mentions = Mentions::asked_by(question);
    }

    /// Only what the search found in messages, for a caller that lists the memories itself.
    #[must_use]
    pub fn without_memories(mut self) -> Self {
        let is_message = |turn: &PastMessage| matches!(turn.origin, Origin::Message { .. });
        self.hits
            .retain(|hit| self.turns.get(&hit.turn).is_some_and(is_message));
        self.memories.clear();
        self
    }

    /// Whether it offers nothing.
    pub fn is_empty(&self) -> bool {
        self.memories.is_empty() && self.hits.is_empty()
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        let turns = self.turns.values().map(|turn| 2 * turn.text.len());
        turns.sum::<usize>() + size_of_val(&self.hits[..])
    }
}
