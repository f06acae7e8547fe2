//! Which sequences of messages a provider accepts.

use std::collections::{HashMap, VecDeque};

use crate::{Dialect, Message, Part, Role, Tie};

/// Why a provider would refuse a conversation. An `index` counts from 0; the text counts from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OrderError {
    /// The conversation goes on although a call has no result.
    #[error("message {}: tool call {id:?} has no result right after it", index + 1)]
    UnansweredCall {
        /// The message that makes the call.
        index: usize,
        /// The call's id.
        id: String,
    },
    /// A result answers no call just before it, or one that is answered already.
    #[error("message {}: the result for {id:?} answers no open call just before it", index + 1)]
    OrphanResult {
        /// The tool message.
        index: usize,
        /// The id that it gives.
        id: String,
    },
    /// Anthropic wants a user message first.
    #[error("message {}: an Anthropic conversation must start with a user message", index + 1)]
    FirstIsNotUser {
        /// The first message after the system prompt.
        index: usize,
    },
    /// Anthropic refuses empty messages and blank text blocks.
    #[error("message {}: Anthropic refuses empty text", index + 1)]
    EmptyText {
        /// The message.
        index: usize,
    },
}

/// Checks that a provider of this dialect would accept the messages in this order.
///
/// Each result pairs with a call just before it, so ids may repeat across a conversation. Calls
/// still pending at the very end are accepted, and so is what a [`Tie`] explains.
pub fn check(messages: &[Message], dialect: Dialect) -> Result<(), OrderError> {
    check_tool_groups(messages)?;
    match dialect {
        Dialect::Anthropic => check_anthropic(messages),
        Dialect::OpenAiChat | Dialect::OpenAiResponses => Ok(()),
    }
}

fn check_tool_groups(messages: &[Message]) -> Result<(), OrderError> {
    let joins =
        |_: &Message, next: &Message| next.role() == Role::Tool || next.tie() == Tie::Previous;
    let mut start = 0;
    for group in messages.chunk_by(joins) {
        // Calls that share an id are answered in order.
        let mut open: HashMap<&str, VecDeque<(usize, usize)>> = HashMap::new();
        for (index, message) in (start..).zip(group) {
            for (place, call) in message.tool_calls().iter().enumerate() {
                open.entry(call.id()).or_default().push_back((index, place));
            }
            if message.role() == Role::Tool {
                let id = message.tool_call_id().unwrap_or("");
                let call = open.get_mut(id).and_then(VecDeque::pop_front);
                if call.is_none() && message.tie() == Tie::None {
                    let id = id.to_owned();
                    return Err(OrderError::OrphanResult { index, id });
                }
            }
        }
        start += group.len();
        let call = |(index, place): (usize, usize)| &messages[index].tool_calls()[place];
        let unanswered = open.into_values().flatten();
        let first = unanswered.filter(|&at| call(at).needs_result()).min();
        if let Some(at) = first.filter(|_| start < messages.len()) {
            let (index, id) = (at.0, call(at).id().to_owned());
            return Err(OrderError::UnansweredCall { index, id });
        }
    }
    Ok(())
}

fn check_anthropic(messages: &[Message]) -> Result<(), OrderError> {
    let Some(first) = messages.iter().position(|m| !m.role().is_instruction()) else {
        return Ok(());
    };
    if messages[first].role() != Role::User {
        return Err(OrderError::FirstIsNotUser { index: first });
    }
    match messages[first..].iter().position(has_empty_text) {
        Some(offset) => Err(OrderError::EmptyText {
            index: first + offset,
        }),
        None => Ok(()),
    }
}

fn has_empty_text(message: &Message) -> bool {
    // Messages of other dialects lose their blank blocks when they are written.
    if message.dialect() == Dialect::Anthropic && message.view().has_blank_block {
        return true;
    }
    let is_blank = |part: &Part| part.as_text().is_some_and(|text| text.trim().is_empty());
    message.role() != Role::Tool
        && message.tool_calls().is_empty()
        && message.parts().iter().all(is_blank)
}

/// How many instructions open the conversation.
pub fn opening(messages: &[Message]) -> usize {
    let is_instruction = |message: &&Message| message.role().is_instruction();
    messages.iter().take_while(is_instruction).count()
}
