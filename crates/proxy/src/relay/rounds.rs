//! The rounds of looking up, which the client never sees and so cannot send back.
//!
//! They are put into a context after it is fitted. In the fitter they would move every later
//! message's number, and its handle would no longer name the stored message.

use ctxmem_context::{Counter, Message};
use ctxmem_engine::{Error, tools};
use ctxmem_message::ToolCall;
use ctxmem_store::{Conversation, Recorded};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

/// They are stored among the summaries, which are dropped when anything is forgotten.
const STORE_KEY: u128 = u128::from_be_bytes(*b"lookup rounds v1");
const MAX_STORED: usize = 32;

/// All that the model said for one reply, and what the proxy answered.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Rounds {
    /// The index of the reply in the client's history.
    reply: usize,
    /// A hash of the messages before it.
    before: u64,
    pub messages: Vec<Message>,
}

/// Rounds in their place in a context.
pub(super) struct Placed {
    /// The index of the reply that they stand in for, or the context's length if it is still to come.
    place: usize,
    messages: Vec<Message>,
    /// What they add to the context.
    pub tokens: usize,
}

impl Rounds {
    /// No rounds yet, for the reply to `history`.
    pub(super) fn after(history: &[Message]) -> Self {
        Self {
            reply: history.len(),
            before: hash(history),
            messages: Vec::new(),
        }
    }

    /// Those that led to replies in `history`, oldest first.
    pub(super) async fn load(
        conversation: &Conversation,
        history: &[Message],
    ) -> Result<Vec<Self>, Error> {
        let stored = conversation.summary(STORE_KEY).await?.unwrap_or_default();
        let mut all: Vec<Self> = serde_json::from_str(&stored).unwrap_or_default();
        all.retain(|rounds| {
            let reply = history.get(rounds.reply);
            reply.is_some_and(|reply| rounds.led_to(reply))
                && rounds.before == hash(&history[..rounds.reply])
        });
        Ok(all)
    }

    pub(super) async fn store(all: &[Self], recorded: &Recorded) -> Result<(), Error> {
        let newest = &all[all.len().saturating_sub(MAX_STORED)..];
        let json = serde_json::to_string(newest).unwrap_or_default();
        let (conversation, revision) = (&recorded.conversation, recorded.info.revision);
        Ok(conversation.put_summary(revision, STORE_KEY, &json).await?)
    }

    /// The ids of the calls that the client got.
    pub(super) fn clients_calls(&self) -> Vec<&str> {
        let calls = self.messages.iter().flat_map(Message::tool_calls);
        let theirs = calls.filter(|call| !tools::is_lookup(call.name()));
        theirs.map(ToolCall::id).collect()
    }

    fn led_to(&self, reply: &Message) -> bool {
        let ids = reply.tool_calls().iter().map(ToolCall::id);
        !reply.tool_calls().is_empty() && ids.eq(self.clients_calls())
    }

    /// Their place in `context`, unless it has lost or shortened the calls of their reply.
    pub(super) fn place(
        &self,
        history: &[Message],
        context: &[Message],
        counter: &Counter,
    ) -> Option<Placed> {
        let cost = |message: &Message| counter.message(message).total();
        let (mut place, mut messages, mut replaced) = (context.len(), self.messages.clone(), 0);
        if let Some(reply) = history.get(self.reply) {
            // Call ids may repeat, so the reply is counted from the end.
            let has_calls = |message: &Message| !message.tool_calls().is_empty();
            let later = history[self.reply + 1..].iter().filter(|it| has_calls(it));
            let mut calling = context.iter().enumerate().filter(|(_, it)| has_calls(it));
            let (index, shown) = calling.nth_back(later.count())?;
            if shown.tool_calls() != reply.tool_calls() {
                return None;
            }
            if reply.has_signed_thinking() && !shown.has_signed_thinking() {
                let plain = messages.iter().filter_map(Message::without_signed_thinking);
                messages = plain.collect();
            }
            (place, replaced) = (index, cost(shown));
        }
        let tokens = messages.iter().map(cost).sum::<usize>();
        Some(Placed {
            place,
            messages,
            tokens: tokens.saturating_sub(replaced),
        })
    }
}

/// Puts the rounds into a context's `messages`, and gives how many now come before what was at
/// `stable`.
pub(super) fn insert(placed: &[Placed], messages: &mut Vec<Message>, mut stable: usize) -> usize {
    for rounds in placed.iter().rev() {
        let before = messages.len();
        let is_all_stable = stable == before;
        let reply = rounds.place..before.min(rounds.place + 1);
        messages.splice(reply, rounds.messages.iter().cloned());
        if rounds.place < stable || is_all_stable {
            stable = stable + messages.len() - before;
        }
    }
    stable
}

fn hash(messages: &[Message]) -> u64 {
    let mut hasher = Xxh3Default::new();
    // Clients change their system prompt within a conversation.
    for message in messages.iter().filter(|it| !it.role().is_instruction()) {
        hasher.update(&message.fingerprint().to_le_bytes());
    }
    hasher.digest()
}
