//! The message type, its constructors and its accessors.

use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::wire::content::CACHE_MARKS;
use crate::wire::{self, View};
use crate::{Dialect, LocalTime, Part, Role, Tie, Timestamp, ToolCall};

/// One message, in one shape for every dialect. Cloning it copies a pointer.
///
/// The shape is that of OpenAI Chat: an assistant message holds all the calls of one reply, and a
/// tool message holds exactly one result. A message keeps the JSON it was read from, so whatever
/// is not edited is written back as it came.
#[derive(Clone)]
pub struct Message(Arc<Inner>);

struct Inner {
    envelope: Envelope,
    /// Text, since a parsed tree takes several times the memory.
    json: Box<str>,
    view: View,
    /// Empty unless there are several text parts.
    joined_text: Box<str>,
    fingerprint: OnceLock<u128>,
    may_have_cache_marks: OnceLock<bool>,
}

/// What is known of a message besides its JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Envelope {
    pub(crate) dialect: Dialect,
    pub(crate) placement: Placement,
    /// A name given in a dialect that has no field for one.
    pub(crate) name: Option<Box<str>>,
    pub(crate) timestamp: Option<LocalTime>,
    pub(crate) pinned: bool,
    /// A log says that the call failed; OpenAI Chat has no field for that.
    pub(crate) failed: bool,
    pub(crate) tie: Tie,
    /// Its thinking blocks are in Anthropic's shape, but are not Claude's.
    pub(crate) unbound: bool,
}

impl Envelope {
    pub(crate) fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            placement: Placement::Listed,
            name: None,
            timestamp: None,
            pinned: false,
            failed: false,
            tie: Tie::None,
            unbound: false,
        }
    }
}

/// Where a message stood in its request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Placement {
    /// It opened an entry of the list of messages.
    #[default]
    Listed,
    /// It shared an Anthropic user message with the tool result before it.
    Joined,
    /// It was a field of the body: `system`, `instructions`, or `input` as a string.
    TopLevel,
    /// It was an entry that holds for all that follows, so it counts as an instruction: a change of
    /// settings, or the provider's summary of messages that the list no longer has.
    Standing,
}

impl Message {
    /// A system message.
    pub fn system(text: impl Into<String>) -> Self {
        Self::plain(Role::System, text.into())
    }

    /// A user message.
    pub fn user(text: impl Into<String>) -> Self {
        Self::plain(Role::User, text.into())
    }

    /// An assistant message.
    pub fn assistant(text: impl Into<String>) -> Self {
        Self::plain(Role::Assistant, text.into())
    }

    /// The result of the call with this id.
    pub fn tool_result(call_id: impl Into<String>, text: impl Into<String>) -> Self {
        let json = json!({"role": "tool", "tool_call_id": call_id.into(), "content": text.into()});
        Self::from_wire(Envelope::new(Dialect::OpenAiChat), &json)
    }

    /// A stand-in result for this message's call at index `call`, of the type that the call needs.
    ///
    /// A Responses computer call gets a blank screenshot and a tool search gets no tools, since
    /// their results have no place for `text`. With no such call, the result's id is empty.
    pub fn result_for(&self, call: usize, text: &str) -> Self {
        match (self.tool_calls().get(call), self.dialect()) {
            (Some(call), dialect @ Dialect::OpenAiResponses) => Self::from_wire(
                Envelope::new(dialect),
                &wire::outputs::placeholder(call, text),
            ),
            (call, _) => Self::tool_result(call.map_or("", ToolCall::id), text),
        }
    }

    fn plain(role: Role, text: String) -> Self {
        let json = json!({"role": role, "content": text});
        Self::from_wire(Envelope::new(Dialect::OpenAiChat), &json)
    }

    pub(crate) fn from_wire(envelope: Envelope, json: &Value) -> Self {
        let mut view = wire::view(envelope.dialect, json);
        if envelope.placement == Placement::Standing {
            view.role = Role::System;
        }
        for part in &mut view.parts {
            if let Part::Thinking(thinking) = part {
                thinking.signed &= !envelope.unbound;
            }
        }
        let texts = || view.parts.iter().filter_map(Part::as_text);
        let joined_text = match texts().count() {
            0 | 1 => Box::default(),
            _ => texts().collect::<Vec<_>>().join("\n").into(),
        };
        Self(Arc::new(Inner {
            envelope,
            json: wire::compact(json).as_str().into(),
            view,
            joined_text,
            fingerprint: OnceLock::new(),
            may_have_cache_marks: OnceLock::new(),
        }))
    }

