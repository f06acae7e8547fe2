//! From the entries of a list to messages: Anthropic results are split off, and the items of a
//! Responses reply are joined.

use std::ops::Range;

use serde_json::{Value, json};

use super::notes::note_count;
use super::source::Piece;
use super::{ReadError, normalise, ties};
use crate::message::{Envelope, Placement};
use crate::wire::responses::{self, Item};
use crate::wire::{self, anthropic};
use crate::{Dialect, Message, Role, limits};

/// A list as far as it has been read.
#[derive(Default)]
pub(super) struct List {
    /// Their ties are not set, since those depend on later messages too.
    messages: Vec<Message>,
    /// The earlier places from which reading can go on, in order.
    boundaries: Vec<Boundary>,
    end: Boundary,
    /// The bytes of the entries that were read before, which the text being read lacks.
    skipped: usize,
}

/// The start of an entry that does not go on with a reply, and what came before it.
#[derive(Clone, Copy, Default)]
struct Boundary {
    offset: usize,
    entries: usize,
    messages: usize,
    reordered: usize,
    has_summary: bool,
}

impl List {
    /// Reads `entries`, and gives all messages so far.
    pub(super) fn read(
        &mut self,
        entries: &[Piece<'_>],
        dialect: Dialect,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Message>, ReadError> {
        limits::check_count(self.end.entries + entries.len())?;
        self.messages.reserve(entries.len());
        let mut reply = None;
        for entry in entries {
            if reply.is_none() {
                self.boundaries.push(Boundary {
                    offset: self.skipped + entry.offset(),
                    messages: self.messages.len(),
                    ..self.end
                });
            }
            self.push(*entry, dialect, &mut reply)?;
            self.end.entries += 1;
        }
        self.messages.extend(reply.map(Reply::finish));

        let mut messages = self.messages.clone();
        if dialect != Dialect::OpenAiChat {
            ties::mark(&mut messages);
        }
        note_count(
            notes,
            "messages whose tool results were moved in front of their text",
            self.end.reordered,
        );
        Ok(messages)
    }

    /// The list up to the last boundary before byte `end` of its text, and where the entries up to
    /// there stand in that text.
    pub(super) fn before(&self, end: usize) -> Option<(Self, Range<usize>)> {
        let count = self.boundaries.partition_point(|at| at.offset < end);
        let (last, earlier) = self.boundaries[..count].split_last()?;
        let span = earlier.first()?.offset..last.offset;
        let list = Self {
            messages: self.messages[..last.messages].to_vec(),
            boundaries: earlier.to_vec(),
            end: *last,
            skipped: span.len(),
        };
        Some((list, span))
    }

    pub(super) fn has_boundary_at(&self, offset: usize) -> bool {
        self.boundaries.iter().rev().any(|at| at.offset == offset)
    }

    /// Its memory, without that of the messages.
    pub(super) fn heap_bytes(&self) -> usize {
        size_of_val(&self.messages[..]) + size_of_val(&self.boundaries[..])
    }

    fn push(
        &mut self,
        entry: Piece<'_>,
        dialect: Dialect,
        reply: &mut Option<Reply>,
    ) -> Result<(), ReadError> {
        let (messages, index) = (&mut self.messages, self.end.entries);
        let mut json = entry.value()?;
        let mut envelope =
            normalise::entry(&mut json, dialect).map_err(|cause| ReadError::Message {
                number: index + 1,
                line: entry.line(),
                cause,
            })?;
        // A later summary says nothing that the first and the messages after it do not.
        let is_summary = !self.end.has_summary && is_provider_summary(&json, dialect, index);
        self.end.has_summary |= is_summary;
        let is_update =
            dialect == Dialect::OpenAiResponses && json["type"] == "configuration_update";
        if is_summary || is_update {
            envelope.placement = Placement::Standing;
        }
        match dialect {
            Dialect::Anthropic
                if wire::list(&json["content"])
                    .iter()
                    .any(anthropic::is_result) =>
            {
                let blocks = wire::list(&json["content"]);
                self.end.reordered +=
                    usize::from(!blocks.is_sorted_by_key(|block| !anthropic::is_result(block)));
                split_results(json, envelope, messages);
            }
            Dialect::OpenAiResponses
                if responses::role(&json) == Role::Assistant
                    && envelope.placement != Placement::Standing =>
            {
                messages.extend(
                    reply
                        .take_if(|reply| reply.ends_before(&json))
                        .map(Reply::finish),
                );
                reply
                    .get_or_insert_with(|| Reply::new(dialect))
                    .push(json, &envelope);
            }
            _ => {
                messages.extend(reply.take().map(Reply::finish));
                messages.push(Message::from_wire(envelope, &json));
            }
        }
        Ok(())
    }
}

/// Whether the entry is the provider's own compaction, of messages that may be gone from the list.
fn is_provider_summary(json: &Value, dialect: Dialect, index: usize) -> bool {
    match (dialect, wire::list(&json["content"])) {
        (Dialect::OpenAiResponses, _) => json["type"] == "compaction",
        (Dialect::Anthropic, [block]) => index == 0 && block["type"] == "compaction",
        _ => false,
    }
}

/// The first piece keeps the other fields of the message.
fn split_results(mut json: Value, mut envelope: Envelope, messages: &mut Vec<Message>) {
    let (results, rest): (Vec<_>, Vec<_>) = anthropic::take_blocks(&mut json)
        .into_iter()
        .partition(anthropic::is_result);
    let pieces = results.into_iter().map(|result| vec![result]);
    for blocks in pieces.chain((!rest.is_empty()).then_some(rest)) {
        wire::set(&mut json, "content", blocks.into());
        messages.push(Message::from_wire(envelope.clone(), &json));
        envelope.placement = Placement::Joined;
        json = json!({"role": json["role"]});
    }
}

/// The items of one Responses reply.
struct Reply {
    envelope: Envelope,
    items: Vec<Value>,
    has_calls: bool,
}

impl Reply {
    fn new(dialect: Dialect) -> Self {
        Self {
            envelope: Envelope::new(dialect),
            items: Vec::new(),
            has_calls: false,
        }
    }

    /// Two messages in a row are two replies, unless that would part calls from their results.
    fn ends_before(&self, item: &Value) -> bool {
        let is_message = |item| Item::of(item) == Item::Message;
        !self.has_calls && is_message(item) && self.items.last().is_some_and(is_message)
    }

    fn push(&mut self, item: Value, envelope: &Envelope) {
        self.envelope.timestamp = self.envelope.timestamp.or(envelope.timestamp);
        self.envelope.pinned |= envelope.pinned;
        self.has_calls |= Item::of(&item) == Item::Call;
        self.items.push(item);
    }

    fn finish(self) -> Message {
        Message::from_wire(self.envelope, &responses::from_items(self.items))
    }
}
