//! Long-term memories in a context: the caller finds them, and they get a slot of their own.

use ctxmem_message::{LocalTime, Timestamp};
use jiff::tz::Offset;
use serde::Serialize;

use crate::View;
use crate::frame::{self, FrameKind};
use crate::view::JOIN;
use crate::wording::day;

const INTRODUCTION: &str = "Noted about the user at other times, oldest first:";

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

    fn line(&self, offset: Offset) -> String {
        let date = self
            .said
            .map(|time| format!("{}: ", day(LocalTime::new(time, offset))));
        format!("- {}{}", date.unwrap_or_default(), frame::entry(&self.text))
    }
}

/// The memories that one context shows.
#[derive(Default)]
pub(crate) struct Shown {
    pub frame: Option<String>,
    pub memories: Vec<Remembered>,
}

/// The most of their slot that the offered memories can take.
pub(crate) fn most_tokens(view: &View) -> usize {
    let counter = &view.history.counter;
    match write(view, view.memories) {
        Some(frame) => (counter.text(&frame) + overhead(view)).min(view.settings.memory_room),
        None => 0,
    }
}

/// The best of the offered memories that fit in `room`, but for those that `is_in_context`.
pub(crate) fn choose(view: &View, room: usize, is_in_context: impl Fn(&str) -> bool) -> Shown {
    let counter = &view.history.counter;
    let room = room.min(most_tokens(view)).saturating_sub(overhead(view));
    let mut left = room.saturating_sub(counter.text(&FrameKind::Memories.wrap(INTRODUCTION)));
    let mut memories = Vec::new();
    for memory in view.memories.iter().filter(|m| !is_in_context(&m.text)) {
        if let Some(rest) = left.checked_sub(counter.text(&memory.line(offset(view)))) {
            left = rest;
            memories.push(memory.clone());
        }
    }
    // Costs were added up piece by piece, which is close but not exact.
    loop {
        let frame = write(view, &memories);
        if frame.as_ref().is_none_or(|text| counter.text(text) <= room) {
            return Shown { frame, memories };
        }
        memories.pop();
    }
}

fn overhead(view: &View) -> usize {
    JOIN + view.history.counter.text(frame::SEPARATOR)
}

/// A memory keeps no offset, so it is dated on the clock of the user's newest message.
fn offset(view: &View) -> Offset {
    let history = view.history;
    let asked = history[history.len() - 1]
        .turn
        .and_then(|turn| history[turn].time);
    view.settings
        .now(asked)
        .map_or(Offset::UTC, LocalTime::offset)
}

/// Oldest first, so that a later word on the same thing comes later.
fn write(view: &View, memories: &[Remembered]) -> Option<String> {
    let mut ordered: Vec<&Remembered> = memories.iter().collect();
    ordered.sort_by_key(|memory| memory.said);
    let lines: Vec<String> = ordered.iter().map(|m| m.line(offset(view))).collect();
    let body = format!("{INTRODUCTION}\n{}", lines.join("\n"));
    (!lines.is_empty()).then(|| FrameKind::Memories.wrap(&body))
}
