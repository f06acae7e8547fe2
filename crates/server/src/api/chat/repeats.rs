//! Knowing a message that is sent again, by the id that its client gave it.
//!
//! Before a message is stored, a label notes where it will go. Whatever moment a server dies at, the
//! log at that place then shows how far the turn got.

use ctxmem_message::{Message, Role};
use ctxmem_store::Conversation;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed, xxh3_128};

use crate::failure::{Code, Outcome};

/// More than the tool rounds of one turn add.
const MAX_TURN_MESSAGES: usize = 512;

/// A shorter id may be a counter, which another client has too.
const UNIQUE_ID_BYTES: usize = 16;

/// Where a message goes that names no conversation, so that its retry goes there too. With no user
/// named either, only an id that is unique can tell a retry from another client.
pub(super) fn conversation_for(id: &str, text: &str, is_named: bool) -> Option<String> {
    let hash = xxh3_64_with_seed(text.as_bytes(), xxh3_64(id.as_bytes()));
    (is_named || id.len() >= UNIQUE_ID_BYTES).then(|| format!("chat-{:012x}", hash >> 16))
}

/// The stored reply to the message with this id. If there is none, notes where the message will go.
pub(super) async fn earlier_reply(
    conversation: &Conversation,
    id: &str,
    text: &str,
) -> Outcome<Option<String>> {
    // The label's name and value are a stored format.
    let label = format!("ctxmem.chat.{:032x}", xxh3_128(id.as_bytes()));
    let length = conversation.info().await?.messages;
    if let Some(place) = conversation
        .label(&label)
        .await?
        .and_then(|place| place.parse::<usize>().ok())
    {
        let since = conversation
            .originals(place..place.saturating_add(MAX_TURN_MESSAGES))
            .await?;
        let mut turns = since.chunk_by(|_, next| next.role() != Role::User);
        match turns.find(|turn| turn[0].role() == Role::User) {
            Some([said, .., last]) if said.text() == text && is_reply(last) => {
                return Ok(Some(last.text().to_owned()));
            }
            Some(turn @ [said, .., last]) if said.text() == text => {
                // It goes on from its last tool result, unless words of it were forgotten since.
                let start = length.saturating_sub(turn.len());
                let newest = conversation.messages(start..start + 1).await?;
                let is_newest = turns.next().is_none() && newest.first() == Some(said);
                if last.role() == Role::Tool && is_newest {
                    return Ok(None);
                }
                return Err(Code::Conflict.because(
                    "the message is stored, but its turn broke off and cannot be taken up: send a new one",
                ));
            }
            _ => {}
        }
    }
    // A message that is still unanswered is not stored again.
    let last = conversation
        .messages(length.saturating_sub(1)..length)
        .await?;
    let is_waiting = last
        .iter()
        .any(|last| last.role() == Role::User && last.text() == text);
    conversation
        .set_label(&label, &(length - usize::from(is_waiting)).to_string())
        .await?;
    Ok(None)
}

/// Whether `message` ends a turn. The stand-in for a missing reply has no timestamp, and does not.
fn is_reply(message: &Message) -> bool {
    message.role() == Role::Assistant
        && message.tool_calls().is_empty()
        && message.timestamp().is_some()
}
