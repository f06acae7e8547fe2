//! What is known about one message.

use std::sync::OnceLock;

use ctxmem_message::{Message, Role, Timestamp};

use crate::shelf_life::Action;

pub(crate) struct Row {
    /// The message without the frames of an earlier fit.
    pub message: Message,
    /// The message with those frames, and what they cost.
    pub framed: Option<(Message, usize)>,
    /// The cost without signed thinking, which only the current turn keeps.
    pub tokens: usize,
    pub thinking: usize,
    pub action: Action,
    /// The message that opens this one's group: itself, unless it is a tool result or a client's
    /// note on one.
    pub opener: usize,
    /// The user message that opens this one's turn.
    pub turn: Option<usize>,
    /// Where the model's current line of thought began. A user message that comes with tool
    /// results opens a turn, but does not end the tool loop.
    pub thought: usize,
    /// For a tool result, which of the opener's calls it answers.
    pub answers: Option<usize>,
    /// For an opener, the calls that have no result so far.
    pub unanswered: Vec<usize>,
    /// The newest timestamp up to here.
    pub time: Option<Timestamp>,
    /// The frame that shows a pinned message once its place is gone, and its cost.
    pub pin: Option<(String, usize)>,
    /// The cost of the marker alone in place of the content.
    pub stub_tokens: OnceLock<usize>,
    /// The text with any frame inside it blanked out, since that is not the user speaking.
    pub(super) blanked: Option<String>,
    pub(super) fingerprint: u128,
    pub(super) totals: Totals,
}

impl Row {
    /// The text that facts, summaries and quotes draw on. Offsets are those of the message's text.
    pub(crate) fn words(&self) -> &str {
        self.blanked.as_deref().unwrap_or(self.message.text())
    }

    pub(crate) fn is_orphan(&self) -> bool {
        self.message.role() == Role::Tool && self.answers.is_none()
    }

    pub(crate) fn is_instruction(&self) -> bool {
        self.message.role().is_instruction()
    }

    /// Instructions and pinned messages are in every context, whole.
    pub(crate) fn always_stays(&self) -> bool {
        self.is_instruction() || self.pin.is_some()
    }

    pub(crate) fn is_quotable(&self) -> bool {
        !self.always_stays() && self.action.is_quotable()
    }
}

/// Running totals over all messages up to some point.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Totals {
    /// A hash of the content, under which results are cached.
    pub hash: u128,
    /// Instructions and pins.
    pub fixed: usize,
    /// All other messages.
    pub talk: usize,
    /// The part of `talk` that is tool calls and results.
    pub tool_use: usize,
    /// The messages as they were given.
    pub given: usize,
}
