//! Which sequences of messages a provider accepts.

use std::collections::HashMap;

use crate::{Dialect, Message, Part, Role};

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

/// How a run of results answers the calls before it.
struct Pairing {
    /// For each result, the index of the call it answers; `None` for an orphan or a duplicate.
    answers: Vec<Option<usize>>,
    /// The indices of the calls with no result, in order.
    unanswered: Vec<usize>,
}

/// Pairs `results` with the calls of `opener`. Calls that share an id are answered in order.
fn pair(opener: &Message, results: &[Message]) -> Pairing {
    let mut open: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, call) in opener.tool_calls().iter().enumerate().rev() {
        open.entry(call.id()).or_default().push(index);
    }
    let answers = results
        .iter()
        .map(|result| open.get_mut(result.tool_call_id()?)?.pop())
        .collect();
    let mut unanswered: Vec<usize> = open.into_values().flatten().collect();
    unanswered.sort_unstable();
    Pairing {
        answers,
        unanswered,
    }
}

/// Checks that a provider of this dialect would accept the messages in this order.
///
/// Each result pairs with a call just before it, so ids may repeat across a conversation. Calls
/// still pending at the very end are accepted.
pub fn check(messages: &[Message], dialect: Dialect) -> Result<(), OrderError> {
    check_tool_groups(messages)?;
    match dialect {
        Dialect::Anthropic => check_anthropic(messages),
        Dialect::OpenAiChat | Dialect::OpenAiResponses => Ok(()),
    }
}

fn check_tool_groups(messages: &[Message]) -> Result<(), OrderError> {
    let orphan = |index: usize| OrderError::OrphanResult {
        index,
        id: messages[index].tool_call_id().unwrap_or("").to_owned(),
    };
    let mut index = 0;
    for group in messages.chunk_by(|_, next| next.role() == Role::Tool) {
        let (opener, results) = (&group[0], &group[1..]);
        if opener.role() == Role::Tool {
            return Err(orphan(index));
        }
        let pairing = pair(opener, results);
        if let Some(result) = pairing.answers.iter().position(Option::is_none) {
            return Err(orphan(index + 1 + result));
        }
        let is_last = index + group.len() == messages.len();
        if !is_last && let Some(&call) = pairing.unanswered.first() {
            let id = opener.tool_calls()[call].id().to_owned();
            return Err(OrderError::UnansweredCall { index, id });
        }
        index += group.len();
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
