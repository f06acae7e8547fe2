//! What is known about one message.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use ctxmem_message::{LocalTime, Message, Role, Tie, ToolCall};
use serde::{Deserialize, Serialize};

use super::frame;
use super::handle::Handle;
use super::shelf_life::Action;

/// How [`Row::unanswered`] holds a call: by the hash of its id, so that a result finds it at once.
pub(crate) fn call_key(opener: &Message, call: usize) -> (u64, usize) {
    let id = opener.tool_calls()[call].id();
    (xxhash_rust::xxh3::xxh3_64(id.as_bytes()), call)
}

/// The call that a tool result answers.
pub(crate) struct Answered {
    /// The message that made the call, which shares its content with that message's row.
    pub opener: Message,
    /// The index of that message.
    pub index: usize,
    pub call: usize,
    /// Whether the shelf-life table lets that message be quoted.
    pub is_quotable: bool,
}

/// A loaded message, with its place, its cost and its shelf life.
pub(crate) struct Row {
    pub index: usize,
    /// The message without the frames of an earlier fit.
    pub message: Message,
    /// The message with those frames, and what they cost.
    pub framed: Option<(Message, usize)>,
    /// The cost without signed thinking, which only the current turn keeps.
    pub tokens: usize,
    /// The cost of that thinking.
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
    pub answers: Option<Answered>,
    /// For an opener, the calls that have no result so far.
    pub unanswered: BTreeSet<(u64, usize)>,
    /// The newest timestamp up to here.
    pub time: Option<LocalTime>,
    /// The frame that shows a pinned message once its place is gone, and its cost.
    pub pin: Option<(String, usize)>,
    /// The pin holds only the project's instructions, and the rest is a message like any other.
    pub is_partly_pinned: bool,
    /// Whether a context may show its handle.
    pub shows_handle: bool,
    /// The cost of the marker alone in place of the content.
    pub stub_tokens: OnceLock<usize>,
    /// The length of the `[COMPRESSED]` line that the text starts with, if it is a stand-in already.
    pub marker_len: Option<usize>,
    /// The text with any frame inside it blanked out, since that is not the user speaking.
    pub blanked: Option<String>,
    /// The same for the message as it was given, if frames were taken out of it.
    pub blanked_as_given: Option<String>,
    pub fingerprint: u128,
    /// The totals up to and including this message.
    pub totals: Totals,
}

impl Row {
    pub(crate) fn heap_bytes(&self) -> usize {
        let framed = self.framed.as_ref().map(|(framed, _)| framed.heap_bytes());
        let pin = self.pin.as_ref().map(|(frame, _)| frame);
        let texts = [pin, self.blanked.as_ref(), self.blanked_as_given.as_ref()];
        let texts: usize = texts.into_iter().flatten().map(String::len).sum();
        size_of::<Self>() + self.message.heap_bytes() + framed.unwrap_or(0) + texts
    }

    /// The text that facts and summaries draw on. Offsets are those of the message's text.
    pub(crate) fn words(&self) -> &str {
        self.blanked.as_deref().unwrap_or(self.message.text())
    }

    /// The text that hits point into: [`words`](Self::words), at the offsets of the original.
    pub(crate) fn searched(&self) -> &str {
        self.blanked_as_given.as_deref().unwrap_or(self.words())
    }

    /// The marker of a message that is a stand-in already, and the text under it.
    pub(crate) fn marked(&self) -> Option<(&str, &str)> {
        let (marker, rest) = self.message.text().split_at_checked(self.marker_len?)?;
        Some((marker, rest.strip_prefix('\n').unwrap_or(rest)))
    }

    /// The [`words`](Self::words) without the marker of an earlier fit.
    pub(crate) fn body(&self) -> &str {
        self.marked().map_or(self.words(), |(_, body)| body)
    }

    /// The call that this message is the result of.
    pub(crate) fn call(&self) -> Option<&ToolCall> {
        let answered = self.answers.as_ref()?;
        answered.opener.tool_calls().get(answered.call)
    }

    /// Who a quote from this message is attributed to.
    pub(crate) fn speaker(&self) -> String {
        match (self.message.role(), self.call()) {
            (Role::Tool, Some(call)) => format!("tool {}", frame::name(call.name())),
            _ => frame::speaker(&self.message),
        }
    }

    pub(crate) fn handle(&self) -> Handle {
        Handle::of_one(self.index, self.fingerprint)
    }

    pub(crate) fn shown_handle(&self) -> Option<Handle> {
        self.shows_handle.then(|| self.handle())
    }

    pub(crate) fn opens_turn(&self) -> bool {
        self.turn == Some(self.index)
    }

    /// A tool result that answers no call. No provider accepts one, so it is left out.
    pub(crate) fn is_orphan(&self) -> bool {
        self.message.role() == Role::Tool
            && self.answers.is_none()
            && self.message.tie() == Tie::None
    }

    /// A system message for one turn only is none: it goes with the message that it follows.
    pub(crate) fn is_instruction(&self) -> bool {
        self.message.role().is_instruction() && !self.message.is_turn_scoped()
    }

    /// The most that assembly may add to keep the message valid once its neighbours are gone.
    pub(crate) fn repair_reserve(&self) -> usize {
        match self.message.tie() {
            Tie::AsyncCall => 120,
            _ if self.message.is_configuration_update() => 16,
            _ => 0,
        }
    }

    /// Instructions and pinned messages are in every context, whole.
    pub(crate) fn always_stays(&self) -> bool {
        self.is_instruction() || self.pin.is_some() && !self.is_partly_pinned
    }

    pub(crate) fn is_quotable(&self) -> bool {
        !self.always_stays() && self.action.is_quotable()
    }

    pub(crate) fn trace(&self) -> Trace {
        Trace {
            fingerprint: self.fingerprint,
            totals: self.totals,
            opener: self.opener,
            turn: self.turn,
            thought: self.thought,
            time: self.time,
            is_result: self.message.role() == Role::Tool,
        }
    }
}

/// What handles, totals and the next message need of a row, without its message.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Trace {
    pub fingerprint: u128,
    pub totals: Totals,
    pub opener: usize,
    pub turn: Option<usize>,
    pub thought: usize,
    pub time: Option<LocalTime>,
    pub is_result: bool,
}

/// Running totals over all messages up to some point.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Totals {
    /// A hash of the content, under which results are cached.
    pub hash: u128,
    /// Instructions and pins.
    pub fixed: usize,
    /// All other messages: the talk, which compaction may cut.
    pub talk: usize,
    /// The part of `talk` that is tool calls and results.
    pub tool_use: usize,
    /// How many messages of `talk` are the user's.
    pub requests: usize,
    /// How many are tool results.
    pub results: usize,
    /// The messages as they were given.
    pub given: usize,
}

impl Totals {
    /// Whether most of the conversation is tool use.
    pub(crate) fn is_work(self) -> bool {
        self.tool_use * 2 > self.talk
    }
}

/// One cache key from several hashes and numbers.
pub(crate) fn combined_hash(parts: &[u128]) -> u128 {
    let bytes: Vec<u8> = parts.iter().flat_map(|part| part.to_le_bytes()).collect();
    xxhash_rust::xxh3::xxh3_128(&bytes)
}
