//! From the entries of a list to messages: Anthropic results are split off, and the items of a
//! Responses reply are joined.

use serde_json::{Value, json};

use super::notes::note_count;
use super::source::Piece;
use super::{ReadError, normalise, ties};
use crate::message::{Envelope, Placement};
use crate::wire::responses::{self, Item};
use crate::wire::{self, anthropic};
use crate::{Dialect, Message, Role, limits};

pub(super) fn read(
    entries: &[Piece<'_>],
    dialect: Dialect,
    notes: &mut Vec<String>,
) -> Result<Vec<Message>, ReadError> {
    limits::check_count(entries.len())?;
    let mut messages = Vec::with_capacity(entries.len());
    let mut reply: Option<Reply> = None;
    let (mut reordered, mut has_summary) = (0, false);
    for (index, entry) in entries.iter().enumerate() {
        let mut json = entry.value()?;
        let mut envelope =
            normalise::entry(&mut json, dialect).map_err(|cause| ReadError::Message {
                number: index + 1,
                line: entry.line(),
                cause,
            })?;
        // A later summary says nothing that the first and the messages after it do not.
        let is_summary = !has_summary && is_provider_summary(&json, dialect, index);
        has_summary |= is_summary;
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
                reordered +=
                    usize::from(!blocks.is_sorted_by_key(|block| !anthropic::is_result(block)));
                split_results(json, envelope, &mut messages);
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
    }
    messages.extend(reply.map(Reply::finish));
    if dialect != Dialect::OpenAiChat {
        ties::mark(&mut messages);
    }
    note_count(
        notes,
        "messages whose tool results were moved in front of their text",
        reordered,
    );
    Ok(messages)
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