    /// Names the speaker. Only OpenAI Chat has a field for it; other dialects do not write it.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        let name = name.into();
        match self.dialect() {
            Dialect::OpenAiChat => self.edited(|json| wire::set(json, "name", name.into())),
            _ => self.with_envelope(|envelope| envelope.name = Some(name.into())),
        }
    }

    /// Says when the message was written, in UTC.
    #[must_use]
    pub fn with_timestamp(self, timestamp: Timestamp) -> Self {
        self.with_local_time(timestamp.into())
    }

    /// Says when the message was written, on its speaker's clock.
    #[must_use]
    pub fn with_local_time(self, time: LocalTime) -> Self {
        self.with_envelope(|envelope| envelope.timestamp = Some(time))
    }

    /// Says whether the message must stay in every context.
    #[must_use]
    pub fn with_pinned(self, pinned: bool) -> Self {
        self.with_envelope(|envelope| envelope.pinned = pinned)
    }

    /// Replaces the tool calls of an assistant message. Other roles make none and stay as they are.
    #[must_use]
    pub fn with_tool_calls(self, calls: Vec<ToolCall>) -> Self {
        if self.role() != Role::Assistant {
            return self;
        }
        self.edited(|json| wire::set_calls(self.dialect(), json, &calls))
    }

    /// The message read again, since some of the envelope decides what its JSON means.
    pub(crate) fn reread(&self, change: impl FnOnce(&mut Envelope)) -> Self {
        let mut envelope = self.envelope().clone();
        change(&mut envelope);
        Self::from_wire(envelope, &self.to_json())
    }

    fn with_envelope(mut self, change: impl FnOnce(&mut Envelope)) -> Self {
        if let Some(inner) = Arc::get_mut(&mut self.0) {
            change(&mut inner.envelope);
            inner.fingerprint = OnceLock::new();
            return self;
        }
        self.reread(change)
    }

    pub(crate) fn edited(&self, change: impl FnOnce(&mut Value)) -> Self {
        let mut json = self.to_json();
        change(&mut json);
        Self::from_wire(self.envelope().clone(), &json)
    }

    /// Who the message is from.
    pub fn role(&self) -> Role {
        self.0.view.role
    }

    /// The speaker's name or, on some tool results, the tool's.
    pub fn name(&self) -> Option<&str> {
        self.0
            .envelope
            .name
            .as_deref()
            .or(self.0.view.name.as_deref())
    }

    /// When the message was written.
    pub fn timestamp(&self) -> Option<Timestamp> {
        self.local_time().map(LocalTime::timestamp)
    }

    /// When the message was written, in the offset that it was stamped with.
    pub fn local_time(&self) -> Option<LocalTime> {
        self.0.envelope.timestamp
    }

    /// Whether the message must stay in every context.
    pub fn is_pinned(&self) -> bool {
        self.0.envelope.pinned
    }

    /// All text parts, joined by `"\n"`. Thinking and calls are not text.
    pub fn text(&self) -> &str {
        match &*self.0.joined_text {
            "" => self.parts().iter().find_map(Part::as_text).unwrap_or(""),
            joined => joined,
        }
    }

    /// The content in order. Empty text makes no part.
    pub fn parts(&self) -> &[Part] {
        &self.0.view.parts
    }

    /// The calls that an assistant message makes.
    pub fn tool_calls(&self) -> &[ToolCall] {
        &self.0.view.calls
    }

    /// The id of the call that a tool message answers.
    pub fn tool_call_id(&self) -> Option<&str> {
        self.0.view.call_id.as_deref()
    }

    /// Whether this is a tool result flagged as an error.
    pub fn is_error(&self) -> bool {
        self.0.view.is_error || self.0.envelope.failed
    }

    /// How it depends on the messages that stood before it when it was read.
    pub fn tie(&self) -> Tie {
        self.0.envelope.tie
    }

    /// Whether this is an Anthropic system message that the model sees only until the next user
    /// message or tool result.
    pub fn is_turn_scoped(&self) -> bool {
        self.0.view.is_turn_scoped
    }

    /// Whether this is a Responses `configuration_update` item.
    pub fn is_configuration_update(&self) -> bool {
        self.0.envelope.placement == Placement::Standing
            && matches!(self.parts(), [Part::Other(item)] if item.kind() == "configuration_update")
    }

    /// Whether the message holds Claude's `thinking` or `redacted_thinking` blocks. Those of other
    /// models, such as DeepSeek's, do not count: they stay valid after an edit, and must be sent back.
    pub fn has_signed_thinking(&self) -> bool {
        self.parts()
            .iter()
            .any(|part| matches!(part, Part::Thinking(thinking) if thinking.is_signed()))
    }

    /// The dialect it was read in. Constructed messages are OpenAI Chat, and can be written in any.
    pub fn dialect(&self) -> Dialect {
        self.0.envelope.dialect
    }

    /// The wire form in the message's own dialect, without `timestamp` and `pinned`.
    ///
    /// This is one object, except that a Responses reply of several items is an array of them. An
    /// Anthropic tool result is a user message with that one block, and a top-level `system` or
    /// `instructions` is a message with the role `system`.
    pub fn to_json(&self) -> Value {
        wire::reparse(&self.0.json)
    }

    /// About how much memory it holds, in bytes. Its clones share that.
    pub fn heap_bytes(&self) -> usize {
        let Inner {
            json,
            view,
            joined_text,
            ..
        } = &*self.0;
        // Each part and call has allocations of its own, with a copy of what the JSON says.
        let pieces = view.parts.len() + view.calls.len();
        size_of::<Inner>() + 2 * json.len() + joined_text.len() + 160 * pieces
    }

    pub(crate) fn cached_fingerprint(&self) -> &OnceLock<u128> {
        &self.0.fingerprint
    }

    /// Whether its JSON names a cache mark anywhere. A proxy asks that of every message on every turn.
    pub(crate) fn may_have_cache_marks(&self) -> bool {
        let search = || CACHE_MARKS.iter().any(|key| self.json_text().contains(key));
        *self.0.may_have_cache_marks.get_or_init(search)
    }

    pub(crate) fn json_text(&self) -> &str {
        &self.0.json
    }

    pub(crate) fn envelope(&self) -> &Envelope {
        &self.0.envelope
    }

    pub(crate) fn view(&self) -> &View {
        &self.0.view
    }
}

impl PartialEq for Message {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || (self.0.envelope == other.0.envelope && self.0.json == other.0.json)
    }
}

impl Eq for Message {}

impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Message")
            .field("json", &format_args!("{}", self.json_text()))
            .field("envelope", self.envelope())
            .finish()
    }
}
